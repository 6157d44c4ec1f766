//! Uniform integers.

use std::ops::{Bound, RangeBounds};

use smallvec::SmallVec;
use smelta_core::{Class, DType, Reduction, Result, Scalar, bail};

use super::{Generator, Stream};
use crate::operand::Input;
use crate::ops::promote::describe;
use crate::{Array, Operand};

impl Generator {
    /// Integers or bools from a range, such as `1..=6`. An open end is the type's own.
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
}

fn whole(bound: Input) -> Result<i128> {
    match bound {
        Input::Scalar(Scalar::Int(value)) => Ok(value),
        Input::Scalar(Scalar::Bool(value)) => Ok(value.into()),
        _ => bail!(DType, "integers: a bound must be a single integer, not {}", describe(&[bound])),
    }
}

impl Stream {
    /// `first`, which wraps, plus a number from 0 to `span`.
    pub(super) fn integers(self, first: u64, span: u64, shape: &[usize], dtype: DType) -> Result<Array> {
        if !self.is_few(shape) {
            let offsets = self.up_to(span, shape)?;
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
    fn up_to(self, last: u64, shape: &[usize]) -> Result<Array> {
        if u32::try_from(last).is_ok() {
            let ([high, low], count) = (halves(&self.words(shape, DType::UInt64)), last + 1);
            return Ok((high * count + ((low * count) >> 32)) >> 32);
        }
        let [upper, lower] = self.word_pairs(shape);
        let Some(count) = last.checked_add(1) else { return Ok(upper) };
        let fraction = &upper * count;
        let carry = (&fraction + high_product(&lower, count)).less(fraction);
        Ok(high_product(&upper, count) + carry)
    }
}

fn halves(words: &Array) -> [Array; 2] {
    [words >> 32, words & u32::MAX]
}

/// The high 64 bits of each product.
fn high_product(words: &Array, factor: u64) -> Array {
    let ([high, low], [factor_high, factor_low]) = (halves(words), [factor >> 32, factor & u64::from(u32::MAX)]);
    let [carried, kept] = halves(&(&high * factor_low + ((&low * factor_low) >> 32)));
    high * factor_high + carried + ((low * factor_high + kept) >> 32)
}
