//! The metrics that sweep a threshold down the scores.

use crate::Host;
use crate::data::Targets;
use crate::params::Config;

/// A score, and its row's weight as a negative and as a positive.
type Point = (f64, [f32; 2]);

fn point(targets: &Targets, row: usize, score: f64, is_positive: bool) -> Point {
    let weight = targets.weight(row) as f32;
    (score + 0.0, if is_positive { [0.0, weight] } else { [weight, 0.0] })
}

fn binary_points(targets: &Targets, scores: &[f64]) -> Vec<Point> {
    scores.iter().enumerate().map(|(row, &score)| point(targets, row, score, targets.labels[row] > 0.0)).collect()
}

/// Adds up `term` of the weights above each distinct score and at it. It also gives the weights in all.
fn sweep(mut points: Vec<Point>, term: fn([f64; 2], [f64; 2]) -> f64) -> (f64, [f64; 2]) {
    points.sort_unstable_by(|one, other| other.0.total_cmp(&one.0));
    let (mut total, mut above) = (0.0, [0.0; 2]);
    for ties in points.chunk_by(|one, other| one.0 == other.0) {
        let here = [0, 1].map(|side| ties.iter().map(|point| f64::from(point.1[side])).sum());
        total += term(above, here);
        above = [above[0] + here[0], above[1] + here[1]];
    }
    (total, above)
}

/// The chance that a positive outscores a negative, if there are both.
fn area(points: Vec<Point>) -> Option<f64> {
    let (pairs, [negatives, positives]) = sweep(points, |above, here| here[0] * (above[1] + 0.5 * here[1]));
    (negatives > 0.0 && positives > 0.0).then(|| pairs / (negatives * positives))
}

pub(super) fn auc(targets: &Targets, scores: &[f64]) -> f64 {
    area(binary_points(targets, scores)).unwrap_or(1.0)
}

pub(super) fn average_precision(targets: &Targets, scores: &[f64]) -> f64 {
    let term = |above: [f64; 2], here: [f64; 2]| match here[1] {
        0.0 => 0.0,
        found => found * (above[1] + found) / (above[0] + above[1] + here[0] + found),
    };
    let (total, [negatives, positives]) = sweep(binary_points(targets, scores), term);
    if negatives > 0.0 && positives > 0.0 { total / positives } else { 1.0 }
}

/// Kleiman and Page's mean of the areas between each two classes. It is NaN if a class has no rows.
pub(super) fn auc_mu(host: Host, config: &Config, targets: &Targets, scores: &[f64]) -> f64 {
    let classes = config.num_class as usize;
    let mut members = vec![Vec::new(); classes];
    targets.labels.iter().enumerate().for_each(|(row, &label)| members[label as usize].push(row));
    let cost = |one: usize, other: usize| match one == other {
        true => 0.0,
        false => *config.auc_mu_weights.get(one * classes + other).unwrap_or(&1.0),
    };
    let between = |first: usize, second: usize| {
        let direction: Vec<_> = (0..classes).map(|class| cost(first, class) - cost(second, class)).collect();
        let along = |row: usize| -> f64 {
            direction.iter().zip(scores.chunks(targets.rows)).map(|(step, class)| step * class[row]).sum()
        };
        let distance = |row: usize| (direction[first] - direction[second]) * along(row);
        let rows = members[first].iter().chain(&members[second]);
        area(rows.map(|&row| point(targets, row, distance(row), targets.labels[row] as usize == first)).collect())
    };
    let sums = host.map(classes, 1, &|first| -> f64 {
        (first.end..classes).map(|second| between(first.start, second).unwrap_or(f64::NAN)).sum()
    });
    2.0 * sums.iter().sum::<f64>() / (classes * (classes - 1)) as f64
}
