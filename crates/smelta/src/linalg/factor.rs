//! LU, Cholesky and QR, and the determinant.

use smelta_core::{Result, Task};

use super::batch::Batch;
use super::diagonal;
use crate::{Array, concat, try_where};

/// From this height on, a matrix of few columns is factored in blocks of rows, which are independent.
const MIN_TALL_ROWS: usize = 1 << 15;
const MIN_BLOCK_ROWS: usize = 1 << 10;

/// The result of [`lu`].
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[1.0, 3.0, 2.0, 4.0], [2, 2], &Device::cpu())?;
/// let linalg::Lu { order, l, u, .. } = linalg::lu(&a)?;
/// assert_eq!(l.matmul(&u)?.to_vec::<f64>()?, a.take(&order, 0)?.to_vec::<f64>()?);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lu {
    /// For each row of `l u`, which row of the matrix it is, as int64.
    pub order: Array,
    /// Lower triangular, with ones on its diagonal. Its columns are the matrix's lesser side.
    pub l: Array,
    /// Upper triangular. Its rows are the matrix's lesser side.
    pub u: Array,
}

/// The result of [`qr`].
///
/// ```
/// # use smelta::{Array, Device, linalg, linalg::Form};
/// let a = Array::from_slice(&[3.0, 1.0, 4.0, 1.0, 0.0, 1.0], [3, 2], &Device::cpu())?;
/// let linalg::Qr { q, r, .. } = linalg::qr(&a, Form::Reduced)?;
/// assert!((q.matmul(&r)? - &a).abs().max(..)?.item::<f64>()? < 1e-14);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Qr {
    /// Orthonormal columns.
    pub q: Array,
    /// Upper triangular.
    pub r: Array,
}

/// The result of [`slogdet`].
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[1.0, 3.0, 2.0, 4.0], [2, 2], &Device::cpu())?;
/// let linalg::LogDeterminant { sign, log_abs, .. } = linalg::slogdet(&a)?;
/// assert_eq!((sign * log_abs.exp()).to_string(), "-2.0");
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogDeterminant {
    /// The determinant over its magnitude, or 0.
    pub sign: Array,
    /// The logarithm of that magnitude.
    pub log_abs: Array,
}

/// How many orthonormal vectors a factorisation gives.
///
/// ```
/// # use smelta::{Array, Device, linalg, linalg::Form};
/// let a = Array::from_slice(&[3.0, 1.0, 4.0, 1.0, 0.0, 1.0], [3, 2], &Device::cpu())?;
/// assert_eq!(linalg::qr(&a, Form::Reduced)?.q.shape(), [3, 2]);
/// assert_eq!(linalg::qr(&a, Form::Complete)?.q.shape(), [3, 3]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// As many as the matrix's lesser side.
    Reduced,
    /// A whole basis.
    Complete,
}

/// LU with partial pivoting, of any matrix. A singular one has a zero on the diagonal of `u`.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[1.0, 3.0, 2.0, 4.0], [2, 2], &Device::cpu())?;
/// let factors = linalg::lu(&a)?;
/// assert_eq!(factors.order.to_vec::<i64>()?, [1, 0]);
/// assert_eq!(factors.u.to_vec::<f64>()?, [2.0, 4.0, 0.0, 1.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn lu(a: &Array) -> Result<Lu> {
    let a = Batch::new("lu", a)?;
    let ([factors, order, _], pivots) = (a.run(Task::Lu, None)?, a.pivots());
    let l = factors.block(0..a.rows, 0..pivots).tril(-1)? + a.identity(a.rows, pivots)?;
    let u = factors.block(0..pivots, 0..a.columns).triu(0)?;
    Ok(Lu { order: a.vectors(&order), l: a.result(l)?, u: a.result(u)? })
}

/// The lower triangular `l` with `a = l lᴴ`. Only the lower triangle of `a` is read. It is an error if a pivot isn't positive.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[4.0, 2.0, 2.0, 10.0], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::cholesky(&a)?.to_vec::<f64>()?, [2.0, 0.0, 1.0, 3.0]);
/// assert!(linalg::cholesky(&-a).is_err());
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn cholesky(a: &Array) -> Result<Array> {
    let a = Batch::new("cholesky", a)?.square()?;
    let [l, failures] = a.run(Task::Cholesky, None)?;
    a.check(&failures, "is not positive definite", "isn't positive and finite")?;
    a.result(l)
}

/// QR by Householder's reflections.
///
/// ```
/// # use smelta::{Array, Device, linalg, s, linalg::Form};
/// let a = Array::from_slice(&[3.0, 1.0, 4.0, 1.0, 0.0, 1.0], [3, 2], &Device::cpu())?;
/// let q = linalg::qr(&a, Form::Reduced)?.q;
/// assert_eq!(q.slice(s![.., 0])?.abs().to_string(), "[0.6 0.8 0. ]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn qr(a: &Array, form: Form) -> Result<Qr> {
    let a = Batch::new("qr", a)?;
    let Qr { q, r } = a.qr(form)?;
    Ok(Qr { q: a.result(q)?, r: a.result(r)? })
}

