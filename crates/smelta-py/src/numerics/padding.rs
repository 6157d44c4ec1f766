//! Padding an array's edges.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use smelta::internal::{self, Border, resolve_axis};
use smelta::{Array, DType, Device, PadMode, PadStatistic, s};
use smelta_core::{Scalar, ShapeText};

use crate::array::PyArray;
use crate::array_like::{ArrayLike, device_of, value_on};
use crate::error::{Result, host_only, raise};
use crate::gil::released_for;
use crate::options::{Defaulted, NumberOrArray, Object, Optional, cast};

#[derive(Clone, Copy)]
enum Mode {
    Constant,
    Ramp,
    Statistic(PadStatistic),
    /// With the mode that is meant if `reflect_type` is "odd".
    Own(PadMode, PadMode),
}

/// Each mode's name and option.
const MODES: [(&str, Option<&str>, Mode); 11] = [
    ("constant", Some("constant_values"), Mode::Constant),
    ("edge", None, Mode::Own(PadMode::Edge, PadMode::Edge)),
    ("empty", None, Mode::Constant),
    ("linear_ramp", Some("end_values"), Mode::Ramp),
    ("maximum", Some("stat_length"), Mode::Statistic(PadStatistic::Maximum)),
    ("mean", Some("stat_length"), Mode::Statistic(PadStatistic::Mean)),
    ("median", Some("stat_length"), Mode::Statistic(PadStatistic::Median)),
    ("minimum", Some("stat_length"), Mode::Statistic(PadStatistic::Minimum)),
    ("reflect", Some("reflect_type"), Mode::Own(PadMode::Reflect, PadMode::OddReflect)),
    ("symmetric", Some("reflect_type"), Mode::Own(PadMode::Symmetric, PadMode::OddSymmetric)),
    ("wrap", None, Mode::Own(PadMode::Wrap, PadMode::Wrap)),
];

/// One value, a pair, or a pair for each axis, as the last of those.
fn in_pairs(values: &Array, rank: usize) -> Result<Array> {
    let Ok(pairs) = values.broadcast_to([rank, 2]) else {
        let shape = ShapeText(values.shape());
        raise!(Shape, "pad: an argument of shape {shape} isn't one value, a pair, or a pair for each of {rank} axes");
    };
    Ok(pairs)
}

/// The numbers for before and after each axis.
fn numbers(values: &NumberOrArray, rank: usize) -> Result<Vec<[Scalar; 2]>> {
    Ok(match values {
        NumberOrArray::Number(number) => vec![[*number; 2]; rank],
        NumberOrArray::Array(values) => {
            // Reading the broadcast itself would take a kernel.
            let (_, numbers) = (in_pairs(values, rank)?, internal::to_scalars(values)?);
            let rows = numbers.chunks(values.shape().last().copied().unwrap_or(1));
            rows.cycle().take(rank).map(|row| [row[0], row[row.len() - 1]]).collect()
        }
    })
}

/// The same, for counts of elements.
fn lengths(what: &str, object: &Object, rank: usize, takes_floats: bool) -> Result<Vec<(usize, usize)>> {
    let length = |number: Scalar| match number {
        Scalar::Int(length) if length >= 0 => Result::Ok(usize::try_from(length).unwrap_or(usize::MAX)),
        Scalar::Float(length) if takes_floats && length >= 0.0 => Ok(length.round_ties_even() as usize),
        _ if number.parts().0 < 0.0 => raise!(InvalidArgument, "pad: {what} is {number}, and can't be negative"),
        _ => raise!(DType, "pad: {what} must be an integer, not {number}"),
    };
    let pair = |[before, after]: [Scalar; 2]| Result::Ok((length(before)?, length(after)?));
    numbers(&NumberOrArray::for_host(object)?, rank)?.into_iter().map(pair).collect()
}

fn widths(pad_width: &Object, rank: usize) -> Result<Vec<(usize, usize)>> {
    let Ok(by_axis) = pad_width.cast::<PyDict>() else { return lengths("a width", pad_width, rank, false) };
    let mut widths = vec![(0, 0); rank];
    for (axis, pair) in by_axis {
        widths[resolve_axis("pad", axis.extract()?, rank)?] = lengths("a width", &pair, 1, false)?[0];
    }
    Ok(widths)
}

