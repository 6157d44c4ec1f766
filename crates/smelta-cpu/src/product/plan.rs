//! How a product is computed, and how it is cut into tasks.
//!
//! All of it follows from the product alone, so sums don't depend on the number of threads.

use std::ops::Range;

use smallvec::SmallVec;
use smelta_core::{Access, Class, DType, Product};

use super::loops::SHORT;

/// The cycles that repay one more thread.
const THREAD_CYCLES: f64 = 20_000.0;
/// Work for fewer threads than this doesn't repay being cut.
const FEWEST_THREADS: usize = 3;
/// The fewest cycles in a task. Each thread has several, so that their shares come out nearly equal.
const TASK_CYCLES: f64 = 8_000.0;
/// The tasks that are enough to keep any machine busy.
const MOST_TASKS: usize = 64;
/// The most elements in a tile of the result or a panel of a factor.
const MOST_ELEMENTS: usize = 272 << 10;
/// The depth that faer takes at a time.
const DENSE_STEP: usize = 512;
/// So few rows or columns that reading the other factor takes longer than the arithmetic.
const FEW: usize = 12;
/// So few rows or columns that copying the other factor takes as long as the arithmetic.
const THIN: usize = 64;
/// The bounds on the side of a tile of a symmetric product.
const MIRRORED_SIDES: [usize; 2] = [128, 480];
/// The shortest line that repays a vector loop.
pub const LONG_LINE: usize = 16;

/// The loop that multiplies a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// faer's.
    Dense,
    /// Scaled rows of the right factor are added up.
    Strips,
    /// Each result is the dot product of a row and a column.
    Dots,
    /// Elements are fetched one by one, with no start-up.
    Small,
}

/// The axis of a factor whose elements are side by side in a copy of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    AlongDepth,
    AcrossDepth,
}

/// An axis, cut into nearly equal pieces.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    length: usize,
    pub pieces: usize,
    /// Pieces start at multiples of this.
    grain: usize,
}

impl Cut {
    fn whole(length: usize, grain: usize) -> Self {
        Self { length, pieces: 1, grain }
    }

    fn grains(&self) -> usize {
        self.length.div_ceil(self.grain)
    }

    pub fn piece(&self, nth: usize) -> Range<usize> {
        let (each, longer) = (self.grains() / self.pieces, self.grains() % self.pieces);
        let start = |nth: usize| self.length.min((nth * each + nth.min(longer)) * self.grain);
        start(nth)..start(nth + 1)
    }

    pub fn longest(&self) -> usize {
        self.piece(0).len()
    }

    fn can_halve(&self) -> bool {
        2 * self.pieces <= self.grains()
    }
}

#[derive(Debug)]
pub struct Plan {
    pub method: Method,
    /// The type of the sums, and of any copies of the factors.
    pub dtype: DType,
    /// How the left and the right factor are copied, a panel at a time, unless they are read in place.
    pub packings: [Option<Packing>; 2],
    /// The batch axes, the rows and the columns. A task takes a piece of each, and one of the depth.
    pub axes: SmallVec<[Cut; 4]>,
    pub depth: Cut,
    /// The depth of a panel.
    pub step: usize,
    /// Whether just the tiles up to the diagonal are computed, and each is copied to its mirror image.
    pub is_mirrored: bool,
}

/// Whether the factor's neighbours along the depth are nearer in memory than those along `axis`.
fn lies_along_depth(factor: &Access, axis: usize) -> bool {
    factor.strides[axis] == 0 || factor.inner_stride.unsigned_abs() <= factor.strides[axis].unsigned_abs()
}

/// Whether to compute the transpose: a thin product should read its large factor in the order of memory.
pub fn prefers_transpose(product: &Product) -> bool {
    let (rows, columns, row_axis) = (product.rows(), product.columns(), product.row_axis());
    // A vector's dot products are worth their folding only if they are long.
    let has_long_dots = |matrix, axis| product.depth >= 2 * LONG_LINE && lies_along_depth(matrix, axis);
    match (rows, columns) {
        (1, _) => columns > 1 && (columns < SHORT || has_long_dots(&product.right, row_axis + 1)),
        (SHORT..LONG_LINE, 1) => !lies_along_depth(&product.left, row_axis),
        (LONG_LINE.., 1) => !has_long_dots(&product.left, row_axis),
        (LONG_LINE.., _) => columns <= FEW && !lies_along_depth(&product.left, row_axis),
        _ => false,
    }
}

