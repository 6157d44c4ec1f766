//! The search of a wave's histograms on a device.

use bytemuck::{Pod, Zeroable};
use smelta_core::{Backend, Buffer, Result};
use smelta_gpu::Gpu;

use super::kernels::{Draft, download, draft, fields, upload};
use super::rows::DeviceRows;
use crate::grow::method;
use crate::learner::{Candidate, Outcome, Pace, Split, Wave};
use crate::setup::Setup;

/// What `pick.cl` writes for a child, before its categories.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    candidate: Candidate,
    rows: u64,
}

/// The sizes of what the search writes for each child.
#[derive(Clone, Copy)]
struct Sizes {
    features: usize,
    categorical: usize,
    /// The most categories in a split, rounded up to an even number.
    longest: usize,
}

impl Sizes {
    fn new(setup: &Setup) -> Self {
        let categorical = || setup.data.schema.mappers.iter().filter(|mapper| mapper.is_categorical());
        let longest = categorical().map(|mapper| (mapper.bins / 2).min(setup.rules.max_categories)).max().unwrap_or(0);
        Self {
            features: setup.habits.len(),
            categorical: categorical().count(),
            longest: longest.next_multiple_of(2) as usize,
        }
    }

    /// The bytes of candidates, of lists and of the record.
    fn bytes(self) -> [usize; 3] {
        [
            self.features * size_of::<Candidate>(),
            self.categorical * self.longest * 8,
            size_of::<Record>() + self.longest * 4,
        ]
    }
}

pub(super) struct DeviceSearch {
    sizes: Sizes,
    habits: Buffer,
    categorical: Buffer,
    pub is_chosen: Buffer,
    /// For each slot and feature, whether that can split the leaf.
    is_open: Buffer,
    candidates: Buffer,
    lists: Buffer,
    records: Buffer,
}

impl DeviceSearch {
    pub fn drafts(setup: &Setup) -> Vec<(&'static str, Draft)> {
        let is_plain = setup.rules.is_plain();
        let has_missing =
            setup.habits.iter().any(|habit| matches!(habit.method, method::AROUND_NAN | method::AROUND_ZERO));
        let mut drafts = vec![
            ("search", draft!("search", 32).scoring(is_plain).flag("HAS_MISSING", has_missing)),
            ("pick", draft!("pick", 128).scoring(true)),
        ];
        if Sizes::new(setup).categorical > 0 {
            drafts.push(("categories", draft!("categories", 32).scoring(is_plain)));
        }
        drafts
    }

    pub fn bytes(setup: &Setup, pace: Pace) -> usize {
        2 * (pace.spare + 1) * Sizes::new(setup).bytes().iter().sum::<usize>()
            + pace.slots(setup.leaves) * setup.habits.len()
    }

    pub fn new(gpu: &Gpu, setup: &Setup, pace: Pace) -> Result<Self> {
        let (sizes, mappers) = (Sizes::new(setup), &setup.data.schema.mappers);
        let categorical: Vec<_> =
            (0..mappers.len() as u32).filter(|&feature| mappers[feature as usize].is_categorical()).collect();
        let [candidates, lists, records] = sizes.bytes().map(|bytes| gpu.pool().allocate(2 * (pace.spare + 1) * bytes));
        Ok(Self {
            habits: upload(gpu, &setup.habits)?,
            categorical: upload(gpu, &categorical)?,
            is_chosen: gpu.pool().allocate(sizes.features)?,
            is_open: gpu.pool().allocate(pace.slots(setup.leaves) * sizes.features)?,
            candidates: candidates?,
            lists: lists?,
            records: records?,
            sizes,
        })
    }

    /// Searches the children of a wave whose `tasks` have been built, and waits for the results.
    ///
    /// # Safety
    /// The wave keeps to the pace that this was made for.
    pub unsafe fn run(&self, setup: &Setup, rows: &DeviceRows, wave: &Wave, tasks: &Buffer) -> Result<Vec<Outcome>> {
        let (kernels, gpu, Sizes { features, categorical, longest }) = (&*rows.kernels, rows.kernels.gpu, self.sizes);
        let Self { habits, is_open, candidates, lists, records, .. } = self;
        let (histograms, places, children) = (&rows.histograms, &rows.places, 2 * wave.expansions.len());
        let with_rules = |fields: &[u64]| [bytemuck::cast_slice(std::slice::from_ref(&wave.rules)), fields].concat();
        let cells = setup.data.schema.layout.cells;
        // SAFETY: each buffer has room for that many children, and for the slots that they name.
        unsafe {
            let buffers = [histograms, is_open, candidates, tasks, places, habits, &self.is_chosen];
            kernels.launch("search", children / 2 * features, &buffers, &with_rules(&fields![features, cells]))?;
            if categorical > 0 {
                let buffers = [is_open, candidates, lists, histograms, tasks, places, habits, &self.categorical];
                kernels.launch(
                    "categories",
                    children * categorical,
                    &buffers,
                    &with_rules(&fields![features, cells, categorical, longest]),
                )?;
            }
            kernels.launch(
                "pick",
                children,
                &[records, candidates, lists, tasks, habits],
                &fields![features, categorical, longest],
            )?;
        }

        let (head, stride) = (size_of::<Record>() / 4, self.sizes.bytes()[2] / 4);
        let words: Vec<u32> = download(gpu, records, children * stride)?;
        let record = |child: usize| -> Record {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[child * stride..][..head]))
        };
        let (all, all_lists): (Vec<Candidate>, Vec<u32>) = match wave.wants_all {
            true => (
                download(gpu, candidates, children * features)?,
                download(gpu, lists, children * categorical * 2 * longest)?,
            ),
            false => Default::default(),
        };
        let splits = |child: usize| {
            let best = [record(child).candidate];
            let found = if wave.wants_all { &all[child * features..][..features] } else { &best };
            let split = |&candidate: &Candidate| {
                let habit = &setup.habits[candidate.feature as usize];
                let list = match wave.wants_all {
                    _ if habit.method < method::ONE_CATEGORY => return Split { candidate, categories: Vec::new() },
                    true => &all_lists[(child * categorical + habit.ordinal as usize) * 2 * longest..],
                    false => &words[child * stride + head..],
                };
                Split { candidate, categories: list[..candidate.threshold as usize].to_vec() }
            };
            found.iter().filter(|candidate| candidate.gain > 0.0).map(split).collect()
        };
        Ok((0..children)
            .step_by(2)
            .map(|left| Outcome { left_rows: record(left).rows as u32, splits: [left, left + 1].map(splits) })
            .collect())
    }
}
