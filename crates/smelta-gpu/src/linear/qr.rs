//! Householder's QR. The reflections of a block of columns are applied together, as `I − V T Vᴴ`.

use std::ops::Range;

use super::steps::{IDENTITY, Steps, UPPER, WHOLE, half};
use super::view::View;
use crate::routine::kernel_file;
use crate::script::Place;

/// The columns whose reflections are applied together. Within a block they are gathered by halves.
const BLOCK: usize = 128;
const PANEL: usize = 16;
/// Room for the parts of long sums, in elements, where the matrices are as large.
const SPARE: usize = 1 << 22;

struct Work {
    matrices: View,
    /// `V`, with zeros above its diagonal.
    vectors: View,
    /// Each block's `T`, side by side.
    triangles: View,
    /// Room for two intermediate products, and for the parts of a sum.
    products: [View; 2],
    spare: (Place, usize),
    /// For complex numbers, room for the conjugates of a block's `V` and `T`.
    conjugates: Option<[View; 2]>,
}

impl Steps<'_, '_> {
    pub fn qr(&mut self, matrices: View, r: View, q: Option<View>) {
        let View { rows, columns, .. } = matrices;
        let (pivots, widest) = (rows.min(columns), columns.max(q.map_or(0, |q| q.columns)));
        let (block, room) = (pivots.min(BLOCK), SPARE.min(rows * widest));
        let work = Work {
            matrices: self.allocate(rows, columns),
            vectors: self.zeros(rows, pivots),
            triangles: self.zeros(block, pivots),
            products: [(); 2].map(|()| self.allocate(block, widest)),
            spare: (self.script.allocate(room * self.dtype.size()), room),
            conjugates: self.dtype.is_complex().then(|| [self.allocate(rows, block), self.allocate(block, block)]),
        };
        let blocks = (0..pivots).step_by(BLOCK).map(|first| first..pivots.min(first + BLOCK));

        self.copy(matrices, work.matrices, WHOLE);
        for block in blocks.clone() {
            self.reduce(&work, block.clone());
            self.reflect(&work, block.clone(), work.matrices.part(block.start..rows, block.end..columns), true);
        }
        self.copy(work.matrices, r, UPPER);
        if let Some(q) = q {
            let product = if q.columns <= columns { work.matrices } else { self.allocate(rows, q.columns) };
            self.copy(product, product.part(0..rows, 0..q.columns), IDENTITY);
            for block in blocks.rev() {
                self.reflect(&work, block.clone(), product.part(block.start..rows, block.start..q.columns), false);
            }
            self.copy(product, q, WHOLE);
        }
    }

    /// Makes some columns of a block triangular, and finds their `V` and `T`.
    fn reduce(&mut self, work: &Work, columns: Range<usize>) {
        let (rows, (vectors, triangle)) = (columns.start..work.matrices.rows, work.reflections(columns.clone()));
        let panel = work.matrices.part(rows, columns.clone());
        let group_size = self.panel_group(work.matrices.rows);
        let width = PANEL.min(group_size);
        if columns.len() <= width {
            let kernel = self.kernel(kernel_file!("qr_panel"), group_size).define("WIDTH", width);
            let views = [panel, vectors, triangle];
            return self.launch(
                kernel,
                self.batch * group_size,
                &views.map(|view| view.place),
                &views,
                &[panel.rows, panel.columns],
            );
        }
        let at = half(columns.len());
        self.reduce(work, columns.start..columns.start + at);
        self.reflect(work, columns.start..columns.start + at, panel.split_columns(at)[1], true);
        self.reduce(work, columns.start + at..columns.end);

        // T₁₂ = −T₁ V₁ᴴ V₂ T₂
        let ([_, [first, second]], [[t1, t12], [_, t2]]) = (vectors.quarters(at), triangle.quarters(at));
        let [overlap, partial] = work.products.map(|room| room.part(0..at, 0..second.columns));
        let first = self.adjoint(first, work, 0);
        self.multiply(overlap, first, second, work.spare);
        self.multiply(partial, overlap, t2, work.spare);
        self.subtract_product(t12, t1, partial);
    }

    /// Multiplies `target` by the reflections of some columns, or by the adjoint of their product.
    fn reflect(&mut self, work: &Work, columns: Range<usize>, target: View, is_adjoint: bool) {
        if target.is_empty() {
            return;
        }
        let [dots, steps] = work.products.map(|room| room.part(0..columns.len(), 0..target.columns));
        let (vectors, triangle) = work.reflections(columns);
        let (adjoint, triangle) =
            (self.adjoint(vectors, work, 0), if is_adjoint { self.adjoint(triangle, work, 1) } else { triangle });
        self.multiply(dots, adjoint, target, work.spare);
        self.multiply(steps, triangle, dots, work.spare);
        self.subtract_product(target, vectors, steps);
    }

    fn adjoint(&mut self, matrices: View, work: &Work, nth_room: usize) -> View {
        let Some(rooms) = work.conjugates else { return matrices.transposed() };
        let adjoint = rooms[nth_room].part(0..matrices.rows, 0..matrices.columns).transposed();
        self.copy_adjoint(matrices, adjoint);
        adjoint
    }
}

impl Work {
    /// The `V` and `T` of some columns of one block, from the row of the first.
    fn reflections(&self, columns: Range<usize>) -> (View, View) {
        let in_block = columns.start % BLOCK;
        let triangle = self.triangles.part(in_block..in_block + columns.len(), columns.clone());
        (self.vectors.part(columns.start..self.vectors.rows, columns), triangle)
    }
}
