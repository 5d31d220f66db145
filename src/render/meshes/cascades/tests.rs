use glam::{DMat3, DVec2, DVec3, Vec3};

use super::*;
use crate::geo::{Lens, Node, Pose};
use crate::lod::fake_source::PLANE;
use crate::plan::Plot;

/// Rocks lie all round an eye that stands at `north_m` on level ground.
fn plan_at(north_m: f64, heading_deg: f64) -> FramePlan {
    let mut plan = FramePlan::blank(&PLANE);
    let pose = Pose { position: DVec3::new(500.0, 500.0 + north_m, 1.7), heading_deg, pitch_deg: -6.0, roll_deg: 0.0 };
    plan.view = View::new(&PLANE, pose, Lens::new([320, 180].into(), 60.0));
    plan.selection.metric.height_m = 1.7;
    for (x, y) in (0..50).flat_map(|x| (0..50).map(move |y| (x, y))) {
        let low = 20.0 * DVec3::new(x.into(), y.into(), 0.0);
        let bounds = OrientedBox { to_local: DMat3::IDENTITY, low, high: low + DVec3::new(20.0, 20.0, 1.0) };
        plan.meshes.plots.push(Plot { node: Node::root(0), rule: 0, bounds });
    }
    plan
}

fn sun_at(elevation_deg: f64) -> DVec3 {
    DVec2::from_angle(elevation_deg.to_radians()).extend(0.0).xzy()
}

fn texel_of(cascade: &Cascade, plan: &FramePlan, point: DVec3) -> Vec3 {
    cascade.place_of((point - plan.view.eye).as_vec3())
}

#[test]
fn on_a_walk_either_way_kept_cascades_hold_still_cover_the_view_and_take_turns() {
    walk(0.02, 18.0);
    walk(-0.02, 80.0);
}

fn walk(step_m: f64, sun_elevation_deg: f64) {
    let mut cascades = Cascades::default();
    // By cascade: the frame that drew it, and a point with its texel then.
    let mut drawn = [(0, DVec3::ZERO, Vec3::ZERO); MOST_CASCADES as usize];
    let mut kept_count = 0;
    for frame in 0..200 {
        let plan = plan_at(step_m * frame as f64, 0.3 * frame as f64);
        cascades.fit(&plan, sun_at(sun_elevation_deg), DVec3::Z, 512);
        for (cascade, (drawn_in, point, texel)) in cascades.all.iter().zip(&mut drawn) {
            if cascade.is_due() {
                *drawn_in = frame;
                *point = plan.view.eye.with_z(0.0);
                *texel = texel_of(cascade, &plan, *point);
            }
            kept_count += usize::from(!cascade.is_due());
            assert!(frame - *drawn_in < MOST_FRAMES_KEPT);
            assert!(texel_of(cascade, &plan, *point).distance(*texel) < 0.01, "frame {frame}");
        }
        for (column, row) in [0.0, 160.0, 320.0].into_iter().flat_map(|column| (80..180).map(move |row| (column, row)))
        {
            let ray = plan.view.ray(DVec2::new(column, row.into()));
            let from_eye = ray * 1.7 / -ray.z;
            let depth_m = from_eye.dot(plan.view.axes.z_axis);
            let serves = |fitted: &Fitted| (fitted.serves_m[0]..fitted.serves_m[1]).contains(&depth_m);
            let cascade = &cascades.all[cascades.fitted.iter().position(serves).unwrap()];
            let texel = cascade.place_of(from_eye.as_vec3()).xy();
            let is_inside = texel.min_element() >= 1.0 && texel.cmple(cascade.size().as_vec2() - 2.0).all();
            assert!(is_inside, "frame {frame}, pixel {column}, {row}");
        }
    }
    assert!(kept_count > 100 * cascades.all.len(), "{kept_count}");
}

#[test]
fn every_cascade_is_drawn_after_a_turn_a_leap_or_a_move_of_the_sun() {
    for (north_m, heading_deg, elevation_deg) in [(0.0, 2.0, 18.0), (90.0, 0.0, 18.0), (0.0, 0.0, 18.2)] {
        let mut cascades = Cascades::default();
        cascades.fit(&plan_at(0.0, 0.0), sun_at(18.0), DVec3::Z, 512);
        cascades.fit(&plan_at(north_m, heading_deg), sun_at(elevation_deg), DVec3::Z, 512);
        assert!(cascades.all.len() > 3 && cascades.all.iter().all(Cascade::is_due));
    }
}

#[test]
fn every_cascade_is_drawn_for_the_next_piece_of_a_picture_and_after_a_slight_turn_of_a_long_lens() {
    for (fov_deg, shift_px, heading_deg) in [(60.0, 320.0, 0.0), (4.0, 0.0, 0.2)] {
        let mut cascades = Cascades::default();
        for (shift_px, heading_deg) in [(0.0, 0.0), (shift_px, heading_deg)] {
            let mut plan = plan_at(0.0, heading_deg);
            plan.view.lens = Lens::new([320, 180].into(), fov_deg);
            plan.view.lens.principal_px.x += shift_px;
            cascades.fit(&plan, sun_at(18.0), DVec3::Z, 512);
        }
        assert!(cascades.all.len() > 3 && cascades.all.iter().all(Cascade::is_due));
    }
}
