//! Computing a node within the kernel that uses it.

use smallvec::SmallVec;
use smelta_core::{Layout, Reduction};

use super::{How, Operand, Planner, Use};
use crate::graph::Action;
use crate::schedule::Reason;
use crate::schedule::domain::{AxisSet, Domain, Map, members};
use crate::schedule::limits;
use crate::schedule::snapshot::Edge;

/// Where a node's operands are needed, if it is computed within a kernel.
struct Entry {
    /// The kernel's domain, if that has to change.
    domain: Option<Box<Domain>>,
    /// The map into the shape that the operands share.
    map: usize,
    span: AxisSet,
    /// The values that are folded by unrolling, if any.
    unrolled: Option<usize>,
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
        let graph = self.graph;
        let this = self.plan.uses[used];
        if self.plan.drafts[this.draft].is_product {
            return Err(Reason::Factor);
        }
        let (entry, shape) = match graph.items[this.item].action {
            Some(Action::Reduce { op, axes }) => {
                (self.enter_reduction(this, op, axes.into())?, &graph.folded(this.item).1.shape[..])
            }
            _ => (self.enter_elementwise(this)?, &graph.items[this.item].node.layout.shape[..]),
        };

        let edges = graph.edges(this.item);
        let mut maps = [entry.map; 3];
        let mut budget = self.plan.drafts[this.draft].budget;
        let mut new_accesses = 0;
        for (edge, map) in edges.iter().zip(&mut maps) {
            match edge {
                Edge::Constant(constant) => budget.scalar_bytes += constant.dtype.size(),
                Edge::Item { item, view } => {
                    new_accesses += 1;
                    let layout = view.as_deref().unwrap_or(&graph.items[*item].node.layout);
                    if view.is_some() || !layout.shape.iter().eq(shape.iter()) {
                        let domain = entry.domain.as_deref().unwrap_or(&self.plan.drafts[this.draft].domain);
                        let layout = layout.broadcast_to(shape).expect("operands broadcast to their node");
                        *map = self.number(self.plan.maps[*map].then(&layout, domain).ok_or(Reason::Reshape)?);
                    }
                }
            }
        }

        // An operand was counted as a load, which now goes or becomes its store.
        budget.accesses = own_accesses(&graph.items[this.item].action)
            + match role {
                Role::Operand => budget.accesses - 1,
                Role::StoredOperand => budget.accesses,
                Role::Result => budget.accesses + 1,
            };
        budget.instructions += entry.unrolled.unwrap_or(0) + usize::from(matches!(role, Role::Result));
        let draft = &mut self.plan.drafts[this.draft];
        if !draft.outputs.is_empty() {
            let rank = entry.domain.as_deref().unwrap_or(&draft.domain).extents.len();
            let at_most = limits::Budget { accesses: budget.accesses + new_accesses, ..budget };
            if at_most.argument_bytes(rank) > self.target.device.max_argument_bytes {
                return Err(Reason::Arguments);
            }
            let is_cheap_to_store = || !graph.items[this.item].is_broadcast() && !graph.is_free(this.item);
            if budget.is_too_long(true) || budget.is_too_long(false) && is_cheap_to_store() {
                return Err(Reason::Length);
            }
            let may_need_more = || graph.operands(this.item).any(|operand| graph.items[operand].action.is_some());
            if budget.has_enough_temporaries(self.target) && is_cheap_to_store() && may_need_more() {
                return Err(Reason::Temporaries);
            }
        }

