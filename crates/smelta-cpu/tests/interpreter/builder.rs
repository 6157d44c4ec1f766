//! Building a kernel together with its buffers.

use smelta_core::{Access, DType, Id, Instr, Kernel, Layout, Op, Program, Reduction, Scalar, Store};

/// The elements after each result that must stay as they were.
const GUARDS: usize = 40;

pub struct Builder {
    pub kernel: Kernel,
    pub memory: Vec<Vec<u8>>,
    pub dtypes: Vec<DType>,
}

impl Builder {
    pub fn new(extents: &[usize], row_start: usize) -> Self {
        let (program, extents) = (Program::default(), extents.into());
        let kernel = Kernel { program, extents, row_start, accesses: Vec::new(), scalars: Vec::new() };
        Self { kernel, memory: Vec::new(), dtypes: Vec::new() }
    }

    pub fn dtype(&self, id: Id) -> DType {
        self.kernel.program.value(id).dtype
    }

    pub fn buffer(&mut self, dtype: DType, elements: impl Iterator<Item = Scalar>) -> usize {
        self.memory.push(elements.flat_map(|value| value.to_bits(dtype).into_iter().take(dtype.size())).collect());
        self.dtypes.push(dtype);
        self.memory.len() - 1
    }

    pub fn access(&mut self, buffer: Option<usize>, layout: &Layout, inner_stride: isize) -> u16 {
        self.kernel.accesses.push(Access {
            buffer,
            offset: layout.offset,
            strides: layout.strides.clone(),
            inner_stride,
            ..Access::default()
        });
        self.kernel.accesses.len() as u16 - 1
    }

    pub fn load(&mut self, buffer: usize, layout: &Layout) -> Id {
        let access = self.access(Some(buffer), layout, 0);
        self.kernel.program.push(self.dtypes[buffer], Instr::Load { access, nth: 0 })
    }

    pub fn scalar(&mut self, dtype: DType, value: Scalar) -> Id {
        self.kernel.scalars.push(value.to_bits(dtype));
        self.kernel.program.push(dtype, Instr::Scalar(self.kernel.scalars.len() as u16 - 1))
    }

    pub fn apply(&mut self, dtype: DType, op: Op, operands: &[Id]) -> Id {
        self.kernel.program.apply(dtype, op, operands)
    }

    pub fn reduce(&mut self, op: Reduction, operand: Id) -> Id {
        let dtype = if op.finds_position() { DType::Int64 } else { self.dtype(operand) };
        self.kernel.program.push(dtype, Instr::Reduce { op, operand })
    }

    pub fn store_into(&mut self, buffer: usize, layout: &Layout, value: Id) {
        let access = self.access(Some(buffer), layout, 0);
        self.kernel.program.stores.push(Store { access, value });
    }

    /// Stores a value in a new buffer that ends with guards.
    pub fn store(&mut self, layout: &Layout, value: Id) -> usize {
        let length = layout.span().1 as usize + 1 + GUARDS;
        let buffer = self.buffer(self.dtype(value), std::iter::repeat_n(Scalar::Int(77), length));
        self.store_into(buffer, layout, value);
        buffer
    }
}

pub fn elements(bytes: &[u8], dtype: DType) -> impl Iterator<Item = Scalar> {
    bytes.chunks(dtype.size()).map(move |element| Scalar::from_bytes(element, dtype))
}

/// Equality in which NaN is itself, and the sign of zero counts.
pub fn same(a: Scalar, b: Scalar) -> bool {
    let same_float = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    match (a, b) {
        (Scalar::Float(a), Scalar::Float(b)) => same_float(a, b),
        (Scalar::Complex(a, b), Scalar::Complex(c, d)) => same_float(a, c) && same_float(b, d),
        _ => a == b,
    }
}
