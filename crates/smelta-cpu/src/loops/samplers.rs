//! The loops of [`Sampler`], which take the same steps as a GPU's.
//!
//! An attempt has no branch, so that it vectorises, and those that are rejected are gathered for the next. Spare lanes
//! hold any bits, so each test is written so that NaN is accepted.

use std::f64::consts::{LN_2, PI, TAU};
use std::marker::PhantomData;

use smelta_core::{Sampler, philox};

use super::map::MapArgs;
use super::{CHUNK, keep_turns_apart};
use crate::simd::{Compiled, Loop, Machine, Simd};

/// The lanes of an attempt for a few elements.
pub const FEW: usize = 8;

/// The loop of [`Op::Sample`](smelta_core::Op::Sample) in float64, for chunks of `N` lanes.
pub fn find<const N: usize>(simd: Simd, sampler: Sampler) -> Compiled<MapArgs> {
    match sampler {
        Sampler::Gamma => simd.compile::<Sample<Gamma, N>>(),
        Sampler::Poisson => simd.compile::<Sample<Poisson, N>>(),
        Sampler::Binomial => simd.compile::<Sample<Binomial, N>>(),
        Sampler::Hypergeometric => simd.compile::<Sample<Hypergeometric, N>>(),
        Sampler::VonMises => simd.compile::<Sample<VonMises, N>>(),
        Sampler::Zipf => simd.compile::<Sample<Zipf, N>>(),
    }
}

/// How one distribution is drawn, given its parameters. One that it doesn't have is 0.
trait Method {
    const SAMPLER: Sampler;

    /// A costly number that all of an element's attempts need.
    #[inline(always)]
    fn prepare<M: Machine>(_: f64, _: f64) -> f64 {
        0.0
    }

    /// A value from two words, and whether it is rejected. The third number is the prepared one.
    fn attempt<M: Machine>(words: [u64; 2], numbers: [f64; 3]) -> (f64, bool);

    /// Whether a search takes the place of the attempts.
    #[inline(always)]
    fn is_searched(_: f64, _: f64) -> bool {
        false
    }

    /// For a search, the chance of 0, and the factor that stays the same from one count's chance to the next.
    #[inline(always)]
    fn start<M: Machine>(_: f64, _: f64) -> [f64; 2] {
        [0.0; 2]
    }

    /// The factor that changes, apart from a division by `count + 1`.
    #[inline(always)]
    fn ways(_y: f64, _count: f64) -> f64 {
        1.0
    }
}

struct Sample<D, const N: usize>(PhantomData<D>);

impl<D: Method, const N: usize> Loop for Sample<D, N> {
    type Args = MapArgs;

    #[inline(always)]
    unsafe fn run<M: Machine>(&MapArgs { operands, results, count, .. }: &MapArgs) {
        for nth in 0..count {
            keep_turns_apart();
            let chunk = |at: usize| operands[at].start.wrapping_add(nth * operands[at].step);
            // SAFETY: the words and each parameter that the sampler has have this chunk, of 8-byte elements.
            let (keys, y, z) = unsafe {
                let z = if D::SAMPLER.parameters() > 1 { chunk(2).cast::<[f64; N]>().read() } else { [0.0; N] };
                (chunk(0).cast::<[u64; N]>().read(), chunk(1).cast::<[f64; N]>().read(), z)
            };
            // SAFETY: the results have room for this chunk, whose operands have been read.
            unsafe { results.cast::<[f64; N]>().add(nth).write(sample::<M, D, N>(&keys, &y, &z)) };
        }
    }
}

