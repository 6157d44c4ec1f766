//! Going through several layouts of one shape together.

use std::ops::Range;

use smallvec::SmallVec;

/// An axis's length, and its stride in each layout.
pub type Axis<const N: usize> = (usize, [isize; N]);

/// Axes from the fastest to the slowest, less those of length 1, with each run that steps evenly merged.
pub struct Walk<const N: usize>(SmallVec<[Axis<N>; 4]>);

impl<const N: usize> Walk<N> {
    /// The axes come slowest first.
    pub fn new(axes: impl DoubleEndedIterator<Item = Axis<N>>) -> Self {
        let mut merged = SmallVec::<[Axis<N>; 4]>::new();
        for (extent, strides) in axes.rev().filter(|&(extent, _)| extent != 1) {
            match merged.last_mut() {
                Some((length, steps)) if steps.map(|step| step * *length as isize) == strides => *length *= extent,
                _ => merged.push((extent, strides)),
            }
        }
        Self(merged)
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|axis| axis.0).product()
    }

    pub fn fastest(&self) -> Axis<N> {
        self.0.first().copied().unwrap_or((1, [0; N]))
    }

    pub fn drop_fastest(&mut self) {
        self.0.drain(..self.0.len().min(1));
    }

    /// Visits a range of row-major indices, in lines along the fastest axis: where each starts, and its length.
    pub fn for_each_line(&self, range: Range<usize>, visit: &mut dyn FnMut([isize; N], usize)) {
        let advance = |starts: &mut [isize; N], strides: [isize; N], count: isize| {
            (0..N).for_each(|nth| starts[nth] += strides[nth] * count)
        };
        let ((length, steps), slower) = (self.fastest(), self.0.get(1..).unwrap_or_default());
        let (mut starts, mut index) = ([0; N], SmallVec::<[usize; 4]>::new());
        let (mut skipped, mut line) = (range.start % length, range.start / length);
        for &(extent, strides) in slower {
            index.push(line % extent);
            advance(&mut starts, strides, (line % extent) as isize);
            line /= extent;
        }
        let (index, mut left) = (&mut index[..], range.len());
        while left > 0 {
            let (mut first, count) = (starts, left.min(length - skipped));
            advance(&mut first, steps, skipped as isize);
            visit(first, count);
            (skipped, left) = (0, left - count);
            for (digit, &(extent, strides)) in index.iter_mut().zip(slower) {
                *digit += 1;
                advance(&mut starts, strides, 1);
                if *digit < extent {
                    break;
                }
                *digit = 0;
                advance(&mut starts, strides, -(extent as isize));
            }
        }
    }
}
