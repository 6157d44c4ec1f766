//! Matrix products, and the ordinary kernels that can do parts of one.

use smallvec::smallvec;

use crate::{Access, DType, Id, Instr, Kernel, Layout, Op, Program, Reduction, Store};

/// Products of a batch of matrices, and the element-wise work that follows them.
///
/// Its indices are those of the epilogue: any number of batch axes, then rows, then columns. Integers wrap,
/// bools are combined by *and* and *or*, and float16 is summed in float32 and rounded once.
/// No buffer is both read and written.
#[derive(Clone, Debug)]
pub struct Product {
    /// The type of both factors and of their product.
    pub dtype: DType,
    /// The length of each sum, which is at least 2.
    pub depth: usize,
    /// The left factor, which doesn't move along the columns. Its inner stride is its step along the depth.
    pub left: Access,
    /// The right factor, which doesn't move along the rows. Its inner stride is its step along the depth.
    pub right: Access,
    /// A kernel without reductions that makes every store. Its value [`Product::VALUE`] is the product's
    /// element, which it seems to load through an access with no buffer.
    pub epilogue: Kernel,
}

impl Product {
    /// The value of the epilogue that stands for the product.
    pub const VALUE: Id = 0;

    /// The product of factors with the shapes `[batch.., rows, depth]` and `[batch.., depth, columns]`, stored
    /// in row-major order. `buffers` has the numbers of the left factor's, the right factor's and the result's.
    pub fn new(dtype: DType, left: &Layout, right: &Layout, buffers: [usize; 3]) -> Self {
        let rows = left.shape.len() - 2;
        let factor = |layout: &Layout, buffer: usize, depth_axis: usize| {
            let mut strides = layout.strides.clone();
            let inner_stride = std::mem::take(&mut strides[depth_axis]);
            Access { buffer: Some(buffer), offset: layout.offset, strides, inner_stride, ..Access::default() }
        };
        let mut shape = left.shape.clone();
        shape[rows + 1] = right.shape[rows + 1];
        let mut epilogue = empty_epilogue(dtype, &shape);
        epilogue.store(Self::VALUE, Access::in_order(buffers[2], &shape));
        let depth = left.shape[rows + 1];
        Self {
            dtype,
            depth,
            left: factor(left, buffers[0], rows + 1),
            right: factor(right, buffers[1], rows),
            epilogue,
        }
    }

    /// The lengths of the batch axes.
    pub fn batch(&self) -> &[usize] {
        &self.epilogue.extents[..self.row_axis()]
    }

    /// The axis of the rows. That of the columns is the next and last.
    pub fn row_axis(&self) -> usize {
        self.epilogue.extents.len() - 2
    }

    /// The rows of each result.
    pub fn rows(&self) -> usize {
        self.epilogue.extents[self.row_axis()]
    }

    /// The columns of each result.
    pub fn columns(&self) -> usize {
        self.epilogue.extents[self.row_axis() + 1]
    }

    /// The same factors with a normalised kernel as the epilogue, if it meets each element of the
    /// row-major product just once, by loading it from `buffer`.
    pub fn followed_by(&self, kernel: &Kernel, buffer: usize) -> Option<Self> {
        let mut loads = (0..).zip(&kernel.accesses).filter(|(_, access)| access.buffer == Some(buffer));
        let ((number, load), None) = (loads.next()?, loads.next()) else { return None };
        let mut axes: Vec<_> = (0..kernel.extents.len()).collect();
        axes.sort_by_key(|&axis| -load.strides[axis]);
        let in_product_order = |access: &Access| {
            let layout =
                Layout { shape: kernel.extents.clone(), strides: access.strides.clone(), offset: access.offset };
            layout.select_axes(axes.iter().copied())
        };
        let (shape, reached) = (&self.epilogue.extents, in_product_order(load));
        let meets_each_once = reached.is_contiguous() && reached.size() == self.epilogue.outer_size();
        let is_plain = kernel.accesses.iter().all(|access| access.guard.is_empty() && access.table.is_none());
        if !meets_each_once || !is_plain || load.inner_stride != 0 || kernel.row_start < kernel.extents.len() {
            return None;
        }

        let mut reshaped = Kernel { extents: shape.clone(), row_start: shape.len(), ..kernel.clone() };
        for access in &mut reshaped.accesses {
            access.strides = in_product_order(access).reshape(shape)?.strides;
        }
        let mut epilogue = empty_epilogue(self.dtype, shape);
        epilogue.append(&reshaped, number, Self::VALUE);
        Some(Self { epilogue, ..self.clone() })
    }

    /// Makes the epilogue store the product itself too, in row-major order.
    pub fn also_store(&mut self, buffer: usize) {
        self.epilogue.store(Self::VALUE, Access::in_order(buffer, &self.epilogue.extents));
    }

