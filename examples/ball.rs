//! A ball that rolls on the ground as it is drawn, with no GPU: `cargo run --release --example ball [FILE X Y]`
//!
//! A physics engine takes a patch of heights in a level frame, and asks for another when its bodies near the edge.

use glam::{DMat4, DVec2, DVec3};
use tharsis::{Settings, Surface, Terrain};

/// On the wall of Melas Chasma.
const USUAL_START: [f64; 2] = [-73.3, -12.0];
/// Of Mars.
const GRAVITY: f64 = 3.71;
/// A solid ball turns the rest of its fall into spin.
const ROLLING_SHARE: f64 = 5.0 / 7.0;
/// The share of its speed that it loses in a second.
const DRAG: f64 = 0.2;
const STEP_S: f64 = 0.01;
const SECONDS: u32 = 10;
const PATCH_SIDE: usize = 33;
const PATCH_SPACING_M: f64 = 0.25;

/// The ground round one point, in metres east, north and up from height 0 under it.
struct Patch {
    heights_m: Vec<f64>,
    to_world: DMat4,
}

impl Patch {
    fn around(terrain: &Terrain, [x, y]: [f64; 2]) -> Result<Self, tharsis::Error> {
        let heights_m = terrain.patch([x, y], PATCH_SPACING_M, [PATCH_SIDE as u32; 2], Surface::Drawn)?;
        Ok(Self { heights_m, to_world: DMat4::from_cols_array_2d(&terrain.frame_at([x, y, 0.0])?) })
    }

    /// Returns the height and its gradient.
    fn ground_at(&self, place_m: DVec2) -> (f64, DVec2) {
        let sample = DVec2::new(place_m.x, -place_m.y) / PATCH_SPACING_M + (PATCH_SIDE / 2) as f64;
        let first = sample.y as usize * PATCH_SIDE + sample.x as usize;
        let [north_west, north_east, south_west, south_east] =
            [0, 1, PATCH_SIDE, PATCH_SIDE + 1].map(|step| self.heights_m[first + step]);
        let share = sample.fract();
        let north = north_west + (north_east - north_west) * share.x;
        let south = south_west + (south_east - south_west) * share.x;
        let eastward = (north_east - north_west) * (1.0 - share.y) + (south_east - south_west) * share.y;
        (north + (south - north) * share.y, DVec2::new(eastward, north - south) / PATCH_SPACING_M)
    }

    /// The point and the height of the ground at a place on it.
    fn position_of(&self, terrain: &Terrain, place_m: DVec2) -> Result<[f64; 3], tharsis::Error> {
        let on_ground: DVec3 = place_m.extend(self.ground_at(place_m).0);
        terrain.position_of(self.to_world.transform_point3(on_ground).into())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (source, start) = match &arguments[..] {
        [file, x, y] => (file.as_str(), [x.parse()?, y.parse()?]),
        _ => ("builtin:mars", USUAL_START),
    };
    let terrain = Terrain::open(source, &Settings::new())?;
    let mut patch = Patch::around(&terrain, start)?;
    let mut place_m = DVec2::ZERO;
    let mut velocity = DVec2::ZERO;

    println!("time_s,x,y,height_m");
    for second in 0..=SECONDS {
        let [x, y, height_m] = patch.position_of(&terrain, place_m)?;
        println!("{second},{x:.7},{y:.7},{height_m:.3}");
        for _ in 0..(1.0 / STEP_S) as u32 {
            let (height_m, slope) = patch.ground_at(place_m);
            if height_m.is_nan() {
                return Err("the ball has rolled off the map".into());
            }
            let downhill = -ROLLING_SHARE * GRAVITY * slope / (1.0 + slope.length_squared());
            velocity += (downhill - DRAG * velocity) * STEP_S;
            place_m += velocity * STEP_S;
            if place_m.abs().max_element() > PATCH_SPACING_M * (PATCH_SIDE / 4) as f64 {
                let [x, y, _] = patch.position_of(&terrain, place_m)?;
                patch = Patch::around(&terrain, [x, y])?;
                place_m = DVec2::ZERO;
            }
        }
    }
    Ok(())
}
