//! Lets renderers that follow each other on one GPU share their pipelines. A software driver takes a second to make them anew.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::pipeline::Pipeline;
use super::{Gpu, Raster, Shader};

/// While one lives, every [`Compiler`](super::Compiler) of its GPU reuses the pipelines in it, and adds those that it compiles.
#[derive(Default)]
pub struct SharedPipelines {
    pub(super) pipelines: RefCell<HashMap<PipelineKey, Rc<Pipeline>>>,
}

/// All that a pipeline is made from.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    pub name: String,
    pub shaders: Vec<Shader>,
    pub raster: Option<Raster>,
    pub push_bytes: usize,
}

impl SharedPipelines {
    /// Those of a GPU. There are none unless someone still holds them.
    pub fn of(gpu: &Gpu) -> Rc<Self> {
        let shared = gpu.shared_pipelines.borrow().upgrade().unwrap_or_default();
        gpu.shared_pipelines.replace(Rc::downgrade(&shared));
        shared
    }
}
