//! `smelta train`.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Instant;

use indicatif::ProgressBar;
use smelta::Result;
use smelta::boost::internal::{self, Config, EarlyStopping};
use smelta::boost::{Evaluation, Importance, Model, Trainer};

use super::check_output;
use super::log::Log;
use super::settings::Settings;
use crate::{Failure, interrupt};

struct Run<'a> {
    config: &'a Config,
    log: Log,
    trainer: Trainer,
    /// The rounds of the model that is continued.
    base_rounds: usize,
    rounds: usize,
    stopping: Option<EarlyStopping>,
    bar: Option<ProgressBar>,
    /// The metrics' lines for the last round that was measured, and for each that may still be the best.
    last: Vec<String>,
    history: VecDeque<(usize, Vec<String>)>,
}

enum End {
    Complete,
    NoSplit,
    Early,
    Interrupted,
}

pub fn run(settings: &Settings) -> Result<(), Failure> {
    let (Settings { config, log, .. }, start) = (settings, Instant::now());
    let inputs = config.valid.iter().chain([&config.data, &config.config]).map(|path| path.0.as_str());
    check_output("output_model", Path::new(&config.output_model.0), inputs)?;
    if config.save_binary {
        log.warn("save_binary has no effect, since LightGBM's binary datasets aren't supported");
    }
    if !config.convert_model_language.is_empty() {
        log.warn("convert_model_language has no effect, since models aren't converted to code");
    }
    let mut run = Run::new(settings)?;
    log.info(&format!("Finished loading data in {:.3} seconds", start.elapsed().as_secs_f64()));
    if config.resume {
        run.resume()?;
    }

    interrupt::defer();
    run.bar = log.bar(config.num_iterations as usize).map(|bar| bar.with_position(run.rounds as u64));
    let end = run.train();
    if let Some(bar) = run.bar.take() {
        bar.finish_and_clear();
        run.last.iter().filter(|_| !matches!(end, Ok(End::Early))).for_each(|line| log.info(line));
    }
    run.finish(end, start)
}

impl<'a> Run<'a> {
    fn new(Settings { config, params, log, .. }: &'a Settings) -> Result<Self> {
        let base = Some(&config.input_model.0).filter(|path| !path.is_empty()).map(Model::load).transpose()?;
        let load = |path: &str, reference| {
            log.during(|notices| internal::load_whole(Path::new(path), params, reference, base.as_ref(), notices))
        };
        let data = load(&config.data.0, None)?;
        log.info(&format!("{}: {} rows, {} features", config.data.0, data.rows(), data.columns()));
        let validation: Vec<_> = config.valid.iter().map(|path| load(&path.0, Some(&data))).collect::<Result<_>>()?;
        let mut trainer = Trainer::new(params, &data, &validation.iter().collect::<Vec<_>>())?;
        log.during(|notices| *notices = internal::take_notices(&mut trainer));

        let is_measured = !validation.is_empty() && !trainer.evaluate(1)?.is_empty();
        if config.early_stopping_round > 0 && !is_measured {
            log.warn("early_stopping_round has no effect without valid and a metric");
        }
        Ok(Self {
            config,
            log: *log,
            trainer,
            base_rounds: base.map_or(0, |base| base.rounds()),
            rounds: 0,
            stopping: EarlyStopping::new(config).filter(|_| is_measured),
            bar: None,
            last: Vec::new(),
            history: VecDeque::new(),
        })
    }

    fn resume(&mut self) -> Result<()> {
        let Some(path) = internal::latest_snapshot(&self.config.output_model.0) else {
            self.log.info("There is no snapshot to resume, so training starts at the first round");
            return Ok(());
        };
        let snapshot = Model::load(&path)?;
        internal::check_snapshot(&path, &snapshot, &self.trainer.model())?;
        let about = |cause: smelta::Error| smelta::Error::new(cause.kind(), format!("{}: {cause}", path.display()));
        while self.rounds < self.config.num_iterations as usize && self.trainer.replay(&snapshot).map_err(about)? {
            self.rounds += 1;
            if self.measure(false)? {
                break;
            }
        }
        self.log.info(&format!("Resumed {} after {} rounds", path.display(), self.rounds));
        Ok(())
    }

    fn train(&mut self) -> Result<End> {
        let start = Instant::now();
        while self.rounds < self.config.num_iterations as usize {
            if self.stopping.as_ref().is_some_and(EarlyStopping::is_due) {
                break;
            } else if interrupt::has_come() {
                return Ok(End::Interrupted);
            } else if !self.trainer.step()? {
                return Ok(End::NoSplit);
            }
            self.rounds += 1;
            let is_last = self.rounds == self.config.num_iterations as usize;
            let is_shown =
                self.rounds.is_multiple_of(self.config.metric_freq as usize) || is_last && self.bar.is_some();
            let has_stopped = self.measure(is_shown && self.log.is_telling())?;
            match &self.bar {
                Some(bar) => bar.inc(1),
                None => {
                    self.last.iter().filter(|_| is_shown).for_each(|line| self.log.info(line));
                    let elapsed = start.elapsed().as_secs_f64();
                    self.log.info(&format!("{elapsed:.6} seconds elapsed, finished iteration {}", self.rounds));
                }
            }
            if self.config.snapshot_freq > 0
                && self.rounds.is_multiple_of(self.config.snapshot_freq as usize)
                && !has_stopped
            {
                self.save(&internal::snapshot_path(&self.config.output_model.0, self.rounds), self.rounds)?;
            }
        }
        Ok(if self.stopping.as_ref().is_some_and(EarlyStopping::is_due) { End::Early } else { End::Complete })
    }

