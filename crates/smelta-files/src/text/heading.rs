//! What the top of a delimited file shows: its separator, any title, its header and its width.

use std::collections::{BTreeMap, HashSet};

use smelta_boost::params::Config;
use smelta_core::{Result, bail};

use super::records::{BLANKS, Cell, Records};
use super::spelling::{Meaning, Spelling};
use super::{Body, number};
use crate::Notes;
use crate::blocks::Block;
use crate::columns::names::{loosely, number_repeats};

/// The rows that are looked at, and the cells.
const ROWS: usize = 200;
const CELLS: usize = 1 << 16;

pub(crate) struct Heading {
    pub separator: u8,
    pub names: Option<Vec<String>>,
    /// For each name that came twice and has been numbered, its first place and its own.
    pub repeats: Vec<[usize; 2]>,
    pub width: usize,
    /// Whether the last column is empty in the first rows, as it is after a trailing separator.
    pub ends_blank: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Empty,
    Missing,
    Number,
    Word,
}

struct Row<'a> {
    start: usize,
    end: usize,
    cells: Vec<Cell<'a>>,
    kinds: Vec<Kind>,
}

impl Row<'_> {
    fn count(&self, kind: Kind) -> usize {
        self.kinds.iter().filter(|&&other| other == kind).count()
    }

    /// The cells up to the last that isn't empty.
    fn extent(&self) -> usize {
        self.kinds.iter().rposition(|&kind| kind != Kind::Empty).map_or(0, |last| last + 1)
    }

    fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.cells.iter().map(|cell| cell.text().into_owned()).collect();
        // NumPy writes a header as a comment.
        names[0] = names[0].strip_prefix("# ").unwrap_or(&names[0]).into();
        names
    }
}

/// The first rows, as one separator cuts them.
struct Grid<'a> {
    separator: u8,
    rows: Vec<Row<'a>>,
    /// The cells that most rows have, and those up to the last that any of them fills.
    width: usize,
    filled: usize,
    is_numeric: Vec<bool>,
}

impl<'a> Grid<'a> {
    fn new(head: &'a Block, separator: u8, spelling: &Spelling) -> Self {
        let kind = |cell: &Cell| match spelling.meaning(&cell.text()) {
            _ if cell.bytes.is_empty() => Kind::Empty,
            Meaning::Missing | Meaning::Nothing => Kind::Missing,
            Meaning::Word if number::either_way(&cell.text()) == [None; 2] => Kind::Word,
            _ => Kind::Number,
        };
        let (mut records, mut rows, mut seen) = (Records::new(head, separator, b'.'), Vec::new(), 0);
        while rows.len() < ROWS && (rows.len() < 8 || seen < CELLS) && records.read().unwrap_or(false) {
            let is_comment = separator == BLANKS && records.cells.len() > 1 && records.cells[0].bytes == b"#";
            let cells = records.cells[usize::from(is_comment)..].to_vec();
            seen += cells.len();
            rows.push(Row { start: records.start, end: records.end, kinds: cells.iter().map(kind).collect(), cells });
        }
        let mut cells_by_width = BTreeMap::new();
        rows.iter().for_each(|row| *cells_by_width.entry(row.cells.len()).or_insert(0) += row.cells.len());
        let width = cells_by_width.into_iter().max_by_key(|&(_, cells)| cells).map_or(1, |(width, _)| width);
        let regular = || rows.iter().filter(|row| row.cells.len() == width);
        let count = |column: usize, kind| regular().filter(|row| row.kinds[column] == kind).count();
        let is_numeric = (0..width).map(|column| count(column, Kind::Number) >= count(column, Kind::Word).max(1));
        Self {
            separator,
            width,
            filled: regular().map(Row::extent).max().unwrap_or(1),
            is_numeric: is_numeric.collect(),
            rows,
        }
    }

    /// The bytes that it makes numbers of, and the rows that it gives one width. The right separator has the most.
    fn merit(&self) -> (usize, usize) {
        let regular = self.rows.iter().take(8).chain(self.rows.iter().skip(8).take(CELLS / self.width.max(CELLS / 24)));
        let regular: Vec<_> = regular.filter(|row| row.cells.len() == self.width).collect();
        let cells = regular.iter().flat_map(|row| row.cells.iter().zip(&row.kinds));
        (cells.filter(|(_, kind)| **kind == Kind::Number).map(|(cell, _)| cell.bytes.len()).sum(), regular.len())
    }

