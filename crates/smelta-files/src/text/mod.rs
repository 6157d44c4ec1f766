//! Tables as text.

pub(crate) mod heading;
pub(crate) mod libsvm;
pub(crate) mod number;
pub(crate) mod records;
pub(crate) mod spelling;

use std::borrow::Cow;
use std::io::Read;

use smelta_core::{Result, bail};

use crate::blocks::{BLOCK_BYTES, Block, Blocks};
use crate::source::{Source, read_error};

/// The most bytes in a row.
const ROW_BYTES: usize = 1 << 27;

/// The part of a file that has the rows.
pub(crate) struct Body {
    pub source: Source,
    /// Its first byte's place.
    pub start: usize,
    /// Its first rows, of which the last may be cut short.
    pub head: Block,
}

impl Body {
    /// Leaves out so many bytes of the head.
    pub fn advance(&mut self, bytes: usize) {
        self.head.first_line = self.head.line_at(bytes);
        self.head.bytes.drain(..bytes);
        self.start += bytes;
    }

    /// With a `separator`, a line's end between quotes ends no row.
    pub fn blocks(&self, separator: Option<u8>) -> Result<Blocks<'_>> {
        let (mut reader, mut rest) = (Some(self.source.text(self.start)?), Vec::new());
        let Block { mut first_line, line_end, encoding, .. } = self.head;
        let next = move |nth| {
            let Some(mut open) = reader.take() else { return Ok(None) };
            let mut bytes = std::mem::take(&mut rest);
            loop {
                let wanted = BLOCK_BYTES.max(bytes.len());
                bytes.reserve_exact(wanted);
                if open.by_ref().take(wanted as u64).read_to_end(&mut bytes).map_err(read_error)? < wanted {
                    break;
                }
                if let end @ 1.. = records::whole_rows(&bytes, separator) {
                    (reader, rest) = (Some(open), bytes.split_off(end));
                    break;
                }
                if bytes.len() >= ROW_BYTES {
                    bail!(
                        Format,
                        "line {first_line}: the row has over {ROW_BYTES} bytes, or a quote that is never closed"
                    );
                }
            }
            let block = Block { nth, bytes, first_line, line_end, encoding };
            first_line = block.line_at(block.bytes.len());
            Ok(Some(block))
        };
        Ok(Box::new((0..).map(next).map_while(Result::transpose)))
    }
}

/// A cell's text without its padding, and with plain spaces for those that don't break.
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    const UNBROKEN: [char; 3] = ['\u{a0}', '\u{202f}', '\u{feff}'];
    match !text.is_ascii() && text.contains(UNBROKEN) {
        true => text.replace(UNBROKEN, " ").trim().to_owned().into(),
        false => text.trim().into(),
    }
}

/// A text in a message: in quotes, and short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
