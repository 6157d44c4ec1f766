//! A planned group primitive as a function in the dialect.

use std::fmt::Display;

use smelta_core::{DType, Reduction};

use super::pieces::{self, Element, Order, fill};
use super::{Algorithm, Plan, Task};
use crate::fused::literal;
use crate::prelude::{c_type, raw_type};

impl Plan {
    /// Defines the function `name`, and the constants `{name}_LOCAL_BYTES` and `{name}_GLOBAL_BYTES`.
    pub(crate) fn source(&self, name: &str) -> String {
        let function = match self.request.task {
            Task::Reduce(op) | Task::InclusiveScan(op) | Task::ExclusiveScan(op) => self.fold_source(name, op),
            Task::Sort if self.request.width.is_none() => self.sort_source(name, self.request.is_striped),
            Task::Sort | Task::Rank => self.cluster_source(name),
            Task::JointSort => self.joint_source(name),
        };
        let Self { local_bytes, global_bytes, .. } = self;
        format!("#define {name}_LOCAL_BYTES {local_bytes}\n#define {name}_GLOBAL_BYTES {global_bytes}\n{function}")
    }

    fn fold_source(&self, name: &str, op: Reduction) -> String {
        let (dtype, total) = (self.request.dtype, self.total_type());
        let [widen, narrow] = if dtype == total { ["", ""] } else { ["widen_half", "round_to_half"] };
        let function = fill(
            include_str!("fold.cl"),
            &[
                ("name", &name),
                ("T", &c_type(dtype)),
                ("Total", &c_type(total)),
                ("widen", &widen),
                ("narrow", &narrow),
                ("identity", &literal(op.identity(total), total)),
                ("width", &self.request.width.unwrap_or(self.group_size)),
                ("stays_in_warp", &self.stays_in_warp()),
                ("is_reduction", &matches!(self.request.task, Task::Reduce(_))),
                ("is_exclusive", &matches!(self.request.task, Task::ExclusiveScan(_))),
            ],
        );
        pieces::scan(name, op, total) + &function
    }

    /// Fills in what all the sorts have, and `more`.
    fn fill_sort(&self, template: &str, name: &str, more: &[(&str, &dyn Display)]) -> String {
        let key = self.request.dtype;
        let [to_bits, from_bits] = match key {
            DType::Float32 => ["as_uint".into(), "as_float".into()],
            DType::Float64 => ["as_ulong".into(), "as_double".into()],
            _ => [raw_type(key.size()), c_type(key)].map(|c_type| format!("({c_type})")),
        };
        let shared: [(_, &dyn Display); _] = [
            ("name", &name),
            ("K", &c_type(key)),
            ("V", &c_type(self.request.values.unwrap_or(key))),
            ("to_bits", &to_bits),
            ("from_bits", &from_bits),
            ("has_values", &self.request.values.is_some()),
            ("is_tagged", &self.element().is_tagged),
            ("items", &self.items),
        ];
        fill(template, &[&shared, more].concat())
    }

    fn cluster_source(&self, name: &str) -> String {
        let network = |name: &str, of: &str| pieces::network(name, &format!("{of}_element"), 1);
        let mut text = self.element().source(name) + &network(&format!("{name}_network"), name);
        let gives_rank = self.request.task == Task::Rank;
        if gives_rank {
            let home = format!("{name}_home");
            let ranks = Element { order: Order { dtype: DType::UInt32, descending: false }, is_tagged: false };
            text += &(ranks.source(&home) + &network(&home, &home));
        }
        let more: [(_, &dyn Display); _] = [
            ("width", &self.request.width.unwrap_or(self.group_size)),
            ("stays_in_warp", &self.stays_in_warp()),
            ("gives_rank", &gives_rank),
        ];
        text + &self.fill_sort(include_str!("cluster.cl"), name, &more)
    }

    fn sort_source(&self, name: &str, is_striped: bool) -> String {
        let is_radix = self.algorithm == Some(Algorithm::Radix);
        let engine = match is_radix {
            true => pieces::rank(&format!("{name}_rank"), self.items, self.has_warps),
            false => pieces::network(&format!("{name}_network"), &format!("{name}_element"), self.slots()),
        };
        let more: [(_, &dyn Display); _] = [
            ("is_radix", &is_radix),
            ("is_striped", &is_striped),
            ("slots", &self.slots()),
            ("log_slots", &self.slots().ilog2()),
            ("tile_bytes", &self.tile_bytes()),
        ];
        self.element().source(name) + &engine + &self.fill_sort(include_str!("sort.cl"), name, &more)
    }

    fn joint_source(&self, name: &str) -> String {
        let more: [(_, &dyn Display); _] = [
            ("capacity", &self.request.items),
            ("is_local", &self.request.is_local),
            ("SPACE", &if self.request.is_local { "IN_LOCAL" } else { "GLOBAL" }),
            ("key_bytes", &self.key_bytes()),
        ];
        self.sort_source(&format!("{name}_tile"), true) + &self.fill_sort(include_str!("joint.cl"), name, &more)
    }
}
