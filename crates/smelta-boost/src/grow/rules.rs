//! What a split gains, and what a leaf outputs. `gpu/gain.cl` has the same, step for step.

use bytemuck::{Pod, Zeroable};

use crate::data::Schema;
use crate::exact::{EPSILON, Sums, sign, to_float};
use crate::learner::Child;
use crate::model::Missing;
use crate::params::Config;

/// The limits and penalties of a tree's splits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// What one unit of the gradients' sums is, and of the hessians'.
    pub units: [f64; 2],
    pub l1: f64,
    pub l2: f64,
    /// This and the next are 0 if they are off.
    pub max_step: f64,
    pub smoothing: f64,
    pub min_gain: f64,

    pub min_hessian: f64,
    pub category_l2: f64,
    pub category_smoothing: f64,
    pub min_rows: i32,
    pub min_group: i32,
    pub max_categories: u32,
    pub is_monotone: u32,
}

/// How one feature is searched.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Habit {
    /// What its gains are multiplied by.
    pub factor: f64,
    pub method: u32,
    pub monotone: i32,
    /// Whether the scan upward takes the rows below as those that aren't above.
    pub counts_from_above: u32,
    /// Its number among the categorical features.
    pub ordinal: u32,
}

/// The values of [`Habit::method`].
pub mod method {
    /// Thresholds from the top down, with missing values on the left.
    pub const DOWN: u32 = 0;
    /// The same, for a feature whose only split is between numbers and NaN.
    pub const ONLY_NAN: u32 = 1;
    /// Down, and then up with the last bin on the right.
    pub const AROUND_NAN: u32 = 2;
    /// Down, and then up with the zero bin on the right.
    pub const AROUND_ZERO: u32 = 3;
    /// Each category against the rest.
    pub const ONE_CATEGORY: u32 = 4;
    /// The categories at either end of their order by output.
    pub const SORTED_CATEGORIES: u32 = 5;
}

impl Habit {
    pub fn of_each(schema: &Schema, config: &Config) -> Vec<Self> {
        let mut categorical = 0;
        let habits = schema.mappers.iter().map(|mapper| {
            let method = match mapper.missing {
                _ if mapper.is_categorical() && mapper.bins <= config.max_cat_to_onehot as u32 => method::ONE_CATEGORY,
                _ if mapper.is_categorical() => method::SORTED_CATEGORIES,
                Missing::None => method::DOWN,
                Missing::Zero => method::AROUND_ZERO,
                Missing::Nan if mapper.bins == 2 => method::ONLY_NAN,
                Missing::Nan => method::AROUND_NAN,
            };
            let ordinal = categorical;
            categorical += u32::from(mapper.is_categorical());
            Self {
                factor: *config.feature_contri.get(mapper.column).unwrap_or(&1.0),
                monotone: *config.monotone_constraints.get(mapper.column).unwrap_or(&0),
                counts_from_above: (method == method::AROUND_NAN && mapper.omits_first_bin).into(),
                method,
                ordinal,
            }
        });
        habits.collect()
    }
}

/// A leaf under search, on one feature.
#[derive(Clone, Copy)]
pub struct Search {
    pub rules: Rules,
    pub leaf: Child,
    pub rows: i32,
    pub habit: Habit,
    /// What the children's scores must pass together.
    pub bar: f64,
    rows_per_hessian: f64,
    l2: f64,
}

impl Rules {
    pub fn new(config: &Config) -> Self {
        Self {
            units: [0.0; 2],
            l1: config.lambda_l1,
            l2: config.lambda_l2,
            max_step: config.max_delta_step.max(0.0),
            smoothing: if config.path_smooth > EPSILON { config.path_smooth } else { 0.0 },
            min_gain: config.min_gain_to_split,

            min_hessian: config.min_sum_hessian_in_leaf,
            category_l2: config.cat_l2,
            category_smoothing: config.cat_smooth,
            min_rows: config.min_data_in_leaf,
            min_group: config.min_data_per_group,
            max_categories: config.max_cat_threshold as u32,
            is_monotone: (!config.monotone_constraints.is_empty()).into(),
        }
    }

    /// The sum of the gradients, less what L1 takes.
    #[inline(always)]
    pub fn gradient(&self, sums: Sums) -> f64 {
        let gradient = to_float(sums.gradient) * self.units[0];
        gradient - limited(gradient, -self.l1, self.l1)
    }

    #[inline(always)]
    pub fn hessian(&self, sums: Sums) -> f64 {
        to_float(sums.hessian) * self.units[1]
    }

    /// `curvature` is the hessians' sum with L2.
    #[inline(always)]
    pub fn step(&self, gradient: f64, curvature: f64) -> f64 {
        let step = -gradient / curvature;
        if self.max_step > 0.0 && step.abs() > self.max_step { sign(step) * self.max_step } else { step }
    }

    #[inline(always)]
    fn smoothed(&self, step: f64, rows: i32, parent: f64) -> f64 {
        if self.smoothing == 0.0 {
            return step;
        }
        let weight = f64::from(rows) / self.smoothing;
        step * weight / (weight + 1.0) + parent / (weight + 1.0)
    }

