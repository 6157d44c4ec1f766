//! Counting values in bins.

pub(crate) mod binning;
pub(crate) mod joint;
mod thresholds;

use smelta_core::{Bins, Class, DType, Edges, Reduction, Repeats, Result, Scalar, ShapeText, bail};

use self::binning::{Binning, HostEdges};
use self::thresholds::Thresholds;
use super::layouts::check_shape;
use super::primitives;
use super::promote::common_runtime;
use crate::operand::Input;
use crate::schedule::limits::MAX_EAGER_BYTES;
use crate::{Array, Device, concat, s, try_where};

/// The edges are worked out on the host: as numbers, again as thresholds in a list that grows, and then as floats.
const HOST_BYTES_PER_BIN: usize = 3 * size_of::<Scalar>() + 2 * size_of::<f64>();

impl Array {
    /// How many elements fall in each bin, as int64, and the bins' edges. Both are NumPy's.
    /// A bin holds its lower edge, and the last holds both. NaN and what is outside the edges are left out.
    ///
    /// ```
    /// use smelta::{Array, Binning, Device};
    ///
    /// let x = Array::from_slice(&[0.1f32, 0.5, 1.0, 7.0], [4], &Device::default())?;
    /// let (counts, edges) = x.histogram(&Binning::even(2).range(0, 1))?;
    /// assert_eq!((counts.to_vec::<i64>()?, edges.to_vec::<f32>()?), (vec![1, 2], vec![0.0, 0.5, 1.0]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn histogram(&self, binning: &Binning) -> Result<(Self, Self)> {
        self.require_order("histogram")?;
        let weights = binning.weights.as_ref();
        weights.map(|weights| self.check_weights("histogram", weights)).transpose()?;
        let _room = Device::cpu().runtime()?.backend.pool().reserve(binning.count()? * HOST_BYTES_PER_BIN)?;
        let edges = binning.edges_for(self, self.dtype())?;
        let mut totals = self.totals_between(&edges, weights)?;
        if binning.is_density {
            let widths = Self::from_scalars(&edges.widths(), self.device().default_float(), self.device())?;
            totals = &totals / widths / totals.sum(0)?;
        }
        Ok((totals, edges.to_array(self.device())?))
    }

    /// Just the edges that [`Array::histogram`] gives.
    ///
    /// ```
    /// # use smelta::{Array, Binning, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 4.0], [3], &Device::cpu())?;
    /// assert_eq!(x.histogram_bin_edges(&Binning::even(2))?.to_vec::<f64>()?, [0.0, 2.0, 4.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn histogram_bin_edges(&self, binning: &Binning) -> Result<Self> {
        self.require_order("histogram")?;
        binning.weights.as_ref().map(|weights| self.check_weights("histogram", weights)).transpose()?;
        let _room = Device::cpu().runtime()?.backend.pool().reserve(binning.count()? * HOST_BYTES_PER_BIN)?;
        binning.edges_for(self, self.dtype())?.to_array(self.device())
    }

    /// How often each integer from 0 up to the greatest occurs in this vector, as at least `min_length` int64 counts.
    /// With weights, it gives their sums in the default float. It waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0, 2, 2], [3], &Device::cpu())?;
    /// assert_eq!(x.bincount(None, 4)?.to_vec::<i64>()?, [1, 0, 2, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn bincount(&self, weights: Option<&Self>, min_length: usize) -> Result<Self> {
        if self.ndim() != 1 {
            bail!(Shape, "bincount: the array must be a vector, and has the shape {}", ShapeText(self.shape()));
        }
        if self.dtype().class() >= Class::Float {
            bail!(DType, "bincount: the elements must be integers, not {}", self.dtype());
        }
        weights.map(|weights| self.check_weights("bincount", weights)).transpose()?;
        if weights.is_none()
            && let Some(counts) = self.count_at_call(min_length)
        {
            return counts;
        }
        let weights = weights.map(|weights| weights.convert("bincount", self.device().default_float())).transpose()?;
        let values = if self.dtype() == DType::Bool { self.astype(DType::UInt8)? } else { self.clone() };
        let length = match values.stored_extremes()? {
            Some([Scalar::Int(least), _]) if least < 0 => {
                bail!(InvalidArgument, "bincount: an element is {least}, and can't be negative")
            }
            Some([_, Scalar::Int(most)]) => usize::try_from(most + 1).unwrap_or(usize::MAX).max(min_length),
            _ => min_length,
        };
        check_shape("bincount", &[length])?;
        values.totals_by_integer(length, weights.as_ref())
    }

    /// The counts of a few stored int64 in a few bins. The two reductions and the primitive take far longer to start.
    fn count_at_call(&self, min_length: usize) -> Option<Result<Self>> {
        let bytes = self.bytes_on_host().filter(|_| self.dtype() == DType::Int64 && self.is_short_run_on_host())?;
        // A negative one becomes too large.
        let values = || bytes.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
        let length = usize::try_from(values().max()?).ok()?.saturating_add(1).max(min_length);
        (length <= MAX_EAGER_BYTES / DType::Int64.size()).then(|| {
            let mut counts = vec![0i64; length];
            values().for_each(|value| counts[value as usize] += 1);
            Self::from_slice(&counts, [length], self.device())
        })
    }

    fn check_weights(&self, name: &str, weights: &Self) -> Result<()> {
        common_runtime(name, &[Input::Array(self), Input::Array(weights)])?;
        if weights.shape() != self.shape() {
            let (own, other) = (ShapeText(weights.shape()), ShapeText(self.shape()));
            bail!(Shape, "{name}: weights of shape {own} don't match the shape {other}");
        }
        Ok(())
    }

    /// The least and greatest elements, if there are any. The pass also stores the array, which is read again.
    fn stored_extremes(&self) -> Result<Option<[Scalar; 2]>> {
        if self.size() == 0 {
            return Ok(None);
        }
        let extremes = [self.min(..)?, self.max(..)?];
        if self.node.is_pending() || !self.is_short_run_on_host() {
            crate::eval(extremes.iter().chain([self].into_iter().filter(|array| array.view.is_none())))?;
        }
        Ok(Some([extremes[0].to_scalars()?[0], extremes[1].to_scalars()?[0]]))
    }

    /// The count or the total weight of each integer from 0 up to `length`. The elements are all among those.
    pub(crate) fn totals_by_integer(&self, length: usize, weights: Option<&Self>) -> Result<Self> {
        if weights.is_none() && self.size() > 0 && i32::try_from(length).is_ok() {
            return primitives::histogram(self, Bins::Integers(length));
        }
        let mut totals = Self::zeros([length], weights.map_or(DType::Int64, Self::dtype), self.device())?;
        let terms = weights.map_or(Input::Scalar(Scalar::Int(1)), Input::Array);
        totals.scatter_in_range(self, terms, Repeats::Fold(Reduction::Sum))?;
        Ok(totals)
    }

    fn totals_between(&self, edges: &HostEdges, weights: Option<&Self>) -> Result<Self> {
        let zeros = |length| Self::zeros([length], weights.map_or(DType::Int64, Self::dtype), self.device());
        let bins = edges.values.len() - 1;
        let Some(Thresholds { dtype, mut starts, top }) = Thresholds::new(edges, self).filter(|_| self.size() > 0)
        else {
            return zeros(bins);
        };
        let (values, reachable) = (self.astype(dtype)?, starts.len());
        let totals = if weights.is_none() && dtype.is_float() {
            starts.push(top);
            let edges = Edges::new(starts.iter().map(|edge| edge.parts().0).collect(), dtype);
            primitives::histogram(&values, Bins::Between(&edges))?
        } else {
            // Slot 0 takes what is in no bin.
            let slots = Self::from_scalars(&starts, dtype, self.device())?.searchsorted(&values, crate::Side::Right)?;
            let slots = try_where(values.less_equal(Input::Scalar(top)), slots, 0)?.astype(DType::Int32)?;
            slots.totals_by_integer(reachable + 1, weights)?.slice(s![1..])?
        };
        concat([totals, zeros(bins - reachable)?], 0)
    }
}
