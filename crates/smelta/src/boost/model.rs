//! A trained model.

use std::ops::{Bound, RangeBounds};
use std::path::Path;
use std::sync::Arc;

use smelta_core::{DType, Result};

use super::placement::host;
use super::table::{float_type, stored_floats};
use super::{Importance, Output, Table, internal};
use crate::io::about;
use crate::{Array, Device};

/// Boosted trees. It is cheap to clone, and belongs to no device.
///
/// ```
#[doc = three_rounds!()]
/// assert_eq!(format!("{:.1?}", model.predict(&table)?), "[0.5, 0.5, 7.5, 7.5]");
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    pub(super) trees: Arc<smelta_boost::model::Model>,
    /// As `num_threads` has them.
    pub(super) threads: i32,
}

impl Model {
    /// The same model, for a table whose categories have the codes of `columns`.
    pub(super) fn recoded(&self, columns: &smelta_boost::model::Columns) -> Result<Self> {
        Ok(Self { trees: self.trees.recoded(&columns.vocabulary)?, ..*self })
    }

    /// What the objective predicts for each row, such as a value, or a probability for each class.
    ///
    /// ```
    #[doc = three_rounds!()]
    /// assert_eq!(format!("{:.1?}", model.predict(&Table::from_rows(&[1.5, 100.0], 1)?)?), "[0.5, 7.5]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn predict(&self, table: &Table) -> Result<Vec<f64>> {
        self.predict_as(table, Output::Value)
    }

    /// The same, or another output. An array is read on its own device, except for contributions, and a slice on the
    /// CPU.
    ///
    /// ```
    /// # use smelta::boost::Output;
    #[doc = three_rounds!()]
    /// let parts = model.predict_as(&Table::from_rows(&[4.0], 1)?, Output::Contributions)?;
    /// assert_eq!(format!("{parts:.1?}"), "[3.5, 4.0]"); // the column's share, and the mean
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn predict_as(&self, table: &Table, output: Output) -> Result<Vec<f64>> {
        match table
            .on_device()
            .filter(|array| array.device().supports(DType::Float64) && output != Output::Contributions)
        {
            Some(array) => self.predict_array(array, output)?.astype(DType::Float64)?.to_vec(),
            None => table.on_host(|table| self.trees.predict(host(self.threads)?, table, output)),
        }
    }

    /// Predictions on the array's device, with an axis of rows and one of outputs. Leaves are int32, and the others
    /// float64, or float32 on a device without that. For contributions, the rows go to the CPU and the results back.
    ///
    /// ```
    /// # use smelta::{Array, Device, boost::Output};
    #[doc = three_rounds!()]
    /// let rows = Array::from_slice(&[1.0, 4.0], [2, 1], &Device::cpu())?;
    /// assert_eq!(format!("{:.1?}", model.predict_array(&rows, Output::Value)?.to_vec::<f64>()?), "[0.5, 7.5]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn predict_array(&self, features: &Array, output: Output) -> Result<Array> {
        let (table, device) = (Table::from_array(features)?, features.device());
        let shape = [table.shape()[0], self.trees.outputs(output)];
        self.trees.check_columns(table.shape()[1])?;
        let dtype = if output == Output::Leaf { DType::Int32 } else { device.default_float() };
        if shape.contains(&0) {
            return Array::zeros(shape, dtype, device);
        }
        if table.on_device().is_none() || output == Output::Contributions || !device.supports(float_type(features)) {
            return Array::from_slice(&self.predict_as(&table, output)?, shape, &Device::cpu())?
                .astype(dtype)?
                .to_device(device);
        }
        let features = stored_floats(features)?;
        // SAFETY: they are stored in order on this device, with the model's columns.
        let buffer =
            unsafe { smelta_boost::gpu::predict(device.gpu()?, &self.trees, features.elements(), shape[0], output)? };
        Ok(features.result(dtype, &shape, buffer))
    }

    /// The same model, predicting on at most so many of the CPU's threads, or on all for 0. A trained model starts
    /// with `num_threads`.
    ///
    /// ```
    #[doc = three_rounds!()]
    /// assert_eq!(model.predict(&table)?, model.with_threads(1).predict(&table)?);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: threads.try_into().unwrap_or(0), ..self }
    }

    /// The rounds that it has, each with a tree for each class.
    ///
    /// ```
    #[doc = three_rounds!()]
    /// assert_eq!(model.rounds(), 3);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn rounds(&self) -> usize {
        self.trees.rounds()
    }

    /// The scores that each row gets: 1, or the number of classes.
    ///
    /// ```
    #[doc = four_rows!()]
    /// let params = params.set("objective", "multiclass").set("num_class", 3).set("num_iterations", 1);
    /// assert_eq!(boost::train(&params, &data.with_labels(&[0.0, 1.0, 2.0, 2.0])?, &[])?.classes(), 3);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn classes(&self) -> usize {
        self.trees.classes
    }

    /// The name of each column.
    ///
    /// ```
    #[doc = four_rows!()]
    /// let model = boost::train(&params, &data.with_feature_names(["rooms"])?, &[])?;
    /// assert_eq!(model.feature_names(), ["rooms"]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn feature_names(&self) -> Vec<String> {
        self.trees.columns.names().collect()
    }

    /// The model with only those of these rounds that it has.
    ///
    /// ```
    #[doc = three_rounds!()]
    /// assert_eq!(format!("{:.1?}", model.slice(..1).predict(&table)?), "[2.0, 2.0, 6.0, 6.0]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn slice(&self, rounds: impl RangeBounds<usize>) -> Self {
        let start = match rounds.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match rounds.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => usize::MAX,
        };
        Self { trees: self.trees.slice(start..end), ..*self }
    }

    /// The importance of each column.
    ///
    /// ```
    /// # use smelta::boost::Importance;
    #[doc = three_rounds!()]
    /// assert_eq!(model.importance(Importance::Gain), [64.0 + 16.0 + 4.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn importance(&self, measure: Importance) -> Vec<f64> {
        self.trees.importance(measure)
    }

    /// The model in LightGBM's text format.
    ///
    /// ```
    #[doc = three_rounds!()]
    /// assert!(model.to_text().contains("objective=regression"));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn to_text(&self) -> String {
        self.to_text_with(Importance::Split)
    }

    /// The same, with its list of the columns' importance by that measure.
    ///
    /// ```
    /// # use smelta::boost::Importance;
    #[doc = three_rounds!()]
    /// assert!(model.to_text_with(Importance::Gain).contains("feature_importances:\nColumn_0=84"));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn to_text_with(&self, measure: Importance) -> String {
        self.trees.to_text(measure)
    }

    /// The JSON of LightGBM's `dump_model`, with the columns' importance by that measure.
    ///
    /// ```
    /// # use smelta::boost::Importance;
    #[doc = three_rounds!()]
    /// let dump: serde_json::Value = serde_json::from_str(&model.to_json(Importance::Split)).unwrap();
    /// assert_eq!(dump["tree_info"][0]["num_leaves"], 2);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn to_json(&self, measure: Importance) -> String {
        self.trees.to_json(measure)
    }

    /// Reads LightGBM's text format. A fault is an error that names its line.
    ///
    /// ```
    /// # use smelta::boost::Model;
    #[doc = three_rounds!()]
    /// assert_eq!(Model::from_text(&model.to_text())?.predict(&table)?, model.predict(&table)?);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn from_text(text: &str) -> Result<Self> {
        Ok(Self { trees: Arc::new(smelta_boost::model::Model::from_text(text)?), threads: 0 })
    }

    /// Writes that text to a file, whole or not at all.
    ///
    /// ```
    #[doc = three_rounds!()]
    /// # let folder = tempfile::tempdir().unwrap();
    /// let path = folder.path().join("model.txt");
    /// model.save(&path)?;
    /// assert_eq!(std::fs::read_to_string(&path).unwrap(), model.to_text());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        internal::save_text(path.as_ref(), &self.to_text())
    }

    /// Reads a file that Smelta or LightGBM saved, in UTF-8, or in UTF-16 with a byte-order mark.
    ///
    /// ```
    /// # use smelta::boost::Model;
    #[doc = three_rounds!()]
    /// # let folder = tempfile::tempdir().unwrap();
    /// let path = folder.path().join("model.txt");
    /// model.save(&path)?;
    /// assert_eq!(Model::load(&path)?.predict(&table)?, model.predict(&table)?);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let trees =
            smelta_files::read_model(path.as_ref()).map_err(|cause| about("load", path.as_ref().display(), &cause))?;
        Ok(Self { trees: Arc::new(trees), threads: 0 })
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("rounds", &self.rounds())
            .field("classes", &self.classes())
            .finish_non_exhaustive()
    }
}
