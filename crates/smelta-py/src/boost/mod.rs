//! Boosted trees. `smelta.boost` gives these LightGBM's names and habits.

mod bins;
pub mod error;
mod features;
mod files;
mod frames;
mod model;
mod ranks;
mod trainer;

use std::path::PathBuf;

use pyo3::prelude::*;
use smelta::Device;
use smelta::boost::Output;
use smelta::boost::internal::{self, Notice};

use self::bins::PyBins;
use self::error::{LightGBMError, Result};
use self::files::{_check_snapshot, _latest_snapshot, _predict_file, _read_bins, _snapshot_path};
use self::frames::PyFrameReader;
use self::model::PyModel;
use self::ranks::PyRanks;
use self::trainer::PyTrainer;
use crate::error::raise;
use crate::gil::released;

fn output(name: &str) -> Result<Output> {
    Ok(match name {
        "value" => Output::Value,
        "raw" => Output::Raw,
        "leaf" => Output::Leaf,
        "contrib" => Output::Contributions,
        _ => raise!(InvalidArgument, "boost: unknown output {name:?}"),
    })
}

/// Does `work` with any `with` block's device as the one that `device_type=auto` starts from.
fn within<T>(scope: Option<Device>, work: impl FnOnce() -> T) -> T {
    match scope {
        Some(device) => device.as_default(work),
        None => work(),
    }
}

fn as_pairs(notices: &[Notice]) -> Vec<(bool, String)> {
    notices.iter().map(|notice| (notice.is_warning, notice.text.clone())).collect()
}

/// The keys that stand for a parameter, the one that wins first.
#[pyfunction]
fn _keys_for(name: &str, mut keys: Vec<String>) -> Vec<String> {
    keys.retain(|key| internal::main_name(key) == Some(name));
    keys.sort_by(|one, other| internal::precedence(one).cmp(&internal::precedence(other)));
    keys
}

#[pyfunction]
fn _main_name(key: &str) -> Option<&'static str> {
    internal::main_name(key)
}

#[pyfunction]
fn _read_text(py: Python, path: PathBuf) -> Result<String> {
    Ok(released(py, || internal::read_text(&path, "utf-8"))?)
}

#[pyfunction]
fn _save_text(py: Python, path: PathBuf, text: &str) -> Result<()> {
    Ok(released(py, || internal::save_text(&path, text))?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("LightGBMError", module.py().get_type::<LightGBMError>())?;
    module.add_class::<PyBins>()?;
    module.add_class::<PyFrameReader>()?;
    module.add_class::<PyRanks>()?;
    module.add_class::<PyTrainer>()?;
    module.add_class::<PyModel>()?;
    crate::add_functions!(module: _keys_for, _main_name, _predict_file, _read_bins, _read_text, _save_text);
    crate::add_functions!(module: _check_snapshot, _latest_snapshot, _snapshot_path);
    Ok(())
}
