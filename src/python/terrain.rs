//! A terrain, with the renderer that it opens at its first picture. Settings and cameras come as JSON objects.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::{brief, interruptible};
use super::picture::Picture;
use super::studies;
use crate::support::lock;
use crate::{Camera, Error, HeightArray, Offscreen, Ray, Settings, Surface};

/// Finding up to this many measured heights takes less time than starting a thread.
const MOST_BRIEF_POINTS: usize = 64;

type Numbers<'py> = PyReadonlyArray1<'py, f64>;
type Answer<'py> = PyResult<Bound<'py, PyArray1<f64>>>;

#[pyclass(frozen, module = "tharsis._native")]
pub struct Terrain {
    terrain: crate::Terrain,
    drawing: Arc<Mutex<Option<Drawing>>>,
}

struct Drawing {
    offscreen: Offscreen,
    /// The settings that the last picture added to the terrain's, as JSON.
    settings: String,
}

#[pymethods]
impl Terrain {
    #[staticmethod]
    fn open(python: Python, source: PathBuf, settings: &str, cache: Option<PathBuf>) -> PyResult<Self> {
        let settings = settings_of(settings, cache)?;
        interruptible(python, move || crate::Terrain::open(source, &settings).map(Self::new))
    }

    #[staticmethod]
    fn from_array(
        python: Python,
        heights: PyReadonlyArray1<f32>,
        size: [u32; 2],
        transform: Option<[f64; 6]>,
        settings: &str,
        cache: Option<PathBuf>,
    ) -> PyResult<Self> {
        let array = HeightArray { heights: heights.as_slice()?.to_vec(), size, transform };
        let settings = settings_of(settings, cache)?;
        interruptible(python, move || crate::Terrain::from_array(array, &settings).map(Self::new))
    }

    /// As JSON.
    fn info(&self, python: Python) -> PyResult<String> {
        let terrain = self.terrain.clone();
        interruptible(python, move || Ok(studies::info(&terrain)?))
    }

