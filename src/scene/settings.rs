//! The keys of a scene. Their doc comments become the JSON Schema; `docs/scenes.md` is the manual.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CameraSettings, Color, LayerSettings, Mask, MaterialSettings, ModelSettings, PassSettings, PathPose,
    ScatterSettings, SensorSettings, ShaderSettings, Source, TerrainSettings, VectorSettings, choice, table,
};
use crate::geo::{Optics, Time};

choice!(RangeRule { Error, Screen, Distance });
choice!(PresentMode { Fifo, Mailbox, Immediate });
choice!(Rasterizer { Hardware, Compute, Batched });
choice!(Shading { Compute, Forward });
choice!(ViewMode {
    Shaded,
    Lambert,
    Wireframe,
    Lod,
    Morph,
    Quadrants,
    Tiles,
    Normals,
    Bounds,
    Error,
    Triangles,
    Overdraw
});
choice!(Style { Imagery, Natural, Height, Slope });
choice!(Atmosphere { Mars, Earth, None });
choice!(Antialiasing { Temporal, None });
choice!(Reflectance { Lambert, LommelSeeliger, Hapke });

table! {
    /// A tharsis scene.
    Scene {
        /// Another scene to start from.
        #[serde(skip_serializing_if = "Option::is_none")]
        extends: Option<PathBuf> = None,
        terrain: TerrainSettings = TerrainSettings::default(),
        lod: LodSettings = LodSettings::default(),
        streaming: StreamingSettings = StreamingSettings::default(),
        gpu: GpuSettings = GpuSettings::default(),
        window: WindowSettings = WindowSettings::default(),
        view: ViewSettings = ViewSettings::default(),
        sun: SunSettings = SunSettings::default(),
        camera: CameraSettings = CameraSettings::default(),
        /// Makes pictures a sensor's counts. There is none without this table.
        #[serde(skip_serializing_if = "Option::is_none")]
        sensor: Option<SensorSettings> = None,
        /// A sea. There is none without this table.
        #[serde(skip_serializing_if = "Option::is_none")]
        water: Option<WaterSettings> = None,
        /// Tiling ground textures, from the bottom up.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        material: Vec<MaterialSettings> = Vec::new(),
        /// Rasters over the terrain's colour, from the bottom up.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        layer: Vec<LayerSettings> = Vec::new(),
        /// Points, lines and polygons on the ground, from the bottom up.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        vector: Vec<VectorSettings> = Vec::new(),
        /// glTF models, each at one place or on a path.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        model: Vec<ModelSettings> = Vec::new(),
        /// glTF models that are strewn over the ground.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        scatter: Vec<ScatterSettings> = Vec::new(),
        /// What your own shaders are given.
        #[serde(skip_serializing_if = "ShaderSettings::is_empty")]
        shader: ShaderSettings = ShaderSettings::default(),
        /// Your own compute passes.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pass: Vec<PassSettings> = Vec::new(),
        /// Poses to fly through, in order of time.
        path: Vec<PathPose> = Vec::new(),
    }
}

table! {
    LodSettings {
        /// What sets the distance at which each level ends.
        ranges: RangeRule = RangeRule::Error,
        /// For "error": 99% of pixels lie within this of the data. Lower costs triangles.
        pixel_error: f64 = 1.0,
        /// For "screen": the size of a grid cell at which it splits.
        cell_pixels: f64 = 10.0,
        /// For "distance": the finest level's range in metres. By default a leaf's size.
        base_distance: Option<f64> = None,
        /// For "distance": how much wider each level's band is than the one before.
        multiplier: f64 = 2.0,
        /// How far through its band a level starts to morph.
        morph_start_ratio: f64 = 0.66,
        /// Widens ranges that could crack; false keeps them and warns.
        widen: bool = true,
        /// The deepest quadtree level. By default as deep as the rule asks.
        max_level: Option<u8> = None,
        /// Cells along a patch: 16, 32 or 64. By default 64, or 32 in a small picture of a globe.
        grid: Option<u32> = None,
        /// Slides vertices between levels; without it, levels pop and need skirts.
        morph: bool = true,
        /// Hangs a strip from each patch's edges to hide cracks.
        skirts: bool = false,
        /// For the error rule: shortens the ranges where the ground in view is smoother than the roughest of its map.
        local: bool = true,
        /// Skips patches outside the view or behind the horizon.
        culling: bool = true,
        /// Also skips those behind nearer ground. By default it does, except with the batched rasteriser.
        cull_hidden: Option<bool> = None,
        /// Size in pixels at which a tile's samples start to shade. Lower is sharper and needs more tiles.
        texel_pixels: f64 = 1.0,
    }
}

