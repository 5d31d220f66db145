//! Decides the terrain's shape and scale from its source, and how any other raster lies on it.

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2, UVec2};

use super::placement::Placement;
use crate::formats;
use crate::formats::{Notes, OVERLAY_REMEDY, Pair, Raster, Step, Values, Vertical, check_same_body, infer_radius_m};
use crate::geo::{Crs, Georef, MARS_RADIUS_M, SampleBox, Shape};
use crate::scene::{Projection, TerrainSettings, TerrainShape};
use crate::support::refuse;
use crate::terrain::store::Manifest;
use crate::terrain::tile::{CELLS, MAX_TILE_LEVEL};

/// A plane has one spacing. Where the ground's differs from that by more than this share, the import says so.
const NOTABLE_STRETCH: f64 = 0.1;
/// Likewise, where rows and columns are further than this from square on the ground.
const NOTABLE_SKEW_DEG: f64 = 3.0;
/// Nearer the poles than this, a map's own axes say better which way is up than the meridians do.
const POLAR_LATITUDE_DEG: f64 = 60.0;

pub struct Layout {
    pub shape: Shape,
    /// Of the source.
    pub size: UVec2,
    pub body_radius_m: Option<f64>,
    pub plane: Option<Plane>,
    pub globe_georef: Option<Georef>,
    /// The terrain's radius, and the one that its source names, which `terrain.radius` may override.
    radii_m: Vec<f64>,
    /// What the source says of its heights.
    pub vertical: Vertical,
}

/// How the source's samples become a plane's.
pub struct Plane {
    /// Samples along the root, a power of two.
    pub span: f64,
    /// From face coordinates to the file's columns and rows.
    pub uv_to_source: DAffine2,
    /// Of the plane's samples, with row 0 in the south.
    pub georef: Option<Georef>,
}

impl Layout {
    /// Also settles what the source left unsaid: its place on a globe, and the metres of its codes.
    pub fn of(source: &mut Raster, terrain: &TerrainSettings, notes: &mut Notes) -> Result<Self> {
        let whole_body = source.georef.as_ref().is_some_and(Georef::covers_globe);
        let on_globe = terrain.shape.map_or(whole_body, |shape| shape == TerrainShape::Globe);
        let is_plain = on_globe && place_on_globe(source, -180.0, notes)?;
        let has_angles = source.georef.as_ref().and_then(Georef::units_per_turn).is_some();
        let mut body_radius_m = terrain.radius.or(source.radius_m());
        if body_radius_m.is_none() && is_plain {
            notes.assumed(format!("radius {MARS_RADIUS_M} m, that of Mars (terrain.radius)"));
            body_radius_m = Some(MARS_RADIUS_M);
        } else if body_radius_m.is_none() && has_angles {
            body_radius_m = Some(infer_radius_m(source, notes)?);
        }
        let radius_m = body_radius_m.unwrap_or(MARS_RADIUS_M);
        let mut layout = Self {
            shape: Shape::Cube { radius_m },
            size: source.size,
            body_radius_m,
            plane: None,
            globe_georef: None,
            radii_m: body_radius_m.into_iter().chain(source.radius_m()).collect(),
            vertical: source.vertical.clone(),
        };
        if on_globe {
            notes.used("terrain.projection");
            if terrain.projection == Some(Projection::Equirectangular) {
                layout.shape = Shape::Equirectangular { radius_m };
            }
            layout.globe_georef = source.georef.clone();
        } else {
            layout.lay_flat(source, terrain, notes)?;
        }
        if let Values::Codes { .. } = source.values {
            let high_m = layout.usual_relief_m();
            notes.assumed(format!(
                "height_range [0, {high_m}] m, in proportion to the terrain's size (terrain.height_range)"
            ));
            formats::apply_height_range(source, [0.0, high_m], notes)?;
        }
        Ok(layout)
    }

