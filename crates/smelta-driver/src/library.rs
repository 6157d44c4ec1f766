//! What a vendor's library can be asked for.

use smelta_core::{Class, DType, Result, Transform};

use crate::Memory;

/// A vendor's matrix products, on the queue of the driver that found them.
pub trait Blas: Send + Sync {
    /// Queues a product that [is possible](Gemm::is_possible), at the full precision of its type.
    ///
    /// # Safety
    /// The matrices lie within live allocations of that driver, and the results overlap nothing.
    unsafe fn multiply(&self, gemm: &Gemm) -> Result<()>;

    /// The same for one that [is symmetric](Gemm::is_symmetric), of which it need write only the upper triangle.
    ///
    /// # Safety
    /// As for [`Blas::multiply`].
    unsafe fn multiply_symmetric(&self, gemm: &Gemm) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.multiply(gemm) }
    }
}

/// `batch` products of `rows` by `depth` and `depth` by `columns` elements.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Gemm {
    pub dtype: DType,
    pub batch: usize,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub left: Matrices,
    pub right: Matrices,
    pub result: Matrices,
}

/// Matrices whose rows, or else whose columns, are contiguous. Positions count elements.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Matrices {
    pub memory: Memory,
    pub offset: usize,
    pub batch_stride: usize,
    /// Whether it is the columns.
    pub is_transposed: bool,
    /// The distance from one contiguous line to the next.
    pub pitch: usize,
}

impl Matrices {
    /// Those with this shape and these strides, if they lie so.
    pub fn new(memory: Memory, offset: isize, batch: isize, shape: [usize; 2], strides: [isize; 2]) -> Option<Self> {
        let along = [1, 0].into_iter().find(|&axis| strides[axis] == 1 && strides[1 - axis] >= shape[axis] as isize)?;
        let (offset, batch_stride) = (offset.try_into().ok()?, batch.try_into().ok()?);
        Some(Self { memory, offset, batch_stride, is_transposed: along == 0, pitch: strides[1 - along] as usize })
    }
}

impl Gemm {
    /// Whether a BLAS takes its type and its sizes.
    pub fn is_possible(&self) -> bool {
        let pitches = [self.left, self.right, self.result].map(|matrices| matrices.pitch);
        let mut sizes = [self.batch, self.rows, self.columns, self.depth].into_iter().chain(pitches);
        self.dtype.class() >= Class::Float && !self.result.is_transposed && sizes.all(|size| size <= i32::MAX as usize)
    }

    /// Whether it is one matrix times its own transpose, in a type for which a BLAS has `syrk`.
    pub fn is_symmetric(&self) -> bool {
        let [left, right] = [self.left, self.right].map(|factor| (factor.memory, factor.offset, factor.pitch));
        left == right
            && self.left.is_transposed != self.right.is_transposed
            && (self.batch, self.rows) == (1, self.columns)
            && self.dtype != DType::Float16
    }
}

/// A vendor's factorisations of float32, float64 and complex matrices, on the queue of the driver that found them.
///
/// # Safety
/// For both calls: what a [`Call`] names lies within live allocations of that driver, and its sizes fit 31 bits.
#[allow(clippy::missing_safety_doc)]
pub trait Lapack: Send + Sync {
    /// The workspace that a call needs.
    unsafe fn workspace_bytes(&self, dtype: DType, call: &Call) -> Result<usize>;

    /// Queues a call, with a workspace and its bytes. LAPACK's `info` goes to `status`, as an int32.
    unsafe fn run(&self, dtype: DType, call: &Call, workspace: (Memory, usize), status: Memory) -> Result<()>;
}

/// A column-major matrix.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Columns {
    pub memory: Memory,
    pub rows: usize,
    pub columns: usize,
    pub pitch: usize,
}

/// One of LAPACK's routines, which overwrite their matrices.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Call {
    /// `getrf`.
    Lu { a: Columns, pivots: Memory },
    /// `getrs`.
    Solve { a: Columns, pivots: Memory, b: Columns },
    /// `potrf`, of the lower triangle.
    Cholesky { a: Columns },
    /// `geqrf`.
    Qr { a: Columns, scales: Memory },
    /// `orgqr` or `ungqr`, from `count` reflections.
    FormQ { a: Columns, scales: Memory, count: usize },
    /// `syevd` or `heevd`, of the lower triangle.
    Eigh { a: Columns, values: Memory, wants_vectors: bool },
    /// `gesvd`, of a square matrix. The vectors are `U` and `Vᴴ`.
    Svd { a: Columns, values: Memory, vectors: Option<[Columns; 2]> },
}

/// A vendor's Fourier transforms, on the queue of the driver that found them.
pub trait Fft: Send + Sync {
    /// The workspace that a transform needs.
    fn workspace_bytes(&self, signal: Signal) -> Result<usize>;

    /// Queues transforms that aren't scaled, with a workspace and its bytes, and leaves the source as it was.
    ///
    /// # Safety
    /// All three lie within live allocations of that driver. Both ends are aligned as complex numbers, and have under
    /// 2³¹ elements. The transform isn't [`Transform::ToReal`].
    unsafe fn transform(
        &self,
        signal: Signal,
        source: Memory,
        target: Memory,
        workspace: (Memory, usize),
    ) -> Result<()>;
}

/// Consecutive rows, in the precision of a complex type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Signal {
    pub dtype: DType,
    pub transform: Transform,
    pub rows: usize,
    pub length: usize,
}
