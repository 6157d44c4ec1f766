//! A histogram's options, and the edges that follow from them.

use smelta_core::{Class, DType, Result, Scalar, ShapeText, bail};

use crate::operand::Input;
use crate::{Array, Device, Operand};

/// The edges are worked out on the host, which this bounds.
const MAX_BINS: usize = 1 << 24;

/// The bins of [`Array::histogram`], and what goes in them. There may be up to 2²⁴.
///
/// ```
/// # use smelta::{Array, Binning, Device};
/// let x = Array::from_slice(&[0.0, 1.0, 1.5, 4.0], [4], &Device::cpu())?;
/// let (sums, _) = x.histogram(&Binning::even(2).range(0, 8).weights(&x))?;
/// assert_eq!(sums.to_vec::<f64>()?, [2.5, 4.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Binning {
    bins: Bins,
    range: Option<[Bound; 2]>,
    pub(super) weights: Option<Array>,
    pub(super) is_density: bool,
}

#[derive(Clone, Debug)]
enum Bins {
    Even(usize),
    Between(Array),
}

#[derive(Clone, Debug)]
enum Bound {
    Number(Scalar),
    Array(Array),
}

/// Two or more edges, none below the one before it, each exact in `dtype`.
pub(super) struct HostEdges {
    pub values: Vec<Scalar>,
    pub dtype: DType,
}

impl Binning {
    /// `count` bins of one width. Without a range, they span the elements, which waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Binning, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 1.5, 4.0], [4], &Device::cpu())?;
    /// let (counts, edges) = x.histogram(&Binning::even(2))?;
    /// assert_eq!((counts.to_vec::<i64>()?, edges.to_vec::<f64>()?), (vec![3, 1], vec![0.0, 2.0, 4.0]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn even(count: usize) -> Self {
        Self { bins: Bins::Even(count), range: None, weights: None, is_density: false }
    }

    /// The bins between ascending edges. Those are read to the host, so they may be on any device.
    ///
    /// ```
    /// # use smelta::{Array, Binning, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 1.5, 4.0], [4], &Device::cpu())?;
    /// let edges = Array::from_slice(&[0, 1, 10], [3], &Device::cpu())?;
    /// assert_eq!(x.histogram(&Binning::between(&edges))?.0.to_vec::<i64>()?, [1, 3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn between(edges: &Array) -> Self {
        Self { bins: Bins::Between(edges.clone()), ..Self::even(0) }
    }

    /// The span of even bins, as numbers or as arrays with no axes.
    ///
    /// ```
    /// # use smelta::{Array, Binning, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 1.5, 4.0], [4], &Device::cpu())?;
    /// assert_eq!(x.histogram(&Binning::even(2).range(0, 2))?.0.to_vec::<i64>()?, [1, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn range(self, first: impl Operand, last: impl Operand) -> Self {
        let bound = |operand| match operand {
            Input::Array(array) => Bound::Array(array.clone()),
            Input::Scalar(number) => Bound::Number(number),
        };
        Self { range: Some([first.as_input(), last.as_input()].map(bound)), ..self }
    }

    /// A weight for each element. Each bin then has the sum of its weights, in their type.
    ///
    /// ```
    /// # use smelta::{Array, Binning, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 1.5, 4.0], [4], &Device::cpu())?;
    /// let weights = Array::from_slice(&[1f32, 2.0, 3.0, 0.5], [4], &Device::cpu())?;
    /// assert_eq!(x.histogram(&Binning::even(2).weights(&weights))?.0.to_vec::<f32>()?, [6.0, 0.5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn weights(self, weights: &Array) -> Self {
        Self { weights: Some(weights.clone()), ..self }
    }

    /// Whether to scale the result so that its integral is 1.
    ///
    /// ```
    /// # use smelta::{Array, Binning, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 1.5, 4.0], [4], &Device::cpu())?;
    /// assert_eq!(x.histogram(&Binning::even(2).density(true))?.0.to_vec::<f64>()?, [0.375, 0.125]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn density(self, is_density: bool) -> Self {
        Self { is_density, ..self }
    }

    pub(super) fn count(&self) -> Result<usize> {
        let count = match &self.bins {
            Bins::Even(count) => *count,
            Bins::Between(edges) if edges.ndim() == 1 => edges.size().saturating_sub(1),
            Bins::Between(edges) => {
                bail!(Shape, "histogram: the edges must be a vector, and have the shape {}", ShapeText(edges.shape()))
            }
        };
        if !(1..=MAX_BINS).contains(&count) {
            bail!(InvalidArgument, "histogram: there must be from 1 to {MAX_BINS} bins, not {count}");
        }
        Ok(count)
    }

    /// Even edges have a type that takes in `element_type`.
    pub(super) fn edges_for(&self, x: &Array, element_type: DType) -> Result<HostEdges> {
        let [(first, first_type), (last, last_type)] = match (&self.bins, &self.range) {
            (Bins::Between(edges), _) => return HostEdges::given(edges),
            (_, Some([first, last])) => [first.read()?, last.read()?],
            _ => match x.stored_extremes()? {
                Some(extremes) => extremes.map(|extreme| (extreme.parts().0, Some(x.dtype()))),
                None => [(0.0, None), (1.0, None)],
            },
        };
        if !(first.is_finite() && last.is_finite() && first <= last) {
            bail!(InvalidArgument, "histogram: the range from {first:?} to {last:?} must be finite and ascending");
        }
        // As in NumPy, the edges are computed in the type of the range, and then take in that of the elements.
        let inexact = |dtype: Option<DType>| dtype.filter(|dtype| dtype.is_float()).unwrap_or(DType::Float64);
        let range_type = first_type.into_iter().chain(last_type).reduce(DType::promote);
        let dtype = inexact(Some(range_type.map_or(element_type, |own| own.promote(element_type))));
        HostEdges::even(first, last, self.count()?, inexact(range_type), dtype)
    }
}

