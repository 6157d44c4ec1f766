//! A model for other codes of the same categories, as when training goes on with a new one among ordered ones.

use std::collections::HashMap;
use std::sync::Arc;

use smelta_core::{Result, bail};

use super::{Fork, Missing, Model, Tree, Vocabulary};

impl Model {
    /// The model that gives the same for each of its categories under its code in `vocabulary`. Columns whose lists
    /// don't take in the model's own are left as they are.
    pub fn recoded(self: &Arc<Self>, vocabulary: &Arc<Vocabulary>) -> Result<Arc<Self>> {
        let [old, new] = [&self.columns.vocabulary, vocabulary].map(|each| each.lists().unwrap_or_default());
        let mut moves = HashMap::new();
        for ((&column, old), new) in vocabulary.coded_columns().unwrap_or_default().iter().zip(old).zip(new) {
            if !new.starts_with(old) {
                let codes: HashMap<_, u32> = new.iter().zip(0..).collect();
                let moved: Option<Vec<_>> = old.iter().map(|category| codes.get(category).copied()).collect();
                moves.extend(moved.filter(|codes| codes.is_sorted()).map(|codes| (column as u32, codes)));
            }
        }
        if moves.is_empty() {
            return Ok(self.clone());
        }
        let trees = self.trees.iter().map(|tree| tree.recoded(&moves).map(Arc::new)).collect::<Result<_>>()?;
        let mut model = Self { trees, ..Self::clone(self) };
        model.columns.vocabulary = vocabulary.clone();
        Ok(Arc::new(model))
    }
}

impl Tree {
    /// `moves` has some columns' new code for each old one. They ascend.
    fn recoded(&self, moves: &HashMap<u32, Vec<u32>>) -> Result<Self> {
        let refuse = |column: u32, model: &str| {
            bail!(
                InvalidArgument,
                "boost: column {column} has a new category among its ordered ones, for which {model} can't make room: train anew, with all of them"
            )
        };
        let mut terms = self.formulas.iter().flat_map(|formula| &formula.terms);
        if let Some(&(column, _)) = terms.find(|(column, _)| moves.contains_key(column)) {
            return refuse(column, "a model of linear trees");
        }
        let mut tree = Self { forks: Vec::new(), set_starts: vec![0], set_words: Vec::new(), ..self.clone() };
        for fork in &self.forks {
            let threshold = match moves.get(&fork.column) {
                codes if fork.is_categorical() => tree.add_categories(
                    self.categories(fork)
                        .filter_map(|old| codes.map_or(Some(old as u32), |codes| codes.get(old).copied())),
                ),
                Some(codes) if fork.kind >> 2 == Missing::Zero as u16 && codes[0] != 0 => {
                    return refuse(fork.column, "a model with zero_as_missing");
                }
                // The last code that goes left moves, and the threshold with it.
                Some(codes) if fork.threshold >= 0.0 => {
                    let last = (fork.threshold as usize).min(codes.len() - 1);
                    fork.threshold + f64::from(codes[last] - last as u32)
                }
                _ => fork.threshold,
            };
            tree.forks.push(Fork::new(fork.column, threshold, fork.kind, fork.children));
        }
        Ok(tree)
    }
}
