//! Factorisations. Large ones go by halves down to small kernels, with the matrix product doing the rest.
//! Each is a [`Script`], in which nothing waits for the host.

mod cholesky;
mod jacobi;
mod library;
mod lu;
mod qr;
mod steps;
#[cfg(test)]
mod tests;
mod triangular;
mod view;

use smelta_core::{Backend, Buffer, Elements, Problem, Result, Task, bail};

use self::steps::Steps;
use self::triangular::Triangle;
use self::view::View;
use crate::Gpu;
use crate::script::{Place, Script, Start};

/// Jacobi's kernel counts a matrix's work in 32 bits, and the others count rows and pivots in 31.
const MAX_JACOBI_SIDE: usize = 1 << 15;
const MAX_SIDE: usize = (1 << 31) - (1 << 20);

/// A problem's inputs and outputs.
struct Operands {
    inputs: Vec<View>,
    outputs: Vec<View>,
}

impl Operands {
    fn of(problem: &Problem, inputs: &[Elements], outputs: &[&Buffer]) -> Self {
        let inputs: Vec<_> = inputs.iter().map(|&input| input.into()).collect();
        Self::new(problem, &inputs, &outputs.iter().map(|&output| output.into()).collect::<Vec<_>>())
    }

    fn new(problem: &Problem, inputs: &[Start], outputs: &[Place]) -> Self {
        let view = |(start, part): (Start, smelta_core::Part)| View::row_major(start, part.rows, part.columns);
        Self {
            inputs: inputs.iter().copied().zip(problem.inputs()).map(view).collect(),
            outputs: outputs.iter().map(|&place| Start(place, 0)).zip(problem.outputs()).map(view).collect(),
        }
    }
}

impl Gpu {
    /// # Safety
    /// As for [`Primitives::factor`](smelta_core::Primitives::factor).
    pub(crate) unsafe fn run_problem(&self, problem: &Problem, inputs: &[Elements], outputs: &[&Buffer]) -> Result<()> {
        let operands = Operands::of(problem, inputs, outputs);
        if let Task::Eig { .. } = problem.task {
            bail!(Device, "eig: {} has no kernel for it, and it runs only on the host", self.info().id());
        }
        let is_jacobi = matches!(problem.task, Task::Eigh { .. } | Task::Svd { .. });
        let (side, most) = (problem.rows.max(problem.columns), if is_jacobi { MAX_JACOBI_SIDE } else { MAX_SIDE });
        if side > most {
            bail!(Shape, "{}: a side of {side} is past the limit of {most} on a GPU", problem.task.name());
        }
        // SAFETY: the script reaches only the operands, which the caller vouches for, and what it allocates.
        unsafe {
            self.perform(|script| {
                write(script, problem, &operands);
                []
            })?;
        }
        Ok(())
    }
}

fn write(script: &mut Script, problem: &Problem, Operands { inputs, outputs }: &Operands) {
    let mut steps = Steps { script, dtype: problem.dtype, batch: problem.batch };
    let places: Vec<_> = outputs.iter().map(|output| output.place).collect();
    match problem.task {
        Task::Lu => steps.lu(inputs[0], outputs[0], places[1], places[2]),
        Task::Solve { .. } => steps.solve(inputs[0], inputs[1], outputs[0], places[1]),
        Task::Triangular { is_lower, has_unit_diagonal, .. } => {
            steps.triangular(inputs[0], Triangle { is_lower, has_unit_diagonal }, inputs[1], outputs[0], places[1]);
        }
        Task::Cholesky => steps.cholesky(inputs[0], outputs[0], places[1]),
        Task::Qr { .. } => steps.qr(inputs[0], outputs[0], outputs.get(1).copied()),
        Task::Eigh { .. } => steps.jacobi(inputs[0], false, &places),
        Task::Svd { .. } => steps.jacobi(inputs[0], true, &places),
        Task::Eig { .. } => unreachable!("it has been refused"),
    }
}
