//! The product of a sparse matrix's row with a vector.

use smelta_core::{Columns, DType, Op, Packing};

use super::functions::{Functions, literal};
use crate::prelude::c_type;

/// No load waits for another's value, so all are in flight together.
const DIAGONALS: &str = "GLOBAL const $T* values, GLOBAL const i64* diagonals) {
    const $T zero = $zero;
    $T total = zero;
    _Pragma(\"unroll\") for (int nth = 0; nth < $count; nth++) {
        const index_t column = row + (index_t)diagonals[2 * nth], place = row + (index_t)diagonals[2 * nth + 1];
        const bool is_within = column < length;
        const $T value = values[is_within ? place : 0], element = x[first + (is_within ? column : 0) * step];
        const $T sum = $sum;
        total = is_within && $is_entry ? sum : total;
    }
    return total;";

/// Several entries are fetched before any is added, for the same reason.
const ROWS: &str = "GLOBAL const $S* starts, GLOBAL const $C* columns, GLOBAL const $T* values) {
    const $T zero = $zero;
    $T total = zero;
    const index_t end = starts[row + $gap];
    for (index_t entry = starts[row]; entry < end; entry += $batch * $gap) {
        $C places[$batch];
        $T factors[$batch], elements[$batch];
        _Pragma(\"unroll\") for (int nth = 0; nth < $batch; nth++) {
            const bool exists = end - entry > nth * $gap;
            places[nth] = exists ? columns[entry + nth * $gap] : $none;
            factors[nth] = exists ? values[entry + nth * $gap] : zero;
        }
        _Pragma(\"unroll\") for (int nth = 0; nth < $batch; nth++) {
            elements[nth] = places[nth] != $none ? x[first + ($base + (index_t)places[nth]) * step] : zero;
        }
        _Pragma(\"unroll\") for (int nth = 0; nth < $batch; nth++) {
            const $T value = factors[nth], element = elements[nth];
            const $T sum = $sum;
            total = sum;
        }
    }
    return total;";

const BATCH: usize = 4;

/// The name and text of the function that takes a vector as a look-up takes its table, then the row, and then the
/// matrix's tables.
pub(super) fn dot_function(functions: &mut Functions, packing: Packing, dtype: DType) -> (String, String) {
    let sum = if dtype.is_complex() {
        "{total.re + (value.re * element.re - value.im * element.im), \
          total.im + (value.re * element.im + value.im * element.re)}"
            .into()
    } else {
        let product = functions.apply(Op::Multiply, dtype, dtype, &["value".into(), "element".into()]);
        functions.apply(Op::Add, dtype, dtype, &["total".into(), product])
    };
    let rows = |gap: usize, columns: Columns| {
        let [starts, indices] = columns.types();
        let text = ROWS.replace("$S", c_type(starts)).replace("$C", c_type(indices));
        let text = text.replace("$none", &literal(smelta_core::Reduction::Max.identity(indices), indices));
        let text = text.replace("$base", if columns == Columns::Offsets { "row" } else { "0" });
        (format!("rows_{gap}_{indices}"), text.replace("$gap", &gap.to_string()).replace("$batch", &BATCH.to_string()))
    };
    let (way, rest) = match packing {
        Packing::Diagonals(count) => {
            let is_entry = match dtype {
                DType::Float32 => "as_uint(value) != 0",
                DType::Float64 => "as_ulong(value) != 0",
                DType::Complex64 => "(as_uint(value.re) | as_uint(value.im)) != 0",
                DType::Complex128 => "(as_ulong(value.re) | as_ulong(value.im)) != 0",
                _ => "value != 0",
            };
            (
                format!("diagonals_{count}"),
                DIAGONALS.replace("$count", &count.to_string()).replace("$is_entry", is_entry),
            )
        }
        Packing::Rows(columns) => rows(1, columns),
        Packing::Slices(columns) => rows(Packing::SLICE, columns),
    };
    let name = format!("dot_{way}_{dtype}");
    let rest = rest.replace("$sum", &sum);
    let text =
        format!("$T {name}(GLOBAL const $T* x, index_t first, index_t step, index_t length, index_t row, {rest}\n}}");
    let zero = if dtype.is_complex() { "{0, 0}" } else { "0" };
    (name, text.replace("$zero", zero).replace("$T", c_type(dtype)))
}

/// That function for a hand-written kernel, as `DOT`, with macros that declare and pass its tables.
pub(crate) fn dot_source(packing: Packing, dtype: DType) -> String {
    let mut functions = Functions::default();
    let (name, text) = dot_function(&mut functions, packing, dtype);
    functions.define_last(&name, text);
    let types = packing.types(dtype);
    let declare = |(nth, &dtype): (usize, &DType)| format!("GLOBAL const {}* table{nth}", c_type(dtype));
    let parameters = types.iter().enumerate().map(declare).collect::<Vec<_>>().join(", ");
    let tables = (0..types.len()).map(|nth| format!("table{nth}")).collect::<Vec<_>>().join(", ");
    let macros = format!("#define DOT {name}\n#define TABLES {tables}\n#define TABLE_PARAMETERS {parameters}\n");
    format!("typedef u32 index_t;\n{}\n{macros}", functions.definitions())
}
