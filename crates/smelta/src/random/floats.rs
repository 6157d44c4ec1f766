//! Uniform and normal floats.

use std::f64::consts::TAU;

use smelta_core::{Class, DType, Result, Scalar, ShapeText, bail};

use super::numbers::Numbers;
use super::{Generator, Stream, is_few};
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::{Array, Operand};

/// Uniform and normal floats. Each takes a real float type. A parameter is a number, or an array that broadcasts to `shape`.
impl Generator {
    /// Floats from 0 up to but not including 1, evenly spaced at the precision of the type.
    ///
    /// ```
    /// # use smelta::{DType, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let x = rng.random([100], DType::Float32)?.to_vec::<f32>()?;
    /// assert!(x.iter().all(|x| (0.0..1.0).contains(x)));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn random(&mut self, shape: impl AsRef<[usize]>, dtype: DType) -> Result<Array> {
        let shape = shape.as_ref();
        self.check_float("random", dtype)?;
        self.draw("random", shape, |stream| stream.unit_array(shape, dtype))
    }

    /// `low + (high − low) × random`, which may round to `high`.
    ///
    /// ```
    /// # use smelta::{DType, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let x = rng.uniform(10, 20, [10_000], DType::Float64)?;
    /// assert_eq!(x.mean(..)?.round().item::<f64>()?, 15.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn uniform(
        &mut self,
        low: impl Operand,
        high: impl Operand,
        shape: impl AsRef<[usize]>,
        dtype: DType,
    ) -> Result<Array> {
        self.between(low.as_input(), high.as_input(), shape.as_ref(), dtype, true)
    }

    /// Normal numbers with a mean of 0 and a standard deviation of 1.
    ///
    /// ```
    /// # use smelta::{DType, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let within_one = rng.standard_normal([10_000], DType::Float32)?.abs().less(1);
    /// assert!((within_one.mean(..)?.item::<f64>()? - 0.68).abs() < 0.02);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn standard_normal(&mut self, shape: impl AsRef<[usize]>, dtype: DType) -> Result<Array> {
        let shape = shape.as_ref();
        self.check_float("standard_normal", dtype)?;
        self.draw("standard_normal", shape, |stream| stream.normal(shape, dtype)?.into_array(stream, shape))
    }

    /// `mean + deviation × standard_normal`. Checking a deviation that is an array waits for the device.
    ///
    /// ```
    /// # use smelta::{DType, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let heights = rng.normal(170, 8, [10_000], DType::Float64)?;
    /// assert_eq!(heights.std(.., 1.0)?.round().item::<f64>()?, 8.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn normal(
        &mut self,
        mean: impl Operand,
        deviation: impl Operand,
        shape: impl AsRef<[usize]>,
        dtype: DType,
    ) -> Result<Array> {
        self.around(mean.as_input(), deviation.as_input(), shape.as_ref(), dtype)
    }

    /// NumPy's older generator also takes a range that descends.
    pub(crate) fn between(
        &mut self,
        low: Input,
        high: Input,
        shape: &[usize],
        dtype: DType,
        must_ascend: bool,
    ) -> Result<Array> {
        let [start, end] = self.parameters("uniform", [low, high], shape, dtype)?;
        let (width, least) = (end - &start, if must_ascend { 0.0 } else { f64::MIN });
        if let (Input::Scalar(low), Input::Scalar(high)) = (low, high) {
            let rounded = |value: f64| Scalar::from_bytes(&Scalar::Float(value).to_bits(dtype), dtype).parts().0;
            if !(least..f64::INFINITY).contains(&rounded(rounded(high.parts().0) - rounded(low.parts().0))) {
                bail!(InvalidArgument, "uniform: the range from {low} to {high} must ascend, and be finite in {dtype}");
            }
        } else if !(width.greater_equal(least) & width.less(f64::INFINITY)).all()? {
            bail!(InvalidArgument, "uniform: each range must ascend, and be finite in {dtype}");
        }
        self.draw("uniform", shape, |stream| (width * stream.unit(shape, dtype)? + start).into_array(stream, shape))
    }

    fn around(&mut self, mean: Input, deviation: Input, shape: &[usize], dtype: DType) -> Result<Array> {
        if let Some(deviation) = deviation.scalar().filter(|deviation| deviation.parts().0 < 0.0) {
            bail!(InvalidArgument, "normal: the standard deviation is {deviation}, and can't be negative");
        }
        let is_array = deviation.array().is_some();
        let [mean, deviation] = self.parameters("normal", [mean, deviation], shape, dtype)?;
        if is_array && deviation.less(0.0).any()? {
            bail!(InvalidArgument, "normal: a standard deviation can't be negative");
        }
        self.draw("normal", shape, |stream| (deviation * stream.normal(shape, dtype)? + mean).into_array(stream, shape))
    }

    fn check_float(&self, name: &str, dtype: DType) -> Result<()> {
        if !dtype.is_float() {
            bail!(DType, "{name}: the type must be a real float, not {dtype}");
        }
        self.device.require(name, dtype)
    }

    /// A distribution's parameters in `dtype`, in the form that its draws of `shape` will have.
    #[inline]
    pub(super) fn parameters<const N: usize>(
        &self,
        name: &str,
        given: [Input; N],
        shape: &[usize],
        dtype: DType,
    ) -> Result<[Numbers; N]> {
        self.check_float(name, dtype)?;
        check_shape(name, shape)?;
        let mut parameters = [const { Numbers::One(0.0) }; N];
        for (parameter, given) in parameters.iter_mut().zip(given) {
            *parameter = match given {
                Input::Scalar(number) if dtype == DType::Float64 && number.class() != Class::Complex => {
                    Numbers::One(number.parts().0)
                }
                _ => self.parameter_array(name, given, shape, dtype)?,
            };
        }
        Ok(parameters)
    }

    pub(super) fn check_parameter(&self, name: &str, array: &Array, shape: &[usize]) -> Result<()> {
        self.check_device(name, array)?;
        if array.layout().broadcast_to(shape).is_none() {
            let (from, to) = (ShapeText(array.shape()), ShapeText(shape));
            bail!(Shape, "{name}: a parameter of shape {from} doesn't broadcast to {to}");
        }
        Ok(())
    }

    pub(super) fn parameter_array(&self, name: &str, given: Input, shape: &[usize], dtype: DType) -> Result<Numbers> {
        given.array().map_or(Ok(()), |array| self.check_parameter(name, array, shape))?;
        let array = Array::from_input(name, given, dtype, self.device.runtime()?)?;
        Ok(match (dtype == DType::Float64 && is_few(&self.device, shape), array.size()) {
            (false, _) => Numbers::Many(array),
            (true, 1) => Numbers::One(array.item()?),
            (true, _) => Numbers::Few(array.broadcast_to(shape)?.to_vec()?),
        })
    }
}

