//! Reading the entries, a block of lines on each thread.

use std::io::{BufReader, Read};
use std::path::Path;

use smelta_boost::Host;
use smelta_core::{Result, bail, error, interrupt};

use super::header::{Field, Header};
use crate::blocks::{self, Block};
use crate::source::Source;
use crate::text::{Body, number, quoted};

/// A file whose header has been read.
pub struct Reader {
    /// What the file says of itself.
    pub header: Header,
    body: Body,
}

/// Some consecutive entries, as the bytes of the header's types. Indices count from 0.
#[derive(Default)]
pub struct Entries {
    /// A dense file has none.
    pub rows: Vec<u8>,
    /// A dense file and a vector have none.
    pub columns: Vec<u8>,
    /// A pattern has none.
    pub values: Vec<u8>,
    count: usize,
    first_line: usize,
    /// For each line that has no entry, the entries before it.
    gaps: Vec<usize>,
}

impl Entries {
    fn line_of(&self, entry: usize) -> usize {
        self.first_line + entry + self.gaps.partition_point(|&before| before <= entry)
    }
}

impl Reader {
    /// The file may be compressed by gzip.
    pub fn open(path: &Path) -> Result<Self> {
        Self::of(Source::open(path, "utf-8")?)
    }

    /// The same for the rest of a stream.
    pub fn from_stream(stream: &mut dyn Read) -> Result<Self> {
        Self::of(Source::copy_of(stream, "utf-8")?)
    }

    fn of(source: Source) -> Result<Self> {
        let (start, _) = source.text_start(1 << 12)?;
        let line_end = if start.contains(&b'\r') && !start.contains(&b'\n') { b'\r' } else { b'\n' };
        let (header, progress) = Header::read(&mut BufReader::new(source.text(0)?), line_end)?;
        // Comments may be in any encoding, and all else is ASCII.
        let head = Block { nth: 0, bytes: Vec::new(), first_line: progress.lines + 1, line_end, encoding: None };
        Ok(Self { header, body: Body { source, start: progress.bytes, head } })
    }

    /// All of them, in order. There are as many as the header says.
    pub fn entries(&self, host: Host) -> Result<Vec<Entries>> {
        let (mut all, mut left, promised) = (Vec::new(), self.header.count, self.header.count);
        let mut last_line = self.body.head.first_line - 1;
        blocks::each(host, self.body.blocks(None)?, &|block| parse(&self.header, block), &mut |entries| {
            if entries.count > left {
                let line = entries.line_of(left);
                bail!(Format, "line {line}: there are more entries than the {promised} that the header gives");
            }
            if let Some(last) = entries.count.checked_sub(1) {
                (left, last_line) = (left - entries.count, entries.line_of(last));
                all.push(entries);
            }
            interrupt::check()
        })?;
        if left > 0 {
            bail!(Format, "line {last_line}: the file ends after {} of its {promised} entries", promised - left);
        }
        Ok(all)
    }
}

fn parse(header: &Header, block: &Block) -> Result<Entries> {
    let mut entries = Entries { first_line: block.first_line, ..Entries::default() };
    let (lines, is_wide) = (block.line_at(block.bytes.len()) - block.first_line + 1, header.index_type().size() == 8);
    let axes = if header.is_dense { 0 } else { 2 - usize::from(header.is_vector) };
    for indices in [&mut entries.rows, &mut entries.columns].into_iter().take(axes) {
        indices.reserve_exact(lines * header.index_type().size());
    }
    entries.values.reserve_exact(if header.field == Field::Pattern { 0 } else { lines * header.value_type().size() });
    let mut cursor = Cursor { block, bytes: &block.bytes, at: 0 };
    while cursor.at < block.bytes.len() {
        if cursor.ends_line() {
            entries.gaps.push(entries.count);
            continue;
        }
        for (axis, indices) in [&mut entries.rows, &mut entries.columns].into_iter().take(axes).enumerate() {
            match cursor.index(axis, header.shape[axis])? {
                index if is_wide => indices.extend_from_slice(&(index as i64).to_ne_bytes()),
                index => indices.extend_from_slice(&(index as i32).to_ne_bytes()),
            }
        }
        let mut keep = |bytes: [u8; 8]| entries.values.extend_from_slice(&bytes);
        match header.field {
            Field::Real => keep(cursor.float("the value")?.to_ne_bytes()),
            Field::Integer => keep(cursor.integer::<i64>("the value")?.to_ne_bytes()),
            Field::Unsigned => keep(cursor.integer::<u64>("the value")?.to_ne_bytes()),
            Field::Complex => {
                keep(cursor.float("the real part")?.to_ne_bytes());
                keep(cursor.float("the imaginary part")?.to_ne_bytes());
            }
            Field::Pattern => {}
        }
        if !cursor.ends_line() {
            let (line, word, field) = (cursor.line(), quoted(&cursor.word()), header.field);
            bail!(Format, "line {line}: {word} is more than an entry has when the field is {field}");
        }
        entries.count += 1;
    }
    Ok(entries)
}

