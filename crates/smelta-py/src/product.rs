//! Products of matrices, vectors and tensors.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use smelta::Array;
use smelta_core::ShapeText;

use crate::arguments::{Integers, count};
use crate::array::{PyArray, Reading};
use crate::array_like::{self, values};
use crate::at_hand;
use crate::error::{Result, raise};
use crate::function::or_on_host;
use crate::operand::{Operand, is_host_data};
use crate::out::{Out, deliver};

/// One operand. Data on the host goes to the device of the other.
fn read(name: &str, object: &Bound<PyAny>, other: &Bound<PyAny>) -> Result<Reading> {
    match Operand::among(object, &[other])? {
        Operand::Array(array) => Ok(Reading { array, is_shared: false }),
        Operand::Shared(array) => Ok(Reading { array, is_shared: true }),
        _ => raise!(Shape, "{name}: each operand must be an array, not a number; to scale one, use *"),
    }
}

/// The matrix product, `x1 @ x2`, over the last two axes. Any others broadcast.
///
/// A vector counts as a row on the left and as a column on the right, and that axis is left out of the result.
///
/// >>> (sm.asarray([[1, 2], [3, 4]]) @ sm.asarray([1, 1])).tolist()
/// [3, 7]
#[pyfunction]
#[pyo3(signature = (x1, x2, /))]
fn matmul(x1: &Bound<PyAny>, x2: &Bound<PyAny>) -> Result<PyArray> {
    if let Some(product) = at_hand::product(x1, x2) {
        return Ok(product);
    }
    let (x1, x2) = (read("matmul", x1, x2)?, read("matmul", x2, x1)?);
    x1.then(|x1| x2.then(|x2| Ok(x1.matmul(&x2)?))).map(PyArray::from)
}

/// Sums the products over the last axis of `a` and the last but one of `b`, or its only one. A number scales.
///
/// >>> sm.dot(sm.asarray([1, 2]), sm.asarray([3, 4])).item()
/// 11
#[pyfunction]
#[pyo3(name = "dot", signature = (a, b, out=None))]
fn dot_into(a: &Bound<PyAny>, b: &Bound<PyAny>, out: Out) -> Result<Py<PyAny>> {
    deliver(a.py(), "dot", dot(a, b)?, out)
}

fn dot(a: &Bound<PyAny>, b: &Bound<PyAny>) -> Result<PyArray> {
    if let Some(product) = at_hand::product(a, b) {
        return Ok(product);
    }
    if !(a.is_instance_of::<PyArray>() && b.is_instance_of::<PyArray>()) {
        // Unlike an operator's, its numbers keep their own types.
        let arrays = array_like::arrays([a.clone(), b.clone()])?;
        return dot(&arrays[0], &arrays[1]);
    }
    let (a, b) = (read("dot", a, b)?, read("dot", b, a)?);
    a.then(|a| b.then(|b| Ok(a.dot(&b)?))).map(PyArray::from)
}

/// The dot products of the vectors along an axis of each array, with those of `x1` conjugated. Other axes broadcast.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, axis=-1), text_signature = "(x1, x2, /, *, axis=-1)")]
fn vecdot(x1: &Bound<PyAny>, x2: &Bound<PyAny>, axis: isize) -> Result<PyArray> {
    let [x1, x2] = values([x1, x2])?;
    Ok(x1.vecdot(&x2, axis)?.into())
}

/// The dot product of the flattened arrays, with `a` conjugated.
#[pyfunction]
#[pyo3(signature = (a, b, /))]
fn vdot(a: &Bound<PyAny>, b: &Bound<PyAny>) -> Result<PyArray> {
    let [a, b] = values([a, b])?;
    if a.size() != b.size() {
        raise!(Shape, "vdot: the shapes {} and {} have different sizes", ShapeText(a.shape()), ShapeText(b.shape()));
    }
    let flat = |x: Array| if x.ndim() == 1 { Ok(x) } else { x.reshape([-1]) };
    Ok(flat(a)?.vecdot(&flat(b)?, 0)?.into())
}

