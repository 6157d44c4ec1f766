//! Spectra of a signal's segments, and their averages.

use smelta_core::{Layout, Result, bail};

use super::analytic::folded;
use super::operands::{Rows, as_rows, brought};
use super::primitives::{fits_block, segment_powers};
use super::{Segments, Trend};
use crate::Array;
use crate::fft::{self, Options};
use crate::operand::Input;
use crate::ops::axes::resolve_axis;
use crate::ops::layouts::{broadcast_shapes, check_shape};
use crate::ops::promote::common_runtime;

/// A sample can't be recovered if the squares of the windows over it add up to no more than this.
const LEAST_WEIGHT: f64 = 1e-10;

/// How the segments' spectra are made one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Average {
    /// Their mean.
    Mean,
    /// Their median, corrected for its bias on noise. A few loud segments hardly move it.
    Median,
}

/// A value for each frequency.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spectrum {
    /// In cycles for each unit of time.
    pub frequencies: Array,
    /// The frequencies take the place of the signal's axis.
    pub values: Array,
}

/// A value for each frequency and each segment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spectrogram {
    /// In cycles for each unit of time.
    pub frequencies: Array,
    /// The middle of each segment.
    pub times: Array,
    /// The frequencies take the place of the signal's axis, and the segments are a new last axis.
    pub values: Array,
}

/// What [`istft`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recovered {
    /// The signal.
    pub values: Array,
    /// A bool that says whether some window had weight at every sample, without which that sample is lost.
    pub is_complete: Array,
}

/// Welch's estimate of the power at each frequency, along an axis. With one segment it is the periodogram.
///
/// ```
/// # use smelta::{Array, DType, Device, signal::{self, Average, Segments, Window}};
/// let device = Device::default();
/// let tone = (Array::arange(0, 8000, 1, DType::Float32, &device)? * std::f64::consts::FRAC_PI_4).sin();
/// let segments = Segments::new(&Window::Hann.periodic(256, &device)?).rate(8000.0);
/// assert_eq!(signal::welch(&tone, 0, &segments, Average::Mean)?.values.argmax(..)?.item::<i64>()?, 256 / 8);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn welch(x: &Array, axis: isize, segments: &Segments, average: Average) -> Result<Spectrum> {
    let (rows, is_one_sided) = (segments.rows("welch", x, axis)?, segments.is_one_sided(x.dtype().is_complex()));
    let &Segments { points, hop, trend, .. } = segments;
    let is_fused = average == Average::Mean && trend != Some(Trend::Linear) && fits_block(&rows, points);
    let values = if is_fused && rows.size() > 0 {
        let sums = segment_powers(&rows, &segments.factors(&rows)?, points, hop, trend.is_some())?;
        let count = (rows.length() - segments.window.size()) / hop + 1;
        sums.part(0, if is_one_sided { points / 2 + 1 } else { points }) / count
    } else {
        average.of(&powers(&segments.transforms(&rows, is_one_sided)?))?
    };
    spectrum(&values, axis, segments, is_one_sided)
}

/// The same for the cross spectrum `conj(X) Y`. The other axes broadcast, and zeros pad the shorter signal.
pub fn csd(x: &Array, y: &Array, axis: isize, segments: &Segments, average: Average) -> Result<Spectrum> {
    common_runtime("csd", &[x, y].map(Input::Array))?;
    let signals = [as_rows("csd", x, axis)?.1, as_rows("csd", y, axis)?.1];
    broadcast_shapes("csd", &[signals[0].leading(), signals[1].leading()])?;
    let (length, dtype) = (signals[0].length().max(signals[1].length()), x.dtype().promote(y.dtype()));
    let is_one_sided = segments.is_one_sided(dtype.is_complex());
    let [x, y] = signals.map(|rows| {
        let rows = rows.astype(rows.device().nearest_supported(dtype))?.padded_with_zeros(0, length - rows.length())?;
        segments.transforms(&segments.rows("csd", &rows, -1)?, is_one_sided)
    });
    spectrum(&average.of(&(x?.conjugated() * y?))?, axis, segments, is_one_sided)
}

/// The power of each segment along an axis, at each frequency.
pub fn spectrogram(x: &Array, axis: isize, segments: &Segments) -> Result<Spectrogram> {
    by_segment("spectrogram", x, axis, segments, &|transforms, is_one_sided| match is_one_sided {
        true => folded(&powers(&transforms), segments.points),
        false => Ok(powers(&transforms)),
    })
}

/// The transform of each segment along an axis.
///
/// ```
/// # use smelta::{Array, DType, Device, signal::{self, Extension, Segments, Window}};
/// let x = Array::arange(0, 64, 1, DType::Float64, &Device::cpu())?;
/// let segments = Segments::new(&Window::Hann.periodic(16, x.device())?).border(Some(Extension::ZEROS));
/// let transforms = signal::stft(&x, 0, &segments)?.values;
/// assert_eq!(transforms.shape(), [9, 9]);
/// assert!((signal::istft(&transforms, [0, 1], &segments)?.values - x).abs().max(..)?.item::<f64>()? < 1e-12);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn stft(x: &Array, axis: isize, segments: &Segments) -> Result<Spectrogram> {
    by_segment("stft", x, axis, segments, &|transforms, _| Ok(transforms))
}

