//! The push constants of `shaders/output/host.frag`.

block!(HostConstants { near_m: f32, takes_linear: u32 });

impl HostConstants {
    pub fn new(near_m: f64, takes_linear: bool) -> Self {
        Self { near_m: near_m as f32, takes_linear: takes_linear.into() }
    }
}
