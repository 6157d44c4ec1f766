//! NumPy's routines for rounding, comparing, choosing, editing and sets. `smelta._numpy` gives them their signatures.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PySlice};
use smelta::internal::{self, Input, formulas};
use smelta::{Array, BitOrder, DType, Device, Index, Side};
use smelta_core::Scalar;

use crate::arguments::{Integers, count, or_flattened};
use crate::array::PyArray;
use crate::array_like::{ArrayLike, device_of, value_on, values, values_in};
use crate::device::{self, DeviceArg};
use crate::dtype::PyDType;
use crate::error::{Result, host_only, raise};
use crate::gil::{released_for, released_unless};
use crate::host::upload_like;
use crate::operand::Operand;

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

/// The device of the first array among some arguments, or else the default one.
fn home<'a, 'py: 'a>(py: Python, objects: impl IntoIterator<Item = Object<'a, 'py>>) -> Result<Device> {
    device::opened(py, objects.into_iter().find_map(device_of).map(DeviceArg))
}

/// One of Python's own numbers, which is weak, or else an array.
fn operand(object: Object, device: &Device) -> Result<Operand> {
    let is_weak = object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyBool>()
        || object.is_exact_instance_of::<PyComplex>();
    if is_weak { Operand::on(object, None) } else { value_on(object, device).map(Operand::Array) }
}

fn input(operand: &Operand) -> Input<'_> {
    operand.input_for("", DType::Float64).unwrap_or_else(|_| unreachable!("a float takes any number"))
}

#[pyfunction]
fn _round(x: ArrayLike, decimals: i32) -> Result<PyArray> {
    Ok(x.value()?.round_to(decimals)?.into())
}

#[pyfunction]
fn _angle(z: ArrayLike, in_degrees: bool) -> Result<PyArray> {
    let radians = z.value()?.angle()?;
    Ok(if in_degrees { formulas::rad2deg([Input::Array(&radians)])? } else { radians }.into())
}

#[pyfunction]
fn _nan_to_num(x: &PyArray, nan: Object, posinf: Option<Object>, neginf: Option<Object>) -> Result<PyArray> {
    let x = x.value(nan.py())?;
    let (nan, greatest) = (operand(nan, x.device())?, internal::greatest_float(x.dtype()));
    if matches!((&nan, posinf, neginf), (Operand::Weak(Scalar::Float(zero)), None, None) if zero.to_bits() == 0) {
        return Ok(x.nan_to_num()?.into());
    }
    let or = |given: Option<Object>, limit| {
        given.map_or(Ok(Operand::Weak(Scalar::Float(limit))), |given| operand(given, x.device()))
    };
    Ok(x.replace_non_finite(input(&nan), input(&or(posinf, greatest)?), input(&or(neginf, -greatest)?))?.into())
}

#[pyfunction]
fn _isclose(a: Object, b: Object, rtol: Object, atol: Object, equal_nan: bool) -> Result<PyArray> {
    let device = home(a.py(), [a, b, rtol, atol])?;
    let [a, b] = match [operand(a, &device)?, operand(b, &device)?] {
        [Operand::Array(a), b] => [Operand::Array(a), b],
        [a, Operand::Array(b)] => [a, Operand::Array(b)],
        [a, b] => {
            let dtype = internal::type_between(&[input(&a)], &device);
            [Operand::Array(Array::full([], input(&a), dtype, &device)?), b]
        }
    };
    Ok(internal::isclose([&a, &b, &operand(rtol, &device)?, &operand(atol, &device)?].map(input), equal_nan)?.into())
}

#[pyfunction]
fn _array_equal(a: Object, b: Object, equal_nan: bool) -> Result<bool> {
    let (py, [a, b]) = (a.py(), values([a, b])?);
    Ok(released_for(py, [&a, &b], || a.array_equal(&b, equal_nan))?)
}

