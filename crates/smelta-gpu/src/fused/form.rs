//! What kind of work a fused kernel is, which decides its profile's key and the way that it is tiled.

use smallvec::SmallVec;
use smelta_core::{Access, DType, Id, Instr, Kernel, Level, Lookup, Op, Ranges};

use super::tiling::{WARP, floor_power};
use super::variant::{Lanes, access_types};

/// The usual bound on one work-item's straight-line code, which keeps compiling quick.
pub(super) const MAX_COST: usize = 400;
const MAX_COST_OF_PAIRS: usize = 8 * MAX_COST;

/// A kernel, and for each of its accesses the type and the length of the unrolled axis.
pub(super) struct Typed<'a> {
    pub kernel: &'a Kernel,
    types: SmallVec<[(DType, usize); 8]>,
    /// Its interior, if that is worth a path of its own. The tiling then suits the accesses that are made there.
    interior: Option<Ranges>,
}

/// A kernel without reductions.
#[derive(Clone, Copy)]
pub(super) enum Map {
    Flat,
    /// Some large access runs along this axis, and jumps along the last.
    Transposed(usize),
    /// Some buffer is read at several offsets, in long rows.
    Stencil,
    /// Each index pairs a short row that the last axis picks with others, as in a table of distances. These lanes share it.
    Pairs(Lanes),
}

/// A kernel whose one reduction folds the product of two loads.
#[derive(Clone, Copy)]
pub(super) struct MatrixVector {
    pub dtype: DType,
    /// The longest outer axis along which the matrix moves, and the vector doesn't.
    pub rows_axis: usize,
    /// An outer axis along which only the vector moves, if there are several.
    pub vectors_axis: Option<usize>,
}

