//! An objective on a device: its slopes, and the percentiles of its leaves.

use smelta_core::{Backend, Buffer, DType, Elements, Payload, Primitives, Result, Sort};
use smelta_gpu::Gpu;

use super::kernels::{Draft, Kernels, download, draft, fields, upload, word};
use crate::learner::Shape;
use crate::objective::ranking::SIGMOID_STEPS;
use crate::objective::{Loss, Objective};

pub(super) struct DeviceObjective {
    pub labels: Buffer,
    weights: Buffer,
    /// Empty unless they differ from the weights.
    relative_weights: Buffer,
    query_starts: Buffer,
    /// A float64 for each row, if the objective ranks.
    scratch: Buffer,
    /// The class weights, or LambdaRank's four tables.
    tables: Vec<Buffer>,
}

fn tables(objective: &Objective) -> Vec<&[f64]> {
    match &objective.pairs {
        Some(pairs) => vec![&pairs.gains, &pairs.discounts, &pairs.inverse_best, &pairs.sigmoids],
        None => vec![objective.class_weights.as_flattened()],
    }
}

impl DeviceObjective {
    pub fn drafts(objective: &Objective, has_unit_hessians: bool) -> Vec<(&'static str, Draft)> {
        let mut drafts = match objective.loss {
            Loss::Custom => vec![],
            Loss::LambdaRank => vec![("slopes", draft!("lambdarank", 64))],
            Loss::XeNdcg => vec![("slopes", draft!("xendcg", 32))],
            loss => {
                let slopes = draft!("slopes", 256).flag(&format!("IS_{loss:?}").to_uppercase(), true);
                vec![("slopes", slopes.flag("HAS_UNIT_HESSIANS", has_unit_hessians))]
            }
        };
        if objective.percentile.is_some() {
            drafts.extend([("residuals", draft!("residuals", 256)), ("percentile", draft!("percentile", 256))]);
        }
        drafts
    }

    /// The bytes that it holds, and that its percentiles take for a while.
    pub fn bytes(objective: &Objective) -> usize {
        let passing = if objective.percentile.is_some() { 56 } else { 8 * usize::from(objective.loss.is_ranking()) };
        let floats =
            objective.targets.labels.len() + objective.targets.weights.len() + objective.targets.query_starts.len();
        4 * floats + passing * objective.targets.rows + tables(objective).into_iter().map(size_of_val).sum::<usize>()
    }

    pub fn new(gpu: &Gpu, objective: &Objective) -> Result<Self> {
        let targets = &objective.targets;
        Ok(Self {
            labels: upload(gpu, &targets.labels)?,
            weights: upload(gpu, &targets.weights)?,
            relative_weights: upload(
                gpu,
                if objective.loss == Loss::Mape { &objective.relative_weights } else { &[] },
            )?,
            query_starts: upload(gpu, &targets.query_starts)?,
            scratch: gpu.pool().allocate(if objective.loss.is_ranking() {
                targets.rows * size_of::<f64>()
            } else {
                0
            })?,
            tables: tables(objective).into_iter().map(|table| upload(gpu, table)).collect::<Result<_>>()?,
        })
    }

    fn relative_weights(&self, objective: &Objective) -> &Buffer {
        if objective.loss == Loss::Mape { &self.relative_weights } else { &self.weights }
    }

    /// # Safety
    /// This was made for the objective. The scores and the slopes have each row's for each class, and `order` a word for each row.
    pub unsafe fn slopes(
        &self,
        kernels: &Kernels,
        objective: &Objective,
        round: u32,
        [scores, slopes, order]: [&Buffer; 3],
    ) -> Result<()> {
        let Self { labels, weights, query_starts, scratch, tables, .. } = self;
        let (targets, shape) = (&objective.targets, objective.shape.to_bits());
        let (rows, queries, has_weights) = (targets.rows, targets.queries(), !targets.weights.is_empty());
        // SAFETY: as the caller promises, and the objective has checked the labels against its tables.
        unsafe {
            if let Some(pairs) = &objective.pairs {
                let buffers: Vec<_> =
                    [slopes, order, scratch, scores, labels, weights, query_starts].into_iter().chain(tables).collect();
                let (reach, steps_per_unit) = (pairs.reach.to_bits(), pairs.steps_per_unit.to_bits());
                let fields = fields![
                    shape,
                    reach,
                    steps_per_unit,
                    SIGMOID_STEPS,
                    pairs.truncation,
                    pairs.normalises,
                    has_weights
                ];
                kernels.launch("slopes", queries, &buffers, &fields)
            } else if objective.loss == Loss::XeNdcg {
                let buffers = [slopes, scratch, scores, labels, weights, query_starts];
                kernels.launch_over("slopes", queries, &buffers, &fields![queries, objective.seed, round, has_weights])
            } else {
                let buffers = [slopes, scores, labels, weights, self.relative_weights(objective), &tables[0]];
                let fields =
                    fields![rows, objective.classes, shape, has_weights, !objective.relative_weights.is_empty()];
                kernels.launch_over("slopes", rows, &buffers, &fields)
            }
        }
    }

    /// # Safety
    /// This was made for the objective. The scores, the leaves and any marks have each row's, and agree with the shape's ranges.
    pub unsafe fn percentiles(
        &self,
        kernels: &Kernels,
        objective: &Objective,
        shape: &Shape,
        [scores, leaves]: [&Buffer; 2],
        marks: Option<&Buffer>,
    ) -> Result<Vec<f64>> {
        let (gpu, rows, count) = (kernels.gpu, objective.targets.rows, shape.ranges.len());
        let percentile = objective.percentile.expect("the objective has one");
        let ends = shape.ranges.iter().scan(0, |end, range| {
            *end += range[1] - range[0];
            Some(*end)
        });
        let starts = upload(gpu, &[0].into_iter().chain(ends).collect::<Vec<u32>>())?;
        let [residuals, sorted_leaves, results] =
            [rows * 8, rows * 4, count * 8].map(|bytes| gpu.pool().allocate(bytes));
        let (residuals, sorted_leaves, results) = (residuals?, sorted_leaves?, results?);
        // SAFETY: each buffer has an entry for each row or each leaf, and a sort's payload is a permutation of the rows.
        unsafe {
            let prepare = |order: &Buffer, is_second: bool| {
                let buffers =
                    [&residuals, &sorted_leaves, leaves, order, scores, &self.labels, marks.unwrap_or(leaves)];
                kernels.launch_over("residuals", rows, &buffers, &fields![rows, is_second, marks.is_some()])
            };
            let sort = |buffer: &Buffer, dtype, payload: Payload| {
                let keys = Elements { buffer, offset: 0, dtype }.into();
                let sorted =
                    gpu.sort(&Sort { keys, rows: 1, length: rows, descending: false, wants_keys: false, payload });
                sorted.map(|sorted| sorted.payload.expect("it was asked for"))
            };
            prepare(leaves, false)?;
            let order = sort(&residuals, DType::Float64, Payload::Positions)?;
            prepare(&order, true)?;
            let order = sort(
                &sorted_leaves,
                DType::UInt32,
                Payload::Values(Elements { buffer: &order, offset: 0, dtype: DType::Int64 }),
            )?;
            let fields = fields![
                percentile.alpha.to_bits(),
                word(percentile.scale.unwrap_or_default()),
                percentile.scale.is_some()
            ];
            kernels.launch(
                "percentile",
                count,
                &[&results, &residuals, &order, &starts, self.relative_weights(objective)],
                &fields,
            )?;
        }
        download(gpu, &results, count)
    }
}
