//! Interval arithmetic on recipes, which bounds their integers with no wait for the device.

use std::sync::Arc;

use smelta_core::{DType, Lookup, Op, Reduction, Scalar};

use super::{Action, Known, Node, Recipe, Source};

/// The least and the greatest that a value may be. For floats they are rounded outwards, and say nothing of NaN.
pub(crate) type Interval = (i128, i128);

/// Past any integer type, and far from overflow.
const ANY: Interval = (-1 << 100, 1 << 100);
/// The most nodes that one estimate looks at.
const MAX_VISITS: usize = 64;

impl Node {
    pub fn remember_range(&self, (least, most): Interval) {
        if let (Ok(least), Ok(most)) = (least.try_into(), most.try_into()) {
            _ = self.known.set(Known::Range(least, most));
        }
    }

    /// Notes the bounds that follow from its recipe, which would be lost once it is stored.
    pub fn remember_range_from(&self, recipe: &Recipe) {
        if self.dtype.is_integer() {
            let range = Estimate::default().recipe(self, recipe);
            if range != all_of(self.dtype) {
                self.remember_range(range);
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Estimate {
    visits: usize,
    /// The stored integers that it would have helped to know.
    pub unknown: Vec<Arc<Node>>,
}

impl Estimate {
    pub fn node(&mut self, node: &Arc<Node>) -> Interval {
        self.visits += 1;
        let all = all_of(node.dtype);
        if let Some(&Known::Range(least, most)) = node.known.get() {
            return (least.into(), most.into());
        }
        if self.visits > MAX_VISITS || node.dtype == DType::Bool {
            return all;
        }
        let recipe = node.recipe().clone();
        let Some(recipe) = recipe else {
            let is_new = node.dtype.is_integer() && !self.unknown.iter().any(|other| Arc::ptr_eq(other, node));
            self.unknown.extend(is_new.then(|| node.clone()));
            return all;
        };
        self.recipe(node, &recipe)
    }

    fn recipe(&mut self, node: &Node, recipe: &Recipe) -> Interval {
        // Past its type's range, an integer wraps.
        let all = all_of(node.dtype);
        self.unwrapped(node, recipe).filter(|range| all.0 <= range.0 && range.1 <= all.1).unwrap_or(all)
    }

    fn source(&mut self, source: &Source) -> Interval {
        match source {
            Source::Array(view) => self.node(&view.node),
            Source::Constant(constant) => number(Scalar::from_bytes(&constant.bits, constant.dtype)),
        }
    }

    fn unwrapped(&mut self, node: &Node, Recipe { action, sources }: &Recipe) -> Option<Interval> {
        match *action {
            Action::Iota => Some((0, node.layout.size() as i128 - 1)),
            Action::Copy | Action::Join(_) | Action::Update(_) => {
                sources.iter().map(|source| self.source(source)).reduce(union)
            }
            Action::Compress => Some(self.source(&sources[1])),
            Action::Lookup { kind: Lookup::Gather, .. }
            | Action::Reduce { op: Reduction::Min | Reduction::Max, .. } => Some(self.source(&sources[0])),
            Action::Lookup { kind: Lookup::Search { .. }, table } => Some((0, table.length as i128)),
            Action::Reduce { op, .. }
                if op.finds_position()
                    && let Source::Array(folded) = &sources[0] =>
            {
                Some((0, (folded.layout().size() / node.layout.size()) as i128 - 1))
            }
            Action::Apply(op) => self.operation(op, node.dtype, sources),
            _ => None,
        }
    }

    fn operation(&mut self, op: Op, dtype: DType, sources: &[Source]) -> Option<Interval> {
        let is_from_float = matches!(&sources[0], Source::Array(view) if !view.node.dtype.is_integer());
        let mut operand = |nth: usize| self.source(&sources[nth]);
        let corners = |(a, b): Interval, (c, d): Interval, apply: fn(i128, i128) -> Option<i128>| {
            let results = [apply(a, c)?, apply(a, d)?, apply(b, c)?, apply(b, d)?];
            results.into_iter().map(|result| (result, result)).reduce(union)
        };
        match op {
            Op::Where => Some(union(operand(1), operand(2))),
            Op::Minimum => corners(operand(0), operand(1), |x, y| Some(x.min(y))),
            Op::Maximum => corners(operand(0), operand(1), |x, y| Some(x.max(y))),
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round => Some(operand(0)),
            // Arithmetic on floats rounds, and can make NaN.
            _ if !dtype.is_integer() => None,
            // NaN becomes 0.
            Op::Cast => Some(if is_from_float { union(operand(0), (0, 0)) } else { operand(0) }),
            Op::Add => corners(operand(0), operand(1), i128::checked_add),
            Op::Subtract => corners(operand(0), operand(1), i128::checked_sub),
            Op::Multiply => corners(operand(0), operand(1), i128::checked_mul),
            Op::Negative => corners((0, 0), operand(0), i128::checked_sub),
            Op::Abs => Some(operand(0)).map(|(least, most)| (0, most.max(-least))),
            Op::Remainder => Some(operand(1)).filter(|divisor| divisor.0 > 0).map(|divisor| (0, divisor.1 - 1)),
            Op::FloorDivide => {
                corners(operand(0), Some(operand(1)).filter(|divisor| divisor.0 > 0)?, i128::checked_div_euclid)
            }
            Op::BitwiseAnd => {
                [operand(1), operand(0)].into_iter().filter(|mask| mask.0 >= 0).map(|mask| (0, mask.1)).min()
            }
            Op::BitwiseRightShift => {
                corners(operand(0), Some(operand(1)).filter(|bits| bits.0 >= 0 && bits.1 < 64)?, |x, bits| {
                    Some(x >> bits)
                })
            }
            _ => None,
        }
    }
}

pub(crate) fn union(one: Interval, other: Interval) -> Interval {
    (one.0.min(other.0), one.1.max(other.1))
}

pub(crate) fn number(value: Scalar) -> Interval {
    match (value, value.parts().0) {
        (Scalar::Int(whole), _) => (whole, whole),
        (_, real) if real.abs() < 1e30 => (real.floor() as i128, real.ceil() as i128),
        _ => ANY,
    }
}

fn all_of(dtype: DType) -> Interval {
    match dtype {
        DType::Bool => (0, 1),
        _ if dtype.is_integer() => (number(Reduction::Max.identity(dtype)).0, number(Reduction::Min.identity(dtype)).1),
        _ => ANY,
    }
}
