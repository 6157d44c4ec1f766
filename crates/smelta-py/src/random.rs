//! The state behind `smelta.random.Generator`.

use std::ops::Bound::{Excluded, Included};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyType;
use smelta::internal::{self, Input, distributions, layouts};
use smelta::random::Generator;
use smelta::{Array, DType, Device};
use smelta_core::{Class, Scalar, Shape};

use crate::arguments::{Integers, count};
use crate::array::PyArray;
use crate::array_like::value_on;
use crate::device::{DeviceArg, PyDevice};
use crate::dtype::{self, PyDType};
use crate::error::Result;
use crate::gil::released;
use crate::operand::{Operand, is_host_data, number};

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

#[pyclass(frozen, name = "_Draws", module = "smelta._smelta")]
struct Draws {
    rng: Mutex<Generator>,
    device: Device,
}

impl Draws {
    /// No thread waits for the lock while it has the GIL. Letting go of that would take as long as a quick draw.
    #[inline]
    fn with<T: Send>(&self, py: Python, is_quick: bool, work: impl FnOnce(&mut Generator) -> T + Send) -> T {
        if is_quick && let Ok(mut rng) = self.rng.try_lock() {
            return work(&mut rng);
        }
        released(py, || work(&mut self.rng.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn is_few(&self, shape: &[usize]) -> bool {
        let bytes = shape.iter().fold(size_of::<f64>(), |bytes, &length| length.saturating_mul(bytes));
        internal::is_quick_on(&self.device, bytes)
    }

    fn float(&self, dtype: Option<PyDType>) -> DType {
        dtype::or_default(dtype, Class::Float, &self.device)
    }

    /// Draws from a distribution. Without a size, the result has the shape of the parameters.
    #[inline]
    fn sample<const N: usize>(
        &self,
        py: Python,
        name: &str,
        parameters: [Object; N],
        size: Option<Integers>,
        draw: impl FnOnce(&mut Generator, [Input; N], &[usize]) -> smelta::Result<Array> + Send,
    ) -> Result<PyArray> {
        let mut operands = [const { Operand::Weak(Scalar::Int(0)) }; N];
        for (operand, given) in operands.iter_mut().zip(parameters) {
            *operand = match Operand::parse(given)? {
                Some(operand) => operand,
                None if is_host_data(given) => Operand::Array(value_on(given, &self.device)?),
                None => Operand::require(name, given)?,
            };
        }
        let mut inputs = [Input::Scalar(Scalar::Int(0)); N];
        for (input, operand) in inputs.iter_mut().zip(&operands) {
            *input = operand.input_for(name, DType::Float64)?;
        }
        let arrays =
            || operands.iter().filter_map(|each| if let Operand::Array(array) = each { Some(array) } else { None });
        let shape = match size {
            Some(size) => size.shape(name)?,
            None if arrays().next().is_none() => Shape::new(),
            None => layouts::broadcast_shapes(name, &arrays().map(Array::shape).collect::<Vec<_>>())?,
        };
        let is_quick = self.is_few(&shape) && arrays().all(internal::is_quick_to_read);
        Ok(self.with(py, is_quick, |rng| draw(rng, inputs, &shape))?.into())
    }
}

#[pymethods]
impl Draws {
    #[new]
    fn new(seed: u64, draws: u64, device: DeviceArg) -> Self {
        let DeviceArg(device) = device;
        Self { rng: Mutex::new(internal::resume_generator(seed, draws, &device)), device }
    }

    // Stored pickles name this class and its arguments, so they have to stay.
    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (u64, u64, PyDevice)) {
        let (seed, draws) = self.with(py, true, |rng| internal::generator_state(rng));
        (py.get_type::<Self>(), (seed, draws, self.device()))
    }

    #[getter]
    fn device(&self) -> PyDevice {
        PyDevice(self.device.clone())
    }

    fn random(&self, py: Python, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.sample(py, "random", [], size, |rng, [], shape| rng.random(shape, self.float(dtype)))
    }

    fn standard_normal(&self, py: Python, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.sample(py, "standard_normal", [], size, |rng, [], shape| rng.standard_normal(shape, self.float(dtype)))
    }

    fn uniform(&self, low: Object, high: Object, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.sample(low.py(), "uniform", [low, high], size, |rng, [low, high], shape| {
            rng.uniform(low, high, shape, self.float(dtype))
        })
    }

    fn normal(&self, loc: Object, scale: Object, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.sample(loc.py(), "normal", [loc, scale], size, |rng, [loc, scale], shape| {
            rng.normal(loc, scale, shape, self.float(dtype))
        })
    }

    fn exponential(&self, scale: Object, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.sample(scale.py(), "exponential", [scale], size, |rng, scale, shape| {
            distributions::exponential(rng, scale, shape, self.float(dtype))
        })
    }

    fn laplace(&self, loc: Object, scale: Object, size: Option<Integers>) -> Result<PyArray> {
        self.sample(loc.py(), "laplace", [loc, scale], size, |rng, parameters, shape| {
            distributions::laplace(rng, parameters, shape, self.float(None))
        })
    }

    fn gamma(&self, shape: Object, scale: Object, size: Option<Integers>) -> Result<PyArray> {
        self.sample(shape.py(), "gamma", [shape, scale], size, distributions::gamma)
    }

    fn chisquare(&self, df: Object, size: Option<Integers>) -> Result<PyArray> {
        self.sample(df.py(), "chisquare", [df], size, distributions::chisquare)
    }

    fn standard_t(&self, df: Object, size: Option<Integers>) -> Result<PyArray> {
        self.sample(df.py(), "standard_t", [df], size, distributions::standard_t)
    }

    fn beta(&self, a: Object, b: Object, size: Option<Integers>) -> Result<PyArray> {
        self.sample(a.py(), "beta", [a, b], size, distributions::beta)
    }

    fn poisson(&self, lam: Object, size: Option<Integers>) -> Result<PyArray> {
        self.sample(lam.py(), "poisson", [lam], size, distributions::poisson)
    }

    fn binomial(&self, n: Object, p: Object, size: Option<Integers>) -> Result<PyArray> {
        self.sample(n.py(), "binomial", [n, p], size, distributions::binomial)
    }

    fn dirichlet(&self, py: Python, alpha: &PyArray, size: Option<Integers>) -> Result<PyArray> {
        let (alpha, shape) = (alpha.value(py)?, shape_of("dirichlet", size)?);
        Ok(self.with(py, false, |rng| distributions::dirichlet(rng, &alpha, &shape))?.into())
    }

    fn integers(
        &self,
        low: Object,
        high: Object,
        size: Option<Integers>,
        dtype: PyDType,
        endpoint: bool,
    ) -> Result<PyArray> {
        let py = low.py();
        let (low, high) = (Input::Scalar(number("integers", low)?), Input::Scalar(number("integers", high)?));
        let range = (Included(low), if endpoint { Included(high) } else { Excluded(high) });
        self.sample(py, "integers", [], size, |rng, [], shape| rng.integers(range, shape, dtype.0))
    }

    fn permutation(&self, py: Python, items: isize) -> Result<PyArray> {
        let items = count("permutation", "items", items)?;
        Ok(self.with(py, self.is_few(&[items]), |rng| rng.permutation(items))?.into())
    }

    fn shuffle(&self, py: Python, x: &PyArray, axis: isize) -> Result<()> {
        x.check_writable()?;
        let mut value = x.value(py)?;
        self.with(py, internal::is_quick_to_read(&value), |rng| rng.shuffle(&mut value, axis))?;
        x.replace(py, value)
    }

    fn choice(
        &self,
        py: Python,
        items: isize,
        size: Option<Integers>,
        replace: bool,
        p: Option<&PyArray>,
    ) -> Result<PyArray> {
        let (items, shape) = (count("choice", "items", items)?, shape_of("choice", size)?);
        let p = p.map(|p| p.value(py)).transpose()?;
        let chosen = self.with(py, replace && p.is_none() && self.is_few(&shape), |rng| match replace {
            true => rng.choice(items, shape, p.as_ref()),
            false => rng.choice_distinct(items, shape, p.as_ref()),
        });
        Ok(chosen?.into())
    }
}

fn shape_of(name: &str, size: Option<Integers>) -> Result<Shape> {
    size.map_or(Ok(Shape::new()), |size| size.shape(name))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Draws>()
}
