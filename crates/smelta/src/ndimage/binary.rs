//! Binary morphology. Any element that isn't zero counts as true.

use smelta_core::{DType, Result, ShapeText, bail, interrupt};

use super::neighborhood::{Neighborhood, check_size};
use super::order::Places;
use super::{FilterOptions, Footprint, Mode};
use crate::{Array, Axes, Device, try_where};

/// A long repetition looks for an end to the changes after every so many steps, since that waits for the device.
const STEPS_BETWEEN_LOOKS: usize = 16;

/// The settings of binary morphology. The defaults are SciPy's.
#[derive(Clone, Debug)]
#[must_use]
pub struct BinaryOptions<'a> {
    structure: Option<&'a Array>,
    pub(super) iterations: Option<usize>,
    pub(super) mask: Option<&'a Array>,
    border: bool,
    placement: FilterOptions,
}

impl Default for BinaryOptions<'_> {
    fn default() -> Self {
        Self { structure: None, iterations: Some(1), mask: None, border: false, placement: FilterOptions::default() }
    }
}

impl<'a> BinaryOptions<'a> {
    /// The structuring element, on any device. By default it is a place and the neighbours that share a face with it.
    pub fn structure(self, structure: impl Into<Option<&'a Array>>) -> Self {
        Self { structure: structure.into(), ..self }
    }

    /// How often to take each step. With `None`, it is repeated until nothing changes.
    pub fn iterations(self, iterations: impl Into<Option<usize>>) -> Self {
        Self { iterations: iterations.into(), ..self }
    }

