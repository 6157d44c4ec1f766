//! The reader of frames' columns.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString};
use smelta::boost::Params;
use smelta::boost::internal::frame::{Column, Frame, Kind, Layout, Reader};
use smelta::boost::internal::{self, Category, Form, Notes};

use super::error::Result;
use super::{PyBins, PyModel};
use crate::error::raise;
use crate::gil::released;

/// Each feature's name, and unless it is plain numbers, its kind, its distinct values and the cells that have each.
type Summaries<'py> = Vec<(String, Option<(String, Bound<'py, PyList>, Vec<usize>)>)>;

/// A value that JSON lacks comes as a list of its text.
fn category(value: &Bound<PyAny>) -> PyResult<Option<Category>> {
    let (text, form) = if value.is_instance_of::<PyString>() {
        (value.extract()?, Form::Text)
    } else if value.is_none() {
        return Ok(None);
    } else if value.is_instance_of::<PyBool>() {
        (value.extract::<bool>()?.to_string(), Form::Literal)
    } else if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() {
        (value.repr()?.to_string().replace("inf", "Infinity"), Form::Literal)
    } else {
        (value.get_item(0)?.extract()?, Form::Object)
    };
    Ok(Some(Category { text, form }))
}

fn frame(summaries: Summaries) -> Result<Box<Frame>> {
    let column = |(kind, values, counts): (String, Bound<PyList>, Vec<usize>)| -> Result<Column> {
        let kind = match kind.as_str() {
            "numbers" => Kind::Numbers,
            "text" => Kind::Text,
            "loose" => Kind::Loose,
            "declared" => Kind::Declared,
            "ordered" => Kind::Ordered,
            _ => raise!(InvalidArgument, "boost: unknown kind of column {kind:?}"),
        };
        Ok(Column { kind, values: values.iter().map(|value| category(&value)).collect::<PyResult<_>>()?, counts })
    };
    summaries.into_iter().map(|(name, summary)| Ok((name, summary.map(column).transpose()?))).collect()
}

#[pyclass(name = "_FrameReader", module = "smelta._smelta")]
pub struct PyFrameReader {
    pub reader: Reader,
    notes: Notes,
}

#[pymethods]
impl PyFrameReader {
    #[new]
    fn new(
        params: Vec<(String, String)>,
        reference: Option<&PyBins>,
        model: Option<&PyModel>,
        is_training: bool,
    ) -> Result<Self> {
        let (reference, model) = (reference.map(|bins| &bins.0), model.map(|model| &model.0));
        let reader = internal::frame_reader(&Params::from_iter(params), reference, model, is_training)?;
        Ok(Self { reader, notes: Notes::default() })
    }

    /// Each feature's name, its place in the frame, and whether it must be read.
    fn places(&mut self, names: Vec<String>) -> Result<Vec<(String, Option<usize>, bool)>> {
        let places = self.reader.places(&names, &mut self.notes)?.into_iter().enumerate();
        Ok(places.map(|(feature, (name, place))| (name, place, self.reader.needs(feature))).collect())
    }

    fn may_be_coded(&self, feature: usize) -> bool {
        self.reader.may_be_coded(feature)
    }

    fn missing_numbers(&self) -> Vec<f64> {
        self.reader.missing_numbers().into()
    }

    /// The features that are categorical by default, and those that always are.
    fn learn(&mut self, py: Python, parts: Vec<Summaries>, categorical: Vec<usize>) -> Result<[Vec<usize>; 2]> {
        let parts = parts.into_iter().map(frame).collect::<Result<_>>()?;
        let Layout { unordered, text } = released(py, || self.reader.learn(parts, &categorical, &mut self.notes))?;
        Ok([unordered, text])
    }

    fn numbers<'py>(
        &mut self,
        py: Python<'py>,
        summaries: Summaries,
    ) -> Result<Vec<Option<Bound<'py, PyArray1<f64>>>>> {
        let frame = frame(summaries)?;
        let columns = released(py, || self.reader.numbers(&frame, &mut self.notes))?;
        Ok(columns.into_iter().map(|numbers| Some(PyArray1::from_vec(py, numbers?))).collect())
    }

    /// What has come up since this was last called.
    fn notices(&mut self) -> Vec<(bool, String)> {
        std::mem::take(&mut self.notes.0)
    }
}
