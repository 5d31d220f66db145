//! Invented rocks and picked models, on real tiles and a real driver.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::*;
use crate::geo::{Lens, Pose};
use crate::lod::Streaming;
use crate::residency::Arrivals;
use crate::world::World;

/// A slope that rises 1 m in 10 to the east, as a plane or as a small globe.
fn engine_on_a_slope(keys: &str) -> Engine {
    let folder = tempfile::tempdir().unwrap();
    let heights: Vec<f32> = (0..64 * 32).map(|index| (index % 64) as f32).collect();
    std::fs::write(folder.path().join("slope.r32"), bytemuck::cast_slice(&heights)).unwrap();
    std::fs::write(folder.path().join("square.glb"), crate::formats::model::tests::square_as_glb()).unwrap();
    let terrain = "source = 'slope.r32'\nsize = [64, 32]\non_demand = true";
    let file = folder.path().join("scene.toml");
    std::fs::write(&file, format!("[view]\nmode = 'lambert'\n[terrain]\n{terrain}\n{keys}")).unwrap();
    let scene = crate::scene::SceneSource { file: Some(file), overrides: Vec::new() }.load().unwrap();
    let world = World::open(scene).unwrap();
    Engine::headless(world.source.clone(), &world.scene).unwrap()
}

fn request(position: DVec3, streaming: Streaming) -> FrameRequest {
    FrameRequest {
        sun_time: None,
        time_s: 0.0,
        pose: Pose { position, heading_deg: 180.0, pitch_deg: -25.0, roll_deg: 0.0 },
        lens: Lens::new([160, 90].into(), 60.0),
        clearance_m: Some(1.5),
        streaming,
    }
}

#[test]
fn no_rock_floats_or_moves_as_tiles_arrive_and_the_camera_nears() {
    for (keys, step) in [("spacing = 10.0", 0.1), ("shape = 'globe'", 2e-6)] {
        let mut engine = engine_on_a_slope(&format!("detail = 1.0\n{keys}"));
        let library = engine.renderer.mesh_library();
        let mut last_seen = HashMap::new();
        let mut whole = 0;
        let mut growing = 0;
        for frame in 0..40 {
            let position = DVec3::new(70.0, 40.0 - step * f64::from(frame), -1000.0);
            engine.plan(request(position, Streaming::Step { elapsed_s: 0.1, arrivals: Arrivals::Lockstep })).unwrap();
            engine.draw(None, Destination::Nowhere).unwrap();
            let rocks = engine.renderer.instances(&engine.current.plan).unwrap();
            let crate::geo::View { eye, lens, .. } = engine.current.plan.view;
            let plots = engine.current.plan.meshes.plots.clone();
            let ground = engine.ground().unwrap();
            let places =
                plots.iter().zip(&rocks).flat_map(|(plot, rocks)| (0..).zip(rocks).map(move |place| (plot, place)));
            for (plot, index, rock) in places.filter_map(|(plot, (index, rock))| Some((plot, index, (*rock)?))) {
                let origin = rock.to_world.translation;
                let size_m = rock.to_world.x_axis.length();
                // Shaders place things to a share of their distance.
                let rounding_m = 8e-5 * origin.distance(eye);

                // It grows as the one tile that it stands on fades in, and rides on that. Whole, it holds still.
                let key = (plot.node, plot.rule, index);
                if let Some(last) = last_seen.insert(key, rock) {
                    let moved = origin - last.to_world.translation;
                    let up = ground.shape.up_at(ground.shape.position_of(origin).xy());
                    let is_whole = (size_m / last.to_world.x_axis.length() - 1.0).abs() < 1e-5;
                    let holds = if is_whole {
                        moved.length() < rounding_m
                    } else {
                        moved.reject_from(up).length() < 0.1 * size_m + rounding_m
                    };
                    assert!(last.shape == rock.shape && holds, "{keys}: {rock:?} was {last:?}");
                    whole += usize::from(is_whole);
                    growing += usize::from(!is_whole);
                }

                let triangles = library.shapes[rock.shape].lods[3].triangles.clone();
                let corners = triangles.flat_map(|triangle| library.mesh.triangles[triangle as usize].corners);
                let mut points = corners.map(|corner| library.mesh.vertices[corner as usize].position.as_dvec3());
                let clearance_m =
                    |point| ground.clearance_m(ground.shape.position_of(rock.to_world.transform_point3(point)));
                // No gap may show, which is one of a tenth of a pixel.
                let gap_m = 0.1 * origin.distance(eye) / lens.focal_px;
                assert!(points.any(|point| clearance_m(point) < gap_m), "{keys}: {rock:?} floats in frame {frame}");
            }
        }
        assert!(whole > 200 && growing > 200, "{keys}: {whole} were whole, and {growing} growing");
    }
}

#[test]
fn picking_finds_a_model_where_the_depth_has_it() {
    let model = "[[model]]\nsource = 'square.glb'\nposition = [71, 36]\nscale = 2.0";
    let mut engine = engine_on_a_slope(&format!("spacing = 10.0\n{model}"));
    engine.plan(request(DVec3::new(70.0, 40.0, 0.0), Streaming::Settle)).unwrap();
    let (picture, _) = engine.draw_picture(None).unwrap();
    let view = engine.current.plan.view;
    let ground = engine.ground().unwrap();
    let mut on_the_model = 0;
    for (index, &distance_m) in picture.distance_m.iter().enumerate().filter(|(_, distance_m)| **distance_m < 20.0) {
        let pixel = DVec2::new((index % 160) as f64, (index / 160) as f64) + 0.5;
        let drawn = view.eye + view.ray(pixel) * f64::from(distance_m);
        if (drawn.y - 36.0).abs() < 1e-3 && drawn.xz().cmpgt(DVec2::new(69.1, 7.2)).all() && drawn.x < 70.9 {
            on_the_model += 1;
            assert!(ground.pick_with_models(&view, pixel).unwrap().distance(drawn) < 1e-3, "{pixel}");
        }
    }
    assert!(on_the_model > 500, "{on_the_model}");
}
