//! Recent plans, so that the next turn of a loop costs one walk and one look-up.

use std::cell::Cell;
use std::hash::Hasher;
use std::sync::{Arc, Mutex, PoisonError};

use smelta_core::Recent;

use super::lower::Outline;
use super::snapshot::Graph;
use super::{Reason, spare};

/// The memo keeps the plans of graphs with this many nodes in all, and takes none of a graph with over a sixty-fourth of them.
const MAX_NODES: usize = 1 << 16;
/// A long description, as of a filter with many weights, counts as a node for each so many words.
const WORDS_IN_NODE: usize = 32;

/// The plans for one target.
pub(super) struct Memo(Mutex<Recent<Vec<u64>, Arc<[Outline]>>>);

impl Default for Memo {
    fn default() -> Self {
        Self(Mutex::new(Recent::new(MAX_NODES)))
    }
}

impl Memo {
    /// The kernels for a graph like this one, which are made by `plan` if there was none before.
    pub(super) fn get(
        &self,
        graph: &mut Graph,
        reason: Reason,
        plan: impl FnOnce(&mut Graph) -> Vec<Outline>,
    ) -> Arc<[Outline]> {
        if graph.items.len() > MAX_NODES / 64 {
            return plan(graph).into();
        }
        let mut key = Transcript(spare::take(&KEY));
        key.write_u8(reason as u8);
        graph.describe(&mut key);
        let plans = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outlines) = plans().get(&key.0) {
            return outlines.clone();
        }
        let outlines = Arc::from(plan(graph));
        plans().insert(key.0.clone(), Arc::clone(&outlines), graph.items.len().max(key.0.len() / WORDS_IN_NODE));
        outlines
    }
}

/// Keeps all that is written to it. A mere hash could collide, and run the wrong kernels.
struct Transcript(Vec<u64>);

thread_local!(static KEY: Cell<Vec<u64>> = const { Cell::new(Vec::new()) });

impl Drop for Transcript {
    fn drop(&mut self) {
        spare::give_back(&KEY, std::mem::take(&mut self.0));
    }
}

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.0.extend(bytes.chunks(8).map(word));
    }

    fn write_usize(&mut self, word: usize) {
        self.0.push(word as u64);
    }

    fn finish(&self) -> u64 {
        unreachable!("a transcript is compared whole")
    }
}
