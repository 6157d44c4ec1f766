//! The source of the tiled kernel.

use std::fmt::Write;

use smelta_core::{Class, DType, DeviceInfo, Program};

use super::profile::Tiles;
use crate::fused::{Variant, epilogue_source};
use crate::prelude::{c_type, dialect, raw_type};
use crate::profile::Profile;

pub(crate) const ENTRY: &str = "product";

/// All that the source depends on.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Spec {
    pub(super) tiles: Tiles,
    pub(super) dtype: DType,
    pub(super) sum_type: DType,
    /// The left factor's and the right one's.
    pub(super) panels: [Panel; 2],
    /// The epilogue.
    pub(super) program: Program,
    pub(super) variant: Variant,
}

/// How a factor is fetched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Panel {
    pub runs_along_depth: bool,
    /// The elements in each load.
    pub run: usize,
}

impl Spec {
    pub fn source(&self, device: &DeviceInfo) -> String {
        let Self { tiles, sum_type, variant, .. } = self;
        let epilogue = epilogue_source(&self.program, variant, *sum_type);
        let mut text = String::new();
        if device.is_gpu {
            _ = writeln!(text, "#define RESIDENT_GROUPS {}", tiles.resident_groups);
        }
        text += &dialect(device, tiles.group_size());
        text += &epilogue.common;
        text += &self.defines();
        text += &self.arithmetic(device);
        text += include_str!("common.cl");
        text += &self.factor("left", "ROWS", self.panels[0]);
        text += &self.factor("right", "COLUMNS", self.panels[1]);
        text += if tiles.matrix_units { include_str!("matrix_units.cl") } else { include_str!("registers.cl") };
        text + &include_str!("product.cl")
            .replace("$rows", &format!("p.extent{}", variant.rank - 2))
            .replace("$columns", &format!("p.extent{}", variant.rank - 1))
            .replace("$buffers ", &epilogue.buffers)
            .replace("$batch\n", &epilogue.batch)
            .replace("$epilogue\n", &epilogue.body)
    }

    fn defines(&self) -> String {
        let Self { tiles, sum_type, variant, .. } = self;
        let [row_run, column_run] = [tiles.item_rows, tiles.item_columns].map(|side| side.min(16 / sum_type.size()));
        let (slab_rows, column_lanes) = (tiles.slab_rows(*sum_type), variant.lanes[0].count);
        let numbers = [
            ("ROWS", tiles.rows),
            ("COLUMNS", tiles.columns),
            ("DEPTH", tiles.depth),
            ("ITEM_ROWS", tiles.item_rows),
            ("ITEM_COLUMNS", tiles.item_columns),
            ("ROW_RUN", row_run),
            ("COLUMN_RUN", column_run),
            ("BUFFERS", tiles.buffers),
            ("PADDING", tiles.padding(*sum_type)),
            ("SLAB_ROWS", slab_rows),
            ("ROW_LANE_SPACING", slab_rows / variant.lanes[1].count),
            ("COLUMN_LANES", column_lanes),
            ("BATCH_RANK", variant.rank - 2),
        ];
        let types = [
            ("Element", c_type(self.dtype)),
            ("Sum", c_type(*sum_type)),
            ("step_t", if variant.is_wide { "i64" } else { "i32" }),
            ("RawRowRun", raw_run(*sum_type, row_run)),
            ("RawColumnRun", raw_run(*sum_type, column_run)),
            ("RawLanes", raw_run(*sum_type, column_lanes)),
        ];
        let numbers = numbers.iter().map(|(name, number)| format!("#define {name} {number}u\n"));
        numbers.chain(types.iter().map(|(name, c_type)| format!("typedef {c_type} {name};\n"))).collect()
    }

    /// `ZERO`, `WIDEN` and `multiply_add`.
    fn arithmetic(&self, device: &DeviceInfo) -> String {
        // A CPU may lack the instruction, and `fma` then costs many times as much. Its compiler knows.
        let (fused, contract) =
            if device.is_gpu { ("fma(x, y, z)", "") } else { ("((x) * (y) + (z))", "#pragma OPENCL FP_CONTRACT ON\n") };
        let body = match self.dtype.class() {
            Class::Bool => "return sum | (x & y);",
            Class::Float => "return FMA(x, y, sum);",
            Class::Complex => {
                "sum.re = FMA(-x.im, y.im, FMA(x.re, y.re, sum.re));\n    \
                 sum.im = FMA(x.im, y.re, FMA(x.re, y.im, sum.im));\n    return sum;"
            }
            _ => "return sum + x * y;",
        };
        let widen = match self.dtype {
            DType::Float16 => "widen_half(x)",
            dtype if dtype.is_complex() => "(x)",
            _ => "(Sum)(x)",
        };
        let zero = if self.dtype.is_complex() { "{0, 0}" } else { "0" };
        format!(
            "#define ZERO {zero}\n#define WIDEN(x) {widen}\n#define FMA(x, y, z) {fused}\n\
             INLINE Sum multiply_add(Sum x, Sum y, Sum sum) {{\n{contract}    {body}\n}}\n"
        )
    }

    fn factor(&self, name: &str, side: &str, Panel { runs_along_depth, run }: Panel) -> String {
        include_str!("factor.cl")
            .replace("$name", name)
            .replace("$side", side)
            .replace("$runs_along_depth", if runs_along_depth { "1" } else { "0" })
            .replace("$run", &run.to_string())
            .replace("$raw", raw_run(self.dtype, run))
            .replace("$wide_raw", raw_run(self.sum_type, run))
    }
}

/// The type that moves `length` adjacent elements at once.
fn raw_run(dtype: DType, length: usize) -> &'static str {
    match (dtype, length) {
        (_, 1) => c_type(dtype),
        (DType::Float32, 2) => "float2",
        (DType::Float32, 4) => "float4",
        (DType::Float64, 2) => "double2",
        _ => raw_type(dtype.size() * length),
    }
}
