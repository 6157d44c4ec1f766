//! The cases of the interpreter's switches, which come from the op table.
//!
//! Integers are computed in 64 bits and cut short as they are stored. That gives the same results in fewer cases.

use std::fmt::Write;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smelta_core::{Class, DType, Op, Reduction, TypeRule};

use crate::fused::{Functions, block_number, word_in_block};
use crate::prelude::c_type;

/// The cases that `tape.cl` has for itself.
const COPY: u16 = 0;
const WHERE: u16 = 1;
pub(super) const IOTA: u16 = 2;
pub(super) const GATHER: u16 = 3;
const FIRST_GENERATED: u16 = 4;
const CASES_IN_SWITCH: u16 = 16;

/// The commonest cases, which are numbered first. The kernel has a copy of its loops for each of these types, in which
/// no operand needs widening, and few cases are left to choose from.
const QUICK_TYPES: [DType; 2] = [DType::Float64, DType::Float32];
const QUICK_OPS: [Op; 5] = [Op::Add, Op::Multiply, Op::Positive, Op::Subtract, Op::Divide];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Case {
    /// An operation, the type of its first operand, and that of its result.
    Apply(Op, DType, DType),
    /// The better of two finds, each of which has its position in its high half.
    Find(Reduction, DType),
}

struct Table {
    cases: Vec<Case>,
    /// By the operands' own types.
    numbers: FxHashMap<Case, u16>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let others = [Op::Cast, Op::Real, Op::Imag, Op::Complex, Op::RandomWord, Op::Scale, Op::Exponent, Op::BitCount];
    let pairs = || DType::ALL.into_iter().flat_map(|from| DType::ALL.map(|to| (from, to)));
    let applied =
        Op::TABLE.iter().chain(&others).flat_map(|&op| pairs().map(move |(from, to)| Case::Apply(op, from, to)));
    let finds =
        [Reduction::ArgMin, Reduction::ArgMax].into_iter().flat_map(|op| DType::ALL.map(|of| Case::Find(op, of)));
    let mut table = Table { cases: Vec::new(), numbers: FxHashMap::default() };
    let quick = QUICK_TYPES.into_iter().flat_map(|dtype| QUICK_OPS.map(|op| Case::Apply(op, dtype, dtype)));
    for case in quick.chain(applied).chain(finds).filter(|case| case.exists()) {
        let wide = case.widened();
        let place = table.cases.iter().position(|&known| known == wide).unwrap_or_else(|| {
            table.cases.push(wide);
            table.cases.len() - 1
        });
        table.numbers.insert(case, FIRST_GENERATED + place as u16);
    }
    table
});

#[inline]
pub(super) fn applying(op: Op, from: DType, to: DType) -> Option<u16> {
    match op {
        Op::Where => Some(WHERE),
        _ => TABLE.numbers.get(&Case::Apply(op, from, to)).copied(),
    }
}

#[inline]
pub(super) fn copying(dtype: DType) -> u16 {
    QUICK_TYPES.contains(&dtype).then(|| applying(Op::Positive, dtype, dtype)).flatten().unwrap_or(COPY)
}

/// The case that folds two totals into one.
#[inline]
pub(super) fn folding(op: Reduction, dtype: DType) -> Option<u16> {
    let case = if op.finds_position() { Case::Find(op, dtype) } else { Case::Apply(op.combine(), dtype, dtype) };
    TABLE.numbers.get(&case).copied()
}

fn wide(dtype: DType) -> DType {
    match dtype.class() {
        Class::Signed => DType::Int64,
        Class::Unsigned => DType::UInt64,
        _ => dtype,
    }
}

impl Case {
    fn exists(self) -> bool {
        match self {
            Self::Find(_, dtype) => dtype != DType::Float16 && !dtype.is_complex(),
            Self::Apply(Op::Cast, from, to) => !from.is_complex() && !to.is_complex(),
            Self::Apply(Op::Real | Op::Imag, from, to) => from.is_complex() && to == from.real(),
            Self::Apply(Op::Complex, from, to) => to.is_complex() && from == to.real(),
            Self::Apply(Op::RandomWord, from, to) => {
                from == DType::Int64 && matches!(to, DType::UInt32 | DType::UInt64)
            }
            Self::Apply(Op::BitCount, from, to) => from.is_integer() && to == DType::UInt8,
            Self::Apply(op, from, to) => {
                let result = if op.rule() == TypeRule::Test { DType::Bool } else { from };
                to == result && from != DType::Float16 && op.c_source(from.class()).is_some()
            }
        }
    }

