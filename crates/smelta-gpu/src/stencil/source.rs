//! Writes the source of a stencil's kernel, and the arguments that go with it.
//!
//! The tile and the windows' shapes are constants. Sizes, strides, scalars and weights are arguments.

use std::collections::BTreeMap;

use smelta_core::stencil::{Stage, Stencil};
use smelta_core::{DType, DeviceInfo, Kernel, Shape};

use super::parameters::{Fields, Parameters};
use crate::fused::Functions;
use crate::prelude::c_type;
use crate::routine::is_wide;

pub(super) struct Source {
    pub text: String,
    /// The numbers of the buffers that it takes.
    pub buffers: Vec<usize>,
    /// What its further buffer must hold, if it takes one.
    pub table: Vec<u8>,
    pub parameters: Parameters,
}

pub(super) struct Writer<'a> {
    pub stencil: &'a Stencil,
    pub device: &'a DeviceInfo,
    pub group_size: usize,
    pub fields: Fields,
    pub functions: Functions,
    /// The type of each buffer, and whether it is written.
    pub buffers: BTreeMap<usize, (DType, bool)>,
    pub table: Vec<u8>,
    /// The bytes of arguments that weights may still take.
    pub room: usize,
    /// The expressions of each stage's extents.
    pub extents: Vec<Vec<String>>,
    index_type: DType,
    body: String,
}

/// Appends a formatted line to a writer's body.
macro_rules! line {
    ($writer:expr, $($text:tt)+) => {{
        let text = format!($($text)+);
        $writer.push_line(&text)
    }};
}
pub(super) use line;

impl Source {
    pub fn new(stencil: &Stencil, device: &DeviceInfo, group_size: usize) -> Self {
        let is_wide = is_wide(2 * largest_index(stencil));
        let mut writer = Writer {
            stencil,
            device,
            group_size,
            fields: Fields::default(),
            functions: Functions::default(),
            buffers: BTreeMap::new(),
            table: Vec::new(),
            room: device.max_argument_bytes.min(4096).saturating_sub(stencil.argument_bytes()),
            extents: Vec::new(),
            index_type: if is_wide { DType::UInt64 } else { DType::UInt32 },
            body: String::new(),
        };
        let bytes = writer.declare_layers();
        writer.locate_tile();
        let mut first_scalar = 0;
        for (nth, stage) in stencil.stages.iter().enumerate() {
            let extents = stage.extents().iter().map(|&extent| writer.index(extent as isize)).collect();
            writer.extents.push(extents);
            if nth > 0 {
                line!(writer, "BARRIER();");
            }
            match stage {
                Stage::Map { kernel, shifts } => {
                    writer.map(nth, kernel, shifts, first_scalar);
                    first_scalar += kernel.scalars.len();
                }
                Stage::Window { window, from, to, .. } => writer.window(nth, window, *from, *to),
            }
        }

        let declare = |(buffer, &(dtype, is_written)): (&usize, &(DType, bool))| {
            format!("GLOBAL {}{}* buffer{buffer}, ", if is_written { "" } else { "const " }, c_type(dtype))
        };
        let table = (!writer.table.is_empty()).then(|| "GLOBAL const u8* table, ".into());
        let (fields, parameters) = writer.fields.finish();
        let kernel = include_str!("stencil.cl")
            .replace("$parameters\n", &fields)
            .replace("$functions", &writer.functions.definitions())
            .replace("$buffers ", &writer.buffers.iter().map(declare).chain(table).collect::<String>())
            .replace("$bytes", &bytes.to_string())
            .replace("$body\n", &writer.body);
        let bits = if is_wide { 64 } else { 32 };
        let text = format!("typedef u{bits} Index;\ntypedef i{bits} Signed;\n{kernel}");
        Self { text, buffers: writer.buffers.into_keys().collect(), table: writer.table, parameters }
    }
}

