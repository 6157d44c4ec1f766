//! Finding each feature's bins from a sample of the rows.

use smelta_core::Result;

use super::cuts::Tally;
use super::mapper::{Mapper, Sample, code};
use super::table::{Form, Table, with_values};
use crate::Host;
use crate::exact::ZERO;
use crate::host::{Shelf, prefetch};
use crate::params::Config;
use crate::random::Random;

/// A feature is sparse if a smaller share of the rows than this is not zero.
pub(super) const SPARSE: f64 = 0.25;

/// A feature that can be split.
pub(super) struct Finding {
    pub mapper: Mapper,
    /// If it is sparse, the sampled rows where it isn't zero, by their position in the sample.
    pub occupied: Option<Vec<u32>>,
}

/// The rows that decide the bins.
pub fn sampled_rows(rows: usize, config: &Config) -> Vec<usize> {
    Random::new(config.data_random_seed).pick(rows, config.bin_construct_sample_cnt as usize)
}

/// What a column has in the sampled rows so far.
#[derive(Default)]
struct Column {
    codes: Vec<i64>,
    occupied: Vec<u32>,
}

/// What a task works in. It is used again, since fresh memory would cost as much as the sorting.
#[derive(Default)]
struct Scratch {
    columns: Vec<Column>,
    tallies: Vec<Tally>,
}

struct Survey<'a> {
    host: Host,
    config: &'a Config,
    sampled: usize,
    min_side: usize,
    /// The rows from which a column is dense.
    dense_from: usize,
}

/// Surveys `picked` rows of a table, which stand for `rows` rows. Only if `finds_sparse` is any feature called sparse.
pub(super) fn survey(
    host: Host,
    table: &Table,
    picked: &[usize],
    rows: usize,
    config: &Config,
    finds_sparse: bool,
) -> Result<Vec<Finding>> {
    let min_side = config.min_data_in_leaf as f64 * picked.len() as f64 / rows as f64;
    let survey = Survey {
        host,
        config,
        sampled: picked.len(),
        min_side: if config.feature_pre_filter { min_side as usize } else { 0 },
        dense_from: if finds_sparse { (picked.len() as f64 * SPARSE) as usize } else { 0 },
    };
    let pieces = match table.form {
        Form::Dense(steps) => with_values!(table.values, values => survey.dense(values, steps, table.columns, picked)),
        Form::Sparse { starts, columns } => survey.sparse(table, starts, columns, picked),
    };
    Ok(pieces.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

impl Survey<'_> {
    fn dense<T: Copy + Into<f64> + Sync>(
        &self,
        values: &[T],
        [row_step, column_step]: [usize; 2],
        columns: usize,
        picked: &[usize],
    ) -> Vec<Result<Vec<Finding>>> {
        // Neighbouring columns share cache lines, so a task takes a few.
        let width = (columns / self.host.team.size() / 2).clamp(1, 16);
        let spare = Shelf::<Scratch>::default();
        self.host.map(columns, width, &|range| {
            let Scratch { columns: mut gathered, mut tallies } = spare.take().unwrap_or_default();
            gathered.resize_with(width, || Column { codes: Vec::with_capacity(picked.len()), occupied: Vec::new() });
            for (nth, &row) in picked.iter().enumerate() {
                let ahead = picked.get(nth + 16).unwrap_or(&row);
                prefetch(&values[ahead * row_step + range.start * column_step]);
                for (column, gathered) in range.clone().zip(&mut gathered) {
                    self.note(gathered, nth, values[row * row_step + column * column_step].into());
                }
            }
            let finish = |(column, gathered)| self.finish(column, gathered, &mut tallies).transpose();
            let findings = range.zip(&mut gathered).filter_map(finish).collect();
            spare.put(Scratch { columns: gathered, tallies });
            findings
        })
    }

    fn sparse(&self, table: &Table, starts: &[usize], columns: &[u32], picked: &[usize]) -> Vec<Result<Vec<Finding>>> {
        // Sorted by column, and not counted by it, so that empty columns cost nothing.
        let mut entries: Vec<i64> = Vec::new();
        for (nth, &row) in picked.iter().enumerate() {
            entries.extend(
                columns[starts[row]..starts[row + 1]].iter().map(|&column| i64::from(column) << 32 | nth as i64),
            );
        }
        self.host.cpu.sort_integers(&mut entries);
        let runs: Vec<_> = entries.chunk_by(|one, next| one >> 32 == next >> 32).collect();
        self.host.map(runs.len(), (runs.len() / self.host.team.size() / 8).max(1), &|range| {
            let (mut gathered, mut tallies) = Default::default();
            let survey_run = |run: &&[i64]| {
                let column = (run[0] >> 32) as u32;
                for nth in run.iter().map(|&entry| entry as u32 as usize) {
                    let (start, end) = (starts[picked[nth]], starts[picked[nth] + 1]);
                    let position = start + columns[start..end].partition_point(|&other| other < column);
                    self.note(&mut gathered, nth, table.values.get(position));
                }
                self.finish(column as usize, &mut gathered, &mut tallies).transpose()
            };
            runs[range].iter().filter_map(survey_run).collect()
        })
    }

    #[inline(always)]
    fn note(&self, column: &mut Column, nth: usize, value: f64) {
        if value.abs() > ZERO || value.is_nan() {
            if column.codes.len() < self.dense_from {
                column.occupied.push(nth as u32);
            }
            column.codes.push(if value.is_nan() { i64::MAX } else { code(value.to_bits() as i64) });
        }
    }

    /// It leaves the column empty.
    fn finish(
        &self,
        column: usize,
        Column { codes, occupied }: &mut Column,
        tallies: &mut Vec<Tally>,
    ) -> Result<Option<Finding>> {
        if codes.is_empty() {
            return Ok(None);
        }
        self.host.cpu.sort_integers(codes);
        let numbers = codes.partition_point(|&code| code < i64::MAX);
        let sample = Sample { column, codes: &codes[..numbers], nans: codes.len() - numbers, rows: self.sampled };
        let mapper = Mapper::new(&sample, self.config, self.min_side, tallies);
        let rows = (codes.len() < self.dense_from).then(|| occupied.clone());
        codes.clear();
        occupied.clear();
        Ok(mapper?.map(|mapper| Finding { mapper, occupied: rows }))
    }
}
