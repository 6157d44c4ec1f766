//! Turns each kernel of a plan into a program with its launch arguments.

use std::cell::RefCell;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use smelta_core::stencil::{Chain, Stage, Stencil};
use smelta_core::{Access, Bits, Bound, DType, Guard, Id, Instr, Kernel, Lookup, Op, Product, Program, Store};

use super::Reason;
use super::domain::members;
use super::order::run_order;
use super::plan::{Draft, How, Operand, Output, Plan};
use super::snapshot::Graph;
use super::stencil::lone_window;
use crate::graph::{Action, Node};

/// A kernel whose buffers are those of its inputs followed by those of its outputs.
pub(super) struct Step<Name = Arc<Node>> {
    pub work: Work,
    pub inputs: Vec<Name>,
    pub outputs: Vec<Written<Name>>,
    /// If the first output is an update, its base. The kernel writes to that buffer, or to a copy of it.
    pub base: Option<Name>,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant)]
pub(super) enum Work {
    Kernel(Kernel),
    Product(Box<Product>),
    /// It becomes a stencil, or part of one, before the plan is done.
    Window(Box<Chain>),
    /// With the scalars of all its stages.
    Stencil(Arc<Stencil>, Vec<Bits>),
}

const MAX_SPARE: usize = 8;

thread_local!(static SPARE: RefCell<Vec<Kernel>> = const { RefCell::new(Vec::new()) });

impl Work {
    /// Its kernel, a product's epilogue, or a stencil's element-wise stages.
    pub fn kernels(&self) -> SmallVec<[&Kernel; 2]> {
        match self {
            Self::Kernel(kernel) => smallvec![kernel],
            Self::Product(product) => smallvec![&product.epilogue],
            Self::Window(chain) => chain.kernels().collect(),
            Self::Stencil(stencil, _) => stencil.stages.iter().filter_map(Stage::kernel).collect(),
        }
    }

    /// A clone, in the memory of a kernel that has run if there is one.
    fn copy_into_spare(&self) -> Self {
        let Self::Kernel(own) = self else { return self.clone() };
        let Ok(Some(mut kernel)) = SPARE.try_with(|spare| spare.borrow_mut().pop()) else { return self.clone() };
        kernel.program.values.clone_from(&own.program.values);
        kernel.program.stores.clone_from(&own.program.stores);
        kernel.accesses.clone_from(&own.accesses);
        kernel.scalars.clone_from(&own.scalars);
        Self::Kernel(Kernel { extents: own.extents.clone(), row_start: own.row_start, ..kernel })
    }

    /// Keeps its memory for a later one.
    pub fn recycle(self) {
        if let Self::Kernel(kernel) = self {
            _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < MAX_SPARE {
                    spare.push(kernel);
                }
            });
        }
    }

    fn scalars_mut(&mut self) -> &mut [Bits] {
        match self {
            Self::Kernel(kernel) => &mut kernel.scalars,
            Self::Product(product) => &mut product.epilogue.scalars,
            Self::Window(_) => &mut [],
            Self::Stencil(_, scalars) => scalars,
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
        let mut work = self.work.copy_into_spare();
        for bits in work.scalars_mut() {
            *bits = graph.constant(u128::from_le_bytes(*bits) as usize).bits;
        }
        let node = |item: usize| graph.items[item].node.clone();
        let written = |&Written { node: item, reason, is_complete }| Written { node: node(item), reason, is_complete };
        Step {
            work,
            inputs: self.inputs.iter().copied().map(node).collect(),
            outputs: self.outputs.iter().map(written).collect(),
            base: self.base.map(node),
        }
    }
}

/// The kernels keep the axes of their drafts, and have yet to be normalised.
pub(super) fn lower(graph: &Graph, plan: &Plan) -> Vec<Outline> {
    let drafts = run_order(plan).into_iter().map(|draft| &plan.drafts[draft]);
    let mut values = vec![None; plan.uses.len()];
    let mut written_later = vec![false; graph.items.len()];
    let lower_draft = |draft: &Draft| {
        if draft.only_loads.is_some() {
            return lower_alone(graph, &draft.outputs[0]);
        }
        let lowering = Lowering::new(graph, plan, draft, &mut values);
        lowering.finish(draft, &mut written_later)
    };
    let mut steps: Vec<_> = drafts.rev().map(lower_draft).collect();
    steps.reverse();
    steps
}

