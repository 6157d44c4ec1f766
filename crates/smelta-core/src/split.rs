//! Sharing a long row among workers.

use crate::{Access, DType, Id, Instr, Kernel, Layout, Level, Op, Program, Reduction, Scalar, Store};

/// A reduction in two launches. Both take the original kernel's buffers, followed by the scratch buffers.
#[derive(Debug)]
pub struct Split {
    /// To be run on each part of the row, the parts being consecutive and not empty. Its stores
    /// that don't move along the row are partial results: each part adds its number times the
    /// access's `inner_stride` to their position. Positions that it finds count from the start of the whole row.
    pub partial: Kernel,
    /// An ordinary kernel that folds the partial results, and does all that follows the reductions.
    pub finish: Kernel,
    /// The type of each scratch buffer. Each holds `parts × outer_size` elements.
    pub scratch: Vec<DType>,
}

impl Kernel {
    /// Whether the row can be done in independent parts: it has reductions, and nothing along it waits for one.
    pub fn can_split(&self) -> bool {
        let passes = self.program.passes_before();
        let mut stores_along_row = self.program.stores.iter().filter(|s| self.access_level(s.access) == Level::Row);
        passes.iter().max() == Some(&1) && stores_along_row.all(|store| passes[usize::from(store.value)] == 0)
    }

    /// Splits the row of a kernel that [can be split](Kernel::can_split) and has `buffers` buffers.
    pub fn split(&self, parts: usize, buffers: usize) -> Split {
        let outer = Layout::contiguous(&self.extents[..self.row_start]).strides;
        let part_stride = self.outer_size() as isize;
        let (along_row, per_row) = self.program.stores.iter().partition(|s| self.access_level(s.access) == Level::Row);

        let mut partial = self.clone();
        partial.program.stores = along_row;
        let mut finish = Kernel { program: Program::default(), ..self.clone() };
        finish.extents.truncate(self.row_start);
        finish.extents.push(parts);
        for access in &mut finish.accesses {
            access.strides.truncate(self.row_start);
            access.strides.push(0);
            access.guard.retain(|bound| bound.axis < self.row_start);
        }

        let mut scratch = Vec::new();
        // Stores a value in the first launch, and loads it in the second.
        let mut hand_over = |partial: &mut Kernel, finish: &mut Kernel, value: Id| {
            let dtype = partial.program.value(value).dtype;
            let buffer = Some(buffers + scratch.len());
            scratch.push(dtype);
            let mut written =
                Access { buffer, offset: 0, strides: outer.clone(), inner_stride: part_stride, ..Access::default() };
            let mut read = Access { inner_stride: 0, ..written.clone() };
            written.strides.resize(self.extents.len(), 0);
            read.strides.push(part_stride);
            partial.program.stores.push(Store { access: partial.accesses.len() as u16, value });
            partial.accesses.push(written);
            finish.accesses.push(read);
            finish.program.push(dtype, Instr::Load { access: finish.accesses.len() as u16 - 1, nth: 0 })
        };

        let mut renamed = vec![0; self.program.values.len()];
        for id in self.program.ids() {
            let dtype = self.program.value(id).dtype;
            renamed[usize::from(id)] = match self.program.value(id).instr {
                Instr::Reduce { op, operand } if op.finds_position() => {
                    let value_type = self.program.value(operand).dtype;
                    let extreme = partial.program.push(value_type, Instr::Reduce { op: op.of_values(), operand });
                    let extremes = hand_over(&mut partial, &mut finish, extreme);
                    let positions = hand_over(&mut partial, &mut finish, id);
                    first_position_of_extreme(&mut finish, op.of_values(), extremes, positions)
                }
                Instr::Reduce { op, .. } => {
                    let operand = hand_over(&mut partial, &mut finish, id);
                    finish.program.push(dtype, Instr::Reduce { op, operand })
                }
                mut instr => {
                    instr.operands_mut().iter_mut().for_each(|id| *id = renamed[usize::from(*id)]);
                    finish.program.push(dtype, instr)
                }
            };
        }
        let rename = |store: Store| Store { value: renamed[usize::from(store.value)], ..store };
        finish.program.stores = Vec::into_iter(per_row).map(rename).collect();
        partial.drop_unused();
        finish.drop_unused();
        finish.normalize();
        Split { partial, finish, scratch }
    }

    /// Removes the values, accesses and scalars that no store needs.
    pub fn drop_unused(&mut self) {
        let old = std::mem::take(&mut self.program);
        let (accesses, scalars) = (std::mem::take(&mut self.accesses), std::mem::take(&mut self.scalars));
        let mut new_accesses = vec![None; accesses.len()];
        let mut keep = |access: u16| {
            *new_accesses[usize::from(access)].get_or_insert_with(|| {
                self.accesses.push(accesses[usize::from(access)].clone());
                self.accesses.len() as u16 - 1
            })
        };
        let mut new_ids = vec![0; old.values.len()];
        for id in old.schedule(old.stores.iter().map(|store| store.value), |_| false) {
            let mut value = *old.value(id);
            value.instr.operands_mut().iter_mut().for_each(|id| *id = new_ids[usize::from(*id)]);
            if let Some(access) = value.instr.access_mut() {
                *access = keep(*access);
            } else if let Instr::Scalar(scalar) = &mut value.instr {
                self.scalars.push(scalars[usize::from(*scalar)]);
                *scalar = self.scalars.len() as u16 - 1;
            }
            new_ids[usize::from(id)] = self.program.push(value.dtype, value.instr);
        }
        let renamed = |store: &Store| Store { access: keep(store.access), value: new_ids[usize::from(store.value)] };
        self.program.stores = old.stores.iter().map(renamed).collect();
    }
}

/// Appends the least of `positions` among the parts whose extreme is the overall one.
fn first_position_of_extreme(kernel: &mut Kernel, op: Reduction, extremes: Id, positions: Id) -> Id {
    let program = &mut kernel.program;
    let overall = program.push(program.value(extremes).dtype, Instr::Reduce { op, operand: extremes });
    let equal = program.apply(DType::Bool, Op::Equal, &[extremes, overall]);
    let nan = program.apply(DType::Bool, Op::IsNan, &[extremes]);
    let wins = program.apply(DType::Bool, Op::LogicalOr, &[equal, nan]);
    let never = program.push(DType::Int64, Instr::Scalar(kernel.scalars.len() as u16));
    kernel.scalars.push(Scalar::Int(i64::MAX.into()).to_bits(DType::Int64));
    let candidates = program.apply(DType::Int64, Op::Where, &[wins, positions, never]);
    program.push(DType::Int64, Instr::Reduce { op: Reduction::Min, operand: candidates })
}