    /// Leaves as few batch axes as it can, by merging them with one another, the rows or the columns.
    /// The first store then runs along the columns rather than the rows. Back ends expect this form.
    pub fn normalize(&mut self) {
        for (axis, _) in self.epilogue.extents.clone().into_iter().enumerate().filter(|&(_, extent)| extent == 1) {
            self.accesses_mut().for_each(|access| access.strides[axis] = 0);
        }
        for axis in (0..self.row_axis()).rev() {
            let rows = self.row_axis();
            let moves = |factor: &Access| factor.strides[axis] != 0;
            let choices = [(rows, !moves(&self.right)), (rows + 1, !moves(&self.left)), (axis + 1, axis + 1 < rows)];
            if let Some((inner, _)) = choices.into_iter().find(|&(inner, may)| may && self.continues(axis, inner)) {
                self.merge(axis, inner);
            }
        }
        let rows = self.row_axis();
        let strides = &self.epilogue.access(self.epilogue.program.stores[0].access).strides;
        if self.rows() > 1 && self.columns() > 1 && strides[rows].abs() < strides[rows + 1].abs() {
            self.transpose();
        }
    }

    /// Swaps the factors, and the rows with the columns, which changes no result.
    pub fn transpose(&mut self) {
        let rows = self.row_axis();
        std::mem::swap(&mut self.left, &mut self.right);
        self.epilogue.extents.swap(rows, rows + 1);
        self.accesses_mut().for_each(|access| access.strides.swap(rows, rows + 1));
    }

    /// Whether every access steps evenly along `inner` and on along `outer`.
    fn continues(&self, outer: usize, inner: usize) -> bool {
        let extents = &self.epilogue.extents;
        let mut accesses = [&self.left, &self.right].into_iter().chain(&self.epilogue.accesses);
        extents[outer] == 1
            || extents[inner] == 1
            || accesses.all(|access| access.strides[outer] == access.strides[inner] * extents[inner] as isize)
    }

    fn merge(&mut self, outer: usize, inner: usize) {
        let source = if self.epilogue.extents[inner] == 1 { outer } else { inner };
        for access in self.accesses_mut() {
            access.strides[inner] = access.strides[source];
            access.strides.remove(outer);
        }
        self.epilogue.extents[inner] *= self.epilogue.extents[outer];
        self.epilogue.extents.remove(outer);
        self.epilogue.row_start -= 1;
    }

    /// The factors' accesses and the epilogue's.
    pub fn accesses_mut(&mut self) -> impl Iterator<Item = &mut Access> {
        [&mut self.left, &mut self.right].into_iter().chain(&mut self.epilogue.accesses)
    }

    /// Where the product goes, if the epilogue does nothing but store it.
    pub fn plain_store(&self) -> Option<&Access> {
        let [Store { access, value: Self::VALUE }] = self.epilogue.program.stores[..] else { return None };
        Some(self.epilogue.access(access))
    }

    /// The same factors, with an epilogue that only stores sums of the [`DType::sum_type`] through `target`.
    pub fn storing_sums(&self, target: Access) -> Self {
        let mut epilogue = empty_epilogue(self.dtype.sum_type(), &self.epilogue.extents);
        epilogue.store(Self::VALUE, target);
        Self { epilogue, ..self.clone() }
    }

    /// The same factors, with an epilogue that takes the product from what `target` reaches, in place.
    /// That is for a back end's own use.
    pub fn subtracted_from(&self, target: Access) -> Self {
        let mut epilogue = empty_epilogue(self.dtype, &self.epilogue.extents);
        let access = epilogue.add_access(target.clone());
        let old = epilogue.program.push(self.dtype, Instr::Load { access, nth: 0 });
        let new = epilogue.program.subtract(old, Self::VALUE);
        epilogue.store(new, target);
        Self { epilogue, ..self.clone() }
    }

    /// The epilogue as an ordinary kernel. It loads the product through `source` as values of `dtype`, which
    /// is the product's type or its sum type: the sum of `parts` of them, an inner stride apart.
    pub fn finishing(&self, source: Access, dtype: DType, parts: usize) -> Kernel {
        let mut kernel = self.kernel_with_row(parts);
        let mut total = kernel.load_along_row(source, dtype);
        if parts > 1 {
            total = kernel.program.push(dtype, Instr::Reduce { op: Reduction::Sum, operand: total });
        }
        self.finish(kernel, total)
    }

    /// The epilogue as an ordinary kernel, for one symmetric result of which `source` has the upper triangle.
    pub fn finishing_symmetric(&self, source: Access) -> Kernel {
        let (mut kernel, row_axis) = (self.kernel_with_row(1), self.row_axis());
        let mut mirror = source.clone();
        mirror.strides.swap(row_axis, row_axis + 1);
        let [upper, lower] = [source, mirror].map(|access| kernel.load_along_row(access, self.dtype));
        let [row, column] = [row_axis, row_axis + 1].map(|own| {
            let strides = (0..kernel.extents.len()).map(|axis| isize::from(axis == own)).collect();
            let access = kernel.add_access(Access { strides, ..Access::default() });
            kernel.program.push(DType::Int64, Instr::Index { access, nth: 0 })
        });
        let is_upper = kernel.program.apply(DType::Bool, Op::LessEqual, &[row, column]);
        let value = kernel.program.apply(self.dtype, Op::Where, &[is_upper, upper, lower]);
        self.finish(kernel, value)
    }

