//! A binned dataset.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use smelta::boost::{Dataset, Params, Table, internal};

use super::error::Result;
use super::features::{Features, slice};
use super::{PyFrameReader, PyModel, PyRanks, as_pairs, within};
use crate::device::scoped_default;
use crate::gil::released;

#[pyclass(frozen, name = "_Bins", module = "smelta._smelta")]
pub struct PyBins(pub Dataset);

#[pymethods]
impl PyBins {
    #[new]
    #[pyo3(signature = (features, params, ranks=None))]
    fn new(py: Python, features: Features, params: Vec<(String, String)>, ranks: Option<&PyRanks>) -> Result<Self> {
        let (scope, params) = (scoped_default(py)?, Params::from_iter(params));
        let bin = |table: &Table| match ranks {
            Some(PyRanks(ranks)) => ranks.dataset(table, &params),
            None => Dataset::new(table, &params),
        };
        features.lend(py, |table| within(scope, || bin(table))).map(Self)
    }

    fn like(&self, py: Python, features: Features) -> Result<Self> {
        features.lend(py, |table| Dataset::like(table, &self.0)).map(Self)
    }

    fn with_label(&self, labels: PyReadonlyArray1<f32>) -> Result<Self> {
        Ok(Self(self.0.clone().with_labels(slice(&labels)?)?))
    }

    fn with_weight(&self, weights: PyReadonlyArray1<f32>) -> Result<Self> {
        Ok(Self(self.0.clone().with_weights(slice(&weights)?)?))
    }

    fn with_group(&self, sizes: PyReadonlyArray1<usize>) -> Result<Self> {
        Ok(Self(self.0.clone().with_groups(slice(&sizes)?)?))
    }

    fn with_init_score(&self, scores: PyReadonlyArray1<f64>) -> Result<Self> {
        Ok(Self(self.0.clone().with_initial_scores(slice(&scores)?)?))
    }

    fn with_names(&self, names: Vec<String>) -> Result<Self> {
        Ok(Self(self.0.clone().with_feature_names(names)?))
    }

    fn with_categories(&self, reader: &PyFrameReader, is_always: bool) -> Self {
        let mut dataset = self.0.clone();
        *internal::dataset_vocabulary(&mut dataset) = reader.reader.vocabulary(is_always);
        Self(dataset)
    }

    fn categories(&self) -> String {
        internal::dataset_vocabulary(&mut self.0.clone()).lists_json()
    }

    fn subset(&self, py: Python, rows: PyReadonlyArray1<usize>) -> Result<Self> {
        let rows = slice(&rows)?;
        Ok(Self(released(py, || internal::subset(&self.0, rows))?))
    }

    fn continuing(&self, py: Python, model: &PyModel, features: Features) -> Result<Self> {
        features.lend(py, |table| self.0.clone().continuing(&model.0, table)).map(Self)
    }

    fn suits(&self, params: Vec<(String, String)>) -> Result<bool> {
        Ok(internal::suits(&self.0, &Params::from_iter(params))?)
    }

    fn shape(&self) -> (usize, usize) {
        (self.0.rows(), self.0.columns())
    }

    fn names(&self) -> Vec<String> {
        self.0.feature_names()
    }

    fn bins_of(&self, column: usize) -> usize {
        internal::bins_of(&self.0, column)
    }

    fn notices(&self) -> Vec<(bool, String)> {
        as_pairs(internal::dataset_notices(&self.0))
    }
}
