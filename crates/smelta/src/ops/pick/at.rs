//! Updating picked elements once for each time that they are picked, as NumPy's `ufunc.at` does.
//!
//! Only the picked elements are read and written, so the time follows their number.

use smelta_core::{Class, DType, Layout, Op, Reduction, Repeats, Result, Shape};

use super::indices::Indices;
use super::selection::Selection;
use crate::operand::Input;
use crate::ops::apply::apply;
use crate::{Array, Index, Order, Side, s, sort_by_key};

/// Replaces each element that an index picks from a window on `array` by `op` of it and a value. The operation is
/// done in the type that the two have in common, and its result is converted.
pub fn apply_at(array: &mut Array, window: &Layout, index: &[Index], op: Op, values: &Array) -> Result<()> {
    let (selection, dtype) = (Selection::new(array, window, index)?, array.dtype());
    array.check_writable_window(&selection.region)?;
    // This refuses the types that don't go together, before anything is written.
    let zero = Array::zeros([], dtype, array.device())?;
    let common = apply(op, &[Input::Array(&zero), Input::Array(values)])?.dtype();
    let converted = values.convert(op.name(), dtype)?;
    let is_sum = matches!(op, Op::Add | Op::Subtract);
    // Rounding keeps floats in order, and sums of integers wrap in the same way before as after.
    let commutes = if is_sum { dtype.is_integer() && values.dtype().is_integer() } else { dtype.is_float() };
    let may_convert_first =
        common == dtype || commutes || dtype != DType::Bool && converted.try_equal(values)?.all(..)?.item()?;
    if is_sum && !may_convert_first && dtype.class() >= Class::Float {
        let terms = values.astype(common)?;
        return array.fold_widely(&selection, &if op == Op::Add { terms } else { -terms }, Reduction::Sum);
    }
    let fold = match op {
        Op::Minimum if !dtype.is_complex() => Some(Reduction::Min),
        Op::Maximum if !dtype.is_complex() => Some(Reduction::Max),
        _ => is_sum.then_some(Reduction::Sum),
    };
    if let Some(fold) = fold.filter(|_| may_convert_first && !selection.pickers.is_empty()) {
        let terms = if op == Op::Subtract { converted.try_negative()? } else { converted };
        return array.scatter(&selection, terms, Repeats::Fold(fold));
    }
    let (positions, values) = selection.flattened(if may_convert_first { &converted } else { values })?;
    if positions.size() == 0 {
        return Ok(());
    }
    // Otherwise the order matters, so each round takes the next value for every position.
    let (positions, values, firsts) = by_position(&positions, &values)?;
    let rounds = firsts.counter(firsts.shape()) - firsts;
    let order = rounds.argsort(0, Order::Ascending)?;
    let (positions, values) = (positions.take_in_range(&order, 0)?, values.take_in_range(&order, 0)?);
    let mut start = 0;
    for count in rounds.bincount(None, 0)?.to_vec::<i64>()? {
        let round = s![start..start + count];
        let (positions, values) = (positions.slice(&round)?, values.slice(&round)?);
        let results = apply(op, &[Input::Array(&array.read_at(&positions)?), Input::Array(&values)])?;
        array.write_at(&positions, results.astype(dtype)?)?;
        start += count;
    }
    Ok(())
}

/// The positions in order, their values, and for each the place of the first that is equal to it.
fn by_position(positions: &Array, values: &Array) -> Result<(Array, Array, Array)> {
    let (positions, values) = sort_by_key(positions, values, 0, Order::Ascending)?;
    let firsts = positions.searchsorted(&positions, Side::Left)?;
    Ok((positions, values, firsts))
}

impl Array {
    /// Folds into picked elements in the values' type, which is wider than theirs, and rounds each total once.
    pub(super) fn fold_widely(&mut self, selection: &Selection, values: &Self, op: Reduction) -> Result<()> {
        let (positions, values) = selection.flattened(values)?;
        if positions.size() == 0 {
            return Ok(());
        }
        let (positions, values, firsts) = by_position(&positions, &values)?;
        let mut totals = self.read_at(&positions)?.astype(values.dtype())?;
        totals.scatter_in_range(&firsts, Input::Array(&values), Repeats::Fold(op))?;
        self.write_at(&positions, totals.take_in_range(&firsts, 0)?.astype(self.dtype())?)
    }

    fn read_at(&mut self, positions: &Self) -> Result<Self> {
        self.own_buffer()?;
        self.gather(&Selection::along(&Layout::contiguous(&[self.size()]), positions, 0, true))
    }

    fn write_at(&mut self, positions: &Self, values: Self) -> Result<()> {
        let selection = Selection::along(&Layout::contiguous(&[self.size()]), positions, 0, true);
        self.scatter(&selection, values, Repeats::LastWins)
    }
}

impl Selection {
    /// The position in the array of each picked element, and the value that goes with it, as two vectors.
    fn flattened(&self, values: &Array) -> Result<(Array, Array)> {
        let mut picks = self.resolve(&self.region)?;
        let (shape, picked) = (&picks.result_shape, self.place..self.place + picks.shape.len());
        let values = values.fit_to(shape)?.broadcast_to(shape)?;
        if picks.count() > 0 {
            picks.indices.iter_mut().try_for_each(Indices::check)?;
        }
        let ending_at = |axis: usize, own: &[usize]| -> Shape {
            own.iter().copied().chain(std::iter::repeat_n(1, shape.len() - axis)).collect()
        };
        let mut positions = Array::full([], picks.rest.offset, DType::Int64, values.device())?;
        for (indices, &stride) in picks.indices.iter().zip(&picks.strides) {
            let steps = indices.normalized()? * stride;
            positions = positions.try_add(steps.reshaped(&ending_at(picked.end, steps.shape())))?;
        }
        for (axis, (extent, stride)) in (0..shape.len()).filter(|axis| !picked.contains(axis)).zip(picks.rest.axes()) {
            positions = positions.try_add(values.counter(&ending_at(axis + 1, &[extent])) * stride)?;
        }
        Ok((positions.flattened(), values.flattened()))
    }
}
