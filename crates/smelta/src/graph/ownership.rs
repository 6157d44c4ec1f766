//! Which buffers die once some recipes are gone.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Node, Recipe};

/// Finds the stored nodes that nothing holds but some recipes, the pending nodes that only those hold, and the caller.
///
/// The caller has locked the recipes and closed the device's gate, so no other thread can come to hold what is found.
pub(crate) struct Ownership {
    /// The holders that have been met, of the nodes that have several.
    holders: FxHashMap<*const Node, usize>,
    /// The nodes whose holders have all been met. Those that are pending have yet to be looked into.
    pending: SmallVec<[Arc<Node>; 8]>,
    stored: SmallVec<[Arc<Node>; 8]>,
}

impl Ownership {
    pub fn new<'a>(
        recipes: impl IntoIterator<Item = &'a Recipe>,
        held_by_caller: impl IntoIterator<Item = &'a Arc<Node>>,
    ) -> Self {
        let holders = FxHashMap::with_capacity_and_hasher(14, Default::default());
        let mut ownership = Self { holders, pending: SmallVec::new(), stored: SmallVec::new() };
        held_by_caller.into_iter().for_each(|node| *ownership.holders.entry(Arc::as_ptr(node)).or_default() += 1);
        recipes.into_iter().for_each(|recipe| ownership.count(recipe));
        ownership
    }

    /// Whether a stored node is one of them, and hasn't been claimed before. It walks no further than it must.
    pub fn claim(&mut self, node: &Arc<Node>) -> bool {
        loop {
            // What a node's last other holder did with it comes before what we do.
            fence(Ordering::Acquire);
            if let Some(place) = self.stored.iter().position(|owned| Arc::ptr_eq(owned, node)) {
                self.stored.swap_remove(place);
                return true;
            }
            let Some(next) = self.pending.pop() else { return false };
            if let Some(recipe) = &*next.recipe() {
                self.count(recipe);
            }
        }
    }

    fn count(&mut self, recipe: &Recipe) {
        for node in recipe.arrays().map(|array| &array.node) {
            let is_last = Arc::strong_count(node) == 1 || {
                let holders = self.holders.entry(Arc::as_ptr(node)).or_default();
                *holders += 1;
                *holders == Arc::strong_count(node)
            };
            if is_last {
                if node.is_pending() { &mut self.pending } else { &mut self.stored }.push(node.clone());
            }
        }
    }
}
