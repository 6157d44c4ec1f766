//! Writing to picked elements.

use smelta_core::{DType, IndexedAxis, Layout, Reduction, Repeats, Result, Shape, bail};

use super::gather::shape_along;
use super::indices::{self, Indices};
use super::masks::Purpose;
use super::selection::{Picker, Selection};
use crate::operand::Input;
use crate::ops::axes::resolve_axis;
use crate::ops::primitives;
use crate::ops::promote::{common_runtime, common_type_of, describe};
use crate::sharing::is_shared;
use crate::{Array, Index, Operand, try_where};

/// Writing by arrays of indices. As with [`Array::set`], no other array changes, and a failure changes nothing.
impl Array {
    /// Assigns to the elements that [`Array::take_along_axis`] reads. Where an index is repeated, the last value wins.
    ///
    /// ```
    /// # use smelta::{Array, Axes, Device};
    /// let mut x = Array::from_slice(&[1, 9, 7, 2], [2, 2], &Device::cpu())?;
    /// x.put_along_axis(&x.argmax(Axes::keep(1))?, 0, 1)?;
    /// assert_eq!(x.to_vec::<i32>()?, [1, 0, 0, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn put_along_axis(&mut self, indices: &Self, values: impl Operand, axis: isize) -> Result<()> {
        put_along_axis(self, &Layout::contiguous(self.shape()), indices, values.as_input(), axis)
    }

    /// Adds to the elements that [`Array::take`] reads, once for each time that their index occurs.
    /// The same call on the same device gives the same bits.
    ///
    /// ```
    /// use smelta::{Array, DType, Device};
    ///
    /// let mut totals = Array::zeros([3], DType::Float32, &Device::default())?;
    /// totals.scatter_add(&Array::from_slice(&[2, 0, 2], [3], totals.device())?, 0.5, 0)?;
    /// assert_eq!(totals.to_vec::<f32>()?, [0.5, 0.0, 1.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn scatter_add(&mut self, indices: &Self, values: impl Operand, axis: isize) -> Result<()> {
        scatter_add(self, &Layout::contiguous(self.shape()), indices, values.as_input(), axis)
    }

    /// Writes to a vector with no wait, at indices that Smelta has made, each from 0 up to its length.
    pub(crate) fn scatter_in_range(&mut self, indices: &Self, values: Input, repeats: Repeats) -> Result<()> {
        let selection = Selection::along(&Layout::contiguous(self.shape()), indices, 0, true);
        let values = self.as_values("scatter", values)?;
        self.scatter(&selection, values, repeats)
    }

    pub(super) fn as_values(&self, name: &str, values: Input) -> Result<Self> {
        Self::from_input(name, values, self.dtype(), common_runtime(name, &[Input::Array(self), values])?)
    }

    pub(super) fn scatter(&mut self, selection: &Selection, values: Self, repeats: Repeats) -> Result<()> {
        self.check_writable_window(&selection.region)?;
        if let (Repeats::Fold(op), DType::Float16) = (repeats, self.dtype()) {
            return self.fold_widely(selection, &values.astype(DType::Float32)?, op);
        }
        let mut picks = selection.resolve(&selection.region)?;
        let values = values.fit_to(&picks.result_shape)?.broadcast_to(&picks.result_shape)?;
        let count = picks.count();
        if count > 0 {
            picks.indices.iter_mut().try_for_each(Indices::check)?;
        }
        if values.size() == 0 || selection.region.size() == 0 {
            return Ok(());
        }
        let (indices, axis) = match &picks.indices[..] {
            [only] => (only.array.as_index_type()?, IndexedAxis { length: only.length, stride: picks.strides[0] }),
            any => {
                let (fused, axis) = indices::fuse(any, &picks.strides, &mut picks.rest)?;
                (if i32::try_from(axis.length).is_ok() { fused.astype(DType::Int32)? } else { fused }, axis)
            }
        };

        let picked = selection.place..selection.place + picks.shape.len();
        let order = picked.clone().chain((0..values.ndim()).filter(|axis| !picked.contains(axis)));
        let by_index: Shape = [count].into_iter().chain(picks.rest.shape.iter().copied()).collect();
        let values = values.with_layout(values.layout().select_axes(order)).reshaped(&by_index);
        let repeats = if repeats == Repeats::LastWins && count == 1 { Repeats::Never } else { repeats };
        // SAFETY: the indices are in range, and the slice and the axis are the region taken apart,
        // which is within this array and reaches no position twice.
        unsafe { primitives::scatter(self, picks.rest, indices, axis, values, repeats) }
    }

    /// Assigns under a mask by a fused `where`, which needs no count, if every true place gets the same values or
    /// they are a formula of what the same mask keeps.
    fn try_blend(&mut self, selection: &Selection, values: &Self) -> Option<Result<()>> {
        // Writing the other elements back could undo another library's writes to them.
        let mask = selection.sole_mask().filter(|_| !is_shared(self))?;
        let (Picker { array: mask, axes, .. }, region) = (mask, &selection.region);
        self.runtime().scheduler.store_blend(&self.node);
        if mask.shape() == &region.shape[..]
            && let Some((mask, values)) = values.unmasked(Purpose::Assignment(mask))
        {
            let blended = self.window(region).and_then(|old| try_where(mask, values, old));
            return Some(blended.and_then(|blended| self.set_window(region, Input::Array(&blended))));
        }
        let mut one_pick = region.shape.clone();
        one_pick.drain(axes.clone());
        one_pick.insert(selection.place, 1);
        let values = values.fit_to(&one_pick).ok()?;
        let ones_if = |is_masked: bool| -> Shape {
            let extent = |(axis, &extent)| if axes.contains(&axis) == is_masked { 1 } else { extent };
            region.shape.iter().enumerate().map(extent).collect()
        };
        let blend = || {
            let values = values.broadcast_to(&one_pick)?.reshaped(&ones_if(true));
            try_where(mask.reshaped(&ones_if(false)), values, self.window(region)?)
        };
        Some(blend().and_then(|blended| self.set_window(region, Input::Array(&blended))))
    }
}