        draft.budget = budget;
        draft.computed.push(used);
        if let Some(domain) = entry.domain {
            draft.domain = *domain;
        }
        let mut operands = [0, 1, 2].map(|nth| Operand::Constant { item: this.item as u32, nth });
        for ((operand, edge), map) in operands.iter_mut().zip(edges).zip(maps) {
            if let Edge::Item { item, .. } = *edge {
                *operand = self.add_use(item, this.draft, map, entry.span);
            }
        }
        self.plan.uses[used].how = entry.unrolled.map_or(How::Compute(operands), |n| How::Unroll(operands[0], n));
        Ok(())
    }

    #[inline]
    fn enter_elementwise(&self, this: Use) -> Result<Entry, Reason> {
        let (map, summary) = (&self.plan.maps[this.map], self.graph.items[this.item].summary);
        let mut entry = Entry { domain: None, map: this.map, span: this.span, unrolled: None };
        let repeated = this.span & !map.axes();
        let domain = &self.plan.drafts[this.draft].domain;
        if repeated == 0 {
            // It is computed once for each use of an element.
        } else if summary.row > 0 {
            // Deciding here, above the reduction, lets what follows it be its epilogue if it is stored.
            entry.domain = Some(self.with_repeats_as_row(domain, repeated, summary.row)?.into());
        } else if repeated != domain.row
            && !limits::repeats_cheaply(summary.cost, domain.size(repeated), domain.size(this.span))
        {
            return Err(Reason::CostlyBroadcast);
        }
        Ok(entry)
    }

    /// The domain in which a reduction over `row` elements can be broadcast back along the axes `repeated`.
    fn with_repeats_as_row(&self, domain: &Domain, repeated: AxisSet, row: usize) -> Result<Domain, Reason> {
        let domain = if domain.row == 0 { domain.with_row(repeated) } else { domain.clone() };
        if domain.row != repeated || domain.size(repeated) != row || domain.seams.axes() & repeated != 0 {
            return Err(Reason::OtherAxes);
        }
        let rows = domain.size(domain.axes() & !repeated);
        self.target.keeps_rows_whole(rows, row, domain.row_is_last).then_some(domain).ok_or(Reason::LongRow)
    }

    fn enter_reduction(&mut self, this: Use, op: Reduction, axes: AxisSet) -> Result<Entry, Reason> {
        let (operand, view) = self.graph.folded(this.item);
        let mut starts = Layout::contiguous(&view.shape);
        let row: SmallVec<[_; 4]> = members(axes).map(|axis| (starts.shape[axis], starts.strides[axis])).collect();
        members(axes).for_each(|axis| starts.shape[axis] = 1);

        let (map, domain) = (&self.plan.maps[this.map], &self.plan.drafts[this.draft].domain);
        if map.is_unrolled() {
            return Err(Reason::OtherAxes);
        }
        let start = map.then(&starts, domain).ok_or(Reason::Reshape)?;
        let repeated = this.span & !map.axes();
        let unrolls = self.graph.items[this.item].summary.unrolls;
        let prefers_unrolling = unrolls && domain.size(repeated) <= 4;
        if unrolls && !prefers_unrolling && self.needs_one_order(this.item) {
            return Err(Reason::Rounding);
        }
        let obstacle = match self.with_row(domain, map, repeated, &row) {
            Ok(domain) if !prefers_unrolling => {
                let map = self.number(start.along_row(&domain, row.iter().map(|&(_, stride)| stride)));
                return Ok(Entry { span: domain.axes(), domain: Some(domain.into()), map, unrolled: None });
            }
            outcome => outcome.err().unwrap_or(Reason::OtherAxes),
        };

        let operand = self.graph.items[operand].summary;
        let can_unroll = repeated == 0
            && row.len() == 1
            && !op.finds_position()
            && operand.row == 0
            && limits::can_unroll(row[0].0, operand.length + 1, false);
        if !(prefers_unrolling || can_unroll) {
            return Err(obstacle);
        }
        Ok(Entry { domain: None, map: self.number(start.unrolled(row[0])), span: this.span, unrolled: Some(row[0].0) })
    }

    /// The domain whose row is that of a reduction, given as extents and strides, which is used through `map`.
    fn with_row(
        &self,
        domain: &Domain,
        map: &Map,
        repeated: AxisSet,
        row: &[(usize, isize)],
    ) -> Result<Domain, Reason> {
        let extents = || row.iter().map(|&(extent, _)| extent);
        let is_last = row.last().is_some_and(|&(_, stride)| stride == 1);
        let domain = match (repeated, domain.row) {
            (0, 0) => domain.extended(extents(), is_last),
            // A sibling that runs the other way through memory is better off in its own kernel.
            (0, _) if domain.row_is_last != is_last => return Err(Reason::OtherAxes),
            (0, _) => domain.clone(),
            _ => self.with_repeats_as_row(domain, repeated, extents().product())?,
        };
        let fits = map.axes() == domain.axes() & !domain.row
            && members(domain.row).map(|axis| domain.extents[axis]).eq(extents());
        fits.then_some(domain).ok_or(Reason::OtherAxes)
    }
}

/// The accesses that an action takes besides its operands': a counter's, or those of a split reduction's partial results.
fn own_accesses(action: &Option<Action>) -> usize {
    match action {
        Some(Action::Iota) => 1,
        Some(Action::Reduce { op, .. }) => 1 + usize::from(op.finds_position()),
        _ => 0,
    }
}
