//! Filters and morphology. Each function serves a family, whose member it is given by name.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use smelta::ndimage::{self, BinaryOptions, FilterOptions, Footprint, Gaussian, Mode, Structure};
use smelta::{Array, DType, Device, ErrorKind};

use crate::array::PyArray;
use crate::array_like::{ArrayLike, value_on};
use crate::device;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::gil::released;

type Object<'py> = Bound<'py, PyAny>;

/// The modes, the two parts of `cval`, the origins, the axes and the result's type.
#[derive(FromPyObject)]
struct Settings(Vec<String>, (f64, f64), Vec<isize>, Vec<isize>, Option<PyDType>);

impl Settings {
    fn options(self) -> Result<FilterOptions> {
        let Self(modes, (real, imaginary), origins, axes, dtype) = self;
        let mode = |name: &String| match name.as_str() {
            "reflect" | "grid-mirror" => Ok(Mode::Reflect),
            "mirror" => Ok(Mode::Mirror),
            "nearest" => Ok(Mode::Nearest),
            "wrap" | "grid-wrap" => Ok(Mode::Wrap),
            "constant" | "grid-constant" => Ok(Mode::Constant(real)),
            _ => Err(PyRuntimeError::new_err(format!("boundary mode not supported: {name:?}"))),
        };
        let options = FilterOptions::default().modes(&modes.iter().map(mode).collect::<PyResult<Vec<_>>>()?);
        Ok(options.origins(&origins).axes(&axes[..]).dtype(dtype.map(|dtype| dtype.0)).imaginary_constant(imaginary))
    }
}

/// SciPy's filters raise `RuntimeError` for a window that doesn't suit the array.
fn filtered(py: Python, filter: impl FnOnce() -> smelta::Result<Array> + Send) -> Result<PyArray> {
    match released(py, filter) {
        Err(error) if error.kind() == ErrorKind::Shape => Err(PyRuntimeError::new_err(error.to_string()).into()),
        outcome => Ok(outcome?.into()),
    }
}

/// The host reads a window's weights, so those that are there already stay.
fn window(object: Option<&Object>) -> Result<Option<Array>> {
    object.map(|object| value_on(object, &Device::cpu())).transpose()
}

#[pyfunction]
fn _ndimage_correlate(name: &str, x: ArrayLike, weights: &Object, settings: Settings) -> Result<PyArray> {
    let (py, axis, weights) = (x.py(), settings.3.first().copied().unwrap_or(-1), value_on(weights, &Device::cpu())?);
    let (x, options) = (x.value()?, settings.options()?);
    let is_line = weights.ndim() == 1 && !weights.dtype().is_complex();
    let line = || weights.to_device(&Device::cpu())?.astype(DType::Float64)?.to_vec::<f64>();
    filtered(py, || match name {
        "correlate1d" if is_line => ndimage::correlate1d(&x, &line()?, axis, &options),
        "convolve1d" if is_line => ndimage::convolve1d(&x, &line()?, axis, &options),
        "correlate" | "correlate1d" => ndimage::correlate(&x, &weights, &options),
        _ => ndimage::convolve(&x, &weights, &options),
    })
}

#[pyfunction]
fn _ndimage_gaussian(
    name: &str,
    x: ArrayLike,
    kernels: Vec<(f64, usize, f64, Option<usize>)>,
    settings: Settings,
) -> Result<PyArray> {
    let kernel = |(sigma, order, truncate, radius)| Gaussian::new(sigma).order(order).truncate(truncate).radius(radius);
    let (py, x, options, kernels) =
        (x.py(), x.value()?, settings.options()?, kernels.into_iter().map(kernel).collect::<Vec<_>>());
    filtered(py, || match name {
        "laplace" => ndimage::gaussian_laplace(&x, &kernels, &options),
        "gradient_magnitude" => ndimage::gaussian_gradient_magnitude(&x, &kernels, &options),
        _ => ndimage::gaussian_filter(&x, &kernels, &options),
    })
}

#[pyfunction]
fn _ndimage_difference(name: &str, x: ArrayLike, axis: isize, settings: Settings) -> Result<PyArray> {
    let (py, x, options) = (x.py(), x.value()?, settings.options()?);
    filtered(py, || match name {
        "sobel" => ndimage::sobel(&x, axis, &options),
        "prewitt" => ndimage::prewitt(&x, axis, &options),
        _ => ndimage::laplace(&x, &options),
    })
}

