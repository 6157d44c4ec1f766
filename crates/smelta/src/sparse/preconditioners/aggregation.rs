//! Gathers strongly connected unknowns into *aggregates*, around roots that are over two connections apart (Bell, Dalton and
//! Olson, 2012). Ties are broken by a hash of the row, so every run gives the same ones.

use smelta_core::{DType, Reduction, Result};

use super::scrambled;
use crate::sparse::rows::Rows;
use crate::{Array, try_where};

/// A connection is strong if it has this share of the strongest one of either of its ends.
const STRONG: f64 = 0.25;

/// The key of a root, which beats any row's priority. That of a row that can't be one is −1.
const ROOT: i64 = i64::MAX;

/// The entries of a matrix that are strong connections, or are on its diagonal.
pub(super) struct Connections {
    /// For each entry of the matrix, whether it is among them.
    pub is_kept: Array,
    /// Their strengths, from 0 to 1. Those on the diagonal have 0.
    graph: Rows,
}

impl Connections {
    pub fn new(rows: &Rows, entry_rows: &Array, diagonal: &Array) -> Result<Self> {
        let at_ends =
            |vector: &Array| Ok([vector.take_in_range(entry_rows, 0)?, vector.take_in_range(&rows.columns, 0)?]);
        let at_ends: &dyn Fn(&Array) -> Result<[Array; 2]> = &at_ends;
        let ([own, other], is_diagonal) = (at_ends(&diagonal.abs().sqrt())?, entry_rows.equal(&rows.columns));
        let strengths = try_where(&is_diagonal | (&own * &other).equal(0), 0, rows.values.abs() / (own * other))?;
        let [own, other] = at_ends(&rows.fold(Reduction::Max, &strengths)?)?;
        let is_kept = is_diagonal | strengths.greater(own.minimum(other) * STRONG);
        is_kept.eval()?;
        let graph = rows.with_values(strengths.minimum(1).astype(DType::Float32)?).filter(&is_kept)?;
        Ok(Self { is_kept, graph })
    }

    /// The aggregate of each row, or −1 for one that has no connection, and the number of aggregates.
    pub fn aggregates(&self) -> Result<(Array, usize)> {
        let is_root = self.roots()?;
        let numbers = is_root.cumulative_sum(0)?;
        let count = numbers.max(..)?.to_count()?;
        let near = self.greatest_near(&try_where(is_root, numbers - 1, -1)?)?;
        // The rest follow their strongest connection to a row that has joined one.
        let offers = near.take_in_range(&self.graph.columns, 0)?;
        let offers = ((&self.graph.values * f64::from(1 << 20)).astype(DType::Int64)? << 40) | offers;
        let best = self.graph.fold(Reduction::Max, &offers)?;
        let aggregates = try_where(near.greater_equal(0) | best.less(0), &near, best & ((1i64 << 40) - 1))?;
        aggregates.eval()?;
        Ok((aggregates, count))
    }

    /// In each round, an undecided row whose key is the greatest within two connections becomes a root.
    fn roots(&self) -> Result<Array> {
        let lengths = self.graph.lengths()?;
        let priorities = (scrambled(&lengths)? >> 8 << 39) | lengths.counter(lengths.shape());
        let mut keys = try_where(lengths.greater(1), priorities, -1)?;
        loop {
            let greatest = self.greatest_near(&self.greatest_near(&keys)?)?;
            keys = try_where(
                greatest.equal(&keys) & keys.greater_equal(0),
                ROOT,
                try_where(greatest.equal(ROOT), -1, &keys)?,
            )?;
            let is_decided = (keys.less(0) | keys.equal(ROOT)).all(..)?;
            crate::eval([&keys, &is_decided])?;
            if is_decided.item()? {
                return Ok(keys.equal(ROOT));
            }
        }
    }

    /// The greatest of each row's own key and those of the rows that it is connected to.
    fn greatest_near(&self, keys: &Array) -> Result<Array> {
        let greatest = self.graph.fold(Reduction::Max, &keys.take_in_range(&self.graph.columns, 0)?)?.maximum(keys);
        greatest.eval()?;
        Ok(greatest)
    }
}
