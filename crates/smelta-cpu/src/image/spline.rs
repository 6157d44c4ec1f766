//! Evaluating a B-spline, for a block of points at a time. Every loop over a block vectorises, whatever the order and
//! the number of axes.

use std::ops::Range;

use smelta_core::{Backend, Buffer, DType, Extrapolation, MAX_RANK, Points, Result, Spline};

use super::taps::{LANES, Taps};
use crate::primitives::team::PIECE;
use crate::vector_math::Float;
use crate::{Cpu, Shared, Team, nth_piece};

/// The splines that share the taps of a block in one task, if they lie one after another.
const SPLINES: usize = 32;
/// The same, if they are interleaved.
const CHANNELS: usize = 2048;
/// From this many interleaved splines on, the loops run along those.
const MANY_CHANNELS: usize = 16;
/// The rows of a grid that a thread takes together.
const BAND: usize = 32;

/// # Safety
/// As for [`smelta_core::ImagePrimitives`], and `T` is the spline's type.
pub(super) unsafe fn run<T: Float + Send>(cpu: &Cpu, spline: &Spline) -> Result<Buffer> {
    let Spline { outer, lengths, inner, shape, .. } = *spline;
    let (points, size) = (shape.iter().product::<usize>(), lengths.iter().product::<usize>() * inner);
    let buffer = cpu.pool().allocate(outer * points * inner * size_of::<T>())?;
    let (coefficients, results) = (Shared::<T>::from(spline.coefficients), Shared::<T>::from(&buffer));
    let (blocks, strips) = (points.div_ceil(LANES), inner.div_ceil(CHANNELS));
    let terms = (spline.order + 1).pow(lengths.len() as u32);
    let work = LANES * terms * outer.min(SPLINES) * inner.min(CHANNELS);
    // Blocks in consecutive rows of a grid mostly share coefficients, so a thread goes down a band of rows before it goes along.
    let across =
        if lengths.len() > 1 && shape.len() > 1 { (shape[shape.len() - 1] + LANES / 2) / LANES } else { 1 }.max(1);
    let band = if across > 1 { across * BAND.min(blocks / across / Team::of(cpu).size()) } else { 1 };
    let piece = PIECE.div_ceil(work).max(band);
    Team::of(cpu).pieces(outer.div_ceil(SPLINES) * strips * blocks, piece, &|tasks| {
        let (axes, fill) = (vec![Taps::new(); lengths.len()], T::of(spline.fill));
        let may_fill = spline.mode == Extrapolation::GridConstant;
        let mut block = Block { axes, outside: 0, taps: spline.order + 1, terms, fill, may_fill };
        cpu.simd.vectorize(
            #[inline(always)]
            move || {
                for task in tasks.clone().take(across).flat_map(|first| (first..tasks.end).step_by(across)) {
                    let (own, batch) = (nth_piece(task % blocks, LANES, points), task / blocks);
                    let channels = nth_piece(batch % strips, CHANNELS, inner);
                    // SAFETY: the taps are within each spline, and each task has results of its own.
                    unsafe {
                        block.locate(spline, own.clone(), points);
                        for nth in nth_piece(batch / strips, SPLINES, outer) {
                            let from = coefficients.skip(nth * size + channels.start);
                            let to = results.skip((nth * points + own.start) * inner + channels.start);
                            block.evaluate(from, to, own.len(), channels.len(), inner);
                        }
                    }
                }
            },
        );
    });
    Ok(buffer)
}

struct Block<T> {
    axes: Vec<Taps<T>>,
    /// A bit for each point whose value is the fill.
    outside: u64,
    /// The taps along each axis, and in all.
    taps: usize,
    terms: usize,
    fill: T,
    /// Whether a tap may stand for the fill.
    may_fill: bool,
}

impl<T: Float> Block<T> {
    /// Finds the taps of some of the `total` points. Spare lanes get taps too, which are within the spline.
    ///
    /// # Safety
    /// Coordinates that are given are there.
    #[inline(always)]
    unsafe fn locate(&mut self, spline: &Spline, points: Range<usize>, total: usize) {
        let mut stride = spline.inner;
        self.outside = 0;
        for (axis, &length) in spline.lengths.iter().enumerate().rev() {
            let (mut coordinates, own) = ([0.0; LANES], axis * total + points.start..axis * total + points.end);
            match spline.points {
                Points::Given(given) if given.dtype == DType::Float32 => {
                    // SAFETY: as the caller promises.
                    let given = unsafe { Shared::<f32>::from(given).slice(own) };
                    coordinates.iter_mut().zip(given).for_each(|(coordinate, &given)| *coordinate = given.into());
                }
                Points::Given(given) => {
                    // SAFETY: as the caller promises.
                    coordinates[..own.len()].copy_from_slice(unsafe { Shared::from(given).slice(own) })
                }
                Points::Affine { matrix, offsets, shifts } => {
                    let row = &matrix[axis * shifts.len()..][..shifts.len()];
                    transform(spline.shape, points.start, (row, offsets[axis], shifts), &mut coordinates[..own.len()]);
                }
            }
            coordinates = coordinates.map(|coordinate| coordinate + spline.margin as f64);
            self.outside |= self.axes[axis].locate(spline, length, stride, &mut coordinates);
            if self.outside == u64::MAX {
                return;
            }
            stride *= length;
        }
    }