/// The `r` of the reduced [`qr`], without the work of making `q`.
pub fn triangular_factor(a: &Array) -> Result<Array> {
    let a = Batch::new("qr", a)?;
    a.result(a.r()?)
}

/// The determinant.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[1.0, 3.0, 2.0, 4.0], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::det(&a)?.item::<f64>()?, -2.0);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn det(a: &Array) -> Result<Array> {
    let a = Batch::new("det", a)?.square()?;
    let (pivots, is_odd) = a.signed_pivots()?;
    let mut product = pivots.prod(-1)?;
    let is_ordinary = product.isfinite() & product.not_equal(0);
    // The product may leave the range on its way to a result within it.
    if !(crate::internal::is_quick_to_read(&is_ordinary) && is_ordinary.all(..)?.item()?) {
        let by_logarithms = pivots.sign().prod(-1)? * pivots.abs().log().sum(-1)?.exp();
        product = try_where(is_ordinary | by_logarithms.isnan(), &product, &by_logarithms)?;
    }
    // Subtracting leaves the zero of a singular matrix positive.
    a.result(try_where(is_odd, product.zeros_like() - &product, &product + 0)?)
}

/// The determinant as a sign and a logarithm, which stay in range where it doesn't.
///
/// ```
/// # use smelta::{Array, DType, Device, linalg};
/// let a = Array::eye(2, 2, 0, DType::Float64, &Device::cpu())? * 1e200; // its determinant overflows
/// assert_eq!(linalg::slogdet(&a)?.log_abs.round().item::<f64>()?, 921.0);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn slogdet(a: &Array) -> Result<LogDeterminant> {
    let a = Batch::new("slogdet", a)?.square()?;
    let (pivots, is_odd) = a.signed_pivots()?;
    let sign = pivots.sign().prod(-1)?;
    let sign = try_where(is_odd, sign.zeros_like() - &sign, &sign + 0)?;
    Ok(LogDeterminant { sign: a.result(sign)?, log_abs: a.result(pivots.abs().log().sum(-1)?)? })
}

impl Batch {
    /// The diagonal of `U`, and whether an odd number of rows were swapped.
    fn signed_pivots(&self) -> Result<(Array, Array)> {
        let [factors, _, is_odd] = self.run(Task::Lu, None)?;
        Ok((diagonal(&factors, 0)?, is_odd.reshaped(self.leading())))
    }

    pub(super) fn qr(&self, form: Form) -> Result<Qr> {
        if let Some((blocks, rest)) = self.row_blocks().filter(|_| form == Form::Reduced) {
            let first = blocks.qr(form)?;
            let Qr { q, r } = self.stacked(&first.r, rest)?.qr(form)?;
            let ([.., rows, _], columns) = (*q.shape().last_chunk::<2>().expect("they are matrices"), self.columns);
            let stacked_rows = blocks.leading()[blocks.leading().len() - 1] * columns;
            let top = first.q.matmul(&q.block(0..stacked_rows, 0..columns).reshaped(first.r.shape()))?;
            let top = top.reshaped(&self.shape(&[self.rows - (rows - stacked_rows), columns]));
            return Ok(Qr { q: concat([top, q.block(stacked_rows..rows, 0..columns)], -2)?, r });
        }
        let q_columns = if form == Form::Complete { self.rows } else { self.pivots() };
        if q_columns == 0 {
            return Ok(Qr { q: self.identity(self.rows, 0)?, r: self.identity(0, self.columns)? });
        }
        let [r, q] = self.run(Task::Qr { q_columns }, None)?;
        Ok(Qr { q, r })
    }

    pub(super) fn r(&self) -> Result<Array> {
        match self.row_blocks() {
            Some((blocks, rest)) => self.stacked(&blocks.r()?, rest)?.r(),
            None => self.run(Task::Qr { q_columns: 0 }, None).map(|[r]| r),
        }
    }

    /// Of tall matrices, equal blocks of rows along a new batch axis, and the rows that are left.
    fn row_blocks(&self) -> Option<(Self, Array)> {
        let height = MIN_BLOCK_ROWS.max(16 * self.columns);
        let (count, has_room) = (self.rows / height, self.matrices.ndim() < smelta_core::MAX_RANK);
        (self.rows >= MIN_TALL_ROWS && count >= 16 && has_room && self.matrices.size() > 0).then(|| {
            let [blocks, rest] =
                [0..count * height, count * height..self.rows].map(|rows| self.matrices.block(rows, 0..self.columns));
            (self.with(blocks.reshaped(&self.shape(&[count, height, self.columns]))), rest)
        })
    }

    /// The blocks' triangles one above another, and then the rows that were left.
    fn stacked(&self, triangles: &Array, rest: Array) -> Result<Self> {
        let rows = triangles.shape()[triangles.ndim() - 3] * self.columns;
        Ok(self.with(concat([triangles.reshaped(&self.shape(&[rows, self.columns])), rest], -2)?))
    }
}
