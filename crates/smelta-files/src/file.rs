//! An open table of any format.

use std::path::Path;

use smelta_boost::params::Config;
use smelta_core::{Error, Result, bail, error};

use crate::blocks::{Block, Blocks};
use crate::npy::{Matrix, header};
use crate::plan::{Plan, Use};
use crate::rows::{Rows, Wanted};
use crate::source::Source;
use crate::text::heading::Heading;
use crate::text::records::{Records, whole_rows};
use crate::text::spelling::{Meaning, Spelling};
use crate::text::{Body, libsvm, quoted};
use crate::{Notes, decoding};

/// The bytes that a file's form is judged by, unless those have few lines.
const HEAD_BYTES: usize = 1 << 20;

pub(crate) enum Format {
    Delimited(Body, Heading),
    LibSvm(Body),
    Npy(Matrix),
}

pub(crate) struct TableFile {
    pub format: Format,
    pub spelling: Spelling,
}

fn open_body(source: Source, skipped_lines: usize) -> Result<Body> {
    let mut wanted = HEAD_BYTES;
    let (mut bytes, encoding) = source.text_start(wanted)?;
    let lines = |bytes: &[u8]| memchr::memchr2_iter(b'\n', b'\r', bytes).count();
    while bytes.len() == wanted && wanted < 64 * HEAD_BYTES && lines(&bytes) < 2 * skipped_lines + 8 {
        wanted *= 4;
        bytes = source.text_start(wanted)?.0;
    }
    if bytes.len() == wanted {
        // Within a row, the cut must not part a letter's bytes.
        let in_row = || bytes.iter().rposition(u8::is_ascii).unwrap_or(wanted);
        bytes.truncate(Some(whole_rows(&bytes, None)).filter(|&end| end > 0).unwrap_or_else(in_row));
    }
    let is_binary = |byte: &&u8| matches!(byte, 0..=8 | 14..=25);
    if bytes.iter().take(4096).filter(is_binary).count() > 8 + bytes.len().min(4096) / 16 {
        return Err(decoding::misfit(1, encoding));
    }
    let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    let start = match skipped_lines.checked_sub(1) {
        Some(last) => memchr::memchr_iter(line_end, &bytes).nth(last).map(|end| end + 1),
        None => Some(0),
    };
    let head = Block { nth: 0, bytes, first_line: 1, line_end, encoding: Some(encoding) };
    let mut body = Body { source, start: 0, head };
    body.advance(start.ok_or_else(|| error!(Format, "skip_lines={skipped_lines} is past the file's first lines"))?);
    body.head.checked()?;
    Ok(body)
}

impl TableFile {
    /// Tells its format by its content. `known` are the names of a model's columns, if there is one.
    pub fn open(path: &Path, config: &Config, known: Option<&[String]>, notes: &mut Notes) -> Result<Self> {
        let (source, spelling) = (Source::open(path, &config.encoding)?, Spelling::new(config)?);
        if source.start(header::MAGIC.len())? == header::MAGIC {
            return Ok(Self { format: Format::Npy(Matrix::new(source.into_plain()?)?), spelling });
        }
        let mut body = open_body(source, config.skip_lines as usize)?;
        if body.head.bytes.trim_ascii().is_empty() {
            bail!(Format, "the file is empty");
        }
        let header_end = if config.header { libsvm::header_end(&body.head.bytes) } else { 0 };
        if config.delimiter == "auto" && libsvm::is_libsvm(&body.head.bytes[header_end..]) {
            // A row is no header, whatever the parameters of some other file say.
            body.advance(if libsvm::is_libsvm(&body.head.bytes[..header_end]) { 0 } else { header_end });
            return Ok(Self { format: Format::LibSvm(body), spelling });
        }
        let heading = Heading::read(&mut body, config, known, notes)?;
        Ok(Self { format: Format::Delimited(body, heading), spelling })
    }

    pub fn names(&self) -> Option<&[String]> {
        match &self.format {
            Format::Delimited(_, heading) => heading.names.as_deref(),
            _ => None,
        }
    }

    /// For each name that the header repeats, its first place and the later one.
    pub fn repeats(&self) -> &[[usize; 2]] {
        match &self.format {
            Format::Delimited(_, heading) => &heading.repeats,
            _ => &[],
        }
    }

    /// The columns, unless only the rows can tell.
    pub fn width(&self) -> Option<usize> {
        match &self.format {
            Format::Delimited(_, heading) => Some(heading.width),
            Format::LibSvm(_) => None,
            Format::Npy(matrix) => Some(matrix.width),
        }
    }

