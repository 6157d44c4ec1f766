//! Binned rows, with what is to be learnt of them.

use std::fmt;
use std::sync::Arc;

use smelta_boost::Ranks;
use smelta_boost::data::{self, Binned, Findings, Schema, Targets, sampled_rows};
use smelta_boost::gpu::DeviceTable;
use smelta_boost::model::Columns;
use smelta_boost::params::{ColumnList, Config, Role};
use smelta_core::{ErrorKind, Result};

use super::internal::Notice;
use super::placement::{Placement, gpu, host};
use super::table::{Source, stored_floats};
use super::{Model, Output, Params, Table, transposed};
use crate::{Array, Device};

/// A table's rows as bins, with their labels. It keeps nothing of the table, and is cheap to clone.
///
/// ```
#[doc = four_rows!()]
/// assert_eq!(format!("{:.1?}", boost::train(&params, &data, &[])?.predict(&table)?), "[0.0, 0.0, 8.0, 8.0]");
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset {
    pub(super) bins: Binned,
    pub(super) targets: Targets,
    pub(super) names: Columns,
    pub(super) base: Option<Model>,
    /// The device that its bins were made for.
    pub(super) device: Device,
    pub(super) notices: Vec<Notice>,
}

impl Dataset {
    /// Finds each feature's bins from a sample of the rows, and bins them all on the device that will train.
    ///
    /// ```
    /// # use smelta::boost::{Dataset, Params, Table};
    /// let table = Table::from_rows(&[1.0, 10.0, 2.0, f64::NAN, 3.0, 30.0], 2)?;
    /// let data = Dataset::new(&table, &Params::new().set("max_bin", 63))?;
    /// assert_eq!((data.rows(), data.columns()), (3, 2));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn new(table: &Table, params: &Params) -> Result<Self> {
        Self::among(&Ranks::default(), table, params)
    }

    pub(super) fn among(ranks: &Ranks, table: &Table, params: &Params) -> Result<Self> {
        let (config, mut notices) = params.read()?;
        if let ColumnList::Names(names) = config.categorical_list() {
            smelta_core::bail!(
                InvalidArgument,
                "boost: categorical_feature names {names:?}, as only a file's may: give numbers"
            );
        }
        let idle =
            config.changed(Role::Files).map(|name| format!("{name} is for files, and has no effect on an array"));
        notices.extend(idle.map(Notice::warning));
        let values = match table.0 {
            Source::Host(table) => table.entries(),
            Source::Array(array) => array.size(),
        };
        // The trainer makes the choice again, and tells of it.
        let mut placement = Placement::new(&config, values, table.on_device().map(Array::device), &mut Vec::new())?;
        let common = ranks.are_several().then(|| super::ranks::survey(ranks, table, &config)).transpose()?;
        let schema = |device: &Device| common.clone().map_or_else(|| survey(table, &config, device), Ok);
        let bins = placement.attempt(&mut notices, |device| bin(table, schema(device)?, device))?;
        let names = Columns::numbered(bins.schema.columns);
        Ok(Self { notices, ..Self::of_bins(bins, names, placement.device) })
    }

    pub(super) fn of_bins(bins: Binned, names: Columns, device: Device) -> Self {
        Self { targets: Targets::new(bins.rows), bins, names, base: None, device, notices: Vec::new() }
    }

    /// Other rows in the same bins, as a validation set needs.
    ///
    /// ```
    /// # use smelta::boost::Trainer;
    #[doc = four_rows!()]
    /// let validation = Dataset::like(&Table::from_rows(&[0.0, 9.0], 1)?, &data)?.with_labels(&[1.0, 7.0])?;
    /// let mut trainer = Trainer::new(&params, &data, &[&validation])?;
    /// trainer.step()?;
    /// assert_eq!(format!("{:.1?}", trainer.evaluate(1)?[0].value), "1.0");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn like(table: &Table, reference: &Self) -> Result<Self> {
        let (schema, device) = (&reference.bins.schema, reference.device.clone());
        let bins = match bin(table, schema.clone(), &device) {
            // If the trainer can't move them either, it says so.
            Err(error) if error.kind() == ErrorKind::OutOfMemory => bin(table, schema.clone(), &Device::cpu()),
            outcome => outcome,
        }?;
        Ok(Self::of_bins(bins, reference.names.clone(), device))
    }

    /// With a label for each row.
    ///
    /// ```
    #[doc = four_rows!()]
    /// assert!(data.with_labels(&[0.0, 8.0]).is_err()); // too few
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn with_labels(mut self, labels: &[f32]) -> Result<Self> {
        self.targets.set_labels(labels).map(|()| self)
    }

    /// With a weight for each row.
    ///
    /// ```
    #[doc = four_rows!()]
    /// let data = data.with_labels(&[0.0, 4.0, 0.0, 4.0])?.with_weights(&[1.0, 3.0, 1.0, 3.0])?;
    /// let no_splits = params.set("min_gain_to_split", 100);
    /// assert_eq!(boost::train(&no_splits, &data, &[])?.predict(&table)?, [3.0; 4]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn with_weights(mut self, weights: &[f32]) -> Result<Self> {
        self.targets.set_weights(weights).map(|()| self)
    }

    /// With its rows in queries of those sizes, for ranking.
    ///
    /// ```
    #[doc = four_rows!()]
    /// let queries = data.with_labels(&[0.0, 1.0, 0.0, 1.0])?.with_groups(&[2, 2])?;
    /// let ranks = boost::train(&params.set("objective", "lambdarank"), &queries, &[])?.predict(&table)?;
    /// assert!(ranks[1] > ranks[0] && ranks[3] > ranks[2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn with_groups(mut self, sizes: &[usize]) -> Result<Self> {
        self.targets.set_groups(sizes).map(|()| self)
    }

    /// With the raw scores that each row starts from. A model doesn't keep them.
    ///
    /// ```
    #[doc = four_rows!()]
    /// let model = boost::train(&params, &data.with_initial_scores(&[1.0; 4])?, &[])?;
    /// assert_eq!(format!("{:.1?}", model.predict(&table)?), "[-1.0, -1.0, 7.0, 7.0]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn with_initial_scores(mut self, scores: &[f64]) -> Result<Self> {
        self.base = None;
        self.targets.set_initial_scores(&transposed(scores, self.rows())).map(|()| self)
    }

    /// With a name for each column. Blanks in them become `_`.
    ///
    /// ```
    #[doc = four_rows!()]
    /// assert_eq!(data.with_feature_names(["floor area"])?.feature_names(), ["floor_area"]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn with_feature_names(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Ok(Self { names: self.names.named(names)?, ..self })
    }

    /// For training that adds to `model`, whose scores replace any initial ones. `table` is the one that was binned.
    ///
    /// ```
    #[doc = three_rounds!()]
    /// let longer = boost::train(&params, &data.continuing(&model, &table)?, &[])?;
    /// assert_eq!((model.rounds(), longer.rounds()), (3, 6));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn continuing(self, model: &Model, table: &Table) -> Result<Self> {
        if table.shape() != [self.rows(), self.columns()] {
            let (given, rows, columns) = (table.shape(), self.rows(), self.columns());
            smelta_core::bail!(Shape, "boost: the table's shape is {given:?}, and the dataset's [{rows}, {columns}]");
        }
        let model = model.recoded(&self.names)?;
        let scores = model.predict_as(table, Output::Raw)?;
        Ok(Self { base: Some(model), ..self.with_initial_scores(&scores)? })
    }

    /// The number of rows.
    ///
    /// ```
    /// # use smelta::boost::{Dataset, Params, Table};
    /// let data = Dataset::new(&Table::from_rows(&[0.0; 6], 2)?, &Params::new())?;
    /// assert_eq!(data.rows(), 3);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn rows(&self) -> usize {
        self.bins.rows
    }

    /// The number of columns, whether or not they can be split.
    ///
    /// ```
    /// # use smelta::boost::{Dataset, Params, Table};
    /// let data = Dataset::new(&Table::from_rows(&[0.0; 6], 2)?, &Params::new())?;
    /// assert_eq!(data.columns(), 2);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn columns(&self) -> usize {
        self.bins.schema.columns
    }

    /// The columns' names, which are `Column_0` and so on unless others were given.
    ///
    /// ```
    /// # use smelta::boost::{Dataset, Params, Table};
    /// let data = Dataset::new(&Table::from_rows(&[0.0; 6], 2)?, &Params::new())?;
    /// assert_eq!(data.feature_names(), ["Column_0", "Column_1"]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn feature_names(&self) -> Vec<String> {
        self.names.names().collect()
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset").field("rows", &self.rows()).field("columns", &self.columns()).finish_non_exhaustive()
    }
}