table! {
    StreamingSettings {
        /// GPU memory for tiles.
        memory_mb: u32 = 1024,
        /// More load a view sooner and make frames less even.
        uploads_per_frame: u32 = 8,
        /// Slows each tile read, to study streaming.
        delay_ms: u32 = 0,
        /// How long a tile takes to fade in or out.
        fade_seconds: f64 = 0.25,
        /// Disk for what is fetched from the network; 0 keeps nothing.
        disk_mb: u32 = 4096,
        /// Disk for the cached imports of other files than the one that is open.
        imports_mb: u32 = 8192,
        /// Uses only what is cached.
        offline: bool = false,
        /// How long a server may take to connect, or may stall.
        timeout_seconds: f64 = 10.0,
        /// In place of the user's own. Only the library can give it, since a scene may come from anyone.
        #[serde(skip)]
        cache_folder: Option<PathBuf> = None,
    }
}

table! {
    GpuSettings {
        /// An index from `tharsis devices`, or part of a name. By default the best usable one.
        device: Option<DeviceChoice> = None,
        /// Runs under the validation layer; any message fails the run.
        validation: bool = false,
        /// More smooth out uneven frames and add latency.
        frames_in_flight: u32 = 2,
        /// How the window waits for the display.
        present_mode: PresentMode = PresentMode::Fifo,
        /// What turns triangles into depth: draws, a compute dispatch for each draw, or one dispatch for all.
        rasterizer: Rasterizer = Rasterizer::Hardware,
        /// Shades once a pixel from depth, or in the fragment shader.
        shading: Shading = Shading::Compute,
        /// Whether compute shading clears depth only every few frames. By default only on GPUs where that measured faster.
        reuse_depth: Option<bool> = None,
        /// Whether shadows and occlusion are worked out once for a tile, and not for each pixel. By default they are in the
        /// window and in benchmarks.
        keep_light: Option<bool> = None,
        /// Whether triangles that face away are skipped. By default they are, except on a software driver.
        cull_back_faces: Option<bool> = None,
        /// Whether a compute shader takes the triangles that cover no pixel out of the hardware's draws. By default only on
        /// GPUs where that measured faster.
        cull_triangles: Option<bool> = None,
        /// A folder whose files replace the built-in shaders of the same name; `tharsis shaders` writes those.
        shaders: Option<PathBuf> = None,
        /// Takes a RenderDoc capture of this frame of the window.
        capture_frame: Option<u64> = None,
    }
}

table! {
    WindowSettings {
        /// Pixels, of the window and of headless frames.
        size: [u32; 2] = [1920, 1080],
        /// Opens the window with the panel showing.
        panel: bool = true,
        /// Draws frame after frame even where nothing changes, so that they can be timed.
        continuous: bool = false,
    }
}