    pub fn blocks(&self) -> Result<Blocks<'_>> {
        match &self.format {
            Format::Delimited(body, heading) => body.blocks(Some(heading.separator)),
            Format::LibSvm(body) => body.blocks(None),
            Format::Npy(matrix) => Ok(matrix.blocks()),
        }
    }

    /// The rows of a block of delimited text, or the first rows.
    pub fn records<'a>(&'a self, block: Option<&'a Block>) -> Option<Records<'a>> {
        let Format::Delimited(body, heading) = &self.format else { return None };
        Some(Records::new(block.unwrap_or(&body.head), heading.separator, self.spelling.mark))
    }

    /// Settles the decimal mark, once it is known which columns are read as numbers.
    pub fn learn_spelling(&mut self, plan: &Plan) -> Result<()> {
        let Format::Delimited(body, heading) = &self.format else { return Ok(()) };
        let is_read = |column: usize| {
            plan.uses.get(column).is_some_and(|&usage| usage != Use::Skip && plan.codes[column].is_none())
        };
        self.spelling.learn(&body.head, heading.separator, &is_read)
    }

    /// A column in a message. They count from 1, as a spreadsheet's do.
    pub fn describe(&self, column: usize) -> String {
        match self.names().map(|names| &names[column]).filter(|name| !name.is_empty()) {
            Some(name) => format!("column {} ({name:.60})", column + 1),
            None => format!("column {}", column + 1),
        }
    }

    /// Refuses a row of another width. Empty cells at its end are let be.
    #[inline]
    pub fn check_width(&self, records: &Records, width: usize) -> Result<()> {
        let cells = &records.cells;
        if cells.len() < width || cells[width..].iter().any(|cell| !cell.bytes.is_empty()) {
            let hint =
                if cells.len() > width { "quote a cell that holds the delimiter" } else { "fill or remove the line" };
            let (line, count) = (records.line(), cells.len());
            bail!(
                Format,
                "line {line}: the row has {count} cells, and the table has {width} columns: {hint}, or set delimiter if another one parts the columns"
            );
        }
        Ok(())
    }

    /// The error for a word where a number belongs.
    pub fn stray_word(&self, plan: &Plan, line: usize, column: usize, text: &str) -> Error {
        let mut remedies = Vec::new();
        let mut first_row = self.records(None).expect("only delimited text has words");
        if self.names().is_none() && first_row.read().is_ok() && first_row.line() == line {
            remedies.push("set header=true if this line is a header".into());
        }
        if let Use::Feature(feature) = plan.uses[column] {
            remedies.push(Spelling::remedy_of_missing(text));
            let name = self.names().map(|names| &names[column]).filter(|name| !name.is_empty());
            let key = name.map_or_else(|| feature.to_string(), |name| format!("name:{}", name.replace(' ', "_")));
            if plan.is_fresh {
                remedies.push(format!("set categorical_feature={key} or ignore_column={key} if the column is text"));
            }
        } else if plan.uses[column] == Use::Label && plan.is_fresh {
            remedies.push("set label_column if the label is another column".into());
        }
        error!(Format, "line {line}, {}: {}", self.describe(column), self.spelling.objection(text, remedies))
    }

    pub fn read(&self, block: &Block, plan: &Plan, wanted: &Wanted) -> Result<Rows> {
        match &self.format {
            Format::Delimited(..) => self.read_delimited(block, plan, wanted),
            Format::LibSvm(_) => libsvm::rows(block, plan, &self.spelling, wanted),
            Format::Npy(matrix) => matrix.read(block, plan, wanted),
        }
    }

    fn read_delimited(&self, block: &Block, plan: &Plan, wanted: &Wanted) -> Result<Rows> {
        let mut records = self.records(Some(block)).expect("it is delimited");
        records.keeps_bare = plan.keeps_bare_rows;
        let (mut rows, mut is_wanted, features) = (Rows::default(), wanted.filter(), &wanted.features);
        loop {
            let is_read = is_wanted();
            if !(if is_read { records.read() } else { records.skip() })? {
                return Ok(rows);
            } else if !is_read {
                continue;
            }
            self.check_width(&records, plan.uses.len())?;
            let start = rows.add_dense(features.len());
            for (column, ((cell, &usage), codes)) in records.cells.iter().zip(&plan.uses).zip(&plan.codes).enumerate() {
                let mut value = || match (codes, self.spelling.quick(cell)) {
                    (None, number) if !number.is_nan() => Ok(number),
                    (None, _) if cell.bytes.is_empty() => Ok(f64::NAN),
                    _ => self.value(plan, &records, column, &mut rows),
                };
                match usage {
                    Use::Feature(feature) if features.contains(&feature) => {
                        let number = value()?;
                        rows.values[start + feature - features.start] = number;
                    }
                    Use::Skip | Use::Feature(_) => {}
                    Use::Group if cell.plain.is_nan() || cell.bytes.len() > 15 => {
                        rows.groups.push(Rows::text_key(cell.bytes))
                    }
                    Use::Group => rows.groups.push(Rows::number_key(cell.plain)),
                    Use::Label | Use::Weight => {
                        let number = value()? as f32;
                        let (what, list) = if usage == Use::Label {
                            ("label", &mut rows.labels)
                        } else {
                            ("weight", &mut rows.weights)
                        };
                        if !number.is_finite() {
                            let (line, column, text) = (records.line(), self.describe(column), quoted(&cell.text()));
                            let rule = if codes.is_some() {
                                "one of the classes that are trained"
                            } else {
                                "a finite float32"
                            };
                            bail!(
                                Format,
                                "line {line}, {column}: the {what} is {text}, and must be {rule}. Correct or remove the row, or set {what}_column"
                            );
                        }
                        list.push(number);
                    }
                }
            }
        }
    }

    /// The value of a cell that is no bare number, or has a code.
    #[inline(never)]
    fn value(&self, plan: &Plan, records: &Records, column: usize, rows: &mut Rows) -> Result<f64> {
        let cell = &records.cells[column];
        let Some(codes) = &plan.codes[column] else {
            return match self.spelling.meaning(&cell.text()) {
                Meaning::Number(number) => Ok(number),
                Meaning::Missing | Meaning::Nothing => Ok(f64::NAN),
                Meaning::Word => Err(self.stray_word(plan, records.line(), column, &cell.text())),
            };
        };
        let code = codes.find(cell, &self.spelling);
        if code == Err(false) {
            rows.note_unseen(column, 1, &cell.text());
        }
        Ok(code.map_or(f64::NAN, f64::from))
    }
}
