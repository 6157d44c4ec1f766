//! What lies past the ends of a signal.

use smelta_core::{Result, bail};

use super::operands::Rows;
use crate::ndimage::Mode;
use crate::{Array, PadMode, PadStatistic, concat, try_where};

/// How a signal goes on past its ends. The examples extend `1 2 4` by two.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Extension {
    /// With one value.
    Constant(f64),
    /// With its own samples.
    Samples(PadMode),
    /// With its negated mirror image: `-2 -1 | 1 2 4 | -4 -2`.
    Antisymmetric,
    /// Along the line through the two samples at each end: `-1 0 | 1 2 4 | 6 8`.
    Smooth,
    /// Along the line through the first and last samples: `-2 -0.5 | 1 2 4 | 5.5 7`.
    Line,
    /// With a statistic of all its samples.
    Level(PadStatistic),
}

impl Extension {
    /// Zeros.
    pub const ZEROS: Self = Self::Constant(0.0);

    /// The same as a stencil's mode, if there is one.
    pub(super) fn mode(self) -> Option<Mode> {
        match self {
            Self::Constant(value) => Some(Mode::Constant(value)),
            Self::Samples(PadMode::Edge) => Some(Mode::Nearest),
            Self::Samples(PadMode::Reflect) => Some(Mode::Mirror),
            Self::Samples(PadMode::Symmetric) => Some(Mode::Reflect),
            Self::Samples(PadMode::Wrap) => Some(Mode::Wrap),
            _ => None,
        }
    }

    /// Extends each row.
    pub(super) fn extend(self, name: &str, rows: &Array, before: usize, after: usize) -> Result<Array> {
        let (length, widths) = (rows.length(), rows.widths(before, after));
        let gap = match self {
            Self::Constant(value) => return rows.pad_constant(widths, value),
            _ if length == 0 => bail!(Shape, "{name}: the signal is empty, so only a constant can extend it"),
            Self::Samples(mode) => return rows.pad(widths, mode),
            Self::Level(statistic) => return rows.pad_statistic(widths, statistic, None),
            Self::Antisymmetric => {
                let mirrored = rows.pad(widths, PadMode::Symmetric)?;
                let phases = (rows.counter(&[mirrored.length()]) - before) % (2 * length);
                return try_where(phases.less(length), &mirrored, -&mirrored);
            }
            Self::Smooth => 1.min(length - 1),
            Self::Line => length - 1,
        };
        let line = |end: usize, inner: usize, count: usize| {
            let (end, inner) = (rows.part(end, 1), rows.part(inner, 1));
            let steps = (rows.counter(&[count]) + 1).astype(rows.dtype().real())?;
            Result::<_>::Ok((&end - inner) / gap.max(1) * steps + end)
        };
        concat([&line(0, gap, before)?.reversed(), rows, &line(length - 1, length - 1 - gap, after)?], -1)
    }
}
