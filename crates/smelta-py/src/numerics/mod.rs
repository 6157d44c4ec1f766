//! NumPy's numerical functions, with its signatures. The `smelta` crate does the work.

mod calculus;
mod einsum;
mod histograms;
mod matrices;
mod nan;
mod padding;
mod polynomials;
mod quantiles;
mod signals;
mod statistics;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    calculus::register(module)?;
    einsum::register(module)?;
    histograms::register(module)?;
    matrices::register(module)?;
    nan::register(module)?;
    padding::register(module)?;
    polynomials::register(module)?;
    quantiles::register(module)?;
    signals::register(module)?;
    statistics::register(module)
}
