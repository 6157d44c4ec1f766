//! What every back end is told of a training run.

use std::sync::Arc;

use smelta_core::Result;

use crate::Host;
use crate::data::{Binned, Targets};
use crate::grow::{Habit, Rules};
use crate::objective::Objective;
use crate::params::Config;
use crate::sampling::Sampling;

#[derive(Clone)]
pub(crate) struct Setup {
    pub host: Host,
    pub data: Binned,
    pub objective: Arc<Objective>,
    pub habits: Arc<[Habit]>,
    pub sampling: Sampling,
    pub rules: Rules,
    /// The most that a tree can have.
    pub leaves: usize,
}

impl Setup {
    pub fn new(host: Host, config: &Config, data: &Binned, targets: &Targets) -> Result<Self> {
        let objective = Arc::new(Objective::new(config, targets)?);
        let by_depth = if (1..18).contains(&config.max_depth) { 1 << config.max_depth } else { usize::MAX };
        Ok(Self {
            host,
            data: data.clone(),
            habits: Habit::of_each(&data.schema, config).into(),
            sampling: Sampling::new(config, objective.loss),
            rules: Rules::new(config),
            leaves: (config.num_leaves as usize).min(data.rows).min(by_depth).max(2),
            objective,
        })
    }
}
