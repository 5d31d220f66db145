//! The blocks that shaders read. `shaders/common/frame.glsl` and `shaders/terrain/patch.glsl` say what members mean.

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
mod layer;
mod look;
mod patch;
#[cfg(test)]
mod tests;

pub use camera::Camera;
pub use layer::Layer;
pub use look::Look;
pub use patch::TerrainPatchPushConstants;
