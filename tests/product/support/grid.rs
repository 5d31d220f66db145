//! Generated heights, and the files that hold them.

use glam::DVec2;

use super::Lab;

/// The same numbers on every run, from a seed.
pub struct Random(pub u64);

impl Random {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 =
            (self.0 ^ self.0 >> 29).wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + (high - low) * (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// Whether a point of the unit square, with y up, lies on a letter F.
pub fn letter_f(x: f64, y: f64) -> bool {
    let within = |left, right, bottom, top| (left..right).contains(&x) && (bottom..top).contains(&y);
    within(0.2, 0.4, 0.1, 0.9) || within(0.2, 0.8, 0.7, 0.9) || within(0.2, 0.6, 0.4, 0.6)
}

struct Wave {
    radians_per_sample: DVec2,
    phase: f64,
}

impl Wave {
    fn height(&self, at: DVec2, slope: f64) -> f64 {
        let amplitude = slope / self.radians_per_sample.length();
        amplitude * (self.radians_per_sample.dot(at) + self.phase).sin()
    }
}

/// Row 0 is north, as in a file.
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    pub values: Vec<f64>,
}

impl Grid {
    /// `value` gets samples east and north of the south-west one.
    pub fn new(columns: usize, rows: usize, mut value: impl FnMut(f64, f64) -> f64) -> Self {
        let mut values = Vec::with_capacity(columns * rows);
        for north in (0..rows).rev() {
            for east in 0..columns {
                values.push(value(east as f64, north as f64));
            }
        }
        Self { columns, rows, values }
    }

    pub fn level(side: usize, height: f64) -> Self {
        Self::new(side, side, |_, _| height)
    }

    /// Cell-centred, from 180 W. `value` gets longitude and latitude.
    pub fn globe(rows: usize, mut value: impl FnMut(f64, f64) -> f64) -> Self {
        Self::new(2 * rows, rows, |x, y| {
            value((x + 0.5) * 180.0 / rows as f64 - 180.0, (y + 0.5) * 180.0 / rows as f64 - 90.0)
        })
    }

    /// Waves in random directions, each `slope` steep, from as long as the map down to three samples.
    pub fn fractal(side: usize, seed: u64, slope: f64) -> Self {
        let mut random = Random(seed);
        let mut waves = Vec::new();
        for index in 0..48 {
            let direction = DVec2::from_angle(random.between(0.0, 6.3));
            let phase = random.between(0.0, 6.3);
            // From 2 radians a sample down to 6 radians across the map, in equal ratios.
            let frequency_share = (6.0 / 2.0 / side as f64).powf(f64::from(index) / 47.0);
            waves.push(Wave { radians_per_sample: direction * 2.0 * frequency_share, phase });
        }
        Self::new(side, side, |x, y| waves.iter().map(|wave| wave.height(DVec2::new(x, y), slope)).sum())
    }

    /// Bilinear, in samples east and north.
    pub fn at(&self, point: DVec2) -> f64 {
        let cell = point.floor().clamp(DVec2::ZERO, DVec2::new(self.columns as f64, self.rows as f64) - 2.0);
        let share = point - cell;
        let row = self.rows - 1 - cell.y as usize;
        let first = row * self.columns + cell.x as usize;
        let along = |at: usize| self.values[at] * (1.0 - share.x) + self.values[at + 1] * share.x;
        along(first) * (1.0 - share.y) + along(first - self.columns) * share.y
    }

    pub fn r16(&self) -> Vec<u8> {
        self.values.iter().flat_map(|value| (value.round() as u16).to_le_bytes()).collect()
    }

    pub fn r32(&self) -> Vec<u8> {
        self.values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()
    }

    /// In the format that the name's extension gives; the values are codes where that has no floats.
    pub fn save(&self, lab: &Lab, name: &str) {
        match name.rsplit('.').next().unwrap().to_lowercase().as_str() {
            "r16" | "raw" => lab.write(name, self.r16()),
            "r32" => lab.write(name, self.r32()),
            "csv" => {
                let line = |row: &[f64]| row.iter().map(f64::to_string).collect::<Vec<_>>().join(",") + "\n";
                lab.write(name, self.values.chunks(self.columns).map(line).collect::<String>());
            }
            _ => {
                let codes = self.values.iter().map(|value| value.round() as u16).collect();
                let image = image::ImageBuffer::<image::Luma<u16>, Vec<u16>>::from_vec(
                    self.columns as u32,
                    self.rows as u32,
                    codes,
                );
                image.unwrap().save(lab.path(name)).unwrap();
            }
        }
    }

    /// As a GeoTIFF with square cells, and this point of the map at its centre.
    #[cfg(feature = "gdal")]
    pub fn place(&self, lab: &Lab, name: &str, crs: &str, [x, y]: [f64; 2], cell: f64) {
        let [half_x, half_y] = [self.columns, self.rows].map(|count| count as f64 * cell / 2.0);
        let corners = format!("{} {} {} {}", x - half_x, y + half_y, x + half_x, y - half_y);
        self.translate(lab, name, &format!("-a_srs '{crs}' -a_ullr {corners}"));
    }

    /// The first band of a raster, with NaN for its nodata.
    #[cfg(feature = "gdal")]
    pub fn read(lab: &Lab, name: &str) -> Self {
        let dataset = gdal::Dataset::open(lab.path(name)).unwrap();
        let band = dataset.rasterband(1).unwrap();
        let ((columns, rows), values) = band.read_band_as::<f64>().unwrap().into_shape_and_vec();
        let value_or_void = |value| if Some(value) == band.no_data_value() { f64::NAN } else { value };
        Self { columns, rows, values: values.into_iter().map(value_or_void).collect() }
    }

    /// Each value with its place, in samples east and north.
    #[cfg(feature = "gdal")]
    pub fn samples(&self) -> impl Iterator<Item = (DVec2, f64)> {
        let place = |index| DVec2::new((index % self.columns) as f64, (self.rows - 1 - index / self.columns) as f64);
        self.values.iter().enumerate().map(move |(index, &value)| (place(index), value))
    }

    /// Has `gdal_translate` write it.
    #[cfg(feature = "gdal")]
    pub fn translate(&self, lab: &Lab, name: &str, options: &str) {
        lab.write("grid.bin", self.r32());
        lab.write(
            "grid.hdr",
            format!(
                "ENVI\nsamples = {}\nlines = {}\nbands = 1\ndata type = 4\nbyte order = 0\n",
                self.columns, self.rows
            ),
        );
        lab.ok(&format!("gdal_translate -q {options} grid.bin {name}"));
    }
}
