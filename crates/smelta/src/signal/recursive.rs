//! Recursive filters.

use smelta_core::{Cascade, DType, Result, ShapeText, bail};

use super::operands::{Rows, as_rows, brought, inexact_type, require_vector};
use super::primitives::recur;
use super::resample::filter_rows;
use crate::{Array, Device, concat};

type Complex = crate::Complex<f64>;

/// The most sections in one pass over the signal.
const SECTIONS_IN_PASS: usize = 8;
/// A numerator that is longer than this and than its denominator is a convolution of its own.
const LONG_NUMERATOR: usize = Cascade::MAX_CARRIED / 2;

/// What a recursive filter gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Filtered {
    /// The filtered signal.
    pub values: Array,
    /// The filter's delays at the end, from which it may go on with more of the signal.
    pub delays: Array,
}

/// Filters along an axis by the transfer function `b / a`, in powers of `1 / z`.
///
/// The delays start as zeros unless they are given. They have the signal's shape, but for `max(len b, len a) − 1`
/// places along the axis. Those that are given broadcast along the other axes.
///
/// ```
/// # use smelta::{Array, Device, signal};
/// let vector = |values: &[f64]| Array::from_slice(values, [values.len()], &Device::cpu());
/// let decay = signal::lfilter(&vector(&[1.0])?, &vector(&[1.0, -0.5])?, &vector(&[8.0, 0.0, 0.0])?, -1, None)?;
/// assert_eq!(format!("{} {}", decay.values, decay.delays), "[8. 4. 2.] [1.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn lfilter(b: &Array, a: &Array, x: &Array, axis: isize, delays: Option<&Array>) -> Result<Filtered> {
    let (filter, (place, rows)) = (Filter::from_transfer("lfilter", b, a)?, as_rows("lfilter", x, axis)?);
    let dtype = filter.type_for([x].into_iter().chain(delays));
    let initial = delays.map(|delays| {
        let mut expected = x.shape().to_vec();
        expected[place] = filter.order;
        let fits = |(nth, &length): (usize, &usize)| length == expected[nth] || length == 1 && nth != place;
        if delays.ndim() != x.ndim() || !delays.shape().iter().enumerate().all(fits) {
            let (expected, found) = (ShapeText(&expected), ShapeText(delays.shape()));
            bail!(Shape, "lfilter: unexpected shape for zi: expected {expected}, found {found}");
        }
        brought(delays, dtype, x.device())?.broadcast_to(expected)?.moveaxis(axis, -1)
    });
    let [values, delays] = filter.apply(&rows, initial.transpose()?.as_ref(), dtype)?;
    Ok(Filtered { values: values.moveaxis(-1, axis)?, delays: delays.moveaxis(-1, axis)? })
}

/// Filters along an axis by sections of order 2, each a row `b0 b1 b2 1 a1 a2`.
///
/// The delays start as zeros unless they are given. They have an axis of sections, and then the signal's shape with 2
/// places along the axis. [The module](super) has an example.
pub fn sosfilt(sections: &Array, x: &Array, axis: isize, delays: Option<&Array>) -> Result<Filtered> {
    let (filter, (place, rows)) = (Filter::from_sections("sosfilt", sections)?, as_rows("sosfilt", x, axis)?);
    let (dtype, count) = (filter.type_for([x].into_iter().chain(delays)), filter.sections().len());
    let own_axes = [0, place as isize + 1];
    let initial = delays.map(|delays| {
        let expected = [&[count], &x.shape()[..place], &[2], &x.shape()[place + 1..]].concat();
        if delays.shape() != expected {
            let (expected, found) = (ShapeText(&expected), ShapeText(delays.shape()));
            bail!(Shape, "sosfilt: invalid zi shape: expected {expected}, found {found}");
        }
        Ok(brought(delays, dtype, x.device())?.moveaxis(own_axes, [-2, -1])?.reshaped(&rows.leading_and(&[2 * count])))
    });
    let [values, delays] = filter.apply(&rows, initial.transpose()?.as_ref(), dtype)?;
    let delays = delays.reshape(rows.leading_and(&[count, 2]))?.moveaxis([-2, -1], own_axes)?;
    Ok(Filtered { values: values.moveaxis(-1, axis)?, delays })
}

