//! The product of two sparse matrices.
//!
//! The back end's kernel takes no scratch to speak of. Where it would be slow, terms are listed, sorted and added, for
//! a bounded number of them at a time.

use smelta_core::{DType, Factors, Reduction, Result};

use super::{product_type, sum_type};
use crate::sparse::rows::{Rows, running_starts};
use crate::sparse::runs::Runs;
use crate::sparse::{Matrix, Triplets};
use crate::{Array, Side, concat, s};

/// The most terms that are listed at once, and the bytes that each then takes.
const MAX_LISTED: usize = 1 << 25;
const LISTED_BYTES: usize = 96;
/// A GPU lists, sorts and adds this many terms in the time of one work-item's step in a merge.
const TERMS_PER_STEP: usize = 64;
/// The steps that take as long as listing the fewest terms does.
const MIN_STEPS: usize = 1 << 15;

impl Matrix {
    /// Its product with another sparse matrix. Sums that come to zero aren't stored.
    pub fn matmul_sparse(&self, other: &Self) -> Result<Self> {
        let ([height, depth], [other_depth, width]) = (self.shape(), other.shape());
        if depth != other_depth {
            smelta_core::bail!(Shape, "matmul: the shapes ({height}, {depth}) and ({other_depth}, {width}) don't fit");
        }
        let dtype = product_type(&self.given().0.values, &other.given().0.values)?;
        if self.given().1 && other.given().1 {
            return Ok(other.transpose().matmul_sparse(&self.transpose())?.transpose());
        }
        let converted = |rows: &Rows| rows.values.astype(dtype)?.astype(sum_type(dtype)).map(|v| rows.with_values(v));
        let product = multiply(&converted(self.rows()?)?, &converted(other.rows()?)?)?;
        Ok(product.with_values(product.values.astype(dtype)?).without_zeros()?.into())
    }
}

/// Both have the type of the sums. Every place that a term reaches has an entry.
pub(in crate::sparse) fn multiply(left: &Rows, right: &Rows) -> Result<Rows> {
    let (shape, device) = ([left.shape[0], right.shape[1]], left.values.device());
    if left.count() == 0 || right.count() == 0 {
        let none = Array::zeros([0], DType::Int32, device)?;
        return Rows::from_ordered(shape, &none, &none, none.astype(left.values.dtype())?);
    }
    if !suits_kernel(left, right)? {
        return multiply_by_sorting(left, right);
    }
    let (left, right, runtime) = (left.stored()?, right.stored()?, left.values.runtime());
    let dtype = left.values.dtype();
    let factors = Factors { left: left.csr(), right: right.csr(), dtype, longest: left.longest()? };
    // SAFETY: both have entries, int32 indices and that type, and the left one's rows are short enough for a GPU.
    let counts = unsafe { runtime.backend.count_entries(&factors)? };
    let starts = left.values.result(DType::Int64, &[shape[0] + 1], counts).cumulative_sum(0)?.stored_in_order()?;
    let total = starts.slice(s![-1])?.to_count()?;
    if total == 0 {
        let none = Array::zeros([0], dtype, device)?;
        return Rows::new(shape, &starts, &Array::zeros([0], DType::Int32, device)?, none);
    }
    runtime.make_room(total.saturating_mul(dtype.size() + size_of::<i32>()));
    // SAFETY: as above, and the starts are the running totals of the counts.
    let [columns, values] = unsafe { runtime.backend.multiply_rows(&factors, starts.elements().buffer, total)? };
    Rows::new(shape, &starts, &starts.result(DType::Int32, &[total], columns), starts.result(dtype, &[total], values))
}

