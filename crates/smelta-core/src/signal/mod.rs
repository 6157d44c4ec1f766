//! What back ends know of signals.

mod carrier;
mod double_double;

pub use self::carrier::Carrier;
use crate::{Buffer, DType, DeviceInfo, Elements, Result};

/// Rows of samples, one after another. They are float32, float64 or complex.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Signals<'a> {
    pub values: Elements<'a>,
    pub rows: usize,
    pub length: usize,
}

/// Part of each row's full convolution with a filter, by overlap-save.
#[derive(Clone, Copy)]
pub struct OverlapSave<'a> {
    /// They count as zeros past their ends.
    pub signals: Signals<'a>,
    /// The transform of the padded filter, over `points`. It is complex, and has the signals' precision. The filter is
    /// real if they are.
    pub spectra: Elements<'a>,
    /// Whether each row has a filter of its own.
    pub is_for_each_row: bool,
    /// The filter's length, which is at most `points`.
    pub taps: usize,
    /// A power of two, from 16 to [`SignalPrimitives::longest_block`].
    pub points: usize,
    /// The first place of the full convolution that is wanted.
    pub first: usize,
    /// How many are wanted.
    pub count: usize,
}

impl OverlapSave<'_> {
    /// The results of one block.
    pub fn step(&self) -> usize {
        self.points - self.taps + 1
    }

    /// The transforms for each row.
    pub fn transforms(&self) -> usize {
        self.count.div_ceil(self.step() * self.signals.blocks_in_transform())
    }
}

/// The sum of the squared magnitudes of the transforms of each row's segments.
#[derive(Clone, Copy)]
pub struct SegmentPowers<'a> {
    /// Their segments are all within them.
    pub signals: Signals<'a>,
    /// The `width` factors of a segment. They are real, and have the signals' precision.
    pub window: Elements<'a>,
    /// The samples in a segment, after which it is padded with zeros.
    pub width: usize,
    /// A power of two, from 16 to [`SignalPrimitives::longest_block`].
    pub points: usize,
    /// The distance between the starts of segments.
    pub hop: usize,
    /// The segments in a row.
    pub segments: usize,
    /// Whether each segment first has its mean taken off.
    pub is_centred: bool,
}

impl SegmentPowers<'_> {
    /// The transforms for each row.
    pub fn transforms(&self) -> usize {
        self.segments.div_ceil(self.signals.blocks_in_transform())
    }
}

impl Signals<'_> {
    /// Two neighbouring blocks of a real row go through one transform, as its real and imaginary parts.
    pub fn blocks_in_transform(&self) -> usize {
        if self.values.dtype.is_complex() { 1 } else { 2 }
    }
}

/// `result[m] = Σ filter[first + m × down − i × up] × row[i]` for each real row, and each `m` below `count`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Polyphase<'a> {
    pub signals: Signals<'a>,
    /// It has the signals' type.
    pub filter: Elements<'a>,
    pub taps: usize,
    pub up: usize,
    pub down: usize,
    pub first: usize,
    pub count: usize,
}

/// Recursive filters, one after another, each in the transposed direct form II.
#[derive(Clone, Copy, Debug)]
pub struct Cascade<'a> {
    /// For each section, the `order + 1` of its numerator and then those of its denominator, which starts with 1. A
    /// complex one is two numbers.
    pub coefficients: &'a [f64],
    /// The delays in each section, of which there is at least one.
    pub order: usize,
    /// Whether the coefficients and the samples are complex.
    pub is_complex: bool,
}

impl Cascade<'_> {
    /// The most [`states`](Self::states) that a [`Carrier`] has. A cascade with more has one section.
    pub const MAX_CARRIED: usize = 32;

    /// The real numbers in a coefficient, a sample or a delay.
    pub fn parts(&self) -> usize {
        1 + usize::from(self.is_complex)
    }

    /// The number of sections.
    pub fn sections(&self) -> usize {
        self.coefficients.len() / (2 * (self.order + 1) * self.parts())
    }

    /// The real numbers in all the delays.
    pub fn states(&self) -> usize {
        self.sections() * self.order * self.parts()
    }
}

/// Each row through a cascade. Whatever the samples' type, the delays have double precision or nearly that.
#[derive(Clone, Copy)]
pub struct Recursion<'a> {
    /// They have the type `dtype` or, if [`Recursion::widens_on`] the device, its counterpart in single precision.
    pub signals: Signals<'a>,
    /// It is complex if the signals are.
    pub cascade: Cascade<'a>,
    /// Each row's delays at its start, section by section, or else zeros.
    pub initial: Option<Elements<'a>>,
    /// The type of those and of the results.
    pub dtype: DType,
}

impl Recursion<'_> {
    /// Whether a device converts samples as it reads them.
    pub fn widens_on(device: &DeviceInfo) -> bool {
        device.api != crate::Api::Cpu
    }

    /// The bytes of the filtered rows, and of the delays at their ends.
    pub fn result_bytes(&self) -> [usize; 2] {
        let delays = self.cascade.sections() * self.cascade.order;
        [self.signals.length, delays].map(|count| self.signals.rows * count * self.dtype.size())
    }
}

/// The work on signals that doesn't fuse. No count or length is 0.
///
/// # Safety
/// For every call: the buffers belong to this device, and are as the request describes.
#[allow(clippy::missing_safety_doc)]
pub trait SignalPrimitives {
    /// The most points of a complex type that stay in a core's fast memory through a transform. A power of two.
    fn longest_block(&self, dtype: DType) -> usize;

    /// The `count` results of each row, in the signals' type.
    unsafe fn overlap_save(&self, request: &OverlapSave) -> Result<Buffer>;

    /// For each row, some partial sums at each of the `points` frequencies, and how many that is. For a real row, the
    /// sum that is wanted is the mean of those at a frequency and at its opposite.
    unsafe fn segment_powers(&self, request: &SegmentPowers) -> Result<(Buffer, usize)>;

    /// The `count` results of each row.
    unsafe fn polyphase(&self, request: &Polyphase) -> Result<Buffer>;

    /// The filtered rows, and the delays at their ends.
    unsafe fn recur(&self, request: &Recursion) -> Result<[Buffer; 2]>;
}
