//! Comparisons, which go by the real parts and then by the imaginary parts. As in NumPy, any NaN makes them false.

use super::parts::{Parts, pick};
use crate::Array;

pub(super) fn less(z: &Parts, w: &Parts) -> Array {
    is_ahead(z, w, z.im.less(&w.im))
}

pub(super) fn less_equal(z: &Parts, w: &Parts) -> Array {
    is_ahead(z, w, z.im.less_equal(&w.im))
}

fn is_ahead(z: &Parts, w: &Parts, in_a_tie: Array) -> Array {
    pick(&z.re.equal(&w.re), in_a_tie, z.re.less(&w.re) & !(z.im.isnan() | w.im.isnan()))
}

pub(super) fn either(takes_first: Array, z: Parts, w: Parts) -> Array {
    Parts::new(pick(&takes_first, z.re, w.re), pick(&takes_first, z.im, w.im)).join()
}
