//! What a back end does for a round: all that touches rows or histograms. `gpu/types.cl` has the same structs.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};
use smelta_core::Result;

use crate::data::Binned;
use crate::exact::{Scale, Slope, Sums};
use crate::grow::Rules;
use crate::setup::Setup;

/// No feature.
pub const NONE: u32 = u32::MAX;

/// The scores of some datasets, the first of which is learnt from. Scores and slopes have all rows for one class, then
/// all for the next.
pub trait Learner: Send {
    /// Adds a dataset, whose scores start at those given, or at 0.
    fn add_set(&mut self, rows: &Binned, scores: &[f64]) -> Result<()>;

    fn scores(&self, set: usize) -> Result<Vec<f64>>;

    /// Takes a round's slopes from the caller, or else from the objective, and makes the `draw`th sample of rows.
    fn start_round(&mut self, round: u32, slopes: Option<&[Slope]>, draw: Option<u32>) -> Result<()>;

    /// The rows that trees are now grown on.
    fn drawn(&self) -> u32;

    /// A class's slopes in this round.
    fn slopes(&self, class: usize) -> Result<Cow<'_, [Slope]>>;

    /// The bits of the largest magnitudes among a class's gradients and hessians.
    fn largest_slopes(&mut self, class: usize) -> Result<[u32; 2]>;

    /// Puts the drawn rows in one leaf, and gives their sums and their number. Only the chosen features are searched.
    fn start_tree(&mut self, class: usize, scale: Scale, is_chosen: &[u8]) -> Result<(Sums, u32)>;

    /// Splits some leaves, and searches their children.
    fn expand(&mut self, wave: &Wave) -> Result<Vec<Outcome>>;

    /// For each leaf, the objective's percentile of its drawn rows' residuals.
    fn percentiles(&mut self, shape: &Shape) -> Result<Vec<f64>>;

    /// Adds the leaves' values to a class's scores, in every dataset from `first_set` on.
    fn add_tree(&mut self, first_set: usize, class: usize, shape: &Shape, values: &[f64]) -> Result<()>;

    fn pace(&self) -> Pace;

    /// Whether it can be revised to a setup with the same data and objective. If not, that takes a new learner.
    fn suits(&self, setup: &Setup) -> bool;

    /// Unless it `keeps_bag`, all rows are drawn again, and sampling starts over.
    fn revise(&mut self, setup: &Setup, keeps_bag: bool) -> Result<()>;
}

/// How far to run ahead of best-first order.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The most leaves that may be split before it is sure that they will be.
    pub spare: usize,
    /// A wave looks at the next splits: those that remain over this, and `lead` more.
    pub divisor: usize,
    pub lead: usize,
}

impl Pace {
    /// The histograms that a tree needs. No more leaves wait than splits remain, so at most half of them do.
    pub fn slots(&self, leaves: usize) -> usize {
        leaves / 2 + 2 + self.spare
    }
}

/// Leaves that are split together.
pub struct Wave {
    pub rules: Rules,
    pub expansions: Vec<Expansion>,
    /// Sets of bins that go left, a bit for each.
    pub sets: Vec<u32>,
    /// Whether every feature's best split is wanted, and not just the best of all.
    pub wants_all: bool,
}

/// A leaf to split. With no feature it is the root, whose rows all go to the first child.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Expansion {
    pub children: [Child; 2],
    pub feature: u32,
    /// Where its set starts.
    pub set: u32,
    /// Its rows' place in the order of rows. The left child's come first there.
    pub start: u32,
    pub rows: u32,
    pub depth: u32,
    /// Where its histogram is, and so where the larger child's will be.
    pub slot: u32,
    /// Where the smaller child's will be.
    pub new_slot: u32,
    pub is_searched: u32,
}

impl Expansion {
    /// The child whose histogram is built. The other's is what that leaves.
    pub fn smaller(&self, left_rows: u32) -> usize {
        usize::from(self.feature != NONE && left_rows > self.rows - left_rows)
    }
}

/// What the search of a leaf takes into account.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Child {
    pub sums: Sums,
    pub output: f64,
    /// The least and the most that monotone constraints let an output be.
    pub bounds: [f64; 2],
    /// What the gains of monotone features are multiplied by.
    pub monotone_factor: f64,
}

/// The best split of a leaf on a feature.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    pub left: Sums,
    /// There is no split unless it is above 0.
    pub gain: f64,
    /// As estimated from the hessians.
    pub left_rows: i32,
    pub feature: u32,
    /// The last bin that goes left, or the number of categories that do.
    pub threshold: u32,
    pub missing_goes_left: u32,
}

#[derive(Clone, Default)]
pub struct Split {
    pub candidate: Candidate,
    /// The bins that go left, if the feature is categorical.
    pub categories: Vec<u32>,
}

pub struct Outcome {
    pub left_rows: u32,
    /// For each child, splits that gain something, by ascending feature. The best is among them.
    pub splits: [Vec<Split>; 2],
}

/// A tree over bins.
#[derive(Default)]
pub struct Shape {
    pub forks: Vec<Fork>,
    pub sets: Vec<u32>,
    /// Each leaf's place in the order of rows. Only a tree that has just been grown has them.
    pub ranges: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Fork {
    pub feature: u32,
    pub set: u32,
    /// A fork's number, or the complement of a leaf's.
    pub children: [i32; 2],
}

#[inline(always)]
pub fn has_bit(set: &[u32], bin: u32) -> bool {
    set[bin as usize / 32] >> (bin % 32) & 1 == 1
}
