//! From arrays to a back end's problems, and back.

use smelta_core::{Class, DType, Problem, Result, Shape, ShapeText, Task, bail};

use crate::Array;
use crate::operand::Input;
use crate::ops::primitives;
use crate::ops::promote::{common_runtime, common_type_of};

/// An array as a batch of matrices, in a type that back ends factor.
#[derive(Clone)]
pub(super) struct Batch {
    /// The function that was called.
    pub name: &'static str,
    pub matrices: Array,
    pub rows: usize,
    pub columns: usize,
    /// Whether results go back to float16.
    pub is_half: bool,
}

impl Batch {
    pub fn new(name: &'static str, array: &Array) -> Result<Self> {
        Self::beside(name, array, array)
    }

    /// In the type that it has in common with another operand.
    pub fn beside(name: &'static str, array: &Array, other: &Array) -> Result<Self> {
        let operands = [Input::Array(array), Input::Array(other)];
        common_runtime(name, &operands)?;
        let [rows, columns] = matrix_shape(name, array)?;
        let (dtype, is_half) = match common_type_of(&operands, array.device()) {
            DType::Float16 => (DType::Float32, true),
            dtype if dtype.class() < Class::Float => (array.device().default_float(), false),
            dtype => (dtype, false),
        };
        Ok(Self { name, matrices: array.astype(dtype)?, rows, columns, is_half })
    }

    pub fn square(self) -> Result<Self> {
        square_side(self.name, &self.matrices).map(|_| self)
    }

    /// Other matrices of the same type, within the same call.
    pub fn with(&self, matrices: Array) -> Self {
        let &[.., rows, columns] = matrices.shape() else { unreachable!("they are matrices") };
        Self { matrices, rows, columns, ..self.clone() }
    }

    pub fn dtype(&self) -> DType {
        self.matrices.dtype()
    }

    pub fn pivots(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// The lengths of the batch axes.
    pub fn leading(&self) -> &[usize] {
        &self.matrices.shape()[..self.matrices.ndim() - 2]
    }

    /// The batch axes, and then `last`.
    pub fn shape(&self, last: &[usize]) -> Shape {
        self.leading().iter().chain(last).copied().collect()
    }

    /// A task's outputs, each with the batch axes and two more. `sides` has the same batch axes and type.
    pub fn run<const N: usize>(&self, task: Task, sides: Option<&Array>) -> Result<[Array; N]> {
        let Self { rows, columns, .. } = *self;
        let problem = Problem { task, dtype: self.dtype(), batch: self.leading().iter().product(), rows, columns };
        let inputs: Vec<_> = [&self.matrices].into_iter().chain(sides).collect();
        let is_empty = inputs.iter().any(|input| input.size() == 0);
        let mut outputs = if is_empty { Vec::new() } else { primitives::factor(&problem, &inputs)? }.into_iter();
        let shaped = problem.outputs().into_iter().map(|part| {
            let shape = self.shape(&[part.rows, part.columns]);
            match outputs.next() {
                Some(output) => Ok(output.reshaped(&shape)),
                // With nothing to factor, rows keep their order and Q is the identity.
                None if part.dtype == DType::Int64 => self.matrices.counter(&[part.columns]).broadcast_to(shape),
                None if part.dtype == self.dtype() => self.identity(part.rows, part.columns),
                None => Array::zeros(shape, part.dtype, self.matrices.device()),
            }
        });
        Ok(shaped.collect::<Result<Vec<_>>>()?.try_into().expect("the caller knows its task's outputs"))
    }

    pub fn identity(&self, rows: usize, columns: usize) -> Result<Array> {
        Array::eye(rows, columns, 0, self.dtype(), self.matrices.device())?.broadcast_to(self.shape(&[rows, columns]))
    }

    /// An output that is one row for each matrix, without that axis.
    pub fn vectors(&self, output: &Array) -> Array {
        output.reshaped(&self.shape(&output.shape()[output.ndim() - 1..]))
    }

    /// A result in the type that the caller expects.
    pub fn result(&self, array: Array) -> Result<Array> {
        if self.is_half && array.dtype() == DType::Float32 { array.astype(DType::Float16) } else { Ok(array) }
    }

    /// Waits for a task's failures, and reports the first as a matrix that `is` so, with a pivot that is `pivot_is`.
    pub fn check(&self, failures: &Array, is: &str, pivot_is: &str) -> Result<()> {
        match self.first_flagged(failures)? {
            Some((matrix, flag)) => {
                bail!(LinearAlgebra, "{}: {matrix} {is}: pivot {} (from 0) {pivot_is}", self.name, flag - 1)
            }
            None => Ok(()),
        }
    }

    /// Waits to find that the `elements` of each matrix that matter are finite.
    pub fn require_finite(&self, elements: &Array) -> Result<()> {
        let flags = elements.isfinite().all([-2, -1])?.logical_not().astype(DType::Int32)?;
        match self.first_flagged(&flags)? {
            Some((matrix, _)) => {
                bail!(LinearAlgebra, "{}: {matrix} holds NaN or infinity, or its norm overflows", self.name)
            }
            None => Ok(()),
        }
    }

    /// The first matrix whose int32 isn't 0, in words, and that number.
    fn first_flagged(&self, flags: &Array) -> Result<Option<(String, i32)>> {
        // A long list is quicker to fold on the device than to read.
        if flags.size() > 1 << 12 && !flags.any(..)?.item::<bool>()? {
            return Ok(None);
        }
        let first = flags.to_vec::<i32>()?.into_iter().enumerate().find(|&(_, flag)| flag != 0);
        Ok(first.map(|(nth, flag)| {
            let later = |axis: usize| self.leading()[axis + 1..].iter().product::<usize>();
            let index: Vec<_> = (0..).zip(self.leading()).map(|(axis, extent)| nth / later(axis) % extent).collect();
            match index[..] {
                [] => ("the matrix".into(), flag),
                [only] => (format!("matrix {only} of the batch"), flag),
                _ => (format!("matrix {} of the batch", ShapeText(&index)), flag),
            }
        }))
    }
}

pub(super) fn matrix_shape(name: &str, array: &Array) -> Result<[usize; 2]> {
    let &[.., rows, columns] = array.shape() else {
        bail!(LinearAlgebra, "{name}: a matrix needs two axes, and the shape is {}", ShapeText(array.shape()));
    };
    Ok([rows, columns])
}

pub(super) fn square_side(name: &str, array: &Array) -> Result<usize> {
    let [rows, columns] = matrix_shape(name, array)?;
    if rows != columns {
        bail!(LinearAlgebra, "{name}: the matrices must be square, and the shape is {}", ShapeText(array.shape()));
    }
    Ok(rows)
}

/// Views of a batch of matrices.
impl Array {
    pub(super) fn mirrored(&self) -> Self {
        let last = self.ndim() - 1;
        self.with_layout(self.layout().select_axes((0..last - 1).chain([last, last - 1])))
    }

    pub(super) fn adjoint(&self) -> Self {
        self.mirrored().conjugated()
    }

    pub(super) fn block(&self, rows: std::ops::Range<usize>, columns: std::ops::Range<usize>) -> Self {
        let mut layout = self.layout().clone();
        for (axis, range) in [(self.ndim() - 2, rows), (self.ndim() - 1, columns)] {
            layout.narrow(axis, range.start, range.len(), 1);
        }
        self.with_layout(layout)
    }
}
