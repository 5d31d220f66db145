//! Draws what stands on the ground with the compute rasteriser, whichever draws the terrain.
//!
//! Before the terrain, `place.comp` finds the instances and lists their triangles as *jobs*, which are then drawn into
//! the shadow maps. After it they are drawn twice: into the depth, and then to leave each pixel the *tag* of the triangle
//! that won it. One 64-bit atomic could do both, but not every GPU has those. Meshes cover few pixels, and
//! those lie far apart, so the *quads* of 2 x 2 pixels that have a tag are listed, and only they are shaded.

use std::rc::Rc;

use anyhow::Result;
use ash::vk::Format;
use glam::{UVec2, UVec3};

use super::compute_terrain::piece_list;
use crate::constants::*;
use crate::plan::{FramePlan, MeshLibrary, ScatterRule};
use crate::render::blocks::{Cascade, Instance, Plot};
use crate::render::frame::{Frame, Setup};
use crate::render::host_table::HostTable;
use crate::render::target::Target;
use crate::vulkan::{Binding, Buffer, Commands, ComputePipeline, Gpu, Image, Resource, Usage};

pub const CASTERS_NAME: &str = "casters";
pub const NAME: &str = "meshes";

/// Each list has room for so many jobs for each place of a plot, and so many more for what stands close by. Rocks are
/// simple, and the user's own things need not be.
const JOBS_A_PLACE: usize = 2;
const SPARE_JOBS_FOR_ROCKS: usize = 1 << 16;
const SPARE_JOBS: usize = 3 << 18;

/// Rocks fill about one place for so many pixels. Buffers start with that many and grow by a quarter, so they seldom do.
const PIXELS_A_PLACE: usize = 8;
const MOST_FIRST_PLACES: usize = 1 << 18;

/// The two lists of jobs are interleaved, and each job is two words.
const JOB_PAIR_BYTES: usize = 16;

/// Draws into one target: first the triangles that are small enough to fill at once, and then the pieces of the rest.
struct Stage {
    triangles: ComputePipeline,
    pieces: ComputePipeline,
}

pub struct MeshesPass {
    gpu: Rc<Gpu>,
    clear: ComputePipeline,
    /// Counts the jobs before they are listed, where a scene has models or scatters. Those of rocks alone fit.
    count: Option<ComputePipeline>,
    /// Its push constant is [`Self::most_jobs`].
    place: ComputePipeline<u32>,
    to_shadows: Stage,
    start: ComputePipeline,
    to_depth: Stage,
    to_tags: Stage,
    list_quads: ComputePipeline,
    shade: ComputePipeline,
    plots: HostTable<Plot>,
    models: HostTable<Instance>,
    pub instances: Buffer,
    jobs: Buffer,
    /// The most jobs that this frame may put in either list. Unlike the buffer's size, it does not depend on earlier frames.
    most_jobs: u32,
    pieces: Buffer,
    quads: Buffer,
    depth: Target,
    tags: Target,
}

