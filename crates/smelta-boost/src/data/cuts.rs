//! Where a numerical feature's bins end.

use crate::exact::ZERO;

/// A distinct value of the sample, and the rows that have it.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub value: f64,
    pub rows: u32,
    /// Those that have a lower value.
    pub before: u32,
}

impl Tally {
    fn rows(&self) -> usize {
        self.rows as usize
    }
}

/// The rows that have some consecutive values.
pub(super) fn rows_of(tallies: &[Tally]) -> usize {
    tallies.first().zip(tallies.last()).map_or(0, |(first, last)| (last.before - first.before + last.rows) as usize)
}

/// The upper bounds of all but the last of at most `budget` bins. Zero has a bin to itself.
pub(super) fn around_zero(tallies: &[Tally], budget: usize, min_rows: usize) -> Vec<f64> {
    let negatives = &tallies[..tallies.partition_point(|tally| tally.value < 0.0)];
    let positives = &tallies[tallies.partition_point(|tally| tally.value <= 0.0)..];
    let mut cuts = Vec::new();
    if !negatives.is_empty() && budget > 1 {
        let below = rows_of(negatives);
        let share = below as f64 / (below + rows_of(positives)) as f64;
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
            open += pair[0].rows();
            if open >= min_rows && cut_between(pair, &mut cuts) {
                open = 0;
            }
        }
        return cuts;
    }

    let rows = rows_of(tallies);
    let budget = budget.min(rows / min_rows).max(1);
    // A heavy value would fill a bin by itself. The others share the remaining bins evenly.
    let even_share = rows.div_ceil(budget);
    let (mut light_rows, mut light_bins) = (rows, budget);
    for heavy in tallies.iter().filter(|tally| tally.rows() >= even_share) {
        (light_rows, light_bins) = (light_rows - heavy.rows(), light_bins - 1);
    }
    let share = |rows: usize, bins: usize| if bins == 0 { usize::MAX } else { rows.div_ceil(bins) };
    let (mut target, mut bins) = (share(light_rows, light_bins), 1);
    for pair in tallies.windows(2) {
        let is_light = pair[0].rows() < even_share;
        light_rows -= if is_light { pair[0].rows() } else { 0 };
        open += pair[0].rows();
        if is_light && open < target && (pair[1].rows() < even_share || open < target.div_ceil(2)) {
            continue;
        }
        if bins == budget {
            break;
        }
        cut_between(pair, &mut cuts);
        (open, bins) = (0, bins + 1);
        if is_light {
            light_bins -= 1;
            target = share(light_rows, light_bins);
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
