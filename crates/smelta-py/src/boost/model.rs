//! A trained model.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use smelta::boost::{Importance, Model, internal};

use super::error::Result;
use super::features::Features;
use super::output;
use crate::array::PyArray;
use crate::gil::released;

fn importance(by_gain: bool) -> Importance {
    if by_gain { Importance::Gain } else { Importance::Split }
}

#[pyclass(frozen, name = "_Model", module = "smelta._smelta")]
pub struct PyModel(pub Model);

#[pymethods]
impl PyModel {
    #[new]
    fn new(py: Python, text: &str) -> Result<Self> {
        Ok(Self(released(py, || Model::from_text(text))?))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(released(py, || Model::load(path))?))
    }

    fn predict<'py>(&self, py: Python<'py>, features: Features, kind: &str) -> Result<Bound<'py, PyArray1<f64>>> {
        let output = output(kind)?;
        Ok(PyArray1::from_vec(py, features.lend(py, |table| self.0.predict_as(table, output))?))
    }

    fn predict_array(&self, py: Python, features: &PyArray, kind: &str) -> Result<PyArray> {
        let output = output(kind)?;
        Ok(features.compute(py, |array| self.0.predict_array(&array, output))?.into())
    }

    fn rounds(&self) -> usize {
        self.0.rounds()
    }

    fn classes(&self) -> usize {
        self.0.classes()
    }

    fn names(&self) -> Vec<String> {
        self.0.feature_names()
    }

    fn categories(&self) -> String {
        internal::model_vocabulary(&self.0).lists_json()
    }

    fn class_names(&self) -> Vec<String> {
        self.0.class_names().into()
    }

    fn parameters(&self) -> Vec<(String, String)> {
        internal::recorded_parameters(&self.0).to_vec()
    }

    fn slice(&self, start: usize, end: usize) -> Self {
        Self(self.0.slice(start..end))
    }

    fn with_threads(&self, threads: usize) -> Self {
        Self(self.0.clone().with_threads(threads))
    }

    fn importance(&self, by_gain: bool) -> Vec<f64> {
        self.0.importance(importance(by_gain))
    }

    #[pyo3(signature = (by_gain = false))]
    fn text(&self, py: Python, by_gain: bool) -> String {
        released(py, || self.0.to_text_with(importance(by_gain)))
    }

    fn dump(&self, py: Python, by_gain: bool) -> String {
        released(py, || self.0.to_json(importance(by_gain)))
    }
}