    /// Evaluates some interleaved splines at the first `count` points, whose results are `stride` apart.
    ///
    /// # Safety
    /// The coefficients and the results are there, and no other thread uses those results.
    #[inline(always)]
    unsafe fn evaluate(&self, from: Shared<T>, to: Shared<T>, count: usize, channels: usize, stride: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            if stride >= MANY_CHANNELS {
                for lane in 0..count {
                    self.sum_channels(from, lane, to.skip(lane * stride).slice_mut(0..channels));
                }
                return;
            }
            for channel in 0..channels {
                let sums = self.sum_points(from.skip(channel));
                if stride == 1 && count == LANES {
                    *to.cast().at(0) = sums;
                } else {
                    (0..count).for_each(|lane| *to.at(lane * stride + channel) = sums[lane]);
                }
            }
        }
    }

    /// Moves on to the taps of the next term.
    #[inline(always)]
    fn advance(&self, taps: &mut [u8; MAX_RANK]) {
        for tap in taps[..self.axes.len()].iter_mut().rev() {
            *tap += 1;
            if usize::from(*tap) < self.taps {
                return;
            }
            *tap = 0;
        }
    }

    /// One spline's values at all the points.
    ///
    /// # Safety
    /// Its coefficients are there.
    #[inline(always)]
    unsafe fn sum_points(&self, from: Shared<T>) -> [T; LANES] {
        if self.outside == u64::MAX {
            return [self.fill; LANES];
        }
        let (mut sums, mut taps) = ([T::of(0.0); LANES], [0; MAX_RANK]);
        for _ in 0..self.terms {
            let mut offsets = [0; LANES];
            for (axis, &tap) in self.axes.iter().zip(&taps) {
                offsets.iter_mut().zip(&axis.offsets[usize::from(tap)]).for_each(|(sum, offset)| *sum += offset);
            }
            let mut terms = [self.fill; LANES];
            let pairs = terms.iter_mut().zip(&offsets);
            // SAFETY: as the caller promises.
            let load = |offset: i64| unsafe { *from.at(offset as usize) };
            if self.may_fill {
                pairs.filter(|(_, offset)| **offset >= 0).for_each(|(term, &offset)| *term = load(offset));
            } else {
                pairs.for_each(|(term, &offset)| *term = load(offset));
            }
            for (axis, &tap) in self.axes.iter().zip(&taps) {
                terms
                    .iter_mut()
                    .zip(&axis.weights[usize::from(tap)])
                    .for_each(|(term, &weight)| *term = *term * weight);
            }
            sums.iter_mut().zip(&terms).for_each(|(sum, &term)| *sum = *sum + term);
            self.advance(&mut taps);
        }
        std::array::from_fn(|lane| if self.outside >> lane & 1 == 0 { sums[lane] } else { self.fill })
    }

    /// The values of consecutive splines at one point.
    ///
    /// # Safety
    /// Their coefficients are there.
    #[inline(always)]
    unsafe fn sum_channels(&self, from: Shared<T>, lane: usize, sums: &mut [T]) {
        if self.outside >> lane & 1 != 0 {
            return sums.fill(self.fill);
        }
        sums.fill(T::of(0.0));
        let mut taps = [0; MAX_RANK];
        for _ in 0..self.terms {
            let (mut offset, mut weight) = (0, T::of(1.0));
            for (axis, &tap) in self.axes.iter().zip(&taps) {
                offset += axis.offsets[usize::from(tap)][lane];
                weight = weight * axis.weights[usize::from(tap)][lane];
            }
            if let Ok(offset) = usize::try_from(offset) {
                // SAFETY: as the caller promises.
                let values = unsafe { from.slice(offset..offset + sums.len()) };
                sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum = *sum + value * weight);
            } else {
                sums.iter_mut().for_each(|sum| *sum = *sum + self.fill * weight);
            }
            self.advance(&mut taps);
        }
    }
}

/// One coordinate of the points of a grid from the `first` on, given a row of the matrix, its offset and the shifts.
#[inline(always)]
fn transform(shape: &[usize], mut first: usize, map: (&[f64], f64, &[f64]), mut coordinates: &mut [f64]) {
    let ((row, offset, shifts), last) = (map, shape.len() - 1);
    while !coordinates.is_empty() {
        let (mut index, mut rest) = ([0; Spline::MAX_AFFINE_RANK], first);
        for axis in (1..shape.len()).rev() {
            (index[axis], rest) = (rest % shape[axis], rest / shape[axis]);
        }
        index[0] = rest;
        let mut start = offset;
        for axis in 0..last {
            start += (index[axis] as i64 as f64 + shifts[axis]) * row[axis];
        }
        let (line, later) = coordinates.split_at_mut(coordinates.len().min(shape[last] - index[last]));
        let (column, shift, step) = (index[last] as f64, shifts[last], row[last]);
        for (nth, coordinate) in line.iter_mut().enumerate() {
            *coordinate = start + (column + f64::from(nth as i32) + shift) * step;
        }
        (first, coordinates) = (first + line.len(), later);
    }
}
