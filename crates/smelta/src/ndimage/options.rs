//! The settings that filters share.

use smallvec::{SmallVec, smallvec};
use smelta_core::{DType, Result, bail};

use crate::{Array, Axes};

/// What a filter takes to stand past the ends of `a b c d`. The pattern repeats as far as need be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Mode {
    /// `c b a | a b c d | d c b`
    #[default]
    Reflect,
    /// `d c b | a b c d | c b a`
    Mirror,
    /// `a a a | a b c d | d d d`
    Nearest,
    /// `b c d | a b c d | a b c`
    Wrap,
    /// One number.
    Constant(f64),
}

impl Mode {
    pub(super) fn constant(self) -> Option<f64> {
        if let Self::Constant(number) = self { Some(number) } else { None }
    }
}

/// The settings of a filter. The defaults are SciPy's.
///
/// A list has one value for each filtered axis, in the order of [`axes`](Self::axes), or a single value for all.
///
/// ```
/// use smelta::ndimage::{FilterOptions, Mode, uniform_filter};
/// use smelta::{Array, DType, Device};
///
/// let x = Array::from_slice(&[3u8, 6, 9], [1, 3], &Device::default())?;
/// let options = FilterOptions::default().axes(1).mode(Mode::Constant(0.0)).dtype(DType::Float32);
/// assert_eq!(uniform_filter(&x, &[3], &options)?.to_vec::<f32>()?, [3.0, 6.0, 5.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FilterOptions {
    pub(super) modes: SmallVec<[Mode; 4]>,
    origins: SmallVec<[isize; 4]>,
    axes: Axes,
    pub(super) dtype: Option<DType>,
    pub(super) imaginary_constant: f64,
}

impl Default for FilterOptions {
    fn default() -> Self {
        Self {
            modes: smallvec![Mode::Reflect],
            origins: smallvec![0],
            axes: (..).into(),
            dtype: None,
            imaginary_constant: 0.0,
        }
    }
}

/// The settings for one filtered axis.
#[derive(Clone, Copy)]
pub(super) struct Along {
    pub axis: usize,
    pub mode: Mode,
    pub origin: isize,
}

impl FilterOptions {
    /// What stands past the ends of every axis.
    pub fn mode(self, mode: Mode) -> Self {
        self.modes(&[mode])
    }

    /// The same for each axis, in a filter that takes one axis after another.
    pub fn modes(self, modes: &[Mode]) -> Self {
        Self { modes: modes.into(), ..self }
    }

    /// How far the window lies before its usual place, in which element `size / 2` is over the result.
    pub fn origins(self, origins: &[isize]) -> Self {
        Self { origins: origins.into(), ..self }
    }

    /// The axes to filter. By default that is all of them.
    pub fn axes(self, axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// The type of the result, which by default is the input's. A number becomes an integer by dropping its fraction
    /// and wrapping.
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// The imaginary part of [`Mode::Constant`], for a complex input.
    pub fn imaginary_constant(self, imaginary_constant: f64) -> Self {
        Self { imaginary_constant, ..self }
    }

    /// The settings for each filtered axis of an array.
    pub(super) fn along(&self, name: &str, x: &Array) -> Result<Vec<Along>> {
        if self.imaginary_constant != 0.0 && !x.dtype().is_complex() {
            bail!(InvalidArgument, "{name}: a complex-valued cval needs a complex input, not {}", x.dtype());
        }
        let axes = self.axes.resolve(name, x.ndim())?;
        let modes = for_each_axis(name, "modes", &self.modes, axes.len())?;
        let origins = for_each_axis(name, "origins", &self.origins, axes.len())?;
        Ok((0..axes.len()).map(|nth| Along { axis: axes[nth], mode: modes[nth], origin: origins[nth] }).collect())
    }

    /// The settings for a filter along one axis.
    pub(super) fn along_one(&self, name: &str, x: &Array, axis: isize) -> Result<Along> {
        Ok(self.clone().axes(axis).along(name, x)?[0])
    }
}

/// One value for each of `count` axes, from those or a single one.
pub(super) fn for_each_axis<T: Copy>(name: &str, what: &str, values: &[T], count: usize) -> Result<Vec<T>> {
    match values {
        &[only] => Ok(vec![only; count]),
        _ if values.len() == count => Ok(values.into()),
        _ => bail!(Shape, "{name}: {} {what} don't match the {count} axes that are filtered", values.len()),
    }
}
