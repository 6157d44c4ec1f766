//! Packing a matrix in slices, so that neighbouring work-items read neighbouring entries.

use smelta_core::{Columns, DType, Packing, Reduction, Result};

use super::storage::Storage;
use crate::operand::Input;
use crate::sparse::indices::index_type;
use crate::sparse::rows::{Rows, rows_of, running_starts};
use crate::{Array, Order, s, try_where};

const SLICE: usize = Packing::SLICE;
/// The lines that are sorted together. Near ones read near elements, so they shouldn't move far.
const WINDOW: usize = 2048;
/// A matrix with fewer entries stays in the cache, and is quick enough as it is.
const MIN_ENTRIES: usize = 1 << 12;

/// Each slice is padded to its longest line. The pieces of rows are first sorted by their lengths. Whole rows stay in
/// order, so that their sums fuse, and stay as they are if they would be mostly padding.
pub(super) fn pack(rows: &Rows, plain: &Storage) -> Result<Storage> {
    if rows.count() < MIN_ENTRIES {
        return Ok(plain.clone());
    }
    let starts = &plain.tables[0];
    let (firsts, ends) = (starts.slice(s![..-1])?, starts.slice(s![1..])?);
    let lengths = ends - &firsts;
    let padded = |lines: &Array, size: usize| {
        lines.pad_constant([(0, plain.lines.next_multiple_of(size) - plain.lines)], 0)?.reshape([-1, size as isize])
    };
    if plain.pieces.is_none() {
        let slices = Slices::new(padded(&firsts, SLICE)?, padded(&lengths, SLICE)?)?;
        if slices.steps * SLICE > 2 * rows.count() {
            return Ok(plain.clone());
        }
        return slices.fill(plain, plain.lines, plain.has_short_offsets(rows)?);
    }
    let (firsts, lengths) = (padded(&firsts, WINDOW)?, padded(&lengths, WINDOW)?);
    let order = lengths.argsort(1, Order::Descending)?;
    let sorted = |lines: &Array| lines.take_from_rows_in_range(&order)?.reshape([-1, SLICE as isize]);
    let storage = Slices::new(sorted(&firsts)?, sorted(&lengths)?)?.fill(plain, order.size(), false)?;
    let places = order.argsort(1, Order::Ascending)? + order.counter(&[order.shape()[0], 1]) * WINDOW;
    plain.with_moved_lines(storage, &places.flattened().slice(s![..plain.lines])?.astype(index_type(order.size()))?)
}

/// Lines in slices. A *step* of a slice has one entry of each line.
struct Slices {
    /// The first entry of each line and its length, with a row for each slice.
    firsts: Array,
    lengths: Array,
    /// Each slice's first step, and the end of the last.
    starts: Array,
    steps: usize,
}

impl Slices {
    fn new(firsts: Array, lengths: Array) -> Result<Self> {
        let starts = running_starts(&lengths.max(1)?)?;
        Ok(Self { steps: starts.slice(s![-1])?.to_count()?, firsts, lengths, starts })
    }

    fn fill(&self, plain: &Storage, lines: usize, has_short_offsets: bool) -> Result<Storage> {
        let (Self { firsts, lengths, starts, steps }, [_, columns, values]) = (self, &plain.tables[..]) else {
            unreachable!("plain rows have three tables")
        };
        let kind = match index_type((steps + 1) * SLICE).promote(columns.dtype()) {
            DType::Int32 if has_short_offsets => Columns::Offsets,
            DType::Int32 => Columns::Narrow,
            _ => Columns::Wide,
        };
        let ([start_type, column_type], lanes) = (kind.types(), starts.counter(&[SLICE]));
        let slices = rows_of(starts, *steps)?;
        let nth = (slices.counter(&[*steps]) - starts.take_in_range(&slices, 0)?).expand_dims(1)?;
        let exists = nth.less(lengths.take_in_range(&slices, 0)?);
        let entries = try_where(&exists, firsts.take_in_range(&slices, 0)? + nth, 0)?;
        let mut columns = columns.take_in_range(&entries, 0)?;
        if kind == Columns::Offsets {
            columns -= slices.expand_dims(1)? * SLICE + &lanes;
        }
        let none = Input::Scalar(Reduction::Max.identity(column_type));
        let tables = [
            (starts.expand_dims(1)? * SLICE + lanes).astype(start_type)?,
            try_where(&exists, columns.astype(column_type)?, none)?,
            try_where(&exists, values.take_in_range(&entries, 0)?, 0)?,
        ];
        Storage::new(Packing::Slices(kind), tables, lines, plain.tables[2].size())
    }
}
