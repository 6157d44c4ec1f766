//! An orthonormal basis, kept in the rows of one array that is written in place.

use smelta_core::{Result, Scalar};

use super::operators::product;
use super::vectors::{dot, inverse, pass, settle, squares};
use crate::ops::layouts::check_shape;
use crate::sparse::Operator;
use crate::{Array, Complex, s};

/// A vector of a basis as it was before it was normalised.
///
/// Operators are given this in place of a row. A sparse product would copy a row, and a function that kept one would
/// have the whole basis copied.
pub(super) struct Direction {
    pub vector: Array,
    pub norm: Array,
    /// The reciprocal of the norm, or zero.
    pub scale: Array,
}

pub(super) struct Basis<'a> {
    /// A row is read only once it has been written. No view may be alive during a write.
    vectors: Array,
    /// The matrix of the inner product, unless that is the identity.
    metric: Option<&'a dyn Operator>,
}

impl<'a> Basis<'a> {
    /// Room for some vectors like one.
    pub fn new(capacity: usize, like: &Array, metric: Option<&'a dyn Operator>) -> Result<Self> {
        let (shape, runtime) = ([capacity, like.size()], like.runtime());
        check_shape("basis", &shape)?;
        let bytes = (capacity * like.size()).saturating_mul(like.dtype().size());
        runtime.make_room(bytes);
        Ok(Self { vectors: like.result(like.dtype(), &shape, runtime.backend.pool().allocate(bytes)?), metric })
    }

    pub fn row(&self, nth: usize) -> Result<Array> {
        self.vectors.slice(s![nth])
    }

    /// Writes a vector, or several, from a row on.
    pub fn write(&mut self, first: usize, vectors: Array) -> Result<()> {
        let count = vectors.size() / self.vectors.shape()[1];
        self.vectors.set(s![first..first + count], vectors)?;
        self.vectors.eval()
    }

    /// The inner product.
    pub fn inner(&self, x: &Array, y: &Array) -> Result<Array> {
        self.metric.map_or_else(|| dot(x, y), |metric| dot(x, &product(metric, y)?))
    }

    /// A vector's inner products with the first `count` rows.
    pub fn components(&self, count: usize, w: &Array) -> Result<Array> {
        let w = self.metric.map_or_else(|| Ok(w.clone()), |metric| product(metric, w))?.conjugated();
        w.eval()?;
        let components = self.vectors.slice(s![..count])?.matmul(&w)?.conjugated();
        components.eval().map(|()| components)
    }

    /// One pass of classical Gram-Schmidt. It takes a vector's components along the first `count` rows out, and gives
    /// them.
    pub fn project_out(&self, count: usize, w: &mut Array) -> Result<Array> {
        w.eval()?;
        let components = self.components(count, w)?;
        *w = &*w - components.matmul(&self.vectors.slice(s![..count])?)?;
        w.eval().map(|()| components)
    }

    /// Normalises a vector, and writes it in a row if there is one of that number.
    pub fn put(&mut self, nth: usize, w: Array) -> Result<Direction> {
        let squares = if self.metric.is_some() { self.inner(&w, &w)?.real().abs() } else { squares(&w)? };
        settle([&w, &squares])?;
        let norm = squares.sqrt();
        let scale = inverse(&norm);
        pass([&w, &norm, &scale])?;
        if nth < self.vectors.shape()[0] {
            self.write(nth, &w * &scale)?;
        }
        Ok(Direction { vector: w, norm, scale })
    }

    /// Sums of the first rows, with a row of `weights` for each sum. `shape` is that of the weights.
    pub fn combine(&self, weights: impl IntoIterator<Item = Complex<f64>>, shape: &[usize]) -> Result<Array> {
        let is_complex = self.vectors.dtype().is_complex();
        let scalar = |z: Complex<f64>| if is_complex { Scalar::Complex(z.re, z.im) } else { Scalar::Float(z.re) };
        let weights: Vec<_> = weights.into_iter().map(scalar).collect();
        let weights = Array::from_scalars(&weights, self.vectors.dtype(), self.vectors.device())?.reshaped(shape);
        weights.matmul(&self.vectors.slice(s![..shape[shape.len() - 1]])?)
    }
}
