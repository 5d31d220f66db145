//! A map projection as a polynomial, which a shader can evaluate in differences from any point, so that nothing jitters.
//!
//! It leads from a place on the map to the longitude and latitude of the body's normal, in a frame of the fit's choosing.
//! A grid of degrees is linear in the body's own frame. Any other is nearly linear in one whose equator crosses it.

use std::f64::consts::PI;

use glam::{DMat2, DMat3, DVec2, DVec3};

use super::sample_box::SampleBox;
use super::shape::{direction_of, lon_lat_of};

/// One more than the highest degree.
pub const TERMS: usize = 8;
/// Each of these costs shaders more than the one before.
const DEGREES: [usize; 4] = [1, 3, 5, 7];
/// The first degree is taken that misses no sample by more than this share of a cell...
const FINE_MISS_CELLS: f64 = 0.01;
/// ...or else the highest, if it misses by no more than this share of the map.
const MOST_MISS_OF_MAP: f64 = 2e-3;
/// A fit is judged at so many places each way.
const JUDGED_ACROSS: u32 = 13;
/// The map from edge to edge, in the coordinates that the polynomial takes.
const WHOLE: SampleBox = SampleBox { low: DVec2::NEG_ONE, high: DVec2::ONE };
const MOST_NEWTON_STEPS: u32 = 30;

/// `terms[i][j]` multiplies x^i y^j.
pub type Terms = [[DVec2; TERMS]; TERMS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapFit {
    /// From the frame of the angles to the body's. The map's middle has longitude 0 in it.
    pub axes: DMat3,
    /// Of longitude and latitude, in radians.
    terms: Terms,
    pub degree: usize,
    /// The greatest angle between the polynomial and the projection.
    pub miss: f64,
}

impl MapFit {
    /// `normals_at` takes places from -1 to 1. `None` if no polynomial follows the projection.
    pub fn new(cells: DVec2, normals_at: impl Fn(Vec<DVec2>) -> Option<Vec<DVec3>>) -> Option<Self> {
        let node = |index: usize| (PI * (index as f64 + 0.5) / TERMS as f64).cos();
        let at_nodes =
            normals_at((0..TERMS * TERMS).map(|at| DVec2::new(node(at / TERMS), node(at % TERMS))).collect())?;
        let judged = normals_at(WHOLE.points(JUDGED_ACROSS).collect())?;
        let around = normals_at(vec![DVec2::ZERO, DVec2::X * 0.01, DVec2::Y * 0.01])?;
        let middle = around[0];
        let map_angles = DVec2::new(middle.distance(around[1]), middle.distance(around[2])) * 200.0;

        let along_row = (around[1] - middle).reject_from_normalized(middle).normalize();
        let frames = [
            DMat3::from_rotation_z(middle.y.atan2(middle.x)),
            DMat3::from_cols(middle, along_row, middle.cross(along_row)),
        ];
        let fit = |axes: DMat3, degree| {
            let angles = |index: usize| lon_lat_of(axes.transpose() * at_nodes[index]).map(f64::to_radians);
            let fit = Self { axes, terms: chebyshev_fit(angles, degree), degree, miss: 0.0 };
            let misses = WHOLE.points(JUDGED_ACROSS).zip(&judged).map(|(at, normal)| fit.normal(at).distance(*normal));
            Self { miss: misses.fold(0.0, f64::max), ..fit }
        };
        let best_of = |degree| {
            let [own, turned] = frames.map(|axes| fit(axes, degree));
            if own.miss <= turned.miss { own } else { turned }
        };
        let fits = DEGREES.map(best_of);
        let fine = fits.iter().find(|fit| fit.miss < FINE_MISS_CELLS * (map_angles / cells).min_element());
        fine.or(fits.last().filter(|fit| fit.miss < MOST_MISS_OF_MAP * map_angles.min_element())).copied()
    }

    /// Longitude and latitude, and their rates along x and y. Off the map, they go on at the rates of its middle.
    pub fn angles(&self, place: DVec2) -> (DVec2, DMat2) {
        let on_map = WHOLE.nearest_to(place);
        let (angles, rates) = evaluate(&self.terms, self.degree, on_map);
        let middle = self.middle_rates();
        let rate = |axis: usize| if place[axis] == on_map[axis] { rates.col(axis) } else { middle.col(axis) };
        (angles + middle * (place - on_map), DMat2::from_cols(rate(0), rate(1)))
    }

    fn middle_rates(&self) -> DMat2 {
        DMat2::from_cols(self.terms[1][0], self.terms[0][1])
    }

    pub fn normal(&self, place: DVec2) -> DVec3 {
        self.axes * direction_of(self.angles(place).0.map(f64::to_degrees))
    }

    /// The inverse of [`MapFit::normal`], by Newton's method.
    pub fn place_of(&self, normal: DVec3) -> DVec2 {
        let wanted = lon_lat_of(self.axes.transpose() * normal).map(f64::to_radians);
        let mut place = self.middle_rates().inverse() * (wanted - self.terms[0][0]);
        for _ in 0..MOST_NEWTON_STEPS {
            let (angles, rates) = self.angles(place);
            if angles.abs_diff_eq(wanted, 1e-15) {
                break;
            }
            place += rates.inverse() * (wanted - angles);
        }
        place
    }

    /// The same polynomial in differences from a place, both of its coordinates and of its angles.
    pub fn terms_around(&self, place: DVec2) -> Terms {
        let mut terms = self.terms;
        // Repeated synthetic division, along one axis and then the other.
        for pass in 0..TERMS {
            for i in (pass..TERMS - 1).rev() {
                terms[i] = std::array::from_fn(|j| terms[i][j] + terms[i + 1][j] * place.x);
            }
        }
        for row in &mut terms {
            for pass in 0..TERMS {
                for j in (pass..TERMS - 1).rev() {
                    row[j] += row[j + 1] * place.y;
                }
            }
        }
        terms[0][0] = DVec2::ZERO;
        terms
    }

    /// How many steps of Newton's method invert it to a part in 100,000, starting from the rates at any one place.
    pub fn newton_steps(&self) -> u32 {
        let change = |at| {
            let change = self.middle_rates().inverse() * self.angles(at).1 - DMat2::IDENTITY;
            change.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max)
        };
        // From one edge to the other, rates change twice as much as from the middle.
        let error = (2.0 * WHOLE.points(3).map(change).fold(0.0, f64::max)).min(0.6);
        (0..).find(|&steps| error.powi(1 << steps) < 1e-5).expect("each step squares the error")
    }

    /// The most radians that the diagonal of a box round a small node spans, for each that its side is of the map.
    pub fn longest_diagonal(&self, side: DVec2) -> f64 {
        let diagonal = |at| {
            let (angles, rates) = self.angles(at);
            let on_ground = DMat2::from_diagonal(DVec2::new(angles.y.cos(), 1.0)) * rates;
            let along = on_ground.x_axis * 2.0 * side.x;
            let across = on_ground.y_axis * 2.0 * side.y;
            let way = along.normalize_or(DVec2::X);
            (along.length() + across.dot(way).abs()).hypot(across.perp_dot(way))
        };
        WHOLE.points(JUDGED_ACROSS).map(diagonal).fold(0.0, f64::max)
    }
}

