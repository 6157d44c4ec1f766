//! Bounds on the integers in an array, with as few waits for the device as can be.
//!
//! A stored node is measured once and remembers its range. A pending one is bounded by interval arithmetic.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Result, Scalar};

use crate::Array;
use crate::graph::Node;
use crate::graph::ranges::{Estimate, Interval, number, union};
use crate::sharing::is_shared;

/// The most stored inputs that are measured, in the hope of bounding a formula.
const MAX_MEASURED: usize = 2;
/// The most integers from the host that are looked at as they pass.
const MAX_SCANNED: usize = 1024;

impl Array {
    /// Bounds on its integers, of which there is at least one. They are exact unless they are within `wanted`.
    pub(crate) fn range_within(&self, wanted: RangeInclusive<i128>) -> Result<RangeInclusive<i128>> {
        let fits = |&(least, most): &Interval| wanted.contains(&least) && wanted.contains(&most);
        let mut estimate = Estimate::default();
        let mut range = estimate.node(&self.node);
        // Measuring a whole node once costs no more than making it did, unless a small write made it. What a mask
        // keeps takes all the elements to measure anyway.
        let is_cheap = |node: &Arc<Node>| {
            !node.is_written.load(Relaxed) || node.layout.size() <= 2 * self.size() || self.node.history.is_masked
        };
        if !fits(&range)
            && (1..=MAX_MEASURED).contains(&estimate.unknown.len())
            && estimate.unknown.iter().all(is_cheap)
        {
            for node in estimate.unknown {
                Self::whole(self.runtime(), node).measure()?;
            }
            range = Estimate::default().node(&self.node);
        }
        let (least, most) = if fits(&range) { range } else { self.measure()? };
        Ok(least..=most)
    }

    /// Notes that a new array's integers are from 0 up to `end`.
    pub(crate) fn known_below(self, end: usize) -> Self {
        self.remember((0, end as i128 - 1));
        self
    }

    /// Notes the bounds that follow from a new array's recipe, which would be lost once it is stored.
    pub(crate) fn with_estimated_range(self) -> Self {
        let recipe = self.node.recipe().clone();
        recipe.inspect(|recipe| self.node.remember_range_from(recipe));
        self
    }

    /// Notes the range of a new array's integers, given its bytes, if that takes less than a wait for a GPU would.
    pub(crate) fn note_range_of(&self, bytes: &[u8]) {
        if !self.dtype().is_integer() || self.size() > MAX_SCANNED {
            return;
        }
        let numbers = bytes.chunks(self.dtype().size()).map(|bytes| number(Scalar::from_bytes(bytes, self.dtype())));
        numbers.reduce(union).into_iter().for_each(|range| self.remember(range));
    }

    fn measure(&self) -> Result<Interval> {
        let distinct = self.without_repeats();
        let (least, most) = (distinct.min(..)?, distinct.max(..)?);
        let is_whole = distinct.is_in_order() && distinct.size() == self.node.layout.size();
        if self.node.is_pending() || !distinct.is_short_run_on_host() {
            // One pass also stores the indices, which are about to be needed.
            crate::eval([&least, &most].into_iter().chain(is_whole.then_some(&distinct)))?;
        }
        let range = (number(least.to_scalars()?[0]).0, number(most.to_scalars()?[0]).1);
        if is_whole {
            self.remember(range);
        }
        Ok(range)
    }

    fn remember(&self, range: Interval) {
        if !is_shared(self) {
            self.node.remember_range(range);
        }
    }
}
