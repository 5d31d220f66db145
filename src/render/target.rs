//! An image of the frame's size.
//!
//! Frames in flight share it. A copy for each would let them overlap, but measures slower: twice the images no longer
//! fit the GPU's cache.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use crate::vulkan::{Gpu, Image, ImageDescription, Usage};

pub struct Target {
    name: &'static str,
    description: ImageDescription,
    image: Option<Image>,
}

impl Target {
    /// It has no image until it is resized.
    pub fn new(name: &'static str, format: vk::Format, usages: &'static [Usage]) -> Self {
        Self { name, description: ImageDescription::plain(format, UVec2::ZERO, usages), image: None }
    }

    pub fn with_layers(mut self, layers: u32) -> Self {
        self.description.layers = Some(layers);
        self
    }

    /// Has compute shaders see its bits in another format.
    pub fn stored_as(mut self, format: vk::Format) -> Self {
        self.description.storage_format = Some(format);
        self
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        // The old image goes first, so that both need not fit at once.
        self.image = None;
        self.image = Some(Image::new(gpu, self.name, ImageDescription { size, ..self.description })?);
        Ok(())
    }

    pub fn image(&self) -> &Image {
        self.image.as_ref().expect("targets are resized before the first frame")
    }
}