#[inline(always)]
fn sample<M: Machine, D: Method, const N: usize>(keys: &[u64; N], y: &[f64; N], z: &[f64; N]) -> [f64; N] {
    const { assert!(N <= CHUNK) };
    let is_searched = |lane: usize| D::is_searched(y[lane], z[lane]);
    let searched = (0..N).filter(|&lane| is_searched(lane)).count();
    let mut is_pending: [bool; N] = std::array::from_fn(|lane| !is_searched(lane));
    let (mut values, mut first_attempt) = ([0.0; N], 0);
    if searched > 0 {
        values = search::<M, D, N>(keys, y, z);
        if searched == N {
            return values;
        }
    }
    let prepared = prepare::<M, D, N>(y, z);
    if searched == 0 && N > FEW {
        (values, is_pending) = attempt::<M, D, N>(0, keys, [y, z, &prepared]);
        first_attempt = 1;
    }

    let (mut pending, mut count) = ([0; CHUNK + 1], 0);
    for (lane, is_pending) in is_pending.into_iter().enumerate() {
        pending[count] = lane;
        count += usize::from(is_pending);
    }
    for number in first_attempt..Sampler::MOST_ATTEMPTS {
        if count == 0 {
            break;
        }
        let end = std::mem::take(&mut count);
        for start in (0..end).step_by(FEW) {
            let lanes: [usize; FEW] = std::array::from_fn(|nth| pending[(start + nth).min(end - 1)]);
            let [y, z, prepared] = [y, z, &prepared].map(|numbers| lanes.map(|at| numbers[at]));
            let (new, is_rejected) = attempt::<M, D, FEW>(number, &lanes.map(|at| keys[at]), [&y, &z, &prepared]);
            for nth in 0..FEW.min(end - start) {
                (values[lanes[nth]], pending[count]) = (new[nth], lanes[nth]);
                count += usize::from(is_rejected[nth]);
            }
        }
    }
    values
}

#[inline(always)]
fn prepare<M: Machine, D: Method, const N: usize>(y: &[f64; N], z: &[f64; N]) -> [f64; N] {
    let differences =
        |lanes: &[f64; N]| lanes.iter().fold(0, |bits, lane| bits | (lane.to_bits() ^ lanes[0].to_bits()));
    let mut prepared = [D::prepare::<M>(y[0], z[0]); N];
    if differences(y) | differences(z) != 0 {
        for lane in 0..N {
            prepared[lane] = D::prepare::<M>(y[lane], z[lane]);
        }
    }
    prepared
}

#[inline(always)]
fn attempt<M: Machine, D: Method, const N: usize>(
    number: u32,
    keys: &[u64; N],
    [y, z, prepared]: [&[f64; N]; 3],
) -> ([f64; N], [bool; N]) {
    // Apart, the two loops are short enough for the processor to overlap their turns.
    let (mut firsts, mut seconds, mut values, mut is_rejected) = ([0; N], [0; N], [0.0; N], [0u64; N]);
    for lane in 0..N {
        [firsts[lane], seconds[lane]] = philox::block([number.into(), 0], keys[lane]);
    }
    keep_turns_apart();
    for lane in 0..N {
        let (value, verdict) = D::attempt::<M>([firsts[lane], seconds[lane]], [y[lane], z[lane], prepared[lane]]);
        (values[lane], is_rejected[lane]) = (value, verdict.into());
    }
    (values, is_rejected.map(|verdict| verdict != 0))
}

/// For each lane that is searched, the first count whose running chance exceeds its fraction.
#[inline(always)]
fn search<M: Machine, D: Method, const N: usize>(words: &[u64; N], y: &[f64; N], z: &[f64; N]) -> [f64; N] {
    let [mut fractions, mut chances, mut factors, mut left, mut counts] = [[0.0; N]; 5];
    for lane in 0..N {
        [chances[lane], factors[lane]] = D::start::<M>(y[lane], z[lane]);
        fractions[lane] = unit(words[lane]);
        left[lane] = if D::is_searched(y[lane], z[lane]) { fractions[lane] - chances[lane] } else { -1.0 };
    }
    for count in (0..Sampler::LONGEST_SEARCH).map(f64::from) {
        keep_turns_apart();
        let (mut going, inverse) = (0u64, 1.0 / (count + 1.0));
        for lane in 0..N {
            chances[lane] *= D::ways(y[lane], count) * factors[lane] * inverse;
            // Rounding may leave the sum of all the chances below 1, so the search ends where they stop counting.
            let goes_on = (left[lane] >= 0.0) & (fractions[lane] + chances[lane] > fractions[lane]);
            left[lane] = if goes_on { left[lane] - chances[lane] } else { -1.0 };
            counts[lane] += if goes_on { 1.0 } else { 0.0 };
            going |= !left[lane].to_bits();
        }
        if going >> 63 == 0 {
            break;
        }
    }
    counts
}

/// The halves of a word as floats, which every level converts in vectors.
#[inline(always)]
fn halves(word: u64) -> [f64; 2] {
    const UNIT_SPACING: f64 = (1u64 << 52) as f64;
    let exactly = |half: u64| f64::from_bits(UNIT_SPACING.to_bits() | half) - UNIT_SPACING;
    [exactly(word >> 32), exactly(word & 0xFFFF_FFFF)]
}

