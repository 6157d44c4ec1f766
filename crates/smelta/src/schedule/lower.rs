//! Turns each kernel of a plan into a program with its launch arguments.

use std::cmp::Reverse;
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use smallvec::SmallVec;
use smelta_core::{Access, DType, Id, Instr, Kernel, Op, Product, Program, Store};

use super::Reason;
use super::domain::{Domain, members};
use super::order::run_order;
use super::plan::{Draft, How, Operand, Output, Pieces, Plan, Use};
use super::snapshot::Graph;
use crate::graph::{Action, Node};

/// A kernel whose buffers are those of its inputs followed by those of its outputs.
pub(super) struct Step<Name = Arc<Node>> {
    pub work: Work,
    pub inputs: Vec<Name>,
    pub outputs: Vec<Written<Name>>,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant)]
pub(super) enum Work {
    Kernel(Kernel),
    /// One program on several boxes of indices, the largest first.
    Boxes(Vec<Kernel>),
    Product(Box<Product>),
}

impl Work {
    /// Its kernels, or the product's epilogue.
    pub fn kernels(&self) -> &[Kernel] {
        match self {
            Self::Kernel(kernel) => slice::from_ref(kernel),
            Self::Boxes(kernels) => kernels,
            Self::Product(product) => slice::from_ref(&product.epilogue),
        }
    }

