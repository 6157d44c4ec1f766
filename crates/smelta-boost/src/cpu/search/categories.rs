//! The best set of a categorical feature's bins. Bin 0 always goes right. `gpu/categories.cl` finds the same.

use super::Best;
use crate::exact::{EPSILON, Sums};
use crate::grow::Search;
use crate::learner::Split;

pub(super) fn one_against_the_rest(search: &Search, bins: &[Sums]) -> Option<Split> {
    let mut best = Best::none(search);
    for (bin, &sums) in bins.iter().enumerate().skip(1) {
        best.consider(search, sums, search.rows_in(sums), bin);
    }
    Some(best.split(search, 1, false, vec![best.mark? as u32]))
}

pub(super) fn from_either_end(search: &Search, bins: &[Sums]) -> Option<Split> {
    let rules = &search.rules;
    let ratio = |sums: Sums| {
        sums.gradient as f64 * rules.units[0] / (rules.hessian(sums) + rules.category_smoothing).max(EPSILON)
    };
    let common = (1..bins.len()).filter(|&bin| f64::from(search.rows_in(bins[bin])) >= rules.category_smoothing);
    let mut order: Vec<_> = common.map(|bin| (ratio(bins[bin]), bin as u32)).collect();
    order.sort_by(|one, other| one.0.total_cmp(&other.0));
    let most = order.len().div_ceil(2).min(rules.max_categories as usize);
    let ends: Vec<_> =
        order[..most].iter().chain(order[order.len() - most..].iter().rev()).map(|&(_, bin)| bin).collect();

    let mut best = Best::none(search);
    for start in [0, most] {
        let (mut left, mut left_rows, mut unscored_rows) = (Sums::default(), 0i32, 0i32);
        for (nth, &bin) in ends.iter().enumerate().skip(start).take(most) {
            let (sums, rows) = (bins[bin as usize], search.rows_in(bins[bin as usize]));
            (left, left_rows, unscored_rows) =
                (left + sums, left_rows.wrapping_add(rows), unscored_rows.wrapping_add(rows));
            if search.allows(left, left_rows)
                && unscored_rows.min(search.rows.wrapping_sub(left_rows)) >= rules.min_group
            {
                unscored_rows = 0;
                best.consider(search, left, left_rows, nth);
            }
        }
    }
    let last = best.mark?;
    let categories = ends[last / most * most..=last].to_vec();
    Some(best.split(search, categories.len(), false, categories))
}
