//! What goes between the brackets.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};
use std::sync::Arc;

use crate::Array;

/// One entry of an index, with NumPy's meaning. [`s!`](crate::s) writes a list of them.
///
/// ```
/// # use smelta::{Array, Device, Index};
/// let x = Array::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3], &Device::cpu())?;
/// let index = vec![Index::At(-1), Index::Range { start: None, stop: None, step: 2 }];
/// assert_eq!(x.slice(index)?.to_vec::<i32>()?, [4, 6]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Index {
    /// One position, which drops the axis. A negative one counts from the end.
    At(isize),
    /// Python's `start:stop:step`. Bounds beyond the axis are clamped.
    Range {
        /// The first position, or the end from which the step leads.
        start: Option<isize>,
        /// The position before which it stops, or none.
        stop: Option<isize>,
        /// The distance between positions, which isn't 0.
        step: isize,
    },
    /// A new axis of length 1.
    NewAxis,
    /// As many whole axes as the other entries leave.
    Ellipsis,
    /// Integers that pick from one axis, or a mask that picks from as many as it has.
    Array(Array),
}

/// Arrays are equal here only if one is a clone of the other.
impl PartialEq for Index {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::At(own), Self::At(other)) => own == other,
            (Self::Range { start, stop, step }, Self::Range { start: from, stop: to, step: by }) => {
                (start, stop, step) == (from, to, by)
            }
            (Self::Array(own), Self::Array(other)) => Arc::ptr_eq(&own.node, &other.node) && own.view == other.view,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Eq for Index {}

impl Index {
    #[doc(hidden)]
    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    #[doc(hidden)]
    pub fn with_step(self, step: isize) -> Self {
        match self {
            Self::Range { start, stop, .. } => Self::Range { start, stop, step },
            other => panic!("only a range takes a step, not {other:?}"),
        }
    }
}

/// Writes an index for [`Array::slice`](crate::Array::slice) and [`Array::set`](crate::Array::set).
///
/// An entry is a position, a range, a range with `;step`, `NewAxis`, `Ellipsis`, or an array of integers
/// or bools. They mean what they do in NumPy, so `s![1..-1, ..;-1, NewAxis]` is `[1:-1, ::-1, None]`.
/// As there, no range includes its end.
///
/// ```
/// use smelta::{Array, DType, Device, s};
///
/// let x = Array::arange(0, 12, 1, DType::Int32, &Device::default())?.reshape([3, 4])?;
/// assert_eq!(x.slice(s![-1, ..;-2])?.to_vec::<i32>()?, [11, 9]);
/// assert_eq!(x.slice(s![x.greater(9)])?.to_vec::<i32>()?, [10, 11]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($entry:expr $(; $step:expr)?),* $(,)?) => {{
        #[allow(unused_imports)]
        use $crate::Index::{Ellipsis, NewAxis};
        #[allow(clippy::reversed_empty_ranges)]
        let index: [$crate::Index; _] = [$($crate::Index::from($entry)$(.with_step($step))?),*];
        index
    }};
}

impl From<RangeFull> for Index {
    fn from(_: RangeFull) -> Self {
        Self::Range { start: None, stop: None, step: 1 }
    }
}

impl From<Array> for Index {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<&Array> for Index {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

/// A position too large for `isize` is beyond every axis, and stays so.
fn position<T: TryInto<isize> + PartialOrd + Default>(value: T) -> isize {
    let limit = if value < T::default() { isize::MIN } else { isize::MAX };
    value.try_into().unwrap_or(limit)
}

/// An integer type in which [`Array::reshape`] takes lengths: `usize`, `isize`, `i32` or `i64`. It can't be implemented
/// outside this crate.
///
/// ```
/// # use smelta::{Array, DType, Device, Length};
/// fn square<T: Length>(x: &Array, side: T) -> smelta::Result<Array> {
///     x.reshape([side, side])
/// }
/// assert_eq!(square(&Array::ones([9], DType::Int8, &Device::cpu())?, 3usize)?.shape(), [3, 3]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub trait Length: Copy + Signed {}

pub trait Signed {
    fn signed(self) -> isize;
}

macro_rules! positions {
    ($($type:ty),*) => {$(
        impl Length for $type {}

        impl Signed for $type {
            fn signed(self) -> isize {
                position(self)
            }
        }

        impl From<$type> for Index {
            fn from(at: $type) -> Self {
                Self::At(position(at))
            }
        }

        impl From<Range<$type>> for Index {
            fn from(range: Range<$type>) -> Self {
                Self::Range { start: Some(position(range.start)), stop: Some(position(range.end)), step: 1 }
            }
        }

        impl From<RangeFrom<$type>> for Index {
            fn from(range: RangeFrom<$type>) -> Self {
                Self::Range { start: Some(position(range.start)), stop: None, step: 1 }
            }
        }

        impl From<RangeTo<$type>> for Index {
            fn from(range: RangeTo<$type>) -> Self {
                Self::Range { start: None, stop: Some(position(range.end)), step: 1 }
            }
        }
    )*};
}

positions!(i32, i64, isize, usize);
