//! Factorisations and solves. The rest of linear algebra is composed from these, above the back ends.

use crate::DType;

/// One task, done on each of a batch of row-major matrices of float32, float64 or complex numbers. No size is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Problem {
    pub task: Task,
    pub dtype: DType,
    pub batch: usize,
    /// They are equal, except for [`Task::Lu`] and [`Task::Qr`].
    pub rows: usize,
    pub columns: usize,
}

/// What to make of a matrix `A`. Each names its outputs in order.
///
/// A *failure* is an int32: 0, or 1 more than the index of the first bad pivot. The other outputs of a matrix that
/// fails hold anything. NaN and infinity give any numbers, but never a hang, or an index out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Task {
    /// `A[order] = L U` by partial pivoting, which passes over a zero column. It gives `L` without its unit diagonal and
    /// `U` in one matrix, the order as int64, and a bool for whether that is an odd permutation.
    Lu,
    /// `X` with `A X = B`, where the second input `B` has `sides` columns, and the failure: a pivot of exactly 0.
    Solve { sides: usize },
    /// The same for one triangle of `A`. The rest isn't read.
    Triangular { sides: usize, is_lower: bool, has_unit_diagonal: bool },
    /// `L` with `A = L Lᴴ`, with zeros above its diagonal, and the failure: a pivot that isn't positive, or is NaN.
    /// Only the lower triangle is read, and only the real part of the diagonal.
    Cholesky,
    /// `R`, and then `Q` unless `q_columns` is 0, by Householder reflections. `q_columns` is 0, the lesser side or
    /// the rows. `R` has the lesser side or `q_columns` as its rows, whichever is more, and zeros below its diagonal.
    Qr { q_columns: usize },
    /// The real eigenvalues in rising order and then, if wanted, the eigenvectors as columns. `A` is read as for
    /// [`Task::Cholesky`], and is finite there.
    Eigh { wants_vectors: bool },
    /// The complex eigenvalues and then, if wanted, the eigenvectors as complex columns of length 1. `A` is finite.
    /// Only the host does it.
    Eig { wants_vectors: bool },
    /// The singular values in falling order and then, if wanted, `U` and `Vᴴ`. `A` is finite.
    Svd { wants_vectors: bool },
}

/// What an input or an output holds for each matrix of the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Part {
    pub dtype: DType,
    pub rows: usize,
    pub columns: usize,
}

impl Problem {
    /// The lesser of the rows and the columns.
    pub fn pivots(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// What it reads.
    pub fn inputs(&self) -> Vec<Part> {
        let matrix = |columns| Part { dtype: self.dtype, rows: self.rows, columns };
        match self.task {
            Task::Solve { sides } | Task::Triangular { sides, .. } => vec![matrix(self.columns), matrix(sides)],
            _ => vec![matrix(self.columns)],
        }
    }

    /// What it writes.
    pub fn outputs(&self) -> Vec<Part> {
        let matrix = |rows, columns| Part { dtype: self.dtype, rows, columns };
        let row = |dtype, columns| Part { dtype, rows: 1, columns };
        let (whole, failure) = (matrix(self.rows, self.columns), row(DType::Int32, 1));
        let values = row(self.dtype.real(), self.rows);
        match self.task {
            Task::Lu => vec![whole, row(DType::Int64, self.rows), row(DType::Bool, 1)],
            Task::Solve { sides } | Task::Triangular { sides, .. } => vec![matrix(self.rows, sides), failure],
            Task::Cholesky => vec![whole, failure],
            Task::Qr { q_columns: 0 } => vec![matrix(self.pivots(), self.columns)],
            Task::Qr { q_columns } => vec![matrix(q_columns, self.columns), matrix(self.rows, q_columns)],
            Task::Eigh { wants_vectors: false } | Task::Svd { wants_vectors: false } => vec![values],
            Task::Eigh { .. } => vec![values, whole],
            Task::Svd { .. } => vec![values, whole, whole],
            Task::Eig { wants_vectors } => {
                let dtype = self.dtype.promote(DType::Complex64);
                [Part { dtype, ..values }].into_iter().chain(wants_vectors.then_some(Part { dtype, ..whole })).collect()
            }
        }
    }

    /// The bytes that a part takes for the whole batch.
    pub fn bytes(&self, part: Part) -> usize {
        self.batch * part.rows * part.columns * part.dtype.size()
    }
}

impl Task {
    /// Its name in logs and tuning files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lu => "lu",
            Self::Solve { .. } => "solve",
            Self::Triangular { .. } => "triangular",
            Self::Cholesky => "cholesky",
            Self::Qr { .. } => "qr",
            Self::Eigh { .. } => "eigh",
            Self::Eig { .. } => "eig",
            Self::Svd { .. } => "svd",
        }
    }
}
