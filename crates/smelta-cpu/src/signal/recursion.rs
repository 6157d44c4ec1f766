//! Recursive filters. Each lane takes a row or, if the rows are few and long, a chunk of one.

use std::ops::{Add, Mul, Sub};

use num_complex::Complex;
use smelta_core::{Backend, Buffer, Carrier, Recursion, Result};

use super::lanes::Lines;
use crate::{Cpu, Shared, Simd, Team, nth_piece};

const LANES: usize = 8;
/// The samples of each line that are filtered at a time.
const TILE: usize = 256;
const CHUNK: usize = 1024;
/// So many rows keep the lanes and the threads busy by themselves.
const MANY_ROWS: usize = 128;
/// The samples that are worth a thread.
const SHARE: usize = 1 << 15;

/// A sample, and the type in which it is filtered.
pub trait Sample: Copy + Default + Send + Sync {
    type Wide: Wide;

    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;
}

pub trait Wide: Copy + Default + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    const IS_REAL: bool = size_of::<Self>() == size_of::<f64>();

    fn from_parts(parts: &[f64]) -> Self;
    fn part(self, nth: usize) -> f64;
}

impl Wide for f64 {
    fn from_parts(parts: &[f64]) -> Self {
        parts[0]
    }

    fn part(self, _: usize) -> f64 {
        self
    }
}

impl Wide for Complex<f64> {
    fn from_parts(parts: &[f64]) -> Self {
        Self::new(parts[0], parts[1])
    }

    fn part(self, nth: usize) -> f64 {
        [self.re, self.im][nth]
    }
}

macro_rules! samples {
    ($($type:ty: $wide:ty, |$x:ident| $widen:expr, $narrow:expr;)*) => {$(
        impl Sample for $type {
            type Wide = $wide;

            #[inline(always)]
            fn widen(self) -> $wide {
                let $x = self;
                $widen
            }

            #[inline(always)]
            fn narrow($x: $wide) -> Self {
                $narrow
            }
        }
    )*};
}

samples! {
    f32: f64, |x| x.into(), x as f32;
    f64: f64, |x| x, x;
    Complex<f32>: Complex<f64>, |z| Complex::new(z.re.into(), z.im.into()), Complex::new(z.re as f32, z.im as f32);
    Complex<f64>: Complex<f64>, |z| z, z;
}

/// # Safety
/// As for [`SignalPrimitives`](smelta_core::SignalPrimitives), and the signals and the results have the type `T`.
pub unsafe fn run<T: Sample>(cpu: &Cpu, request: &Recursion) -> Result<[Buffer; 2]> {
    let &Recursion { signals, cascade, .. } = request;
    let (rows, length, delays) = (signals.rows, signals.length, cascade.sections() * cascade.order);
    let [results, finals] = request.result_bytes().map(|bytes| cpu.pool().allocate(bytes));
    let (results, finals) = (results?, finals?);
    // Chunks take two passes, and a carrier costs as much as some samples for each of its entries.
    let is_worth_chunks = rows < MANY_ROWS && length >= (4 * CHUNK * rows).max(128 * cascade.states().pow(2));
    let carrier = is_worth_chunks.then(|| Carrier::new(&cascade, CHUNK, length)).flatten();
    let chunk = if carrier.is_some() { CHUNK } else { length };
    let per_row = length.div_ceil(chunk);

    let count = rows * per_row * delays;
    let store = cpu.pool().allocate(count * size_of::<T::Wide>())?;
    let states = Shared::<T::Wide>::from(&store);
    let coefficients: Vec<_> = cascade.coefficients.chunks(cascade.parts()).map(T::Wide::from_parts).collect();
    let lines = |start| Lines::<T>::new(cpu.simd, start, length, per_row, chunk);
    let samples = lines(signals.values.into());
    let pass = Pass { samples, states, coefficients: &coefficients, order: cascade.order, rows, length, chunk };
    // SAFETY: the store has the delays of each line, and the passes have ended whenever it is used here.
    let of_rows = || unsafe { states.slice_mut(0..count) }.chunks_mut(per_row * delays).enumerate();
    let start = |row: usize, first: &mut [T::Wide]| match request.initial.map(Shared::<T>::from) {
        // SAFETY: the caller vouches for each row's delays.
        Some(given) => (0..delays).for_each(|k| first[k] = unsafe { *given.at(row * delays + k) }.widen()),
        None => first[..delays].fill(Default::default()),
    };
    for (row, states) in of_rows() {
        states.fill(Default::default());
        start(row, states);
    }
    if let Some(carrier) = carrier {
        // SAFETY: the caller vouches for the samples.
        unsafe { pass.run(cpu, None)? };
        for (row, states) in of_rows() {
            carry(&carrier, cascade.parts(), delays, states);
            start(row, states);
        }
    }
    // SAFETY: the same, and the results are new.
    unsafe { pass.run(cpu, Some(lines((&results).into())))? };
    // SAFETY: the buffer is new, and has each row's delays.
    let ends = unsafe { Shared::<T>::from(&finals).slice_mut(0..rows * delays) };
    for (end, (_, states)) in ends.chunks_mut(delays).zip(of_rows()) {
        end.iter_mut().zip(&states[(per_row - 1) * delays..]).for_each(|(end, &state)| *end = T::narrow(state));
    }
    Ok([results, finals])
}

