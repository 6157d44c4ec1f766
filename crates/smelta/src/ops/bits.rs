//! The bits and the divisors of integers.

use smelta_core::{Class, DType, Op, Result, Shape, bail};

use super::axes::resolve_axis;
use super::formulas;
use crate::operand::Input;
use crate::{Array, Operand};

/// The lowest bit of each byte of a word.
const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// The most bytes that the CPU unpacks sooner in a plain loop than by a kernel on its threads.
const MAX_UNPACKED_AT_CALL: usize = 1 << 15;

/// Which bit of a byte comes first.
///
/// ```
/// # use smelta::{Array, Device};
/// # use smelta::BitOrder;
/// let x = Array::from_slice(&[true, true], [2], &Device::cpu())?;
/// assert_eq!(x.packbits(0, BitOrder::Little)?.item::<u8>()?, 3);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BitOrder {
    /// The highest.
    #[default]
    Big,
    /// The lowest.
    Little,
}

impl BitOrder {
    /// A word each of whose bytes has the bit for its own place.
    fn diagonal(self) -> u64 {
        match self {
            Self::Big => 0x0102_0408_1020_4080,
            Self::Little => 0x8040_2010_0804_0201,
        }
    }
}

impl Array {
    /// The least common multiple of the magnitudes of integers, which broadcast.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[-4, 0, 5], [3], &Device::cpu())?;
    /// assert_eq!(x.lcm(6)?.to_vec::<i32>()?, [12, 0, 30]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn lcm(&self, other: impl Operand) -> Result<Self> {
        formulas::lcm([Input::Array(self), other.as_input()])
    }

    /// The number of bits that are set in each integer's magnitude, as uint8.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[-7, 0, 8], [3], &Device::cpu())?;
    /// assert_eq!(x.bitwise_count()?.to_vec::<u8>()?, [3, 0, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn bitwise_count(&self) -> Result<Self> {
        match self.dtype().class() {
            Class::Bool => self.astype(DType::UInt8),
            Class::Signed | Class::Unsigned => Ok(self.unary(Op::BitCount, DType::UInt8)),
            _ => bail!(DType, "bitwise_count isn't defined for {}", self.dtype()),
        }
    }

    /// A uint8 for each 8 bools or integers along an axis, with a bit for whether each isn't zero. Zeros fill up the last.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// # use smelta::BitOrder;
    /// let x = Array::from_slice(&[1, 0, 1], [3], &Device::cpu())?;
    /// assert_eq!(x.packbits(0, BitOrder::Big)?.to_vec::<u8>()?, [0b1010_0000]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn packbits(&self, axis: isize, order: BitOrder) -> Result<Self> {
        if self.dtype().class() >= Class::Float {
            bail!(DType, "packbits: the elements must be bools or integers, not {}", self.dtype());
        }
        let rows = self.moveaxis(resolve_axis("packbits", axis, self.ndim())? as isize, -1)?.astype(DType::Bool)?;
        let length = rows.shape()[rows.ndim() - 1];
        // One product gathers the low bits of 8 bytes in its top byte.
        let (gatherer, octets) = (order.diagonal().swap_bytes(), length.div_ceil(8));
        if let Some(flags) = rows.bytes_on_host().filter(|flags| !flags.is_empty()) {
            let pack = |flags: &[u8; 8]| (u64::from_le_bytes(*flags).wrapping_mul(gatherer) >> 56) as u8;
            let mut packed = Vec::with_capacity(flags.len() / length * octets);
            for (whole, rest) in flags.chunks(length).map(<[u8]>::as_chunks) {
                packed.extend(whole.iter().map(pack));
                packed.extend(
                    (!rest.is_empty()).then(|| pack(&std::array::from_fn(|nth| rest.get(nth).copied().unwrap_or(0)))),
                );
            }
            return Self::from_slice(&packed, rows.with_rows_of(octets), self.device())?.rows_along(axis);
        }
        let mut widths = vec![(0, 0); rows.ndim()];
        widths[rows.ndim() - 1].1 = length.next_multiple_of(8) - length;
        let rows = if length % 8 == 0 { rows } else { rows.pad_constant(widths, false)? };
        let gathered = rows.rows_as(DType::UInt64, octets)? * gatherer;
        (gathered >> 56).astype(DType::UInt8)?.rows_along(axis)
    }

    /// The inverse of [`Array::packbits`]: a uint8 of 0 or 1 for each bit of uint8s along an axis.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// # use smelta::BitOrder;
    /// let x = Array::from_slice(&[5u8], [1], &Device::cpu())?;
    /// assert_eq!(x.unpackbits(0, BitOrder::Big)?.to_vec::<u8>()?, [0, 0, 0, 0, 0, 1, 0, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn unpackbits(&self, axis: isize, order: BitOrder) -> Result<Self> {
        if self.dtype() != DType::UInt8 {
            bail!(DType, "unpackbits: the elements must be uint8, not {}", self.dtype());
        }
        let rows = self.moveaxis(resolve_axis("unpackbits", axis, self.ndim())? as isize, -1)?;
        // Each byte of a word keeps its own bit of the element, and a sum carries that to its top.
        let length = 8 * rows.shape()[rows.ndim() - 1];
        if let Some(octets) = rows.bytes_on_host().filter(|octets| octets.len() <= MAX_UNPACKED_AT_CALL) {
            let spread =
                |&octet: &u8| ((((u64::from(octet) * LOW_BITS) & order.diagonal()) + 0x7F * LOW_BITS) >> 7) & LOW_BITS;
            let words: Vec<u64> = octets.iter().map(spread).collect();
            let flags =
                Self::from_bytes(bytemuck::cast_slice(&words), DType::Bool, &rows.with_rows_of(length), self.device());
            return flags?.astype(DType::UInt8)?.rows_along(axis);
        }
        let kept = (rows.astype(DType::UInt64)? * LOW_BITS) & order.diagonal();
        let words = ((kept + 0x7F * LOW_BITS) >> 7) & LOW_BITS;
        words.rows_as(DType::UInt8, length)?.rows_along(axis)
    }

    /// Its shape, with another length for the last axis.
    fn with_rows_of(&self, length: usize) -> Shape {
        let mut shape = Shape::from_slice(self.shape());
        shape[self.ndim() - 1] = length;
        shape
    }

    /// The bytes of each row, as `length` elements of another type.
    fn rows_as(&self, dtype: DType, length: usize) -> Result<Self> {
        let shape = self.with_rows_of(length);
        if self.size() == 0 {
            return Self::zeros(shape, dtype, self.device());
        }
        let is_whole = self.layout().is_contiguous() && self.size() == self.node.layout.size();
        let whole = if is_whole { self.clone() } else { self.copied() };
        whole.eval()?;
        Ok(Self::whole(self.runtime(), whole.node.reinterpreted(dtype, &shape)))
    }
}
