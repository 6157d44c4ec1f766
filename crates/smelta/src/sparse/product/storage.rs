//! The forms in which products read a matrix.
//!
//! The first products read the rows as they are. A matrix that is used again is worth packing to suit its structure.
//! Every form adds the same terms in the same order.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use once_cell::sync::OnceCell;
use smallvec::SmallVec;
use smelta_core::{Columns, DType, IndexedAxis, Layout, Lookup, Packing, Reduction, Result, Values};

use super::{diagonals, slices};
use crate::graph::Node;
use crate::sparse::rows::{Rows, rows_of, unshared};
use crate::{Array, concat, s};

/// The products that come before a matrix is packed, which takes as long as some tens of them.
const PLAIN_PRODUCTS: u32 = 2;
/// The most terms that the CPU adds at the call. More repay a plan, and other threads' help.
const MAX_TERMS_AT_CALL: usize = 48 << 10;
/// With fewer entries the CPU has the columns in a near cache, and gains nothing by shorter ones.
const MIN_SHORTENED: usize = 1 << 20;

/// A matrix's storages, for each type of sums.
#[derive(Default)]
pub(in crate::sparse) struct Storages([Stages; 5]);

#[derive(Default)]
struct Stages {
    products: AtomicU32,
    plain: OnceCell<Storage>,
    packed: OnceCell<Storage>,
}

/// A matrix as *lines*, each of which is summed by one index of a kernel. A line is a row, or a piece of a long one.
#[derive(Clone)]
pub(crate) struct Storage {
    pub packing: Packing,
    /// Each is a whole node, and is stored.
    pub tables: SmallVec<[Array; 3]>,
    pub lines: usize,
    /// The entries in the longest line.
    pub longest: usize,
    /// Where each line has gone, if they have been reordered.
    pub places: Option<Array>,
    /// The first line of each row and the number of its lines, if rows have been cut.
    pub pieces: Option<[Array; 2]>,
}

impl Storages {
    /// Counts a product of a matrix that has entries.
    pub fn for_product(&self, rows: &Rows, dtype: DType) -> Result<&Storage> {
        let stages = self.stages(dtype);
        match stages.packed.get() {
            Some(packed) => Ok(packed),
            None if stages.products.fetch_add(1, Relaxed) < PLAIN_PRODUCTS => self.plain(rows, dtype),
            None => self.packed(rows, dtype),
        }
    }

    /// The best storage whose lines are the rows themselves, if there is one.
    pub fn with_rows_in_order(&self, rows: &Rows, dtype: DType) -> Result<Option<&Storage>> {
        let all = [self.packed(rows, dtype)?, self.plain(rows, dtype)?];
        Ok(all.into_iter().find(|storage| storage.places.is_none() && storage.pieces.is_none()))
    }

    fn packed(&self, rows: &Rows, dtype: DType) -> Result<&Storage> {
        once(&self.stages(dtype).packed, || {
            let plain = self.plain(rows, dtype)?;
            match plain.packed(rows) {
                // The rows as they are need no more memory.
                Err(error) if error.kind() == smelta_core::ErrorKind::OutOfMemory => Ok(plain.clone()),
                packed => packed,
            }
        })
    }

    fn plain(&self, rows: &Rows, dtype: DType) -> Result<&Storage> {
        once(&self.stages(dtype).plain, || Storage::plain(rows, dtype))
    }

    fn stages(&self, dtype: DType) -> &Stages {
        let types = [DType::Float64, DType::Float32, DType::Complex128, DType::Complex64, DType::Int64];
        &self.0[types.iter().position(|&own| own == dtype).expect("sums have one of these types")]
    }
}

/// No lock is held while the device works, since another thread may wait for it with Python's.
fn once(cell: &OnceCell<Storage>, make: impl FnOnce() -> Result<Storage>) -> Result<&Storage> {
    cell.get().map_or_else(|| make().map(|storage| cell.get_or_init(|| storage)), Ok)
}

impl Storage {
    fn plain(rows: &Rows, dtype: DType) -> Result<Self> {
        let packing = Packing::Rows(if rows.starts.dtype() == DType::Int32 { Columns::Narrow } else { Columns::Wide });
        let (lengths, count) = (rows.lengths()?, rows.count());
        let longest = lengths.max(..)?.astype(DType::Int64)?.to_count()?;
        // No line should take one thread or work-item much longer than all the rest take the device.
        let (most, piece) =
            if lengths.is_on_host() { ((count / 64).max(4096), 1024) } else { ((count >> 16).clamp(64, 256), 32) };
        let values = unshared(rows.values.astype(dtype)?);
        let whole = Self::new(packing, [rows.starts.clone(), rows.columns.clone(), values], rows.shape[0], longest)?;
        if longest <= most {
            return Ok(whole);
        }
        let counts = (lengths.astype(DType::Int64)? + (piece - 1)).floor_divide(piece);
        let firsts = running_starts(&counts)?;
        let lines = firsts.slice(s![-1])?.to_count()?;
        let owners = rows_of(&firsts, lines)?;
        let nth = owners.counter(&[lines]) - firsts.take_in_range(&owners, 0)?;
        let starts = (rows.starts.take_in_range(&owners, 0)? + nth * piece).astype(rows.starts.dtype())?;
        let starts = concat([starts, rows.starts.slice(s![-1..])?], 0)?;
        let pieces = [firsts.slice(s![..-1])?, counts.with_estimated_range()];
        let cut = Self::new(packing, [starts, whole.tables[1].clone(), whole.tables[2].clone()], lines, piece)?;
        Ok(Self { pieces: Some(pieces), ..cut })
    }

