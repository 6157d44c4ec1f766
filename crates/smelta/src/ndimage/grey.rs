//! Grey morphology.

use smelta_core::{Class, DType, Reduction, Result, Scalar, ShapeText, bail};

use super::convert::stored_as;
use super::neighborhood::Neighborhood;
use super::order::{Places, extreme_filter, picking};
use super::{FilterOptions, Footprint};
use crate::operand::Input;
use crate::{Array, try_where};

/// The structuring element of grey morphology. A [`Footprint`] stands for a flat one.
#[derive(Clone, Copy, Debug)]
pub struct Structure<'a> {
    footprint: Footprint<'a>,
    heights: Option<&'a Array>,
}

impl<'a> From<Footprint<'a>> for Structure<'a> {
    fn from(footprint: Footprint<'a>) -> Self {
        Self { footprint, heights: None }
    }
}

impl<'a> Structure<'a> {
    /// One with a height at each place, which an erosion subtracts and a dilation adds. A mask has the same shape.
    pub fn with_heights(heights: &'a Array, mask: Option<&'a Array>) -> Self {
        Self { footprint: mask.map_or(Footprint::Size(heights.shape()), Footprint::Mask), heights: Some(heights) }
    }

    fn erode(self, x: &Array, options: &FilterOptions) -> Result<Array> {
        self.apply("grey_erosion", x, true, options)
    }

    fn dilate(self, x: &Array, options: &FilterOptions) -> Result<Array> {
        self.apply("grey_dilation", x, false, options)
    }

    fn apply(self, name: &str, x: &Array, is_erosion: bool, options: &FilterOptions) -> Result<Array> {
        let mut places = Places::new(name, x, self.footprint, options)?;
        if let Some(heights) = self.heights {
            if let Footprint::Mask(mask) = self.footprint
                && mask.shape() != heights.shape()
            {
                let (heights, mask) = (ShapeText(heights.shape()), ShapeText(mask.shape()));
                bail!(Shape, "{name}: a structure of the shape {heights} doesn't match a footprint of {mask}");
            }
            places.hood = Neighborhood::of_shape(name, x, options, heights.shape())?;
        }
        let places = if is_erosion { places } else { places.flipped() };
        let mut heights: Vec<_> = self.heights.map_or(Ok(Vec::new()), Array::to_scalars)?;
        if heights.iter().all(|height| height.parts().0 == 0.0) || places.is_empty() || x.size() == 0 {
            return extreme_filter(name, x, &places, is_erosion, options);
        }
        if !is_erosion {
            heights.reverse();
        }
        let heights: Vec<_> =
            heights.iter().map(|height| height.parts().0 * if is_erosion { -1.0 } else { 1.0 }).collect();
        match x.dtype().class() {
            Class::Float => picking(name, x, options, |x| raised(x, &places, &heights, is_erosion, |_| true)),
            Class::Bool => bail!(DType, "{name}: bools can't take a structure's heights; give it as a footprint"),
            // SciPy adds the first height in float64, and the rest in the array's own type.
            _ => {
                let first = (0..heights.len()).find(|&place| places.counts(place)).expect("the footprint isn't empty");
                let float = x.device().default_float();
                let wide = raised(&x.astype(float)?, &places, &heights, is_erosion, |place| place == first)?;
                let rest = raised(x, &places, &heights, is_erosion, |place| place != first)?;
                let has_rest = (first + 1..heights.len()).any(|place| places.counts(place));
                let both = match (has_rest, is_erosion) {
                    (false, _) => wide,
                    (true, true) => wide.try_minimum(rest.astype(float)?)?,
                    (true, false) => wide.try_maximum(rest.astype(float)?)?,
                };
                stored_as(name, &both, options.dtype.unwrap_or(x.dtype()))
            }
        }
    }
}

