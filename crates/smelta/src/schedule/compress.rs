//! Storing what a mask keeps, which is a primitive of the back end.

use std::sync::Arc;

use smelta_core::{Layout, Result, Select, bail};

use super::{Reason, Scheduler};
use crate::graph::{Action, Node, Recipe, Source, View};

impl Scheduler {
    /// Stores a node whose action is [`Action::Compress`].
    pub(super) fn compress(&self, node: &Node) -> Result<()> {
        let Some(recipe) = node.recipe().clone() else { return Ok(()) };
        let in_order = |view: &View| {
            let is_part = view.node.is_formula() && view.layout().size() < view.node.layout.size();
            if view.layout().is_contiguous() && !is_part {
                return view.clone();
            }
            let copy = Recipe::new(Action::Copy, [Source::Array(view.clone())]);
            View { node: self.record(view.node.dtype, Layout::contiguous(&view.layout().shape), copy), view: None }
        };
        let sources: Vec<_> = recipe.arrays().take(2).map(in_order).collect();
        drop(recipe);
        self.store(&[&sources[0].node, &sources[1].node], Reason::Masked)?;

        let mut recipe = node.recipe();
        if recipe.is_some() {
            let [mask, values] = [0, 1].map(|nth| sources[nth].elements().expect("it is stored in order"));
            let (length, count) = (sources[0].layout().size(), Some(node.layout.size()));
            let request = Select { mask: mask.into(), length, values: Some(values), count };
            // SAFETY: both are stored in order on this device, and have this length.
            match unsafe { self.backend.select(&request)? } {
                Some((buffer, count)) if count == node.layout.size() => _ = node.buffer.set(Arc::new(buffer)),
                _ => bail!(InvalidArgument, "a mask was changed through memory that was marked read-only"),
            }
            *recipe = None;
        }
        Ok(())
    }
}
