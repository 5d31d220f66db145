//! Scenes on their way out: saved from the window, or carried by a picture, a report or a store.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::{Scene, TerrainSettings, load, names};

/// A scene as the window saves it: only the keys that differ from their defaults, with relative paths.
pub struct SavedScene {
    /// Fit to commit.
    pub open: Table,
    /// The keys whose URLs may hold secrets, for a file that the other extends. It is mostly empty.
    pub private: Table,
}

impl Scene {
    /// Every key, with no secret and no folder outside `folder`, in which it will be saved.
    pub fn published(&self, folder: &Path) -> Result<Self> {
        let mut table = Table::try_from(self)?;
        names::publish(&mut table, folder);
        Ok(table.try_into()?)
    }

    /// Each of the two parts has its paths count from the folder that it will lie in.
    pub fn saved(&self, open_folder: &Path, private_folder: &Path) -> Result<SavedScene> {
        let mut open = self.keys_that_are_set()?;
        let mut private = Table::new();
        let has_secrets = |key: &str, value: &Value| names::has_secrets(&load::table_of(key, value.clone()));
        if open.get("layer").is_some_and(|layers| has_secrets("layer", layers)) {
            private.extend(open.remove_entry("layer"));
        }
        if let Some(Value::Table(terrain)) = open.get_mut("terrain") {
            let in_terrain =
                |(key, value): &(String, Value)| has_secrets("terrain", &load::table_of(key, value.clone()).into());
            let (secret, plain): (Table, Table) = std::mem::take(terrain).into_iter().partition(in_terrain);
            *terrain = plain;
            private.extend((!secret.is_empty()).then(|| ("terrain".to_owned(), secret.into())));
        }
        names::make_relative(&mut open, open_folder);
        names::make_relative(&mut private, private_folder);
        Ok(SavedScene { open, private })
    }

    fn keys_that_are_set(&self) -> Result<Table> {
        let mut table = without_defaults(self)?;
        let mut replace = |key: &str, value: Value| table.get_mut(key).map(|old| *old = value);
        replace("terrain", without_defaults(&self.terrain)?.into());
        replace("lod", without_defaults(&self.lod)?.into());
        replace("streaming", without_defaults(&self.streaming)?.into());
        replace("gpu", without_defaults(&self.gpu)?.into());
        replace("window", without_defaults(&self.window)?.into());
        replace("view", without_defaults(&self.view)?.into());
        replace("sun", without_defaults(&self.sun)?.into());
        replace("camera", without_defaults(&self.camera)?.into());
        replace("water", without_defaults(&self.water.clone().unwrap_or_default())?.into());
        replace("sensor", without_defaults(&self.sensor.clone().unwrap_or_default())?.into());
        replace("material", each_without_defaults(&self.material)?);
        replace("layer", each_without_defaults(&self.layer)?);
        replace("vector", each_without_defaults(&self.vector)?);
        replace("model", each_without_defaults(&self.model)?);
        replace("scatter", each_without_defaults(&self.scatter)?);
        replace("pass", each_without_defaults(&self.pass)?);
        replace("path", each_without_defaults(&self.path)?);
        Ok(table)
    }
}

impl TerrainSettings {
    /// With no secret, and no folder at all.
    pub fn with_bare_names(&self) -> Self {
        let mut scene = load::table_of("terrain", Value::try_from(self).expect("it was read from TOML"));
        names::make_bare(&mut scene);
        scene.try_into::<Scene>().expect("only names have changed").terrain
    }
}

/// The keys that the settings cannot be read back without.
fn without_defaults<T: Serialize + DeserializeOwned + PartialEq>(settings: &T) -> Result<Table> {
    let all = Table::try_from(settings)?;
    let is_needed = |(key, _): &(String, Value)| {
        let mut others = all.clone();
        others.remove(key);
        others.try_into::<T>().ok().as_ref() != Some(settings)
    };
    Ok(all.clone().into_iter().filter(is_needed).collect())
}

fn each_without_defaults<T: Serialize + DeserializeOwned + PartialEq>(list: &[T]) -> Result<Value> {
    Ok(list.iter().map(without_defaults).collect::<Result<Vec<_>>>()?.into())
}

/// The text of a scene that lay in `folder`, with its paths counting from the current folder.
pub fn rebased(text: &str, folder: &Path) -> Result<String> {
    let mut table: Table = toml::from_str(text)?;
    names::anchor(&mut table, folder);
    names::make_relative(&mut table, Path::new(""));
    Ok(toml::to_string(&table.try_into::<Scene>()?)?)
}

/// An argument of `--set`, with no secret and no folder outside the current one.
pub fn published_assignment(assignment: &str) -> Result<String> {
    let given = load::parse_override(assignment)?;
    let mut published = given.clone();
    names::publish(&mut published, Path::new(""));
    if published == given {
        return Ok(assignment.to_owned());
    }
    let (key, _) = assignment.split_once('=').unwrap_or_default();
    let published = Value::Table(published);
    let value = key.trim().split('.').fold(&published, |table, step| &table[step]);
    Ok(format!("{key}={value}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_scene_has_only_what_was_set_and_keeps_its_secrets_apart() {
        let top = tempfile::tempdir().unwrap();
        let text = "terrain = { source = 'data/dem.tif', color = 'https://host/a.tif?key=1', exaggeration = 2.0 }\n\
                    water = {}\nvector = [{ source = '../route.gpx', width = 3.0 }]";
        let mut table: Table = toml::from_str(text).unwrap();
        names::anchor(&mut table, top.path());
        let saved = table.try_into::<Scene>().unwrap().saved(top.path(), top.path()).unwrap();
        let open = text.replace("color = 'https://host/a.tif?key=1', ", "");
        assert_eq!(saved.open, toml::from_str(&open).unwrap());
        assert_eq!(saved.private, toml::from_str("terrain.color = 'https://host/a.tif?key=1'").unwrap());
    }
}
