//! Lets renderers that follow each other on one GPU share their pipelines. A software driver takes a second to make them anew.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::pipeline::Pipeline;
use super::{Gpu, Raster, Shader};

/// While one lives, every [`Compiler`](super::Compiler) of its GPU reuses the pipelines in it, and adds those that it compiles.
#[derive(Default)]
pub struct PipelineCache {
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

impl PipelineCache {
    /// The GPU's cache, which is new unless someone still holds it.
    pub fn of(gpu: &Gpu) -> Rc<Self> {
        let cache = gpu.pipeline_cache.borrow().upgrade().unwrap_or_default();
        gpu.pipeline_cache.replace(Rc::downgrade(&cache));
        cache
    }
}