/// Replaces what each chunk of a row leaves by itself with the state at its start.
fn carry<W: Wide>(carrier: &Carrier, parts: usize, delays: usize, states: &mut [W]) {
    let side = parts * delays;
    let add_product = |sums: &mut [f64], matrix: &[f64], vector: &[f64]| {
        for (sum, row) in sums.iter_mut().zip(matrix.chunks(side)) {
            *sum += row.iter().zip(vector).map(|(entry, x)| entry * x).sum::<f64>();
        }
    };
    let [mut balanced, mut next, mut plain] = [(); 3].map(|()| vec![0.0; side]);
    for state in states.chunks_mut(delays) {
        (0..side).for_each(|k| plain[k] = state[k / parts].part(k % parts));
        next.fill(0.0);
        add_product(&mut next, &carrier.into_basis, &plain);
        add_product(&mut next, &carrier.powers, &balanced);
        plain.fill(0.0);
        add_product(&mut plain, &carrier.out_of_basis, &balanced);
        state.iter_mut().zip(plain.chunks(parts)).for_each(|(delay, parts)| *delay = W::from_parts(parts));
        std::mem::swap(&mut balanced, &mut next);
    }
}

/// Takes each line's state from its start to its end.
struct Pass<'a, T: Sample> {
    samples: Lines<T>,
    states: Shared<T::Wide>,
    coefficients: &'a [T::Wide],
    order: usize,
    rows: usize,
    length: usize,
    chunk: usize,
}

impl<T: Sample> Pass<'_, T> {
    /// # Safety
    /// The samples and the states are there, and nothing else uses the states or the results.
    unsafe fn run(&self, cpu: &Cpu, results: Option<Lines<T>>) -> Result<()> {
        let &Self { samples, states, coefficients, order, rows, length, chunk } = self;
        let (delays, per_row) = (coefficients.len() / (2 * order + 2) * order, length.div_ceil(chunk));
        let (team, lines) = (Team::of(cpu).at_most(rows * length / SHARE), rows * per_row);
        let (wide_bytes, short) = ((TILE + delays) * size_of::<[T::Wide; LANES]>(), length - (per_row - 1) * chunk);
        let bytes = wide_bytes + TILE * size_of::<[T; LANES]>();
        team.deal_with_scratch(cpu.pool(), bytes, lines.div_ceil(LANES), &|scratch, tasks| {
            let scratch = Shared::<u8>::from(scratch.expect("it has bytes"));
            // SAFETY: the buffer has room for both, and is this thread's.
            let (wide, tile) = unsafe {
                (scratch.cast().slice_mut(0..TILE + delays), scratch.skip(wide_bytes).cast().slice_mut(0..TILE))
            };
            let (wide, z): (&mut [[T::Wide; LANES]], _) = wide.split_at_mut(TILE);
            for lines in tasks.map(|task| nth_piece(task, LANES, lines)) {
                // SAFETY: these lines are this task's.
                let states = unsafe { states.slice_mut(lines.start * delays..lines.end * delays) };
                for (k, z) in z.iter_mut().enumerate() {
                    *z = std::array::from_fn(|lane| states.get(lane * delays + k).copied().unwrap_or_default());
                }
                let mut done = 0;
                while done < chunk {
                    // A tile ends where a row's last chunk does, so that its state can be taken.
                    let end = (done + TILE).min(if done < short { short } else { chunk });
                    let (tile, wide) = (&mut tile[..end - done], &mut wide[..end - done]);
                    // SAFETY: the caller vouches for the lines.
                    unsafe { samples.read(lines.clone(), done as isize, tile) };
                    filter_tile(cpu.simd, tile, wide, coefficients, order, z);
                    // SAFETY: the same, and they are this task's.
                    results.inspect(|results| unsafe { results.write(lines.clone(), done, tile) });
                    done = end;
                    for (lane, (line, state)) in lines.clone().zip(states.chunks_mut(delays)).enumerate() {
                        if done == if (line + 1).is_multiple_of(per_row) { short } else { chunk } {
                            state.iter_mut().zip(&*z).for_each(|(state, z)| *state = z[lane]);
                        }
                    }
                }
            }
        })
    }
}

