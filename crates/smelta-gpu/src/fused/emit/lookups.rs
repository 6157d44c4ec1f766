//! Reading tables at places that the program computes.

use smelta_core::{Id, Instr, Lookup};

use super::Emitter;
use super::functions::literal;
use super::indices::Point;
use super::sparse::dot_function;
use crate::prelude::c_type;

/// What a function needs to find the elements of a table.
const TABLE: &str = "GLOBAL const $T* table, index_t first, index_t step, index_t length";

/// Every work-item takes the same number of steps. NaN comes last, and ties with NaN.
const SEARCH: &str = "index_t before = 0;
    for (index_t places = length + 1; places > 1; places -= places / 2) {
        const $T there = table[first + (before + places / 2 - 1) * step];
        if ($precedes) before += places / 2;
    }
    return before;";

const FOLD: &str = "$T total = $identity;
    const index_t last = (index_t)(end < 0 ? 0 : end < (i64)length ? end : (i64)length);
    for (index_t place = (index_t)(start < 0 ? 0 : start < (i64)last ? start : (i64)last); place < last; place++) {
        total = $combined;
    }
    return total;";

impl Emitter<'_> {
    pub(super) fn lookup(&mut self, kind: Lookup, access: u16, nth: usize, operands: [Id; 3], point: Point) -> String {
        let pattern = &self.variant.patterns[usize::from(access)];
        let dtype = pattern.dtype;
        let (name, result, parameters, body) = match kind {
            Lookup::Gather => return self.load(access, nth, point, Some(operands[0])),
            Lookup::Dot(packing) => {
                let (name, text) = dot_function(&mut self.functions, packing, dtype);
                self.functions.define_last(&name, text);
                let tables = operands[..kind.arity()].iter().map(|&id| match self.program.value(id).instr {
                    Instr::Table { access, nth } => (access, nth),
                    _ => unreachable!("a sparse matrix is in tables"),
                });
                let row = tables.clone().take(1).map(|(access, nth)| self.position(access, &nth.to_string(), point));
                let buffers = tables.filter_map(|(access, _)| self.variant.patterns[usize::from(access)].buffer);
                let rest: Vec<_> = row.chain(buffers.map(|buffer| format!("buffer{buffer}"))).collect();
                return self.call_on_table(&name, access, nth, point, &rest);
            }
            Lookup::Search { after_ties } => {
                let precedes = if after_ties {
                    "there <= needle || needle != needle"
                } else {
                    "!(there >= needle) && there == there"
                };
                (format!("{}_{dtype}", kind.name()), "i64", "$T needle", SEARCH.replace("$precedes", precedes))
            }
            Lookup::Fold(op) => {
                let terms = ["total", "table[first + place * step]"].map(String::from);
                let body = FOLD.replace("$combined", &self.functions.apply(op.combine(), dtype, dtype, &terms));
                let body = body.replace("$identity", &literal(op.identity(dtype), dtype));
                (format!("{}_{}_{dtype}", kind.name(), op.name()), "$T", "i64 start, i64 end", body)
            }
        };
        let text = format!("{result} {name}({TABLE}, {parameters}) {{\n    {body}\n}}");
        self.functions.define_last(&name, text.replace("$T", c_type(dtype)));
        let operands: Vec<_> = operands[..kind.arity()].iter().map(|&id| self.name(id, point)).collect();
        self.call_on_table(&name, access, nth, point, &operands)
    }

    fn call_on_table(&self, name: &str, access: u16, nth: usize, point: Point, operands: &[String]) -> String {
        let buffer = self.variant.patterns[usize::from(access)].buffer.expect("a table has a buffer");
        let first = self.position(access, &nth.to_string(), point);
        format!("{name}(buffer{buffer}, {first}, p.step{access}, p.length{access}, {})", operands.join(", "))
    }
}
