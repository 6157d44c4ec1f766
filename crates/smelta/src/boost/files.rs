//! Datasets from files, and predictions for them.

use std::io::Write;
use std::path::Path;

use smelta_boost::model::number;
use smelta_core::{Result, bail, error};
use smelta_files::{Loaded, Notes};

use super::internal::Notice;
use super::placement::host;
use super::{Dataset, Model, Output, Params};
use crate::Device;
use crate::io::{about, destination, io_error};

/// What a file and its side files say of the rows. What they don't is empty.
#[allow(missing_docs)]
pub struct FileTargets {
    pub labels: Vec<f32>,
    pub weights: Vec<f32>,
    pub groups: Vec<usize>,
    pub initial_scores: Vec<f64>,
}

impl Dataset {
    /// Reads CSV, TSV, LibSVM or `.npy`, or gzip of one, as LightGBM's command would: with `header`, `label_column` and
    /// their kin from `params`, and any `.weight`, `.query` and `.init` file beside it.
    ///
    /// Columns of text become categorical, and labels of text classes. The model keeps both.
    ///
    /// ```
    #[doc = pets_file!()]
    /// let data = Dataset::load(&path, &params)?;
    /// assert_eq!((data.rows(), data.feature_names()), (40, vec!["kg".into()]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>, params: &Params) -> Result<Self> {
        load_whole(path.as_ref(), params, None, None, &mut Vec::new())
    }

    /// Reads a validation set, in the bins of `reference` and continuing any model that that does. If both have a
    /// header, their columns are matched by name.
    ///
    /// ```
    #[doc = pets_file!()]
    /// let data = Dataset::load(&path, &params)?;
    /// std::fs::write(&path, "kg,pet\n25,dog\n").unwrap();
    /// assert_eq!(Dataset::load_like(&path, &params, &data)?.rows(), 1);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn load_like(path: impl AsRef<Path>, params: &Params, reference: &Self) -> Result<Self> {
        load_whole(path.as_ref(), params, Some(reference), reference.base.as_ref(), &mut Vec::new())
    }
}

impl Model {
    /// Predicts for each row of a file, whose columns are matched by name if it has a header. It may have a label.
    ///
    /// ```
    /// # use smelta::boost::Output;
    #[doc = pets_file!()]
    /// let model = boost::train(&params, &Dataset::load(&path, &params)?, &[])?;
    /// let chances = model.predict_file(&path, &params, Output::Value)?;
    /// assert!(chances[0] < 0.1 && chances[1] > 0.9);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn predict_file(&self, path: impl AsRef<Path>, params: &Params, output: Output) -> Result<Vec<f64>> {
        Ok(predict_file(self, path.as_ref(), params, output, &mut Vec::new())?.0)
    }

    /// The text of each class, if it was trained on a file whose labels were text. Of two, it predicts the second's chance.
    ///
    /// ```
    #[doc = pets_file!()]
    /// let model = boost::train(&params, &Dataset::load(&path, &params)?, &[])?;
    /// assert_eq!(model.class_names(), ["cat", "dog"]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn class_names(&self) -> &[String] {
        &self.trees.columns.vocabulary.classes
    }
}

fn telling<T>(notices: &mut Vec<Notice>, work: impl FnOnce(&mut Notes) -> T) -> T {
    let mut notes = Notes::default();
    let outcome = work(&mut notes);
    let notice = |(is_warning, text)| if is_warning { Notice::warning(text) } else { Notice::info(text) };
    notices.extend(notes.0.into_iter().map(notice));
    outcome
}

/// A file's bins with only the scores of any `base` model, and its targets apart.
pub fn load(
    path: &Path,
    params: &Params,
    reference: Option<&Dataset>,
    base: Option<&Model>,
    notices: &mut Vec<Notice>,
) -> Result<(Dataset, FileTargets)> {
    let (config, warnings) = params.read()?;
    notices.extend(warnings.into_iter().filter(|_| reference.is_none()));
    let base = base.map(|model| reference.map_or(Ok(model.clone()), |like| model.recoded(&like.names))).transpose()?;
    let (host, trees) = (host(config.num_threads)?, base.as_ref().map(|model| &*model.trees));
    let Loaded { bins, columns, labels, weights, groups, mut initial_scores } =
        telling(notices, |notes| match reference {
            Some(like) => smelta_files::load_like(host, path, &config, (&like.bins.schema, &like.names), trees, notes),
            None => smelta_files::load(host, path, &config, trees, notes),
        })?;
    let mut dataset = Dataset { notices: notices.clone(), ..Dataset::of_bins(bins, columns, Device::cpu()) };
    if base.is_some() {
        dataset = Dataset { base, ..dataset.with_initial_scores(&std::mem::take(&mut initial_scores))? };
    }
    Ok((dataset, FileTargets { labels, weights, groups, initial_scores }))
}

