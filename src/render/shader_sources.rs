//! The text of the shaders: what is in the binary, under what a folder replaces.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use shaderc::ResolvedInclude;
use walkdir::{DirEntry, WalkDir};

use crate::support::{ReadingFile, refuse};

/// Every file of `shaders/` that the product uses: its name under that folder, and its text.
pub const BUILT_IN_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shader_sources.rs"));

/// A folder with more was named by mistake.
const MOST_ENTRIES: usize = 1000;
const MOST_FILE_BYTES: u64 = 4 << 20;

pub struct Sources {
    /// By name, the files that stand in for built-in ones with another text, and those that have no built-in twin.
    changed: BTreeMap<String, File>,
}

struct File {
    path: PathBuf,
    /// Or why it is no GLSL, which matters only if a shader wants it.
    text: Result<String, String>,
}

impl Sources {
    pub fn read(users_folder: Option<&Path>) -> Result<Self> {
        if let Some(folder) = users_folder.filter(|folder| !folder.is_dir()) {
            refuse!("gpu.shaders is {}, which is not a folder; `tharsis shaders DIR` makes one", folder.display());
        }
        let mut files = BTreeMap::new();
        for folder in folders(users_folder) {
            for path in paths_in(folder)?.into_iter().filter(|path| !path.is_dir()) {
                crate::support::protect(&path)?;
                files.insert(name_under(folder, &path), File { text: read_text(&path), path });
            }
        }
        files.retain(|name, file| !file.is_same_as_built_in(name) && !name.starts_with("tests/"));
        Ok(Self { changed: files })
    }

    /// Folders are among them, because a folder's time shows that a file has come or gone.
    pub fn watched_paths(users_folder: Option<&Path>) -> Vec<PathBuf> {
        let paths_or_itself = |folder: &Path| paths_in(folder).unwrap_or_else(|_| vec![folder.to_owned()]);
        folders(users_folder).flat_map(paths_or_itself).collect()
    }

    pub fn is_changed(&self, name: &str) -> bool {
        self.changed.contains_key(name)
    }

    pub fn is_all_built_in(&self) -> bool {
        self.changed.is_empty()
    }

    /// The hook, and the files that it could include which are not ours.
    pub fn texts_for_hook(&self) -> impl Iterator<Item = &str> {
        let is_for_hook = |name: &str| name.starts_with("hooks/") || built_in_text(name).is_none();
        let files = self.changed.iter().filter(move |(name, _)| is_for_hook(name) && !name.ends_with(".comp"));
        files.filter_map(|(_, file)| file.text.as_deref().ok())
    }

    pub fn find(&self, name: &str) -> Result<ResolvedInclude, String> {
        if let Some(File { path, text }) = self.changed.get(name) {
            let resolved_name = path.display().to_string();
            let content = text.clone().map_err(|problem| format!("{resolved_name}: {problem}"))?;
            return Ok(ResolvedInclude { resolved_name, content });
        }
        match built_in_text(name) {
            Some(text) => Ok(ResolvedInclude { resolved_name: format!("shaders/{name}"), content: text.to_owned() }),
            None => Err(format!("there is no {name}; name it from the top of the shaders' folder")),
        }
    }

    /// The name and the text of each of `names` that is changed.
    pub fn changed_among<'a>(&'a self, names: &'a BTreeSet<String>) -> impl Iterator<Item = (&'a str, &'a str)> {
        names.iter().filter_map(|name| Some((name.as_str(), self.changed.get(name)?.text.as_deref().ok()?)))
    }

    /// A misnamed file would otherwise seem to have been tried, and to make no difference.
    pub fn warn_of_strays(&self, used_names: &BTreeSet<String>) {
        for (name, file) in self.changed.iter().filter(|(name, _)| !used_names.contains(*name)) {
            let path = file.path.display();
            let twins = built_in_names_like(name);
            if twins.is_empty() {
                tracing::warn!("{path} has no effect: it replaces no built-in shader, and none includes it");
            } else {
                let names = twins.join(" or ");
                tracing::warn!(
                    "{path} has no effect: to replace a built-in shader, name it {names} within gpu.shaders"
                );
            }
        }
    }
}

impl File {
    fn is_same_as_built_in(&self, name: &str) -> bool {
        match (&self.text, built_in_text(name)) {
            (Ok(text), Some(built_in)) => text.lines().eq(built_in.lines()),
            _ => false,
        }
    }
}

/// Later ones win.
fn folders(users_folder: Option<&Path>) -> impl Iterator<Item = &Path> {
    #[cfg(feature = "shader-reload")]
    let checkout = Some(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders"))).filter(|folder| folder.is_dir());
    #[cfg(not(feature = "shader-reload"))]
    let checkout = None;
    [checkout, users_folder].into_iter().flatten()
}

/// The folder and all in it, but for what editors and version control keep there.
fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with(['.', '#']) || name.ends_with('~'))
    };
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) => paths.push(entry.into_path()),
            // Such as a link to nothing. Reading it will say so, if it is wanted.
            Err(error) => paths.push(error.path().map(Path::to_owned).ok_or(&error).reading(folder)?),
        }
        if paths.len() > MOST_ENTRIES {
            refuse!(
                "gpu.shaders is {}, which has over {MOST_ENTRIES} files; name a folder of shaders",
                folder.display()
            );
        }
    }
    Ok(paths)
}

/// With slashes on every system, as `#include` has it.
fn name_under(folder: &Path, path: &Path) -> String {
    let parts: Vec<_> = path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

/// A file that lies outside the shaders' folder.
pub fn read_source(path: &Path) -> Result<ResolvedInclude, String> {
    let resolved_name = path.display().to_string();
    let content = read_text(path).map_err(|problem| format!("{resolved_name}: {problem}"))?;
    Ok(ResolvedInclude { resolved_name, content })
}

fn read_text(path: &Path) -> Result<String, String> {
    let found = path.metadata().map_err(|error| error.to_string())?;
    if !found.is_file() || found.len() > MOST_FILE_BYTES {
        return Err(format!("it is not a file of at most {} MB", MOST_FILE_BYTES >> 20));
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    if bytes.contains(&0) {
        return Err("it is not UTF-8 text; save it as UTF-8".to_owned());
    }
    // GLSL has no byte order mark, and only its comments can hold what is not ASCII.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn built_in_text(name: &str) -> Option<&'static str> {
    BUILT_IN_SOURCES.iter().find(|(known, _)| *known == name).map(|&(_, text)| text)
}

/// Those that differ from `name` only in their folder, their case or their extension.
fn built_in_names_like(name: &str) -> Vec<&'static str> {
    let stem = |name: &str| Path::new(name).file_prefix().map(|stem| stem.to_ascii_lowercase());
    let names = BUILT_IN_SOURCES.iter().map(|&(known, _)| known);
    names.filter(|&known| known != name && stem(known) == stem(name)).collect()
}
