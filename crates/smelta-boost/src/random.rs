//! LightGBM's random numbers, so that a seed draws the same rows and features.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};

const MULTIPLIER: u32 = 214_013;
const INCREMENT: u32 = 2_531_011;
/// The number of values that [`Random::short`] has.
pub const SHORTS: u32 = 1 << 15;

/// A linear congruential generator. `gpu/common.cl` has the same.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Random(u32);

impl Random {
    pub fn new(seed: i32) -> Self {
        Self(seed as u32)
    }

    /// The generator after that many more draws. Its period is 2³², so the count may have wrapped.
    pub fn skip(mut self, mut draws: u32) -> Self {
        let (mut multiplier, mut increment) = (MULTIPLIER, INCREMENT);
        while draws > 0 {
            if draws & 1 == 1 {
                self.0 = self.0.wrapping_mul(multiplier).wrapping_add(increment);
            }
            increment = increment.wrapping_mul(multiplier.wrapping_add(1));
            multiplier = multiplier.wrapping_mul(multiplier);
            draws >>= 1;
        }
        self
    }

    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        self.0
    }

    pub fn short(&mut self) -> u32 {
        (self.next() >> 16) % SHORTS
    }

    /// A number from 0 to under 1.
    pub fn fraction(&mut self) -> f64 {
        f64::from(self.short()) / f64::from(SHORTS)
    }

    /// `count` of the numbers below `total`, ascending.
    pub fn pick(&mut self, total: usize, count: usize) -> Vec<usize> {
        if count >= total {
            return (0..total).collect();
        }
        if count > 1 && count as f64 > total as f64 / libm::log2(count as f64) {
            let mut picked = Vec::with_capacity(count);
            for number in 0..total {
                if self.fraction() < (count - picked.len()) as f64 / (total - number) as f64 {
                    picked.push(number);
                }
            }
            return picked;
        }
        // Floyd's method.
        let mut picked = BTreeSet::new();
        for last in total - count..total {
            if !picked.insert((self.next() & 0x7fff_ffff) as usize % (last + 1)) {
                picked.insert(last);
            }
        }
        picked.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_is_drawing() {
        let mut stepped = Random::new(-7);
        for draws in 0..3000 {
            assert_eq!(Random::new(-7).skip(draws).0, stepped.0);
            stepped.next();
        }
    }
}
