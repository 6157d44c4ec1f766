//! Gives each step its buffers, and runs it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, MutexGuard, RwLockReadGuard};
use std::time::Instant;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smelta_core::{Buffer, Kernel, Result, interrupt};
use tracing::Level;

use super::explain::StepText;
use super::lower::{Step, Work};
use super::{Reason, Scheduler};
use crate::graph::ownership::Ownership;
use crate::graph::watch::Gate;
use crate::graph::{Node, Recipe};

/// Smaller buffers aren't worth the walk that proves them free.
const MIN_REUSED_BYTES: usize = 32 << 10;

/// The buffers of nodes that are written by several steps, and aren't whole yet.
type Unfinished = FxHashMap<*const Node, Arc<Buffer>>;

/// Lets the back end build the kernels of a new plan side by side.
pub(super) fn prepare(scheduler: &Scheduler, steps: &[Step]) {
    let kernels =
        steps.iter().filter_map(|step| if let Work::Kernel(kernel) = &step.work { Some(kernel) } else { None });
    let is_one_launch =
        matches!(steps, [Step { work: Work::Kernel(only), .. }] if only.row_start == only.extents.len());
    if !is_one_launch {
        scheduler.backend.prepare(&kernels.collect::<SmallVec<[_; 8]>>());
    }
}

/// Runs the steps in order. If one fails, the nodes that it and later steps would store stay pending.
pub(super) fn execute(scheduler: &Scheduler, steps: Vec<Step>) -> Result<()> {
    scheduler.gauges.plans_run.fetch_add(1, Relaxed);
    let mut unfinished = Unfinished::default();
    for (nth, step) in steps.into_iter().enumerate() {
        if nth > 0 {
            interrupt::check()?;
        }
        for written in step.outputs.iter().filter(|written| written.is_complete && written.reason != Reason::Requested)
        {
            tracing::debug!(target: "smelta::cuts", "storing {} bytes: {}", written.node.bytes(), written.reason);
        }
        if tracing::enabled!(target: "smelta::timings", Level::TRACE) {
            scheduler.backend.synchronize()?;
            let start = Instant::now();
            run(scheduler, &step, &mut unfinished)?;
            scheduler.backend.synchronize()?;
            tracing::trace!(target: "smelta::timings", "{:.1?}: {}", start.elapsed(), StepText(&step));
        } else {
            run(scheduler, &step, &mut unfinished)?;
        }
        step.work.recycle();
    }
    Ok(())
}

