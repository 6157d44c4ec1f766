//! Eigenvalues and singular values by Jacobi's method, with a team or a group for each matrix.

use super::steps::Steps;
use super::view::View;
use crate::routine::kernel_file;
use crate::script::Place;

impl Steps<'_, '_> {
    /// `outputs` are the values and then any vectors.
    pub fn jacobi(&mut self, matrices: View, is_svd: bool, outputs: &[Place]) {
        let (side, vectors) = (matrices.rows.next_multiple_of(2), outputs.len() - 1);
        // As `WORK_SIZE` in the kernel.
        let work_bytes = ((1 + vectors) * side * (side + 1) + 2 * side + 1) * self.dtype.size();
        let room = self.script.local_memory().saturating_sub(self.script.group_size * self.dtype.real().size() + 16);
        let fitting = room / work_bytes;

        let output = |nth: usize| outputs[nth.min(vectors)];
        let (kernel, team, scratch) = if fitting > 0 {
            // A large batch fills the device with smaller teams, fewer of whose work-items idle while rotations are found.
            let is_large = self.batch >= 16 * self.script.device.compute_units;
            let (pairs, most_teams) = (side / 2, 1 << fitting.ilog2());
            let team = (if is_large { pairs * pairs.div_ceil(4) } else { pairs * pairs }).next_power_of_two();
            let team = team.min(self.script.group_size);
            let group_size = (team * most_teams).min(self.script.group_size.min(64)).max(team);
            (self.kernel(kernel_file!("jacobi"), group_size).define("SIDE", side), team, output(0))
        } else {
            let group_size = self.panel_group(usize::MAX);
            (self.kernel(kernel_file!("jacobi"), group_size), group_size, self.script.allocate(self.batch * work_bytes))
        };
        let kernel = kernel.define("TEAM", team).define("IS_SVD", is_svd).define("VECTORS", vectors);
        let places = [matrices.place, scratch, output(0), output(1), output(2)];
        self.launch(kernel, self.batch * team, &places, &[matrices], &[self.batch, matrices.rows, side]);
    }
}
