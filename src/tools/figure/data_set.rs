//! The files of one picture of a data set: `a.png`, a channel in each of `a.depth.npy` and so on, and the camera in `a.json`.
//!
//! The JSON is removed first and written last, so it vouches for the rest. Its *digest* stands for all that the picture
//! depends on, and tells a later run whether it need be drawn again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Channel, DrawnCamera, Figure, files};
use crate::support::{FileStamp, write_json};
use crate::world::{Shot, World};

const FORMAT: u32 = 1;

pub struct DataSet<'a> {
    world: &'a World,
    /// With the colour among them.
    pub channels: Vec<Channel>,
    /// Whether the JSON is written. Without it, there is only the PNG.
    has_camera: bool,
    /// Has hashed all that a picture depends on, apart from its shot.
    hasher: blake3::Hasher,
}

/// What the JSON holds beside the camera.
#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    digest: String,
    /// The size of each channel's file.
    bytes: BTreeMap<String, u64>,
}

#[derive(Serialize)]
struct Written {
    #[serde(flatten)]
    camera: DrawnCamera,
    #[serde(flatten)]
    record: Record,
}

impl<'a> DataSet<'a> {
    pub fn new(world: &'a World, asked: &[Channel], has_camera: bool) -> Result<Self> {
        let channels = Channel::ALL.into_iter().filter(|channel| *channel == Channel::Color || asked.contains(channel));
        let mut hasher = blake3::Hasher::new();
        hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
        hasher.update(toml::to_string(&world.scene)?.as_bytes());
        // The manifest also has the files that those lead to, such as the members of a folder.
        let named: Vec<FileStamp> = world.scene.files().map(|file| FileStamp::of(file)).collect();
        hasher.update(&serde_json::to_vec(&[&named, &world.manifest().sources])?);
        Ok(Self { world, channels: channels.collect(), has_camera, hasher })
    }

    /// All that [`DataSet::write`] makes.
    pub fn paths(&self, png: &Path) -> Vec<PathBuf> {
        let camera = self.has_camera.then(|| json_path_of(png));
        self.channels.iter().map(|&channel| path_of(png, channel)).chain(camera).collect()
    }

    /// Whether an earlier run has left every file of this shot.
    pub fn has(&self, png: &Path, shot: Shot) -> bool {
        let record = Record::beside(png).filter(|record| self.has_camera && record.digest == self.digest(shot));
        record.is_some_and(|record| self.channels.iter().all(|&channel| record.vouches_for(png, channel)))
    }

    /// `shot` is as it was asked for.
    pub fn write(&self, png: &Path, shot: Shot, figure: &Figure) -> Result<()> {
        let mut record = Record { format: FORMAT, digest: self.digest(shot), bytes: BTreeMap::new() };
        let old = Record::beside(png);
        // The same picture again leaves its camera and its channels true.
        if let Some(old) = old.filter(|old| self.has_camera || old.digest != record.digest) {
            remove(&json_path_of(png))?;
            let is_left_over = |channel: &Channel| !self.channels.contains(channel) && old.vouches_for(png, *channel);
            for channel in Channel::ALL.into_iter().filter(is_left_over) {
                if old.digest == record.digest {
                    record.bytes.insert(channel.name(), old.bytes[&channel.name()]);
                } else {
                    // It would pass for the truth of the new picture.
                    remove(&path_of(png, channel))?;
                }
            }
        }
        if !self.has_camera {
            return self.write_channel(png, Channel::Color, figure);
        }
        for &channel in &self.channels {
            self.write_channel(png, channel, figure)?;
            record.bytes.insert(channel.name(), path_of(png, channel).metadata()?.len());
        }
        write_json(&json_path_of(png), &Written { camera: DrawnCamera::of(self.world, figure.shot)?, record })
    }

    fn write_channel(&self, png: &Path, channel: Channel, figure: &Figure) -> Result<()> {
        let path = &path_of(png, channel);
        let picture = &figure.picture;
        let size = picture.size;
        let scene = || figure.shot.fixed_in(self.world);
        match channel {
            Channel::Color => match &self.world.scene.sensor {
                Some(sensor) => files::write_counts(path, size, &figure.counts, sensor.bits, &scene()),
                None => files::write_picture(path, picture, &scene()),
            },
            Channel::Depth => files::write_array(path, size, &picture.distance_m),
            Channel::Normal => files::write_array(path, size, picture.normal.as_flattened()),
            Channel::Position => files::write_array(path, size, figure.position.as_flattened()),
            Channel::Label => files::write_array(path, size, &picture.label),
            Channel::Radiance => files::write_array(path, size, picture.radiance.as_flattened()),
            Channel::Counts => files::write_array(path, size, figure.counts.as_flattened()),
        }
    }

    fn digest(&self, shot: Shot) -> String {
        self.hasher.clone().update(format!("{shot:?}").as_bytes()).finalize().to_hex()[..32].to_owned()
    }
}

impl Record {
    fn beside(png: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(json_path_of(png)).ok()?).ok()
    }

    fn vouches_for(&self, png: &Path, channel: Channel) -> bool {
        path_of(png, channel).metadata().is_ok_and(|found| self.bytes.get(&channel.name()) == Some(&found.len()))
    }
}

fn path_of(png: &Path, channel: Channel) -> PathBuf {
    if channel == Channel::Color { png.to_owned() } else { png.with_extension(format!("{}.npy", channel.name())) }
}

fn json_path_of(png: &Path) -> PathBuf {
    png.with_extension("json")
}

fn remove(path: &Path) -> Result<()> {
    std::fs::remove_file(path).with_context(|| format!("cannot replace {}", path.display()))
}
