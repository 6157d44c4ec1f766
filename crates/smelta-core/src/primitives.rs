//! The work that doesn't fuse. Every other such operation is composed from these, above the back ends.

use crate::{Buffer, DType, Edges, Fourier, Input, Layout, Problem, Reduction, Result};

/// A device's primitives. Each allocates its results, which are row-major, and leaves its inputs as they were.
/// No count or extent is 0.
///
/// The *order* of a real type or bool is the usual one, with −0 tying with +0, and every NaN tying above infinity.
///
/// # Safety
/// For every call: the buffers belong to this device, and hold the elements that the request describes, or that its producer loads.
#[allow(clippy::missing_safety_doc)]
pub trait Primitives {
    /// Sorts each row stably. Keys keep their bits.
    unsafe fn sort(&self, sort: &Sort) -> Result<Sorted>;

    /// The same at just some places of each row, which ascend and are within it. The other keys are on their own side
    /// of each, in an order that depends only on the row and the device.
    unsafe fn partition(&self, sort: &Sort, _places: &[usize]) -> Result<Sorted> {
        // SAFETY: the contract is the same.
        unsafe { self.sort(sort) }
    }

    /// The running fold, each element included in its own result.
    unsafe fn scan(&self, scan: &Scan) -> Result<Buffer>;

    /// Writes into `target`, which nothing else uses meanwhile, the request's own inputs included.
    /// If it fails, the target is as it was.
    unsafe fn scatter(&self, scatter: &Scatter, target: &Buffer) -> Result<()>;

    /// What a mask keeps, and how many elements that is, or `None` if it keeps nothing.
    unsafe fn select(&self, select: &Select) -> Result<Option<(Buffer, usize)>>;

    /// How many values fall in each bin, as int64.
    unsafe fn histogram(&self, histogram: &Histogram) -> Result<Buffer>;

    /// The discrete Fourier transform of each row.
    unsafe fn fourier(&self, fourier: &Fourier) -> Result<Buffer>;

    /// Fills new buffers with a problem's [outputs](Problem::outputs), from its [inputs](Problem::inputs) in row-major order.
    unsafe fn factor(&self, problem: &Problem, inputs: &[Elements], outputs: &[&Buffer]) -> Result<()>;
}

/// Consecutive elements of a buffer.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Elements<'a> {
    pub buffer: &'a Buffer,
    /// The position of the first.
    pub offset: usize,
    pub dtype: DType,
}

/// Elements of a buffer at the positions of a layout.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Strided<'a> {
    pub buffer: &'a Buffer,
    pub layout: Layout,
    pub dtype: DType,
}

/// `rows` rows of `length` keys, which aren't complex. Something is asked for: the keys, a payload, or both.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Sort<'a> {
    pub keys: Input<'a>,
    pub rows: usize,
    pub length: usize,
    /// Ties keep their order either way.
    pub descending: bool,
    pub wants_keys: bool,
    pub payload: Payload<'a>,
}

/// What moves with each key.
#[derive(Clone, Copy)]
pub enum Payload<'a> {
    /// Nothing.
    None,
    /// Its position in its row, as an int64.
    Positions,
    /// An element of any type.
    Values(Elements<'a>),
}

/// What a [`Sort`] asked for.
#[allow(missing_docs)]
pub struct Sorted {
    pub keys: Option<Buffer>,
    pub payload: Option<Buffer>,
}

/// A scan along the middle axis of values of the shape `[outer, length, inner]`.
///
/// Floats are folded in a tree or in blocks, so that a long sum doesn't stall, and in an order that depends only on the shape and the device.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Scan<'a> {
    /// Never float16. Sums and products take 32-bit and 64-bit integers, floats and complex numbers; extremes take what has an order.
    pub values: Input<'a>,
    /// Not one that finds a position.
    pub op: Reduction,
    pub outer: usize,
    pub length: usize,
    pub inner: usize,
}

/// An axis that is picked from by index. An index is int32 or int64, and a negative one counts from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct IndexedAxis {
    pub length: usize,
    pub stride: isize,
}

/// `target[slice(j) + indices[i] × axis.stride] = values[i, j]`. Every index is in range, and different ones reach different elements.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Scatter<'a> {
    /// Of the target's type. Its first axis has an element for each index, and the rest are the slice's.
    pub values: Strided<'a>,
    pub indices: Elements<'a>,
    pub axis: IndexedAxis,
    /// It reaches no position twice.
    pub slice: Layout,
    pub repeats: Repeats,
}

/// What a [`Scatter`] does with the values of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    /// There is only one, which replaces the target's element.
    Never,
    /// The last replaces the target's element.
    LastWins,
    /// All are folded into the target's element by a sum, a minimum or a maximum. A long sum doesn't stall, and its
    /// order depends only on the indices and the device. The type isn't float16.
    Fold(Reduction),
}

/// The elements of `values` where a bool mask of `length` elements is true, or else their int64 positions.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Select<'a> {
    pub mask: Input<'a>,
    pub length: usize,
    pub values: Option<Elements<'a>>,
    /// How many are true, if that is known. It spares a GPU a wait, but there a wrong one leaves some results unwritten.
    pub count: Option<usize>,
}

/// `count` values. One that falls in no bin is left out.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Histogram<'a> {
    pub values: Input<'a>,
    pub count: usize,
    pub bins: Bins<'a>,
}

/// The bins of a [`Histogram`]. There are fewer than 2³¹.
#[derive(Clone, Copy)]
pub enum Bins<'a> {
    /// One for each integer from 0 up to this one. The values are integers.
    Integers(usize),
    /// The values are float32 or float64, as the edges were made for.
    Between(&'a Edges),
}

impl Bins<'_> {
    /// How many there are.
    pub fn count(self) -> usize {
        match self {
            Self::Integers(count) => count,
            Self::Between(edges) => edges.values.len() - 1,
        }
    }
}
