//! The native half of `smelta.scipy.ndimage`.

mod filters;
mod interpolation;
mod measurements;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    interpolation::register(module)?;
    measurements::register(module)?;
    filters::register(module)?;
    Ok(())
}
