//! Updates: written into the buffer of their base, or rebuilt whole like a join.

use smelta_core::{IndexedAxis, Layout, overlap};

use super::{How, Plan, Planner, Slot};
use crate::graph::Action;
use crate::schedule::Reason;
use crate::schedule::domain::{Domain, Map};

impl Planner<'_> {
    /// Whether an update is better computed whole, by guards, than written into its base.
    pub(super) fn is_better_rebuilt(&self, index: usize) -> bool {
        let (graph, item) = (self.graph, &self.graph.items[index]);
        let (Some(Action::Update(regions)), Some(number)) = (&item.action, graph.base(index)) else { return false };
        if self.root_reason == Reason::Lent || !self.target.fuse || !self.joins_cheaply(index, regions) {
            return false;
        }
        let base = &graph.items[number];
        let is_only_for_this = base.users == 1
            && !base.is_held
            && matches!(
                base.action,
                Some(Action::Apply(_) | Action::Copy | Action::Iota | Action::Lookup { .. } | Action::Join(_))
            );
        graph.is_free(number)
            || is_only_for_this
            || self.overlapping.contains(&index) && graph.is_mostly_new(index)
            || !graph.may_overwrite(index)
    }

    /// Whether guards can choose among an update's pieces, and none of them would have to be stored for that.
    fn joins_cheaply(&self, item: usize, regions: &[Layout]) -> bool {
        let mut pieces = regions.iter().zip(self.graph.edges(item));
        self.graph.items[item].summary.has_boxes
            && pieces.all(|(region, edge)| {
                let piece = self.graph.summarize_operand(edge, region.size());
                piece.row == 0 && !piece.has_product
            })
    }

    /// Gives an update a draft that writes all its regions, so that it succeeds or fails in one launch.
    pub(super) fn update(&mut self, item: usize, regions: &[Layout], slot: Slot, reason: Reason) {
        let (draft, base) = (self.new_draft(Domain::around(regions[1..].iter()), slot), self.graph.base(item));
        self.plan.drafts[draft].base = base;
        for (nth, region) in regions.iter().enumerate().skip(1) {
            self.store_piece(draft, (item, nth), region, reason);
        }
        if self.overlapping.contains(&item) {
            self.graph.operands(item).for_each(|operand| self.kept_apart[operand] = Some(Reason::Overlap));
        }
        // A use that reaches nothing has the base stored first.
        let nothing = Map::of(&Layout::contiguous(&[])).to_tables(IndexedAxis { length: 0, stride: 0 });
        let (base, map) = (base.expect("an update has a base"), self.number(nothing.expect("it has no guard")));
        self.kept_apart[base] = Some(Reason::Assigned);
        self.add_use(base, draft, map, 0, true);
    }
}

/// The updates whose kernels would read elements of the base that they write at other indices.
pub(super) fn overlapping(plan: &Plan) -> Vec<usize> {
    let mut found = Vec::new();
    for used in plan.uses.iter().filter(|used| matches!(used.how, How::Load)) {
        let draft = &plan.drafts[used.draft];
        if draft.base != Some(used.item) {
            continue;
        }
        let (update, load) = (draft.outputs[0].item, &plan.maps[used.map]);
        let mut reached = load.positions(&draft.domain);
        reached.shape.extend(load.table.map(|table| table.length));
        reached.strides.extend(load.table.map(|table| table.stride));
        let mut stores =
            draft.outputs.iter().filter(|output| output.item == update).map(|output| &plan.maps[output.map]);
        if stores
            .any(|store| (store != load || draft.domain.row != 0) && overlap(&reached, &store.positions(&draft.domain)))
        {
            found.push(update);
        }
    }
    found
}
