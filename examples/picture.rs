//! A picture in ten lines: `cargo run --release --example picture`

use tharsis::{Camera, Channel, Error, Offscreen, Settings, Terrain};

fn main() -> Result<(), Error> {
    let mars = Terrain::open("builtin:mars", &Settings::new().set("sun.elevation", 15))?;
    let camera = Camera::at([-73.5, -12.4, 40_000.0]).heading(40.0).pitch(-25.0).size([640, 360]);
    let picture = Offscreen::new(&mars)?.render(&camera, &[Channel::Color, Channel::Depth])?;
    println!("the ground in the middle is {:.0} m away", picture.depth[180 * 640 + 320]);
    picture.save_png("melas.png")
}
