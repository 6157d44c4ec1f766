//! Reading LightGBM's text format. Whatever it accepts can be walked without a check.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use smelta_core::{Error, Result, error};

use super::tree::held_words;
use super::{Columns, Fork, Formula, Leaf, Model, Tree, Vocabulary};
use crate::Link;
use crate::objective::Loss;

/// The most classes that a model may claim with no trees to show for them.
const BARE_CLASSES: usize = 1 << 12;

/// The `key=value` lines of the header or of a tree, each with its number.
struct Section<'a> {
    first_line: usize,
    entries: HashMap<&'a str, (usize, &'a str)>,
}

pub(super) fn damaged(line: usize, fault: impl std::fmt::Display) -> Error {
    error!(Format, "line {line} of the model: {fault}")
}

impl<'a> Section<'a> {
    fn new(first_line: usize) -> Self {
        Self { first_line, entries: HashMap::new() }
    }

    fn fault(&self, key: &str, fault: &str) -> Error {
        damaged(self.entries.get(key).map_or(self.first_line, |entry| entry.0), format_args!("{key:.40} {fault}"))
    }

    fn list<T: FromStr>(&self, key: &str, length: usize) -> Result<Vec<T>> {
        let &(_, text) = self.entries.get(key).ok_or_else(|| self.fault(key, "is missing from this section"))?;
        let parse = |word: &str| word.parse().map_err(|_| self.fault(key, &format!("can't have {word:.40}")));
        let items: Vec<T> = text.split(' ').filter(|word| !word.is_empty()).map(parse).collect::<Result<_>>()?;
        if items.len() != length {
            return Err(self.fault(key, &format!("has {} entries, and should have {length}", items.len())));
        }
        Ok(items)
    }

    /// A list that may be absent or empty, and is then all zeros.
    fn optional<T: FromStr + Default + Clone>(&self, key: &str, length: usize) -> Result<Vec<T>> {
        match self.entries.get(key).is_none_or(|entry| entry.1.trim().is_empty()) {
            true => Ok(vec![T::default(); length]),
            false => self.list(key, length),
        }
    }

    /// Numbers that predictions are made of.
    fn finite(&self, key: &str, length: usize) -> Result<Vec<f64>> {
        let numbers: Vec<f64> = self.list(key, length)?;
        match numbers.iter().find(|number| !number.is_finite()) {
            Some(number) => Err(self.fault(key, &format!("can't have {number}"))),
            None => Ok(numbers),
        }
    }

    fn check_column(&self, key: &str, column: u32, columns: usize) -> Result<()> {
        if column as usize >= columns {
            return Err(self.fault(key, &format!("has {column}, among {columns} features")));
        }
        Ok(())
    }

    fn count(&self, key: &str, least: i32) -> Result<usize> {
        let count = self.list::<i32>(key, 1)?[0];
        if count < least { Err(self.fault(key, &format!("is under {least}"))) } else { Ok(count as usize) }
    }

    fn leaves(&self, kind: &str, values: Vec<f64>) -> Result<Vec<Leaf>> {
        let weights = self.optional(&format!("{kind}_weight"), values.len())?;
        let rows = self.optional(&format!("{kind}_count"), values.len())?;
        Ok(values
            .into_iter()
            .zip(weights)
            .zip(rows)
            .map(|((value, weight), rows)| Leaf { value, weight, rows })
            .collect())
    }

    fn formulas(&self, leaves: usize, columns: usize) -> Result<Vec<Formula>> {
        match self.optional::<u8>("is_linear", 1)?[0] {
            0 => return Ok(Vec::new()),
            1 => {}
            other => return Err(self.fault("is_linear", &format!("can't have {other}"))),
        }
        let lengths: Vec<u32> = self.list("num_features", leaves)?;
        let total = lengths.iter().map(|&length| length as usize).sum();
        let features: Vec<u32> = self.list("leaf_features", total)?;
        features.iter().try_for_each(|&column| self.check_column("leaf_features", column, columns))?;
        let mut terms = features.into_iter().zip(self.finite("leaf_coeff", total)?);
        let formula = |(constant, length)| Formula { constant, terms: terms.by_ref().take(length as usize).collect() };
        Ok(self.finite("leaf_const", leaves)?.into_iter().zip(lengths).map(formula).collect())
    }

