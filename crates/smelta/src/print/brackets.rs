//! Words arranged in nested brackets and wrapped lines.

use super::edges::{Axis, EDGE_ITEMS};

const GAP: &str = "...";

pub(super) struct Brackets<'a> {
    text: String,
    comma: &'a str,
    /// The column that no word may pass. It leaves room for every closing bracket.
    margin: usize,
}

impl<'a> Brackets<'a> {
    /// Continues `opening` with the words of an array that has at least one axis.
    pub fn arrange(opening: &str, axes: &[Axis], words: &[String], comma: &'a str, width: usize) -> String {
        if words.is_empty() {
            return format!("{opening}[]");
        }
        let mut brackets = Self { text: opening.into(), comma, margin: width - axes.len() };
        brackets.block(axes, words);
        brackets.text
    }

    fn block(&mut self, axes: &[Axis], words: &[String]) {
        let (axis, inner) = (axes[0], &axes[1..]);
        self.text.push('[');
        let indent = column(&self.text);
        for (nth, item) in words.chunks(words.len() / axis.shown).enumerate() {
            if axis.has_gap && nth == EDGE_ITEMS {
                self.separate(inner.len(), indent, GAP);
                self.text.push_str(GAP);
            }
            if nth > 0 {
                self.separate(inner.len(), indent, &item[0]);
            }
            if inner.is_empty() { self.text.push_str(&item[0]) } else { self.block(inner, item) }
        }
        self.text.push(']');
    }

    /// Parts two items of `rank` axes: blocks by a line break for each axis, and words by a space if `next` fits.
    fn separate(&mut self, rank: usize, indent: usize, next: &str) {
        self.text.push_str(self.comma);
        if rank == 0 && column(&self.text) + 1 + next.len() <= self.margin {
            return self.text.push(' ');
        }
        self.text.truncate(self.text.trim_end().len());
        self.text.extend(std::iter::repeat_n('\n', rank.max(1)).chain(std::iter::repeat_n(' ', indent)));
    }
}

/// The length of the last line.
pub(super) fn column(text: &str) -> usize {
    text.len() - text.rfind('\n').map_or(0, |newline| newline + 1)
}
