//! The order in which a plan's kernels run.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::plan::{How, Plan};

/// Puts each draft after those whose results it loads. The order is depth first, with the longest
/// line of work first, so that a temporary is made just before it is needed.
pub(super) fn run_order(plan: &Plan) -> Vec<usize> {
    let count = plan.drafts.len();
    if count == 1 {
        return vec![0];
    }
    let mut writers = FxHashMap::<usize, Vec<usize>>::default();
    for (number, draft) in plan.drafts.iter().enumerate() {
        for output in &draft.outputs {
            let writers = writers.entry(output.item).or_default();
            writers.extend((writers.last() != Some(&number)).then_some(number));
        }
    }
    // An item that many drafts write and many load stands between them, as a task with no kernel.
    let mut needs: Vec<Vec<usize>> = vec![Vec::new(); count];
    let mut tasks = FxHashMap::default();
    for used in plan.uses.iter().filter(|used| matches!(used.how, How::Load)) {
        if let Some(writers) = writers.remove(&used.item) {
            tasks.insert(used.item, needs.len());
            needs.push(writers);
        }
        needs[used.draft].extend(tasks.get(&used.item));
    }

    let mut heights = vec![0; needs.len()];
    for task in depth_first(&needs, 0..count) {
        heights[task] = needs[task].iter().map(|&need| heights[need] + 1).max().unwrap_or(0);
    }
    needs.iter_mut().for_each(|needs| needs.sort_by_key(|&need| Reverse(heights[need])));
    let mut last_first: Vec<_> = (0..count).collect();
    last_first.sort_by_key(|&draft| plan.drafts[draft].stage);
    depth_first(&needs, last_first).into_iter().filter(|&task| task < count).collect()
}

/// The tasks that `goals` need, each after its own needs.
fn depth_first(needs: &[Vec<usize>], goals: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::with_capacity(needs.len()), vec![false; needs.len()]);
    let mut stack = Vec::new();
    for goal in goals {
        stack.push((goal, false));
        while let Some((task, needs_done)) = stack.pop() {
            if needs_done {
                order.push(task);
            } else if !std::mem::replace(&mut seen[task], true) {
                stack.push((task, true));
                stack.extend(needs[task].iter().rev().map(|&need| (need, false)));
            }
        }
    }
    order
}
