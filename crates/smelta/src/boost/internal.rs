//! What the Python module and the command need beyond the public API. Nothing here is stable.

pub use smelta_boost::model::{Category, Form, Vocabulary, number};
pub use smelta_boost::params::{Config, Role, main_name, precedence, role};
use smelta_core::Result;
use smelta_files::Known;
pub use smelta_files::{Notes, frame, read_text};

pub use super::files::{FileTargets, load, load_whole, predict_file, write_predictions};
use super::placement::host;
pub use super::snapshots::{check as check_snapshot, latest as latest_snapshot, path as snapshot_path};
pub use super::stopping::EarlyStopping;
use super::{Dataset, Model, Params, Ranks, Trainer};
pub use crate::io::destination::is_stream;

/// Something that the user should hear of. It also goes to the log.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Notice {
    pub is_warning: bool,
    pub text: String,
}

impl Notice {
    pub(super) fn info(text: String) -> Self {
        tracing::info!(target: "smelta::boost", "{text}");
        Self { is_warning: false, text }
    }

    pub(super) fn warning(text: String) -> Self {
        tracing::warn!(target: "smelta::boost", "{text}");
        Self { is_warning: true, text }
    }
}

/// What came up as a dataset was binned.
pub fn dataset_notices(dataset: &Dataset) -> &[Notice] {
    &dataset.notices
}

/// What has come up since this was last called.
pub fn take_notices(trainer: &mut Trainer) -> Vec<Notice> {
    std::mem::take(&mut trainer.notices)
}

/// The parameters that a trainer now has.
pub fn config(trainer: &Trainer) -> &Config {
    trainer.booster.config()
}

/// Whether a trainer with those parameters would take the dataset's bins.
pub fn suits(dataset: &Dataset, params: &Params) -> Result<bool> {
    Ok(dataset.bins.schema.check_suits(&params.read()?.0).is_ok())
}

/// The bins of a column, or 0 if it can't be split.
pub fn bins_of(dataset: &Dataset, column: usize) -> usize {
    dataset.bins.schema.bins_of(column)
}

/// Those rows in the same bins, with their initial scores, but no labels, weights or groups.
pub fn subset(dataset: &Dataset, rows: &[usize]) -> Result<Dataset> {
    let bins = dataset.bins.subset(host(dataset.bins.schema.config.num_threads)?, rows)?;
    Ok(Dataset { bins, targets: dataset.targets.subset(rows), notices: Vec::new(), ..dataset.clone() })
}

/// A reader of a frame to validate on, like a `reference` and for any `model` to continue. Without a reference, it is
/// for a frame to train on, or else to predict by the model.
pub fn frame_reader(
    params: &Params,
    reference: Option<&Dataset>,
    model: Option<&Model>,
    is_training: bool,
) -> Result<frame::Reader> {
    let trees = model.map(|model| &*model.trees);
    let known = reference.map(|like| Known::of_bins(&like.bins.schema, &like.names, trees));
    frame::Reader::new(&Config::new(&params.0)?.0, known.or_else(|| trees.map(Known::of_model)), is_training)
}

/// What a dataset's codes stand for.
pub fn dataset_vocabulary(dataset: &mut Dataset) -> &mut Vocabulary {
    std::sync::Arc::make_mut(&mut dataset.names.vocabulary)
}

/// What the codes of a model's table stood for.
pub fn model_vocabulary(model: &Model) -> &Vocabulary {
    &model.trees.columns.vocabulary
}

/// The names and values of the parameters that a model was trained with.
pub fn recorded_parameters(model: &Model) -> &[(String, String)] {
    &model.trees.parameters
}

/// Writes a file whole or not at all.
pub fn save_text(path: &std::path::Path, text: &str) -> Result<()> {
    use crate::io::{about, destination, io_error};

    let written = destination::write(path, |file| std::io::Write::write_all(file, text.as_bytes()));
    written.map_err(|cause| about("save", path.display(), &io_error(cause)))
}

/// The steps by which ranks keep together.
pub fn protocol(ranks: &Ranks) -> &smelta_boost::Ranks {
    &ranks.0
}
