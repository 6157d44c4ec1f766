//! Solves with a triangle: by halves, which leaves nearly all the work to the matrix product.

use super::steps::{Steps, WHOLE, half};
use super::view::View;
use crate::routine::kernel_file;
use crate::script::Place;

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub is_lower: bool,
    pub has_unit_diagonal: bool,
}

impl Steps<'_, '_> {
    pub fn triangular(&mut self, matrices: View, triangle: Triangle, sides: View, solution: View, failures: Place) {
        self.clear_failures(failures);
        if !triangle.has_unit_diagonal {
            self.note_failures(matrices, false, failures);
        }
        self.copy(sides, solution, WHOLE);
        let team = matrices.rows.next_power_of_two().min(self.largest_team());
        self.substitute_in_teams(matrices, triangle, solution, team);
    }

    /// Replaces `sides` by the solution.
    pub fn substitute(&mut self, matrices: View, triangle: Triangle, sides: View) {
        self.substitute_in_teams(matrices, triangle, sides, self.largest_team());
    }

    fn substitute_in_teams(&mut self, matrices: View, triangle: Triangle, sides: View, team: usize) {
        if sides.is_empty() {
            return;
        }
        if matrices.rows > team {
            let [[a, b], [c, d]] = matrices.quarters(half(matrices.rows));
            let [top, bottom] = sides.split_rows(a.rows);
            let (first, between, second, [known, rest]) =
                if triangle.is_lower { (a, c, d, [top, bottom]) } else { (d, b, a, [bottom, top]) };
            self.substitute_in_teams(first, triangle, known, team);
            self.subtract_product(rest, between, known);
            return self.substitute_in_teams(second, triangle, rest, team);
        }
        // An upper triangle is a lower one read from the far corner.
        let views = match triangle.is_lower {
            true => [matrices, sides],
            false => [matrices.upside_down().transposed().upside_down().transposed(), sides.upside_down()],
        };
        let kernel = self.kernel(kernel_file!("substitute"), self.team_group()).define("SIZE", team);
        let count = self.batch * sides.columns;
        let numbers = [count, matrices.rows, sides.columns, triangle.has_unit_diagonal.into()];
        self.launch(kernel, count * team, &[matrices.place, sides.place], &views, &numbers);
    }
}