fn run(scheduler: &Scheduler, step: &Step, unfinished: &mut Unfinished) -> Result<()> {
    // A thread that wants the same node waits here, and finds it stored. One order of locking rules out deadlock.
    let mut nodes: SmallVec<[_; 4]> = step.outputs.iter().filter(|w| w.is_complete).map(|w| &w.node).collect();
    nodes.sort_by_key(|node| Arc::as_ptr(node));
    let mut recipes: SmallVec<[_; 4]> = nodes.iter().map(|node| node.recipe()).collect();
    if step.outputs.iter().all(|written| !written.node.is_pending()) {
        return Ok(());
    }

    let mut donors = Donors { step, recipes: &recipes, gate: &scheduler.gate, closed: None, dying: None };
    let mut outputs = SmallVec::<[Arc<Buffer>; 4]>::new();
    for (nth, written) in step.outputs.iter().enumerate() {
        outputs.push(match unfinished.remove(&Arc::as_ptr(&written.node)).or_else(|| donors.take_for(nth)) {
            Some(buffer) => buffer,
            None => {
                let buffer = scheduler.backend.pool().allocate(written.node.bytes())?;
                if let (0, Some(base)) = (nth, &step.base) {
                    let from = base.buffer.get().expect("an earlier step stored the base");
                    // SAFETY: the new buffer has the size of the base.
                    unsafe { scheduler.backend.run(&Kernel::copy(base.dtype, base.layout.size()), &[from, &buffer])? };
                }
                Arc::new(buffer)
            }
        });
    }
    let inputs = step.inputs.iter().map(|node| node.buffer.get().expect("an earlier step stored each input"));
    let buffers: SmallVec<[&Buffer; 8]> = inputs.chain(&outputs).map(Arc::as_ref).collect();
    // SAFETY: every access is a view of its node, whose buffer has that node's type and size. No other
    // thread can reach an output: it is new, or a donor's, or another library's, which has asked for the write.
    let launch = || unsafe {
        match &step.work {
            Work::Kernel(kernel) => scheduler.backend.run(kernel, &buffers),
            Work::Product(product) => match &scheduler.offload {
                Some(offload) => offload.multiply_anywhere(product, &buffers, step.inputs.len()),
                None => scheduler.backend.multiply(product, &buffers),
            },
            Work::Stencil(stencil, scalars) => scheduler.backend.sweep(stencil, scalars, &buffers),
            Work::Window(_) => unreachable!("a filter is recorded only if its window fits"),
        }
    };
    // Half of a kernel would spoil a donor.
    if donors.closed.is_some() { interrupt::deferred(launch) } else { launch() }?;
    drop(buffers);
    // A donor must be dead, and not just doomed, before any pending node can be revived.
    let _closed = donors.closed.take();
    drop(donors);

    for (written, buffer) in step.outputs.iter().zip(outputs) {
        if written.is_complete {
            _ = written.node.buffer.set(buffer);
        } else {
            unfinished.insert(Arc::as_ptr(&written.node), buffer);
        }
    }
    recipes.iter_mut().for_each(|recipe| **recipe = None);
    Ok(())
}

/// The inputs of a step whose buffers its outputs may take over.
struct Donors<'a, 'gate> {
    step: &'a Step,
    recipes: &'a [MutexGuard<'a, Option<Recipe>>],
    gate: &'gate Gate,
    closed: Option<RwLockReadGuard<'gate, ()>>,
    /// Tells which inputs nothing will hold after the step.
    dying: Option<Ownership>,
}

impl Donors<'_, '_> {
    fn take_for(&mut self, output: usize) -> Option<Arc<Buffer>> {
        let Step { work, inputs, outputs, base } = self.step;
        if let (0, Some(base)) = (output, base) {
            return if outputs[0].reason == Reason::Lent { base.buffer.get().cloned() } else { self.take(base) };
        }
        let Work::Kernel(kernel) = work else { return None };
        let node = &outputs[output].node;
        if node.bytes() < MIN_REUSED_BYTES || kernel.row_start < kernel.extents.len() {
            return None;
        }
        let only_access = |buffer: usize| {
            let mut accesses = kernel.accesses.iter().filter(|access| access.buffer == Some(buffer));
            accesses
                .next()
                .filter(|access| accesses.next().is_none() && access.inner_stride == 0 && access.table.is_none())
        };
        let store = only_access(inputs.len() + output)?;
        if kernel.footprint(store) != kernel.outer_size() || kernel.outer_size() != node.layout.size() {
            return None;
        }
        inputs.iter().enumerate().find_map(|(buffer, input)| {
            let load = only_access(buffer)?;
            let is_alike = (load.offset, &load.strides) == (store.offset, &store.strides)
                && (input.dtype, input.bytes()) == (node.dtype, node.bytes());
            if is_alike { self.take(input) } else { None }
        })
    }

    /// The buffer of a node that the step holds, if nothing will hold that node afterwards.
    fn take(&mut self, node: &Arc<Node>) -> Option<Arc<Buffer>> {
        if self.closed.is_none() {
            self.closed = Some(self.gate.try_close()?);
        }
        let (recipes, held) =
            (self.recipes.iter().filter_map(|recipe| recipe.as_ref()), self.step.inputs.iter().chain(&self.step.base));
        let is_dying = self.dying.get_or_insert_with(|| Ownership::new(recipes, held)).claim(node);
        node.buffer.get().filter(|buffer| is_dying && !buffer.is_shared()).cloned()
    }
}