    /// That of a store, to lay other rasters over it. Its source's own placement is not kept.
    pub fn of_store(manifest: &Manifest) -> Self {
        let Manifest { shape, size, body_radius_m, .. } = *manifest;
        let span = (f64::from(size.x - 1) / shape.extent_uv().x).round();
        let plane = Plane { span, uv_to_source: DAffine2::IDENTITY, georef: manifest.georef.clone() };
        let globe_georef = manifest.globe_georef.clone();
        let radii_m = body_radius_m.into_iter().chain(manifest.source_grid().radius_m).collect();
        let plane = (!shape.is_globe()).then_some(plane);
        Self {
            shape,
            size,
            body_radius_m,
            plane,
            globe_georef,
            radii_m,
            vertical: Vertical { datum: manifest.datum.clone(), ..Vertical::default() },
        }
    }

    /// Refuses a raster of another body.
    pub fn check_body(&self, raster: &Raster, holds_heights: bool, notes: &mut Notes) -> Result<()> {
        check_same_body(raster, &self.radii_m, holds_heights, notes)
    }

    /// Reports an overlay's step from the ground beneath it, and unless an offset settles that, judges it.
    pub fn check_overlay(
        &self,
        overlay: &Raster,
        step: Option<&Step>,
        is_settled: bool,
        notes: &mut Notes,
    ) -> Result<()> {
        let name = &overlay.name;
        if let Some(Step { median_m, .. }) = step {
            notes.read(format!("{name}: median height difference from what lies beneath is {median_m:+.2} m"));
        }
        if is_settled {
            return Ok(());
        }
        let verticals = [&overlay.vertical, &self.vertical];
        let pair = Pair { names: [name, "the ground beneath it"], verticals, remedy: OVERLAY_REMEDY };
        step.map_or(Ok(()), |step| step.check(&pair, notes))
    }

    /// Chosen by eye, and rounded to one digit.
    fn usual_relief_m(&self) -> f64 {
        let rough_m = match self.shape.radius_m() {
            Some(radius_m) => radius_m / 200.0,
            None => self.shape.extent_m().max_element() / 8.0,
        };
        let decade = 10f64.powf(rough_m.log10().floor());
        let one_digit_m = (rough_m / decade).round() * decade;
        // So that 0.3 does not print as 0.30000000000000004.
        (one_digit_m * 1e6).round() / 1e6
    }

    fn lay_flat(&mut self, source: &mut Raster, terrain: &TerrainSettings, notes: &mut Notes) -> Result<()> {
        let mut signs = DVec2::new(1.0, -1.0);
        let spacing_m = if let Some(georef) = &source.georef {
            let steps_m = georef.ground_steps_m(georef.middle_sample(), self.radius_for(georef))?;
            if !steps_m.is_finite() {
                refuse!("{} lies outside its own coordinate system; name the right one in terrain.crs", source.name);
            }
            signs = axis_signs(georef, steps_m)?;
            let own_m = lengths_of(steps_m);
            notes.read(format!("spacing {:.4} m east and {:.4} m north", own_m.x, own_m.y));
            if terrain.spacing.is_some_and(|given_m| (given_m / own_m.y - 1.0).abs() <= 1e-3) {
                notes.used("terrain.spacing");
            }
            if terrain.shape == Some(TerrainShape::Plane) {
                self.note_distortion(georef, steps_m, &source.name, notes)?;
            }
            own_m
        } else {
            notes.used("terrain.spacing");
            if terrain.spacing.is_none() {
                notes.assumed("spacing 1 m between samples (terrain.spacing)".to_owned());
            }
            DVec2::splat(terrain.spacing.unwrap_or(1.0))
        };
        if spacing_m.min_element() < 1e-5 || spacing_m.max_element() > 1e7 {
            refuse!(
                "{} has an impossible spacing of {spacing_m} m; check its coordinates and terrain.crs",
                source.name
            );
        }

        let cells = source.size - 1;
        let span = f64::from(cells.max_element().next_power_of_two().max(CELLS as u32));
        self.shape = Shape::Plane { root_size_m: spacing_m * span, extent_uv: cells.as_dvec2() / span };
        let far_corner = (1.0 - signs) / 2.0 * cells.as_dvec2();
        let flip = DAffine2::from_mat2_translation(DMat2::from_diagonal(signs), far_corner);
        // Taken from the raster, because a plane's edges do not wrap even where its map does.
        let georef = source.georef.take().map(|own| Georef { sample_to_crs: own.sample_to_crs * flip, ..own });
        self.plane = Some(Plane { span, uv_to_source: flip * DAffine2::from_scale(DVec2::splat(span)), georef });
        Ok(())
    }

