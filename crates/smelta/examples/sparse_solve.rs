//! Solves a sparse system whose solution is all ones, and prints the steps, the residual and the time.
//!
//!     cargo run --release --example sparse_solve             # Poisson's equation on a grid
//!     cargo run --release --example sparse_solve bus.mtx     # a positive definite matrix from a Matrix Market file

use std::time::Instant;

use smelta::sparse::{self, Matrix, SolveOptions, Status, Triplets};
use smelta::{Array, DType, Device, Result, concat, s};

const SIDE: usize = 300;

/// Each point of a square grid has 4 on the diagonal, and −1 for each neighbour.
fn poisson(device: &Device) -> Result<Matrix> {
    let points = Array::arange(0, SIDE * SIDE, 1, DType::Int32, device)?;
    let grid = points.reshape([SIDE, SIDE])?;
    let side = |one: Array, other: Array| concat([one.reshape([-1])?, other.reshape([-1])?], 0);
    let near = side(grid.slice(s![..-1])?, grid.slice(s![.., ..-1])?)?;
    let far = side(grid.slice(s![1..])?, grid.slice(s![.., 1..])?)?;
    let (rows, columns) = (concat([&points, &near, &far], 0)?, concat([&points, &far, &near], 0)?);
    let values = smelta::where_(rows.equal(&columns), 4, -1).astype(device.default_float())?;
    Matrix::from_triplets(&Triplets::new([SIDE * SIDE; 2], &rows, &columns, &values)?)
}

fn main() -> Result<()> {
    let device = Device::try_default()?;
    let a = match std::env::args().nth(1) {
        Some(path) => sparse::read_matrix_market(path, &device)?.to_matrix()?,
        None => poisson(&device)?,
    };
    println!("{a:?}");
    let b = a.matmul(&Array::ones([a.shape()[1]], device.default_float(), &device)?)?;
    let rtol = if device.supports(DType::Float64) { 1e-8 } else { 1e-4 };

    for name in ["none", "ic0", "amg"] {
        let start = Instant::now();
        let inverse = match name {
            "ic0" => Some(sparse::ic0(&a, None)?),
            "amg" => Some(sparse::amg(&a, None)?),
            _ => None,
        };
        let options = SolveOptions::default().rtol(rtol);
        let solution =
            sparse::cg(&a, &b, &inverse.as_ref().map_or(options, |inverse| options.preconditioner(inverse)))?;
        let (steps, residual) = (solution.steps, solution.residual);
        println!("preconditioner {name:>4}: {steps:>5} steps, residual {residual:.1e}, {:.1?}", start.elapsed());
        assert_eq!(solution.status, Status::Converged);
    }
    Ok(())
}
