//! The steps that every factorisation is written in.

use smelta_core::{Access, Api, DType, Product};

use super::view::View;
use crate::prelude::c_type;
use crate::primitives::clear;
use crate::routine::{Builtin, File, Piece, kernel_file};
use crate::script::{Place, Script};

/// Writes a script for a batch of matrices of one type.
pub(super) struct Steps<'s, 'a> {
    pub script: &'s mut Script<'a>,
    pub dtype: DType,
    pub batch: usize,
}

/// What an element of a copy is. The numbers are those of `arrange.cl`.
#[derive(Clone, Copy)]
pub(super) enum Fill {
    Zero = 0,
    One = 1,
    Same = 2,
    Conjugate = 3,
    RealPart = 4,
}

/// The fills below the diagonal, on it and above it.
pub(super) type Fills = [Fill; 3];

pub(super) const WHOLE: Fills = [Fill::Same; 3];
pub(super) const LOWER: Fills = [Fill::Same, Fill::Same, Fill::Zero];
pub(super) const UPPER: Fills = [Fill::Zero, Fill::Same, Fill::Same];
pub(super) const IDENTITY: Fills = [Fill::Zero, Fill::One, Fill::Zero];

impl Steps<'_, '_> {
    pub fn kernel(&self, file: File, group_size: usize) -> Builtin {
        Builtin::new(file, group_size)
            .define("IS_COMPLEX", self.dtype.is_complex())
            .typedef("T", c_type(self.dtype))
            .typedef("R", c_type(self.dtype.real()))
            .uses(Piece::Numbers)
    }

    /// Launches at least `items` work-items. The parameters are the views and then the numbers.
    pub fn launch(&mut self, kernel: Builtin, items: usize, places: &[Place], views: &[View], numbers: &[usize]) {
        let parameters: Vec<_> = views.iter().flat_map(View::fields).chain(numbers.iter().copied()).collect();
        let groups = items.div_ceil(kernel.group_size);
        self.script.launch(kernel, groups, places, &parameters);
    }

    /// The most rows that a team takes, with a work-item for each.
    pub fn largest_team(&self) -> usize {
        self.script.group_size.min(32)
    }

    /// The group for kernels of such teams, which wait for one another unless each is within a warp.
    pub fn team_group(&self) -> usize {
        self.script.group_size.min(128)
    }

    /// The group that factors a panel alone. One compute unit's loads in flight are what bounds it.
    pub fn panel_group(&self, rows: usize) -> usize {
        let Script { device, picker, group_size, .. } = &self.script;
        match rows {
            ..=128 => 64.min(*group_size),
            513.. if device.api == Api::Cuda && picker.group_limit() >= 512 => 512,
            _ => *group_size,
        }
    }

    /// Room for column-major matrices.
    pub fn allocate(&mut self, rows: usize, columns: usize) -> View {
        View::column_major(self.script.allocate(self.bytes(rows, columns)), rows, columns)
    }

    pub fn zeros(&mut self, rows: usize, columns: usize) -> View {
        let (view, bytes) = (self.allocate(rows, columns), self.bytes(rows, columns));
        clear(self.script, view.place, bytes);
        view
    }

    fn bytes(&self, rows: usize, columns: usize) -> usize {
        self.batch * View::pitch(rows) * columns * self.dtype.size()
    }

    /// Fills the target. The source is read only where the fills say so.
    pub fn copy(&mut self, source: View, target: View, fills: Fills) {
        self.sum_parts(source, target, fills, [1, 0]);
    }

    pub fn copy_adjoint(&mut self, source: View, target: View) {
        self.copy(source.transposed(), target, [Fill::Conjugate; 3]);
    }

    /// `parts` is how many there are of the source, and the distance between them.
    fn sum_parts(&mut self, source: View, target: View, [below, diagonal, above]: Fills, parts: [usize; 2]) {
        if target.row_stride.abs() < target.column_stride.abs() {
            return self.sum_parts(source.transposed(), target.transposed(), [above, diagonal, below], parts);
        }
        let count = self.batch * target.rows * target.columns;
        let kernel = self.kernel(kernel_file!("arrange"), self.script.group_size).index_up_to(count);
        let [below, diagonal, above] = [below, diagonal, above].map(|fill| fill as usize);
        let numbers = [count, target.rows, target.columns, below, diagonal, above, parts[0], parts[1]];
        self.launch(kernel, count, &[source.place, target.place], &[source, target], &numbers);
    }

    /// Notes each matrix's first pivot that is zero or, if it `must_be_positive`, isn't that. An earlier note stands.
    pub fn note_failures(&mut self, factors: View, must_be_positive: bool, failures: Place) {
        let (kernel, size) = (self.kernel(kernel_file!("first_failure"), self.script.group_size), factors.rows);
        let count = self.batch * size;
        self.launch(kernel, count, &[factors.place, failures], &[factors], &[count, size, must_be_positive.into()]);
    }

    pub fn clear_failures(&mut self, failures: Place) {
        clear(self.script, failures, self.batch * size_of::<i32>());
    }

    /// `target -= left right`. The target may share a buffer with the factors, but no element.
    pub fn subtract_product(&mut self, target: View, left: View, right: View) {
        if !target.is_empty() {
            let product = self.product(left, right).subtracted_from(target.access(2));
            self.script.multiply(product, &[left.place, right.place, target.place], None);
        }
    }

    /// `target = left right`. A long depth may be split, with the parts' sums in `spare`, which has room for `room` of them.
    pub fn multiply(&mut self, target: View, left: View, right: View, (spare, room): (Place, usize)) {
        let sums = View::column_major(spare, target.rows, target.columns);
        let part_stride = self.batch * sums.batch_stride as usize;
        let scratch = Access { inner_stride: part_stride as isize, ..sums.access(3) };
        let product = self.product(left, right).storing_sums(target.access(2));
        let places = [left.place, right.place, target.place, spare];
        let parts = self.script.multiply(product, &places, Some((scratch, room / part_stride)));
        if parts > 1 {
            self.sum_parts(sums, target, WHOLE, [parts, part_stride]);
        }
    }

    fn product(&self, left: View, right: View) -> Product {
        Product::new(self.dtype, &left.layout(self.batch), &right.layout(self.batch), [0, 1, 2])
    }
}

/// Where to halve a size that is past its leaves', which are a power of two: at one too, so that blocks stay aligned.
pub(super) fn half(size: usize) -> usize {
    size.next_power_of_two() / 2
}
