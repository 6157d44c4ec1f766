//! Finding places in sorted elements.

use smelta_core::Search;

use crate::group::pieces::{Element, Order};
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Place, Script};

pub(super) fn search(script: &mut Script, &Search { sorted, length, needles, count, after_ties }: &Search) -> Place {
    let results = script.allocate(count * size_of::<i64>());
    let element = Element { order: Order { dtype: sorted.dtype, descending: false }, is_tagged: false };
    script.launch(
        Builtin::new(kernel_file!("search"), script.group_size).index_up_to(length).uses(Piece::Keys(element)),
        count.div_ceil(script.group_size),
        &[sorted.buffer.into(), needles.buffer.into(), results],
        &[sorted.offset, length, needles.offset, count, after_ties.into()],
    );
    results
}
