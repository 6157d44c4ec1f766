//! Random words. A block of Philox holds two or four, so neighbours in a work-item compute it once.

use smelta_core::{DType, Id, Instr, Op};

use super::Emitter;
use super::indices::Point;
use crate::fused::variant::Step;

const BLOCK_BYTES: usize = 16;

/// An expression for the word of `dtype` at a position, given its block.
pub(crate) fn word_in_block(dtype: DType, block: &str, position: &str) -> String {
    if dtype == DType::UInt32 {
        format!("{position} & 2 ? ({position} & 1 ? {block}.w : {block}.z) : ({position} & 1 ? {block}.y : {block}.x)")
    } else {
        format!("{position} & 1 ? (u64){block}.w << 32 | {block}.z : (u64){block}.y << 32 | {block}.x")
    }
}

/// An expression for the number of that block.
pub(crate) fn block_number(dtype: DType, position: &str) -> String {
    format!("((u64){position} >> {})", (BLOCK_BYTES / dtype.size()).ilog2())
}

impl Emitter<'_> {
    /// An expression for a word, after finding its block.
    pub(super) fn random_word(&mut self, id: Id, point: Point) -> String {
        let (operands, sharer) = (self.block_operands(id, point), self.likely_sharer(id, point));
        let mut expression = self.functions.random_block(&operands, sharer.is_some());
        // Offsets and scalars are arguments, so only the kernel can tell whether the two blocks really are one.
        if let Some((other, at)) = sharer {
            let pairs = operands.iter().zip(self.block_operands(other, at)).filter(|(own, other)| *own != other);
            let tests: Vec<_> = pairs.map(|(own, other)| format!("({own} == {other})")).collect();
            expression = format!("({}) ? block_{} : {expression}", tests.join(" & "), self.name(other, at));
        }
        let block = format!("block_{}", self.name(id, point));
        line!(self, "const uint4 {block} = {expression};");
        let value = self.program.value(id);
        let position = self.name(value.instr.operands()[0], point);
        word_in_block(value.dtype, &block, &position)
    }

    fn words_in_block(&self, id: Id) -> usize {
        BLOCK_BYTES / self.program.value(id).dtype.size()
    }

    /// The number of a word's block, its stream and its key.
    fn block_operands(&self, id: Id, point: Point) -> [String; 3] {
        let [position, stream, key] =
            [0, 1, 2].map(|nth| self.name(self.program.value(id).instr.operands()[nth], point));
        [block_number(self.program.value(id).dtype, &position), stream, key]
    }

    /// A word in scope whose position is likely to be just before this one's.
    fn likely_sharer(&self, id: Id, point: Point) -> Option<(Id, Point)> {
        match self.program.value(self.program.value(id).instr.operands()[0]).instr {
            Instr::Index { access, .. } => {
                let steps = &self.variant.patterns[usize::from(access)].steps;
                let axis = steps[..self.variant.rank].iter().rposition(|&step| step == Step::One)?;
                let place = self.place_of(axis)?;
                let adjacent = match self.variant.lanes.get(place) {
                    Some(lanes) => lanes.is_packed.then_some(lanes.count)?,
                    None => self.variant.walk?.width,
                };
                let (mut first, within) = (point, point.0[place] % adjacent.min(self.words_in_block(id)));
                first.0[place] -= within;
                (within > 0).then_some((id, first))
            }
            // The second of an element's two words.
            Instr::Apply { op: Op::Add, operands: [before, ..] } => {
                let is_first = |&other: &Id| {
                    self.known[usize::from(other)]
                        && matches!(self.program.value(other).instr,
                            Instr::Apply { op: Op::RandomWord, operands: [position, ..] } if position == before)
                };
                self.program.ids().find(is_first).map(|first| (first, point))
            }
            _ => None,
        }
    }
}
