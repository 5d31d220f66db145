//! Finished pictures: of any size, antialiased, annotated, and saved with the scene that makes them.

mod annotations;
pub mod files;

use anyhow::Result;
use glam::{DVec2, UVec2};

pub use annotations::Annotations;

use crate::engine::{Engine, FrameStats};
use crate::geo::{Pose, View};
use crate::lod::{FrameRequest, Streaming};
use crate::render::{Overlay, Picture};
use crate::scene::ViewMode;
use crate::world::{Shot, World};

/// A larger picture is drawn in pieces, each with its own tiles, so it needs no more memory on the GPU.
const PIECE: UVec2 = UVec2::new(2048, 1536);

pub struct Figure {
    pub picture: Picture,
    /// After any lift above the ground.
    pub pose: Pose,
    /// Draws and triangles are summed over the pieces; tiles are those of the last.
    pub stats: FrameStats,
}

pub struct Studio<'a> {
    world: &'a World,
    pub engine: Engine,
    annotations: Annotations,
    context: egui::Context,
    overlay: Overlay,
}

impl<'a> Studio<'a> {
    pub fn new(world: &'a World) -> Result<Self> {
        let engine = Engine::headless(world.source.clone(), &world.scene)?;
        Ok(Self {
            world,
            engine,
            annotations: Annotations::default(),
            context: egui::Context::default(),
            overlay: Overlay::default(),
        })
    }

    /// Waits for every tile. Without `with_distances`, the picture has none.
    pub fn settled(&mut self, shot: Shot, with_distances: bool) -> Result<Figure> {
        let (lens, view) = (self.world.lens(), &self.world.scene.view);
        let samples = view.samples.unwrap_or(if view.mode == ViewMode::Shaded { 4 } else { 1 });
        let (size, pixels) = (lens.size_px, lens.size_px.element_product() as usize);
        let picture = Picture {
            size,
            rgba: vec![[0; 4]; pixels],
            distance_m: vec![0.0; if with_distances { pixels } else { 0 }],
        };
        let mut figure = Figure { picture, pose: shot.pose, stats: FrameStats::default() };
        let pieces = (size + PIECE - 1) / PIECE;
        for corner in (0..pieces.element_product()).map(|at| UVec2::new(at % pieces.x, at / pieces.x) * PIECE) {
            let request = shot.request(lens.crop(corner.as_dvec2(), PIECE.min(size - corner)), Streaming::Settle);
            figure.pose = self.engine.plan(request.clone())?.plan.view.pose;
            self.annotate(figure.pose, corner)?;
            let (piece, stats) = self.antialiased(
                &FrameRequest { pose: figure.pose, streaming: Streaming::Freeze, ..request },
                samples,
                with_distances,
            )?;
            figure.stats.planning = stats.planning;
            figure.stats.recording.draws += stats.recording.draws;
            figure.stats.recording.triangles += stats.recording.triangles;
            paste(&mut figure.picture.rgba, size, &piece.rgba, corner, piece.size);
            if with_distances {
                paste(&mut figure.picture.distance_m, size, &piece.distance_m, corner, piece.size);
            }
        }
        Ok(figure)
    }

    /// Draws what was last planned as it is, one sample a pixel.
    pub fn as_planned(&mut self) -> Result<Figure> {
        let pose = self.engine.current().plan.view.pose;
        self.annotate(pose, UVec2::ZERO)?;
        let (picture, stats) = self.engine.draw_picture(Some(&self.overlay))?;
        Ok(Figure { picture, pose, stats })
    }

    fn annotate(&mut self, pose: Pose, corner_px: UVec2) -> Result<()> {
        let world = self.world;
        let plan = &self.engine.current().plan;
        if !Annotations::any_in(&world.scene) {
            return Ok(());
        }
        let view = View::new(&world.shape(), pose, world.lens());
        let pixels_per_point = (view.lens.size_px.min_element() as f32 / 800.0).max(0.8);
        let size = view.lens.size_px.as_vec2() / pixels_per_point;
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size.to_array().into())),
            ..Default::default()
        };
        input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(pixels_per_point);
        let mut output = self.context.run_ui(input, |ui| self.annotations.paint(ui.painter(), world, plan, &view));
        self.overlay.update(&self.context, &mut output, corner_px.as_vec2());
        Ok(())
    }

    /// Averages frames in linear light, each moved by less than a pixel. Distances come from an unmoved one.
    fn antialiased(
        &mut self,
        request: &FrameRequest,
        samples: u32,
        with_distances: bool,
    ) -> Result<(Picture, FrameStats)> {
        let mut draw = |shift_px: DVec2| {
            self.engine
                .plan(FrameRequest { lens: request.lens.crop(shift_px, request.lens.size_px), ..request.clone() })?;
            self.engine.draw_picture(Some(&self.overlay))
        };
        if samples == 1 {
            return draw(DVec2::ZERO);
        }
        // A Fibonacci lattice, centred on the pixel.
        let spots: Vec<_> = (0..samples)
            .map(|index| DVec2::new(f64::from(index) / f64::from(samples), (f64::from(index) * 0.618_034).fract()))
            .collect();
        let centre = spots.iter().sum::<DVec2>() / f64::from(samples);
        let linear: [f32; 256] = std::array::from_fn(|code| egui::ecolor::linear_f32_from_gamma_u8(code as u8));
        let (mut sums, mut last) = (vec![[0.0; 4]; request.lens.size_px.element_product() as usize], None);
        for spot in spots {
            let (picture, _) = last.insert(draw(spot - centre)?);
            sums.as_flattened_mut()
                .iter_mut()
                .zip(picture.rgba.as_flattened())
                .for_each(|(sum, &code)| *sum += linear[usize::from(code)]);
        }
        let (mut picture, stats) = last.filter(|_| !with_distances).map_or_else(|| draw(DVec2::ZERO), Ok)?;
        picture.rgba = sums
            .into_iter()
            .map(|sum| sum.map(|sum| egui::ecolor::gamma_u8_from_linear_f32(sum / samples as f32)))
            .collect();
        Ok((picture, stats))
    }
}

fn paste<T: Copy>(whole: &mut [T], whole_size: UVec2, piece: &[T], corner: UVec2, size: UVec2) {
    for (row, y) in piece.chunks_exact(size.x as usize).zip(corner.y..) {
        whole[(y * whole_size.x + corner.x) as usize..][..row.len()].copy_from_slice(row);
    }
}
