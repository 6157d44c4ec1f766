//! Einstein summation, as a sequence of matrix products.

mod order;
pub(crate) mod subscripts;

use std::borrow::Borrow;

use smallvec::SmallVec;
use smelta_core::{Layout, Result, Shape, ShapeText, bail};

use self::subscripts::{Label, Labels, Subscripts};
use super::layouts::check_shape;
use super::promote::{common_runtime, common_type_of};
use crate::Array;
use crate::operand::Input;

const NAME: &str = "einsum";

/// Multiplies arrays whose axes are named by letters, and sums over the letters that the result doesn't have.
///
/// Without `->`, the result has the letters that occur once, in alphabetical order. A letter twice in one operand takes
/// a diagonal, and `...` stands for axes that broadcast. Pairs are multiplied by [`Array::matmul`], in the order with
/// the fewest multiplications for up to five operands, and in a greedy one for more.
///
/// ```
/// # use smelta::{Array, Device, einsum};
/// let a = Array::from_slice(&[0, 1, 2, 3], [2, 2], &Device::cpu())?;
/// assert_eq!(einsum("ij,jk->ik", [&a, &a])?.to_vec::<i32>()?, [2, 3, 6, 11]);
/// assert_eq!(einsum("ii", [&a])?.item::<i32>()?, 3);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn einsum(subscripts: &str, operands: impl IntoIterator<Item = impl Borrow<Array>>) -> Result<Array> {
    let operands: SmallVec<[Array; 2]> = operands.into_iter().map(|operand| operand.borrow().clone()).collect();
    Subscripts::parse(subscripts)?.contract(&operands)
}

impl Subscripts {
    /// The result as a view of the only operand, if there is nothing to sum.
    pub fn view(&self, operand: &Layout) -> Result<Option<Layout>> {
        let (inputs, output) = self.resolve([operand.shape.len()].into_iter())?;
        let (layout, labels) = diagonals(operand, &inputs[0])?;
        Ok((labels.len() == output.len()).then(|| arranged(&layout, &labels, &output)))
    }

    /// As [`einsum`].
    pub fn contract(&self, operands: &[Array]) -> Result<Array> {
        let (inputs, output) = self.resolve(operands.iter().map(Array::ndim))?;
        let all: SmallVec<[_; 2]> = operands.iter().map(Input::Array).collect();
        let dtype = common_type_of(&all, &common_runtime(NAME, &all)?.device);
        let mut terms = SmallVec::<[Term; 2]>::new();
        for (operand, labels) in operands.iter().zip(&inputs) {
            terms.push(Term::new(&operand.convert(NAME, dtype)?, labels)?);
        }
        check_lengths(&terms, operands)?;

        let is_in = |terms: &[Term], label: Label| terms.iter().any(|term| term.labels.contains(&label));
        for nth in 0..terms.len() {
            let is_needed =
                |label| output.contains(&label) || is_in(&terms[..nth], label) || is_in(&terms[nth + 1..], label);
            if let Some(sums) = terms[nth].summed(is_needed)? {
                terms[nth] = sums;
            }
        }
        for (first, second) in order::pairs(&terms, &output) {
            let (right, left) = (terms.remove(second), terms.remove(first));
            let product = left.times(&right, |label| output.contains(&label) || is_in(&terms, label))?;
            terms.push(product);
        }
        Ok(terms[0].arranged(&output))
    }
}

/// An array with a label of its own for each axis. None has length 1.
struct Term {
    array: Array,
    labels: Labels,
}

impl Term {
    fn new(array: &Array, labels: &[Label]) -> Result<Self> {
        let (layout, labels) = diagonals(array.layout(), labels)?;
        // An axis of length 1 broadcasts, which is the same as having no such axis.
        let axes = (0..labels.len()).filter(|&axis| layout.shape[axis] != 1);
        let array = array.with_layout(layout.select_axes(axes.clone()));
        Ok(Self { array, labels: axes.map(|axis| labels[axis]).collect() })
    }

    fn axes(&self) -> impl Iterator<Item = (Label, usize)> {
        self.labels.iter().copied().zip(self.array.shape().iter().copied())
    }

    fn length(&self, label: Label) -> Option<usize> {
        self.axes().find_map(|(own, length)| (own == label).then_some(length))
    }

    fn labels_if(&self, is_chosen: impl Fn(Label) -> bool) -> Labels {
        self.labels.iter().copied().filter(|&label| is_chosen(label)).collect()
    }

