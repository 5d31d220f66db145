//! Saves a part of a scene as a store: the whole terrain coarsely, and the region down to a level.

use std::path::Path;

use anyhow::Result;
use glam::{DAffine2, DVec2, DVec4, UVec2};
use rayon::prelude::*;

use super::landscape::Landscape;
use super::open::OnFailure;
use crate::error::refuse;
use crate::geo::{Crs, Georef, Node, Shape};
use crate::import::blend::smoothstep;
use crate::import::build::{Destination, progress_bar};
use crate::import::formats::{ColorFormat, Format, HeightFormat, Lattice};
use crate::import::open::{Imported, write_store};
use crate::import::placement::Placement;
use crate::import::reduce::Planes;
use crate::import::sample_box::SampleBox;
use crate::import::unused::settings_of;
use crate::plan::LayerLook;
use crate::scene::{Scene, TerrainSettings};
use crate::tiles::{CELLS, Heights, Level, Manifest, SAMPLES, Store, StoreWriter, Tile, TileSource};

/// Outside the region, the store goes down to this level.
const CONTEXT_LEVEL: u8 = 2;
/// Each level fades into the one above over this many of its cells, outside the region.
const FEATHER_CELLS: f64 = 16.0;
/// About 20 GB.
const MAX_TILES: f64 = 100_000.0;

#[derive(Clone, Copy)]
pub struct Region {
    /// West, south, east and north, in the coordinates that `probe` takes. By default everything.
    pub bounds: Option<[f64; 4]>,
    /// The deepest tile level. By default that of the finest data.
    pub level: Option<u8>,
}

/// The region on the terrain. Its positions count cells of the deepest level.
struct Outline {
    placement: Placement,
    inside: SampleBox,
}

struct Saving<'a> {
    landscape: &'a Landscape,
    looks: Vec<LayerLook>,
    outline: Option<Outline>,
    base_level: u8,
    deepest_level: u8,
    heights: HeightFormat<'a>,
    colors: ColorFormat<'a>,
    progress: indicatif::ProgressBar,
}

pub fn import_region(scene: &Scene, region: Region, destination: &Path) -> Result<Imported> {
    write_store(destination, |to| {
        // A store holds only what was measured.
        let terrain = TerrainSettings { detail: Some(0.0), ..scene.terrain.clone() };
        let scene = Scene { terrain, vector: Vec::new(), ..scene.clone() };
        save(&Landscape::open(&scene, OnFailure::Fail)?, &scene, region, to)
    })
}

fn save(landscape: &Landscape, scene: &Scene, region: Region, to: Destination) -> Result<Store> {
    let description = landscape.description();
    let shape = description.terrain.shape;
    let layer_levels = description.layers.iter().map(|layer| layer.deepest_level);
    let pictures = layer_levels.chain(description.terrain.deepest_color_level);
    let finest_level = pictures.fold(description.terrain.deepest_data_level, u8::max);
    let deepest_level = region.level.unwrap_or(finest_level).min(finest_level);
    let outline = region.bounds.map(|bounds| Outline::new(bounds, &landscape.manifest, deepest_level)).transpose()?;
    let tiles = tiles_in(outline.as_ref(), &shape, deepest_level);
    if tiles > MAX_TILES {
        refuse!("that is about {tiles:.0} tiles, over the limit of {MAX_TILES}; narrow --bounds, or lower --level");
    }
    let looks = LayerLook::all_of(&description.layers, scene);
    if looks.iter().any(|look| !look.is_lit) {
        tracing::warn!("a store has only lit colours, so the unlit layers are saved as lit ones");
    }
    tracing::info!("saving about {tiles:.0} tiles, down to level {deepest_level}, into {}", to.name);

    let writer = StoreWriter::create(Some(to.file.path()))?;
    let lattice = lattice_for(&landscape.manifest, deepest_level);
    let base_level = if outline.is_some() { CONTEXT_LEVEL.min(deepest_level) } else { deepest_level };
    let saving = Saving {
        landscape,
        looks,
        outline,
        base_level,
        deepest_level,
        heights: HeightFormat::new(&writer, shape, &lattice, base_level),
        colors: ColorFormat { writer: &writer },
        progress: progress_bar("saving"),
    };
    saving.progress.set_length(tiles as u64);
    // Most of their time is spent waiting.
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2 * crate::net::CONNECTIONS_PER_HOST).build()?;
    let roots: Vec<Node> = shape.roots().collect();
    threads.install(|| roots.par_iter().try_for_each(|&root| saving.save_tree(root, None, &[])))?;
    saving.progress.finish_and_clear();

    landscape.check_unchanged()?;
    let manifest = saving.manifest(&lattice, &scene.terrain).published();
    drop(saving);
    writer.finish(&manifest, to.name)
}

