//! The group primitives, which `smelta.group` exports.

use pyo3::prelude::*;
use smelta::kernel::{Algorithm, Fold, Primitive, Scope};

use crate::device::{DeviceArg, or_default};
use crate::dtype::PyDType;
use crate::error::{Result, raise};

/// Something that the work-items of a group do together, for a `Kernel` to call.
#[pyclass(frozen, name = "Primitive", module = "smelta.group")]
pub struct PyPrimitive(pub Primitive);

/// What a `Primitive` needs.
#[pyclass(frozen, get_all, name = "Scratch", module = "smelta.group")]
struct PyScratch {
    /// Bytes of local memory.
    local_bytes: usize,
    /// Bytes of global memory, for each group.
    global_bytes: usize,
    /// "merge" or "radix", if it sorts.
    algorithm: Option<&'static str>,
}

/// "work_group", "sub_group", or the width of a cluster.
#[derive(FromPyObject)]
enum ScopeArg {
    Width(usize),
    Name(String),
}

const ALGORITHMS: [(&str, Algorithm); 2] = [("merge", Algorithm::Merge), ("radix", Algorithm::Radix)];

#[pymethods]
impl PyPrimitive {
    /// What it needs in groups of `group_size` on a device. If it can't run there, the error gives the reason.
    #[pyo3(signature = (group_size, *, device=None))]
    fn scratch(&self, py: Python, group_size: usize, device: Option<DeviceArg>) -> Result<PyScratch> {
        let scratch = self.0.scratch(group_size, &or_default(py, device)?)?;
        let algorithm = ALGORITHMS.into_iter().find(|&(_, each)| Some(each) == scratch.algorithm).map(|(name, _)| name);
        Ok(PyScratch { local_bytes: scratch.local_bytes, global_bytes: scratch.global_bytes, algorithm })
    }
}

#[pymethods]
impl PyScratch {
    fn __repr__(&self) -> String {
        let algorithm = self.algorithm.map_or("None".into(), |name| format!("'{name}'"));
        format!("Scratch(local_bytes={}, global_bytes={}, algorithm={algorithm})", self.local_bytes, self.global_bytes)
    }
}

fn scoped(primitive: Primitive, scope: ScopeArg) -> Result<PyPrimitive> {
    Ok(PyPrimitive(primitive.scope(match scope {
        ScopeArg::Width(width) => Scope::Cluster(width),
        ScopeArg::Name(name) if name == "work_group" => Scope::WorkGroup,
        ScopeArg::Name(name) if name == "sub_group" => Scope::SubGroup,
        ScopeArg::Name(name) => {
            raise!(InvalidArgument, "a scope is 'work_group', 'sub_group', 8, 16 or 32, not '{name}'")
        }
    })))
}

fn with_options(
    sort: Primitive,
    values: Option<PyDType>,
    descending: bool,
    algorithm: Option<&str>,
) -> Result<Primitive> {
    let sort = values.map_or(sort, |values| sort.values(values.0)).descending(descending);
    let Some(name) = algorithm else { return Ok(sort) };
    match ALGORITHMS.into_iter().find(|&(known, _)| known == name) {
        Some((_, algorithm)) => Ok(sort.algorithm(algorithm)),
        None => raise!(InvalidArgument, "a sort's algorithm is 'merge' or 'radix', not '{name}'"),
    }
}

fn fold(name: &str) -> Result<Fold> {
    Ok(match name {
        "sum" => Fold::Sum,
        "prod" => Fold::Prod,
        "min" => Fold::Min,
        "max" => Fold::Max,
        _ => raise!(InvalidArgument, "a fold is 'sum', 'prod', 'min' or 'max', not '{name}'"),
    })
}

#[pyfunction]
fn _group_reduce(op: &str, dtype: PyDType, scope: ScopeArg) -> Result<PyPrimitive> {
    scoped(Primitive::reduce(fold(op)?, dtype.0), scope)
}

#[pyfunction]
fn _group_scan(op: &str, dtype: PyDType, exclusive: bool, scope: ScopeArg) -> Result<PyPrimitive> {
    let scan = if exclusive { Primitive::exclusive_scan } else { Primitive::inclusive_scan };
    scoped(scan(fold(op)?, dtype.0), scope)
}

#[pyfunction]
fn _group_sort(
    key: PyDType,
    items: usize,
    values: Option<PyDType>,
    descending: bool,
    striped: bool,
    algorithm: Option<&str>,
    scope: ScopeArg,
) -> Result<PyPrimitive> {
    scoped(with_options(Primitive::sort(key.0).items(items).striped(striped), values, descending, algorithm)?, scope)
}

#[pyfunction]
fn _group_joint_sort(
    key: PyDType,
    items: usize,
    values: Option<PyDType>,
    descending: bool,
    local: bool,
    algorithm: Option<&str>,
) -> Result<PyPrimitive> {
    with_options(Primitive::joint_sort(key.0, items).local(local), values, descending, algorithm).map(PyPrimitive)
}

#[pyfunction]
fn _group_rank(key: PyDType, descending: bool, scope: ScopeArg) -> Result<PyPrimitive> {
    scoped(Primitive::rank(key.0).descending(descending), scope)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("_Primitive", module.py().get_type::<PyPrimitive>())?;
    module.add("_Scratch", module.py().get_type::<PyScratch>())?;
    crate::add_functions!(module: _group_reduce, _group_scan, _group_sort, _group_joint_sort, _group_rank);
    Ok(())
}