impl Plan {
    /// `may_mirror` says that the product is symmetric, and that there is a place for all its sums.
    pub fn new(product: &Product, may_mirror: bool) -> Self {
        let dtype = if product.dtype == DType::Float16 { DType::Float32 } else { product.dtype };
        let method = choose_method(product, dtype);
        let packings = choose_packings(product, method, dtype);
        let batch = product.batch().iter().map(|&length| Cut::whole(length, 1));
        // Whole multiples of faer's tiles, or of the strips.
        let width = if method == Method::Dense { 96 / dtype.size() } else { 64 };
        let mut plan = Self {
            method,
            dtype,
            packings,
            axes: batch.chain([Cut::whole(product.rows(), 4), Cut::whole(product.columns(), width)]).collect(),
            depth: Cut::whole(product.depth, if method == Method::Strips { 16 } else { 64 }),
            step: product.depth.min(match method {
                // The panels then stay in the second-level cache.
                Method::Dense if product.rows().min(product.columns()) <= THIN && packings != [None; 2] => 128,
                Method::Dense => DENSE_STEP,
                Method::Dots if product.columns() == 1 => 4096,
                Method::Dots => 1024,
                Method::Strips | Method::Small => 256,
            }),
            is_mirrored: may_mirror && method == Method::Dense && product.rows() >= 3 * MIRRORED_SIDES[0],
        };
        if plan.is_mirrored {
            let ([least, most], length) = (MIRRORED_SIDES, product.rows());
            plan.axes.fill(Cut { length, pieces: (length / least).min(8).max(length.div_ceil(most)), grain: width });
        }
        plan.cut();
        plan
    }

    pub fn tasks(&self) -> usize {
        let tiles: usize = self.axes.iter().map(|axis| axis.pieces).product();
        self.depth.pieces * if self.is_mirrored { (tiles + self.axes[0].pieces) / 2 } else { tiles }
    }

    /// The row-major number, among all the tiles, of the `nth` that is computed.
    pub fn tile_number(&self, nth: usize) -> usize {
        if !self.is_mirrored {
            return nth;
        }
        let row = ((8 * nth + 1).isqrt() - 1) / 2;
        row * self.axes[1].pieces + nth - row * (row + 1) / 2
    }

    /// The threads that it can keep busy.
    pub fn threads(&self) -> usize {
        (self.tasks() as f64 * self.cycles() / THREAD_CYCLES) as usize
    }

    /// The most matrices, rows and columns in a task.
    pub fn tile(&self) -> [usize; 3] {
        let [batch @ .., rows, columns] = &self.axes[..] else { unreachable!("a product has rows and columns") };
        [batch.iter().map(Cut::longest).product(), rows.longest(), columns.longest()]
    }

    /// Roughly what a task takes.
    fn cycles(&self) -> f64 {
        let ([count, rows, columns], depth) = (self.tile().map(|length| length as f64), self.depth.longest() as f64);
        let size = self.dtype.size() as f64;
        let arithmetic = match self.method {
            Method::Small => 0.5,
            _ if self.dtype.class() == Class::Float => size / 64.0,
            _ => size / 24.0,
        };
        let memory = (rows * depth + depth * columns + rows * columns) * size / 16.0;
        count * (rows * depth * columns * arithmetic + memory + 40.0)
    }