    fn heights<'py>(&self, python: Python<'py>, points: Numbers, drawn: bool) -> Answer<'py> {
        let points: Vec<[f64; 2]> = rows_of(&points)?;
        let is_brief = points.len() <= MOST_BRIEF_POINTS && !drawn && self.terrain.is_local();
        let terrain = self.terrain.clone();
        let job = move || terrain.heights(&points, surface(drawn));
        Ok(if is_brief { brief(python, job) } else { interruptible(python, job) }?.into_pyarray(python))
    }

    fn normals<'py>(&self, python: Python<'py>, points: Numbers, drawn: bool) -> Answer<'py> {
        let points = rows_of(&points)?;
        self.numbers(python, move |terrain| Ok(terrain.normals(&points, surface(drawn))?.into_flattened()))
    }

    /// Each ray is six numbers, and each answer a distance and a position.
    fn rays<'py>(&self, python: Python<'py>, rays: Numbers, drawn: bool) -> Answer<'py> {
        let ray =
            |[x, y, height, east, north, up]: [f64; 6]| Ray { origin: [x, y, height], direction: [east, north, up] };
        let rays: Vec<Ray> = rows_of(&rays)?.into_iter().map(ray).collect();
        let numbers_of = |hit: Option<crate::Hit>| match hit {
            Some(crate::Hit { distance, position: [x, y, height] }) => [distance, x, y, height],
            None => [f64::INFINITY, f64::NAN, f64::NAN, f64::NAN],
        };
        self.numbers(python, move |terrain| {
            Ok(terrain.rays(&rays, surface(drawn))?.into_iter().flat_map(numbers_of).collect())
        })
    }

    fn patch<'py>(
        &self,
        python: Python<'py>,
        centre: [f64; 2],
        spacing: f64,
        size: [u32; 2],
        drawn: bool,
    ) -> Answer<'py> {
        self.numbers(python, move |terrain| terrain.patch(centre, spacing, size, surface(drawn)))
    }

    /// Each station is a distance, a point and a height.
    fn profile<'py>(&self, python: Python<'py>, corners: Numbers, step: Option<f64>) -> Answer<'py> {
        let corners = rows_of(&corners)?;
        self.numbers(python, move |terrain| Ok(studies::profile(terrain, &corners, step)?))
    }

    /// Returns a JSON list, with an object for each polygon.
    fn measure(
        &self,
        python: Python,
        corners: Numbers,
        within: Option<PathBuf>,
        base: Option<f64>,
        against: Option<PathBuf>,
    ) -> PyResult<String> {
        let corners = rows_of(&corners)?;
        let terrain = self.terrain.clone();
        interruptible(python, move || {
            Ok(terrain.writing(|| studies::measure(&terrain, &corners, within.as_deref(), base, against.as_deref()))?)
        })
    }

    /// Takes the options of `tharsis export`.
    fn export(&self, python: Python, options: Vec<std::ffi::OsString>) -> PyResult<String> {
        let terrain = self.terrain.clone();
        interruptible(python, move || Ok(terrain.writing(|| studies::export(&terrain, options))?))
    }

    fn render(
        &self,
        python: Python,
        keys: &str,
        size: Option<[u32; 2]>,
        time: Option<f64>,
        channels: Vec<String>,
        settings: String,
    ) -> PyResult<Picture> {
        let mut camera = Camera::new();
        for (key, value) in entries_of(keys)? {
            camera = camera.set(&key, value);
        }
        if let Some(size) = size {
            camera = camera.size(size);
        }
        if let Some(time) = time {
            camera = camera.time(time);
        }
        let channels = channels.iter().map(|name| name.parse()).collect::<Result<Vec<_>, Error>>()?;
        let terrain = self.terrain.clone();
        let drawing = self.drawing.clone();
        interruptible(python, move || {
            let mut drawing = lock(&drawing);
            if drawing.as_ref().is_none_or(|drawing| drawing.settings != settings) {
                let changed = terrain.with(&settings_of(&settings, None)?)?;
                let mut offscreen = match drawing.take() {
                    Some(old) => old.offscreen,
                    None => Offscreen::new(&changed)?,
                };
                offscreen.configure(&changed);
                *drawing = Some(Drawing { offscreen, settings });
            }
            drawing.as_mut().expect("it was just made").offscreen.render(&camera, &channels).map(Picture::new)
        })
    }
}

impl Terrain {
    fn new(terrain: crate::Terrain) -> Self {
        Self { terrain, drawing: Arc::default() }
    }

    fn numbers<'py>(
        &self,
        python: Python<'py>,
        job: impl FnOnce(&crate::Terrain) -> Result<Vec<f64>, Error> + Send + 'static,
    ) -> Answer<'py> {
        let terrain = self.terrain.clone();
        Ok(interruptible(python, move || job(&terrain))?.into_pyarray(python))
    }
}

fn surface(drawn: bool) -> Surface {
    if drawn { Surface::Drawn } else { Surface::Measured }
}

/// A copy, since another thread may change the array once the GIL is released.
fn rows_of<const WIDTH: usize>(numbers: &Numbers) -> PyResult<Vec<[f64; WIDTH]>> {
    Ok(numbers.as_slice()?.as_chunks().0.to_vec())
}

fn entries_of(json: &str) -> Result<serde_json::Map<String, serde_json::Value>, Error> {
    serde_json::from_str(json).map_err(|error| Error::Input(format!("a setting is not a plain value: {error}")))
}

fn settings_of(json: &str, cache: Option<PathBuf>) -> Result<Settings, Error> {
    let mut settings = Settings::new();
    for (key, value) in entries_of(json)? {
        settings = settings.set(&key, value);
    }
    if let Some(folder) = cache {
        settings = settings.cache_folder(folder);
    }
    Ok(settings)
}