    /// Measures this round, if anything needs that, and says whether to stop early.
    fn measure(&mut self, is_shown: bool) -> Result<bool> {
        if !is_shown && self.stopping.is_none() {
            return Ok(false);
        }
        let first = usize::from(!(is_shown && self.config.is_provide_training_metric));
        let sets: Vec<_> =
            (first..=self.config.valid.len()).map(|set| self.trainer.evaluate(set)).collect::<Result<_>>()?;
        let name = |set| if set == 0 { "training".into() } else { format!("valid_{set}") };
        let line = |set, each: &Evaluation| {
            format!("Iteration:{}, {} {} : {}", self.rounds, name(set), each.metric, brief(each.value))
        };
        self.last = (first..).zip(&sets).flat_map(|(set, all)| all.iter().map(move |each| line(set, each))).collect();
        if let (Some(bar), Some(all)) = (&self.bar, sets.get(1 - first).or(sets.first())) {
            let figures: Vec<_> = all.iter().map(|each| format!("{} {}", each.metric, brief(each.value))).collect();
            bar.set_message(format!("{} {}", name(usize::from(!self.config.valid.is_empty())), figures.join(", ")));
        }

        let Some(stopping) = &mut self.stopping else { return Ok(false) };
        // Of a metric at several depths, LightGBM's command watches only the deepest.
        let family = |each: &Evaluation| each.metric.split('@').next().map(String::from);
        let deepest = |all: &Vec<Evaluation>| {
            all.chunk_by(|one, next| family(one) == family(next)).filter_map(<[_]>::last).cloned().collect()
        };
        let has_stopped = stopping.note(self.rounds, &sets[1 - first..].iter().map(deepest).collect::<Vec<_>>())?;
        self.history.truncate(self.config.early_stopping_round as usize);
        self.history.push_front((self.rounds, self.last.clone()));
        Ok(has_stopped)
    }

    fn save(&self, path: &Path, rounds: usize) -> Result<()> {
        let measure = if self.config.saved_feature_importance_type == 1 { Importance::Gain } else { Importance::Split };
        internal::save_text(path, &self.trainer.model().slice(..self.base_rounds + rounds).to_text_with(measure))
    }

    fn finish(&self, end: Result<End>, start: Instant) -> Result<(), Failure> {
        let (log, output) = (self.log, &self.config.output_model.0);
        let mut rounds = self.trainer.model().rounds() - self.base_rounds;
        match end {
            Ok(End::Complete) => {}
            Ok(End::NoSplit) => log.warn(&format!(
                "Stopped training in round {}, since no split meets the limits, such as min_data_in_leaf={}",
                self.rounds + 1,
                self.config.min_data_in_leaf
            )),
            Ok(End::Early) => {
                rounds = self.stopping.as_ref().and_then(EarlyStopping::best_rounds).unwrap_or(rounds);
                log.info(&format!("Early stopping at iteration {}, the best iteration round is {rounds}", self.rounds));
                let best = self.history.iter().filter(|(round, _)| *round == rounds);
                best.flat_map(|(_, lines)| lines).for_each(|line| log.info(line));
            }
            Ok(End::Interrupted) if rounds == 0 => return Err(Failure::Interrupted),
            Ok(End::Interrupted) => {
                self.save(Path::new(output), rounds)?;
                if !internal::is_stream(Path::new(output)) {
                    self.save(&internal::snapshot_path(output, rounds), rounds)?;
                }
                log.warn(&format!(
                    "Interrupted. {output} has the {rounds} rounds so far, and resume=true goes on from them"
                ));
                return Err(Failure::Interrupted);
            }
            Err(cause) => {
                let path = internal::snapshot_path(output, rounds);
                if rounds > 0 && !internal::is_stream(Path::new(output)) && self.save(&path, rounds).is_ok() {
                    log.warn(&format!("{} has the {rounds} rounds before the error", path.display()));
                }
                return Err(cause.into());
            }
        }
        self.save(Path::new(output), rounds)?;
        let (seconds, device) = (start.elapsed().as_secs_f64(), self.trainer.device());
        log.info(&format!("Finished training {rounds} rounds on {device} in {seconds:.3} seconds, and saved {output}"));
        Ok(())
    }
}

/// Six digits, as LightGBM prints them.
fn brief(value: f64) -> String {
    internal::number(format!("{value:.5e}").parse().unwrap_or(value))
}
