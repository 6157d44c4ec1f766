//! The cuts made before anyone asks: so that the graph never grows too deep, and never holds much more memory than
//! the program can reach.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use smelta_core::{DType, Layout, blocking};

use super::limits::{self, Memory};
use super::snapshot::Graph;
use super::{Pinned, Reason, Scheduler};
use crate::graph::{Action, History, Node, Phase, Recipe, Source};

/// What tells a scheduler when to look at its pending work again. Threads may race on them, which only moves that time.
#[derive(Default)]
pub(super) struct Gauges {
    /// The pool's clock when the pending work was last weighed.
    weighed_at: AtomicUsize,
    /// The bytes in use after that.
    level: AtomicUsize,
    /// The bytes of the pending values that were summarised since the last search for a backlog.
    summarised: AtomicUsize,
    /// The plans that have been run, after each of which chains may be shorter. It wraps.
    pub plans_run: AtomicU32,
    /// The times that the host has waited for a single element. It wraps.
    pub waits: AtomicU32,
}

impl Scheduler {
    /// Records a recipe, after computing those of its sources that have waited long enough. The layout is contiguous.
    #[inline]
    pub fn record(&self, dtype: DType, layout: Layout, mut recipe: Recipe) -> Arc<Node> {
        if let Some(result) = self.try_compute(dtype, &layout, &recipe) {
            let node = Node::computed(dtype, layout, result);
            if self.is_remote {
                node.remember_range_from(&recipe);
            }
            return node;
        }
        self.copy_small_parts(&mut recipe);
        let node = Node::pending(dtype, layout, recipe, |size, recipe| self.cut_sources(size, dtype, recipe));
        if node.history.is_watched {
            self.watched.push(&node);
        }
        node
    }

    /// Stores the sources that are too deep, and returns the history of a node of `size` elements on them.
    pub(super) fn cut_sources(&self, size: usize, dtype: DType, recipe: &mut Recipe) -> History {
        if size == 1 && matches!((&recipe.action, &recipe.sources[..]), (Action::Copy, [Source::Constant(_)])) {
            return History::default();
        }
        let (mut depth, mut phase, mut has_constant_node) = (1, Phase::of(recipe), false);
        let (plans_run, mut is_exact) = (self.gauges.plans_run.load(Relaxed), true);
        let expands = || {
            recipe.sources.len() <= 3 && recipe.arrays().all(|array| limits::expands(size, array.layout().footprint()))
        };
        for node in recipe.arrays().map(|array| &array.node).filter(|node| node.buffer.get().is_none()) {
            let is_due = |depth| limits::too_deep(depth, || node.history.phase.repeats_cut() || expands());
            let mut own = node.history.depth;
            has_constant_node |= own == 0;
            if node.history.plans_run != plans_run && own > 1 {
                // Some of the chain may have been stored since, as in a loop that reads a result in each turn.
                if is_due(own) { own = Graph::snapshot(&[node]).depth() } else { is_exact = false }
            }
            if is_due(own) {
                phase = phase.after_cut(node.history.phase);
                // The earlier sources may be stored with it.
                is_exact &= depth == 1;
                blocking(|| {
                    self.make_room(node.bytes());
                    self.store_early(&[node], Reason::Depth);
                });
            } else {
                // After a failed cut too the count starts again, so that the next attempt isn't the very next op.
                depth = depth.max(own + 1);
            }
        }
        let plans_run = if is_exact { self.gauges.plans_run.load(Relaxed) } else { plans_run.wrapping_sub(1) };
        if has_constant_node {
            absorb_constants(recipe);
        }
        let (mut largest, mut is_masked) = (0, false);
        for node in recipe.arrays().map(|array| &array.node) {
            let source_size = node.layout.size();
            let bytes = source_size * node.dtype.size();
            if limits::is_summary(size, source_size, bytes) {
                self.note_summary(node);
            }
            largest = largest.max(u32::try_from(bytes).unwrap_or(u32::MAX));
            if node.buffer.get().is_none() {
                largest = largest.max(node.history.largest);
                is_masked |= node.history.is_masked;
            }
        }
        let is_masked = match recipe.action {
            Action::Apply(_) | Action::Copy => is_masked,
            _ => matches!(recipe.action, Action::Compress),
        };
        History {
            depth,
            plans_run,
            phase,
            largest,
            is_masked,
            is_watched: limits::is_watched(size * dtype.size(), largest as usize),
        }
    }

    pub fn pinned(&self) -> Pinned {
        Pinned::new(self.watched.revive(&self.gate))
    }

    /// Before `bytes` more are allocated, stores the pending values that hold more than they take, if memory is short
    /// or they hold most of it.
    pub fn make_room(&self, bytes: usize) {
        let (pool, Gauges { weighed_at, level, .. }) = (self.backend.pool(), &self.gauges);
        let in_use = pool.in_use().saturating_add(bytes);
        let allocated = pool.handed_out().wrapping_add(bytes).wrapping_sub(weighed_at.load(Relaxed));
        let memory = Memory { in_use, limit: pool.limit(), allocated };
        level.store(memory.lowered(level.load(Relaxed)), Relaxed);
        let is_short = memory.is_short();
        if !is_short && !memory.has_grown(level.load(Relaxed), || self.watched.len()) {
            return;
        }
        weighed_at.store(pool.handed_out(), Relaxed);
        blocking(|| {
            let (sets, saved) = self.pinned().worth_storing(&self.target());
            if is_short || memory.is_mostly(saved) {
                sets.into_iter()
                    .for_each(|set| self.store_early(&set.iter().collect::<Vec<_>>(), Reason::MemoryPressure));
            }
        });
        level.store(pool.in_use().saturating_add(bytes), Relaxed);
    }

    /// Hears that a much smaller value is being made from `source`, which it may come to keep alive alone.
    #[inline(never)]
    fn note_summary(&self, source: &Node) {
        if source.buffer.get().is_some() {
            return self.make_room(0);
        }
        // Further summaries of one value hold no more memory than the first.
        if source.was_summarised.swap(true, Relaxed) {
            return;
        }
        let bytes = source.bytes();
        // A loop that reads nothing allocates nothing, and would meet all its large values at once when it does.
        let summarised = self.gauges.summarised.load(Relaxed).saturating_add(bytes);
        if !limits::is_time_to_seek_backlog(summarised, bytes, || self.watched.len()) {
            return self.gauges.summarised.store(summarised, Relaxed);
        }
        self.gauges.summarised.store(0, Relaxed);
        blocking(|| {
            self.store_early(&self.pinned().backlog().iter().collect::<Vec<_>>(), Reason::Backlog);
            self.make_room(0);
        });
    }
}

/// Takes known scalars into an element-wise recipe, which on stored operands then needs no plan.
#[cold]
fn absorb_constants(recipe: &mut Recipe) {
    let Recipe { action: Action::Apply(_), sources } = recipe else { return };
    for source in sources {
        if let Source::Array(array) = source
            && (array.layout().shape.len(), array.node.history.depth) == (0, 0)
            && let Some(constant) = array.node.constant()
        {
            *source = Source::Constant(constant);
        }
    }
}
