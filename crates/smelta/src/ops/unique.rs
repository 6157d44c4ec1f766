//! The distinct elements.

use smelta_core::{Class, DType, Repeats, Result, bail};

use super::axes::resolve_axis;
use super::primitives;
use crate::operand::Input;
use crate::{Array, Order, concat, s};

/// Two ranks among this many items fit in one int64.
const MAX_RANKED_ITEMS: usize = 1 << 31;

/// What [`Array::unique_all`] finds. All but the values are int64.
///
/// ```
/// # use smelta::{Array, Device};
/// let x = Array::from_slice(&[7, 3, 7], [3], &Device::cpu())?;
/// let smelta::Unique { values, inverse_indices, .. } = x.unique_all()?;
/// assert_eq!(values.take(&inverse_indices, 0)?.to_vec::<i32>()?, [7, 3, 7]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct elements.
    pub values: Array,
    /// The row-major position at which each first occurs.
    pub indices: Array,
    /// For each element of the array, in its shape, its position among the values.
    pub inverse_indices: Array,
    /// How often each occurs.
    pub counts: Array,
}

/// The distinct elements, as an ascending vector. Complex numbers are ordered by their real parts, and then by their
/// imaginary parts. Each NaN is distinct, and they come last. Of −0 and +0, the first stands for both.
/// These wait for the device.
impl Array {
    /// The distinct elements.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let x = Array::from_slice(&[7, 2, 7], [3], &Device::default())?;
    /// assert_eq!(x.unique_values()?.to_vec::<i32>()?, [2, 7]);
    /// assert_eq!(x.unique_counts()?.1.to_vec::<i64>()?, [1, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn unique_values(&self) -> Result<Self> {
        Ok(unique(self, None, false, [false; 3])?.0)
    }

    /// The distinct elements, and how often each occurs.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[7, 3, 7], [3], &Device::cpu())?;
    /// let (values, counts) = x.unique_counts()?;
    /// assert_eq!((values.to_vec::<i32>()?, counts.to_vec::<i64>()?), (vec![3, 7], vec![1, 2]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn unique_counts(&self) -> Result<(Self, Self)> {
        let (values, [_, _, counts]) = unique(self, None, false, [false, false, true])?;
        Ok((values, counts.expect("they were asked for")))
    }

    /// The distinct elements, and for each of the array's elements its position among them.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[7, 3, 7], [3], &Device::cpu())?;
    /// let (values, codes) = x.unique_inverse()?;
    /// assert_eq!((values.to_vec::<i32>()?, codes.to_vec::<i64>()?), (vec![3, 7], vec![1, 0, 1]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn unique_inverse(&self) -> Result<(Self, Self)> {
        let (values, [_, inverse, _]) = unique(self, None, false, [false, true, false])?;
        Ok((values, inverse.expect("they were asked for")))
    }

    /// The distinct elements, with all that is known of them.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[7, 3, 7], [3], &Device::cpu())?;
    /// assert_eq!(x.unique_all()?.indices.to_vec::<i64>()?, [1, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn unique_all(&self) -> Result<Unique> {
        let (values, extras) = unique(self, None, false, [true; 3])?;
        let [indices, inverse_indices, counts] = extras.map(|extra| extra.expect("all were asked for"));
        Ok(Unique { values, indices, inverse_indices, counts })
    }

    /// For sorted rows, where each run of equal elements starts.
    fn run_starts(&self, equal_nan: bool) -> Result<Self> {
        let (earlier, later) = (self.slice(s![Ellipsis, ..-1])?, self.slice(s![Ellipsis, 1..])?);
        let mut differs = later.not_equal(&earlier);
        if equal_nan && self.dtype().class() >= Class::Float {
            differs &= !earlier.isnan();
        }
        concat([Self::ones(self.slice(s![Ellipsis, ..1])?.shape(), DType::Bool, self.device())?, differs], -1)
    }
}

/// NumPy's `unique`: the distinct elements, or the distinct slices along an axis. It also gives those that are
/// `wanted` of the first positions, the inverse and the counts. A slice with a NaN is always distinct.
pub fn unique(
    x: &Array,
    axis: Option<isize>,
    equal_nan: bool,
    wanted: [bool; 3],
) -> Result<(Array, [Option<Array>; 3])> {
    let axis = axis.map(|axis| resolve_axis("unique", axis, x.ndim())).transpose()?;
    let (items, inverse_shape) = match axis {
        Some(axis) => (x.moveaxis(axis as isize, 0)?, &x.shape()[axis..=axis]),
        None => (x.flattened(), x.shape()),
    };
    let runs = if items.shape()[0] == 0 { None } else { Some(Runs::new(&items, equal_nan, wanted[0] || wanted[1])?) };
    let (values, extras) = match runs {
        Some(runs) => runs.summarise(&items, wanted, inverse_shape)?,
        None => {
            let nothing = |shape: &[usize]| Array::zeros(shape, DType::Int64, x.device()).map(Some);
            (items, [nothing(&[0])?, nothing(inverse_shape)?, nothing(&[0])?])
        }
    };
    let mut wanted = wanted.into_iter();
    let extras = extras.map(|extra| wanted.next().and_then(|is_wanted| extra.filter(|_| is_wanted)));
    Ok((values.moveaxis(0, axis.unwrap_or(0) as isize)?, extras))
}