    /// Whether a row is as wide as a header, and mostly filled.
    fn is_full(&self, row: &Row) -> bool {
        let cells = row.cells.len();
        cells + 1 >= self.filled && row.extent() <= self.width && 2 * (cells - row.count(Kind::Empty)) > self.filled
    }

    /// Whether a row has no number, and a word where the others have numbers.
    fn is_wordy(&self, row: &Row) -> bool {
        let columns = self.is_numeric[self.filled.saturating_sub(row.cells.len()).min(1)..].iter();
        row.count(Kind::Number) == 0
            && columns.zip(&row.kinds).any(|(&is_numeric, &kind)| is_numeric && kind == Kind::Word)
    }

    /// Whether a row can't be data, or a header either.
    fn is_prose(&self, row: &Row, head: &Block) -> bool {
        let is_misfit = row.cells.len() != self.width && row.count(Kind::Word) > 0;
        let is_title = is_misfit && row.count(Kind::Number) == 0 || self.is_wordy(row);
        !self.is_full(row) && (is_title || is_misfit && head.bytes[row.start] == b'#')
    }
}

fn given_separator(name: &str) -> Result<Option<u8>> {
    Ok(Some(match name {
        "auto" => return Ok(None),
        "comma" | "," => b',',
        "semicolon" | ";" => b';',
        "tab" | "\\t" => b'\t',
        "bar" | "|" => b'|',
        "space" => BLANKS,
        _ => bail!(InvalidArgument, "delimiter must be auto, comma, semicolon, tab, bar or space, not {name:?}"),
    }))
}

fn best_grid<'a>(head: &'a Block, spelling: &Spelling) -> Grid<'a> {
    // Of equals, the last wins.
    let present = b",|;\t".iter().filter(|&&separator| memchr::memchr(separator, &head.bytes).is_some());
    let grids = present.map(|&separator| Grid::new(head, separator, spelling));
    let best = grids.filter(|grid| grid.width > 1).max_by_key(Grid::merit);
    let by_blanks = || Some(Grid::new(head, BLANKS, spelling)).filter(|grid| grid.width > 1 && grid.merit().0 > 0);
    best.or_else(by_blanks).unwrap_or_else(|| Grid::new(head, b',', spelling))
}

impl Heading {
    /// Moves the body's start past any title and header. `known` are the names of a model's columns, if it has any.
    pub fn read(body: &mut Body, config: &Config, known: Option<&[String]>, notes: &mut Notes) -> Result<Self> {
        let mut separator = given_separator(&config.delimiter)?;
        // Excel's way to name the separator.
        if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', named @ (b',' | b';' | b'\t' | b'|'), b'\r' | b'\n', ..] =
            body.head.bytes[..]
        {
            separator.get_or_insert(named);
            body.advance(5);
        }
        let (head, spelling) = (&body.head, Spelling::new(config)?);
        let grid = separator.map_or_else(|| best_grid(head, &spelling), |given| Grid::new(head, given, &spelling));
        let (first, has_header) = find_start(&grid, head, config.has("header").then_some(config.header), known, notes)?;
        let mut heading = Self {
            separator: grid.separator,
            names: None,
            repeats: Vec::new(),
            width: grid.width,
            ends_blank: grid.filled < grid.width,
        };
        let Some(row) = grid.rows.get(first) else { return Ok(heading) };
        if first > 0 {
            notes.tell(format!(
                "the table starts on line {}, and what is above is passed over",
                head.line_at(row.start)
            ));
        }
        let start = if has_header {
            row.end
        } else if first > 0 {
            row.start
        } else {
            0
        };
        if has_header {
            let mut names = header_names(&grid, first, head)?;
            heading.repeats = number_repeats(&mut names);
            (heading.width, heading.ends_blank, heading.names) = (names.len(), false, Some(names));
        }
        body.advance(start);
        Ok(heading)
    }
}

