//! Finding the categories of a frame to train on.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smelta_boost::model::{Category, Form, Vocabulary};
use smelta_core::{Result, bail};

use super::{Column, Frame, Kind, Reader, describe, order};
use crate::Notes;
use crate::columns::codes::Codes;
use crate::columns::key::Key;
use crate::columns::tally::Tally;
use crate::text::spelling::Meaning;
use crate::text::{quoted, tidy};

/// The features that training found to be categorical. Ordered categories count as numbers.
#[derive(Default)]
pub struct Layout {
    /// Those that are by default.
    pub unordered: Vec<usize>,
    /// Those of them that always are.
    pub text: Vec<usize>,
}

impl Reader {
    /// Settles the codes, from each rank's part of the frame. Text in a `categorical` feature is never taken for numbers.
    ///
    /// The categories of a model that is continued keep their order. New ones follow them, unless they are ordered.
    pub fn learn(&mut self, parts: Vec<Box<Frame>>, categorical: &[usize], notes: &mut Notes) -> Result<Layout> {
        let frame = pooled(parts)?;
        let (mut codes, mut layout) = (self.known_codes(&frame)?, Layout::default());
        self.learn_spelling(&frame, &|feature| !codes.contains_key(&feature) && !categorical.contains(&feature));
        for (feature, (name, column)) in frame.iter().enumerate() {
            let Some(column) = column.as_ref().filter(|_| self.known.is_none() || codes.contains_key(&feature)) else {
                continue;
            };
            let is_declared = self.known.is_some() || categorical.contains(&feature);
            let earlier = codes.remove(&feature).unwrap_or_default();
            let all = match column.kind {
                Kind::Numbers => earlier,
                Kind::Text => {
                    let Some(all) = self.with_texts(earlier, name, column, is_declared, notes)? else { continue };
                    layout.text.push(feature);
                    all
                }
                _ => with_categories(earlier, name, column)?,
            };
            let was_categorical = self.known.as_ref().is_some_and(|known| known.categorical.contains(&feature));
            if column.kind != Kind::Ordered && (column.kind != Kind::Numbers || was_categorical) {
                layout.unordered.push(feature);
            }
            codes.insert(feature, all);
        }
        self.codes = Some(codes);
        Ok(layout)
    }

    /// What has been learnt, for a model to keep. That there are no categories is recorded only if it `is_always`.
    pub fn vocabulary(&self, is_always: bool) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        vocabulary.missing_values.clone_from(&self.spelling.missing_words);
        if let Some(codes) = self.codes.as_ref().filter(|codes| is_always || !codes.is_empty()) {
            vocabulary.set_categories(codes.iter().map(|(&feature, codes)| (feature, codes.categories.clone())));
        }
        vocabulary
    }

    /// The codes with a column's texts, unless those are numbers.
    fn with_texts(
        &self,
        earlier: Codes,
        name: &str,
        column: &Column,
        is_declared: bool,
        notes: &mut Notes,
    ) -> Result<Option<Codes>> {
        let (mut tally, described) = (Tally::default(), describe(name));
        if !is_declared && column.present().all(|(value, _)| self.meaning(value) != Meaning::Word) {
            return Ok(None);
        }
        // LightGBM matches a frame's very values, so a category keeps its padding unless its cells differ in that.
        let mut originals = BTreeMap::new();
        for (value, cells) in column.present() {
            let (text, meaning) = (tidy(&value.text), self.meaning(value));
            if value.form == Form::Object && meaning == Meaning::Word && !is_declared {
                bail!(InvalidArgument, "boost: {described} has {:.60}, which is no number and no text", value.text);
            }
            tally.add(&text, meaning, cells, true, || 0);
            if meaning != Meaning::Missing {
                let plain = Category::of_text(&*text);
                originals.entry(text).and_modify(|shared| *shared = plain).or_insert_with(|| value.clone());
            }
        }
        if !is_declared {
            if let Some((_, word)) = tally.first_word.as_ref().filter(|_| tally.seems_numeric()) {
                return Err(self.stray_word(name, word));
            }
            tally.warn_of_doubts(&described, notes);
        }
        let codes = earlier.with_texts(originals.into_values(), &self.spelling);
        codes.announce(&described, false, notes);
        Ok(Some(codes))
    }
}

fn with_categories(earlier: Codes, name: &str, column: &Column) -> Result<Codes> {
    let mut own = column.categories();
    if column.kind == Kind::Ordered {
        return order::merged(&earlier, &own).map(Codes::new).or_else(|new| {
            bail!(
                InvalidArgument,
                "boost: {} has the new category {}, whose place among the model's ordered ones isn't clear: give the column all of them, in their order",
                describe(name),
                quoted(&new.text)
            )
        });
    }
    if column.kind == Kind::Loose {
        own.sort_by(|one, other| one.text.cmp(&other.text));
    }
    own.retain(|category| earlier.find_value(category).is_none());
    Ok(Codes::new(earlier.categories.into_iter().chain(own).collect()))
}

/// One frame with the values of all. Categories that differ between parts are sorted, as a frame of all rows has them.
fn pooled(parts: Vec<Box<Frame>>) -> Result<Box<Frame>> {
    let mut parts = parts.into_iter();
    let mut whole = parts.next().unwrap_or_default();
    for part in parts {
        for ((name, all), (_, column)) in whole.iter_mut().zip(part) {
            match (all.as_mut().filter(|all| all.kind != Kind::Numbers), column) {
                (Some(all), Some(column)) if column.kind != Kind::Numbers => add_part(all, column, name)?,
                (None, column @ Some(_)) => *all = column,
                _ => {}
            }
        }
    }
    Ok(whole)
}

fn add_part(all: &mut Column, part: Column, name: &str) -> Result<()> {
    let is_same = all.values == part.values;
    if all.kind != part.kind || (all.kind == Kind::Ordered && !is_same) {
        let what = if all.kind == part.kind { "ordered categories" } else { "type" };
        bail!(InvalidArgument, "boost: the ranks disagree on the {what} of {}", describe(name));
    }
    let mut places: FxHashMap<_, _> = all.values.iter().cloned().zip(0..).collect();
    let mut tallies: Vec<_> = all.values.drain(..).zip(all.counts.drain(..)).collect();
    for (value, cells) in part.values.into_iter().zip(part.counts) {
        let place = *places.entry(value).or_insert_with_key(|value| {
            tallies.push((value.clone(), 0));
            tallies.len() - 1
        });
        tallies[place].1 += cells;
    }
    if all.kind == Kind::Declared && !is_same {
        // Numbers, dates and intervals by their value, and then strings.
        let position = |value: &Category| (value.form != Form::Text).then(|| Key::of(&value.text).position()).flatten();
        let rank = |value: &Option<Category>| {
            value.as_ref().map(|value| (position(value).unwrap_or(f64::INFINITY), value.text.clone()))
        };
        let mut ranked: Vec<_> = tallies.into_iter().map(|tally| (rank(&tally.0), tally)).collect();
        ranked.sort_by(|one, other| one.0.partial_cmp(&other.0).expect("no position is NaN"));
        tallies = ranked.into_iter().map(|(_, tally)| tally).collect();
    }
    (all.values, all.counts) = tallies.into_iter().unzip();
    Ok(())
}
