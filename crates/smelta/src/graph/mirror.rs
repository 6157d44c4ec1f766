//! The host's copy of a page of a node that is stored on a GPU.

use std::ops::Range;

use smelta_core::{Constant, Layout, Values};

#[derive(Default)]
pub(crate) struct Mirror {
    /// The device's count of waits when this was made, or was last filled.
    pub waits: u32,
    /// The elements that the page has given.
    pub hits: u32,
    /// How many pages in a row gave too few to repay their fetching.
    pub failures: u32,
    /// The place of the page among the node's bytes.
    pub start: usize,
    pub page: Vec<u8>,
}

impl Mirror {
    /// Some of the node's bytes, if they are in the page.
    #[inline]
    pub fn bytes(&mut self, Range { start, end }: Range<usize>) -> Option<&mut [u8]> {
        self.page.get_mut(start.checked_sub(self.start)?..end - self.start)
    }

    /// Follows a write to a region of the node.
    pub fn write(&mut self, region: &Layout, values: Values) {
        let (Values::Repeated(Constant { bits, dtype }), 1) = (values, region.size()) else { return self.page.clear() };
        let at = region.offset as usize * dtype.size();
        if let Some(bytes) = self.bytes(at..at + dtype.size()) {
            bytes.copy_from_slice(&bits[..dtype.size()]);
        }
    }
}