impl MeshesPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let gpu = setup.frames.gpu().clone();
        let mut stage = |name: &str| {
            let triangles = setup.compute(&format!("meshes/{name}_triangles.comp"))?;
            anyhow::Ok(Stage { triangles, pieces: setup.compute(&format!("meshes/{name}_pieces.comp"))? })
        };
        let depth_usages = &[Usage::Storage, Usage::ShaderRead, Usage::CopySource];
        Ok(Self {
            to_shadows: stage("shadow")?,
            to_depth: stage("depth")?,
            to_tags: stage("tag")?,
            clear: setup.compute("meshes/clear.comp")?,
            count: setup.variant.has_user_meshes.then(|| setup.compute("meshes/count.comp")).transpose()?,
            place: setup.compute("meshes/place.comp")?,
            start: setup.compute("meshes/start.comp")?,
            list_quads: setup.compute(if setup.variant.is_hdr {
                "meshes/quads.comp"
            } else {
                "meshes/lambert_quads.comp"
            })?,
            shade: setup.compute(if setup.variant.is_hdr { "meshes/shade.comp" } else { "meshes/lambert.comp" })?,
            plots: HostTable::new(setup.frames, "plots", 1)?,
            models: HostTable::new(setup.frames, "models", 1)?,
            instances: Buffer::new(&gpu, "instances", INSTANCE_BYTES as usize)?,
            jobs: Buffer::new(&gpu, "mesh jobs", JOB_PAIR_BYTES)?,
            most_jobs: 0,
            pieces: piece_list(&gpu, UVec2::ONE)?,
            quads: quad_list(&gpu, UVec2::ONE)?,
            depth: Target::new("depth with meshes", Format::R32_SFLOAT, depth_usages).stored_as(Format::R32_UINT),
            tags: Target::new("mesh tags", Format::R32_UINT, &[Usage::Storage]),
            gpu,
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.pieces = piece_list(gpu, size.max(UVec2::splat(512)))?;
        self.quads = quad_list(gpu, size)?;
        self.depth.resize(gpu, size)?;
        self.tags.resize(gpu, size)
    }

    pub fn prepare(&mut self, turn: usize, plan: &FramePlan, library: &MeshLibrary) -> Result<()> {
        if plan.meshes.is_empty() {
            return Ok(());
        }
        let models = &plan.meshes.models;
        self.plots.fill(turn, Plot::all_of(&plan.meshes, library))?;
        self.models.fill(turn, models.iter().map(|model| Instance::new(model, plan.view.eye)))?;
        let last_plot = Plot::all_of(&plan.meshes, library).last();
        let needed_places = last_plot.map_or(models.len(), |plot| plot.instances().end as usize);
        // The passes that count and that list may round a few instances apart, so a little room is left.
        self.most_jobs = (job_capacity(needed_places, library) / 100 * 99) as u32;

        let places = self.reserve_instances(needed_places, plan)?;
        let job_bytes = JOB_COUNT_BYTES as usize + job_capacity(places, library) * JOB_PAIR_BYTES;
        if self.jobs.size_bytes() < job_bytes {
            self.jobs = Buffer::new(&self.gpu, "mesh jobs", job_bytes)?;
        }
        Ok(())
    }

    /// Returns how many places the buffer then has room for.
    fn reserve_instances(&mut self, needed_places: usize, plan: &FramePlan) -> Result<usize> {
        let plots = &plan.meshes.plots;
        let mut places = self.instances.size_bytes() / INSTANCE_BYTES as usize;
        if places < needed_places {
            let pixels = if plots.is_empty() { 0 } else { plan.view.lens.size_px.element_product() as usize };
            let first_places = (pixels / PIXELS_A_PLACE).min(MOST_FIRST_PLACES);
            places = needed_places.max(places * 5 / 4).max(first_places);
            self.instances = Buffer::new(&self.gpu, "instances", places * INSTANCE_BYTES as usize)?;
        }
        Ok(places)
    }

    /// Places the instances, and draws their shadow maps.
    pub fn record_casters(&self, commands: &mut Commands, frame: &Frame) {
        let maps = &frame.meshes.shadow_maps;
        let cascades = &frame.meshes.cascades.all;
        let own = self.bindings(frame, maps, maps);
        commands.pass(CASTERS_NAME, |commands| {
            commands.barrier(&[
                maps.to(Usage::Storage),
                self.jobs.to(Usage::Storage),
                self.instances.to(Usage::Storage),
                self.pieces.to(Usage::Storage),
            ]);
            self.clear(commands, frame, &own);

            commands.barrier(&[self.jobs.to(Usage::Storage)]);
            let workgroups = UVec3::new(workgroups_of(frame.plan) as u32, 1, 1);
            if let Some(count) = &self.count {
                commands.compute(count, &[frame.shared, &own]).dispatch(&(), workgroups);
                commands.barrier(&[self.jobs.to(Usage::Storage), self.instances.to(Usage::Storage)]);
            }
            commands.compute(&self.place, &[frame.shared, &own]).dispatch(&self.most_jobs, workgroups);

            commands.barrier(&[self.jobs.to(Usage::Storage), self.instances.to(Usage::Storage)]);
            if cascades.iter().any(Cascade::is_due) {
                self.draw(commands, frame, &self.to_shadows, maps, &own);
            }
        });
    }

    fn clear(&self, commands: &mut Commands, frame: &Frame, own: &[Binding]) {
        let mut dispatcher = commands.compute(&self.clear, &[frame.shared, own]);
        // A layer past the cascades has no texels, so this only empties the lists.
        dispatcher.dispatch_from(&(), UVec3::Z * MOST_CASCADES, UVec3::ONE);
        let covered = UVec2::new(WORKGROUP_HEIGHT * WORKGROUP_WIDTH, CLEARED_ROWS);
        for (layer, cascade) in (0..).zip(&frame.meshes.cascades.all).filter(|(_, cascade)| cascade.is_due()) {
            let workgroups = (cascade.size() + covered - 1) / covered;
            dispatcher.dispatch_from(&(), UVec3::Z * layer, workgroups.extend(1));
        }
    }

    /// Shades them over `shaded`, and returns the depth of the terrain with them.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, terrain_depth: &Image, shaded: &Image) -> &Image {
        let depth = self.depth.image();
        let tags = self.tags.image();
        commands.pass(NAME, |commands| {
            commands.barrier(&[
                terrain_depth.to(Usage::ShaderRead),
                depth.discarded_to(Usage::Storage),
                tags.discarded_to(Usage::Storage),
                self.quads.to(Usage::Storage),
                self.jobs.to(Usage::Storage),
            ]);
            let own = self.bindings(frame, depth, terrain_depth);
            frame.for_each_pixel(commands, &self.start, &own);
            self.draw(commands, frame, &self.to_depth, depth, &own);

            commands.barrier(&[depth.to(Usage::ShaderRead), self.jobs.to(Usage::Storage)]);
            let own = self.bindings(frame, tags, depth);
            self.draw(commands, frame, &self.to_tags, tags, &own);

            let own = self.bindings(frame, shaded, depth);
            commands.barrier(&[tags.to(Usage::Storage), shaded.to(Usage::Storage), self.quads.to(Usage::Storage)]);
            frame.for_each_pixel(commands, &self.list_quads, &own);
            commands.barrier(&[shaded.to(Usage::Storage), self.quads.to(Usage::Storage)]);
            frame.for_each_in_list(commands, &self.shade, &own);
        });
        depth
    }

    fn draw(&self, commands: &mut Commands, frame: &Frame, stage: &Stage, target: &Image, own: &[Binding]) {
        for pipeline in [&stage.triangles, &stage.pieces] {
            commands.barrier(&[target.to(Usage::Storage), self.pieces.to(Usage::Storage)]);
            frame.for_each_in_list(commands, pipeline, own);
        }
    }

    /// All that any of its shaders declares, for one that writes `target` and may read `depth`.
    pub fn bindings<'a>(&'a self, frame: &'a Frame, target: &'a Image, depth: &'a Image) -> [Binding<'a>; 14] {
        let [vertices, triangles, lods, materials, textures] = frame.meshes.library_bindings(frame.samplers);
        [
            vertices,
            triangles,
            lods,
            materials,
            textures,
            (PLOTS_BINDING, self.plots.resource(frame.turn)),
            (MODELS_BINDING, self.models.resource(frame.turn)),
            (INSTANCES_BINDING, Resource::StorageBuffer(&self.instances)),
            (JOBS_BINDING, Resource::StorageBuffer(&self.jobs)),
            (PIECES_BINDING, Resource::StorageBuffer(&self.pieces)),
            (MESH_QUADS_BINDING, Resource::StorageBuffer(&self.quads)),
            (MESH_TARGET_BINDING, Resource::StorageImage(target)),
            (MESH_TAGS_BINDING, Resource::StorageImage(self.tags.image())),
            (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
        ]
    }
}