/// Assigns to the elements that an index with arrays in it picks from a window on `array`.
pub fn set_picked(array: &mut Array, window: &Layout, index: &[Index], values: Input) -> Result<()> {
    match (array.sole_picker(window, index), values) {
        (Some(mask), Input::Scalar(_))
            if mask.dtype() == DType::Bool && mask.shape() == array.shape() && !is_shared(array) =>
        {
            let value = array.as_values("assignment", values)?;
            array.runtime().scheduler.store_blend(&array.node);
            let blended = try_where(mask, value, &*array)?;
            return array.set_window(window, Input::Array(&blended));
        }
        (Some(indices), Input::Array(new))
            if indices.dtype().is_integer()
                && (array.ndim(), indices.ndim()) == (1, 1)
                && indices.size() > 1
                && new.shape() == indices.shape() =>
        {
            let (length, new) = (array.size(), array.as_values("assignment", values)?);
            Indices { array: indices.clone(), length, unchecked_axis: Some(0) }.check()?;
            let (element, axis) = (Layout::contiguous(&[]), IndexedAxis { length, stride: 1 });
            // SAFETY: the indices are within the vector, and each has one value.
            return unsafe {
                primitives::scatter(array, element, indices.as_index_type()?, axis, new, Repeats::LastWins)
            };
        }
        _ => {}
    }
    let selection = Selection::new(array, window, index)?;
    if selection.pickers.is_empty() {
        return array.set_window(&selection.region, values);
    }
    let values = array.as_values("assignment", values)?;
    let repeats = if selection.sole_mask().is_some() { Repeats::Never } else { Repeats::LastWins };
    array.try_blend(&selection, &values).unwrap_or_else(|| array.scatter(&selection, values, repeats))
}

