//! The indices that a work-item takes. Index `n` of its lanes along an axis is the variable
//! `i{axis}_{n}`, which is always in range, and `has{axis}_{n}` says whether the lane really exists.

use super::Emitter;
use crate::fused::variant::{Lanes, Step, Walk};

/// One of a work-item's indices: its place among the lanes of each outer axis, and in a step along the row.
#[derive(Clone, Copy, Default)]
pub(super) struct Point(pub [usize; 3]);

const ROW: usize = 2;

/// The places of a [`Point`] on which something depends.
#[derive(Clone, Copy, Default)]
pub(super) struct Varies([bool; 3]);

impl Varies {
    pub const OUTER: Self = Self([true, true, false]);
    pub const ROW: Self = Self([false, false, true]);

    pub fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|place| self.0[place] || other.0[place]))
    }

    pub fn at(self, place: usize) -> bool {
        self.0[place]
    }

    pub fn along_row(self) -> bool {
        self.0[ROW]
    }
}

impl Point {
    /// What tells apart the variables of something at different points.
    pub fn suffix(self, varies: Varies) -> String {
        let places = self.0.iter().zip(varies.0).zip(['a', 'b', 'r']);
        places
            .filter(|&((&lane, varies), _)| varies && lane > 0)
            .map(|((lane, _), letter)| format!("{letter}{lane}"))
            .collect()
    }

    pub fn in_row(self, other: Self) -> Self {
        Self([self.0[0], self.0[1], other.0[ROW]])
    }
}

