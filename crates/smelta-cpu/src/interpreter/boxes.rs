//! Running a kernel with guards as boxes of outer indices, in each of which every guard holds or fails.

use smelta_core::{Buffer, Kernel, Ranges, Result};

use super::frame::{Frame, Part};
use super::launch::{FEWEST_LANES, MOST_LANES, Setting, plan};
use super::plan::Plan;
use super::{TASK_WORK, share_out};
use crate::memory::LINE;
use crate::primitives::team::{Team, nth_piece};

/// The indices that repay planning one more box.
const INDICES_PER_BOX: usize = 1 << 10;
/// Boxes that lie side by side share lines of memory, so they take turns over bands of so many indices.
const INDICES_PER_BAND: usize = 1 << 13;

/// The boxes' kernels, if there are several and they are worth planning one by one.
pub fn cut(kernel: &Kernel) -> Option<Vec<Kernel>> {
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
    (boxes.len() > 1).then(|| boxes.iter().filter_map(|ranges| kernel.within(ranges)).collect())
}

/// Boxes without rows, which take turns.
pub struct Bands {
    count: usize,
    parts: Vec<Planned>,
    /// The scratch memory and the work of them all.
    bytes: usize,
    work: usize,
}

struct Planned {
    kernel: Kernel,
    plan: Plan,
    /// Its tiles for each band, in units of 2⁻⁶⁴.
    pace: u128,
    /// Where its piece of the scratch memory starts.
    start: usize,
}

impl Bands {
    /// For the boxes of a kernel with so many indices.
    pub fn new(boxes: Vec<Kernel>, indices: usize, setting: &Setting) -> Result<Self> {
        let count = indices.div_ceil(INDICES_PER_BAND);
        let mut bands = Self { count, parts: Vec::with_capacity(boxes.len()), bytes: 0, work: 0 };
        for kernel in boxes {
            let plan = plan(&kernel, setting, (kernel.outer_size() / count).clamp(FEWEST_LANES, MOST_LANES))?;
            let (tiles, start) = (plan.tiling.count(plan.tiling.outer_axes()), bands.bytes);
            bands.bytes += plan.scratch.next_multiple_of(LINE);
            bands.work = bands.work.saturating_add(kernel.outer_size().saturating_mul(plan.work_per_index));
            bands.parts.push(Planned { kernel, plan, pace: ((tiles as u128) << 64).div_ceil(count as u128), start });
        }
        Ok(bands)
    }

    pub fn boxes(&self) -> usize {
        self.parts.len()
    }

    /// # Safety
    /// As for [`Backend::run`](smelta_core::Backend::run) with the kernel that was cut.
    pub unsafe fn run(&self, team: Team, buffers: &[&Buffer]) -> Result<()> {
        let tasks = (self.work / TASK_WORK).clamp(1, 32 * team.size());
        let (bands_in_task, whole_rows) = (self.count.div_ceil(tasks), Part { number: 0, tiles: 0..1 });
        share_out(team, self.count.div_ceil(bands_in_task), self.bytes, &|tasks, scratch, watch| {
            let mut frames: Vec<_> = self.parts.iter().map(|_| None).collect();
            for band in tasks.flat_map(|task| nth_piece(task, bands_in_task, self.count)) {
                for (Planned { kernel, plan, pace, start }, frame) in self.parts.iter().zip(&mut frames) {
                    let [first, end] = [band, band + 1].map(|band| ((band as u128 * pace) >> 64) as usize);
                    if first < end {
                        // SAFETY: the box reaches some of what the kernel does, has its own piece of the scratch
                        // memory, and has each tile in one band.
                        unsafe {
                            let frame =
                                frame.get_or_insert_with(|| Frame::new(kernel, plan, buffers, scratch.add(*start)));
                            frame.run(first..end, &whole_rows, watch);
                        }
                    }
                }
            }
        })
    }
}
