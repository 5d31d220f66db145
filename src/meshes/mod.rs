//! From a scene's models, scatters and invented rocks to one library of meshes, with the rules that place them.

pub mod lods;
mod rocks;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3};

use crate::constants::{PLOT_PLACES, SQUARE_PLACES, TILE_BITS};
use crate::formats::model::MAX_PICTURES;
use crate::formats::{self, Notes};
use crate::geo::{Locator, Shape};
use crate::plan::{
    Mesh, MeshLibrary, MeshLod, MeshShape, MeshTriangle, ModelKey, ModelTrack, ScatterRule, TRIANGLES_IN_A_RUN,
};
use crate::scene::{ModelSettings, ScatterSettings, Scene};
use crate::support::refuse;
use crate::terrain::Description;

/// Of all the `[[model]]`s together, and of all the files together.
const MAX_TRIANGLES: usize = 8_000_000;

const HECTARE_M2: f64 = 10_000.0;

/// What is scattered shows from about this many pixels across.
const LEAST_SIZE_PX: f64 = 2.0;

/// One scatter reaches no more than so many plots from the eye. Several share the area.
const MOST_REACH_PLOTS: f64 = 14.0;

/// Cells of a cube or a map are up to about this much larger than their root's size says.
const MOST_CELL_GROWTH: f64 = 1.3;

/// A plot keeps enough of the lattice's steps to look random.
const DEEPEST_PLOT_LEVEL: u8 = 21;

/// Triangles that are simpler than those of a mesh, and how far they lie from it.
pub struct Simplified {
    triangles: Vec<MeshTriangle>,
    error: f32,
}

pub fn gather(scene: &Scene, description: &Description, locator: Locator, notes: &mut Notes) -> Result<MeshLibrary> {
    let mut library = MeshLibrary::default();
    let mut shapes: HashMap<PathBuf, usize> = HashMap::new();
    let mut shape_of = |library: &mut MeshLibrary, path: &Path| {
        if !shapes.contains_key(path) {
            let mesh = formats::model::read(path, notes)?;
            let is_scattered = scene.scatter.iter().any(|scatter| scatter.source == path);
            let coarser = if is_scattered { lods::of(&mesh) } else { Vec::new() };
            shapes.insert(path.to_owned(), add_shape(library, mesh, coarser));
        }
        if library.mesh.triangles.len() > MAX_TRIANGLES || library.mesh.pictures.len() > MAX_PICTURES {
            refuse!("the models' files have over the limit of {MAX_TRIANGLES} triangles or {MAX_PICTURES} pictures");
        }
        Ok(shapes[path])
    };

    for model in &scene.model {
        let shape = shape_of(&mut library, &model.source)?;
        let keys = keys_of(model, scene.camera.in_degrees.then_some(locator))?;
        library.models.push(ModelTrack { shape, scale: model.scale, aligns: model.align, keys });
    }
    let triangle_counts = library.models.iter().map(|model| library.shapes[model.shape].lods[0].triangles.len());
    if triangle_counts.sum::<usize>() > MAX_TRIANGLES {
        refuse!("the [[model]]s have over the limit of {MAX_TRIANGLES} triangles together; use a [[scatter]] for many");
    }

    let mut masks = scene.material.iter().filter(|material| material.mask.is_some()).count()..;
    for scatter in &scene.scatter {
        let shape = shape_of(&mut library, &scatter.source)?;
        let rule = rule_of(scatter, shape, &library, description, scene.scatter.len());
        library.scatters.push(ScatterRule { mask: scatter.mask.as_ref().and_then(|_| masks.next()), ..rule });
    }
    if description.terrain.detail > 0.0 {
        rocks::add_rocks(&mut library, description);
    }
    Ok(library)
}

