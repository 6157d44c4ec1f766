//! The best threshold of a numerical feature. `gpu/search.cl` finds the same.

use super::Best;
use crate::exact::Sums;
use crate::grow::{Search, method};
use crate::learner::Split;

/// So few bins that vector loops would take longer to start than to run.
const FEW: usize = 8;

/// For each threshold, the bins up to it and their score. Each is an array of its own, so that the loops are vectorised.
#[derive(Default)]
pub(super) struct Thresholds {
    gradients: Vec<i64>,
    hessians: Vec<i64>,
    rows: Vec<i32>,
    scores: Vec<f64>,
}

impl Thresholds {
    #[inline(always)]
    pub fn best(&mut self, search: &Search, bins: &mut [Sums], zero_bin: usize) -> Option<Split> {
        let method = search.habit.method;
        if bins.len() <= FEW && method <= method::ONLY_NAN {
            return best_of_few(search, bins);
        }
        let missing_bin = match method {
            method::AROUND_NAN => Some(bins.len() - 1),
            method::AROUND_ZERO => Some(zero_bin),
            _ => None,
        };
        let missing = missing_bin.map_or(Sums::default(), |bin| std::mem::take(&mut bins[bin]));
        // What the estimates leave over stays on the side that a scan hasn't reached.
        let uncounted = search.rows.wrapping_sub(self.accumulate(search, bins));
        missing_bin.into_iter().for_each(|bin| bins[bin] = missing);

        let down = self.scan(search, missing, uncounted, missing_bin.and_then(|bin| bin.checked_sub(1)), true);
        let mut up = Best::none(search);
        if missing_bin.is_some() {
            let rows =
                if search.habit.counts_from_above != 0 { uncounted.wrapping_sub(search.rows_in(missing)) } else { 0 };
            up = self.scan(search, Sums::default(), rows, missing_bin, false);
        }
        // LightGBM compares with a gain, so rounding may settle a tie for the scan upward.
        let up_wins = up.mark.is_some() && (down.mark.is_none() || up.score > (down.score - search.bar) + search.bar);
        let best = if up_wins { up } else { down };
        Some(best.split(search, best.mark?, !up_wins && method != method::ONLY_NAN, Vec::new()))
    }

    /// Takes the running sums of the bins, and gives their estimated rows in all.
    #[inline(always)]
    fn accumulate(&mut self, search: &Search, bins: &[Sums]) -> i32 {
        self.gradients.resize(bins.len(), 0);
        self.hessians.resize(bins.len(), 0);
        self.rows.resize(bins.len(), 0);
        self.scores.resize(bins.len() - 1, 0.0);
        for (rows, &sums) in self.rows.iter_mut().zip(bins) {
            *rows = search.rows_in(sums);
        }
        let (mut below, mut rows_below) = (Sums::default(), 0i32);
        for (((gradient, hessian), rows), &sums) in
            self.gradients.iter_mut().zip(&mut self.hessians).zip(&mut self.rows).zip(bins)
        {
            (below, rows_below) = (below + sums, rows_below.wrapping_add(*rows));
            (*gradient, *hessian, *rows) = (below.gradient, below.hessian, rows_below);
        }
        rows_below
    }

    /// The best of the thresholds but `skipped`, with `extra` sums and rows on the left. Of equal ones, LightGBM's scan
    /// `is_downward` keeps the highest, and the other the lowest.
    #[inline(always)]
    fn scan(
        &mut self,
        search: &Search,
        extra: Sums,
        extra_rows: i32,
        skipped: Option<usize>,
        is_downward: bool,
    ) -> Best {
        let Self { gradients, hessians, rows, scores } = self;
        let (gradients, hessians, rows) =
            (&gradients[..scores.len()], &hessians[..scores.len()], &rows[..scores.len()]);
        let left = |nth: usize| {
            (Sums { gradient: gradients[nth], hessian: hessians[nth] } + extra, rows[nth].wrapping_add(extra_rows))
        };
        let floor = search.bar;
        if search.rules.is_plain() {
            for (nth, score) in scores.iter_mut().enumerate() {
                *score = search.plain_score(left(nth).0, left(nth).1);
            }
        } else {
            scores.iter_mut().enumerate().for_each(|(nth, score)| *score = search.score(left(nth).0, left(nth).1));
        }
        skipped.and_then(|nth| scores.get_mut(nth)).into_iter().for_each(|score| *score = f64::NEG_INFINITY);

        let larger = |one: f64, other: f64| if other > one { other } else { one };
        let (runs, rest) = scores.as_chunks::<8>();
        let mut tops = [floor; 8];
        for run in runs {
            for (top, &score) in tops.iter_mut().zip(run) {
                *top = larger(*top, score);
            }
        }
        let score = tops.iter().chain(rest).copied().fold(floor, larger);
        let is_top = |&other: &f64| other == score;
        match if is_downward { scores.iter().rposition(is_top) } else { scores.iter().position(is_top) } {
            Some(nth) if score > floor => Best { score, left: left(nth).0, left_rows: left(nth).1, mark: Some(nth) },
            _ => Best::none(search),
        }
    }
}

/// The scan downward, for a feature that has no other.
#[inline(always)]
fn best_of_few(search: &Search, bins: &[Sums]) -> Option<Split> {
    let (mut best, mut left, mut left_rows) = (Best::none(search), search.leaf.sums, search.rows);
    for (threshold, &above) in bins[1..].iter().enumerate().rev() {
        (left, left_rows) = (left - above, left_rows.wrapping_sub(search.rows_in(above)));
        best.consider(search, left, left_rows, threshold);
    }
    Some(best.split(search, best.mark?, search.habit.method == method::DOWN, Vec::new()))
}
