//! Pictures read back, and the camera that interface-level arithmetic gives for them.

use std::path::Path;

use glam::{DMat3, DVec2, DVec3};

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub position: DVec3,
    pub heading: f64,
    pub pitch: f64,
    /// Of the globe, if it is one.
    pub radius: Option<f64>,
}

impl Camera {
    pub fn new(position: [f64; 3], heading: f64, pitch: f64) -> Self {
        Self { position: position.into(), heading, pitch, radius: None }
    }

    pub fn on_globe(self, radius: f64) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// The option that flies through the cameras, a second apart.
    pub fn path(cameras: &[Self]) -> String {
        let pose = |(time, Self { position, heading, pitch, .. }): (usize, &Self)| {
            format!("{{time={time},position={:?},heading={heading:?},pitch={pitch:?}}}", position.to_array())
        };
        format!("--set 'path=[{}]'", cameras.iter().enumerate().map(pose).collect::<Vec<_>>().join(","))
    }

    pub fn to_world(self, position: DVec3) -> DVec3 {
        let Some(radius) = self.radius else { return position };
        let lon = position.x.to_radians();
        let lat = position.y.to_radians();
        DVec3::new(lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()) * (radius + position.z)
    }

    pub fn to_position(self, world: DVec3) -> DVec3 {
        let Some(radius) = self.radius else { return world };
        let lon = world.y.atan2(world.x).to_degrees();
        let lat = (world.z / world.length()).asin().to_degrees();
        DVec3::new(lon, lat, world.length() - radius)
    }

    /// Columns right, down and forward.
    fn axes(self) -> DMat3 {
        let heading = self.heading.to_radians();
        let pitch = self.pitch.to_radians();
        let lon = self.position.x.to_radians();
        let (east, up) = match self.radius {
            Some(_) => (DVec3::new(-lon.sin(), lon.cos(), 0.0), self.to_world(self.position).normalize()),
            None => (DVec3::X, DVec3::Z),
        };
        let ahead = up.cross(east) * heading.cos() + east * heading.sin();
        let right = ahead.cross(up);
        let forward = ahead * pitch.cos() + up * pitch.sin();
        DMat3::from_cols(right, forward.cross(right), forward)
    }
}

impl std::fmt::Display for Camera {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&Self::path(&[*self]))
    }
}

/// Drawn with the default field of view.
pub struct Frame {
    pub image: image::RgbImage,
    pub distances: Vec<f32>,
}

impl Frame {
    pub fn read(picture: &Path, distances: Option<&Path>) -> Self {
        let image = image::open(picture).unwrap().into_rgb8();
        let distances = distances.map_or_else(Vec::new, |path| {
            let file = npyz::NpyFile::new(std::fs::File::open(path).unwrap()).unwrap();
            assert_eq!(file.shape(), [u64::from(image.height()), u64::from(image.width())]);
            file.into_vec().unwrap()
        });
        Self { image, distances }
    }

    fn middle_and_focal(&self) -> (DVec2, f64) {
        let middle = DVec2::new(self.image.width().into(), self.image.height().into()) / 2.0;
        (middle, middle.y / 30f64.to_radians().tan())
    }

    /// Where a point, given as coordinates and height, should appear.
    pub fn project(&self, camera: Camera, position: DVec3) -> DVec2 {
        let (middle, focal) = self.middle_and_focal();
        let from_eye = camera.to_world(position) - camera.to_world(camera.position);
        let local = camera.axes().transpose() * from_eye;
        middle + local.truncate() / local.z * focal
    }

    fn index(&self, pixel: DVec2) -> usize {
        pixel.y as usize * self.image.width() as usize + pixel.x as usize
    }

    /// The coordinates and height of what a pixel shows.
    pub fn seen(&self, camera: Camera, pixel: DVec2) -> DVec3 {
        let (middle, focal) = self.middle_and_focal();
        let ray = camera.axes() * (pixel.floor() + 0.5 - middle).extend(focal).normalize();
        camera.to_position(camera.to_world(camera.position) + ray * f64::from(self.distances[self.index(pixel)]))
    }

    pub fn pixels(&self) -> impl Iterator<Item = DVec2> {
        self.image.enumerate_pixels().map(|(x, y, _)| DVec2::new(x.into(), y.into()) + 0.5)
    }

    pub fn ground_pixels(&self) -> impl Iterator<Item = DVec2> {
        self.pixels().filter(|&pixel| self.distances[self.index(pixel)].is_finite())
    }

    pub fn color(&self, pixel: DVec2) -> DVec3 {
        self.image.get_pixel(pixel.x as u32, pixel.y as u32).0.map(f64::from).into()
    }

    /// The most that any channel changes from a pixel to the next, across or down.
    pub fn largest_color_step(&self) -> f64 {
        let mut largest = 0.0f64;
        for pixel in self.pixels() {
            for way in [DVec2::X, DVec2::Y] {
                // On the first row and column, this is the pixel itself.
                let before = (pixel - way).abs();
                let step = (self.color(pixel) - self.color(before)).abs().max_element();
                largest = largest.max(step);
            }
        }
        largest
    }

    pub fn sky_pixels(&self) -> usize {
        self.distances.iter().filter(|distance| distance.is_infinite()).count()
    }

    /// The 99th percentile of how far pixels move when they are put on the true height.
    pub fn p99_error(&self, camera: Camera, height: impl Fn(DVec2) -> f64) -> f64 {
        let error = |pixel| {
            let at = self.seen(camera, pixel).truncate();
            self.project(camera, at.extend(height(at))).distance(pixel)
        };
        let mut errors: Vec<f64> = self.ground_pixels().map(error).collect();
        errors.sort_by(f64::total_cmp);
        errors[errors.len() * 99 / 100]
    }

    /// Pixels in which some channel differs by more than `codes`.
    pub fn differing(&self, other: &Self, codes: f64) -> usize {
        assert_eq!(self.image.dimensions(), other.image.dimensions());
        self.pixels().filter(|&pixel| (self.color(pixel) - other.color(pixel)).abs().max_element() > codes).count()
    }
}
