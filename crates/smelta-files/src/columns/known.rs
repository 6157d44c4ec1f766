//! What is known of the table that a model was trained on.

use std::collections::HashSet;
use std::sync::Arc;

use smelta_boost::data::Schema;
use smelta_boost::model::{Columns, Model};
use smelta_boost::params::Config;

use super::names::find_names;

/// Training's columns, for reading other rows in the same way.
pub struct Known {
    pub(crate) columns: Columns,
    /// The features that were categorical.
    pub(crate) categorical: Vec<usize>,
    schema: Option<Arc<Schema>>,
    in_trees: HashSet<usize>,
}

impl Known {
    /// For prediction, or for training that continues it.
    pub fn of_model(model: &Model) -> Self {
        let (categorical, in_trees) = (model.categorical_columns(), model.used_columns());
        Self { columns: model.columns.clone(), categorical, schema: None, in_trees }
    }

    /// For a validation set, which a `base` model may have to predict too.
    pub fn of_bins(schema: &Arc<Schema>, columns: &Columns, base: Option<&Model>) -> Self {
        let in_trees = base.map(Model::used_columns).unwrap_or_default();
        Self { columns: columns.clone(), categorical: Vec::new(), schema: Some(schema.clone()), in_trees }
    }

    /// Those parameters, with training's `missing_values` unless they have their own.
    pub(crate) fn completed(&self, config: &Config) -> Config {
        let mut config = config.clone();
        if config.missing_values.is_empty() {
            config.missing_values.clone_from(&self.columns.vocabulary.missing_values);
        }
        config
    }

    /// Whether a feature can bear on a prediction. One that was ignored or constant can't, and so needn't be read.
    pub(crate) fn is_used(&self, feature: usize) -> bool {
        self.schema.as_ref().is_some_and(|schema| schema.bins_of(feature) > 0) || self.in_trees.contains(&feature)
    }

    /// Each feature's place in a header, if its name is there once.
    pub(crate) fn find_in(&self, header: &[String]) -> Vec<Option<usize>> {
        let names: Vec<_> = self.columns.names().collect();
        let mut places = find_names(header, &names);
        // A column that had no name in training was given one. pandas gives it another.
        let is_nameless = |&place: &usize| {
            header.get(place).is_some_and(|name| name.is_empty() || *name == format!("Unnamed: {place}"))
        };
        for (feature, place) in places.iter_mut().enumerate().filter(|(_, place)| place.is_none()) {
            if names[feature] == format!("Column_{feature}") {
                let is_past_label = header.len() > names.len() && feature >= self.columns.vocabulary.label_column;
                *place = Some(feature + usize::from(is_past_label)).filter(is_nameless);
            }
        }
        places
    }

    /// The features that have lists of categories, in the lists' order.
    ///
    /// LightGBM keeps the lists, but not which features they are for. So they are taken to be the first set among the
    /// `guesses` that has one feature for each.
    pub(crate) fn coded_features(&self, guesses: &[&dyn Fn(usize) -> bool]) -> Option<Vec<usize>> {
        let (vocabulary, features) = (&self.columns.vocabulary, 0..self.columns.count);
        match (vocabulary.coded_columns(), vocabulary.lists().unwrap_or_default().len()) {
            (Some(features), _) => Some(features.into()),
            (None, 0) => Some(Vec::new()),
            (None, lists) => guesses
                .iter()
                .map(|guess| features.clone().filter(|&feature| guess(feature)).collect::<Vec<_>>())
                .find(|features| features.len() == lists),
        }
    }
}

/// The columns' names, or nothing if they were only numbered.
pub(crate) fn real_names(columns: &Columns) -> Vec<String> {
    let is_named =
        columns.has_names() && columns.names().enumerate().any(|(nth, name)| name != format!("Column_{nth}"));
    if is_named { columns.names().collect() } else { Vec::new() }
}
