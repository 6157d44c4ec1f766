//! Windows, and the design of filters.

use pyo3::prelude::*;
use smelta::signal::{self, Band, Passbands, Savgol, Window};
use smelta::{Array, Device};

use super::{Value, made_from};
use crate::array::PyArray;
use crate::device::{self, DeviceArg};
use crate::error::{Result, raise};

/// The name of a function of `scipy.signal.windows`, and its parameters in their order.
pub(super) struct Shape(pub Window);

impl FromPyObject<'_, '_> for Shape {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let (name, parameters): (String, Vec<Option<f64>>) = object.extract()?;
        Ok(Self(match (&*name, &parameters[..]) {
            ("barthann", []) => Window::BartlettHann,
            ("bartlett", []) => Window::Bartlett,
            ("blackman", []) => Window::Blackman,
            ("blackmanharris", []) => Window::BlackmanHarris,
            ("bohman", []) => Window::Bohman,
            ("boxcar", []) => Window::Boxcar,
            ("cosine", []) => Window::Cosine,
            ("exponential", [] | [_] | [_, Some(_)]) => {
                let given = |nth: usize| parameters.get(nth).copied().flatten();
                Window::Exponential { centre: given(0), decay: given(1).unwrap_or(1.0) }
            }
            ("flattop", []) => Window::FlatTop,
            ("gaussian", &[Some(deviation)]) => Window::Gaussian { deviation, power: 1.0 },
            ("general_cosine", weights) => Window::Cosines(weights.iter().flatten().copied().collect()),
            ("general_gaussian", &[Some(power), Some(deviation)]) => Window::Gaussian { deviation, power },
            ("general_hamming", &[Some(alpha)]) => Window::Cosines(vec![alpha, 1.0 - alpha]),
            ("hamming", []) => Window::Hamming,
            ("hann", []) => Window::Hann,
            ("kaiser", &[Some(beta)]) => Window::Kaiser(beta),
            ("lanczos", []) => Window::Lanczos,
            ("nuttall", []) => Window::Nuttall,
            ("parzen", []) => Window::Parzen,
            ("triang", []) => Window::Triangle,
            ("tukey", []) => Window::Tukey(0.5),
            ("tukey", &[Some(share)]) => Window::Tukey(share),
            _ => raise!(InvalidArgument, "the window '{name}' doesn't take {} parameters", parameters.len()),
        }))
    }
}

#[pyfunction]
fn _window(py: Python, shape: Shape, count: usize, is_symmetric: bool, device: Option<DeviceArg>) -> Result<PyArray> {
    let values = if is_symmetric { Window::symmetric } else { Window::periodic };
    Ok(values(&shape.0, count, &device::opened(py, device)?)?.into())
}

/// With a `width` for the transitions, only the window's length counts.
#[pyfunction]
fn _firwin(
    py: Python,
    window: Value,
    width: Option<f64>,
    cutoffs: Vec<f64>,
    passes_zero: bool,
    is_scaled: bool,
) -> Result<PyArray> {
    made_from(py, &window, |window| {
        let kaiser =
            width.map(|width| Window::kaiser_for(window.size(), width).symmetric(window.size(), window.device()));
        let bands = Passbands { cutoffs: &cutoffs, passes_zero };
        signal::firwin(kaiser.transpose()?.as_ref().unwrap_or(window), bands, is_scaled)
    })
}

/// The arrays of the form that `output` names. The gain is an array of one.
#[pyfunction]
fn _butter(order: usize, kind: &str, edges: Vec<f64>, is_analog: bool, output: &str) -> Result<Vec<PyArray>> {
    let band = match (kind, &edges[..]) {
        ("lowpass", &[edge]) => Band::Low(edge),
        ("highpass", &[edge]) => Band::High(edge),
        ("bandpass", &[low, high]) => Band::Pass(low, high),
        ("bandstop", &[low, high]) => Band::Stop(low, high),
        ("lowpass" | "highpass", _) => {
            raise!(InvalidArgument, "butter: a {kind} filter has a single critical frequency")
        }
        _ => raise!(InvalidArgument, "butter: Wn must specify start and stop frequencies for a {kind} filter"),
    };
    let design = if is_analog { signal::analog_butter } else { signal::butter }(order, band)?;
    let roots = |roots: &[_]| Array::from_slice(roots, [roots.len()], &Device::cpu());
    let arrays = match output {
        "ba" => design.transfer_function()?.into(),
        "sos" => vec![design.sections()?],
        "zpk" => vec![roots(design.zeros())?, roots(design.poles())?, roots(&[design.gain().into()])?.real()],
        _ => raise!(InvalidArgument, "butter: '{output}' is not a valid output form"),
    };
    Ok(arrays.into_iter().map(PyArray::from).collect())
}

/// The window's length, the polynomial's degree, the derivative and the spacing.
pub(super) fn savgol((width, degree, derivative, spacing): (usize, usize, usize, f64)) -> Savgol {
    Savgol::new(width, degree).derivative(derivative, spacing)
}

#[pyfunction]
fn _savgol_coeffs(filter: (usize, usize, usize, f64), place: Option<f64>) -> Result<PyArray> {
    Ok(signal::savgol_coeffs(&savgol(filter), place)?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _window, _firwin, _butter, _savgol_coeffs);
    Ok(())
}
