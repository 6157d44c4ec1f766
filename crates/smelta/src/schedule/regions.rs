//! The regions of joins and updates, as boxes of their nodes' indices.

use smelta_core::{Layout, Ranges};

/// The indices of a row-major array that a region reaches, if they are a box and it runs through them in order.
pub(super) fn as_box(region: &Layout, whole: &Layout) -> Option<Ranges> {
    let mut moving = region.axes().filter(|&(extent, _)| extent > 1).peekable();
    let range = |(extent, stride): (usize, isize)| {
        let start = (region.offset / stride) as usize % extent;
        let length = moving.next_if(|&(_, step)| step == stride && extent > 1).map_or(1, |(length, _)| length);
        (start + length <= extent).then_some(start..start + length)
    };
    let ranges: Option<Ranges> = whole.axes().map(range).collect();
    ranges.filter(|_| moving.next().is_none())
}

/// The positions of the piece that fills a box, at all the indices of the array, as if it went on past its edges.
pub(super) fn extended(piece: &Layout, ranges: &Ranges, whole: &Layout) -> Layout {
    let mut strides = piece.axes().filter(|&(extent, _)| extent > 1).map(|(_, stride)| stride);
    let mut layout = Layout { offset: piece.offset, ..whole.clone() };
    for (stride, range) in layout.strides.iter_mut().zip(ranges) {
        *stride = if range.len() > 1 { strides.next().expect("the piece has the box's lengths") } else { 0 };
        layout.offset -= range.start as isize * *stride;
    }
    layout
}