table! {
    ViewSettings {
        /// The full picture, plain Lambert shading, or a debug view.
        mode: ViewMode = ViewMode::Shaded,
        /// Shows what the colours of a debug view mean.
        color_key: bool = true,
        /// What colours the ground. Imagery falls back to natural colours where there is none.
        style: Style = Style::Imagery,
        /// Metres at the two ends of the height ramp. By default the terrain's range.
        ramp: Option<[f64; 2]> = None,
        /// Fits the height ramp to what is in view, in place of `ramp`.
        fit_ramp: bool = false,
        /// False shows the ground's colours as they are, with no light, shadow or air. By default it is false only where
        /// the legend gives the scale of the style.
        lit: Option<bool> = None,
        /// Metres between contour lines; 0 for none.
        contours: f64 = 0.0,
        /// Between grid lines: degrees on a globe or a grid of degrees, and else metres. 0 for none.
        graticule: f64 = 0.0,
        /// Writes their values on contours and grid lines.
        numbers: bool = true,
        /// Shows a scale bar and a north arrow.
        scale_bar: bool = false,
        /// Names the features of Mars or the Moon.
        labels: bool = false,
        /// Shows the colour scale, the contour interval and the exaggeration.
        legend: bool = false,
        /// Shows the credit of each source that has one.
        credits: bool = true,
        /// By default that of Mars on Mars, of Earth on Earth and on unnamed planes, else none.
        atmosphere: Option<Atmosphere> = None,
        /// Multiplies the density of the atmosphere's dust or haze.
        haze: f64 = 1.0,
        /// How much of that haze veils the ground: 1 is physical, and less looks as processed photographs do.
        aerial_perspective: f64 = 0.35,
        /// Strength of the invented mottling that keeps magnified ground from looking flat. By default 1 where
        /// `terrain.detail` invents relief, and else 0.
        grain: Option<f64> = None,
        /// Strews rocks where `terrain.detail` invents relief.
        rocks: bool = true,
        /// Shows the real stars where the sky is dark.
        stars: bool = true,
        /// Seconds on the clock of the paths, for models and waves, unless a film or `--time` gives them.
        time: f64 = 0.0,
        /// Shadows of the terrain and of what stands on it.
        shadows: bool = true,
        /// Darkens hollows, which see less of the sky.
        occlusion: bool = true,
        /// Whether sunlit ground lights the shadows near it, where there is no air. By default it does in `radiance`, and
        /// in pictures of the Moon.
        bounce: Option<bool> = None,
        /// How the ground scatters sunlight. By default "hapke" on Mars and the Moon, and else "lambert".
        reflectance: Option<Reflectance> = None,
        /// For "hapke". By default those published for Mars on Mars, and else those for the Moon.
        hapke: Option<Hapke> = None,
        /// Draws each `[[material]]`, and computed grass, rock, scree and snow on Earth.
        materials: bool = true,
        /// Hatches the ground where there are no measured heights.
        no_data: bool = true,
        /// Stands a plane on a block.
        base: bool = false,
        /// Metres, as drawn, from the lowest ground to the bottom of that block. By default in proportion to the map.
        base_depth: Option<f64> = None,
        /// A colour in place of the sky, or "transparent".
        background: Option<Color> = None,
        /// Stops brighter or darker.
        exposure: f64 = 0.0,
        /// Multiplies slopes for lighting only.
        normal_strength: f64 = 1.0,
        /// Samples a pixel in `render`. By default 4 for the shaded mode and 1 for the others.
        samples: Option<u32> = None,
        /// In the window and in `bench`. By default "temporal" wherever `render` takes several samples.
        antialiasing: Option<Antialiasing> = None,
    }
}

/// The parameters of Hapke (1986).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hapke {
    /// The single-scattering albedo.
    pub w: f64,
    /// The first Legendre coefficient of the particles' phase function.
    pub b: f64,
    /// The second.
    pub c: f64,
    /// The height of the opposition surge.
    pub b0: f64,
    /// Its width.
    pub h: f64,
    /// The mean slope of the roughness, in degrees.
    pub theta: f64,
}

impl Style {
    /// Whether its colours stand for numbers.
    pub fn has_scale(self) -> bool {
        matches!(self, Self::Height | Self::Slope)
    }
}

impl ViewSettings {
    const USUAL_SHADED_SAMPLES: u32 = 4;

    /// Light would shift colours from those of their legend.
    pub fn is_lit(&self) -> bool {
        self.lit.unwrap_or(!(self.legend && self.style.has_scale()))
    }

    /// Whether pictures may be transparent.
    pub fn has_alpha(&self) -> bool {
        self.background.as_ref().is_some_and(|color| !color.is_opaque())
    }

    pub fn samples(&self) -> u32 {
        self.samples.unwrap_or(if self.mode == ViewMode::Shaded { Self::USUAL_SHADED_SAMPLES } else { 1 })
    }

