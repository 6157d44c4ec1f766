//! Complex functions, as formulas over the real and imaginary parts.

use smelta_core::{DType, Op, Result};

use crate::Array;
use crate::operand::Input;

/// Applies an operation in the complex type `dtype`, if it is defined for complex numbers.
/// The operands are known to share a device and to broadcast.
pub(super) fn apply(op: Op, operands: &[Input], dtype: DType) -> Option<Result<Array>> {
    let formula: fn(&[Array]) -> Array = match op {
        Op::Negative => |z| Array::from_parts(-z[0].real(), -z[0].imag()),
        Op::Subtract => |z| &z[0] + -&z[1],
        Op::Square => |z| &z[0] * &z[0],
        Op::Abs => |z| z[0].real().hypot(z[0].imag()),
        _ => return None,
    };
    let runtime = operands.iter().find_map(|operand| operand.array())?.runtime();
    let arrays: Result<Vec<_>> =
        operands.iter().map(|&operand| Array::from_input(op.name(), operand, dtype, runtime)).collect();
    Some(arrays.map(|arrays| formula(&arrays)))
}