/// `number` is a rank or a percentile.
#[pyfunction]
fn _ndimage_window(
    name: &str,
    x: ArrayLike,
    sizes: Vec<usize>,
    mask: Option<&Object>,
    heights: Option<&Object>,
    number: f64,
    settings: Settings,
) -> Result<PyArray> {
    let (py, x, options, mask, heights) = (x.py(), x.value()?, settings.options()?, window(mask)?, window(heights)?);
    let footprint = mask.as_ref().map_or(Footprint::Size(&sizes), Footprint::Mask);
    let structure =
        heights.as_ref().map_or(footprint.into(), |heights| Structure::with_heights(heights, mask.as_ref()));
    filtered(py, || match name {
        "uniform" => ndimage::uniform_filter(&x, &sizes, &options),
        "minimum" => ndimage::minimum_filter(&x, footprint, &options),
        "maximum" => ndimage::maximum_filter(&x, footprint, &options),
        "median" => ndimage::median_filter(&x, footprint, &options),
        "rank" => ndimage::rank_filter(&x, number as isize, footprint, &options),
        "percentile" => ndimage::percentile_filter(&x, number, footprint, &options),
        "erosion" => ndimage::grey_erosion(&x, structure, &options),
        "dilation" => ndimage::grey_dilation(&x, structure, &options),
        "opening" => ndimage::grey_opening(&x, structure, &options),
        "closing" => ndimage::grey_closing(&x, structure, &options),
        "gradient" => ndimage::morphological_gradient(&x, structure, &options),
        "laplace" => ndimage::morphological_laplace(&x, structure, &options),
        "white_tophat" => ndimage::white_tophat(&x, structure, &options),
        _ => ndimage::black_tophat(&x, structure, &options),
    })
}

/// Each element is a structure and its origins. Only a hit-or-miss has two.
#[pyfunction]
fn _ndimage_binary(
    name: &str,
    x: ArrayLike,
    elements: Vec<(Option<Object>, Vec<isize>)>,
    iterations: Option<usize>,
    mask: Option<&Object>,
    border: bool,
    axes: Vec<isize>,
) -> Result<PyArray> {
    let (py, x) = (x.py(), x.value()?);
    let mask = mask.map(|mask| value_on(mask, x.device())).transpose()?;
    let structures = elements.iter().map(|(structure, _)| window(structure.as_ref())).collect::<Result<Vec<_>>>()?;
    let common = BinaryOptions::default().iterations(iterations).mask(mask.as_ref()).border(border).axes(&axes[..]);
    let options = structures
        .iter()
        .zip(&elements)
        .map(|(structure, (_, origins))| common.clone().structure(structure.as_ref()).origins(origins));
    let options: Vec<_> = options.collect();
    filtered(py, || match name {
        "erosion" => ndimage::binary_erosion(&x, &options[0]),
        "dilation" => ndimage::binary_dilation(&x, &options[0]),
        "propagation" => ndimage::binary_propagation(&x, &options[0]),
        "fill_holes" => ndimage::binary_fill_holes(&x, &options[0]),
        "opening" => ndimage::binary_opening(&x, &options[0]),
        "closing" => ndimage::binary_closing(&x, &options[0]),
        _ => ndimage::binary_hit_or_miss(&x, &options[0], &options[1]),
    })
}

#[pyfunction]
fn _ndimage_structure(py: Python, rank: usize, connectivity: usize) -> Result<PyArray> {
    let device = device::opened(py, None)?;
    filtered(py, || ndimage::generate_binary_structure(rank, connectivity, &device))
}

#[pyfunction]
fn _ndimage_iterate(structure: ArrayLike, iterations: usize) -> Result<PyArray> {
    let (py, structure) = (structure.py(), structure.value()?);
    filtered(py, || ndimage::iterate_structure(&structure, iterations))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _ndimage_binary, _ndimage_correlate, _ndimage_difference, _ndimage_gaussian);
    crate::add_functions!(module: _ndimage_iterate, _ndimage_structure, _ndimage_window);
    Ok(())
}
