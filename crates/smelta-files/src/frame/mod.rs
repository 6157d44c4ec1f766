//! The frames of pandas, Polars and Arrow, read by the rules for files.
//!
//! A column that isn't plain numbers comes as its distinct values, and gets a number for each. So the work here doesn't
//! grow with the rows, and the frame's library does the rest.

mod learn;
mod order;
mod places;

use std::collections::BTreeMap;

use smelta_boost::model::{Category, Form};
use smelta_boost::params::Config;
use smelta_core::{Error, Result, bail, error};

pub use self::learn::Layout;
use crate::Notes;
use crate::columns::codes::{Codes, warn_of_unseen};
use crate::columns::key::Key;
use crate::columns::known::{Known, real_names};
use crate::text::spelling::{Meaning, Spelling};
use crate::text::{number, quoted, tidy};

/// What a column's type says of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Plain numbers, where training [may have had categories](Reader::may_be_coded).
    Numbers,
    /// Strings, which may turn out to be numbers.
    Text,
    /// Categories whose codes mean nothing.
    Loose,
    /// Categories in the order of their codes.
    Declared,
    /// The same, and that order counts.
    Ordered,
}

/// A column's distinct values, with `None` for a missing one, and the cells that have each.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Column {
    pub kind: Kind,
    pub values: Vec<Option<Category>>,
    pub counts: Vec<usize>,
}

/// Each feature's name, and its column unless that is plain numbers or isn't read.
pub type Frame = [(String, Option<Column>)];

/// Reads one frame, to train on or like one that was trained on.
pub struct Reader {
    known: Option<Known>,
    is_training: bool,
    spelling: Spelling,
    /// By feature, once they have been settled.
    codes: Option<BTreeMap<usize, Codes>>,
}

impl Column {
    /// The values that aren't missing, each with its cells.
    fn present(&self) -> impl Iterator<Item = (&Category, usize)> {
        self.values.iter().zip(&self.counts).filter_map(|(value, &cells)| Some((value.as_ref()?, cells)))
    }

    fn categories(&self) -> Vec<Category> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.present().map(|(value, _)| value).filter(|&value| seen.insert(value)).cloned().collect()
    }
}

/// A column in a message.
fn describe(name: &str) -> String {
    format!("column '{name:.60}'")
}

impl Reader {
    /// For training, which continues a model if one is `known`, or else for rows like the `known` ones.
    pub fn new(config: &Config, known: Option<Known>, is_training: bool) -> Result<Self> {
        let spelling = Spelling::new(&known.as_ref().map_or_else(|| config.clone(), |known| known.completed(config)))?;
        Ok(Self { known, is_training, spelling, codes: None })
    }

    /// Those among `missing_values`, for the columns that are plain numbers.
    pub fn missing_numbers(&self) -> &[f64] {
        &self.spelling.missing_numbers
    }

    /// Whether a feature may have categories, so that even plain numbers must come as a [`Column`].
    pub fn may_be_coded(&self, feature: usize) -> bool {
        match (&self.codes, &self.known) {
            (Some(codes), _) => codes.contains_key(&feature),
            (None, Some(known)) if known.columns.vocabulary.lists().is_some_and(|lists| !lists.is_empty()) => {
                known.columns.vocabulary.coded_columns().unwrap_or(&known.categorical).contains(&feature)
            }
            _ => false,
        }
    }

    /// For each [`Column`], the number that stands for each of its values.
    pub fn numbers(&mut self, frame: &Frame, notes: &mut Notes) -> Result<Vec<Option<Vec<f64>>>> {
        if self.codes.is_none() {
            let codes = self.known_codes(frame)?;
            self.learn_spelling(frame, &|feature| !codes.contains_key(&feature));
            self.codes = Some(codes);
        }
        let read = |(feature, (name, column)): (usize, &(String, Option<Column>))| {
            let Some(column) = column else { return Ok(None) };
            let numbers = match self.codes.as_ref().and_then(|codes| codes.get(&feature)) {
                Some(codes) => self.as_codes(name, column, codes, notes),
                None => self.as_numbers(name, column),
            };
            numbers.map(Some).or_else(|cause| {
                if self.known.as_ref().is_none_or(|known| known.is_used(feature)) {
                    return Err(cause);
                } else if self.is_training {
                    notes.warn(format!("{} is left out, as in the model that training continues", describe(name)));
                }
                Ok(Some(vec![f64::NAN; column.values.len()]))
            })
        };
        frame.iter().enumerate().map(read).collect()
    }

    /// Settles the decimal mark, from the columns of text that may be read as numbers.
    fn learn_spelling(&mut self, frame: &Frame, is_read: &dyn Fn(usize) -> bool) {
        let columns = frame.iter().enumerate().filter(|&(feature, _)| is_read(feature));
        let columns = columns.filter_map(|(_, (_, column))| column.as_ref().filter(|column| column.kind == Kind::Text));
        let values = columns.flat_map(Column::present).filter(|(value, _)| value.form == Form::Text);
        self.spelling.weigh(values.map(|(value, _)| ((), tidy(&value.text))));
    }

    fn meaning(&self, value: &Category) -> Meaning {
        match value.form {
            Form::Text => self.spelling.meaning(&tidy(&value.text)),
            _ => match number::grouped(&value.text, b'.').or_else(|| number::named(&value.text)) {
                Some(number) if self.missing_numbers().contains(&number) => Meaning::Missing,
                number => number.map_or(Meaning::Word, Meaning::Number),
            },
        }
    }

