//! Strews features evenly over the ground.
//!
//! Space is cut into cubes, each of which may hold one random point. The points that lie within half a cube of the
//! ground are dropped onto it. That is as dense on every part of a globe, whichever way the ground cuts the cubes.

use glam::{DVec3, IVec3, Vec2};

use super::{Dice, Seed, Site};

/// How one kind of feature is strewn.
pub struct Scatter {
    pub seed: Seed,
    /// The side of a cube.
    pub plot_m: f64,
    /// That a plot has one.
    pub chance: f32,
    /// No feature reaches farther from its centre.
    pub reach_m: f64,
}

pub struct Feature {
    pub centre: DVec3,
    /// Two directions along the ground.
    axes: [DVec3; 2],
    /// For its shape.
    pub dice: Dice,
}

impl Feature {
    /// From an offset in world space to metres along the ground.
    #[inline]
    pub fn on_ground(&self, offset: DVec3) -> Vec2 {
        Vec2::new(offset.dot(self.axes[0]) as f32, offset.dot(self.axes[1]) as f32)
    }
}

impl Scatter {
    /// All that may reach the tile or its parent's samples under it. Every tile gets them in the same order.
    pub fn near(&self, site: &Site) -> Vec<Feature> {
        let [low, high] = site.coarse.bounds;
        let margin_m = self.reach_m + self.plot_m / 2.0;
        let first = ((low - margin_m) / self.plot_m).floor().as_ivec3();
        let last = ((high + margin_m) / self.plot_m).floor().as_ivec3();
        let mut features = Vec::new();
        for z in first.z..=last.z {
            for y in first.y..=last.y {
                features.extend((first.x..=last.x).filter_map(|x| self.in_cube(site, IVec3::new(x, y, z))));
            }
        }
        let is_near = |feature: &Feature| feature.centre.clamp(low, high).distance(feature.centre) <= self.reach_m;
        features.retain(is_near);
        features
    }

    fn in_cube(&self, site: &Site, cube: IVec3) -> Option<Feature> {
        let mut dice = self.seed.at(cube);
        if dice.share() >= self.chance {
            return None;
        }
        let within = DVec3::new(dice.share().into(), dice.share().into(), dice.share().into());
        let point = (cube.as_dvec3() + within) * self.plot_m;
        let height_m = site.shape.radius_m().map_or(point.z, |radius_m| point.length() - radius_m);
        if height_m.abs() >= self.plot_m / 2.0 {
            return None;
        }
        let up = site.up_at(point);
        Some(Feature { centre: point - up * height_m, axes: up.any_orthonormal_pair().into(), dice })
    }
}
