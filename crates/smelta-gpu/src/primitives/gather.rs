//! Picking elements by index.

use smelta_core::Gather;

use super::walk::Walk;
use crate::prelude::{c_type, raw_type};
use crate::routine::{Builtin, kernel_file};
use crate::script::{Place, Script};

/// The elements that a work-item picks, so that several loads are in flight.
const ITEMS: usize = 4;

/// Gives the result, and unless the indices are known to be in range, a word that isn't 0 if one wasn't.
pub(super) fn gather(
    script: &mut Script,
    Gather { source, indices, axis, is_in_range }: &Gather,
) -> [Option<Place>; 2] {
    let size = source.dtype.size();
    let results = script.allocate(source.layout.size() * size);
    let fault = (!is_in_range).then(|| super::zeros(script, 4));
    let mut walk = Walk::new([&source.layout, &indices.layout], 0);
    let joined = walk.widen(size, [true, false], axis.stride);
    let kernel = Builtin::new(kernel_file!("gather"), script.group_size)
        .define("ITEMS", ITEMS)
        .typedef("Value", raw_type(size * joined))
        .typedef("Given", c_type(indices.dtype));
    let reach = (source.buffer.capacity() / size).max(indices.buffer.capacity() / indices.dtype.size());
    script.launch(
        walk.add_to(kernel, reach),
        walk.size().div_ceil(ITEMS * script.group_size),
        &[source.buffer.into(), indices.buffer.into(), results, fault.unwrap_or(results)],
        &walk.after(&[axis.length, (axis.stride / joined as isize) as usize, usize::from(!is_in_range)]),
    );
    [Some(results), fault]
}