/// The table's first row, and whether that is a header.
fn find_start(
    grid: &Grid,
    head: &Block,
    declared: Option<bool>,
    known: Option<&[String]>,
    notes: &mut Notes,
) -> Result<(usize, bool)> {
    let line = |nth: usize| head.line_at(grid.rows[nth].start);
    let loose: HashSet<_> = known.into_iter().flatten().map(|name| loosely(name)).collect();
    let names_known = |row: &Row| {
        let words = row.names().into_iter().zip(&row.kinds).filter(|(_, kind)| **kind == Kind::Word);
        2 * words.filter(|(name, _)| loose.contains(&loosely(name))).count() > loose.len().max(1).min(grid.filled)
    };
    let is_all_text = !grid.is_numeric.contains(&true);
    let is_header = |row: &Row| grid.is_wordy(row) || names_known(row) || is_all_text && declared == Some(true);
    let first_full = grid.rows.iter().position(|row| grid.is_full(row));
    if let Some(nth) = first_full.filter(|&nth| declared != Some(false) && is_header(&grid.rows[nth])) {
        if grid.rows.get(nth + 1).is_some_and(|next| grid.is_wordy(next)) {
            let (upper, lower) = (line(nth), line(nth + 1));
            bail!(
                Format,
                "lines {upper} and {lower} both look like headers: set skip_lines={} if the names are on line {lower}, or else remove that line",
                lower - 1
            );
        }
        if declared.is_none() {
            notes.tell(format!("line {} is taken for a header, as with header=true", line(nth)));
        }
        return Ok((nth, true));
    }

    let first = grid.rows.iter().position(|row| !grid.is_prose(row, head)).unwrap_or(0);
    let Some(row) = grid.rows.get(first) else { return Ok((0, false)) };
    let numbers: Vec<_> = row.cells.iter().map(|cell| cell.plain).filter(|number| !number.is_nan()).collect();
    let is_count = numbers.len() > 2 && numbers.windows(2).all(|pair| pair[0] + 1.0 == pair[1]);
    let is_like_data = !is_count
        && !is_all_text
        && (0..row.extent().min(grid.width)).all(|nth| !grid.is_numeric[nth] || row.kinds[nth] != Kind::Word);
    // pandas numbers the columns that have no names, and leaves the cell above its index empty.
    let is_numbered = is_count && numbers[0] == 0.0 && numbers.len() + 1 == grid.width && row.cells[0].bytes.is_empty();
    match declared {
        None if is_numbered => {
            notes.tell(format!("line {} is taken for a header, as with header=true", line(first)));
            return Ok((first, true));
        }
        Some(true) if is_like_data && first > 0 => {
            bail!(
                Format,
                "line {}: header=true, but this has too few or too many names for {} columns",
                line(first - 1),
                grid.width
            )
        }
        Some(true) if is_like_data => {
            notes.warn(format!("line {} looks like data, but header=true makes it the header", line(first)));
        }
        None if is_all_text && known.is_none() => {
            bail!(
                Format,
                "line {} may be a header or data, since no column has numbers: set header=true or header=false",
                line(first)
            )
        }
        None if is_count && numbers[0] == 0.0 && numbers.len() + 1 >= grid.width.max(5) => {
            notes.warn(format!(
                "line {} counts from 0, and is read as data: set header=true if it is a header",
                line(first)
            ));
        }
        _ => {}
    }
    Ok((first, declared == Some(true)))
}

/// A name for each column, which is empty for one that has none.
fn header_names(grid: &Grid, nth: usize, head: &Block) -> Result<Vec<String>> {
    let (row, data) = (&grid.rows[nth], &grid.rows[nth + 1..]);
    let mut names = row.names();
    let filled = data.iter().filter(|row| row.cells.len() == grid.width).map(Row::extent).max().unwrap_or(0);
    let has_row_names = || data.iter().map(|row| row.cells[0].bytes).collect::<HashSet<_>>().len() == data.len();
    if names.len() + 1 == filled && has_row_names() && data.iter().all(|row| head.bytes[row.start] == b'"') {
        // R gives its column of quoted row names no cell in the header.
        names.insert(0, String::new());
    } else if names.len() < filled {
        bail!(
            Format,
            "line {}: the header has {} names, and the rows have {filled} cells: name every column, a row index too, or set skip_lines={}",
            head.line_at(row.start),
            names.len(),
            head.line_at(row.start)
        );
    } else {
        names.truncate(row.extent().max(filled));
    }
    Ok(names)
}
