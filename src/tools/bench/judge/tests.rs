//! The judge, on real frames with cracks cut into them.

use super::*;
use crate::lod::Streaming;
use crate::scene::SceneSource;
use crate::terrain::import_to_file;

const SIDE: usize = 257;
const WIDTH_PX: usize = 160;

/// Level ground with a sheer wall across it, and needles that a coarse mesh misses by far.
fn cliffs(wall_m: f32) -> Vec<f32> {
    let height_m = |index: usize| {
        let column = index % SIDE;
        let row = index / SIDE;
        let is_needle = (200..230).contains(&row) && column % 7 == 3 && row % 5 == 2;
        if is_needle {
            90.0
        } else if (150..170).contains(&row) {
            wall_m
        } else {
            0.0
        }
    };
    (0..SIDE * SIDE).map(height_m).collect()
}

/// From the south, over the needles and down at the wall.
fn draw(heights_m: &[f32], folder: &tempfile::TempDir) -> (World, Engine, Picture) {
    let file = folder.path().join("cliffs.r32");
    std::fs::write(&file, bytemuck::cast_slice(heights_m)).unwrap();
    let scene_of = |file, overrides: &[&str]| {
        let overrides = overrides.iter().map(|&assignment| assignment.to_owned()).collect();
        SceneSource { file: Some(file), overrides }.load().unwrap()
    };
    let store = folder.path().join("cliffs.tiles");
    // No process may read one of its own outputs.
    let output = store.with_file_name("output.tiles");
    import_to_file(&scene_of(file, &["terrain.spacing=1"]), &output).unwrap();
    std::fs::rename(output, &store).unwrap();
    let camera = ["camera.position=[128,2,110]", "camera.pitch=-40"];
    let picture = ["window.size=[160,90]", "view.mode=lambert", "lod.pixel_error=8"];
    let scene = scene_of(store, &[&camera[..], &picture].concat());
    let world = World::open(scene).unwrap();
    let mut engine = Engine::headless(world.source.clone(), &world.scene).unwrap();
    engine.plan(world.opening_shot().unwrap().request(world.lens(), Streaming::Settle)).unwrap();
    let (picture, _) = engine.draw_picture(None).unwrap();
    (world, engine, picture)
}

#[test]
fn a_crack_in_a_cliff_is_found_though_ground_shows_behind_it() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (_, _, without_wall) = draw(&cliffs(0.0), &folders[0]);
    let (world, mut engine, mut picture) = draw(&cliffs(40.0), &folders[1]);
    assert_eq!(score(&world, &mut engine, &picture).unwrap().holes, 0);

    // One column of the picture sees through the wall, to the ground beyond it.
    let mut cut = 0;
    for pixel in (WIDTH_PX / 2 + 3..picture.distance_m.len()).step_by(WIDTH_PX) {
        let behind_m = without_wall.distance_m[pixel];
        if behind_m.is_finite() && behind_m > picture.distance_m[pixel] * 1.1 {
            picture.distance_m[pixel] = behind_m;
            cut += 1;
        }
    }
    let holes = score(&world, &mut engine, &picture).unwrap().holes;
    assert!(cut >= 10 && (cut / 2..=cut).contains(&holes), "{holes} holes for {cut} pixels");
}
