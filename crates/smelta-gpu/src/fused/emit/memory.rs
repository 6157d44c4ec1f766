//! Loads and stores.

use smelta_core::Store;

use super::Emitter;
use super::indices::Point;
use crate::fused::variant::{Pattern, Step};
use crate::prelude::c_type;

impl<'a> Emitter<'a> {
    fn pattern(&self, access: u16) -> &'a Pattern {
        &self.variant.patterns[usize::from(access)]
    }

    /// The position that an access reaches at a point, and at the index `inner` of its unrolled axis.
    pub(super) fn position(&self, access: u16, inner: &str, point: Point) -> String {
        let mut sum = format!("p.offset{access}");
        for (axis, step) in self.pattern(access).steps.iter().enumerate() {
            let index = if axis == self.variant.rank { inner.into() } else { self.index(axis, point) };
            match step {
                Step::Zero => {}
                Step::One => sum += &format!(" + {index}"),
                Step::Other => sum += &format!(" + {index} * p.stride{access}_{axis}"),
            }
        }
        sum
    }

    /// An expression for one element, after loading the vector that it is part of, if need be.
    /// Buffers are padded, so a whole vector may be read where only its first element exists.
    pub(super) fn load(&mut self, access: u16, mut nth: usize, mut point: Point) -> String {
        let pattern = self.pattern(access);
        let buffer = pattern.buffer.expect("a load has a buffer");
        let Some((axis, length)) = pattern.vector else {
            return format!("buffer{buffer}[{}]", self.position(access, &nth.to_string(), point));
        };
        let lane = match self.place_of(axis) {
            Some(place) if axis < self.variant.rank => &mut point.0[place],
            _ => &mut nth,
        };
        let within = *lane % length;
        *lane -= within;
        let name = format!("vector{access}_{nth}{}", point.suffix(self.access_varies(access)));
        if self.vectors.insert(name.clone()) {
            let (raw, position) = (raw_type(pattern, length), self.position(access, &nth.to_string(), point));
            line!(self, "VECTOR({}, {length}, {raw}) {name};", c_type(pattern.dtype));
            line!(self, "{name}.raw = *(GLOBAL const {raw}*)&buffer{buffer}[{position}];");
        }
        format!("{name}.at[{within}]")
    }

    /// Stores a known value at each of its points that exists, if `guard` holds.
    pub(super) fn store(&mut self, Store { access, value }: Store, guard: Option<&str>) {
        let (pattern, varies) = (self.pattern(access), self.access_varies(access));
        let buffer = pattern.buffer.expect("a store has a buffer");
        let inner = if self.variant.walk.is_some() { "part" } else { "0" };
        let target = |this: &Self, point| format!("buffer{buffer}[{}]", this.position(access, inner, point));
        let condition = |this: &Self, point| {
            let conditions: Vec<_> =
                guard.map(String::from).into_iter().chain(this.conditions(point, varies)).collect();
            if conditions.is_empty() { String::new() } else { format!("if ({}) ", conditions.join(" && ")) }
        };
        let store_one = |this: &mut Self, point| {
            line!(this, "{}{} = {};", condition(this, point), target(this, point), this.name(value, point));
        };

        let Some((place, length)) = pattern.vector.and_then(|(axis, length)| Some((self.place_of(axis)?, length)))
        else {
            return self.points(varies).into_iter().for_each(|point| store_one(self, point));
        };
        for first in self.points(varies).into_iter().filter(|point| point.0[place] % length == 0) {
            let lane =
                |nth: usize| Point(std::array::from_fn(|each| first.0[each] + if each == place { nth } else { 0 }));
            let raw = raw_type(pattern, length);
            line!(self, "{}{{", condition(self, lane(length - 1)));
            line!(self, "VECTOR({}, {length}, {raw}) vector;", c_type(pattern.dtype));
            (0..length).for_each(|nth| line!(self, "vector.at[{nth}] = {};", self.name(value, lane(nth))));
            line!(self, "*(GLOBAL {raw}*)&{} = vector.raw;", target(self, first));
            if condition(self, first) != condition(self, lane(length - 1)) {
                line!(self, "}} else {{");
                (0..length - 1).for_each(|nth| store_one(self, lane(nth)));
            }
            line!(self, "}}");
        }
    }
}

/// The built-in type with the size of a vector.
fn raw_type(pattern: &Pattern, length: usize) -> &'static str {
    match length * pattern.dtype.size() {
        2 => "u16",
        4 => "u32",
        8 => "uint2",
        _ => "uint4",
    }
}
