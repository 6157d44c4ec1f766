//! Designing recursive filters from analog prototypes.

use std::f64::consts::{FRAC_PI_2, LN_10};

use smelta_core::{Result, bail};

use super::operands::on_cpu;
use crate::Array;

type Complex = crate::Complex<f64>;

const MAX_ORDER: usize = 1024;

/// What a filter passes, by the frequencies at the edges.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Band {
    /// What is below one.
    Low(f64),
    /// What is above one.
    High(f64),
    /// What is between two.
    Pass(f64, f64),
    /// What is not between two.
    Stop(f64, f64),
}

/// A real filter, as its zeros, poles and gain.
#[derive(Clone, Debug)]
pub struct Design {
    /// They are all real, or none is.
    zeros: Vec<Complex>,
    poles: Vec<Complex>,
    gain: f64,
    is_analog: bool,
}

/// Butterworth's digital filter. Its gain is 1/√2 at the edges, which are fractions of the Nyquist frequency.
///
/// ```
/// # use smelta::signal::{self, Band};
/// let [b, a] = signal::butter(2, Band::Low(0.2))?.transfer_function()?;
/// assert_eq!(format!("{b:.3} {a:.3}"), "[0.067 0.135 0.067] [ 1.    -1.143  0.413]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn butter(order: usize, band: Band) -> Result<Design> {
    Design::on_ellipse("butter", order, [1.0; 2])?.digital("butter", band)
}

/// Butterworth's analog filter, for edges in radians a second.
pub fn analog_butter(order: usize, band: Band) -> Result<Design> {
    band.check("butter", f64::INFINITY)?;
    Ok(Design::on_ellipse("butter", order, [1.0; 2])?.moved_to(band))
}

/// Chebyshev's digital filter of the first kind, with a ripple of so many decibels in the band that it passes.
pub(super) fn cheby1(name: &str, order: usize, ripple: f64, band: Band) -> Result<Design> {
    let squared = (ripple * LN_10 / 10.0).exp_m1();
    let spread = squared.sqrt().recip().asinh() / order as f64;
    let mut design = Design::on_ellipse(name, order, [spread.sinh(), spread.cosh()])?;
    // An even order starts at the bottom of a ripple.
    design.gain = at(&design.poles, 0.0) / if order.is_multiple_of(2) { (1.0 + squared).sqrt() } else { 1.0 };
    design.digital(name, band)
}

impl Band {
    fn check(self, name: &str, limit: f64) -> Result<()> {
        let (low, high) = match self {
            Self::Low(edge) | Self::High(edge) => (edge, edge),
            Self::Pass(low, high) | Self::Stop(low, high) if low < high => (low, high),
            _ => bail!(InvalidArgument, "{name}: a band's first frequency must be less than its second"),
        };
        if !(low > 0.0 && high < limit) {
            let upper = if limit == 1.0 { "less than the Nyquist frequency" } else { "finite" };
            bail!(InvalidArgument, "{name}: critical frequencies must be greater than 0 and {upper}");
        }
        Ok(())
    }
}

impl Design {
    /// The roots of the numerator.
    pub fn zeros(&self) -> &[crate::Complex<f64>] {
        &self.zeros
    }

    /// The roots of the denominator.
    pub fn poles(&self) -> &[crate::Complex<f64>] {
        &self.poles
    }

    /// The numerator's first coefficient, if the denominator's is 1.
    pub fn gain(&self) -> f64 {
        self.gain
    }

    /// The numerator and the denominator, for [`lfilter`](super::lfilter). Rounding them can ruin a narrow filter of a
    /// high order, for which [`sections`](Self::sections) are sound.
    pub fn transfer_function(&self) -> Result<[Array; 2]> {
        Ok([on_cpu(&polynomial(&self.zeros, self.gain))?, on_cpu(&polynomial(&self.poles, 1.0))?])
    }

    /// Sections of order 2, for [`sosfilt`](super::sosfilt). Each has the zeros nearest to its poles, and the poles
    /// nearest to instability come last.
    pub fn sections(&self) -> Result<Array> {
        // A digital section has two of each.
        let origin = (!self.is_analog && self.poles.len() % 2 == 1).then_some(Complex::ZERO);
        let [mut zeros, mut poles] = [&self.zeros, &self.poles].map(|roots| one_of_each_pair(roots, origin));
        let margin = |pole: Complex| if self.is_analog { pole.re.abs() } else { (1.0 - pole.norm()).abs() };
        let mut sections = Vec::new();
        while !poles.is_empty() || sections.is_empty() {
            let below = take_factor(&mut poles, 2, &margin);
            let above = take_factor(&mut zeros, below.len(), &|zero| (zero - below[0]).norm());
            let gain = if poles.is_empty() { self.gain } else { 1.0 };
            sections.push([polynomial(&above, gain), polynomial(&below, 1.0)].map(|mut side| {
                let missing = 3 - side.len();
                side.resize(3, 0.0);
                side.rotate_right(if self.is_analog { missing } else { 0 });
                side
            }));
        }
        let coefficients: Vec<_> = sections.iter().rev().flatten().flatten().copied().collect();
        Ok(on_cpu(&coefficients)?.reshaped(&[sections.len(), 6]))
    }