    fn note_distortion(&self, georef: &Georef, middle_m: DMat2, name: &str, notes: &mut Notes) -> Result<()> {
        if georef.crs == Crs::Local || georef.covers_globe() {
            return Ok(());
        }
        let skew_deg = (middle_m.x_axis.angle_to(middle_m.y_axis).to_degrees().abs() - 90.0).abs();
        if skew_deg > NOTABLE_SKEW_DEG {
            notes.warn(format!(
                "the rows and columns of {name} are {skew_deg:.0} degrees from square on the ground, and a plane \
                 draws them square; terrain.shape = \"globe\" draws them true"
            ));
        }
        let mut stretch: f64 = 0.0;
        for sample in SampleBox::of_size(georef.size).points(3) {
            let here_m = lengths_of(georef.ground_steps_m(sample, self.radius_for(georef))?);
            stretch = stretch.max((here_m / lengths_of(middle_m) - 1.0).abs().max_element());
        }
        if stretch > NOTABLE_STRETCH {
            notes.warn(format!(
                "a plane draws all of {name} with the spacing at its middle, which is {:.0}% off at an edge; \
                 terrain.shape = \"globe\" draws it true",
                stretch * 100.0
            ));
        }
        Ok(())
    }

    /// Angles take their length from the terrain's body; a map's metres are those of its own.
    fn radius_for(&self, georef: &Georef) -> f64 {
        let own_m = georef.radius_m.filter(|_| georef.units_per_turn().is_none());
        own_m.or(self.body_radius_m).unwrap_or(MARS_RADIUS_M)
    }

    pub fn plane_georef(&self) -> Option<&Georef> {
        self.plane.as_ref()?.georef.as_ref()
    }

    /// Refuses a raster that cannot be placed on this terrain.
    fn georef_of<'a>(&self, raster: &'a Raster) -> Result<&'a Georef> {
        let is_on_a_body = |georef: &Georef| georef.crs != Crs::Local;
        let terrain_on_a_body = if self.plane.is_some() { self.plane_georef().map(is_on_a_body) } else { Some(true) };
        match &raster.georef {
            Some(georef) if Some(is_on_a_body(georef)) == terrain_on_a_body => Ok(georef),
            Some(_) if terrain_on_a_body.is_some() => refuse!(
                "only one of {} and terrain.source names a coordinate system; give the other's in terrain.crs",
                raster.name
            ),
            _ => refuse!(
                "{} and terrain.source must both say where they lie, to be laid over each other; georeference them",
                raster.name
            ),
        }
    }

    /// Of a raster that says where it lies.
    pub fn placement(&self, raster: &Raster) -> Result<Placement> {
        let raster = self.georef_of(raster)?.clone();
        Ok(match &self.plane {
            Some(Plane { span, georef: Some(plane), .. }) => {
                let uv_to_plane = DAffine2::from_scale(DVec2::splat(*span));
                if plane.crs == raster.crs
                    && plane.planetographic == raster.planetographic
                    && plane.units_per_turn().is_none()
                {
                    Placement::Affine(raster.sample_to_crs.inverse() * plane.sample_to_crs * uv_to_plane)
                } else {
                    Placement::OnPlane { uv_to_plane, plane: plane.clone(), raster }
                }
            }
            _ => Placement::OnGlobe { raster },
        })
    }

    /// Whether a picture's own coordinates can place it. Otherwise it is stretched over the plane.
    pub fn can_place(&self, picture: &Raster) -> bool {
        picture.georef.is_some() && (self.plane.is_none() || self.plane_georef().is_some())
    }

    /// Over the whole of a plane: a pixel for each sample, or else edge to edge. Also returns the pixels across a root.
    pub fn stretch(&self, picture: &mut Raster, notes: &mut Notes) -> (Placement, DVec2) {
        if picture.georef.take().is_some() {
            let name = &picture.name;
            notes.inferred(format!("that {name} covers the terrain, since terrain.source does not say where it lies"));
        }
        let on_samples = picture.size == self.size;
        let margin = if on_samples { 0.0 } else { 0.5 };
        let span = picture.size.as_dvec2() - 1.0 + 2.0 * margin;
        let pixels_per_uv = span / self.shape.extent_uv();
        let north_up = DMat2::from_diagonal(pixels_per_uv * DVec2::new(1.0, -1.0));
        let uv_to_picture = DAffine2::from_mat2_translation(north_up, DVec2::new(-margin, span.y - margin));
        (Placement::Affine(uv_to_picture), pixels_per_uv)
    }

    /// Metres between a raster's samples, as far as they hold detail.
    pub fn spacing_m(&self, raster: &Raster) -> Result<DVec2> {
        let georef = self.georef_of(raster)?;
        let radius_m = self.radius_for(georef);
        // Columns of angles crowd towards the poles without holding more.
        if let Some(turn) = georef.units_per_turn().filter(|_| self.plane.is_none()) {
            return Ok(georef.step() * (360.0 / turn) * radius_m.to_radians());
        }
        let spacing_m = georef.spacing_m(radius_m)?;
        if !spacing_m.is_finite() {
            refuse!("{} lies outside its own coordinate system; name the right one in terrain.crs", raster.name);
        }
        Ok(spacing_m)
    }

    /// Down the columns of a tile level.
    pub fn cell_size_m(&self, tile_level: u8) -> f64 {
        self.shape.root_size_m().y / f64::from((CELLS as u32) << tile_level)
    }
}

