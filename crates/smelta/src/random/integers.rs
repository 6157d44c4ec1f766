//! Uniform integers.

use std::ops::{Bound, RangeBounds};

use smallvec::SmallVec;
use smelta_core::{Class, DType, Reduction, Result, Scalar, bail};

use super::{Generator, Stream};
use crate::operand::{AsInput, Input};
use crate::ops::promote::describe;
use crate::{Array, Operand, try_where};

impl Generator {
    /// Integers or bools from a range, such as `1..=6`. An open end is the type's own. A bound may be an array that
    /// broadcasts to `shape`, and checking that waits for the device.
    /// No value is likelier than another by more than one part in 2³².
    ///
    /// ```
    /// # use smelta::{DType, Device, random::Generator};
    /// let throws = Generator::new(7, &Device::cpu()).integers(1..=6, [100], DType::UInt8)?;
    /// assert_eq!(throws.unique_values()?.to_vec::<u8>()?, [1, 2, 3, 4, 5, 6]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn integers<T: Operand>(
        &mut self,
        range: impl RangeBounds<T>,
        shape: impl AsRef<[usize]>,
        dtype: DType,
    ) -> Result<Array> {
        let [start, end] = [range.start_bound(), range.end_bound()].map(|bound| bound.map(T::as_input));
        self.integers_between(start, end, shape.as_ref(), dtype)
    }

    fn integers_between(
        &mut self,
        start: Bound<Input>,
        end: Bound<Input>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        if dtype.class() >= Class::Float {
            bail!(DType, "integers: the type must be an integer or bool, not {dtype}");
        }
        let [least, most] = [Reduction::Max, Reduction::Min].map(|op| whole(Input::Scalar(op.identity(dtype))));
        let (least, most) = (least?, most?);
        let is_array = |bound| matches!(bound, Bound::Included(Input::Array(_)) | Bound::Excluded(Input::Array(_)));
        if is_array(start) || is_array(end) {
            return self.integers_between_arrays([start, end], [least, most], shape, dtype);
        }
        let included = |bound: Bound<Input>, inwards: i128, limit: i128| match bound {
            Bound::Included(bound) => whole(bound),
            Bound::Excluded(bound) => whole(bound).map(|bound| bound.saturating_add(inwards)),
            Bound::Unbounded => Ok(limit),
        };
        let (first, last) = (included(start, 1, least)?, included(end, -1, most)?);
        if first > last && !shape.contains(&0) {
            bail!(InvalidArgument, "integers: there are none from {first} to {last}, both included");
        }
        if first <= last && (first < least || last > most) {
            bail!(InvalidArgument, "integers: those from {first} to {last} aren't all within {dtype}");
        }
        let span = last.saturating_sub(first).max(0) as u64;
        self.draw("integers", shape, |stream| stream.integers(first as u64, span, shape, dtype))
    }

    fn integers_between_arrays(
        &mut self,
        bounds: [Bound<Input>; 2],
        limits: [i128; 2],
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        const NAME: &str = "integers";
        let runtime = self.device.runtime()?;
        // Once a bound is known to be within the type, its wrapped bits tell all.
        let included = |bound: Bound<Input>, inwards: i128, limit: i128| -> Result<[Array; 2]> {
            let (given, step) = match bound {
                Bound::Included(given) => (given, 0),
                Bound::Excluded(given) => (given, inwards),
                Bound::Unbounded => (Input::Scalar(Scalar::Int(limit)), 0),
            };
            let [least, most] = limits.map(|limit| Input::Scalar(Scalar::Int(limit - step)));
            let Some(array) = given.array() else {
                let value = whole(given)?.saturating_add(step);
                let is_within = Scalar::Bool((limits[0]..=limits[1]).contains(&value));
                let constant = |value, dtype| Array::from_input(NAME, Input::Scalar(value), dtype, runtime);
                return Ok([
                    constant(Scalar::Int((value as u64).into()), DType::UInt64)?,
                    constant(is_within, DType::Bool)?,
                ]);
            };
            self.check_parameter(NAME, array, shape)?;
            if array.dtype().class() >= Class::Float {
                bail!(DType, "{NAME}: a bound must have integers, not {}", array.dtype());
            }
            let bits = array.astype(DType::UInt64)? + step as u64;
            Ok([bits, array.try_greater_equal(least)? & array.try_less_equal(most)?])
        };
        let ([first, is_first_within], [last, is_last_within]) =
            (included(bounds[0], 1, limits[0])?, included(bounds[1], -1, limits[1])?);
        let (ascends, span) = (first.astype(dtype)?.less_equal(last.astype(dtype)?), last - &first);
        let facts = [(is_first_within & is_last_within & ascends).all(..)?, span.greater(u32::MAX).any(..)?];
        crate::eval(&facts)?;
        if !facts[0].item::<bool>()? {
            bail!(InvalidArgument, "{NAME}: each range must have an integer, and be within {dtype}");
        }
        let is_wide = facts[1].item()?;
        self.draw(NAME, shape, |stream| (stream.up_to(&span, is_wide, shape)? + first).astype(dtype))
    }
}

