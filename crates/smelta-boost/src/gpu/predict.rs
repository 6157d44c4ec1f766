//! Prediction on a device.

use smelta_core::{Backend, Buffer, DType, Elements, Result};
use smelta_gpu::Gpu;

use super::kernels::{Draft, Kernels, download, draft, fields, upload, word};
use crate::Link;
use crate::model::{Fork, Model, Output};

pub(super) fn prediction(is_double: bool, gives_leaves: bool, is_linear: bool) -> Draft {
    let draft = draft!("predict", 128).define("Value", if is_double { "f64" } else { "f32" });
    let draft = draft.define("Result", if gives_leaves { "i32" } else { "f64" });
    draft.flag("GIVES_LEAVES", gives_leaves).flag("IS_LINEAR", is_linear)
}

/// The kernel's `Formula` for each leaf of a model, and their `Term`s. A plain tree's leaf is one with no terms.
fn formulas(model: &Model) -> [Vec<[u64; 2]>; 2] {
    let (mut formulas, mut terms) = (Vec::new(), Vec::new());
    for tree in &model.trees {
        for (nth, leaf) in tree.leaves.iter().enumerate() {
            let (constant, own) =
                tree.formulas.get(nth).map_or((leaf.value, &[][..]), |own| (own.constant, &own.terms));
            formulas.push([constant.to_bits(), word([terms.len() as u32, own.len() as u32])]);
            terms.extend(own.iter().map(|&(column, coefficient)| [coefficient.to_bits(), column.into()]));
        }
    }
    [formulas, terms]
}

/// [`Model::outputs`] numbers for each row of a table of float32 or float64. Leaves are int32. Other
/// outputs are float64, or on a device without that, float32 that the host has added up from the leaves, and
/// for linear trees from the rows too. It gives no contributions.
///
/// # Safety
/// The elements are the device's, and hold `rows` rows of the model's columns, one after another.
pub unsafe fn predict(
    gpu: &'static Gpu,
    model: &Model,
    table: Elements,
    rows: usize,
    output: Output,
) -> Result<Buffer> {
    assert_ne!(output, Output::Contributions);
    let (is_double, gives_leaves) = (table.dtype == DType::Float64, output == Output::Leaf || !gpu.info().float64);
    let (mut trees, mut splits, mut words, mut leaves) = (Vec::new(), Vec::new(), Vec::<[u32; 2]>::new(), Vec::new());
    for tree in &model.trees {
        trees.push([splits.len(), tree.forks.len(), leaves.len()].map(|number| number as u32));
        splits.extend(tree.forks.iter().map(|fork| {
            let test = if fork.is_categorical() {
                let (start, end) =
                    (tree.set_starts[fork.threshold as usize], tree.set_starts[fork.threshold as usize + 1]);
                word([words.len() as u32 + start, end - start])
            } else if is_double {
                fork.threshold.to_bits()
            } else {
                // The largest float32 that isn't above it divides the others as it does.
                let nearest = fork.threshold as f32;
                word([if f64::from(nearest) > fork.threshold { nearest.next_down() } else { nearest }, 0.0])
            };
            Fork { threshold: f64::from_bits(test), ..*fork }
        }));
        words.extend(&tree.set_words);
        leaves.extend(tree.leaves.iter().map(|leaf| leaf.value));
    }
    let (link, slope) = match if output == Output::Value { model.link } else { Link::Identity } {
        Link::Identity => (0, 0.0),
        Link::Square => (1, 0.0),
        Link::Exp => (2, 0.0),
        Link::Sigmoid(slope) => (3, slope),
        Link::Softmax => (4, 0.0),
        Link::Softplus => (5, 0.0),
    };
    let divisor = if output == Output::Value { model.divisor() } else { 1.0 };
    let is_linear = model.is_linear() && !gives_leaves;
    let [formulas, terms] = if is_linear { formulas(model) } else { Default::default() };

    let (width, dtype) = if gives_leaves { (trees.len(), DType::Int32) } else { (model.classes, DType::Float64) };
    let results = gpu.pool().allocate(rows.saturating_mul(width * dtype.size()))?;
    let kernels = Kernels::new(gpu, vec![("predict", prediction(is_double, gives_leaves, is_linear))])?;
    let buffers = [
        &results,
        table.buffer,
        &upload(gpu, &trees)?,
        &upload(gpu, &splits)?,
        &upload(gpu, &words)?,
        &upload(gpu, &leaves)?,
        &upload(gpu, &formulas)?,
        &upload(gpu, &terms)?,
    ];
    let (columns, [slope, divisor]) = (model.columns.count, [slope, divisor].map(f64::to_bits));
    let fields = fields![rows, table.offset, columns, trees.len(), model.classes, link, slope, divisor];
    // SAFETY: as the caller promises, and a model's forks lead only to its own forks, leaves, sets and columns.
    unsafe { kernels.launch_over("predict", rows, &buffers, &fields)? };
    if output == Output::Leaf || !gives_leaves {
        return Ok(results);
    }
    let mut values = Vec::new();
    if model.is_linear() {
        values.resize(rows * columns, 0f32);
        gpu.read(table.buffer, table.offset * size_of::<f32>(), bytemuck::cast_slice_mut(&mut values))?;
    }
    let sums = model.predict_from_leaves(rows, &download(gpu, &results, rows * width)?, &values, output);
    upload(gpu, &sums.iter().map(|&sum| sum as f32).collect::<Vec<_>>())
}
