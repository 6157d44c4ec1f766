//! What stands for each key: a few forms of ordinary array code, and the sizes in its bucket.

use std::sync::Arc;

use smelta_core::{DType, Reduction, Repeats, Result};
use smelta_gpu::profile::{Family, Key, LARGE};

use super::{products, routes};
use crate::operand::Input;
use crate::ops::scan::cumulative;
use crate::{Array, Axes, Order, s};

/// A computation whose results are exact on small whole numbers, in whatever order it adds them, unless its workload
/// [is inexact](Workload::is_inexact).
#[derive(Clone)]
pub(crate) struct Form {
    pub name: &'static str,
    /// Its operands, of which the largest has about that many elements: a power of two.
    pub shapes: Arc<dyn Fn(usize) -> Vec<Vec<usize>> + Send + Sync>,
    pub compute: fn(&[Array]) -> Result<Array>,
}

#[derive(Clone)]
pub(crate) struct Workload {
    pub key: Key,
    /// How much it matters, against the others.
    pub importance: f64,
    /// The least and greatest sizes to try.
    pub sizes: [usize; 2],
    /// Time grows by this power of the size.
    pub growth: f64,
    /// Makes a length odd, and keeps it within the bucket.
    pub nudge: fn(usize) -> usize,
    /// The first is the one that is tuned. A winner mustn't lose on the rest.
    pub forms: Vec<Form>,
}

impl Workload {
    /// Whether it factors or transforms, so that its results are rounded whatever its operands.
    pub fn is_inexact(&self) -> bool {
        matches!(self.key.family, Family::Offload | Family::VendorLibrary) && self.key.layout != "matmul"
    }

    /// One for each layout and bucket of a family.
    pub fn all(family: Family, dtype: DType) -> Vec<Self> {
        let layouts = match family {
            Family::Elementwise => elementwise(),
            Family::Reduction => reductions(),
            Family::MatrixVector => matrix_vector(),
            Family::Scan => scans(),
            Family::Sort => sorts(),
            Family::Scatter => scatters(),
            Family::Offload => return routes::workloads(family, dtype).collect(),
            Family::VendorLibrary => {
                return products::workloads(family, dtype)
                    .into_iter()
                    .chain(routes::workloads(family, dtype))
                    .collect();
            }
            _ => return products::workloads(family, dtype),
        };
        let in_buckets = |(layout, importance, forms): Layout| {
            // Small kernels take little longer than their launch, so there is less to gain.
            [("large", 1.0, [LARGE, LARGE << 6]), ("small", 0.1, [LARGE >> 6, LARGE >> 1])].map(
                |(bucket, share, sizes)| Self {
                    key: Key { family, dtype, layout, bucket },
                    importance: importance * share,
                    sizes,
                    growth: 1.0,
                    nudge: |length| if length < 16 { length } else { length + 1 + 2 * (length.ilog2() as usize % 2) },
                    forms: forms.clone(),
                },
            )
        };
        layouts.into_iter().flat_map(in_buckets).collect()
    }
}

