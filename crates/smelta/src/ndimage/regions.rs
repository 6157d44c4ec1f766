//! The regions that a measurement covers, and folds over them.

use smelta_core::{DType, Reduction, Repeats, Result};

use crate::operand::Input;
use crate::ops::layouts::broadcast_shapes;
use crate::ops::promote::common_runtime;
use crate::{Array, Order, Side, try_where};

/// The elements that a measurement covers. Labels broadcast with the array.
///
/// ```
/// # use smelta::{Array, Device, ndimage::{self, Regions}};
/// let x = Array::from_slice(&[1.0, 2.0, 4.0, 8.0], [4], &Device::cpu())?;
/// let labels = Array::from_slice(&[0, 1, 2, 2], [4], &Device::cpu())?;
/// let index = Array::from_slice(&[2, 1], [2], &Device::cpu())?;
/// assert_eq!(ndimage::sum_labels(&x, Regions::Labelled(&labels))?.item::<f64>()?, 14.0);
/// assert_eq!(ndimage::sum_labels(&x, Regions::Each { labels: &labels, index: &index })?.to_vec::<f64>()?, [12.0, 2.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Regions<'a> {
    /// One region with all of them.
    Whole,
    /// One region with those whose label is above 0.
    Labelled(&'a Array),
    /// A region for each element of an index, whose shape the result has.
    Each {
        /// The label of each element.
        labels: &'a Array,
        /// The label of each region.
        index: &'a Array,
    },
}

/// Labels serve as bins if there are at most this many for each region, or [`FEW_BINS`] in all.
const BINS_PER_REGION: usize = 4;
const FEW_BINS: usize = 256;

/// An array's elements, sorted into regions. A *table* has a fold for each bin, or just one.
pub(super) struct Groups {
    pub values: Array,
    pub members: Members,
}

pub(super) enum Members {
    /// A mask of the one region.
    One(Array),
    /// The bin of each element, as a vector, and that of each region. The last bin is empty.
    Many { bins: Array, count: usize, picks: Array },
}

impl Groups {
    pub fn new(name: &str, x: &Array, regions: Regions) -> Result<Self> {
        let (labels, index) = match regions {
            Regions::Whole => (&Array::ones([], DType::Bool, x.device())?, None),
            Regions::Labelled(labels) => (labels, None),
            Regions::Each { labels, index } => (labels, Some(index)),
        };
        common_runtime(name, &[x, labels, index.unwrap_or(x)].map(Input::Array))?;
        let shape = broadcast_shapes(name, &[x.shape(), labels.shape()])?;
        let (values, labels) = (x.broadcast_to(&shape)?, labels.broadcast_to(&shape)?);
        let members = match index {
            None if labels.dtype() == DType::Bool => Members::One(labels),
            None => Members::One(labels.try_greater(0)?),
            Some(index) if index.ndim() == 0 => Members::One(labels.try_equal(index)?),
            Some(index) => bins(labels.flattened(), index)?,
        };
        Ok(Self { values, members })
    }

    /// A table of the sums, minima or maxima of terms that broadcast to the values. They aren't bools or float16.
    pub fn fold(&self, terms: &Array, op: Reduction) -> Result<Array> {
        let (terms, identity) = (terms.broadcast_to(self.values.shape())?, Input::Scalar(op.identity(terms.dtype())));
        match &self.members {
            Members::One(mask) => {
                let terms = try_where(mask, terms, identity)?;
                match op {
                    Reduction::Min => terms.min(..),
                    Reduction::Max => terms.max(..),
                    _ => terms.sum(..),
                }
            }
            Members::Many { bins, count, .. } => {
                let mut table = Array::full([*count], identity, terms.dtype(), terms.device())?;
                table.scatter_in_range(bins, Input::Array(&terms.flattened()), Repeats::Fold(op))?;
                Ok(table)
            }
        }
    }

    /// A table of how many elements there are, or of how many a mask marks.
    pub fn count(&self, marks: Option<&Array>) -> Result<Array> {
        match (&self.members, marks) {
            (Members::One(mask), None) => mask.sum(..),
            (Members::One(mask), Some(marks)) => mask.logical_and(marks).sum(..),
            (Members::Many { bins, count, .. }, None) => bins.totals_by_integer(*count, None),
            (Members::Many { bins, count, .. }, Some(marks)) => {
                let bins = try_where(marks.flattened(), bins, *count)?;
                bins.totals_by_integer(count + 1, None)?.slice(crate::s![..-1])
            }
        }
    }

    /// Each element's entry of a table.
    pub fn spread(&self, table: &Array) -> Result<Array> {
        match &self.members {
            Members::One(_) => Ok(table.clone()),
            Members::Many { bins, .. } => table.take_in_range(&bins.reshaped(self.values.shape()), 0),
        }
    }

    /// Each region's entry of a table.
    pub fn pick(&self, table: &Array) -> Result<Array> {
        match &self.members {
            Members::One(_) => Ok(table.clone()),
            Members::Many { picks, .. } => table.take_in_range(picks, 0),
        }
    }

    pub fn is_one(&self) -> bool {
        matches!(self.members, Members::One(_))
    }
}

fn bins(labels: Array, index: &Array) -> Result<Members> {
    let most = (BINS_PER_REGION * index.size()).max(FEW_BINS) as i128;
    if labels.dtype().is_integer() && index.dtype().is_integer() && labels.size() > 0 {
        let range = labels.range_within(0..=most)?;
        if *range.start() >= 0 && *range.end() <= most {
            let (empty, index) = (*range.end() as usize + 1, index.astype(DType::Int64)?);
            let picks = try_where(index.greater_equal(0) & index.less(empty), index, empty)?;
            let is_narrow = labels.dtype().size() <= 4 && empty < i32::MAX as usize;
            let bins = labels.astype(if is_narrow { DType::Int32 } else { DType::Int64 })?;
            return Ok(Members::Many { bins, count: empty + 1, picks });
        }
    }
    // Otherwise a label's bin is its place in the sorted index, and the others share one.
    let (sorted, others) = (index.flattened().sort(0, Order::Ascending)?, index.size());
    let bins = if others == 0 {
        Array::zeros(labels.shape(), DType::Int64, labels.device())?
    } else {
        let places = sorted.searchsorted(&labels, Side::Left)?.minimum(others - 1);
        try_where(sorted.take_in_range(&places, 0)?.try_equal(labels)?, places, others)?
    };
    Ok(Members::Many { bins, count: others + 2, picks: sorted.searchsorted(index, Side::Left)? })
}
