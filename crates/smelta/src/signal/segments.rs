//! How a signal is cut into segments for its spectra.

use smelta_core::{DType, Result, bail};

use super::operands::{Rows, as_rows, brought, inexact_type, require_vector};
use super::{Extension, Trend};
use crate::fft::{self, Options};
use crate::ops::layouts::check_shape;
use crate::{Array, Device};

/// What a spectrum's values measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scaling {
    /// Power for each unit of frequency, or its square root.
    Density,
    /// A tone's power, or its amplitude.
    Spectrum,
}

/// The segments of a signal, and their transforms. [`welch`](super::welch) has an example.
#[derive(Clone, Debug)]
pub struct Segments {
    pub(super) window: Array,
    pub(super) hop: usize,
    pub(super) points: usize,
    pub(super) rate: f64,
    pub(super) trend: Option<Trend>,
    pub(super) border: Option<Extension>,
    scaling: Scaling,
    is_two_sided: bool,
    is_padded: bool,
}

impl Segments {
    /// Segments as long as a real window, which overlap by half. They keep their trends, the rate is 1, and spectra are
    /// densities.
    pub fn new(window: &Array) -> Self {
        Self {
            window: window.clone(),
            hop: window.size().div_ceil(2),
            points: window.size(),
            rate: 1.0,
            trend: None,
            border: None,
            scaling: Scaling::Density,
            is_two_sided: false,
            is_padded: false,
        }
    }

    /// Sets the distance between their starts.
    #[must_use]
    pub fn hop(self, hop: usize) -> Self {
        Self { hop, ..self }
    }

    /// Sets the length to which zeros pad each for its transform.
    #[must_use]
    pub fn points(self, points: usize) -> Self {
        Self { points, ..self }
    }

    /// Sets the samples in a unit of time.
    #[must_use]
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// Sets what is taken off each before it meets the window.
    #[must_use]
    pub fn trend(self, trend: Option<Trend>) -> Self {
        Self { trend, ..self }
    }

    /// Sets how the signal is extended by half a segment at each end, so that the first is centred on its start.
    #[must_use]
    pub fn border(self, border: Option<Extension>) -> Self {
        Self { border, ..self }
    }

    /// Sets what the values measure.
    #[must_use]
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// Sets whether a real signal gives its negative frequencies too, as a complex one always does.
    #[must_use]
    pub fn two_sided(self, is_two_sided: bool) -> Self {
        Self { is_two_sided, ..self }
    }

    /// Sets whether zeros complete a last segment, which is otherwise left out.
    #[must_use]
    pub fn padded(self, is_padded: bool) -> Self {
        Self { is_padded, ..self }
    }

    pub(super) fn check(&self, name: &str) -> Result<()> {
        require_vector(name, "the window", &self.window)?;
        if self.window.dtype().is_complex() {
            bail!(DType, "{name}: the window must be real, not {}", self.window.dtype());
        }
        if self.points < self.window.size() {
            bail!(InvalidArgument, "{name}: nfft must be greater than or equal to nperseg");
        }
        if self.hop == 0 {
            bail!(InvalidArgument, "{name}: noverlap must be less than nperseg");
        }
        check_shape(name, &[self.points.max(self.hop)])
    }

    /// The signal as rows of floats or complex numbers, with any border and padding. As in SciPy, narrow integers give
    /// float32.
    pub(super) fn rows(&self, name: &str, x: &Array, axis: isize) -> Result<Array> {
        self.check(name)?;
        let (width, dtype) = (self.window.size(), inexact_type([x.dtype(), DType::Float32], x.device()));
        let mut rows = as_rows(name, x, axis)?.1.astype(dtype)?;
        if let Some(border) = self.border {
            rows = border.extend(name, &rows, width / 2, width / 2)?;
        }
        let Some(rest) = rows.length().checked_sub(width) else {
            bail!(Shape, "{name}: the window is longer than the input signal");
        };
        let missing = if self.is_padded { (rest.next_multiple_of(self.hop) - rest) % width } else { 0 };
        rows.padded_with_zeros(0, missing)
    }

    pub(super) fn is_one_sided(&self, is_complex: bool) -> bool {
        !self.is_two_sided && !is_complex
    }

    /// The window in the default float of its device, and what a segment's transform is divided by.
    pub(super) fn window_and_divisor(&self) -> Result<[Array; 2]> {
        let window = self.window.astype(self.window.device().default_float())?;
        let divisor = match self.scaling {
            Scaling::Density => (window.square().sum(..)? * self.rate).sqrt(),
            Scaling::Spectrum => window.sum(..)?.abs(),
        };
        Ok([window, divisor])
    }

    /// The factors of a segment of these rows. They include the scale, so that powers overflow no sooner than they must.
    pub(super) fn factors(&self, rows: &Array) -> Result<Array> {
        let [window, divisor] = self.window_and_divisor()?;
        brought(&(window / divisor), rows.dtype().real(), rows.device())
    }

    /// The scaled transforms of the rows' segments, along a new axis before the last.
    pub(super) fn transforms(&self, rows: &Array, is_one_sided: bool) -> Result<Array> {
        // Overlapping segments would each compute a pending sample again.
        let frames = rows.stored_in_order()?.frames(self.window.size(), self.hop)?;
        let frames = self.trend.map_or(Ok(frames.clone()), |trend| trend.taken_off(&frames))? * self.factors(rows)?;
        (if is_one_sided { fft::rfft } else { fft::fft })(&frames, &Options::along(-1).lengths([self.points]))
    }

    pub(super) fn frequencies(&self, is_one_sided: bool, device: &Device) -> Result<Array> {
        let frequencies = if is_one_sided { fft::rfftfreq } else { fft::fftfreq };
        frequencies(self.points, self.rate.recip(), device.default_float(), device)
    }
}