/// Assigns to a window on `array` wherever a mask is true. The mask and the values broadcast to the window.
pub fn set_where(array: &mut Array, window: &Layout, mask: &Array, values: Input) -> Result<()> {
    array.check_writable_window(window)?;
    let (mask, values) =
        (mask.broadcast_to(&window.shape)?, array.as_values("assignment", values)?.fit_to(&window.shape)?);
    if is_shared(array) {
        let index = [Index::Array(mask)];
        return set_picked(array, window, &index, Input::Array(&values.broadcast_to(&window.shape)?.slice(&index)?));
    }
    let blended = try_where(mask, values, array.window(window)?)?;
    array.set_window(window, Input::Array(&blended))
}

/// Assigns to some row-major positions of a window on `array`.
pub fn put(array: &mut Array, window: &Layout, positions: &Array, values: Input) -> Result<()> {
    if let Some(flat) = window.reshape(&[window.size()]) {
        return put_along_axis(array, &flat, positions, values, 0);
    }
    array.check_indices("put_along_axis", positions)?;
    shape_along("put_along_axis", &[window.size()], positions, 0)?;
    let mut positions = Indices { array: positions.clone(), length: window.size(), unchecked_axis: Some(0) };
    positions.check()?;
    let on_axes = indices::unravel(&positions.normalized()?, &window.shape);
    let pickers = on_axes.into_iter().enumerate().map(|(axis, array)| Picker::integers(array, axis, true)).collect();
    let values = array.as_values("put_along_axis", values)?;
    array.scatter(&Selection { region: window.clone(), pickers, place: 0 }, values, Repeats::LastWins)
}

/// NumPy's `put`: the same with both flattened, and the values repeated or cut short to one for each position.
pub fn put_cyclically(array: &mut Array, window: &Layout, positions: &Array, values: &Array) -> Result<()> {
    let flat = |x: &Array| if x.ndim() == 1 { x.clone() } else { x.flattened() };
    let (positions, mut values) = (flat(positions), flat(values));
    if values.size() == 0 {
        return Ok(());
    }
    if ![1, positions.size()].contains(&values.size()) {
        values = values.take_in_range(&(values.counter(positions.shape()) % values.size()), 0)?;
    }
    if window.shape.len() == 1 && positions.dtype().is_integer() {
        return set_picked(array, window, &[Index::Array(positions)], Input::Array(&values));
    }
    put(array, window, &positions, Input::Array(&values))
}

/// [`Array::put_along_axis`] for a window on `array`.
pub fn put_along_axis(array: &mut Array, window: &Layout, indices: &Array, values: Input, axis: isize) -> Result<()> {
    array.check_indices("put_along_axis", indices)?;
    let (axis, rank) = (resolve_axis("put_along_axis", axis, window.shape.len())?, window.shape.len());
    shape_along("put_along_axis", &window.shape, indices, axis)?;
    let picker = |(other, &extent): (usize, &usize)| {
        let line: Shape = (0..rank).map(|nth| if nth == other { extent } else { 1 }).collect();
        let array = if other == axis { indices.clone() } else { array.counter(&line) };
        Picker::integers(array, other, other != axis)
    };
    let pickers = window.shape.iter().enumerate().map(picker).collect();
    let values = array.as_values("put_along_axis", values)?;
    array.scatter(&Selection { region: window.clone(), pickers, place: 0 }, values, Repeats::LastWins)
}

/// [`Array::scatter_add`] for a window on `array`.
pub fn scatter_add(array: &mut Array, window: &Layout, indices: &Array, values: Input, axis: isize) -> Result<()> {
    array.check_indices("scatter_add", indices)?;
    let axis = resolve_axis("scatter_add", axis, window.shape.len())?;
    // As in `+=`, the values may lose precision but not change kind.
    if common_type_of(&[Input::Array(array), values], array.device()).class() > array.dtype().class() {
        bail!(DType, "scatter_add: {} can't be added in place to an array of {}", describe(&[values]), array.dtype());
    }
    let values = array.as_values("scatter_add", values)?;
    array.scatter(&Selection::along(window, indices, axis, false), values, Repeats::Fold(Reduction::Sum))
}
