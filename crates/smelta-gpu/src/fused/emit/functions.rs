//! Operations as C: calls to small functions made from the op table, and casts.

use std::collections::BTreeMap;

use smelta_core::{Class, DType, Op, Reduction, Sampler, Scalar, philox};

use crate::prelude::c_type;

/// An operation of this cost is a whole library routine.
const ROUTINE_COST: u32 = 20;
/// Routines are called, not inlined, once their copies would add up to this. It bounds compile time.
const MAX_INLINED_COST: u32 = 400;

/// The functions that a kernel calls.
#[derive(Default)]
pub(crate) struct Functions {
    operations: BTreeMap<String, Function>,
    /// The float in which it samples, if it does.
    sampled: Option<DType>,
    /// Those that may call the operations, by name.
    callers: BTreeMap<String, String>,
}

struct Function {
    /// All that follows `INLINE` or `OUTLINE`.
    text: String,
    cost: u32,
    calls: u32,
    is_rare: bool,
}

impl Functions {
    /// An expression for `op` on operands, the first of which has the type `from`.
    pub fn apply(&mut self, op: Op, from: DType, to: DType, operands: &[String]) -> String {
        let first = &operands[0];
        match op {
            Op::Cast => self.cast(from, to, first),
            Op::Where => format!("{first} ? {} : {}", operands[1], operands[2]),
            Op::Real => format!("{first}.re"),
            Op::Imag => format!("{first}.im"),
            Op::Complex => {
                self.call("complex", from, to, &format!("{} z = {{x, y}}; return z;", c_type(to)), 1, operands)
            }
            Op::Sample(sampler) => {
                self.define_random_block(false);
                self.sampled = Some(to);
                format!("sample_{}({})", sampler.name(), operands.join(", "))
            }
            _ => {
                let source = op.c_source(from.class()).expect("the graph has only operations that the table defines");
                let cost = op.cost() * from.size().div_ceil(4) as u32;
                self.call(op.name(), from, to, source, if op.cost() >= ROUTINE_COST { cost } else { 1 }, operands)
            }
        }
    }

    /// An expression for the Philox block of a number, a stream and a key. A call that `is_rare` is never inlined.
    pub fn random_block(&mut self, operands: &[String; 3], is_rare: bool) -> String {
        format!("{}({})", self.define_random_block(is_rare), operands.join(", "))
    }

