//! The learner on a device that has float64. The host hears only of totals and of each wave's best splits.

use std::borrow::Cow;
use std::sync::Arc;

use smelta_core::{Backend, Buffer, DeviceInfo, Result};
use smelta_gpu::Gpu;

use super::cells::DeviceCells;
use super::kernels::{Draft, Kernels, download, draft, fields, upload, word};
use super::objective::DeviceObjective;
use super::rows::DeviceRows;
use super::sampling::DeviceSampling;
use super::search::DeviceSearch;
use crate::data::Binned;
use crate::exact::{Scale, Slope, Sums};
use crate::learner::{Learner, Outcome, Pace, Shape, Wave};
use crate::sampling::Sampling;
use crate::setup::Setup;

/// The groups of `totals.cl` for each compute unit.
const TOTALS_PER_UNIT: usize = 8;

/// What `walk.cl` does with a row's leaf.
#[derive(Clone, Copy)]
enum Action {
    SetScore,
    AddToScore,
    NoteLeaf,
}

struct Set {
    cells: Arc<DeviceCells>,
    scores: Buffer,
}

pub(crate) struct DeviceLearner {
    setup: Setup,
    kernels: Arc<Kernels>,
    pace: Pace,
    rows: DeviceRows,
    search: DeviceSearch,
    objective: DeviceObjective,
    sampling: DeviceSampling,
    sets: Vec<Set>,
    slopes: Buffer,
    /// That of the tree in hand.
    class: usize,
    drawn: u32,
}

fn has_unit_hessians(Setup { objective, sampling, .. }: &Setup) -> bool {
    objective.loss.has_flat_hessian() && objective.targets.weights.is_empty() && !matches!(sampling, Sampling::Goss(_))
}

impl DeviceLearner {
    /// The kernels that a setup needs, and no others.
    pub(super) fn drafts(setup: &Setup, device: &DeviceInfo) -> Vec<(&'static str, Draft)> {
        let has_unit_hessians = has_unit_hessians(setup);
        let mut drafts = DeviceSearch::drafts(setup);
        drafts.extend(DeviceRows::drafts(setup, device, has_unit_hessians));
        drafts.extend(DeviceObjective::drafts(&setup.objective, has_unit_hessians));
        drafts.extend(DeviceSampling::drafts(setup));
        drafts.push(("totals", draft!("totals", 256).flag("HAS_UNIT_HESSIANS", has_unit_hessians)));
        drafts.push(("walk", draft!("walk", 256).reading(&setup.data.schema.layout)));
        drafts
    }

    pub fn new(gpu: &'static Gpu, setup: &Setup) -> Result<Self> {
        let scores = setup.data.rows.saturating_mul(setup.objective.classes * size_of::<f64>());
        let slopes = if has_unit_hessians(setup) { scores / 2 } else { scores };
        let pace = super::fit_pace(gpu, setup, |pace| {
            let growth = [DeviceRows::bytes(setup, gpu, pace.slots(setup.leaves)), DeviceSearch::bytes(setup, pace)];
            [scores, slopes, DeviceObjective::bytes(&setup.objective)]
                .into_iter()
                .chain(growth)
                .fold(0, usize::saturating_add)
        })?;
        let kernels = Arc::new(Kernels::new(gpu, Self::drafts(setup, gpu.info()))?);
        Ok(Self {
            rows: DeviceRows::new(kernels.clone(), setup, pace.slots(setup.leaves))?,
            search: DeviceSearch::new(gpu, setup, pace)?,
            objective: DeviceObjective::new(gpu, &setup.objective)?,
            sampling: DeviceSampling::new(gpu, setup)?,
            slopes: gpu.pool().allocate(slopes)?,
            drawn: setup.data.rows as u32,
            setup: setup.clone(),
            sets: Vec::new(),
            class: 0,
            kernels,
            pace,
        })
    }

