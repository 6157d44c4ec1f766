//! Filters that pick an element by its order: extremes, medians and other ranks.
//!
//! They slide over *keys*, which are unsigned integers in the order of the elements.

use smelta_core::stencil::Combine;
use smelta_core::{Class, DType, Op, Reduction, Result, Scalar, bail};

use super::FilterOptions;
use super::convert::stored_as;
use super::neighborhood::Neighborhood;
use super::options::for_each_axis;
use crate::Array;

/// The places of a window that count.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Footprint<'a> {
    /// All of a box, with one size for each filtered axis or for all.
    Size(&'a [usize]),
    /// Those where an array isn't zero. It has an axis for each filtered one, and may be on any device.
    Mask(&'a Array),
}

/// A footprint that has been placed on an array.
pub(super) struct Places {
    pub hood: Neighborhood,
    /// Which count, unless all do.
    pub mask: Option<Vec<bool>>,
}

impl Places {
    pub fn new(name: &str, x: &Array, footprint: Footprint, options: &FilterOptions) -> Result<Self> {
        if x.dtype().is_complex() {
            bail!(DType, "{name}: complex numbers have no order");
        }
        let axes = options.along(name, x)?;
        let (sizes, mask) = match footprint {
            Footprint::Size(sizes) => (for_each_axis(name, "sizes", sizes, axes.len())?, None),
            Footprint::Mask(mask) => {
                super::neighborhood::check_size(name, mask.shape())?;
                let counts: Vec<_> = mask.to_scalars()?.iter().map(|number| number.parts() != (0.0, 0.0)).collect();
                (mask.shape().to_vec(), counts.contains(&false).then_some(counts))
            }
        };
        let hood = match mask {
            None if sizes.len() == axes.len() => Neighborhood::of_passes(name, x, &axes, &sizes),
            _ => Neighborhood::of_shape(name, x, options, &sizes),
        };
        Ok(Self { hood: hood?, mask })
    }

    pub fn flipped(mut self) -> Self {
        self.mask.iter_mut().for_each(|mask| mask.reverse());
        Self { hood: self.hood.flipped(), mask: self.mask }
    }

    pub fn counts(&self, place: usize) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask[place])
    }

    pub fn is_empty(&self) -> bool {
        self.mask.as_ref().is_some_and(|mask| !mask.contains(&true))
    }

    /// The least or the greatest in each window, or NaN if it holds one.
    pub fn extreme(&self, x: &Array, is_least: bool) -> Result<Array> {
        let keys = Keys { dtype: x.dtype(), has_nan_first: is_least };
        self.least_or_greatest(x, keys, if is_least { Combine::Min } else { Combine::Max })
    }

    /// A full box takes one axis after another.
    fn least_or_greatest(&self, x: &Array, keys: Keys, combine: Combine) -> Result<Array> {
        let slide = |x: Array, hood: &Neighborhood| {
            hood.slide(&x, hood.strips(|place| self.counts(place)), combine.clone(), keys.of_number(hood.constant()))
        };
        let mut moving = (0..x.ndim()).filter(|&axis| self.hood.sizes[axis] > 1);
        keys.elements(match self.mask {
            Some(_) => slide(keys.of(x)?, &self.hood)?,
            None => moving.try_fold(keys.of(x)?, |x, axis| slide(x, &self.hood.only_along(axis)))?,
        })
    }
}

/// How the elements of one type become keys.
#[derive(Clone, Copy)]
struct Keys {
    dtype: DType,
    /// Otherwise NaN comes last.
    has_nan_first: bool,
}

impl Keys {
    fn float(self) -> DType {
        self.dtype.promote(DType::Float32)
    }

    fn unsigned(dtype: DType) -> DType {
        DType::of(Class::Unsigned, dtype.size()).expect("a real type has an unsigned one of its size")
    }

    fn sign(dtype: DType) -> u64 {
        1 << (8 * dtype.size() - 1)
    }

    fn of(self, x: &Array) -> Result<Array> {
        Ok(match self.dtype.class() {
            Class::Signed => x.astype(Self::unsigned(self.dtype))? ^ Self::sign(self.dtype),
            Class::Float => {
                let keys = x.astype(self.float())?.unary(Op::ToKey, Self::unsigned(self.float()));
                // NaN has the greatest key, which wraps.
                if self.has_nan_first { keys + 1 } else { keys }
            }
            _ => x.clone(),
        })
    }

    fn elements(self, keys: Array) -> Result<Array> {
        match self.dtype.class() {
            Class::Signed => keys ^ Self::sign(self.dtype),
            Class::Float => if self.has_nan_first { keys - 1 } else { keys }.unary(Op::FromKey, self.float()),
            _ => keys,
        }
        .astype(self.dtype)
    }

    /// The key of the element that is nearest to a number, towards zero.
    fn of_number(self, number: f64) -> Scalar {
        if self.dtype.class() == Class::Float {
            let (sign, float) = (u128::from(Self::sign(self.float())), self.float());
            let (bits, all) = (u128::from_le_bytes(Scalar::Float(number).to_bits(float)), 2 * sign - 1);
            let key = if number.is_nan() { all } else { bits ^ if bits < sign { sign } else { all } };
            return Scalar::Int(((key + u128::from(self.has_nan_first)) & all) as i128);
        }
        match [Reduction::Max, Reduction::Min].map(|op| op.identity(self.dtype)) {
            [Scalar::Int(least), Scalar::Int(most)] => Scalar::Int((number as i128).clamp(least, most) - least),
            _ => Scalar::Bool(number >= 1.0),
        }
    }
}

