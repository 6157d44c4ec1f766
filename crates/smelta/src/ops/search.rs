//! Looking for values.

use smelta_core::{DType, IndexedAxis, Layout, Lookup, Reduction, Result, Scalar, ShapeText, bail};

use super::promote::{common_runtime, common_type_of};
use crate::operand::Input;
use crate::{Array, Operand, Order, concat, s, try_where};

/// With this few on either side, comparing every pair in one fused pass beats a sort and a search.
const FEW_VALUES: usize = 16;
/// The most integers in a range that is marked in a table.
const MAX_TABLE: i128 = 1 << 24;

/// Where a value goes among those that tie with it.
///
/// ```
/// # use smelta::{Array, Device, Side};
/// let x = Array::from_slice(&[1, 5, 5, 9], [4], &Device::cpu())?;
/// assert_eq!(x.searchsorted(5, Side::Left)?.item::<i64>()?, 1);
/// assert_eq!(x.searchsorted(5, Side::Right)?.item::<i64>()?, 3);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Side {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

impl Array {
    /// The int64 positions at which to insert `needles` into this ascending vector, so that it stays in the order of
    /// [`Array::sort`]. Integers of any two types are compared exactly.
    ///
    /// ```
    /// use smelta::{Array, Device, Side};
    ///
    /// let x = Array::from_slice(&[1, 3, 3, 7], [4], &Device::default())?;
    /// assert_eq!(x.searchsorted(3, Side::Right)?.item::<i64>()?, 3);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn searchsorted(&self, needles: impl Operand, side: Side) -> Result<Self> {
        self.search(needles.as_input(), side)
    }

    /// The int64 bin of each element, between edges that ascend or descend. Bin 0 is before the first edge. An element on
    /// an edge goes to the bin of greater values, or if the bins hold their `Side::Right` edges, to that of lesser ones.
    /// It waits to check the edges.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// # use smelta::Side;
    /// let x = Array::from_slice(&[5, 10, 25], [3], &Device::cpu())?;
    /// let edges = Array::from_slice(&[10, 20], [2], x.device())?;
    /// assert_eq!(x.digitize(&edges, Side::Left)?.to_vec::<i64>()?, [0, 1, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn digitize(&self, edges: &Self, held: Side) -> Result<Self> {
        self.require_order("digitize")?;
        edges.require_order("digitize")?;
        if edges.ndim() != 1 {
            bail!(Shape, "digitize: the edges must be a vector, not of shape {}", ShapeText(edges.shape()));
        }
        let side = if held == Side::Left { Side::Right } else { Side::Left };
        let (earlier, later) = (edges.slice(s![..-1])?, edges.slice(s![1..])?);
        if !later.less(&earlier).any(..)?.item()? {
            return edges.searchsorted(self, side);
        }
        if later.greater(&earlier).any(..)?.item()? {
            bail!(InvalidArgument, "digitize: the edges must ascend or descend");
        }
        Ok(edges.size() as i64 - edges.flip(0)?.searchsorted(self, side)?)
    }

    /// Whether each element equals one of `values`. NaN equals nothing.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.isin(&x * 2)?.to_vec::<bool>()?, [false, true, false]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn isin(&self, values: impl Operand) -> Result<Self> {
        match values.as_input() {
            Input::Array(values) => self.is_among(&values.flattened()),
            number => self.try_equal(number),
        }
    }

    fn search(&self, needles: Input, side: Side) -> Result<Self> {
        const NAME: &str = "searchsorted";
        let operands = [Input::Array(self), needles];
        let (runtime, dtype) = (common_runtime(NAME, &operands)?, common_type_of(&operands, self.device()));
        let &[length] = self.shape() else {
            bail!(Shape, "{NAME}: the sorted array must be a vector, and has the shape {}", ShapeText(self.shape()));
        };
        let sorted = self.convert(NAME, dtype)?;
        match needles {
            Input::Scalar(number @ Scalar::Int(value)) if !number.fits(dtype) => {
                Self::full([], if value < 0 { 0 } else { length }, DType::Int64, self.device())
            }
            // This also spares the sorted array a conversion.
            Input::Array(needles)
                if self.dtype().is_integer() && needles.dtype().is_integer() && dtype != self.dtype() =>
            {
                let [least, most] = [Reduction::Max, Reduction::Min].map(|op| Input::Scalar(op.identity(self.dtype())));
                let within = self.search(Input::Array(&needles.astype(self.dtype())?), side)?;
                try_where(needles.less(least), 0, try_where(needles.greater(most), length, within)?)
            }
            _ => match Self::from_input(NAME, needles, dtype, runtime)? {
                needles if length == 0 || needles.size() == 0 => {
                    Self::zeros(needles.shape(), DType::Int64, self.device())
                }
                needles if dtype.is_complex() => sorted.complex_search(&needles, side),
                needles => {
                    let [sorted, needles] = [sorted, needles].map(|array| array.without_half());
                    let sorted = if sorted.is_in_order() { sorted.as_table() } else { sorted.copied() };
                    let start = Layout { offset: sorted.layout().offset, ..Layout::contiguous(&[]) };
                    let starts = start.broadcast_to(needles.shape()).expect("no axes broadcast to any");
                    let kind = Lookup::Search { after_ties: side == Side::Right };
                    Ok(sorted.look_up(kind, starts, IndexedAxis { length, stride: 1 }, &[&needles]))
                }
            },
        }
    }

    fn is_among(&self, values: &Self) -> Result<Self> {
        common_runtime("isin", &[Input::Array(self), Input::Array(values)])?;
        if self.size().min(values.size()) <= FEW_VALUES {
            return Ok(self.reshaped(&[self.size(), 1]).try_equal(values)?.any(1)?.reshaped(self.shape()));
        }
        if self.dtype().is_complex() || values.dtype().is_complex() {
            let labels = concat([&self.flattened(), values], 0)?.unique_inverse()?.1;
            return labels.slice(s![..self.size()])?.reshaped(self.shape()).is_among(&labels.slice(s![self.size()..])?);
        }
        if let Some(found) = self.is_marked_by(values)? {
            return Ok(found);
        }
        let sorted = values.sort(0, Order::Ascending)?;
        let nearest = sorted.searchsorted(self, Side::Left)?.minimum(sorted.size() - 1);
        sorted.take_in_range(&nearest, 0)?.try_equal(self)
    }

    /// The same by a table over the values' range, if they are integers that lie close together. A GPU would have to
    /// be waited for to learn that.
    fn is_marked_by(&self, values: &Self) -> Result<Option<Self>> {
        let fits_int64 = |array: &Self| array.dtype().is_integer() && array.dtype() != DType::UInt64;
        if !(self.is_on_host() && fits_int64(self) && fits_int64(values)) {
            return Ok(None);
        }
        let (least, most) = values.range_within(0..=0)?.into_inner();
        let span = most - least + 1;
        if span > (self.size() as i128 + values.size() as i128).min(MAX_TABLE) {
            return Ok(None);
        }
        let offsets = |array: &Self| array.astype(DType::Int64)?.try_subtract(least as i64);
        // Whatever is out of the range goes to one more place, which stays unmarked.
        let marks = offsets(values)?.totals_by_integer(span as usize + 1, None)?.greater(0);
        let places = offsets(self)?.astype(DType::UInt64)?.minimum(span as u64).astype(DType::Int64)?;
        marks.take_in_range(&places, 0).map(Some)
    }
}