/// The value, and its rates along x and y, by Horner's rule. `mapAt` in `shaders/common/map.glsl` does the same.
fn evaluate(terms: &Terms, degree: usize, at: DVec2) -> (DVec2, DMat2) {
    let mut value = DVec2::ZERO;
    let mut rates = DMat2::ZERO;
    for i in (0..=degree).rev() {
        let mut row = DVec2::ZERO;
        let mut row_rate = DVec2::ZERO;
        for j in (0..=degree - i).rev() {
            row_rate = row_rate * at.y + row;
            row = row * at.y + terms[i][j];
        }
        rates = DMat2::from_cols(rates.x_axis * at.x + value, rates.y_axis * at.x + row_rate);
        value = value * at.x + row;
    }
    (value, rates)
}

/// The Chebyshev series through values at its nodes, cut off at a degree, which is nearly the best fit of that degree.
fn chebyshev_fit(value_at_node: impl Fn(usize) -> DVec2, degree: usize) -> Terms {
    // The powers of each Chebyshev polynomial: T(n + 1) = 2 x T(n) - T(n - 1).
    let mut powers = [[0.0; TERMS]; TERMS];
    powers[0][0] = 1.0;
    powers[1][1] = 1.0;
    for n in 2..TERMS {
        powers[n] =
            std::array::from_fn(|k| k.checked_sub(1).map_or(0.0, |k| 2.0 * powers[n - 1][k]) - powers[n - 2][k]);
    }
    let weight = |n: usize, node: usize| {
        let scale = if n == 0 { 1.0 } else { 2.0 } / TERMS as f64;
        scale * (PI * n as f64 * (node as f64 + 0.5) / TERMS as f64).cos()
    };
    let values: Vec<DVec2> = (0..TERMS * TERMS).map(value_at_node).collect();
    let mut terms = Terms::default();
    for (m, n) in (0..=degree).flat_map(|m| (0..=degree - m).map(move |n| (m, n))) {
        let share = |(at, value): (usize, &DVec2)| value * weight(m, at / TERMS) * weight(n, at % TERMS);
        let coefficient: DVec2 = values.iter().enumerate().map(share).sum();
        for (row, power_of_x) in terms.iter_mut().zip(powers[m]) {
            for (term, power_of_y) in row.iter_mut().zip(powers[n]) {
                *term += coefficient * power_of_x * power_of_y;
            }
        }
    }
    terms
}
