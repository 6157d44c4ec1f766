//! Users' own kernels.

use std::collections::BTreeMap;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use smelta::internal::{self, Input};
use smelta::kernel::Argument;
use smelta::sharing::is_shared;
use smelta::{Array, Kernel};
use smelta_core::{Class, Layout, Scalar};

use crate::array::{PyArray, lock};
use crate::device::{DeviceArg, or_default};
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released;
use crate::group::PyPrimitive;
use crate::operand::{Operand, number};

/// Your own kernel, in one source for CUDA and OpenCL.
///
/// `source` declares it as `KERNEL void name(...)`. `defines` gives macros: numbers, dtypes or lines of text.
/// `primitives` names the functions from `smelta.group` that it calls. It is built when first needed, and cached.
///
///     scale = sm.Kernel(
///         "KERNEL void scale(GLOBAL T* x, u64 n, T factor) { if (GLOBAL_ID < n) x[GLOBAL_ID] *= factor; }",
///         "scale",
///         defines={"T": x.dtype},
///     )
///     scale(x, x.size, 2.0, work_items=x.size)
#[pyclass(frozen, name = "Kernel", module = "smelta")]
pub struct PyKernel {
    kernel: Kernel,
    /// The work-items in a group.
    #[pyo3(get)]
    group_size: usize,
}

/// An argument, from the start of a launch to its end.
enum Held<'a> {
    Read(Operand),
    /// With its cell, and its positions there.
    Written(&'a PyArray, &'a Mutex<Array>, Layout),
}

#[pymethods]
impl PyKernel {
    #[new]
    #[pyo3(signature = (source, name, *, group_size=256, defines=None, primitives=None))]
    fn new(
        source: &str,
        name: &str,
        group_size: usize,
        defines: Option<&Bound<PyDict>>,
        primitives: Option<&Bound<PyDict>>,
    ) -> Result<Self> {
        Self { kernel: Kernel::new(source, name), group_size }.variant(None, defines, primitives)
    }

    /// The same source with another group size, or with some defines or primitives added or replaced.
    #[pyo3(signature = (*, group_size=None, defines=None, primitives=None))]
    fn variant(
        &self,
        group_size: Option<usize>,
        defines: Option<&Bound<PyDict>>,
        primitives: Option<&Bound<PyDict>>,
    ) -> Result<Self> {
        let group_size = group_size.unwrap_or(self.group_size);
        let mut kernel = self.kernel.clone().group_size(group_size);
        for (name, value) in defines.into_iter().flatten() {
            kernel = define(kernel, &name.extract::<String>()?, &value)?;
        }
        for (name, primitive) in primitives.into_iter().flatten() {
            let primitive = primitive.cast::<PyPrimitive>().map_err(PyErr::from)?.get().0;
            kernel = kernel.uses(&name.extract::<String>()?, primitive);
        }
        Ok(Self { kernel, group_size })
    }

    /// Builds kernels for a device now, side by side, so that no launch has to.
    #[staticmethod]
    #[pyo3(signature = (kernels, *, device=None))]
    fn build_all(py: Python, kernels: &Bound<PyAny>, device: Option<DeviceArg>) -> Result<()> {
        let kernel = |item: PyResult<Bound<PyAny>>| Ok(item?.cast::<Self>()?.get().kernel.clone());
        let kernels: Vec<_> = kernels.try_iter()?.map(kernel).collect::<PyResult<_>>()?;
        let device = or_default(py, device)?;
        Ok(released(py, || Kernel::build_all(&kernels, &device))?)
    }

    /// Queues the kernel in `groups` groups, or in enough of them for `work_items` work-items, and doesn't wait.
    ///
    /// It sees each array's elements in row-major order, and writes in place to those whose pointer isn't const.
    /// Nothing stops it from reaching outside them.
    #[pyo3(signature = (*arguments, groups=None, work_items=None))]
    fn __call__(&self, arguments: &Bound<PyTuple>, groups: Option<usize>, work_items: Option<usize>) -> Result<()> {
        let groups = match (groups, work_items) {
            (Some(groups), None) => groups,
            (None, Some(work_items)) => work_items.div_ceil(self.group_size.max(1)),
            _ => raise!(DType, "a kernel's launch takes either groups or work_items"),
        };
        let (py, objects) = (arguments.py(), arguments.iter().collect::<Vec<_>>());
        let writes = internal::written_arguments(&self.kernel, objects.len())?;
        check_apart(objects.iter().zip(&writes).filter_map(|(object, writes)| writes.then_some(object)))?;
        let held: Vec<_> =
            objects.iter().zip(writes).map(|(object, writes)| hold(object, writes)).collect::<Result<_>>()?;
        released(py, || launch(&self.kernel, groups, &held))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.kernel)
    }
}

