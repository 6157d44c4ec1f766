//! Einstein summation.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use smallvec::SmallVec;
use smelta::Array;
use smelta::internal::{Sublist, Subscripts};

use crate::array::PyArray;
use crate::array_like::arrays;
use crate::dtype::PyDType;
use crate::error::{Result, host_only, raise};
use crate::options::{Object, Optional, accumulator, cast};
use crate::out::{Out, deliver};

fn sublist(items: &Object) -> Result<Sublist> {
    let mut sublist = Sublist::default();
    for item in items.try_iter()? {
        match item? {
            item if item.is(items.py().Ellipsis()) => sublist.push_ellipsis()?,
            item => sublist.push(item.extract()?)?,
        }
    }
    Ok(sublist)
}

/// Multiplies arrays whose axes are named by letters, and sums over the letters that the result doesn't have.
///
/// Without `->`, the result has the letters that occur once, in alphabetical order. A letter twice in one operand takes
/// a diagonal, and `...` stands for axes that broadcast. Each array may instead be followed by a list of numbers, and
/// the result's list comes last. Pairs are multiplied by `matmul`, in a cheap order, whatever `optimize` says.
/// As in NumPy, one operand with nothing to sum gives a view.
///
/// >>> a = sm.arange(4).reshape(2, 2)
/// >>> sm.einsum("ij,jk->ik", a, a).tolist(), sm.einsum("ii", a).item()
/// ([[2, 3], [6, 11]], 3)
#[pyfunction]
#[pyo3(signature = (*operands, out=None, dtype=None, order=None, casting="safe", optimize=None))]
#[pyo3(text_signature = "(*operands, out=None, dtype=None, order='K', casting='safe', optimize=False)")]
fn einsum(
    operands: &Bound<PyTuple>,
    out: Out,
    dtype: Option<PyDType>,
    order: Option<&str>,
    casting: &str,
    optimize: Optional,
) -> Result<Py<PyAny>> {
    let (py, count, _) = (operands.py(), operands.len(), optimize);
    if count < 2 {
        raise!(InvalidArgument, "einsum: there must be subscripts and at least one operand");
    }
    if !["no", "equiv", "safe", "same_kind", "unsafe"].contains(&casting) {
        raise!(InvalidArgument, "einsum: there is no rule {casting:?} for casting");
    }
    if let Some(order) = order.filter(|order| !["K", "C", "A"].contains(order)) {
        host_only!("einsum: results are row-major, and the order is {order:?}");
    }
    let (subscripts, operands) = match operands.get_item(0)?.cast::<PyString>() {
        Ok(text) => (Subscripts::parse(text.to_str()?)?, arrays(operands.iter().skip(1))?),
        Err(_) => {
            let inputs = operands.iter().skip(1).step_by(2).map(|items| sublist(&items)).collect::<Result<_>>()?;
            let output = (count % 2 == 1).then(|| sublist(&operands.get_item(count - 1)?)).transpose()?;
            (Subscripts { inputs, output }, arrays(operands.iter().step_by(2).take(count / 2))?)
        }
    };
    if let ([only], None) = (&operands[..], out)
        && dtype.is_none_or(|dtype| dtype.0 == only.get().dtype(py).0)
        && let Some(layout) = subscripts.view(&only.get().layout(py))?.filter(|layout| !layout.shape.is_empty())
    {
        return deliver(py, "einsum", PyArray::view(only, layout)?, None);
    }
    let mut values = SmallVec::<[Array; 2]>::new();
    for operand in &operands {
        let value = operand.get().value(py)?;
        if let Some(dtype) = dtype
            && !py.import("numpy")?.call_method1("can_cast", (PyDType(value.dtype()), dtype, casting))?.is_truthy()?
        {
            raise!(DType, "einsum: {} can't become {} under the rule {casting:?}", value.dtype(), dtype.0);
        }
        let dtype = accumulator(&value, dtype, out)?;
        values.push(cast(value, dtype)?);
    }
    let mut result = subscripts.contract(&values)?;
    if let (Some(out), "unsafe") = (out, casting) {
        result = result.astype(out.getattr("dtype")?.extract::<PyDType>()?.0)?;
    }
    deliver(py, "einsum", result, out)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: einsum);
    Ok(())
}