/// The items along the first axis of an array, in sorted order.
struct Runs {
    /// The items themselves, if they are numbers.
    sorted: Option<Array>,
    /// The position that each had, unless they are numbers and no position is wanted.
    order: Option<Array>,
    /// Whether each differs from the one before.
    is_start: Array,
}

impl Runs {
    fn new(items: &Array, equal_nan: bool, wants_order: bool) -> Result<Self> {
        if items.ndim() == 1 {
            let (sorted, order) = match wants_order {
                true => items.sorted_rows_with(None, Order::Ascending).map(|(sorted, order)| (sorted, Some(order)))?,
                false => (items.sorted_rows(Order::Ascending)?, None),
            };
            return Ok(Self { is_start: sorted.run_starts(equal_nan)?, sorted: Some(sorted), order });
        }
        let count = items.shape()[0];
        let rows = items.reshaped(&[count, items.size() / count]);
        let (keys, order) = lexical_keys(&rows)?.sorted_rows_with(None, Order::Ascending)?;
        let mut is_start = keys.run_starts(false)?;
        if !items.dtype().is_integer() {
            is_start |= rows.isnan().any(1)?.take_in_range(&order, 0)?;
        }
        Ok(Self { sorted: None, order: Some(order), is_start })
    }

    fn summarise(
        &self,
        items: &Array,
        wanted: [bool; 3],
        inverse_shape: &[usize],
    ) -> Result<(Array, [Option<Array>; 3])> {
        let ([wants_indices, wants_inverse, wants_counts], count) = (wanted, self.is_start.size());
        let starts = wants_counts.then(|| self.is_start.true_positions()).transpose()?;
        let at_starts = |array: &Array| match &starts {
            Some(starts) => array.take_in_range(starts, 0),
            None => primitives::select(&self.is_start, Some(array)),
        };
        let indices =
            self.order.as_ref().filter(|_| wants_indices || self.sorted.is_none()).map(at_starts).transpose()?;
        let values = match &self.sorted {
            Some(sorted) => at_starts(sorted)?,
            None => items.take_in_range(indices.as_ref().expect("ranked items have an order"), 0)?,
        };
        let inverse = |order: &Array| {
            let mut inverse = order.zeros_like();
            inverse.scatter_in_range(order, Input::Array(&(self.is_start.cumulative_sum(0)? - 1)), Repeats::Never)?;
            Result::<_>::Ok(inverse.reshaped(inverse_shape))
        };
        let counts = |starts: &Array| {
            let end = Array::full([1], count, DType::Int64, items.device())?;
            Result::<_>::Ok(concat([starts.slice(s![1..])?, end], 0)? - starts)
        };
        let inverse = self.order.as_ref().filter(|_| wants_inverse).map(inverse).transpose()?;
        Ok((values, [indices, inverse, starts.as_ref().map(counts).transpose()?]))
    }
}

/// An int64 for each row of a matrix, in the rows' lexical order, with NaNs tying.
///
/// Each round ranks all the columns at once and merges neighbours, so wide rows take only a few sorts.
fn lexical_keys(rows: &Array) -> Result<Array> {
    let count = rows.shape()[0];
    if count > MAX_RANKED_ITEMS {
        bail!(Shape, "unique: {count} slices are more than the limit of {MAX_RANKED_ITEMS}");
    }
    let mut columns = rows.transpose();
    if rows.dtype().is_complex() {
        let parts = crate::stack([columns.real(), columns.imag()], 1)?;
        columns = parts.reshaped(&[2 * rows.shape()[1], count]);
    }
    if columns.size() == 0 {
        return Array::zeros([count], DType::Int64, rows.device());
    }
    loop {
        let (sorted, order) = columns.sorted_rows_with(None, Order::Ascending)?;
        let ranks = sorted.run_starts(true)?.cumulative_sum(1)?;
        let height = columns.shape()[0];
        // An odd column out is paired with zeros.
        let padded = [height.next_multiple_of(2), count];
        let mut placed = Array::zeros([padded[0] * count], DType::Int64, rows.device())?;
        let places = order + rows.counter(&[height, 1]) * count;
        placed.scatter_in_range(&places, Input::Array(&ranks), Repeats::Never)?;
        let placed = placed.reshaped(&padded);
        columns = placed.slice(s![..;2])? * count + placed.slice(s![1..;2])?;
        if height <= 2 {
            return Ok(columns.flattened());
        }
    }
}
