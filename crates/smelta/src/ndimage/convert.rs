//! How the result of a filter takes its type.

use smelta_core::{Class, DType, Result};

use crate::{Array, try_where};

/// A float becomes an integer as in SciPy's filters, by dropping its fraction and wrapping. A bool is taken for a byte.
pub(super) fn stored_as(name: &str, x: &Array, dtype: DType) -> Result<Array> {
    if x.dtype().class() != Class::Float || dtype.class() >= Class::Float {
        return x.convert(name, dtype);
    }
    match dtype {
        DType::Bool => stored_as(name, x, DType::UInt8)?.astype(dtype),
        DType::UInt64 => try_where(x.try_less(0)?, x.astype(DType::Int64)?.astype(dtype)?, x.astype(dtype)?),
        _ => x.astype(if dtype.size() < 4 { DType::Int32 } else { DType::Int64 })?.astype(dtype),
    }
}
