//! Entry points for `tests/fuzz`, and quick seeded runs of them. Any bytes may give an error; none may panic.

use std::path::Path;

use glam::{DVec2, UVec2};

use crate::formats::ServiceTileFormat;
use crate::geo::Shape;
use crate::lod::Ranges;
use crate::scene::{Color, Encoding, OneOrMany, Scene, SceneSource, Source, TerrainSettings, VectorSettings};
use crate::terrain::{Heights, Level, MAX_TILE_LEVEL, Manifest, OnFailure, TerrainTiles, TileSource, codec};
use crate::world::World;

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen");

fn with_file(name: &str, bytes: &[u8], read: impl FnOnce(&Path)) {
    let file = tempfile::Builder::new().suffix(name).tempfile().expect("there is a temporary folder");
    std::fs::write(file.path(), bytes).expect("the temporary folder has room");
    read(file.path());
}

fn terrain_of(file: &Path) -> TerrainSettings {
    TerrainSettings { source: OneOrMany::One(Source::Name(file.to_owned())), ..TerrainSettings::default() }
}

/// What any command does with a terrain before it draws.
fn look_over(scene: Scene) {
    // With nothing else to read.
    let bare = Scene { terrain: scene.terrain.clone(), ..Scene::default() };
    let Ok(source) = TerrainTiles::open(&bare, OnFailure::Fail) else { return };
    let shape = source.manifest.shape;
    for root in shape.roots() {
        source.load(root, None).ok();
    }
    source.heights.height_m(shape.locate(DVec2::new(120.0, 80.0)), MAX_TILE_LEVEL).ok();
    let world = World::new(source, scene);
    Ranges::for_scene(world.source.description(), &world.scene);
    world.opening_shot().ok();
    world.flight().map(|flight| flight.at(0.5));
}

pub fn scene(bytes: &[u8]) {
    with_file(".toml", bytes, |path| {
        let Ok(scene) = (SceneSource { file: Some(path.to_owned()), overrides: Vec::new() }).load() else { return };
        let saved = toml::to_string(&scene).expect("a scene that loads can be saved");
        assert_eq!(toml::from_str(&saved).as_ref(), Ok(&scene));
        let exaggeration = scene.terrain.exaggeration;
        let terrain = TerrainSettings { exaggeration, ..terrain_of(&Path::new(FROZEN).join("format1.tiles")) };
        look_over(Scene { terrain, ..scene });
    });
}

fn import(name: &str, bytes: &[u8], settings: TerrainSettings) {
    with_file(name, bytes, |path| {
        let terrain = TerrainSettings { source: OneOrMany::One(Source::Name(path.to_owned())), ..settings };
        match crate::terrain::import(&terrain, &[], None) {
            // On demand, so that nothing goes to the cache.
            Ok(_) => {
                look_over(Scene { terrain: TerrainSettings { on_demand: Some(true), ..terrain }, ..Scene::default() })
            }
            Err(error) => assert!(crate::support::is_bad_input(&error), "{error:#}"),
        }
    });
}

/// The first byte chooses the extension and the settings.
pub fn raw(bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let settings = TerrainSettings {
        size: (choice & 4 != 0).then(|| [2, (bytes.len() as u32 / 8).max(2)]),
        height_range: (choice & 8 != 0).then_some([-5.0, 5.0]),
        nodata: (choice & 16 != 0).then_some(crate::scene::Nodata::Marker(0.0)),
        ..TerrainSettings::default()
    };
    import([".raw", ".r8", ".r16", ".r32"][usize::from(choice & 3)], bytes, settings);
}

pub fn csv(bytes: &[u8]) {
    import(".csv", bytes, TerrainSettings::default());
}

/// The first byte chooses the format, and whether the terrain is a globe.
pub fn vector(bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let shape = match choice & 2 {
        0 => Shape::Plane { root_size_m: DVec2::splat(256.0), extent_uv: DVec2::ONE },
        _ => Shape::Cube { radius_m: 1000.0 },
    };
    let manifest = Manifest { levels: vec![Level::default()], ..Manifest::blank(shape, UVec2::splat(257)) };
    with_file([".geojson", ".csv"][usize::from(choice & 1)], bytes, |path| {
        let fill = Some(Color::from_rgb([0; 3]));
        let settings = VectorSettings { fill, label: Some("name".to_owned()), ..VectorSettings::of(path.to_owned()) };
        if let Err(error) =
            crate::vectors::lay(&[settings], &manifest, &crate::geo::WorldShape::plain(shape), &mut Default::default())
        {
            assert!(crate::support::is_bad_input(&error), "{error:#}");
        }
    });
}

/// The first byte chooses EXR or else PNG and JPEG, and whether heights are packed into colours.
pub fn picture(bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let settings =
        TerrainSettings { encoding: (choice & 2 != 0).then_some(Encoding::TerrainRgb), ..Default::default() };
    import([".png", ".exr"][usize::from(choice & 1)], bytes, settings);
}

/// A tile service's reply. The first byte chooses whether it holds heights.
pub fn service(bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let format = ServiceTileFormat { side: 16, encoding: (choice & 1 != 0).then_some(Encoding::Terrarium) };
    format.decode(bytes, "a tile").ok();
}

pub fn model(bytes: &[u8]) {
    with_file(".glb", bytes, |path| match crate::formats::model::read(path, &mut Default::default()) {
        Ok(mesh) => drop(crate::meshes::lods::of(&mesh)),
        Err(error) => assert!(crate::support::is_bad_input(&error), "{error:#}"),
    });
}