struct Cursor<'a> {
    block: &'a Block,
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn line(&self) -> usize {
        self.block.line_at(self.at)
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        while self.bytes.get(self.at).is_some_and(|&byte| is_blank(byte) && byte != self.block.line_end) {
            self.at += 1;
        }
    }

    /// Goes on to the next line, if this one has only blanks or a comment left.
    #[inline(always)]
    fn ends_line(&mut self) -> bool {
        self.skip_blanks();
        let rest = &self.bytes[self.at..];
        self.at += match rest.first() {
            Some(&byte) if byte == self.block.line_end => 1,
            None | Some(b'%') => memchr::memchr(self.block.line_end, rest).map_or(rest.len(), |end| end + 1),
            _ => return false,
        };
        true
    }

    /// Moves past so many bytes, if they are a whole word.
    #[inline(always)]
    fn take(&mut self, length: usize) -> bool {
        let is_word = length > 0 && self.bytes.get(self.at + length).is_none_or(|&byte| is_blank(byte));
        self.at += if is_word { length } else { 0 };
        is_word
    }

    fn word(&mut self) -> String {
        let rest = &self.bytes[self.at..];
        let length = rest.iter().position(|&byte| is_blank(byte) || byte == b'%').unwrap_or(rest.len());
        self.at += length;
        String::from_utf8_lossy(&rest[..length]).into_owned()
    }

    /// The next word, in a spelling that the quick ways don't take.
    #[cold]
    fn unusual<T>(&mut self, what: &str, kind: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let word = self.word();
        parse(&word).ok_or_else(|| match word.is_empty() {
            true => error!(Format, "line {}: {what} is missing", self.line()),
            false => error!(Format, "line {}: {what} is {}, which isn't {kind}", self.line(), quoted(&word)),
        })
    }

    #[inline(always)]
    fn float(&mut self, what: &str) -> Result<f64> {
        self.skip_blanks();
        // Most files have 16 or 17 digits, which is past the quick way of `number::plain`.
        let (number, length) = fast_float2::parse_partial(&self.bytes[self.at..]).unwrap_or_default();
        if self.take(length) { Ok(number) } else { self.unusual(what, "a number", any_float) }
    }

    #[inline(always)]
    fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Result<T> {
        self.skip_blanks();
        let rest = &self.bytes[self.at..];
        let (is_negative, mut size) = (rest.first() == Some(&b'-'), 0);
        let mut length = usize::from(is_negative);
        if let 1..=18 = number::digits(rest, &mut length, &mut size)
            && let Ok(number) = T::try_from(if is_negative { -i128::from(size) } else { size.into() })
            && self.take(length)
        {
            return Ok(number);
        }
        self.unusual(what, "an integer that fits its type", |word| any_integer(word)?.try_into().ok())
    }

    #[inline(always)]
    fn index(&mut self, axis: usize, length: usize) -> Result<usize> {
        let what = ["the row", "the column"][axis];
        match self.integer::<i64>(what)? {
            index @ 1.. if index as usize <= length => Ok(index as usize - 1),
            index => bail!(Format, "line {}: {what} is {index}, and must be from 1 to {length}", self.line()),
        }
    }
}

#[inline(always)]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Also Fortran's `1.5D+02`.
fn any_float(word: &str) -> Option<f64> {
    word.replace(['d', 'D'], "e").parse().ok()
}

/// Also a float that is exactly one, as programs that write whole tables give.
fn any_integer(word: &str) -> Option<i128> {
    let significant = |text: &str| {
        let digits = text.chars().take_while(|letter| !letter.is_alphabetic()).filter(char::is_ascii_digit);
        digits.collect::<String>().trim_matches('0').to_owned()
    };
    let is_exact = |number: &i128| significant(&number.to_string()) == significant(word);
    word.parse().ok().or_else(|| any_float(word).filter(|x| x.is_finite()).map(|x| x as i128).filter(is_exact))
}
