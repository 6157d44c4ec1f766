//! Conjugate gradients on a small matrix, for which a GPU takes many steps in one launch.

use smelta_core::{Result, interrupt};
use smelta_gpu::Descent;

use super::Status;
use super::system::{Iterate, Run, System};
use crate::Array;
use crate::sparse::rows::unshared;

/// Some milliseconds' worth, after which the host can hear Ctrl-C.
const STEPS_PER_LAUNCH: usize = 2048;

/// Takes up to `limit` steps, if the system is one that suits.
pub(super) fn try_run(system: &System, from: &Iterate, target: f64, limit: usize) -> Result<Option<Run>> {
    let (options, dtype) = (system.options, from.x.dtype());
    let (Some(matrix), Some(gpu)) = (system.a.as_matrix(), from.x.runtime().gpu()) else { return Ok(None) };
    let is_plain = options.preconditioner.is_none() && options.on_iterate.is_none() && options.shift == 0.0;
    let is_real_here = dtype.is_float() && matrix.device() == from.x.device();
    if !(is_plain && is_real_here && matrix.nnz() > 0 && gpu.suits_descent(system.unknowns(), matrix.nnz())) {
        return Ok(None);
    }
    let rows = matrix.rows()?;
    let storage = rows.storages.packed(rows, dtype)?;
    if storage.pieces.is_some() {
        return Ok(None);
    }
    let mut vectors = [&from.x, &from.r, &from.r].map(|vector| unshared(vector.clone()));
    vectors.iter_mut().try_for_each(Array::own_buffer)?;
    let tables: Vec<_> = storage.tables.iter().map(|table| table.elements().buffer).collect();
    let (mut steps, mut ending) = (0, None);
    while steps < limit && ending.is_none() {
        interrupt::check()?;
        let descent = Descent {
            packing: storage.packing,
            tables: &tables,
            height: system.unknowns(),
            dtype,
            vectors: vectors.each_ref().map(|vector| vector.elements().buffer),
            target,
            most_steps: STEPS_PER_LAUNCH.min(limit - steps),
        };
        // SAFETY: all are stored on this device, the lines are the rows of a square matrix, and each vector has a buffer of
        // its own.
        let (taken, has_converged) = unsafe { gpu.descend(&descent)? };
        (steps, ending) = (steps + taken, has_converged);
    }
    let status = ending.map_or(Status::StepLimit, |well| if well { Status::Converged } else { Status::Breakdown });
    let [x, ..] = vectors;
    Ok(Some(Run { x, status, steps }))
}
