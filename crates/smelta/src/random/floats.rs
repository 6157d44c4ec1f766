//! Uniform and normal floats.

use std::f64::consts::TAU;

use smelta_core::{DType, Result, Scalar, ShapeText, bail};

use super::{Generator, Stream};
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::{Array, Operand};

/// The floats. Each takes a real float type. A parameter is a number, or an array that broadcasts to `shape`,
/// whose values aren't checked.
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
        self.draw("random", shape, |stream| stream.unit(shape, dtype))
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
        self.between(low.as_input(), high.as_input(), shape.as_ref(), dtype)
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
        self.draw("standard_normal", shape, |stream| stream.normal(shape, dtype))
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

    fn between(&mut self, low: Input, high: Input, shape: &[usize], dtype: DType) -> Result<Array> {
        let [start, end] = self.parameters("uniform", [low, high], shape, dtype)?;
        if let (Input::Scalar(low), Input::Scalar(high)) = (low, high) {
            let rounded = |value: f64| Scalar::from_bytes(&Scalar::Float(value).to_bits(dtype), dtype).parts().0;
            if !(0.0..f64::INFINITY).contains(&rounded(rounded(high.parts().0) - rounded(low.parts().0))) {
                bail!(InvalidArgument, "uniform: the range from {low} to {high} must ascend, and be finite in {dtype}");
            }
        } else if let width = &end - &start
            && !(width.greater_equal(0) & width.isfinite()).all(..)?.item::<bool>()?
        {
            bail!(InvalidArgument, "uniform: each range must ascend, and be finite in {dtype}");
        }
        self.draw("uniform", shape, |stream| Ok((end - &start) * stream.unit(shape, dtype)? + start))
    }

    fn around(&mut self, mean: Input, deviation: Input, shape: &[usize], dtype: DType) -> Result<Array> {
        if let Some(deviation) = deviation.scalar().filter(|deviation| deviation.parts().0 < 0.0) {
            bail!(InvalidArgument, "normal: the standard deviation is {deviation}, and can't be negative");
        }
        let is_array = deviation.array().is_some();
        let [mean, deviation] = self.parameters("normal", [mean, deviation], shape, dtype)?;
        if is_array && deviation.less(0).any(..)?.item::<bool>()? {
            bail!(InvalidArgument, "normal: a standard deviation can't be negative");
        }
        self.draw("normal", shape, |stream| Ok(deviation * stream.normal(shape, dtype)? + mean))
    }

    fn check_float(&self, name: &str, dtype: DType) -> Result<()> {
        if !dtype.is_float() {
            bail!(DType, "{name}: the type must be a real float, not {dtype}");
        }
        self.device.require(name, dtype)
    }

    fn parameters(&self, name: &str, given: [Input; 2], shape: &[usize], dtype: DType) -> Result<[Array; 2]> {
        self.check_float(name, dtype)?;
        check_shape(name, shape)?;
        let [first, second] = given.map(|parameter| {
            if let Some(array) = parameter.array() {
                self.check_device(name, array)?;
                if array.layout().broadcast_to(shape).is_none() {
                    let (from, to) = (ShapeText(array.shape()), ShapeText(shape));
                    bail!(Shape, "{name}: a parameter of shape {from} doesn't broadcast to {to}");
                }
            }
            Array::from_input(name, parameter, dtype, self.device.runtime()?)
        });
        Ok([first?, second?])
    }
}

impl Stream {
    /// From 0 up to 1.
    pub(super) fn unit(self, shape: &[usize], dtype: DType) -> Result<Array> {
        fraction(self.words(shape, if dtype == DType::Float64 { DType::UInt64 } else { DType::UInt32 }), dtype)
    }

    /// Box and Muller's transform. The radius comes from above 0, and from all the bits there are, for long tails.
    fn normal(self, shape: &[usize], dtype: DType) -> Result<Array> {
        let ([radial, angular], float) = if dtype == DType::Float64 {
            (self.word_pairs(shape), dtype)
        } else {
            let words = self.words(shape, DType::UInt64);
            ([(&words >> 32).astype(DType::UInt32)?, words.astype(DType::UInt32)?], DType::Float32)
        };
        let above_zero = (radial.astype(float)? + 0.5) * 0.5f64.powi(8 * float.size() as i32);
        ((above_zero.log() * -2).sqrt() * (fraction(angular, float)? * TAU).cos()).astype(dtype)
    }
}

/// As many of the words' top bits as a float of `dtype` has digits, as a fraction.
fn fraction(words: Array, dtype: DType) -> Result<Array> {
    let (digits, signed) = match dtype {
        DType::Float16 => (11, DType::Int32),
        DType::Float32 => (24, DType::Int32),
        _ => (53, DType::Int64),
    };
    // Processors convert signed integers more quickly.
    Ok((&words >> (8 * words.dtype().size() as i32 - digits)).astype(signed)?.astype(dtype)? * 0.5f64.powi(digits))
}
