//! The area of a polygon, and the volumes between its ground and a base.
//!
//! Volumes are summed over a grid on a *map* that keeps distances and bearings from the polygon's middle.

use anyhow::Result;
use glam::{DMat3, DVec2, DVec3};

use super::heights_at;
use super::line::{legs_between, points_along};
use crate::geo::{Course, Geodesy, SampleBox, direction_of, lon_lat_of};
use crate::support::refuse;
use crate::world::World;

/// Along each side of the grid, and round the outline.
const SAMPLES_ACROSS: u32 = 1000;
const MAX_CORNERS: usize = 10_000;

pub struct Area {
    pub corners: Vec<DVec2>,
    /// Both are at height 0.
    pub area_m2: f64,
    pub perimeter_m: f64,
    /// `None` if the outline has too few heights for a base.
    pub volumes: Option<Volumes>,
}

#[derive(Default)]
pub struct Volumes {
    /// The base's height at the polygon's middle.
    pub base_m: f64,
    /// Of ground over the base, and of air under it.
    pub above_m3: f64,
    pub below_m3: f64,
    /// The part of the area that has no heights, and counts for neither.
    pub void_m2: f64,
}

struct Map<'a> {
    world: &'a World,
    geodesy: Geodesy,
    middle: DVec2,
}

impl Area {
    /// Without `base_m`, the base is the plane that best fits the heights of the outline.
    pub fn inside(world: &World, corners: &[DVec2], base_m: Option<f64>) -> Result<Self> {
        if !(3..=MAX_CORNERS).contains(&corners.len()) {
            refuse!("a polygon needs from 3 to {MAX_CORNERS} corners");
        }
        let geodesy = world.geodesy();
        let ring = [corners, &corners[..1]].concat();
        let perimeter_m: f64 = legs_between(&geodesy, &ring).iter().map(|leg| leg.length_m).sum();
        let middle = middle_of(&geodesy, corners);
        let mut map = Map { world, geodesy, middle };
        if crosses_itself(&ring.iter().map(|&corner| map.place_of(corner)).collect::<Vec<_>>()) {
            refuse!("the polygon's outline crosses itself; give its corners in their order round it");
        }
        let area_m2 = map.geodesy.area_m2(corners);
        if area_m2 == 0.0 {
            refuse!("the polygon's corners lie on one line");
        }

        let points = points_along(&map.geodesy, &ring, SAMPLES_ACROSS);
        let outline: Vec<DVec2> = points.into_iter().map(|point| map.place_of(point)).collect();
        let base = match base_m {
            Some(base_m) => Some(DVec3::Z * base_m),
            None => best_plane(&outline[1..], &map.heights_at(&outline[1..])?),
        };
        let volumes = base.map(|base| map.volumes(&outline, base)).transpose()?;
        world.source.check_unchanged()?;
        Ok(Self { corners: corners.to_vec(), area_m2, perimeter_m, volumes })
    }
}

impl Map<'_> {
    fn place_of(&self, point: DVec2) -> DVec2 {
        self.geodesy.course(self.middle, point).offset_m()
    }

    fn heights_at(&mut self, places: &[DVec2]) -> Result<Vec<f32>> {
        let points = places.iter().map(|&place| self.geodesy.follow(self.middle, Course::of_offset(place)));
        heights_at(self.world, points.collect())
    }

    /// Square metres of ground in one of the map.
    fn ground_share(&self, place: DVec2) -> f64 {
        let angle = self.geodesy.radius_m().map_or(0.0, |radius_m| place.length() / radius_m);
        if angle > 0.0 { angle.sin() / angle } else { 1.0 }
    }

    /// `base` holds its rise in a metre east and in one north, and its height at the middle.
    fn volumes(&mut self, outline: &[DVec2], base: DVec3) -> Result<Volumes> {
        let bounds = SampleBox::around(outline).expect("it has an area");
        let cell_m = bounds.extent() / f64::from(SAMPLES_ACROSS);
        let centre = |column: u32, row: u32| bounds.low + (DVec2::new(column.into(), row.into()) + 0.5) * cell_m;
        let mut places = Vec::new();
        for row in 0..SAMPLES_ACROSS {
            let crossings = crossings_at(outline, centre(0, row).y);
            let is_inside = |place: &DVec2| crossings.partition_point(|&x| x < place.x) % 2 == 1;
            places.extend((0..SAMPLES_ACROSS).map(|column| centre(column, row)).filter(is_inside));
        }
        let mut volumes = Volumes { base_m: base.z, ..Volumes::default() };
        for (&place, height_m) in places.iter().zip(self.heights_at(&places)?) {
            let area_m2 = cell_m.element_product() * self.ground_share(place);
            let over_base_m = f64::from(height_m) - base.dot(place.extend(1.0));
            if over_base_m.is_nan() {
                volumes.void_m2 += area_m2;
            } else if over_base_m > 0.0 {
                volumes.above_m3 += over_base_m * area_m2;
            } else {
                volumes.below_m3 -= over_base_m * area_m2;
            }
        }
        Ok(volumes)
    }
}

fn middle_of(geodesy: &Geodesy, corners: &[DVec2]) -> DVec2 {
    match geodesy.radius_m() {
        Some(_) => lon_lat_of(corners.iter().copied().map(direction_of).sum()),
        None => corners.iter().sum::<DVec2>() / corners.len() as f64,
    }
}

/// Where a closed outline crosses a row, from west to east.
fn crossings_at(outline: &[DVec2], y: f64) -> Vec<f64> {
    let crossing = outline.windows(2).filter(|edge| (edge[0].y < y) != (edge[1].y < y));
    let mut crossings: Vec<f64> =
        crossing.map(|edge| edge[0].lerp(edge[1], (y - edge[0].y) / (edge[1].y - edge[0].y)).x).collect();
    crossings.sort_by(f64::total_cmp);
    crossings
}

fn crosses_itself(ring: &[DVec2]) -> bool {
    let side = |edge: &[DVec2], point: DVec2| (edge[1] - edge[0]).perp_dot(point - edge[0]);
    let parts = |edge: &[DVec2], other: &[DVec2]| side(edge, other[0]) * side(edge, other[1]) < 0.0;
    let crosses_a_later = |(index, edge): (usize, &[DVec2])| {
        ring[index + 1..].windows(2).any(|other| parts(edge, other) && parts(other, edge))
    };
    ring.windows(2).enumerate().any(crosses_a_later)
}

/// By least squares. `None` unless half of the places have heights, since the rest would lie far from any.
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
