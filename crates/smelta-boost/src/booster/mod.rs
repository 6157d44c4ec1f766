//! Rounds of boosting.

mod limits;
mod replay;
mod revise;

use std::sync::Arc;

use smelta_core::{Backend, Result, bail};
use smelta_gpu::Gpu;

use crate::cpu::{HostLearner, HostRows, Rows, SpreadRows};
use crate::data::{Binned, Schema, Targets};
use crate::exact::{EPSILON, Scale, Slope};
use crate::gpu::{DeviceLearner, IntegerRows};
use crate::grow::{Features, grow};
use crate::learner::{Learner, Shape};
use crate::metric::{Evaluation, Metrics};
use crate::model::{Columns, Leaf, Model, Tree};
use crate::objective::Loss;
use crate::params::Config;
use crate::setup::Setup;
use crate::{Host, Ranks, fingerprint};

/// A model in training.
pub struct Booster {
    setup: Setup,
    gpu: Option<&'static Gpu>,
    config: Config,
    learner: Box<dyn Learner>,
    features: Features,
    metrics: Metrics,
    /// The training set, and then each validation set.
    sets: Vec<(Binned, Targets)>,
    model: Arc<Model>,
    /// The trees of the model that is continued, which the initial scores hold.
    base_trees: usize,
    progress: Progress,
    /// Whether a round has failed halfway, which leaves the scores in doubt.
    is_broken: bool,
}

/// What the draws of later rounds depend on.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The rounds started here, those of them that split, and those that drew rows.
    round: u32,
    full_rounds: u32,
    draws: u32,
    /// Whether the learner has the rows of the last draw.
    has_bag: bool,
}

fn learner(gpu: Option<&'static Gpu>, setup: &Setup) -> Result<Box<dyn Learner>> {
    let (gpu, is_spread) = (gpu.filter(|_| !setup.habits.is_empty()), setup.share().ranks.are_several());
    let rows: Option<Box<dyn Rows>> = match gpu {
        _ if setup.data.rows == 0 => None,
        Some(gpu) if gpu.info().float64 && !is_spread => return Ok(Box::new(DeviceLearner::new(gpu, setup)?)),
        Some(gpu) => Some(Box::new(IntegerRows::new(gpu, setup)?)),
        None => Some(Box::new(HostRows::new(setup)?)),
    };
    let rows = match rows {
        Some(rows) if !is_spread => rows,
        rows => Box::new(SpreadRows::new(setup, rows, gpu.is_some())?),
    };
    Ok(Box::new(HostLearner::new(setup, rows)?))
}

/// Refuses ranks that wouldn't grow the same trees.
fn check_alike(ranks: &Ranks, config: &Config, schema: &Schema, columns: &Columns, base: Option<&Model>) -> Result<()> {
    ranks.agree("preparing to train", || {
        let (coded, lists) = (columns.vocabulary.coded_columns(), columns.vocabulary.lists_json());
        let facts = [
            ("the columns' names", columns.names().collect::<Vec<_>>().join(" ")),
            ("the categories", format!("{lists} in the columns {:?}", coded.unwrap_or_default())),
            (
                "the model to continue",
                base.map_or("none".into(), |base| format!("one with the digest {:x}", base.digest())),
            ),
            ("the bins, which they must find together", format!("the digest {:x}", schema.fingerprint())),
        ];
        config.record(&schema.config).into_iter().chain(facts.map(|(name, value)| (name.into(), value))).collect()
    })
}

impl Model {
    fn digest(&self) -> u64 {
        fingerprint(self.trees.iter().map(|tree| fingerprint(tree.to_text(0))).collect::<Vec<_>>())
    }
}

fn has_split(trees: &[Arc<Tree>]) -> bool {
    trees.iter().any(|tree| !tree.forks.is_empty())
}