fn tiles_in(outline: Option<&Outline>, shape: &Shape, deepest_level: u8) -> f64 {
    let whole = shape.nodes_across(deepest_level).as_dvec2().element_product() * shape.roots().count() as f64;
    let on_deepest = outline.map_or(whole, |outline| (outline.inside.extent() / CELLS as f64 + 2.0).element_product());
    on_deepest.min(whole) * 4.0 / 3.0
}

/// Any tile fits 16 bits, even with twice the relief that was estimated.
fn lattice_for(manifest: &Manifest, deepest_level: u8) -> Lattice {
    let [low_m, high_m] = manifest.height_range_m;
    let step_m = |level: u8| {
        let steepest_m = 8.0 * manifest.cell_size_m(level.into()) * CELLS as f64;
        let relief_m = (2.0 * (high_m - low_m)).min(steepest_m).max(1.0);
        (relief_m / 65535.0).log2().ceil().exp2()
    };
    Lattice { origin_m: low_m.floor(), steps_m: (0..=deepest_level).map(step_m).collect() }
}

impl Outline {
    fn new([west, south, east, north]: [f64; 4], manifest: &Manifest, level: u8) -> Result<Self> {
        let shape = manifest.shape;
        let cell_m = manifest.cell_size_m(level.into());
        let plane = manifest.georef.clone().filter(|georef| georef.crs != Crs::Local);
        if !shape.is_globe() && plane.is_none() {
            let inside = SampleBox { low: DVec2::new(west, south) / cell_m, high: DVec2::new(east, north) / cell_m };
            if inside.intersection(SampleBox { low: DVec2::ZERO, high: shape.extent_m() / cell_m }).is_none() {
                refuse!("--bounds lies off the terrain, which runs from 0,0 to {} m", shape.extent_m());
            }
            return Ok(Self {
                placement: Placement::Affine(DAffine2::from_scale(shape.root_size_m() / cell_m)),
                inside,
            });
        }
        if south < -90.0 || north > 90.0 {
            refuse!("this terrain is georeferenced, so give --bounds as west,south,east,north in degrees");
        }
        // An east that is less than the west lies across 180 degrees.
        let width_deg = if east > west { east - west } else { east - west + 360.0 };
        let cell_deg = (cell_m / manifest.body_radius_m.unwrap_or(crate::geo::MARS_RADIUS_M)).to_degrees();
        let step = DVec2::new(cell_deg / ((south + north) / 2.0).to_radians().cos(), cell_deg);
        let cells = DVec2::new(width_deg, north - south) / step;
        let raster =
            Georef::from_first_sample(DVec2::new(west, south), step, cells.as_uvec2() + UVec2::ONE, Crs::Degrees);
        let placement = match plane {
            Some(plane) => {
                let span = (manifest.size - 1).as_dvec2() / shape.extent_uv();
                Placement::OnPlane { uv_to_plane: DAffine2::from_scale(span), plane, raster }
            }
            None => Placement::OnGlobe { raster },
        };
        Ok(Self { placement, inside: SampleBox { low: DVec2::ZERO, high: cells } })
    }
}

