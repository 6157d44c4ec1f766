//! What a table's cells mean: a number, a missing value or a word.

use std::borrow::Cow;

use smelta_boost::params::Config;
use smelta_core::{Result, bail};

use super::records::{Cell, Records};
use super::{number, quoted};
use crate::blocks::Block;

/// In any letter case.
const MISSING: [&str; 10] = ["", "na", "n/a", "nan", "-nan", "null", "?", "#n/a", "<na>", "\\n"];
/// The cells that are enough to show the decimal mark.
const EVIDENCE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    Number(f64),
    Missing,
    /// `None`, which is missing among numbers, and a category among words.
    Nothing,
    Word,
}

#[derive(Clone)]
pub(crate) struct Spelling {
    pub mark: u8,
    /// Whether the mark was given or seen, so that `1,234` has one meaning.
    is_sure: bool,
    pub missing_words: Vec<String>,
    pub missing_numbers: Vec<f64>,
}

impl Spelling {
    /// What the parameters say, with a decimal point unless they say otherwise.
    pub fn new(config: &Config) -> Result<Self> {
        let mark = match config.decimal_mark.as_str() {
            "auto" | "point" | "." => b'.',
            "comma" | "," => b',',
            other => bail!(InvalidArgument, "decimal_mark must be auto, point or comma, not {other:?}"),
        };
        let missing_words = config.missing_values.clone();
        let missing_numbers = missing_words.iter().filter_map(|word| number::grouped(word, b'.')).collect();
        Ok(Self { mark, is_sure: config.decimal_mark != "auto", missing_words, missing_numbers })
    }

    /// Takes the decimal mark from the first of some cells that show it. If none does, it gives the first that could
    /// have either. Each comes after its place.
    pub fn weigh<'a, T>(&mut self, cells: impl Iterator<Item = (T, Cow<'a, str>)>) -> Option<(T, Cow<'a, str>)> {
        let (mut points, mut commas, mut doubt) = (0, 0, None);
        for cell in cells.take_while(|_| !self.is_sure).filter(|(_, text)| text.contains(['.', ','])) {
            match number::either_way(&cell.1) {
                [Some(_), None] => points += 1,
                [None, Some(_)] => commas += 1,
                [Some(_), Some(_)] if doubt.is_none() => doubt = Some(cell),
                _ => {}
            }
            if points + commas == EVIDENCE {
                break;
            }
        }
        if points + commas > 0 {
            (self.mark, self.is_sure, doubt) = (if commas > points { b',' } else { b'.' }, true, None);
        }
        doubt
    }

    /// Takes the decimal mark from a file's first rows, in the columns that are read.
    pub fn learn(&mut self, head: &Block, separator: u8, is_read: &dyn Fn(usize) -> bool) -> Result<()> {
        let mut records = Records::new(head, separator, b'.');
        // A fault is reported when its row is read in earnest.
        let rows =
            std::iter::from_fn(|| records.read().unwrap_or(false).then(|| (records.start, records.cells.clone())));
        let cells =
            rows.flat_map(|(start, cells)| cells.into_iter().enumerate().map(move |(nth, cell)| ([start, nth], cell)));
        let is_marked = |cell: &Cell| cell.bytes.iter().any(|byte| b".,".contains(byte));
        let cells = cells.filter(|([_, column], cell)| is_marked(cell) && is_read(*column));
        match self.weigh(cells.map(|(place, cell)| (place, cell.text()))) {
            Some(([start, column], text)) if separator == b';' => {
                bail!(Format, "line {}, column {}: {}", head.line_at(start), column + 1, doubtful(&text))
            }
            _ => Ok(()),
        }
    }

    pub fn has_no_missing_numbers(&self) -> bool {
        self.missing_numbers.is_empty()
    }

    /// A bare number's value, or NaN if the cell needs a closer look.
    #[inline(always)]
    pub fn quick(&self, cell: &Cell) -> f64 {
        if self.has_no_missing_numbers() { cell.plain } else { f64::NAN }
    }

    pub fn meaning(&self, text: &str) -> Meaning {
        let is_missing = |word: &str| text.eq_ignore_ascii_case(word);
        if MISSING.into_iter().any(is_missing) || self.missing_words.iter().any(|word| *word == text.to_lowercase()) {
            return Meaning::Missing;
        }
        let is_clear = |_: &f64| self.is_sure || !text.contains(',') || number::grouped(text, b',').is_none();
        match number::grouped(text, self.mark).filter(is_clear).or_else(|| number::named(text)) {
            Some(number) if self.missing_numbers.contains(&number) => Meaning::Missing,
            Some(number) => Meaning::Number(number),
            None if is_missing("none") => Meaning::Nothing,
            None => Meaning::Word,
        }
    }

    /// Why a word that was meant for a number isn't one, and what would make it one, or else the `remedies`.
    pub fn objection(&self, text: &str, remedies: impl IntoIterator<Item = String>) -> String {
        let (word, [own, other]) =
            (quoted(text), if self.mark == b'.' { ["point", "comma"] } else { ["comma", "point"] });
        let fault = match number::either_way(text) {
            [Some(_), Some(_)] => return doubtful(text),
            [None, None] if number::is_dressed(text) => "isn't a plain number".into(),
            [None, None] => "isn't a number".into(),
            _ => format!("has a decimal {other}, and the table is read with decimal_mark={own}"),
        };
        remedies.into_iter().fold(format!("{word} {fault}. Correct it"), |message, remedy| message + ", or " + &remedy)
    }

    pub fn remedy_of_missing(text: &str) -> String {
        format!("set missing_values={} if that means no value", quoted(text))
    }
}

fn doubtful(text: &str) -> String {
    format!("{} may have thousands or decimals: set decimal_mark=point or decimal_mark=comma", quoted(text))
}