impl Booster {
    /// Prepares to train on a GPU, or else on the host. The initial scores must hold those of any `base` model.
    pub fn new(
        host: Host,
        gpu: Option<&'static Gpu>,
        ranks: &Ranks,
        config: &Config,
        (data, targets): (&Binned, &Targets),
        columns: &Columns,
        base: Option<&Model>,
    ) -> Result<Self> {
        let schema = &*data.schema;
        schema.check_suits(config)?;
        check_alike(ranks, config, schema, columns, base)?;
        let targets = &targets.shared_among(ranks)?;
        let setup = Setup::new(host, config, data, targets)?;
        let objective = &setup.objective;
        let (features, metrics) = (Features::new(schema, config)?, Metrics::new(config)?);
        let trees = base.map(|base| base.trees_to_continue(objective.classes, schema.columns)).transpose()?;
        let model = Model {
            trees: trees.unwrap_or_default(),
            classes: objective.classes,
            objective: objective.summary(),
            link: objective.link(),
            is_averaged: false,
            columns: columns.clone(),
            summaries: Arc::new(schema.mappers.iter().map(|mapper| (mapper.column, mapper.summary())).collect()),
            monotone: config.monotone_constraints.clone(),
            parameters: config.record(&schema.config),
            parser: base.map(|base| base.parser.clone()).unwrap_or_default(),
        };

        let mut this = Self {
            learner: learner(gpu, &setup)?,
            config: config.clone(),
            sets: Vec::new(),
            base_trees: model.trees.len(),
            model: Arc::new(model),
            progress: Progress::default(),
            is_broken: false,
            setup,
            gpu,
            features,
            metrics,
        };
        this.add_set(data, targets)?;
        Ok(this)
    }

    fn add_set(&mut self, data: &Binned, targets: &Targets) -> Result<()> {
        let (scores, classes) = (&targets.initial_scores, self.model.classes);
        if !scores.is_empty() && scores.len() != data.rows * classes {
            let (each, rows) = (scores.len() / data.rows, data.rows);
            bail!(Shape, "boost: each of {rows} rows has {each} initial scores, and num_class is {classes}");
        }
        self.learner.add_set(data, scores)?;
        self.sets.push((data.clone(), targets.clone()));
        Ok(())
    }

    /// The trees so far.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// Its parameters.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The training set and the validation sets.
    pub fn sets(&self) -> usize {
        self.sets.len()
    }

    /// A dataset's scores: all the rows' for one class, then all for the next. Set 0 is the training set.
    pub fn scores(&self, set: usize) -> Result<Vec<f64>> {
        if set >= self.sets() {
            bail!(Index, "boost: there is no dataset {set}, among {}", self.sets());
        }
        self.learner.scores(set)
    }

    /// Each metric on a dataset.
    pub fn evaluate(&self, set: usize) -> Result<Vec<Evaluation>> {
        if self.metrics.is_empty() {
            return Ok(Vec::new());
        }
        let scores = self.scores(set)?;
        if set == 0 {
            self.metrics.check(&self.sets[0].1)?;
        }
        self.metrics.evaluate(self.setup.host, &self.sets[set].1, &scores, self.model.link)
    }

    /// Adds a round of trees, and says whether any of them split. A round that doesn't is kept only if it is the first.
    /// `own` are the gradients and the hessians of a custom objective, laid out as the scores are.
    pub fn step(&mut self, own: Option<[&[f32]; 2]>) -> Result<bool> {
        let slopes = self.own_slopes(own)?;
        self.guarded(|this| this.run_round(slopes.as_deref()))
    }

    fn check_intact(&self) -> Result<()> {
        if self.is_broken {
            bail!(InvalidArgument, "boost: an earlier round failed, so training can't go on");
        }
        Ok(())
    }

