//! What a kernel means, one value at a time over the whole index space.

use smelta_core::{Access, Class, DType, Instr, Kernel, Lookup, Op, Reduction, Scalar};

pub fn round(value: Scalar, dtype: DType) -> Scalar {
    let value = match value {
        // The `half` crate ignores the low 32 bits of an `f64`, which can break a tie.
        Scalar::Float(x) if dtype == DType::Float16 && x.is_normal() => {
            let spacing = 2f64.powi((x.abs().log2().floor() as i32 - 10).max(-24));
            Scalar::Float((x / spacing).round_ties_even() * spacing)
        }
        other => other,
    };
    Scalar::from_bytes(&value.to_bits(dtype), dtype)
}

pub fn cast(value: Scalar, dtype: DType) -> Scalar {
    let limit = |op: Reduction| match op.identity(dtype) {
        Scalar::Int(limit) => limit,
        other => panic!("{other} is not a limit of {dtype}"),
    };
    let value = match value {
        Scalar::Float(x) if dtype.is_integer() => {
            Scalar::Int((x as i128).clamp(limit(Reduction::Max), limit(Reduction::Min)))
        }
        Scalar::Int(x) if dtype == DType::Float32 => Scalar::Float((x as f32).into()),
        other => other,
    };
    round(value, dtype)
}

fn less(x: Scalar, y: Scalar) -> bool {
    match (x, y) {
        (Scalar::Int(x), Scalar::Int(y)) => x < y,
        _ => x.parts().0 < y.parts().0,
    }
}

fn is_nan(x: Scalar) -> bool {
    x.parts().0.is_nan()
}

/// Rounding an `f64` result again gives the correctly rounded `f32` for each of these operations.
fn apply(op: Op, operands: &[Scalar], dtype: DType) -> Scalar {
    use Scalar::{Bool, Complex, Float, Int};
    let part = |x: f64| round(Float(x), dtype.real()).parts().0;
    let exact = match (op, operands) {
        (Op::Cast, &[x]) => cast(x, dtype),
        (Op::Where, &[Bool(test), x, y]) => [y, x][usize::from(test)],
        (Op::Real, &[Complex(re, _)]) => Float(re),
        (Op::Imag, &[Complex(_, im)]) => Float(im),
        (Op::Complex, &[Float(re), Float(im)]) => Complex(re, im),
        (Op::Less, &[x, y]) => Bool(less(x, y)),
        (Op::Maximum, &[x, y]) => [y, x][usize::from(less(y, x) || is_nan(x))],
        (Op::Minimum, &[x, y]) => [y, x][usize::from(less(x, y) || is_nan(x))],
        (Op::Add, &[Int(x), Int(y)]) => Int(x + y),
        (Op::Subtract, &[Int(x), Int(y)]) => Int(x - y),
        (Op::Multiply, &[Int(x), Int(y)]) => Int(x.wrapping_mul(y)),
        (Op::Add, &[Float(x), Float(y)]) => Float(x + y),
        (Op::Subtract, &[Float(x), Float(y)]) => Float(x - y),
        (Op::Multiply, &[Float(x), Float(y)]) => Float(x * y),
        (Op::Divide, &[Float(x), Float(y)]) => Float(x / y),
        (Op::Square, &[Float(x)]) => Float(x * x),
        (Op::Sqrt, &[Float(x)]) => Float(x.sqrt()),
        (Op::Add, &[Complex(a, b), Complex(c, d)]) => Complex(a + c, b + d),
        (Op::Multiply, &[Complex(a, b), Complex(c, d)]) => {
            Complex(part(a * c) - part(b * d), part(a * d) + part(b * c))
        }
        _ => panic!("the reference lacks {op:?} of {operands:?}"),
    };
    round(exact, dtype)
}

fn reduce(op: Reduction, row: &[Scalar], dtype: DType) -> Scalar {
    if !op.finds_position() {
        let identity = round(op.identity(dtype), dtype);
        return row.iter().fold(identity, |total, &value| apply(op.combine(), &[total, value], dtype));
    }
    let beats = |x: Scalar, best: Scalar| match op {
        _ if is_nan(best) || is_nan(x) => !is_nan(best),
        Reduction::ArgMin => less(x, best),
        _ => less(best, x),
    };
    Scalar::Int((0..row.len()).fold(0, |best, nth| if beats(row[nth], row[best]) { nth } else { best }) as i128)
}