    /// Counts a call of that function, and gives its name.
    fn define_random_block(&mut self, is_rare: bool) -> &'static str {
        let name = if is_rare { "rare_random_block" } else { "random_block" };
        let text = format!("uint4 {name}(u64 number, u64 stream, u64 key) {{ {} }}", philox::c_source());
        // It has no branch or table, so it compiles as quickly as the least of routines.
        let function = Function { text, cost: ROUTINE_COST, calls: 0, is_rare };
        self.operations.entry(name.into()).or_insert(function).calls += u32::from(!is_rare);
        name
    }

    /// Whether `new` is a better find than `old` for an argmin or argmax. NaN is the best, and a tie isn't better.
    pub fn beats(&mut self, op: Reduction, dtype: DType, new: &str, old: &str) -> String {
        let source = if op == Reduction::ArgMin { "!(x >= y) && y == y" } else { "!(x <= y) && y == y" };
        self.call(&format!("beats_in_{}", op.name()), dtype, DType::Bool, source, 1, &[new.into(), old.into()])
    }

    fn cast(&mut self, from: DType, to: DType, value: &str) -> String {
        match (from, to) {
            (DType::Float16, _) => self.cast(DType::Float32, to, &format!("widen_half({value})")),
            (DType::Float64, DType::Float16) => format!("round_to_half(round_to_odd({value}))"),
            (_, DType::Float16) => format!("round_to_half((f32){value})"),
            (_, DType::Bool) => format!("{value} != 0"),
            _ if from.is_float() && to.is_integer() => {
                let [least, most] = [Reduction::Max, Reduction::Min].map(|op| literal(op.identity(to), to));
                // Mesa's compiler crashes on a conversion straight to 8 bits.
                let through = c_type(if to.size() < 4 { DType::Int32 } else { to });
                let source =
                    format!("x != x ? 0 : x <= ($T){least} ? {least} : x >= ($T){most} ? {most} : ({through})x");
                self.call(&format!("{to}_from"), from, to, &source, 1, &[value.into()])
            }
            _ => format!("({}){value}", c_type(to)),
        }
    }

    fn call(&mut self, stem: &str, from: DType, to: DType, source: &str, cost: u32, operands: &[String]) -> String {
        let name = format!("{stem}_{from}");
        let text = || c_function(&name, from, to, source, operands.len());
        let define = || Function { text: text(), cost, calls: 0, is_rare: false };
        let function = self.operations.entry(name.clone()).or_insert_with(define);
        function.calls += 1;
        format!("{name}({})", operands.join(", "))
    }

    /// Adds a function, which may call the operations.
    pub fn define_last(&mut self, name: &str, text: String) {
        self.callers.insert(name.into(), text);
    }

    /// Hears that the code which has called them will be inlined so many times.
    pub fn repeat_calls(&mut self, copies: u32) {
        self.operations.values_mut().for_each(|function| function.calls *= copies);
    }

    pub fn definitions(&self) -> String {
        let is_routine = |function: &Function| function.cost >= ROUTINE_COST;
        let inlined_cost: u32 = self.operations.values().filter(|f| is_routine(f)).map(|f| f.cost * f.calls).sum();
        let define = |function: &Function| {
            let is_outlined = inlined_cost > MAX_INLINED_COST && is_routine(function) && function.calls > 1;
            format!("{} {}", if is_outlined || function.is_rare { "OUTLINE" } else { "INLINE" }, function.text)
        };
        let callers = self.callers.values().map(|text| format!("INLINE {text}"));
        let samplers = self.sampled.map(samplers_source);
        self.operations.values().map(define).chain(samplers).chain(callers).collect::<Vec<_>>().join("\n")
    }
}

fn samplers_source(dtype: DType) -> String {
    include_str!("samplers.cl")
        .replace("$T", c_type(dtype))
        .replace("$LARGE_MEAN", &Sampler::LARGE_MEAN.to_string())
        .replace("$LONGEST_SEARCH", &Sampler::LONGEST_SEARCH.to_string())
        .replace("$MOST_ATTEMPTS", &Sampler::MOST_ATTEMPTS.to_string())
}

/// The definition of a function of `arity` operands of the type `from`, from source in the op table's form.
pub(crate) fn c_function(name: &str, from: DType, to: DType, source: &str, arity: usize) -> String {
    let parameters = ["$T x", "$T y", "$T z"][..arity].join(", ");
    let body = source.split_whitespace().collect::<Vec<_>>().join(" ");
    let body = if body.contains("return") { body } else { format!("return {body};") };
    format!("{} {name}({parameters}) {{ {body} }}", c_type(to))
        .replace("$T", c_type(from))
        .replace("$U", if from.size() > 4 { "u64" } else { "u32" })
        .replace("$BITS", &(8 * from.size()).to_string())
}

/// An initialiser for a whole number or an infinity.
pub(crate) fn literal(value: Scalar, dtype: DType) -> String {
    let c_type = c_type(dtype);
    match value {
        _ if dtype.class() == Class::Complex => format!("{{{}, 0}}", value.parts().0),
        Scalar::Int(whole) if whole.abs() < 1 << 31 => format!("({c_type}){whole}"),
        Scalar::Int(whole) => format!("({c_type})(((u64){:#x}u << 32) | {:#x}u)", (whole >> 32) as u32, whole as u32),
        other => format!("({c_type})as_float({:#x}u)", (other.parts().0 as f32).to_bits()),
    }
}
