//! A picture, whose arrays go to numpy with no copy.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::job::interruptible;

#[pyclass(module = "tharsis._native")]
pub struct Picture {
    /// Its colours have moved to `color`.
    picture: crate::Picture,
    /// With three bytes a pixel, unless it has alpha.
    color: Vec<u8>,
}

impl Picture {
    pub fn new(mut picture: crate::Picture) -> Self {
        let count = picture.color.len();
        let mut color = std::mem::take(&mut picture.color).into_flattened();
        if !picture.has_alpha() {
            // In place, since fresh memory costs more than the copying. Each alpha is overwritten by the next pixel.
            (0..count).for_each(|pixel| color.copy_within(4 * pixel..4 * pixel + 4, 3 * pixel));
            color.truncate(3 * count);
        }
        Self { picture, color }
    }
}

#[pymethods]
impl Picture {
    #[getter]
    fn size(&self) -> [u32; 2] {
        self.picture.size
    }

    /// Each channel as a flat array, which is empty if it was not asked for. They can be taken once.
    fn take_channels<'py>(&mut self, python: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        use std::mem::take;
        let picture = &mut self.picture;
        let channels = PyDict::new(python);
        channels.set_item("color", take(&mut self.color).into_pyarray(python))?;
        channels.set_item("depth", take(&mut picture.depth).into_pyarray(python))?;
        channels.set_item("normal", take(&mut picture.normal).into_flattened().into_pyarray(python))?;
        channels.set_item("position", take(&mut picture.position).into_flattened().into_pyarray(python))?;
        channels.set_item("label", take(&mut picture.label).into_pyarray(python))?;
        channels.set_item("radiance", take(&mut picture.radiance).into_flattened().into_pyarray(python))?;
        // A sensor's PNG is made from these.
        channels.set_item("counts", picture.counts.clone().into_flattened().into_pyarray(python))?;
        Ok(channels)
    }

    /// As JSON.
    fn camera(&self) -> String {
        serde_json::to_string(&self.picture.camera).expect("it holds only numbers and text")
    }

    /// `rgba` are the colours as Python now has them.
    fn save_png(&self, python: Python, rgba: PyReadonlyArray1<u8>, path: PathBuf) -> PyResult<()> {
        let mut picture = self.picture.clone();
        picture.color = rgba.as_slice()?.as_chunks().0.to_vec();
        interruptible(python, move || picture.save_png(path))
    }
}
