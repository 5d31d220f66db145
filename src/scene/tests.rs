//! Scenes from their files and `--set`, and back.

use std::path::Path;

use anyhow::Result;

use super::*;
use crate::support::is_bad_input;

/// Writes the files into `folder`, and loads the first.
fn load(folder: &Path, files: &[(&str, &str)], overrides: &[&str]) -> Result<Scene> {
    for (name, text) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.with_file_name(""))?;
        std::fs::write(path, text)?;
    }
    let file = files.first().map(|(name, _)| folder.join(name));
    SceneSource { file, overrides: overrides.iter().map(ToString::to_string).collect() }.load()
}

/// The message of a scene that is refused as the user's mistake.
fn refusal(files: &[(&str, &str)], overrides: &[&str]) -> String {
    let error = load(tempfile::tempdir().unwrap().path(), files, overrides).unwrap_err();
    assert!(is_bad_input(&error), "{error:#}");
    error.to_string()
}

#[test]
fn extends_merges_sections_by_key_and_replaces_lists() {
    let folder = tempfile::tempdir().unwrap();
    let child = "extends = 'base.toml'\nlod.grid = 16\npath = [{ time = 5, position = [0, 0, 9] }]";
    let base = "lod = { grid = 32, pixel_error = 3 }\npath = [{ time = 1, position = [0, 0, 9] }]";
    let scene = load(folder.path(), &[("child.toml", child), ("base.toml", base)], &[]).unwrap();
    assert_eq!(scene.lod, LodSettings { grid: Some(16), pixel_error: 3.0, ..LodSettings::default() });
    assert_eq!(scene.path.iter().map(|pose| pose.time).collect::<Vec<_>>(), [5.0]);
}

#[test]
fn a_path_counts_from_the_file_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        [("a.toml", "extends = 'data/b.toml'\nterrain.color = 'c.png'"), ("data/b.toml", "terrain.source = 'h.png'")];
    let scene = load(folder.path(), &files, &[]).unwrap();
    assert_eq!(scene.files().collect::<Vec<_>>(), [&folder.path().join("data/h.png"), &folder.path().join("c.png")]);
}

#[test]
fn extends_in_a_circle_is_refused() {
    assert!(refusal(&[("a.toml", "extends = 'b.toml'"), ("b.toml", "extends = 'a.toml'")], &[]).contains("circle"));
}

#[test]
fn set_takes_toml_or_a_bare_word_and_the_last_one_wins() {
    let folder = tempfile::tempdir().unwrap();
    let overrides = ["lod.grid=64", "lod.grid=16", "view.mode=wireframe", "window.size=[320, 200]"];
    let scene = load(folder.path(), &[("a.toml", "lod.grid = 32")], &overrides).unwrap();
    assert_eq!((scene.lod.grid, scene.view.mode, scene.window.size), (Some(16), ViewMode::Wireframe, [320, 200]));
}

#[test]
fn a_malformed_set_is_refused_with_its_text() {
    for (assignment, complaint) in
        [("lod.grid", "SECTION.KEY=VALUE"), ("grid=16", "its section"), ("lod.gird=16", "unknown field")]
    {
        let message = refusal(&[], &[assignment]);
        assert!(message.starts_with(&format!("--set {assignment}: ")) && message.contains(complaint), "{message}");
    }
}

#[test]
fn an_impossible_value_is_refused_with_where_it_was_set() {
    let files = [("a.toml", "extends = 'b.toml'"), ("b.toml", "[camera]\n\nfov = 200")];
    assert!(refusal(&files, &[]).ends_with("b.toml, line 3: camera.fov is 200; give a number from 0.05 to 160"));
    assert!(refusal(&files, &["camera.fov=nan"]).starts_with("--set camera.fov is NaN"));
}

#[test]
fn keys_that_cannot_stand_together_are_refused() {
    assert!(refusal(&[], &["gpu.shading=forward", "gpu.rasterizer=compute"]).contains("gpu.rasterizer must be"));
    let backward = "path=[{ time = 2, position = [0, 0, 0] }, { time = 1, position = [0, 0, 0] }]";
    assert!(refusal(&[], &[backward]).contains("path.1.time must be later"));
}

#[test]
fn a_layer_and_a_vector_need_only_their_source() {
    let layer = LayerSettings::of(Source::Name("a.png".into()));
    assert_eq!((layer.source.name(), layer.opacity, layer.lit), (Path::new("a.png"), 1.0, None));
    let vector = VectorSettings::of("roads.csv".into());
    assert_eq!((vector.name().as_str(), vector.width), ("roads", 2.0));
}

#[test]
fn a_saved_scene_has_only_the_keys_that_are_set_and_loads_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let text = "terrain.source = 'data/h.png'\nlod = { grid = 32, morph = true }\nwater = {}\n\
        layer = [{ source = 'data/l.png', opacity = 0.5 }]";
    let scene = load(folder.path(), &[("a.toml", text)], &[]).unwrap();
    let SavedScene { open, private } = scene.saved(folder.path(), folder.path()).unwrap();
    assert!(private.is_empty());
    assert_eq!(open, toml::from_str(&text.replace(", morph = true", "")).unwrap());
    assert_eq!(load(folder.path(), &[("saved.toml", &toml::to_string(&open).unwrap())], &[]).unwrap(), scene);
}