impl Bound {
    fn read(&self) -> Result<(f64, Option<DType>)> {
        let (number, dtype) = match self {
            Self::Number(number) => (*number, None),
            Self::Array(array) if array.ndim() == 0 => (array.to_scalars()?[0], Some(array.dtype())),
            Self::Array(array) => bail!(Shape, "histogram: a range needs single numbers, not {array:?}"),
        };
        if number.class() == Class::Complex {
            bail!(DType, "histogram: a range must be real, not {number}");
        }
        Ok((number.parts().0, dtype))
    }
}

impl HostEdges {
    fn given(edges: &Array) -> Result<Self> {
        edges.require_order("histogram")?;
        let values = edges.to_scalars()?;
        let is_ascending = |pair: &[Scalar]| match *pair {
            [Scalar::Int(first), Scalar::Int(second)] => first <= second,
            _ => pair[0].parts().0 <= pair[1].parts().0,
        };
        if let Some(pair) = values.windows(2).find(|pair| !is_ascending(pair)) {
            bail!(InvalidArgument, "histogram: the edges must ascend, and {} follows {}", pair[1], pair[0]);
        }
        Ok(Self { values, dtype: edges.dtype() })
    }

    /// Rounds each step to `working`, and the results to `dtype`.
    fn even(first: f64, last: f64, count: usize, working: DType, dtype: DType) -> Result<Self> {
        let round = |value| nearest(value, working);
        let [first, last] = if first == last { [first - 0.5, last + 0.5] } else { [first, last] }.map(round);
        let (span, intervals) = (round(last - first), round(count as f64));
        let step = round(span / intervals);
        let edge = |nth: usize| {
            let place = round(nth as f64);
            // A step that underflows would lose the whole range.
            let offset = if step == 0.0 { round(place / intervals) * span } else { place * step };
            nearest(if nth == count { last } else { round(round(offset) + first) }, dtype)
        };
        let values: Vec<f64> = (0..=count).map(edge).collect();
        if !values.windows(2).all(|pair| pair[0] < pair[1]) {
            bail!(
                InvalidArgument,
                "histogram: {dtype} can't divide the range from {first:?} to {last:?} into {count} bins"
            );
        }
        Ok(Self { values: values.into_iter().map(Scalar::Float).collect(), dtype })
    }

    pub fn to_array(&self, device: &Device) -> Result<Array> {
        Array::from_scalars(&self.values, device.nearest_supported(self.dtype), device)
    }

    pub fn widths(&self) -> Vec<Scalar> {
        let width = |pair: &[Scalar]| match *pair {
            [Scalar::Int(first), Scalar::Int(second)] => Scalar::Int(second - first),
            _ => Scalar::Float(nearest(pair[1].parts().0 - pair[0].parts().0, self.dtype)),
        };
        self.values.windows(2).map(width).collect()
    }
}

/// The element of `dtype` that is nearest to `value`.
fn nearest(value: f64, dtype: DType) -> f64 {
    Scalar::from_bytes(&Scalar::Float(value).to_bits(dtype), dtype).parts().0
}
