//! The skyline round one place, as a table and as a chart with the sun's track.

use std::io::Write;

use anyhow::Result;
use glam::{DMat3, DVec2, DVec3};
use rayon::prelude::*;

use super::observer::Observer;
use super::relief::Relief;
use super::sky::{Period, Sky, SkyTarget};
use super::tracer::{Crest, STEEPEST, Sight, Tracer};
use crate::geo::{DAY_S, Ellipsoid, Time, direction_of, east_north_up, lon_lat_of};
use crate::support::Progress;
use crate::tools::chart::{Axis, COLORS, Chart};

/// A day's track has so many points.
const TRACK_POINTS: usize = 288;
/// Where the scene gives no time, the seasons are those of the year that starts here.
const USUAL_YEAR: &str = "2030-01-01T00:00:00Z";

pub struct Skyline {
    /// In the coordinates that users give.
    point: DVec2,
    observer: Observer,
    /// Columns east, north and up.
    frame: DMat3,
    /// For each degree from true north. `None` where there is no data that way, or a void might stand higher.
    crests: Vec<Option<SkylinePoint>>,
}

#[derive(Clone, Copy)]
struct SkylinePoint {
    elevation_deg: f64,
    /// Over the ground, at height 0.
    distance_m: f64,
}

impl Skyline {
    /// `refraction` is the share of the body's curve that air takes away.
    pub fn at(relief: &Relief, point: DVec2, eye_m: f64, refraction: f64) -> Result<Self> {
        let observer = Observer::at(relief.world, point, eye_m)?;
        let up = observer.plumb.up;
        let east = if relief.body.is_some() { east_north_up(point).x_axis } else { DVec3::X };
        let frame = DMat3::from_cols(east, up.cross(east), up);
        let look = |tracer: &mut Tracer, azimuth_deg: u32| {
            let ahead = frame * direction_of(DVec2::new(90.0 - f64::from(azimuth_deg), 0.0));
            let mut sight = Sight::new(&observer, ahead);
            sight.lift = refraction * relief.curvature() / 2.0;
            let Some(Crest { slope, ahead_m }) = tracer.crest(&sight, -STEEPEST..STEEPEST)? else { return Ok(None) };
            let on_crest = observer.eye() + (ahead + up * (slope - sight.lift * ahead_m)) * ahead_m;
            let over_ground_m = |body: Ellipsoid| {
                relief.world.geodesy().course(point, body.lon_lat_at(body.normal_and_height_m(on_crest).0)).length_m
            };
            let found = SkylinePoint {
                elevation_deg: slope.atan().to_degrees(),
                distance_m: relief.body.map_or(ahead_m, over_ground_m),
            };
            Ok(tracer.void_over(&sight, slope..slope)?.is_none().then_some(found))
        };
        let progress = Progress::new("tracing");
        progress.add_work(360);
        let crests = (0..360).into_par_iter().map_init(|| Tracer::new(relief), look);
        let crests = crests.map(|crest| progress.advance(1).map_err(Into::into).and(crest));
        let crests = crests.collect::<Result<_>>()?;
        progress.finish();
        relief.world.source.check_unchanged()?;
        Ok(Self { point, observer, frame, crests })
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "azimuth_deg,elevation_deg,distance_m")?;
        for (azimuth_deg, crest) in self.crests.iter().enumerate() {
            match crest {
                Some(crest) => writeln!(out, "{azimuth_deg},{:.5},{:.2}", crest.elevation_deg, crest.distance_m)?,
                None => writeln!(out, "{azimuth_deg},,")?,
            }
        }
        Ok(())
    }

    /// One line on the highest and the lowest of it.
    pub fn summary(&self) -> String {
        let known =
            || self.crests.iter().enumerate().filter_map(|(azimuth, crest)| Some((azimuth, (*crest)?.elevation_deg)));
        let order = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
        let Some((lowest, highest)) = known().min_by(order).zip(known().max_by(order)) else {
            return "The skyline is not known on any bearing.".to_owned();
        };
        let unknown = match self.crests.len() - known().count() {
            0 => String::new(),
            count => format!(" It is not known on {count} bearings."),
        };
        let text =
            |(azimuth_deg, elevation_deg): (usize, f64)| format!("{elevation_deg:.2}\u{b0} at {azimuth_deg}\u{b0}");
        format!("The skyline runs from {} to {}.{unknown}", text(lowest), text(highest))
    }

    /// With the target's track during `period`, or else on the day of `time` and on the two days that bound its year.
    pub fn svg(&self, sky: Option<Sky>, period: Option<Period>, time: Option<Time>) -> String {
        let tracks = sky.map_or_else(Vec::new, |sky| self.tracks(sky, period, time));
        let skyline: Vec<DVec2> = (0..=360)
            .map(|azimuth| {
                DVec2::new(azimuth as f64, self.crests[azimuth % 360].map_or(f64::NAN, |crest| crest.elevation_deg))
            })
            .collect();
        let ground_deg = skyline.iter().map(|point| point.y);
        let low_deg = ground_deg.clone().fold(0.0, f64::min);
        let sky_deg = tracks.iter().flat_map(|(_, track)| track).map(|point| point.y);
        let high_deg = ground_deg.chain(sky_deg.clone()).fold(0.0, f64::max);
        // Near a pole, a track that stays a little under the skyline is worth seeing.
        let low_deg = sky_deg.fold(low_deg, f64::min).max(low_deg - 0.25 * (high_deg - low_deg).min(10.0));
        let azimuths = Axis::stepped("Azimuth (degrees from true north)", 0.0, 360.0, 45.0);
        let mut chart = Chart::new(azimuths, Axis::linear("Elevation (degrees)", low_deg, high_deg));
        for run in skyline.split(|point| point.is_nan()).filter(|run| !run.is_empty()) {
            chart.fill_under(run, "#b9b2a7");
            chart.line(run.iter().copied(), "black");
        }
        let DVec2 { x, y } = self.point;
        chart.caption(&format!("From {} m over {x}, {y}. {}", self.observer.eye_m, self.summary()), "black");
        for ((name, track), color) in tracks.iter().zip([COLORS[1], COLORS[0], COLORS[2]]) {
            let is_joined = |a: &DVec2, b: &DVec2| (a.x - b.x).abs() < 180.0 && a.y.max(b.y) >= chart.lowest_y();
            let runs: Vec<&[DVec2]> = track.chunk_by(is_joined).filter(|run| run.len() > 1).collect();
            runs.into_iter().for_each(|run| chart.line(run.iter().copied(), color));
            chart.caption(name, color);
        }
        chart.into_svg()
    }

    /// Each with its caption, as azimuths and elevations.
    fn tracks(&self, sky: Sky, period: Option<Period>, time: Option<Time>) -> Vec<(String, Vec<DVec2>)> {
        let name = if sky.target == SkyTarget::Sun { "The sun" } else { "Earth" };
        let seen = |time| {
            let angles = lon_lat_of(self.frame.transpose() * (sky.position_at(time) - self.observer.eye()));
            angles.with_x((90.0 - angles.x).rem_euclid(360.0))
        };
        if let Some(period) = period {
            let end = period.start.after(period.count as f64 * period.step_s);
            return vec![(format!("{name} from {} to {end}", period.start), period.times().map(seen).collect())];
        }
        let [day_s, year_s] = sky.body.day_and_year().expect("its body is known").map(|days| days * DAY_S);
        let day_around = |middle: Time| {
            let period = Period {
                start: middle.after(-day_s / 2.0),
                step_s: day_s / TRACK_POINTS as f64,
                count: TRACK_POINTS + 1,
            };
            period.times().map(seen).collect()
        };
        let mut tracks: Vec<_> =
            time.iter().map(|&time| (format!("{name} on the day round {time}"), day_around(time))).collect();
        let start = time.unwrap_or_else(|| USUAL_YEAR.parse().expect("it is a time"));
        let mut days: Vec<Time> = Period { start, step_s: DAY_S, count: (year_s / DAY_S) as usize }.times().collect();
        days.sort_by_cached_key(|&day| (sky.position_at(day).normalize().z * 1e9) as i64);
        for (day, way) in [(days[days.len() - 1], "north"), (days[0], "south")] {
            tracks.push((format!("{name} furthest {way} in the year, round {day}"), day_around(day)));
        }
        tracks
    }
}
