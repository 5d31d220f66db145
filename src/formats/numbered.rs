//! The tiles that terrain editors export, which say where they lie only in their names: `map_x0_y0.png`.

use std::collections::BTreeMap;

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::{Input, Notes, Raster, listed, mosaic};
use crate::geo::{Crs, Georef};
use crate::support::refuse;

/// By column and row.
type Tiles = BTreeMap<[u32; 2], Raster>;

/// What a file's name says of its tile.
struct TileName {
    /// The name without its numbers, which the tiles of one terrain share.
    set: String,
    place: [u32; 2],
}

impl TileName {
    fn parse(stem: &str) -> Option<Self> {
        let mut set = Vec::new();
        let mut place = [None; 2];
        let stem = stem.to_lowercase();
        for word in stem.split(['_', '-', ' ', '.']) {
            let number_after = |letter: char| word.strip_prefix(letter).and_then(|rest| rest.parse::<u16>().ok());
            match (number_after('x'), number_after('y')) {
                (Some(x), _) => place[0] = Some(x),
                (_, Some(y)) => place[1] = Some(y),
                _ => set.push(word),
            }
        }
        Some(Self { set: set.join("_"), place: [place[0]?.into(), place[1]?.into()] })
    }
}

/// Takes the parts and returns them as one raster, if they are such tiles.
pub fn join(inputs: &[Input], parts: &mut Vec<Raster>, notes: &mut Notes) -> Result<Option<Raster>> {
    let names: Option<Vec<TileName>> = inputs.iter().map(|input| TileName::parse(&input.stem())).collect();
    let Some(names) = names.filter(|_| parts.len() > 1 && parts.iter().all(|part| part.georef.is_none())) else {
        return Ok(None);
    };
    let first = &parts[0];
    for (part, name) in parts.iter().zip(&names) {
        let is_alike = part.values == first.values && part.scale == first.scale && part.offset == first.offset;
        if name.set != names[0].set || !is_alike {
            refuse!("{} and {} are not tiles of one set; keep each set in a folder of its own", first.name, part.name);
        }
    }
    let values = first.values;
    let [scale, offset] = [first.scale, first.offset];
    let vertical = first.vertical.clone();
    let mut tiles = Tiles::new();
    for (part, name) in parts.drain(..).zip(names) {
        if let Some(twin) = tiles.insert(name.place, Raster { scale: 1.0, offset: 0.0, ..part }) {
            refuse!("{} has the same numbers as another tile; remove one of them", twin.name);
        }
    }
    let whole = assemble(tiles, notes)?;
    Ok(Some(Raster { values, scale, offset, vertical, georef: None, ..whole }))
}

fn assemble(tiles: Tiles, notes: &mut Notes) -> Result<Raster> {
    let places = || tiles.keys().copied().map(UVec2::from);
    let first = places().fold(UVec2::MAX, UVec2::min);
    let last = places().fold(UVec2::ZERO, UVec2::max);
    let full_size = tiles.values().map(|tile| tile.size).fold(UVec2::ZERO, UVec2::max);

    // Editors differ on both of these, and the seams tell.
    let across = Seam::between(&tiles, 0, false)?;
    let y_down = Seam::between(&tiles, 1, false)?;
    let y_up = Seam::between(&tiles, 1, true)?;
    let y_runs_up = y_up.mismatch < y_down.mismatch;
    let along = if y_runs_up { y_up } else { y_down };
    let edges_match = across.mismatch == 0.0 && along.mismatch == 0.0;
    // Level seams match by chance, and then only an odd size suggests a shared row.
    let share_edges = edges_match && (across.varies || along.varies || full_size.x % 2 == 1);
    notes.inferred(format!(
        "from their seams that the tiles' y counts {}, and that neighbours {} their edge samples",
        if y_runs_up { "northward" } else { "southward" },
        if share_edges { "share" } else { "do not share" }
    ));

    let all_places = (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| [x, y]));
    let missing = all_places.filter(|place| !tiles.contains_key(place)).take(1000);
    let missing: Vec<String> = missing.map(|[x, y]| format!("x{x}_y{y}")).collect();
    if !missing.is_empty() {
        notes.warn(format!("these tiles are missing, and are voids: {}", listed(&missing)));
    }

    let pitch = if share_edges { full_size - 1 } else { full_size };
    let mut parts = Vec::new();
    for ([x, y], tile) in tiles {
        let cell = UVec2::new(x - first.x, if y_runs_up { last.y - y } else { y - first.y });
        let may_be_short = cell.cmpeq(last - first);
        if (tile.size.cmpne(full_size) & !may_be_short).any() {
            refuse!("{} is smaller than the other tiles, and not at their far edge; export them again", tile.name);
        }
        let corner = cell.as_dvec2() * pitch.as_dvec2();
        let georef = Georef::from_first_sample(corner, DVec2::ONE, tile.size, Crs::Local);
        parts.push(Raster { georef: Some(georef), ..tile });
    }
    mosaic::on_one_grid(parts)
}

/// How the tiles meet along one axis.
#[derive(Clone, Copy)]
struct Seam {
    /// The sum of the differences between the edges that would touch.
    mismatch: f64,
    /// Whether any of those edges is not level.
    varies: bool,
}

impl Seam {
    fn between(tiles: &Tiles, axis: usize, counts_backward: bool) -> Result<Self> {
        let edge = |tile: &Raster, is_far: bool| {
            let mut corner = UVec2::ZERO;
            let mut size = tile.size;
            corner[axis] = if is_far { size[axis] - 1 } else { 0 };
            size[axis] = 1;
            tile.read(0, corner, size)
        };
        let mut seam = Self { mismatch: 0.0, varies: false };
        for (&place, tile) in tiles {
            let mut next_place = place;
            next_place[axis] += 1;
            let Some(next) = tiles.get(&next_place) else { continue };
            let own = edge(tile, !counts_backward)?;
            let theirs = edge(next, counts_backward)?;
            let differences = own.iter().zip(theirs).map(|(own, theirs)| f64::from(own - theirs).abs());
            seam.mismatch += differences.filter(|difference| !difference.is_nan()).sum::<f64>();
            seam.varies |= own.iter().any(|&value| value != own[0]);
        }
        Ok(seam)
    }
}