/// Appends a mesh and its coarser LODs to the library. Returns the index of the new shape.
fn add_shape(library: &mut MeshLibrary, mut mesh: Mesh, coarser: Vec<Simplified>) -> usize {
    let bounds_of = |triangles: &[MeshTriangle]| {
        let points =
            triangles.iter().flat_map(|triangle| triangle.corners).map(|at| mesh.vertices[at as usize].position);
        points.fold([Vec3::MAX, Vec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
    };
    let bounds = bounds_of(&mesh.triangles);
    let run_bounds = mesh.triangles.chunks(TRIANGLES_IN_A_RUN).map(bounds_of).collect();

    let all = &mut library.mesh;
    let mut lods = Vec::new();
    let finest = Simplified { triangles: mesh.triangles, error: 0.0 };
    for Simplified { triangles, error } in std::iter::once(finest).chain(coarser) {
        let first = all.triangles.len() as u32;
        all.triangles.extend(triangles.into_iter().map(|triangle| MeshTriangle {
            corners: triangle.corners.map(|corner| corner + all.vertices.len() as u32),
            material: triangle.material + all.materials.len() as u32,
        }));
        lods.push(MeshLod { triangles: first..all.triangles.len() as u32, error });
    }
    for texture in mesh.materials.iter_mut().flat_map(|material| &mut material.textures).flatten() {
        texture.picture += all.pictures.len();
    }
    all.vertices.append(&mut mesh.vertices);
    all.materials.append(&mut mesh.materials);
    all.pictures.append(&mut mesh.pictures);
    library.shapes.push(MeshShape { bounds, run_bounds, lods });
    library.shapes.len() - 1
}

/// With a `locator`, positions are longitudes and latitudes.
fn keys_of(model: &ModelSettings, locator: Option<Locator>) -> Result<Vec<ModelKey>> {
    let mut keys = Vec::new();
    for pose in model.poses() {
        let numbers = pose.position.numbers();
        let written = DVec2::from_slice(numbers);
        keys.push(ModelKey {
            time_s: pose.time,
            coordinates: locator.map_or(Ok(written), |locator| locator.point_to_terrain(written))?,
            height_m: numbers.get(2).copied(),
            angles_deg: DVec3::new(
                pose.heading.unwrap_or(model.heading),
                pose.pitch.unwrap_or(model.pitch),
                pose.roll.unwrap_or(model.roll),
            ),
        });
    }
    Ok(keys)
}

fn rule_of(
    scatter: &ScatterSettings,
    shape: usize,
    library: &MeshLibrary,
    description: &Description,
    scatter_count: usize,
) -> ScatterRule {
    let [low, high] = library.shapes[shape].bounds;
    let size_m = f64::from(low.abs().max(high.abs()).length()) * scatter.scale[1];
    let across_m = f64::from((high - low).max_element()) * scatter.scale[1];
    let reach_share = (across_m / LEAST_SIZE_PX / root_cell_m(&description.terrain.shape)).min(1.0);
    let rule = plain_rule(description, shape..shape + 1, scatter.density / HECTARE_M2, reach_share);
    ScatterRule {
        scales: scatter.scale,
        size_m,
        most_reach_m: rule.most_reach_m / (scatter_count as f64).sqrt(),
        heights_m: scatter.height,
        slopes_deg: scatter.slope,
        aligns: scatter.align,
        ..rule
    }
}

/// The side of a square that is as large as a root tile's cell.
fn root_cell_m(shape: &Shape) -> f64 {
    shape.root_size_m().element_product().sqrt() / f64::from(1 << TILE_BITS)
}

/// For things of no size that stand anywhere. They go by the finest tiles that are wanted wherever they show.
fn plain_rule(
    description: &Description,
    shapes: std::ops::Range<usize>,
    count_per_m2: f64,
    reach_share: f64,
) -> ScatterRule {
    let root_m2 = description.terrain.shape.root_size_m().element_product();
    // An equirectangular root is true at the equator, where its cells are largest.
    let plots_in_root = count_per_m2 * root_m2 * MOST_CELL_GROWTH / f64::from(PLOT_PLACES);
    let plot_level = ((plots_in_root.log2() / 2.0).ceil() as u8).min(DEEPEST_PLOT_LEVEL);
    let most_chance = (plots_in_root * 0.25f64.powi(plot_level.into())).min(1.0);
    ScatterRule {
        shapes,
        places_a_square: (most_chance * f64::from(SQUARE_PLACES)).ceil() as u32,
        count_per_m2,
        scales: [1.0; 2],
        size_m: 0.0,
        plot_level,
        tile_level: ((-reach_share.log2()) as u8).min(description.deepest_level),
        reach_share,
        most_reach_m: MOST_REACH_PLOTS * root_m2.sqrt() * 0.5f64.powi(plot_level.into()),
        heights_m: None,
        slopes_deg: None,
        mask: None,
        aligns: false,
        rock_cover: None,
    }
}
