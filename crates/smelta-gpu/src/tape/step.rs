//! One operation, and its form on the tape.
//!
//! | Line | Its four words |
//! |---|---|
//! | header | a byte for each operand, with its slot and how to widen it; the case, and that of the terms; the count and the width; the numbers of lines, outer axes and folded axes, and the logarithm of a team's size |
//! | offsets | each operand's first element. For a constant it is 8 times its line within the step |
//! | outer axes, then folded ones | from the innermost: each operand's stride, and unless it is the outermost, another line with its length and the reciprocal of that |
//! | constants | the bits of each |

use smallvec::SmallVec;
use smelta_core::{Class, DType, Layout, Values};
use smelta_driver::Memory;

use super::{CONSTANT_SLOT, Line};

/// The result, and three more.
pub(super) const OPERANDS: usize = 4;

/// An axis, and each operand's stride along it. Positions wrap, so a negative stride needs nothing special.
#[derive(Clone, Copy)]
struct Axis {
    length: u32,
    strides: Line,
}

/// Axes from the innermost, with none of length 1, and with each run that steps evenly merged.
#[derive(Default)]
pub(super) struct Axes(SmallVec<[Axis; 4]>);

pub(crate) struct Step<'a> {
    pub(super) case: u16,
    /// What makes a fold's terms from its first two operands, or 0 if they are just the first.
    pub(super) term_case: u16,
    /// Only the offsets of their layouts count. A fold's last is its identity.
    pub(super) operands: [Option<Values<'a>>; OPERANDS],
    pub(super) outer: Axes,
    /// The axes to fold, if it is a fold.
    pub(super) row: Option<Axes>,
    /// The work-items that share each row, which are a power of two.
    pub(super) team: usize,
}

impl Axes {
    /// Adds an axis outside those so far.
    #[inline]
    pub fn push(&mut self, length: usize, strides: [isize; OPERANDS]) {
        let (length, strides) = (length as u32, strides.map(|stride| stride as u32));
        match self.0.last_mut() {
            _ if length == 1 => {}
            Some(inner) if inner.strides.map(|stride| stride.wrapping_mul(inner.length)) == strides => {
                inner.length *= length;
            }
            _ => self.0.push(Axis { length, strides }),
        }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.0.iter().map(|axis| axis.length as usize).product()
    }

    #[inline]
    fn length(&self) -> usize {
        (2 * self.0.len()).saturating_sub(1)
    }

    #[inline]
    fn encode(&self, push: &mut impl FnMut(Line) -> usize) {
        for (nth, &Axis { length, strides }) in self.0.iter().enumerate() {
            push(strides);
            if nth + 1 < self.0.len() {
                // The quotient is exact, since an index and a length have 16 bits each.
                push([length, u32::MAX / length + 1, 0, 0]);
            }
        }
    }
}

impl Step<'_> {
    /// Whether its positions fit their words.
    #[inline]
    pub(super) fn is_within_reach(&self) -> bool {
        let is_far = |values: &Values| matches!(values, Values::Stored(buffer, _, dtype) if buffer.capacity() >> dtype.size().ilog2() > u32::MAX as usize);
        !self.operands.iter().flatten().any(is_far)
    }

    /// Its lines.
    #[inline]
    pub(super) fn length(&self) -> usize {
        let constants = self.operands.iter().filter(|values| matches!(values, Some(Values::Repeated(_)))).count();
        2 + self.outer.length() + self.row.as_ref().map_or(0, Axes::length) + constants
    }

    /// About the most turns that a work-item's loops take, in a group whose size is a power of two.
    #[inline]
    pub(super) fn turns(&self, group_size: usize) -> usize {
        let (width, folded) = self.row.as_ref().map_or((1, 0), |row| (row.size(), row.0.len()));
        (((self.outer.size() * width) >> group_size.trailing_zeros()) + 1) * (2 + self.outer.0.len() + folded)
    }

    #[inline]
    pub(super) fn encode(&self, lines: &mut [Line], mut slot_of: impl FnMut(Memory) -> usize) {
        let mut next = 2;
        let mut push = |line| {
            lines[next] = line;
            next += 1;
            next - 1
        };
        self.outer.encode(&mut push);
        self.row.iter().for_each(|row| row.encode(&mut push));
        // An operand that isn't there reads the header as a constant.
        let (mut kinds, mut offsets) = ([CONSTANT_SLOT as u8; OPERANDS], Line::default());
        for (nth, values) in self.operands.iter().enumerate() {
            let Some(values) = values else { continue };
            let (slot, offset) = match *values {
                Values::Stored(buffer, &Layout { offset, .. }, _) => (slot_of(buffer.memory()), offset as usize),
                Values::Repeated(constant) => (CONSTANT_SLOT, 8 * push(bytemuck::cast(constant.bits))),
            };
            (kinds[nth], offsets[nth]) = (slot as u8 | widening(values.dtype()) << 5, offset as u32);
        }
        let (width, folded) = self.row.as_ref().map_or((0, 0), |row| (row.size(), row.0.len()));
        let counts = [lines.len(), self.outer.0.len(), folded, self.team.ilog2() as usize].map(|count| count as u8);
        lines[0] = [
            u32::from_le_bytes(kinds),
            u32::from(self.case) | u32::from(self.term_case) << 16,
            (self.outer.size() | width << 16) as u32,
            u32::from_le_bytes(counts),
        ];
        lines[1] = offsets;
    }
}

/// The logarithm of an element's size, plus 5 if its sign must be extended.
#[inline]
fn widening(dtype: DType) -> u8 {
    dtype.size().ilog2() as u8 + if dtype.class() == Class::Signed && dtype.size() < 8 { 5 } else { 0 }
}
