//! Ranks in small windows, by a selection network whose every gate takes a block of neighbouring results.

use smelta_core::stencil::{Combine, Gate, Network, Window};
use smelta_core::{DType, Shape};

use super::runs::{BLOCK_BYTES, Pass, Runs, block, for_keys, lanewise, positions};
use super::sliding;
use crate::loops::keep_turns_apart;

/// A network for more taps would not keep its values in the cache.
const MOST_TAPS: usize = 1024;
/// The cycles that a gate takes for a block.
const GATE_CYCLES: usize = 10;

/// A network whose values have places in memory.
pub struct Selection {
    steps: Vec<Step>,
    /// The place of the result for each of some rows, which are neighbours along `axis`.
    results: Vec<Place>,
    axis: usize,
    stride: usize,
    registers: usize,
}

/// So many elements from the start of the window, or of the registers.
#[derive(Clone, Copy)]
struct Place {
    is_register: bool,
    offset: u32,
}

struct Step {
    is_max: bool,
    operands: [Place; 2],
    register: u32,
}

impl Selection {
    /// The network for a window that picks a rank, unless sliding would be quicker.
    pub fn new(window: &Window, dtype: DType, region: &[usize], strides: &[usize]) -> Option<Self> {
        if !matches!(window.combine, Combine::Rank(_)) || window.count() > MOST_TAPS {
            return None;
        }
        let (block, axis) = (BLOCK_BYTES / dtype.size(), window.sizes.iter().position(|&size| size > 1)?);
        // Rows share work only if each is long enough to fill some of a block.
        let has_long_rows = 4 * region[axis + 1..].iter().product::<usize>() >= block;
        let rows = if has_long_rows { window.sizes[axis].next_power_of_two().min(region[axis]) } else { 1 };
        let Network { gates, results } = Network::new(window, strides, axis, rows);
        if gates.len() * GATE_CYCLES > rows * block * sliding::cycles(window) {
            return None;
        }

        let mut last_uses = vec![usize::MAX; gates.len()];
        for (number, gate) in gates.iter().enumerate() {
            if let Gate::Min(x, y) | Gate::Max(x, y) = *gate {
                (last_uses[x], last_uses[y]) = (number, number);
            }
        }
        results.iter().for_each(|&result| last_uses[result] = usize::MAX);
        let (mut places, mut steps, mut free, mut registers) = (Vec::<Place>::new(), Vec::new(), Vec::new(), 0);
        for (number, &gate) in gates.iter().enumerate() {
            places.push(match gate {
                Gate::Element(distance) => Place { is_register: false, offset: distance.try_into().ok()? },
                Gate::Min(x, y) | Gate::Max(x, y) => {
                    let dying =
                        [x, y].into_iter().filter(|&gate| last_uses[gate] == number && places[gate].is_register);
                    free.extend(dying.map(|gate| places[gate].offset));
                    let register = free.pop().unwrap_or_else(|| {
                        registers += 1;
                        ((registers - 1) * block) as u32
                    });
                    steps.push(Step {
                        is_max: matches!(gate, Gate::Max(..)),
                        operands: [places[x], places[y]],
                        register,
                    });
                    Place { is_register: true, offset: register }
                }
            });
        }
        let results = results.iter().map(|&result| places[result]).collect();
        Some(Self { steps, results, axis, stride: strides[axis], registers })
    }

    /// The cells past a layer's end that it may read for rows that aren't wanted.
    pub fn overrun(&self) -> usize {
        (self.results.len() - 1) * self.stride
    }

    /// # Safety
    /// The pass is as its type says, for the window and strides that this was made for, and has room for the overrun.
    pub unsafe fn run(&self, pass: &Pass) {
        // SAFETY: as the caller promises.
        unsafe { for_keys!(pass.dtype, run_as(self, pass)) }
    }
}

unsafe fn run_as<T: Ord + Copy, const N: usize>(selection: &Selection, pass: &Pass) {
    #[derive(Clone, Copy)]
    #[repr(C, align(64))]
    struct Register([u8; BLOCK_BYTES]);

    let Selection { ref steps, ref results, axis, stride, registers } = *selection;
    let mut lengths = Shape::from_slice(pass.lengths);
    let rows = if results.len() > 1 { std::mem::replace(&mut lengths[axis], 1) } else { 1 };
    // A run mustn't take in the rows, so the axes before them are walked apart.
    let split = if results.len() > 1 { axis + 1 } else { 0 };
    let (outer, runs) =
        (positions(&lengths[..split], pass.strides), Runs::new(&lengths[split..], &pass.strides[split..], pass.dtype));
    let mut memory = vec![Register([0; BLOCK_BYTES]); registers];
    let (registers, from, to) = (memory.as_mut_ptr().cast::<T>(), pass.from.cast::<T>(), pass.to.cast::<T>());
    let mut blocks = Vec::new();
    for start in runs.starts {
        blocks.extend((0..runs.length).step_by(N).map(|done| (start + done, N.min(runs.length - done))));
    }
    for (corner, row) in outer.iter().flat_map(|corner| (0..rows).step_by(results.len()).map(move |row| (corner, row)))
    {
        for &(start, count) in &blocks {
            let at = corner + row * stride + start;
            let bases = [from.wrapping_add(at), registers];
            let address = move |place: Place| bases[usize::from(place.is_register)].wrapping_add(place.offset as usize);
            // SAFETY: each place has a block in the slot or the registers, and only the box's own results are stored.
            unsafe {
                pass.simd.vectorize(
                    #[inline(always)]
                    move || {
                        for &Step { is_max, operands: [x, y], register } in steps {
                            keep_turns_apart();
                            let (x, y) = (block::<T, N>(address(x), 0), block(address(y), 0));
                            *registers.add(register as usize).cast() =
                                if is_max { lanewise(x, y, T::max) } else { lanewise(x, y, T::min) };
                        }
                    },
                );
                for (nth, &result) in results.iter().enumerate().take(rows - row) {
                    to.add(at + nth * stride).copy_from_nonoverlapping(address(result), count);
                }
            }
        }
    }
}
