//! A trained model: its trees, their predictions and LightGBM's text format.

mod category;
mod columns;
mod contributions;
mod dump;
mod predict;
mod read;
mod recode;
mod trailer;
mod tree;
mod vocabulary;
mod write;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use smelta_core::{Result, bail};

pub use self::category::{Category, Form};
pub use self::columns::Columns;
pub(crate) use self::predict::{BATCH, descend};
pub(crate) use self::tree::{Fork, Formula, Leaf, Missing, Tree};
pub use self::vocabulary::Vocabulary;
pub use self::write::number;
use crate::Link;

/// Trees, a round after another. Each round has one for each class.
#[derive(Clone)]
pub struct Model {
    pub(crate) trees: Vec<Arc<Tree>>,
    /// The scores that a row gets.
    pub classes: usize,
    /// The objective's line in the file, unless it was a custom one.
    pub objective: Option<String>,
    /// What makes predictions of scores.
    pub link: Link,
    /// Whether it is a random forest, whose scores are divided by its rounds before the link.
    pub(crate) is_averaged: bool,
    /// Those of the table that it was trained on.
    pub columns: Columns,
    /// The range or the categories of each column that could be split.
    pub(crate) summaries: Arc<HashMap<usize, String>>,
    pub(crate) monotone: Vec<i32>,
    /// The names and values of the parameters that it was trained with.
    pub parameters: Vec<(String, String)>,
    /// The lines that configure a custom parser in LightGBM. They are only kept.
    pub(crate) parser: String,
}

/// What a prediction gives for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// For each class, what the objective predicts: a value, a probability or a rank's score.
    Value,
    /// For each class, the sum of its trees, even in a random forest.
    Raw,
    /// For each tree, the number of the row's leaf.
    Leaf,
    /// For each class, the SHAP value of each column and then the mean score, which add up to the raw score. They are
    /// computed on the CPU, even for an array on a GPU. Linear trees have none.
    Contributions,
}

/// How a feature's importance is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Importance {
    /// By the number of splits on it.
    Split,
    /// By their gains.
    Gain,
}

impl Model {
    /// The rounds that it has.
    pub fn rounds(&self) -> usize {
        self.trees.len() / self.classes
    }

    /// The model with just those of these rounds that it has.
    pub fn slice(self: &Arc<Self>, rounds: Range<usize>) -> Arc<Self> {
        let end = rounds.end.min(self.rounds());
        if rounds.start == 0 && end == self.rounds() {
            return self.clone();
        }
        let trees = self.trees[rounds.start.min(end) * self.classes..end * self.classes].to_vec();
        Arc::new(Self { trees, ..Self::clone(self) })
    }

    /// The importance of each column.
    pub fn importance(&self, measure: Importance) -> Vec<f64> {
        self.total_gains(if measure == Importance::Gain { f64::from } else { |_| 1.0 })
    }

    /// For each column, the sum of what its splits' gains count for.
    fn total_gains(&self, worth: fn(f32) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.columns.count];
        for (fork, &gain) in self.trees.iter().flat_map(|tree| tree.forks.iter().zip(&tree.gains)) {
            if gain > 0.0 {
                totals[fork.column as usize] += worth(gain);
            }
        }
        totals
    }

    /// The numbers that each row gets.
    pub fn outputs(&self, output: Output) -> usize {
        match output {
            Output::Value | Output::Raw => self.classes,
            Output::Leaf => self.trees.len(),
            Output::Contributions => self.classes * (self.columns.count + 1),
        }
    }

    /// The columns that its training could split on.
    pub fn used_columns(&self) -> HashSet<usize> {
        let forks = self.trees.iter().flat_map(|tree| &tree.forks);
        forks.map(|fork| fork.column as usize).chain(self.summaries.keys().copied()).collect()
    }

    /// The columns that it records as categorical.
    pub fn categorical_columns(&self) -> Vec<usize> {
        let lists = self.parameters.iter().filter(|(name, _)| name == "categorical_feature");
        lists.flat_map(|(_, list)| list.split(',')).filter_map(|column| column.parse().ok()).collect()
    }

    pub(crate) fn is_linear(&self) -> bool {
        self.trees.iter().any(|tree| !tree.formulas.is_empty())
    }

    /// What a row's scores are divided by before the link.
    pub(crate) fn divisor(&self) -> f64 {
        if self.is_averaged { self.rounds().max(1) as f64 } else { 1.0 }
    }

    /// Refuses a table of another width.
    pub fn check_columns(&self, columns: usize) -> Result<()> {
        if columns != self.columns.count {
            bail!(Shape, "boost: the data has {columns} columns, and the model has {}", self.columns.count);
        }
        Ok(())
    }

    pub(crate) fn trees_to_continue(&self, classes: usize, columns: usize) -> Result<Vec<Arc<Tree>>> {
        self.check_columns(columns)?;
        if self.is_averaged {
            bail!(
                InvalidArgument,
                "boost: the model to continue is a random forest (boosting=rf), which can only predict"
            );
        }
        if classes != self.classes {
            bail!(InvalidArgument, "boost: num_class is {classes}, and the model to continue has {}", self.classes);
        }
        Ok(self.trees.clone())
    }
}
