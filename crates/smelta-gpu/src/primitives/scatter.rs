//! Writing and folding by index. Unless the target is few enough [`bins`], repeated indices are brought together by a
//! stable sort, so no result depends on timing.

use smelta_core::{Buffer, DType, Layout, Repeats, Scatter};

use super::bins;
use super::sort::{Cargo, Job};
use super::walk::Walk;
use crate::group::pieces::Order;
use crate::prelude::{c_type, raw_type};
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Place, Script, Start};

/// The terms that one work-item folds.
const FAN: usize = 32;

pub(super) fn scatter(script: &mut Script, request: &Scatter, target: &Buffer) {
    let Scatter { values, indices, axis, slice, repeats } = request;
    let (count, value_stride, size) = (values.layout.shape[0], values.layout.strides[0], values.dtype.size());
    let in_target = slice.broadcast_to(&values.layout.shape).expect("the values have the slice's shape");
    let mut in_values: Layout = values.layout.clone();
    in_values.strides[0] = 0;
    let mut walk = Walk::new([&in_target, &in_values], 1);
    let reach = target.capacity().max(values.buffer.capacity()) / size;

    let op = if let Repeats::Fold(op) = *repeats { Some(op) } else { None };
    if let Some(op) = op
        && let Some(table) = bins::Table::for_request(script, request)
    {
        return table.fold(script, request, op, &walk, target);
    }

    // It makes no difference which of equal values wins.
    let is_sorted = op.is_some() || *repeats == Repeats::LastWins && count > 1 && value_stride != 0;
    let (Start(keys, offset), origins, key) = match is_sorted {
        true => sort_indices(script, request),
        false => ((*indices).into(), indices.buffer.into(), indices.dtype),
    };
    let places = [target.into(), values.buffer.into(), keys, origins];
    let kernel = |file| Builtin::new(file, script.group_size).typedef("Key", c_type(key));
    let fields = |joined: usize| {
        let [stride, value_stride] = [axis.stride, value_stride].map(|stride| (stride / joined as isize) as usize);
        [offset, count, axis.length, stride, value_stride]
    };

    let Some(op) = op else {
        let joined = walk.widen(size, [true, true], axis.stride | value_stride);
        let kernel =
            kernel(kernel_file!("scatter")).define("IS_SORTED", is_sorted).typedef("Value", raw_type(size * joined));
        let groups = walk.size().div_ceil(script.group_size);
        return script.launch(walk.add_to(kernel, reach), groups, &places, &walk.after(&fields(joined)));
    };
    let kernel = kernel(kernel_file!("fold_runs"))
        .define("FAN", FAN)
        .typedef("Value", c_type(values.dtype))
        .uses(Piece::Fold(op, values.dtype));
    let partial = script.allocate(2 * count.div_ceil(FAN) * slice.size() * size);
    for step in std::iter::successors(Some(1), |step| (step * FAN < count).then_some(step * FAN)) {
        script.launch(
            walk.add_to(kernel.clone(), reach),
            walk.size().div_ceil(script.group_size),
            &[&places[..], &[partial]].concat(),
            &walk.after(&[&fields(1)[..], &[step]].concat()),
        );
    }
}

/// Gives the indices in order, where each was, and their type.
fn sort_indices(script: &mut Script, Scatter { values, indices, axis, .. }: &Scatter) -> (Start, Place, DType) {
    let count = values.layout.shape[0];
    let holds_all = |dtype: &DType| (axis.length as u64 - 1) >> (8 * dtype.size()) == 0;
    let dtype = [DType::UInt8, DType::UInt16, DType::UInt32].into_iter().find(holds_all).unwrap_or(DType::UInt64);
    let keys = script.allocate(count * dtype.size());
    let kernel = Builtin::new(kernel_file!("wrap_indices"), script.group_size)
        .typedef("Given", c_type(indices.dtype))
        .typedef("Key", c_type(dtype));
    let groups = count.div_ceil(script.group_size);
    script.launch(kernel, groups, &[indices.buffer.into(), keys], &[indices.offset, count, axis.length]);

    let order = Order { dtype, descending: false };
    let job =
        Job { keys: Start(keys, 0).into(), order, rows: 1, length: count, wants_keys: true, cargo: Cargo::Positions };
    let [sorted, origins] = super::sort::sort(script, &job).map(|place| place.expect("both were asked for"));
    (Start(sorted, 0), origins, dtype)
}
