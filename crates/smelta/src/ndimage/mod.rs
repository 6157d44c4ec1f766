//! Filters, morphology, measurements and interpolation of arrays with any number of axes, as in `scipy.ndimage`.

mod distance;
mod interpolation;
mod label;
mod measurements;
mod objects;
mod prefilter;
mod regions;
mod resampling;

pub use smelta_core::Extrapolation;

pub use self::distance::{distance_transform_edt, distance_transform_edt_with_indices};
pub use self::interpolation::{Alignment, affine_transform, map_coordinates, rotate, shift, zoom};
pub use self::label::label;
pub use self::measurements::{
    center_of_mass, histogram, maximum, maximum_position, mean, median, minimum, minimum_position, standard_deviation,
    sum_labels, variance,
};
pub use self::objects::find_objects;
pub use self::prefilter::{spline_filter, spline_filter1d};
pub use self::regions::Regions;
pub use self::resampling::InterpolationOptions;
