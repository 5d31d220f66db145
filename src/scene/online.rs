//! `builtin:mars-online`: Mars from public services.

use super::{Interpolation, OneOrMany, Scene, TerrainSettings};

/// The value of `terrain.source` that stands for `assets/mars/online.toml`.
pub const MARS_ONLINE: &str = "builtin:mars-online";
/// Names a server that holds a copy of each service in a folder named after its host.
const MIRROR_VARIABLE: &str = "THARSIS_MIRROR";

const ONLINE_SCENE: &str = include_str!("../../assets/mars/online.toml");

/// Whether a URL is one of the built-in scene's, and so holds no secret.
pub fn is_public_service(url: &str) -> bool {
    ONLINE_SCENE.contains(&format!("\"{url}\""))
}

impl Scene {
    pub fn is_mars_online(&self) -> bool {
        matches!(&self.terrain.source[..], [source] if source.name().as_os_str() == MARS_ONLINE)
    }

    /// With the services in place of the name. The scene's own overlays and layers lie over theirs.
    pub fn with_online_mars(&self) -> Self {
        let mut text = ONLINE_SCENE.to_owned();
        if let Ok(mirror) = std::env::var(MIRROR_VARIABLE) {
            // As part of a TOML string.
            let escaped = mirror.trim_end_matches('/').replace(['"', '\\'], "").replace(char::is_control, "");
            text = text.replace("https://", &format!("{escaped}/"));
        }
        let online: Self = toml::from_str(&text).expect("the built-in scene is valid");
        let own = &self.terrain;
        let terrain = TerrainSettings {
            source: online.terrain.source,
            radius: own.radius.or(online.terrain.radius),
            color: own.color.clone().or(online.terrain.color),
            overlays: OneOrMany::Many([&online.terrain.overlays[..], &own.overlays].concat()),
            interpolation: own.interpolation.or(Some(Interpolation::Cubic)),
            ..own.clone()
        };
        Self { terrain, layer: [online.layer, self.layer.clone()].concat(), ..self.clone() }
    }

    /// With the Mars inside the binary as its source.
    pub fn with_builtin_mars(&self) -> Self {
        let terrain = TerrainSettings { source: OneOrMany::default(), ..self.terrain.clone() };
        Self { terrain, ..self.clone() }
    }
}
