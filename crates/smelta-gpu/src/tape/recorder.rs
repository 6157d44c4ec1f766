//! From single operations to steps.

use std::sync::{Arc, OnceLock};

use smelta_core::{
    Backend, Bits, Buffer, Class, Computed, Constant, DType, Eager, IndexedAxis, Layout, Lookup, Op, Reduction, Values,
    blocking,
};

use super::step::{Axes, OPERANDS, Step};
use super::{Player, cases, streak};
use crate::Gpu;

/// The most multiplications in a product that one group does sooner than a launch would.
const MOST_TERMS: usize = 8 << 10;
/// Operations on floats up to this cost round correctly, so the host's result is the device's.
const EXACT_COST: u32 = 8;

/// Does a device's small work at the call, by adding it to the tape.
pub struct Recorder {
    gpu: Arc<Gpu>,
    /// What computes with numbers that the host already has.
    host: Arc<dyn Eager>,
    /// If it can't be built, fused kernels do its work.
    player: OnceLock<Option<Player>>,
}

impl Recorder {
    /// It builds its kernel at the first step.
    pub fn new(gpu: Arc<Gpu>, host: Arc<dyn Eager>) -> Self {
        Self { gpu, host, player: OnceLock::new() }
    }

    #[inline]
    fn player(&self) -> Option<&Player> {
        let log = |error: &_| tracing::warn!("small steps on {} take a launch each: {error}", self.gpu.info().id());
        let build = || self.player.get_or_init(|| Player::build(&self.gpu).inspect_err(log).ok());
        self.player.get().unwrap_or_else(|| blocking(build)).as_ref()
    }

    #[inline]
    unsafe fn record(&self, step: &Step) -> bool {
        // SAFETY: as the caller promises.
        step.is_within_reach() && self.player().is_some_and(|player| unsafe { self.gpu.queue.record(step, player) })
    }

    /// The new buffer that a step fills, in the order of its outer axes.
    #[inline]
    unsafe fn computed(&self, step: Step, dtype: DType) -> Option<Computed> {
        let buffer = self.gpu.pool().allocate(step.outer.size() * dtype.size()).ok()?;
        let (start, mut step) = (Layout::contiguous(&[]), step);
        step.operands[0] = Some(Values::Stored(&buffer, &start, dtype));
        // SAFETY: the buffer has room, and the caller vouches for the rest.
        let is_recorded = unsafe { self.record(&step) };
        drop(step);
        is_recorded.then_some(Computed::Many(buffer))
    }

    /// A step that folds the terms in each row. Its order depends on the shape and the device alone.
    #[inline]
    fn fold<'a>(&self, op: Reduction, terms: [Option<Values<'a>>; 2], outer: Axes, row: Axes) -> Option<Step<'a>> {
        streak::end();
        let dtype = terms[0]?.dtype();
        let mut identity = Constant::new(op.identity(dtype), dtype);
        if op.finds_position() {
            // It loses every tie.
            identity.bits[8..].fill(u8::MAX);
        }
        let team = (self.player()?.group_size / outer.size().next_power_of_two()).max(1);
        Some(Step {
            case: cases::folding(op, dtype)?,
            term_case: if terms[1].is_some() { cases::folding(Reduction::Prod, dtype)? } else { 0 },
            operands: [None, terms[0], terms[1], Some(Values::Repeated(identity))],
            team: team.min(row.size().next_power_of_two()),
            outer,
            row: Some(row),
        })
    }
}

/// A step on each element of `shape`. A result that isn't given lies in row-major order.
#[inline]
fn map<'a>(case: u16, operands: [Option<Values<'a>>; OPERANDS], shape: &[usize]) -> Step<'a> {
    let (mut outer, mut size) = (Axes::default(), 1);
    for (axis, &length) in shape.iter().enumerate().rev() {
        let mut strides = operands.map(|values| values.map_or(0, |values| values.stride(axis, shape.len())));
        if operands[0].is_none() {
            strides[0] = size;
        }
        outer.push(length, strides);
        size *= length as isize;
    }
    Step { case, term_case: 0, operands, outer, row: None, team: 1 }
}

