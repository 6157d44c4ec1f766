//! A table of numbers in the host's memory.

use std::ops::Range;

use smelta_core::{Result, bail};

/// A table's numbers.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Values<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

/// Evaluates `$body` with `$slice` as the numbers, in their own type.
macro_rules! with_values {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::data::Values::Single($slice) => $body,
            $crate::data::Values::Double($slice) => $body,
        }
    };
}
pub(crate) use with_values;

impl<'a> Values<'a> {
    fn len(self) -> usize {
        with_values!(self, values => values.len())
    }

    pub(crate) fn bytes(self, range: Range<usize>) -> &'a [u8] {
        with_values!(self, values => bytemuck::cast_slice(&values[range]))
    }

    #[inline(always)]
    pub(crate) fn get(self, position: usize) -> f64 {
        match self {
            Self::Single(values) => values[position].into(),
            Self::Double(values) => values[position],
        }
    }
}

/// How the numbers lie.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    /// The steps to the next row and to the next column, of which one is 1.
    Dense([usize; 2]),
    /// Compressed rows, whose columns ascend. What is absent is 0.
    Sparse { starts: &'a [usize], columns: &'a [u32] },
}

/// Rows of features, checked so that every position is within the numbers.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub(crate) values: Values<'a>,
    pub(crate) form: Form<'a>,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
}

impl<'a> Table<'a> {
    /// Row after row, or column after column.
    pub fn dense(values: Values<'a>, [rows, columns]: [usize; 2], is_by_columns: bool) -> Result<Self> {
        check_shape(rows, columns)?;
        if rows.checked_mul(columns) != Some(values.len()) {
            bail!(Shape, "boost: {} values don't make {rows} rows of {columns} columns", values.len());
        }
        Ok(Self { values, form: Form::Dense(if is_by_columns { [1, rows] } else { [columns, 1] }), rows, columns })
    }

    /// Compressed rows. Row `i` has the entries from `starts[i]` up to `starts[i + 1]`.
    pub fn sparse(values: Values<'a>, starts: &'a [usize], indices: &'a [u32], columns: usize) -> Result<Self> {
        let (rows, entries) = (starts.len().saturating_sub(1), values.len());
        check_shape(rows, columns)?;
        if indices.len() != entries {
            bail!(Shape, "boost: a sparse table has {entries} values, but {} column indices", indices.len());
        }
        if starts.first() != Some(&0) || starts[rows] != entries || !starts.is_sorted() {
            bail!(InvalidArgument, "boost: the starts of a sparse table's rows must rise from 0 to {entries}");
        }
        for (row, ends) in starts.windows(2).enumerate() {
            let indices = &indices[ends[0]..ends[1]];
            if !indices.is_sorted_by(|one, next| one < next) {
                bail!(InvalidArgument, "boost: the columns of row {row} of a sparse table don't ascend");
            }
            if let Some(index) = indices.last().filter(|&&index| index as usize >= columns) {
                bail!(Index, "boost: row {row} has column {index}, in a sparse table of {columns} columns");
            }
        }
        Ok(Self { values, form: Form::Sparse { starts, columns: indices }, rows, columns })
    }

    /// The numbers that it holds.
    pub fn entries(&self) -> usize {
        self.values.len()
    }

    /// Whether it holds every row's every column.
    pub fn is_dense(&self) -> bool {
        matches!(self.form, Form::Dense(_))
    }
}

/// Refuses a table whose rows can't be numbered in 31 bits, or with more columns than a model file can well list.
pub fn check_shape(rows: usize, columns: usize) -> Result<()> {
    if columns == 0 || columns > 1 << 26 || rows > i32::MAX as usize {
        bail!(Shape, "boost: a table has under 2^31 rows, and from 1 to 2^26 columns, not {rows} × {columns}");
    }
    Ok(())
}