fn lower_alone(graph: &Graph, &Output { item, reason, .. }: &Output) -> Outline {
    let (node, outputs) = (&graph.items[item].node, vec![Written { node: item, reason, is_complete: true }]);
    if let Some(Action::Filter(window)) = &graph.items[item].action {
        let (input, layout) = graph.operand(&graph.edges(item)[0]).expect("a filter reads an array");
        let chain = lone_window(window, node.dtype, layout, &node.layout.shape);
        return Step { work: Work::Window(chain.into()), inputs: vec![input], outputs, base: None };
    }
    let [(left, left_layout), (right, right_layout)] =
        [0, 1].map(|nth| graph.operand(&graph.edges(item)[nth]).expect("a factor is an array"));
    let inputs = if left == right { vec![left] } else { vec![left, right] };
    let buffers = [0, inputs.len() - 1, inputs.len()];
    let product = Product::new(node.dtype, left_layout, right_layout, buffers);
    Step { work: Work::Product(product.into()), inputs, outputs, base: None }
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
    /// The guards that have been tested.
    tests: Vec<(&'a [Bound], Id)>,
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
        Self { graph, plan, values, axes, kernel, inputs: SmallVec::new(), tests: Vec::new(), has_unused_values: false }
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

        let mut kernel = self.kernel;
        if self.has_unused_values {
            kernel.drop_unused();
        }
        if kernel.program.reductions().next().is_none() {
            kernel.row_start = kernel.extents.len();
        }
        Step { work: Work::Kernel(kernel), inputs: self.inputs.into_vec(), outputs, base: draft.base }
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
            (How::Compute(operands), &Some(Action::Lookup { kind, .. })) => self.look_up(dtype, kind, operands),
            (How::Unroll { list, count }, Some(Action::Reduce { op, .. })) => {
                let runs = self.plan.lists[list].iter().map(|&(_, operand)| self.operand(operand));
                let terms: Vec<_> = runs.flat_map(|values| (0..count).map(move |nth| values.nth(nth))).collect();
                Values::one(self.fold_as_tree(dtype, op.combine(), &terms))
            }
            (How::Choose { list }, _) => self.choose(dtype, &self.plan.lists[list]),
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

    fn look_up(&mut self, dtype: DType, kind: Lookup, [table, given @ ..]: [Operand; 4]) -> Values {
        let (access, tables, _) = self.table(table);
        let mut operands = [Values::one(0); 3];
        for (values, &operand) in operands.iter_mut().zip(&given[..kind.arity()]) {
            *values = if kind.tables() > 1 {
                let (access, count, dtype) = self.table(operand);
                self.repeat(dtype, count, |nth| Instr::Table { access, nth: nth as u16 })
            } else {
                self.operand(operand)
            };
        }
        self.repeat(dtype, operands.iter().fold(tables, |most, values| most.max(values.count)), |nth| Instr::Lookup {
            kind,
            access,
            nth: (nth % tables) as u16,
            operands: operands.map(|values| values.nth(nth)),
        })
    }

    /// A table's access, the length of its unrolled axis, and its type.
    fn table(&mut self, table: Operand) -> (u16, usize, DType) {
        let Operand::Use(table) = table else { unreachable!("a table is an array") };
        let table = self.plan.uses[table as usize];
        let buffer = self.input(table.item);
        let dtype = self.graph.items[table.item].node.dtype;
        (self.access(Some(buffer), table.map), self.plan.maps[table.map].inner.0, dtype)
    }

    fn choose(&mut self, dtype: DType, pieces: &'a [(Guard, Operand)]) -> Values {
        let mut chosen = self.operand(pieces[0].1);
        for (guard, piece) in &pieces[1..] {
            let (within, piece) = (self.test(guard), self.operand(*piece));
            let choice = |nth| Instr::Apply { op: Op::Where, operands: [within, piece.nth(nth), chosen.nth(nth)] };
            chosen = self.repeat(dtype, piece.count.max(chosen.count), choice);
        }
        chosen
    }

    /// Whether the index is within a guard.
    fn test(&mut self, guard: &'a [Bound]) -> Id {
        self.tests.iter().find(|(tested, _)| *tested == guard).map(|&(_, id)| id).unwrap_or_else(|| {
            let strides = self.axes.iter().map(|_| 0).collect();
            let access = self.add_access(Access { strides, guard: self.guard(guard), ..Access::default() });
            let id = self.kernel.program.push(DType::Bool, Instr::Within { access });
            self.tests.push((guard, id));
            id
        })
    }

    fn fold_as_tree(&mut self, dtype: DType, op: Op, terms: &[Id]) -> Id {
        if let [only] = terms {
            return *only;
        }
        let (first, second) = terms.split_at(terms.len() / 2);
        let halves = [first, second].map(|half| self.fold_as_tree(dtype, op, half));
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
        let buffer = self.input(this.item);
        let access = self.access(Some(buffer), this.map);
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

    /// A guard on the kernel's axes, from one on the draft's.
    fn guard(&self, guard: &[Bound]) -> Guard {
        let place = |axis| self.axes.iter().position(|&own| own == axis).expect("the kernel has every axis");
        guard.iter().map(|bound| Bound { axis: place(bound.axis), ..*bound }).collect()
    }

    fn access(&mut self, buffer: Option<usize>, map: usize) -> u16 {
        let map = &self.plan.maps[map];
        let strides = self.axes.iter().map(|&axis| map.stride(axis)).collect();
        // A counter reaches no memory, so it needs no guard.
        let guard = if buffer.is_some() { self.guard(&map.guard) } else { Guard::new() };
        self.add_access(Access {
            buffer,
            offset: map.offset,
            strides,
            inner_stride: map.inner.1,
            guard,
            table: map.table,
        })
    }

    fn add_access(&mut self, access: Access) -> u16 {
        self.kernel.accesses.push(access);
        u16::try_from(self.kernel.accesses.len() - 1).expect("the planner bounds the accesses")
    }

    fn repeat(&mut self, dtype: DType, count: usize, instr: impl Fn(usize) -> Instr) -> Values {
        let first = self.kernel.program.push(dtype, instr(0));
        (1..count).for_each(|nth| _ = self.kernel.program.push(dtype, instr(nth)));
        Values { first, count }
    }
}