/// The values for before and after each axis, which are 0 by default. Those in Smelta's arrays aren't read.
/// NumPy converts a constant as `astype` does, so -1 suits an unsigned array.
fn end_values(object: Optional, x: &Array, dtype: Option<DType>) -> Result<Vec<[NumberOrArray; 2]>> {
    let mut values = object.map_or(Ok(NumberOrArray::Number(Scalar::Bool(false))), NumberOrArray::for_host)?;
    if let (NumberOrArray::Number(number), Some(object), Some(dtype)) = (&values, object, dtype)
        && !number.fits(dtype)
    {
        values = NumberOrArray::Array(value_on(object, &Device::cpu())?);
    }
    if let NumberOrArray::Array(array) = &mut values {
        *array = cast(array.clone(), dtype)?;
        if object.is_some_and(|object| device_of(object).is_some()) {
            let pairs = in_pairs(array, x.ndim())?;
            let value = |axis: usize, end: usize| Result::Ok(NumberOrArray::Array(pairs.slice(s![axis, end])?));
            return (0..x.ndim()).map(|axis| Ok([value(axis, 0)?, value(axis, 1)?])).collect();
        }
    }
    Ok(numbers(&values, x.ndim())?.into_iter().map(|pair| pair.map(NumberOrArray::Number)).collect())
}

/// A copy with more elements at the ends of each axis.
///
/// `pad_width` is one width, a pair for before and after, a pair for each axis, or a dict of those by axis. The modes
/// are NumPy's, and their options take one value or pairs too: "constant" (`constant_values`), "edge", "wrap", "empty",
/// "reflect" and "symmetric" (`reflect_type`), "linear_ramp" (`end_values`), and "maximum", "mean", "median" and
/// "minimum" (`stat_length`).
///
/// >>> sm.pad(sm.asarray([1, 2, 3]), (1, 2), "reflect").tolist()
/// [2, 1, 2, 3, 2, 1]
#[pyfunction]
#[pyo3(signature = (array, pad_width, mode=Defaulted(None), **kwargs), text_signature = "(array, pad_width, mode='constant', **kwargs)")]
fn pad(array: ArrayLike, pad_width: &Object, mode: Defaulted, kwargs: Option<&Bound<PyDict>>) -> Result<PyArray> {
    if mode.0.as_ref().is_some_and(|mode| mode.is_callable()) {
        host_only!("pad: a function as the mode writes to NumPy's arrays");
    }
    let text = mode.0.map(|mode| mode.str()).transpose()?;
    let name = text.as_ref().map_or(Ok("constant"), |text| text.to_str())?;
    let Some(&(_, option, mode)) = MODES.iter().find(|(own, ..)| *own == name) else {
        raise!(InvalidArgument, "pad: the mode {name:?} isn't one of {}", MODES.map(|(name, ..)| name).join(", "));
    };
    let mut setting = None;
    for (key, value) in kwargs.into_iter().flatten() {
        if option != Some(key.cast::<PyString>().map_err(PyErr::from)?.to_str()?) {
            raise!(InvalidArgument, "pad: the mode {name:?} takes no {key}");
        }
        setting = Some(value).filter(|value| !value.is_none());
    }
    let (py, x, setting) = (array.py(), array.value()?, setting.as_ref());
    let widths = widths(pad_width, x.ndim())?;
    let padded = match mode {
        Mode::Own(_, odd) if setting.map_or(Ok(false), |kind| kind.eq("odd"))? => x.pad(widths, odd),
        Mode::Own(even, _) => x.pad(widths, even),
        Mode::Constant => {
            let values = end_values(setting, &x, Some(x.dtype()))?;
            internal::pad_ends(&x, &widths, |axis| values[axis].each_ref().map(|value| Border::Constant(value.input())))
        }
        Mode::Ramp => {
            let values = end_values(setting, &x, None)?;
            internal::pad_ends(&x, &widths, |axis| values[axis].each_ref().map(|value| Border::Ramp(value.input())))
        }
        Mode::Statistic(statistic) => {
            let lengths = setting.map(|setting| lengths("stat_length", setting, x.ndim(), true)).transpose()?;
            let pair = |axis: usize| lengths.as_ref().map_or([None; 2], |all| [all[axis].0, all[axis].1].map(Some));
            let borders = |axis| pair(axis).map(|length| Border::Statistic(statistic, length));
            released_for(py, [&x], || internal::pad_ends(&x, &widths, borders))
        }
    };
    Ok(PyArray::mutable(padded?))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: pad);
    Ok(())
}