/// A bound on every index, and on every position in a buffer.
fn largest_index(stencil: &Stencil) -> usize {
    let reached = |kernel: &Kernel| {
        let ends = kernel.accesses.iter().map(|access| {
            let steps =
                access.strides.iter().zip(&kernel.extents).map(|(stride, extent)| stride.unsigned_abs() * extent);
            access.offset.unsigned_abs()
                + steps.sum::<usize>()
                + access.inner_stride.unsigned_abs() * kernel.program.values.len()
        });
        ends.max().unwrap_or(0)
    };
    stencil
        .stages
        .iter()
        .flat_map(|stage| stage.extents().iter().copied().chain(stage.kernel().map(reached)))
        .max()
        .unwrap_or(0)
}

impl Writer<'_> {
    pub fn push_line(&mut self, text: &str) {
        self.body.extend(["    ", text, "\n"]);
    }

    /// An argument of the type `Index`. A negative one wraps, as the kernel's arithmetic does.
    pub fn index(&mut self, value: isize) -> String {
        self.fields.element(self.index_type, &(value as i64).to_le_bytes())
    }

    /// Places bytes in the table, and gives a pointer to them.
    pub fn in_table(&mut self, dtype: DType, bytes: &[u8]) -> String {
        let start = self.table.len().next_multiple_of(16);
        self.table.resize(start, 0);
        self.table.extend(bytes);
        format!("((GLOBAL const {}*)(table + {}))", c_type(dtype), self.index(start as isize))
    }

    pub fn strides(&self, layer: usize) -> Shape {
        self.stencil.in_local_memory(layer).0
    }

    /// The position in a layer of the cell that is `shift` from a stage's first index.
    pub fn corner(&self, stage: usize, layer: usize, shift: impl Fn(usize) -> isize) -> isize {
        let [own, layers] = [stage, self.stencil.layers[layer].stage].map(|stage| &self.stencil.halos[stage]);
        let place = |axis: usize| own[axis].start + shift(axis) - layers[axis].start;
        self.strides(layer).iter().enumerate().map(|(axis, &stride)| place(axis) * stride as isize).sum()
    }

    /// Gives the bytes of all the slots.
    fn declare_layers(&mut self) -> usize {
        let (stencil, mut bytes) = (self.stencil, 0);
        for slot in 0..stencil.slots() {
            let start = bytes;
            for (number, layer) in stencil.layers.iter().enumerate().filter(|(_, layer)| layer.slot == slot) {
                let c_type = c_type(layer.dtype);
                line!(self, "IN_LOCAL {c_type}* const layer{number} = (IN_LOCAL {c_type}*)(slots + {start});");
                bytes = bytes.max(start + stencil.in_local_memory(number).1);
            }
        }
        bytes
    }

    fn locate_tile(&mut self) {
        line!(self, "u32 tile = GROUP_ID;");
        for (axis, (&count, length)) in self.stencil.tiles().iter().zip(&self.stencil.tile).enumerate().rev() {
            if axis == 0 {
                line!(self, "const Index start0 = (Index)tile * {length};");
            } else {
                let count = self.fields.element(DType::UInt32, &(count as u32).to_le_bytes());
                line!(self, "const Index start{axis} = (Index)(tile % {count}) * {length};");
                line!(self, "tile /= {count};");
            }
        }
    }
}

/// The digits of a number that is less than the product of some lengths, of which the last is the least significant.
pub(super) fn digits(number: &str, lengths: &[usize]) -> Vec<String> {
    let digit = |axis: usize| {
        let below: usize = lengths[axis + 1..].iter().product();
        let is_leading = lengths[..axis].iter().all(|&length| length == 1);
        match lengths[axis] {
            1 => "0".into(),
            _ if is_leading => format!("({number} / {below})"),
            length => format!("({number} / {below} % {length})"),
        }
    };
    (0..lengths.len()).map(digit).collect()
}

/// The position of some digits in a layer.
pub(super) fn position(digits: &[String], strides: &[usize]) -> String {
    digits.iter().zip(strides).map(|(digit, stride)| format!("{digit} * {stride}")).collect::<Vec<_>>().join(" + ")
}
