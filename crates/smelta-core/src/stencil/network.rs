//! Selection networks that find one rank in several neighbouring windows at once.
//!
//! The elements that all the windows share are sorted once, and those that can't have the rank are dropped. Each half
//! of the windows then merges in what else it shares, and so on (after Adams, 2021).

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Combine, Window};

/// One value of a network. Operands are places in [`Network::gates`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Gate {
    /// The element so far from the start of the first window's box.
    Element(usize),
    Min(usize, usize),
    Max(usize, usize),
}

/// Straight-line code with no unused value.
pub struct Network {
    /// Each comes after its operands.
    pub gates: Vec<Gate>,
    /// The gate of each window's result.
    pub results: Vec<usize>,
}

/// An element's place along the axis of the windows, and its distance in memory.
type Cell = (usize, usize);

impl Network {
    /// The network for `count` neighbours along `axis` of a window that picks a rank, in an array with these strides.
    pub fn new(window: &Window, strides: &[usize], axis: usize, count: usize) -> Self {
        let Combine::Rank(rank) = window.combine else { unreachable!("a network picks a rank") };
        let inner: usize = window.sizes[axis + 1..].iter().product();
        let cell =
            |tap, nth| (tap / inner % window.sizes[axis] + nth, window.distance(tap, strides) + nth * strides[axis]);
        let windows: Vec<_> = (0..count).map(|nth| window.taps().map(|tap| cell(tap, nth)).collect()).collect();
        let mut builder = Builder { windows: &windows, gates: Vec::new(), numbers: FxHashMap::default() };
        let mut results = Vec::new();
        builder.select(0..count, &BTreeSet::new(), &[], rank, &mut results);
        Self { gates: builder.gates, results }.without_unused()
    }

    fn without_unused(mut self) -> Self {
        let mut is_used = vec![false; self.gates.len()];
        self.results.iter().for_each(|&result| is_used[result] = true);
        for (number, gate) in self.gates.iter().enumerate().rev() {
            if let (true, Gate::Min(x, y) | Gate::Max(x, y)) = (is_used[number], *gate) {
                (is_used[x], is_used[y]) = (true, true);
            }
        }
        let (mut numbers, mut kept) = (Vec::new(), Vec::new());
        for (mut gate, is_used) in self.gates.into_iter().zip(is_used) {
            numbers.push(kept.len());
            if let Gate::Min(x, y) | Gate::Max(x, y) = &mut gate {
                (*x, *y) = (numbers[*x], numbers[*y]);
            }
            kept.extend(is_used.then_some(gate));
        }
        self.results.iter_mut().for_each(|result| *result = numbers[*result]);
        Self { gates: kept, results: self.results }
    }
}

struct Builder<'a> {
    windows: &'a [BTreeSet<Cell>],
    gates: Vec<Gate>,
    /// A gate is made once, which is how windows share their sorted columns.
    numbers: FxHashMap<Gate, usize>,
}

impl Builder<'_> {
    /// Adds the results of some windows. Of the cells that have been `seen`, only the sorted `candidates` may be one,
    /// and `rank` leaves out those that have been dropped as too small.
    fn select(
        &mut self,
        which: Range<usize>,
        seen: &BTreeSet<Cell>,
        candidates: &[usize],
        rank: usize,
        results: &mut Vec<usize>,
    ) {
        let windows = &self.windows[which.clone()];
        let is_shared = |cell: &&Cell| windows.iter().all(|window| window.contains(cell));
        let shared: BTreeSet<_> = windows[0].iter().filter(is_shared).copied().collect();
        let mut columns = BTreeMap::<usize, Vec<Vec<usize>>>::new();
        for &(place, distance) in shared.difference(seen) {
            columns.entry(place).or_default().push(vec![self.gate(Gate::Element(distance))]);
        }
        let columns: Vec<_> = columns.values().map(|cells| self.merge_all(cells)).collect();
        let fresh = self.merge_all(&columns);
        let merged = self.merge(candidates, &fresh);
        let too_small = rank.saturating_sub(windows[0].len() - shared.len());
        let candidates = &merged[too_small..merged.len().min(rank + 1)];
        if which.len() == 1 {
            return results.push(candidates[0]);
        }
        let middle = which.start.midpoint(which.end);
        for half in [which.start..middle, middle..which.end] {
            self.select(half, &shared, candidates, rank - too_small, results);
        }
    }

    fn merge_all(&mut self, lists: &[Vec<usize>]) -> Vec<usize> {
        if lists.len() < 2 {
            return lists.concat();
        }
        let (first, second) = lists.split_at(lists.len() / 2);
        let (first, second) = (self.merge_all(first), self.merge_all(second));
        self.merge(&first, &second)
    }

    /// Batcher's odd-even merge of two sorted lists of any lengths.
    fn merge(&mut self, first: &[usize], second: &[usize]) -> Vec<usize> {
        match (first, second) {
            ([], other) | (other, []) => return other.to_vec(),
            (&[x], &[y]) => return self.exchange(x, y).to_vec(),
            _ => {}
        }
        let [evens, odds] = [0, 1].map(|parity| {
            let alternate = |list: &[usize]| list.iter().copied().skip(parity).step_by(2).collect::<Vec<_>>();
            self.merge(&alternate(first), &alternate(second))
        });
        let (mut merged, pairs) = (vec![evens[0]], odds.len().min(evens.len() - 1));
        for (&odd, &even) in odds.iter().zip(&evens[1..]) {
            merged.extend(self.exchange(odd, even));
        }
        merged.extend(odds[pairs..].iter().chain(&evens[pairs + 1..]));
        merged
    }

    fn exchange(&mut self, x: usize, y: usize) -> [usize; 2] {
        [Gate::Min, Gate::Max].map(|gate| self.gate(gate(x.min(y), x.max(y))))
    }

    fn gate(&mut self, gate: Gate) -> usize {
        *self.numbers.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            self.gates.len() - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use smallvec::smallvec;

    use super::*;
    use crate::stencil::Strip;

    /// A network that is right for all zeros and ones is right for any numbers.
    #[test]
    fn every_rank_is_found_for_all_bits() {
        let strips = vec![Strip { first: 1, length: 2 }, Strip { first: 3, length: 3 }, Strip { first: 6, length: 2 }];
        for (rank, axis) in (0..7).flat_map(|rank| [(rank, 0), (rank, 1)]) {
            let window = Window {
                sizes: smallvec![3, 3],
                before: smallvec![0, 0],
                boundaries: smallvec![None, None],
                constant: [0; 16],
                strips: strips.clone(),
                combine: Combine::Rank(rank),
            };
            let strides = [if axis == 0 { 3 } else { 5 }, 1];
            let network = Network::new(&window, &strides, axis, 3);
            for bits in 0..1 << 15 {
                let mut values: Vec<bool> = Vec::new();
                for &gate in &network.gates {
                    values.push(match gate {
                        Gate::Element(place) => bits >> place & 1 == 1,
                        Gate::Min(x, y) => values[x] & values[y],
                        Gate::Max(x, y) => values[x] | values[y],
                    });
                }
                for (nth, &result) in network.results.iter().enumerate() {
                    let is_zero =
                        |&tap: &usize| bits >> (window.distance(tap, &strides) + nth * strides[axis]) & 1 == 0;
                    assert_eq!(values[result], window.taps().filter(is_zero).count() <= rank);
                }
            }
        }
    }
}
