//! The forms in which products read a matrix.
//!
//! The first products read the rows as they are. A matrix that is used again is worth packing to suit its structure.
//! Every form adds the same terms in the same order, and leaves the kernels around it as they are, so no bit changes.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use once_cell::sync::OnceCell;
use smallvec::SmallVec;
use smelta_core::{Columns, DType, IndexedAxis, Layout, Lookup, Packing, Result, Values};

use super::{diagonals, slices};
use crate::graph::Node;
use crate::sparse::indices::index_type;
use crate::sparse::rows::{Rows, rows_of, running_starts, unshared};
use crate::sparse::runs::Runs;
use crate::{Array, concat, s, try_where};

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
    /// The matrix's entries, which leaves out any padding.
    entries: usize,
    /// What makes rows of the lines, unless they are rows already.
    pub pieces: Option<Box<Pieces>>,
}

#[derive(Clone)]
pub(crate) struct Pieces {
    /// Each row's line. For a row that has been cut it is `!n`, with `n` its row in `totals`.
    places: Array,
    /// A matrix of ones that adds up the lines of those rows.
    totals: Storage,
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

    pub fn packed(&self, rows: &Rows, dtype: DType) -> Result<&Storage> {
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
        once(&self.stages(dtype).plain, || {
            let tables = [rows.starts.clone(), rows.columns.clone(), rows.values.astype(dtype)?];
            Storage::plain(tables, rows.longest()?)
        })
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
    /// From the tables of CSR, with long rows cut in pieces.
    fn plain([starts, columns, values]: [Array; 3], longest: usize) -> Result<Self> {
        let packing = Packing::Rows(if starts.dtype() == DType::Int32 { Columns::Narrow } else { Columns::Wide });
        // No line should take one thread or work-item much longer than all the rest take the device.
        let (height, entries) = (starts.size() - 1, values.size());
        let (most, piece) = match starts.is_on_host() {
            true if height < 2048 && entries > 1 << 18 => (256, 256),
            true => ((entries / 16).max(4096), 256),
            false => ((entries >> 16).clamp(64, 256), 64),
        };
        if longest <= most {
            return Self::new(packing, [starts, columns, values], height, entries);
        }
        let lengths = (starts.slice(s![1..])? - starts.slice(s![..-1])?).astype(DType::Int64)?;
        let counts = (lengths + (piece - 1)).floor_divide(piece).maximum(1);
        let firsts = running_starts(&counts)?;
        let owners = rows_of(&firsts, firsts.slice(s![-1])?.to_count()?)?;
        let nth = owners.counter(owners.shape()) - firsts.take_in_range(&owners, 0)?;
        let (lines, index_type) = (owners.size(), starts.dtype().promote(index_type(owners.size())));
        let line_starts = concat([starts.take_in_range(&owners, 0)? + nth * piece, starts.slice(s![-1..])?], 0)?;

        let is_cut = counts.greater(1);
        let places = try_where(&is_cut, -is_cut.cumulative_sum(0)?, firsts.slice(s![..-1])?)?.astype(index_type)?;
        let runs = Runs::new(&firsts, &is_cut.true_positions()?)?;
        let ones = Array::ones(runs.members.shape(), values.dtype(), values.device())?;
        let totals = [runs.starts.astype(index_type)?, runs.members.astype(index_type)?, ones];
        let pieces =
            Pieces { places: places.stored_in_order()?, totals: Self::plain(totals, longest.div_ceil(piece))? };
        let cut = Self::new(packing, [line_starts.astype(starts.dtype())?, columns, values], lines, entries)?;
        Ok(Self { pieces: Some(pieces.into()), ..cut })
    }

    /// The same rows, once `lines` holds its lines at new `places`.
    pub(super) fn with_moved_lines(&self, lines: Self, places: &Array) -> Result<Self> {
        let mut pieces = self.pieces.clone().expect("only pieces are moved");
        let moved = |old: &Array| places.take_in_range(old, 0)?.astype(old.dtype());
        pieces.totals.tables[1] = moved(&pieces.totals.tables[1])?.stored_in_order()?;
        let own = &pieces.places;
        pieces.places = try_where(own.less(0), own, moved(&own.maximum(0))?)?.stored_in_order()?;
        Ok(Self { pieces: Some(pieces), ..lines })
    }

    pub fn new(
        packing: Packing,
        tables: impl IntoIterator<Item = Array>,
        lines: usize,
        entries: usize,
    ) -> Result<Self> {
        let tables: SmallVec<_> = tables.into_iter().map(|table| unshared(table.flattened())).collect();
        crate::eval(&tables)?;
        Ok(Self { packing, tables, lines, entries, pieces: None })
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
        Self::new(Packing::Rows(Columns::Offsets), tables, self.lines, self.entries)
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
        let sums = self.try_sum_now(x).unwrap_or_else(|| self.record_sums(x));
        let Some(Pieces { places, totals }) = self.pieces.as_deref() else { return Ok(sums) };
        let [whole, cut] = [(&sums, places.clone()), (&totals.multiply(&sums)?, !places)]
            .map(|(table, places)| table.take_in_range(&places.maximum(0), 0));
        try_where(if x.ndim() == 2 { places.expand_dims(1)? } else { places.clone() }.less(0), cut?, whole?)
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
        // A matrix's columns are summed in vectors.
        let count = x.size() / x.shape()[0];
        let terms = self.entries.saturating_mul(count.div_ceil(4)).max(self.lines.saturating_mul(count));
        if terms > MAX_TERMS_AT_CALL || !x.sums_at_call(1) {
            return None;
        }
        let scheduler = &x.runtime().scheduler;
        (!x.node.is_pending() || scheduler.try_store(&x.node)).then_some(())?;
        fn values(array: &Array) -> Option<Values<'_>> {
            Some(Values::Stored(array.node.buffer.get()?, array.layout(), array.dtype()))
        }
        let tables: SmallVec<[_; 3]> = self.tables.iter().map(values).collect::<Option<_>>()?;
        // SAFETY: the tables are as the packing says, and `x` has a row for each column.
        let sums = unsafe { scheduler.eager(0)?.multiply_sparse(self.packing, &tables, self.lines, values(x)?) }?;
        Some(Array::whole(
            x.runtime(),
            Node::computed(x.dtype(), Layout::contiguous(&[self.lines, count][..x.ndim()]), sums),
        ))
    }
}
