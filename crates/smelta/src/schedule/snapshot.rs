//! A still copy of the pending graph, with what the planner needs to know of each node.

use std::cell::Cell;
use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smelta_core::{Class, Layout};

use super::summary::Summary;
use super::{limits, spare};
use crate::graph::{Action, Constant, Node, Source};

pub(super) struct Graph {
    pub items: Vec<Item>,
    edges: Vec<Edge>,
    /// Once it is analysed: the pending items, each before its operands.
    pub order: Vec<usize>,
}

pub(super) struct Item {
    pub node: Arc<Node>,
    pub size: usize,
    /// How to compute it, unless it is stored.
    pub action: Option<Action>,
    edges: Range<usize>,
    /// The edges that lead to it.
    pub users: usize,
    pub is_root: bool,
    /// Whether anything outside this graph holds it.
    pub is_held: bool,
    pub was_computed: bool,
    pub summary: Summary,
}

pub(super) enum Edge {
    Item { item: usize, view: Option<Arc<Layout>> },
    Constant(Constant),
}

thread_local! {
    static ITEMS: Cell<Vec<Item>> = const { Cell::new(Vec::new()) };
    static EDGES: Cell<Vec<Edge>> = const { Cell::new(Vec::new()) };
}

impl Drop for Graph {
    fn drop(&mut self) {
        spare::give_back(&ITEMS, std::mem::take(&mut self.items));
        spare::give_back(&EDGES, std::mem::take(&mut self.edges));
    }
}

const FEW_SHARED: usize = 8;

/// Numbers the nodes in the order in which they are met.
#[derive(Default)]
struct Numbering {
    count: usize,
    /// The first few nodes that have several holders, which are quicker to search than to hash, and the rest.
    first_shared: SmallVec<[(*const Node, usize); FEW_SHARED]>,
    shared: FxHashMap<*const Node, usize>,
    /// The numbered nodes that have no item yet.
    found: SmallVec<[Arc<Node>; 8]>,
}

impl Numbering {
    fn of(&mut self, node: &Arc<Node>) -> usize {
        // A node with one holder is met only once.
        if Arc::strong_count(node) == 1 { self.add(node) } else { self.shared(node) }
    }

    fn shared(&mut self, node: &Arc<Node>) -> usize {
        if let Some(&(_, number)) = self.first_shared.iter().find(|(other, _)| *other == Arc::as_ptr(node)) {
            return number;
        }
        if self.first_shared.len() < FEW_SHARED {
            self.first_shared.push((Arc::as_ptr(node), self.count));
            return self.add(node);
        }
        let number = *self.shared.entry(Arc::as_ptr(node)).or_insert(self.count);
        if number == self.count { self.add(node) } else { number }
    }

    fn add(&mut self, node: &Arc<Node>) -> usize {
        self.found.push(node.clone());
        self.count += 1;
        self.count - 1
    }

    fn add_found_to(&mut self, items: &mut Vec<Item>) {
        if !self.found.is_empty() {
            items.extend(self.found.drain(..).map(Item::new));
        }
    }
}

impl Graph {
    pub fn snapshot(roots: &[&Arc<Node>]) -> Self {
        let (mut items, mut edges) = (spare::take(&ITEMS), spare::take(&EDGES));
        let mut numbering = Numbering::default();
        roots.iter().filter(|root| root.is_pending()).for_each(|root| _ = numbering.shared(root));
        numbering.add_found_to(&mut items);
        items.iter_mut().for_each(|root| root.is_root = true);

        let mut next = 0;
        while let Some(item) = items.get_mut(next) {
            item.edges.start = edges.len();
            if let Some(recipe) = &*item.node.recipe() {
                item.action = Some(recipe.action.clone());
                for source in &recipe.sources {
                    match source {
                        Source::Constant(constant) => edges.push(Edge::Constant(*constant)),
                        Source::Array(array) => {
                            edges.push(Edge::Item { item: numbering.of(&array.node), view: array.view.clone() });
                        }
                    }
                }
            }
            item.edges.end = edges.len();
            numbering.add_found_to(&mut items);
            next += 1;
        }
        for edge in &edges {
            if let Edge::Item { item, .. } = *edge {
                items[item].users += 1;
            }
        }
        for item in &mut items {
            item.is_held = item.is_root || item.has_other_holders();
            item.was_computed = item.node.was_computed.load(Relaxed);
        }
        Self { items, edges, order: Vec::new() }
    }

    /// Writes all that a plan depends on: everything but the buffers and the values of constants.
    pub fn describe(&self, key: &mut impl Hasher) {
        for (number, item) in self.items.iter().enumerate() {
            let flags = [item.is_root, item.is_held, item.was_computed]
                .iter()
                .fold(0, |flags, &flag| flags << 1 | usize::from(flag));
            let summary = item.edges.len() << 24 | (item.node.dtype as usize) << 8 | flags << 1;
            if let Some(Action::Apply(op)) = item.action {
                // Its shape follows from its operands'.
                key.write_usize(summary | usize::from(op.number()) << 16 | 1);
            } else {
                (summary, &item.action, &item.node.layout.shape).hash(key);
            }
            for edge in self.edges(number) {
                match edge {
                    Edge::Constant(constant) => key.write_usize((constant.dtype as usize) << 2),
                    Edge::Item { item, view: None } => key.write_usize(item << 2 | 1),
                    Edge::Item { item, view: Some(view) } => (item << 2 | 2, view).hash(key),
                }
            }
        }
    }

    /// Fills in the order and the summaries.
    pub fn analyse(&mut self) {
        self.sort();
        for position in (0..self.order.len()).rev() {
            let item = self.order[position];
            self.items[item].summary = self.summarize(item);
        }
    }