    /// The whole of it as one ordinary kernel, whose row is the depth. That suits products in which
    /// few elements of one factor meet each element of the other, as those of a matrix and a vector.
    pub fn as_reduction(&self) -> Kernel {
        let mut kernel = self.kernel_with_row(self.depth);
        let dtype = if self.dtype == DType::Float16 { DType::Float32 } else { self.dtype };
        let factors = [&self.left, &self.right].map(|factor| {
            let value = kernel.load_along_row(factor.clone(), self.dtype);
            kernel.program.cast(value, dtype)
        });
        let operand = kernel.program.apply(dtype, Op::Multiply, &factors);
        let op = if dtype == DType::Bool { Reduction::Max } else { Reduction::Sum };
        let total = kernel.program.push(dtype, Instr::Reduce { op, operand });
        self.finish(kernel, total)
    }

    fn kernel_with_row(&self, length: usize) -> Kernel {
        let mut extents = self.epilogue.extents.clone();
        extents.push(length);
        let row_start = self.epilogue.row_start;
        Kernel { program: Program::default(), extents, row_start, accesses: Vec::new(), scalars: Vec::new() }
    }

    fn finish(&self, mut kernel: Kernel, total: Id) -> Kernel {
        let product = kernel.program.cast(total, self.dtype);
        kernel.append(&self.epilogue, 0, product);
        kernel.normalize();
        kernel
    }
}

/// An epilogue that has the product, and stores nothing yet.
fn empty_epilogue(dtype: DType, shape: &[usize]) -> Kernel {
    let mut program = Program::default();
    program.push(dtype, Instr::Load { access: 0, nth: 0 });
    let accesses = vec![Access { strides: smallvec![0; shape.len()], ..Access::default() }];
    Kernel { program, extents: shape.into(), row_start: shape.len(), accesses, scalars: Vec::new() }
}

impl Program {
    /// The table subtracts only real numbers.
    fn subtract(&mut self, x: Id, y: Id) -> Id {
        let dtype = self.value(x).dtype;
        if !dtype.is_complex() {
            return self.apply(dtype, Op::Subtract, &[x, y]);
        }
        let parts = [Op::Real, Op::Imag].map(|part| {
            let [x, y] = [x, y].map(|value| self.apply(dtype.real(), part, &[value]));
            self.subtract(x, y)
        });
        self.apply(dtype, Op::Complex, &parts)
    }

    fn cast(&mut self, value: Id, dtype: DType) -> Id {
        if self.value(value).dtype == dtype { value } else { self.apply(dtype, Op::Cast, &[value]) }
    }
}

impl Kernel {
    fn add_access(&mut self, access: Access) -> u16 {
        self.accesses.push(access);
        self.accesses.len() as u16 - 1
    }

    fn store(&mut self, value: Id, target: Access) {
        let access = self.add_access(target);
        self.program.stores.push(Store { access, value });
    }

    /// Loads through an access to the outer axes, whose inner stride is its step along the row.
    fn load_along_row(&mut self, mut source: Access, dtype: DType) -> Id {
        source.strides.push(std::mem::take(&mut source.inner_stride));
        let access = self.add_access(source);
        self.program.push(dtype, Instr::Load { access, nth: 0 })
    }

    /// Goes on with a kernel over the outer axes, with `value` in place of what that loads through its
    /// access `replaced`. This kernel has no scalars yet.
    fn append(&mut self, other: &Self, replaced: u16, value: Id) {
        let first = self.accesses.len() as u16;
        let renumber = |access: u16| first + access - u16::from(access > replaced);
        for (_, access) in (0..).zip(&other.accesses).filter(|&(number, _)| number != replaced) {
            let mut access = access.clone();
            access.strides.resize(self.extents.len(), 0);
            self.accesses.push(access);
        }
        self.scalars.clone_from(&other.scalars);

        let mut renamed: Vec<Id> = Vec::with_capacity(other.program.values.len());
        for each in &other.program.values {
            let mut instr = each.instr;
            if instr.access() == Some(replaced) {
                renamed.push(value);
                continue;
            }
            instr.operands_mut().iter_mut().for_each(|id| *id = renamed[usize::from(*id)]);
            instr.access_mut().into_iter().for_each(|access| *access = renumber(*access));
            renamed.push(self.program.push(each.dtype, instr));
        }
        let rename = |store: &Store| Store { access: renumber(store.access), value: renamed[usize::from(store.value)] };
        self.program.stores.extend(other.program.stores.iter().map(rename));
    }
}
