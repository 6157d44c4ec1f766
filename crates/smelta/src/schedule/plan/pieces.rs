//! Reading a joined array from its pieces, so that it is never put together.
//!
//! The kernel's domain is cut where one piece gives way to the next. Within each box that this leaves, the joined
//! array is an ordinary load, so the same program runs on every box.

use rustc_hash::FxHashMap;
use smelta_core::Layout;

use super::{How, Operand, Planner, Use};
use crate::graph::Action;
use crate::schedule::domain::{Map, Seams};
use crate::schedule::limits;

/// The loads that stand for one use of a joined array.
pub(in crate::schedule) struct Pieces {
    /// The domain's axis along which they follow each other.
    pub axis: usize,
    /// Each one's first index along that axis, in rising order, and its use. The map of that holds only from there to the next.
    pub loads: Vec<(isize, usize)>,
}

/// An array that is made of others, end to end along one axis.
struct Join {
    axis: usize,
    pieces: Vec<Piece>,
}

struct Piece {
    item: usize,
    start: usize,
    length: usize,
    /// Its positions at the joined array's indices, as if it went on in both directions.
    layout: Layout,
}

impl Planner<'_> {
    /// Has every use of an assembled item load the pieces in its place, or changes nothing and says so.
    pub(super) fn read_in_pieces(&mut self, item: usize, regions: &[Layout], uses: &[usize]) -> bool {
        let Some(join) = self.join(item, regions).filter(|join| self.saves_a_pass(item, join)) else { return false };
        let mut seams = FxHashMap::default();
        let divide = |&used: &usize| self.divide(self.plan.uses[used], &join, &mut seams);
        let Some(divided) = uses.iter().map(divide).collect::<Option<Vec<_>>>() else { return false };

        seams.into_iter().for_each(|(draft, seams)| self.plan.drafts[draft].domain.seams = seams);
        for (&used, (axis, maps)) in uses.iter().zip(divided) {
            let Use { draft, span, .. } = self.plan.uses[used];
            // A box loads just one of them.
            let budget = self.plan.drafts[draft].budget;
            let load = |(piece, (start, map)): (&Piece, (isize, Map))| {
                self.is_piece[piece.item] = true;
                let map = self.number(map);
                let Operand::Use(load) = self.add_use(piece.item, draft, map, span) else {
                    unreachable!("it is a use")
                };
                (start, load as usize)
            };
            let loads = join.pieces.iter().zip(maps).map(load).collect();
            self.plan.drafts[draft].budget = budget;
            self.plan.uses[used].how = How::Pieces(self.plan.pieces.len());
            self.plan.pieces.push(Pieces { axis, loads });
        }
        true
    }

    /// An assembled item as a join, if it is one.
    fn join(&self, item: usize, regions: &[Layout]) -> Option<Join> {
        let whole = &self.graph.items[item].node.layout;
        let axis = regions[0].shape.iter().zip(&whole.shape).position(|(part, all)| part != all)?;
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (region, edge) in regions.iter().zip(self.graph.edges(item)) {
            let (length, mut next) = (*region.shape.get(axis)?, whole.clone());
            next.narrow(axis, start, length, 1);
            let (item, layout) = self.graph.operand(edge).filter(|_| next == *region)?;
            let mut layout = Layout { shape: whole.shape.clone(), ..layout.broadcast_to(&region.shape)? };
            layout.offset -= start as isize * layout.strides[axis];
            pieces.push(Piece { item, start, length, layout });
            start += length;
        }
        (start == whole.shape[axis]).then_some(Join { axis, pieces })
    }

    /// Whether the pieces are long runs of memory that is there anyway. Those that aren't are better computed into place.
    fn saves_a_pass(&self, item: usize, Join { axis, pieces }: &Join) -> bool {
        let whole = &self.graph.items[item];
        let is_there = |piece: &Piece| {
            let (source, edges) =
                (&self.graph.items[piece.item], pieces.iter().filter(|other| other.item == piece.item));
            let is_shared = source.is_held || source.users > edges.count();
            source.action.is_none() || source.size <= whole.size / if is_shared { 1 } else { 16 }
        };
        let runs = pieces.iter().map(|piece| piece.length * whole.node.layout.strides[*axis] as usize);
        limits::are_long_runs(runs) && pieces.iter().all(is_there)
    }

    /// The axis of a use's domain that runs along the join, and each piece's start and map. It adds the cuts to `seams`.
    fn divide(
        &self,
        this: Use,
        join: &Join,
        seams: &mut FxHashMap<usize, Seams>,
    ) -> Option<(usize, Vec<(isize, Map)>)> {
        let (draft, map) = (&self.plan.drafts[this.draft], &self.plan.maps[this.map]);
        // An assignment writes in place, so it must succeed or fail in one launch.
        let is_assigned = |item: usize| {
            self.graph.items[item].is_root && matches!(self.graph.items[item].action, Some(Action::Assemble(_)))
        };
        if draft.is_product || map.is_unrolled() || draft.outputs.iter().any(|output| is_assigned(output.item)) {
            return None;
        }
        let mut coordinate = self.graph.items[this.item].node.layout.clone();
        coordinate.strides.iter_mut().enumerate().for_each(|(axis, stride)| *stride = (axis == join.axis).into());
        let along = map.then(&coordinate, &draft.domain)?;
        let (moves, axis) = (along.axes(), along.axes().trailing_zeros() as usize);
        if moves.count_ones() != 1 || along.stride(axis) != 1 || moves & draft.domain.row != 0 {
            return None;
        }

        let locate =
            |piece: &Piece| Some((piece.start as isize - along.offset, map.then(&piece.layout, &draft.domain)?));
        let maps: Vec<_> = join.pieces.iter().map(locate).collect::<Option<_>>()?;
        let seams = seams.entry(this.draft).or_insert_with(|| draft.domain.seams.clone());
        let within = 1..draft.domain.extents[axis] as isize;
        maps.iter().filter(|(start, _)| within.contains(start)).for_each(|&(start, _)| seams.add(axis, start as usize));
        let (extent, inner) = (draft.domain.extents[axis], draft.domain.extents[axis + 1..].iter().product::<usize>());
        let is_worth_it = limits::are_long_runs(seams.lengths(axis, extent).map(|length| length * inner))
            && self.target.affords_boxes(seams.count_boxes(), draft.domain.size(map.axes()));
        is_worth_it.then_some((axis, maps))
    }
}
