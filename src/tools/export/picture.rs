//! The picture from straight above, on the export's grid.
//!
//! Each block is drawn from far overhead. Each cell then takes the colour at which its own ground appears, so that
//! neither perspective nor the map's projection moves it.

use anyhow::Result;
use glam::{DVec2, DVec3, DVec4, UVec2, Vec3Swizzles};

use crate::geo::{NO_BOUNDS, Pose, View, lon_lat_of, range_of, union};
use crate::render::Picture;
use crate::scene::{Atmosphere, Scene, ViewSettings};
use crate::tools::figure::OffscreenRenderer;
use crate::tools::grid::{Block, Grid, index_in};
use crate::tools::horizon::Sky;
use crate::world::World;

const LARGEST_BLOCK: u32 = 1024;
/// On a body a block spans no more, or its edges would be seen aslant.
const WIDEST_BLOCK_DEG: f64 = 30.0;
const MARGIN_PX: u32 = 8;
/// The camera stands this many times a block's width away, where only a cliff of over 87 degrees hides its foot.
const WIDTHS_AWAY: f64 = 16.0;

/// Hands each block to `write`, as [`Storage::Colors`](super::product::Storage::Colors) has it.
pub fn draw(world: &World, grid: &Grid, write: &mut dyn FnMut(Block, Vec<f32>) -> Result<()>) -> Result<()> {
    let widest_m = WIDEST_BLOCK_DEG.to_radians() * world.shape().curve_radius_m().unwrap_or(f64::INFINITY);
    let side = ((widest_m / grid.spacing_m()) as u32).clamp(1, LARGEST_BLOCK).min(grid.size().max_element());
    let world = world.with_scene(from_above(world, grid, side)?);
    let mut offscreen = OffscreenRenderer::new(&world)?;
    for block in Block::whole(grid.size()).parts(side) {
        let mut colors = vec![f32::NAN; block.cell_count()];
        let grounds = grounds_of(&world, grid, block)?;
        if !grounds.is_empty() {
            let view = view_of(&world, grid, block, &grounds)?;
            let figure = offscreen.settled(world.shot_at(view.pose), &[crate::tools::figure::Channel::Color])?;
            figure.check_tiles()?;
            for (index, ground) in grounds {
                let pixel = view.project(ground).expect("the camera is over the ground");
                colors[index] = u32::from_le_bytes(color_at(&figure.picture, pixel)) as f32;
            }
        }
        write(block, colors)?;
    }
    Ok(())
}

/// With no air and nothing painted over it, and one sun for all the blocks.
fn from_above(world: &World, grid: &Grid, side: u32) -> Result<Scene> {
    let mut scene = world.scene.clone();
    scene.view = ViewSettings { atmosphere: Some(Atmosphere::None), base: false, ..scene.view.without_annotations() };
    // Each block would fit its own.
    if std::mem::take(&mut scene.view.fit_ramp) {
        let mut range_m = NO_BOUNDS;
        for block in Block::whole(grid.size()).parts(side) {
            range_m = union(range_m, range_of(&grid.heights_at(world, block.centres(0))?));
        }
        scene.view.ramp = (range_m != NO_BOUNDS).then(|| range_m.map(f64::from));
    }
    for vector in &mut scene.vector {
        vector.label = None;
    }
    scene.window.size = [side.next_multiple_of(2) + 2 * MARGIN_PX; 2];
    scene.sensor = None;
    scene.camera.intrinsics = None;
    scene.camera.distortion.clear();
    scene.camera.fov = 2.0 * (0.5 / WIDTHS_AWAY).atan().to_degrees();
    let to_sun = Sky::scene_sun(world, grid)?;
    if world.shape().body.is_some() {
        scene.sun.position = Some(lon_lat_of(to_sun).into());
    }
    Ok(scene)
}

/// The places in the block of the cells that have heights, and their ground in world space.
fn grounds_of(world: &World, grid: &Grid, block: Block) -> Result<Vec<(usize, DVec3)>> {
    let mut coordinates = block.centres(0);
    grid.to_terrain(world, &mut coordinates)?;
    let heights_m = world.source.measured_m(&coordinates)?;
    let shape = world.shape();
    // A cell on a plane's edge is looked at from just inside, as the ground ends at its centre.
    let inset_m = DVec2::splat(grid.spacing_m()).min(shape.extent_m() / 2.0);
    let on_ground = |at: DVec2| if shape.is_globe() { at } else { at.clamp(inset_m, shape.extent_m() - inset_m) };
    let ground = |index: usize| (index, shape.to_world(on_ground(coordinates[index]).extend(heights_m[index].into())));
    Ok((0..heights_m.len()).filter(|&index| !heights_m[index].is_nan()).map(ground).collect())
}

/// From where a pixel is as large as a cell, or else from as far as shows the whole block.
fn view_of(world: &World, grid: &Grid, block: Block, grounds: &[(usize, DVec3)]) -> Result<View> {
    let shape = world.shape();
    let lens = world.lens();
    // Over a corner of cells, which lines their centres up with the pixels'.
    let mut middle = [(block.corner + block.size / 2).as_dvec2() - 0.5];
    let steps_m = grid.ground_steps_m(middle[0])?;
    grid.to_terrain(world, &mut middle)?;
    let foot = shape.to_world(middle[0].extend(0.0));
    let to_local = shape.grid_frame(middle[0]).transpose();
    let up_the_grid = shape.local_frame(middle[0]).transpose() * to_local.row(1);
    let heading_deg = up_the_grid.x.atan2(up_the_grid.y).to_degrees();
    let half_width_px = lens.principal_px.x - 2.0;
    let mut fitting_m = f64::NEG_INFINITY;
    let mut sum_m = 0.0;
    for (_, ground) in grounds {
        let local = to_local * (ground - foot);
        let over_it_m = local.xy().abs().max_element() * lens.focal_px / half_width_px;
        fitting_m = fitting_m.max(local.z + over_it_m.max(grid.spacing_m()));
        sum_m += local.z;
    }
    let matching_m = sum_m / grounds.len() as f64 + steps_m.y_axis.length() * lens.focal_px;
    let pose =
        Pose { position: middle[0].extend(fitting_m.max(matching_m)), heading_deg, pitch_deg: -90.0, roll_deg: 0.0 };
    Ok(View::new(shape, pose, lens))
}

/// Bilinear. The fourth byte is 0.
fn color_at(picture: &Picture, pixel: DVec2) -> [u8; 4] {
    let at = (pixel - 0.5).clamp(DVec2::ZERO, (picture.size - 2).as_dvec2());
    let texel = |x, y| {
        let rgba = picture.rgba[index_in(picture.size, at.as_uvec2() + UVec2::new(x, y))];
        DVec4::from(rgba.map(f64::from))
    };
    let share = at.fract();
    let color = texel(0, 0).lerp(texel(1, 0), share.x).lerp(texel(0, 1).lerp(texel(1, 1), share.x), share.y);
    color.with_w(0.0).round().to_array().map(|code| code as u8)
}
