//! Sorting.

use smelta_core::{DType, Result, ShapeText, bail};

use super::axes::resolve_axis;
use super::primitives::{self, Carried};
use super::promote::common_runtime;
use crate::Array;
use crate::operand::Input;

/// Below this, memory matters less than the launches of a second half.
const MIN_HALVED_SIZE: usize = 1 << 20;

/// The direction of a sort. NaN counts as the largest value, and −0 ties with +0. Complex numbers go by their real
/// parts, and then by their imaginary parts.
///
/// ```
/// # use smelta::{Array, Device, Order};
/// let x = Array::from_slice(&[30, 10, 20], [3], &Device::cpu())?;
/// assert_eq!(x.sort(0, Order::Descending)?.to_vec::<i32>()?, [30, 20, 10]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// The least comes first.
    #[default]
    Ascending,
    /// The greatest comes first.
    Descending,
}

/// The sorts. All are stable: ties keep their order, in either direction.
impl Array {
    /// The elements, sorted along an axis.
    ///
    /// ```
    /// use smelta::{Array, Device, Order};
    ///
    /// let x = Array::from_slice(&[3, 1, 2], [3], &Device::default())?;
    /// assert_eq!(x.sort(-1, Order::Ascending)?.to_vec::<i32>()?, [1, 2, 3]);
    /// assert_eq!(x.argsort(-1, Order::Descending)?.to_vec::<i64>()?, [0, 2, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn sort(&self, axis: isize, order: Order) -> Result<Self> {
        let [sorted] = along("sort", [self], axis, |[rows]| Ok([rows.sorted_rows(order)?]))?;
        Ok(sorted)
    }

    /// The int64 positions along an axis that would sort it.
    ///
    /// ```
    /// # use smelta::{Array, Device, Order};
    /// let x = Array::from_slice(&[30, 10, 20], [3], &Device::cpu())?;
    /// assert_eq!(x.argsort(0, Order::Ascending)?.to_vec::<i64>()?, [1, 2, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn argsort(&self, axis: isize, order: Order) -> Result<Self> {
        let [positions] = along("argsort", [self], axis, |[rows]| Ok([rows.positions_of_rows(order, None)?]))?;
        Ok(positions)
    }

    /// The elements along an axis, with those at the places `kth` as a sort would leave them, and each of the others on
    /// its own side of those. The CPU takes linear time for that.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[30, 10, 20], [3], &Device::cpu())?;
    /// assert_eq!(x.partition(&[1], 0)?.to_vec::<i32>()?, [10, 20, 30]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn partition(&self, kth: &[isize], axis: isize) -> Result<Self> {
        let places = self.places_along("partition", kth, axis)?;
        let [partitioned] = along("partition", [self], axis, |[rows]| Ok([rows.partitioned_rows(&places)?]))?;
        Ok(partitioned)
    }

    /// The int64 positions along an axis that would [partition](Array::partition) it.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[30, 10, 20], [3], &Device::cpu())?;
    /// assert_eq!(x.argpartition(&[-2], 0)?.to_vec::<i64>()?, [1, 2, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn argpartition(&self, kth: &[isize], axis: isize) -> Result<Self> {
        let places = self.places_along("argpartition", kth, axis)?;
        let partition = |[rows]: [Self; 1]| Ok([rows.positions_of_rows(Order::Ascending, Some(&places))?]);
        let [positions] = along("argpartition", [self], axis, partition)?;
        Ok(positions)
    }

    /// Some places along an axis, counted from its start and in ascending order.
    fn places_along(&self, name: &str, kth: &[isize], axis: isize) -> Result<Vec<usize>> {
        let length = self.shape()[resolve_axis(name, axis, self.ndim())?] as isize;
        if let Some(place) = kth.iter().find(|place| self.size() > 0 && !(-length..length).contains(place)) {
            bail!(InvalidArgument, "{name}: kth is {place}, which is out of range for a length of {length}");
        }
        let mut places: Vec<_> = kth.iter().map(|place| place.rem_euclid(length.max(1)) as usize).collect();
        places.sort_unstable();
        Ok(places)
    }

    /// The positions that sort the rows, or that partition them at some ascending places.
    fn positions_of_rows(&self, order: Order, places: Option<&[usize]>) -> Result<Self> {
        if self.is_trivially_sorted() {
            return Self::zeros(self.shape(), DType::Int64, self.device());
        }
        if self.dtype().is_complex() {
            return self.complex_order(order);
        }
        let (_, positions) = primitives::sort(self, order == Order::Descending, false, Carried::Positions, places)?;
        Ok(positions.expect("they were asked for"))
    }

    /// A view with `axis` last.
    pub(super) fn as_rows(&self, name: &str, axis: isize) -> Result<Self> {
        self.moveaxis(resolve_axis(name, axis, self.ndim())? as isize, -1)
    }

    /// The inverse of [`Array::as_rows`], in row-major order.
    pub(super) fn rows_along(&self, axis: isize) -> Result<Self> {
        let moved = self.moveaxis(-1, axis)?;
        Ok(if moved.layout().is_contiguous() { moved } else { moved.copied() })
    }

    /// For the functions that don't take complex numbers in the order of a sort.
    pub(super) fn require_order(&self, name: &str) -> Result<()> {
        if self.dtype().is_complex() {
            bail!(DType, "{name} isn't defined for {}, which has no order", self.dtype());
        }
        Ok(())
    }

    pub(super) fn sorted_rows(&self, order: Order) -> Result<Self> {
        self.ordered_rows(order, None)
    }

    /// The places must ascend.
    pub(super) fn partitioned_rows(&self, places: &[usize]) -> Result<Self> {
        self.ordered_rows(Order::Ascending, Some(places))
    }

    fn ordered_rows(&self, order: Order, places: Option<&[usize]>) -> Result<Self> {
        if self.is_trivially_sorted() {
            return Ok(self.clone());
        }
        if self.dtype().is_complex() {
            return self.take_from_rows_in_range(&self.complex_order(order)?);
        }
        let (keys, _) = primitives::sort(self, order == Order::Descending, true, Carried::Nothing, places)?;
        Ok(keys.expect("they were asked for"))
    }

    /// The sorted rows, and for each element its value from `values`, or else the position that it had.
    pub(crate) fn sorted_rows_with(&self, values: Option<&Self>, order: Order) -> Result<(Self, Self)> {
        if self.is_trivially_sorted() {
            let positions = || Self::zeros(self.shape(), DType::Int64, self.device());
            return Ok((self.clone(), values.cloned().map_or_else(positions, Ok)?));
        }
        if self.dtype().is_complex() {
            let positions = self.complex_order(order)?;
            let moved = values.map(|values| values.take_from_rows_in_range(&positions)).transpose()?;
            return Ok((self.take_from_rows_in_range(&positions)?, moved.unwrap_or(positions)));
        }
        let carried = values.map_or(Carried::Positions, Carried::Values);
        let (keys, values) = primitives::sort(self, order == Order::Descending, true, carried, None)?;
        Ok(keys.zip(values).expect("both were asked for"))
    }

    fn is_trivially_sorted(&self) -> bool {
        self.size() == 0 || self.shape().last() == Some(&1)
    }
}

