//! Which buffers die once some recipes are gone.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use rustc_hash::FxHashMap;

use super::{Node, Recipe};

/// The stored nodes that nothing holds but `recipes`, the pending nodes that only those hold, and `also_held_by`.
///
/// The caller has locked the recipes and closed the device's gate, so no other thread can come to hold what is returned.
pub(crate) fn held_only_by<'a>(
    recipes: impl IntoIterator<Item = &'a Recipe>,
    also_held_by: impl IntoIterator<Item = &'a Arc<Node>>,
) -> Vec<Arc<Node>> {
    let mut tally = Tally::default();
    also_held_by.into_iter().for_each(|node| *tally.holders.entry(Arc::as_ptr(node)).or_default() += 1);
    recipes.into_iter().for_each(|recipe| tally.count(recipe));
    let mut stored = Vec::new();
    while let Some(node) = tally.owned.pop() {
        // What its last other holder did with it comes before what we do.
        fence(Ordering::Acquire);
        if !node.is_pending() {
            stored.push(node);
        } else if let Some(recipe) = &*node.recipe() {
            tally.count(recipe);
        }
    }
    stored
}

#[derive(Default)]
struct Tally {
    holders: FxHashMap<*const Node, usize>,
    owned: Vec<Arc<Node>>,
}

impl Tally {
    fn count(&mut self, recipe: &Recipe) {
        for node in recipe.arrays().map(|array| &array.node) {
            let holders = self.holders.entry(Arc::as_ptr(node)).or_default();
            *holders += 1;
            if *holders == Arc::strong_count(node) {
                self.owned.push(node.clone());
            }
        }
    }
}
