//! Running a kernel with guards as boxes of outer indices, in each of which every guard holds or fails.

use smelta_core::interrupt::Watch;
use smelta_core::{Buffer, Kernel, Ranges, Result};

use crate::Cpu;
use crate::primitives::team::Team;

/// The indices that repay planning one more box.
const INDICES_PER_BOX: usize = 1 << 12;
/// Boxes that lie side by side in runs shorter than this share most of their lines of memory.
const SHORT_RUN: usize = 64;
/// Such boxes take turns over bands of so many indices, which stay in the second-level cache.
const INDICES_PER_BAND: usize = 1 << 16;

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
    let (last, interior) = (kernel.extents.len() - 1, kernel.interior());
    let height = INDICES_PER_BAND / kernel.extents[1..].iter().product::<usize>();
    let has_short_runs = interior[last].len() < SHORT_RUN.min(kernel.extents[last]);
    if !has_short_runs || last == 0 || kernel.row_start <= last || height == 0 {
        // SAFETY: each reaches a part of what the kernel does.
        return boxes
            .iter()
            .filter_map(|ranges| kernel.within(ranges))
            .try_for_each(|part| unsafe { super::run(cpu, &part, buffers) });
    }
    let watch = Watch::default();
    Team::of(cpu).try_pieces(kernel.extents[0], height, &|band| {
        let in_band = |ranges: &Ranges| {
            let mut ranges = ranges.clone();
            ranges[0] = ranges[0].start.max(band.start)..ranges[0].end.min(band.end);
            if ranges[0].is_empty() || watch.should_stop() { None } else { kernel.within(&ranges) }
        };
        // SAFETY: each reaches a part of what the kernel does, and other threads have other bands.
        boxes.iter().filter_map(in_band).try_for_each(|part| unsafe { super::run_alone(cpu, &part, buffers) })
    })?;
    watch.finish()
}