/// Views are written through copies, so where two overlap, one's writes would be lost. Nor can a cell be locked twice.
/// Launches with every written cell locked, so that no other thread's write is lost when a view is put back.
fn launch(kernel: &Kernel, groups: usize, held: &[Held]) -> Result<()> {
    // One order of locking rules out deadlock.
    let cells = held.iter().filter_map(|held| if let Held::Written(_, cell, _) = held { Some(*cell) } else { None });
    let cells: BTreeMap<_, _> = cells.map(|cell| (std::ptr::from_ref(cell), cell)).collect();
    let mut wholes: BTreeMap<_, _> = cells.into_iter().map(|(place, cell)| (place, lock(cell))).collect();

    // A kernel sees whole buffers, so a view or shared memory goes through a copy.
    let copy = |held: &Held| match *held {
        Held::Written(array, cell, ref layout) => {
            let whole = &wholes[&std::ptr::from_ref(cell)];
            (!array.owns_cell() || is_shared(whole)).then(|| array.value_in(whole, layout)).transpose()
        }
        Held::Read(_) => Ok(None),
    };
    let mut copies: Vec<_> = held.iter().map(copy).collect::<Result<_>>()?;
    let mut unused: BTreeMap<_, _> = wholes.iter_mut().map(|(&place, whole)| (place, &mut **whole)).collect();
    let arguments = held.iter().zip(&mut copies).map(|(held, copy)| match (held, copy) {
        (_, Some(copy)) => copy.into(),
        (Held::Written(_, cell, _), None) => unused.remove(&std::ptr::from_ref(*cell)).expect("each is apart").into(),
        (Held::Read(Operand::Array(array)), _) => Argument::from(array),
        (Held::Read(Operand::Weak(number)), _) => Input::Scalar(*number).into(),
        (Held::Read(_), _) => unreachable!("every number is held as a weak one"),
    });
    // SAFETY: as with any foreign code that Python calls, the user vouches for the kernel.
    unsafe { kernel.launch(groups, arguments) }?;
    for (held, copy) in held.iter().zip(copies) {
        if let (Held::Written(array, cell, layout), Some(copy)) = (held, copy) {
            let whole = wholes.get_mut(&std::ptr::from_ref(*cell)).expect("each cell is locked");
            array.write_locked(whole, layout, |whole, window| {
                internal::set_window(whole, window, Input::Array(&copy))
            })?;
        }
    }
    Ok(())
}

fn check_apart<'a, 'py: 'a>(written: impl Iterator<Item = &'a Bound<'py, PyAny>>) -> Result<()> {
    let arrays: Vec<_> = written.filter_map(|object| object.cast::<PyArray>().ok()).collect();
    for (nth, array) in arrays.iter().enumerate() {
        if arrays[..nth].iter().any(|other| other.is(array) || other.get().shares_elements(array.py(), array.get())) {
            raise!(InvalidArgument, "a kernel can't write to the same elements through two parameters");
        }
    }
    Ok(())
}

fn hold<'a>(object: &'a Bound<PyAny>, is_written: bool) -> Result<Held<'a>> {
    Ok(match object.cast::<PyArray>().map(Bound::get) {
        Ok(array) if is_written => Held::Written(array, array.writable_cell()?, array.layout(object.py())),
        _ => match Operand::parse(object)? {
            Some(array @ Operand::Array(_)) => Held::Read(array),
            _ => Held::Read(Operand::Weak(number("a kernel's launch", object)?)),
        },
    })
}

fn define(kernel: Kernel, name: &str, value: &Bound<PyAny>) -> Result<Kernel> {
    if value.is_instance_of::<PyString>() {
        Ok(kernel.define(name, value.str()?.to_cow()?))
    } else if Operand::parse(value)?.is_some() {
        match number("a kernel's define", value)? {
            Scalar::Bool(flag) => Ok(kernel.define(name, u8::from(flag))),
            Scalar::Float(float) if !float.is_finite() => {
                Ok(kernel.define(name, format!("as_float({:#x}u)", (float as f32).to_bits())))
            }
            number if number.class() == Class::Complex => {
                raise!(DType, "the define {name} is complex, which the dialect can't write; define each part")
            }
            number => Ok(kernel.define(name, number)),
        }
    } else {
        Ok(kernel.define_type(name, value.extract::<PyDType>()?.0))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyKernel>()
}
