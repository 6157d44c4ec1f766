//! Householder's QR as on a GPU, on faer's matrix product. faer's own drops what it takes for rounding error,
//! which is up to 16 epsilons of a column for each of its rows.

use faer::linalg::matmul::matmul;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use smelta_core::Result;

use super::operand::{Number, Operand};
use super::workspace::{Matrix, Workspace};

/// The columns whose reflections are applied together, as `I − V T Vᴴ`.
const BLOCK: usize = 64;

/// Room for the products within a step, which is made once for all of them.
struct Scratch<T> {
    matrices: [Matrix<T>; 2],
    par: Par,
}

impl<T> Scratch<T> {
    fn pair(&mut self, rows: usize, columns: usize) -> [MatMut<'_, T>; 2] {
        self.matrices.each_mut().map(|matrix| matrix.get_mut(..rows, ..columns))
    }
}

pub fn qr<T: Number>(a: &Operand, outputs: &[Operand], space: Workspace) -> Result<()> {
    let (mut matrix, pivots) = (a.read::<T>(space.sequential())?, a.rows.min(a.columns));
    let (mut vectors, mut triangles) =
        (space.zeros::<T>(a.rows, pivots)?, space.zeros::<T>(pivots.min(BLOCK), pivots)?);
    let widest = outputs.get(1).map_or(0, |q| q.columns).max(a.columns);
    let room = || space.zeros(pivots.min(BLOCK), widest);
    let scratch = &mut Scratch { matrices: [room()?, room()?], par: space.par };
    let blocks = (0..pivots).step_by(BLOCK).map(|first| (first, BLOCK.min(pivots - first)));
    for (first, width) in blocks.clone() {
        let (panel, rest) = matrix.get_mut(first.., first..).split_at_col_mut(width);
        let (mut v, mut t) =
            (vectors.get_mut(first.., first..first + width), triangles.get_mut(..width, first..first + width));
        reduce(panel, v.rb_mut(), t.rb_mut(), scratch);
        reflect(v.rb(), t.rb(), true, rest, scratch);
    }
    outputs[0].fill(|i, j| if i <= j { matrix[(i, j)] } else { T::of(0.0) });

    let Some(output) = outputs.get(1) else { return Ok(()) };
    let mut q = space.zeros(a.rows, output.columns)?;
    (0..output.columns).for_each(|k| q[(k, k)] = T::of(1.0));
    for (first, width) in blocks.rev() {
        let (v, t) = (vectors.get(first.., first..first + width), triangles.get(..width, first..first + width));
        reflect(v, t, false, q.get_mut(first.., first..), scratch);
    }
    output.write(q.as_ref());
    Ok(())
}

/// Leaves `R` in a panel's upper triangle, and fills its `V` and `T`, which were zeros.
fn reduce<T: Number>(panel: MatMut<T>, v: MatMut<T>, t: MatMut<T>, scratch: &mut Scratch<T>) {
    if panel.ncols() == 1 {
        return reduce_column(panel, v, t);
    }
    let at = panel.ncols() / 2;
    let ((left, mut right), (mut v1, v2)) = (panel.split_at_col_mut(at), v.split_at_col_mut(at));
    let (mut v2, (mut t1, t12, _, mut t2)) = (v2.get_mut(at.., ..), t.split_at_mut(at, at));
    reduce(left, v1.rb_mut(), t1.rb_mut(), scratch);
    reflect(v1.rb(), t1.rb(), true, right.rb_mut(), scratch);
    reduce(right.get_mut(at.., ..), v2.rb_mut(), t2.rb_mut(), scratch);

    // T₁₂ = −T₁ V₁ᴴ V₂ T₂
    let (par, [mut overlap, mut partial]) = (scratch.par, scratch.pair(at, v2.ncols()));
    matmul(overlap.rb_mut(), Accum::Replace, v1.rb().get(at.., ..).adjoint(), v2.rb(), T::of(1.0), par);
    matmul(partial.rb_mut(), Accum::Replace, overlap.rb(), t2.rb(), T::of(1.0), Par::Seq);
    matmul(t12, Accum::Replace, t1.rb(), partial.rb(), T::of(-1.0), Par::Seq);
}

/// The signs are LAPACK's. The column is measured in units of its largest part, so that no square overflows or vanishes.
fn reduce_column<T: Number>(mut x: MatMut<T>, mut v: MatMut<T>, mut t: MatMut<T>) {
    let unit = (0..x.nrows()).map(|i| x[(i, 0)].largest_part()).fold(0.0, f64::max);
    let unit = if unit > 0.0 { unit } else { 1.0 };
    let square = |z: T| z.re() * z.re() + z.im() * z.im();
    (0..x.nrows()).for_each(|i| v[(i, 0)] = x[(i, 0)].over_real(unit));
    let (head, tail) = (v[(0, 0)], (1..x.nrows()).map(|i| square(v[(i, 0)])).sum::<f64>());
    v[(0, 0)] = T::of(1.0);
    if tail != 0.0 || head.im() != 0.0 {
        let beta = -f64::sqrt(square(head) + tail).copysign(head.re());
        let gap = head - T::of(beta);
        let factor = T::of(1.0).over(gap);
        (1..x.nrows()).for_each(|i| v[(i, 0)] *= factor);
        (t[(0, 0)], x[(0, 0)]) = (gap.over_real(-beta), T::of(beta * unit));
    }
}

/// Multiplies `target` by `I − V T Vᴴ`, or by its adjoint.
fn reflect<T: Number>(v: MatRef<T>, t: MatRef<T>, is_adjoint: bool, target: MatMut<T>, scratch: &mut Scratch<T>) {
    let (par, [mut dots, mut steps]) = (scratch.par, scratch.pair(v.ncols(), target.ncols()));
    matmul(dots.rb_mut(), Accum::Replace, v.adjoint(), target.rb(), T::of(1.0), par);
    if is_adjoint {
        matmul(steps.rb_mut(), Accum::Replace, t.adjoint(), dots.rb(), T::of(1.0), par);
    } else {
        matmul(steps.rb_mut(), Accum::Replace, t, dots.rb(), T::of(1.0), par);
    }
    matmul(target, Accum::Add, v, steps.rb(), T::of(-1.0), par);
}
