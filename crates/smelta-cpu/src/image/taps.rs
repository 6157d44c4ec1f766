//! The coefficients of a spline that some points need along one axis, and their weights.

use smelta_core::{Extrapolation, Spline};

use crate::vector_math::Float;

/// The points that are evaluated together.
pub(super) const LANES: usize = 64;
const MAX_TAPS: usize = Spline::MAX_ORDER + 1;
/// The offset of a coefficient that has the fill value. Its sum with those of the other axes is still negative.
const FILLED: i64 = i64::MIN / 32;
/// No coefficient within the array counts at this distance from it.
const BEYOND: f64 = 8.0;

#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Taps<T> {
    pub offsets: [[i64; LANES]; MAX_TAPS],
    pub weights: [[T; LANES]; MAX_TAPS],
}

impl<T: Float> Taps<T> {
    pub fn new() -> Self {
        Self { offsets: [[0; LANES]; MAX_TAPS], weights: [[T::of(0.0); LANES]; MAX_TAPS] }
    }

    /// Finds the taps at some coordinates. It gives a bit for each point whose value is the fill, and if that is
    /// every one, it finds no taps.
    #[inline(always)]
    pub fn locate(&mut self, spline: &Spline, length: usize, stride: usize, coordinates: &mut [f64; LANES]) -> u64 {
        let (order, mode, last) = (spline.order, spline.mode, (length - 1) as f64);
        let mut outside = 0;
        let is_within = |coordinate: f64| (coordinate >= 0.0) & (coordinate <= last);
        if mode == Extrapolation::Constant {
            for (lane, coordinate) in coordinates.iter_mut().enumerate() {
                outside |= u64::from(!is_within(*coordinate)) << lane;
                *coordinate = if is_within(*coordinate) { *coordinate } else { last / 2.0 };
            }
            if outside == u64::MAX {
                return outside;
            }
        } else if !coordinates.iter().fold(true, |all, &coordinate| all & is_within(coordinate)) {
            for (lane, coordinate) in coordinates.iter_mut().enumerate().filter(|(_, at)| !is_within(**at)) {
                let folded = fold_coordinate(*coordinate, length as f64, mode);
                outside |= u64::from(folded.is_none()) << lane;
                *coordinate = folded.unwrap_or(last / 2.0);
            }
        }

        let half = if order % 2 == 0 { 0.5 } else { 0.0 };
        let (mut firsts, mut fractions) = ([0; LANES], [T::of(0.0); LANES]);
        for lane in 0..LANES {
            let knot = (coordinates[lane] + half).floor();
            fractions[lane] = T::of(coordinates[lane] + half - knot);
            // SAFETY: a folded coordinate is near the array, or else NaN, which `max` replaces.
            firsts[lane] = unsafe { knot.max(-BEYOND).to_int_unchecked::<i64>() } - (order / 2) as i64;
        }
        self.weigh(order, &fractions);

        let (length, stride) = (length as i64, stride as i64);
        let starts = firsts.map(|first| first.wrapping_mul(stride));
        for (tap, offsets) in (0..).zip(&mut self.offsets[..order + 1]) {
            *offsets = starts.map(|start| start.wrapping_add(tap * stride));
        }
        let is_interior = |first: i64| (first >= 0) & (first + (order as i64) < length);
        if !firsts.iter().fold(true, |all, &first| all & is_interior(first)) {
            for (lane, &first) in firsts.iter().enumerate().filter(|(_, first)| !is_interior(**first)) {
                for (index, offsets) in (first..).zip(&mut self.offsets[..order + 1]) {
                    offsets[lane] = fold_index(index, length, mode).map_or(FILLED, |index| index * stride);
                }
            }
        }
        outside
    }

    /// The recurrence of Cox and de Boor, with its divisions left to the end.
    #[inline(always)]
    fn weigh(&mut self, order: usize, fractions: &[T; LANES]) {
        let (weights, one) = (&mut self.weights, T::of(1.0));
        weights[0] = if order == 0 { [one; LANES] } else { fractions.map(|fraction| one - fraction) };
        // SciPy's float64 weights add up to 1 in this way, which decides how some integers round.
        weights[1] = if order == 1 && size_of::<T>() == 8 { weights[0].map(|first| one - first) } else { *fractions };
        for degree in 2..order + 1 {
            let scale = T::of(if degree == order { 1.0 / (2..=order).product::<usize>() as f64 } else { 1.0 });
            weights[degree] = [T::of(0.0); LANES];
            for tap in (0..degree + 1).rev() {
                let (rise, fall) = (T::of((degree - tap) as f64), T::of((tap + 1) as f64));
                let previous = if tap > 0 { weights[tap - 1] } else { [T::of(0.0); LANES] };
                for ((weight, &previous), &fraction) in weights[tap].iter_mut().zip(&previous).zip(fractions) {
                    *weight = ((fraction + rise) * previous + (fall - fraction) * *weight) * scale;
                }
            }
        }
    }
}

/// A coordinate near the array that stands for one outside it, or nothing if the value there is the fill.
/// Which way a half rounds depends on the image that is picked, and these are SciPy's.
#[inline(always)]
fn fold_coordinate(at: f64, length: f64, mode: Extrapolation) -> Option<f64> {
    let last = length - 1.0;
    Some(match mode {
        Extrapolation::Nearest | Extrapolation::GridConstant => at.clamp(-BEYOND, last + BEYOND),
        Extrapolation::Constant => return None,
        _ if !at.is_finite() => return None,
        _ if last == 0.0 => 0.0,
        Extrapolation::GridWrap => at % length + if at < 0.0 { length } else { 0.0 },
        Extrapolation::Wrap => at % last + if at < 0.0 { last } else { 0.0 },
        Extrapolation::Mirror => {
            let rest = at.abs() % (2.0 * last);
            if rest >= if at < 0.0 { last } else { length } { 2.0 * last - rest } else { rest }
        }
        Extrapolation::Reflect => match at.abs() % (2.0 * length) {
            rest if at < 0.0 && rest > length => 2.0 * length - rest,
            rest if at < 0.0 => rest - 1.0,
            rest if rest >= length => 2.0 * length - rest - 1.0,
            rest => rest,
        },
    })
}

/// The coefficient that stands at any index, unless that is the fill.
fn fold_index(index: i64, length: i64, mode: Extrapolation) -> Option<i64> {
    let reflected = |period: i64, sum: i64| index.rem_euclid(period).min(sum - index.rem_euclid(period));
    Some(match mode {
        _ if (0..length).contains(&index) => index,
        Extrapolation::GridConstant => return None,
        Extrapolation::Nearest => index.clamp(0, length - 1),
        Extrapolation::GridWrap => index.rem_euclid(length),
        Extrapolation::Reflect => reflected(2 * length, 2 * length - 1),
        _ => reflected((2 * length - 2).max(1), 2 * length - 2),
    })
}