fn whole(bound: Input) -> Result<i128> {
    match bound {
        Input::Scalar(Scalar::Int(value)) => Ok(value),
        Input::Scalar(Scalar::Bool(value)) => Ok(value.into()),
        _ => bail!(DType, "integers: a bound must be an integer, not {}", describe(&[bound])),
    }
}

impl Stream {
    /// `first`, which wraps, plus a number from 0 to `span`.
    pub(super) fn integers(self, first: u64, span: u64, shape: &[usize], dtype: DType) -> Result<Array> {
        if !self.is_few(shape) {
            let last = Array::from_input("integers", span.as_input(), DType::UInt64, self.runtime)?;
            let offsets = self.up_to(&last, span > u32::MAX.into(), shape)?;
            return if first == 0 { offsets } else { offsets + first }.astype(dtype);
        }
        let (size, count) = (shape.iter().product::<usize>(), u128::from(span) + 1);
        let scaled = |word: u64| u128::from(word) * count;
        let whole = |product: u128| first.wrapping_add((product >> 64) as u64) as i64;
        let integers: SmallVec<[i64; 2]> = match u32::try_from(span) {
            Ok(_) => self.few_words(size).iter().map(|&word| whole(scaled(word))).collect(),
            Err(_) => self
                .few_words(2 * size)
                .chunks(2)
                .map(|pair| whole(scaled(pair[0]) + (scaled(pair[1]) >> 64)))
                .collect(),
        };
        self.stored(&integers, shape)?.astype(dtype)
    }

    /// uint64 numbers from 0 to `last`, both included: the whole part of their count times a random fraction.
    /// That has at least 32 more bits than the count, so nothing need be rejected and drawn again.
    /// `is_wide` says whether any count is above 2³².
    fn up_to(self, last: &Array, is_wide: bool, shape: &[usize]) -> Result<Array> {
        let count = last + 1;
        if !is_wide {
            let [high, low] = halves(&self.words(shape, DType::UInt64));
            return Ok((high * &count + ((low * count) >> 32)) >> 32);
        }
        let [upper, lower] = self.word_pairs(shape);
        let fraction = &upper * &count;
        let carry = (&fraction + high_product(&lower, &count)).less(fraction);
        // A count of 2⁶⁴ wraps.
        try_where(count.equal(0), &upper, high_product(&upper, &count) + carry)
    }
}

fn halves(words: &Array) -> [Array; 2] {
    [words >> 32, words & u32::MAX]
}

/// The high 64 bits of each product.
fn high_product(words: &Array, factor: &Array) -> Array {
    let ([high, low], [factor_high, factor_low]) = (halves(words), halves(factor));
    let [carried, kept] = halves(&(&high * &factor_low + ((&low * factor_low) >> 32)));
    high * &factor_high + carried + ((low * factor_high + kept) >> 32)
}
