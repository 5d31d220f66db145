//! Opens generated scenes by every road, and holds each road's answers to the samples that were written.

use std::path::{Path, PathBuf};

use glam::{DVec2, IVec2};

use super::tests::for_seeded;
use super::*;
use crate::scene::{Scene, SceneSource};

const SIDE: i32 = 48;
/// Of the source's samples, in degrees.
const STEP: f64 = 1.0 / 64.0;
const ORIGIN: DVec2 = DVec2::new(20.0, 10.0);

/// A square of samples. Its places count quarters of the source's step.
#[derive(Clone, Copy, Debug)]
struct Survey {
    corner: IVec2,
    stride: i32,
    side: i32,
    /// The lowest corner and the side of a void.
    void: (IVec2, i32),
    seed: i32,
}

impl Survey {
    fn sample_m(self, sample: IVec2) -> f32 {
        let in_void = sample - self.void.0;
        let is_void = in_void.min_element() >= 0 && in_void.max_element() < self.void.1;
        // Rough enough to show any resampling.
        if is_void { f32::NAN } else { (1000 + (sample.x * 37 + sample.y * 91 + self.seed).pow(2) % 61) as f32 / 4.0 }
    }

    /// `None` unless the place is one of its samples, or lies outside its cells.
    fn height_m(self, place: IVec2) -> Option<f32> {
        let within = place - self.corner;
        if 2 * within.min_element() < -self.stride || 2 * within.max_element() > (2 * self.side - 1) * self.stride {
            return Some(f32::NAN);
        }
        (within % self.stride == IVec2::ZERO).then(|| self.sample_m(within / self.stride))
    }

    fn write(self, path: &Path) {
        let mut text = "lon,lat,height\n".to_owned();
        for sample in (0..self.side.pow(2)).map(|index| IVec2::new(index % self.side, index / self.side)) {
            let at = degrees_of(self.corner + sample * self.stride);
            text += &format!("{},{},{}\n", at.x, at.y, self.sample_m(sample));
        }
        std::fs::write(path, text).unwrap();
    }
}

fn degrees_of(place: IVec2) -> DVec2 {
    ORIGIN + place.as_dvec2() * STEP / 4.0
}

fn scene_of(file: PathBuf, keys: &[&str]) -> Scene {
    SceneSource { file: Some(file), overrides: keys.iter().map(|&key| key.to_owned()).collect() }.load().unwrap()
}

/// A process may not read its own output, so the store is renamed.
fn saved(folder: &Path, name: &str, write: impl FnOnce(&Path)) -> Scene {
    let output = folder.join(format!("output-{name}.tiles"));
    let store = folder.join(format!("{name}.tiles"));
    write(&output);
    std::fs::rename(output, &store).unwrap();
    scene_of(store, &[])
}

/// `surveys` come finest first. The scene's first file is `0.csv`, and so on.
fn check_every_road(surveys: &[Survey], terrain: &str) {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (number, survey) in surveys.iter().enumerate() {
        survey.write(&folder.join(format!("{number}.csv")));
    }
    let file = folder.join("scene.toml");
    let layer = "[[layer]]\nsource = '0.csv'\nlit = false";
    std::fs::write(&file, format!("[terrain]\nradius = 3396190\n{terrain}\n{layer}")).unwrap();
    let scene = scene_of(file.clone(), &[]);
    let everything = Region { bounds: None, level: Some(MAX_TILE_LEVEL) };
    let on_demand = scene_of(file, &["terrain.on_demand=true"]);
    let store = saved(folder, "whole", |path| drop(import_to_file(&scene, path).unwrap()));
    let region = saved(folder, "region", |path| drop(import_region(&on_demand, everything, path).unwrap()));

    let places = (0..SIDE * SIDE).map(|index| IVec2::new(index % SIDE, index / SIDE) * 4);
    let finest_at =
        |place| surveys.iter().map(|survey| survey.height_m(place)).find(|found| found.is_none_or(|own| !own.is_nan()));
    let known = places.filter_map(|place| Some((degrees_of(place), finest_at(place).unwrap_or(Some(f32::NAN))?)));
    let (places, expected_m): (Vec<DVec2>, Vec<f32>) = known.unzip();
    assert!(places.len() > 1000);
    let roads = [
        ("file", TerrainTiles::open_to_measure(&scene, OnFailure::Fail)),
        ("on demand", TerrainTiles::open(&on_demand, OnFailure::Fail)),
        ("store", TerrainTiles::open(&store, OnFailure::Fail)),
        ("region", TerrainTiles::open(&region, OnFailure::Fail)),
    ];
    for (road, tiles) in roads {
        let tiles = tiles.unwrap();
        let mut coordinates = places.clone();
        tiles.manifest.locator().to_terrain(&mut coordinates).unwrap();
        for ((found_m, expected_m), place) in
            tiles.measured_m(&coordinates).unwrap().into_iter().zip(&expected_m).zip(&places)
        {
            let agrees = found_m == *expected_m || found_m.is_nan() && expected_m.is_nan();
            assert!(agrees, "{road} has {found_m} for {expected_m} at {place}, with {terrain}");
        }
        if road != "file" {
            let layers = crate::plan::LayerLook::all_of(&tiles.description().layers, &on_demand.layer, &on_demand.view);
            assert!(
                matches!(&layers[..], [only] if !only.is_lit && only.holds_values && !only.is_terrain_color),
                "{road}"
            );
        }
    }
}

#[test]
fn every_road_gives_the_samples_of_the_finest_file_and_their_voids() {
    let void = || (0..20, 0..20, 0..12);
    for_seeded(3, (void(), void(), 0..20, 0..20, 0..1000), |(in_source, in_site, east, north, seed)| {
        let void_of = |(x, y, side): (i32, i32, i32), scale| (IVec2::new(x, y), side * scale);
        let source = Survey { corner: IVec2::ZERO, stride: 4, side: SIDE, void: void_of(in_source, 3), seed };
        let site = Survey {
            corner: IVec2::new(east, north) * 4,
            stride: 1,
            side: 60,
            void: void_of(in_site, 2),
            seed: seed + 7,
        };
        let coarse = Survey { corner: IVec2::splat(-16), stride: 16, side: 14, void: (IVec2::ZERO, 0), seed: seed + 9 };
        let neighbour = Survey { corner: IVec2::new(4 * SIDE, 0), ..source };
        check_every_road(&[source], "source = '0.csv'");
        check_every_road(&[source, neighbour], "source = ['0.csv', '1.csv']");
        check_every_road(&[site, source], "source = ['0.csv', '1.csv']");
        check_every_road(&[site, source, coarse], "source = '1.csv'\noverlays = ['0.csv', '2.csv']");
        check_every_road(&[site, source], "source = '1.csv'\noverlays = '0.csv'\nshape = 'globe'");
    });
}
