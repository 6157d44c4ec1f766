//! The launches of a forward transform of a smooth length.

use smelta_core::{DType, DeviceInfo};

use super::factors::passes;
use super::tables::{Table, root_bits};
use crate::prelude::c_type;
use crate::routine::{Builtin, File, Piece, kernel_file};
use crate::script::{Place, Script, Start, local_memory};

/// The points that a work-item takes, if the group can be that large.
const POINTS_PER_ITEM: usize = 16;
/// The fewest neighbouring lines in a group of a long transform, so that its strided accesses fill sectors of memory.
const MIN_LINES: usize = 8;

/// How points lie in memory. The numbers are those of `fourier.cl`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Complex = 0,
    Real = 1,
    /// The first half of a real row's spectrum, which stands for all of it.
    Half = 2,
    /// The same, for a transform of half as many points: the pairs of the real row. It takes one pass.
    Folded = 3,
}

/// Where a transform's points come from or go to.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub start: Start,
    pub form: Form,
    /// The elements in each row.
    pub length: usize,
    /// Whether these elements are the conjugates of the points.
    pub is_conjugate: bool,
    /// What the points are multiplied by or, for [`Form::Folded`], the roots that fold them.
    pub factors: Option<Table>,
}

impl End {
    pub fn complex(place: Place, length: usize) -> Self {
        Self { start: Start(place, 0), form: Form::Complex, length, is_conjugate: false, factors: None }
    }
}

/// Transforms of `rows` rows of `points`.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub dtype: DType,
    pub rows: usize,
    pub points: usize,
    pub source: End,
    /// The points that the source gives. If it has factors, the rest are zeros.
    pub given: usize,
    pub target: End,
    /// Whether the results are conjugated before they meet the target's factors.
    pub conjugates_result: bool,
    pub scale: f64,
}

/// The most points that a group holds.
pub(crate) fn capacity(device: &DeviceInfo, dtype: DType) -> usize {
    1 << (local_memory(device) / dtype.size() * 4 / 5).max(16).ilog2()
}

/// A kernel whose groups transform `lines` lines of `length` points in local memory, with its `STAGES`.
pub(crate) fn with_stages(file: File, script: &Script, dtype: DType, length: usize, lines: usize) -> Builtin {
    let group_size = (lines * length).div_ceil(POINTS_PER_ITEM).next_power_of_two().max(32).min(script.group_size);
    Builtin::new(file, group_size)
        .define("IS_COMPLEX", true)
        .define("LENGTH", length)
        .define("LINES", lines)
        .typedef("T", c_type(dtype))
        .typedef("R", c_type(dtype.real()))
        .uses(Piece::Numbers)
        .uses(Piece::Stages { length, is_double: dtype.is_double() })
}

/// The length of each pass.
pub(super) fn lengths(points: usize, device: &DeviceInfo, dtype: DType) -> Vec<usize> {
    let capacity = capacity(device, dtype);
    if points <= capacity { vec![points] } else { passes(points, capacity / MIN_LINES) }
}

impl Job {
    pub fn tables(&self, device: &DeviceInfo) -> Vec<Table> {
        let lengths = lengths(self.points, device, self.dtype);
        let roots = (lengths.len() > 1).then_some(Table::Roots(self.points));
        lengths
            .into_iter()
            .map(Table::Twiddles)
            .chain([roots, self.source.factors, self.target.factors].into_iter().flatten())
            .collect()
    }

    pub fn bytes(&self) -> usize {
        self.rows * self.points * self.dtype.size()
    }

    /// Between passes the points go to and fro in `spare`, of which it uses up to two, each of [`Job::bytes`].
    pub fn write(&self, script: &mut Script, spare: &mut Vec<Place>, place_of: &dyn Fn(Table) -> Place) {
        let (lengths, mut source, mut span) = (lengths(self.points, script.device, self.dtype), self.source, 1);
        for (nth, &length) in lengths.iter().enumerate() {
            let is_last = nth + 1 == lengths.len();
            if !is_last && spare.len() <= nth % 2 {
                spare.push(script.allocate(self.bytes()));
            }
            let pass = match is_last {
                true => Self { source, ..*self },
                false => Self { source, target: End::complex(spare[nth % 2], self.points), scale: 1.0, ..*self },
            };
            pass.launch(script, length, span, place_of);
            (source, span) = (pass.target, span * length);
        }
    }

    fn launch(&self, script: &mut Script, length: usize, span: usize, place_of: &dyn Fn(Table) -> Place) {
        let Self { dtype, rows, points, source, target, .. } = *self;
        let (is_long, capacity) = (length < points, capacity(script.device, dtype));
        // Half a group's room lets more groups run together, and a short line's padding can double it.
        let lines: usize =
            1 << (capacity / 2 / length).max(if is_long && length >= 16 { MIN_LINES } else { 1 }).ilog2();
        let has_factors = |end: End| end.factors.is_some() && end.form != Form::Folded;
        let kernel = with_stages(kernel_file!("fourier"), script, dtype, length, lines)
            .define("IS_LONG", is_long)
            .define("IS_FIRST", span == 1)
            .define("LOAD", source.form as usize)
            .define("STORE", target.form as usize)
            .define("HAS_LOAD_FACTORS", has_factors(source))
            .define("HAS_STORE_FACTORS", has_factors(target))
            .index_up_to(points);

        let twiddles = place_of(Table::Twiddles(length));
        let [roots, load_factors, store_factors] =
            [is_long.then_some(Table::Roots(points)), source.factors, target.factors]
                .map(|table| table.map_or(twiddles, place_of));
        let scale = if dtype.is_double() { self.scale.to_bits() } else { (self.scale as f32).to_bits().into() };
        script.launch(
            kernel,
            if is_long { rows * (points / length).div_ceil(lines) } else { rows.div_ceil(lines) },
            &[source.start.0, target.start.0, twiddles, roots, load_factors, store_factors],
            [
                [rows, points, span, root_bits(points)],
                [source.start.1, source.length, self.given, source.is_conjugate.into()],
                [target.length, self.conjugates_result.into(), target.is_conjugate.into(), scale as usize],
            ]
            .as_flattened(),
        );
    }
}
