//! Saves a part of a scene as a store: the whole terrain coarsely, and the region down to a level.

use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};
use rayon::prelude::*;

use super::open::{Imported, write_store};
use super::reduce::Planes;
use super::{Destination, Format, HeightFormat, Lattice, MAX_SAVED_TILES, put_layer, save_samples, saved_facts};
use crate::geo::{Crs, Georef, Node, SampleBox, Shape};
use crate::plan::LayerFacts;
use crate::scene::{Scene, TerrainSettings};
use crate::support::{Progress, lock, refuse, unavailable};
use crate::terrain::stack::{PlacedRaster, Placement, SHORE_COVERAGE, settings_of, smoothstep};
use crate::terrain::store::{Level, Store, StoreWriter, codec};
use crate::terrain::{CELLS, Heights, Manifest, OnFailure, TerrainTiles, TileSource};

/// Outside the region, the store goes down to this level.
const CONTEXT_LEVEL: u8 = 2;
/// Each level fades into the one above over this many of its cells, outside the region.
const FEATHER_CELLS: f64 = 16.0;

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
    terrain: &'a TerrainTiles,
    writer: &'a StoreWriter,
    /// Every node that has been saved.
    saved: Mutex<Vec<Node>>,
    outline: Option<Outline>,
    base_level: u8,
    deepest_level: u8,
    heights: HeightFormat<'a>,
    progress: Progress,
}

pub fn import_region(scene: &Scene, region: Region, destination: &Path) -> Result<Imported> {
    write_store(destination, |to| {
        // A store holds only what was measured.
        let terrain = TerrainSettings { detail: Some(0.0), ..scene.terrain.clone() };
        let scene = Scene { terrain, vector: Vec::new(), material: Vec::new(), ..scene.clone() };
        save(&TerrainTiles::open(&scene, OnFailure::Fail)?, &scene, region, to)
    })
}

