//! Loads and stores.

use smelta_core::{Id, Store};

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

    /// An expression for one element, after loading the vector that it is part of, if need be. A gather has an `index`.
    /// Buffers are padded, so a whole vector may be read where only one of its elements exists.
    pub(super) fn load(&mut self, access: u16, nth: usize, point: Point, index: Option<Id>) -> String {
        let pattern = self.pattern(access);
        let (buffer, c_type) = (pattern.buffer.expect("a load has a buffer"), c_type(pattern.dtype));
        let element = |this: &Self, nth: usize, point| {
            let in_table = index
                .map(|id| format!(" + place_in_table({}, p.length{access}) * p.step{access}", this.name(id, point)));
            format!(
                "buffer{buffer}[{}{}]",
                this.position(access, &nth.to_string(), point),
                in_table.unwrap_or_default()
            )
        };
        let place = pattern.vector.and_then(|(axis, _)| self.place_of(axis).filter(|_| axis < self.variant.rank));
        let picked = index.map(|id| self.varies[usize::from(id)]).unwrap_or_default();
        let Some((_, length)) =
            pattern.vector.filter(|_| index.is_none() || place.is_some_and(|place| !picked.at(place)))
        else {
            let Some(guard) = self.guard(access, point) else { return element(self, nth, point) };
            let name = format!("loaded{access}_{nth}{}", point.suffix(self.access_varies(access)));
            line!(self, "{c_type} {name} = {}; if ({guard}) {name} = {};", zero(pattern), element(self, nth, point));
            return name;
        };
        let within = place.map_or(nth, |place| point.0[place]) % length;
        let lane = |lane: usize| match place {
            Some(place) => (
                nth,
                Point(std::array::from_fn(
                    |each| if each == place { point.0[each] - within + lane } else { point.0[each] },
                )),
            ),
            None => (nth - within + lane, point),
        };
        let (nth, first) = lane(0);
        let name = format!("vector{access}_{nth}{}", first.suffix(self.access_varies(access).or(picked)));
        if self.vectors.insert(name.clone()) {
            let mut guards: Vec<_> = (0..length).filter_map(|each| self.guard(access, lane(each).1)).collect();
            guards.dedup();
            let raw = raw_type(pattern, length);
            let load = format!("{name}.raw = *(GLOBAL const {raw}*)&{};", element(self, nth, first));
            line!(self, "VECTOR({c_type}, {length}, {raw}) {name};");
            if guards.is_empty() {
                line!(self, "{load}");
            } else {
                let zeros = vec!["0"; (length * pattern.dtype.size()).div_ceil(4)].join(", ");
                line!(
                    self,
                    "{{ const {raw} none = {{{zeros}}}; {name}.raw = none; }} if ({}) {load}",
                    guards.join(" | ")
                );
            }
        }
        format!("{name}.at[{within}]")
    }

    /// Stores a known value at each of its points that exists and is within the guard, if the condition `leader` holds.
    pub(super) fn store(&mut self, Store { access, value }: Store, leader: Option<&str>) {
        let (pattern, varies) = (self.pattern(access), self.access_varies(access));
        let buffer = pattern.buffer.expect("a store has a buffer");
        let inner = if self.variant.walk.is_some() { "part" } else { "0" };
        let target = |this: &Self, point| format!("buffer{buffer}[{}]", this.position(access, inner, point));
        let condition = |this: &Self, point| {
            let conditions: Vec<_> = leader
                .map(String::from)
                .into_iter()
                .chain(this.conditions(point, varies))
                .chain(this.guard(access, point))
                .collect();
            if conditions.is_empty() { String::new() } else { format!("if ({}) ", conditions.join(" && ")) }
        };
        let store_one = |this: &mut Self, point| {
            line!(this, "{}{} = {};", condition(this, point), target(this, point), this.name(value, point));
        };

        let vector = pattern.vector.filter(|_| self.bounds(access).next().is_none());
        let Some((place, length)) = vector.and_then(|(axis, length)| Some((self.place_of(axis)?, length))) else {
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

fn zero(pattern: &Pattern) -> &'static str {
    if pattern.dtype.is_complex() { "{0, 0}" } else { "0" }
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
