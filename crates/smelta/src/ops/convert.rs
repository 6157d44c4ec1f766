//! Conversions between types, and between complex numbers and their parts.

use smelta_core::{Class, DType, Op, Result, bail};

use super::promote::common_shape;
use crate::Array;
use crate::graph::{Action, Recipe, Source};
use crate::operand::Input;

impl Array {
    /// Converts the elements. A float becomes an integer by dropping its fraction and saturating,
    /// with NaN giving 0, and an integer wraps. A complex array becomes only complex or bool.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::from_slice(&[-1.5, 2.9, 300.0], [3], &Device::cpu())?;
    /// assert_eq!(x.astype(DType::Int8)?.to_vec::<i8>()?, [-1, 2, 127]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn astype(&self, dtype: DType) -> Result<Self> {
        self.convert("astype", dtype)
    }

    /// The real part. A real array is its own.
    ///
    /// ```
    /// # use smelta::{Array, Complex, Device};
    /// let z = Array::from_slice(&[Complex::new(3.0, 4.0)], [1], &Device::cpu())?;
    /// assert_eq!(z.real().item::<f64>()?, 3.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn real(&self) -> Self {
        if self.dtype().is_complex() { self.unary(Op::Real, self.dtype().real()) } else { self.clone() }
    }

    /// The imaginary part. A real array's is zero.
    ///
    /// ```
    /// # use smelta::{Array, Complex, Device};
    /// let z = Array::from_slice(&[Complex::new(3.0, 4.0)], [1], &Device::cpu())?;
    /// assert_eq!(z.imag().item::<f64>()?, 4.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn imag(&self) -> Self {
        if self.dtype().is_complex() { self.unary(Op::Imag, self.dtype().real()) } else { self.zeros_like() }
    }

    /// As [`Array::conj`], but a real array isn't copied.
    pub(crate) fn conjugated(self) -> Self {
        if self.dtype().is_complex() { self.conj() } else { self }
    }

    /// A complex array from two that are both float32 or both float64, and broadcast.
    pub(crate) fn from_parts(re: Self, im: Self) -> Self {
        let shape = super::or_panic(common_shape("complex", &[Input::Array(&re), Input::Array(&im)]));
        let (runtime, dtype) = (re.runtime(), re.dtype().promote(DType::Complex64));
        Self::pending(runtime, dtype, &shape, Recipe::new(Action::Apply(Op::Complex), [re, im].map(Source::from)))
    }

    pub(crate) fn convert(&self, name: &str, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        self.device().require(name, dtype)?;
        let cast = |array: Self, dtype| array.unary(Op::Cast, dtype);
        Ok(match (self.dtype().is_complex(), dtype) {
            (_, DType::Complex64 | DType::Complex128) => {
                Self::from_parts(cast(self.real(), dtype.real()), cast(self.imag(), dtype.real()))
            }
            (true, DType::Bool) => cast(self.real(), dtype) | cast(self.imag(), dtype),
            (true, _) => {
                bail!(
                    DType,
                    "{name}: {} can't become {dtype} without losing its imaginary part; take real()",
                    self.dtype()
                )
            }
            (false, _) => self.unary(Op::Cast, dtype),
        })
    }

    /// The array, in the default float if it has bools or integers.
    pub(super) fn or_default_float(&self) -> Result<Self> {
        if self.dtype().class() < Class::Float { self.astype(self.device().default_float()) } else { Ok(self.clone()) }
    }

    /// A real function of the array, or of each of its parts if it is complex.
    pub(super) fn by_parts(&self, function: impl Fn(Self) -> Self) -> Self {
        let real = function(self.real());
        if self.dtype().is_complex() { Self::from_parts(real, function(self.imag())) } else { real }
    }

    /// A quotient that needs no complex division. The divisors broadcast.
    pub(super) fn over_reals(&self, divisors: &Self) -> Self {
        self.by_parts(|part| part / divisors)
    }
}
