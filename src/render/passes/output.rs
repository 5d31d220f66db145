//! Takes the finished picture to a window or to the CPU.

use crate::render::frame::Frame;
use crate::render::{Distances, Readback};
use crate::vulkan::{Commands, Image, Usage, WindowImage};

pub const NAME: &str = "output";

pub enum Destination<'a> {
    /// The frame is drawn whole and left on the GPU.
    Nowhere,
    Window(&'a WindowImage<'a>),
    Readback(&'a mut Readback),
}

/// `depths` are of the terrain alone, and with the meshes.
pub fn record(commands: &mut Commands, frame: &Frame, picture: &Image, depths: [&Image; 2], destination: Destination) {
    match destination {
        Destination::Nowhere => {}
        Destination::Window(window) => commands.pass(NAME, |commands| {
            commands.barrier(&[picture.to(Usage::CopySource)]);
            commands.copy_to_window(picture, window);
        }),
        Destination::Readback(readback) => commands.pass(NAME, |commands| {
            commands.barrier(&[picture.to(Usage::CopySource)]);
            commands.read_image(picture, &readback.color);
            if let Some(target) = &readback.depth {
                let depth = depths[usize::from(readback.distances == Distances::OfAll)];
                commands.barrier(&[depth.to(Usage::CopySource)]);
                commands.read_image(depth, target);
            }
            readback.drawn_with = Some((frame.plan.view.lens, frame.band));
        }),
    }
}
