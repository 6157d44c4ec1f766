//! Which pending values to store so that the buffers which they keep alive can go.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::limits::{self, Target};
use super::snapshot::{Graph, Item};
use crate::graph::Node;

/// The pending work of a device, as far as it pins memory.
pub(crate) struct Pinned {
    graph: Graph,
    /// For each item, whether anything but these pending nodes holds it.
    is_held: Vec<bool>,
}

impl Pinned {
    pub fn new(nodes: Vec<Arc<Node>>) -> Self {
        let mut graph = Graph::snapshot(&nodes.iter().collect::<Vec<_>>());
        drop(nodes);
        graph.analyse();
        Self { is_held: graph.items.iter().map(Item::has_other_holders).collect(), graph }
    }

    /// Sets of values that each free more memory than they take, and the bytes that this saves in all. Values that
    /// share an input are weighed together, since it goes only when all of them are stored.
    pub fn worth_storing(self, target: &Target) -> (Vec<Vec<Arc<Node>>>, usize) {
        let items = &self.graph.items;
        // The stored bytes beneath each item. Those that it reaches in several ways count more than once.
        let mut beneath = vec![0usize; items.len()];
        for &item in self.graph.order.iter().rev() {
            let bytes = |operand: usize| match items[operand].action {
                None => items[operand].node.bytes(),
                Some(_) => beneath[operand],
            };
            beneath[item] = self.graph.operands(item).map(bytes).fold(0, usize::saturating_add);
        }
        // What a value too large to store holds, stays.
        let too_large = |item: usize| {
            let bytes = items[item].node.bytes();
            items[item].is_broadcast() && bytes > beneath[item] / 2 || !target.can_hold(bytes)
        };
        let mut stays: Vec<_> = (0..items.len())
            .map(|item| self.is_held[item] && (items[item].action.is_none() || too_large(item)))
            .collect();
        for &item in &self.graph.order {
            if stays[item] {
                self.graph.operands(item).for_each(|operand| stays[operand] = true);
            }
        }
        let pins = self.reaching(|item| items[item].action.is_none() && !stays[item]);

        let mut groups = Groups((0..items.len()).collect());
        for &item in &self.graph.order {
            self.graph.operands(item).filter(|&operand| pins[operand]).for_each(|operand| groups.join(item, operand));
        }
        let mut sets = vec![(0, Vec::new()); items.len()];
        for (number, item) in items.iter().enumerate().filter(|&(number, _)| pins[number]) {
            let (freed, values) = &mut sets[groups.leader(number)];
            match item.action {
                None => *freed += item.node.bytes(),
                Some(_) if self.is_held[number] => values.push(item.node.clone()),
                Some(_) => {}
            }
        }
        let saving = |(freed, values): &(usize, Vec<Arc<Node>>)| {
            values.iter().fold(*freed, |left, node| left.saturating_sub(node.bytes()))
        };
        sets.retain(|set| saving(set) > 0);
        let saved = sets.iter().map(saving).sum();
        (sets.into_iter().map(|(_, values)| values).collect(), saved)
    }

    /// The small results of a loop, if those of many turns are waiting.
    ///
    /// A *fork* is a pending value that the program has dropped, and that leads to several summaries, as a loop's state
    /// leads to this turn's loss and to the later ones. Computing the results may store every fork at once.
    pub fn backlog(self) -> Vec<Arc<Node>> {
        let items = &self.graph.items;
        // The first and the last summary that each item leads to. Items are numbered in the order of their recording.
        let mut summaries = vec![(usize::MAX, 0); items.len()];
        for &item in &self.graph.order {
            for operand in self.graph.operands(item) {
                let (mut first, mut last) = summaries[item];
                if limits::is_summary(items[item].size, items[operand].size, items[operand].node.bytes()) {
                    (first, last) = (first.min(item), last.max(item));
                }
                summaries[operand] = (summaries[operand].0.min(first), summaries[operand].1.max(last));
            }
        }
        let is_fork = |item: usize| {
            !self.is_held[item]
                && summaries[item].0 < summaries[item].1
                && items[item].node.bytes() >= limits::MIN_SUMMARISED_BYTES
        };
        let turns: FxHashSet<_> =
            self.graph.order.iter().filter(|&&item| is_fork(item)).map(|&item| summaries[item].0).collect();
        if turns.len() < limits::MAX_BACKLOG {
            return Vec::new();
        }
        // A result that was recorded just after the last backlog waits on a state that was stored then.
        let is_old_state = |item: usize| items[item].action.is_none() && !self.is_held[item];
        let own = |item: usize| if is_fork(item) || is_old_state(item) { items[item].node.bytes() } else { 0 };
        let mut largest: Vec<_> = (0..items.len()).map(own).collect();
        for &item in self.graph.order.iter().rev() {
            largest[item] = self.graph.operands(item).map(|operand| largest[operand]).fold(largest[item], usize::max);
        }
        let is_result = |&item: &usize| self.is_held[item] && items[item].node.bytes() <= largest[item] / 2;
        (0..items.len()).filter(is_result).map(|item| items[item].node.clone()).collect()
    }

    /// The last values that the program needs, that are computed from `node`, and that wait for no update in place.
    pub fn readers_of(self, node: &Arc<Node>) -> Vec<Arc<Node>> {
        let graph = &self.graph;
        let reads = self.reaching(|item| Arc::ptr_eq(&graph.items[item].node, node));
        let waits = self.reaching(|item| graph.is_in_place(item));
        let mut is_needed = self.is_held.clone();
        for &item in graph.order.iter().filter(|&&item| waits[item] && !graph.is_in_place(item)) {
            if is_needed[item] {
                graph.operands(item).for_each(|operand| is_needed[operand] = true);
            }
        }
        let readers = graph.order.iter().filter(|&&item| reads[item] && !waits[item] && is_needed[item]);
        readers.map(|&item| graph.items[item].node.clone()).collect()
    }

    /// For each item, whether it is a goal or is computed from one.
    fn reaching(&self, is_goal: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut reaches: Vec<_> = (0..self.graph.items.len()).map(is_goal).collect();
        for &item in self.graph.order.iter().rev() {
            reaches[item] |= self.graph.operands(item).any(|operand| reaches[operand]);
        }
        reaches
    }
}

/// Disjoint sets, in which each member leads to its set's leader.
struct Groups(Vec<usize>);

impl Groups {
    fn leader(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, one: usize, other: usize) {
        let leader = self.leader(one);
        self.0[leader] = self.leader(other);
    }
}
