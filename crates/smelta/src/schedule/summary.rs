//! Estimates of what each item of a graph takes to compute, if all that is pending beneath it is computed with it.

use smelta_core::{Layout, Lookup, Reduction};

use super::limits;
use super::regions;
use super::snapshot::{Edge, Graph};
use crate::graph::Action;

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// Instructions for one element.
    pub cost: u32,
    /// Nodes for one element.
    pub length: u32,
    /// Stored arrays that it reads without broadcasting.
    pub reads: u32,
    /// The elements of the largest input. Constants and counters have none.
    pub source: usize,
    /// The longest row that is folded for each element, or 0.
    pub row: usize,
    /// The item that it folds, if `row` isn't 0.
    pub folded: usize,
    /// Whether it is a reduction best unrolled, which makes it much like an element-wise node.
    pub unrolls: bool,
    /// Whether it is a join or an update whose pieces guards can choose among, which does the same.
    pub has_boxes: bool,
    /// Whether it is built on such a node, on a view that overlaps itself, or on a matrix product or a filter.
    pub has_guards: bool,
    pub has_windows: bool,
    pub has_product: bool,
    /// Whether it is built on values that were computed before and that no one holds any more.
    pub has_history: bool,
}

impl Summary {
    fn load(size: usize) -> Self {
        Self { source: size, length: 1, reads: 1, ..Self::default() }
    }

    /// Both, as operands of one node.
    fn and(self, other: Self) -> Self {
        let (row, folded) = (self.row, self.folded).max((other.row, other.folded));
        Self {
            cost: self.cost.saturating_add(other.cost),
            length: self.length.saturating_add(other.length).min(u32::MAX / 2),
            reads: self.reads.saturating_add(other.reads),
            source: self.source.max(other.source),
            row,
            folded,
            unrolls: false,
            has_boxes: false,
            has_guards: self.has_guards || other.has_guards,
            has_windows: self.has_windows || other.has_windows,
            has_product: self.has_product || other.has_product,
            has_history: self.has_history || other.has_history,
        }
    }

    fn then(self, cost: u32) -> Self {
        Self { cost: self.cost.saturating_add(cost), length: self.length.saturating_add(1), ..self }
    }
}

impl Graph {
    pub fn summarize(&self, index: usize) -> Summary {
        let (size, edges) = (self.items[index].size, self.edges(index));
        match self.items[index].action {
            Some(Action::Apply(op)) => self.summarize_operands(edges, size).then(op.cost()),
            Some(Action::Copy | Action::Iota) => self.summarize_operands(edges, size),
            Some(Action::Reduce { op, axes }) => self.summarize_reduction(index, op, axes),
            Some(Action::Join(ref regions) | Action::Update(ref regions)) => self.summarize_pieces(index, regions),
            Some(Action::Lookup { kind: kind @ Lookup::Dot(_), table }) => {
                Summary::load(size).then(limits::lookup_cost(kind, table.length, 0))
            }
            Some(Action::Lookup { kind, table }) => {
                let (item, starts) = self.operand(&edges[0]).expect("a table is an array");
                let reached = starts.footprint().saturating_mul(table.length);
                let cost =
                    limits::lookup_cost(kind, table.length, reached.saturating_mul(self.items[item].node.dtype.size()));
                // Whole slices may come from anywhere, so they don't repeat as a broadcast does.
                let source = if starts.footprint() > 1 { size } else { reached.min(size) };
                let table = Summary { reads: u32::from(reached >= size / 2), ..Summary::load(source) };
                self.summarize_operands(&edges[1..], size).and(table).then(cost)
            }
            Some(Action::Product | Action::Filter(_)) => Summary { has_product: true, ..Summary::load(size) },
            Some(Action::Compress) | None => Summary::load(size),
        }
    }

    fn summarize_reduction(&self, index: usize, op: Reduction, axes: u32) -> Summary {
        let (item, (folded, view)) = (&self.items[index], self.folded(index));
        let (operand, row) = (self.summarize_operands(self.edges(index), view.size()), view.size() / item.size);
        let runs = row / view.shape[axes.ilog2() as usize];
        // One that was computed and not stored was unrolled, and must round as it did then.
        let repeats_operands =
            limits::expands(view.size(), operand.source) || item.was_computed && item.rounds_by_order();
        let unrolls = (runs == 1 && repeats_operands || runs <= limits::MAX_RUNS_IN_WINDOW && operand.has_windows)
            && !op.finds_position()
            && operand.row == 0
            && limits::can_unroll(row, operand.length + 1, true);
        let operand = Summary { has_windows: false, ..operand };
        if unrolls {
            let times = |each: u32| each.saturating_add(1).saturating_mul(row as u32);
            let (cost, length) = (times(operand.cost), times(operand.length));
            Summary { cost, length, source: operand.source.min(item.size), unrolls, ..operand }
        } else {
            Summary { cost: u32::MAX, source: item.size, row, folded, ..operand }
        }
    }

    /// Each element comes from one piece, so it costs no more than the dearest.
    fn summarize_pieces(&self, index: usize, regions: &[Layout]) -> Summary {
        let item = &self.items[index];
        let is_box = |region| regions::as_box(region, &item.node.layout).is_some();
        let most = limits::MAX_PIECES + usize::from(self.base(index).is_some());
        if !(2..=most).contains(&regions.len()) || !regions.iter().all(is_box) {
            return Summary::load(item.size);
        }
        let mut total = Summary::default();
        for (region, edge) in regions.iter().zip(self.edges(index)) {
            let piece = self.summarize_operand(edge, region.size());
            // A reduction under a guard gets stored.
            let piece = if piece.row > 0 { Summary::load(region.size()) } else { piece };
            let (cost, reads) = (total.cost.max(piece.cost), total.reads.max(piece.reads));
            total = Summary { cost, reads, source: item.size.min(total.source + piece.source), ..total.and(piece) };
        }
        Summary { has_boxes: true, has_guards: true, ..total }
    }

    /// Adds up some operands that are read at `size` indices.
    fn summarize_operands(&self, edges: &[Edge], size: usize) -> Summary {
        let mut previous = None;
        let is_new = |edge: &&Edge| match edge {
            Edge::Item { item, view } => {
                previous.replace((*item, view.clone())).is_none_or(|last| last != (*item, view.clone()))
            }
            Edge::Constant(_) => false,
        };
        edges
            .iter()
            .filter(is_new)
            .map(|edge| self.summarize_operand(edge, size))
            .fold(Summary::default(), Summary::and)
    }

    pub fn summarize_operand(&self, edge: &Edge, size: usize) -> Summary {
        let Some((index, view)) = self.operand(edge) else { return Summary::default() };
        let (operand, (first, last)) = (&self.items[index], view.span());
        let has_windows = view.footprint() > (last - first) as usize + 1;
        let footprint = view.footprint().min((last - first) as usize + 1);
        let each = match operand.action {
            // What is costly beneath a broadcast or a window gets stored, so it counts as a small load.
            _ if footprint < size => {
                let has_guards = has_windows && operand.summary.has_guards;
                Summary { source: footprint, length: 1, has_windows, has_guards, ..Summary::default() }
            }
            None => Summary::load(size),
            Some(_) => Summary { source: operand.summary.source.min(size), ..operand.summary },
        };
        let has_history =
            operand.action.is_some() && !operand.is_held && (operand.summary.has_history || operand.was_computed);
        Summary { has_history, ..each }
    }
}