/// Whether a device can bin a table itself.
fn can_bin(device: &Device, table: &Table) -> bool {
    *device != Device::cpu() && device.info().float64 && !matches!(table.0, Source::Host(table) if !table.is_dense())
}

fn survey(table: &Table, config: &Config, device: &Device) -> Result<Arc<Schema>> {
    let ([rows, _], host) = (table.shape(), host(config.num_threads)?);
    let schema = |sample: &data::Table, picked: &[usize]| {
        let mut findings = Findings::new(config, [rows, sample.columns], can_bin(device, table))?;
        findings.add(host, sample, 0, picked)?;
        findings.into_schema()
    };
    table.sample_on_host(&sampled_rows(rows, config), schema).map(Arc::new)
}

fn bin(table: &Table, schema: Arc<Schema>, device: &Device) -> Result<Binned> {
    let Some(gpu) = gpu(device)?.filter(|_| can_bin(device, table) && schema.is_plain() && table.shape()[0] > 0) else {
        let host = host(schema.config.num_threads)?;
        return table.on_host(|table| Binned::on_host(host, schema, table));
    };
    match table.on_device().filter(|array| array.device() == device && array.size() > 0) {
        Some(array) => {
            Binned::on_device(gpu, schema, &DeviceTable::Stored(stored_floats(array)?.elements(), table.shape()))
        }
        None => table.on_host(|table| Binned::on_device(gpu, schema, &DeviceTable::OnHost(*table))),
    }
}
