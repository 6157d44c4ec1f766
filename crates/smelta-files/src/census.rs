//! The first pass over a file, which counts its rows and tells its columns of numbers from those of text.

use std::collections::BTreeSet;

use smelta_boost::Host;
use smelta_core::{Result, bail};

use crate::Notes;
use crate::blocks::{self, Block};
use crate::columns::tally::Tally;
use crate::file::{Format, TableFile};
use crate::plan::{Plan, Use};
use crate::text::libsvm;

/// The most different texts in a column.
const TEXTS: usize = 1 << 20;

/// A column's place, and its texts.
type TextColumn = (usize, BTreeSet<String>);

#[derive(Default)]
pub(crate) struct Census {
    /// The number of each block's first row, and then of all rows.
    pub first_rows: Vec<usize>,
    pub bytes: usize,
    /// The features that a LibSVM file reaches.
    pub reach: usize,
    tallies: Vec<Tally>,
}

/// How closely a column is looked at.
#[derive(Clone, Copy, PartialEq)]
enum Interest {
    None,
    Words,
    AllTexts,
}

impl Census {
    /// Only counts.
    pub fn of_rows(host: Host, file: &TableFile) -> Result<Self> {
        Self::take(host, file, &[], &mut |_| Ok(()))
    }

    pub fn rows(&self) -> usize {
        *self.first_rows.last().expect("it starts with 0")
    }

    fn take(
        host: Host,
        file: &TableFile,
        interests: &[Interest],
        check: &mut dyn FnMut(&[Tally]) -> Result<()>,
    ) -> Result<Self> {
        let mut all = Self { first_rows: vec![0], tallies: vec![Tally::default(); interests.len()], ..Self::default() };
        blocks::each(host, file.blocks()?, &|block| Self::of_block(file, block, interests), &mut |part| {
            all.first_rows.push(all.rows() + part.rows());
            (all.bytes, all.reach) = (all.bytes + part.bytes, all.reach.max(part.reach));
            all.tallies.iter_mut().zip(part.tallies).for_each(|(tally, later)| tally.append(later));
            check(&all.tallies)
        })?;
        if all.rows() == 0 {
            bail!(Format, "the file has no rows of data");
        }
        Ok(all)
    }

    fn of_block(file: &TableFile, block: &Block, interests: &[Interest]) -> Result<Self> {
        let mut tallies = vec![Tally::default(); interests.len()];
        let (rows, reach) = match &file.format {
            Format::LibSvm(_) => libsvm::count(block),
            Format::Npy(matrix) => (block.bytes.len() / matrix.row_bytes(), 0),
            Format::Delimited(..) => (tally_rows(file, block, interests, &mut tallies)?, 0),
        };
        Ok(Self { first_rows: vec![rows], bytes: block.bytes.len(), reach, tallies })
    }

    /// Also finds the columns of text. One that has codes already must be text.
    pub fn of_columns(host: Host, file: &TableFile, plan: &Plan, notes: &mut Notes) -> Result<(Self, Vec<TextColumn>)> {
        if !matches!(file.format, Format::Delimited(..)) {
            return Ok((Self::of_rows(host, file)?, Vec::new()));
        }
        let is_declared = |column: usize| match plan.uses[column] {
            Use::Feature(feature) if plan.roles.categorical.binary_search(&feature).is_ok() => true,
            _ => plan.codes[column].is_some(),
        };
        let stray = |column: usize, tally: &Tally| {
            let (line, text) = tally.first_word.as_ref().expect("it has words");
            Err(file.stray_word(plan, *line, column, text))
        };
        let mut check_size = |tallies: &[Tally]| match tallies.iter().position(|tally| tally.distinct() > TEXTS) {
            Some(column) if tallies[column].seems_numeric() => stray(column, &tallies[column]),
            Some(column) => {
                bail!(Format, "{} has over {TEXTS} different texts: list it in ignore_column", file.describe(column))
            }
            None => Ok(()),
        };
        let interest =
            |usage: &Use| if matches!(usage, Use::Feature(_) | Use::Label) { Interest::Words } else { Interest::None };
        let mut interests: Vec<_> = plan.uses.iter().map(interest).collect();
        let mut census = Self::take(host, file, &interests, &mut check_size)?;

        let wordy: Vec<_> = (0..interests.len()).filter(|&column| census.tallies[column].words > 0).collect();
        let suspects = wordy.iter().filter(|&&column| !is_declared(column) && census.tallies[column].seems_numeric());
        if let Some(&column) =
            suspects.min_by_key(|&&column| census.tallies[column].first_word.as_ref().map(|word| word.0))
        {
            stray(column, &census.tallies[column])?;
        }
        if wordy.iter().any(|&column| census.tallies[column].numbers > 0) {
            wordy.iter().for_each(|&column| interests[column] = Interest::AllTexts);
            census = Self::take(host, file, &interests, &mut check_size)?;
        }
        let mut columns = Vec::new();
        for column in wordy {
            let tally = std::mem::take(&mut census.tallies[column]);
            if !is_declared(column) {
                if tally.seems_numeric() {
                    stray(column, &tally)?;
                }
                tally.warn_of_doubts(&file.describe(column), notes);
            }
            columns.push((column, tally.into_texts()));
        }
        Ok((census, columns))
    }
}

fn tally_rows(file: &TableFile, block: &Block, interests: &[Interest], tallies: &mut [Tally]) -> Result<usize> {
    let (mut records, mut rows) = (file.records(Some(block)).expect("it is delimited"), 0);
    while interests.is_empty() && records.skip()? {
        rows += 1;
    }
    while records.read()? {
        file.check_width(&records, interests.len())?;
        rows += 1;
        for ((cell, tally), &interest) in records.cells.iter().zip(&mut *tallies).zip(interests) {
            if interest == Interest::Words && !file.spelling.quick(cell).is_nan() {
                tally.numbers += 1;
            } else if interest != Interest::None && !cell.bytes.is_empty() {
                let text = cell.text();
                tally.add(&text, file.spelling.meaning(&text), 1, interest == Interest::AllTexts, || records.line());
            }
        }
    }
    Ok(rows)
}
