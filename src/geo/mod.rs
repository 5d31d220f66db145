//! Projections and cameras, in f64.
//!
//! *World* space is in metres and right-handed. On a flat plane its axes are east, north and up from the
//! south-west sample. On a globe or a map, z leaves the centre through the north pole and x through longitude 0.
//! *Face* coordinates `uv` run from 0 to 1 across the root of a quadtree.

mod body;
mod bounds;
mod camera;
pub mod cube;
mod edges;
mod ellipsoid;
mod flight;
mod geodesy;
mod georef;
mod graticule;
mod locator;
mod map_fit;
mod moon;
mod node;
mod optics;
pub mod places;
mod range;
mod reproject;
mod sample_box;
mod shape;
mod time;
mod world_shape;

pub use body::{Body, EARTH_RADIUS_M, MOON_RADIUS_M, mars24_sun_latitude_deg};
pub use bounds::{Footprint, Frustum, OrientedBox};
pub use camera::{Lens, Pose, View};
pub use edges::Route;
pub use ellipsoid::{Ellipsoid, frame_under};
#[cfg(feature = "gdal")]
pub use ellipsoid::{WGS84_FLATTENING, WGS84_RADIUS_M};
pub use flight::{Flight, Keyframe};
pub use geodesy::{Course, Geodesy};
#[cfg(feature = "gdal")]
pub use georef::NamedSystem;
pub use georef::{Crs, Georef, is_foot, scale_tangents_of_latitude};
pub use graticule::Graticule;
pub use locator::Locator;
pub use map_fit::TERMS as MAP_TERMS;
pub use moon::earth_from_moon_m;
pub use node::{FacePoint, Node};
pub use optics::Optics;
pub use range::{NO_BOUNDS, range_of, union};
#[cfg(feature = "gdal")]
pub use reproject::is_earth;
pub use sample_box::{SampleBox, position_of};
pub use shape::{Shape, direction_of, east_north_up, lon_lat_of};
pub use time::{DAY_S, HOUR_S, Time};
pub use world_shape::WorldShape;

/// At the equator. Mars is drawn as a sphere of this radius.
pub const MARS_RADIUS_M: f64 = 3_396_190.0;
/// Of the IAU's ellipsoid, on which planetographic latitudes are given.
pub const MARS_POLAR_RADIUS_M: f64 = 3_376_200.0;
