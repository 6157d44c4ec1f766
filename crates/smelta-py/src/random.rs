//! The state behind `smelta.random.Generator`.

use std::ops::Bound::{Excluded, Included};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use smelta::internal::{self, Input, layouts};
use smelta::random::{Covariance, Generator};
use smelta::{Array, DType, Device};
use smelta_core::{Class, Scalar, Shape};

use crate::arguments::{Integers, count};
use crate::array::PyArray;
use crate::array_like::value_on;
use crate::asarray::asarray;
use crate::device::{self, DeviceArg, PyDevice};
use crate::dtype::{self, PyDType};
use crate::error::HostOnly;
use crate::error::Result;
use crate::gil::released;
use crate::host::read_bits;
use crate::operand::Operand;
use crate::scalar::{ScalarValue, weak};
use smelta_core::Constant;

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

#[pyclass(frozen, name = "_Draws", module = "smelta._smelta")]
struct Draws {
    /// The key, and the calls so far. A bit generator shares them with the generators that are made from it.
    state: Arc<Mutex<(u64, u64)>>,
    /// Without one, each call is on the default device.
    device: Option<Device>,
}

/// One call's state and device.
struct Call<'a, 'py> {
    py: Python<'py>,
    state: &'a Mutex<(u64, u64)>,
    device: Device,
    /// Whether each draw is one number, and no vector.
    is_univariate: bool,
}

impl Draws {
    #[inline]
    fn call<'py>(&self, py: Python<'py>) -> Result<Call<'_, 'py>> {
        let device = self.device.clone().map_or_else(|| device::or_default(py, None), Ok)?;
        Ok(Call { py, state: &self.state, device, is_univariate: true })
    }
}

/// No thread waits for the lock while it has the GIL. Letting go of that would take as long as a quick draw.
#[inline]
fn locked<T: Send>(
    py: Python,
    state: &Mutex<(u64, u64)>,
    is_quick: bool,
    work: impl FnOnce(&mut (u64, u64)) -> T + Send,
) -> T {
    if is_quick && let Ok(mut state) = state.try_lock() {
        return work(&mut state);
    }
    released(py, || work(&mut state.lock().unwrap_or_else(PoisonError::into_inner)))
}

impl Call<'_, '_> {
    #[inline]
    fn with<T: Send>(&self, is_quick: bool, work: impl FnOnce(&mut Generator) -> T + Send) -> T {
        let device = &self.device;
        locked(self.py, self.state, is_quick, |state| {
            let mut rng = internal::resume_generator(state.0, state.1, device);
            let result = work(&mut rng);
            *state = internal::generator_state(&rng);
            result
        })
    }

    fn is_few(&self, shape: &[usize]) -> bool {
        let bytes = shape.iter().fold(size_of::<f64>(), |bytes, &length| length.saturating_mul(bytes));
        internal::is_quick_on(&self.device, bytes)
    }

    fn array(&self, given: Object) -> Result<Array> {
        // As in NumPy, only the elements of a labelled array count here.
        let home = (!given.is_instance_of::<PyArray>()).then(|| DeviceArg(self.device.clone()));
        match value_on(given, &self.device).map_err(PyErr::from) {
            Err(error) if error.is_instance_of::<HostOnly>(self.py) => {
                asarray(given, None, home, None)?.get().value(self.py)
            }
            outcome => Ok(outcome?),
        }
    }

    #[inline]
    fn parameter(&self, given: Object) -> Result<Operand> {
        Operand::parse(given)?.map_or_else(|| self.array(given).map(Operand::Array), Ok)
    }

    /// Draws from a distribution. Without a size, the result has the shape of the parameters.
    #[inline]
    fn sample<const N: usize>(
        &self,
        name: &str,
        parameters: [Object; N],
        size: Option<Integers>,
        draw: impl FnOnce(&mut Generator, [Input; N], &[usize]) -> smelta::Result<Array> + Send,
    ) -> Result<PyArray> {
        let mut operands = [const { Operand::Weak(Scalar::Int(0)) }; N];
        for (operand, given) in operands.iter_mut().zip(parameters) {
            *operand = self.parameter(given)?;
        }
        let mut inputs = [Input::Scalar(Scalar::Int(0)); N];
        for (input, operand) in inputs.iter_mut().zip(&operands) {
            *input = match operand {
                // A loop's scalars are thus checked and used on the host.
                Operand::Array(array)
                    if array.ndim() == 0
                        && *array.device() == self.device
                        && let Some(known) = internal::element_on_host(array, 0) =>
                {
                    Input::Scalar(Scalar::from_bytes(&known.bits, known.dtype))
                }
                _ => operand.input_for(name, DType::Float64)?,
            };
        }
        let arrays =
            || inputs.iter().filter_map(|each| if let Input::Array(array) = *each { Some(array) } else { None });
        let shape = match size {
            Some(size) => size.shape(name)?,
            None if arrays().next().is_none() => Shape::new(),
            None => layouts::broadcast_shapes(name, &arrays().map(Array::shape).collect::<Vec<_>>())?,
        };
        if self.is_univariate && shape.is_empty() && arrays().next().is_none() && self.device.supports(DType::Float64) {
            // The host draws the same number, and a program that branches on it needn't wait for a GPU.
            let host = Call { device: Device::cpu(), ..*self };
            let number = host.with(true, |rng| draw(rng, inputs, &shape))?;
            let number = Constant { bits: read_bits(self.py, &number)?, dtype: number.dtype() };
            return Ok(ScalarValue::known(number, &self.device).weakened().into());
        }
        let is_quick = self.is_few(&shape) && arrays().all(internal::is_quick_to_read);
        Ok(weak(self.with(is_quick, |rng| draw(rng, inputs, &shape))?))
    }
}