impl Eager for Recorder {
    fn apply_to_constants(&self, op: Op, operands: &[Constant], dtype: DType) -> Option<Constant> {
        let is_exact = match operands[0].dtype {
            from if from.class() < Class::Float || op.cost() < EXACT_COST => true,
            from => op.cost() == EXACT_COST && (from.is_double() || self.gpu.info().exact_division),
        };
        is_exact.then(|| self.host.apply_to_constants(op, operands, dtype))?
    }

    unsafe fn apply(&self, op: Op, operands: &[Values], shape: &[usize], dtype: DType) -> Option<Computed> {
        let case = cases::applying(op, operands[0].dtype(), dtype)?;
        let operands = std::array::from_fn(|nth| operands.get(nth.wrapping_sub(1)).copied());
        streak::extend(shape.iter().product());
        // SAFETY: as the caller promises.
        unsafe { self.computed(map(case, operands, shape), dtype) }
    }

    fn is_worth_fusing(&self, size: usize) -> bool {
        streak::is_long(size)
    }

    fn count(&self, size: usize) -> Option<Computed> {
        // SAFETY: it reads nothing.
        unsafe { self.computed(map(cases::IOTA, [None; OPERANDS], &[size]), DType::Int64) }
    }

    unsafe fn reduce(&self, op: Reduction, values: Values, shape: &[usize], axes: u32) -> Option<Computed> {
        let (mut outer, mut row) = (Axes::default(), Axes::default());
        for (axis, &length) in shape.iter().enumerate().rev() {
            let stride = values.stride(axis, shape.len());
            match axes >> axis & 1 {
                0 => outer.push(length, [outer.size() as isize, stride, 0, 0]),
                _ => row.push(length, [0, stride, 0, 0]),
            }
        }
        let dtype = if op.finds_position() { DType::Int64 } else { values.dtype() };
        // SAFETY: as the caller promises.
        unsafe { self.computed(self.fold(op, [Some(values), None], outer, row)?, dtype) }
    }

    unsafe fn look_up(
        &self,
        kind: Lookup,
        starts: Values,
        table: IndexedAxis,
        operands: &[Values],
    ) -> Option<Computed> {
        let (Lookup::Gather, Values::Stored(_, layout, dtype)) = (kind, starts) else { return None };
        streak::end();
        let bits: Bits = bytemuck::cast([table.length as u64, table.stride as u64]);
        let table = Values::Repeated(Constant { bits, dtype: DType::Complex128 });
        let step = map(cases::GATHER, [None, Some(starts), Some(operands[0]), Some(table)], &layout.shape);
        // SAFETY: as the caller promises, and the kernel keeps within the table.
        unsafe { self.computed(step, dtype) }
    }

    unsafe fn multiply(&self, left: Values, right: Values) -> Option<Computed> {
        let (Values::Stored(_, one, dtype), Values::Stored(_, other, _)) = (left, right) else { return None };
        let (mut lefts, mut rights) = (one.axes().rev(), other.axes());
        let ((depth, across), (_, down)) = (lefts.next()?, rights.next()?);
        let ((rows, row_stride), (columns, column_stride)) =
            (lefts.next().unwrap_or((1, 0)), rights.next().unwrap_or((1, 0)));
        if rows * depth * columns > MOST_TERMS {
            return None;
        }
        let (mut outer, mut row) = (Axes::default(), Axes::default());
        outer.push(columns, [1, 0, column_stride, 0]);
        outer.push(rows, [columns as isize, row_stride, 0, 0]);
        row.push(depth, [0, across, down, 0]);
        // SAFETY: as the caller promises.
        unsafe { self.computed(self.fold(Reduction::Sum, [Some(left), Some(right)], outer, row)?, dtype) }
    }

    unsafe fn write(&self, buffer: &Buffer, region: &Layout, values: Values) -> bool {
        streak::end();
        let operands = [Some(Values::Stored(buffer, region, values.dtype())), Some(values), None, None];
        // SAFETY: as the caller promises.
        unsafe { self.record(&map(cases::copying(values.dtype()), operands, &region.shape)) }
    }
}