fn save(source: &TerrainTiles, scene: &Scene, region: Region, to: Destination) -> Result<Store> {
    let description = source.description();
    let shape = description.terrain.shape.faces;
    let layer_levels = description.layers.iter().map(|layer| layer.deepest_level);
    let pictures = layer_levels.chain(description.terrain.deepest_color_level);
    let finest_level = pictures.fold(description.terrain.deepest_data_level, u8::max);
    let deepest_level = region.level.unwrap_or(finest_level).min(finest_level);
    let outline = region.bounds.map(|bounds| Outline::new(bounds, &source.manifest, deepest_level)).transpose()?;
    let tiles = tiles_in(outline.as_ref(), &shape, deepest_level).min(description.tile_count as f64);
    if tiles > MAX_SAVED_TILES as f64 {
        refuse!(
            "that is about {tiles:.0} tiles, over the limit of {MAX_SAVED_TILES}; narrow --bounds, or lower --level"
        );
    }
    tracing::info!("saving about {tiles:.0} tiles, down to level {deepest_level}, into {}", to.name);

    let writer = StoreWriter::create(Some(to.file.path()))?;
    let lattice = lattice_for(&source.manifest, deepest_level);
    let whole_level = deepest_level.min(description.terrain.base_level);
    let base_level = if outline.is_some() { CONTEXT_LEVEL.min(whole_level) } else { whole_level };
    let saving = Saving {
        terrain: source,
        writer: &writer,
        saved: Mutex::default(),
        outline,
        base_level,
        deepest_level,
        heights: HeightFormat::new(&writer, shape, &lattice, base_level),
        progress: Progress::new("saving"),
    };
    saving.progress.add_work(tiles as u64);
    // Most of their time is spent waiting.
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2 * crate::formats::net::CONNECTIONS_PER_HOST).build()?;
    let roots: Vec<Node> = shape.roots().collect();
    threads.install(|| roots.par_iter().try_for_each(|&root| saving.save_tree(root, None)))?;
    let mut manifest = saving.manifest(&lattice, scene);
    let measured = source.measured_heights()?;
    let visit =
        |placed: &PlacedRaster, level, take: &mut dyn FnMut(Vec<DVec2>)| saving.visit_region(placed, level, take);
    threads.install(|| save_samples(&writer, &mut manifest, &measured, Some(&visit)))?;
    saving.progress.finish();

    source.check_unchanged()?;
    let manifest = manifest.published();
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
    fn save_tree(&self, node: Node, parent: Option<&Heights>) -> Result<()> {
        let in_region = self.coverage(node)?;
        let is_outside = in_region.as_ref().is_some_and(|shares| shares.iter().all(|&share| share == 0.0));
        if is_outside || node.level > self.base_level && !self.terrain.exists(node) {
            return Ok(());
        }
        let mut tile = self.terrain.load(node, parent)?;
        if let Some(reason) = &tile.failure {
            return Err(unavailable!("{reason}"));
        }
        let description = self.terrain.description();
        if let Some(mut rgba) = tile.color.take() {
            for (pixel, share) in rgba.as_chunks_mut::<4>().0.iter_mut().zip(in_region.iter().flatten()) {
                pixel[3] = (f32::from(pixel[3]) * share).ceil() as u8;
            }
            self.writer.put_color(node, &codec::encode_color(&rgba)?)?;
        }
        for (layer, _) in description.layers.iter().enumerate().filter(|(_, facts)| node.level <= facts.deepest_level) {
            let found = tile.layers.iter().find(|each| each.layer == layer);
            put_layer(self.writer, layer, node, found.map(|found| &*found.texels))?;
        }
        if node.level <= description.terrain.deepest_data_level {
            let channels = vec![tile.heights.samples_m().to_vec()];
            self.heights.put(
                node,
                Planes { channels, coverage: height_coverage(in_region, tile.cover.as_deref()) },
                None,
            )?;
        }
        lock(&self.saved).push(node);
        self.progress.advance(1)?;
        let is_wanted = |&child: &Node| node.level < self.deepest_level && description.terrain.shape.contains(child);
        node.children()
            .into_par_iter()
            .filter(is_wanted)
            .try_for_each(|child| self.save_tree(child, Some(&tile.heights)))
    }

    /// Hands over where a level's saved samples lie on a raster, as far as they are in the region.
    fn visit_region(&self, placed: &PlacedRaster, level: u8, take: &mut dyn FnMut(Vec<DVec2>)) -> Result<()> {
        for &node in lock(&self.saved).iter().filter(|&&node| node.level == level && placed.reach.touches(node)) {
            let mut positions = placed.placement.locate_tile(&placed.shape, node)?;
            let shares = self.coverage(node)?.unwrap_or_default();
            for (position, _) in positions.iter_mut().zip(shares).filter(|(_, share)| *share == 0.0) {
                *position = DVec2::NAN;
            }
            take(positions);
        }
        Ok(())
    }

    /// `None` where the whole tile is saved.
    fn coverage(&self, node: Node) -> Result<Option<Vec<f32>>> {
        let Some(outline) = self.outline.as_ref().filter(|_| node.level > self.base_level) else { return Ok(None) };
        let feather = FEATHER_CELLS * f64::from(1u32 << (self.deepest_level - node.level));
        let share = |position: DVec2| {
            let outside_by = outline.inside.nearest_to(position).distance(position);
            if outside_by.is_nan() { 0.0 } else { smoothstep((1.0 - outside_by / feather) as f32) }
        };
        let positions = outline.placement.locate_tile(&self.terrain.manifest.shape, node)?;
        Ok(Some(positions.into_iter().map(share).collect()))
    }

    /// The errors are the source's, since tiles are saved without their finer neighbours at hand.
    fn manifest(&self, lattice: &Lattice, scene: &Scene) -> Manifest {
        let source = &self.terrain.manifest;
        let saved = lock(&self.saved);
        let as_saved = |facts: &LayerFacts| {
            let tile_count = saved.iter().filter(|node| node.level <= facts.deepest_level).count();
            saved_facts(facts, &scene.layer, tile_count as u64, self.deepest_level)
        };
        let mut levels = self.heights.levels();
        for (level, estimated) in levels.iter_mut().zip(&source.levels) {
            *level = Level { tiles: level.tiles, step_m: level.step_m, relief_m: level.relief_m, ..estimated.clone() };
        }
        Manifest {
            height_origin_m: lattice.origin_m,
            base_level: self.base_level,
            levels,
            rasters: Vec::new(),
            layers: self.terrain.description().layers.iter().map(as_saved).collect(),
            void_coverage: SHORE_COVERAGE,
            sealed_s: None,
            settings: settings_of(&scene.terrain),
            ..source.clone()
        }
    }
}

/// Where `cover` has no data, the coverage is just under full: the guessed heights are kept, and drawn as a void.
fn height_coverage(in_region: Option<Vec<f32>>, cover: Option<&[u8]>) -> Option<Vec<f32>> {
    let Some(cover) = cover.filter(|cover| cover.contains(&0)) else { return in_region };
    let mut coverage = in_region.unwrap_or_else(|| vec![1.0; cover.len()]);
    for (share, _) in coverage.iter_mut().zip(cover).filter(|(_, measured)| **measured == 0) {
        *share *= (f32::from(SHORE_COVERAGE) - 0.5) / 255.0;
    }
    Some(coverage)
}
