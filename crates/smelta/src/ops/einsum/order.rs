//! The order in which to multiply the terms of an Einstein summation.

use std::cell::RefCell;
use std::collections::VecDeque;

use smallvec::{SmallVec, smallvec};

use super::Term;
use super::subscripts::{Label, Labels};

/// With more terms than this, the orders are too many to compare.
const MOST_SEARCHED: usize = 5;
/// The orders that each thread keeps, since on small arrays a search takes longer than the products.
const CACHED: usize = 64;

/// The places in the list of the terms to multiply at each step. Their product goes to the end of the list.
type Pairs = SmallVec<[(usize, usize); 4]>;
/// A term's labels, with their lengths.
type Axes = SmallVec<[(Label, usize); 4]>;

thread_local! {
    /// Terms, a result's labels, and their order. The latest used comes first.
    static RECENT: RefCell<VecDeque<(Vec<Axes>, Labels, Pairs)>> = const { RefCell::new(VecDeque::new()) };
}

pub(super) fn pairs(terms: &[Term], output: &Labels) -> Pairs {
    match terms.len() {
        1 => return Pairs::new(),
        2 => return smallvec![(0, 1)],
        _ => {}
    }
    let terms: Vec<Axes> = terms.iter().map(|term| term.axes().collect()).collect();
    RECENT.with_borrow_mut(|recent| {
        let place = recent.iter().position(|entry| entry.0 == terms && entry.1 == *output);
        let entry = place.and_then(|place| recent.remove(place)).unwrap_or_else(|| {
            let (_, pairs) = search(&terms, output);
            (terms, output.clone(), pairs)
        });
        recent.push_front(entry);
        recent.truncate(CACHED);
        recent[0].2.clone()
    })
}

fn size(axes: &Axes) -> f64 {
    axes.iter().map(|&(_, length)| length as f64).product()
}

/// The multiplications that a cheap order takes, and its pairs.
fn search(terms: &[Axes], output: &[Label]) -> (f64, Pairs) {
    let union = |(first, second): (usize, usize)| -> Axes {
        terms[first].iter().chain(terms[second].iter().filter(|axis| !terms[first].contains(axis))).copied().collect()
    };
    let rest =
        |(first, second)| (0..terms.len()).filter(move |&nth| nth != first && nth != second).map(|nth| &terms[nth]);
    let product = |pair| -> Axes {
        let is_needed = |axis: &(Label, usize)| output.contains(&axis.0) || rest(pair).any(|term| term.contains(axis));
        union(pair).into_iter().filter(is_needed).collect()
    };
    let beginning_with = |pair| {
        let (cost, mut pairs) = search(&rest(pair).cloned().chain([product(pair)]).collect::<Vec<_>>(), output);
        pairs.insert(0, pair);
        (cost + size(&union(pair)), pairs)
    };
    let pairs = (0..terms.len()).flat_map(|first| (first + 1..terms.len()).map(move |second| (first, second)));
    let best = if terms.len() <= MOST_SEARCHED {
        pairs.map(beginning_with).min_by(|one, other| one.0.total_cmp(&other.0))
    } else {
        let ranked = pairs.map(|pair @ (first, second)| {
            let is_outer = !terms[first].iter().any(|axis| terms[second].contains(axis));
            (is_outer, size(&product(pair)) - size(&terms[first]) - size(&terms[second]), pair)
        });
        let greedy = ranked.min_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        greedy.map(|(.., pair)| beginning_with(pair))
    };
    best.unwrap_or_default()
}