/// Sums the products over the last axis of each. A number scales.
#[pyfunction]
#[pyo3(signature = (a, b, /))]
fn inner(a: &Bound<PyAny>, b: &Bound<PyAny>) -> Result<PyArray> {
    let [a, b] = values([a, b])?;
    let sums = match (a.shape().last(), b.shape()) {
        (None, _) | (_, []) => a.try_multiply(&b),
        (Some(own), [other]) if own == other => a.matmul(&b),
        _ => a.tensordot(&b, -1, -1),
    };
    Ok(sums?.into())
}

/// The matrix of the products of each element of `a` with each of `b`. Both are flattened first.
#[pyfunction]
#[pyo3(signature = (a, b, out=None))]
fn outer(a: &Bound<PyAny>, b: &Bound<PyAny>, out: Out) -> Result<Py<PyAny>> {
    let [x1, x2] = values([a, b])?;
    deliver(a.py(), "outer", x1.outer(&x2)?, out)
}

/// The axes that `tensordot` sums over.
enum Contraction {
    Count(isize),
    Pairs(Integers, Integers),
}

impl FromPyObject<'_, '_> for Contraction {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        match object.len() {
            Err(_) => object.extract().map(Self::Count),
            Ok(2) => Ok(Self::Pairs(object.get_item(0)?.extract()?, object.get_item(1)?.extract()?)),
            Ok(length) => raise!(InvalidArgument, "tensordot: axes must be a number or a pair, not {length} items"),
        }
    }
}

/// Sums the products over pairs of axes. The result has the remaining axes of `a`, and then those of `b`.
///
/// `axes` lists those of each array, or is the number of last axes of `a` that meet the first of `b`.
#[pyfunction]
#[pyo3(signature = (a, b, axes=Contraction::Count(2)), text_signature = "(a, b, axes=2)")]
fn tensordot(a: &Bound<PyAny>, b: &Bound<PyAny>, axes: Contraction) -> Result<PyArray> {
    let [x1, x2] = values([a, b])?;
    let (first, second) = match axes {
        Contraction::Pairs(first, second) => (first, second),
        Contraction::Count(pairs) if count("tensordot", "axes", pairs)? <= x1.ndim().min(x2.ndim()) => {
            (Integers((-pairs..0).collect()), Integers((0..pairs).collect()))
        }
        Contraction::Count(pairs) => {
            let (first, second) = (ShapeText(x1.shape()), ShapeText(x2.shape()));
            raise!(Shape, "tensordot: the shapes {first} and {second} don't both have {pairs} axes to sum over");
        }
    };
    Ok(PyArray::mutable(x1.tensordot(&x2, first.axes(), second.axes())?))
}

/// `x1 @ x2`, unless `other`, which is one of them, is of a type that may have an operator of its own.
fn operator(x1: &Bound<PyAny>, x2: &Bound<PyAny>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
    let py = other.py();
    if !other.is_instance_of::<PyArray>() && !is_host_data(other) && Operand::parse(other)?.is_none() {
        return Ok(py.NotImplemented());
    }
    let product = matmul(x1, x2).map_err(PyErr::from).and_then(|product| product.into_bound_py_any(py));
    Ok(or_on_host(product, || py.import("operator")?.getattr("matmul"), [x1, x2])?.unbind())
}

#[pymethods]
impl PyArray {
    /// The product that `smelta.dot` gives.
    #[pyo3(name = "dot", signature = (b, /, out=None))]
    fn dot_method<'py>(slf: &Bound<'py, Self>, b: &Bound<'py, PyAny>, out: Out) -> PyResult<Bound<'py, PyAny>> {
        let product = dot_into(slf, b, out).map(|product| product.into_bound(slf.py())).map_err(PyErr::from);
        if out.is_some() { product } else { or_on_host(product, || slf.py().import("numpy")?.getattr("dot"), [slf, b]) }
    }

    fn __matmul__(slf: &Bound<Self>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        operator(slf, other, other)
    }

    fn __rmatmul__(slf: &Bound<Self>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        operator(other, slf, other)
    }

    fn __imatmul__(slf: &Bound<Self>, other: &Bound<PyAny>) -> Result<()> {
        let result = matmul(slf, other)?.value(slf.py())?;
        slf.get().store_result(slf.py(), "matmul", result)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: matmul, dot_into, vecdot, vdot, inner, outer, tensordot);
    Ok(())
}
