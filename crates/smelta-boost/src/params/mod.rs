//! LightGBM's parameters: their names, aliases, defaults and limits.

#[cfg(test)]
mod manual;
mod table;
mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

use smelta_core::{Result, bail};

pub use self::table::{Config, Role};
use self::table::{Parameter, SUPPORTED, UNSUPPORTED};
use self::value::Value;
pub use self::value::{ColumnList, Text};
use crate::exact::EPSILON;
use crate::objective::Loss;
use crate::random::Random;

/// The main name and the role for each key.
static KEYS: LazyLock<HashMap<&str, (&str, Role)>> = LazyLock::new(|| {
    let supported = SUPPORTED.iter().map(|each| (each.aliases, (each.name, each.role)));
    let all = supported.chain(UNSUPPORTED.iter().map(|&(name, aliases, ..)| (aliases, (name, Role::Unsupported))));
    all.flat_map(|(aliases, entry)| aliases.split_whitespace().chain([entry.0]).map(move |key| (key, entry))).collect()
});

/// The main name of the parameter that a key stands for.
pub fn main_name(key: &str) -> Option<&'static str> {
    KEYS.get(key).map(|&(name, _)| name)
}

/// What that parameter bears on.
pub fn role(key: &str) -> Option<Role> {
    KEYS.get(key).map(|&(_, role)| role)
}

/// Where a key stands among a parameter's: the main name wins, then the shortest alias, then the first in the alphabet.
pub fn precedence(key: &str) -> impl Ord {
    (main_name(key) != Some(key), key.len(), key)
}

impl Config {
    /// Reads keys and values. It also gives warnings about those that it passed over.
    pub fn new(pairs: &[(String, String)]) -> Result<(Self, Vec<String>)> {
        let mut pairs: Vec<_> = pairs.iter().map(|(key, text)| (key.trim(), text.trim())).collect();
        // An empty value leaves the default. An empty list of categorical columns still has to agree with a dataset's.
        pairs.retain(|&(key, text)| !text.is_empty() || main_name(key) == Some("categorical_feature"));
        pairs.sort_by_key(|&(key, _)| precedence(key));
        let (mut chosen, mut warnings) = (HashMap::new(), Vec::new());
        for (key, text) in pairs {
            let Some(name) = main_name(key) else {
                let hint = nearest_key(key).map(|near| format!("; did you mean {near}?")).unwrap_or_default();
                warnings.push(format!("unknown parameter {key:?}{hint}"));
                continue;
            };
            let &mut (winner, value) = chosen.entry(name).or_insert((key, text));
            if value != text {
                warnings.push(format!("{key}={text} is passed over for {winner}={value}"));
            }
        }
        // Only a file's header can turn names into numbers.
        let listed = chosen.get("categorical_feature").and_then(|(_, text)| ColumnList::parse(text));
        let names = if let Some(ColumnList::Names(names)) = listed { names } else { Vec::new() };
        chosen.retain(|&name, _| name != "categorical_feature" || names.is_empty());
        let mut config = Self { categorical_names: names, ..Self::read(&|name| chosen.get(name).copied())? };
        config.settle()?;
        for (name, _, default, has_effect) in UNSUPPORTED {
            let is_changed = |text: &str| !text.split(',').all(|item| is_same(item.trim(), default));
            if let Some((key, text)) = chosen.get(name).filter(|(_, text)| is_changed(text) && has_effect(&config)) {
                let main = if key == name { String::new() } else { format!(" ({name})") };
                bail!(InvalidArgument, "boost: the parameter {key}{main} isn't supported, and is set to {text:?}");
            }
        }
        Ok((config, warnings))
    }

    /// Whether a parameter was given, under any of its keys.
    pub fn has(&self, main_name: &str) -> bool {
        self.given.contains(&main_name)
    }

