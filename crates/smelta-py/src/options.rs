//! The arguments that NumPy's functions have in common.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyBool;
use smelta::internal::{Input, common_type};
use smelta::{Array, Axes, DType, Device};
use smelta_core::{Class, Scalar};

use crate::arguments::{Integers, axes};
use crate::array::PyArray;
use crate::array_like::{array_on, device_of, value_on};
use crate::dtype::PyDType;
use crate::error::Result;
use crate::operand::Operand;
use crate::out::Out;

pub type Object<'py> = Bound<'py, PyAny>;
pub type Optional<'a, 'py> = Option<&'a Object<'py>>;

/// Whether it is NumPy's mark for an argument that was left out, which libraries pass on.
fn is_no_value(object: &Object) -> bool {
    static NO_VALUE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    NO_VALUE.import(object.py(), "numpy", "_NoValue").is_ok_and(|mark| object.is(mark))
}

/// An optional argument, unless it is that mark.
pub fn given<'a, 'py>(argument: Optional<'a, 'py>) -> Optional<'a, 'py> {
    argument.filter(|object| !is_no_value(object))
}

/// An argument whose default isn't `None`, so that `None` counts as given.
pub struct Defaulted<'py>(pub Option<Object<'py>>);

impl<'py> FromPyObject<'_, 'py> for Defaulted<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(Some(object.to_owned())))
    }
}

/// NumPy's `where`, unless it keeps everything.
pub fn mask<'a, 'py>(argument: Optional<'a, 'py>) -> Optional<'a, 'py> {
    given(argument).filter(|object| !object.is(PyBool::new(object.py(), true)))
}

/// A flag, which may be anything that is true or false.
pub fn truth(object: &Object) -> PyResult<bool> {
    Ok(object.is_truthy()? && !is_no_value(object))
}

/// The same, as a type.
#[derive(Clone, Copy)]
pub struct Truth(pub bool);

impl FromPyObject<'_, '_> for Truth {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        truth(&object).map(Self)
    }
}

pub fn folded(axis: Option<Integers>, keepdims: bool) -> Axes {
    if keepdims { Axes::keep(axes(axis)) } else { axes(axis) }
}

/// The type that is asked for. Failing that, an `out` of wider floats counts, as in NumPy.
pub fn accumulator(x: &Array, dtype: Option<PyDType>, out: Out) -> Result<Option<DType>> {
    let (None, Some(out)) = (dtype, out) else { return Ok(dtype.map(|dtype| dtype.0)) };
    let Some(dtype) = out.getattr_opt(intern!(out.py(), "dtype"))? else { return Ok(None) };
    let PyDType(dtype) = dtype.extract()?;
    Ok((dtype.class() >= Class::Float).then(|| common_type([x.dtype(), dtype], [], x.device())))
}

/// The array in a type, if one is asked for.
pub fn cast(x: Array, dtype: Option<DType>) -> smelta::Result<Array> {
    if let Some(dtype) = dtype { x.astype(dtype) } else { Ok(x) }
}

/// Where a call's host data goes: to the device of its first Smelta array, or else to the default one.
pub struct Placement(Option<Device>);

impl Placement {
    pub fn among<'a, 'py: 'a>(arguments: impl IntoIterator<Item = Optional<'a, 'py>> + Clone) -> Self {
        let objects = || arguments.clone().into_iter().flatten();
        let are_arrays = objects().all(|object| object.is_instance_of::<PyArray>());
        Self(if are_arrays { None } else { objects().find_map(device_of) })
    }

    pub fn value(&self, object: &Object) -> Result<Array> {
        array_on(object, self.0.as_ref())?.get().value(object.py())
    }

    pub fn optional(&self, object: Optional) -> Result<Option<Array>> {
        object.map(|object| self.value(object)).transpose()
    }
}

/// A Python number, which is weak, or else an array.
pub enum NumberOrArray {
    Number(Scalar),
    Array(Array),
}

impl NumberOrArray {
    /// Host data goes to `device`.
    pub fn new(object: &Object, device: &Device) -> Result<Self> {
        Ok(match Operand::parse(object)? {
            Some(Operand::Weak(number)) => Self::Number(number),
            Some(Operand::Huge(number)) => Self::Number(Scalar::Float(number)),
            Some(Operand::Array(array)) => Self::Array(array),
            _ => Self::Array(value_on(object, device)?),
        })
    }

    /// One that is only read on the host, where it keeps all its digits.
    pub fn for_host(object: &Object) -> Result<Self> {
        Self::new(object, &Device::cpu())
    }

    pub fn input(&self) -> Input<'_> {
        match self {
            Self::Number(number) => Input::Scalar(*number),
            Self::Array(array) => Input::Array(array),
        }
    }

    pub fn ndim(&self) -> usize {
        if let Self::Array(array) = self { array.ndim() } else { 0 }
    }
}
