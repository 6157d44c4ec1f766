//! The birth and death of nodes.
//!
//! A formula makes many nodes, which all die when it is stored. That pattern is slow in a general
//! allocator, so each thread keeps some dead nodes for its next formula.

use std::cell::RefCell;
use std::sync::{Arc, PoisonError};

use smallvec::SmallVec;

use super::{Node, Source};

const MAX_SPARE: usize = 512;

thread_local! {
    /// Nodes that hold no source or buffer, and that nothing else holds.
    static SPARE: RefCell<Vec<Arc<Node>>> = const { RefCell::new(Vec::new()) };
}

#[inline(always)]
pub(super) fn allocate(node: impl FnOnce() -> Node) -> Arc<Node> {
    let Ok(Some(mut spare)) = SPARE.try_with(|spare| spare.borrow_mut().pop()) else { return Arc::new(node()) };
    *Arc::get_mut(&mut spare).expect("nothing else holds a spare node") = node();
    spare
}

type Orphans = SmallVec<[Arc<Node>; 8]>;

impl Drop for Node {
    #[inline]
    fn drop(&mut self) {
        if self.recipe.get_mut().unwrap_or_else(PoisonError::into_inner).is_some() {
            unlink_all_beneath(self);
        }
    }
}

/// Works in a loop, as recursion would overflow the stack on a long chain.
fn unlink_all_beneath(node: &mut Node) {
    let mut orphans = Orphans::new();
    give_up_sources(node, &mut orphans);
    while let Some(mut orphan) = orphans.pop() {
        if let Some(node) = Arc::get_mut(&mut orphan).filter(|node| node.buffer.get().is_none()) {
            give_up_sources(node, &mut orphans);
            _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < MAX_SPARE {
                    spare.push(orphan);
                }
            });
        } else if let Some(node) = &mut Arc::into_inner(orphan) {
            give_up_sources(node, &mut orphans);
        }
    }
}

#[inline]
fn give_up_sources(node: &mut Node, orphans: &mut Orphans) {
    let recipe = node.recipe.get_mut().unwrap_or_else(PoisonError::into_inner);
    while let Some(source) = recipe.as_mut().and_then(|recipe| recipe.sources.pop()) {
        if let Source::Array(array) = source {
            orphans.push(array.node);
        }
    }
    *recipe = None;
}
