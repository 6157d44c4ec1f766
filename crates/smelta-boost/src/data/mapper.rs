//! From one feature's values to its bins.

use smelta_core::{Result, bail};

use super::cuts::{self, Tally, rows_of};
use crate::model::{Missing, number};
use crate::params::Config;

/// The share of the rows from which LightGBM takes a bin other than zero's as the commonest.
const MOSTLY: f64 = 0.7;

/// What the sampled rows have in one column.
pub(super) struct Sample<'a> {
    pub column: usize,
    /// The distinct values, ascending. Zero is among them if a row has it, or if it lies between others.
    pub tallies: &'a [Tally],
    /// The rows whose NaN isn't counted as zero.
    pub nans: usize,
    pub rows: usize,
}

#[derive(Clone)]
pub(crate) struct Mapper {
    /// The table's column.
    pub column: usize,
    /// The upper bounds of all but the last bin of numbers, or the categories that have a bin. They ascend.
    pub edges: Vec<f64>,
    /// The bin of each of those categories. Bin 0 takes all others.
    pub category_bins: Vec<u32>,
    /// The category of each bin from 1 on.
    pub categories: Vec<u32>,
    pub bins: u32,
    pub zero_bin: u32,
    pub nan_bin: u32,
    pub missing: Missing,
    /// Whether LightGBM leaves the first bin out of its histograms, which changes how it estimates counts.
    pub omits_first_bin: bool,
    range: [f64; 2],
}

impl Mapper {
    /// The bins for a column, unless no split could leave `min_side` sampled rows on each side.
    pub(super) fn new(sample: &Sample, config: &Config, min_side: usize) -> Result<Option<Self>> {
        let Sample { tallies, nans, .. } = *sample;
        let budget = *config.max_bin_by_feature.get(sample.column).unwrap_or(&config.max_bin) as usize;
        let min_rows = config.min_data_in_bin as usize;
        let mut mapper = Self {
            column: sample.column,
            edges: Vec::new(),
            category_bins: Vec::new(),
            categories: Vec::new(),
            bins: 0,
            zero_bin: 0,
            nan_bin: 0,
            missing: if nans > 0 { Missing::Nan } else { Missing::None },
            omits_first_bin: false,
            range: [tallies[0].value, tallies[tallies.len() - 1].value],
        };
        let is_categorical = config.categorical_feature.binary_search(&(sample.column as i32)).is_ok();
        let counts = if is_categorical {
            mapper.choose_categories(tallies, sample.rows, budget, min_rows)?
        } else {
            mapper.edges = cuts::around_zero(tallies, budget - usize::from(nans > 0), min_rows);
            if config.use_missing && config.zero_as_missing && mapper.edges.len() != 1 {
                mapper.missing = Missing::Zero;
            }
            let ends = mapper.edges.iter().map(|&edge| tallies.partition_point(|tally| tally.value <= edge));
            let ends: Vec<_> = [0].into_iter().chain(ends).chain([tallies.len()]).collect();
            ends.windows(2).map(|ends| rows_of(&tallies[ends[0]..ends[1]])).chain((nans > 0).then_some(nans)).collect()
        };

        let mut sides = counts.iter().take(counts.len() - 1).scan(0, |below, count| {
            *below += count;
            Some((*below).min(sample.rows - *below))
        });
        let may_split = (is_categorical && counts.len() > 2) || sides.any(|side| side >= min_side);
        mapper.bins = counts.len() as u32;
        mapper.zero_bin = mapper.bin(0.0);
        mapper.nan_bin = match mapper.missing {
            _ if is_categorical => 0,
            Missing::Nan => mapper.bins - 1,
            _ => mapper.zero_bin,
        };
        let is_mostly = |count: &usize| *count as f64 / sample.rows as f64 >= MOSTLY;
        mapper.omits_first_bin = counts.iter().position(is_mostly).unwrap_or(mapper.zero_bin as usize) == 0;
        Ok(may_split.then_some(mapper))
    }

    /// Gives bins to the commonest categories, and returns the rows in each bin.
    fn choose_categories(
        &mut self,
        tallies: &[Tally],
        rows: usize,
        budget: usize,
        min_rows: usize,
    ) -> Result<Vec<usize>> {
        let mut categories: Vec<(i32, usize)> = Vec::new();
        for tally in tallies.iter().filter(|tally| tally.value > -1.0 && tally.value.is_finite()) {
            match categories.last_mut() {
                Some((last, count)) if *last == tally.value as i32 => *count += tally.rows as usize,
                _ => categories.push((tally.value as i32, tally.rows as usize)),
            }
        }
        if categories.last().is_some_and(|&(last, _)| last == i32::MAX) {
            let (column, largest) = (self.column, self.range[1]);
            bail!(
                InvalidArgument,
                "boost: column {column} has category {largest}: number categories from 0 to under 2^31 - 1"
            );
        }
        categories.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let known: usize = categories.iter().map(|&(_, count)| count).sum();
        let coverage = (f64::from(known as f32 * 0.99) + 0.5) as usize;
        let budget = budget.min(categories.len() + usize::from(known < rows));
        let mut counts = vec![rows];
        for &(category, count) in &categories {
            let covered = rows - counts[0];
            if (covered >= coverage && counts.len() >= budget) || (count < min_rows && counts.len() > 2) {
                break;
            }
            self.categories.push(category as u32);
            counts[0] -= count;
            counts.push(count);
        }
        let has_all = self.categories.len() == categories.len() && known == rows;
        self.missing = if has_all { Missing::None } else { Missing::Nan };
        let mut sorted: Vec<_> = self.categories.iter().map(|&category| f64::from(category)).zip(1..).collect();
        sorted.sort_by(|one, other| one.0.total_cmp(&other.0));
        (self.edges, self.category_bins) = sorted.into_iter().unzip();
        Ok(counts)
    }

    pub fn is_categorical(&self) -> bool {
        !self.categories.is_empty()
    }

    /// `gpu/bin.cl` has the same.
    #[inline(always)]
    pub fn bin(&self, value: f64) -> u32 {
        if self.is_categorical() {
            let category = f64::from(value as i32);
            let nth = self.edges.partition_point(|&edge| edge < category);
            return if self.edges.get(nth) == Some(&category) && !value.is_nan() { self.category_bins[nth] } else { 0 };
        }
        let below = self.edges.partition_point(|&edge| edge < value) as u32;
        if value.is_nan() { self.nan_bin } else { below }
    }

    /// The bin that follows a numerical split's default side, if any does.
    pub fn missing_bin(&self) -> Option<u32> {
        (self.missing != Missing::None).then_some(self.nan_bin)
    }

    /// Its entry in a model's `feature_infos`.
    pub fn summary(&self) -> String {
        if self.is_categorical() {
            self.categories.iter().fold("-1".into(), |text, category| text + ":" + &category.to_string())
        } else {
            format!("[{}:{}]", number(self.range[0]), number(self.range[1]))
        }
    }
}