/// The signal whose [`stft`] is nearest to `transforms`, given their axes of frequency and of time. It lies along the latter.
pub fn istft(transforms: &Array, [frequency, time]: [isize; 2], segments: &Segments) -> Result<Recovered> {
    segments.check("istft")?;
    let rank = transforms.ndim();
    let (frequency, time) = (resolve_axis("istft", frequency, rank)?, resolve_axis("istft", time, rank)?);
    if frequency == time || transforms.shape()[time] == 0 {
        bail!(InvalidArgument, "istft: the axes of time and frequency must differ, and there must be a segment");
    }
    let (rows, width) = (transforms.moveaxis([time as isize, frequency as isize], [-2, -1])?, segments.window.size());
    let inverse = if segments.is_one_sided(false) { fft::irfft } else { fft::ifft };
    let frames = inverse(&rows, &Options::along(-1).lengths([segments.points]))?.part(0, width);
    let [window, divisor] = segments.window_and_divisor()?;
    let [factors, squares] =
        [&window * divisor, window.square()].map(|each| brought(&each, frames.dtype().real(), frames.device()));
    let weights = overlap_add(&squares?.broadcast_to(&frames.shape()[rank - 2..])?, segments.hop)?;
    let sums = overlap_add(&(frames * factors?), segments.hop)?;

    let border = if segments.border.is_some() { width / 2 } else { 0 };
    let [sums, weights] = [sums, weights].map(|rows| rows.part(border, rows.length() - 2 * border));
    let has_weight = weights.greater(LEAST_WEIGHT);
    let values = sums / crate::try_where(&has_weight, weights, 1)?;
    let values = values.moveaxis(-1, (time - usize::from(frequency < time)) as isize)?;
    Ok(Recovered { values, is_complete: has_weight.all(..)? })
}

/// The sum of frames that start `hop` apart. Each sample gathers its own terms, so their order is fixed.
fn overlap_add(frames: &Array, hop: usize) -> Result<Array> {
    let (rank, width) = (frames.ndim(), frames.length());
    let (outer, count, layers) = (&frames.shape()[..rank - 2], frames.shape()[rank - 2], width.div_ceil(hop));
    let mut widths = frames.widths(0, layers * hop - width);
    widths[rank - 2] = (layers - 1, layers - 1);
    let padded = frames.pad_constant(widths, 0)?;
    // A hop of the result has a layer from each frame over it: the earliest frame's last, and so on.
    let (pitch, rows) = (layers * hop, outer.iter().product());
    let shape = [rows, count + layers - 1, layers, hop];
    check_shape("istft", &shape)?;
    let strides = [padded.shape()[rank - 2] * pitch, pitch, pitch - hop, 1].map(|stride| stride as isize);
    let terms = Layout { shape: shape[..].into(), strides: strides[..].into(), offset: (pitch - hop) as isize };
    let sums = padded.window(&terms)?.sum(2)?.reshaped(&[outer, &[shape[1] * hop]].concat());
    Ok(sums.part(0, width + (count - 1) * hop))
}

fn powers(transforms: &Array) -> Array {
    transforms.real().square() + transforms.imag().square()
}

fn spectrum(values: &Array, axis: isize, segments: &Segments, is_one_sided: bool) -> Result<Spectrum> {
    let values = if is_one_sided { folded(values, segments.points)? } else { values.clone() };
    Ok(Spectrum {
        frequencies: segments.frequencies(is_one_sided, values.device())?,
        values: values.moveaxis(-1, axis)?,
    })
}

fn by_segment(
    name: &str,
    x: &Array,
    axis: isize,
    segments: &Segments,
    measure: &dyn Fn(Array, bool) -> Result<Array>,
) -> Result<Spectrogram> {
    let (rows, is_one_sided) = (segments.rows(name, x, axis)?, segments.is_one_sided(x.dtype().is_complex()));
    let values = measure(segments.transforms(&rows, is_one_sided)?, is_one_sided)?;
    let values = values.moveaxis(-1, resolve_axis(name, axis, x.ndim())? as isize)?;
    let first = if segments.border.is_some() { 0.0 } else { segments.window.size() as f64 / 2.0 };
    let times = (x.counter(&[values.length()]) * segments.hop + first) / segments.rate;
    Ok(Spectrogram { frequencies: segments.frequencies(is_one_sided, x.device())?, times, values })
}

impl Average {
    /// Over the axis before the last.
    fn of(self, spectra: &Array) -> Result<Array> {
        if self == Self::Mean {
            return spectra.mean(-2);
        }
        // The median of so many exponential variables with a mean of 1.
        let pairs = (spectra.shape()[spectra.ndim() - 2] - 1) / 2;
        let bias = 1.0 - (1..=pairs).map(|k| ((2 * k) as f64 * (2 * k + 1) as f64).recip()).sum::<f64>();
        let median = |parts: Array| Result::<_>::Ok(parts.median(-2)? / bias);
        match spectra.dtype().is_complex() {
            true => Ok(Array::from_parts(median(spectra.real())?, median(spectra.imag())?)),
            false => median(spectra.clone()),
        }
    }
}
