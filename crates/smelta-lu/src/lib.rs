//! faer's sparse LU, behind types that aren't generic, so that it is compiled once and here.
//!
//! This crate is an implementation detail of `smelta` and promises no stable API.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::sparse::linalg::LuError;
use faer::sparse::linalg::lu::{LuRef, NumericLu, SymbolicLu, factorize_symbolic_lu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::ComplexField;
use faer::traits::math_utils::{is_finite, zero};
use faer::{Conj, MatMut, Par, c64};
use smelta_core::{Error, Result, error};

/// What is done to the matrix before a solve.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Transposition {
    None,
    Plain,
    Conjugate,
}

macro_rules! factors {
    ($($name:ident: $type:ty;)*) => {$(
        /// The factors of a square matrix.
        pub struct $name(Box<Factors<$type>>);

        impl $name {
            /// From compressed columns of finite values, whose rows ascend. A singular matrix is an error.
            #[inline(never)]
            pub fn new(starts: &[usize], rows: &[usize], values: &[$type]) -> Result<Self> {
                Factors::new(starts, rows, values).map(|factors| Self(factors.into()))
            }

            /// Replaces some right-hand sides, which lie one after another, with their solutions.
            #[inline(never)]
            pub fn solve(&self, sides: &mut [$type], transposition: Transposition) -> Result<()> {
                self.0.solve(sides, transposition)
            }
        }
    )*};
}

factors! {
    RealLu: f64;
    ComplexLu: c64;
}

/// All its work is on one thread, so the bits don't depend on the machine's cores.
struct Factors<T> {
    symbolic: SymbolicLu<usize>,
    numeric: NumericLu<usize, T>,
}

impl<T: ComplexField> Factors<T> {
    fn new(starts: &[usize], rows: &[usize], values: &[T]) -> Result<Self> {
        let side = starts.len() - 1;
        let pattern = SymbolicSparseColMatRef::new_checked(side, side, starts, None, rows);
        let symbolic = factorize_symbolic_lu(pattern, Default::default()).map_err(|_| no_room())?;
        let mut numeric = NumericLu::new();
        let mut memory = scratch(symbolic.factorize_numeric_lu_scratch::<T>(Par::Seq, Default::default()))?;
        let (matrix, stack) = (SparseColMatRef::new(pattern, values), MemStack::new(&mut memory));
        symbolic.factorize_numeric_lu(&mut numeric, matrix, Par::Seq, stack, Default::default()).map_err(|cause| {
            match cause {
                LuError::SymbolicSingular { .. } => singular(),
                LuError::Generic(_) => no_room(),
            }
        })?;
        // faer divides by a zero pivot without a word, which turns even these into NaN.
        let (factors, mut zeros) = (Self { symbolic, numeric }, vec![zero::<T>(); side]);
        factors.solve(&mut zeros, Transposition::None)?;
        if zeros.iter().all(is_finite) { Ok(factors) } else { Err(singular()) }
    }

    fn solve(&self, sides: &mut [T], transposition: Transposition) -> Result<()> {
        if sides.is_empty() {
            return Ok(());
        }
        let (lu, side) = (LuRef::new_unchecked(&self.symbolic, &self.numeric), self.symbolic.nrows());
        let count = sides.len() / side;
        let mut memory = scratch(self.symbolic.solve_in_place_scratch::<T>(count, Par::Seq))?;
        let (sides, stack) = (MatMut::from_column_major_slice_mut(sides, side, count), MemStack::new(&mut memory));
        match transposition {
            Transposition::None => lu.solve_in_place_with_conj(Conj::No, sides, Par::Seq, stack),
            Transposition::Plain => lu.solve_transpose_in_place_with_conj(Conj::No, sides, Par::Seq, stack),
            Transposition::Conjugate => lu.solve_transpose_in_place_with_conj(Conj::Yes, sides, Par::Seq, stack),
        }
        Ok(())
    }
}

fn scratch(request: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(request).map_err(|_| no_room())
}

fn no_room() -> Error {
    error!(OutOfMemory, "splu: out of memory on the host")
}

fn singular() -> Error {
    error!(LinearAlgebra, "splu: the matrix is exactly singular")
}