    /// The main names of those with a role that have been set to other than their defaults.
    pub fn changed(&self, role: Role) -> impl Iterator<Item = &'static str> {
        let given =
            SUPPORTED.iter().zip(self.texts()).filter(move |(each, _)| each.role == role && self.has(each.name));
        given.filter(|(each, text)| !is_same(text, each.default)).map(|(each, _)| each.name)
    }

    /// `categorical_feature` as it was given.
    pub fn categorical_list(&self) -> ColumnList {
        match &self.categorical_names[..] {
            [] => ColumnList::Numbers(self.categorical_feature.clone()),
            names => ColumnList::Names(names.into()),
        }
    }

    /// Sets the categorical features of a file: those that were listed, and those of text.
    pub fn set_categorical(&mut self, listed: &[usize], of_text: &[usize]) {
        let numbers = |features: &[usize]| features.iter().map(|&feature| feature as i32).collect();
        (self.categorical_feature, self.text_features) = (numbers(listed), numbers(of_text));
        self.add_categorical(&self.text_features.clone());
    }

    fn add_categorical(&mut self, features: &[i32]) {
        self.categorical_feature.extend(features);
        self.categorical_feature.sort_unstable();
        self.categorical_feature.dedup();
    }

    /// For labels with those texts, if any, sets the objective and `num_class` unless they were given.
    pub fn suit_classes(&mut self, classes: &[String]) -> Result<()> {
        let Some(first) = classes.first() else { return Ok(()) };
        let count = classes.len();
        if !self.has("objective") {
            self.objective = if count > 2 || self.num_class > 1 { "multiclass" } else { "binary" }.into();
            self.metric =
                if self.has("metric") { std::mem::take(&mut self.metric) } else { vec![self.objective.clone()] };
        }
        let loss = Loss::named(&self.objective)?;
        if loss.is_multiclass() && !self.has("num_class") {
            self.num_class = count as i32;
        }
        let suits =
            if loss.is_multiclass() { self.num_class as usize == count } else { loss == Loss::Binary && count == 2 };
        if !suits && loss != Loss::Custom || count == 1 {
            let (objective, given) = (&self.objective, self.num_class);
            bail!(
                InvalidArgument,
                "boost: the labels are {count} different texts, such as {first:?}, which objective={objective} with num_class={given} can't learn: leave both out, or set label_column"
            );
        }
        Ok(())
    }

    /// Applies the rules that tie parameters together.
    fn settle(&mut self) -> Result<()> {
        self.objective = Loss::named(&self.objective)?.name().into();
        if self.metric.is_empty() {
            self.metric = vec![self.objective.clone()];
        }
        match self.boosting.as_str() {
            "gbdt" | "gbrt" => {}
            "goss" => self.data_sample_strategy = "goss".into(),
            other => bail!(InvalidArgument, "boost: boosting={other} isn't supported: use gbdt or goss"),
        }
        self.boosting = "gbdt".into();
        if !["serial", "feature", "data", "voting"].contains(&self.tree_learner.trim_end_matches("_parallel")) {
            bail!(
                InvalidArgument,
                "boost: tree_learner must be serial, feature, data or voting, not {:?}",
                self.tree_learner
            );
        }
        match self.data_sample_strategy.as_str() {
            "bagging" => {}
            "goss" if self.bagging_freq > 0 && self.bagging_fraction < 1.0 => {
                bail!(InvalidArgument, "boost: GOSS can't be used with bagging_fraction and bagging_freq");
            }
            "goss" if self.top_rate == 0.0 || self.other_rate == 0.0 || self.top_rate + self.other_rate > 1.0 => {
                bail!(InvalidArgument, "boost: top_rate and other_rate must be above 0, and at most 1 together");
            }
            "goss" => {}
            other => bail!(InvalidArgument, "boost: data_sample_strategy must be bagging or goss, not {other:?}"),
        }
        if self.has("seed") {
            let mut random = Random::new(self.seed);
            let [data, bagging, _drop, features, objective] = [(); 5].map(|()| (random.short() % 32767) as i32);
            for (name, seed, drawn) in [
                ("data_random_seed", &mut self.data_random_seed, data),
                ("bagging_seed", &mut self.bagging_seed, bagging),
                ("feature_fraction_seed", &mut self.feature_fraction_seed, features),
                ("objective_seed", &mut self.objective_seed, objective),
            ] {
                if !self.given.contains(&name) {
                    *seed = drawn;
                }
            }
        }
        if (1..5).contains(&self.max_depth) && !self.has("num_leaves") {
            self.num_leaves = 1 << self.max_depth;
        }
        if self.path_smooth > EPSILON {
            self.min_data_in_leaf = self.min_data_in_leaf.max(2);
        }
        if self.min_sum_hessian_in_leaf <= EPSILON {
            self.min_data_in_leaf = self.min_data_in_leaf.max(1);
        }
        self.eval_at.sort_unstable();
        self.add_categorical(&[]);
        Ok(())
    }

    /// Refuses what would have given other bins than those made with `binned`.
    pub(crate) fn check_same_bins(&self, binned: &Self) -> Result<()> {
        let mut own = self.clone();
        own.add_categorical(&binned.text_features);
        for (&Parameter { name, role, .. }, (now, then)) in
            SUPPORTED.iter().zip(own.texts().into_iter().zip(binned.texts()))
        {
            if role == Role::Bins && self.has(name) && now != then {
                bail!(InvalidArgument, "boost: {name} is {now}, but the dataset has been binned with {name}={then}");
            }
        }
        Ok(())
    }

    /// The names and values that a model records. Those of the bins are `binned`'s.
    pub(crate) fn record(&self, binned: &Self) -> Vec<(String, String)> {
        let values = SUPPORTED.iter().zip(self.texts().into_iter().zip(binned.texts()));
        let recorded = values.filter_map(|(&Parameter { name, role, .. }, (own, binned))| match role {
            Role::Trees => Some((name.into(), own)),
            Role::Bins => Some((name.into(), binned)),
            _ => None,
        });
        recorded.collect()
    }

    /// Refuses a list that should have an entry for each of the table's columns, or none.
    pub(crate) fn check_per_column(name: &str, entries: usize, columns: usize) -> Result<()> {
        if entries != 0 && entries != columns {
            bail!(InvalidArgument, "boost: {name} has {entries} entries, and the data has {columns} columns");
        }
        Ok(())
    }

    /// Refuses a list of columns that has one past the table's.
    pub(crate) fn check_columns(name: &str, listed: &[i32], columns: usize) -> Result<()> {
        if let Some(column) = listed.iter().find(|&&column| column as usize >= columns) {
            bail!(InvalidArgument, "boost: {name} has column {column}, and the data has {columns} columns");
        }
        Ok(())
    }
}

fn is_same(text: &str, default: &str) -> bool {
    match (f64::parse(default), bool::parse(default)) {
        (Some(number), _) => f64::parse(text) == Some(number),
        (_, Some(flag)) => bool::parse(text) == Some(flag),
        _ => text.eq_ignore_ascii_case(default),
    }
}

/// The known key that is fewest edits away, if that is few.
fn nearest_key(key: &str) -> Option<&'static str> {
    let key = key.get(..64).unwrap_or(key).to_ascii_lowercase();
    let distance = |known: &str| {
        let mut costs: Vec<_> = (0..=known.len()).collect();
        for letter in key.bytes() {
            let mut diagonal = costs[0];
            costs[0] += 1;
            for (nth, other) in known.bytes().enumerate() {
                let cost = (diagonal + usize::from(letter != other)).min(costs[nth] + 1).min(costs[nth + 1] + 1);
                diagonal = std::mem::replace(&mut costs[nth + 1], cost);
            }
        }
        costs[known.len()]
    };
    let (edits, known) = KEYS.keys().map(|&known| (distance(known), known)).min()?;
    (edits <= key.len() / 4).then_some(known)
}