    /// Does work that must not be left half done.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check_intact()?;
        self.is_broken = true;
        work(self).inspect(|_| self.is_broken = false)
    }

    /// The sample of rows that the learner must make for the next round, if any. It may be the last one again.
    fn next_draw(&mut self) -> Option<u32> {
        let (sampling, progress) = (&self.setup.sampling, &mut self.progress);
        let is_due = sampling.is_due(progress.full_rounds);
        if sampling.takes_all(progress.full_rounds) || (progress.has_bag && !is_due) {
            return None;
        }
        (progress.draws, progress.has_bag) = (progress.draws + u32::from(is_due || progress.draws == 0), true);
        Some(progress.draws - 1)
    }

    fn own_slopes(&self, own: Option<[&[f32]; 2]>) -> Result<Option<Vec<Slope>>> {
        let (rows, classes) = (self.setup.data.rows, self.model.classes);
        match (own, self.setup.objective.loss) {
            (None, Loss::Custom) => {
                bail!(InvalidArgument, "boost: objective=custom needs each round's gradients and hessians")
            }
            (None, _) => Ok(None),
            (Some(both @ [gradients, hessians]), Loss::Custom) => {
                for (values, what) in both.into_iter().zip(["gradient", "hessian"]) {
                    if values.len() != rows * classes {
                        bail!(Shape, "boost: there are {} {what}s for {rows} rows of {classes} scores", values.len());
                    }
                    if let Some(nth) = values.iter().position(|value| !value.is_finite()) {
                        bail!(InvalidArgument, "boost: the {what} of row {} is {}", nth % rows, values[nth]);
                    }
                }
                Ok(Some(gradients.iter().zip(hessians).map(|(&gradient, &hessian)| [gradient, hessian]).collect()))
            }
            (Some(_), loss) => {
                bail!(InvalidArgument, "boost: gradients were given, and the objective is {}, not custom", loss.name())
            }
        }
    }

    fn run_round(&mut self, slopes: Option<&[Slope]>) -> Result<bool> {
        let objective = self.setup.objective.clone();
        let is_first = self.model.trees.is_empty();
        let has_start = is_first && !self.setup.share().has_initial_scores;
        let starts = if has_start { objective.starting_scores()? } else { vec![0.0; objective.classes] };
        // Otherwise only a tree that can't split gets its start.
        let starts_early = self.config.boost_from_average;
        let is_due = |start: f64| start.abs() > EPSILON;
        for (class, &start) in starts.iter().enumerate().filter(|&(_, &start)| starts_early && is_due(start)) {
            self.learner.add_tree(0, class, &Shape::default(), &[start])?;
        }
        let draw = self.next_draw();
        self.learner.start_round(self.progress.round, slopes, draw)?;
        self.progress.round += 1;

        let mut trees = Vec::new();
        for (class, start) in starts.into_iter().map(|start| if is_due(start) { start } else { 0.0 }).enumerate() {
            trees.push(Arc::new(match self.grow(class)? {
                Some(mut tree) if starts_early && is_due(start) => {
                    tree.shift(start);
                    tree
                }
                Some(tree) => tree,
                None => {
                    if !starts_early && is_due(start) {
                        self.learner.add_tree(0, class, &Shape::default(), &[start])?;
                    }
                    Tree::of_leaf(Leaf { value: start, weight: 0.0, rows: self.setup.share().all_rows as u32 })
                }
            }));
        }
        let has_split = has_split(&trees);
        self.progress.full_rounds += u32::from(has_split);
        if has_split || is_first {
            Arc::make_mut(&mut self.model).trees.extend(trees);
        }
        Ok(has_split)
    }

    /// Grows a class's tree and adds it to the scores, unless it has no split.
    fn grow(&mut self, class: usize) -> Result<Option<Tree>> {
        let objective = &self.setup.objective;
        if !self.setup.can_grow(class) {
            return Ok(None);
        }
        let largest = self.learner.largest_slopes(class)?;
        if largest.iter().any(|&bits| !f32::from_bits(bits).is_finite()) {
            bail!(
                Overflow,
                "boost: a gradient of round {} isn't a finite float32: lower learning_rate, set max_delta_step, or scale the labels or weights",
                self.progress.round
            );
        }
        let scale = Scale::new(largest, self.setup.share().all_rows);
        // Later gradients may be small for the good reason that their rows have been learnt.
        if self.progress.round == 1 {
            self.check_range(class, scale, largest.map(f32::from_bits))?;
        }
        let (sums, rows) = self.learner.start_tree(class, scale, &self.features.draw_for_tree())?;
        let mut plan = self.setup.plan();
        plan.rules.units = scale.units();
        let (mut tree, shape) = grow(&plan, &mut self.features, &mut *self.learner, sums, rows)?;
        if tree.forks.is_empty() {
            return Ok(None);
        }
        self.check_category_sets(&tree)?;
        if objective.percentile.is_some() {
            let percentiles = self.learner.percentiles(&shape)?;
            tree.leaves.iter_mut().zip(percentiles).for_each(|(leaf, value)| leaf.value = value);
        }
        tree.shrink(self.config.learning_rate);
        self.learner.add_tree(0, class, &shape, &tree.leaves.iter().map(|leaf| leaf.value).collect::<Vec<_>>())?;
        Ok(Some(tree))
    }
}
