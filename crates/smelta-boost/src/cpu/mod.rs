//! The learner on the host. It also does the float64 steps for a device that has only the rows.

mod copies;
mod histogram;
mod loose;
mod partition;
mod portion;
mod rows;
mod search;
mod spread;
mod walk;

use std::borrow::Cow;
use std::sync::Arc;

use smelta_core::Result;
use smelta_cpu::{Shared, Simd};

pub(crate) use self::rows::HostRows;
use self::search::Histograms;
pub(crate) use self::spread::SpreadRows;
use crate::data::Binned;
use crate::data::cells::Cells;
use crate::exact::{Scale, Slope, Sums};
use crate::host::{ROWS, Slab};
use crate::learner::{Learner, Outcome, Pace, Shape, Wave};
use crate::random::Random;
use crate::sampling::Sampling;
use crate::setup::Setup;

/// The steps of growth that take only integers.
pub(crate) trait Rows: Send {
    /// Puts the rows of the `bag`, or all, in one leaf.
    fn start(&mut self, slopes: &[Slope], bag: Option<&[u32]>, scale: Scale, is_chosen: &[u8]) -> Result<()>;

    /// Divides each leaf's rows, and gives the number on the left. If it is searched, this fills its entry of
    /// `histograms` for its smaller child, apart from sparse features' zero bins and features that weren't chosen.
    fn build(&mut self, slopes: &[Slope], wave: &Wave, histograms: &mut [&mut [Sums]]) -> Result<Vec<u32>>;

    /// The rows, leaf by leaf, if the host has them.
    fn order(&self) -> Option<&[u32]>;

    /// A leaf's range in that order, from its range among all ranks' rows.
    fn own_range(&self, range: [u32; 2]) -> [u32; 2] {
        range
    }

    fn pace(&self) -> Pace;
}

struct Set {
    cells: Arc<Cells>,
    scores: Slab<f64>,
}

/// The rows that are drawn, and those that aren't.
struct Bag {
    rows: Vec<u32>,
    others: Vec<u32>,
    /// The rows that all ranks have drawn.
    in_all: u32,
}

pub(crate) struct HostLearner {
    setup: Setup,
    rows: Box<dyn Rows>,
    sets: Vec<Set>,
    slopes: Slab<Slope>,
    /// That of the tree in hand.
    class: usize,
    bag: Option<Bag>,
    generators: Vec<Random>,
    histograms: Histograms,
}

impl HostLearner {
    pub fn new(setup: &Setup, rows: Box<dyn Rows>) -> Result<Self> {
        Ok(Self {
            slopes: setup.host.slab(setup.data.rows.saturating_mul(setup.objective.classes))?,
            generators: setup.sampling.generators(setup.share().all_rows),
            histograms: Histograms::default(),
            setup: setup.clone(),
            sets: Vec::new(),
            class: 0,
            bag: None,
            rows,
        })
    }

    fn slopes_of(&self, class: usize) -> &[Slope] {
        &self.slopes[class * self.setup.data.rows..][..self.setup.data.rows]
    }

    /// The drawn rows, with each leaf's in its range.
    fn order(&self, shape: &Shape) -> Cow<'_, [u32]> {
        if let Some(order) = self.rows.order() {
            return order.into();
        }
        let mut ends: Vec<_> = shape.ranges.iter().map(|range| range[0] as usize).collect();
        let (rows, count) =
            self.bag.as_ref().map_or((None, self.setup.data.rows), |bag| (Some(&bag.rows[..]), bag.rows.len()));
        let mut order = vec![0; count];
        walk::leaves(&self.setup.data.schema.layout, &self.sets[0].cells, shape, rows, 0..count, &mut |row, leaf| {
            order[ends[leaf]] = row as u32;
            ends[leaf] += 1;
        });
        order.into()
    }
}

impl Learner for HostLearner {
    fn add_set(&mut self, rows: &Binned, initial: &[f64]) -> Result<()> {
        let host = self.setup.host;
        let mut scores = host.slab(rows.rows.saturating_mul(self.setup.objective.classes))?;
        if initial.is_empty() {
            scores.fill(0.0)
        } else {
            scores.copy_from_slice(initial)
        }
        self.sets.push(Set { cells: rows.to_host(host)?, scores });
        Ok(())
    }

    fn scores(&self, set: usize) -> Result<Vec<f64>> {
        Ok(self.sets[set].scores.to_vec())
    }

    fn start_round(&mut self, round: u32, own: Option<&[Slope]>, draw: Option<u32>) -> Result<()> {
        let Setup { host, data, objective, sampling, .. } = &self.setup;
        match own {
            Some(slopes) => self.slopes.copy_from_slice(slopes),
            None => objective.slopes(*host, round, &self.sets[0].scores, &mut self.slopes),
        }
        let Some(draw) = draw else { return Ok(()) };
        let mut is_in = vec![0; data.rows];
        match sampling {
            Sampling::Bagging(bagging) => bagging.mark(*host, draw, &objective.targets, &mut is_in),
            Sampling::Goss(goss) => {
                goss.mark(*host, self.setup.share(), &mut self.generators, &mut self.slopes, &mut is_in)?
            }
            Sampling::All => unreachable!("it never draws"),
        }
        let [others, rows] = [0, 1].map(|wanted| {
            // Without a branch, which the draws would defeat.
            let count = is_in.iter().filter(|&&mark| mark == wanted).count();
            let (mut rows, mut end) = (vec![0; count + 1], 0);
            for (row, &mark) in (0..).zip(&is_in) {
                rows[end] = row;
                end += usize::from(mark == wanted);
            }
            rows.truncate(count);
            rows
        });
        let mut in_all = [rows.len() as u64];
        self.setup.share().ranks.sum("drawing rows", &mut in_all)?;
        self.bag = Some(Bag { rows, others, in_all: in_all[0] as u32 });
        Ok(())
    }

