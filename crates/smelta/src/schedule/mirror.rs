//! Reading single elements without a wait for each.
//!
//! A program that branches on the elements of an array would wait for a GPU at every one. So once it has waited twice
//! since it began to take them, the page around the next is fetched whole. The elements in that are then known scalars,
//! and a known scalar that is assigned goes to both copies. Any other write makes the page stale.

use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Buffer, Constant, blocking, fork, lock_patiently};

use super::Scheduler;
use crate::graph::{Mirror, Node};

/// It doubles after each page that gives fewer than [`USEFUL_HITS`] elements, so a program that can't gain loses little.
const WAITS_FOR_A_PAGE: u32 = 2;
const USEFUL_HITS: u32 = 8;
/// Fetching this much takes about twice as long as fetching one element.
const PAGE_BYTES: usize = 32 << 10;

impl Scheduler {
    /// The element at a position within a node, if that is stored and the host has it.
    #[inline(always)]
    pub fn element(&self, node: &Node, position: usize) -> Option<Constant> {
        let (buffer, size) = (node.buffer.get().filter(|buffer| !buffer.is_shared())?, node.dtype.size());
        assert!((position + 1) * size <= buffer.capacity());
        if self.is_remote {
            return self.mirrored(node, buffer, position * size);
        }
        // SAFETY: the CPU's buffers are memory of the host, which only a node's one holder writes.
        let bytes = unsafe { std::slice::from_raw_parts((buffer.memory() as *const u8).add(position * size), size) };
        Some(Constant::from_bytes(bytes, node.dtype))
    }

    #[inline(never)]
    fn mirrored(&self, node: &Node, buffer: &Buffer, at: usize) -> Option<Constant> {
        if node.layout.size() == 1 || self.eager(0).is_none() || fork::check(self.backend.info().api).is_err() {
            return None;
        }
        let (waits, wanted) = (self.gauges.waits.load(Relaxed), at..at + node.dtype.size());
        let new = || Box::new(Mirror { waits, ..Mirror::default() }.into());
        let mut mirror = lock_patiently(node.mirror.get_or_init(new));
        let failures = if mirror.hits < USEFUL_HITS { mirror.failures } else { 0 };
        if waits.wrapping_sub(mirror.waits) >> failures.min(10) >= WAITS_FOR_A_PAGE
            && mirror.bytes(wanted.clone()).is_none()
        {
            let start = at / PAGE_BYTES * PAGE_BYTES;
            let mut page = vec![0; PAGE_BYTES.min(node.bytes() - start)];
            // A failure comes up again when the element is read.
            blocking(|| self.backend.read(buffer, start, &mut page)).ok()?;
            *mirror = Mirror { waits, hits: 0, failures: failures + 1, start, page };
        }
        let element = Constant::from_bytes(mirror.bytes(wanted)?, node.dtype);
        mirror.hits = mirror.hits.saturating_add(1);
        Some(element)
    }

    /// Hears that the host is about to wait for one element.
    pub fn note_wait(&self) {
        self.gauges.waits.fetch_add(1, Relaxed);
    }
}