/// A layout's name, importance and forms.
type Layout = (&'static str, f64, Vec<Form>);

pub(super) fn form(
    name: &'static str,
    shapes: impl Fn(usize) -> Vec<Vec<usize>> + Send + Sync + 'static,
    compute: fn(&[Array]) -> Result<Array>,
) -> Form {
    Form { name, shapes: Arc::new(shapes), compute }
}

/// About `size` elements in rows of `length`.
fn rows(size: usize, length: usize) -> Vec<usize> {
    vec![(size / length).max(2), length]
}

/// A matrix that is square, or twice as high as wide.
fn square(size: usize) -> Vec<usize> {
    rows(size, 1 << (size.ilog2() / 2))
}

fn turned(mut shape: Vec<usize>) -> Vec<usize> {
    shape.reverse();
    shape
}

fn elementwise() -> Vec<Layout> {
    let multiply_add = |x: &[Array]| x[0].try_multiply(&x[1])?.try_add(&x[0]);
    let shifted = |x: &[Array]| x[0].slice(s![1..])?.try_add(x[1].slice(s![..-1])?);
    let add_transpose = |x: &[Array]| x[0].try_add(x[1].transpose());
    let stencil = |x: &[Array]| {
        let across = x[0].slice(s![1..-1, 2..])?.try_add(x[0].slice(s![1..-1, ..-2])?)?;
        across.try_add(x[0].slice(s![2.., 1..-1])?)?.try_add(x[0].slice(s![..-2, 1..-1])?)
    };
    // The results are two shorter than the operands, and must stay in the bucket.
    let bordered = |size: usize| vec![rows(size, 512.max(square(size)[1])).iter().map(|length| length + 4).collect()];
    let flat = vec![
        form("x * y + x", |size| vec![vec![size]; 2], multiply_add),
        form("x[1:] + y[:-1]", |size| vec![vec![size + 4]; 2], shifted),
        form("x * row + x", |size| vec![rows(size, 256), vec![256]], multiply_add),
    ];
    let transposed = vec![
        form("x + y.T", |size| vec![square(size), turned(square(size))], add_transpose),
        form("x + y.T", |size| vec![rows(size, 32), turned(rows(size, 32))], add_transpose),
    ];
    vec![
        ("flat", 1.0, flat),
        ("transposed", 0.5, transposed),
        ("stencil", 0.3, vec![form("a stencil", bordered, stencil)]),
    ]
}

fn reductions() -> Vec<Layout> {
    let (along, down) = (|x: &[Array]| x[0].sum(-1), |x: &[Array]| x[0].sum(0));
    let passes = |x: &[Array]| x[0].try_add(x[0].sum(Axes::keep(-1))?.astype(x[0].dtype())?);
    let along = vec![
        form("sum", |size| vec![vec![size]], along),
        form("sums of rows", |size| vec![rows(size, 4096)], along),
        form("sums of rows", |size| vec![rows(size, 64)], along),
    ];
    let down = vec![
        form("sums of columns", |size| vec![square(size)], down),
        form("sums of columns", |size| vec![rows(size, 64)], down),
        form("sums of columns", |size| vec![turned(rows(size, 64))], down),
    ];
    let passes = vec![
        form("x + its rows' sums", |size| vec![rows(size, 4096)], passes),
        form("x + its rows' sums", |size| vec![rows(size, 128)], passes),
    ];
    vec![("rows", 1.0, along), ("columns", 0.6, down), ("passes", 0.5, passes)]
}

fn matrix_vector() -> Vec<Layout> {
    fn with_vector(matrix: Vec<usize>, axis: usize) -> Vec<Vec<usize>> {
        let vector = vec![matrix[axis]];
        vec![matrix, vector]
    }
    let (along, down) = (|x: &[Array]| x[0].matmul(&x[1]), |x: &[Array]| x[0].transpose().matmul(&x[1]));
    let along = vec![
        form("A @ x", |size| with_vector(square(size), 1), along),
        form("A @ x", |size| with_vector(rows(size, 128), 1), along),
        form("A @ x", |size| with_vector(turned(rows(size, 64)), 1), along),
    ];
    let down = vec![
        form("A.T @ x", |size| with_vector(square(size), 0), down),
        form("A.T @ x", |size| with_vector(rows(size, 64), 0), down),
        form("A.T @ x", |size| with_vector(turned(rows(size, 128)), 0), down),
    ];
    vec![("rows", 1.2, along), ("columns", 1.1, down)]
}

fn scans() -> Vec<Layout> {
    let along = |x: &[Array]| cumulative(&x[0], Reduction::Sum, -1, Some(x[0].dtype()), false);
    let down = |x: &[Array]| cumulative(&x[0], Reduction::Sum, 0, Some(x[0].dtype()), false);
    let long = vec![
        form("cumulative_sum", |size| vec![vec![size]], along),
        form("cumulative_sum of rows", |size| vec![rows(size, 1 << 14)], along),
    ];
    let short = vec![
        form("cumulative_sum of rows", |size| vec![rows(size, 1024)], along),
        form("cumulative_sum of rows", |size| vec![rows(size, 32)], along),
    ];
    let down = vec![
        form("cumulative_sum of columns", |size| vec![square(size)], down),
        form("cumulative_sum of columns", |size| vec![rows(size, 16)], down),
    ];
    vec![("long_rows", 0.8, long), ("short_rows", 0.2, short), ("columns", 0.2, down)]
}

fn sorts() -> Vec<Layout> {
    let (keys, pairs) =
        (|x: &[Array]| x[0].sort(-1, Order::Ascending), |x: &[Array]| x[0].argsort(-1, Order::Ascending));
    let long = |name, sort: fn(&[Array]) -> _| {
        vec![form(name, |size| vec![vec![size]], sort), form(name, |size| vec![rows(size, 1 << 15)], sort)]
    };
    let short = |name, sort: fn(&[Array]) -> _| {
        let lengths: [fn(usize) -> _; _] =
            [|size| vec![rows(size, 256)], |size| vec![rows(size, 16)], |size| vec![rows(size, 2048)]];
        lengths.map(|shapes| form(name, shapes, sort)).into()
    };
    vec![
        ("long_rows", 0.9, long("sort", keys)),
        ("long_pairs", 0.5, long("argsort", pairs)),
        ("short_rows", 0.4, short("sort", keys)),
        ("short_pairs", 0.2, short("argsort", pairs)),
    ]
}

fn scatters() -> Vec<Layout> {
    fn into<const BINS: usize>(x: &[Array]) -> Result<Array> {
        // A multiplicative hash of each position stands for a random index.
        let hashes = x[0].counter(x[0].shape()).astype(DType::UInt32)? * 2_654_435_761_u32;
        let indices = ((&hashes * &hashes) >> 16).astype(DType::Int32)? % BINS as i32;
        let mut totals = Array::zeros([BINS], x[0].dtype(), x[0].device())?;
        totals.scatter_in_range(&indices, Input::Array(&x[0]), Repeats::Fold(Reduction::Sum))?;
        Ok(totals)
    }
    let vector = |size| vec![vec![size]];
    let few = vec![form("add.at in 1000 bins", vector, into::<1000>), form("add.at in 10 bins", vector, into::<10>)];
    let many =
        vec![form("add.at in 10000 bins", vector, into::<10_000>), form("add.at in 3000 bins", vector, into::<3000>)];
    vec![("few_bins", 0.75, few), ("many_bins", 0.1, many)]
}