/// The delays at which [`lfilter`] rests while its input is 1. They are on the CPU.
pub fn lfilter_zi(b: &Array, a: &Array) -> Result<Array> {
    require_vector("lfilter_zi", "a", a)?;
    let zeros = numbers(a)?.iter().take_while(|&&coefficient| coefficient == Complex::ZERO).count().min(a.size() - 1);
    let filter = Filter::from_transfer("lfilter_zi", b, &a.part(zeros, a.size() - zeros))?;
    from_numbers(&filter.at_rest("lfilter_zi")?.0, inexact_type([filter.dtype], &Device::cpu()), &Device::cpu())
}

/// The delays at which [`sosfilt`] rests while its input is 1, as a row for each section. They are on the CPU.
pub fn sosfilt_zi(sections: &Array) -> Result<Array> {
    let filter = Filter::from_sections("sosfilt_zi", sections)?;
    let (delays, dtype) = (filter.at_rest("sosfilt_zi")?.0, inexact_type([filter.dtype], &Device::cpu()));
    Ok(from_numbers(&delays, dtype, &Device::cpu())?.reshaped(&[delays.len() / 2, 2]))
}

/// Sections of one order, whose coefficients are on the host.
pub(super) struct Filter {
    /// Each section's numerator, and then its denominator, which starts with 1.
    coefficients: Vec<Complex>,
    order: usize,
    /// The denominators' order, less the zeros that pad them.
    feedback: usize,
    /// The type that the coefficients count as.
    pub dtype: DType,
}

impl Filter {
    pub fn from_transfer(name: &str, b: &Array, a: &Array) -> Result<Self> {
        require_vector(name, "b", b)?;
        require_vector(name, "a", a)?;
        let (order, mut sides) = (b.size().max(a.size()) - 1, [numbers(b)?, numbers(a)?]);
        let first = sides[1][0];
        if first == Complex::ZERO {
            bail!(InvalidArgument, "{name}: the first coefficient of a must not be 0");
        }
        for side in &mut sides {
            side.iter_mut().for_each(|x| *x = ratio(*x, first));
            side.resize(order + 1, Complex::ZERO);
        }
        Ok(Self { coefficients: sides.concat(), order, feedback: a.size() - 1, dtype: b.dtype().promote(a.dtype()) })
    }

    pub fn from_sections(name: &str, sections: &Array) -> Result<Self> {
        if !matches!(sections.shape(), [6] | [_, 6]) {
            bail!(Shape, "{name}: sos must have the shape (n_sections, 6), not {}", ShapeText(sections.shape()));
        }
        let filter = Self { coefficients: numbers(sections)?, order: 2, feedback: 2, dtype: sections.dtype() };
        if filter.sections().any(|(_, a)| a[0] != Complex::ONE) {
            bail!(InvalidArgument, "{name}: sos[:, 3] should be all ones");
        }
        Ok(filter)
    }