    fn drawn(&self) -> u32 {
        self.bag.as_ref().map_or(self.setup.share().all_rows as u32, |bag| bag.in_all)
    }

    fn slopes(&self, class: usize) -> Result<Cow<'_, [Slope]>> {
        Ok(self.slopes_of(class).into())
    }

    fn largest_slopes(&mut self, class: usize) -> Result<[u32; 2]> {
        let (slopes, simd) = (self.slopes_of(class), Simd::best());
        let larger = |one: [u32; 2], other: [u32; 2]| [one[0].max(other[0]), one[1].max(other[1])];
        let pieces = self.setup.host.map(slopes.len(), 4 * ROWS, &|rows| {
            simd.vectorize(
                #[inline(always)]
                || slopes[rows].iter().map(|slope| slope.map(|value| value.abs().to_bits())).fold([0; 2], larger),
            )
        });
        let own = pieces.into_iter().fold([0; 2], larger).map(u64::from);
        let all = self.setup.share().ranks.each("starting a tree", own)?;
        Ok(all.into_iter().map(|bits| bits.map(|bits| bits as u32)).fold([0; 2], larger))
    }

    fn start_tree(&mut self, class: usize, scale: Scale, is_chosen: &[u8]) -> Result<(Sums, u32)> {
        let (slopes, quantise) =
            (&self.slopes[class * self.setup.data.rows..][..self.setup.data.rows], scale.quantiser());
        let bag = self.bag.as_ref().map(|bag| &bag.rows[..]);
        let rows = bag.map_or(slopes.len(), <[u32]>::len);
        let sums = self.setup.host.map(rows, ROWS, &|range| -> Sums {
            match bag {
                Some(bag) => bag[range].iter().map(|&row| quantise(slopes[row as usize])).sum(),
                None => slopes[range].iter().map(|&slope| quantise(slope)).sum(),
            }
        });
        self.rows.start(slopes, bag, scale, is_chosen)?;
        let searched = portion::own_features(&self.setup.data.schema.layout, &self.setup.share().ranks, is_chosen);
        (self.class, self.histograms.is_chosen) = (class, searched);
        let mut sums = [sums.into_iter().sum::<Sums>()];
        self.setup.share().ranks.sum("starting a tree", bytemuck::cast_slice_mut(&mut sums))?;
        Ok((sums[0], self.drawn()))
    }

    fn expand(&mut self, wave: &Wave) -> Result<Vec<Outcome>> {
        let slopes = &self.slopes[self.class * self.setup.data.rows..][..self.setup.data.rows];
        let left_rows = self.rows.build(slopes, wave, &mut self.histograms.new_slots(&self.setup, wave)?)?;
        let mut outcomes = self.histograms.search(&self.setup, wave, &left_rows);
        portion::pool_splits(&self.setup.share().ranks, wave, &mut outcomes).map(|()| outcomes)
    }

    fn percentiles(&mut self, shape: &Shape) -> Result<Vec<f64>> {
        let (objective, order, scores) = (&*self.setup.objective, self.order(shape), &self.sets[0].scores[..]);
        let percentile = objective.percentile.expect("the objective has one");
        Ok(self.setup.host.map(shape.ranges.len(), 1, &|leaf| {
            let [start, end] = shape.ranges[leaf.start];
            let residual = |&row: &u32| (f64::from(objective.targets.labels[row as usize]) - scores[row as usize], row);
            let mut residuals: Vec<_> = order[start as usize..end as usize].iter().map(residual).collect();
            percentile.of(&mut residuals, &objective.relative_weights)
        }))
    }

    fn add_tree(&mut self, first_set: usize, class: usize, shape: &Shape, values: &[f64]) -> Result<()> {
        let (team, layout) = (self.setup.host.team, &self.setup.data.schema.layout);
        for (nth, Set { cells, scores }) in self.sets.iter_mut().enumerate().skip(first_set) {
            let scores = Shared::from(scores[class * cells.rows..][..cells.rows].as_mut_ptr());
            // SAFETY: it is called for rows of this set, and just once for each.
            let add = |row: usize, value: f64| unsafe { *scores.at(row) += value };
            let mut unplaced = None;
            if let Some(order) = self.rows.order().filter(|_| nth == 0 && !shape.ranges.is_empty()) {
                let ranges: Vec<_> = shape.ranges.iter().map(|&range| self.rows.own_range(range)).collect();
                team.pieces(values.len(), (ROWS * values.len()).div_ceil(order.len()), &|leaves| {
                    for (&[start, end], &value) in ranges[leaves.clone()].iter().zip(&values[leaves]) {
                        order[start as usize..end as usize].iter().for_each(|&row| add(row as usize, value));
                    }
                });
                unplaced = Some(self.bag.as_ref().map_or(&[][..], |bag| &bag.others));
            }
            team.pieces(unplaced.map_or(cells.rows, <[u32]>::len), ROWS / 4, &|range| {
                walk::leaves(layout, cells, shape, unplaced, range, &mut |row, leaf| add(row, values[leaf]));
            });
        }
        Ok(())
    }

    fn pace(&self) -> Pace {
        self.rows.pace()
    }

    fn suits(&self, setup: &Setup) -> bool {
        setup.host.team.size() == self.setup.host.team.size()
    }

    fn revise(&mut self, setup: &Setup, keeps_bag: bool) -> Result<()> {
        if !keeps_bag {
            (self.bag, self.generators) = (None, setup.sampling.generators(setup.share().all_rows));
        }
        self.setup = setup.clone();
        Ok(())
    }
}