    /// The drawn rows' sums in a scale, or without one the largest magnitudes of all rows, each in several parts.
    fn totals(&self, class: usize, scale: Option<Scale>) -> Result<Vec<Sums>> {
        let (gpu, rows, bag) =
            (self.kernels.gpu, self.setup.data.rows, self.rows.bag.as_ref().filter(|_| scale.is_some()));
        let count = if bag.is_some() { self.drawn as usize } else { rows };
        let groups = count.div_ceil(2048).clamp(1, TOTALS_PER_UNIT * gpu.info().compute_units);
        let results = gpu.pool().allocate(groups * size_of::<Sums>())?;
        let fields = fields![count, class * rows, word(scale.unwrap_or_default()), scale.is_none(), bag.is_some()];
        // SAFETY: there is a result for each group, a slope for each row of the class, and `drawn` rows in a bag.
        unsafe { self.kernels.launch("totals", groups, &[&results, &self.slopes, bag.unwrap_or(&results)], &fields)? };
        download(gpu, &results, groups)
    }

    /// A leaf that is noted goes to the order of rows, so only the training set's can be.
    fn walk(&self, sets: &[Set], class: usize, shape: &Shape, values: &[f64], action: Action) -> Result<()> {
        assert_eq!(values.len(), shape.forks.len() + 1);
        let tree: [&[u32]; 3] = [bytemuck::cast_slice(values), bytemuck::cast_slice(&shape.forks), &shape.sets];
        let tree = upload(self.kernels.gpu, &tree.concat())?;
        sets.iter().try_for_each(|Set { cells, scores }| {
            let buffers =
                [scores, &self.rows.order, &tree, &cells.lanes, &cells.starts, &cells.loose, &self.rows.places];
            // SAFETY: the set has the training set's layout, and a score for each of its rows in each class.
            unsafe {
                self.kernels.launch_over(
                    "walk",
                    cells.rows,
                    &buffers,
                    &fields![cells.rows, class * cells.rows, shape.forks.len(), action],
                )
            }
        })
    }
}

impl Learner for DeviceLearner {
    fn add_set(&mut self, rows: &Binned, initial: &[f64]) -> Result<()> {
        let (gpu, classes) = (self.kernels.gpu, self.setup.objective.classes);
        let cells = if self.sets.is_empty() { self.rows.cells.clone() } else { rows.to_device(self.setup.host, gpu)? };
        let mut set = Set { cells, scores: gpu.pool().allocate(rows.rows * classes * size_of::<f64>())? };
        gpu.write(&mut set.scores, bytemuck::cast_slice(initial))?;
        for class in (0..classes).filter(|_| initial.is_empty()) {
            self.walk(std::slice::from_ref(&set), class, &Shape::default(), &[0.0], Action::SetScore)?;
        }
        self.sets.push(set);
        Ok(())
    }

    fn scores(&self, set: usize) -> Result<Vec<f64>> {
        download(self.kernels.gpu, &self.sets[set].scores, self.sets[set].cells.rows * self.setup.objective.classes)
    }

    fn start_round(&mut self, round: u32, own: Option<&[Slope]>, draw: Option<u32>) -> Result<()> {
        let (kernels, setup, scratch) = (&*self.kernels, &self.setup, &self.rows.order);
        match own {
            Some(slopes) => kernels.gpu.write(&mut self.slopes, bytemuck::cast_slice(slopes))?,
            // SAFETY: all were made for this setup.
            None => unsafe {
                self.objective.slopes(
                    kernels,
                    &setup.objective,
                    round,
                    [&self.sets[0].scores, &self.slopes, scratch],
                )?
            },
        }
        if let Some(draw) = draw {
            // SAFETY: as above.
            unsafe { self.sampling.mark(kernels, setup, draw, [&self.objective.labels, &self.slopes, scratch])? };
            self.drawn = self.rows.draw(&self.sampling.marks)?;
        }
        Ok(())
    }

    fn drawn(&self) -> u32 {
        self.drawn
    }

