//! The gradients of objectives that take each row by itself. `gpu/slopes.cl` has the same, step for step.

use smelta_cpu::{Shared, Simd};

use super::{Link, Loss, Objective};
use crate::Host;
use crate::exact::{Slope, exp, sign};

const PIECE: usize = 4096;
static ONES: [f32; PIECE] = [1.0; PIECE];

pub(super) fn slopes(objective: &Objective, host: Host, scores: &[f64], slopes: &mut [Slope]) {
    assert_eq!(scores.len(), slopes.len());
    let (targets, all) = (&objective.targets, Shared::from(slopes.as_mut_ptr()));
    let (rows, simd) = (targets.rows, Simd::best());
    host.team.pieces(rows, PIECE, &|range| {
        let of_class = |class: usize| class * rows + range.start..class * rows + range.end;
        // SAFETY: these rows are this task's, in every class.
        let mut slopes: Vec<_> =
            (0..objective.classes).map(|class| unsafe { all.slice_mut(of_class(class)) }).collect();
        let labels = &targets.labels[range.clone()];
        let [weights, relative_weights] =
            [&targets.weights, &objective.relative_weights].map(|all| all.get(range.clone()).unwrap_or(&ONES));
        if objective.loss == Loss::Softmax {
            return softmax(&scores[range.start..], rows, labels, weights, &mut slopes);
        }
        for (class, slopes) in slopes.into_iter().enumerate() {
            let piece = Piece { scores: &scores[of_class(class)], labels, weights, relative_weights, slopes };
            simd.vectorize(
                #[inline(always)]
                move || piece.fill(objective, class),
            );
        }
    });
}

struct Piece<'a> {
    scores: &'a [f64],
    labels: &'a [f32],
    weights: &'a [f32],
    relative_weights: &'a [f32],
    slopes: &'a mut [Slope],
}

impl Piece<'_> {
    #[inline(always)]
    fn fill(self, objective: &Objective, class: usize) {
        let shape = objective.shape;
        /// The body gives the derivatives by the score, before the weight.
        macro_rules! each {
            (|$score:pat_param, $label:pat_param| $derivatives:expr) => {
                let weights = self.relative_weights.iter().zip(self.weights);
                let rows = self.scores.iter().zip(self.labels).zip(weights);
                for (slope, ((&score, &label), (&relative, &weight))) in self.slopes.iter_mut().zip(rows) {
                    let ($score, $label) = (score, f64::from(label));
                    let (gradient, hessian): (f64, f64) = $derivatives;
                    *slope = [(gradient * f64::from(relative)) as f32, (hessian * f64::from(weight)) as f32];
                }
            };
        }
        match objective.loss {
            Loss::L2 => {
                each!(|score, label| (f64::from((score - label) as f32), 1.0));
            }
            Loss::L1 | Loss::Mape => {
                each!(|score, label| (sign(score - label), 1.0));
            }
            Loss::Huber => {
                each!(|score, label| ((score - label).clamp(-shape, shape), 1.0));
            }
            Loss::Quantile => {
                let above = f64::from(1.0 - shape as f32);
                each!(|score, label| (if (score - label) as f32 >= 0.0 { above } else { -shape }, 1.0));
            }
            Loss::Fair => {
                each!(|score, label| {
                    let reach = (score - label).abs() + shape;
                    (shape * (score - label) / reach, shape * shape / (reach * reach))
                });
            }
            Loss::Poisson => {
                each!(|score, label| {
                    let mean = exp(score);
                    (mean - label, mean * shape)
                });
            }
            Loss::Gamma => {
                each!(|score, label| {
                    let ratio = label * exp(-score);
                    (1.0 - ratio, ratio)
                });
            }
            Loss::Tweedie => {
                each!(|score, label| {
                    let (first, second) = (exp((1.0 - shape) * score), exp((2.0 - shape) * score));
                    (-label * first + second, -label * (1.0 - shape) * first + (2.0 - shape) * second)
                });
            }
            Loss::Binary | Loss::OneVersusAll => {
                let positive_label = if objective.loss == Loss::Binary { 1.0 } else { class as f64 };
                let [of_negative, of_positive] = objective.class_weights[class];
                each!(|score, label| {
                    let (slope, weight) =
                        if label == positive_label { (shape, of_positive) } else { (-shape, of_negative) };
                    let response = -slope / (1.0 + exp(slope * score));
                    (response * weight, response.abs() * (shape - response.abs()) * weight)
                });
            }
            Loss::CrossEntropy => {
                each!(|score, label| {
                    let power = exp(if score > -37.0 { -score } else { score });
                    let usual = ((1.0 - label) - label * power) / (1.0 + power);
                    if score > -37.0 {
                        (usual, power / ((1.0 + power) * (1.0 + power)))
                    } else {
                        (power - label, power)
                    }
                });
            }
            other => unreachable!("{other:?} doesn't take one score at a time"),
        }
    }
}

/// `scores` start at the piece's first row, and have `rows` to each class.
fn softmax(scores: &[f64], rows: usize, labels: &[f32], weights: &[f32], slopes: &mut [&mut [Slope]]) {
    let mut shares = vec![0.0; slopes.len()];
    let factor = slopes.len() as f64 / (slopes.len() - 1) as f64;
    for (row, (&label, &weight)) in labels.iter().zip(weights).enumerate() {
        shares.iter_mut().enumerate().for_each(|(class, share)| *share = scores[class * rows + row]);
        Link::Softmax.apply(&mut shares);
        for (class, (&share, slopes)) in shares.iter().zip(&mut *slopes).enumerate() {
            let gradient = if class == label as usize { share - 1.0 } else { share };
            slopes[row] = [gradient, factor * share * (1.0 - share)].map(|value| (value * f64::from(weight)) as f32);
        }
    }
}