    /// A tree's `set_starts` and `set_words`.
    fn category_sets(&self, sets: usize) -> Result<(Vec<u32>, Vec<[u32; 2]>)> {
        let bounds: Vec<u32> = if sets > 0 { self.list("cat_boundaries", sets + 1)? } else { vec![0] };
        if !bounds.is_sorted() {
            return Err(self.fault("cat_boundaries", "doesn't ascend"));
        }
        let all: Vec<u32> = if sets > 0 { self.list("cat_threshold", bounds[sets] as usize)? } else { Vec::new() };
        let (mut starts, mut words) = (vec![0], Vec::new());
        for ends in bounds.windows(2) {
            let set = (0..).zip(&all[ends[0] as usize..ends[1] as usize]);
            words.extend(held_words(set.filter(|&(_, &word)| word != 0).map(|(place, &word)| (place, word)).collect()));
            starts.push(words.len() as u32);
        }
        Ok((starts, words))
    }

    fn tree(&self, columns: usize) -> Result<Tree> {
        let leaves = self.leaves("leaf", self.finite("leaf_value", self.count("num_leaves", 1)?)?)?;
        let formulas = self.formulas(leaves.len(), columns)?;
        let (count, sets) = (leaves.len() - 1, self.count("num_cat", 0)?);
        let shrinkage = if self.entries.contains_key("shrinkage") { self.list("shrinkage", 1)?[0] } else { 1.0 };
        if count == 0 {
            return Ok(Tree { shrinkage, formulas, ..Tree::of_leaf(leaves[0]) });
        }

        let (set_starts, set_words) = self.category_sets(sets)?;
        let (features, thresholds) = (self.list::<u32>("split_feature", count)?, self.list::<f64>("threshold", count)?);
        let kinds = self.optional::<u16>("decision_type", count)?;
        let children = [self.list::<i32>("left_child", count)?, self.list("right_child", count)?];
        let mut has_parent = vec![false; 2 * count + 1];
        let mut forks = Vec::new();
        for nth in 0..count {
            let fork = Fork::new(features[nth], thresholds[nth], kinds[nth], [children[0][nth], children[1][nth]]);
            self.check_column("split_feature", fork.column, columns)?;
            if fork.kind >= 12 {
                return Err(self.fault("decision_type", &format!("can't have {}", fork.kind)));
            }
            if fork.threshold.is_nan() || (fork.is_categorical() && !(0.0..sets as f64).contains(&fork.threshold)) {
                return Err(self.fault("threshold", &format!("can't have {} for split {nth}", fork.threshold)));
            }
            for (child, key) in fork.children.into_iter().zip(["left_child", "right_child"]) {
                let place = if child < 0 { count + !child as usize } else { child as usize };
                let is_later = child < 0 || (nth + 1..count).contains(&place);
                if !is_later || has_parent.get_mut(place).is_none_or(|has| std::mem::replace(has, true)) {
                    return Err(self.fault(key, &format!("leads from split {nth} to {child}, so this is no tree")));
                }
            }
            forks.push(fork);
        }
        let inner = self.leaves("internal", self.optional("internal_value", count)?)?;
        let gains = self.optional("split_gain", count)?;
        Ok(Tree { forks, gains, inner, leaves, formulas, set_starts, set_words, shrinkage })
    }

    fn classes(&self, trees: usize) -> Result<usize> {
        let (classes, key) = (self.count("num_class", 1)?, "num_tree_per_iteration");
        if !trees.is_multiple_of(classes) || classes > trees.max(BARE_CLASSES) {
            return Err(self.fault("num_class", &format!("is {classes}, and there are {trees} trees")));
        }
        if self.entries.contains_key(key) && self.count(key, 1)? != classes {
            return Err(self.fault(key, &format!("isn't num_class, which is {classes}")));
        }
        Ok(classes)
    }

