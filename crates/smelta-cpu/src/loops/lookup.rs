//! The loops that read a table at computed places. Unlike element-wise loops, they touch no spare lanes.

use smelta_core::{Bits, DType, IndexedAxis, Lookup};

use super::copy::copy_short_line;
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
    /// The lanes come in runs of this many. A gather's have one index and consecutive starts.
    pub run: usize,
    /// For a sparse product, whose operand is the row, how the start and the row change along a run.
    pub steps: [isize; 2],
    /// Its matrix's tables, with their lengths.
    pub tables: [(*const u8, usize); 3],
    /// What a fold starts from.
    pub identity: Bits,
}

impl LookupArgs {
    pub const NO_TABLES: [(*const u8, usize); 3] = [(std::ptr::null(), 0); 3];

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
        (Lookup::Dot(packing), _) => super::sparse::find(simd, packing, dtype)?,
    })
}

unsafe fn gather<T: Copy>(args: &LookupArgs) {
    let LookupArgs { run, starts, operands: [indices, _], .. } = *args;
    // SAFETY: each way of finding a start and an index suits their chunks, and each copy stays within a run.
    unsafe {
        let (first, each) = (args.start::<T>(0), |lane| args.start::<T>(lane));
        let following = |chunks: Chunks, lane| chunks.start.cast::<i64>().add(lane).read();
        let one = |from: *const T, to: *mut T| to.write(from.read());
        let index = |lane| args.operand(0, lane);
        match run {
            1 if indices.step == 0 => gather_runs(args, 1, each, index, one),
            1 if starts.step == 0 => gather_runs(args, 1, |_| first, |lane| following(indices, lane), one),
            1 => {
                let start = |lane| args.buffer.cast::<T>().offset(following(starts, lane) as isize);
                gather_runs(args, 1, start, |lane| following(indices, lane), one)
            }
            2..=4 => gather_runs(args, run, each, index, |from, to| copy_short_line::<T, 2>(from, to, run)),
            5..=8 => gather_runs(args, run, each, index, |from, to| copy_short_line::<T, 4>(from, to, run)),
            9..=16 => gather_runs(args, run, each, index, |from, to| copy_short_line::<T, 8>(from, to, run)),
            _ => gather_runs(args, run, each, index, |from, to| to.copy_from_nonoverlapping(from, run)),
        }
    }
}

/// Copies each run, given the start of the table and the index for its first lane.
#[inline(always)]
unsafe fn gather_runs<T>(
    args: &LookupArgs,
    run: usize,
    start: impl Fn(usize) -> *const T,
    index: impl Fn(usize) -> i64,
    copy: impl Fn(*const T, *mut T),
) {
    let LookupArgs { table: IndexedAxis { length, stride }, count, results, .. } = *args;
    let is_far = length * stride.unsigned_abs() * size_of::<T>() > FAR_BYTES;
    let foreseen = if is_far { (count / run).saturating_sub(AHEAD) } else { 0 };
    let copy_nth = |nth: usize| {
        let (lane, index) = (nth * run, index(nth * run));
        let place = ((index + (index >> 63 & length as i64)) as usize).min(length - 1);
        keep_turns_apart();
        // SAFETY: there are `count` lanes, and the place is within its table.
        unsafe { copy(start(lane).offset(place as isize * stride), results.cast::<T>().add(lane)) };
    };
    for nth in 0..foreseen {
        let lane = (nth + AHEAD) * run;
        let ahead = start(lane).wrapping_offset((index(lane) as isize).wrapping_mul(stride));
        prefetch(ahead, ((run - 1) * size_of::<T>() + 1).min(256));
        copy_nth(nth);
    }
    (foreseen..count / run).for_each(copy_nth);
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
