//! The group primitives that a user's kernel may call.

use smelta_core::{Api, DType, Reduction, Result};
use smelta_gpu::group::{Algorithm, Request, Task};

use crate::Device;

/// Something that the work-items of a group do together. [`Kernel::uses`](super::Kernel::uses) makes it a function.
///
/// Sorts are stable, with −0 tying with +0 and NaN the largest. `docs/kernels.md` has each function's signature.
///
/// ```
/// use smelta::kernel::Primitive;
/// use smelta::{DType, Device};
///
/// let sort = Primitive::sort(DType::Float32).items(4).values(DType::Int32).descending(true);
/// match sort.scratch(128, &Device::default()) {
///     Ok(scratch) => println!("{} bytes of local memory", scratch.local_bytes),
///     Err(reason) => println!("{reason}"),
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitive(pub(super) Request);

/// How a reduction or a scan combines values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fold {
    /// The sum.
    Sum,
    /// The product.
    Prod,
    /// The least, or NaN if there is one.
    Min,
    /// The greatest, or NaN if there is one.
    Max,
}

/// Which work-items work together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// All those of a group.
    WorkGroup,
    /// Each 32 in a row, whatever the width of the device's own sub-groups.
    SubGroup,
    /// Each 8, 16 or 32 in a row.
    Cluster(usize),
}

/// What a [`Primitive`] needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scratch {
    /// Bytes of local memory.
    pub local_bytes: usize,
    /// Bytes of global memory, for each group.
    pub global_bytes: usize,
    /// How it sorts, if it does.
    pub algorithm: Option<Algorithm>,
}

impl Fold {
    fn reduction(self) -> Reduction {
        match self {
            Self::Sum => Reduction::Sum,
            Self::Prod => Reduction::Prod,
            Self::Min => Reduction::Min,
            Self::Max => Reduction::Max,
        }
    }
}

impl Primitive {
    /// Gives every work-item the fold of all their values.
    pub fn reduce(fold: Fold, dtype: DType) -> Self {
        Self(Request::new(Task::Reduce(fold.reduction()), dtype))
    }

    /// Gives each work-item the fold of the values up to its own.
    pub fn inclusive_scan(fold: Fold, dtype: DType) -> Self {
        Self(Request::new(Task::InclusiveScan(fold.reduction()), dtype))
    }

    /// Gives each work-item the fold of the values before its own, and the first the fold's identity.
    pub fn exclusive_scan(fold: Fold, dtype: DType) -> Self {
        Self(Request::new(Task::ExclusiveScan(fold.reduction()), dtype))
    }

    /// Sorts the keys that the work-items hold: one each, or [`Primitive::items`].
    pub fn sort(key: DType) -> Self {
        Self(Request::new(Task::Sort, key))
    }

    /// Sorts a range of up to `items` keys in memory, in place.
    pub fn joint_sort(key: DType, items: usize) -> Self {
        Self(Request { items, ..Request::new(Task::JointSort, key) })
    }

    /// Gives each work-item the place that a sort of its sub-group, or cluster, would give its key.
    pub fn rank(key: DType) -> Self {
        Self(Request::new(Task::Rank, key)).scope(Scope::SubGroup)
    }

    /// Sets which work-items work together. Except for a rank, it is the whole group at first.
    #[must_use]
    pub fn scope(self, scope: Scope) -> Self {
        let width = match scope {
            Scope::WorkGroup => None,
            Scope::SubGroup => Some(32),
            Scope::Cluster(width) => Some(width),
        };
        Self(Request { width, ..self.0 })
    }

    /// Sets the number of keys in each work-item of a work-group's sort, or the most in a joint sort's range.
    #[must_use]
    pub fn items(self, items: usize) -> Self {
        Self(Request { items, ..self.0 })
    }

    /// Has a sort move a value of this type with each key.
    #[must_use]
    pub fn values(self, dtype: DType) -> Self {
        Self(Request { values: Some(dtype), ..self.0 })
    }

    /// Puts the largest key first.
    #[must_use]
    pub fn descending(self, descending: bool) -> Self {
        Self(Request { descending, ..self.0 })
    }

    /// Deals a work-group's sorted keys to its work-items in turn, where otherwise each gets a block of them.
    #[must_use]
    pub fn striped(self, is_striped: bool) -> Self {
        Self(Request { is_striped, ..self.0 })
    }

    /// Says that a joint sort's range is in local memory, not global.
    #[must_use]
    pub fn local(self, is_local: bool) -> Self {
        Self(Request { is_local, ..self.0 })
    }

    /// Sets how a work-group sorts, which otherwise follows from the keys' number and width.
    #[must_use]
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self(Request { algorithm: Some(algorithm), ..self.0 })
    }

    /// What it needs in groups of `group_size` on a device, or the reason that it can't run there.
    pub fn scratch(&self, group_size: usize, device: &Device) -> Result<Scratch> {
        if device.info().api == Api::Cpu {
            return Err(super::no_kernels(device));
        }
        let plan = self.0.plan(group_size, device.info())?;
        Ok(Scratch { local_bytes: plan.local_bytes, global_bytes: plan.global_bytes, algorithm: plan.algorithm })
    }
}
