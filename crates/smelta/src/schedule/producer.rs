//! Leaves a pending node's last kernel to the primitive that reads it, so that the node is never stored.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use smelta_core::{Access, Api, DeviceInfo, ErrorKind, Instr, Kernel, Producer, Result, fork};

use super::lower::{Outline, Step, Work};
use super::snapshot::Graph;
use super::{Reason, Scheduler, execute, limits, outline};
use crate::graph::Node;

/// Fewer elements stay in the cache, and don't repay building a primitive's kernels anew for each producer.
const MIN_SIZE: usize = 1 << 15;
/// A GPU's primitive has some tens of copies of the code, and may compute each element twice.
const MAX_INSTRUCTIONS: usize = 48;
const MAX_COST: u32 = 160;

/// A kernel that hasn't run, and the stored nodes that it loads.
pub(crate) struct Deferred {
    kernel: Kernel,
    inputs: Vec<Arc<Node>>,
}

impl Deferred {
    pub fn with_producer<T>(&self, read: impl FnOnce(Producer) -> T) -> T {
        let buffers = self.inputs.iter().map(|node| &**node.buffer.get().expect("an earlier step stored each input"));
        read(Producer { kernel: &self.kernel, buffers: &buffers.collect::<SmallVec<[_; 8]>>() })
    }
}

impl Scheduler {
    /// Starts all but the last of the kernels that would store a node, if that one can be a producer. The node stays pending.
    ///
    /// Nothing tells whether it will be wanted again. If it is, it is stored then, as any value that is asked for twice.
    pub fn defer(&self, node: &Arc<Node>) -> Result<Option<Deferred>> {
        if !self.fuse || !node.is_formula() || node.layout.size() < MIN_SIZE || node.was_computed.load(Relaxed) {
            return Ok(None);
        }
        fork::check(Api::Cpu)?;
        match self.run_all_but_producer(node) {
            // Storing the node tries a frugal plan too.
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Ok(None),
            outcome => outcome,
        }
    }

    fn run_all_but_producer(&self, node: &Arc<Node>) -> Result<Option<Deferred>> {
        let (target, reason) = (self.target(), Reason::Requested);
        let mut graph = self.ready_graph(&[node], reason)?;
        let outlines = self.plans.get(&mut graph, reason, |graph| outline(graph, &target, reason));
        if !ends_in_producer(&outlines, &graph, target.device) {
            return Ok(None);
        }
        let mut steps: Vec<_> = outlines.iter().map(|outline| outline.bind(&graph)).collect();
        let Some(Step { work: Work::Kernel(kernel), inputs, .. }) = steps.pop() else { unreachable!("it was checked") };
        graph.mark_computed();
        execute::prepare(self, &steps);
        execute::execute(self, steps)?;
        Ok(Some(Deferred { kernel, inputs }))
    }
}

/// Whether the last step writes the whole root and nothing else, by a kernel that suits a primitive.
fn ends_in_producer(steps: &[Outline], graph: &Graph, device: &DeviceInfo) -> bool {
    let [earlier @ .., Step { work: Work::Kernel(kernel), outputs, base: None, .. }] = steps else { return false };
    let [written] = &outputs[..] else { return false };
    let item = &graph.items[written.node];
    item.is_root
        && kernel.outer_size() == item.size
        && earlier.iter().flat_map(|step| &step.outputs).all(|other| other.node != written.node)
        && Producer::accepts(kernel)
        && is_short(kernel)
        && !kernel.accesses.iter().any(|access| is_transposed(kernel, access))
        && limits::fits_epilogue(kernel, device)
}

fn is_short(Kernel { program, .. }: &Kernel) -> bool {
    let cost = |instr| if let Instr::Apply { op, .. } = instr { op.cost() } else { 0 };
    program.values.len() <= MAX_INSTRUCTIONS
        && program.values.iter().map(|value| cost(value.instr)).sum::<u32>() <= MAX_COST
}

/// Whether a large load runs across the last axis. A kernel of its own turns it in tiles, which a primitive can't.
fn is_transposed(kernel: &Kernel, access: &Access) -> bool {
    let [others @ .., last] = &access.strides[..] else { return false };
    access.buffer.is_some()
        && kernel.footprint(access) >= MIN_SIZE
        && others.iter().any(|stride| (1..last.abs()).contains(&stride.abs()))
}
