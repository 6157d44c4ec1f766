//! Running a kernel with guards as boxes of outer indices, in each of which every guard holds or fails.

use smelta_core::{Buffer, Kernel, Ranges, Result};

use super::frame::{Frame, Part};
use super::{FEWEST_LANES, MOST_LANES, TASK_WORK, THREAD_WORK, plan, share_out, work_per_index};
use crate::Cpu;
use crate::memory::LINE;
use crate::primitives::team::{Team, nth_piece};

/// The indices that repay planning one more box.
const INDICES_PER_BOX: usize = 1 << 12;
/// Boxes that lie side by side share lines of memory, so they take turns over bands of so many indices.
const INDICES_PER_BAND: usize = 1 << 14;

/// The boxes, if there are several and they are worth planning one by one.
pub fn cut(kernel: &Kernel) -> Option<Vec<Ranges>> {
    if !kernel.is_guarded() {
        return None;
    }
    let most = kernel.outer_size().saturating_mul(kernel.row_size()) / INDICES_PER_BOX;
    let mut boxes: Vec<Ranges> = vec![kernel.extents.iter().map(|&extent| 0..extent).collect()];
    for axis in 0..kernel.row_start {
        let stretches = kernel.stretches(axis);
        if boxes.len() * stretches.len() > most {
            return None;
        }
        let narrowed = |(mut ranges, stretch): (Ranges, &_)| {
            ranges[axis].clone_from(stretch);
            ranges
        };
        boxes =
            boxes.iter().flat_map(|ranges| std::iter::repeat(ranges.clone()).zip(&stretches)).map(narrowed).collect();
    }
    (boxes.len() > 1).then_some(boxes)
}

/// # Safety
/// As for [`Backend::run`](smelta_core::Backend::run), and the boxes are the kernel's.
pub unsafe fn run(cpu: &Cpu, kernel: &Kernel, boxes: &[Ranges], buffers: &[&Buffer]) -> Result<()> {
    let parts: Vec<_> = boxes.iter().filter_map(|ranges| kernel.within(ranges)).collect();
    if kernel.row_size() > 1 {
        // SAFETY: each reaches a part of what the kernel does.
        return parts.iter().try_for_each(|part| unsafe { super::run(cpu, part, buffers) });
    }
    let bands = kernel.outer_size().div_ceil(INDICES_PER_BAND);
    let (mut plans, mut bytes) = (Vec::with_capacity(parts.len()), 0);
    for part in &parts {
        let plan = plan(cpu, part, buffers, (part.outer_size() / bands).clamp(FEWEST_LANES, MOST_LANES))?;
        let (tiles, start) = (plan.tiling.count(plan.tiling.outer_axes()), bytes);
        bytes += plan.scratch.next_multiple_of(LINE);
        // Its tiles for each band, in units of 2⁻⁶⁴.
        plans.push((plan, ((tiles as u128) << 64).div_ceil(bands as u128), start));
    }
    let work = parts.iter().map(|part| part.outer_size().saturating_mul(work_per_index(part)));
    let work = work.fold(0, usize::saturating_add);
    let team = Team::of(cpu).at_most(work / THREAD_WORK);
    let tasks = (work / TASK_WORK).clamp(1, 32 * team.size());
    let (bands_in_task, whole_rows) = (bands.div_ceil(tasks), Part { number: 0, tiles: 0..1 });
    share_out(team, bands.div_ceil(bands_in_task), bytes, &|tasks, scratch, watch| {
        let mut frames: Vec<_> = parts.iter().map(|_| None).collect();
        for band in tasks.flat_map(|task| nth_piece(task, bands_in_task, bands)) {
            for ((part, (plan, pace, start)), frame) in parts.iter().zip(&plans).zip(&mut frames) {
                let [first, end] = [band, band + 1].map(|band| ((band as u128 * pace) >> 64) as usize);
                if first < end {
                    // SAFETY: the part reaches some of what the kernel does, has its own piece of the scratch memory,
                    // and has each tile in one band.
                    unsafe {
                        let frame = frame.get_or_insert_with(|| Frame::new(part, plan, scratch.add(*start)));
                        frame.run(first..end, &whole_rows, watch);
                    }
                }
            }
        }
    })
}