#[pyfunction]
fn _select(conditions: Vec<Bound<PyAny>>, choices: Vec<Bound<PyAny>>, default: Object) -> Result<PyArray> {
    if conditions.len() != choices.len() {
        raise!(InvalidArgument, "select: there are {} conditions and {} choices", conditions.len(), choices.len());
    }
    let device = home(default.py(), conditions.iter().chain(&choices).chain([default]))?;
    let choices = choices.iter().map(|choice| operand(choice, &device)).collect::<Result<Vec<_>>>()?;
    let case = |(condition, choice)| Ok((value_on(condition, &device)?, input(choice)));
    let cases = conditions.iter().zip(&choices).map(case).collect::<Result<Vec<_>>>()?;
    Ok(PyArray::mutable(smelta::select(&cases, input(&operand(default, &device)?))?))
}

#[pyfunction]
fn _choose(py: Python, names: &PyArray, choices: Vec<Bound<PyAny>>) -> Result<PyArray> {
    let names = names.value(py)?;
    let choices = choices.iter().map(|choice| operand(choice, names.device())).collect::<Result<Vec<_>>>()?;
    let choices: Vec<_> = choices.iter().map(input).collect();
    Ok(released_for(py, [&names], || names.choose(&choices))?.into())
}

/// Assigns, in place, the next of `vals` at each element that a mask keeps. Too few values are repeated.
#[pyfunction]
fn place(arr: Object, mask: Object, vals: Object) -> Result<()> {
    assign_under("place", arr, mask, vals, Array::place)
}

/// Assigns, in place, at each position that a mask keeps, the value at that position. Too few values are repeated.
#[pyfunction]
#[pyo3(signature = (a, /, mask, values))]
fn putmask(a: Object, mask: Object, values: Object) -> Result<()> {
    assign_under("putmask", a, mask, values, Array::putmask)
}

fn assign_under(
    name: &str,
    target: Object,
    mask: Object,
    values: Object,
    assign: fn(&mut Array, &Array, &Array) -> smelta::Result<()>,
) -> Result<()> {
    let Ok(x) = target.cast::<PyArray>().map(Bound::get) else { host_only!("{name}: it writes to a Smelta array") };
    x.check_writable()?;
    let (py, mut changed) = (target.py(), x.value(target.py())?);
    let values =
        if values.is_instance_of::<PyArray>() { value_on(values, changed.device()) } else { upload_like(values, x) };
    let (mask, values) = (value_on(mask, changed.device())?, values?);
    released_for(py, [&mask], || assign(&mut changed, &mask, &values))?;
    x.replace(py, changed)
}

#[pyfunction]
fn _digitize(x: Object, edges: Object, holds_right: bool) -> Result<PyArray> {
    let (py, [x, edges]) = (x.py(), values([x, edges])?);
    Ok(released_for(py, [&edges], || x.digitize(&edges, if holds_right { Side::Right } else { Side::Left }))?.into())
}

#[pyfunction]
fn _lexsort(keys: Object, axis: isize) -> Result<PyArray> {
    let (py, keys) = (keys.py(), values_in(keys)?);
    Ok(released_unless(py, keys.iter().all(internal::is_quick_to_read), || smelta::lexsort(&keys, axis))?.into())
}

/// The operation on sets that has this name.
#[pyfunction]
fn _of_sets(name: &str, a: Object, b: Object, assume_unique: bool) -> Result<PyArray> {
    let (py, [a, b]) = (a.py(), values([a, b])?);
    let result = released_for(py, [&a, &b], || match name {
        "intersect1d" => a.intersect1d(&b, assume_unique),
        "setdiff1d" => a.setdiff1d(&b, assume_unique),
        "setxor1d" => a.setxor1d(&b, assume_unique),
        _ => a.union1d(&b),
    });
    Ok(result?.into())
}

#[pyfunction]
fn _intersection_with_indices(a: Object, b: Object, assume_unique: bool) -> Result<(PyArray, PyArray, PyArray)> {
    let (py, [a, b]) = (a.py(), values([a, b])?);
    Ok(released_for(py, [&a, &b], || a.intersect1d_with_indices(&b, assume_unique))?.map(PyArray::from).into())
}

