//! One tree, over features' values.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};

use crate::exact::ZERO;

/// The words of a set of categories that are found by their place alone. `gpu/predict.cl` has the same.
const DENSE_WORDS: u32 = 1 << 10;

/// A set as a tree holds it, from its words that aren't zero. So a category such as 20310501 takes no megabytes.
pub(super) fn held_words(mut words: BTreeMap<u32, u32>) -> impl Iterator<Item = [u32; 2]> {
    let dense = words.last_key_value().map_or(0, |(&last, _)| last.min(DENSE_WORDS));
    (0..dense).for_each(|place| _ = words.entry(place).or_insert(0));
    words.into_iter().map(<[u32; 2]>::from)
}

#[cold]
fn far_word(words: &[[u32; 2]], place: u32) -> Option<&[u32; 2]> {
    words.binary_search_by_key(&place, |word| word[0]).ok().map(|nth| &words[nth])
}

/// Which of a feature's values follow a split's default side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Missing {
    /// None do, and NaN counts as zero.
    None,
    /// Zero and NaN.
    Zero,
    Nan,
}

/// A split. `gpu/predict.cl` has the same.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Fork {
    /// The largest value that goes left, or the number of the set of categories that do.
    pub threshold: f64,
    pub column: u32,
    /// LightGBM's `decision_type`.
    pub kind: u16,
    /// The side that NaN goes to, which follows from the rest.
    pub nan_side: u16,
    /// A fork's number, or the complement of a leaf's.
    pub children: [i32; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub value: f64,
    /// The sum of its rows' hessians.
    pub weight: f64,
    pub rows: u32,
}

/// What a linear tree's leaf gives in place of its value, unless one of the columns is NaN.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub constant: f64,
    /// Columns and their coefficients.
    pub terms: Vec<(u32, f64)>,
}

/// A fork's children come after it, and each child has one parent.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub forks: Vec<Fork>,
    pub gains: Vec<f32>,
    /// What each fork was as a leaf.
    pub inner: Vec<Leaf>,
    pub leaves: Vec<Leaf>,
    /// One for each leaf of a linear tree, or else none.
    pub formulas: Vec<Formula>,
    /// Where each set of categories starts in `set_words`, and where the last ends.
    pub set_starts: Vec<u32>,
    /// Each set's words of 32 bits, after their places, which ascend. From `DENSE_WORDS` on, zeros are left out.
    pub set_words: Vec<[u32; 2]>,
    pub shrinkage: f64,
}

impl Fork {
    pub fn kind(is_categorical: bool, missing_goes_left: bool, missing: Missing) -> u16 {
        u16::from(is_categorical) | u16::from(missing_goes_left) << 1 | (missing as u16) << 2
    }

    pub fn new(column: u32, threshold: f64, kind: u16, children: [i32; 2]) -> Self {
        let nan_goes_left =
            kind & 1 == 0 && if kind >> 2 == Missing::None as u16 { threshold >= 0.0 } else { kind & 2 != 0 };
        Self { threshold, column, kind, nan_side: (!nan_goes_left).into(), children }
    }

    pub fn is_categorical(&self) -> bool {
        self.kind & 1 == 1
    }

    pub fn missing_goes_left(&self) -> bool {
        self.kind & 2 != 0
    }

    /// Whether anything but its threshold decides for a value that isn't NaN.
    #[inline(always)]
    fn is_special(&self) -> bool {
        self.kind & 0b101 != 0
    }
}

impl Tree {
    pub fn of_leaf(leaf: Leaf) -> Self {
        let (forks, gains, inner, formulas, set_words) = Default::default();
        Self { forks, gains, inner, leaves: vec![leaf], formulas, set_starts: vec![0], set_words, shrinkage: 1.0 }
    }

    /// Adds a set, and gives the threshold that stands for it.
    pub fn add_categories(&mut self, categories: impl Iterator<Item = u32>) -> f64 {
        let mut words = BTreeMap::new();
        categories.for_each(|category| *words.entry(category / 32).or_insert(0) |= 1 << (category % 32));
        self.set_words.extend(held_words(words));
        self.set_starts.push(self.set_words.len() as u32);
        (self.set_starts.len() - 2) as f64
    }

    #[inline(always)]
    pub(super) fn words(&self, set: usize) -> &[[u32; 2]] {
        &self.set_words[self.set_starts[set] as usize..self.set_starts[set + 1] as usize]
    }

    /// The words that each set takes in a model file, which has the zeros too.
    pub fn written_words(&self) -> impl Iterator<Item = usize> {
        (0..self.set_starts.len() - 1).map(|set| self.words(set).last().map_or(0, |last| last[0] as usize + 1))
    }

    /// Those that go left at a categorical fork, ascending.
    pub fn categories(&self, fork: &Fork) -> impl Iterator<Item = usize> {
        self.words(fork.threshold as usize).iter().filter(|word| word[1] != 0).flat_map(|&[place, word]| {
            (0..32).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 32 * place as usize + bit)
        })
    }

    /// What a leaf gives for a row with those columns' values. `gpu/predict.cl` has the same.
    #[inline(always)]
    pub fn output(&self, leaf: usize, value_of: impl Fn(usize) -> f64) -> f64 {
        let by_formula = self.formulas.get(leaf).and_then(|formula| {
            formula.terms.iter().try_fold(formula.constant, |sum, &(column, coefficient)| {
                Some(value_of(column as usize)).filter(|value| !value.is_nan()).map(|value| sum + coefficient * value)
            })
        });
        by_formula.unwrap_or(self.leaves[leaf].value)
    }

    fn change_values(&mut self, change: impl Fn(f64) -> f64) {
        for leaf in self.leaves.iter_mut().chain(&mut self.inner) {
            leaf.value = Some(change(leaf.value)).filter(|value| value.abs() > ZERO).unwrap_or(0.0);
        }
    }

    pub fn shrink(&mut self, rate: f64) {
        self.change_values(|value| value * rate);
        self.shrinkage *= rate;
    }

    pub fn shift(&mut self, bias: f64) {
        self.change_values(|value| value + bias);
        self.shrinkage = 1.0;
    }

    /// The side of a fork that a value goes to, with 0 for the left.
    #[inline(always)]
    pub fn side(&self, fork: &Fork, value: f64) -> usize {
        let mut side = usize::from(value > fork.threshold) | (usize::from(value.is_nan()) & usize::from(fork.nan_side));
        if fork.is_special() {
            if fork.is_categorical() {
                let (words, category) = (self.words(fork.threshold as usize), value as u32);
                let place = category / 32;
                let word = if place < DENSE_WORDS { words.get(place as usize) } else { far_word(words, place) };
                let has_category = word.is_some_and(|word| word[1] >> (category % 32) & 1 == 1);
                side = usize::from(!(value > -1.0 && has_category));
            } else if value.abs() <= ZERO {
                side = fork.nan_side.into();
            }
        }
        side & 1
    }
}
