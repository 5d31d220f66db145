//! Builds a scene from a file, the files it extends and `--set`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::names::anchor;
use super::validate::Problem;
use super::{Scene, is_url, validate};
use crate::support::{ReadingFile, bad_input, has_extension, refuse};

const MAX_SCENE_BYTES: u64 = 16 << 20;
const MAX_EXTENDS: usize = 32;
const LISTS: [&str; 7] = ["path", "layer", "material", "vector", "model", "scatter", "pass"];

/// Where a scene comes from. Every command takes these arguments, and the fields' comments are their help.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct SceneSource {
    /// A scene (.toml), an elevation file, a URL or a tile store (.tiles) [default: the built-in Mars]
    pub file: Option<PathBuf>,
    /// Change one scene key; VALUE is TOML, and a bare word is a string
    #[cfg_attr(feature = "cli", arg(long = "set", value_name = "SECTION.KEY=VALUE"))]
    pub overrides: Vec<String>,
}

struct SceneFile {
    path: PathBuf,
    text: String,
}

impl SceneSource {
    pub fn load(&self) -> Result<Scene> {
        self.load_with_files().map(|(scene, _)| scene)
    }

    /// Also returns the scene files that were read.
    pub fn load_with_files(&self) -> Result<(Scene, Vec<PathBuf>)> {
        let mut files = Vec::new();
        let mut table = match &self.file {
            Some(path) if has_extension(path, &["toml"]) && is_url(&path.to_string_lossy()) => {
                refuse!("{} is a scene, which can name your own files; download it, and read it first", path.display())
            }
            Some(path) if has_extension(path, &["toml"]) => read_extended(path, &mut files)?,
            Some(path) => {
                let Some(name) = path.to_str() else { refuse!("{} is not a UTF-8 name; rename it", path.display()) };
                parse_override(&format!("terrain.source={}", Value::from(name)))?
            }
            None => Table::new(),
        };
        for assignment in &self.overrides {
            merge(&mut table, parse_override(assignment)?);
        }
        let scene: Scene = table.try_into().map_err(|error| bad_input!("{error}"))?;
        if let Err(Problem { key, complaint }) = validate(&scene) {
            refuse!("{}{key} {complaint}", self.origin(&key, &files));
        }
        Ok((scene, files.into_iter().map(|file| file.path).collect()))
    }

    /// Where a key got its value, as the start of a message.
    fn origin(&self, key: &str, files: &[SceneFile]) -> String {
        let sets_key = |assignment: &String| assignment.split('=').next().map(str::trim) == Some(key);
        if self.overrides.iter().any(sets_key) {
            return "--set ".to_owned();
        }
        for file in files {
            if let Some(line) = line_of(&file.text, key) {
                return format!("{}, line {line}: ", file.path.display());
            }
        }
        String::new()
    }
}

impl Scene {
    /// With more assignments, as `--set` takes them.
    pub fn with(&self, assignments: &[String]) -> Result<Self> {
        let mut table = Table::try_from(self)?;
        let written_source = table["terrain"]["source"].clone();
        for assignment in assignments {
            merge(&mut table, parse_override(assignment)?);
        }
        let keeps_source = table["terrain"]["source"] == written_source;
        let mut scene: Self = table.try_into().map_err(|error| bad_input!("{error}"))?;
        // TOML holds neither an array nor the cache's folder.
        if keeps_source {
            scene.terrain.source = self.terrain.source.clone();
        }
        scene.streaming.cache_folder.clone_from(&self.streaming.cache_folder);
        scene.check()?;
        Ok(scene)
    }

    /// Refuses an impossible value, for a scene that comes from no file.
    pub fn check(&self) -> Result<()> {
        validate(self).map_err(|Problem { key, complaint }| bad_input!("{key} {complaint}"))
    }
}

/// A scene file merged over those that it extends, all of which are added to `files`.
fn read_extended(path: &Path, files: &mut Vec<SceneFile>) -> Result<Table> {
    if files.len() == MAX_EXTENDS {
        refuse!("{}: `extends` goes round in a circle, or over {MAX_EXTENDS} files deep", path.display());
    }
    let found = std::fs::metadata(path).reading(path)?;
    if !found.is_file() || found.len() > MAX_SCENE_BYTES {
        refuse!("{} is not a file of at most the {} MB that a scene may be", path.display(), MAX_SCENE_BYTES >> 20);
    }
    let Ok(text) = String::from_utf8(std::fs::read(path).reading(path)?) else {
        refuse!("{} is not UTF-8 text; save it as UTF-8", path.display());
    };
    // Each file is checked on its own, while its lines are still known.
    let explain = |error: toml::de::Error| {
        let is_one_of_many = error.message().contains("map, expected a sequence");
        let cure = if is_one_of_many { "; a table of which there may be several has [[two brackets]]" } else { "" };
        bad_input!("{}: {}{cure}", path.display(), error.to_string().trim_end())
    };
    let extends = toml::from_str::<Scene>(&text).map_err(explain)?.extends;
    let mut table: Table = toml::from_str(&text).map_err(explain)?;
    crate::support::protect(path)?;
    files.push(SceneFile { path: path.to_owned(), text });

    let folder = path.parent().unwrap_or(Path::new(""));
    anchor(&mut table, folder);
    table.remove("extends");
    let Some(parent) = extends else { return Ok(table) };
    let mut merged = read_extended(&folder.join(parent), files)?;
    merge(&mut merged, table);
    Ok(merged)
}

pub(super) fn parse_override(assignment: &str) -> Result<Table> {
    let Some((key, text)) = assignment.split_once('=') else {
        refuse!("--set {assignment}: expected SECTION.KEY=VALUE, as in --set lod.pixel_error=2");
    };
    // What is not TOML is a bare word.
    let value = text.trim().parse().unwrap_or_else(|_| Value::from(text));
    let mut table = match key.trim().split_once('.') {
        Some(("shader", key)) if let Some((kind, name)) = key.split_once('.') => {
            table_of("shader", table_of(kind, table_of(name, value).into()).into())
        }
        Some((section, key)) => table_of(section, table_of(key, value).into()),
        None if LISTS.contains(&key.trim()) => table_of(key.trim(), value),
        None => refuse!("--set {assignment}: the key needs its section, as in --set lod.pixel_error=2"),
    };
    if let Err(error) = table.clone().try_into::<Scene>() {
        refuse!("--set {assignment}: {}", error.message());
    }
    anchor(&mut table, Path::new(""));
    Ok(table)
}

pub(super) fn table_of(key: &str, value: Value) -> Table {
    Table::from_iter([(key.to_owned(), value)])
}

/// Sections merge key by key, and so do the tables of `[shader]`. Any other value is replaced whole, as are lists.
fn merge(base: &mut Table, changes: Table) {
    for (key, value) in changes {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(section)), Value::Table(changes)) if key == "shader" => merge(section, changes),
            (Some(Value::Table(section)), Value::Table(changes)) => section.extend(changes),
            (_, value) => {
                base.insert(key, value);
            }
        }
    }
}

/// The line that sets a dotted key, in which a number counts through a list from 0.
fn line_of(text: &str, key: &str) -> Option<usize> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let mut value = &root;
    let mut start = 0;
    for part in key.split('.') {
        let found = match part.parse::<usize>() {
            Ok(index) => value.get(index)?,
            Err(_) => value.get(part)?,
        };
        value = found.get_ref();
        start = found.span().start;
    }
    Some(text[..start].matches('\n').count() + 1)
}
