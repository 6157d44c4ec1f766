//! The percentiles that L1, quantile and MAPE put in their leaves. `gpu/percentile.cl` has the same.

use crate::exact::Scale;

#[derive(Clone, Copy)]
pub struct Percentile {
    pub alpha: f64,
    /// Weights are added in these units, as hessians are, so that their order doesn't matter.
    pub scale: Option<Scale>,
}

/// A value, and its row.
pub type Residual = (f64, u32);

impl Percentile {
    pub fn new(alpha: f64, weights: &[f32]) -> Self {
        let largest = weights.iter().map(|weight| weight.abs().to_bits()).max();
        Self { alpha, scale: largest.map(|bits| Scale::new([bits; 2], weights.len())) }
    }

    /// LightGBM does this one in single precision.
    pub fn of_labels(&self, labels: &[f32], weights: &[f32]) -> f64 {
        let mut values: Vec<_> = labels.iter().map(|&label| f64::from(label)).zip(0..).collect();
        f64::from(self.interpolate(&mut values, weights, |gap| f64::from(gap as f32)) as f32)
    }

    /// `values` isn't empty, and `weights` has every row's.
    pub fn of(&self, values: &mut [Residual], weights: &[f32]) -> f64 {
        self.interpolate(values, weights, |gap| gap)
    }

    fn interpolate(&self, values: &mut [Residual], weights: &[f32], round: fn(f64) -> f64) -> f64 {
        let order =
            |one: &Residual, other: &Residual| (one.0 + 0.0).total_cmp(&(other.0 + 0.0)).then(one.1.cmp(&other.1));
        let last = values.len() - 1;
        let Some(scale) = self.scale else {
            let from_top = last as f64 * (1.0 - self.alpha);
            let (below, &mut (upper, _), _) = values.select_nth_unstable_by(last - from_top as usize, order);
            let Some((lower, _)) = below.iter().copied().max_by(order) else { return upper };
            return upper - round(upper - lower) * from_top.fract();
        };

        values.sort_unstable_by(order);
        let quantise = scale.quantiser();
        let weight = |nth: usize| quantise([0.0, weights[values[nth].1 as usize]]).hessian;
        let threshold = (0..=last).map(weight).sum::<i64>() as f64 * self.alpha;
        let (mut nth, mut before) = (0, 0);
        while nth < last && (before + weight(nth)) as f64 <= threshold {
            (nth, before) = (nth + 1, before + weight(nth));
        }
        if nth == 0 || nth == last {
            return values[nth].0;
        }
        let (lower, upper) = (values[nth - 1].0, values[nth].0);
        match weights[values[nth].1 as usize] >= 1.0 {
            true => (threshold - before as f64) / weight(nth) as f64 * round(upper - lower) + lower,
            false => lower,
        }
    }
}