    /// Whether nothing but L1 and L2 alters a leaf's output.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.max_step == 0.0 && self.smoothing == 0.0 && self.is_monotone == 0
    }
}

/// NaN gives `least`.
#[inline(always)]
fn limited(x: f64, least: f64, most: f64) -> f64 {
    let raised = if x > least { x } else { least };
    if raised < most { raised } else { most }
}

#[inline(always)]
fn score_at(gradient: f64, curvature: f64, output: f64) -> f64 {
    -(2.0 * gradient * output + curvature * output * output)
}

impl Search {
    pub fn new(&rules: &Rules, &leaf: &Child, rows: u32, &habit: &Habit) -> Self {
        let (gradient, hessian) = (rules.gradient(leaf.sums), rules.hessian(leaf.sums) + 2.0 * EPSILON);
        let (rows, curvature) = (rows as i32, hessian + rules.l2);
        let score = match rules.max_step > 0.0 || rules.smoothing > 0.0 {
            false => gradient * gradient / curvature,
            true if rules.smoothing > 0.0 && habit.method >= method::ONE_CATEGORY => {
                score_at(gradient, curvature, leaf.output)
            }
            true => score_at(gradient, curvature, rules.smoothed(rules.step(gradient, curvature), rows, leaf.output)),
        };
        let l2 = if habit.method == method::SORTED_CATEGORIES { rules.l2 + rules.category_l2 } else { rules.l2 };
        Self { rules, leaf, rows, habit, bar: score + rules.min_gain, rows_per_hessian: f64::from(rows) / hessian, l2 }
    }

    /// The same leaf, on another feature.
    #[inline(always)]
    pub fn turn_to(&mut self, habit: &Habit) -> &Self {
        if habit.method == self.habit.method {
            self.habit = *habit;
        } else {
            *self = Self::new(&self.rules, &self.leaf, self.rows as u32, habit);
        }
        self
    }

    /// Histograms hold no counts, so a bin's rows are taken from its share of the hessians.
    #[inline(always)]
    pub fn rows_in(&self, bin: Sums) -> i32 {
        // SAFETY: it is within the range of an i32.
        unsafe { limited(self.rules.hessian(bin) * self.rows_per_hessian + 0.5, 0.0, 2e9).to_int_unchecked() }
    }

    #[inline(always)]
    pub fn curvature(&self, side: Sums) -> f64 {
        self.rules.hessian(side) + EPSILON + self.l2
    }

    /// Whether a child would be large enough.
    #[inline(always)]
    pub fn allows(&self, side: Sums, rows: i32) -> bool {
        (rows >= self.rules.min_rows)
            & (self.rules.hessian(side) + EPSILON >= self.rules.min_hessian)
            & (side.gradient | side.hessian != 0)
    }

    pub fn output(&self, side: Sums, rows: i32) -> f64 {
        let step = self.rules.step(self.rules.gradient(side), self.curvature(side));
        let (output, [least, most]) = (self.rules.smoothed(step, rows, self.leaf.output), self.leaf.bounds);
        if output < least {
            least
        } else if output > most {
            most
        } else {
            output
        }
    }

    /// The children's scores together, or −∞ if the split isn't allowed.
    pub fn score(&self, left: Sums, left_rows: i32) -> f64 {
        if self.rules.is_plain() {
            return self.plain_score(left, left_rows);
        }
        let sides = [(left, left_rows), (self.leaf.sums - left, self.rows.wrapping_sub(left_rows))];
        if !sides.iter().all(|&(side, rows)| self.allows(side, rows)) {
            return f64::NEG_INFINITY;
        }
        let [(first, first_curvature), (second, second_curvature)] =
            sides.map(|(side, _)| (self.rules.gradient(side), self.curvature(side)));
        let [first_output, second_output] = sides.map(|(side, rows)| self.output(side, rows));
        if f64::from(self.habit.monotone) * (first_output - second_output) > 0.0 {
            return f64::NEG_INFINITY;
        }
        score_at(first, first_curvature, first_output) + score_at(second, second_curvature, second_output)
    }

    /// The same under [plain](Rules::is_plain) rules, with no branch.
    #[inline(always)]
    pub fn plain_score(&self, left: Sums, left_rows: i32) -> f64 {
        let right = self.leaf.sums - left;
        let (first, second) = (self.rules.gradient(left), self.rules.gradient(right));
        let score = first * first / self.curvature(left) + second * second / self.curvature(right);
        if self.allows(left, left_rows) & self.allows(right, self.rows.wrapping_sub(left_rows)) {
            score
        } else {
            f64::NEG_INFINITY
        }
    }

    /// What a split with that score gains, after the feature's penalties.
    pub fn gain(&self, score: f64) -> f64 {
        let gain = (score - self.bar) * self.habit.factor;
        if self.habit.monotone != 0 { gain * self.leaf.monotone_factor } else { gain }
    }
}
