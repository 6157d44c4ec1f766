//! Computing a node within the kernel that uses it.

use smallvec::SmallVec;
use smelta_core::{Bound, Guard, IndexedAxis, Layout};

use super::{How, Operand, Planner, Use};
use crate::graph::Action;
use crate::schedule::Reason;
use crate::schedule::domain::{AxisSet, Domain};
use crate::schedule::limits::{self, Budget};
use crate::schedule::snapshot::Edge;

/// What a kernel needs to compute a node within it.
pub(super) struct Entry {
    /// The kernel's domain, if that has to change.
    pub domain: Option<Box<Domain>>,
    pub span: AxisSet,
    pub needs: SmallVec<[Need; 3]>,
    /// The values of each need that are folded by unrolling, if any.
    pub unrolled: Option<usize>,
}

/// A node's operand at the positions of a map.
pub(super) struct Need {
    /// Which operand.
    pub nth: usize,
    /// For a constant it means nothing.
    pub map: usize,
    /// For a piece, the indices at which it is chosen over those before it.
    pub guard: Guard,
}

/// What a use is to its kernel.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Operand,
    StoredOperand,
    Result,
}

impl Planner<'_> {
    /// Computes a use within its kernel, or changes nothing and says what is in the way.
    pub(super) fn inline(&mut self, used: usize, role: Role) -> Result<(), Reason> {
        let (graph, this) = (self.graph, self.plan.uses[used]);
        if let Some(reason) = self.plan.drafts[this.draft].only_loads {
            return Err(reason);
        }
        let (action, edges) = (&graph.items[this.item].action, graph.edges(this.item));
        let entry = match action {
            Some(Action::Reduce { op, axes }) => self.enter_reduction(this, *op, (*axes).into())?,
            Some(Action::Join(regions) | Action::Update(regions)) => self.enter_pieces(this, regions)?,
            _ => self.enter_elementwise(this)?,
        };
        let budget = self.charge(this, role, &entry)?;

        let draft = &mut self.plan.drafts[this.draft];
        draft.budget = budget;
        draft.computed.push(used);
        for need in &entry.needs {
            draft.add_bounds(&need.guard);
            draft.add_bounds(&self.plan.maps[need.map].guard);
        }
        if let Some(domain) = entry.domain {
            draft.domain = *domain;
        }
        let has_pieces = matches!(action, Some(Action::Join(_) | Action::Update(_)));
        let is_part = this.is_part || has_pieces || entry.unrolled.is_some() && entry.needs.len() > 1;
        let mut operands = entry.needs.into_iter().map(|Need { nth, map, guard }| match edges[nth] {
            Edge::Item { item, .. } => (guard, self.add_use(item, this.draft, map, entry.span, is_part)),
            Edge::Constant(_) => (guard, Operand::Constant { item: this.item as u32, nth: nth as u32 }),
        });
        self.plan.uses[used].how = if has_pieces || entry.unrolled.is_some() {
            let (operands, list) = (operands.collect(), self.plan.lists.len());
            self.plan.lists.push(operands);
            entry.unrolled.map_or(How::Choose { list }, |count| How::Unroll { list, count })
        } else {
            How::Compute([(); 4].map(|()| operands.next().map_or(Operand::Use(0), |(_, operand)| operand)))
        };
        Ok(())
    }

    /// The kernel's budget with an entry in it, but not yet that entry's loads, unless they wouldn't fit.
    fn charge(&self, this: Use, role: Role, entry: &Entry) -> Result<Budget, Reason> {
        let (graph, draft) = (self.graph, &self.plan.drafts[this.draft]);
        let (item, mut budget, mut new_accesses) = (&graph.items[this.item], draft.budget, 0);
        let mut new_bounds = SmallVec::<[Bound; 4]>::new();
        for Need { nth, map, guard } in &entry.needs {
            match &graph.edges(this.item)[*nth] {
                Edge::Constant(constant) => budget.scalar_bytes += constant.dtype.size(),
                Edge::Item { .. } => new_accesses += 1,
            }
            budget.tests += usize::from(!guard.is_empty());
            for bound in guard.iter().chain(&self.plan.maps[*map].guard) {
                new_bounds.extend((!draft.bounds.contains(bound) && !new_bounds.contains(bound)).then_some(*bound));
            }
        }
        // An operand was counted as a load, which now goes or becomes its store.
        budget.accesses = match role {
            Role::Operand => budget.accesses - 1,
            Role::StoredOperand => budget.accesses,
            Role::Result => budget.accesses + 1,
        };
        match item.action {
            Some(Action::Iota) => budget.accesses += 1,
            // A split reduction stores partial results.
            Some(Action::Reduce { op, .. }) => budget.accesses += 1 + usize::from(op.finds_position()),
            Some(Action::Lookup { kind, .. }) => budget.scalar_bytes += 2 * size_of::<usize>() * kind.tables(),
            _ => {}
        }
        budget.instructions += entry.unrolled.unwrap_or(0) * entry.needs.len()
            + 2 * (budget.tests - draft.budget.tests)
            + usize::from(matches!(role, Role::Result));
        if draft.outputs.is_empty() {
            return Ok(budget);
        }

        let rank = entry.domain.as_deref().unwrap_or(&draft.domain).extents.len();
        let at_most =
            Budget { accesses: budget.accesses + new_accesses, bounds: budget.bounds + new_bounds.len(), ..budget };
        if at_most.argument_bytes(rank) > self.target.device.max_argument_bytes {
            return Err(Reason::Arguments);
        }
        let is_cheap_to_store = || !item.is_broadcast() && !graph.is_free(this.item);
        if budget.is_too_long(true)
            || budget.is_too_long(false) && is_cheap_to_store()
            || !new_bounds.is_empty() && at_most.has_too_many_bounds()
        {
            return Err(Reason::Length);
        }
        let may_need_more = || graph.operands(this.item).any(|operand| graph.items[operand].action.is_some());
        if budget.has_enough_temporaries(self.target) && is_cheap_to_store() && may_need_more() {
            return Err(Reason::Temporaries);
        }
        Ok(budget)
    }

    #[inline]
    fn enter_elementwise(&mut self, this: Use) -> Result<Entry, Reason> {
        let item = &self.graph.items[this.item];
        let mut entry =
            Entry { domain: self.domain_for_repeats(this)?, span: this.span, needs: SmallVec::new(), unrolled: None };
        for nth in 0..self.graph.edges(this.item).len() {
            let mut need = self.need(this, nth, this.map, &item.node.layout, entry.domain.as_deref())?;
            if let Some(Action::Lookup { kind, table }) = item.action
                && nth < kind.tables()
            {
                let table = if nth == 0 { table } else { self.whole_table(&self.graph.edges(this.item)[nth]) };
                need.map = self.number(self.plan.maps[need.map].to_tables(table).ok_or(Reason::Piece)?);
            }
            entry.needs.push(need);
        }
        Ok(entry)
    }

    /// The axis by which the places that an edge sees, which run on from the first, reach all the rest of its node.
    fn whole_table(&self, edge: &Edge) -> IndexedAxis {
        let (item, starts) = self.graph.operand(edge).expect("a table is an array");
        IndexedAxis { length: self.graph.items[item].size + 1 - starts.footprint(), stride: 1 }
    }

    /// Sees whether a use may be computed for each of its repeats, and gives the domain for that if it is another.
    pub(super) fn domain_for_repeats(&self, this: Use) -> Result<Option<Box<Domain>>, Reason> {
        let (map, summary) = (&self.plan.maps[this.map], self.graph.items[this.item].summary);
        let (repeated, domain) = (this.span & !map.axes(), &self.plan.drafts[this.draft].domain);
        // Deciding here, above a reduction, lets what follows it be its epilogue if it is stored.
        if summary.row > 0 && (domain.is_ragged || !map.guard.is_empty()) {
            Err(Reason::Piece)
        } else if repeated == 0 {
            Ok(None)
        } else if summary.row > 0 {
            Ok(Some(self.with_repeats_as_row(domain, repeated, summary.row)?.into()))
        } else if repeated == domain.row
            || limits::repeats_cheaply(summary.cost, domain.size(repeated), domain.size(this.span))
        {
            Ok(None)
        } else {
            Err(Reason::CostlyBroadcast)
        }
    }

    /// A use's need for its nth operand, given the map into the row-major array to whose shape that broadcasts.
    #[inline]
    pub(super) fn need(
        &mut self,
        this: Use,
        nth: usize,
        mut map: usize,
        whole: &Layout,
        domain: Option<&Domain>,
    ) -> Result<Need, Reason> {
        let edge = &self.graph.edges(this.item)[nth];
        if let Some((_, layout)) = self.graph.operand(edge)
            && (matches!(edge, Edge::Item { view: Some(_), .. }) || !layout.shape.iter().eq(&whole.shape))
        {
            let domain = domain.unwrap_or(&self.plan.drafts[this.draft].domain);
            let layout = layout.broadcast_to(&whole.shape).expect("operands broadcast to their node");
            map = self.number(self.plan.maps[map].then(&layout, domain).ok_or(Reason::Reshape)?);
        }
        Ok(Need { nth, map, guard: Guard::new() })
    }
}
