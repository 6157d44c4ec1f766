//! Cholesky's factorisation, by halves.

use super::steps::{LOWER, Steps, half};
use super::triangular::Triangle;
use super::view::View;
use crate::routine::kernel_file;
use crate::script::Place;

impl Steps<'_, '_> {
    pub fn cholesky(&mut self, matrices: View, factors: View, failures: Place) {
        if matrices.rows <= self.largest_team() {
            self.small_cholesky(matrices, factors, matrices.rows.next_power_of_two());
        } else {
            let work = self.allocate(matrices.rows, matrices.rows);
            self.copy(matrices, work, LOWER);
            self.cholesky_in_place(work);
            self.copy(work, factors, LOWER);
        }
        self.clear_failures(failures);
        self.note_failures(factors, true, failures);
    }

    /// It keeps `Lᴴ` above the diagonal, so that no product or solve needs to conjugate.
    fn cholesky_in_place(&mut self, work: View) {
        if work.rows <= self.largest_team() {
            return self.small_cholesky(work, work, self.largest_team());
        }
        let [[a, b], [c, d]] = work.quarters(half(work.rows));
        self.cholesky_in_place(a);
        self.copy_adjoint(c, b);
        self.substitute(a, Triangle { is_lower: true, has_unit_diagonal: false }, b);
        self.copy_adjoint(b, c);
        self.subtract_from_lower(d, c, b);
        self.cholesky_in_place(d);
    }

    /// As `subtract_product`, but it may leave out blocks above the diagonal. It does where that is worth more launches.
    fn subtract_from_lower(&mut self, target: View, left: View, right: View) {
        if self.batch * target.rows * target.rows <= 1 << 22 || target.rows <= 128 {
            return self.subtract_product(target, left, right);
        }
        let at = half(target.rows);
        let ([[a, _], [c, d]], [top, bottom], [first, second]) =
            (target.quarters(at), left.split_rows(at), right.split_columns(at));
        self.subtract_from_lower(a, top, first);
        self.subtract_product(c, bottom, first);
        self.subtract_from_lower(d, bottom, second);
    }

    fn small_cholesky(&mut self, source: View, target: View, team: usize) {
        let kernel = self.kernel(kernel_file!("small_cholesky"), self.team_group()).define("SIZE", team);
        let places = [source.place, target.place];
        self.launch(kernel, self.batch * team, &places, &[source, target], &[self.batch, source.rows]);
    }
}
