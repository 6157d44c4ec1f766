//! Recent plans, so that the next turn of a loop costs one walk and one look-up.

use std::hash::Hasher;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Reason;
use super::lower::Outline;
use super::snapshot::Graph;

/// The memo keeps this many plans, and takes none of a graph with more nodes than this.
const MAX_PLANS: usize = 256;
const MAX_NODES: usize = 1024;

/// The plans for one target.
#[derive(Default)]
pub(super) struct Memo(Mutex<Plans>);

#[derive(Default)]
struct Plans {
    /// Each with the time of its last use.
    by_graph: FxHashMap<Vec<u64>, (Arc<[Outline]>, u64)>,
    clock: u64,
}

impl Memo {
    /// The kernels for a graph like this one, which are made by `plan` if there was none before.
    pub(super) fn get(
        &self,
        graph: &mut Graph,
        reason: Reason,
        plan: impl FnOnce(&mut Graph) -> Vec<Outline>,
    ) -> Arc<[Outline]> {
        if graph.items.len() > MAX_NODES {
            return plan(graph).into();
        }
        let mut key = Transcript(Vec::with_capacity(4 * graph.items.len() + 16));
        key.write_u8(reason as u8);
        graph.describe(&mut key);
        let plans = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = {
            let Plans { by_graph, clock } = &mut *plans();
            *clock += 1;
            if let Some((outlines, used)) = by_graph.get_mut(&key.0) {
                *used = *clock;
                return outlines.clone();
            }
            *clock
        };
        let (outlines, mut plans) = (Arc::from(plan(graph)), plans());
        if plans.by_graph.len() >= MAX_PLANS {
            // Dropping the least recently used half at once keeps this at a constant time for each plan.
            let mut times: Vec<_> = plans.by_graph.values().map(|&(_, used)| used).collect();
            let median = *times.select_nth_unstable(MAX_PLANS / 2).1;
            plans.by_graph.retain(|_, (_, used)| *used > median);
        }
        plans.by_graph.insert(key.0, (Arc::clone(&outlines), now));
        outlines
    }
}

/// Keeps all that is written to it. A mere hash could collide, and run the wrong kernels.
struct Transcript(Vec<u64>);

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
