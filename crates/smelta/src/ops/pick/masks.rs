//! What a mask keeps, as a pending node. A formula of such nodes that is assigned under the same mask, or reduced,
//! becomes a `where` over all the elements, so that only the count is ever needed.

use std::sync::Arc;

use smelta_core::{DType, Layout, Reduction, Result};

use crate::Array;
use crate::graph::{Action, Known, Node, Recipe, Source, View};
use crate::schedule::limits;
use crate::sharing::is_shared;

/// The most nodes in a formula that is rewritten.
const MAX_NODES: usize = 128;

impl Array {
    /// The elements where a mask of the same shape, which isn't empty, is true. It waits for the mask's count.
    pub(super) fn compress(&self, mask: &Self) -> Result<Self> {
        let count = mask.count_true(self)?;
        Ok(Self::pending(
            self.runtime(),
            self.dtype(),
            &[count],
            Recipe::new(Action::Compress, [mask.into(), self.into()]),
        ))
    }

    /// How many of a mask's elements are true, if it has been counted.
    pub(super) fn known_count(&self) -> Option<usize> {
        let Some(&Known::Count(count)) = self.node.known.get() else { return None };
        self.is_all_of_node().then_some(count)
    }

    /// A pending mask is stored in the same pass, and with it the `values` that it may be made from.
    fn count_true(&self, values: &Self) -> Result<usize> {
        if let Some(count) = self.known_count() {
            return Ok(count);
        }
        let counter = if u32::try_from(self.size()).is_ok() { DType::UInt32 } else { DType::UInt64 };
        let total = self.astype(counter)?.fold("sum", Reduction::Sum, &(..).into())?.astype(DType::Int64)?;
        let stored = [self, values].into_iter().filter(|array| self.node.is_pending() && array.is_all_of_node());
        crate::eval(stored.chain([&total]))?;
        let count = total.item::<i64>()? as usize;
        if self.is_all_of_node() && !is_shared(self) {
            _ = self.node.known.set(Known::Count(count));
        }
        Ok(count)
    }

    fn is_all_of_node(&self) -> bool {
        self.is_in_order() && self.size() == self.node.layout.size()
    }

    /// If it is a formula of what one mask keeps: that mask, and the same formula of all the elements.
    pub(crate) fn unmasked(&self) -> Option<(Self, Self)> {
        if !self.node.history.is_masked || self.ndim() != 1 {
            return None;
        }
        let mut rewrite = Rewrite { like: self, mask: None, done: Vec::new(), visits: 0, cost: 0 };
        let Source::Array(all) = rewrite.source(&self.into())? else { return None };
        let (mask, all) = (Self::new(self.runtime(), rewrite.mask?), Self::new(self.runtime(), all));
        (all.shape() == mask.shape() && limits::blends(rewrite.cost, self.size(), mask.size())).then_some((mask, all))
    }

    /// Whether it is the same view of the same node.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.node, &other.node) && self.layout() == other.layout()
    }
}

struct Rewrite<'a> {
    like: &'a Array,
    mask: Option<View>,
    /// Each node that has been met, and what stands for it. Holding it keeps its address from being used again.
    done: Vec<(Arc<Node>, Source)>,
    visits: usize,
    cost: u32,
}

impl Rewrite<'_> {
    fn source(&mut self, source: &Source) -> Option<Source> {
        let Source::Array(view) = source else { return Some(source.clone()) };
        let is_masked =
            view.view.is_none() && view.node.history.is_masked && view.node.layout.shape[..] == *self.like.shape();
        if !is_masked {
            let one = Layout { offset: view.layout().offset, ..Layout::contiguous(&[]) };
            return (view.layout().footprint() == 1)
                .then(|| Source::Array(View { node: view.node.clone(), view: Some(one.into()) }));
        }
        if let Some((_, done)) = self.done.iter().find(|(node, _)| Arc::ptr_eq(node, &view.node)) {
            return Some(done.clone());
        }
        self.visits += 1;
        let Recipe { action, sources } = view.node.recipe().clone().filter(|_| self.visits <= MAX_NODES)?;
        let all = if let (Action::Compress, [Source::Array(mask), values]) = (&action, &sources[..]) {
            let first = self.mask.get_or_insert_with(|| mask.clone());
            (Arc::ptr_eq(&first.node, &mask.node) && first.layout() == mask.layout()).then(|| values.clone())?
        } else {
            self.cost += if let Action::Apply(op) = action { op.cost() } else { 0 };
            let sources = sources.iter().map(|source| self.source(source)).collect::<Option<_>>()?;
            let shape = &self.mask.as_ref()?.layout().shape;
            Array::pending(self.like.runtime(), view.node.dtype, shape, Recipe { action, sources }).into()
        };
        self.done.push((view.node.clone(), all.clone()));
        Some(all)
    }
}
