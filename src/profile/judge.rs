//! Scores a drawn frame against the terrain's finest data, because a coarser mesh always wins on time.

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

use super::report::percentile;
use crate::geo::{Node, View};
use crate::render::Picture;
use crate::tiles::{MAX_TILE_LEVEL, Probe};
use crate::world::World;

const MOST_PIXELS: usize = 40_000;
/// A pixel that sees this much farther than those on both sides may be looking through a crack.
const GAP_RATIO: f32 = 1.02;
const MOST_GAPS: usize = 4000;
const GAP_STEPS: u32 = 6;

pub struct Score {
    /// How far pixels would move if each were put on the data. `None` if no terrain shows.
    pub p99_px: Option<f64>,
    pub holes: usize,
}

pub fn score(world: &World, view: &View, picture: &Picture) -> Result<Score> {
    let (width, distances) = (picture.size.x as usize, &picture.distance_m);
    let pixel = |at: usize| DVec2::new((at % width) as f64, (at / width) as f64) + 0.5;
    let point = |at: usize, distance_m: f32| view.eye + view.ray(pixel(at)) * f64::from(distance_m);
    // The width is odd or the step is, so that samples do not line up in columns.
    let seen: Vec<usize> = (0..distances.len())
        .step_by((distances.len() / MOST_PIXELS) | 1)
        .filter(|&at| distances[at].is_finite())
        .collect();
    let points: Vec<DVec3> = seen.iter().map(|&at| point(at, distances[at])).collect();
    let (mut errors_px, mut worst_px) = (Vec::new(), 0.0f64);
    for ((&at, &drawn), (true_point, _)) in seen.iter().zip(&points).zip(on_data(world, view, &points)?) {
        errors_px.extend(view.project(true_point).map(|moved| moved.distance(pixel(at))));
        worst_px = worst_px.max(true_point.distance(drawn) / f64::from(distances[at]) * view.lens.focal_px);
    }

    let mut holes: Vec<usize> = (0..distances.len())
        .filter(|&at| distances[at].is_infinite() && must_hit(world, view, view.ray(pixel(at))))
        .collect();
    let beside = |at: usize| {
        let sides = [1, width]
            .into_iter()
            .filter_map(|step| Some(distances[at.checked_sub(step)?].max(*distances.get(at + step)?)));
        sides.filter(|side| distances[at] > side * GAP_RATIO).reduce(f32::min)
    };
    let gaps: Vec<(usize, f32)> =
        (0..distances.len()).filter_map(|at| Some((at, beside(at)?))).take(MOST_GAPS).collect();
    // From beside a plane, a ray can slip under its rim without passing through the surface.
    let entries: Vec<DVec3> = gaps.iter().map(|&(at, _)| entry(world, view, view.ray(pixel(at)))).collect();
    let from_above = on_data(world, view, &entries)?
        .into_iter()
        .zip(&entries)
        .map(|((_, depth_m), entry)| depth_m <= -worst_px * entry.distance(view.eye) / view.lens.focal_px);
    let gaps: Vec<_> = gaps.into_iter().zip(from_above).filter_map(|(gap, above)| above.then_some(gap)).collect();
    let steps = |&(at, side_m): &(usize, f32)| {
        (1..=GAP_STEPS).map(move |step| {
            (at, side_m + (distances[at].min(side_m * 1.5) - side_m) * step as f32 / (GAP_STEPS + 1) as f32)
        })
    };
    let probes: Vec<(usize, f32)> = gaps.iter().flat_map(steps).collect();
    let points: Vec<DVec3> = probes.iter().map(|&(at, distance_m)| point(at, distance_m)).collect();
    for (&(at, distance_m), (_, depth_m)) in probes.iter().zip(on_data(world, view, &points)?) {
        // Deeper under the ground than the frame's worst error explains.
        holes.extend((depth_m / f64::from(distance_m) * view.lens.focal_px > 2.0 * worst_px + 2.0).then_some(at));
    }
    holes.sort_unstable();
    holes.dedup();
    errors_px.sort_unstable_by(f64::total_cmp);
    Ok(Score { p99_px: (!errors_px.is_empty()).then(|| percentile(&errors_px, 0.99)), holes: holes.len() })
}

/// Moves points vertically onto the data, and says how far up each went; 0 off the map.
fn on_data(world: &World, view: &View, points: &[DVec3]) -> Result<Vec<(DVec3, f64)>> {
    let (shape, manifest) = (world.shape(), world.manifest());
    let positions: Vec<DVec3> = points.iter().map(|&point| shape.position_of(point)).collect();
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by_cached_key(|&index| {
        let node = Node::containing(shape.locate(positions[index].xy()), MAX_TILE_LEVEL);
        (node.face, node.index())
    });
    let (mut probe, mut moved) = (Probe::new(&world.source), vec![(DVec3::ZERO, 0.0); points.len()]);
    for index in order {
        // Samples under a pixel apart add nothing that a pixel could show, and there are far too many.
        let level = (manifest.cell_size_m(0) * view.lens.focal_px / points[index].distance(view.eye)).log2().ceil();
        let position = positions[index];
        let height_m = probe.read_down_to(shape.locate(position.xy()), (level as u8).min(MAX_TILE_LEVEL))?.height_m
            * world.scene.terrain.exaggeration;
        moved[index] = (
            shape.to_world(position.with_z(height_m)),
            if shape.covers(position.xy(), 0.0) { height_m - position.z } else { 0.0 },
        );
    }
    Ok(moved)
}

/// Where a ray first is over the terrain, if it ever is.
fn entry(world: &World, view: &View, ray: DVec3) -> DVec3 {
    let shape = world.shape();
    if shape.covers(view.pose.position.xy(), 0.0) {
        return view.eye;
    }
    let [to_low_m, to_high_m] = [DVec2::ZERO, shape.extent_m()].map(|side| (side - view.eye.xy()) / ray.xy());
    view.eye + ray * to_low_m.min(to_high_m).max_element() * (1.0 + 1e-9)
}

/// Whether a ray passes two pixels under the terrain's lowest point while it is over the terrain.
fn must_hit(world: &World, view: &View, ray: DVec3) -> bool {
    let (shape, margin) = (world.shape(), 2.0 / view.lens.focal_px);
    let lowest_m = world.manifest().height_range_m[0] * world.scene.terrain.exaggeration;
    match shape.radius_m() {
        Some(radius_m) => {
            let along_m = (-ray.dot(view.eye)).max(0.0);
            (view.eye + ray * along_m).length() < radius_m + lowest_m - margin * along_m
        }
        None => {
            let along_m = (view.eye.z - lowest_m) / (-ray.z - margin);
            along_m > 0.0 && shape.covers(view.eye.xy(), 0.0) && shape.covers((view.eye + ray * along_m).xy(), 0.0)
        }
    }
}
