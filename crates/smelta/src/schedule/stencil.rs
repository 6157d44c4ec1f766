//! Joins windows, and kernels that read their neighbours, to the steps before and after them, so that what lies
//! between stays on the chip.

use std::sync::Arc;

use smelta_core::stencil::{Chain, Stencil, Window};
use smelta_core::{DType, Layout};

use super::Reason;
use super::epilogue::wanted_later;
use super::limits::{self, Target};
use super::lower::{Outline, Work, Written};
use super::snapshot::Graph;

/// The chain of a window alone. Like a kernel's, its indices leave out the axes of length 1.
pub(crate) fn lone_window(window: &Window, dtype: DType, input: &Layout, shape: &[usize]) -> Chain {
    let matters = |&axis: &usize| {
        [input.shape[axis], shape[axis], window.sizes[axis]] != [1; 3] || window.boundaries[axis].is_some()
    };
    let axes: Vec<_> = (0..shape.len()).filter(matters).collect();
    let extents: Vec<_> = axes.iter().map(|&axis| shape[axis]).collect();
    Chain::of_window(window.select_axes(&axes), dtype, &input.select_axes(axes.iter().copied()), &extents)
}

/// Steps that run as one, in the place of the last.
struct Group {
    chain: Chain,
    stencil: Stencil,
    inputs: Vec<usize>,
}

/// Visits the steps from the last to the first. One whose results are all loaded by a single group joins that, if the
/// larger halo costs less than the trip through memory.
pub(super) fn fuse_stencils(graph: &Graph, mut steps: Vec<Outline>, target: &Target) -> Vec<Outline> {
    let is_candidate = |step: &Outline| matches!(step.work, Work::Window(_)) || is_shared(graph, step);
    if !steps.iter().any(is_candidate) {
        return steps;
    }
    let is_wanted_later = wanted_later(graph, &steps);
    let (mut loaders, mut is_base) = (vec![Vec::new(); graph.items.len()], vec![false; graph.items.len()]);
    let mut groups: Vec<Option<Group>> = steps.iter().map(|_| None).collect();
    let mut is_joined = vec![false; steps.len()];
    for (nth, step) in steps.iter().enumerate().rev() {
        let may_vanish = |written: &Written<usize>| {
            let (item, is_window) = (&graph.items[written.node], matches!(step.work, Work::Window(_)));
            // A window's rounding may depend on its tiles, so it is never computed twice.
            let is_kept = item.is_root || is_wanted_later[written.node] && (is_window || item.was_computed);
            let is_whole = step.work.kernels().last().is_some_and(|kernel| kernel.outer_size() == item.size);
            target.fuse && is_whole && !is_kept && !is_base[written.node] && step.base.is_none()
        };
        let mut places = step.outputs.iter().flat_map(|written| &loaders[written.node]).copied();
        let only = places.next().filter(|&first| places.all(|other| other == first));
        let joined = only.filter(|_| step.outputs.iter().all(may_vanish)).and_then(|place: usize| {
            let has_window = groups[place].as_ref().is_some_and(|group| group.chain.windows() > 0);
            if !has_window && !is_candidate(step) {
                return None;
            }
            if groups[place].is_none() {
                groups[place] = Group::of(&steps[place], target);
            }
            let group = groups[place].as_ref()?.after(&Group::of(step, target)?, step, &steps[place], target)?;
            Some((place, group))
        });
        let place = joined.as_ref().map_or(nth, |&(place, _)| place);
        match joined {
            Some((place, group)) => (groups[place], is_joined[nth]) = (Some(group), true),
            None if matches!(step.work, Work::Window(_)) => groups[nth] = Group::of(step, target),
            None => {}
        }
        step.inputs.iter().for_each(|&item| loaders[item].push(place));
        step.base.iter().for_each(|&item| is_base[item] = true);
    }

    for (step, group) in steps.iter_mut().zip(groups) {
        if let Some(Group { chain, stencil, inputs }) = group.filter(|group| group.stencil.stages.len() > 1) {
            let scalars = chain.kernels().flat_map(|kernel| kernel.scalars.iter().copied()).collect();
            (step.work, step.inputs) = (Work::Stencil(Arc::new(stencil), scalars), inputs);
        }
    }
    steps.into_iter().zip(is_joined).filter_map(|(step, is_joined)| (!is_joined).then_some(step)).collect()
}

/// Whether a step stores values, too large for the caches, just because they are needed in several places.
fn is_shared(graph: &Graph, step: &Outline) -> bool {
    let is_shared = |written: &Written<usize>| {
        written.reason == Reason::Shared && graph.items[written.node].node.bytes() >= limits::MIN_TILED_BYTES
    };
    step.outputs.iter().all(is_shared)
}

impl Group {
    fn of(step: &Outline, target: &Target) -> Option<Self> {
        let chain = match &step.work {
            Work::Window(chain) => Chain::clone(chain),
            Work::Kernel(kernel) => Chain::of_kernel(kernel)?,
            _ => return None,
        };
        Some(Self { stencil: chain.tiled(target.device)?, chain, inputs: step.inputs.clone() })
    }

    /// This group, which ends in `last`, with the group of an earlier `step` before it.
    fn after(&self, first: &Self, step: &Outline, last: &Outline, target: &Target) -> Option<Self> {
        let handed: Vec<_> = step.outputs.iter().map(|written| written.node).collect();
        let mut inputs = first.inputs.clone();
        inputs.extend(self.inputs.iter().filter(|item| !handed.contains(item) && !first.inputs.contains(item)));
        // A tile is written while others are still read.
        if last.base.is_some_and(|base| inputs.contains(&base)) {
            return None;
        }
        let results: Vec<_> = last.outputs.iter().map(|written| written.node).collect();
        let items = [&inputs[..], &results, &handed].concat();
        let renumbered = |group: &Self, outputs: &[usize]| {
            let (mut chain, own) = (group.chain.clone(), [&group.inputs[..], outputs].concat());
            chain.renumber(|buffer| items.iter().position(|&item| item == own[buffer]).expect("it is listed"));
            chain
        };
        let chain = renumbered(first, &handed).then(&renumbered(self, &results))?;
        let stencil = chain.tiled(target.device)?;
        let apart = first.stencil.cost + self.stencil.cost;
        limits::joins_stencils(&stencil, chain.windows(), apart, target.device).then_some(Self {
            chain,
            stencil,
            inputs,
        })
    }
}