impl<'a> Typed<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        let size = kernel.outer_size();
        let is_large_map = kernel.row_start == kernel.extents.len() && size >= 1 << 16;
        // A warp that lies across the interior's edge takes both paths.
        let dominates = |interior: &Ranges| {
            let has_long_runs = interior
                .last()
                .is_some_and(|run| run.len() >= 2 * WARP || run.len() == kernel.extents[interior.len() - 1]);
            let is_stored =
                kernel.program.stores.iter().any(|s| kernel.access(s.access).covers(interior) == Some(true));
            has_long_runs && is_stored && interior.iter().map(|range| range.len()).product::<usize>() >= size / 4 * 3
        };
        let interior = (is_large_map && kernel.is_guarded()).then(|| kernel.interior()).filter(dominates);
        Self { kernel, types: access_types(kernel), interior }
    }

    pub fn has_interior(&self) -> bool {
        self.interior.is_some()
    }

    fn is_usual(&self, access: &Access) -> bool {
        self.interior.as_ref().is_none_or(|interior| access.covers(interior) == Some(true))
    }

    /// The usual accesses to memory, with their types. Tables are left out, as their order is unknown.
    pub fn accesses(&self) -> impl Iterator<Item = (&Access, DType)> + Clone {
        let typed = self.kernel.accesses.iter().zip(&self.types).map(|(access, &(dtype, _))| (access, dtype));
        typed.filter(|(access, _)| access.buffer.is_some() && access.table.is_none() && self.is_usual(access))
    }

    /// The type of the access that moves the most bytes.
    pub fn main_type(&self) -> DType {
        let heaviest = self.accesses().max_by_key(|(access, dtype)| self.kernel.footprint(access) * dtype.size());
        heaviest.expect("a kernel has a store").1
    }

    /// The most indices that a work-item should compute at once, in straight-line code of up to `max_cost`.
    pub fn room(&self, max_cost: usize) -> usize {
        /// The most words that it loads at once.
        const MAX_WORDS: usize = 128;

        let (cost, words) = self.cost_and_words();
        floor_power((max_cost / cost).min(MAX_WORDS / words.max(1)))
    }

    /// Roughly the instructions for one index, and the words that it loads or folds.
    fn cost_and_words(&self) -> (usize, usize) {
        let (mut cost, mut words) = (1, 0);
        for value in &self.kernel.program.values {
            let size = value.dtype.size().div_ceil(4);
            match value.instr {
                Instr::Apply { op, .. } => cost += op.cost() as usize * size,
                Instr::Load { access, .. } if !self.is_usual(self.kernel.access(access)) => cost += 1,
                // A work-item takes one row, so that its neighbours' loads coalesce with its own.
                Instr::Lookup { kind: Lookup::Dot(_), .. } => (cost, words) = (cost + MAX_COST_OF_PAIRS, words + size),
                Instr::Lookup { .. } => (cost, words) = (cost + 16, words + size),
                Instr::Load { .. } | Instr::Reduce { .. } => (cost, words) = (cost + 1, words + size),
                _ => {}
            }
        }
        (cost, words)
    }

    pub fn map(&self, room: usize) -> Map {
        let [.., height, width] = self.kernel.extents[..] else { return Map::Flat };
        let last = self.kernel.extents.len() - 1;
        if let Some(across) = self.transposed_axis(last) {
            Map::Transposed(across)
        } else if let Some(sharing) = self.lanes_that_share_a_row(last) {
            Map::Pairs(sharing)
        } else if width >= 8 * WARP && height >= 16 && room >= 4 && self.is_stencil() {
            Map::Stencil
        } else {
            Map::Flat
        }
    }

    /// Neighbouring work-items load unrolled rows that lie far apart, so each such load should serve several indices.
    fn lanes_that_share_a_row(&self, last: usize) -> Option<Lanes> {
        let Self { kernel, types, .. } = self;
        let is_long_row = |(access, (dtype, unrolled)): &(&Access, &(DType, usize))| {
            access.buffer.is_some() && access.strides[last] != 0 && dtype.size() * unrolled >= 32
        };
        let (row, _) = kernel.accesses.iter().zip(types).find(is_long_row)?;
        let axis = (0..last).rfind(|&axis| row.strides[axis] == 0 && kernel.extents[axis] >= WARP)?;
        let count = floor_power(MAX_COST_OF_PAIRS / self.cost_and_words().0).min(8);
        // OpenCL for a CPU inlines a whole routine for each rounding to float16, and would take a minute to compile.
        let has_halves = kernel.program.values.iter().any(|value| value.dtype == DType::Float16);
        (count > 1 && !has_halves && kernel.outer_size() >= 1 << 16).then_some(Lanes { axis, count, is_packed: true })
    }

    fn transposed_axis(&self, last: usize) -> Option<usize> {
        let size = self.kernel.outer_size();
        self.accesses().filter(|(access, _)| self.kernel.footprint(access) * 4 >= size).find_map(|(access, _)| {
            access.strides[..last]
                .iter()
                .position(|stride| stride.abs() == 1)
                .filter(|_| access.strides[last].abs() > 1)
        })
    }

    fn is_stencil(&self) -> bool {
        let mut pairs = self.accesses().zip(self.accesses().skip(1));
        pairs.any(|((one, _), (next, _))| one.buffer == next.buffer && one.strides == next.strides)
    }

    /// Whether memory runs across the rows, or they are very short.
    pub fn prefers_columns(&self, can_split: bool) -> bool {
        let kernel = self.kernel;
        let Some(last_outer) = kernel.row_start.checked_sub(1) else { return false };
        let may_move =
            |&access: &u16| kernel.access_level(access) == Level::Row || kernel.access(access).table.is_some();
        let along_row = (0..kernel.accesses.len() as u16).filter(may_move).map(|access| kernel.access(access));
        let in_memory = along_row.filter(|access| access.buffer.is_some() && kernel.weight(access) > 1);
        let Some(access) = in_memory.max_by_key(|access| kernel.weight(access)) else {
            return kernel.outer_size() >= 1024;
        };
        let [outer, row] = [last_outer, kernel.extents.len() - 1].map(|axis| access.distance(axis));
        // A row that is the same for every outer index is read once by a whole warp.
        let is_shared = kernel.weight(access) <= kernel.row_size() && kernel.outer_size() >= 1024;
        outer != 0 && (outer < row || row == 0) || is_shared || kernel.row_size() < 8 && can_split
    }

    /// How it multiplies a matrix by a vector, if that is all that it does along the row.
    pub fn matrix_vector(&self) -> Option<MatrixVector> {
        let (kernel, program) = (self.kernel, &self.kernel.program);
        let mut reductions = program.reductions();
        let ((_, fold, operand), None) = (reductions.next()?, reductions.next()) else { return None };
        let uncast = |id: Id| match program.value(id).instr {
            Instr::Apply { op: Op::Cast, operands } => program.value(operands[0]),
            _ => program.value(id),
        };
        let Instr::Apply { op: Op::Multiply, operands } = uncast(operand).instr else { return None };
        let factor = |id: Id| match uncast(id).instr {
            Instr::Load { access, .. } if kernel.access_level(access) == Level::Row => {
                Some((kernel.access(access), uncast(id).dtype))
            }
            _ => None,
        };
        let mut factors = [factor(operands[0])?, factor(operands[1])?];
        factors.sort_by_key(|(access, _)| kernel.footprint(access));
        let [(vector, _), (matrix, dtype)] = factors;
        let only_axis_of = |moving: &Access, still: &Access| {
            let axes = (0..kernel.row_start).filter(|&axis| moving.strides[axis] != 0 && still.strides[axis] == 0);
            axes.max_by_key(|&axis| kernel.extents[axis])
        };
        let stores_along_row = program.stores.iter().any(|store| kernel.access_level(store.access) == Level::Row);
        let rows_axis = only_axis_of(matrix, vector).filter(|_| !fold.finds_position() && !stores_along_row)?;
        Some(MatrixVector { dtype, rows_axis, vectors_axis: only_axis_of(vector, matrix) })
    }
}
