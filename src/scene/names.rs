//! The names of files and URLs in a scene: anchoring them when it is read, and making them fit to save or publish.

use std::path::{Component, Path, PathBuf};

use toml::{Table, Value};

use super::is_url;
use super::online::{MARS_ONLINE, is_public_service};
use crate::support::{has_extension, shown_url};

/// The values of `terrain.source` that stand for the bodies inside the binary.
pub const BUILTIN_MARS: &str = "builtin:mars";
pub const BUILTIN_MOON: &str = "builtin:moon";

/// The tables and lists that name files, each with the keys that do.
const NAMING_KEYS: [(&str, &[&str]); 8] = [
    ("terrain", &["source", "color", "overlays", "color_overlays"]),
    ("layer", &["source"]),
    ("vector", &["source"]),
    ("material", &["color", "normal", "mask"]),
    ("model", &["source"]),
    ("scatter", &["source", "mask"]),
    ("gpu", &["shaders"]),
    ("pass", &["shader"]),
];

/// Replaces the name of each file, folder and URL in a scene.
fn rename_all(scene: &mut Table, renamed: &dyn Fn(&str) -> String) {
    for (section, keys) in NAMING_KEYS {
        if let Some(value) = scene.get_mut(section) {
            rename_under(value, keys, renamed);
        }
    }
    if let Some(Value::Table(textures)) = scene.get_mut("shader").and_then(|shader| shader.get_mut("textures")) {
        textures.iter_mut().for_each(|(_, file)| rename_under(file, &[], renamed));
    }
}

/// Of a table, the values under `keys`; of a list, all.
fn rename_under(value: &mut Value, keys: &[&str], renamed: &dyn Fn(&str) -> String) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| rename_under(item, keys, renamed)),
        Value::Table(table) => {
            for (key, inner) in table.iter_mut() {
                // A coordinate system may be given as the path of a file that defines it.
                let is_file = |crs: &Path| crs.is_absolute() || has_extension(crs, &["prj", "wkt"]);
                let is_crs_file = key == "crs" && inner.as_str().map(Path::new).is_some_and(is_file);
                if keys.contains(&key.as_str()) || is_crs_file {
                    rename_under(inner, &["source", "url"], renamed);
                }
            }
        }
        Value::String(name) if ![BUILTIN_MARS, BUILTIN_MOON, MARS_ONLINE].contains(&name.as_str()) => {
            *name = renamed(name)
        }
        _ => {}
    }
}

fn rename_files(scene: &mut Table, renamed: impl Fn(&Path) -> PathBuf) {
    rename_all(scene, &|name| if is_url(name) { name.to_owned() } else { text_of(&renamed(Path::new(name))) });
}

fn text_of(path: &Path) -> String {
    let text = path.to_string_lossy();
    // With these, a scene that is saved on Windows opens anywhere.
    if path.is_relative() { text.replace(std::path::MAIN_SEPARATOR, "/") } else { text.into_owned() }
}

/// Makes absolute the paths that count from `folder`.
pub fn anchor(scene: &mut Table, folder: &Path) {
    rename_files(scene, |path| std::path::absolute(folder.join(path)).unwrap_or_else(|_| path.to_owned()));
}

/// Makes paths count from `folder`.
pub fn make_relative(scene: &mut Table, folder: &Path) {
    rename_files(scene, |path| relative_path(path, folder));
}

/// Leaves no secret in a scene, and no folder but those inside `folder`, where it will be saved.
pub fn publish(scene: &mut Table, folder: &Path) {
    rename_all(scene, &|name| published_name(name, folder));
}

/// Leaves no secret in a scene, and no folder at all.
pub fn make_bare(scene: &mut Table) {
    rename_all(scene, &|name| if is_url(name) { shown_url(name) } else { file_name_of(Path::new(name)) });
}

/// A URL with no secret, or a path from `folder`. A file that only a folder outside it leads to keeps just its name.
pub fn published_name(name: &str, folder: &Path) -> String {
    if is_url(name) {
        return if is_public_service(name) { name.to_owned() } else { shown_url(name) };
    }
    let path = relative_path(Path::new(name), folder);
    let is_inside = matches!(path.components().next(), Some(Component::Normal(_) | Component::CurDir));
    let is_straight_above = path.components().rev().skip(1).all(|part| part == Component::ParentDir);
    if is_inside || is_straight_above { text_of(&path) } else { file_name_of(&path) }
}

/// The last part of a path, which is all that notes and stores keep of it.
pub fn file_name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Whether any URL in a scene has a part that may be a secret.
pub fn has_secrets(scene: &Table) -> bool {
    let mut published = scene.clone();
    rename_all(&mut published, &|name| {
        if is_url(name) { published_name(name, Path::new("")) } else { name.to_owned() }
    });
    published != *scene
}

/// It stays absolute where no relative path leads there, as on another drive.
fn relative_path(path: &Path, folder: &Path) -> PathBuf {
    // `..` leads out of the folder that a link points to, so folders are resolved. A link to a file keeps its name,
    // since its sidecars lie beside it.
    let resolved = |path: &Path| {
        let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
        dunce::canonicalize(&absolute).unwrap_or(absolute)
    };
    let as_named =
        std::path::absolute(Path::new(".").join(folder)).ok().and_then(|folder| path.strip_prefix(folder).ok());
    let inside = as_named.filter(|inside| inside.components().all(|part| matches!(part, Component::Normal(_))));
    let real = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => resolved(path),
    };
    let relative = inside.map(Path::to_owned).or_else(|| pathdiff::diff_paths(&real, resolved(folder)));
    relative.map_or(real, |relative| if relative.as_os_str().is_empty() { ".".into() } else { relative })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_published_name_has_no_folder_outside_its_own() {
        let top = tempfile::tempdir().unwrap();
        let folder = top.path().join("user/site");
        std::fs::create_dir_all(&folder).unwrap();
        for (path, published) in [
            ("user/site/dem.tif", "dem.tif"),
            ("user/site/data/dem.tif", "data/dem.tif"),
            ("user/site/../dem.tif", "../dem.tif"),
            ("user/embargoed/dem.tif", "dem.tif"),
            ("user/site", "."),
        ] {
            assert_eq!(published_name(top.path().join(path).to_str().unwrap(), &folder), published);
        }
    }
}
