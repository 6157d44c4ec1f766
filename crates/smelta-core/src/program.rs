//! What a kernel computes, apart from any size, stride or scalar.

use crate::{DType, Op, Packing, Reduction};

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
    /// Whether the index is within the guard of an access that has no buffer.
    Within { access: u16 },
    /// Reads the table of an access, which starts where a load would read. Operands past its arity are 0.
    Lookup { kind: Lookup, access: u16, nth: u16, operands: [Id; 3] },
    /// Stands for a further table of a [`Lookup::Dot`], its only user. It has that table's type.
    Table { access: u16, nth: u16 },
    /// One of the launch's scalars.
    Scalar(u16),
    /// An element-wise operation. Operands past its arity are 0. Those of a row of the op table have one type.
    Apply { op: Op, operands: [Id; 3] },
    /// A fold over the whole row, even of an operand that is the same all along it.
    Reduce { op: Reduction, operand: Id },
}

/// A way to read a table at places that the program computes. Whatever its operands, it stays within the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// The element at an int64 index. A negative one counts from the end, and one out of range gives some element.
    Gather,
    /// How many elements of an ascending table come before a value of their type, in the order of a sort, as an int64.
    Search {
        /// Whether the elements that tie with the value come before it.
        after_ties: bool,
    },
    /// The fold, in order, of the elements from one int64 index up to another. It doesn't find a position.
    Fold(Reduction),
    /// The product of the table with a row of a sparse matrix, whose own tables are the operands. Those are trusted to
    /// be as the packing says, and the matrix to have a column for each element.
    Dot(Packing),
}

impl Lookup {
    /// The number of its operands.
    pub fn arity(self) -> usize {
        match self {
            Self::Gather | Self::Search { .. } => 1,
            Self::Fold(_) => 2,
            Self::Dot(packing) => packing.tables(),
        }
    }

    /// The number of tables that it reads.
    pub fn tables(self) -> usize {
        1 + if let Self::Dot(packing) = self { packing.tables() } else { 0 }
    }

    /// Its name in explanations and in kernels' source.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gather => "gather",
            Self::Search { after_ties: false } => "search_left",
            Self::Search { after_ties: true } => "search_right",
            Self::Fold(_) => "fold_segment",
            Self::Dot(Packing::Diagonals(_)) => "sparse_diagonals",
            Self::Dot(Packing::Rows(_)) => "sparse_rows",
            Self::Dot(Packing::Slices(_)) => "sparse_slices",
        }
    }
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
            Self::Lookup { kind, operands, .. } => &operands[..kind.arity()],
            Self::Reduce { operand, .. } => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    /// The same, to renumber them.
    pub fn operands_mut(&mut self) -> &mut [Id] {
        match self {
            Self::Apply { op, operands } => &mut operands[..op.arity()],
            Self::Lookup { kind, operands, .. } => &mut operands[..kind.arity()],
            Self::Reduce { operand, .. } => std::slice::from_mut(operand),
            _ => &mut [],
        }
    }

    /// The number of its access, if it has one.
    pub fn access(mut self) -> Option<u16> {
        self.access_mut().copied()
    }

    /// The same, to renumber it.
    pub fn access_mut(&mut self) -> Option<&mut u16> {
        match self {
            Self::Load { access, .. }
            | Self::Index { access, .. }
            | Self::Within { access }
            | Self::Table { access, .. }
            | Self::Lookup { access, .. } => Some(access),
            _ => None,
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

    /// The program for indices at which it is known whether they are within the guards of some accesses. Choices by
    /// those are made, which leaves the values that lose unused. Every number stays the same.
    #[must_use]
    pub fn assuming(&self, is_within: impl Fn(u16) -> Option<bool>) -> Self {
        let (mut program, mut chosen) = (self.clone(), self.ids().collect::<Vec<_>>());
        for (id, value) in program.values.iter_mut().enumerate() {
            value.instr.operands_mut().iter_mut().for_each(|operand| *operand = chosen[usize::from(*operand)]);
            if let Instr::Apply { op: Op::Where, operands: [condition, inside, outside] } = value.instr
                && let Instr::Within { access } = self.value(condition).instr
                && let Some(is_within) = is_within(access)
            {
                chosen[id] = if is_within { inside } else { outside };
            }
        }
        program.stores.retain(|store| is_within(store.access) != Some(false));
        program.stores.iter_mut().for_each(|store| store.value = chosen[usize::from(store.value)]);
        program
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
