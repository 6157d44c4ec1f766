//! Rounds of boosting.

use std::sync::Arc;

use smelta_core::{Backend, Result, bail};
use smelta_gpu::Gpu;

use crate::Host;
use crate::cpu::{HostLearner, HostRows};
use crate::data::{Binned, Targets};
use crate::exact::{EPSILON, Scale, Slope};
use crate::gpu::{DeviceLearner, IntegerRows};
use crate::grow::{Features, Plan, Rules, grow};
use crate::learner::{Learner, Shape};
use crate::metric::{Evaluation, Metrics};
use crate::model::{Columns, Leaf, Model, Tree};
use crate::objective::Loss;
use crate::params::Config;
use crate::setup::Setup;

/// A model in training.
pub struct Booster {
    setup: Setup,
    config: Config,
    learner: Box<dyn Learner>,
    features: Features,
    metrics: Metrics,
    /// Those of the training set, and then of each validation set.
    targets: Vec<Targets>,
    model: Arc<Model>,
    /// The rounds started here, those of them that split, and those that drew rows.
    round: u32,
    full_rounds: u32,
    draws: u32,
    /// Whether a round has failed halfway, which leaves the scores in doubt.
    is_broken: bool,
}

impl Booster {
    /// Prepares to train on a GPU, or else on the host. The initial scores must hold those of any `base` model.
    pub fn new(
        host: Host,
        gpu: Option<&'static Gpu>,
        config: &Config,
        (data, targets): (&Binned, &Targets),
        columns: &Columns,
        base: Option<&Model>,
    ) -> Result<Self> {
        let schema = &*data.schema;
        schema.check_suits(config)?;
        let setup = Setup::new(host, config, data, targets)?;
        let objective = &setup.objective;
        let (features, metrics) = (Features::new(schema, config)?, Metrics::new(config)?);
        let trees = base.map(|base| base.trees_to_continue(objective.classes, schema.columns)).transpose()?;
        let model = Model {
            trees: trees.unwrap_or_default(),
            classes: objective.classes,
            objective: objective.summary(),
            link: objective.link(),
            columns: columns.clone(),
            summaries: Arc::new(schema.mappers.iter().map(|mapper| (mapper.column, mapper.summary())).collect()),
            monotone: config.monotone_constraints.clone(),
            parameters: config.record(&schema.config),
        };

        let learner: Box<dyn Learner> = match gpu.filter(|_| !schema.mappers.is_empty()) {
            Some(gpu) if gpu.info().float64 => Box::new(DeviceLearner::new(gpu, &setup)?),
            Some(gpu) => Box::new(HostLearner::new(&setup, Box::new(IntegerRows::new(gpu, &setup)?))?),
            None => Box::new(HostLearner::new(&setup, Box::new(HostRows::new(&setup)?))?),
        };
        let (config, model) = (config.clone(), Arc::new(model));
        let mut this = Self {
            setup,
            config,
            learner,
            features,
            metrics,
            targets: Vec::new(),
            model,
            round: 0,
            full_rounds: 0,
            draws: 0,
            is_broken: false,
        };
        this.add_set(data, targets)?;
        Ok(this)
    }

    /// Adds a validation set, which was binned like the training set, before the first round.
    pub fn add_validation(&mut self, data: &Binned, targets: &Targets) -> Result<()> {
        if !Arc::ptr_eq(&data.schema, &self.setup.data.schema) {
            bail!(InvalidArgument, "boost: a validation set must be binned with the training set as its reference");
        }
        if self.round > 0 {
            bail!(InvalidArgument, "boost: validation sets must be added before the first round");
        }
        self.metrics.check(targets)?;
        self.add_set(data, targets)
    }