/// A table of poses or of points.
#[cfg(feature = "cli")]
pub fn poses(bytes: &[u8]) {
    let scene = Scene { terrain: terrain_of(&Path::new(FROZEN).join("format3-globe.tiles")), ..Scene::default() };
    let world = World::new(TerrainTiles::open(&scene, OnFailure::Fail).expect("the frozen store opens"), scene);
    with_file(".csv", bytes, |path| {
        if let Err(error) = crate::cli::poses::read_poses(path, &world, |count| Ok(0..=count - 1)) {
            assert!(crate::support::is_bad_input(&error), "{error:#}");
        }
    });
}

/// It is held against a sound one, both ways round, and against itself.
#[cfg(feature = "cli")]
pub fn report(bytes: &[u8]) {
    use crate::tools::bench::{Gate, Results, compare, plot};

    let read = |path: &Path| {
        let report = match Results::read(path).ok()? {
            Results::Bench(report) => *report,
            Results::Sweep(runs) => runs.into_iter().next()?.report,
        };
        Some(compare::Named { name: "report".to_owned(), report })
    };
    let sound = read(&Path::new(FROZEN).join("report1.json")).expect("the frozen report opens");
    let gate = Gate {
        most_slowdown: Some(5.0),
        times: vec!["frame".to_owned(), "p99".to_owned()],
        most_error_gain: None,
        most_changed_pixels: None,
        allows_unlike: true,
    };
    with_file(".json", bytes, |path| {
        let Some(own) = read(path) else { return };
        for pair in [[&sound, &own], [&own, &sound], [&own, &own]].map(|pair| pair.map(Clone::clone)) {
            gate.judge(&pair[0], &pair[1], "B").ok();
            compare::print(&mut std::io::sink(), &pair).expect("a sink takes any text");
            plot::frame_times(&pair);
        }
    });
}

/// What is read of a user's shader before shaderc gets it.
#[cfg(feature = "shader-compiler")]
pub fn glsl(bytes: &[u8]) {
    crate::render::user_glsl::global_names(&String::from_utf8_lossy(bytes));
}

pub fn tile(bytes: &[u8]) {
    codec::decode_heights(bytes, codec::TILE_SIZE, 0.0, 0.25, i32::MAX).map(Heights::new).ok();
    codec::decode_coverage(bytes, codec::TILE_SIZE).ok();
    codec::decode_color(bytes).ok();
}

/// A whole store, or a manifest to put into a sound one, since random changes to a file seldom reach it.
pub fn store(bytes: &[u8]) {
    let manifest = str::from_utf8(bytes).ok().filter(|text| text.starts_with('{'));
    let sound = std::fs::read(Path::new(FROZEN).join("format1.tiles")).expect("the frozen store is there");
    with_file(".tiles", manifest.map_or(bytes, |_| &sound), |path| {
        if let Some(json) = manifest {
            let sql = "UPDATE manifest SET json = ?";
            let copy = rusqlite::Connection::open(path).expect("the copy opens");
            copy.execute(sql, [json]).expect("the copy is writable");
        }
        look_over(Scene { terrain: terrain_of(path), ..Scene::default() });
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    /// Runs a target on its seeds and kept findings, whole and with a few seeded changes.
    fn fuzz_briefly(name: &str, target: fn(&[u8]), mut seeds: Vec<Vec<u8>>) {
        let folder = Path::new(FROZEN).join("../fuzz/seeds").join(name);
        seeds.extend(std::fs::read_dir(folder).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap()));
        seeds.sort();
        seeds.iter().for_each(|seed| target(seed));
        let byte = prop_oneof![any::<u8>(), prop::sample::select(b"0199e-.,;\n".to_vec())];
        let changes = (any::<Index>(), prop::collection::vec((any::<Index>(), byte, 0..8), 1..4));
        crate::terrain::tests::for_seeded(150, changes, |(seed, changes)| {
            let mut bytes = seed.get(&seeds).clone();
            for (place, byte, kind) in changes {
                let at = place.index(bytes.len());
                match kind {
                    0 => bytes.truncate(at + 1),
                    1..4 => bytes.insert(at, byte),
                    _ => bytes[at] = byte,
                }
            }
            target(&bytes);
        });
    }

    #[test]
    fn scenes() {
        fuzz_briefly("scene", scene, Vec::new());
    }

    #[test]
    fn raw_files() {
        fuzz_briefly("raw", raw, Vec::new());
    }

    #[test]
    fn csv_files() {
        fuzz_briefly("csv", csv, Vec::new());
    }

    #[test]
    fn vectors() {
        fuzz_briefly("vector", vector, Vec::new());
    }

    #[test]
    fn pictures() {
        fuzz_briefly("picture", picture, Vec::new());
    }

    #[test]
    fn replies_of_services() {
        fuzz_briefly("service", service, Vec::new());
    }

    #[test]
    fn models() {
        fuzz_briefly("model", model, vec![crate::formats::model::tests::square_as_glb()]);
    }

    #[test]
    #[cfg(feature = "cli")]
    fn tables_of_poses() {
        fuzz_briefly("poses", poses, Vec::new());
    }

    #[test]
    #[cfg(feature = "cli")]
    fn reports() {
        fuzz_briefly("report", report, Vec::new());
    }

    #[test]
    #[cfg(feature = "shader-compiler")]
    fn shaders() {
        fuzz_briefly("glsl", glsl, Vec::new());
    }

    #[test]
    fn tiles() {
        fuzz_briefly("tile", tile, Vec::new());
    }

    #[test]
    fn stores() {
        fuzz_briefly("store", store, vec![std::fs::read(Path::new(FROZEN).join("format1.tiles")).unwrap()]);
    }
}