    /// With no words or bars over the picture. Vectors' labels are up to the scene.
    pub fn without_annotations(&self) -> Self {
        Self {
            labels: false,
            legend: false,
            credits: false,
            numbers: false,
            scale_bar: false,
            color_key: false,
            ..self.clone()
        }
    }

    pub fn antialiasing(&self) -> Antialiasing {
        self.antialiasing.unwrap_or(if self.samples() > 1 { Antialiasing::Temporal } else { Antialiasing::None })
    }
}

table! {
    WaterSettings {
        /// Its height in metres, before exaggeration.
        level: f64 = 0.0,
        /// Of deep water.
        color: Color = Color::from_rgb([14, 52, 72]),
        /// The depth in metres at which the bed is all but lost from sight.
        clarity: f64 = 15.0,
        /// Goes on past the edges of a plane, to the horizon.
        endless: bool = false,
    }
}

table! {
    SunSettings {
        /// Degrees clockwise from north, where the camera stands.
        azimuth: f64 = 250.0,
        /// Degrees above the horizon, where the camera stands.
        elevation: f64 = 32.0,
        /// Longitude and latitude beneath the sun, on a georeferenced terrain. Overrides azimuth and elevation.
        position: Option<[f64; 2]> = None,
        /// Puts the sun where it stands at this moment, on Mars, the Moon or Earth. Overrides the other keys.
        time: Option<Time> = None,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an index or part of a name")]
pub enum DeviceChoice {
    Index(usize),
    Name(String),
}

impl Scene {
    pub fn optics(&self) -> Optics {
        self.camera.optics(self.window.size)
    }
    /// The key's value, or its default for this terrain.
    pub fn grain(&self) -> f64 {
        self.view.grain.unwrap_or(if self.terrain.detail() > 0.0 { 1.0 } else { 0.0 })
    }

    /// Those of the materials, and then those of the scatters.
    pub fn masks(&self) -> impl Iterator<Item = &Mask> {
        let of_materials = self.material.iter().map(|material| &material.mask);
        of_materials.chain(self.scatter.iter().map(|scatter| &scatter.mask)).flatten()
    }
    /// Every raster that the scene names, the terrain's source first.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.terrain.sources().chain(self.layer.iter().map(|layer| &layer.source))
    }

    /// Those of them that are files or folders, the pictures of materials and of shaders, the vectors and the models.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let pictures = self.material.iter().flat_map(MaterialSettings::files).chain(self.shader.textures.values());
        let vectors = self.vector.iter().map(|vector| &vector.source);
        let models = self.model.iter().map(|model| &model.source);
        let scattered = self.scatter.iter().flat_map(ScatterSettings::files);
        self.sources().filter_map(Source::file).chain(pictures).chain(vectors).chain(models).chain(scattered)
    }

    /// Whether, on the same store, an engine that runs one scene can be reconfigured for the other.
    pub fn needs_same_engine(&self, other: &Self) -> bool {
        self.has_same_contents(other)
            && self.streaming == other.streaming
            && self.gpu.frames_in_flight == other.gpu.frames_in_flight
            && self.gpu.shaders == other.gpu.shaders
            && self.shader.compiles_like(&other.shader)
            && self.pass == other.pass
    }

    /// Whether, on the same store, both have the same tiles, and the same things on them.
    pub fn has_same_contents(&self, other: &Self) -> bool {
        let same_layers = self.layer.len() == other.layer.len()
            && self.layer.iter().zip(&other.layer).all(|(own, others)| own.has_same_tiles(others));
        let same_vectors = self.vector.len() == other.vector.len()
            && self.vector.iter().zip(&other.vector).all(|(own, others)| own.has_same_features(others));
        same_layers
            && same_vectors
            && self.material == other.material
            && self.model == other.model
            && self.scatter == other.scatter
            && (self.model.is_empty() || self.camera.in_degrees == other.camera.in_degrees)
            && self.terrain.interpolation() == other.terrain.interpolation()
            && self.terrain.detail() == other.terrain.detail()
    }
}
