//! What a mask keeps, as a pending node. A formula of such nodes that is assigned under the same mask, or reduced,
//! becomes a `where` over all the elements, so that only the count is ever needed.

use std::sync::Arc;

use smelta_core::{DType, Layout, Reduction, Result};

use crate::graph::{Action, Known, Node, Recipe, Source, View};
use crate::ops::primitives;
use crate::schedule::limits;
use crate::sharing::is_shared;
use crate::{Array, internal};

/// The most nodes in a formula that is rewritten.
const MAX_NODES: usize = 128;
/// The most levels of operations that are compared to tell that two masks are equal.
const MAX_COMPARED_DEPTH: usize = 4;

impl Array {
    /// The elements where a mask of the same shape, which isn't empty, is true. It waits for the mask's count.
    pub(super) fn compress(&self, mask: &Self) -> Result<Self> {
        let is_at_hand = |array: &Self| !array.node.is_pending() && array.is_short_run_on_host();
        if internal::is_quick_on(self.device(), 0) && is_at_hand(self) && is_at_hand(mask) {
            return primitives::select(mask, Some(self));
        }
        let formula = mask.twin();
        let count = mask.count_true(self)?;
        let recipe = Recipe::new(Action::Compress, [mask, self].into_iter().chain(&formula).map(Source::from));
        Ok(Self::pending(self.runtime(), self.dtype(), &[count], recipe).with_estimated_range())
    }

    /// Another node with the same recipe, if it is a whole element-wise formula.
    fn twin(&self) -> Option<Self> {
        let recipe = self.node.recipe().clone().filter(|recipe| matches!(recipe.action, Action::Apply(_)))?;
        self.view.is_none().then(|| Self::pending(self.runtime(), self.dtype(), self.shape(), recipe))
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
        let total = self.astype(counter)?.fold_as_it_is("sum", Reduction::Sum, &(..).into())?.astype(DType::Int64)?;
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

    /// If it is a formula of what one mask keeps: that mask, and the same formula of all the elements. There is none
    /// if that would suit the purpose less.
    pub(crate) fn unmasked(&self, purpose: Purpose) -> Option<(Self, Self)> {
        if !self.node.history.is_masked || self.ndim() != 1 {
            return None;
        }
        let mut rewrite = Rewrite { like: self, purpose, mask: None, done: Vec::new(), visits: 0, cost: 0 };
        let Source::Array(all) = rewrite.source(&self.into())? else { return None };
        let (mask, all) = (Self::new(self.runtime(), rewrite.mask?.stored), Self::new(self.runtime(), all));
        (all.shape() == mask.shape() && limits::blends(rewrite.cost, self.size(), mask.size())).then_some((mask, all))
    }
}

/// What a formula of masked elements is wanted for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    Reduction,
    /// An assignment under this mask.
    Assignment(&'a Array),
}

/// The mask of an [`Action::Compress`].
struct Mask {
    stored: View,
    formula: Option<Source>,
}

impl Mask {
    /// Whether it is sure to have another's elements, as in `x[x > 0] = f(x[x > 0])`.
    fn equals(&self, other: &Source) -> bool {
        let own = [Source::Array(self.stored.clone())];
        own.iter().chain(&self.formula).any(|own| are_equal(own, other, MAX_COMPARED_DEPTH))
    }
}

/// Whether two sources are the same, or are the same operations on the same arrays and numbers.
fn are_equal(one: &Source, other: &Source, depth: usize) -> bool {
    match (one, other) {
        (Source::Constant(one), Source::Constant(other)) => (one.bits, one.dtype) == (other.bits, other.dtype),
        (Source::Array(one), Source::Array(other)) if one.layout() == other.layout() => {
            let operation = |View { node, .. }: &View| match node.recipe().clone() {
                Some(Recipe { action: Action::Apply(op), sources }) => Some(((op, node.dtype), sources)),
                _ => None,
            };
            Arc::ptr_eq(&one.node, &other.node)
                || depth > 0
                    && one.node.layout == other.node.layout
                    && operation(one).zip(operation(other)).is_some_and(|(one, other)| {
                        one.0 == other.0 && one.1.iter().zip(&other.1).all(|(x, y)| are_equal(x, y, depth - 1))
                    })
        }
        _ => false,
    }
}

struct Rewrite<'a> {
    like: &'a Array,
    purpose: Purpose<'a>,
    mask: Option<Mask>,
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
        let all =
            if let (Action::Compress, [stored @ Source::Array(mask), values, formula @ ..]) = (&action, &sources[..]) {
                let first =
                    self.mask.get_or_insert_with(|| Mask { stored: mask.clone(), formula: formula.first().cloned() });
                let suits = match self.purpose {
                    Purpose::Reduction => {
                        !limits::is_sparse(self.like.size(), mask.layout().size()) && view.node.try_bypass()
                    }
                    Purpose::Assignment(wanted) => first.equals(&wanted.into()),
                };
                (suits && [stored].into_iter().chain(formula).any(|mask| first.equals(mask))).then(|| values.clone())?
            } else {
                self.cost += if let Action::Apply(op) = action { op.cost() } else { 0 };
                let sources = sources.iter().map(|source| self.source(source)).collect::<Option<_>>()?;
                let shape = &self.mask.as_ref()?.stored.layout().shape;
                Array::pending(self.like.runtime(), view.node.dtype, shape, Recipe { action, sources }).into()
            };
        self.done.push((view.node.clone(), all.clone()));
        Some(all)
    }
}