    fn kernels_mut(&mut self) -> &mut [Kernel] {
        match self {
            Self::Kernel(kernel) => slice::from_mut(kernel),
            Self::Boxes(kernels) => kernels,
            Self::Product(product) => slice::from_mut(&mut product.epilogue),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Written<Name> {
    pub node: Name,
    pub reason: Reason,
    /// False if a later step writes more of it.
    pub is_complete: bool,
}

/// A step that suits any graph of the same description. It names items by number, and each of its
/// kernel's scalars is the number of the edge that has the value.
pub(super) type Outline = Step<usize>;

impl Outline {
    pub fn bind(&self, graph: &Graph) -> Step {
        let mut work = self.work.clone();
        for kernel in work.kernels_mut() {
            kernel.scalars.iter_mut().for_each(|bits| *bits = graph.constant(u128::from_le_bytes(*bits) as usize).bits);
        }
        let node = |item: usize| graph.items[item].node.clone();
        let written = |&Written { node: item, reason, is_complete }| Written { node: node(item), reason, is_complete };
        Step {
            work,
            inputs: self.inputs.iter().copied().map(node).collect(),
            outputs: self.outputs.iter().map(written).collect(),
        }
    }
}

pub(super) fn lower(graph: &Graph, plan: &Plan) -> Vec<Outline> {
    let drafts = run_order(plan).into_iter().map(|draft| &plan.drafts[draft]);
    let mut values = vec![None; plan.uses.len()];
    let mut written_later = vec![false; graph.items.len()];
    let lower_draft = |draft: &Draft| {
        if draft.is_product {
            return lower_product(graph, &draft.outputs[0]);
        }
        let lowering = Lowering::new(graph, plan, draft, &mut values);
        lowering.finish(draft, &mut written_later)
    };
    let mut steps: Vec<_> = drafts.rev().map(lower_draft).collect();
    steps.reverse();
    steps
}

fn lower_product(graph: &Graph, &Output { item, reason, .. }: &Output) -> Outline {
    let [(left, left_layout), (right, right_layout)] =
        [0, 1].map(|nth| graph.operand(&graph.edges(item)[nth]).expect("a factor is an array"));
    let inputs = if left == right { vec![left] } else { vec![left, right] };
    let buffers = [0, inputs.len() - 1, inputs.len()];
    let product = Product::new(graph.items[item].node.dtype, left_layout, right_layout, buffers);
    let outputs = vec![Written { node: item, reason, is_complete: true }];
    Step { work: Work::Product(product.into()), inputs, outputs }
}

/// Consecutive values, one for each index of an unrolled axis, or one for them all.
#[derive(Clone, Copy)]
struct Values {
    first: Id,
    count: usize,
}

impl Values {
    fn one(first: Id) -> Self {
        Self { first, count: 1 }
    }

    fn nth(self, nth: usize) -> Id {
        self.first + if self.count > 1 { nth as Id } else { 0 }
    }
}

struct Lowering<'a> {
    graph: &'a Graph,
    plan: &'a Plan,
    /// The values of each use.
    values: &'a mut [Option<Values>],
    /// The draft's axes in the kernel's order.
    axes: SmallVec<[usize; 8]>,
    kernel: Kernel,
    inputs: SmallVec<[usize; 8]>,
    /// The accesses that differ from box to box.
    joined: Vec<(u16, &'a Pieces)>,
    has_unused_values: bool,
}

impl<'a> Lowering<'a> {
    fn new(graph: &'a Graph, plan: &'a Plan, draft: &Draft, values: &'a mut [Option<Values>]) -> Self {
        let domain = &draft.domain;
        let axes: SmallVec<_> = members(domain.axes() & !domain.row).chain(members(domain.row)).collect();
        let kernel = Kernel {
            program: Program { values: Vec::with_capacity(2 * draft.computed.len() + 4), stores: Vec::new() },
            extents: axes.iter().map(|&axis| domain.extents[axis]).collect(),
            row_start: axes.len() - domain.row.count_ones() as usize,
            accesses: Vec::new(),
            scalars: Vec::with_capacity(draft.computed.len()),
        };
        Self {
            graph,
            plan,
            values,
            axes,
            kernel,
            inputs: SmallVec::new(),
            joined: Vec::new(),
            has_unused_values: false,
        }
    }

    fn finish(mut self, draft: &Draft, written_later: &mut [bool]) -> Outline {
        for &used in draft.computed.iter().rev() {
            self.values[used] = Some(self.compute(used));
        }
        let results: SmallVec<[_; 4]> = draft.outputs.iter().map(|output| self.operand(output.value).first).collect();
        let mut outputs: Vec<Written<usize>> = Vec::new();
        for (output, value) in draft.outputs.iter().zip(results) {
            let position = outputs.iter().position(|written| written.node == output.item).unwrap_or_else(|| {
                let is_complete = !std::mem::replace(&mut written_later[output.item], true);
                outputs.push(Written { node: output.item, reason: output.reason, is_complete });
                outputs.len() - 1
            });
            let access = self.access(Some(self.inputs.len() + position), output.map);
            self.kernel.program.stores.push(Store { access, value });
        }

        let mut work = if self.joined.is_empty() { Work::Kernel(self.kernel) } else { self.boxes(&draft.domain) };
        for kernel in work.kernels_mut() {
            if self.has_unused_values {
                kernel.drop_unused();
            }
            if kernel.program.reductions().next().is_none() {
                kernel.row_start = kernel.extents.len();
            }
            kernel.normalize();
        }
        Step { work, inputs: self.inputs.into_vec(), outputs }
    }

    fn boxes(&self, domain: &Domain) -> Work {
        let within = |ranges: Vec<Range<usize>>| {
            let mut kernel = self.kernel.clone();
            for &(access, Pieces { axis, loads }) in &self.joined {
                let load = loads.iter().rfind(|&&(start, _)| start <= ranges[*axis].start as isize);
                let Use { item, map, .. } = self.plan.uses[load.expect("the first piece starts by index 0").1];
                let buffer = self.inputs.iter().position(|&input| input == item);
                kernel.accesses[usize::from(access)] = self.access_by(buffer, map);
            }
            for (place, &axis) in self.axes.iter().enumerate() {
                let Range { start, end } = ranges[axis];
                kernel.extents[place] = end - start;
                kernel.accesses.iter_mut().for_each(|access| access.offset += start as isize * access.strides[place]);
            }
            kernel
        };
        let mut kernels: Vec<_> = domain.seams.boxes(&domain.extents).into_iter().map(within).collect();
        kernels.sort_by_key(|kernel| Reverse(kernel.outer_size()));
        Work::Boxes(kernels)
    }

    fn compute(&mut self, used: usize) -> Values {
        let this = self.plan.uses[used];
        let item = &self.graph.items[this.item];
        let dtype = item.node.dtype;
        match (this.how, &item.action) {
            (How::Compute(operands), &Some(Action::Apply(op))) => self.apply(dtype, op, &operands[..op.arity()]),
            (How::Compute(operands), Some(Action::Copy)) => self.operand(operands[0]),
            (How::Compute(_), Some(Action::Iota)) => {
                let access = self.access(None, this.map);
                self.repeat(dtype, self.plan.maps[this.map].inner.0, |nth| Instr::Index { access, nth: nth as u16 })
            }
            (How::Compute(operands), &Some(Action::Reduce { op, .. })) => {
                let operand = self.operand(operands[0]).first;
                Values::one(self.kernel.program.push(dtype, Instr::Reduce { op, operand }))
            }
            (How::Unroll(operand, count), Some(Action::Reduce { op, .. })) => {
                let values = self.operand(operand);
                Values::one(self.fold_as_tree(dtype, op.combine(), values, 0..count))
            }
            _ => unreachable!("the planner computes a use only by its item's action"),
        }
    }

    fn apply(&mut self, dtype: DType, op: Op, operands: &[Operand]) -> Values {
        let mut values = [Values::one(0); 3];
        values.iter_mut().zip(operands).for_each(|(values, &operand)| *values = self.operand(operand));
        let count = values.iter().map(|values| values.count).max().unwrap_or(1);
        // Complex functions are formulas over parts, so a chain of them never needs the pairs in between.
        if let (Op::Real | Op::Imag, 1) = (op, count)
            && let Instr::Apply { op: Op::Complex, operands: parts } = self.kernel.program.value(values[0].first).instr
        {
            self.has_unused_values = true;
            return Values::one(parts[usize::from(op == Op::Imag)]);
        }
        self.repeat(dtype, count, |nth| Instr::Apply { op, operands: values.map(|values| values.nth(nth)) })
    }

    fn fold_as_tree(&mut self, dtype: DType, op: Op, values: Values, range: Range<usize>) -> Id {
        if range.len() == 1 {
            return values.nth(range.start);
        }
        let middle = range.start + range.len() / 2;
        let halves = [range.start..middle, middle..range.end].map(|half| self.fold_as_tree(dtype, op, values, half));
        self.kernel.program.apply(dtype, op, &halves)
    }

    fn operand(&mut self, operand: Operand) -> Values {
        match operand {
            Operand::Use(used) => self.values[used as usize].unwrap_or_else(|| self.load(used as usize)),
            Operand::Constant { item, nth } => {
                let edge = self.graph.edge_number(item as usize, nth as usize);
                let dtype = self.graph.constant(edge).dtype;
                self.kernel.scalars.push((edge as u128).to_le_bytes());
                Values::one(self.kernel.program.push(dtype, Instr::Scalar(self.kernel.scalars.len() as u16 - 1)))
            }
        }
    }

    fn load(&mut self, used: usize) -> Values {
        let this = self.plan.uses[used];
        let access = if let How::Pieces(number) = this.how {
            let pieces = &self.plan.pieces[number];
            pieces.loads.iter().for_each(|&(_, load)| _ = self.input(self.plan.uses[load].item));
            let access = self.access(None, this.map);
            self.joined.push((access, pieces));
            access
        } else {
            let buffer = self.input(this.item);
            self.access(Some(buffer), this.map)
        };
        let (dtype, count) = (self.graph.items[this.item].node.dtype, self.plan.maps[this.map].inner.0);
        let values = self.repeat(dtype, count, |nth| Instr::Load { access, nth: nth as u16 });
        *self.values[used].insert(values)
    }

    /// The number of an item's buffer.
    fn input(&mut self, item: usize) -> usize {
        self.inputs.iter().position(|&input| input == item).unwrap_or_else(|| {
            self.inputs.push(item);
            self.inputs.len() - 1
        })
    }

    fn access_by(&self, buffer: Option<usize>, map: usize) -> Access {
        let map = &self.plan.maps[map];
        let strides = self.axes.iter().map(|&axis| map.stride(axis)).collect();
        Access { buffer, offset: map.offset, strides, inner_stride: map.inner.1 }
    }

    fn access(&mut self, buffer: Option<usize>, map: usize) -> u16 {
        self.kernel.accesses.push(self.access_by(buffer, map));
        u16::try_from(self.kernel.accesses.len() - 1).expect("the planner bounds the accesses")
    }

    fn repeat(&mut self, dtype: DType, count: usize, instr: impl Fn(usize) -> Instr) -> Values {
        let first = self.kernel.program.push(dtype, instr(0));
        (1..count).for_each(|nth| _ = self.kernel.program.push(dtype, instr(nth)));
        Values { first, count }
    }
}