    /// A low pass up to 1 radian a second, whose poles are at even angles on the left half of an ellipse.
    fn on_ellipse(name: &str, order: usize, [width, height]: [f64; 2]) -> Result<Self> {
        if order > MAX_ORDER {
            bail!(InvalidArgument, "{name}: an order of {order} is more than the limit of {MAX_ORDER}");
        }
        let pole = |nth: usize| {
            let (sine, cosine) = (FRAC_PI_2 * (order as f64 - (2 * nth + 1) as f64) / order as f64).sin_cos();
            Complex::new(-width * cosine, height * sine)
        };
        Ok(Self { zeros: Vec::new(), poles: (0..order).map(pole).collect(), gain: 1.0, is_analog: true })
    }

    /// Turns a prototype, which has no zeros, into an analog filter for a band.
    fn moved_to(self, band: Band) -> Self {
        let (order, inverted_gain) = (self.poles.len(), self.gain / at(&self.poles, 0.0));
        let scaled = |factor: f64| self.poles.iter().map(|pole| pole * factor).collect::<Vec<_>>();
        let inverted = |factor: f64| self.poles.iter().map(|pole| pole.inv() * factor).collect::<Vec<_>>();
        let split = |poles: Vec<Complex>, square: f64| {
            let side = |sign: f64| poles.iter().map(move |pole| pole + (pole * pole - square).sqrt() * sign);
            side(1.0).chain(side(-1.0)).collect()
        };
        let (origin, widened) = (vec![Complex::ZERO; order], |width: f64| self.gain * width.powi(order as i32));
        let (zeros, poles, gain) = match band {
            Band::Low(edge) => (Vec::new(), scaled(edge), widened(edge)),
            Band::High(edge) => (origin, inverted(edge), inverted_gain),
            Band::Pass(low, high) => (origin, split(scaled((high - low) / 2.0), low * high), widened(high - low)),
            Band::Stop(low, high) => {
                let notches = [1.0, -1.0].map(|sign| vec![Complex::new(0.0, sign * (low * high).sqrt()); order]);
                (notches.concat(), split(inverted((high - low) / 2.0), low * high), inverted_gain)
            }
        };
        Self { zeros, poles, gain, is_analog: true }
    }

    /// Turns a prototype into a digital filter, by the bilinear transform `z = (1 + s) / (1 − s)`.
    fn digital(self, name: &str, band: Band) -> Result<Self> {
        band.check(name, 1.0)?;
        let warped = |edge: f64| (FRAC_PI_2 * edge).tan();
        let analog = self.moved_to(match band {
            Band::Low(edge) => Band::Low(warped(edge)),
            Band::High(edge) => Band::High(warped(edge)),
            Band::Pass(low, high) => Band::Pass(warped(low), warped(high)),
            Band::Stop(low, high) => Band::Stop(warped(low), warped(high)),
        });
        let [mut zeros, poles] =
            [&analog.zeros, &analog.poles].map(|roots| roots.iter().map(|s| (1.0 + s) / (1.0 - s)).collect::<Vec<_>>());
        zeros.resize(poles.len(), -Complex::ONE);
        Ok(Self { zeros, poles, gain: analog.gain * at(&analog.zeros, 1.0) / at(&analog.poles, 1.0), is_analog: false })
    }
}

/// The value at `x` of the real polynomial with these roots.
fn at(roots: &[Complex], x: f64) -> f64 {
    roots.iter().map(|root| x - root).product::<Complex>().re
}

/// The coefficients of the real polynomial with these roots, from the highest power's.
fn polynomial(roots: &[Complex], gain: f64) -> Vec<f64> {
    let mut coefficients = vec![Complex::ONE];
    for root in roots {
        coefficients.push(Complex::ZERO);
        (1..coefficients.len()).rev().for_each(|k| coefficients[k] = coefficients[k] - root * coefficients[k - 1]);
    }
    coefficients.iter().map(|coefficient| coefficient.re * gain).collect()
}

/// The upper of each conjugate pair of roots, and then the real ones, each from left to right.
fn one_of_each_pair(roots: &[Complex], extra: Option<Complex>) -> Vec<Complex> {
    let cleaned =
        |&root: &Complex| if root.im.abs() <= 100.0 * f64::EPSILON * root.norm() { root.re.into() } else { root };
    let mut kept: Vec<_> = roots.iter().map(cleaned).filter(|root| root.im >= 0.0).chain(extra).collect();
    kept.sort_by(|x, y| (x.im == 0.0).cmp(&(y.im == 0.0)).then(x.re.total_cmp(&y.re)));
    kept
}

/// Takes up to `most` roots of a real factor: the nearest, and then its conjugate or else the nearest real one.
fn take_factor(roots: &mut Vec<Complex>, most: usize, distance: &dyn Fn(Complex) -> f64) -> Vec<Complex> {
    let mut taken = Vec::new();
    while taken.len() < most {
        let eligible = (0..roots.len()).filter(|&nth| taken.is_empty() || roots[nth].im == 0.0);
        let Some(nearest) = eligible.min_by(|&i, &j| distance(roots[i]).total_cmp(&distance(roots[j]))) else { break };
        let root = roots.remove(nearest);
        taken.extend([root].into_iter().chain((root.im != 0.0).then(|| root.conj())));
    }
    taken
}
