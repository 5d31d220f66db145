//! What an export can hold, and how each kind is made.

use anyhow::Result;
use glam::DVec3;
use rayon::prelude::*;

use super::difference::OtherTerrain;
use crate::terrain::MeasuredHeight;
use crate::tools::grid::{Block, Detail, Grid, RasterGrid, Slopes, cell_means_m, index_in};
use crate::tools::horizon::{Light, Observer, Period, Relief, Sky, SkyTarget, Tracer, light_on};
use crate::world::World;

/// Rays are traced in squares of this side, which share their blocks of ground.
const TRACED_SIDE: u32 = 64;

pub enum Product {
    Height,
    Slope,
    Aspect,
    Shadow,
    Viewshed(Viewshed),
    Sunlight(Sky, Period),
    Darkness(Sky, Period),
    Difference(Box<OtherTerrain>),
    Picture,
    Mesh { error_m: Option<f64> },
}

pub struct Viewshed {
    pub observer: Observer,
    /// Of what is looked for, over the ground.
    pub target_m: f64,
    /// The share of the body's curve that air takes away.
    pub refraction: f64,
}

/// What a file says of itself.
#[cfg_attr(not(feature = "gdal"), expect(dead_code, reason = "only a GeoTIFF has a use for it all"))]
pub struct Label {
    /// As `--what` has it.
    pub name: &'static str,
    pub meaning: &'static str,
    /// As a legend shows it.
    pub unit: &'static str,
    pub storage: Storage,
}

/// How values are written. NaN is always nodata.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// With the value that marks a void.
    Floats(f32),
    /// 0 or 1, and 255 for a void.
    Answers,
    /// The 24 bits of sRGB as a whole number, red lowest. A void is transparent.
    Colors,
}

/// Makes a block's values, row by row.
type Maker<'a> = Box<dyn Fn(Block) -> Result<Vec<f32>> + Sync + 'a>;

impl Product {
    pub(super) fn label(&self) -> Label {
        // As `gdaldem` marks a void.
        let plain = Storage::Floats(-9999.0);
        let of_heights = Storage::Floats(f32::MIN);
        let (name, meaning, unit, storage) = match self {
            Self::Height | Self::Mesh { .. } => ("height", "heights in metres", "metre", of_heights),
            Self::Slope => ("slope", "slopes in degrees", "degrees", plain),
            Self::Aspect => ("aspect", "aspects in degrees, clockwise from the map's north", "degrees", plain),
            Self::Shadow => ("shadow", "1 in shadow, 0 in the sun", "1 in shadow", Storage::Answers),
            Self::Viewshed(_) => ("viewshed", "1 where visible, 0 where hidden", "1 in sight", Storage::Answers),
            Self::Sunlight(Sky { target: SkyTarget::Sun, .. }, _) => {
                ("sunlight", "the share of the time in the sun", "share of the time in the sun", plain)
            }
            Self::Sunlight(..) => {
                ("sunlight", "the share of the time in sight of Earth", "share of the time in sight of Earth", plain)
            }
            Self::Darkness(Sky { target: SkyTarget::Sun, .. }, _) => {
                ("darkness", "the longest spell without the sun, in hours", "hours", plain)
            }
            Self::Darkness(..) => ("darkness", "the longest spell out of sight of Earth, in hours", "hours", plain),
            Self::Difference(_) => ("difference", "differences in metres", "metre", of_heights),
            Self::Picture => ("picture", "the picture from straight above", "", Storage::Colors),
        };
        Label { name, meaning, unit, storage }
    }

    pub(super) fn maker<'a>(&'a self, world: &'a World, grid: &'a Grid, detail: &'a Detail) -> Result<Maker<'a>> {
        let means_m =
            move |block: Block| cell_means_m(&block.centres(0), detail, &|cells| grid.measured_at(world, cells));
        Ok(match self {
            Self::Height => Box::new(means_m),
            Self::Slope => Box::new(move |block| Ok(Slopes::of(world, grid, detail, block)?.slopes_deg())),
            Self::Aspect => Box::new(move |block| Ok(Slopes::of(world, grid, detail, block)?.aspects_deg())),
            Self::Difference(other) => {
                let mut of_both = Detail::of(&RasterGrid::all_of(&other.world)?, grid)?;
                of_both.0.extend(&detail.0);
                Box::new(move |block| {
                    // A difference belongs to no one raster.
                    let as_measured = |height_m| MeasuredHeight { height_m, raster: u32::MAX };
                    let differences_at =
                        |cells| Ok(other.differences_m(world, grid, cells)?.into_iter().map(as_measured).collect());
                    cell_means_m(&block.centres(0), &of_both, &differences_at)
                })
            }
            Self::Shadow => {
                let to_sun = Sky::scene_sun(world, grid)?;
                traced(world, grid, 0.0, move |tracer, cell| Ok(tracer.is_lit(cell, to_sun)?.map(|is_lit| !is_lit)))?
            }
            // From the cell to the eye, since what hides a cell mostly lies near it.
            Self::Viewshed(Viewshed { observer, target_m, refraction }) => {
                traced(world, grid, *target_m, move |tracer, cell| tracer.sees(cell, observer, *refraction))?
            }
            Self::Sunlight(sky, period) | Self::Darkness(sky, period) => {
                let relief = Relief::of(world)?;
                let positions: Vec<DVec3> = period.times().map(|time| sky.position_at(time)).collect();
                Box::new(move |block| {
                    let Light { shares, longest_dark } = light_on(&relief, grid, detail, block, &positions)?;
                    let hours = |moments: f32| moments * (period.step_s / crate::geo::HOUR_S) as f32;
                    Ok(if let Self::Sunlight(..) = self {
                        shares
                    } else {
                        longest_dark.into_iter().map(hours).collect()
                    })
                })
            }
            Self::Picture | Self::Mesh { .. } => unreachable!("they are not made a block at a time on any thread"),
        })
    }
}

/// Asks one question at the centre of each cell, from `eye_m` over its ground.
fn traced<'a>(
    world: &'a World,
    grid: &'a Grid,
    eye_m: f64,
    ask: impl Fn(&mut Tracer, &Observer) -> Result<Option<bool>> + Sync + 'a,
) -> Result<Maker<'a>> {
    let relief = Relief::of(world)?;
    Ok(Box::new(move |block| {
        let parts: Vec<Block> = block.parts(TRACED_SIDE).collect();
        let answer_part = |&part: &Block| {
            let mut tracer = Tracer::new(&relief);
            let answer = |cell: &Observer| if cell.ground_m.is_nan() { Ok(None) } else { ask(&mut tracer, cell) };
            Observer::on_cells(world, grid, part, eye_m)?.iter().map(answer).collect::<Result<Vec<_>>>()
        };
        let answers = parts.par_iter().map(answer_part).collect::<Result<Vec<_>>>()?;
        let mut values = vec![f32::NAN; block.cell_count()];
        for (cell, answer) in parts.iter().flat_map(|part| part.cells()).zip(answers.into_iter().flatten()) {
            values[index_in(block.size, cell - block.corner)] = answer.map_or(f32::NAN, f32::from);
        }
        Ok(values)
    }))
}
