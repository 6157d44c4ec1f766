//! Sharing out tasks, and the memory that they work on, among threads.

use std::ops::Range;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use smelta_core::{Buffer, Elements, Pool, Result};

use crate::Cpu;
use crate::threads::{Stretches, Threads};

/// The elements in a task that does little to each: some tens of microseconds.
pub const PIECE: usize = 1 << 16;

/// The numbers of the tasks that are dealt to one member.
type Tasks<'a> = &'a mut dyn Iterator<Item = usize>;

/// The caller, and some threads that may help it.
#[derive(Clone, Copy)]
pub struct Team<'a> {
    threads: &'a Threads,
    size: usize,
}

impl<'a> Team<'a> {
    /// All of a back end's threads.
    pub fn of(cpu: &'a Cpu) -> Self {
        Self { threads: &cpu.threads, size: cpu.threads.count() }
    }

    /// The number of members.
    pub fn size(self) -> usize {
        self.size
    }

    /// The same with no more than `size` members, though never without the caller.
    pub fn at_most(self, size: usize) -> Self {
        Self { size: size.clamp(1, self.size), ..self }
    }

    /// Calls `work` with the number of each member that comes in time. The caller's own call must leave nothing undone.
    pub fn share(self, work: &(dyn Fn(usize) + Sync)) {
        self.threads.share(self.size, work);
    }

    /// Deals the numbers below `count` to calls of `work` on the members, each of which has a stretch of them first.
    pub fn deal(self, count: usize, work: &(dyn Fn(Tasks) + Sync)) {
        self.deal_to_members(count, &|_, tasks| work(tasks));
    }

    fn deal_to_members(self, count: usize, work: &(dyn Fn(usize, Tasks) + Sync)) {
        let team = self.at_most(count);
        let (2.., Ok(count)) = (team.size, u32::try_from(count)) else { return work(0, &mut (0..count)) };
        let stretches = Stretches::new(count, team.size);
        team.share(&|member| work(member, &mut stretches.tasks(member)));
    }

    /// Deals them in ascending order, to whichever member asks next.
    pub fn deal_in_order(self, count: usize, work: &(dyn Fn(Tasks) + Sync)) {
        let next = AtomicUsize::new(0);
        let take = || Some(next.fetch_add(1, Relaxed)).filter(|&task| task < count);
        self.at_most(count).share(&|_| work(&mut std::iter::from_fn(take)));
    }

    /// As [`Self::deal`], on as many members as there is memory for. Each call has `bytes` of scratch, unless that is 0.
    pub(crate) fn deal_with_scratch(
        self,
        pool: &Arc<Pool>,
        bytes: usize,
        count: usize,
        work: &(dyn Fn(Option<&Buffer>, Tasks) + Sync),
    ) -> Result<()> {
        let (mut team, mut scratch) = (self.at_most(count), SmallVec::<[_; 2]>::new());
        if bytes > 0 {
            scratch.push(pool.allocate(bytes)?);
            scratch.extend((1..team.size).map_while(|_| pool.allocate(bytes).ok()));
            team = team.at_most(scratch.len());
        }
        team.deal_to_members(count, &|member, tasks| work(scratch.get(member), tasks));
        // The pool hands out the latest first, so each member gets the same one next time.
        scratch.reverse();
        Ok(())
    }

    /// Calls `task` with each number below `count`.
    pub fn each(self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        self.deal(count, &|tasks| tasks.for_each(task));
    }

    /// Calls `task` with ranges of `piece` numbers that make up `0..length`.
    pub fn pieces(self, length: usize, piece: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        if length <= piece {
            return task(0..length);
        }
        self.each(length.div_ceil(piece), &|nth| task(nth_piece(nth, piece, length)));
    }

    /// The same, but no task starts after one has failed.
    pub fn try_pieces(
        self,
        length: usize,
        piece: usize,
        task: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
    ) -> Result<()> {
        let failure = OnceLock::new();
        self.pieces(length, piece, &|range| {
            if failure.get().is_none()
                && let Err(error) = task(range)
            {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// What `task` gives for each number below `count`.
    pub fn map<T: Default + Send>(self, count: usize, task: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
        let mut results: Vec<_> = (0..count).map(|_| T::default()).collect();
        let places = Shared::from(results.as_mut_ptr());
        // SAFETY: each task has a place of its own.
        self.each(count, &|nth| unsafe { *places.at(nth) = task(nth) });
        results
    }
}

/// One of the ranges of `piece` numbers that make up `0..length`.
pub fn nth_piece(nth: usize, piece: usize, length: usize) -> Range<usize> {
    length.min(nth * piece)..length.min((nth + 1) * piece)
}

/// The start of an array, of which tasks write different parts.
pub struct Shared<T>(*mut T);

// SAFETY: it is only an address. Whoever follows it vouches that no other thread writes there.
unsafe impl<T: Send> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Copy for Shared<T> {}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> From<*mut T> for Shared<T> {
    fn from(start: *mut T) -> Self {
        Self(start)
    }
}

impl<T> From<&Buffer> for Shared<T> {
    fn from(buffer: &Buffer) -> Self {
        Self(buffer.memory() as *mut T)
    }
}

impl<T> From<Elements<'_>> for Shared<T> {
    fn from(elements: Elements) -> Self {
        Self(Self::from(elements.buffer).0.wrapping_byte_add(elements.offset * elements.dtype.size()))
    }
}

impl<T> Shared<T> {
    /// The address of an element.
    #[inline(always)]
    pub fn at(self, nth: usize) -> *mut T {
        self.0.wrapping_add(nth)
    }

    /// The array that starts `count` elements later.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self(self.at(count))
    }

    /// The same address, as that of another type.
    #[inline(always)]
    pub fn cast<U>(self) -> Shared<U> {
        Shared(self.0.cast())
    }

    /// # Safety
    /// The elements are there, and nothing writes them while the slice is used.
    #[inline(always)]
    pub unsafe fn slice<'a>(self, range: Range<usize>) -> &'a [T] {
        // SAFETY: as the caller promises.
        unsafe { slice::from_raw_parts(self.at(range.start), range.len()) }
    }

    /// # Safety
    /// The elements are there, and nothing else uses them while the slice is used.
    #[inline(always)]
    pub unsafe fn slice_mut<'a>(self, range: Range<usize>) -> &'a mut [T] {
        // SAFETY: as the caller promises.
        unsafe { slice::from_raw_parts_mut(self.at(range.start), range.len()) }
    }
}

/// Evaluates `$body` with `$T` as a type of `$size` bytes, which is the size of some dtype.
macro_rules! with_size {
    ($size:expr, $T:ident => $body:expr) => {
        with_size!($size, $T, $body, 1 u8, 2 u16, 4 u32, 8 u64, _ [u64; 2])
    };
    ($size:expr, $T:ident, $body:expr, $($bytes:tt $type:ty),+) => {
        match $size {$(
            $bytes => {
                type $T = $type;
                $body
            }
        )+}
    };
}
pub(super) use with_size;
