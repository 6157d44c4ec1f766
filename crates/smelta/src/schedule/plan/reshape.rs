//! Following a reshape that strides can't, by splitting axes of the kernel's domain.

use super::{Planner, Use};
use crate::graph::Action;
use crate::schedule::domain::with_axis_split;
use crate::schedule::limits::Budget;

/// More axes cost more divisions than the store that they save.
const MAX_AXES: usize = 6;

impl Planner<'_> {
    /// Splits the axes that run across several of a used item's own, if its operands can then be reached, and says so.
    pub(super) fn split_axes_for(&mut self, used: usize) -> bool {
        let Use { item, draft: number, map, .. } = self.plan.uses[used];
        let (graph, draft) = (self.graph, &self.plan.drafts[number]);
        if !matches!(graph.items[item].action, Some(Action::Apply(_) | Action::Copy)) || !draft.bounds.is_empty() {
            return false;
        }
        let whole = &graph.items[item].node.layout;
        let (mut domain, mut map, mut splits) = (draft.domain.clone(), self.plan.maps[map].clone(), Vec::new());
        for period in whole.strides.iter().map(|stride| stride.unsigned_abs()) {
            for axis in (0..domain.extents.len()).rev() {
                let (step, extent) = (map.stride(axis).unsigned_abs(), domain.extents[axis]);
                if step != 0
                    && period > step
                    && period % step == 0
                    && period / step < extent
                    && extent % (period / step) == 0
                {
                    (domain, map) = (domain.split(axis, period / step), map.split(axis, period / step));
                    splits.push((axis, period / step));
                }
            }
        }
        let mut operands = graph.edges(item).iter().filter_map(|edge| graph.operand(edge));
        let budget = Budget { accesses: draft.budget.accesses + 3, ..draft.budget };
        if domain.extents.len() > MAX_AXES
            || budget.argument_bytes(domain.extents.len()) > self.target.device.max_argument_bytes
            || !operands
                .all(|(_, view)| view.broadcast_to(&whole.shape).is_some_and(|view| map.then(&view, &domain).is_some()))
        {
            return false;
        }

        let renumber = |this: &mut Self, map: usize| {
            let map = splits.iter().fold(this.plan.maps[map].clone(), |map, &(axis, inner)| map.split(axis, inner));
            this.number(map)
        };
        for used in 0..self.plan.uses.len() {
            if let Use { draft, map, span, .. } = self.plan.uses[used]
                && draft == number
            {
                self.plan.uses[used].map = renumber(self, map);
                self.plan.uses[used].span = splits.iter().fold(span, |span, &(axis, _)| with_axis_split(span, axis));
            }
        }
        for output in 0..self.plan.drafts[number].outputs.len() {
            self.plan.drafts[number].outputs[output].map = renumber(self, self.plan.drafts[number].outputs[output].map);
        }
        self.plan.drafts[number].domain = domain;
        // Results of its old shape can no longer join it.
        self.open_drafts.retain(|_, draft| *draft != number);
        self.folding.retain(|_, draft| *draft != number);
        true
    }
}
