//! The part of a spectrum that is sought.

/// Which eigenvalues to find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Which {
    /// Those farthest from zero.
    #[default]
    LargestMagnitude,
    /// Those nearest zero. A shift finds them far sooner.
    SmallestMagnitude,
    /// The highest.
    Largest,
    /// The lowest.
    Smallest,
    /// Half from each end, with an odd one from the high end.
    BothEnds,
}

impl Which {
    /// The places of some rising values, from the most wanted to the least.
    pub(super) fn order(self, values: &[f64]) -> Vec<usize> {
        let last = values.len() - 1;
        let mut order: Vec<_> = (0..=last).collect();
        match self {
            Self::BothEnds => order.sort_by_key(|&nth| (2 * nth + 1).min(2 * (last - nth))),
            Self::Smallest | Self::SmallestMagnitude => {
                order.sort_by(|&one, &other| self.measure(values[one]).total_cmp(&self.measure(values[other])));
            }
            _ => order.sort_by(|&one, &other| self.measure(values[other]).total_cmp(&self.measure(values[one]))),
        }
        order
    }

    /// What values are compared by.
    pub(super) fn measure(self, value: f64) -> f64 {
        if matches!(self, Self::LargestMagnitude | Self::SmallestMagnitude) { value.abs() } else { value }
    }
}
