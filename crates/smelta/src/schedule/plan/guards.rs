//! Computing a join or an update within a kernel: each piece is needed under a guard, and the index picks among them.

use std::ops::Range;

use smallvec::SmallVec;
use smelta_core::{Bound, Guard, Layout, Ranges};

use super::inline::{Entry, Need};
use super::{Draft, Planner, Use};
use crate::schedule::domain::{Domain, Map};
use crate::schedule::{Reason, limits, regions};

impl Planner<'_> {
    pub(super) fn enter_pieces(&mut self, this: Use, regions: &[Layout]) -> Result<Entry, Reason> {
        self.domain_for_repeats(this)?;
        let (graph, whole) = (self.graph, &self.graph.items[this.item].node.layout);
        let (map, domain) = (self.plan.maps[this.map].clone(), self.plan.drafts[this.draft].domain.clone());
        let mut needs = SmallVec::<[Need; 3]>::new();
        for (nth, (region, edge)) in regions.iter().zip(graph.edges(this.item)).enumerate() {
            let ranges = regions::as_box(region, whole).expect("its summary says that the regions are boxes");
            let Some(confined) = confined(&map, &ranges, whole, &domain)? else { continue };
            let mut guard: Guard = confined.guard.iter().copied().filter(|bound| !map.guard.contains(bound)).collect();
            if guard.is_empty() {
                needs.clear();
            }
            if needs.is_empty() {
                guard.clear();
            }
            let piece = graph
                .operand(edge)
                .map(|(_, piece)| piece.broadcast_to(&region.shape).expect("a piece fits its region"));
            let map = match piece {
                Some(piece) => self
                    .number(confined.then(&regions::extended(&piece, &ranges, whole), &domain).ok_or(Reason::Reshape)?),
                None => this.map,
            };
            needs.push(Need { nth, map, guard });
        }
        Ok(Entry { domain: None, span: this.span, needs, unrolled: None })
    }

    /// Whether a join that is stored is better made by one kernel with guards than by one for each piece.
    pub(super) fn joins_in_one_kernel(&self, item: usize, regions: &[Layout]) -> bool {
        let pieces = regions.iter().zip(self.graph.edges(item));
        let mut pieces = pieces.map(|(region, edge)| self.graph.summarize_operand(edge, region.size()));
        let item = &self.graph.items[item];
        item.summary.has_boxes
            && limits::joins_in_one_kernel(
                pieces.clone().map(|piece| piece.cost).fold(0, u32::saturating_add),
                item.size,
            )
            && pieces.all(|piece| piece.row == 0 && !piece.has_product)
    }
}

impl Draft {
    pub(super) fn add_bounds(&mut self, bounds: &[Bound]) {
        for bound in bounds {
            self.bounds.extend((!self.bounds.contains(bound)).then_some(*bound));
        }
        self.budget.bounds = self.bounds.len();
    }
}

/// A map into a row-major array, confined to the indices at which it reaches a box, if there are any.
fn confined(map: &Map, ranges: &Ranges, whole: &Layout, domain: &Domain) -> Result<Option<Map>, Reason> {
    let mut confined = map.clone();
    for (own, range) in ranges.iter().enumerate().filter(|(own, range)| range.len() < whole.shape[*own]) {
        let mut coordinate = whole.clone();
        coordinate.strides.iter_mut().enumerate().for_each(|(axis, stride)| *stride = (axis == own).into());
        let along = map.then(&coordinate, domain).ok_or(Reason::Reshape)?;
        let (first, last) = along.positions(domain).span();
        let range = range.start as isize..range.end as isize;
        if last < range.start || range.end <= first {
            return Ok(None);
        }
        if range.contains(&first) && range.contains(&last) {
            continue;
        }
        if along.moving_axes().count_ones() != 1 || along.is_unrolled() {
            return Err(Reason::Joined);
        }
        let axis = along.moving_axes().trailing_zeros() as usize;
        let (within, before) = (indices_within(range, along.offset, along.stride(axis)), confined.range(axis, domain));
        let (start, end) = (within.start.max(before.start as isize), within.end.min(before.end as isize));
        if start >= end {
            return Ok(None);
        }
        confined.confine(axis, start as usize..end as usize, domain);
    }
    Ok(Some(confined))
}

/// The indices at which `offset + index × stride` is within a range.
fn indices_within(Range { start, end }: Range<isize>, offset: isize, stride: isize) -> Range<isize> {
    let (least, most) =
        if stride > 0 { (start - offset, end - 1 - offset) } else { (offset - (end - 1), offset - start) };
    -(-least).div_euclid(stride.abs())..most.div_euclid(stride.abs()) + 1
}
