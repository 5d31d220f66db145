//! What egui has tessellated, as plain data: the panel, labels and legends.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive, Vertex};
use glam::{UVec2, Vec2};

/// No two atlases have the same version, even in different overlays.
static NEXT_VERSION: AtomicU64 = AtomicU64::new(1);

#[derive(Default)]
pub struct Overlay {
    /// In pixels from the frame's top left corner.
    pub(super) vertices: Vec<Vertex>,
    pub(super) indices: Vec<u32>,
    pub(super) batches: Vec<Batch>,
    pub(super) atlas: Atlas,
}

/// Triangles that are clipped to one rectangle.
pub(super) struct Batch {
    pub indices: Range<u32>,
    pub low_px: UVec2,
    pub high_px: UVec2,
}

/// The glyphs. It is the only texture.
#[derive(Default)]
pub(super) struct Atlas {
    pub size: UVec2,
    pub texels: Vec<egui::Color32>,
    /// Changes whenever the texels do.
    pub version: u64,
}

impl Overlay {
    /// Takes the shapes of one run of egui. The frame's top left corner lies `corner_px` into what it laid out.
    pub fn update(&mut self, context: &egui::Context, output: &mut egui::FullOutput, corner_px: Vec2) {
        for delta in output.textures_delta.set.drain().flat_map(|(_, deltas)| deltas) {
            self.atlas.apply(&delta);
        }
        output.textures_delta.clear();

        self.clear();
        let pixels_per_point = output.pixels_per_point;
        let to_px = |point: egui::Pos2| Vec2::new(point.x, point.y) * pixels_per_point - corner_px;
        let shapes = std::mem::take(&mut output.shapes);
        for ClippedPrimitive { clip_rect, primitive } in context.tessellate(shapes, pixels_per_point) {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let first_vertex = self.vertices.len() as u32;
            let first_index = self.indices.len() as u32;
            let in_pixels = |vertex: &Vertex| Vertex { pos: to_px(vertex.pos).to_array().into(), ..*vertex };
            self.vertices.extend(mesh.vertices.iter().map(in_pixels));
            self.indices.extend(mesh.indices.iter().map(|index| first_vertex + index));
            self.batches.push(Batch {
                indices: first_index..self.indices.len() as u32,
                low_px: to_px(clip_rect.min).round().as_uvec2(),
                high_px: to_px(clip_rect.max).round().as_uvec2(),
            });
        }
    }

    /// Its glyphs stay.
    pub fn clear(&mut self) {
        self.vertices.clear();
        self.indices.clear();
        self.batches.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }
}

impl Atlas {
    fn apply(&mut self, delta: &ImageDelta) {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = image.size;
        match delta.pos {
            None => {
                self.size = UVec2::new(width as u32, height as u32);
                self.texels = image.pixels.clone();
            }
            Some([left, top]) => {
                for (y, row) in (top..).zip(image.pixels.chunks_exact(width.max(1))) {
                    let first = y * self.size.x as usize + left;
                    self.texels[first..first + width].copy_from_slice(row);
                }
            }
        }
        self.version = NEXT_VERSION.fetch_add(1, Ordering::Relaxed);
    }
}