/// How many jobs each list has room for.
fn job_capacity(places: usize, library: &MeshLibrary) -> usize {
    let jobs_of = |shape: usize| library.shapes[shape].lods[0].triangles.len().div_ceil(1 << JOB_BITS);
    let of_models: usize = library.models.iter().map(|model| jobs_of(model.shape)).sum();
    let spare_for = |rule: &ScatterRule| if rule.rock_cover.is_some() { SPARE_JOBS_FOR_ROCKS } else { SPARE_JOBS };
    let of_scatters = library.scatters.iter().map(spare_for).max().map_or(0, |spare| spare + JOBS_A_PLACE * places);
    of_scatters + of_models * (MOST_CASCADES - MOST_SCATTER_CASCADES) as usize
}

/// A count, and a word for each quad of a frame.
fn quad_list(gpu: &Rc<Gpu>, frame_size: UVec2) -> Result<Buffer> {
    let quads = ((frame_size + 1) / 2).element_product() as usize;
    Buffer::new(gpu, "quads with meshes", (1 + quads) * size_of::<u32>())
}

/// One for each square of a plot, and for each model.
fn workgroups_of(plan: &FramePlan) -> usize {
    plan.meshes.plots.len() * (PLOT_PLACES / SQUARE_PLACES) as usize + plan.meshes.models.len()
}
