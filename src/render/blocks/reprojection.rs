//! The cameras of the last few frames, as `shaders/antialias/antialias.comp` reads them.

use glam::{DMat4, DVec2, DVec3, DVec4, Vec2};

use crate::constants::HISTORY_FRAMES;
use crate::geo::View;

block!(Reprojection {
    position_to_pixel: [[f32; 16]; HISTORY_FRAMES as usize],
    jitter_px: Vec2,
    own_layer: u32,
    layers_filled: u32,
});

impl Reprojection {
    /// `views` are by layer of the history, each with its jitter.
    pub fn new(views: &[View], own_layer: usize, jitter_px: DVec2) -> Self {
        let mut matrices = [[0.0; 16]; HISTORY_FRAMES as usize];
        let newest_first = views[..=own_layer].iter().rev().chain(views[own_layer + 1..].iter().rev());
        for (matrix, view) in matrices.iter_mut().zip(newest_first) {
            *matrix = position_to_pixel(view, views[own_layer].eye).as_mat4().to_cols_array();
        }
        Self {
            position_to_pixel: matrices,
            jitter_px: jitter_px.as_vec2(),
            own_layer: own_layer as u32,
            layers_filled: views.len() as u32,
        }
    }
}

/// For positions that are counted from `origin`.
fn position_to_pixel(View { eye, axes, lens, .. }: &View, origin: DVec3) -> DMat4 {
    let x_row = axes.x_axis * lens.focal_px + axes.z_axis * lens.principal_px.x;
    let y_row = -axes.y_axis * lens.focal_px + axes.z_axis * lens.principal_px.y;
    let from_eye =
        DMat4::from_cols(x_row.extend(0.0), y_row.extend(0.0), DVec4::ZERO, axes.z_axis.extend(0.0)).transpose();
    from_eye * DMat4::from_translation(origin - eye)
}
