//! Every parameter that LightGBM knows, with its aliases, and what Smelta does with it.

use smelta_core::{Result, bail};

use super::value::Range::{self, *};
use super::value::{ColumnList, Text, Value};

/// What a parameter bears on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The bins, so it is fixed once a dataset is made.
    Bins,
    /// The trees, so a model file records it.
    Trees,
    /// Only how and where the work is done.
    Run,
    /// How a file is read.
    Files,
    /// Only the command: its task, its files and what it tells.
    Command,
    /// Nothing: it tunes LightGBM's own speed, or a feature that another parameter would have to turn on.
    Idle,
    /// What Smelta lacks, so it is refused where it would have an effect.
    Unsupported,
}

/// A row of the table.
pub(super) struct Parameter {
    pub name: &'static str,
    pub aliases: &'static str,
    pub role: Role,
    pub default: &'static str,
    #[cfg(test)]
    pub range: Range,
}

macro_rules! parameters {
    ($($role:ident { $($name:ident: $type:ty = $default:literal, $range:expr, $aliases:literal;)+ })+) => {
        /// The parameters that are supported, checked and under their main names.
        #[derive(Clone, Debug)]
        #[allow(missing_docs)]
        pub struct Config {
            $($(pub $name: $type,)+)+
            /// The main names of those that were given.
            pub(super) given: Vec<&'static str>,
            /// Those that `categorical_feature` has, if it goes by name.
            pub(super) categorical_names: Vec<String>,
            /// The features that are categorical for being text.
            pub(super) text_features: Vec<i32>,
        }

        pub(super) const SUPPORTED: &[Parameter] = &[$($(
            Parameter { name: stringify!($name), aliases: $aliases, role: Role::$role, default: $default, #[cfg(test)] range: $range },
        )+)+];

        impl Config {
            /// `find` gives the key and the text that were given for a main name.
            pub(super) fn read<'a>(find: &dyn Fn(&str) -> Option<(&'a str, &'a str)>) -> Result<Self> {
                Ok(Self {
                    $($($name: read(find(stringify!($name)).unwrap_or(("", $default)), $range)?,)+)+
                    given: SUPPORTED.iter().map(|each| each.name).filter(|name| find(name).is_some()).collect(),
                    categorical_names: Vec::new(),
                    text_features: Vec::new(),
                })
            }

            /// The values, in the order of [`SUPPORTED`].
            pub(super) fn texts(&self) -> Vec<String> {
                vec![$($(self.$name.text(),)+)+]
            }
        }
    };
}

fn read<T: Value>((key, text): (&str, &str), range: Range) -> Result<T> {
    // Any 32 bits are a seed.
    let seed = text.parse::<u32>().ok().filter(|_| key.ends_with("seed") || key == "random_state");
    let Some(value) = T::parse(&seed.map_or(text.into(), |seed| seed.cast_signed().to_string())) else {
        bail!(InvalidArgument, "boost: {key} must be {}, not {text:?}", T::KIND)
    };
    if let Some(number) = value.numbers().into_iter().find(|&number| !range.has(number)) {
        bail!(InvalidArgument, "boost: {key} must be {range}, not {number}");
    }
    Ok(value)
}