    /// The longest chain of pending items.
    pub fn depth(mut self) -> u32 {
        self.sort();
        let mut depths = vec![0; self.items.len()];
        for &item in self.order.iter().rev() {
            depths[item] = 1 + self.operands(item).map(|operand| depths[operand]).max().unwrap_or(0);
        }
        depths.into_iter().max().unwrap_or(0)
    }

    fn sort(&mut self) {
        let mut waiting: Vec<_> = self.items.iter().map(|item| item.users).collect();
        let mut ready: Vec<_> = (0..self.items.len()).rev().filter(|&item| waiting[item] == 0).collect();
        while let Some(item) = ready.pop() {
            if self.items[item].action.is_some() {
                self.order.push(item);
            }
            let first_new = ready.len();
            for operand in self.operands(item) {
                waiting[operand] -= 1;
                if waiting[operand] == 0 {
                    ready.push(operand);
                }
            }
            // Side branches come before the spine, so that the spine knows what they have cost its kernel.
            if ready.len() > first_new + 1 {
                ready[first_new..].sort_by_key(|&operand| Reverse(self.items[operand].depth()));
            }
        }
    }

    /// The items that an item reads, once for each edge.
    pub fn operands(&self, item: usize) -> impl Iterator<Item = usize> {
        self.edges(item).iter().filter_map(|edge| if let Edge::Item { item, .. } = edge { Some(*item) } else { None })
    }

    pub fn edges(&self, item: usize) -> &[Edge] {
        &self.edges[self.items[item].edges.clone()]
    }

    /// The number in the whole graph of an item's nth edge.
    pub fn edge_number(&self, item: usize, nth: usize) -> usize {
        self.items[item].edges.start + nth
    }

    /// The constant on the edge with that number.
    pub fn constant(&self, edge: usize) -> &Constant {
        let Edge::Constant(constant) = &self.edges[edge] else { unreachable!("a plan names only constant edges") };
        constant
    }

    /// The item that an edge leads to, and how it is seen from there.
    pub fn operand<'a>(&'a self, edge: &'a Edge) -> Option<(usize, &'a Layout)> {
        let Edge::Item { item, view } = edge else { return None };
        Some((*item, view.as_deref().unwrap_or(&self.items[*item].node.layout)))
    }

    /// The operand of a reduction, and how it is seen.
    pub fn folded(&self, item: usize) -> (usize, &Layout) {
        self.operand(&self.edges(item)[0]).expect("a reduction folds an array")
    }

    /// The most elements in any node or view.
    pub fn largest_size(&self) -> usize {
        let views = self.edges.iter().filter_map(|edge| self.operand(edge)).map(|(_, view)| view.size());
        views.chain(self.items.iter().map(|item| item.size)).max().unwrap_or(0)
    }

    /// The base of an update.
    pub fn base(&self, item: usize) -> Option<usize> {
        self.operands(item).next().filter(|_| matches!(self.items[item].action, Some(Action::Update(_))))
    }

    /// Whether an item is an update whose base is stored.
    pub fn is_in_place(&self, item: usize) -> bool {
        self.base(item).is_some_and(|base| self.items[base].action.is_none())
    }

    /// Whether an item is an update that replaces over half of its base, so that making it anew costs little more.
    pub fn is_mostly_new(&self, item: usize) -> bool {
        let Item { action, size, .. } = &self.items[item];
        matches!(action, Some(Action::Update(regions)) if 2 * regions[1..].iter().map(Layout::size).sum::<usize>() > *size)
    }

    /// Whether nothing that is held needs an update's base, other than through the update.
    pub fn may_overwrite(&self, update: usize) -> bool {
        let mut is_needed: SmallVec<[_; 64]> = self.items.iter().map(|item| item.is_held).collect();
        let mut found: SmallVec<[_; 16]> = (0..self.items.len()).filter(|&item| is_needed[item]).collect();
        while let Some(item) = found.pop() {
            let operands = self.operands(item).filter(|_| item != update);
            found.extend(operands.filter(|&operand| !std::mem::replace(&mut is_needed[operand], true)));
        }
        self.base(update).is_some_and(|base| !is_needed[base])
    }

    /// Whether an item is a constant or a counter, which costs nothing to compute again.
    pub fn is_free(&self, item: usize) -> bool {
        matches!(self.items[item].action, Some(Action::Copy | Action::Iota))
            && self.edges(item).iter().all(|edge| matches!(edge, Edge::Constant(..)))
    }

    /// Notes on each pending node that it has been computed once, and lets go of them all.
    pub fn mark_computed(self) {
        for item in (0..self.items.len()).filter(|&item| self.items[item].action.is_some() && !self.is_free(item)) {
            self.items[item].node.was_computed.store(true, Relaxed);
        }
    }
}

impl Item {
    fn new(node: Arc<Node>) -> Self {
        let (size, summary) = (node.layout.size(), Summary::default());
        Self {
            node,
            size,
            action: None,
            edges: 0..0,
            users: 0,
            is_root: false,
            is_held: false,
            was_computed: false,
            summary,
        }
    }

    /// Whether anything but the graph's nodes, and the graph itself, holds it now.
    pub fn has_other_holders(&self) -> bool {
        Arc::strong_count(&self.node) > self.users + 1
    }

    fn depth(&self) -> u32 {
        if self.action.is_some() { self.node.history.depth } else { 0 }
    }

    /// Whether it is a reduction whose bits depend on the order of folding: its rounding, or the sign of a zero.
    pub fn rounds_by_order(&self) -> bool {
        matches!(self.action, Some(Action::Reduce { .. })) && self.node.dtype.class() >= Class::Float
    }

    /// Whether it is much larger than its inputs.
    pub fn is_broadcast(&self) -> bool {
        limits::expands(self.size, self.summary.source)
    }
}
