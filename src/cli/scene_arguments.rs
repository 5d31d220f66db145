//! The arguments through which every command is given its scene.

use std::path::PathBuf;

use crate::scene::SceneSource;

#[derive(clap::Args)]
pub struct SceneArguments {
    /// A scene (.toml), an elevation file, a URL or a tile store (.tiles) [default: the built-in Mars]
    pub file: Option<PathBuf>,
    /// Change one scene key; VALUE is TOML, and a bare word is a string
    #[arg(long = "set", value_name = "SECTION.KEY=VALUE")]
    pub overrides: Vec<String>,
}

impl SceneArguments {
    pub fn source(&self) -> SceneSource {
        SceneSource { file: self.file.clone(), overrides: self.overrides.clone() }
    }
}