/// Runs a filter that picks elements, and gives its result the type that is asked for.
pub(super) fn picking(
    name: &str,
    x: &Array,
    options: &FilterOptions,
    pick: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let dtype = options.dtype.unwrap_or(x.dtype());
    // The constant may need the result's type, such as a NaN around integers.
    let is_widened = dtype.class() == Class::Float && x.dtype().promote(dtype) == dtype;
    stored_as(name, &pick(&if is_widened { x.convert(name, dtype)? } else { x.clone() })?, dtype)
}

pub(super) fn extreme_filter(
    name: &str,
    x: &Array,
    places: &Places,
    is_least: bool,
    options: &FilterOptions,
) -> Result<Array> {
    if places.is_empty() {
        bail!(InvalidArgument, "{name}: an all-zero footprint has no element to pick");
    }
    picking(name, x, options, |x| places.extreme(x, is_least))
}

/// The least element in each window, or NaN if it holds one.
pub fn minimum_filter(x: &Array, footprint: Footprint, options: &FilterOptions) -> Result<Array> {
    extreme_filter("minimum_filter", x, &Places::new("minimum_filter", x, footprint, options)?, true, options)
}

/// The greatest element in each window, or NaN if it holds one.
///
/// ```
/// use smelta::ndimage::{FilterOptions, Footprint, maximum_filter};
/// use smelta::{Array, Device};
///
/// let x = Array::from_slice(&[1, 5, 2, 0, 3], [5], &Device::default())?;
/// let peaks = maximum_filter(&x, Footprint::Size(&[3]), &FilterOptions::default())?.equal(&x);
/// assert_eq!(peaks.to_vec::<bool>()?, [false, true, false, false, true]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn maximum_filter(x: &Array, footprint: Footprint, options: &FilterOptions) -> Result<Array> {
    extreme_filter("maximum_filter", x, &Places::new("maximum_filter", x, footprint, options)?, false, options)
}

/// The middle element in each window, or the greater of the two. NaN comes last, as in a sort.
///
/// ```
/// use smelta::ndimage::{FilterOptions, Footprint, median_filter};
/// use smelta::{Array, Device};
///
/// let x = Array::from_slice(&[1u8, 2, 255, 4, 5], [5], &Device::default())?;
/// assert_eq!(median_filter(&x, Footprint::Size(&[3]), &FilterOptions::default())?.to_vec::<u8>()?, [1, 2, 4, 5, 5]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn median_filter(x: &Array, footprint: Footprint, options: &FilterOptions) -> Result<Array> {
    ranked("median_filter", x, footprint, options, |count| count as isize / 2)
}

/// The element in each window that `rank` others come before. A negative rank counts from the end, and NaN comes last.
pub fn rank_filter(x: &Array, rank: isize, footprint: Footprint, options: &FilterOptions) -> Result<Array> {
    ranked("rank_filter", x, footprint, options, |_| rank)
}

/// The element in each window that a percentage of them come before. A negative one counts from 100, and NaN comes last.
pub fn percentile_filter(x: &Array, percentile: f64, footprint: Footprint, options: &FilterOptions) -> Result<Array> {
    if !(-100.0..=100.0).contains(&percentile) {
        bail!(Shape, "percentile_filter: invalid percentile {percentile}, which must be from -100 to 100");
    }
    let percentile = if percentile < 0.0 { percentile + 100.0 } else { percentile };
    ranked("percentile_filter", x, footprint, options, |count| {
        ((count as f64 * percentile / 100.0) as isize).min(count as isize - 1)
    })
}

fn ranked(
    name: &str,
    x: &Array,
    footprint: Footprint,
    options: &FilterOptions,
    rank: impl Fn(usize) -> isize,
) -> Result<Array> {
    let mut places = Places::new(name, x, footprint, options)?;
    if places.mask.is_none() {
        let axes = options.along(name, x)?;
        let sizes: Vec<_> = axes.iter().map(|along| places.hood.sizes[along.axis]).collect();
        places.hood = Neighborhood::of_shape(name, x, options, &sizes)?;
    }
    let strips = places.hood.strips(|place| places.counts(place));
    let count: usize = strips.iter().map(|strip| strip.length).sum();
    let given = rank(count);
    let Some(rank) =
        (if given < 0 { count.checked_add_signed(given) } else { Some(given as usize) }).filter(|&rank| rank < count)
    else {
        bail!(Shape, "{name}: rank {given} is not within the footprint's {count} elements");
    };
    picking(name, x, options, |x| {
        let keys = Keys { dtype: x.dtype(), has_nan_first: false };
        match rank {
            0 => places.least_or_greatest(x, keys, Combine::Min),
            _ if rank == count - 1 => places.least_or_greatest(x, keys, Combine::Max),
            _ => keys.elements(places.hood.slide(
                &keys.of(x)?,
                strips,
                Combine::Rank(rank),
                keys.of_number(places.hood.constant()),
            )?),
        }
    })
}
