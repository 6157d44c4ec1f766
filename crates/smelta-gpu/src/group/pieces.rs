//! The parts from which the group primitives, and the kernels that sort and scan arrays, are put together.
//!
//! OpenCL C has no templates, so a part is a `.cl` file whose `$names` are filled in. All that it
//! defines starts with the name that it is given.

use std::fmt::Display;

use smelta_core::{Class, DType, Reduction};

use crate::fused::c_function;
use crate::prelude::{c_type, raw_type};

/// Replaces each `$key` in `template`. The rest of an identifier may follow a key after an underscore. Bools become 0 or 1.
pub(super) fn fill(template: &str, values: &[(&str, &dyn Display)]) -> String {
    let mut parts = template.split('$');
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let matches = |key: &str| part.strip_prefix(key).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        let longest = values.iter().filter(|(key, _)| matches(key)).max_by_key(|(key, _)| key.len());
        let (key, value) = longest.unwrap_or_else(|| unreachable!("nothing fills ${part}"));
        text += match value.to_string().as_str() {
            "false" => "0",
            "true" => "1",
            other => other,
        };
        text += &part[key.len()..];
    }
    text
}

/// A type of keys, and the direction of their sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Order {
    pub dtype: DType,
    pub descending: bool,
}

impl Order {
    fn c_type(self) -> &'static str {
        raw_type(self.dtype.size().max(4))
    }

    pub fn source(self, name: &str) -> String {
        let infinity = match self.dtype {
            DType::Float16 => "0x7c00u",
            DType::Float32 => "0x7f800000u",
            DType::Float64 => "((u64)0x7ff << 52)",
            _ => "0",
        };
        fill(
            include_str!("order.cl"),
            &[
                ("name", &name),
                ("Bits", &raw_type(self.dtype.size())),
                ("Order", &self.c_type()),
                ("bits", &(8 * self.dtype.size())),
                ("is_float", &self.dtype.is_float()),
                ("is_signed", &(self.dtype.class() == Class::Signed)),
                ("infinity", &infinity),
                ("descending", &self.descending),
            ],
        )
    }
}

/// A key's order, with its origin if it is tagged. An origin is below [`Element::MAX_ORIGINS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Element {
    pub order: Order,
    pub is_tagged: bool,
}

impl Element {
    pub const MAX_ORIGINS: usize = 1 << 15;

    pub fn size(self) -> usize {
        (self.order.dtype.size() << usize::from(self.is_tagged)).max(4)
    }

    /// Defines `{name}_order` and `{name}_element`.
    pub fn source(self, name: &str) -> String {
        let element = fill(
            include_str!("element.cl"),
            &[
                ("name", &format!("{name}_element")),
                ("Element", &raw_type(self.size())),
                ("Order", &self.order.c_type()),
                ("bits", &(8 * self.order.dtype.size())),
                ("is_tagged", &self.is_tagged),
            ],
        );
        self.order.source(&format!("{name}_order")) + &element
    }
}

/// A network over `items`, a power of two, of the elements of that name in each work-item.
pub(crate) fn network(name: &str, element: &str, items: usize) -> String {
    let values: [(_, &dyn Display); _] =
        [("name", &name), ("element", &element), ("items", &items), ("log_items", &items.ilog2())];
    fill(include_str!("network.cl"), &values)
}

/// Defines `{name}_combine` and `{name}_scan`.
pub(crate) fn scan(name: &str, op: Reduction, dtype: DType) -> String {
    let combine = format!("{name}_combine");
    let source = op.combine().c_source(dtype.class()).expect("a fold is checked against its type");
    let values: [(_, &dyn Display); _] =
        [("name", &format!("{name}_scan")), ("T", &c_type(dtype)), ("combine", &combine)];
    format!("INLINE {}\n{}", c_function(&combine, dtype, dtype, source, 2), fill(include_str!("scan.cl"), &values))
}

/// The ranking of `items` digits in each work-item. Warps find equal digits by votes, and others through local memory.
pub(crate) fn rank(name: &str, items: usize, has_votes: bool) -> String {
    let values: [(_, &dyn Display); _] = [("name", &name), ("items", &items), ("has_votes", &has_votes)];
    scan(name, Reduction::Sum, DType::UInt32) + &fill(include_str!("rank.cl"), &values)
}

/// The size of that ranking's scratch.
pub(crate) fn rank_bytes(group_size: usize, has_votes: bool) -> usize {
    let tables = if has_votes { 1 } else { 2 };
    4 * (tables * 256 * group_size.div_ceil(32) + group_size)
}