fn float(rng: &Generator, dtype: Option<PyDType>) -> DType {
    dtype::or_default(dtype, Class::Float, rng.device())
}

/// The methods that only pass on their parameters and a size.
macro_rules! distributions {
    ($($name:ident($($parameter:ident),*);)*) => {
        #[pymethods]
        impl Draws {$(
            fn $name(&self, py: Python, $($parameter: Object,)* size: Option<Integers>) -> Result<PyArray> {
                self.call(py)?.sample(stringify!($name), [$($parameter),*], size, |rng, [$($parameter),*], shape| {
                    rng.$name($($parameter,)* shape)
                })
            }
        )*}
    };
}

distributions! {
    beta(a, b);
    binomial(n, p);
    chisquare(df);
    f(dfnum, dfden);
    gamma(alpha, scale);
    geometric(p);
    gumbel(loc, scale);
    hypergeometric(ngood, nbad, nsample);
    laplace(loc, scale);
    logistic(loc, scale);
    lognormal(mean, sigma);
    logseries(p);
    negative_binomial(n, p);
    noncentral_chisquare(df, nonc);
    noncentral_f(dfnum, dfden, nonc);
    pareto(a);
    poisson(lam);
    power(a);
    rayleigh(scale);
    standard_cauchy();
    standard_t(df);
    triangular(left, mode, right);
    vonmises(mu, kappa);
    wald(mean, scale);
    weibull(a);
    zipf(a);
}

#[pymethods]
impl Draws {
    #[new]
    fn new(seed: u64, draws: u64, device: Option<DeviceArg>) -> Self {
        Self { state: Arc::new(Mutex::new((seed, draws))), device: device.map(|device| device.0) }
    }