    /// The places that may change.
    pub fn mask(self, mask: impl Into<Option<&'a Array>>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    /// What stands outside the array, which by default is false.
    pub fn border(self, border: bool) -> Self {
        Self { border, ..self }
    }

    /// As [`FilterOptions::origins`].
    pub fn origins(self, origins: &[isize]) -> Self {
        Self { placement: self.placement.origins(origins), ..self }
    }

    /// As [`FilterOptions::axes`].
    pub fn axes(self, axes: impl Into<Axes>) -> Self {
        Self { placement: self.placement.axes(axes), ..self }
    }

    /// The structure, or the default one.
    pub(super) fn element(&self, name: &str, x: &Array) -> Result<Array> {
        let default = || generate_binary_structure(self.placement.along(name, x)?.len(), 1, &Device::cpu());
        self.structure.map_or_else(default, |structure| Ok(structure.clone()))
    }

    pub(super) fn places(&self, name: &str, x: &Array) -> Result<Places> {
        let (structure, options) =
            (self.element(name, x)?, self.placement.clone().mode(Mode::Constant(self.border.into())));
        let hood = Neighborhood::of_shape(name, x, &options, structure.shape())?;
        let centred = options.origins(&[0]);
        Ok(Places { hood, ..Places::new(name, x, Footprint::Mask(&structure), &centred)? })
    }

    /// Takes one step after another.
    pub(super) fn dilate(&self, x: &Array) -> Result<Array> {
        self.repeat("binary_dilation", x, &self.places("binary_dilation", x)?.flipped(), false)
    }

    fn repeat(&self, name: &str, x: &Array, places: &Places, is_erosion: bool) -> Result<Array> {
        if let Some(mask) = self.mask.filter(|mask| mask.shape() != x.shape()) {
            let (mask, own) = (ShapeText(mask.shape()), ShapeText(x.shape()));
            bail!(Shape, "{name}: a mask of the shape {mask} doesn't match an input of {own}");
        }
        let (mut x, mask) = (x.astype(DType::Bool)?, self.mask.map(|mask| mask.astype(DType::Bool)).transpose()?);
        for step in (1..).take_while(|&step| self.iterations.is_none_or(|iterations| step <= iterations)) {
            let next = match places.is_empty() {
                true => Array::full(x.shape(), is_erosion, DType::Bool, x.device())?,
                false => places.extreme(&x, is_erosion)?,
            };
            let next = mask.as_ref().map_or(Ok(next.clone()), |mask| try_where(mask, next, &x))?;
            let last = std::mem::replace(&mut x, next);
            if step % STEPS_BETWEEN_LOOKS == 0 && self.iterations != Some(step) {
                interrupt::check()?;
                if !x.try_not_equal(last)?.any(..)?.item::<bool>()? {
                    break;
                }
            }
        }
        Ok(x)
    }
}

/// The neighbours of the centre of a box of 3 × 3 × …, and the centre: those that differ from it along up to
/// `connectivity` axes.
pub fn generate_binary_structure(rank: usize, connectivity: usize, device: &Device) -> Result<Array> {
    let shape = vec![3; rank.min(64)];
    check_size("generate_binary_structure", &shape)?;
    let distance = |place: usize| (0..rank).filter(|&axis| place / 3usize.pow(axis as u32) % 3 != 1).count();
    let is_near: Vec<_> = (0..shape.iter().product()).map(|place| distance(place) <= connectivity.max(1)).collect();
    Array::from_slice(&is_near, shape, device)
}

/// The structure that does in one step what another does in so many.
pub fn iterate_structure(structure: &Array, iterations: usize) -> Result<Array> {
    if iterations < 2 {
        return Ok(structure.clone());
    }
    let more = iterations - 1;
    let grown = |&size: &usize| size.saturating_sub(1).saturating_mul(more).saturating_add(size);
    check_size("iterate_structure", &structure.shape().iter().map(grown).collect::<Vec<_>>())?;
    let widths: Vec<_> = structure.shape().iter().map(|size| (more * (size / 2), more * ((size - 1) / 2))).collect();
    let seed = structure.astype(DType::Bool)?.pad_constant(widths, false)?;
    BinaryOptions::default().structure(structure).iterations(more).dilate(&seed)
}

/// Whether everything under the structure is true at each place.
pub fn binary_erosion(x: &Array, options: &BinaryOptions) -> Result<Array> {
    options.repeat("binary_erosion", x, &options.places("binary_erosion", x)?, true)
}

/// An erosion and then a dilation, which remove what the structure doesn't fit in.
///
/// ```
/// use smelta::ndimage::{BinaryOptions, binary_opening};
/// use smelta::{Array, DType, Device};
///
/// let x = Array::from_slice(&[0, 1, 0, 1, 1, 1], [6], &Device::default())?;
/// let opened = binary_opening(&x, &BinaryOptions::default())?;
/// assert_eq!(opened.astype(DType::Int32)?.to_vec::<i32>()?, [0, 0, 0, 1, 1, 1]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn binary_opening(x: &Array, options: &BinaryOptions) -> Result<Array> {
    let places = options.places("binary_opening", x)?;
    let eroded = options.repeat("binary_opening", x, &places, true)?;
    options.repeat("binary_opening", &eroded, &places.flipped(), false)
}

/// A dilation and then an erosion, which fill the gaps that the structure doesn't fit in.
pub fn binary_closing(x: &Array, options: &BinaryOptions) -> Result<Array> {
    let places = options.places("binary_closing", x)?.flipped();
    let dilated = options.repeat("binary_closing", x, &places, false)?;
    options.repeat("binary_closing", &dilated, &places.flipped(), true)
}

/// Whether everything under the structure of `hits` is true, and nothing under that of `misses`. By default the
/// second is all that the first leaves out of its box.
pub fn binary_hit_or_miss(x: &Array, hits: &BinaryOptions, misses: &BinaryOptions) -> Result<Array> {
    let name = "binary_hit_or_miss";
    let rest = hits.element(name, x)?.try_logical_not()?;
    let misses = misses.clone().structure(misses.structure.unwrap_or(&rest));
    let touches = misses.repeat(name, x, &misses.places(name, x)?, false)?;
    Ok(hits.repeat(name, x, &hits.places(name, x)?, true)? & !touches)
}
