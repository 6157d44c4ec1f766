//! Reading just the elements that are shown.

use smelta_core::{Layout, Result, Scalar, error};

use crate::Array;

/// The most elements that are all shown.
const THRESHOLD: usize = 1000;
/// The items shown at each end of an axis with a gap.
pub(super) const EDGE_ITEMS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub shown: usize,
    pub has_gap: bool,
}

pub(super) struct Edges {
    pub axes: Vec<Axis>,
    /// In row-major order.
    pub elements: Vec<Scalar>,
}

pub(super) fn is_summarised(array: &Array) -> bool {
    array.size() > THRESHOLD
}

impl Edges {
    /// An axis with a gap is viewed as two, the end and the place within it, so one kernel gathers every corner.
    pub fn read(array: &Array) -> Result<Self> {
        let (mut axes, mut steps) = (Vec::new(), Vec::new());
        for (length, stride) in Layout::contiguous(array.shape()).axes() {
            let has_gap = is_summarised(array) && length > 2 * EDGE_ITEMS;
            axes.push(Axis { shown: if has_gap { 2 * EDGE_ITEMS } else { length }, has_gap });
            if has_gap {
                steps.extend([(2, (length - EDGE_ITEMS) as isize * stride), (EDGE_ITEMS, stride)]);
            } else if length != 1 {
                steps.push((length, stride));
            }
        }
        let bytes = if axes.iter().any(|axis| axis.has_gap) {
            let (shape, strides) = steps.into_iter().unzip();
            let corners = Layout { shape, strides, offset: 0 };
            crate::ops::layouts::check_shape("print", &corners.shape)?;
            array.window(&corners)?.to_bytes()?
        } else {
            array.to_bytes()?
        };

        let (dtype, mut elements) = (array.dtype(), Vec::new());
        let count = bytes.len() / dtype.size();
        elements.try_reserve_exact(count).map_err(|_| error!(OutOfMemory, "no room to print {count} elements"))?;
        elements.extend(bytes.chunks_exact(dtype.size()).map(|element| Scalar::from_bytes(element, dtype)));
        Ok(Self { axes, elements })
    }
}
