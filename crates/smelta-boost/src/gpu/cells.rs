//! Binned rows on a device.

use std::ops::Range;

use smelta_core::{Backend, Buffer, DType, Elements, Result};
use smelta_gpu::Gpu;

use super::kernels::{Draft, Kernels, draft, fields, upload};
use crate::data::cells::Cells;
use crate::data::layout::Layout;
use crate::data::table::Form;
use crate::data::{Schema, Table, Values};

/// The rows that a group bins.
const ROWS: usize = 256;
/// The most bytes of a host's table that are on the device at once.
const PIECE: usize = 256 << 20;

/// A dense table of float32 or float64 that a device can read.
#[derive(Clone, Copy)]
pub enum DeviceTable<'a> {
    /// It goes there a piece at a time.
    OnHost(Table<'a>),
    /// Rows and columns that are there already, row after row.
    Stored(Elements<'a>, [usize; 2]),
}

/// Some rows and columns of a table, in a buffer.
pub(super) struct Piece<'a> {
    pub buffer: &'a Buffer,
    pub offset: usize,
    pub steps: [usize; 2],
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl DeviceTable<'_> {
    /// Its rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::OnHost(table) => [table.rows, table.columns],
            Self::Stored(_, shape) => *shape,
        }
    }

    pub(super) fn is_double(&self) -> bool {
        match self {
            Self::OnHost(table) => matches!(table.values, Values::Double(_)),
            Self::Stored(elements, _) => elements.dtype == DType::Float64,
        }
    }

    fn each_piece(&self, gpu: &Gpu, mut visit: impl FnMut(Piece) -> Result<()>) -> Result<()> {
        let [rows, columns] = self.shape();
        let (table, steps) = match *self {
            Self::Stored(Elements { buffer, offset, .. }, _) => {
                return visit(Piece { buffer, offset, steps: [columns, 1], rows: 0..rows, columns: 0..columns });
            }
            Self::OnHost(table @ Table { form: Form::Dense(steps), .. }) => (table, steps),
            Self::OnHost(_) => unreachable!("sparse tables are binned on the host"),
        };
        let (size, is_by_rows) = (if self.is_double() { 8 } else { 4 }, steps == [columns, 1]);
        let (lines, line) = if is_by_rows { (rows, columns) } else { (columns, rows) };
        let room = (gpu.pool().limit() - gpu.pool().in_use()).min(gpu.info().max_buffer);
        let step = (PIECE.min(room / 2) / (line * size)).clamp(1, lines);
        let mut buffer = gpu.pool().allocate(step * line * size)?;
        for range in (0..lines).step_by(step).map(|first| first..lines.min(first + step)) {
            gpu.write(&mut buffer, table.values.bytes(range.start * line..range.end * line))?;
            let (rows, columns) = if is_by_rows { (range, 0..columns) } else { (0..rows, range) };
            visit(Piece { buffer: &buffer, offset: 0, steps, rows, columns })?;
        }
        Ok(())
    }
}

pub(crate) struct DeviceCells {
    pub gpu: &'static Gpu,
    pub rows: usize,
    pub lanes: Buffer,
    /// Unless the layout is plain, every row has a start here.
    pub starts: Buffer,
    pub loose: Buffer,
}

pub(super) fn binning(layout: &Layout, is_double: bool) -> Draft {
    draft!("bin", 256).reading(layout).define("ROWS", ROWS).define("Value", if is_double { "f64" } else { "f32" })
}

impl DeviceCells {
    pub fn upload(gpu: &'static Gpu, layout: &Layout, cells: &Cells) -> Result<Self> {
        let zeros = vec![0; if cells.starts.is_empty() && !layout.is_plain() { cells.rows + 1 } else { 0 }];
        let starts = upload(gpu, if zeros.is_empty() { &cells.starts } else { &zeros })?;
        Ok(Self { gpu, rows: cells.rows, lanes: upload(gpu, &cells.lanes)?, starts, loose: upload(gpu, &cells.loose)? })
    }

    pub fn bin(gpu: &'static Gpu, schema: &Schema, table: &DeviceTable) -> Result<Self> {
        assert!(schema.is_plain());
        let ([rows, _], pool) = (table.shape(), gpu.pool());
        let lanes = pool.allocate(schema.layout.bytes(rows))?;
        let (mut mappers, mut edges, mut category_bins) = (Vec::new(), Vec::<f64>::new(), Vec::<u32>::new());
        for mapper in &schema.mappers {
            let [column, first_edge, count] =
                [mapper.column, edges.len(), mapper.edges.len()].map(|number| number as u32);
            mappers.push([column, first_edge, count, mapper.nan_bin, mapper.is_categorical().into()]);
            if mapper.is_categorical() {
                category_bins.resize(edges.len(), 0);
                category_bins.extend(&mapper.category_bins);
            }
            edges.extend(&mapper.edges);
        }
        let (mappers, edges, category_bins) =
            (upload(gpu, &mappers)?, upload(gpu, &edges)?, upload(gpu, &category_bins)?);
        let kernels = Kernels::new(gpu, vec![("bin", binning(&schema.layout, table.is_double()))])?;
        table.each_piece(gpu, |piece| {
            let [first, end] = [piece.columns.start, piece.columns.end]
                .map(|column| schema.mappers.partition_point(|mapper| mapper.column < column));
            let (groups, [row_step, column_step]) =
                (piece.rows.len().div_ceil(ROWS) * (end - first).div_ceil(8), piece.steps);
            let fields = fields![
                rows,
                piece.rows.start,
                piece.rows.len(),
                first,
                end - first,
                piece.columns.start,
                piece.offset,
                row_step,
                column_step
            ];
            // SAFETY: the piece has those rows of those features' columns, and the lanes have every row of each feature.
            unsafe { kernels.launch("bin", groups, &[&lanes, piece.buffer, &mappers, &edges, &category_bins], &fields) }
        })?;
        Ok(Self { gpu, rows, lanes, starts: pool.allocate(0)?, loose: pool.allocate(0)? })
    }
}