    /// Halves the tasks until they fit the caches, and until there are enough of them.
    fn cut(&mut self) {
        let row_axis = self.axes.len() - 2;
        loop {
            let [count, rows, columns] = self.tile();
            let panels = self.packings.iter().zip([rows, columns]).filter(|(packing, _)| packing.is_some());
            let widest = panels.map(|(_, lines)| lines.saturating_mul(self.step)).fold(rows * columns, usize::max);
            let fits = count.saturating_mul(widest) <= self.most_elements();
            if fits
                && (self.tasks() >= MOST_TASKS || self.cycles() < 2.0 * TASK_CYCLES || self.threads() < FEWEST_THREADS)
            {
                return;
            }
            if let Some(axis) = self.axes[..row_axis].iter_mut().find(|axis| axis.pieces < axis.length) {
                axis.pieces = axis.length.min(2 * axis.pieces);
                continue;
            }
            // Each choice has something read again, and breaks runs of memory, each of which takes time to start.
            let (rows, columns, depth) = (rows as f64, columns as f64, self.depth.longest() as f64);
            let rereading = if self.packings[0].is_some() { 1.0 } else { 0.25 };
            // Smaller tiles make faer slower, so past a few it gets only those that come cheaply.
            let affordable = match self.tasks() {
                tasks if !fits || self.method != Method::Dense || tasks < self.threads().min(4) => f64::MAX,
                ..16 => self.cycles() / 16.0,
                _ => self.cycles() / 64.0,
            };
            let [.., row_cut, column_cut] = &mut self.axes[..] else { unreachable!("a product has rows and columns") };
            let choices = [
                (depth * columns, row_cut),
                (depth * (rows * rereading + if self.method == Method::Strips { 256.0 } else { 16.0 }), column_cut),
                (if fits { rows * (4.0 * columns + 256.0) + 8192.0 } else { f64::INFINITY }, &mut self.depth),
            ];
            let choices = choices.into_iter().skip(if self.is_mirrored { 2 } else { 0 });
            let possible = choices.filter(|(cost, cut)| *cost <= affordable && cut.can_halve());
            let Some((_, cut)) = possible.min_by(|one, other| one.0.total_cmp(&other.0)) else { return };
            cut.pieces *= 2;
        }
    }

    fn most_elements(&self) -> usize {
        if self.method == Method::Dense { MOST_ELEMENTS } else { MOST_ELEMENTS / 4 }
    }
}

fn choose_method(product: &Product, dtype: DType) -> Method {
    let (rows, depth, columns) = (product.rows(), product.depth, product.columns());
    let streams_right = columns >= LONG_LINE && !lies_along_depth(&product.right, product.row_axis() + 1);
    let has_long_rows = depth * dtype.size() >= 256 && lies_along_depth(&product.left, product.row_axis());
    match dtype.class() {
        _ if columns <= SHORT && depth < LONG_LINE => Method::Small,
        _ if columns == 1 => Method::Dots,
        _ if rows == 1 => Method::Strips,
        Class::Complex => Method::Dense,
        Class::Float if rows <= FEW && streams_right => Method::Strips,
        // faer's vectors would lie across the columns, and be mostly empty.
        Class::Float if columns <= SHORT && has_long_rows => Method::Dots,
        Class::Float => Method::Dense,
        _ if streams_right && columns * dtype.size() >= 64 => Method::Strips,
        _ if depth * dtype.size() >= 128 => Method::Dots,
        _ if columns >= LONG_LINE => Method::Strips,
        _ => Method::Small,
    }
}

fn choose_packings(product: &Product, method: Method, dtype: DType) -> [Option<Packing>; 2] {
    let (left, right, row_axis) = (&product.left, &product.right, product.row_axis());
    // A panel whose lines are spread this far crowds into a few sets of the cache, and over many pages.
    let is_far = |stride: isize| stride.unsigned_abs() >= (512 << 10) / dtype.size() / product.depth.min(DENSE_STEP);
    let (along, across) = (Packing::AlongDepth, Packing::AcrossDepth);
    let needs = match method {
        Method::Dots => [(along, left.inner_stride != 1), (along, right.inner_stride != 1)],
        Method::Strips => [(along, false), (across, right.strides[row_axis + 1] != 1)],
        Method::Small => [(along, false), (across, false)],
        Method::Dense => [
            (if product.columns() <= THIN { across } else { along }, is_far(left.inner_stride)),
            (across, is_far(right.inner_stride) && product.rows() <= 512),
        ],
    };
    needs.map(|(packing, is_needed)| (is_needed || dtype != product.dtype).then_some(packing))
}
