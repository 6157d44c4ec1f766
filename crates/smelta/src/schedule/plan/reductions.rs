//! Fitting a reduction into the kernel that uses it: as that kernel's row, or unrolled.

use smallvec::{SmallVec, smallvec};
use smelta_core::{Layout, Reduction};

use super::inline::Entry;
use super::{Planner, Use};
use crate::schedule::Reason;
use crate::schedule::domain::{AxisSet, Domain, Map, members};
use crate::schedule::limits::{self, Budget};

impl Planner<'_> {
    pub(super) fn enter_reduction(&mut self, this: Use, op: Reduction, axes: AxisSet) -> Result<Entry, Reason> {
        let (graph, (operand, view)) = (self.graph, self.graph.folded(this.item));
        let whole = Layout::contiguous(&view.shape);
        let row: SmallVec<[_; 4]> = members(axes).map(|axis| (whole.shape[axis], whole.strides[axis])).collect();
        let mut starts = whole.clone();
        members(axes).for_each(|axis| starts.shape[axis] = 1);

        let (map, domain) = (&self.plan.maps[this.map], &self.plan.drafts[this.draft].domain);
        if map.is_unrolled() {
            return Err(Reason::OtherAxes);
        }
        let start = map.then(&starts, domain).ok_or(Reason::Reshape)?;
        let (repeated, summary) = (this.span & !map.axes(), graph.items[this.item].summary);
        let length = view.size() / graph.items[this.item].size;
        let runs = length / row[row.len() - 1].0;
        let prefers_unrolling =
            summary.unrolls && domain.size(repeated) <= 4 && (runs == 1 || self.has_room(this, 2 * runs));
        if summary.unrolls && !prefers_unrolling && runs == 1 && self.needs_one_order(this.item) {
            return Err(Reason::Rounding);
        }
        let obstacle = match self.with_row(domain, map, repeated, &row) {
            Ok(domain) if !prefers_unrolling => {
                let map = self.number(start.along_row(&domain, row.iter().map(|&(_, stride)| stride)));
                let needs = smallvec![self.need(this, 0, map, &whole, Some(&domain))?];
                return Ok(Entry { span: domain.axes(), domain: Some(domain.into()), needs, unrolled: None });
            }
            outcome => outcome.err().unwrap_or(Reason::OtherAxes),
        };

        let operand = graph.items[operand].summary;
        let can_unroll = repeated == 0
            && runs == 1
            && !op.finds_position()
            && operand.row == 0
            && limits::can_unroll(length, operand.length + 1, false);
        if !(prefers_unrolling || can_unroll) {
            return Err(obstacle);
        }
        // A guard can't follow an unrolled axis, so over a join each place of a window gets a use of its own.
        let folded = graph.summarize_operand(&graph.edges(this.item)[0], view.size());
        let is_spelled_out = folded.has_windows
            && folded.has_guards
            && length <= limits::MAX_GUARDED_WINDOW
            && self.has_room(this, 2 * length);
        let (outer, inner) =
            if is_spelled_out { (&row[..], (1, 0)) } else { (&row[..row.len() - 1], row[row.len() - 1]) };
        let distances = outer.iter().fold(vec![0], |distances, &(extent, stride)| {
            distances.iter().flat_map(|distance| (0..extent as isize).map(move |nth| distance + nth * stride)).collect()
        });
        let need = |distance| {
            let map = self.number(start.unrolled(distance, inner));
            self.need(this, 0, map, &whole, None)
        };
        let needs = distances.into_iter().map(need).collect::<Result<_, _>>()?;
        Ok(Entry { domain: None, span: this.span, needs, unrolled: Some(inner.0) })
    }

    /// Whether the arguments of a use's kernel have room for so many more accesses.
    fn has_room(&self, this: Use, accesses: usize) -> bool {
        let draft = &self.plan.drafts[this.draft];
        let budget = Budget { accesses: draft.budget.accesses + accesses + 2, ..draft.budget };
        budget.argument_bytes(draft.domain.extents.len()) <= self.target.device.max_argument_bytes
    }

    /// The domain in which a reduction over `row` elements can be broadcast back along the axes `repeated`.
    pub(super) fn with_repeats_as_row(&self, domain: &Domain, repeated: AxisSet, row: usize) -> Result<Domain, Reason> {
        let domain = if domain.row == 0 { domain.with_row(repeated) } else { domain.clone() };
        if domain.row != repeated || domain.size(repeated) != row {
            return Err(Reason::OtherAxes);
        }
        let rows = domain.size(domain.axes() & !repeated);
        self.target.keeps_rows_whole(rows, row, domain.row_is_last).then_some(domain).ok_or(Reason::LongRow)
    }

    /// The domain whose row is that of a reduction, given as extents and strides, which is used through `map`.
    fn with_row(
        &self,
        domain: &Domain,
        map: &Map,
        repeated: AxisSet,
        row: &[(usize, isize)],
    ) -> Result<Domain, Reason> {
        if domain.is_ragged || !map.guard.is_empty() {
            return Err(Reason::Piece);
        }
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
