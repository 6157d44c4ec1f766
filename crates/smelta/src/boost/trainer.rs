//! Training, a round at a time or to the end.

use smelta_boost::Booster;
use smelta_boost::params::Config;
use smelta_core::{Result, bail};

use super::internal::Notice;
use super::placement::{Placement, gpu, host};
use super::{Dataset, Evaluation, Model, Output, Params, transposed};
use crate::Device;

/// A model in training. Its datasets are numbered from 0, the training set.
pub struct Trainer {
    booster: Booster,
    placement: Placement,
    sets: Vec<Dataset>,
    pub(super) notices: Vec<Notice>,
}

fn start(config: &Config, sets: &[Dataset], device: &Device) -> Result<Booster> {
    let (data, host) = (&sets[0], host(config.num_threads)?);
    let base = data.base.as_ref().map(|model| &*model.trees);
    let mut booster = Booster::new(host, gpu(device)?, config, (&data.bins, &data.targets), &data.names, base)?;
    sets[1..].iter().try_for_each(|set| booster.add_validation(&set.bins, &set.targets))?;
    Ok(booster)
}

impl Trainer {
    /// Checks the parameters against the data, and prepares the device. Each validation set is
    /// [like](Dataset::like) `data`, and [continues](Dataset::continuing) the same model, if that does.
    pub fn new(params: &Params, data: &Dataset, validation: &[&Dataset]) -> Result<Self> {
        let (config, mut notices) = params.read()?;
        let base = |set: &Dataset| set.base.as_ref().map(Model::to_text);
        if let Some(nth) = validation.iter().position(|set| base(set) != base(data)) {
            bail!(InvalidArgument, "boost: validation set {nth} doesn't continue the same model as the training set");
        }
        let sets: Vec<_> = [data].iter().chain(validation).map(|&set| set.clone()).collect();
        let home = Some(&data.device).filter(|&device| *device != Device::cpu());
        let mut placement = Placement::new(&config, data.bins.entries(), home, &mut notices)?;
        let booster = placement.attempt(&mut notices, |device| start(&config, &sets, device))?;
        Ok(Self { booster, placement, sets, notices })
    }

    /// Where it trains.
    pub fn device(&self) -> &Device {
        &self.placement.device
    }

    /// Adds a round, and says whether any tree in it could split. If none could, the model stays as it was, unless
    /// it was empty.
    pub fn step(&mut self) -> Result<bool> {
        self.booster.step(None)
    }

    /// The same under `objective=custom`, with the derivatives of the loss by each raw score of the training set.
    pub fn step_with(&mut self, gradients: &[f32], hessians: &[f32]) -> Result<bool> {
        let [gradients, hessians] = [gradients, hessians].map(|values| transposed(values, self.sets[0].rows()));
        self.booster.step(Some([&gradients, &hessians]))
    }

    /// What the model so far gives for a dataset's rows, with their initial scores. It can't give leaves.
    pub fn scores(&self, set: usize, output: Output) -> Result<Vec<f64>> {
        if output == Output::Leaf {
            bail!(InvalidArgument, "boost: a trainer keeps no leaves: use the model's predict_as");
        }
        let (model, mut scores) = (self.booster.model(), self.booster.scores(set)?);
        if model.classes > 1 {
            scores = transposed(&scores, model.classes).into_owned();
        }
        if output == Output::Value {
            scores.chunks_mut(model.classes).for_each(|row| model.link.apply(row));
        }
        Ok(scores)
    }

    /// Each of the parameter `metric` on a dataset.
    pub fn evaluate(&self, set: usize) -> Result<Vec<Evaluation>> {
        self.booster.evaluate(set)
    }

    /// The trees so far.
    pub fn model(&self) -> Model {
        Model { trees: self.booster.model().clone(), threads: self.booster.config().num_threads }
    }
}

impl std::fmt::Debug for Trainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Trainer").field("device", self.device()).field("model", &self.model()).finish_non_exhaustive()
    }
}

/// Trains for `num_iterations` rounds, or until no tree can split.
///
/// With `early_stopping_round`, it stops once a metric on a validation set hasn't improved for so many, and gives the
/// model as it was at that metric's best. If none stops it, that is the first metric's best.
pub fn train(params: &Params, data: &Dataset, validation: &[&Dataset]) -> Result<Model> {
    let mut trainer = Trainer::new(params, data, validation)?;
    let config = trainer.booster.config().clone();
    let patience = usize::try_from(config.early_stopping_round).ok().filter(|&rounds| rounds > 0);
    // For each metric on each set, its best value, with higher being better, and the rounds that gave it.
    let mut records: Vec<(f64, usize)> = Vec::new();
    for _ in 0..config.num_iterations {
        if !trainer.step()? {
            break;
        }
        let Some(patience) = patience else { continue };
        let mut watched = Vec::new();
        for set in 1..=validation.len() {
            let all = trainer.evaluate(set)?;
            watched.extend(all.into_iter().take(if config.first_metric_only { 1 } else { usize::MAX }));
        }
        if watched.is_empty() {
            bail!(InvalidArgument, "boost: early_stopping_round needs a validation set and a metric");
        }
        let rounds = trainer.booster.model().rounds();
        records.resize(watched.len(), (f64::NEG_INFINITY, rounds));
        for (record, evaluation) in records.iter_mut().zip(watched) {
            let value = if evaluation.higher_is_better { evaluation.value } else { -evaluation.value };
            if value > record.0 + config.early_stopping_min_delta {
                *record = (value, rounds);
            } else if rounds - record.1 >= patience {
                return Ok(trainer.model().slice(..record.1));
            }
        }
    }
    Ok(trainer.model().slice(..records.first().map_or(usize::MAX, |record| record.1)))
}