    /// Each one's numerator and denominator.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = (&[Complex], &[Complex])> {
        self.coefficients.chunks(2 * self.order + 2).map(|section| section.split_at(self.order + 1))
    }

    /// The type of its results for a signal, and any delays after that.
    pub fn type_for<'a>(&self, operands: impl IntoIterator<Item = &'a Array>) -> DType {
        let operands: Vec<_> = operands.into_iter().collect();
        inexact_type(operands.iter().map(|operand| operand.dtype()).chain([self.dtype]), operands[0].device())
    }

    /// The delays and the output at which it rests while its input is 1.
    pub fn at_rest(&self, name: &str) -> Result<(Vec<Complex>, Complex)> {
        let (mut delays, mut x) = (Vec::new(), Complex::ONE);
        for (b, a) in self.sections() {
            if sum(a) == Complex::ZERO {
                bail!(LinearAlgebra, "{name}: the filter has a pole at 1, so it has no steady state");
            }
            let (y, start) = (ratio(x * sum(b), sum(a)), delays.len());
            delays.extend((1..=self.order).rev().scan(Complex::ZERO, |total, k| {
                *total += b[k] * x - a[k] * y;
                Some(*total)
            }));
            delays[start..].reverse();
            x = y;
        }
        Ok((delays, x))
    }

    /// The filtered rows, and the delays after them. Like the first ones, those are a row for each row.
    pub fn apply(&self, rows: &Array, initial: Option<&Array>, dtype: DType) -> Result<[Array; 2]> {
        let (order, count) = (self.order, self.sections().len() * self.order);
        if rows.size() == 0 || self.coefficients.is_empty() {
            let zeros = || Array::zeros(rows.leading_and(&[count]), dtype, rows.device());
            return Ok([rows.astype(dtype)?, initial.cloned().map_or_else(zeros, Ok)?]);
        }
        if self.feedback == 0 || order > self.feedback.max(LONG_NUMERATOR) {
            return self.convolve_first(rows, initial, dtype);
        }
        let (mut values, mut finals) = (rows.clone(), Vec::new());
        for (nth, pass) in self.coefficients.chunks((2 * order + 2) * SECTIONS_IN_PASS).enumerate() {
            let is_complex = dtype.is_complex();
            let parts = |x: &Complex| [x.re, x.im].into_iter().take(1 + usize::from(is_complex));
            let coefficients: Vec<_> = pass.iter().flat_map(parts).collect();
            let cascade = Cascade { coefficients: &coefficients, order, is_complex };
            let initial = initial.map(|all| all.part(nth * SECTIONS_IN_PASS * order, cascade.sections() * order));
            let [filtered, delays] = recur(&values, cascade, initial.as_ref(), dtype)?;
            values = filtered;
            finals.push(delays);
        }
        Ok([values, if finals.len() == 1 { finals.remove(0) } else { concat(finals, -1)? }])
    }

    /// One section as a convolution with its numerator, and then its denominator alone. The first delays add to the
    /// start of the convolution, and the last are what each of the two has left over.
    fn convolve_first(&self, rows: &Array, initial: Option<&Array>, dtype: DType) -> Result<[Array; 2]> {
        let (&Self { order, feedback, .. }, length) = (self, rows.length());
        let (b, a) = self.coefficients.split_at(order + 1);
        let taps = from_numbers(b, if self.dtype.is_complex() { dtype } else { dtype.real() }, rows.device())?;
        let mut full = filter_rows(&rows.astype(dtype)?, &taps, [1, 1], 0, length + order)?;
        if let Some(initial) = initial {
            full += initial.padded_with_zeros(0, length)?;
        }
        let [values, rest] = [full.part(0, length), full.part(length, order)];
        if feedback == 0 {
            return Ok([values, rest]);
        }
        let coefficients = [&[Complex::ONE], &vec![Complex::ZERO; feedback][..], &a[..=feedback]].concat();
        let [values, delays] = Self { coefficients, order: feedback, feedback, dtype }.apply(&values, None, dtype)?;
        Ok([values, rest + delays.padded_with_zeros(0, order - feedback)?])
    }
}

fn numbers(array: &Array) -> Result<Vec<Complex>> {
    Ok(array.to_scalars()?.into_iter().map(|x| x.parts()).map(|(re, im)| Complex::new(re, im)).collect())
}

fn from_numbers(numbers: &[Complex], dtype: DType, device: &Device) -> Result<Array> {
    let array = Array::from_slice(numbers, [numbers.len()], &Device::cpu())?;
    brought(&if dtype.is_complex() { array } else { array.real() }, dtype, device)
}

/// A real divisor rounds each part once.
fn ratio(x: Complex, divisor: Complex) -> Complex {
    if divisor.im == 0.0 { x / divisor.re } else { x / divisor }
}

/// A narrow filter's coefficients nearly cancel, so the error of each addition is kept.
fn sum(terms: &[Complex]) -> Complex {
    let (total, errors) = terms.iter().fold((Complex::ZERO, Complex::ZERO), |(total, errors), term| {
        let next = total + term;
        let share = next - total;
        (next, errors + ((total - (next - share)) + (term - share)))
    });
    total + errors
}
