//! The blocks that shaders read. Their twins in GLSL say what the members mean.

/// Declares a block, and for the test lists each member's name and offset.
macro_rules! block {
    ($name:ident { $($member:ident: $kind:ty),* $(,)? }) => {
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $($member: $kind,)* }

        #[cfg(test)]
        impl $name {
            pub(super) const MEMBERS: &[(&str, usize)] =
                &[$((stringify!($member), std::mem::offset_of!($name, $member)),)*];
        }
    };
}

mod camera;
mod host;
mod layer;
mod look;
mod material;
mod mesh;
mod pass_camera;
mod patch;
mod reprojection;
mod scenery;
#[cfg(test)]
mod tests;
mod vectors;

pub use camera::Camera;
pub use host::HostConstants;
pub use layer::Layer;
pub use look::Look;
pub use material::Material;
pub use mesh::{Cascade, Instance, MeshFrame, MeshLod, MeshMaterial, Plot, ScatterRule};
pub use pass_camera::PassCamera;
pub use patch::{DrawnQuadrant, TerrainPatchPushConstants};
pub use reprojection::Reprojection;
pub use scenery::Scenery;
pub use vectors::{VectorFrame, VectorStyle};