/// The same, put together.
pub fn load_whole(
    path: &Path,
    params: &Params,
    reference: Option<&Dataset>,
    base: Option<&Model>,
    notices: &mut Vec<Notice>,
) -> Result<Dataset> {
    fn with<T>(set: Result<Dataset>, list: &[T], add: fn(Dataset, &[T]) -> Result<Dataset>) -> Result<Dataset> {
        if list.is_empty() { set } else { add(set?, list) }
    }
    let (dataset, targets) = load(path, params, reference, base, notices)?;
    let dataset = with(Ok(dataset), &targets.labels, Dataset::with_labels);
    let dataset = with(dataset, &targets.weights, Dataset::with_weights);
    let dataset = with(dataset, &targets.groups, Dataset::with_groups);
    let dataset = with(dataset, &targets.initial_scores, Dataset::with_initial_scores);
    dataset.map_err(|cause| about("load", path.display(), &cause))
}

/// The predictions, and the number of rows.
pub fn predict_file(
    model: &Model,
    path: &Path,
    params: &Params,
    output: Output,
    notices: &mut Vec<Notice>,
) -> Result<(Vec<f64>, usize)> {
    let mut all = Vec::new();
    let mut keep = |piece: Vec<f64>| {
        all.try_reserve(piece.len())
            .map_err(|_| error!(OutOfMemory, "out of memory on the host for its predictions"))?;
        all.extend(piece);
        Ok(())
    };
    let rows = predict(model, path, params, output, &|piece| piece, &mut keep, notices)?;
    Ok((all, rows))
}

/// Writes a line for each row, with tabs between its numbers, whole or not at all. It gives the number of rows.
pub fn write_predictions(
    model: &Model,
    [data, result]: [&Path; 2],
    params: &Params,
    output: Output,
    notices: &mut Vec<Notice>,
) -> Result<usize> {
    let width = model.trees.outputs(output);
    let lines = |piece: Vec<f64>| {
        let ends = (1..=width).map(|nth| if nth == width { "\n" } else { "\t" }).cycle();
        piece.into_iter().zip(ends).map(|(value, end)| number(value) + end).collect::<String>()
    };
    let (mut outcome, mut could_write) = (Ok(0), true);
    let written = destination::write(result, |file| {
        let mut write =
            |text: String| file.write_all(text.as_bytes()).inspect_err(|_| could_write = false).map_err(io_error);
        outcome = predict(model, data, params, output, &lines, &mut write, notices);
        outcome.as_ref().map(drop).map_err(|_| std::io::ErrorKind::Other.into())
    });
    match (outcome, written) {
        (Err(cause), _) if !could_write => Err(about("save", result.display(), &cause)),
        (Ok(_), Err(cause)) => Err(about("save", result.display(), &io_error(cause))),
        (outcome, _) => outcome,
    }
}

fn predict<T: Send>(
    model: &Model,
    path: &Path,
    params: &Params,
    output: Output,
    shape: &(dyn Fn(Vec<f64>) -> T + Sync),
    sink: &mut dyn FnMut(T) -> Result<()>,
    notices: &mut Vec<Notice>,
) -> Result<usize> {
    let (config, warnings) = params.read()?;
    if config.pred_early_stop {
        bail!(InvalidArgument, "boost: predict doesn't support pred_early_stop=true");
    }
    notices.extend(warnings);
    let host = host(if config.has("num_threads") { config.num_threads } else { model.threads })?;
    telling(notices, |notes| smelta_files::predict(host, path, &config, (&model.trees, output), shape, sink, notes))
}
