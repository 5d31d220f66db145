//! The keys of `[shader]` and of a `[[pass]]`: the user's own work on the GPU.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{choice, table};

choice!(PassPlace { Shade, Meshes, Scenery, Atmosphere, Resolve });

table! {
    ShaderSettings {
        /// Numbers, and lists of two to four. In GLSL, `snow` is `params.snow`.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        params: BTreeMap<String, Param> = BTreeMap::new(),
        /// PNG or JPEG files. In GLSL, each is a `sampler2D` of its name.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        textures: BTreeMap<String, PathBuf> = BTreeMap::new(),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a list of two to four")]
pub enum Param {
    Number(f64),
    Vector(Vec<f64>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PassSettings {
    /// A compute shader that includes "user/pass.glsl".
    pub shader: PathBuf,
    /// The built-in pass that it follows.
    #[serde(default = "usual_place")]
    pub after: PassPlace,
    /// Of its timer, and of its label in captures. By default the shader's, without the extension.
    pub name: Option<String>,
}

fn usual_place() -> PassPlace {
    PassPlace::Atmosphere
}

impl ShaderSettings {
    pub fn is_empty(&self) -> bool {
        self.params.is_empty() && self.textures.is_empty()
    }

    /// Whether they differ in nothing but the values of their parameters.
    pub fn compiles_like(&self, other: &Self) -> bool {
        self.textures == other.textures && self.param_sizes().eq(other.param_sizes())
    }

    /// How many numbers each has.
    pub fn param_sizes(&self) -> impl Iterator<Item = (&String, usize)> {
        self.params.iter().map(|(name, param)| (name, param.numbers().len()))
    }
}

impl Param {
    pub fn numbers(&self) -> &[f64] {
        match self {
            Self::Number(number) => std::slice::from_ref(number),
            Self::Vector(numbers) => numbers,
        }
    }

    pub fn numbers_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Number(number) => std::slice::from_mut(number),
            Self::Vector(numbers) => numbers,
        }
    }
}

impl PassSettings {
    pub fn name(&self) -> String {
        let stem = self.shader.file_stem().unwrap_or_default().to_string_lossy();
        self.name.clone().unwrap_or_else(|| stem.replace([' ', '.'], "_"))
    }
}