parameters! {
    Trees {
        boosting: String = "gbdt", Any, "boost boosting_type";
        objective: String = "regression", Any, "app loss application objective_type";
        metric: Vec<String> = "", Any, "metrics metric_types";
        data_sample_strategy: String = "bagging", Any, "";
        num_iterations: i32 = "100", AtLeast(0.0), "n_iter nrounds max_iter num_tree num_round num_trees num_rounds n_estimators num_iteration num_boost_round";
        learning_rate: f64 = "0.1", Above(0.0), "eta shrinkage_rate";
        num_leaves: i32 = "31", Between(2.0, 131_072.0), "max_leaf num_leaf max_leaves max_leaf_nodes";
        seed: i32 = "0", Any, "random_seed random_state";
        max_depth: i32 = "-1", Any, "";
        min_data_in_leaf: i32 = "20", AtLeast(0.0), "min_data min_samples_leaf min_child_samples min_data_per_leaf";
        min_sum_hessian_in_leaf: f64 = "1e-3", AtLeast(0.0), "min_hessian min_sum_hessian min_child_weight min_sum_hessian_per_leaf";
        bagging_fraction: f64 = "1", Share, "bagging sub_row subsample";
        pos_bagging_fraction: f64 = "1", Share, "pos_bagging pos_sub_row pos_subsample";
        neg_bagging_fraction: f64 = "1", Share, "neg_bagging neg_sub_row neg_subsample";
        bagging_freq: i32 = "0", Any, "subsample_freq";
        bagging_seed: i32 = "3", Any, "bagging_fraction_seed";
        feature_fraction: f64 = "1", Share, "sub_feature colsample_bytree";
        feature_fraction_bynode: f64 = "1", Share, "colsample_bynode sub_feature_bynode";
        feature_fraction_seed: i32 = "2", Any, "";
        early_stopping_round: i32 = "0", Any, "early_stopping n_iter_no_change early_stopping_rounds";
        early_stopping_min_delta: f64 = "0", AtLeast(0.0), "";
        first_metric_only: bool = "false", Any, "";
        max_delta_step: f64 = "0", Any, "max_leaf_output max_tree_output";
        lambda_l1: f64 = "0", AtLeast(0.0), "reg_alpha l1_regularization";
        lambda_l2: f64 = "0", AtLeast(0.0), "lambda reg_lambda l2_regularization";
        min_gain_to_split: f64 = "0", AtLeast(0.0), "min_split_gain";
        top_rate: f64 = "0.2", Between(0.0, 1.0), "";
        other_rate: f64 = "0.1", Between(0.0, 1.0), "";
        min_data_per_group: i32 = "100", AtLeast(1.0), "";
        max_cat_threshold: i32 = "32", AtLeast(1.0), "";
        cat_l2: f64 = "10", AtLeast(0.0), "";
        cat_smooth: f64 = "10", AtLeast(0.0), "";
        max_cat_to_onehot: i32 = "4", AtLeast(1.0), "";
        monotone_constraints: Vec<i32> = "", Between(-1.0, 1.0), "mc monotonic_cst monotone_constraint";
        monotone_penalty: f64 = "0", AtLeast(0.0), "mc_penalty ms_penalty monotone_splits_penalty";
        feature_contri: Vec<f64> = "", AtLeast(0.0), "fc fp feature_contrib feature_penalty";
        path_smooth: f64 = "0", AtLeast(0.0), "";
        interaction_constraints: Vec<Vec<i32>> = "", AtLeast(0.0), "";
        objective_seed: i32 = "5", Any, "";
        num_class: i32 = "1", Between(1.0, 1e6), "num_classes";
        is_unbalance: bool = "false", Any, "unbalance unbalanced_sets";
        scale_pos_weight: f64 = "1", Above(0.0), "";
        sigmoid: f64 = "1", Above(0.0), "";
        boost_from_average: bool = "true", Any, "";
        reg_sqrt: bool = "false", Any, "";
        alpha: f64 = "0.9", Above(0.0), "";
        fair_c: f64 = "1", Above(0.0), "";
        poisson_max_delta_step: f64 = "0.7", Above(0.0), "";
        tweedie_variance_power: f64 = "1.5", Between(1.0, 2.0), "";
        lambdarank_truncation_level: i32 = "30", AtLeast(1.0), "";
        lambdarank_norm: bool = "true", Any, "";
        label_gain: Vec<f64> = "", Any, "";
        eval_at: Vec<i32> = "1,2,3,4,5", AtLeast(1.0), "map_at ndcg_at map_eval_at ndcg_eval_at";
        multi_error_top_k: i32 = "1", AtLeast(1.0), "";
        auc_mu_weights: Vec<f64> = "", Any, "";
    }
    Bins {
        max_bin: i32 = "255", AtLeast(2.0), "max_bins";
        max_bin_by_feature: Vec<i32> = "", AtLeast(2.0), "";
        min_data_in_bin: i32 = "3", AtLeast(1.0), "";
        bin_construct_sample_cnt: i32 = "200000", AtLeast(1.0), "subsample_for_bin";
        data_random_seed: i32 = "1", Any, "data_seed";
        use_missing: bool = "true", Any, "";
        zero_as_missing: bool = "false", Any, "";
        feature_pre_filter: bool = "true", Any, "";
        categorical_feature: Vec<i32> = "", AtLeast(0.0), "cat_column cat_feature categorical_column categorical_features";
    }
    Run {
        enable_bundle: bool = "true", Any, "bundle is_enable_bundle";
        is_enable_sparse: bool = "true", Any, "sparse is_sparse enable_sparse";
        device_type: String = "auto", Any, "device";
        gpu_platform_id: i32 = "-1", AtLeast(-1.0), "";
        gpu_device_id: i32 = "-1", AtLeast(-1.0), "";
        num_threads: i32 = "0", Any, "n_jobs nthread nthreads num_thread";
        verbosity: i32 = "1", Any, "verbose";
        // Training passes over it, and prediction refuses it.
        pred_early_stop: bool = "false", Any, "";
    }
    Idle {
        // On one machine, LightGBM's learners are all the same.
        deterministic: bool = "false", Any, "";
        force_col_wise: bool = "false", Any, "";
        force_row_wise: bool = "false", Any, "";
        gpu_use_dp: bool = "false", Any, "";
        precise_float_parser: bool = "false", Any, "";
        two_round: bool = "false", Any, "two_round_loading use_two_round_loading";
        pre_partition: bool = "false", Any, "is_pre_partition";
        tree_learner: String = "serial", Any, "tree tree_type tree_learner_type";
        top_k: i32 = "20", AtLeast(1.0), "topk";
        histogram_pool_size: f64 = "-1", Any, "hist_pool_size";
        num_gpu: i32 = "1", AtLeast(1.0), "";
        drop_seed: i32 = "4", Any, "";
        drop_rate: f64 = "0.1", Between(0.0, 1.0), "rate_drop";
        max_drop: i32 = "50", Any, "";
        skip_drop: f64 = "0.5", Between(0.0, 1.0), "";
        uniform_drop: bool = "false", Any, "";
        xgboost_dart_mode: bool = "false", Any, "";
        extra_seed: i32 = "6", Any, "";
        linear_lambda: f64 = "0", AtLeast(0.0), "";
        cegb_tradeoff: f64 = "1", AtLeast(0.0), "";
        num_grad_quant_bins: i32 = "4", Any, "";
        quant_train_renew_leaf: bool = "false", Any, "";
        stochastic_rounding: bool = "true", Any, "";
        lambdarank_position_bias_regularization: f64 = "0", AtLeast(0.0), "";
        refit_decay_rate: f64 = "0.9", Between(0.0, 1.0), "";
        convert_model: Text = "gbdt_prediction.cpp", Any, "convert_model_file";
        pred_early_stop_freq: i32 = "10", Any, "";
        pred_early_stop_margin: f64 = "10", Any, "";
    }
    Files {
        header: bool = "false", Any, "has_header";
        label_column: ColumnList = "", AtLeast(0.0), "label";
        weight_column: ColumnList = "", AtLeast(0.0), "weight";
        group_column: ColumnList = "", AtLeast(0.0), "group query group_id query_id query_column";
        ignore_column: ColumnList = "", AtLeast(0.0), "blacklist ignore_feature";
        predict_disable_shape_check: bool = "false", Any, "";
        // LightGBM lacks these.
        encoding: String = "utf-8", Any, "";
        delimiter: String = "auto", Any, "";
        decimal_mark: String = "auto", Any, "";
        missing_values: Vec<String> = "", Any, "";
        skip_lines: i32 = "0", AtLeast(0.0), "";
    }
    Command {
        config: Text = "", Any, "config_file";
        task: String = "train", Any, "task_type";
        data: Text = "", Any, "train train_data data_filename train_data_file";
        valid: Vec<Text> = "", Any, "test test_data valid_data test_data_file valid_data_file valid_filenames";
        input_model: Text = "", Any, "model_in model_input";
        output_model: Text = "LightGBM_model.txt", Any, "model_out model_output";
        output_result: Text = "LightGBM_predict_result.txt", Any, "name_pred pred_name predict_name predict_result prediction_name prediction_result";
        metric_freq: i32 = "1", AtLeast(1.0), "output_freq";
        is_provide_training_metric: bool = "false", Any, "train_metric training_metric is_training_metric";
        saved_feature_importance_type: i32 = "0", Between(0.0, 1.0), "";
        snapshot_freq: i32 = "-1", Any, "save_period";
        resume: bool = "false", Any, "";
        predict_raw_score: bool = "false", Any, "raw_score predict_rawscore is_predict_raw_score";
        predict_leaf_index: bool = "false", Any, "leaf_index is_predict_leaf_index";
        predict_contrib: bool = "false", Any, "contrib is_predict_contrib";
        start_iteration_predict: i32 = "0", Any, "";
        num_iteration_predict: i32 = "-1", Any, "";
        // These change no result on one machine.
        save_binary: bool = "false", Any, "is_save_binary is_save_binary_file";
        convert_model_language: String = "", Any, "";
        local_listen_port: i32 = "12400", Any, "port local_port";
        machine_list_filename: Text = "", Any, "mlist machine_list machine_list_file";
        time_out: i32 = "120", Any, "";
    }
}