const HALF_WORD: f64 = (1u64 << 32) as f64;

/// From 0 up to 1.
#[inline(always)]
fn unit(word: u64) -> f64 {
    let [high, low] = halves(word & !0x7FF);
    (high * HALF_WORD + low) / (HALF_WORD * HALF_WORD)
}

/// From above 0, with all the bits there are.
#[inline(always)]
fn open_unit(word: u64) -> f64 {
    let [high, low] = halves(word);
    (high * HALF_WORD + low + 0.5) / (HALF_WORD * HALF_WORD)
}

/// The logarithm of a product of factorials, by Stirling's series, which starts 8 further on for a small count.
#[inline(always)]
fn log_factorials<M: Machine, const N: usize>(counts: [f64; N]) -> f64 {
    let (mut total, mut skipped) = (0.0, 1.0);
    for k in counts {
        let (pair, x) = ((k + 1.0) * (k + 8.0), if k < 8.0 { k + 9.0 } else { k + 1.0 });
        let r = 1.0 / x;
        let s = r * r;
        let series = r * (1.0 / 12.0 - s * (1.0 / 360.0 - s * (1.0 / 1260.0 - s * (1.0 / 1680.0))));
        total += (x - 0.5) * M::log(x) - x + 0.9189385332046728 + series;
        skipped *= if k < 8.0 { pair * (pair + 6.0) * (pair + 10.0) * (pair + 12.0) } else { 1.0 };
    }
    total - M::log(skipped)
}

struct Gamma;

impl Method for Gamma {
    const SAMPLER: Sampler = Sampler::Gamma;

    #[inline(always)]
    fn prepare<M: Machine>(shape: f64, _: f64) -> f64 {
        1.0 / (9.0 * (shape - 1.0 / 3.0)).sqrt()
    }

    #[inline(always)]
    fn attempt<M: Machine>([first, second]: [u64; 2], [shape, _, c]: [f64; 3]) -> (f64, bool) {
        let (d, [angle, height]) = (shape - 1.0 / 3.0, halves(second));
        let x = (-2.0 * M::log(open_unit(first))).sqrt() * M::cos(angle * (TAU / HALF_WORD));
        let (u, root, square) = ((height + 0.5) / HALF_WORD, 1.0 + c * x, x * x);
        let cube = root * root * root;
        // The series of the logarithm gives this bound, which doesn't cancel for a large shape.
        let is_squeezed = square * square < (1.0 - u) * 108.0 * d * if root < 1.0 { root } else { 1.0 };
        let is_above = M::log(u) >= square * 0.5 + d * (1.0 - cube + M::log(cube));
        (d * cube, (root <= 0.0) | (!is_squeezed & is_above))
    }
}

struct Poisson;

impl Method for Poisson {
    const SAMPLER: Sampler = Sampler::Poisson;

    #[inline(always)]
    fn prepare<M: Machine>(mean: f64, _: f64) -> f64 {
        M::log(mean)
    }

    #[inline(always)]
    fn attempt<M: Machine>([first, second]: [u64; 2], [mean, _, log_mean]: [f64; 3]) -> (f64, bool) {
        let (b, offset, v) = (0.931 + 2.53 * mean.sqrt(), unit(first) - 0.5, open_unit(second));
        let (a, margin) = (0.02483 * b - 0.059, 0.5 - offset.abs());
        let k = ((2.0 * a / margin + b) * offset + mean + 0.43).floor();
        let is_squeezed = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2.0));
        let height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
        let is_above = M::log(height) > k * log_mean - mean - log_factorials::<M, 1>([k]);
        (k, !is_squeezed & ((k < 0.0) | is_above))
    }

    #[inline(always)]
    fn is_searched(mean: f64, _: f64) -> bool {
        mean < Sampler::LARGE_MEAN
    }

    #[inline(always)]
    fn start<M: Machine>(mean: f64, _: f64) -> [f64; 2] {
        [M::exp(-mean), mean]
    }
}

struct Binomial;

impl Method for Binomial {
    const SAMPLER: Sampler = Sampler::Binomial;

    #[inline(always)]
    fn prepare<M: Machine>(n: f64, p: f64) -> f64 {
        let mode = ((n + 1.0) * p).floor();
        log_factorials::<M, 2>([mode, n - mode])
    }

