//! Where a numerical feature's bins end.

use crate::exact::ZERO;

/// A distinct value of the sample, and the rows that have it.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub value: f64,
    pub rows: usize,
}

pub(super) fn rows_of(tallies: &[Tally]) -> usize {
    tallies.iter().map(|tally| tally.rows).sum()
}

/// The upper bounds of all but the last of at most `budget` bins. Zero has a bin to itself.
pub(super) fn around_zero(tallies: &[Tally], budget: usize, min_rows: usize) -> Vec<f64> {
    let negatives = &tallies[..tallies.partition_point(|tally| tally.value < 0.0)];
    let positives = &tallies[tallies.partition_point(|tally| tally.value <= 0.0)..];
    let mut cuts = Vec::new();
    if !negatives.is_empty() && budget > 1 {
        let share = rows_of(negatives) as f64 / (rows_of(negatives) + rows_of(positives)) as f64;
        cuts = one_side(negatives, ((share * (budget - 1) as f64) as usize).max(1), min_rows);
        cuts.push(-ZERO);
    }
    let rest = budget - 1 - cuts.len();
    if !positives.is_empty() && rest > 0 {
        cuts.push(ZERO);
        cuts.extend(one_side(positives, rest, min_rows));
    }
    cuts
}

fn one_side(tallies: &[Tally], budget: usize, min_rows: usize) -> Vec<f64> {
    let (mut cuts, mut open) = (Vec::new(), 0);
    if tallies.len() <= budget {
        for pair in tallies.windows(2) {
            open += pair[0].rows;
            if open >= min_rows && cut_between(pair, &mut cuts) {
                open = 0;
            }
        }
        return cuts;
    }

    let rows = rows_of(tallies);
    let budget = budget.min(rows / min_rows).max(1);
    // A heavy value would fill a bin by itself. The others share the remaining bins evenly.
    let even_share = rows as f64 / budget as f64;
    let is_heavy = |tally: &Tally| tally.rows as f64 >= even_share;
    let (mut light_rows, mut light_bins) = (rows as f64, budget as f64);
    for heavy in tallies.iter().filter(|tally| is_heavy(tally)) {
        (light_rows, light_bins) = (light_rows - heavy.rows as f64, light_bins - 1.0);
    }
    let (mut target, mut bins) = (light_rows / light_bins, 1);
    for pair in tallies.windows(2) {
        let is_light = !is_heavy(&pair[0]);
        light_rows -= if is_light { pair[0].rows as f64 } else { 0.0 };
        open += pair[0].rows;
        if is_light && (open as f64) < if is_heavy(&pair[1]) { (target * 0.5).max(1.0).min(target) } else { target } {
            continue;
        }
        if bins == budget {
            break;
        }
        cut_between(pair, &mut cuts);
        (open, bins) = (0, bins + 1);
        if is_light {
            light_bins -= 1.0;
            target = light_rows / light_bins;
        }
    }
    cuts
}

/// Adds a cut between two neighbours, unless it is within an ulp of the last.
fn cut_between(pair: &[Tally], cuts: &mut Vec<f64>) -> bool {
    let cut = pair[0].value.midpoint(pair[1].value).next_up();
    let is_new = cuts.last().is_none_or(|last| cut > last.next_up());
    cuts.extend(is_new.then_some(cut));
    is_new
}
