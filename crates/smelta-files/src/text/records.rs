//! Rows of cells with a separator between them, quoted as spreadsheets do.
//!
//! The `csv` crate copies every cell, can't cut a file for threads, and lets an open quote swallow rows unnoticed.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memrchr2};
use smelta_core::{Result, bail};

use super::{number, tidy};
use crate::blocks::Block;

/// The separator that stands for any run of spaces and tabs.
pub(crate) const BLANKS: u8 = b' ';

#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Without the padding. It keeps its quotes only if there are more within.
    pub bytes: &'a [u8],
    /// Its value, if it is a number as programs write them, and otherwise NaN.
    pub plain: f64,
}

impl<'a> Cell<'a> {
    /// What it says, [tidied](tidy).
    pub fn text(&self) -> Cow<'a, str> {
        match self.bytes {
            [b'"', inner @ .., b'"'] => tidy(&as_text(inner).replace("\"\"", "\"")).into_owned().into(),
            bytes => tidy(as_text(bytes)),
        }
    }
}

/// A part of a [checked](Block::checked) block, which was cut beside ASCII bytes.
pub(crate) fn as_text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("the block has been checked")
}

pub(crate) struct Records<'a> {
    block: &'a Block,
    separator: u8,
    mark: Option<u8>,
    /// Whether a line of bare separators is a row of missing values, and not a blank one.
    pub keeps_bare: bool,
    /// Where the last row starts and ends.
    pub start: usize,
    pub end: usize,
    pub cells: Vec<Cell<'a>>,
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn is_padding(byte: u8, separator: u8) -> bool {
    byte <= b' ' && !is_line_end(byte) && (byte != separator || separator == BLANKS)
}

fn ends_cell(byte: u8, separator: u8) -> bool {
    byte == separator || is_line_end(byte) || (separator == BLANKS && byte < b' ')
}

fn trim(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().position(|&byte| byte > b' ').unwrap_or(bytes.len());
    &bytes[start..bytes.iter().rposition(|&byte| byte > b' ').map_or(start, |last| last + 1)]
}

/// Where the quote that was opened before `at` closes.
fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// The length of the rows that are whole among some bytes. Without a separator, quotes mean nothing.
pub(crate) fn whole_rows(bytes: &[u8], separator: Option<u8>) -> usize {
    let (mut end, mut at) = (0, 0);
    loop {
        let quote = separator.and_then(|_| memchr(b'"', &bytes[at..])).map_or(bytes.len(), |nth| at + nth);
        end = memrchr2(b'\n', b'\r', &bytes[at..quote]).map_or(end, |nth| at + nth + 1);
        let Some(separator) = separator.filter(|_| quote < bytes.len()) else { return end };
        let before = bytes[..quote].iter().rev().find(|&&byte| separator == BLANKS || !is_padding(byte, separator));
        at = quote + 1;
        if before.is_none_or(|&byte| ends_cell(byte, separator)) {
            let Some(closing) = closing_quote(bytes, at) else { return end };
            at = closing + 1;
        }
    }
}

impl<'a> Records<'a> {
    pub fn new(block: &'a Block, separator: u8, mark: u8) -> Self {
        let mark = Some(mark).filter(|&mark| mark != separator);
        Self { block, separator, mark, keeps_bare: false, start: 0, end: 0, cells: Vec::new() }
    }

    /// The line where the last row starts.
    pub fn line(&self) -> usize {
        self.block.line_at(self.start)
    }

    /// Reads the next row that isn't blank, if there is one.
    pub fn read(&mut self) -> Result<bool> {
        let (bytes, separator, mark) = (&self.block.bytes[..], self.separator, self.mark);
        while self.end < bytes.len() {
            self.start = self.end;
            self.cells.clear();
            let mut at = self.start;
            loop {
                if separator == BLANKS {
                    at = self.after_padding(at);
                    if bytes.get(at).is_none_or(|&byte| is_line_end(byte)) {
                        break;
                    }
                }
                let (plain, length) = number::plain(&bytes[at..], mark);
                if bytes.get(at + length).is_none_or(|&byte| byte == separator || is_line_end(byte)) {
                    self.cells.push(Cell { bytes: &bytes[at..at + length], plain });
                    at += length;
                } else {
                    at = self.read_other(at)?;
                }
                if bytes.get(at).is_none_or(|&byte| is_line_end(byte)) {
                    break;
                }
                at += 1;
            }
            self.end = bytes.len().min(at + 1);
            let is_kept = || self.keeps_bare && (self.cells.len() > 1 || bytes[self.start] == b'"');
            if self.cells.iter().any(|cell| !cell.bytes.is_empty()) || is_kept() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Passes over the next row that isn't blank, if there is one.
    pub fn skip(&mut self) -> Result<bool> {
        let rest = &self.block.bytes[self.end..];
        let start = usize::from(rest.first() == Some(&b'\n'));
        match (rest.get(start), memchr3(b'\n', b'\r', b'"', &rest[start..])) {
            (Some(&first), Some(length)) if first > b' ' && first != self.separator && rest[start + length] != b'"' => {
                self.end += start + length + 1;
                Ok(true)
            }
            _ => self.read(),
        }
    }

    fn after_padding(&self, at: usize) -> usize {
        at + self.block.bytes[at..].iter().take_while(|&&byte| is_padding(byte, self.separator)).count()
    }

    /// Reads a cell that is no bare number, and gives its end.
    fn read_other(&mut self, at: usize) -> Result<usize> {
        let (bytes, start) = (&self.block.bytes[..], self.after_padding(at));
        let (content, end) = if bytes.get(start) == Some(&b'"') {
            let place = || format!("line {}, column {}", self.block.line_at(start), self.cells.len() + 1);
            let Some(closing) = closing_quote(bytes, start + 1) else {
                bail!(Format, "{}: the quote is never closed", place());
            };
            let end = if self.separator == BLANKS { closing + 1 } else { self.after_padding(closing + 1) };
            if bytes.get(end).is_some_and(|&byte| !ends_cell(byte, self.separator)) {
                bail!(Format, "{}: text follows the closing quote. A quote within quotes is written twice", place());
            }
            let inner = &bytes[start + 1..closing];
            (if inner.contains(&b'"') { &bytes[start..=closing] } else { trim(inner) }, end)
        } else {
            let end = start + bytes[start..].iter().take_while(|&&byte| !ends_cell(byte, self.separator)).count();
            (trim(&bytes[start..end]), end)
        };
        let (plain, length) = number::plain(content, self.mark);
        self.cells.push(Cell { bytes: content, plain: if length == content.len() { plain } else { f64::NAN } });
        Ok(end)
    }
}