    // Stored pickles name this class and its arguments, so they have to stay.
    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (u64, u64, Option<PyDevice>)) {
        let (seed, draws) = self.state(py);
        (py.get_type::<Self>(), (seed, draws, self.device.clone().map(PyDevice)))
    }

    #[getter]
    fn device(&self, py: Python) -> Result<PyDevice> {
        Ok(PyDevice(self.call(py)?.device))
    }

    #[getter]
    fn state(&self, py: Python) -> (u64, u64) {
        locked(py, &self.state, true, |state| *state)
    }

    #[setter]
    fn set_state(&self, py: Python, new: (u64, u64)) {
        locked(py, &self.state, true, |state| *state = new);
    }

    /// One that shares its state.
    fn on(&self, device: Option<DeviceArg>) -> Self {
        Self { state: self.state.clone(), device: device.map(|device| device.0) }
    }

    /// The keys of further generators.
    fn spawn(&self, py: Python, children: isize) -> Result<Vec<u64>> {
        let children = count("spawn", "children", children)?;
        let children = self.call(py)?.with(true, |rng| rng.spawn(children))?;
        Ok(children.iter().map(|child| internal::generator_state(child).0).collect())
    }

    fn bytes<'py>(&self, py: Python<'py>, length: isize) -> Result<Bound<'py, PyBytes>> {
        let (call, length) = (self.call(py)?, count("bytes", "bytes", length)?);
        Ok(PyBytes::new(py, &call.with(call.is_few(&[length]), |rng| rng.bytes(length))?))
    }

    fn random(&self, py: Python, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.call(py)?.sample("random", [], size, |rng, [], shape| rng.random(shape, float(rng, dtype)))
    }

    fn standard_normal(&self, py: Python, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.call(py)?
            .sample("standard_normal", [], size, |rng, [], shape| rng.standard_normal(shape, float(rng, dtype)))
    }

    fn uniform(
        &self,
        low: Object,
        high: Object,
        size: Option<Integers>,
        dtype: Option<PyDType>,
        must_ascend: bool,
    ) -> Result<PyArray> {
        self.call(low.py())?.sample("uniform", [low, high], size, |rng, [low, high], shape| match must_ascend {
            true => rng.uniform(low, high, shape, float(rng, dtype)),
            false => internal::uniform_either_way(rng, [low, high], shape, float(rng, dtype)),
        })
    }

    fn normal(&self, loc: Object, scale: Object, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.call(loc.py())?.sample("normal", [loc, scale], size, |rng, [loc, scale], shape| {
            rng.normal(loc, scale, shape, float(rng, dtype))
        })
    }

    fn exponential(&self, scale: Object, size: Option<Integers>, dtype: Option<PyDType>) -> Result<PyArray> {
        self.call(scale.py())?.sample("exponential", [scale], size, |rng, [scale], shape| {
            rng.exponential(scale, shape, float(rng, dtype))
        })
    }

    fn dirichlet(&self, alpha: Object, size: Option<Integers>) -> Result<PyArray> {
        let (call, shape) = (self.call(alpha.py())?, shape_of("dirichlet", size)?);
        let alpha = call.array(alpha)?;
        Ok(call.with(false, |rng| rng.dirichlet(&alpha, &shape))?.into())
    }

    fn multinomial(&self, n: Object, pvals: Object, size: Option<Integers>) -> Result<PyArray> {
        let call = Call { is_univariate: false, ..self.call(n.py())? };
        let (chances, has_size) = (call.array(pvals)?, size.is_some());
        let leading = &chances.shape()[..chances.ndim().saturating_sub(1)];
        call.sample("multinomial", [n], size, |rng, [n], shape| match has_size {
            true => rng.multinomial(n, &chances, shape),
            false => rng.multinomial(n, &chances, layouts::broadcast_shapes("multinomial", &[shape, leading])?),
        })
    }

    fn multivariate_hypergeometric(&self, colors: Object, nsample: isize, size: Option<Integers>) -> Result<PyArray> {
        const NAME: &str = "multivariate_hypergeometric";
        let (call, shape, sample) =
            (self.call(colors.py())?, shape_of(NAME, size)?, count(NAME, "items to take", nsample)?);
        let items = call.array(colors)?;
        Ok(call.with(false, |rng| rng.multivariate_hypergeometric(&items, sample, &shape))?.into())
    }

    /// The vectors, and whether the covariance is valid within the tolerance, if there is one.
    fn multivariate_normal(
        &self,
        mean: Object,
        cov: Object,
        size: Option<Integers>,
        is_definite: bool,
        tolerance: Option<f64>,
    ) -> Result<(PyArray, bool)> {
        let (call, shape) = (self.call(mean.py())?, shape_of("multivariate_normal", size)?);
        let (mean, matrix) = (call.array(mean)?, call.array(cov)?);
        let (vectors, is_valid) = call.with(false, |rng| -> smelta::Result<_> {
            let covariance = if is_definite { Covariance::cholesky(&matrix) } else { Covariance::new(&matrix) }?;
            let is_valid = tolerance.map_or(Ok(true), |tolerance| covariance.is_valid(tolerance))?;
            Ok((rng.multivariate_normal(&mean, &covariance, &shape)?, is_valid))
        })?;
        Ok((vectors.into(), is_valid))
    }

    fn integers(
        &self,
        low: Object,
        high: Object,
        size: Option<Integers>,
        dtype: PyDType,
        endpoint: bool,
    ) -> Result<PyArray> {
        self.call(low.py())?.sample("integers", [low, high], size, |rng, bounds, shape| {
            // As in NumPy, a bound loses its fraction.
            let cut = bounds.map(|bound| match bound {
                Input::Array(array) if array.dtype().is_float() => array.astype(DType::Int64).ok(),
                _ => None,
            });
            let [low, high] = [0, 1].map(|nth| match (bounds[nth], &cut[nth]) {
                (_, Some(array)) => Input::Array(array),
                (Input::Scalar(Scalar::Float(bound)), _) if bound.is_finite() => {
                    Input::Scalar(Scalar::Int(bound as i128))
                }
                (bound, _) => bound,
            });
            rng.integers((Included(low), if endpoint { Included(high) } else { Excluded(high) }), shape, dtype.0)
        })
    }

    fn permutation(&self, py: Python, items: isize) -> Result<PyArray> {
        let (call, items) = (self.call(py)?, count("permutation", "items", items)?);
        Ok(call.with(call.is_few(&[items]), |rng| rng.permutation(items))?.into())
    }

    fn permuted(&self, py: Python, x: &PyArray, axis: isize) -> Result<PyArray> {
        let x = x.value(py)?;
        Ok(self.call(py)?.with(internal::is_quick_to_read(&x), |rng| rng.permuted(&x, axis))?.into())
    }

    fn shuffle(&self, py: Python, x: &PyArray, axis: isize) -> Result<()> {
        x.check_writable()?;
        let mut value = x.value(py)?;
        self.call(py)?.with(internal::is_quick_to_read(&value), |rng| rng.shuffle(&mut value, axis))?;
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
        let (call, items, shape) = (self.call(py)?, count("choice", "items", items)?, shape_of("choice", size)?);
        let p = p.map(|p| p.value(py)).transpose()?;
        let chosen = call.with(replace && p.is_none() && call.is_few(&shape), |rng| match replace {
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