fn suits_kernel(left: &Rows, right: &Rows) -> Result<bool> {
    if [left, right].iter().any(|rows| rows.starts.dtype() != DType::Int32) {
        return Ok(false);
    }
    if left.values.is_on_host() {
        // Each thread has a sum for every column.
        return Ok(right.shape[1] <= (1 << 16) + 16 * (left.count() + right.count()));
    }
    let (left_longest, right_longest) = (left.longest()?, right.longest()?);
    if left_longest > Factors::MAX_MERGED {
        return Ok(false);
    }
    let steps = |terms: usize| left_longest * terms.min(right.shape[1]);
    if steps(left_longest * right_longest) <= MIN_STEPS.max(left.count() / TERMS_PER_STEP) {
        return Ok(true);
    }
    let terms = left.fold(Reduction::Sum, &terms_of_entries(left, right)?)?;
    let facts: Vec<i64> = crate::stack([terms.max(..)?, terms.sum(..)?], 0)?.to_vec()?;
    Ok(steps(facts[0] as usize) <= MIN_STEPS.max(facts[1] as usize / TERMS_PER_STEP))
}

/// How many terms each entry of the left matrix is in, as int64.
fn terms_of_entries(left: &Rows, right: &Rows) -> Result<Array> {
    right.lengths()?.take_in_range(&left.columns, 0)?.astype(DType::Int64)
}

/// Takes the left matrix's entries in batches. A row that a batch leaves unfinished joins the next one's terms.
fn multiply_by_sorting(left: &Rows, right: &Rows) -> Result<Rows> {
    let (shape, entry_rows) = ([left.shape[0], right.shape[1]], left.entry_rows()?);
    let most = MAX_LISTED.min(entry_rows.runtime().backend.pool().limit() / (4 * LISTED_BYTES));
    let term_starts = running_starts(&terms_of_entries(left, right)?)?;
    let item = |array: &Array, nth: usize| array.slice(s![nth])?.to_count();
    let (mut done, mut unfinished, mut first) = (Vec::<[Array; 3]>::new(), None::<[Array; 3]>, 0);
    while first < left.count() {
        let before = item(&term_starts, first)?;
        let end = term_starts.searchsorted((before + most) as i64, Side::Right)?.to_count()? - 1;
        let end = end.max(first + 1);
        let Runs { owners, members, .. } = Runs::new(&right.starts, &left.columns.slice(s![first..end])?)?;
        let of_owner = |array: &Array| array.slice(s![first..end])?.take_in_range(&owners, 0);
        let products = of_owner(&left.values)? * right.values.take_in_range(&members, 0)?;
        let terms = [of_owner(&entry_rows)?, right.columns.take_in_range(&members, 0)?, products];
        let [rows, columns, values] = joined(&Vec::from_iter(unfinished.take().into_iter().chain([terms])))?;

        let (top, bottom) = (item(&entry_rows, first)?, item(&entry_rows, end - 1)?);
        let band =
            Rows::from_triplets(&Triplets { shape: [bottom + 1 - top, shape[1]], rows: rows - top, columns, values })?;
        let goes_on = end < left.count() && item(&entry_rows, end)? == bottom;
        let finished = if goes_on { item(&band.starts, bottom - top)? } else { band.count() };
        let sums = [band.entry_rows()?.astype(entry_rows.dtype())? + top, band.columns, band.values];
        let part = |range: std::ops::Range<usize>| -> Result<[Array; 3]> {
            let [rows, columns, values] = sums.each_ref().map(|array| array.slice(s![range.clone()]));
            Ok([rows?, columns?, values?])
        };
        crate::eval(&sums)?;
        done.push(part(0..finished)?);
        (unfinished, first) = (goes_on.then(|| part(finished..sums[0].size())).transpose()?, end);
    }
    let [rows, columns, values] = joined(&done)?;
    values.eval()?;
    Rows::from_ordered(shape, &rows, &columns, values)
}

fn joined(lists: &[[Array; 3]]) -> Result<[Array; 3]> {
    let [rows, columns, values] = [0, 1, 2].map(|nth| concat(lists.iter().map(|list| &list[nth]), 0));
    Ok([rows?, columns?, values?])
}