/// A parameter's name, aliases and default, and whether another value would have an effect beside the other parameters.
type Unsupported = (&'static str, &'static str, &'static str, fn(&Config) -> bool);

pub(super) const UNSUPPORTED: &[Unsupported] = &[
    ("bagging_by_query", "", "false", |config| {
        let shares = [config.bagging_fraction, config.pos_bagging_fraction, config.neg_bagging_fraction];
        config.bagging_freq > 0 && shares != [1.0; 3]
    }),
    ("cegb_penalty_feature_coupled", "", "0", |_| true),
    ("cegb_penalty_feature_lazy", "", "0", |_| true),
    ("cegb_penalty_split", "", "0", |_| true),
    ("extra_trees", "extra_tree", "false", |_| true),
    ("forcedbins_filename", "", "", |_| true),
    ("forcedsplits_filename", "fs forced_splits forced_splits_file forced_splits_filename", "", |_| true),
    ("gpu_device_id_list", "", "", |config| config.device_type.starts_with("cuda")),
    ("linear_tree", "linear_trees", "false", |_| true),
    ("machines", "nodes workers", "", |config| config.tree_learner != "serial"),
    ("monotone_constraints_method", "mc_method monotone_constraining_method", "basic", |config| {
        config.monotone_constraints.iter().any(|&direction| direction != 0)
    }),
    ("num_machines", "num_machine", "1", |config| config.tree_learner != "serial"),
    ("parser_config_file", "", "", |_| true),
    ("use_quantized_grad", "", "false", |_| true),
];
