//! The best threshold of a numerical feature. `gpu/search.cl` finds the same.

use super::Best;
use crate::exact::Sums;
use crate::grow::{Search, method};
use crate::learner::Split;

pub(super) fn best(search: &Search, bins: &[Sums], zero_bin: usize) -> Option<Split> {
    let (method, last) = (search.habit.method, bins.len() - 1);
    let missing = match method {
        method::AROUND_NAN => last,
        method::AROUND_ZERO => zero_bin,
        _ => usize::MAX,
    };
    let mut down = Best::none(search);
    let (mut left, mut left_rows) = (search.leaf.sums, search.rows);
    for (bin, &sums) in bins.iter().enumerate().skip(1).rev() {
        if bin != missing {
            (left, left_rows) = (left - sums, left_rows.wrapping_sub(search.rows_in(sums)));
            if may_beat(search, left, down.score) {
                down.consider(search, left, left_rows, bin - 1);
            }
        }
    }

    let mut up = Best::none(search);
    if missing != usize::MAX {
        let (mut below, mut rows_below) = (Sums::default(), 0);
        if search.habit.counts_from_above != 0 {
            rows_below = left_rows.wrapping_sub(search.rows_in(bins[last])).wrapping_sub(search.rows_in(bins[0]));
        }
        for (bin, &sums) in bins[..last].iter().enumerate().filter(|&(bin, _)| bin != missing) {
            (below, rows_below) = (below + sums, rows_below.wrapping_add(search.rows_in(sums)));
            if may_beat(search, below, up.score) {
                up.consider(search, below, rows_below, bin);
            }
        }
    }
    // LightGBM compares with a gain, so rounding may settle a tie for the scan upward.
    let up_wins = up.mark.is_some() && (down.mark.is_none() || up.score > (down.score - search.bar) + search.bar);
    let best = if up_wins { up } else { down };
    Some(best.split(search, best.mark?, !up_wins && method != method::ONLY_NAN, Vec::new()))
}

/// False only for a split that is sure to score less. It takes no division, and rules out most.
#[inline(always)]
fn may_beat(search: &Search, left: Sums, score: f64) -> bool {
    let right = search.leaf.sums - left;
    let (first, second) = (search.rules.gradient(left), search.rules.gradient(right));
    let (first_curvature, second_curvature) = (search.curvature(left), search.curvature(right));
    // No limit on the outputs can raise a score.
    first * first * second_curvature + second * second * first_curvature >= score * (1.0 - 1e-12) * (first_curvature * second_curvature)
}
