//! Joins each matrix product to the element-wise kernel that is the first to load it.

use rustc_hash::FxHashMap;
use smelta_core::DeviceInfo;

use super::limits::{self, Target};
use super::lower::{Outline, Work};
use super::snapshot::Graph;

pub(super) fn fuse_epilogues(graph: &Graph, steps: Vec<Outline>, target: &Target) -> Vec<Outline> {
    if steps.len() < 2 || !steps.iter().any(|step| matches!(step.work, Work::Product(_))) {
        return steps;
    }
    let is_wanted_later = wanted_later(graph, &steps);
    let mut loaders = vec![0; graph.items.len()];
    steps.iter().flat_map(|step| step.inputs.iter().chain(&step.base)).for_each(|&item| loaders[item] += 1);

    // The place of each product that no step has loaded yet.
    let mut waiting = FxHashMap::<usize, usize>::default();
    let mut fused: Vec<Option<Outline>> = Vec::with_capacity(steps.len());
    for mut step in steps {
        let places: Vec<_> = step.inputs.iter().filter_map(|item| waiting.remove(item)).collect();
        step.base.iter().for_each(|base| _ = waiting.remove(base));
        if let Work::Product(_) = step.work {
            waiting.insert(step.outputs[0].node, fused.len());
        }
        for place in places.into_iter().rev() {
            let product = fused[place].as_ref().expect("a waiting product has its step");
            let item = product.outputs[0].node;
            let is_kept = is_wanted_later[item] || loaders[item] > 1;
            // A product that is stored anyway costs memory when joined, since the consumer can't then reuse an input's buffer.
            if let Some(joined) =
                join(product, &step, is_kept, target.device).filter(|_| !(is_kept && target.is_frugal))
            {
                (fused[place], step) = (None, joined);
            }
        }
        fused.push(Some(step));
    }
    fused.into_iter().flatten().collect()
}

/// For each item, whether it is held, or is needed by one that is held and stays pending.
pub(super) fn wanted_later(graph: &Graph, steps: &[Outline]) -> Vec<bool> {
    let mut is_stored = vec![false; graph.items.len()];
    steps.iter().flat_map(|step| &step.outputs).for_each(|written| is_stored[written.node] = true);
    let mut is_wanted: Vec<_> = graph.items.iter().map(|item| item.is_held).collect();
    for &item in &graph.order {
        if is_wanted[item] && !is_stored[item] {
            graph.operands(item).for_each(|operand| is_wanted[operand] = true);
        }
    }
    is_wanted
}

/// One step for a product and its consumer, which still stores the product if it `is_kept`.
fn join(first: &Outline, second: &Outline, is_kept: bool, device: &DeviceInfo) -> Option<Outline> {
    let (Work::Product(product), Work::Kernel(kernel)) = (&first.work, &second.work) else { return None };
    let buffer = second.inputs.iter().position(|&item| item == first.outputs[0].node)?;
    // A product's tiles are written while others are still read.
    if second.base.is_some_and(|base| first.inputs.contains(&base) || second.inputs.contains(&base)) {
        return None;
    }
    let mut product = product.followed_by(kernel, buffer)?;
    if !limits::fits_epilogue(&product.epilogue, device) {
        return None;
    }

    let mut inputs = first.inputs.clone();
    let number = |&item: &usize| {
        inputs.iter().position(|&input| input == item).unwrap_or_else(|| {
            inputs.extend((item != first.outputs[0].node).then_some(item));
            inputs.len() - 1
        })
    };
    let mut numbers: Vec<_> = second.inputs.iter().map(number).collect();
    numbers.extend((0..second.outputs.len()).map(|nth| inputs.len() + nth));
    for access in &mut product.epilogue.accesses {
        access.buffer = access.buffer.map(|buffer| numbers[buffer]);
    }
    let mut outputs = second.outputs.clone();
    if is_kept {
        product.also_store(inputs.len() + outputs.len());
        outputs.push(first.outputs[0]);
    }
    Some(Outline { work: Work::Product(product.into()), inputs, outputs, base: second.base })
}