    fn widened(self) -> Self {
        match self {
            Self::Find(op, dtype) => Self::Find(op, wide(dtype)),
            Self::Apply(Op::RandomWord, ..) => self,
            // It saturates at the result's own limits.
            Self::Apply(Op::Cast, from, _) if from.is_float() => self,
            Self::Apply(op, from, to) => Self::Apply(op, wide(from), wide(to)),
        }
    }

    fn is_double(self) -> bool {
        match self {
            Self::Find(_, dtype) => dtype.is_double(),
            Self::Apply(_, from, to) => from.is_double() || to.is_double(),
        }
    }

    fn folds(self) -> bool {
        matches!(self, Self::Find(..) | Self::Apply(Op::Add | Op::Multiply | Op::Minimum | Op::Maximum, ..))
    }

    /// Statements that return its result for the values `x`, `y` and `z`.
    fn source(self, functions: &mut Functions) -> String {
        let operands = |dtype| ["x", "y", "z"].map(|name| format!("to_{}({name})", c_type(dtype)));
        match self {
            Self::Apply(Op::RandomWord, _, to) => {
                let block = functions.random_block(&[block_number(to, "x.low"), "y.low".into(), "z.low".into()], false);
                format!("const uint4 block = {block}; return pair({}, 0);", word_in_block(to, "block", "x.low"))
            }
            Self::Apply(op, from, to) => {
                format!("return from_{}({});", c_type(to), functions.apply(op, from, to, &operands(from)[..op.arity()]))
            }
            Self::Find(op, dtype) => {
                let [x, y, _] = operands(dtype);
                let (wins, loses) = (functions.beats(op, dtype, &y, &x), functions.beats(op, dtype, &x, &y));
                format!("return {wins} || (y.high < x.high && !{loses}) ? y : x;")
            }
        }
    }
}

/// The numbers that `tape.cl` names, the generated cases as macros, and the functions that those call.
pub(super) fn source(has_float64: bool) -> String {
    let numbered = || TABLE.cases.iter().zip(FIRST_GENERATED..).filter(|(case, _)| has_float64 || !case.is_double());
    let (mut functions, mut text) = (Functions::default(), String::new());
    let mut switch = |is_listed: &dyn Fn(Case, u16) -> bool| {
        let listed = numbered().filter(|&(&case, number)| is_listed(case, number));
        let cases =
            listed.map(|(case, number)| format!(" \\\n    case {number}: {{ {} }}", case.source(&mut functions)));
        format!("switch (code) {{{} default: break; }}", cases.collect::<String>())
    };
    // Mesa nests a switch's cases, and its llvmpipe ignores those past a depth of 80.
    text += &format!("#define APPLY_ANY switch (code / {CASES_IN_SWITCH}) {{");
    for part in 0..=(FIRST_GENERATED + TABLE.cases.len() as u16) / CASES_IN_SWITCH {
        let inner = switch(&|case, number| number / CASES_IN_SWITCH == part && matches!(case, Case::Apply(..)));
        _ = write!(text, " \\\ncase {part}: {inner} break;");
    }
    _ = writeln!(text, " }}\n#define COMBINE_ANY {}", switch(&|case, _| case.folds()));
    for dtype in QUICK_TYPES {
        let quick = switch(&|case, _| QUICK_OPS.iter().any(|&op| case == Case::Apply(op, dtype, dtype)));
        _ = writeln!(text, "#define APPLY_QUICK_{} {quick}", dtype.size());
    }
    let first_find = numbered().find(|(case, _)| matches!(case, Case::Find(..))).expect("every device has some").1;
    let numbers = [("WHERE", WHERE), ("IOTA", IOTA), ("GATHER", GATHER), ("FIRST_FIND", first_find)];
    for (name, number) in
        numbers.into_iter().chain([("FIRST_QUICK", FIRST_GENERATED), ("QUICK_OPS", QUICK_OPS.len() as u16)])
    {
        _ = writeln!(text, "#define {name} {number}");
    }
    functions.definitions() + "\n" + &text
}
