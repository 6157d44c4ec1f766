//! A device without float64, which divides the rows and builds the histograms for the host's learner.

use std::sync::Arc;

use smelta_core::{Backend, Buffer, Result};
use smelta_gpu::Gpu;

use super::kernels::{Kernels, download, upload};
use super::rows::{DeviceRows, Task};
use crate::cpu::Rows;
use crate::exact::{Scale, Slope, Sums};
use crate::learner::{Expansion, Pace, Wave};
use crate::setup::Setup;

pub(crate) struct IntegerRows {
    rows: DeviceRows,
    slopes: Buffer,
    pace: Pace,
}

impl IntegerRows {
    pub fn new(gpu: &'static Gpu, setup: &Setup) -> Result<Self> {
        let slopes = setup.data.rows * size_of::<Slope>();
        let pace =
            super::fit_pace(gpu, setup, |pace| DeviceRows::bytes(setup, gpu, pace.spare + 1).saturating_add(slopes))?;
        let kernels = Arc::new(Kernels::new(gpu, DeviceRows::drafts(setup, gpu.info(), false))?);
        Ok(Self { rows: DeviceRows::new(kernels, setup, pace.spare + 1)?, slopes: gpu.pool().allocate(slopes)?, pace })
    }
}

impl Rows for IntegerRows {
    fn start(&mut self, slopes: &[Slope], bag: Option<&[u32]>, scale: Scale, is_chosen: &[u8]) -> Result<()> {
        let gpu = self.rows.kernels.gpu;
        gpu.write(&mut self.slopes, bytemuck::cast_slice(slopes))?;
        self.rows.bag = None;
        self.rows.bag = bag.map(|bag| upload(gpu, bag)).transpose()?;
        self.rows.start_tree(scale, is_chosen)
    }

    fn build(&mut self, _: &[Slope], wave: &Wave, histograms: &mut [&mut [Sums]]) -> Result<Vec<u32>> {
        assert!(wave.expansions.len() <= self.pace.spare + 1);
        let gpu = self.rows.kernels.gpu;
        let expansions =
            wave.expansions.iter().zip(0..).map(|(&leaf, new_slot)| Expansion { new_slot, ..leaf }).collect();
        // SAFETY: the slopes are one class's, and there is a slot for each leaf of a wave.
        let tasks =
            unsafe { self.rows.build(&Wave { expansions, sets: wave.sets.clone(), ..*wave }, &self.slopes, 0)? };
        for (nth, histogram) in
            histograms.iter_mut().enumerate().filter(|(nth, _)| wave.expansions[*nth].is_searched != 0)
        {
            gpu.read(&self.rows.histograms, nth * size_of_val(*histogram), bytemuck::cast_slice_mut(histogram))?;
        }
        Ok(download::<Task>(gpu, &tasks, wave.expansions.len())?.iter().map(|task| task.counts[0]).collect())
    }

    fn order(&self) -> Option<&[u32]> {
        None
    }

    fn pace(&self) -> Pace {
        self.pace
    }
}