/// The first level that has at least so many samples across a root, or all but 0.7% of them.
pub fn level_with(samples_across: DVec2) -> u8 {
    let halvings = (samples_across.max_element() / CELLS as f64).log2();
    (halvings - 0.01).ceil().clamp(0.0, MAX_TILE_LEVEL.into()) as u8
}

fn lengths_of(steps: DMat2) -> DVec2 {
    DVec2::new(steps.x_axis.length(), steps.y_axis.length())
}

/// Whether columns and rows run with the plane's east and north (1) or against them (-1), so that it is no mirror
/// image of the ground.
fn axis_signs(georef: &Georef, steps_m: DMat2) -> Result<DVec2> {
    let mut middle = [georef.middle_sample()];
    georef.to_lon_lat(&mut middle)?;
    let is_polar = georef.units_per_turn().is_none() && middle[0].y.abs() > POLAR_LATITUDE_DEG;
    let along_row = if is_polar { georef.sample_to_crs.x_axis } else { steps_m.x_axis };
    let east = if along_row.x < 0.0 { -1.0 } else { 1.0 };
    Ok(DVec2::new(east, east * steps_m.determinant().signum()))
}

/// Takes a raster that does not say where it lies to show the whole globe. Returns whether it was such a one.
pub fn place_on_globe(raster: &mut Raster, west_deg: f64, notes: &mut Notes) -> Result<bool> {
    if raster.georef.as_ref().is_some_and(|georef| georef.crs != Crs::Local) {
        return Ok(false);
    }
    let name = &raster.name;
    let UVec2 { x: columns, y: rows } = raster.size;
    let is_two_to_one = columns.abs_diff(2 * rows) <= 1;
    if let Some(georef) = &mut raster.georef {
        let in_degrees = Georef { crs: Crs::Degrees, ..georef.clone() };
        if in_degrees.covers_globe() && in_degrees.fits_degrees() {
            notes.inferred(format!("that the coordinates of {name} are degrees, since they then cover the globe"));
            *georef = in_degrees;
            return Ok(false);
        }
        let only_counts_samples = georef.step() == DVec2::ONE && georef.sample_to_crs.translation.x.abs() <= 1.0;
        if !only_counts_samples || !is_two_to_one {
            refuse!("{name} names no coordinate system, so it has no place on a globe; give it in terrain.crs");
        }
    }
    if !is_two_to_one {
        refuse!(
            "{name} is {columns} x {rows} and does not say where it lies; \
             a plain map of a globe is twice as wide as high"
        );
    }
    notes.assumed(format!("{name} covers the globe eastward from longitude {west_deg}, north up"));
    raster.georef = Some(Georef::whole_globe(raster.size, west_deg));
    Ok(true)
}
