//! The one struct of sizes, strides and scalars that a fused kernel takes: its declaration and its bytes.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;
use smelta_core::{Bits, DType, Instr, Kernel, Program};

use super::tiling::Tiling;
use super::variant::{Step, Variant, distinct_bounds, strides};
use crate::prelude::c_type;

/// The fields that every kernel has, all of the index type.
const GRID_FIELDS: &str = "items, lane_blocks[2], tile_shift[2]";
const ROW_FIELDS: &str = "row_items, row_spacing, row_blocks, part_blocks, part_groups";

/// Each scalar's number and type, widest first. With the indices between those of 8 and 4 bytes, no field needs padding.
fn scalars(program: &Program) -> (SmallVec<[(u16, DType); 64]>, usize) {
    let scalar = |value: &smelta_core::Value| match value.instr {
        Instr::Scalar(number) => Some((number, value.dtype)),
        _ => None,
    };
    let mut scalars: SmallVec<[_; 64]> = program.values.iter().filter_map(scalar).collect();
    if !scalars.is_sorted_by_key(|(_, dtype)| Reverse(dtype.size())) {
        scalars.sort_by_key(|(_, dtype)| Reverse(dtype.size()));
    }
    let wide = scalars.partition_point(|(_, dtype)| dtype.size() >= 8);
    (scalars, wide)
}

fn widest_field(scalars: &[(u16, DType)], variant: &Variant) -> DType {
    let index = if variant.is_wide { DType::UInt64 } else { DType::UInt32 };
    scalars.first().map(|&(_, dtype)| dtype).filter(|dtype| dtype.size() > index.size()).unwrap_or(index)
}

/// The fields of `Parameters`.
pub(super) fn fields(program: &Program, variant: &Variant) -> String {
    let (scalars, wide) = scalars(program);
    let declare = |&(number, dtype): &(u16, DType)| format!("{} scalar{number};", c_type(dtype));
    let mut lines: Vec<String> = scalars[..wide].iter().map(declare).collect();
    lines.push(format!("index_t {GRID_FIELDS};"));
    if variant.walk.is_some() {
        lines.push(format!("index_t {ROW_FIELDS};"));
    }
    lines.extend((0..variant.rank).map(|axis| format!("index_t extent{axis}; Divisor blocks{axis};")));
    for (access, pattern) in variant.patterns.iter().enumerate() {
        let given = pattern.steps.iter().enumerate().filter(|&(_, &step)| step == Step::Other);
        let strides: String = given.map(|(axis, _)| format!(", stride{access}_{axis}")).collect();
        let table = if pattern.has_table { format!(", length{access}, step{access}") } else { String::new() };
        lines.push(format!("index_t offset{access}{strides}{table};"));
    }
    lines.extend((0..variant.bounds.len()).map(|nth| format!("Range bound{nth};")));
    lines.extend((0..variant.rank).filter(|_| variant.has_interior).map(|axis| format!("Range interior{axis};")));
    lines.extend(scalars[wide..].iter().map(declare));
    // Compilers disagree on whether a struct's size counts the padding at its end, so it has none.
    lines.push(format!("{} end;", c_type(widest_field(&scalars, variant))));
    lines.join("\n    ")
}

/// The `Parameters` of one launch.
pub(crate) struct Parameters {
    pub bytes: Vec<u8>,
    /// Each scalar's number, and its place in the bytes.
    scalars: Vec<(usize, Range<usize>)>,
}

impl Parameters {
    /// Puts other scalars in a copy of the bytes.
    pub fn write_scalars(&self, scalars: &[Bits], bytes: &mut [u8]) {
        for (number, place) in &self.scalars {
            bytes[place.clone()].copy_from_slice(&scalars[*number][..place.len()]);
        }
    }

    fn push_scalars(&mut self, kernel: &Kernel, scalars: &[(u16, DType)]) {
        for &(number, dtype) in scalars {
            self.scalars.push((number.into(), self.bytes.len()..self.bytes.len() + dtype.size()));
            self.bytes.extend_from_slice(&kernel.scalars[usize::from(number)][..dtype.size()]);
        }
    }
}

pub(crate) fn parameters(kernel: &Kernel, Tiling { variant, grid }: &Tiling) -> Parameters {
    let (scalars, wide) = scalars(&kernel.program);
    let mut parameters = Parameters { bytes: Vec::with_capacity(512), scalars: Vec::with_capacity(scalars.len()) };
    parameters.push_scalars(kernel, &scalars[..wide]);

    // Negative strides wrap, as the kernel's unsigned arithmetic does.
    let mut indices = |values: &[usize]| {
        for &value in values {
            match variant.is_wide {
                true => parameters.bytes.extend((value as u64).to_le_bytes()),
                false => parameters.bytes.extend((value as u32).to_le_bytes()),
            }
        }
    };
    indices(&[grid.items]);
    indices(&grid.lane_blocks);
    indices(&grid.tile.map(|side| side.ilog2() as usize));
    if variant.walk.is_some() {
        let row_blocks = grid.blocks[variant.row_start..].iter().product();
        indices(&[grid.row_items, grid.row_spacing, row_blocks, grid.part_blocks, grid.groups / grid.parts]);
    }
    for (&extent, &blocks) in kernel.extents.iter().zip(&grid.blocks) {
        indices(&[extent, blocks]);
        if !variant.is_wide {
            indices(&reciprocal(blocks as u64).map(|part| part as usize));
        }
    }
    for (access, pattern) in kernel.accesses.iter().zip(&variant.patterns) {
        indices(&[access.offset as usize]);
        let given = strides(access).zip(&pattern.steps).filter(|&(_, &step)| step == Step::Other);
        given.for_each(|(stride, _)| indices(&[stride as usize]));
        access.table.iter().for_each(|table| indices(&[table.length, table.stride as usize]));
    }
    distinct_bounds(kernel).iter().for_each(|bound| indices(&[bound.start, bound.length()]));
    if variant.has_interior {
        kernel.interior().iter().for_each(|range| indices(&[range.start, range.len()]));
    }

    parameters.push_scalars(kernel, &scalars[wide..]);
    let end = widest_field(&scalars, variant).size();
    parameters.bytes.resize(parameters.bytes.len().next_multiple_of(end) + end, 0);
    parameters
}

/// The multiplier and shift that divide any 31-bit number by `divisor` (Granlund and Montgomery, 1994).
pub(crate) fn reciprocal(divisor: u64) -> [u64; 2] {
    let shift = divisor.next_power_of_two().ilog2();
    [(((1 << shift) - divisor) << 32) / divisor + 1, shift.into()]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reciprocal_divides_exactly() {
        let top = (1 << 31) - 1;
        for divisor in (1..2000).chain([65535, 65536, 65537, 1 << 30, (1 << 30) + 1, top]) {
            let [multiplier, shift] = super::reciprocal(divisor);
            let last_multiple = top / divisor * divisor;
            for number in [0, 1, divisor - 1, divisor, last_multiple - 1, last_multiple, top] {
                assert_eq!((((number * multiplier) >> 32) + number) as u32 >> shift, (number / divisor) as u32);
            }
        }
    }
}
