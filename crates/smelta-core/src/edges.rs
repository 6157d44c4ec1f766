//! The edges of a histogram's bins.

use crate::DType;

/// Two or more edges, none below the one before it. A bin holds its lower edge, and the last holds both.
///
/// If they are about evenly spaced, `(x − first) × scale`, rounded after each step in the values' type, is within
/// `margin` of `k` at edge `k`. It never falls as `x` rises, so its whole part is the bin wherever it is further
/// than that from a whole number. Elsewhere a comparison with the nearest edge decides.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Edges {
    /// Each is exact in the values' type.
    pub values: Vec<f64>,
    pub even: Option<Spacing>,
}

/// See [`Edges`]. Both are exact in the values' type, and the margin is below 0.3.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Spacing {
    pub scale: f64,
    pub margin: f64,
}

impl Edges {
    /// Edges for values of `dtype`, which is float32 or float64.
    pub fn new(values: Vec<f64>, dtype: DType) -> Self {
        let round = |x: f64| if dtype == DType::Float32 { f64::from(x as f32) } else { x };
        let (first, bins) = (values[0], values.len() - 1);
        let scale = round(bins as f64 / (values[bins] - first));
        let miss = |(nth, &edge): (usize, &f64)| (round(round(edge - first) * scale) - nth as f64).abs();
        // A device may flush what is tiny to zero.
        let is_even = (1e-30..1e30).contains(&scale) && values.iter().enumerate().all(|edge| miss(edge) < 0.25);
        let margin = || round(values.iter().enumerate().map(miss).fold(0.0, f64::max) + 1e-6);
        Self { even: is_even.then(|| Spacing { scale, margin: margin() }), values }
    }
}
