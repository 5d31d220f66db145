//! Draws what egui has tessellated: the panel, labels and legends.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use egui::epaint::{ClippedPrimitive, ImageData, Primitive, Vertex};
use glam::{UVec2, Vec2};

use crate::vulkan::{Buffer, Commands, Gpu, Memory};

#[derive(Default)]
pub struct Overlay {
    primitives: Vec<ClippedPrimitive>,
    pixels_per_point: f32,
    /// Where the frame's top left corner lies in the overlay.
    pub corner_px: Vec2,
    /// The font atlas, whole, and a number that changes with it.
    pub(super) atlas: (UVec2, Vec<egui::Color32>),
    pub(super) atlas_version: u64,
}

impl Overlay {
    /// Takes a pass's shapes and its changes to the font atlas, which is the only texture.
    pub fn update(&mut self, context: &egui::Context, output: &mut egui::FullOutput) {
        static VERSIONS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
        self.pixels_per_point = output.pixels_per_point;
        self.primitives = context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        for delta in output.textures_delta.set.drain().flat_map(|(_, deltas)| deltas) {
            let ImageData::Color(image) = &delta.image;
            let ([width, height], (size, texels)) = (image.size, &mut self.atlas);
            match delta.pos {
                None => (*size, *texels) = (UVec2::new(width as u32, height as u32), image.pixels.clone()),
                Some([x, y]) => {
                    for (row, y) in image.pixels.chunks_exact(width.max(1)).zip(y..) {
                        texels[y * size.x as usize + x..][..width].copy_from_slice(row);
                    }
                }
            }
            self.atlas_version = VERSIONS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
        output.textures_delta.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.primitives.is_empty()
    }

    fn meshes(&self) -> impl Iterator<Item = (egui::Rect, &egui::Mesh)> {
        self.primitives.iter().filter_map(|clipped| match &clipped.primitive {
            Primitive::Mesh(mesh) => Some((clipped.clip_rect, mesh)),
            Primitive::Callback(_) => None,
        })
    }

    fn to_px(&self, point: egui::Pos2) -> Vec2 {
        Vec2::new(point.x, point.y) * self.pixels_per_point - self.corner_px
    }
}

/// One frame in flight's copy of the overlay's triangles.
pub(super) struct OverlayMesh {
    vertices: Buffer,
    indices: Buffer,
}

impl OverlayMesh {
    /// Reuses `old` if it is large enough.
    pub fn fill(gpu: &Rc<Gpu>, old: Option<Self>, overlay: &Overlay) -> Result<Self> {
        let (mut vertices, mut indices) = (Vec::<Vertex>::new(), Vec::new());
        for (_, mesh) in overlay.meshes() {
            indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend(
                mesh.vertices
                    .iter()
                    .map(|vertex| Vertex { pos: overlay.to_px(vertex.pos).to_array().into(), ..*vertex }),
            );
        }
        let holding = |old: Option<Buffer>, name, usage, bytes: &[u8]| {
            let new = || Buffer::new(gpu, name, bytes.len().next_power_of_two(), usage, Memory::CpuToGpu);
            let mut buffer = old.filter(|old| old.size >= bytes.len()).map_or_else(new, Ok)?;
            buffer.bytes()[..bytes.len()].copy_from_slice(bytes);
            anyhow::Ok(buffer)
        };
        let (old_vertices, old_indices) = old.map(|old| (old.vertices, old.indices)).unzip();
        Ok(Self {
            vertices: holding(
                old_vertices,
                "overlay vertices",
                vk::BufferUsageFlags::VERTEX_BUFFER,
                bytemuck::cast_slice(&vertices),
            )?,
            indices: holding(
                old_indices,
                "overlay indices",
                vk::BufferUsageFlags::INDEX_BUFFER,
                bytemuck::cast_slice(&indices),
            )?,
        })
    }

    pub fn draw(&self, commands: &Commands, overlay: &Overlay, frame_size: UVec2) {
        commands.bind_vertices(&self.vertices);
        commands.bind_indices(&self.indices, vk::IndexType::UINT32);
        let mut first = 0;
        for (clip, mesh) in overlay.meshes() {
            let [low, high] =
                [clip.min, clip.max].map(|corner| overlay.to_px(corner).round().as_uvec2().min(frame_size));
            let end = first + mesh.indices.len() as u32;
            if low.cmplt(high).all() {
                commands.scissor(low, high - low);
                commands.draw_indexed(first..end);
            }
            first = end;
        }
    }
}