fn positions(kernel: &Kernel, access: u16, nth: u16) -> Vec<isize> {
    let Access { offset, strides, inner_stride, .. } = kernel.access(access);
    kernel.extents.iter().zip(strides).fold(vec![offset + inner_stride * nth as isize], |starts, (&extent, stride)| {
        starts.iter().flat_map(|start| (0..extent as isize).map(move |index| start + index * stride)).collect()
    })
}

/// For each index, whether it is within the guard of an access.
fn within(kernel: &Kernel, access: u16) -> Vec<bool> {
    kernel.extents.iter().enumerate().fold(vec![true], |outer, (axis, &extent)| {
        let range = kernel.access(access).bound(axis).map_or(0..extent, |bound| bound.start..bound.end);
        let holds: Vec<_> = (0..extent).map(|index| range.contains(&index)).collect();
        outer.into_iter().flat_map(|outer| holds.iter().map(move |&holds| outer && holds)).collect()
    })
}

/// What the buffers hold after the kernel.
pub fn evaluate(kernel: &Kernel, memory: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let (row, size) = (kernel.row_size(), kernel.row_size() * kernel.outer_size());
    let mut values = Vec::<Vec<Scalar>>::new();
    for value in &kernel.program.values {
        let dtype = value.dtype;
        values.push(match value.instr {
            Instr::Scalar(scalar) => vec![Scalar::from_bytes(&kernel.scalars[usize::from(scalar)], dtype); size],
            Instr::Index { access, nth } => {
                positions(kernel, access, nth).into_iter().map(|at| Scalar::Int(at as i128)).collect()
            }
            Instr::Load { access, nth } => {
                let bytes = &memory[kernel.access(access).buffer.unwrap()];
                let element = |at: isize| Scalar::from_bytes(&bytes[at as usize * dtype.size()..], dtype);
                let made = positions(kernel, access, nth).into_iter().zip(within(kernel, access));
                made.map(|(at, is_made)| element(if is_made { at } else { 0 })).collect()
            }
            Instr::Table { .. } => unreachable!("these kernels have no sparse product"),
            Instr::Within { access } => within(kernel, access).into_iter().map(Scalar::Bool).collect(),
            Instr::Lookup { kind, access, nth, operands } => {
                let Access { buffer, table, .. } = *kernel.access(access);
                let (bytes, length, stride) =
                    (&memory[buffer.unwrap()], table.unwrap().length as i128, table.unwrap().stride);
                let look_up = |(at, start): (usize, isize)| {
                    let [first, last, _] = operands.map(|id| values[usize::from(id)][at].parts().0 as i128);
                    let element = |place: i128| {
                        Scalar::from_bytes(&bytes[(start + place as isize * stride) as usize * dtype.size()..], dtype)
                    };
                    match kind {
                        Lookup::Fold(op) => {
                            let segment = (first.max(0)..last.min(length)).map(element);
                            reduce(op, &Vec::from_iter([op.identity(dtype)].into_iter().chain(segment)), dtype)
                        }
                        _ => element(first.rem_euclid(length)),
                    }
                };
                positions(kernel, access, nth).into_iter().enumerate().map(look_up).collect()
            }
            Instr::Apply { op, operands } => {
                let operands = operands.map(|id| &values[usize::from(id)]);
                (0..size).map(|at| apply(op, &operands.map(|operand| operand[at])[..op.arity()], dtype)).collect()
            }
            Instr::Reduce { op, operand } => values[usize::from(operand)]
                .chunks(row)
                .flat_map(|values| vec![reduce(op, values, dtype); row])
                .collect(),
        });
    }
    let mut after = memory.to_vec();
    for store in &kernel.program.stores {
        let dtype = kernel.program.value(store.value).dtype;
        let bytes = &mut after[kernel.access(store.access).buffer.unwrap()];
        let stored = positions(kernel, store.access, 0).into_iter().zip(&values[usize::from(store.value)]);
        for ((at, value), _) in stored.zip(within(kernel, store.access)).filter(|&(_, is_made)| is_made) {
            bytes[at as usize * dtype.size()..][..dtype.size()].copy_from_slice(&value.to_bits(dtype)[..dtype.size()]);
        }
    }
    after
}

pub fn is_inexact(dtype: DType) -> bool {
    dtype.class() >= Class::Float
}
