//! Telling a column of numbers from one of text, and a category from a mistake.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::Notes;
use crate::text::spelling::Meaning;
use crate::text::{number, quoted};

/// Fewer texts than this serve well as categories, whatever they stand for.
const MANY_TEXTS: usize = 32;

/// What a column has, beside missing values.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// The cells of each kind.
    pub numbers: usize,
    pub words: usize,
    /// Its line, if it has one, and its text.
    pub first_word: Option<(usize, String)>,
    word_texts: FxHashSet<String>,
    number_texts: FxHashSet<String>,
}

impl Tally {
    /// Counts so many `cells` of one text. It matters which numbers there are only once there are words too.
    pub fn add(&mut self, text: &str, meaning: Meaning, cells: usize, keeps_numbers: bool, line: impl Fn() -> usize) {
        let texts = match meaning {
            Meaning::Missing => return,
            Meaning::Number(_) => {
                self.numbers += cells;
                if !keeps_numbers {
                    return;
                }
                &mut self.number_texts
            }
            Meaning::Nothing => &mut self.word_texts,
            Meaning::Word => {
                self.words += cells;
                self.first_word.get_or_insert_with(|| (line(), text.into()));
                &mut self.word_texts
            }
        };
        if !texts.contains(text) {
            texts.insert(text.into());
        }
    }

    pub fn append(&mut self, later: Self) {
        (self.numbers, self.words) = (self.numbers + later.numbers, self.words + later.words);
        self.first_word = self.first_word.take().or(later.first_word);
        self.word_texts.extend(later.word_texts);
        self.number_texts.extend(later.number_texts);
    }

    pub fn distinct(&self) -> usize {
        self.word_texts.len() + self.number_texts.len()
    }

    /// Whether its words are likelier to be mistakes than categories.
    pub fn seems_numeric(&self) -> bool {
        let dressed = || self.word_texts.iter().filter(|text| number::is_dressed(text)).count();
        // A few words that fill most of a column are marks for missing values.
        self.numbers >= self.words
            || self.number_texts.len() >= self.word_texts.len()
            || 2 * dressed() > self.word_texts.len()
    }

    /// Warns of what speaks against taking a `column` for categories, when nobody has asked for that.
    pub fn warn_of_doubts(&self, column: &str, notes: &mut Notes) {
        if let Some((line, word)) = self.first_word.as_ref().filter(|_| self.numbers > 0) {
            let (word, numbers) = (quoted(word), self.numbers);
            let place = if *line > 0 { format!(" on line {line}") } else { String::new() };
            notes
                .warn(format!("{column} is mostly text, such as {word}{place}, so its {numbers} numbers are text too"));
        }
        if 2 * self.word_texts.iter().filter(|text| starts_with_date(text)).count() > self.word_texts.len() {
            notes.warn(format!(
                "{column} has dates, which are read as categories, so later ones will count as missing: make numbers of them, or leave it out, as ignore_column does for a file"
            ));
        } else if let Some((_, word)) = self.first_word.as_ref().filter(|_| self.seems_measured()) {
            let (count, word) = (self.word_texts.len(), quoted(word));
            notes.warn(format!(
                "{column} has {count} different texts, such as {word}, which are read as categories with no order: if they are amounts, times or dates, make numbers of them, and if they name rows, leave the column out"
            ));
        }
    }

    /// Whether its many texts are mostly numbers with a unit, or hardly repeat.
    fn seems_measured(&self) -> bool {
        let (distinct, amounts) = (self.word_texts.len(), self.word_texts.iter().filter(|text| has_unit(text)).count());
        distinct >= MANY_TEXTS && (2 * amounts > distinct || 2 * distinct > self.words)
    }

    pub fn into_texts(self) -> BTreeSet<String> {
        self.word_texts.into_iter().chain(self.number_texts).collect()
    }
}

/// Whether it starts with three numbers between like marks, as 2024-02-29 and 29.2.24 do.
fn starts_with_date(text: &str) -> bool {
    let date = text.split([' ', 'T']).next().unwrap_or_default();
    let is_number = |part: &str| matches!(part.len(), 1 | 2 | 4) && part.bytes().all(|byte| byte.is_ascii_digit());
    ['-', '/', '.'].into_iter().any(|mark| date.split(mark).count() == 3 && date.split(mark).all(is_number))
}

/// Whether it is a number and a unit, as `16 kg` and `R$ 16.44` are. A label such as `shop 16` isn't.
fn has_unit(text: &str) -> bool {
    let digits = text.trim_matches(|letter: char| !letter.is_ascii_digit());
    number::is_dressed(digits) && (text.starts_with(digits) || digits.contains(['.', ',']))
}
