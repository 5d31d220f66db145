//! The area of a polygon, the heights in it, and the volumes between its ground and a base.

use anyhow::Result;
use glam::{DMat3, DVec2, DVec3};

use super::heights_at;
use super::integral::{Base, Integrator};
use super::line::{legs_between, points_along};
use crate::geo::{Geodesy, SampleBox, frame_under};
use crate::support::{Progress, refuse};
use crate::tools::export::OtherTerrain;
use crate::tools::grid::Plumb;
use crate::world::World;

/// Round the outline, for the plane that fits it.
const BASE_POINTS: u32 = 1000;
/// The check that an outline does not cross itself takes the square of this.
const MAX_CORNERS: usize = 10_000;
/// An outline whose cells sum to over this many times its geodesic area encloses the larger part of its body.
const LARGER_SIDE_RATIO: f64 = 1.05;

/// In the coordinates that users give.
pub struct Polygon {
    pub rings: Vec<Ring>,
}

pub struct Ring {
    /// They end where they start, and are joined by the shortest ways.
    pub points: Vec<DVec2>,
    pub is_hole: bool,
}

/// What volumes are asked to count from.
#[derive(Clone, Copy)]
pub enum Reference<'a> {
    /// The plane that best fits the heights of the outline.
    Outline,
    Level(f64),
    Terrain(&'a OtherTerrain),
}

impl<'a> Reference<'a> {
    /// Another terrain if there is one, or else a level, or else the outline.
    pub fn of(other: Option<&'a OtherTerrain>, base_m: Option<f64>) -> Self {
        match (other, base_m) {
            (Some(other), _) => Self::Terrain(other),
            (None, Some(base_m)) => Self::Level(base_m),
            (None, None) => Self::Outline,
        }
    }

    pub fn terrain(self) -> Option<&'a OtherTerrain> {
        if let Self::Terrain(other) = self { Some(other) } else { None }
    }
}

pub struct Area {
    /// Of the first ring, without its end.
    pub corners: Vec<DVec2>,
    /// Both are at height 0.
    pub area_m2: f64,
    pub perimeter_m: f64,
    /// These three are `None` without data. Against a terrain, the first two are of the differences from it.
    pub mean_m: Option<f64>,
    pub range_m: Option<[f32; 2]>,
    pub mean_slope_deg: Option<f64>,
    /// The part of the area that has no heights, and counts for nothing else.
    pub void_m2: f64,
    /// `None` if the outline has too few heights for a base.
    pub volumes: Option<Volumes>,
}

pub struct Volumes {
    /// The base's height at the polygon's middle, unless it is a terrain.
    pub base_m: Option<f64>,
    /// Of ground over the base, and of air under it.
    pub above_m3: f64,
    pub below_m3: f64,
}

impl Polygon {
    pub fn of_corners(corners: &[DVec2]) -> Result<Self> {
        if !(3..=MAX_CORNERS).contains(&corners.len()) {
            refuse!("a polygon needs from 3 to {MAX_CORNERS} corners");
        }
        Ok(Self { rings: vec![Ring { points: [corners, &corners[..1]].concat(), is_hole: false }] })
    }

    pub fn area_m2(&self, geodesy: &Geodesy) -> f64 {
        self.rings.iter().map(|ring| geodesy.area_m2(&ring.points) * if ring.is_hole { -1.0 } else { 1.0 }).sum()
    }
}

impl Area {
    /// For the window, and for one polygon.
    pub fn around(world: &World, corners: &[DVec2], reference: Reference, progress: Progress) -> Result<Self> {
        let polygon = Polygon::of_corners(corners)?;
        progress.add_work(polygon.area_m2(&world.geodesy()) as u64);
        let integrator = Integrator::new(world, reference.terrain(), progress.clone())?;
        let area = Self::inside(&integrator, &polygon, reference)?;
        progress.finish();
        if area.area_m2 == 0.0 {
            refuse!("the polygon's corners lie on one line");
        }
        world.source.check_unchanged()?;
        Ok(area)
    }

