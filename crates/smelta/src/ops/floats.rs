//! The digits and the special values of floats. All are formulas, so they fuse.

use smelta_core::{Class, DType, Op, Result, bail};

use super::apply::apply;
use super::formulas;
use super::promote::{common_runtime, common_shape, describe};
use crate::graph::{Action, Recipe, Source};
use crate::operand::{AsInput, Input};
use crate::{Array, Operand, try_where};

impl Array {
    /// Rounds to a number of decimal places, with halves going to the even neighbour. A negative one rounds to tens.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0.25, 1.5, 149.0], [3], &Device::cpu())?;
    /// assert_eq!(x.round_to(1)?.to_vec::<f64>()?, [0.2, 1.5, 149.0]);
    /// assert_eq!(x.round_to(-2)?.to_vec::<f64>()?, [0.0, 0.0, 100.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn round_to(&self, decimals: i32) -> Result<Self> {
        if decimals == 0 || decimals > 0 && self.dtype().class() < Class::Float {
            return self.try_round();
        }
        if self.dtype().is_complex() {
            return Ok(Self::from_parts(self.real().round_to(decimals)?, self.imag().round_to(decimals)?));
        }
        let scale = (0..decimals.unsigned_abs().min(309)).fold(1.0, |scale, _| scale * 10.0);
        if decimals > 0 { (self * scale).round() / scale } else { (self / scale).round() * scale }.astype(self.dtype())
    }

    /// The argument of each complex number, in radians. That of a negative real number is π.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[-1.0, 1.0], [2], &Device::cpu())?;
    /// assert_eq!(x.angle()?.to_vec::<f64>()?, [std::f64::consts::PI, 0.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn angle(&self) -> Result<Self> {
        let z = if self.dtype() == DType::Bool { self.astype(self.device().default_float())? } else { self.clone() };
        z.imag().try_atan2(z.real())
    }

    /// Replaces NaN by 0, and the infinities by the greatest and the least float.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[f64::NAN, 2.0, f64::INFINITY], [3], &Device::cpu())?;
    /// assert_eq!(x.nan_to_num()?.to_vec::<f64>()?, [0.0, 2.0, f64::MAX]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nan_to_num(&self) -> Result<Self> {
        let greatest = greatest_float(self.dtype());
        self.on_each_part(|part| try_where(part.isnan(), 0, part.try_clip(-greatest, greatest)?))
    }

    /// Replaces NaN and each infinity by values, which broadcast. The type stays.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[f64::NAN, 2.0, f64::INFINITY], [3], &Device::cpu())?;
    /// assert_eq!(x.replace_non_finite(-1, 99, -99)?.to_vec::<f64>()?, [-1.0, 2.0, 99.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn replace_non_finite(
        &self,
        nan: impl Operand,
        positive: impl Operand,
        negative: impl Operand,
    ) -> Result<Self> {
        self.on_each_part(|part| {
            let finite = try_where(part.equal(f64::INFINITY), &positive, part)?;
            let finite = try_where(part.equal(f64::NEG_INFINITY), &negative, finite)?;
            try_where(part.isnan(), &nan, finite)?.convert("nan_to_num", part.dtype())
        })
    }

    /// Changes the floats, or both parts of complex numbers, and leaves any other type alone.
    fn on_each_part(&self, change: impl Fn(&Self) -> Result<Self>) -> Result<Self> {
        match self.dtype().class() {
            Class::Float => change(self),
            Class::Complex => Ok(Self::from_parts(change(&self.real())?, change(&self.imag())?)),
            _ => Ok(self.clone()),
        }
    }

    /// Fractions whose magnitudes are from ½ up to 1, and the int32 powers of 2 that [scale](Array::ldexp) them back.
    /// Zeros, infinities and NaN stay as they are, with the power 0.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[12.0, 0.0], [2], &Device::cpu())?;
    /// let (fractions, powers) = x.frexp()?;
    /// assert_eq!((fractions.to_vec::<f64>()?, powers.to_vec::<i32>()?), (vec![0.75, 0.0], vec![4, 0]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn frexp(&self) -> Result<(Self, Self)> {
        let x = self.as_float("frexp")?;
        let wide = x.without_half();
        let powers = wide.unary(Op::Exponent, wide.dtype());
        Ok((wide.scaled(&-&powers)?.astype(x.dtype())?, powers.astype(DType::Int32)?))
    }

    /// The elements times 2 to the power of integers, which broadcast.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0.75, -1.0], [2], &Device::cpu())?;
    /// assert_eq!(x.ldexp(4)?.to_vec::<f64>()?, [12.0, -16.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn ldexp(&self, powers: impl Operand) -> Result<Self> {
        let powers = powers.as_input();
        let class = powers
            .array()
            .map_or_else(|| powers.scalar().map(|power| power.class()), |array| Some(array.dtype().class()));
        if class >= Some(Class::Float) {
            bail!(DType, "ldexp: the powers must be integers, not {}", describe(&[powers]));
        }
        let (runtime, x) = (common_runtime("ldexp", &[Input::Array(self), powers])?, self.as_float("ldexp")?);
        let wide = x.without_half();
        wide.scaled(&Self::from_input("ldexp", powers, wide.dtype(), runtime)?)?.astype(x.dtype())
    }

    fn scaled(&self, powers: &Self) -> Result<Self> {
        let shape = common_shape("ldexp", &[Input::Array(self), Input::Array(powers)])?;
        let recipe = Recipe::new(Action::Apply(Op::Scale), [self, powers].map(Source::from));
        Ok(Self::pending(self.runtime(), self.dtype(), &shape, recipe))
    }

    /// The step to the next float away from 0.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1.0, -1.0], [2], &Device::cpu())?;
    /// assert_eq!(x.spacing()?.to_vec::<f64>()?, [f64::EPSILON, -f64::EPSILON]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn spacing(&self) -> Result<Self> {
        let x = self.as_float("spacing")?;
        // NumPy's float16 always steps up.
        if x.dtype() == DType::Float16 {
            return try_where(x.isinf(), f64::NAN, x.nextafter(f64::INFINITY) - &x);
        }
        // Adding 0 turns −0 into +0.
        Ok(x.nextafter((&x + 0.0).signed(f64::INFINITY)?) - x)
    }

    /// A magnitude with the elements' signs.
    fn signed(&self, magnitude: f64) -> Result<Self> {
        apply(Op::CopySign, &[magnitude.as_input(), Input::Array(self)])
    }

    /// In the smallest float that holds it.
    fn as_float(&self, name: &str) -> Result<Self> {
        let dtype = formulas::real_type(name, self.dtype())?;
        self.convert(
            name,
            if dtype.is_float() { dtype } else { self.device().nearest_supported(dtype.smallest_float()) },
        )
    }
}

/// The greatest finite number in the parts of a type, or float64's.
pub fn greatest_float(dtype: DType) -> f64 {
    match dtype.real() {
        DType::Float16 => half::f16::MAX.into(),
        DType::Float32 => f32::MAX.into(),
        _ => f64::MAX,
    }
}