    fn link(&self, classes: usize) -> Result<Link> {
        let Some(&(_, text)) = self.entries.get("objective") else { return Ok(Link::Identity) };
        let name = text.split(' ').next().unwrap_or_default();
        // This objective is known only by its link.
        let is_softplus = matches!(name, "cross_entropy_lambda" | "xentlambda");
        let loss = if is_softplus { Ok(Loss::CrossEntropy) } else { Loss::named(name) };
        let loss = loss.map_err(|_| self.fault("objective", &format!("{name:.40} isn't supported")))?;
        let stated = text.split(' ').find_map(|word| word.strip_prefix("num_class:"));
        let stated = if loss.is_multiclass() { stated.and_then(|word| word.parse().ok()) } else { Some(1) };
        if loss != Loss::Custom && stated != Some(classes) {
            return Err(self.fault("objective", &format!("doesn't agree with num_class, which is {classes}")));
        }
        let slope = text.split(' ').find_map(|word| word.strip_prefix("sigmoid:")).unwrap_or("1").parse::<f64>().ok();
        let slope = slope
            .filter(|&slope| slope > 0.0 && slope.is_finite())
            .ok_or_else(|| self.fault("objective", "needs a sigmoid above 0"))?;
        let has_roots = loss.takes_roots() && text.split(' ').any(|word| word == "sqrt");
        Ok(if is_softplus { Link::Softplus } else { loss.link(slope, has_roots) })
    }
}

impl Model {
    /// Refuses what is plainly something else by its first line, so that a large file of another kind needn't be read.
    pub fn check_start(text: &str) -> Result<()> {
        match text.trim_start_matches('\u{feff}').split(['\r', '\n']).next().map(str::trim) {
            Some("tree") => Ok(()),
            _ => Err(damaged(1, "a model starts with the word `tree`")),
        }
    }

    /// Reads a model that LightGBM or Smelta saved.
    pub fn from_text(text: &str) -> Result<Self> {
        Self::check_start(text)?;
        let mut lines = (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'))).skip(1);
        let (mut sections, mut last_line) = (vec![Section::new(1)], 1);
        loop {
            let Some((number, line)) = lines.next() else {
                return Err(damaged(last_line, "the model ends before `end of trees`, so it has been cut short"));
            };
            last_line = number;
            match line.split_once('=').unwrap_or((line, "")) {
                // Version 2 began without the first.
                ("end of trees" | "feature importances:", _) => break,
                ("Tree", _) => sections.push(Section::new(number)),
                ("average_output", _) if sections.len() > 1 => {
                    return Err(damaged(number, "a tree has average_output"));
                }
                ("", "") => {}
                (key, value) => {
                    let section = sections.last_mut().expect("there is the header");
                    if section.entries.insert(key, (number, value)).is_some() {
                        return Err(section.fault(key, "comes twice"));
                    }
                }
            }
        }

        let (header, trees) = sections.split_first().expect("there is the header");
        let (classes, columns) = (header.classes(trees.len())?, header.count("max_feature_idx", 0)? + 1);
        if header.entries.contains_key("tree_sizes") {
            header.list::<u64>("tree_sizes", trees.len())?;
        }
        let mut vocabulary = Vocabulary::default();
        vocabulary.label_column = header.optional("label_index", 1)?[0];
        let has_monotone = header.entries.contains_key("monotone_constraints");
        let mut model = Self {
            columns: Columns {
                count: columns,
                names: header.list("feature_names", columns)?.into(),
                vocabulary: vocabulary.into(),
            },
            summaries: Arc::new(
                header
                    .list("feature_infos", columns)?
                    .into_iter()
                    .enumerate()
                    .filter(|(_, text)| text != "none")
                    .collect(),
            ),
            monotone: if has_monotone { header.list("monotone_constraints", columns)? } else { Vec::new() },
            trees: trees.iter().map(|tree| tree.tree(columns).map(Arc::new)).collect::<Result<_>>()?,
            objective: header.entries.get("objective").map(|entry| entry.1.into()),
            link: header.link(classes)?,
            is_averaged: header.entries.contains_key("average_output"),
            parameters: Vec::new(),
            parser: String::new(),
            classes,
        };
        model.read_trailer(&lines.collect::<Vec<_>>())?;
        Ok(model)
    }
}