impl Stream {
    /// From 0 up to 1.
    pub(super) fn unit(self, shape: &[usize], dtype: DType) -> Result<Numbers> {
        if dtype == DType::Float64 && self.is_few(shape) {
            return Ok(Numbers::of(&self.few_words(shape.iter().product()), |&word| word_fraction(word)));
        }
        fraction(self.words(shape, if dtype == DType::Float64 { DType::UInt64 } else { DType::UInt32 }), dtype)
    }

    pub(super) fn unit_array(self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.unit(shape, dtype)?.into_array(self, shape)
    }

    /// Box and Muller's transform. The radius comes from above 0, and from all the bits there are, for long tails.
    pub(super) fn normal(self, shape: &[usize], dtype: DType) -> Result<Numbers> {
        let float = dtype.promote(DType::Float32);
        let on_device = |[radial, angular]: [Array; 2]| -> Result<_> {
            Ok([Numbers::Many(radial.astype(float)?), fraction(angular, float)?])
        };
        let [radial, turns] = if dtype != DType::Float64 {
            let words = self.words(shape, DType::UInt64);
            on_device([(&words >> 32).astype(DType::UInt32)?, words.astype(DType::UInt32)?])?
        } else if self.is_few(shape) {
            let words = self.few_words(2 * shape.iter().product::<usize>());
            let (pairs, _) = words.as_chunks();
            [Numbers::of(pairs, |&[word, _]| word as f64), Numbers::of(pairs, |&[_, word]| word_fraction(word))]
        } else {
            on_device(self.word_pairs(shape))?
        };
        let above_zero = (radial + 0.5) * 0.5f64.powi(8 * float.size() as i32);
        match (above_zero.log() * -2.0).sqrt() * (turns * TAU).cos() {
            Numbers::Many(normal) => normal.astype(dtype).map(Numbers::Many),
            normal => Ok(normal),
        }
    }
}

/// As many of the words' top bits as a float of `dtype` has digits, as a fraction.
fn fraction(words: Array, dtype: DType) -> Result<Numbers> {
    let (digits, signed) = match dtype {
        DType::Float16 => (11, DType::Int32),
        DType::Float32 => (24, DType::Int32),
        _ => (53, DType::Int64),
    };
    // Processors convert signed integers more quickly.
    let whole = (&words >> (8 * words.dtype().size() as i32 - digits)).astype(signed)?.astype(dtype)?;
    Ok(Numbers::Many(whole * 0.5f64.powi(digits)))
}

/// The same for one float64.
fn word_fraction(word: u64) -> f64 {
    (word >> (u64::BITS - f64::MANTISSA_DIGITS)) as i64 as f64 * (f64::EPSILON / 2.0)
}