fn filter_tile<T: Sample>(
    simd: Simd,
    tile: &mut [[T; LANES]],
    wide: &mut [[T::Wide; LANES]],
    coefficients: &[T::Wide],
    order: usize,
    z: &mut [[T::Wide; LANES]],
) {
    simd.vectorize(
        #[inline(always)]
        || wide.as_flattened_mut().iter_mut().zip(tile.as_flattened()).for_each(|(wide, x)| *wide = x.widen()),
    );
    filter(simd, wide, coefficients, order, z);
    simd.vectorize(
        #[inline(always)]
        || tile.as_flattened_mut().iter_mut().zip(wide.as_flattened()).for_each(|(y, &wide)| *y = T::narrow(wide)),
    );
}

/// Filters in place. A few real sections of order 2 at a time keep their delays in registers.
fn filter<W: Wide>(simd: Simd, tile: &mut [[W; LANES]], coefficients: &[W], order: usize, z: &mut [[W; LANES]]) {
    #[inline(always)]
    fn in_registers<W: Wide, const DELAYS: usize>(tile: &mut [[W; LANES]], coefficients: &[W], z: &mut [[W; LANES]]) {
        let mut held: [_; DELAYS] = std::array::from_fn(|k| z[k]);
        sections(tile, &coefficients[..3 * DELAYS], 2, &mut held);
        z.copy_from_slice(&held);
    }
    simd.vectorize(
        #[inline(always)]
        || {
            if !W::IS_REAL || order != 2 {
                return sections(tile, coefficients, order, z);
            }
            for (coefficients, z) in coefficients.chunks(18).zip(z.chunks_mut(6)) {
                match z.len() {
                    2 => in_registers::<W, 2>(tile, coefficients, z),
                    4 => in_registers::<W, 4>(tile, coefficients, z),
                    _ => in_registers::<W, 6>(tile, coefficients, z),
                }
            }
        },
    );
}

#[inline(always)]
fn sections<W: Wide>(tile: &mut [[W; LANES]], coefficients: &[W], order: usize, z: &mut [[W; LANES]]) {
    use std::array::from_fn;
    let count = z.len() / order;
    for sample in tile {
        let mut x = *sample;
        for section in 0..count {
            let (b, a) = coefficients[section * (2 * order + 2)..][..2 * order + 2].split_at(order + 1);
            let z = &mut z[section * order..][..order];
            let y: [W; LANES] = from_fn(|lane| z[0][lane] + b[0] * x[lane]);
            for k in 1..order {
                let (next, b, a) = (z[k], b[k], a[k]);
                z[k - 1] = from_fn(|lane| next[lane] + b * x[lane] - a * y[lane]);
            }
            z[order - 1] = from_fn(|lane| b[order] * x[lane] - a[order] * y[lane]);
            x = y;
        }
        *sample = x;
    }
}
