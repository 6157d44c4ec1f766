//! Convolution through Fourier transforms.

use std::ops::Range;

use smelta_core::{DType, Result};

use super::operands::Rows;
use super::primitives::{MIN_BLOCK, longest_block, overlap_save};
use crate::Array;
use crate::fft::{self, Norm, Options};
use crate::ops::layouts::broadcast_shapes;

/// Moving a point in and out of a block costs as much as this many of its transform's halvings.
const MOVING: f64 = 6.0;
/// The same for a transform that goes through memory, as do the padding and the product.
const PASSING: f64 = 48.0;
/// A block that doesn't stay in fast memory is this many times as long as its filter, or more.
const LONG_BLOCK: usize = 4;

/// A way to compute some places of a full convolution along each of some axes.
pub(super) struct Plan<'a> {
    /// Each with the places that are wanted.
    axes: &'a [(usize, Range<usize>)],
    way: Way,
    /// In units of one halving of one real point.
    pub cost: f64,
}

#[derive(Clone, Copy)]
enum Way {
    /// Overlap-save, by the device's primitive.
    ShortBlocks(usize),
    /// Overlap-save, by transforms of all the blocks at once.
    LongBlocks(usize),
    Whole,
}

impl<'a> Plan<'a> {
    /// The cheapest for operands that will have the type `dtype`.
    pub fn new(operands: [&Array; 2], dtype: DType, axes: &'a [(usize, Range<usize>)]) -> Self {
        let others = (0..operands[0].ndim()).filter(|other| axes.iter().all(|(axis, _)| axis != other));
        let rows: f64 = others.map(|axis| operands[0].shape()[axis].max(operands[1].shape()[axis]) as f64).product();
        let points: f64 = axes.iter().map(|(axis, places)| whole_length(operands, *axis, places) as f64).product();
        let whole = Self { axes, way: Way::Whole, cost: 1.5 * rows * points * (points.log2() + PASSING) };
        let [(axis, places)] = axes else { return whole };

        let taps = operands[0].shape()[*axis].min(operands[1].shape()[*axis]);
        let in_blocks = |points: usize, together: usize, overhead: f64, way: fn(usize) -> Way| {
            let blocks = places.len().div_ceil(points - taps + 1).next_multiple_of(together) as f64;
            Self { axes, way: way(points), cost: rows * blocks * points as f64 * ((points as f64).log2() + overhead) }
        };
        // Short blocks would cost more for each call than their size tells.
        let least = taps.max((places.len() + taps).clamp(MIN_BLOCK, 256)).next_power_of_two().ilog2();
        let short = (least..=longest_block(operands[0], dtype).ilog2())
            .map(|bits| in_blocks(1 << bits, if dtype.is_complex() { 1 } else { 2 }, MOVING, Way::ShortBlocks));
        let long = in_blocks((LONG_BLOCK * taps).next_power_of_two(), 1, PASSING, Way::LongBlocks);
        short.chain([long]).fold(whole, |best, plan| if plan.cost < best.cost { plan } else { best })
    }

    /// The operands have one type, which is float32, float64 or complex. Along the other axes they broadcast.
    pub fn run(&self, [a, b]: [&Array; 2]) -> Result<Array> {
        let (Way::ShortBlocks(points) | Way::LongBlocks(points), [(axis, places)]) = (self.way, self.axes) else {
            let axes: Vec<_> = self.axes.iter().map(|&(axis, _)| axis as isize).collect();
            let lengths: Vec<_> = self.axes.iter().map(|(axis, places)| whole_length([a, b], *axis, places)).collect();
            let whole = circular(a, b, &Options::along(&axes[..]).lengths(lengths))?;
            return Ok(self
                .axes
                .iter()
                .fold(whole, |x, (axis, places)| x.narrowed(*axis, places.start, places.len(), 1)));
        };
        let (signal, filter) = if a.shape()[*axis] >= b.shape()[*axis] { (a, b) } else { (b, a) };
        let (rows, filter) = (signal.moveaxis(*axis as isize, -1)?, filter.moveaxis(*axis as isize, -1)?);
        let (taps, options) = (filter.length(), Options::along(-1).lengths([points]));
        let outer = broadcast_shapes("fftconvolve", &[rows.leading(), filter.leading()])?;
        let spread = |rows: &Array| rows.broadcast_to([&outer[..], &[rows.length()]].concat());
        let result = if let Way::ShortBlocks(_) = self.way {
            let spectra = fft::fft(&filter, &options.norm(Norm::Forward))?;
            let spectra = if spectra.size() > points { spread(&spectra)? } else { spectra };
            overlap_save(&spread(&rows)?, &spectra, taps, places.clone())?
        } else {
            let step = points - taps + 1;
            let span = places.len().next_multiple_of(step);
            let padded = rows.padded_with_zeros(taps - 1, (places.start + span).saturating_sub(rows.length()))?;
            let blocks = padded.part(places.start, span + taps - 1).frames(points, step)?;
            let kept = circular(&blocks, &filter.expand_dims(-2)?, &options)?.part(taps - 1, step);
            kept.reshaped(&[&outer[..], &[span]].concat()).part(0, places.len())
        };
        result.moveaxis(-1, *axis as isize)
    }
}

fn circular(a: &Array, b: &Array, options: &Options) -> Result<Array> {
    match a.dtype().is_complex() {
        true => fft::ifft(&fft::fft(a, options)?.try_multiply(fft::fft(b, options)?)?, options),
        false => fft::irfft(&fft::rfft(a, options)?.try_multiply(fft::rfft(b, options)?)?, options),
    }
}

/// The least quick length at which nothing wraps around into the places that are wanted.
fn whole_length([a, b]: [&Array; 2], axis: usize, places: &Range<usize>) -> usize {
    let least = places.end.max(a.shape()[axis] + b.shape()[axis] - 1 - places.start);
    let doubled = |odd: usize| odd * least.div_ceil(odd).next_power_of_two().max(2);
    [1, 3, 5, 9, 15, 25, 27, 45].into_iter().map(doubled).min().expect("there are some")
}