impl Saving<'_> {
    /// `above` holds the node's ancestors, the root first. Layers that end there are magnified from them.
    fn save_tree(&self, node: Node, parent: Option<&Heights>, above: &[(Node, &Tile)]) -> Result<()> {
        let coverage = self.coverage(node)?;
        let is_outside = coverage.as_ref().is_some_and(|shares| shares.iter().all(|&share| share == 0.0));
        if is_outside || node.level > self.base_level && !self.landscape.exists(node) {
            return Ok(());
        }
        let tile = self.landscape.load(node, parent)?;
        let chain = [above, &[(node, &tile)]].concat();
        let channels = vec![tile.heights.samples_m().to_vec()];
        self.heights.put(node, Planes { channels, coverage: coverage.clone() }, None)?;
        if let Some(colors) = self.colors_of(&chain, coverage.as_deref()) {
            self.colors.put(node, colors, None)?;
        }
        self.progress.inc(1);
        let shape = &self.landscape.manifest.shape;
        let children =
            node.children().into_iter().filter(|&child| node.level < self.deepest_level && shape.contains(child));
        children
            .collect::<Vec<_>>()
            .par_iter()
            .try_for_each(|&child| self.save_tree(child, Some(&tile.heights), &chain))
    }

    /// `None` where the whole tile is saved.
    fn coverage(&self, node: Node) -> Result<Option<Vec<f32>>> {
        let Some(outline) = self.outline.as_ref().filter(|_| node.level > self.base_level) else { return Ok(None) };
        let feather = FEATHER_CELLS * f64::from(1u32 << (self.deepest_level - node.level));
        let share = |position: DVec2| {
            let outside_by = outline.inside.nearest_to(position).distance(position);
            if outside_by.is_nan() { 0.0 } else { smoothstep((1.0 - outside_by / feather) as f32) }
        };
        let positions = outline.placement.locate_tile(&self.landscape.manifest.shape, node)?;
        Ok(Some(positions.into_iter().map(share).collect()))
    }

    /// The store's colour with every layer over it. `None` if the tile adds nothing to its parent's.
    fn colors_of(&self, chain: &[(Node, &Tile)], coverage: Option<&[f32]>) -> Option<Planes> {
        let &(node, tile) = chain.last()?;
        let description = self.landscape.description();
        let has_layers = description.layers.iter().any(|layer| layer.deepest_level >= node.level);
        if tile.color.is_none() && !has_layers {
            return None;
        }
        let mut pixels = vec![DVec4::ZERO; SAMPLES * SAMPLES];
        for &(from, above) in chain {
            let Some(rgba) = &above.color else { continue };
            let straight = |index: usize| DVec4::from(rgba.as_chunks::<4>().0[index].map(f64::from)) / 255.0;
            let own = magnified(from, node, |index| straight(index).with_w(1.0) * straight(index).w);
            for (pixel, own) in pixels.iter_mut().zip(own) {
                *pixel = own + *pixel * (1.0 - own.w);
            }
        }
        for (layer, look) in self.looks.iter().enumerate() {
            let (from, above) = chain[usize::from(look.deepest_level.min(node.level))];
            let Some(found) = above.layers.iter().find(|each| each.layer == layer) else { continue };
            for (pixel, own) in pixels.iter_mut().zip(magnified(from, node, |index| look.decode(found.texels[index]))) {
                *pixel = look.over(*pixel, own);
            }
        }
        let channel = |channel: usize| pixels.iter().map(|pixel| (pixel[channel] / pixel.w * 255.0) as f32).collect();
        let share = |index: usize| pixels[index].w as f32 * coverage.map_or(1.0, |shares| shares[index]);
        Some(Planes { channels: (0..3).map(channel).collect(), coverage: Some((0..pixels.len()).map(share).collect()) })
    }

    /// The errors are the source's, since tiles are saved without their finer neighbours at hand.
    fn manifest(&self, lattice: &Lattice, terrain: &TerrainSettings) -> Manifest {
        let source = &self.landscape.manifest;
        let mut levels = self.heights.levels();
        for (level, estimated) in levels.iter_mut().zip(&source.levels) {
            *level = Level { tiles: level.tiles, step_m: level.step_m, relief_m: level.relief_m, ..estimated.clone() };
        }
        Manifest {
            height_origin_m: lattice.origin_m,
            base_level: self.base_level,
            levels,
            overlays: Vec::new(),
            void_coverage: 0,
            sealed_s: None,
            settings: settings_of(terrain),
            ..source.clone()
        }
    }
}

/// The samples of `node`, bilinear between the texels of its ancestor `from`.
fn magnified(from: Node, node: Node, texel: impl Fn(usize) -> DVec4) -> impl Iterator<Item = DVec4> {
    let scale = node.size_uv() / from.size_uv();
    let apron = crate::tiles::APRON as f64;
    let corner = (node.xy().as_dvec2() * scale - from.xy().as_dvec2()) * CELLS as f64 + apron;
    (0..SAMPLES * SAMPLES).map(move |index| {
        let at = corner + (DVec2::new((index % SAMPLES) as f64, (index / SAMPLES) as f64) - apron) * scale;
        let cell = at.floor().min(DVec2::splat(SAMPLES as f64 - 2.0));
        let share = at - cell;
        let first = cell.y as usize * SAMPLES + cell.x as usize;
        let along_row = |first: usize| texel(first).lerp(texel(first + 1), share.x);
        along_row(first).lerp(along_row(first + SAMPLES), share.y)
    })
}
