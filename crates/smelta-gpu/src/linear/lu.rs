//! LU with partial pivoting, by halves of the columns, and the solve that rests on it.

use std::ops::Range;

use super::steps::{Steps, WHOLE, half};
use super::triangular::Triangle;
use super::view::View;
use crate::prelude::has_warps;
use crate::primitives::zeros;
use crate::routine::{Builtin, kernel_file};
use crate::script::Place;

const UNIT_LOWER: Triangle = Triangle { is_lower: true, has_unit_diagonal: true };
const UPPER: Triangle = Triangle { is_lower: false, has_unit_diagonal: false };

/// The most right-hand sides for which small matrices are solved in one launch.
const MAX_TEAM_SIDES: usize = 32;

/// The rows of a panel that one group keeps in its registers.
const ROWS_GROUP: usize = 256;

/// Column-major matrices that are factored where they lie.
struct Work {
    matrices: View,
    /// An int32 for each of `pivot_count` swaps of each matrix.
    pivots: Place,
    pivot_count: usize,
    panel_width: usize,
    /// If panels are kept in registers, where their groups post rows to one another.
    posts: Option<Place>,
}

impl Steps<'_, '_> {
    pub fn lu(&mut self, matrices: View, factors: View, order: Place, is_odd: Place) {
        let View { rows, columns, .. } = matrices;
        if rows == columns && rows <= self.largest_team() {
            return self.small_lu(&[matrices.place, factors.place, order, is_odd], [matrices, factors, factors], 0);
        }
        let work = self.allocate(rows, columns);
        self.copy(matrices, work, WHOLE);
        let pivots = self.lu_in_place(work);
        self.copy(work, factors, WHOLE);
        self.row_order(pivots, factors, order, is_odd);
    }

    pub fn solve(&mut self, matrices: View, sides: View, solution: View, failures: Place) {
        let size = matrices.rows;
        if size <= self.largest_team() && sides.columns <= MAX_TEAM_SIDES {
            let places = [matrices.place, sides.place, solution.place, failures];
            return self.small_lu(
                &places,
                [matrices, sides, solution],
                match sides.columns {
                    1 => 1,
                    5.. if size > 8 => 16,
                    _ => 4,
                },
            );
        }
        // As further columns of the matrix, the sides get its swaps and the first substitution with no more launches.
        let work = self.allocate(size, size + sides.columns);
        let [factors, rest] = work.split_columns(size);
        self.copy(matrices, factors, WHOLE);
        self.copy(sides, rest, WHOLE);
        self.lu_in_place(work);
        self.substitute(factors, UPPER, rest);
        self.copy(rest, solution, WHOLE);
        self.clear_failures(failures);
        self.note_failures(factors, false, failures);
    }

    pub fn row_order(&mut self, pivots: Place, factors: View, order: Place, is_odd: Place) {
        let (kernel, count) =
            (Builtin::new(kernel_file!("row_order"), self.script.group_size), self.batch * factors.rows);
        self.launch(
            kernel,
            count,
            &[pivots, order, is_odd],
            &[],
            &[count, factors.rows, factors.rows.min(factors.columns)],
        );
    }

    fn small_lu(&mut self, places: &[Place], views: [View; 3], sides_at_once: usize) {
        let (size, team) = (views[0].rows, views[0].rows.next_power_of_two());
        let kernel = self.kernel(kernel_file!("small_lu"), self.team_group());
        let kernel = kernel.define("SIZE", team).define("SIDES", sides_at_once);
        let (columns, teams) =
            (views[1].columns, if sides_at_once > 0 { views[1].columns.div_ceil(sides_at_once) } else { 1 });
        self.launch(kernel, self.batch * teams * team, places, &views, &[self.batch, size, columns, teams]);
    }

    /// Returns the pivots.
    fn lu_in_place(&mut self, matrices: View) -> Place {
        let pivot_count = matrices.rows.min(matrices.columns);
        let pivots = self.script.allocate(self.batch * pivot_count * size_of::<i32>());
        let (mut panel_width, mut posts) = (self.largest_team().div_ceil(2), None);
        if self.keeps_rows_in_registers(matrices.rows) {
            // As `POST_WORDS` in the kernel, twice for each group.
            panel_width = (256 / self.dtype.size()).min(32);
            let (groups, words) = (matrices.rows.div_ceil(ROWS_GROUP), 3 + panel_width * self.dtype.size() / 4);
            posts = Some(if groups > 1 {
                zeros(self.script, 2 * self.batch * groups * words * size_of::<u64>())
            } else {
                pivots
            });
        }
        self.eliminate(&Work { matrices, pivots, pivot_count, panel_width, posts }, 0..pivot_count, matrices.columns);
        pivots
    }

    /// Factors some columns, which are up to date, and brings those from there to `end` up to date with them.
    fn eliminate(&mut self, work: &Work, columns: Range<usize>, end: usize) {
        let rest = work.matrices.part(columns.start..work.matrices.rows, columns.start..end);
        let done = if columns.len() <= work.panel_width { columns.len() } else { half(columns.len()) };
        if done == columns.len() {
            self.lu_panel(work, columns.clone());
        } else {
            self.eliminate(work, columns.start..columns.start + done, columns.start + done);
        }
        let [[a, b], [c, d]] = rest.quarters(done);
        self.substitute(a, UNIT_LOWER, b);
        self.subtract_product(d, c, b);
        if done < columns.len() {
            self.eliminate(work, columns.start + done..columns.end, end);
        }
    }

    /// Whether every row of a panel can have a work-item. Groups then wait for one another, so all must fit the device at once.
    fn keeps_rows_in_registers(&self, rows: usize) -> bool {
        let (device, groups) = (self.script.device, rows.div_ceil(ROWS_GROUP));
        has_warps(device, ROWS_GROUP)
            && self.script.group_size >= ROWS_GROUP
            && (groups == 1 || device.groups_make_progress && self.batch * groups <= device.compute_units)
    }

    fn lu_panel(&mut self, &Work { matrices, pivots, pivot_count, panel_width, posts }: &Work, columns: Range<usize>) {
        let (first, width) = (columns.start, columns.len());
        let panel = matrices.part(first..matrices.rows, columns);
        let numbers = [panel.rows, width, first, pivot_count];
        let swapped = if let Some(posts) = posts {
            let group_size = matrices.rows.next_power_of_two().clamp(64, ROWS_GROUP);
            let kernel = self.kernel(kernel_file!("lu_rows"), group_size).define("WIDTH", panel_width);
            let (groups, places) = (panel.rows.div_ceil(group_size), [matrices.place, pivots, posts]);
            self.launch(
                kernel,
                self.batch * groups * group_size,
                &places,
                &[panel],
                &[&numbers[..], &[groups]].concat(),
            );
            0
        } else {
            let group_size = self.panel_group(matrices.rows);
            let kernel = self.kernel(kernel_file!("lu_panel"), group_size).define("WIDTH", panel_width);
            self.launch(kernel, self.batch * group_size, &[matrices.place, pivots], &[panel], &numbers);
            width
        };

        let (columns, team) = (matrices.columns - swapped, 2 * panel_width);
        if columns > 0 {
            let kernel =
                self.kernel(kernel_file!("swap_rows"), self.script.group_size.max(2)).define("WIDTH", panel_width);
            let numbers = [self.batch * columns, columns, first, width, pivot_count, swapped];
            self.launch(kernel, self.batch * columns * team, &[matrices.place, pivots], &[matrices], &numbers);
        }
    }
}