    fn arranged(&self, order: &[Label]) -> Array {
        self.array.with_layout(arranged(self.array.layout(), &self.labels, order))
    }

    /// The sums over the labels that aren't needed, if there are any.
    fn summed(&self, is_needed: impl Fn(Label) -> bool) -> Result<Option<Self>> {
        let axes = (0..self.labels.len()).filter(|&axis| !is_needed(self.labels[axis]));
        let axes: SmallVec<[isize; 4]> = axes.map(|axis| axis as isize).collect();
        if axes.is_empty() {
            return Ok(None);
        }
        let array = self.array.sum(&axes[..])?.astype(self.array.dtype())?;
        Ok(Some(Self { array, labels: self.labels_if(is_needed) }))
    }

    fn times(&self, other: &Self, is_needed: impl Fn(Label) -> bool) -> Result<Self> {
        let batch = self.labels_if(|label| other.labels.contains(&label) && is_needed(label));
        let depth = self.labels_if(|label| other.labels.contains(&label) && !is_needed(label));
        let rows = self.labels_if(|label| !other.labels.contains(&label));
        let columns = other.labels_if(|label| !self.labels.contains(&label));
        let labels = joined([&batch, &rows, &columns]);
        let shape: Shape = labels.iter().filter_map(|&label| self.length(label).or(other.length(label))).collect();
        check_shape(NAME, &shape)?;

        if depth.is_empty() || rows.is_empty() && columns.is_empty() {
            // As a formula it fuses with what feeds it.
            let labels = joined([&labels, &depth]);
            let products = Self { array: self.arranged(&labels).try_multiply(other.arranged(&labels))?, labels };
            return Ok(products.summed(|label| !depth.contains(&label))?.unwrap_or(products));
        }
        // Without a batch, a side that has no axes is left out, which makes a vector.
        let matrices = |term: &Self, sides: [&Labels; 2]| {
            let size = |side: &Labels| side.iter().filter_map(|&label| term.length(label)).product();
            let merged = sides.into_iter().filter(|side| !(side.is_empty() && batch.is_empty())).map(size);
            let shape: Shape = shape[..batch.len()].iter().copied().chain(merged).collect();
            let array = term.arranged(&joined([&batch, sides[0], sides[1]]));
            if array.shape() == &shape[..] { array } else { array.reshaped(&shape) }
        };
        let product = matrices(self, [&rows, &depth]).matmul(&matrices(other, [&depth, &columns]))?;
        Ok(Self { array: if product.shape() == &shape[..] { product } else { product.reshaped(&shape) }, labels })
    }
}

fn joined<const N: usize>(parts: [&Labels; N]) -> Labels {
    parts.into_iter().flatten().copied().collect()
}

/// The layout with each label once.
fn diagonals(layout: &Layout, labels: &[Label]) -> Result<(Layout, Labels)> {
    let (mut merged, mut distinct) = (layout.select_axes([]), Labels::new());
    for (&label, (length, stride)) in labels.iter().zip(layout.axes()) {
        match distinct.iter().position(|&seen| seen == label) {
            Some(axis) if merged.shape[axis] == length => merged.strides[axis] += stride,
            Some(_) => {
                let shape = ShapeText(&layout.shape);
                bail!(Shape, "{NAME}: a repeated subscript names axes of two lengths in the shape {shape}");
            }
            None => {
                distinct.push(label);
                merged.shape.push(length);
                merged.strides.push(stride);
            }
        }
    }
    Ok((merged, distinct))
}

/// The layout with an axis for each label in `order`, which has length 1 if it lacks that.
fn arranged(layout: &Layout, labels: &[Label], order: &[Label]) -> Layout {
    let mut result = layout.select_axes([]);
    for label in order {
        let axis = labels.iter().position(|own| own == label);
        result.shape.push(axis.map_or(1, |axis| layout.shape[axis]));
        result.strides.push(axis.map_or(0, |axis| layout.strides[axis]));
    }
    result
}

fn check_lengths(terms: &[Term], operands: &[Array]) -> Result<()> {
    for (nth, term) in terms.iter().enumerate() {
        for (label, length) in term.axes() {
            if let Some(other) = terms[..nth].iter().find_map(|term| term.length(label)).filter(|&n| n != length) {
                let shapes: Vec<_> = operands.iter().map(|operand| ShapeText(operand.shape()).to_string()).collect();
                bail!(Shape, "{NAME}: a subscript has the lengths {other} and {length}, in {}", shapes.join(", "));
            }
        }
    }
    Ok(())
}
