//! Scenes: every setting, where it comes from, and whether it makes sense.

mod camera;
mod color;
mod declare;
mod layer;
mod load;
mod material;
mod model;
mod names;
mod online;
mod save;
mod settings;
mod shader;
mod source;
mod terrain;
#[cfg(test)]
mod tests;
mod units;
mod unused;
mod validate;
mod vector;

pub use camera::{CameraSettings, PathPose, SensorSettings, Target};
pub use color::Color;
pub use declare::Choice;
pub use layer::{Colormap, LayerBlend, LayerSettings};
pub use load::SceneSource;
pub use material::{Channel, Mask, MaterialSettings, NormalConvention};
pub use model::{ModelSettings, ScatterSettings};
pub use names::{BUILTIN_MARS, BUILTIN_MOON, file_name_of, published_name};
pub use save::{SavedScene, published_assignment, rebased};
pub use settings::*;
pub use shader::{Param, PassPlace, PassSettings, ShaderSettings};
pub use source::{
    Encoding, HeightArray, OneOrMany, Remote, SharedArray, Source, TileGrid, credits_of, is_gdal_address, is_http,
    is_url,
};
pub use terrain::*;
pub use units::{HeightUnit, metres_per, metres_per_unit_in};
pub use unused::unused_keys;
pub use validate::{LONGEST_PATH_S, MAX_DOT_PX, MAX_LEVEL, MAX_LINE_PX, MAX_METRES, is_unit_quaternion, validate};
pub use vector::VectorSettings;

use self::declare::{choice, table};
