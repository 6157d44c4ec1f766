//! Naming axes.

use std::ops::RangeFull;

use smallvec::SmallVec;
use smelta_core::{Result, bail};

/// Some axes of an array: one (`0`), several (`[0, -1]`) or all (`..`). Negative ones count from the end.
///
/// ```
/// use smelta::{Array, Axes, DType, Device};
///
/// let x = Array::ones([2, 3, 4], DType::Float32, &Device::default())?;
/// assert_eq!(x.sum([0, -1])?.shape(), [3]);
/// assert_eq!(x.sum(Axes::keep(1))?.shape(), [2, 1, 4]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Axes {
    listed: Option<SmallVec<[isize; 4]>>,
    pub(super) keep: bool,
}

impl Axes {
    /// The same axes, which a reduction leaves in its result with length 1: NumPy's `keepdims`.
    ///
    /// ```
    /// # use smelta::{Array, Axes, Device};
    /// let x = Array::from_slice(&[1, 2, 5, 9], [2, 2], &Device::cpu())?;
    /// assert_eq!((&x - x.min(Axes::keep(1))?).to_vec::<i32>()?, [0, 1, 0, 4]);
    /// assert!(x.flip(Axes::keep(1)).is_err());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn keep(axes: impl Into<Self>) -> Self {
        Self { keep: true, ..axes.into() }
    }

    /// The axes of an array with `rank` axes, in the order given, for an operation that folds none.
    pub(crate) fn resolve(&self, name: &str, rank: usize) -> Result<SmallVec<[usize; 4]>> {
        self.refuse_keep(name)?;
        self.resolve_folded(name, rank)
    }

    /// The same, for an operation that may take an axis several times.
    pub(super) fn resolve_with_repeats(&self, name: &str, rank: usize) -> Result<SmallVec<[usize; 4]>> {
        self.refuse_keep(name)?;
        let Some(listed) = &self.listed else { return Ok((0..rank).collect()) };
        listed.iter().map(|&axis| resolve_axis(name, axis, rank)).collect()
    }

    fn refuse_keep(&self, name: &str) -> Result<()> {
        if self.keep {
            bail!(InvalidArgument, "{name}: Axes::keep is only for reductions");
        }
        Ok(())
    }

    /// Whether a reduction over them has a result with no axes.
    pub(crate) fn leave_none(&self, name: &str, rank: usize) -> Result<bool> {
        Ok(!self.keep && self.resolve_folded(name, rank)?.len() == rank)
    }

    /// [`Axes::resolve`] for a reduction.
    pub(crate) fn resolve_folded(&self, name: &str, rank: usize) -> Result<SmallVec<[usize; 4]>> {
        let Some(listed) = &self.listed else { return Ok((0..rank).collect()) };
        let mut axes = SmallVec::new();
        for &axis in listed {
            let axis = resolve_axis(name, axis, rank)?;
            if axes.contains(&axis) {
                bail!(InvalidArgument, "{name}: axis {axis} is repeated");
            }
            axes.push(axis);
        }
        Ok(axes)
    }

    pub(super) fn is_all(&self) -> bool {
        self.listed.is_none()
    }

    pub(super) fn len(&self) -> Option<usize> {
        self.listed.as_ref().map(SmallVec::len)
    }
}

/// The place of an axis, which may count from the end, in an array with `rank` axes.
pub fn resolve_axis(name: &str, axis: isize, rank: usize) -> Result<usize> {
    match usize::try_from(if axis < 0 { axis + rank as isize } else { axis }) {
        Ok(axis) if axis < rank => Ok(axis),
        _ => bail!(Axis, "{name}: axis {axis} is out of bounds for an array of dimension {rank}"),
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self { listed: None, keep: false }
    }
}

impl From<&[isize]> for Axes {
    fn from(axes: &[isize]) -> Self {
        Self { listed: Some(axes.into()), keep: false }
    }
}

impl<const N: usize> From<[isize; N]> for Axes {
    fn from(axes: [isize; N]) -> Self {
        axes.as_slice().into()
    }
}

impl From<isize> for Axes {
    fn from(axis: isize) -> Self {
        [axis].into()
    }
}
