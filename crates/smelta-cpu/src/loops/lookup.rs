//! The loops that read a table at computed places. Unlike element-wise loops, they touch no spare lanes.

use smelta_core::{Bits, DType, IndexedAxis, Lookup};

use super::fold::{self, Fold};
use super::map::Chunks;
use super::search::search;
use super::{CHUNK, keep_turns_apart, prefetch};
use crate::simd::{Compiled, Simd};

/// A table that spans more bytes is unlikely to be in a near cache.
const FAR_BYTES: usize = 1 << 20;
/// How many indices ahead an element of such a table is asked for.
const AHEAD: usize = 24;

/// Each lane has a table in one buffer. The room for the results may be an operand's, if their elements have one size.
pub struct LookupArgs {
    pub buffer: *const u8,
    pub dtype: DType,
    pub table: IndexedAxis,
    /// The int64 position in the buffer at which each lane's table starts.
    pub starts: Chunks,
    pub operands: [Chunks; 2],
    pub results: *mut u8,
    pub count: usize,
    /// The lanes come in runs of this many, which have one index and consecutive starts.
    pub run: usize,
    /// What a fold starts from.
    pub identity: Bits,
}

impl LookupArgs {
    /// # Safety
    /// The operand has that lane and type.
    #[inline(always)]
    pub(super) unsafe fn operand<T: Copy>(&self, nth: usize, lane: usize) -> T {
        // SAFETY: as the caller promises.
        unsafe { read(self.operands[nth], lane) }
    }

    /// The first element of a lane's table.
    ///
    /// # Safety
    /// There is such a lane, and the buffer has that type.
    #[inline(always)]
    pub(super) unsafe fn start<T>(&self, lane: usize) -> *const T {
        // SAFETY: as the caller promises.
        unsafe { self.buffer.cast::<T>().offset(read::<i64>(self.starts, lane) as isize) }
    }
}

#[inline(always)]
unsafe fn read<T: Copy>(chunks: Chunks, lane: usize) -> T {
    let place = lane & if chunks.step == 0 { CHUNK - 1 } else { usize::MAX };
    // SAFETY: the caller has the lane, and chunks that aren't all one follow each other.
    unsafe { chunks.start.cast::<T>().add(place).read() }
}

/// The loop for a table of `dtype`.
pub fn find(simd: Simd, kind: Lookup, dtype: DType) -> Option<Compiled<LookupArgs>> {
    fn searching<const AFTER_TIES: bool>(size: usize) -> Compiled<LookupArgs> {
        match size {
            1 => search::<i8, AFTER_TIES>,
            2 => search::<i16, AFTER_TIES>,
            4 => search::<i32, AFTER_TIES>,
            _ => search::<i64, AFTER_TIES>,
        }
    }
    Some(match (kind, dtype.size()) {
        (Lookup::Gather, 1) => gather::<u8>,
        (Lookup::Gather, 2) => gather::<u16>,
        (Lookup::Gather, 4) => gather::<u32>,
        (Lookup::Gather, 8) => gather::<u64>,
        (Lookup::Gather, _) => gather::<[u64; 2]>,
        (Lookup::Search { after_ties: true }, size) => searching::<true>(size),
        (Lookup::Search { after_ties: false }, size) => searching::<false>(size),
        (Lookup::Fold(op), _) => fold::find(simd, op, dtype)?.segments?,
    })
}

unsafe fn gather<T: Copy>(args: &LookupArgs) {
    let LookupArgs { table: IndexedAxis { length, stride }, count, run, starts, operands: [indices, _], .. } = *args;
    let (buffer, results) = (args.buffer.cast::<T>(), args.results.cast::<T>());
    let is_far = length * stride.unsigned_abs() * size_of::<T>() > FAR_BYTES;
    let foreseen = if is_far { count.saturating_sub(AHEAD * run) } else { 0 };
    // SAFETY: there are `count` lanes, and each place is within its table.
    unsafe {
        let offset = |index: i64| ((index + (index >> 63 & length as i64)) as usize).min(length - 1) as isize * stride;
        let element = |lane| buffer.offset(read::<i64>(starts, lane) as isize + offset(read(indices, lane)));
        if run == 1 && starts.step == 0 && indices.step != 0 {
            let (table, indices) = (args.start::<T>(0), indices.start.cast::<i64>());
            let copy = |lane| results.add(lane).write(table.offset(offset(*indices.add(lane))).read());
            for lane in 0..foreseen {
                keep_turns_apart();
                prefetch(table.wrapping_offset((*indices.add(lane + AHEAD) as isize).wrapping_mul(stride)), 1);
                copy(lane);
            }
            return (foreseen..count).for_each(copy);
        }
        for lane in (0..count).step_by(run) {
            if lane < foreseen {
                prefetch(element(lane + AHEAD * run), (run * size_of::<T>()).min(256));
            }
            let (from, to) = (element(lane), results.add(lane));
            if run * size_of::<T>() > 32 {
                to.copy_from_nonoverlapping(from, run);
            } else {
                for nth in 0..run {
                    keep_turns_apart();
                    to.add(nth).write(from.add(nth).read());
                }
            }
        }
    }
}

/// The loop of [`Lookup::Fold`].
///
/// # Safety
/// The arguments are as their type documents.
pub(super) unsafe fn segments<F: Fold>(args: &LookupArgs) {
    let IndexedAxis { length, stride } = args.table;
    // SAFETY: there are `count` lanes, each place is within its table, and the identity has the table's type.
    unsafe {
        let identity = args.identity.as_ptr().cast::<F::T>().read_unaligned();
        for lane in 0..args.count {
            let table = args.start::<F::T>(lane);
            let places = args.operand::<i64>(0, lane).max(0)..args.operand::<i64>(1, lane).min(length as i64);
            let total = places.map(|place| table.offset(place as isize * stride).read()).fold(identity, F::combine);
            args.results.cast::<F::T>().add(lane).write(total);
        }
    }
}
