//! A window's stage of a stencil's kernel. Each work-item makes a run of results along the window's axis.

use std::collections::BTreeSet;

use smelta_core::stencil::{Boundary, Combine, Gate, Network, Strip, Symmetry, Window};
use smelta_core::{DType, Scalar};

use super::source::{Writer, digits, line, position};
use crate::prelude::c_type;

/// With more taps, a loop takes them from a table, in strips of up to the second number.
const MOST_UNROLLED: usize = 128;
const LOOPED_STRIP: usize = 8;
/// The registers that the cells of a selection network may take. Larger windows find their rank a bit at a time.
const NETWORK_WORDS: usize = 100;
/// Intel's compiler for CPUs crashes on deeper networks.
const NETWORK_TAPS_ON_CPU: usize = 9;

impl Writer<'_> {
    pub(super) fn window(&mut self, stage: usize, window: &Window, from: usize, to: usize) {
        let (dtype, axis, region) = (self.stencil.layers[from].dtype, window.axis(), self.stencil.region(stage));
        for (axis, boundary) in window.boundaries.iter().enumerate() {
            boundary.iter().for_each(|&boundary| self.extend(from, axis, boundary, window));
        }
        let mut lines = region.clone();
        let length = std::mem::replace(&mut lines[axis], 1);
        let count: usize = lines.iter().product();
        let (run, places) = (self.best_run(window, dtype, length, count), digits("line", &lines));
        let [strides, result_strides] = [from, to].map(|layer| self.strides(layer));
        let corner = self.corner(stage, from, |axis| -window.before[axis]);

        line!(self, "#define RUN {run}\n#define STEP {}", strides[axis]);
        line!(
            self,
            "DONT_UNROLL for (u32 item = LOCAL_ID; item < {}; item += GROUP_SIZE) {{",
            count * length.div_ceil(run)
        );
        line!(self, "  typedef {} Total;", c_type(if dtype.size() < 4 { DType::UInt32 } else { dtype }));
        // The last run of a line overlaps the one before it.
        line!(
            self,
            "  const u32 line = item % {count}, due = item / {count} * RUN, place = min(due, {}u);",
            length - run
        );
        let position_in = |strides| position(&places, strides);
        line!(
            self,
            "  IN_LOCAL const {}* const at = layer{from} + {corner} + place * STEP + {};",
            c_type(dtype),
            position_in(&strides)
        );
        line!(self, "  Total totals[RUN];");
        self.combine(window, dtype, &strides, run);
        line!(self, "  UNROLL for (u32 result = 0; result < RUN; result++)");
        line!(self, "    if ({} || place + result >= due)", u8::from(length.is_multiple_of(run)));
        line!(
            self,
            "      layer{to}[(place + result) * {} + {}] = totals[result];",
            result_strides[axis],
            position_in(&result_strides)
        );
        line!(self, "}}\n#undef RUN\n#undef STEP");
    }

    fn extend(&mut self, layer: usize, axis: usize, boundary: Boundary, window: &Window) {
        let (own, strides) = (self.stencil.layers[layer], self.strides(layer));
        let mut others = self.stencil.region(own.stage);
        let slabs = std::mem::replace(&mut others[axis], 1);
        let is_constant = boundary == Boundary::Constant;
        let constant = if is_constant { self.fields.element(own.dtype, &window.constant) } else { String::new() };
        let text = include_str!("extend.cl")
            .replace("$origin", &format!("(Signed)start{axis} + {}", self.stencil.halos[own.stage][axis].start))
            .replace("$extent", &self.extents[own.stage][axis])
            .replace("$slabs", &slabs.to_string())
            .replace("$cells", &others.iter().product::<usize>().to_string())
            .replace("$type", c_type(own.dtype))
            .replace("$layer", &format!("layer{layer}"))
            .replace("$position", &position(&digits("rest", &others), &strides))
            .replace("$stride", &strides[axis].to_string())
            .replace("$is_constant", if is_constant { "1" } else { "0" })
            .replace("$constant", &constant)
            .replace("$boundary", &format!("{boundary:?}").to_lowercase());
        self.push_line(text.trim());
    }

    /// The results for each work-item. Longer runs share more loads, but may leave work-items idle.
    fn best_run(&self, window: &Window, dtype: DType, length: usize, lines: usize) -> usize {
        let taps = window.count();
        let most = match window.combine {
            // A compiler for a CPU is slow to build long code.
            _ if !self.device.is_gpu => 3,
            Combine::Rank(_) if self.has_network(window, dtype) && taps > 25 => 4,
            _ if window.strips.len() > 2 || dtype.size() > 4 => 8,
            _ => 16,
        };
        let most = most.min(length).min(if window.is_running_fold() { taps } else { most });
        let cost = |run: usize| {
            let items = lines * length.div_ceil(run);
            let slots = 2 * items.next_multiple_of(32) + items.next_multiple_of(self.group_size);
            // With few lines, neighbouring work-items are a run apart, and an even run makes them meet at a bank.
            let load = if lines < 32 { 1 << run.trailing_zeros() } else { 1 };
            let shared = if self.has_network(window, dtype) { window.cost() } else { taps };
            slots * (16 + load * (shared + run * window.strips.len()) + run * (2 + window.cost()))
        };
        (1..=most).min_by_key(|&run| cost(run)).expect("a line has a cell")
    }

    /// Fills `totals`.
    fn combine(&mut self, window: &Window, dtype: DType, strides: &[usize], run: usize) {
        let (taps, first) = (window.count(), window.distance(window.strips[0].first, strides));
        let start_from =
            |value: &str| format!("UNROLL for (int result = 0; result < RUN; result++) totals[result] = {value};");
        match window.combine {
            Combine::Weighted { ref weights, symmetry } => {
                let weights = self.weights(weights, dtype, taps <= MOST_UNROLLED);
                // Float64 rounds as SciPy does, so that integers are truncated alike.
                let add = |term: &str| match dtype == DType::Float32 && self.device.is_gpu {
                    true => format!("totals[result] = fma({term}, {weights}[tap], totals[result]);"),
                    false => format!("totals[result] += ({term}) * {weights}[tap];"),
                };
                let (single, paired) = window.strips.split_at(symmetry.map_or(window.strips.len(), |_| 1));
                let pair = if symmetry == Some(Symmetry::Odd) { "cell - image" } else { "cell + image" };
                let (alone, with_image) = (add("cell"), add(pair));
                line!(self, "  {}", start_from("0"));
                self.strips(window, strides, single, 0, &alone, taps > MOST_UNROLLED);
                self.strips(window, strides, paired, window.strips[0].length, &with_image, taps > MOST_UNROLLED);
            }
            Combine::Mean => {
                line!(self, "  RUNNING_FOLD(ADD, {taps}, {first})");
                line!(self, "  {}", start_from(&format!("totals[result] / {taps}")));
            }
            Combine::Min | Combine::Max => {
                let fold = if matches!(window.combine, Combine::Min) { "min" } else { "max" };
                if window.is_running_fold() {
                    return line!(self, "  RUNNING_FOLD({fold}, {taps}, {first})");
                }
                line!(self, "  {}", start_from(&format!("at[{first} + result * STEP]")));
                let take = format!("totals[result] = {fold}(totals[result], (Total)cell);");
                self.strips(window, strides, &window.strips, 0, &take, taps > MOST_UNROLLED);
            }
            Combine::Rank(_) if self.has_network(window, dtype) => {
                self.network(&Network::new(window, strides, window.axis(), run))
            }
            Combine::Rank(rank) => {
                // The result is the greatest number that no more than `rank` cells are less than.
                line!(self, "  {}", start_from("0"));
                line!(self, "  DONT_UNROLL for (Total bit = (Total)1 << {}; bit; bit >>= 1) {{", 8 * dtype.size() - 1);
                line!(self, "  u32 less[RUN] = {{0}};");
                line!(self, "  {}", start_from("totals[result] | bit"));
                self.strips(window, strides, &window.strips, 0, "less[result] += cell < totals[result];", true);
                let rank = self.fields.element(DType::UInt32, &(rank as u32).to_le_bytes());
                line!(
                    self,
                    "  {}\n      }}",
                    start_from(&format!("totals[result] ^ (less[result] > {rank} ? bit : 0)"))
                );
            }
        }
    }

    /// An array of them. Arguments cost no load, if each is read at a constant index.
    fn weights(&mut self, weights: &[u64], dtype: DType, is_unrolled: bool) -> String {
        let bits = |&weight| Scalar::Float(f64::from_bits(weight)).to_bits(dtype).into_iter().take(dtype.size());
        let bytes: Vec<_> = weights.iter().flat_map(bits).collect();
        if !is_unrolled || bytes.len() > self.room {
            return self.in_table(dtype, &bytes);
        }
        self.room -= bytes.len();
        self.fields.array(dtype, bytes)
    }

    /// Has each result `take` each `cell` of some strips, the first of which has the number `tap`.
    fn strips(
        &mut self,
        window: &Window,
        strides: &[usize],
        strips: &[Strip],
        mut tap: usize,
        take: &str,
        is_looped: bool,
    ) {
        let mut rows = Vec::new();
        for &Strip { first, length } in strips {
            let most = if is_looped { LOOPED_STRIP } else { length };
            for done in (0..length).step_by(most) {
                let [start, image] =
                    [first + done, window.mirror_image(first + done)].map(|tap| window.distance(tap, strides));
                rows.push([most.min(length - done), start, image, tap + done].map(|number| number as i32));
            }
            tap += length;
        }
        line!(self, "#define TAKE(cell, image, tap) {take}");
        if is_looped && rows.len() > 1 {
            let (table, count) =
                (self.in_table(DType::Int32, bytemuck::cast_slice(&rows)), self.index(rows.len() as isize));
            line!(self, "  DONT_UNROLL for (u32 strip = 0; strip < {count}; strip++) {{");
            line!(self, "    const int4 row = ((GLOBAL const int4*){table})[strip];");
            for length in rows.iter().map(|row| row[0]).collect::<BTreeSet<_>>() {
                line!(self, "    if (row.x == {length}) {{ STRIP({length}, row.y, row.z, row.w) }}");
            }
            line!(self, "  }}");
        } else {
            rows.iter()
                .for_each(|[length, start, image, tap]| line!(self, "  STRIP({length}, {start}, {image}, {tap})"));
        }
        line!(self, "#undef TAKE");
    }

    fn network(&mut self, network: &Network) {
        for (number, gate) in network.gates.iter().enumerate() {
            match gate {
                Gate::Element(distance) => line!(self, "  const Total g{number} = at[{distance}];"),
                Gate::Min(x, y) => line!(self, "  const Total g{number} = min(g{x}, g{y});"),
                Gate::Max(x, y) => line!(self, "  const Total g{number} = max(g{x}, g{y});"),
            }
        }
        network.results.iter().enumerate().for_each(|(nth, gate)| line!(self, "  totals[{nth}] = g{gate};"));
    }

    fn has_network(&self, window: &Window, dtype: DType) -> bool {
        let is_small = match self.device.is_gpu {
            true => window.count() * dtype.size().div_ceil(4) <= NETWORK_WORDS,
            false => window.count() <= NETWORK_TAPS_ON_CPU,
        };
        is_small && matches!(window.combine, Combine::Rank(_))
    }
}