impl Emitter<'_> {
    /// The place of a point that an axis follows, if it has lanes.
    pub(super) fn place_of(&self, axis: usize) -> Option<usize> {
        if axis >= self.variant.row_start {
            Some(ROW)
        } else {
            self.variant.lanes.iter().position(|lanes| lanes.axis == axis)
        }
    }

    pub(super) fn access_varies(&self, access: u16) -> Varies {
        let steps = &self.variant.patterns[usize::from(access)].steps;
        let moves = |axis: usize| steps[axis] != Step::Zero || self.bounds(access).any(|(_, bounded)| bounded == axis);
        Varies(std::array::from_fn(|place| {
            (0..self.variant.rank).any(|axis| moves(axis) && self.place_of(axis) == Some(place))
        }))
    }

    /// The distinct points of something.
    pub(super) fn points(&self, varies: Varies) -> Vec<Point> {
        let lanes = |place: usize| match place {
            _ if !varies.0[place] => 0..1,
            ROW => 0..self.variant.walk.map_or(1, |walk| walk.width * walk.unroll),
            _ => 0..self.variant.lanes.get(place).map_or(1, |lanes| lanes.count),
        };
        lanes(ROW).flat_map(|r| lanes(1).flat_map(move |b| lanes(0).map(move |a| Point([a, b, r])))).collect()
    }

    /// The variable that holds a point's index along an axis.
    pub(super) fn index(&self, axis: usize, point: Point) -> String {
        let lane = self.place_of(axis).map_or(0, |place| point.0[place]);
        let is_blocked = axis >= self.variant.row_start && axis + 1 < self.variant.rank;
        let width = self.variant.walk.filter(|_| is_blocked).map_or(1, |walk| walk.width);
        format!("i{axis}_{}", lane / width * width)
    }

    /// The conditions under which a point really exists.
    pub(super) fn conditions(&self, point: Point, varies: Varies) -> Vec<String> {
        let outer = self.variant.lanes.iter().zip(point.0).filter(|&(_, lane)| lane > 0);
        let outer = outer.map(|(lanes, lane)| format!("has{}_{lane}", lanes.axis));
        let row = self.variant.walk.filter(|_| varies.along_row()).and_then(|walk| {
            let lane = if walk.is_ragged { point.0[ROW] } else { point.0[ROW] / walk.width * walk.width };
            // In a loop, the first block of each step has been checked already.
            (lane > 0 || walk.is_resident).then(|| format!("has{}_{lane}", self.variant.rank - 1))
        });
        outer.chain(row).collect()
    }

    /// Turns `item` into the outer indices.
    pub(super) fn locate_outer(&mut self) {
        let variant = self.variant;
        if variant.is_tiled {
            for place in 0..2 {
                line!(self, "const index_t in_tile{place} = item & ((1 << p.tile_shift[{place}]) - 1);");
                line!(self, "item >>= p.tile_shift[{place}];");
            }
        }
        for axis in (0..variant.row_start).rev() {
            let Some(place) = self.place_of(axis) else {
                self.take_digit(&format!("i{axis}_0"), "item", axis, axis == 0);
                continue;
            };
            self.take_digit(&format!("block{axis}"), "item", axis, axis == 0);
            if variant.is_tiled {
                line!(self, "block{axis} = (block{axis} << p.tile_shift[{place}]) + in_tile{place};");
                line!(self, "if (block{axis} >= p.lane_blocks[{place}]) return;");
            }
            let lanes = variant.lanes[place];
            let (scale, step) =
                if lanes.is_packed { (lanes.count, "1".into()) } else { (1, format!("p.lane_blocks[{place}]")) };
            self.locate_lanes(lanes, &format!("block{axis} * {scale}"), &step);
        }
    }

    /// Defines the indices of lanes that start at `first`, which is in range, and are `step` apart.
    pub(super) fn locate_lanes(&mut self, Lanes { axis, count, .. }: Lanes, first: &str, step: &str) {
        line!(self, "const index_t i{axis}_0 = {first};");
        for lane in 1..count {
            let index = format!("i{axis}_0 + {lane} * {step}");
            line!(self, "const bool has{axis}_{lane} = {index} < p.extent{axis};");
            line!(self, "const index_t i{axis}_{lane} = has{axis}_{lane} ? {index} : i{axis}_0;");
        }
    }

    /// Turns `block` into the indices of one step along the row.
    pub(super) fn locate_step(&mut self, walk: Walk) {
        let (row_start, last) = (self.variant.row_start, self.variant.rank - 1);
        for first in (0..walk.unroll).map(|nth| nth * walk.width) {
            let block = format!("block + {} * p.row_items", first / walk.width);
            line!(self, "const bool has{last}_{first} = {block} < end_block;");
            line!(self, "index_t rest{first} = has{last}_{first} ? {block} : 0;");
            for axis in (row_start..=last).rev() {
                self.take_digit(&format!("i{axis}_{first}"), &format!("rest{first}"), axis, axis == row_start);
            }
            line!(self, "i{last}_{first} *= {};", walk.width);
            if walk.is_ragged {
                line!(self, "const index_t left{first} = has{last}_{first} ? p.extent{last} - i{last}_{first} : 0;");
            }
            for (nth, lane) in (first..first + walk.width).enumerate().skip(1) {
                if walk.is_ragged {
                    line!(self, "const bool has{last}_{lane} = {nth} < left{first};");
                    // Not by the flag: PoCL 3.1 then packs the flags into a vector, and loses one across a barrier.
                    line!(self, "const index_t i{last}_{lane} = min(i{last}_{first} + {nth}, p.extent{last} - 1);");
                } else {
                    line!(self, "const index_t i{last}_{lane} = i{last}_{first} + {nth};");
                }
            }
        }
    }

    /// A point's row-major position within the row.
    pub(super) fn position_in_row(&self, point: Point) -> String {
        let Self { variant, .. } = self;
        let first = self.index(variant.row_start, point);
        (variant.row_start + 1..variant.rank)
            .fold(first, |sum, axis| format!("({sum} * p.extent{axis} + {})", self.index(axis, point)))
    }

    pub(super) fn take_digit(&mut self, digit: &str, number: &str, axis: usize, is_leading: bool) {
        if is_leading {
            line!(self, "index_t {digit} = {number};");
        } else {
            line!(self, "TAKE_DIGIT({digit}, {number}, p.blocks{axis});");
        }
    }
}