    /// The categories that training had.
    fn known_codes(&self, frame: &Frame) -> Result<BTreeMap<usize, Codes>> {
        let Some(known) = &self.known else { return Ok(BTreeMap::new()) };
        let Some(lists) = known.columns.vocabulary.lists() else { return own_codes(frame, known) };
        let is = |feature: usize, test: &dyn Fn(&Column) -> bool| {
            frame.get(feature).and_then(|(_, column)| column.as_ref()).is_some_and(test)
        };
        let has_categories = |feature| is(feature, &|column| !matches!(column.kind, Kind::Numbers | Kind::Text));
        let has_words = |feature| {
            has_categories(feature)
                || is(feature, &|column| column.present().any(|(value, _)| self.meaning(value) == Meaning::Word))
        };
        let was_categorical = |feature| has_words(feature) || known.categorical.contains(&feature);
        let is_no_number = |feature| is(feature, &|column| column.kind != Kind::Numbers);
        let Some(features) = known.coded_features(&[&has_categories, &has_words, &is_no_number, &was_categorical])
        else {
            let found = frame.iter().enumerate().filter(|&(feature, _)| has_words(feature));
            let found: Vec<_> = found.map(|(_, (name, _))| format!("'{name:.60}'")).collect();
            let (lists, found) = (lists.len(), if found.is_empty() { "none".into() } else { found.join(", ") });
            bail!(InvalidArgument, "boost: training had {lists} columns of categories, and the frame has {found}");
        };
        Ok(features.into_iter().zip(lists.iter().cloned().map(Codes::new)).collect())
    }

    fn as_numbers(&self, name: &str, column: &Column) -> Result<Vec<f64>> {
        if !matches!(column.kind, Kind::Numbers | Kind::Text) {
            bail!(InvalidArgument, "boost: {} has categories, and had numbers in training", describe(name));
        }
        let number = |value: &Option<Category>| match value.as_ref().map(|value| (value, self.meaning(value))) {
            Some((_, Meaning::Number(number))) => Ok(number),
            Some((value, Meaning::Word)) => Err(self.stray_word(name, &tidy(&value.text))),
            _ => Ok(f64::NAN),
        };
        column.values.iter().map(number).collect()
    }

    /// The error for a word where a number belongs.
    fn stray_word(&self, name: &str, text: &str) -> Error {
        let remedy = self.known.is_none().then(|| "list the column in categorical_feature if it is text".into());
        let remedies = [Spelling::remedy_of_missing(text)].into_iter().chain(remedy);
        error!(Format, "boost: {}: {}", describe(name), self.spelling.objection(text, remedies))
    }

    fn as_codes(&self, name: &str, column: &Column, codes: &Codes, notes: &mut Notes) -> Result<Vec<f64>> {
        let mut unseen = None::<(&Category, usize)>;
        let mut numbers = vec![f64::NAN; column.values.len()];
        for ((value, &cells), number) in column.values.iter().zip(&column.counts).zip(&mut numbers) {
            let Some(value) = value else { continue };
            let code = match (column.kind, value.form) {
                (Kind::Text, Form::Text) => codes.find_text(&value.text, &self.spelling),
                (Kind::Text | Kind::Numbers, _) => {
                    codes.find_value(value).ok_or_else(|| self.meaning(value) == Meaning::Missing)
                }
                _ => codes.find_value(value).ok_or(false),
            };
            match code {
                Ok(code) => *number = code.into(),
                Err(false) if cells > 0 => unseen.get_or_insert((value, 0)).1 += cells,
                Err(_) => {}
            }
        }
        let Some((first, cells)) = unseen else { return Ok(numbers) };
        let is_code = |(value, _)| matches!(self.meaning(value), Meaning::Number(number) if codes.is_code(number));
        if column.kind == Kind::Numbers && (!codes.has_numbers() || column.present().all(is_code)) {
            bail!(
                InvalidArgument,
                "boost: {} has numbers, and had categories in training, of which {} is none: make it a category",
                describe(name),
                first.text
            );
        }
        warn_of_unseen(&describe(name), cells, &first.text, notes);
        Ok(numbers)
    }
}

/// Training had codes and no record of their meaning, so as in LightGBM the frame's own are trusted.
fn own_codes(frame: &Frame, known: &Known) -> Result<BTreeMap<usize, Codes>> {
    let mut codes = BTreeMap::new();
    for (feature, (name, column)) in frame.iter().enumerate() {
        let Some(column) = column.as_ref().filter(|column| matches!(column.kind, Kind::Declared | Kind::Ordered))
        else {
            continue;
        };
        let categories = column.categories();
        let keys = || categories.iter().map(|category| Key::of(&category.text));
        // A model with names may come from a file, which had the numbers themselves.
        if keys().all(|key| key.is_number())
            && !keys().eq((0..categories.len() as i128).map(Key::Whole))
            && !real_names(&known.columns).is_empty()
        {
            bail!(
                InvalidArgument,
                "boost: {} has categories that are numbers, such as {}, and the model doesn't say whether it had those or their codes: give it the ones it had, as plain numbers",
                describe(name),
                quoted(&categories[0].text)
            );
        }
        codes.insert(feature, Codes::new(categories));
    }
    Ok(codes)
}
