//! Filters, morphology, measurements and interpolation of arrays with any number of axes, as in `scipy.ndimage`.

mod binary;
mod convert;
mod correlation;
mod distance;
mod grey;
mod interpolation;
mod label;
mod measurements;
mod neighborhood;
mod objects;
mod options;
mod order;
mod prefilter;
mod propagation;
mod regions;
mod resampling;
mod separable;

pub use smelta_core::Extrapolation;

pub use self::binary::*;
pub use self::correlation::{convolve, convolve1d, correlate, correlate1d};
pub use self::distance::{distance_transform_edt, distance_transform_edt_with_indices};
pub use self::grey::*;
pub use self::interpolation::{Alignment, affine_transform, map_coordinates, rotate, shift, zoom};
pub use self::label::label;
pub use self::measurements::{
    center_of_mass, histogram, maximum, maximum_position, mean, median, minimum, minimum_position, standard_deviation,
    sum_labels, variance,
};
pub use self::objects::find_objects;
pub use self::options::{FilterOptions, Mode};
pub use self::order::{Footprint, maximum_filter, median_filter, minimum_filter, percentile_filter, rank_filter};
pub use self::prefilter::{spline_filter, spline_filter1d};
pub use self::propagation::{binary_dilation, binary_fill_holes, binary_propagation};
pub use self::regions::Regions;
pub use self::resampling::InterpolationOptions;
pub use self::separable::*;
