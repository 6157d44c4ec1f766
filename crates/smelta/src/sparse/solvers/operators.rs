//! Dense matrices and functions as operators, and the products that solvers take.

use smelta_core::{Class, DType, Result, ShapeText, bail};

use crate::sparse::Operator;
use crate::{Array, Device};

/// A function of vectors as an [`Operator`], so that a stencil needs no matrix.
///
/// ```
/// use smelta::sparse::{FnOperator, SolveOptions, Status, cg};
/// use smelta::{Array, DType, Device};
///
/// let stencil = FnOperator::new([50, 50], DType::Float32, |x| Ok(x * 3.0 - x.roll(1, 0)? - x.roll(-1, 0)?));
/// let b = Array::linspace(0, 1, 50, DType::Float32, &Device::default())?;
/// assert_eq!(cg(&stencil, &b, &SolveOptions::default())?.status, Status::Converged);
/// # Ok::<(), smelta::Error>(())
/// ```
pub struct FnOperator<F> {
    shape: [usize; 2],
    dtype: DType,
    function: F,
}

impl<F: Fn(&Array) -> Result<Array>> FnOperator<F> {
    /// `function` gives the product with a vector.
    pub fn new(shape: [usize; 2], dtype: DType, function: F) -> Self {
        Self { shape, dtype, function }
    }
}

impl<F: Fn(&Array) -> Result<Array>> Operator for FnOperator<F> {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        (self.function)(x)
    }
}

/// An array with two axes is a dense matrix. The products of any other are errors.
impl Operator for Array {
    fn shape(&self) -> [usize; 2] {
        self.shape().try_into().unwrap_or([self.size(); 2])
    }

    fn dtype(&self) -> DType {
        self.dtype()
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        stored_matrix(self)?.matmul(x)
    }

    fn apply_adjoint(&self, x: &Array) -> Result<Array> {
        Ok(stored_matrix(self)?.transpose().matmul(&x.clone().conjugated())?.conjugated())
    }
}

fn stored_matrix(array: &Array) -> Result<&Array> {
    if array.ndim() != 2 {
        bail!(Shape, "a dense operator needs two axes, and has the shape {}", ShapeText(array.shape()));
    }
    array.eval().map(|()| array)
}

/// The product with a vector, in that vector's type.
pub(super) fn product(a: &dyn Operator, x: &Array) -> Result<Array> {
    checked(a.apply(x)?, a.shape()[0], x)
}

/// The same for the adjoint.
pub(super) fn adjoint_product(a: &dyn Operator, x: &Array) -> Result<Array> {
    checked(a.apply_adjoint(x)?, a.shape()[1], x)
}

/// The same for an operator that is the identity if it is absent.
pub(super) fn product_or_same(a: Option<&dyn Operator>, x: &Array) -> Result<Array> {
    a.map_or_else(|| Ok(x.clone()), |a| product(a, x))
}

fn checked(y: Array, length: usize, x: &Array) -> Result<Array> {
    if y.shape() != [length] {
        bail!(Shape, "an operator with {length} rows gave a product of the shape {}", ShapeText(y.shape()));
    }
    if y.device() != x.device() {
        bail!(Device, "an operator gave a product on {} for a vector on {}", y.device(), x.device());
    }
    if y.dtype().is_complex() && !x.dtype().is_complex() {
        bail!(DType, "an operator gave a complex product in a real problem; give the matrix a complex type");
    }
    if y.dtype() == x.dtype() { Ok(y) } else { y.astype(x.dtype()) }
}

/// The number of rows of an operator that has to be square, and that any `others` have to match.
pub(super) fn square_side(name: &str, a: &dyn Operator, others: &[(&str, Option<&dyn Operator>)]) -> Result<usize> {
    let shape = a.shape();
    if shape[0] != shape[1] {
        bail!(Shape, "{name}: the matrix must be square, and has the shape {}", ShapeText(&shape));
    }
    for (role, other) in others.iter().filter_map(|&(role, other)| Some((role, other?.shape()))) {
        if other != shape {
            bail!(Shape, "{name}: the matrix has the shape {}, and {role} {}", ShapeText(&shape), ShapeText(&other));
        }
    }
    Ok(shape[0])
}

/// The type in which to work with operands of some types.
pub(super) fn working_type(dtypes: impl IntoIterator<Item = DType>, device: &Device) -> DType {
    let float = |dtype: DType| if dtype.class() < Class::Float { device.default_float() } else { dtype };
    device.nearest_supported(dtypes.into_iter().map(float).fold(DType::Float32, DType::promote))
}