    #[inline(always)]
    fn attempt<M: Machine>([first, second]: [u64; 2], [n, p, at_mode]: [f64; 3]) -> (f64, bool) {
        let (deviation, mode) = ((n * p * (1.0 - p)).sqrt(), ((n + 1.0) * p).floor());
        let (b, offset, v) = (1.15 + 2.53 * deviation, unit(first) - 0.5, open_unit(second));
        let (a, margin) = (0.0248 * b + 0.01 * p - 0.0873, 0.5 - offset.abs());
        let k = ((2.0 * a / margin + b) * offset + n * p + 0.5).floor();
        let is_squeezed = (margin >= 0.07) & (v <= 0.92 - 4.2 / b);
        let height = v * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b);
        let ways = at_mode - log_factorials::<M, 2>([k, n - k]);
        let is_above = M::log(height) > ways + (k - mode) * M::log(p / (1.0 - p));
        (k, (k < 0.0) | (k > n) | (!is_squeezed & is_above))
    }

    #[inline(always)]
    fn is_searched(n: f64, p: f64) -> bool {
        n * p < Sampler::LARGE_MEAN
    }

    #[inline(always)]
    fn start<M: Machine>(n: f64, p: f64) -> [f64; 2] {
        [M::exp(n * M::log1p(-p)), p / (1.0 - p)]
    }

    #[inline(always)]
    fn ways(n: f64, count: f64) -> f64 {
        n - count
    }
}

struct Hypergeometric;

impl Method for Hypergeometric {
    const SAMPLER: Sampler = Sampler::Hypergeometric;

    #[inline(always)]
    fn prepare<M: Machine>(items: f64, n: f64) -> f64 {
        let [good, bad] = halves(items.to_bits());
        let mode = ((n + 1.0) * (good + 1.0) / (good + bad + 2.0)).floor();
        log_factorials::<M, 4>([mode, good - mode, n - mode, bad - n + mode])
    }

    #[inline(always)]
    fn attempt<M: Machine>([first, second]: [u64; 2], [items, n, at_mode]: [f64; 3]) -> (f64, bool) {
        let ([good, bad], u) = (halves(items.to_bits()), open_unit(first));
        let (total, least, most) = (good + bad, if n > bad { n - bad } else { 0.0 }, if n < good { n } else { good });
        let mean = n * good / total;
        let variance = mean * bad / total * (total - n) / (total - 1.0);
        let width = 1.7155277699214135 * (variance + 0.5).sqrt() + 0.8989161620588988;
        let k = (mean + 0.5 + width * (unit(second) - 0.5) / u).floor();
        let is_above = 2.0 * M::log(u) > at_mode - log_factorials::<M, 4>([k, good - k, n - k, bad - n + k]);
        (if least < most { k } else { least }, (least < most) & ((k < least) | (k > most) | is_above))
    }
}

struct VonMises;

impl Method for VonMises {
    const SAMPLER: Sampler = Sampler::VonMises;

    /// In the tangent of half the angle, nothing cancels at any concentration.
    #[inline(always)]
    fn attempt<M: Machine>([first, second]: [u64; 2], [kappa, ..]: [f64; 3]) -> (f64, bool) {
        let least = 0.5 + 0.5 / ((1.0 + 4.0 * kappa * kappa).sqrt() + 2.0 * kappa);
        let tangent = (least / (least + 2.0 * kappa)).sqrt() * M::tan(PI * (unit(first) - 0.5));
        let y = least + 2.0 * kappa * (tangent * tangent / (1.0 + tangent * tangent));
        (2.0 * M::atan(tangent), open_unit(second) > y * M::exp(1.0 - y))
    }
}

struct Zipf;

impl Method for Zipf {
    const SAMPLER: Sampler = Sampler::Zipf;

    #[inline(always)]
    fn attempt<M: Machine>([first, second]: [u64; 2], [exponent, ..]: [f64; 3]) -> (f64, bool) {
        let excess = exponent - 1.0;
        let k = M::exp(-M::log1p(unit(first) * M::expm1(-63.0 * LN_2 * excess)) / excess).floor();
        (k, unit(second) * k * M::expm1(-excess * M::log1p(1.0 / k)) < M::expm1(-LN_2 * excess))
    }
}