    fn slopes(&self, class: usize) -> Result<Cow<'_, [Slope]>> {
        let (rows, width) = (self.setup.data.rows, if has_unit_hessians(&self.setup) { 1 } else { 2 });
        let mut slopes: Vec<Slope> = bytemuck::zeroed_vec(rows);
        let numbers = slopes.as_flattened_mut();
        let offset = class * rows * width * size_of::<f32>();
        self.kernels.gpu.read(&self.slopes, offset, bytemuck::cast_slice_mut(&mut numbers[..rows * width]))?;
        if width == 1 {
            // From the end, so that no gradient is overwritten before it has moved.
            (0..rows).rev().for_each(|row| (numbers[2 * row], numbers[2 * row + 1]) = (numbers[row], 1.0));
        }
        Ok(slopes.into())
    }

    fn largest_slopes(&mut self, class: usize) -> Result<[u32; 2]> {
        let larger = |most: [u32; 2], part: Sums| [most[0].max(part.gradient as u32), most[1].max(part.hessian as u32)];
        Ok(self.totals(class, None)?.into_iter().fold([0; 2], larger))
    }

    fn start_tree(&mut self, class: usize, scale: Scale, is_chosen: &[u8]) -> Result<(Sums, u32)> {
        self.class = class;
        self.rows.start_tree(scale, is_chosen)?;
        self.kernels.gpu.write(&mut self.search.is_chosen, is_chosen)?;
        Ok((self.totals(class, Some(scale))?.into_iter().sum(), self.drawn))
    }

    fn expand(&mut self, wave: &Wave) -> Result<Vec<Outcome>> {
        let slots = self.pace.slots(self.setup.leaves);
        assert!(
            wave.expansions.len() <= self.pace.spare + 1
                && wave.expansions.iter().all(|leaf| (leaf.new_slot as usize) < slots)
        );
        // SAFETY: the wave keeps to the pace, and its leaves' rows are as earlier waves counted them.
        unsafe {
            let tasks = self.rows.build(wave, &self.slopes, self.class * self.setup.data.rows)?;
            self.search.run(&self.setup, &self.rows, wave, &tasks)
        }
    }

    fn percentiles(&mut self, shape: &Shape) -> Result<Vec<f64>> {
        self.walk(&self.sets[..1], 0, shape, &vec![0.0; shape.ranges.len()], Action::NoteLeaf)?;
        let marks = self.rows.bag.as_ref().map(|_| &self.sampling.marks);
        // SAFETY: the leaves are the shape's, which was grown on the marked rows.
        unsafe {
            self.objective.percentiles(
                &self.kernels,
                &self.setup.objective,
                shape,
                [&self.sets[0].scores, &self.rows.order],
                marks,
            )
        }
    }

    fn add_tree(&mut self, first_set: usize, class: usize, shape: &Shape, values: &[f64]) -> Result<()> {
        self.walk(&self.sets[first_set..], class, shape, values, Action::AddToScore)
    }

    fn pace(&self) -> Pace {
        self.pace
    }

    fn suits(&self, setup: &Setup) -> bool {
        // These chose the kernels and the buffers' sizes.
        let fixed = |Setup { leaves, rules, sampling, .. }: &Setup| {
            (*leaves, rules.is_plain(), rules.max_categories, std::mem::discriminant(sampling))
        };
        let [habits, own_habits] = [setup, &self.setup].map(|setup| bytemuck::cast_slice::<_, u8>(&setup.habits));
        fixed(setup) == fixed(&self.setup) && habits == own_habits
    }

    fn revise(&mut self, setup: &Setup, keeps_bag: bool) -> Result<()> {
        if !keeps_bag && !matches!(setup.sampling, Sampling::All) {
            self.sampling = DeviceSampling::new(self.kernels.gpu, setup)?;
            (self.rows.bag, self.drawn) = (None, setup.data.rows as u32);
        }
        self.setup = setup.clone();
        Ok(())
    }
}
