//! What a kernel computes, apart from any size, stride or scalar.

use crate::{DType, Op, Reduction};

/// A value's place in [`Program::values`].
pub type Id = u16;

/// Straight-line code in which each value is defined once, after its operands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    /// The instructions.
    pub values: Vec<Value>,
    /// The results.
    pub stores: Vec<Store>,
}

/// An instruction and the type of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Value {
    pub instr: Instr,
    pub dtype: DType,
}

/// How a value is obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Instr {
    /// The element `nth` inner strides past the position that an [`Access`](crate::Access) gives.
    Load { access: u16, nth: u16 },
    /// That position itself, as an int64. The access has no buffer.
    Index { access: u16, nth: u16 },
    /// One of the launch's scalars.
    Scalar(u16),
    /// An element-wise operation. Operands past its arity are 0. Those of a row of the op table have one type.
    Apply { op: Op, operands: [Id; 3] },
    /// A fold over the whole row, even of an operand that is the same all along it.
    Reduce { op: Reduction, operand: Id },
}

/// Writes a value where an [`Access`](crate::Access) says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Store {
    pub access: u16,
    pub value: Id,
}

impl Instr {
    /// The values that it reads.
    #[inline]
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Apply { op, operands } => &operands[..op.arity()],
            Self::Reduce { operand, .. } => std::slice::from_ref(operand),
            _ => &[],
        }
    }
}

impl Program {
    /// Appends an instruction.
    #[inline]
    pub fn push(&mut self, dtype: DType, instr: Instr) -> Id {
        self.values.push(Value { instr, dtype });
        Id::try_from(self.values.len() - 1).expect("the scheduler bounds a program's length")
    }

    /// Appends an element-wise operation.
    #[inline]
    pub fn apply(&mut self, dtype: DType, op: Op, given: &[Id]) -> Id {
        let operands = std::array::from_fn(|nth| given.get(nth).copied().unwrap_or(0));
        self.push(dtype, Instr::Apply { op, operands })
    }

    /// The value with that id.
    #[inline]
    pub fn value(&self, id: Id) -> &Value {
        &self.values[usize::from(id)]
    }

    /// The ids in order.
    #[inline]
    pub fn ids(&self) -> std::ops::Range<Id> {
        0..self.values.len() as Id
    }

    /// Each reduction's id, kind and operand.
    pub fn reductions(&self) -> impl Iterator<Item = (Id, Reduction, Id)> {
        self.ids().filter_map(|id| match self.value(id).instr {
            Instr::Reduce { op, operand } => Some((id, op, operand)),
            _ => None,
        })
    }

    /// For each value, the passes over the row that must end before it is known.
    pub fn passes_before(&self) -> Vec<usize> {
        let mut passes: Vec<usize> = Vec::with_capacity(self.values.len());
        for Value { instr, .. } in &self.values {
            let ready = instr.operands().iter().map(|&id| passes[usize::from(id)]).max().unwrap_or(0);
            passes.push(ready + usize::from(matches!(instr, Instr::Reduce { .. })));
        }
        passes
    }

    /// The values needed to compute `roots` from those that are `known`, each after its operands.
    /// The order is depth first, which keeps few values alive at once.
    pub fn schedule(&self, roots: impl IntoIterator<Item = Id>, known: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut seen = vec![false; self.values.len()];
        let (mut order, mut stack) = (Vec::with_capacity(self.values.len()), Vec::new());
        for root in roots {
            stack.push((root, false));
            while let Some((id, operands_done)) = stack.pop() {
                if operands_done {
                    order.push(id);
                } else if !std::mem::replace(&mut seen[usize::from(id)], true) && !known(id) {
                    stack.push((id, true));
                    stack.extend(self.value(id).instr.operands().iter().rev().map(|&operand| (operand, false)));
                }
            }
        }
        order
    }
}