/// `places` is an integer, a slice or an array.
#[pyfunction]
fn _delete(x: ArrayLike, places: Object, axis: Option<isize>) -> Result<PyArray> {
    let (py, (x, axis)) = (x.py(), or_flattened(x.value()?, axis)?);
    let index = if let Ok(array) = places.cast::<PyArray>() {
        Index::Array(array.get().value(py)?)
    } else if places.is_instance_of::<PySlice>() {
        let part = |name| places.getattr(name)?.extract::<Option<isize>>();
        Index::Range { start: part("start")?, stop: part("stop")?, step: part("step")?.unwrap_or(1) }
    } else {
        Index::At(places.extract()?)
    };
    Ok(released_unless(py, matches!(index, Index::At(_)), || x.delete(index, axis))?.into())
}

#[pyfunction]
fn _insert(x: &PyArray, places: Object, values: Object, axis: Option<isize>) -> Result<PyArray> {
    let (py, (x, axis)) = (places.py(), or_flattened(x.value(places.py())?, axis)?);
    let (places, values) = (operand(places, x.device())?, operand(values, x.device())?);
    let (places, values) = (input(&places), values.input_for("insert", x.dtype())?);
    Ok(released_unless(py, matches!(places, Input::Scalar(_)), || x.insert(places, values, axis))?.into())
}

#[pyfunction]
fn _resize(x: ArrayLike, shape: Integers) -> Result<PyArray> {
    Ok(PyArray::mutable(x.value()?.resize(shape.shape("resize")?)?))
}

#[pyfunction]
fn _indices(py: Python, shape: Integers, dtype: PyDType, device: Option<DeviceArg>) -> Result<PyArray> {
    Ok(Array::indices(shape.shape("indices")?, dtype.0, &device::opened(py, device)?)?.into())
}

/// `packbits`, or else `unpackbits`.
#[pyfunction]
fn _bits(x: ArrayLike, axis: Option<isize>, order: &str, packs: bool) -> Result<PyArray> {
    let order = match order {
        "big" => BitOrder::Big,
        "little" => BitOrder::Little,
        _ => raise!(InvalidArgument, "bitorder is {order:?}, and must be 'big' or 'little'"),
    };
    let (py, x) = (x.py(), x.value()?);
    let (x, axis) = or_flattened(if x.ndim() == 0 { x.reshape([1])? } else { x }, axis)?;
    Ok(released_for(py, [&x], || if packs { x.packbits(axis, order) } else { x.unpackbits(axis, order) })?.into())
}

/// `linspace`, `logspace` or `geomspace`, by its name, along the first axis. Only `logspace` has a base.
#[pyfunction]
fn _spaced(
    name: &str,
    ends: [Bound<PyAny>; 2],
    num: isize,
    endpoint: bool,
    base: Option<Object>,
    dtype: Option<PyDType>,
) -> Result<PyArray> {
    let (py, num, dtype) = (ends[0].py(), count(name, "samples", num)?, dtype.map(|dtype| dtype.0));
    let (device, total) = (&home(py, ends.iter().chain(base))?, num + usize::from(!endpoint));
    let ends = [operand(&ends[0], device)?, operand(&ends[1], device)?];
    let (ends @ [start, stop], base) =
        (ends.each_ref().map(input), base.map(|base| operand(base, device)).transpose()?);
    let points = match (name, base) {
        (_, Some(base)) => {
            let powers = internal::logspace(ends, total, input(&base), device)?;
            powers.astype(dtype.unwrap_or(powers.dtype()))?
        }
        ("geomspace", _) => {
            let dtype = dtype.unwrap_or_else(|| internal::geometric_type(&ends, device));
            released_unless(py, internal::is_quick_on(device, total), || {
                Array::geomspace(start, stop, total, dtype, device)
            })?
        }
        _ => {
            Array::linspace(start, stop, total, dtype.unwrap_or_else(|| internal::type_between(&ends, device)), device)?
        }
    };
    Ok(if endpoint { points } else { points.slice(smelta::s![..num])? }.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _angle, _array_equal, _bits, _choose, _delete, _digitize, _insert, _isclose, _lexsort);
    crate::add_functions!(module: _intersection_with_indices, _nan_to_num, _of_sets, place, putmask, _resize, _round, _select, _spaced);
    crate::add_functions!(module: _indices);
    Ok(())
}
