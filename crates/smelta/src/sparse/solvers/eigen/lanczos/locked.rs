//! Eigenpairs that are set aside, so that the search goes on in the space orthogonal to them.

use smelta_core::Result;

use super::Pair;
use crate::sparse::Operator;
use crate::sparse::solvers::basis::Basis;
use crate::sparse::solvers::operators::product;
use crate::{Array, s};

/// The most passes of Gram-Schmidt that a product gets.
const MAX_PASSES: usize = 8;

pub(super) struct Locked<'a> {
    /// The operator's eigenvalues, one for each vector.
    pub values: Vec<f64>,
    vectors: Option<Basis<'a>>,
    metric: Option<&'a dyn Operator>,
    passes: usize,
}

impl<'a> Locked<'a> {
    pub fn new(metric: Option<&'a dyn Operator>) -> Self {
        Self { values: Vec::new(), vectors: None, metric, passes: MAX_PASSES }
    }

    /// Adds the operator's next largest pairs, by falling magnitude. Their vectors are `rows`.
    ///
    /// A vector's error returns to the search squared, but times its value. Two steps of the power method shrink the
    /// error by the square of that value's lead.
    pub fn extend(&mut self, operator: &dyn Operator, values: &[f64], rows: &Array) -> Result<()> {
        let first = self.values.len();
        let mut vectors = Basis::new(first + values.len(), &rows.slice(s![0])?, self.metric)?;
        if let Some(old) = self.vectors.take() {
            (0..first).try_for_each(|nth| vectors.write(nth, old.row(nth)?))?;
        }
        for (nth, value) in values.iter().enumerate() {
            let mut vector = rows.slice(s![nth])?.stored_copy()?;
            for _ in 0..2 {
                let mut w = product(operator, &vector)? / *value;
                if first + nth > 0 {
                    vectors.project_out(first + nth, &mut w)?;
                    vectors.project_out(first + nth, &mut w)?;
                }
                vector = vectors.put(first + nth, w)?.vector;
            }
        }
        self.values.extend(values);
        (self.vectors, self.passes) = (Some(vectors), MAX_PASSES);
        Ok(())
    }

    /// Takes no more passes than are needed beside other eigenvalues of some size. It gives the most that they leave
    /// of the locked values.
    ///
    /// Each pass, before a product or after it, leaves a few times the precision of what there was.
    pub fn fit_passes(&mut self, size: f64, epsilon: f64) -> f64 {
        let (largest, share) = (self.values.iter().fold(0.0, |most, value| value.abs().max(most)), 16.0 * epsilon);
        self.passes = ((size / largest).log(share * share).ceil() as usize).clamp(1, MAX_PASSES);
        largest * share.powi(2 * self.passes as i32 + 1)
    }

    /// Takes the locked vectors out of another, with some `extra` passes.
    pub fn project_out(&self, w: &mut Array, extra: usize) -> Result<()> {
        let Some(vectors) = &self.vectors else { return Ok(()) };
        (0..self.passes + extra).try_for_each(|_| vectors.project_out(self.values.len(), w).map(drop))
    }

    /// Adds the vector of each pair that is locked to that pair's row.
    pub fn add_to(&self, rows: Array, pairs: &[Pair]) -> Result<Array> {
        let Some(vectors) = &self.vectors else { return Ok(rows) };
        let count = self.values.len();
        let weights = pairs.iter().flat_map(|pair| (0..count).map(|nth| f64::from(pair.lock == Some(nth)).into()));
        Ok(rows + vectors.combine(weights, &[pairs.len(), count])?)
    }
}
