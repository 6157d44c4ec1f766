//! The numbers that stand for a column's categories.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smelta_boost::model::{Category, Form};

use super::key::Key;
use crate::Notes;
use crate::text::records::Cell;
use crate::text::spelling::{Meaning, Spelling};
use crate::text::{quoted, tidy};

#[derive(Default)]
pub(crate) struct Codes {
    pub categories: Vec<Category>,
    /// By their spelling. A list may have both 1 and "1", so numbers and truths have a map of their own.
    texts: FxHashMap<Box<[u8]>, u32>,
    literals: FxHashMap<Box<[u8]>, u32>,
    /// By their value. Where two share that, it has no code.
    values: OnceLock<FxHashMap<Key, Option<u32>>>,
}

impl Codes {
    pub fn new(categories: Vec<Category>) -> Self {
        let mut codes = Self::default();
        for (Category { text, form }, code) in categories.iter().zip(0..) {
            let spellings = if *form == Form::Literal { &mut codes.literals } else { &mut codes.texts };
            spellings.insert(text.as_bytes().into(), code);
            if let tidied = tidy(text)
                && tidied != **text
            {
                spellings.entry(tidied.as_bytes().into()).or_insert(code);
            }
        }
        Self { categories, ..codes }
    }

    /// With those of the texts that it lacks after its own categories.
    pub fn with_texts(self, texts: impl IntoIterator<Item = Category>, spelling: &Spelling) -> Self {
        let is_new = |new: &Category| self.categories.is_empty() || self.find_text(&new.text, spelling).is_err();
        let new: Vec<_> = texts.into_iter().filter(is_new).collect();
        Self::new(self.categories.into_iter().chain(new).collect())
    }

    fn values(&self) -> &FxHashMap<Key, Option<u32>> {
        self.values.get_or_init(|| {
            let mut values = FxHashMap::default();
            for (category, code) in self.categories.iter().zip(0..) {
                values.entry(Key::of(&tidy(&category.text))).and_modify(|shared| *shared = None).or_insert(Some(code));
            }
            values
        })
    }

    fn by_value(&self, key: &Key) -> Option<u32> {
        *self.values().get(key)?
    }

    /// A cell's code, or else whether it is a missing value.
    #[inline]
    pub fn find(&self, cell: &Cell, spelling: &Spelling) -> Result<u32, bool> {
        match self.texts.get(cell.bytes).filter(|_| cell.bytes.first() != Some(&b'"')) {
            Some(&code) => Ok(code),
            None => self.find_text(&cell.text(), spelling),
        }
    }

    /// The same for a text, in whatever letter case.
    pub fn find_text(&self, text: &str, spelling: &Spelling) -> Result<u32, bool> {
        let tidied = tidy(text);
        if let Some(&code) = self.texts.get(text.as_bytes()).or_else(|| self.texts.get(tidied.as_bytes())) {
            return Ok(code);
        }
        let key = match spelling.meaning(&tidied) {
            Meaning::Missing => return Err(true),
            Meaning::Nothing => return self.by_value(&Key::of(&tidied)).ok_or(true),
            // Only the spelling knows the decimal mark. Plain integers may have more digits than a float holds.
            Meaning::Number(number) if tidied.contains(['.', ',']) => Key::of_number(number),
            _ => Key::of(&tidied),
        };
        self.by_value(&key).ok_or(false)
    }

    /// The code of a value that has a type, such as a frame's category. Strings such as "a" and "A" stay apart.
    pub fn find_value(&self, Category { text, form }: &Category) -> Option<u32> {
        let spellings = if *form == Form::Literal { &self.literals } else { &self.texts };
        spellings.get(text.as_bytes()).or_else(|| spellings.get(tidy(text).as_bytes())).copied().or_else(|| {
            let key = Key::of(text);
            let is_string = *form == Form::Text && (key.is_number() || matches!(key, Key::Word(_)));
            self.by_value(&key).filter(|&code| !is_string || self.categories[code as usize].form != Form::Text)
        })
    }

    /// Whether a number could be one of its categories.
    pub fn has_numbers(&self) -> bool {
        self.values().keys().any(Key::is_number)
    }

    /// Whether a number could be one of its codes.
    pub fn is_code(&self, number: f64) -> bool {
        number.fract() == 0.0 && (0.0..self.categories.len() as f64).contains(&number)
    }

    /// Tells that a `column` is text, with these as its classes or its categories.
    pub fn announce(&self, column: &str, is_label: bool, notes: &mut Notes) {
        let count = self.categories.len();
        let (kind, many) = if is_label { ("the classes".into(), 20) } else { (format!("{count} categories:"), 3) };
        let listed: Vec<_> = self.categories.iter().take(many).map(|category| quoted(&category.text)).collect();
        let more = if many < count { ", …" } else { "" };
        notes.tell(format!("{column} is text, with {kind} {}{more}", listed.join(", ")));
        if self.values().len() < count {
            let texts = self.categories.iter().map(|category| tidy(&category.text));
            let twin =
                texts.filter(|text| self.by_value(&Key::of(text)).is_none()).map(|text| text.to_lowercase()).min();
            let twin = quoted(&twin.unwrap_or_default());
            notes.warn(format!("{column} spells {twin} in more than one way, and each counts by itself"));
        }
    }
}

/// Tells of so many `cells` of a column, the first of which has that text.
pub(crate) fn warn_of_unseen(column: &str, cells: usize, text: &str, notes: &mut Notes) {
    let text = quoted(text);
    notes.warn(format!(
        "{column}: {cells} cells, such as {text}, have categories that training didn't, and count as missing"
    ));
}
