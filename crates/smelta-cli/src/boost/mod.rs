//! LightGBM's command line: `smelta train`, `smelta predict` and `smelta config=FILE`.

mod log;
mod predict;
mod settings;
mod train;

use std::path::Path;

use clap::Args;
use smelta::boost::internal::is_stream;
use smelta_core::bail;

use self::settings::Settings;
use crate::Failure;

pub const TRAIN_HELP: &str = "\
Examples:
  smelta train data=houses.csv header=true label_column=name:price
  smelta train data=train.csv valid=test.csv objective=binary metric=auc early_stopping_round=20
  smelta config=train.conf num_leaves=63

The keys are LightGBM's, with their aliases. These are the usual ones:
  data=FILE               CSV, TSV, LibSVM or .npy, or gzip of one. Columns of text are categories
  valid=FILE,...          data to measure the metrics on
  config=FILE             more keys, a `key = value` on each line. Arguments win over them
  header=false            whether the first line has the columns' names
  encoding=utf-8          of text with no byte-order mark: windows-1252, shift_jis, ...
  label_column=0          the column to predict: a number from 0, or name:NAME
  ignore_column=          columns to leave out: numbers that skip the label, or name:A,B
  objective=regression    or binary, multiclass (with num_class), lambdarank, poisson, quantile, ...
  metric=                 l2, rmse, l1, auc, binary_logloss, multi_logloss, ndcg, ...
  num_iterations=100      rounds of boosting
  learning_rate=0.1
  num_leaves=31
  early_stopping_round=0  stop once a metric on valid hasn't improved for so many rounds
  device_type=auto        or cpu, gpu, cuda, opencl, or a name from `smelta devices`
  output_model=LightGBM_model.txt
  input_model=            a model to add rounds to
  snapshot_freq=-1        save the run after every so many rounds
  resume=false            go on from the last snapshot, if there is one

Ctrl-C saves the rounds so far. Then predict with `smelta predict data=FILE`.";

pub const PREDICT_HELP: &str = "\
Example:
  smelta predict data=new.csv header=true output_result=predictions.txt

The keys are LightGBM's, with their aliases. These are the usual ones:
  data=FILE                  rows to predict, with or without the label. A header is matched by name
  input_model=LightGBM_model.txt
  output_result=LightGBM_predict_result.txt
                             a line for each row, with tabs between classes
  config=FILE                more keys, a `key = value` on each line. Arguments win over them
  header=false               whether the first line has the columns' names
  predict_raw_score=false    scores before the objective's link
  predict_leaf_index=false   the row's leaf in each tree
  predict_contrib=false      each feature's SHAP value, and then the mean
  num_iteration_predict=-1   use only so many rounds";

#[derive(Args)]
pub struct Options {
    /// LightGBM's parameters
    #[arg(value_name = "KEY=VALUE")]
    pub pairs: Vec<String>,
}

/// Without a `task`, the parameters choose it.
pub fn run(task: Option<&str>, options: &Options) -> Result<(), Failure> {
    let settings = Settings::read(task, &options.pairs)?;
    if settings.is_prediction { predict::run(&settings) } else { train::run(&settings) }
}

/// Refuses, before any work is done, an output that can't be written or would replace an input.
fn check_output<'a>(key: &str, output: &Path, inputs: impl IntoIterator<Item = &'a str>) -> smelta::Result<()> {
    let (name, real) = (output.display(), output.canonicalize().ok());
    if is_stream(output) {
        return Ok(());
    }
    if real.is_some() && inputs.into_iter().any(|input| Path::new(input).canonicalize().ok() == real) {
        bail!(InvalidArgument, "{key}={name} would replace one of the inputs");
    }
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let opened = if real.is_some() { std::fs::File::options().write(true).open(output).map(drop) } else { Ok(()) };
    if let Err(cause) = opened.and_then(|()| tempfile::tempfile_in(folder)) {
        bail!(InvalidArgument, "{key}={name} can't be written: {cause}");
    }
    Ok(())
}