/// Sorts `keys` stably along an axis, and moves `values` with them. The values have any type, and broadcast to the
/// keys' shape.
///
/// ```
/// use smelta::{Array, Device, Order, sort_by_key};
///
/// let ages = Array::from_slice(&[40, 7, 23], [3], &Device::default())?;
/// let heights = Array::from_slice(&[1.8f32, 1.2, 1.7], [3], ages.device())?;
/// let (_, heights) = sort_by_key(&ages, &heights, -1, Order::Ascending)?;
/// assert_eq!(heights.to_vec::<f32>()?, [1.2, 1.7, 1.8]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn sort_by_key(keys: &Array, values: &Array, axis: isize, order: Order) -> Result<(Array, Array)> {
    common_runtime("sort_by_key", &[Input::Array(keys), Input::Array(values)])?;
    let Ok(values) = values.broadcast_to(keys.shape()) else {
        let (from, to) = (ShapeText(values.shape()), ShapeText(keys.shape()));
        bail!(Shape, "sort_by_key: values of shape {from} don't broadcast to the keys' shape {to}");
    };
    let sort = |[keys, values]: [Array; 2]| keys.sorted_rows_with(Some(&values), order).map(Into::into);
    along("sort_by_key", [keys, &values], axis, sort).map(Into::into)
}

/// Applies a sort of rows along an axis of arrays that have one shape. The first has the keys.
///
/// Rows that don't lie in order are copied first. Large ones are taken in two halves, so that the copy
/// and the sort's scratch together are no larger than the scratch of rows that need no copy.
fn along<const N: usize>(
    name: &str,
    arrays: [&Array; N],
    axis: isize,
    sort: impl Fn([Array; N]) -> Result<[Array; N]>,
) -> Result<[Array; N]> {
    let keys = arrays[0];
    let is_copied = !keys.as_rows(name, axis)?.layout().is_contiguous();
    let sort_part = |part: &dyn Fn(&Array) -> Array| {
        let sorted = sort(try_map(arrays, |array| part(array).moveaxis(axis, -1))?)?;
        try_map(sorted, |rows| rows.rows_along(axis))
    };
    let sorted_axis = resolve_axis(name, axis, keys.ndim())?;
    let others = keys.shape().iter().copied().zip(0..).filter(|&(extent, other)| extent > 1 && other != sorted_axis);
    let Some((extent, cut)) = others.max().filter(|_| is_copied && keys.size() >= MIN_HALVED_SIZE) else {
        return sort_part(&Array::clone);
    };
    let half = |start: usize, count: usize| {
        sort_part(&|array| {
            let mut layout = array.layout().clone();
            layout.narrow(cut, start, count, 1);
            array.with_layout(layout)
        })
    };
    let (first, second) = (half(0, extent.div_ceil(2))?, half(extent.div_ceil(2), extent / 2)?);
    try_map(std::array::from_fn(|nth| [&first[nth], &second[nth]]), |halves| crate::concat(halves, cut as isize))
}

fn try_map<T, const N: usize>(items: [T; N], make: impl Fn(T) -> Result<Array>) -> Result<[Array; N]> {
    let arrays: Vec<_> = items.into_iter().map(make).collect::<Result<_>>()?;
    Ok(arrays.try_into().expect("there is one for each item"))
}
