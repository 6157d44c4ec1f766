//! Single operations that are done at the call, with no kernel.

use crate::{Bits, Buffer, DType, IndexedAxis, Layout, Lookup, Op, Packing, Reduction, Scalar};

/// One element. It is aligned, and its type comes last, because it is copied several times for each operation.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
#[allow(missing_docs)]
pub struct Constant {
    pub bits: Bits,
    pub dtype: DType,
}

impl Constant {
    /// The element of `dtype` that is nearest to a number.
    #[inline]
    pub fn new(number: Scalar, dtype: DType) -> Self {
        Self { bits: number.to_bits(dtype), dtype }
    }

    /// The element at the start of `bytes`.
    #[inline]
    pub fn from_bytes(bytes: &[u8], dtype: DType) -> Self {
        fn widen<const N: usize>(bytes: &[u8]) -> Bits {
            let mut bits = Bits::default();
            bits[..N].copy_from_slice(&bytes[..N]);
            bits
        }
        // A copy of a fixed length needs no call.
        let bits = match dtype.size() {
            1 => widen::<1>(bytes),
            2 => widen::<2>(bytes),
            4 => widen::<4>(bytes),
            8 => widen::<8>(bytes),
            _ => widen::<16>(bytes),
        };
        Self { bits, dtype }
    }

    /// Its value.
    #[inline]
    pub fn number(&self) -> Scalar {
        Scalar::from_bytes(&self.bits, self.dtype)
    }
}

/// Elements that are at hand. There is at least one.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    /// Those at some positions of a buffer.
    Stored(&'a Buffer, &'a Layout, DType),
    /// The same one everywhere.
    Repeated(Constant),
}

impl Values<'_> {
    /// Their type.
    #[inline]
    pub fn dtype(&self) -> DType {
        match *self {
            Self::Stored(.., dtype) | Self::Repeated(Constant { dtype, .. }) => dtype,
        }
    }

    /// The step along an axis, once they are broadcast to `rank` axes.
    #[inline]
    pub fn stride(&self, axis: usize, rank: usize) -> isize {
        let Self::Stored(_, Layout { shape, strides, .. }, _) = self else { return 0 };
        (axis + shape.len()).checked_sub(rank).filter(|&own| shape[own] > 1).map_or(0, |own| strides[own])
    }
}

/// What a device can do without planning a kernel. Any wait goes through [`blocking`](crate::blocking).
///
/// A method gives `None` if it has no loop for the case, or no memory for the result.
///
/// # Safety
/// For every method, each layout stays within its buffer, which is on this device, and no shape is empty.
#[allow(clippy::missing_safety_doc)]
pub trait Eager: Send + Sync {
    /// An operation on single elements, which are as many as it takes and have the types that it takes. The
    /// host does it, and only if the device would give the same bits.
    fn apply_to_constants(&self, op: Op, operands: &[Constant], dtype: DType) -> Option<Constant>;

    /// The same on operands that broadcast to `shape`.
    unsafe fn apply(&self, op: Op, operands: &[Values], shape: &[usize], dtype: DType) -> Option<Computed>;

    /// Whether an element-wise operation on so many elements is better left pending, for a kernel to fuse.
    fn is_worth_fusing(&self, _size: usize) -> bool {
        false
    }

    /// The int64s from 0 up to `end`.
    fn count(&self, end: usize) -> Option<Computed>;

    /// Folds the axes in a bit mask.
    unsafe fn reduce(&self, op: Reduction, values: Values, shape: &[usize], axes: u32) -> Option<Computed>;

    /// How many of some bools are true, if the host can tell at once.
    unsafe fn count_true(&self, _bools: Values) -> Option<usize> {
        None
    }

    /// Looks up operands in the tables that start at the positions of `starts`, to whose shape they broadcast.
    unsafe fn look_up(&self, kind: Lookup, starts: Values, table: IndexedAxis, operands: &[Values])
    -> Option<Computed>;

    /// The product of two matrices of one type. A vector is a row on the left and a column on the right.
    unsafe fn multiply(&self, left: Values, right: Values) -> Option<Computed>;

    /// The product with a vector or a matrix of a sparse matrix of so many `rows`, whose tables are whole buffers.
    unsafe fn multiply_sparse(&self, _: Packing, _tables: &[Values], _rows: usize, _x: Values) -> Option<Computed> {
        None
    }

    /// Writes values, which broadcast to a region and lie elsewhere, into a buffer that no other thread uses. It says
    /// whether it did.
    #[must_use]
    unsafe fn write(&self, buffer: &Buffer, region: &Layout, values: Values) -> bool;
}

/// The result of an [`Eager`] operation.
pub enum Computed {
    /// Its only element.
    One(Constant),
    /// Its elements in row-major order.
    Many(Buffer),
}
