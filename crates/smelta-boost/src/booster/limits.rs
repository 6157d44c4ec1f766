//! Refusing data that would be learnt wrongly, or would give a model too large to save.

use smelta_core::{Result, bail};

use super::Booster;
use crate::exact::Scale;
use crate::host::ROWS;
use crate::model::Tree;

/// One row in so many may be lost to rounding, since some gradients are near zero by chance.
const LOST_ONE_IN: u64 = 20;
/// The default of `min_sum_hessian_in_leaf`. Rows that weigh less together are taken to be meant as negligible.
const NEGLIGIBLE: f64 = 1e-3;
/// Hessians are added as integers, in these parts of 1, so that the ranks' sum is one machine's.
const PARTS: f64 = (1u64 << 32) as f64;
/// The most words of category sets in a model file. Each takes two bytes or more.
const SET_WORDS: usize = i32::MAX as usize;

impl Booster {
    /// Refuses slopes of so wide a range that, in the units of the `largest`, many rows keep a bit at most.
    pub(super) fn check_range(&self, class: usize, scale: Scale, largest: [f32; 2]) -> Result<()> {
        let (slopes, labels) = (self.learner.slopes(class)?, &self.setup.objective.targets.labels);
        let least = scale.units().map(|unit| 2.0 * unit);
        let count_lost = |rows: std::ops::Range<usize>| {
            let mut lost = [0; 2];
            for row in rows {
                let [gradient, hessian] = slopes[row].map(|value| f64::from(value.abs()));
                // A step that is within its label's rounding, or that only closes in on 0, is no loss.
                let matters = |label: f64| label != 0.0 && gradient > hessian * label * 1e-6;
                if (gradient < least[0] || hessian < least[1])
                    && gradient > 0.0
                    && labels.get(row).is_none_or(|label| matters(label.abs().into()))
                {
                    lost = [lost[0] + 1, lost[1] + (hessian.min(1.0) * PARTS) as u64];
                }
            }
            lost
        };
        let pieces = self.setup.host.map(slopes.len(), 4 * ROWS, &count_lost);
        let mut lost = pieces.into_iter().fold([0; 2], |sum, piece| [sum[0] + piece[0], sum[1] + piece[1]]);
        self.setup.share().ranks.sum("checking the gradients' range", &mut lost)?;

        let ([count, weight], rows) = (lost, self.setup.share().all_rows as u64);
        if count * LOST_ONE_IN > rows && weight as f64 / PARTS >= self.config.min_sum_hessian_in_leaf.max(NEGLIGIBLE) {
            bail!(
                InvalidArgument,
                "boost: the labels or weights span too wide a range: beside gradients of up to {:.1e} and hessians of up to {:.1e}, those under {:.1e} and {:.1e} are lost, as for {count} of the {rows} rows. Clip or remove the outliers, or take logarithms",
                largest[0],
                largest[1],
                least[0],
                least[1]
            );
        }
        Ok(())
    }

    /// Refuses a tree that would take the model's file past 4 GB with its sets, which have a bit for every number up to
    /// their largest category.
    pub(super) fn check_category_sets(&self, tree: &Tree) -> Result<()> {
        let words = |tree: &Tree| tree.written_words().sum::<usize>();
        // Ordinary trees are spared the walk over all earlier ones.
        if words(tree) < 1 << 16 || self.model.trees.iter().fold(words(tree), |sum, tree| sum + words(tree)) < SET_WORDS
        {
            return Ok(());
        }
        let forks = tree.forks.iter().filter(|fork| fork.is_categorical());
        let largest = forks.filter_map(|fork| Some((tree.categories(fork).last()?, fork.column))).max();
        let (category, column) = largest.expect("the tree has sets");
        bail!(
            InvalidArgument,
            "boost: column {column} has category {category}, so the model would take over 4 GB in LightGBM's format: number the categories from 0, or give them as text or a frame's categories"
        )
    }
}
