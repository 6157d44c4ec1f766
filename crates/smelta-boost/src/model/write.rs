//! Writing version 4 of LightGBM's text format.

use std::cmp::Reverse;
use std::fmt::{Display, Write};

use super::{Importance, Leaf, Model, Tree};

/// The shortest text that gives the number back.
pub fn number(value: f64) -> String {
    if value == 0.0 || (1e-5..1e17).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

/// Six digits, for what no prediction depends on.
fn brief(value: f64) -> String {
    number(format!("{value:.5e}").parse().unwrap_or(value))
}

fn line<T: Display>(text: &mut String, key: &str, items: impl IntoIterator<Item = T>) {
    *text += key;
    *text += "=";
    for (nth, item) in items.into_iter().enumerate() {
        _ = write!(text, "{}{item}", if nth == 0 { "" } else { " " });
    }
    *text += "\n";
}

impl Model {
    /// The model as LightGBM would save it, with the columns' importance by that measure.
    pub fn to_text(&self, measure: Importance) -> String {
        let (classes, last_column) = (self.classes, self.columns.count - 1);
        let mut text = format!("tree\nversion=v4\nnum_class={classes}\nnum_tree_per_iteration={classes}\n");
        _ = writeln!(text, "label_index={}\nmax_feature_idx={last_column}", self.columns.vocabulary.label_column);
        if self.objective.is_some() {
            line(&mut text, "objective", &self.objective);
        }
        if self.is_averaged {
            text += "average_output\n";
        }
        line(&mut text, "feature_names", self.columns.names());
        if !self.monotone.is_empty() {
            line(&mut text, "monotone_constraints", &self.monotone);
        }
        line(
            &mut text,
            "feature_infos",
            (0..=last_column).map(|column| self.summaries.get(&column).map_or("none", String::as_str)),
        );
        let trees: Vec<_> = self.trees.iter().enumerate().map(|(nth, tree)| tree.to_text(nth)).collect();
        line(&mut text, "tree_sizes", trees.iter().map(String::len));
        text += "\n";
        text.extend(trees);
        _ = write!(text, "end of trees\n\n{}", self.importance_text(measure));
        if !self.parameters.is_empty() {
            text += "\nparameters:\n";
            self.parameters.iter().for_each(|(name, value)| _ = writeln!(text, "[{name}: {value}]"));
            text += "\nend of parameters\n";
        }
        if !self.parser.is_empty() {
            _ = write!(text, "\nparser:\n{}\nend of parser\n", self.parser);
        }
        text + &self.columns.vocabulary.to_text(&self.columns)
    }

    /// Gains count as they are written, so that a model that has been read back gives the same text.
    pub(super) fn importance_text(&self, measure: Importance) -> String {
        let totals = match measure {
            Importance::Gain => self.total_gains(|gain| brief(gain.into()).parse::<f32>().unwrap_or(gain).into()),
            Importance::Split => self.importance(measure),
        };
        let totals = totals.into_iter().map(|total| total as u64);
        let mut used: Vec<_> = self.columns.names().zip(totals).filter(|&(_, total)| total > 0).collect();
        used.sort_by_key(|&(_, total)| Reverse(total));
        used.iter().fold("feature_importances:\n".into(), |text, (name, total)| text + &format!("{name}={total}\n"))
    }
}

impl Tree {
    fn write_category_sets(&self, text: &mut String) {
        let ends = self.written_words().scan(0, |end, words| {
            *end += words;
            Some(*end)
        });
        line(text, "cat_boundaries", [0].into_iter().chain(ends));
        *text += "cat_threshold=";
        for set in 0..self.set_starts.len() - 1 {
            let mut next = 0;
            for &[place, word] in self.words(set) {
                _ = write!(text, "{}{word} ", "0 ".repeat((place - next) as usize));
                next = place + 1;
            }
        }
        text.truncate(text.trim_end().len());
        *text += "\n";
    }

    pub(crate) fn to_text(&self, nth: usize) -> String {
        let (forks, sets) = (|| self.forks.iter(), self.set_starts.len() - 1);
        let mut text = format!("Tree={nth}\nnum_leaves={}\nnum_cat={sets}\n", self.leaves.len());
        line(&mut text, "split_feature", forks().map(|fork| fork.column));
        line(&mut text, "split_gain", self.gains.iter().map(|&gain| brief(gain.into())));
        line(&mut text, "threshold", forks().map(|fork| number(fork.threshold)));
        line(&mut text, "decision_type", forks().map(|fork| fork.kind));
        line(&mut text, "left_child", forks().map(|fork| fork.children[0]));
        line(&mut text, "right_child", forks().map(|fork| fork.children[1]));
        let mut describe = |kind: &str, leaves: &[Leaf], show: fn(f64) -> String| {
            line(&mut text, &format!("{kind}_value"), leaves.iter().map(|leaf| show(leaf.value)));
            let weights = if self.forks.is_empty() && self.formulas.is_empty() { &[] } else { leaves };
            line(&mut text, &format!("{kind}_weight"), weights.iter().map(|leaf| show(leaf.weight)));
            line(&mut text, &format!("{kind}_count"), leaves.iter().map(|leaf| leaf.rows));
        };
        describe("leaf", &self.leaves, number);
        describe("internal", &self.inner, brief);
        if sets > 0 {
            self.write_category_sets(&mut text);
        }
        line(&mut text, "is_linear", [u8::from(!self.formulas.is_empty())]);
        if !self.formulas.is_empty() {
            let terms = || self.formulas.iter().flat_map(|formula| &formula.terms);
            line(&mut text, "leaf_const", self.formulas.iter().map(|formula| number(formula.constant)));
            line(&mut text, "num_features", self.formulas.iter().map(|formula| formula.terms.len()));
            line(&mut text, "leaf_features", terms().map(|term| term.0));
            line(&mut text, "leaf_coeff", terms().map(|term| number(term.1)));
        }
        text + &format!("shrinkage={}\n\n\n", brief(self.shrinkage))
    }
}
