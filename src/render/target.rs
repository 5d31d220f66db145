//! An image of the frame's size, with a copy for each frame in flight so that none need wait for the one before.

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::frame::Frame;
use crate::vulkan::{Frames, Image, ImageDescription, Usage};

pub struct Target {
    name: &'static str,
    format: vk::Format,
    usages: &'static [Usage],
    /// By turn.
    images: Vec<Image>,
}

impl Target {
    /// It has no images until it is resized.
    pub fn new(name: &'static str, format: vk::Format, usages: &'static [Usage]) -> Self {
        Self { name, format, usages, images: Vec::new() }
    }

    pub fn resize(&mut self, frames: &Frames, size: UVec2) -> Result<()> {
        self.images.clear();
        let description = ImageDescription { format: self.format, size, layers: None, usages: self.usages };
        for turn in 0..frames.count() {
            self.images.push(Image::new(frames.gpu(), &format!("{} {turn}", self.name), description)?);
        }
        Ok(())
    }

    pub fn of(&self, frame: &Frame) -> &Image {
        &self.images[frame.turn]
    }
}
