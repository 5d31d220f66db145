//! What a picture can hold for each pixel.

use anyhow::Result;

use crate::scene::ViewMode;
use crate::support::refuse;
use crate::world::World;

/// Something that a [`Picture`](crate::Picture) can hold for each pixel. See [`Offscreen`](crate::Offscreen).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// [`Picture::color`](crate::Picture::color)
    Color,
    /// [`Picture::depth`](crate::Picture::depth)
    Depth,
    /// [`Picture::normal`](crate::Picture::normal)
    Normal,
    /// [`Picture::position`](crate::Picture::position)
    Position,
    /// [`Picture::label`](crate::Picture::label)
    Label,
    /// [`Picture::radiance`](crate::Picture::radiance)
    Radiance,
    /// [`Picture::counts`](crate::Picture::counts)
    Counts,
}

impl Channel {
    pub(crate) const ALL: [Self; 7] =
        [Self::Color, Self::Depth, Self::Normal, Self::Position, Self::Label, Self::Radiance, Self::Counts];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(crate) fn named(written: &str) -> Result<Self, String> {
        let name = written.trim().to_lowercase().replace("colour", "color");
        Self::ALL.into_iter().find(|channel| channel.name() == name).ok_or_else(|| {
            format!("there is no channel {written:?}; choose from {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

/// Refuses channels that this scene cannot give rightly.
pub fn check_channels(world: &World, channels: &[Channel]) -> Result<()> {
    let view = &world.scene.view;
    let has_sensor = world.scene.sensor.is_some();
    if channels.contains(&Channel::Counts) && !has_sensor {
        refuse!("the channel counts needs a [sensor]; add that table, or set one of its keys");
    }
    if (has_sensor || channels.contains(&Channel::Radiance)) && !(view.mode == ViewMode::Shaded && view.is_lit()) {
        refuse!("radiance and a sensor need light; set view.mode = \"shaded\" and view.lit = true");
    }
    if has_sensor && view.background.is_some() {
        refuse!("a sensor sees the real sky; remove view.background");
    }
    if channels.iter().any(|&channel| channel != Channel::Color) {
        world.source.check_complete()?;
    }
    Ok(())
}
