//! Back-face culling, which is off by default on the software driver that runs the other tests.

use crate::support::*;

const SMALL: &str = "--set window.size=[120,90] --set view.mode=lambert";

fn render(lab: &Lab, scene: &str, culls: bool) -> Frame {
    lab.render(&format!("{scene} {SMALL} --set gpu.cull_back_faces={culls}"))
}

/// Lavapipe's culling can drop a sliver that covers a pixel. A triangle that is wound wrongly drops far more.
#[track_caller]
fn assert_culling_hides_nothing(lab: &Lab, scene: &str) {
    let culled = render(lab, scene, true);
    let whole = render(lab, scene, false);
    let differing = culled.distances.iter().zip(&whole.distances).filter(|(a, b)| a != b).count();
    assert!(whole.ground_pixels().count() > 3000 && differing <= 3, "{differing} pixels differ in {scene}");
}

#[test]
fn a_plane_faces_up_on_both_paths_and_is_culled_from_below() {
    let lab = Lab::new();
    Grid::fractal(129, 3, 0.3).save(&lab, "map.r32");
    for shading in ["compute", "forward"] {
        let scene = format!("map.r32 --set terrain.spacing=10 --set gpu.shading={shading}");
        assert_culling_hides_nothing(&lab, &format!("{scene} {}", Camera::new([640.0, 300.0, 500.0], 0.0, -60.0)));
        let from_below = format!("{scene} {}", Camera::new([640.0, 640.0, -800.0], 0.0, 90.0));
        assert_eq!(render(&lab, &from_below, true).ground_pixels().count(), 0);
        assert!(render(&lab, &from_below, false).ground_pixels().count() > 3000);
    }
}

#[test]
fn every_face_of_a_globe_faces_outward() {
    let lab = Lab::new();
    Grid::globe(32, |lon, lat| 100.0 * lon.to_radians().sin() * lat.to_radians().cos()).save(&lab, "globe.r32");
    let scene = "globe.r32 --set terrain.size=[64,32] --set terrain.shape=globe --set terrain.radius=100000";
    for projection in ["cube", "equirectangular"] {
        // Three faces of the cube meet under each camera.
        for [lon, lat] in [[45.0, 35.0], [-135.0, -35.0]] {
            let camera = Camera::new([lon, lat, 100_000.0], 0.0, -90.0);
            assert_culling_hides_nothing(&lab, &format!("{scene} --set terrain.projection={projection} {camera}"));
        }
    }
}

#[test]
fn skirts_face_outward() {
    let lab = Lab::new();
    Grid::new(65, 65, |_, _| 0.0).save(&lab, "level.r32");
    // From level with the map, the skirt on its rim is all that there is to see.
    for (east, north, heading) in [(32.0, -4.0, 0.0), (68.0, 32.0, 270.0), (32.0, 68.0, 180.0), (-4.0, 32.0, 90.0)] {
        let camera = Camera::new([east, north, 0.001], heading, -20.0);
        assert_culling_hides_nothing(
            &lab,
            &format!("level.r32 --set terrain.spacing=1 --set lod.skirts=true {camera}"),
        );
    }
}
