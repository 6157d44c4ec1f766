//! A histogram's edges in the type of its elements, so that those needn't be widened to meet them.

use std::cmp::Ordering;

use smelta_core::{DType, Reduction, Scalar};

use super::binning::HostEdges;
use crate::Array;

/// Values of `dtype` that divide its elements just as the edges do.
pub(super) struct Thresholds {
    /// The type in which to bin the elements: float32, float64, or their own wide integer type.
    pub dtype: DType,
    /// The least value that reaches each bin. Bins above the top are left out.
    pub starts: Vec<Scalar>,
    /// The greatest value in any bin.
    pub top: Scalar,
}

impl Thresholds {
    /// There are none if no element can be in a bin.
    pub fn new(edges: &HostEdges, x: &Array) -> Option<Self> {
        let own = x.dtype();
        let dtype = match own.smallest_float().promote(DType::Float32) {
            _ if own.is_integer() && own.size() == 8 && edges.dtype.is_integer() => own,
            float if x.device().supports(float) => float,
            _ => own,
        };
        let (&last, firsts) = edges.values.split_last()?;
        let top = round_down(last, dtype)?;
        let starts =
            firsts.iter().map_while(|&edge| round_up(edge, dtype).filter(|&start| compare(start, top).is_le()));
        let starts: Vec<_> = starts.collect();
        (!starts.is_empty()).then_some(Self { dtype, starts, top })
    }
}

/// As NumPy compares them: exactly if both are integers, and otherwise as float64. Neither is NaN.
fn compare(first: Scalar, second: Scalar) -> Ordering {
    match (first, second) {
        (Scalar::Int(first), Scalar::Int(second)) => first.cmp(&second),
        _ => first.parts().0.partial_cmp(&second.parts().0).unwrap_or(Ordering::Equal),
    }
}

/// The least value of `dtype` that isn't below an edge.
fn round_up(edge: Scalar, dtype: DType) -> Option<Scalar> {
    let (exact, single) = (edge.parts().0, edge.parts().0 as f32);
    Some(match dtype {
        DType::Float64 => Scalar::Float(exact),
        DType::Float32 => Scalar::Float(if f64::from(single) < exact { single.next_up() } else { single }.into()),
        _ => Scalar::Int(first_integer(dtype, |value| compare(value, edge).is_ge())),
    })
    .filter(|value| value.fits(dtype))
}

/// The greatest value of `dtype` that isn't above an edge.
fn round_down(edge: Scalar, dtype: DType) -> Option<Scalar> {
    let (exact, single) = (edge.parts().0, edge.parts().0 as f32);
    Some(match dtype {
        DType::Float64 => Scalar::Float(exact),
        DType::Float32 => Scalar::Float(if f64::from(single) > exact { single.next_down() } else { single }.into()),
        _ => Scalar::Int(first_integer(dtype, |value| compare(value, edge).is_gt()) - 1),
    })
    .filter(|value| value.fits(dtype))
}

/// The integer of `dtype` from which on a test holds, or else the one just past the type's range.
fn first_integer(dtype: DType, holds: impl Fn(Scalar) -> bool) -> i128 {
    let [Scalar::Int(mut low), Scalar::Int(most)] = [Reduction::Max, Reduction::Min].map(|op| op.identity(dtype))
    else {
        unreachable!("an integer type's limits are integers")
    };
    let mut high = most + 1;
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(Scalar::Int(middle)) { high = middle } else { low = middle + 1 }
    }
    low
}