    fn add_set(&mut self, data: &Binned, targets: &Targets) -> Result<()> {
        let (scores, classes) = (&targets.initial_scores, self.model.classes);
        if !scores.is_empty() && scores.len() != data.rows * classes {
            let (each, rows) = (scores.len() / data.rows, data.rows);
            bail!(Shape, "boost: each of {rows} rows has {each} initial scores, and num_class is {classes}");
        }
        self.learner.add_set(data, scores)?;
        self.targets.push(targets.clone());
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
        self.targets.len()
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
            self.metrics.check(&self.targets[0])?;
        }
        Ok(self.metrics.evaluate(self.setup.host, &self.targets[set], &scores, self.model.link))
    }

    /// Adds a round of trees, and says whether any of them split. A round that doesn't is kept only if it is the first.
    /// `own` are the gradients and the hessians of a custom objective, laid out as the scores are.
    pub fn step(&mut self, own: Option<[&[f32]; 2]>) -> Result<bool> {
        if self.is_broken {
            bail!(InvalidArgument, "boost: an earlier round failed, so training can't go on");
        }
        let slopes = self.own_slopes(own)?;
        self.is_broken = true;
        let has_split = self.run_round(slopes.as_deref())?;
        self.is_broken = false;
        Ok(has_split)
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
        let has_start = is_first && self.targets[0].initial_scores.is_empty();
        let starts = if has_start { objective.starting_scores() } else { vec![0.0; objective.classes] };
        // Otherwise only a tree that can't split gets its start.
        let starts_early = self.config.boost_from_average;
        let is_due = |start: f64| start.abs() > EPSILON;
        for (class, &start) in starts.iter().enumerate().filter(|&(_, &start)| starts_early && is_due(start)) {
            self.learner.add_tree(class, &Shape::default(), &[start])?;
        }
        let draw = self.setup.sampling.is_due(self.full_rounds).then_some(self.draws);
        self.learner.start_round(self.round, slopes, draw)?;
        (self.round, self.draws) = (self.round + 1, self.draws + u32::from(draw.is_some()));

        let mut trees = Vec::new();
        for (class, start) in starts.into_iter().map(|start| if is_due(start) { start } else { 0.0 }).enumerate() {
            trees.push(match self.grow(class)? {
                Some(mut tree) if starts_early && is_due(start) => {
                    tree.shift(start);
                    tree
                }
                Some(tree) => tree,
                None => {
                    if !starts_early && is_due(start) {
                        self.learner.add_tree(class, &Shape::default(), &[start])?;
                    }
                    Tree::of_leaf(Leaf { value: start, weight: 0.0, rows: self.setup.data.rows as u32 })
                }
            });
        }
        let has_split = trees.iter().any(|tree| !tree.forks.is_empty());
        self.full_rounds += u32::from(has_split);
        if has_split || is_first {
            Arc::make_mut(&mut self.model).trees.extend(trees.into_iter().map(Arc::new));
        }
        Ok(has_split)
    }

    /// Grows a class's tree and adds it to the scores, unless it has no split.
    fn grow(&mut self, class: usize) -> Result<Option<Tree>> {
        let Setup { data, objective, habits, rules, leaves, .. } = &self.setup;
        if !objective.is_learnable[class] || habits.is_empty() {
            return Ok(None);
        }
        let largest = self.learner.largest_slopes(class)?;
        if largest.iter().any(|&bits| !f32::from_bits(bits).is_finite()) {
            bail!(
                Overflow,
                "boost: a gradient of round {} isn't a finite float32: lower learning_rate, set max_delta_step, or scale the labels or weights",
                self.round
            );
        }
        let scale = Scale::new(largest, data.rows);
        let (sums, rows) = self.learner.start_tree(class, scale, &self.features.draw_for_tree())?;
        let plan = Plan {
            schema: &data.schema,
            habits,
            rules: Rules { units: scale.units(), ..*rules },
            leaves: *leaves,
            max_depth: if self.config.max_depth > 0 { self.config.max_depth as u32 } else { u32::MAX },
            monotone_penalty: self.config.monotone_penalty,
            is_refitted: objective.percentile.is_some(),
        };
        let (mut tree, shape) = grow(&plan, &mut self.features, &mut *self.learner, sums, rows)?;
        if tree.forks.is_empty() {
            return Ok(None);
        }
        if objective.percentile.is_some() {
            let percentiles = self.learner.percentiles(&shape)?;
            tree.leaves.iter_mut().zip(percentiles).for_each(|(leaf, value)| leaf.value = value);
        }
        tree.shrink(self.config.learning_rate);
        self.learner.add_tree(class, &shape, &tree.leaves.iter().map(|leaf| leaf.value).collect::<Vec<_>>())?;
        Ok(Some(tree))
    }
}
