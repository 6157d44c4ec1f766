//! Running folds, along rows and down columns.

use smelta_core::{Class, DType, Reduction, Scan};

use super::ScanProfile;
use super::input::Source;
use crate::prelude::c_type;
use crate::profile::{Profile, size_bucket};
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Place, Script, Start};

/// Rows longer than this have a profile of their own, since they take several tiles.
const SHORT_ROW: usize = 4096;
/// Groups that wait for each other are much quicker if each total has a sector of the cache to itself.
const STATUS_BYTES: usize = 32;
/// Shorter parts aren't worth another pass, and in longer ones a float sum would lose accuracy.
const PART_LENGTHS: [usize; 2] = [32, 1 << 14];

/// As `scan_rows.cl` numbers them.
#[derive(Clone, Copy)]
enum Mode {
    WholeRows,
    GivesTotals,
    TakesTotals,
    LooksBack,
}

pub(super) fn scan(script: &mut Script, &Scan { values, op, outer, length, inner }: &Scan) -> Place {
    let given = values.dtype();
    let results = script.allocate(outer * length * inner * given.size());
    // Wrapping arithmetic ignores signs, so one kernel serves both.
    let dtype = match (op, given.class()) {
        (Reduction::Sum | Reduction::Prod, Class::Signed) => DType::of(Class::Unsigned, given.size()),
        _ => None,
    };
    let rows = Rows { op, dtype: dtype.unwrap_or(given), rows: outer, length };
    let profile = rows.profile(script, given, inner);
    match inner {
        1 => rows.scan_rows(script, profile, values.into(), results),
        _ => rows.scan_columns(script, profile, inner, values.into(), results),
    }
    results
}

/// Rows to scan. The results may replace the values.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub op: Reduction,
    pub dtype: DType,
    pub rows: usize,
    pub length: usize,
}

impl Rows {
    pub fn scan(self, script: &mut Script, values: Start, results: Place) {
        self.scan_rows(script, self.profile(script, self.dtype, 1), values.into(), results);
    }

    /// The same for `inner` rows side by side in place of each one, into a new buffer.
    pub fn scan_interleaved(self, script: &mut Script, inner: usize, values: Start) -> Place {
        let results = script.allocate(self.rows * self.length * inner * self.dtype.size());
        match inner {
            1 => self.scan(script, values, results),
            _ => self.scan_columns(script, self.profile(script, self.dtype, inner), inner, values.into(), results),
        }
        results
    }

    fn profile(self, script: &Script, dtype: DType, inner: usize) -> ScanProfile {
        let layout = match inner {
            1 if self.length > SHORT_ROW => "long_rows",
            1 => "short_rows",
            _ => "columns",
        };
        script.picker.pick(ScanProfile::key(dtype, layout, size_bucket(self.rows * self.length * inner)))
    }

    fn scan_rows(self, script: &mut Script, profile: ScanProfile, values: Source, results: Place) {
        let (ScanProfile { group_size, items, groups_per_unit }, size) = (profile, self.dtype.size());
        let (tile, tiles) = (items * group_size, self.length.div_ceil(items * group_size));
        let launch = |script: &mut Script, mode: Mode, shared: Place| {
            let kernel = Builtin::new(kernel_file!("scan_rows"), group_size)
                .define("MODE", mode as usize)
                .define("ITEMS", items)
                .define("STATUS_WORDS", STATUS_BYTES / 8)
                .define("RESIDENT_GROUPS", groups_per_unit)
                .typedef("Value", c_type(self.dtype))
                .typedef("Total", if matches!(mode, Mode::LooksBack) { "u64" } else { c_type(self.dtype) })
                .uses(Piece::Fold(self.op, self.dtype));
            let rows_per_tile = tile / self.length;
            let groups = if tiles == 1 { self.rows.div_ceil(rows_per_tile) } else { self.rows * tiles };
            let parameters =
                [values.offset(), self.rows * self.length, self.length, tiles, rows_per_tile * self.length];
            script.launch_with_profile(kernel, groups, &[results, shared], &parameters);
            values.feed(script, c_type(self.dtype));
        };

        if tiles == 1 {
            launch(script, Mode::WholeRows, results);
        } else if script.device.groups_make_progress {
            let words = super::zeros(script, STATUS_BYTES * (1 + self.rows * tiles));
            launch(script, Mode::LooksBack, words);
        } else {
            let totals = script.allocate(self.rows * tiles * size);
            launch(script, Mode::GivesTotals, totals);
            Self { length: tiles, ..self }.scan_rows(script, profile, Start(totals, 0).into(), totals);
            launch(script, Mode::TakesTotals, totals);
        }
    }

    /// The same, where each element of a row is `inner` adjacent ones.
    fn scan_columns(self, script: &mut Script, profile: ScanProfile, inner: usize, values: Source, results: Place) {
        let ScanProfile { group_size, groups_per_unit, .. } = profile;
        let wanted_parts = (group_size * groups_per_unit * script.device.compute_units).div_ceil(self.rows * inner);
        let part_length = self.length.div_ceil(wanted_parts).clamp(PART_LENGTHS[0], PART_LENGTHS[1]);
        let parts = self.length.div_ceil(part_length);
        let items = self.rows * parts * inner;
        let launch = |script: &mut Script, gives_totals: bool, totals: Place| {
            let kernel = Builtin::new(kernel_file!("scan_columns"), group_size)
                .define("BATCH", profile.items)
                .define("GIVES_TOTALS", gives_totals)
                .typedef("Value", c_type(self.dtype))
                .index_up_to(self.rows * self.length * inner)
                .uses(Piece::Fold(self.op, self.dtype));
            let parameters = [values.offset(), items, self.length, inner, parts, part_length];
            script.launch_with_profile(kernel, items.div_ceil(group_size), &[results, totals], &parameters);
            values.feed(script, c_type(self.dtype));
        };

        let totals = if parts > 1 { script.allocate(items * self.dtype.size()) } else { results };
        if parts > 1 {
            launch(script, true, totals);
            Self { length: parts, ..self }.scan_columns(script, profile, inner, Start(totals, 0).into(), totals);
        }
        launch(script, false, totals);
    }
}