/// The least or the greatest sum of an element and its height, over the places that count and are `wanted`.
fn raised(
    x: &Array,
    places: &Places,
    heights: &[f64],
    is_least: bool,
    wanted: impl Fn(usize) -> bool,
) -> Result<Array> {
    let (dtype, sizes) = (x.dtype(), places.hood.moving_sizes());
    let element = |number: f64| Scalar::from_bytes(&Scalar::Float(number).to_bits(dtype), dtype);
    let (boxes, axes) = places.hood.boxes(x, element(places.hood.constant()))?;
    let counts: Vec<_> = (0..heights.len()).map(|place| places.counts(place) && wanted(place)).collect();
    let heights = Array::from_scalars(&heights.iter().copied().map(element).collect::<Vec<_>>(), dtype, x.device())?;
    let loser = if is_least { Reduction::Min } else { Reduction::Max }.identity(dtype);
    let sums = boxes.try_add(heights.reshaped(&sizes))?;
    let sums = try_where(Array::from_slice(&counts, &sizes, x.device())?, sums, Input::Scalar(loser))?;
    if is_least { sums.min(axes) } else { sums.max(axes) }
}

/// The settings of the first of two steps, whose result has the input's type.
fn first_step(options: &FilterOptions) -> FilterOptions {
    options.clone().dtype(None)
}

/// A difference in the type that is asked for. That of bools says whether they differ.
fn difference(name: &str, x: &Array, y: &Array, options: &FilterOptions) -> Result<Array> {
    let both = if x.dtype().promote(y.dtype()) == DType::Bool { x.try_not_equal(y)? } else { x.try_subtract(y)? };
    stored_as(name, &both, options.dtype.unwrap_or(both.dtype()))
}

/// The least element under the structure at each place.
pub fn grey_erosion<'a>(x: &Array, structure: impl Into<Structure<'a>>, options: &FilterOptions) -> Result<Array> {
    structure.into().erode(x, options)
}

/// The greatest element under the structure's mirror image at each place.
pub fn grey_dilation<'a>(x: &Array, structure: impl Into<Structure<'a>>, options: &FilterOptions) -> Result<Array> {
    structure.into().dilate(x, options)
}

/// An erosion and then a dilation, which remove the peaks that the structure doesn't fit in.
///
/// ```
/// use smelta::ndimage::{FilterOptions, Footprint, grey_opening};
/// use smelta::{Array, Device};
///
/// let x = Array::from_slice(&[0, 9, 0, 4, 5, 4, 0], [7], &Device::default())?;
/// assert_eq!(grey_opening(&x, Footprint::Size(&[3]), &FilterOptions::default())?.to_vec::<i32>()?, [0, 0, 0, 4, 4, 4, 0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn grey_opening<'a>(x: &Array, structure: impl Into<Structure<'a>>, options: &FilterOptions) -> Result<Array> {
    let structure = structure.into();
    structure.dilate(&structure.erode(x, &first_step(options))?, options)
}

/// A dilation and then an erosion, which fill the pits that the structure doesn't fit in.
pub fn grey_closing<'a>(x: &Array, structure: impl Into<Structure<'a>>, options: &FilterOptions) -> Result<Array> {
    let structure = structure.into();
    structure.erode(&structure.dilate(x, &first_step(options))?, options)
}

/// The dilation less the erosion.
pub fn morphological_gradient<'a>(
    x: &Array,
    structure: impl Into<Structure<'a>>,
    options: &FilterOptions,
) -> Result<Array> {
    let structure = structure.into();
    difference(
        "morphological_gradient",
        &structure.dilate(x, &first_step(options))?,
        &structure.erode(x, options)?,
        options,
    )
}

/// The dilation and the erosion, less twice the array.
pub fn morphological_laplace<'a>(
    x: &Array,
    structure: impl Into<Structure<'a>>,
    options: &FilterOptions,
) -> Result<Array> {
    let (name, structure) = ("morphological_laplace", structure.into());
    let both = structure.dilate(x, &first_step(options))?.try_add(structure.erode(x, options)?)?;
    difference(name, &both.try_subtract(x)?, x, options)
}

/// The array less its opening.
pub fn white_tophat<'a>(x: &Array, structure: impl Into<Structure<'a>>, options: &FilterOptions) -> Result<Array> {
    difference("white_tophat", x, &grey_opening(x, structure, options)?, options)
}

/// The array's closing less the array.
pub fn black_tophat<'a>(x: &Array, structure: impl Into<Structure<'a>>, options: &FilterOptions) -> Result<Array> {
    difference("black_tophat", &grey_closing(x, structure, options)?, x, options)
}
