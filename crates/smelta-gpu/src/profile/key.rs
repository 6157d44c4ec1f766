//! What a profile is chosen by.

use std::fmt;
use std::str::FromStr;

use smelta_core::{DType, Error, Result, error};

/// Kernels that have the same parameters, and are tuned together.
///
/// ```
/// # use smelta_gpu::profile::Family;
/// assert_eq!("sort".parse::<Family>().ok(), Some(Family::Sort));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Fused kernels without reductions.
    Elementwise,
    /// Fused kernels with reductions.
    Reduction,
    /// Products of a matrix and a vector.
    MatrixVector,
    /// Products of matrices.
    MatrixProduct,
    /// Running sums, products and extremes.
    Scan,
    /// Sorts.
    Sort,
    /// The choice between Smelta's own kernels and the vendor's library, where that is found.
    VendorLibrary,
    /// The choice between the device and the host, for products and factorisations.
    Offload,
    /// Scatters that add, or keep extremes, into a small target.
    Scatter,
}

impl Family {
    /// Every family.
    ///
    /// ```
    /// # use smelta_gpu::profile::Family;
    /// assert!(Family::ALL.contains(&Family::Scan));
    /// ```
    pub const ALL: &[Self] = &[
        Self::Elementwise,
        Self::Reduction,
        Self::MatrixVector,
        Self::MatrixProduct,
        Self::Scan,
        Self::Sort,
        Self::Scatter,
        Self::VendorLibrary,
        Self::Offload,
    ];

    /// Its name in commands and files, such as `matrix_vector`.
    ///
    /// ```
    /// # use smelta_gpu::profile::Family;
    /// assert_eq!(Family::MatrixVector.name(), "matrix_vector");
    /// ```
    pub fn name(self) -> &'static str {
        match self {
            Self::Elementwise => "elementwise",
            Self::Reduction => "reduction",
            Self::MatrixVector => "matrix_vector",
            Self::MatrixProduct => "matrix_product",
            Self::Scan => "scan",
            Self::Sort => "sort",
            Self::Scatter => "scatter",
            Self::VendorLibrary => "vendor_library",
            Self::Offload => "offload",
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Family {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|family| family.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|family| family.name()).collect();
            error!(InvalidArgument, "unknown kernel family {name:?}: the families are {}", names.join(", "))
        })
    }
}

/// The launches that share a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// The kind of kernel.
    pub family: Family,
    /// The type of the elements that it mostly moves.
    pub dtype: DType,
    /// How they lie in memory, in the family's own terms.
    pub layout: &'static str,
    /// How many there are, in the family's own terms.
    pub bucket: &'static str,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {} {} {}", self.family, self.dtype, self.layout, self.bucket))
    }
}

/// The buckets of the families whose work is a number of elements.
pub(crate) const SIZE_BUCKETS: &[&str] = &["small", "large"];

/// The fewest elements that those families call large.
pub const LARGE: usize = 1 << 20;

pub(crate) fn size_bucket(elements: usize) -> &'static str {
    SIZE_BUCKETS[usize::from(elements >= LARGE)]
}