    pub fn new(
        packing: Packing,
        tables: impl IntoIterator<Item = Array>,
        lines: usize,
        longest: usize,
    ) -> Result<Self> {
        let tables: SmallVec<_> = tables.into_iter().map(|table| unshared(table.flattened())).collect();
        crate::eval(&tables)?;
        Ok(Self { packing, tables, lines, longest, places: None, pieces: None })
    }

    fn packed(&self, rows: &Rows) -> Result<Self> {
        if self.pieces.is_none()
            && let Some(diagonals) = diagonals::pack(rows, self)?
        {
            return Ok(diagonals);
        }
        if !rows.values.is_on_host() {
            return slices::pack(rows, self);
        }
        if rows.count() < MIN_SHORTENED || !self.has_short_offsets(rows)? {
            return Ok(self.clone());
        }
        let offsets = (&rows.columns - rows.entry_rows()?).astype(DType::Int16)?;
        let tables = [rows.starts.clone(), offsets, self.tables[2].clone()];
        Self::new(Packing::Rows(Columns::Offsets), tables, self.lines, self.longest)
    }

    /// Whether its lines are rows, whose columns can be written as [`Columns::Offsets`].
    pub(super) fn has_short_offsets(&self, rows: &Rows) -> Result<bool> {
        if self.pieces.is_some() || rows.starts.dtype() != DType::Int32 {
            return Ok(false);
        }
        let (firsts, ends) = (rows.starts.slice(s![..-1])?, rows.starts.slice(s![1..])?);
        let is_near = |entries: &Array| -> Result<Array> {
            let columns = rows.columns.take_in_range(&entries.clip(0, rows.count() - 1), 0)?;
            Ok((columns - entries.counter(&[self.lines])).abs().less_equal(i16::MAX))
        };
        (firsts.equal(&ends) | is_near(&firsts)? & is_near(&(&ends - 1))?).all(..)?.item()
    }

    /// The vector or matrix has the type of the sums, and is on the same device.
    pub fn multiply(&self, x: &Array) -> Result<Array> {
        let mut sums = self.try_sum_now(x).unwrap_or_else(|| self.record_sums(x));
        if let Some(places) = &self.places {
            sums.eval()?;
            sums = sums.take_in_range(places, 0)?;
        }
        match &self.pieces {
            // Storing them first gives the same kernels, and so the same order, whichever form they came from.
            Some([firsts, counts]) => {
                sums.eval().and_then(|()| sums.reduce_segments(Reduction::Sum, 0, firsts, counts))
            }
            None => Ok(sums),
        }
    }

    fn record_sums(&self, x: &Array) -> Array {
        let table = IndexedAxis { length: x.shape()[0], stride: x.layout().strides[0] };
        let mut vectors = x.layout().clone();
        (vectors.shape[0], vectors.strides[0]) = (self.lines, 0);
        let seen = |(nth, table): (usize, &Array)| {
            let mut layout = Layout::contiguous(&vectors.shape);
            layout.strides.fill(0);
            layout.strides[0] = isize::from(nth == 0);
            table.at(layout)
        };
        let tables: SmallVec<[_; 3]> = self.tables.iter().enumerate().map(seen).collect();
        x.look_up(Lookup::Dot(self.packing), vectors, table, &tables.iter().collect::<SmallVec<[_; 3]>>())
    }

    fn try_sum_now(&self, x: &Array) -> Option<Array> {
        // Diagonals are summed in vectors.
        let terms = self.tables.iter().map(Array::size).max()? / if self.tables.len() == 2 { 2 } else { 1 };
        if x.ndim() != 1 || terms.max(self.lines) > MAX_TERMS_AT_CALL || !x.sums_at_call(1) {
            return None;
        }
        let scheduler = &x.runtime().scheduler;
        (!x.node.is_pending() || scheduler.try_store(&x.node)).then_some(())?;
        fn values(array: &Array) -> Option<Values<'_>> {
            Some(Values::Stored(array.node.buffer.get()?, array.layout(), array.dtype()))
        }
        let tables: SmallVec<[_; 3]> = self.tables.iter().map(values).collect::<Option<_>>()?;
        // SAFETY: the tables are as the packing says, and the vector has an element for each column.
        let sums = unsafe { scheduler.eager(0)?.multiply_sparse(self.packing, &tables, self.lines, values(x)?) }?;
        Some(Array::whole(x.runtime(), Node::computed(x.dtype(), Layout::contiguous(&[self.lines]), sums)))
    }
}

/// Where each of some runs starts if they are laid end to end, and where the last ends, as int64.
pub(in crate::sparse) fn running_starts(lengths: &Array) -> Result<Array> {
    let zero = Array::zeros([1], DType::Int64, lengths.device())?;
    concat([zero, lengths.astype(DType::Int64)?], 0)?.cumulative_sum(0)
}
