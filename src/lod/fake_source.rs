//! A [`TileSource`] of computed hills, for tests that need no store.

use std::f64::consts::TAU;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use glam::{DVec2, UVec2};

use crate::geo::{Crs, Ellipsoid, Georef, Node, Shape, WorldShape};
use crate::terrain::tests::level_description;
use crate::terrain::{APRON, CELLS, Description, Heights, Level, SAMPLES, Tile, TileSource};

pub const PLANE: WorldShape =
    WorldShape::plain(Shape::Plane { root_size_m: DVec2::splat(20_480.0), extent_uv: DVec2::new(0.875, 0.4375) });
pub const CUBE: WorldShape = WorldShape::plain(Shape::Cube { radius_m: 8000.0 });
pub const EQUIRECTANGULAR: WorldShape = WorldShape::plain(Shape::Equirectangular { radius_m: 8000.0 });

/// Of a GPU that pads nothing.
pub const LIMITS: crate::plan::TileLimits =
    crate::plan::TileLimits { most_slots: 2048, height_bytes: 280_000, picture_bytes: 280_000 };

/// Those three, globes that are flattened far more than any planet, and a wide Mercator map whose scale varies.
pub fn shapes() -> Vec<WorldShape> {
    let body = |radius_m, is_planetocentric| Ellipsoid { radius_m, flattening: 0.05, is_planetocentric };
    let flattened = |globe, is_planetocentric| WorldShape { body: Some(body(8000.0, is_planetocentric)), ..globe };
    let grid =
        Georef::from_first_sample(DVec2::new(10.0, 30.0), DVec2::splat(0.05), UVec2::new(897, 449), Crs::Mercator);
    let map = WorldShape::map(PLANE.faces, &grid, body(29_000.0, false)).expect("a polynomial follows it");
    vec![PLANE, CUBE, EQUIRECTANGULAR, flattened(CUBE, true), flattened(EQUIRECTANGULAR, false), map]
}

/// The root tiles have this many octaves of waves, and each level adds one.
const ROOT_OCTAVES: u8 = 3;

/// Every octave is level along the edges of a face, so faces and seams meet.
pub struct Hills {
    description: Description,
    /// Loads wait while a test holds this.
    pub disk: Mutex<()>,
}

fn waves_per_face(octave: u8) -> f64 {
    f64::from(3 << octave)
}

fn amplitude_m(octave: u8) -> f64 {
    150.0 / f64::from(1 << octave)
}

impl Hills {
    pub fn new(shape: WorldShape, deepest_level: u8) -> Arc<Self> {
        let octaves = |level: u8| 0..ROOT_OCTAVES + level;
        let highest_m: f64 = octaves(deepest_level).map(amplitude_m).sum();
        // An octave's slope is the same in all of them, and its curvature bounds how far a chord lies from it.
        let rise_per_face_m = amplitude_m(0) * TAU * waves_per_face(0);
        let chord_error_m = |level: u8, cell: f64| {
            let of_octave =
                |octave| amplitude_m(octave) * ((TAU * waves_per_face(octave) * cell).powi(2) / 8.0).min(1.0);
            octaves(level).map(of_octave).sum::<f64>()
        };
        let measure = |level: u8| {
            let tile = 0.5f64.powi(level.into());
            let cell = tile / CELLS as f64;
            let next_octave_m = if level < deepest_level { amplitude_m(ROOT_OCTAVES + level) } else { 0.0 };
            let relief_m = |depth: usize| {
                let by_slope_m = 2.0 * rise_per_face_m * octaves(level).len() as f64 * tile / f64::from(1 << depth);
                by_slope_m.min(2.0 * highest_m) as f32
            };
            Level {
                error_m: 0.5 * next_octave_m,
                max_error_m: next_octave_m + 2.0 * chord_error_m(level, cell),
                twist_m: chord_error_m(level, cell),
                relief_m: std::array::from_fn(relief_m),
                ..Level::default()
            }
        };
        let mut description = level_description(shape, deepest_level);
        description.terrain.height_range_m = [-highest_m, highest_m];
        description.levels = (0..=deepest_level).map(measure).collect();
        description.stride_errors_m = [2.0, 4.0, 8.0, 16.0].map(|stride| chord_error_m(0, stride / CELLS as f64));
        let per_face = (0..=deepest_level).map(|level| shape.nodes_across(level).as_u64vec2().element_product());
        description.tile_count = per_face.sum::<u64>() * shape.roots().count() as u64;
        Arc::new(Self { description, disk: Mutex::new(()) })
    }

    /// Georeferenced, so that a sun can stand over one place.
    pub fn on_a_body(shape: WorldShape) -> Arc<Self> {
        let mut hills = Arc::into_inner(Self::new(shape, 1)).expect("it is new");
        hills.description.terrain.body_to_world = Some(glam::DMat3::IDENTITY);
        Arc::new(hills)
    }
}

impl TileSource for Hills {
    fn description(&self) -> &Description {
        &self.description
    }

    fn exists(&self, node: Node) -> bool {
        node.level <= self.description.deepest_level
    }

    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        drop(self.disk.lock());
        let mut samples_m = vec![0.0; SAMPLES * SAMPLES];
        for octave in 0..ROOT_OCTAVES + node.level {
            let wave_along = |tile: u32| -> [f32; SAMPLES] {
                std::array::from_fn(|sample| {
                    let share = (f64::from(tile) + (sample as f64 - APRON as f64) / CELLS as f64) * node.size_uv();
                    ((TAU * waves_per_face(octave) * share).sin() * amplitude_m(octave).sqrt()) as f32
                })
            };
            let along_x = wave_along(node.x);
            for (row_m, along_y) in samples_m.chunks_exact_mut(SAMPLES).zip(wave_along(node.y)) {
                for x in 0..SAMPLES {
                    row_m[x] += along_x[x] * along_y;
                }
            }
        }
        Ok(Tile::new(node, samples_m, None, parent))
    }
}
