//! Cuts made while the graph is being built, so that it never grows too deep or pins too much memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::{Node, Recipe, WeakNodes, ownership};
use crate::runtime::Runtime;
use crate::schedule::limits::{self, Memory};
use crate::schedule::{self, Reason};

/// What the cuts need to know of the pending work beneath a node, without walking it.
#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    /// The longest chain of pending nodes that ends here.
    depth: u32,
    /// The pool's clock when that work was last weighed for the memory that it pins.
    weighed_at: usize,
}

/// Runs work that may block. The Python module uses it to let go of the interpreter's lock.
pub type BlockingHook = fn(&mut (dyn FnMut() + Send));

pub(crate) static BLOCKING_HOOK: OnceLock<BlockingHook> = OnceLock::new();

fn blocking(mut work: impl FnMut() + Send) {
    match BLOCKING_HOOK.get() {
        Some(hook) => hook(&mut work),
        None => work(),
    }
}

/// Stores the sources that should wait no longer, and returns the history of a node of `size` elements on them.
pub(super) fn cut_sources(runtime: &'static Runtime, size: usize, recipe: &Recipe) -> History {
    let memory = runtime.memory();
    let pending = || recipe.arrays().map(|array| &array.node).filter(|node| node.buffer.get().is_none());
    let expands = || recipe.arrays().all(|array| limits::expands(size, array.layout().footprint()));
    for node in pending() {
        if limits::too_deep(node.history.depth, expands) {
            blocking(|| store(node, Reason::Depth));
        } else if memory.is_time_to_weigh(node.history.weighed_at) {
            blocking(|| store_if_it_frees_memory(node));
        }
    }
    pending().map(|node| node.history).fold(History { depth: 1, weighed_at: memory.clock }, |so_far, source| History {
        // After a failed cut the count starts again, so that the next attempt isn't the very next op.
        depth: so_far.depth.max(source.depth % limits::MAX_DEPTH + 1),
        weighed_at: match memory.is_time_to_weigh(source.weighed_at) {
            true => so_far.weighed_at,
            false => so_far.weighed_at.min(source.weighed_at),
        },
    })
}

/// A failure leaves the node pending, and comes up again when a result is asked for.
fn store(node: &Arc<Node>, reason: Reason) {
    match schedule::store(&[node], reason) {
        Ok(()) => _ = node.early_cut.set(reason),
        Err(error) => tracing::debug!(target: "smelta::cuts", "a cut ({reason}) was put off: {error}"),
    }
}

fn store_if_it_frees_memory(node: &Arc<Node>) {
    let freed = ownership::held_only_by(&*node.recipe(), &[]).iter().map(|pinned| pinned.bytes()).sum();
    if limits::is_worth_storing(node.bytes(), freed) {
        store(node, Reason::MemoryPressure);
    }
}

/// A device's pending reductions. Each is small and may pin large inputs, though no later op ever builds on it.
#[derive(Default)]
pub(crate) struct IdleReductions {
    nodes: WeakNodes,
    weighed_at: AtomicUsize,
}

impl IdleReductions {
    pub fn watch(&self, node: &Arc<Node>) {
        self.nodes.push(node);
    }

    /// Under pressure, stores those that are all that keeps their inputs alive.
    pub fn relieve(&self, memory: Memory) {
        if memory.is_time_to_weigh(self.weighed_at.load(Relaxed)) {
            self.weighed_at.store(memory.clock, Relaxed);
            for node in self.nodes.take() {
                store_if_it_frees_memory(&node);
                self.nodes.push(&node);
            }
        }
    }
}