    pub fn inside(integrator: &Integrator, polygon: &Polygon, reference: Reference) -> Result<Self> {
        let world = integrator.world;
        let geodesy = world.geodesy();
        let outline = &polygon.rings[0].points;
        let feet = feet_of(world, outline[1..].to_vec())?;
        let centre = feet.iter().sum::<DVec3>() / feet.len() as f64;
        let frame = world
            .manifest()
            .ellipsoid()
            .map_or(DMat3::IDENTITY, |body| frame_under(body.normal_and_height_m(centre).0));
        let level = |foot: DVec3| (frame.transpose() * (foot - centre)).truncate();
        for ring in polygon.rings.iter().filter(|ring| ring.points.len() <= MAX_CORNERS + 1) {
            let place = |&point: &DVec2| geodesy.course(ring.points[0], point).offset_m();
            if crosses_itself(&ring.points.iter().map(place).collect::<Vec<_>>()) {
                refuse!("the polygon's outline crosses itself; give its corners in their order round it");
            }
        }

        let plane = match reference {
            Reference::Outline => {
                let outlines = polygon.rings.iter().filter(|ring| !ring.is_hole);
                let points: Vec<DVec2> =
                    outlines.flat_map(|ring| points_along(&geodesy, &ring.points, BASE_POINTS).split_off(1)).collect();
                let places: Vec<DVec2> = feet_of(world, points.clone())?.into_iter().map(level).collect();
                best_plane(&places, &heights_at(world, points)?)
            }
            Reference::Level(base_m) => Some(DVec3::Z * base_m),
            Reference::Terrain(_) => None,
        };
        let rise = frame * plane.unwrap_or_default().with_z(0.0);
        let base = match reference {
            Reference::Terrain(other) => Base::Terrain(other),
            _ => Base::Plane { rise, at_origin_m: plane.unwrap_or_default().z - rise.dot(centre) },
        };
        let sums = integrator.sum(polygon, base)?;
        // Geodesy takes the smaller side of an outline, and a polygon that is straight in degrees may mean the larger.
        let by_outline_m2 = polygon.area_m2(&geodesy);
        let is_larger_side = sums.area_m2 > LARGER_SIDE_RATIO * by_outline_m2;
        let area_m2 = if is_larger_side { sums.area_m2 + sums.void_m2 } else { by_outline_m2 };
        let has_base = plane.is_some() || matches!(base, Base::Terrain(_));
        let has_data = sums.area_m2 > 0.0;
        let legs = polygon.rings.iter().flat_map(|ring| legs_between(&geodesy, &ring.points));
        Ok(Self {
            corners: outline[..outline.len() - 1].to_vec(),
            area_m2,
            perimeter_m: legs.map(|leg| leg.length_m).sum(),
            mean_m: has_data.then(|| sums.height_m3 / sums.area_m2),
            range_m: has_data.then_some(sums.range_m),
            mean_slope_deg: (sums.slope_area_m2 > 0.0).then(|| sums.slope_deg_m2 / sums.slope_area_m2),
            void_m2: if sums.leaves_data { (area_m2 - sums.area_m2).max(0.0) } else { sums.void_m2 },
            volumes: (has_base && has_data).then(|| Volumes {
                base_m: plane.map(|plane| plane.z),
                above_m3: sums.above_m3,
                below_m3: sums.below_m3,
            }),
        })
    }
}

/// From the coordinates that users give to places at height 0, as a [`Plumb`] has them.
fn feet_of(world: &World, mut points: Vec<DVec2>) -> Result<Vec<DVec3>> {
    if !world.locator().is_on_a_body() {
        world.locator().terrain_to_file(&mut points)?;
    }
    let body = world.manifest().ellipsoid();
    Ok(points.into_iter().map(|point| Plumb::at(point, body).foot).collect())
}

fn crosses_itself(ring: &[DVec2]) -> bool {
    let side = |edge: &[DVec2], point: DVec2| (edge[1] - edge[0]).perp_dot(point - edge[0]);
    let parts = |edge: &[DVec2], other: &[DVec2]| side(edge, other[0]) * side(edge, other[1]) < 0.0;
    // Edges that lie on one line are parted only by rounding.
    let overlap = |edge: &[DVec2], other: &[DVec2]| {
        let bounds = SampleBox::around(edge).zip(SampleBox::around(other));
        bounds.is_some_and(|(own, other)| own.intersection(other).is_some())
            && (edge[1] - edge[0]).normalize().perp_dot((other[1] - other[0]).normalize()).abs() > 1e-6
    };
    let crosses_a_later = |(index, edge): (usize, &[DVec2])| {
        ring[index + 1..].windows(2).any(|other| parts(edge, other) && parts(other, edge) && overlap(edge, other))
    };
    ring.windows(2).enumerate().any(crosses_a_later)
}

/// Its rise in a metre along each axis, and its height at the origin, by least squares. `None` unless half of the places
/// have heights, since the rest would lie far from any.
fn best_plane(places: &[DVec2], heights_m: &[f32]) -> Option<DVec3> {
    let mut products = DMat3::ZERO;
    let mut sums = DVec3::ZERO;
    for (place, &height_m) in places.iter().zip(heights_m).filter(|(_, height_m)| !height_m.is_nan()) {
        let terms = place.extend(1.0);
        products += DMat3::from_cols(terms * terms.x, terms * terms.y, terms);
        sums += terms * f64::from(height_m);
    }
    let has_enough = products.z_axis.z >= places.len() as f64 / 2.0;
    Some(products.inverse() * sums).filter(|plane| has_enough && plane.is_finite())
}
