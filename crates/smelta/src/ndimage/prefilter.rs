//! The coefficients of the B-spline that passes through an array's elements.
//!
//! The recursive filter that gives them has an impulse response that decays quickly, so it is applied as a correlation.

use smelta_core::{DType, Extrapolation, Result, Spline, bail};

use super::{FilterOptions, Mode, correlate1d};
use crate::Array;
use crate::ops::axes::resolve_axis;

/// The coefficients along one axis of the spline that has an `order` from 0 to 5, and passes through the elements.
///
/// They have the array's type if that is a float or complex, and else the default float. The ends are mirrored for
/// `Constant`, `GridConstant` and `Wrap`, and reflected for `Nearest`.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[0.0, 6.0, 0.0], [3], &Device::cpu())?;
/// let coefficients = ndimage::spline_filter1d(&x, 3, 0, ndimage::Extrapolation::Mirror)?;
/// assert_eq!(format!("{coefficients:.3}"), "[-6. 12. -6.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn spline_filter1d(x: &Array, order: usize, axis: isize, mode: Extrapolation) -> Result<Array> {
    coefficients("spline_filter1d", x, order, [resolve_axis("spline_filter1d", axis, x.ndim())?], mode)
}

/// [`spline_filter1d`] along every axis.
///
/// ```
/// # use smelta::{Array, DType, Device, ndimage};
/// let x = Array::ones([2, 2], DType::Float32, &Device::cpu())?;
/// assert_eq!(format!("{:.3}", ndimage::spline_filter(&x, 3, Default::default())?.sum(..)?), "4.0");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn spline_filter(x: &Array, order: usize, mode: Extrapolation) -> Result<Array> {
    coefficients("spline_filter", x, order, 0..x.ndim(), mode)
}

pub(super) fn check_order(name: &str, order: usize) -> Result<()> {
    if order > Spline::MAX_ORDER {
        bail!(InvalidArgument, "{name}: the spline's order must be from 0 to {}, not {order}", Spline::MAX_ORDER);
    }
    Ok(())
}

pub(super) fn coefficients(
    name: &str,
    x: &Array,
    order: usize,
    axes: impl IntoIterator<Item = usize>,
    mode: Extrapolation,
) -> Result<Array> {
    check_order(name, order)?;
    let (mut x, dtype) = x.as_inexact()?;
    if order > 1 && x.size() > 0 {
        let ends = match mode {
            Extrapolation::GridWrap => Mode::Wrap,
            Extrapolation::Nearest | Extrapolation::Reflect => Mode::Reflect,
            _ => Mode::Mirror,
        };
        let (weights, options) = (impulse_response(order, x.dtype()), FilterOptions::default().mode(ends));
        for axis in axes {
            if x.shape()[axis] > 1 {
                x = correlate1d(&x, &weights, axis as isize, &options)?;
            }
        }
    }
    x.astype(dtype)
}

/// The weights of the inverse of sampling a spline, as far out as they count in a type.
fn impulse_response(order: usize, dtype: DType) -> Vec<f64> {
    // The B-spline at 0, ±1 and ±2, but for a common factor.
    let [centre, near, far]: [f64; 3] =
        [[6.0, 1.0, 0.0], [4.0, 1.0, 0.0], [230.0, 76.0, 1.0], [66.0, 26.0, 1.0]][order - 2];
    // Its transform is a polynomial in s = z + 1/z. Each root gives a pole, and the slope there gives its share.
    let roots = if far == 0.0 {
        vec![(-centre, near)]
    } else {
        let slope = (near * near - 4.0 * (centre - 2.0)).sqrt();
        vec![(-2.0 * (centre - 2.0) / (near + slope), slope), (-(near + slope) / 2.0, -slope)]
    };
    let total = centre + 2.0 * (near + far);
    let term = |(s, slope): (f64, f64)| {
        let root = (s * s - 4.0).sqrt();
        (2.0 / (s - root), total / (slope * root))
    };
    let terms: Vec<_> = roots.into_iter().map(term).collect();
    let epsilon = if dtype.is_double() { f64::EPSILON } else { f32::EPSILON.into() };
    let radius = ((epsilon / 2.0).ln() / terms[0].0.abs().ln()) as i32;
    (-radius..=radius).map(|step| terms.iter().map(|(pole, share)| share * pole.powi(step.abs())).sum()).collect()
}
