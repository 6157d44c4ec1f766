//! Sums over vectors, and the scalars that are made of them.

use smelta_core::{DType, Result, Scalar, ShapeText, bail};

use crate::{Array, Complex, concat, eval, where_};

/// The inner product, with `x` conjugated.
pub(super) fn dot(x: &Array, y: &Array) -> Result<Array> {
    x.vecdot(y, -1)
}

/// The square of the norm.
pub(super) fn squares(x: &Array) -> Result<Array> {
    if x.dtype().is_complex() { (x.real().square() + x.imag().square()).sum(..) } else { dot(x, x) }
}

/// Waits for the norm of a vector, which is stored in passing.
pub(super) fn read_norm(x: &Array) -> Result<f64> {
    let squares = squares(x)?;
    pass([x, &squares])?;
    Ok(read(&squares)?.sqrt())
}

/// Runs a pass, given its results. Scalars that the host has computed need no memory.
pub(super) fn pass<'a>(results: impl IntoIterator<Item = &'a Array>) -> Result<()> {
    let is_due = |array: &&Array| array.node.is_pending() && (array.node.history.depth > 0 || !array.is_on_host());
    let mut due = results.into_iter().filter(is_due).peekable();
    if due.peek().is_some() { eval(due) } else { Ok(()) }
}

/// Ends a pass at its sums on the CPU, where scalars are quicker at the call than as an epilogue.
pub(super) fn settle<const N: usize>(results: [&Array; N]) -> Result<()> {
    if results[0].is_on_host() && results[0].runtime().scheduler.eager(0).is_some() { pass(results) } else { Ok(()) }
}

/// The quotient, and whether it may be used: `active` holds, and it is finite and not zero. If not, it is zero.
pub(super) fn ratio(numerator: &Array, denominator: &Array, active: &Array) -> (Array, Array) {
    let quotient = numerator / denominator;
    let is_sound = quotient.isfinite() & quotient.not_equal(0) & active;
    (zero_unless(&is_sound, quotient), is_sound)
}

/// The reciprocal of a norm, or zero for a vector of zeros.
pub(super) fn inverse(norm: &Array) -> Array {
    zero_unless(&norm.greater(0), norm.reciprocal())
}

fn zero_unless(flag: &Array, scalar: Array) -> Array {
    if known(flag) == Some(true) { scalar } else { where_(flag, scalar, 0) }
}

/// The cosine, sine and radius of the plane rotation that takes `(a, b)` to the first axis.
pub(super) fn rotation(a: &Array, b: &Array) -> [Array; 3] {
    let radius = a.hypot(b);
    let inverse = inverse(&radius);
    [a * &inverse, b * inverse, radius]
}

/// `new` if a flag holds, and else `old`, whatever NaN the other has.
pub(super) fn new_if(flag: &Array, new: Array, old: &Array) -> Array {
    match known(flag) {
        Some(true) => new,
        Some(false) => old.clone(),
        None => where_(flag, new, old),
    }
}

/// A flag's value, if the host has it at hand.
pub(super) fn known(flag: &Array) -> Option<bool> {
    flag.is_on_host().then(|| flag.element_on_host(0))?.map(|flag| flag.bits[0] != 0)
}

/// Real scalars for the start of a recurrence. They are stored, so that its first step has the kernels of the later
/// ones.
pub(super) fn scalars<const N: usize>(values: [f64; N], like: &Array) -> Result<[Array; N]> {
    let all = Array::from_scalars(&values.map(Scalar::Float), like.dtype().real(), like.device())?;
    all.eval()?;
    let each = (0..N).map(|nth| all.slice(crate::s![nth])?.stored_copy()).collect::<Result<Vec<_>>>()?;
    Ok(each.try_into().expect("there is one for each value"))
}

/// Stored zeros of a vector's type.
pub(super) fn zeros(length: usize, like: &Array) -> Result<Array> {
    let zeros = Array::zeros([length], like.dtype(), like.device())?;
    zeros.eval().map(|()| zeros)
}

/// Waits for a real scalar.
pub(super) fn read(scalar: &Array) -> Result<f64> {
    Ok(scalar.to_scalars()?[0].parts().0)
}

/// The elements of some small arrays one after another, for one wait.
pub(super) fn read_all(arrays: &[Array]) -> Result<Vec<Complex<f64>>> {
    let numbers = match arrays {
        [first, _, ..] if !first.is_on_host() => concat(arrays.iter().map(Array::flattened), 0)?.to_scalars()?,
        _ => arrays.iter().map(Array::to_scalars).collect::<Result<Vec<_>>>()?.concat(),
    };
    Ok(numbers.into_iter().map(Scalar::parts).map(|(re, im)| Complex::new(re, im)).collect())
}

/// The norm of some numbers on the host.
pub(super) fn host_norm(numbers: &[Complex<f64>]) -> f64 {
    numbers.iter().map(Complex::norm_sqr).sum::<f64>().sqrt()
}

/// A power of two in whose units a vector's squares are safe from overflow and underflow. Usually it is 1.
pub(super) fn unit_of(x: &Array) -> Result<f64> {
    let largest = if x.size() == 0 { 0.0 } else { read(&x.abs().max(..)?)? };
    let (exponent, most) = (largest.log2().round(), if x.dtype().is_double() { 1022.0 } else { 126.0 });
    Ok(if exponent.is_finite() && exponent.abs() > most / 12.0 {
        2f64.powi(exponent.clamp(-most, most) as i32)
    } else {
        1.0
    })
}

/// A vector times a number that is usually 1.
pub(super) fn scaled(x: &Array, factor: f64) -> Array {
    if factor == 1.0 { x.clone() } else { x * factor }
}

/// The spacing of a type's numbers at 1.
pub(super) fn epsilon(dtype: DType) -> f64 {
    if dtype.is_double() { f64::EPSILON } else { f32::EPSILON.into() }
}

/// An argument that has to be a vector of some length, in the type and on the device of the work.
pub(super) fn vector_for(name: &str, role: &str, x: &Array, length: usize, dtype: DType) -> Result<Array> {
    if x.shape() != [length] {
        bail!(Shape, "{name}: {role} must have the shape ({length},), and has {}", ShapeText(x.shape()));
    }
    let x = x.convert(name, dtype)?;
    if x.view.is_some() { x.stored_copy() } else { x.eval().map(|()| x) }
}

/// Refuses a tolerance that is negative or NaN.
pub(super) fn check_tolerances<const N: usize>(name: &str, tolerances: [(&str, f64); N]) -> Result<()> {
    match tolerances.iter().find(|(_, value)| value.is_nan() || *value < 0.0) {
        Some((role, value)) => bail!(InvalidArgument, "{name}: {role} is {value}, and must be at least 0"),
        None => Ok(()),
    }
}
