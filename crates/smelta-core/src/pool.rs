//! Reuse of buffers, within a limit.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rustc_hash::FxHashMap;

use crate::{DeviceInfo, ErrorKind, Result, bail, error};

/// The source of a pool's memory.
pub trait Allocator: Send + Sync {
    /// Returns the address or handle of `bytes` bytes. Lack of room is `ErrorKind::OutOfMemory`.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// Gives memory back.
    ///
    /// # Safety
    /// `memory` came from `allocate(bytes)` on this allocator, and is not used again.
    unsafe fn free(&self, memory: u64, bytes: usize);
}

/// Holds memory of a pool that it can do without.
pub(crate) trait Evict: Send + Sync {
    /// Lets go of it, and says whether there was any.
    fn evict(&self) -> bool;
}

/// Keeps dropped buffers for the next request of their size. Work on a device is in order, so a
/// buffer may be handed out again while the kernels that read it are still queued.
pub struct Pool {
    allocator: Box<dyn Allocator>,
    device: String,
    limit: usize,
    max_buffer: usize,
    spare: Mutex<Spare>,
    caches: Mutex<Vec<Weak<dyn Evict>>>,
    // These change only under the lock, and are read without it.
    in_use: AtomicUsize,
    peak: AtomicUsize,
    handed_out: AtomicUsize,
    /// It grows only under the lock.
    reserved: AtomicUsize,
}

#[derive(Default)]
struct Spare {
    /// For each capacity, its blocks with the times of their return, oldest first.
    blocks: FxHashMap<usize, VecDeque<(u64, u64)>>,
    bytes: usize,
    clock: u64,
}

/// A block of a device's memory, which returns to its pool when dropped.
pub struct Buffer {
    memory: u64,
    capacity: usize,
    pool: Option<Arc<Pool>>,
    /// What keeps another library's memory alive.
    _keeper: Option<Box<dyn Send + Sync>>,
    /// The loans of it to other libraries, and one more if it is theirs.
    sharers: AtomicUsize,
}

/// A part of a pool's limit that stands for memory on the heap, until it is dropped.
#[must_use]
pub struct Reservation {
    bytes: usize,
    pool: Option<Arc<Pool>>,
}

/// Smaller reservations aren't counted: a thread has only a few, and threads would contend for the pool's lock.
const MIN_RESERVATION: usize = 64 << 10;

/// Capacities are multiples of this, so a kernel may read the whole 16 bytes around any element.
const GRAIN: usize = 256;

/// Rounds up to one of 16 sizes in each doubling, so that near sizes share blocks and waste at most 1/16.
fn capacity_for(bytes: usize) -> usize {
    let bytes = bytes.max(1);
    bytes.next_multiple_of(((1 << bytes.ilog2()) / 16).max(GRAIN))
}

fn heap_has_room(bytes: usize) -> bool {
    // The block is never touched. Without `black_box`, the compiler would leave the request out.
    let mut block = Vec::<u8>::new();
    block.try_reserve_exact(bytes).is_ok() && std::hint::black_box(&block).capacity() >= bytes
}

impl Pool {
    /// A pool that holds at most `limit` bytes, spare ones included, or the device's memory if that is less.
    pub fn new(allocator: Box<dyn Allocator>, device: &DeviceInfo, limit: Option<usize>) -> Arc<Self> {
        Arc::new(Self {
            allocator,
            device: device.id(),
            limit: limit.map_or(device.memory, |limit| limit.min(device.memory)),
            max_buffer: device.max_buffer / GRAIN * GRAIN,
            spare: Mutex::default(),
            caches: Mutex::default(),
            in_use: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            handed_out: AtomicUsize::new(0),
            reserved: AtomicUsize::new(0),
        })
    }

    /// A buffer of at least `bytes`, with arbitrary content.
    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Buffer> {
        self.evicting(|| self.try_allocate(bytes))
    }

    /// Counts `bytes` against the limit of the host's pool, for memory that is about to come from the heap.
    /// The heap aborts the process when it is refused, so the system is asked for as much beforehand.
    #[inline]
    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Reservation> {
        self.reserve_with(bytes, || bytes < MIN_RESERVATION || heap_has_room(bytes))
    }

    /// The same, for memory that `allocate` takes from the heap, or else says that it couldn't.
    #[inline]
    pub fn reserve_with(self: &Arc<Self>, bytes: usize, allocate: impl FnMut() -> bool) -> Result<Reservation> {
        let reservation =
            if bytes < MIN_RESERVATION { Reservation { bytes: 0, pool: None } } else { self.count(bytes)? };
        self.ask_heap(bytes, allocate).map(|()| reservation)
    }

    /// Fails unless the heap can grow by `bytes`, which aren't counted.
    pub fn check_heap(&self, bytes: usize) -> Result<()> {
        self.ask_heap(bytes, || heap_has_room(bytes))
    }

    fn count(self: &Arc<Self>, bytes: usize) -> Result<Reservation> {
        self.evicting(|| {
            let mut spare = self.lock();
            let room = self.room_for(bytes)?;
            self.shrink(&mut spare, room - bytes);
            self.reserved.fetch_add(bytes, Relaxed);
            Ok(Reservation { bytes, pool: Some(self.clone()) })
        })
    }

    /// Makes a request of the heap, and if it is refused, again without what the pool can spare.
    #[inline]
    fn ask_heap(&self, bytes: usize, mut is_granted: impl FnMut() -> bool) -> Result<()> {
        if !(is_granted() || self.trim() && is_granted()) {
            bail!(
                OutOfMemory,
                "out of memory on {}: the operating system refused {bytes} bytes of scratch",
                self.device
            );
        }
        Ok(())
    }

    pub(crate) fn add_cache(&self, cache: Weak<dyn Evict>) {
        self.caches.lock().unwrap_or_else(PoisonError::into_inner).push(cache);
    }

    fn evict(&self) -> bool {
        let caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        caches.iter().filter_map(Weak::upgrade).filter(|cache| cache.evict()).count() > 0
    }

    /// Makes a request, and again without the caches if it lacks room.
    #[inline]
    fn evicting<T>(&self, request: impl Fn() -> Result<T>) -> Result<T> {
        match request() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && self.evict() => request(),
            outcome => outcome,
        }
    }

    /// The bytes that are neither in live buffers nor reserved, if they are enough. The lock is held.
    fn room_for(&self, bytes: usize) -> Result<usize> {
        let (taken, limit) = (self.in_use() + self.reserved.load(Relaxed), self.limit);
        let room = (limit - taken) / GRAIN * GRAIN;
        if bytes.max(1) > room {
            let state = format!("{bytes} bytes requested with {taken} in use, of a limit of {limit}");
            bail!(OutOfMemory, "out of memory on {}: {state}", self.device);
        }
        Ok(room)
    }

    fn try_allocate(self: &Arc<Self>, bytes: usize) -> Result<Buffer> {
        if bytes > self.max_buffer {
            let (device, most) = (&self.device, self.max_buffer);
            bail!(
                OutOfMemory,
                "out of memory on {device}: {bytes} bytes requested, and one buffer holds at most {most}"
            );
        }
        let mut spare = self.lock();
        let (in_use, room) = (self.in_use(), self.room_for(bytes)?);
        let capacity = capacity_for(bytes).min(self.max_buffer).min(room);
        let memory = match spare.blocks.get_mut(&capacity).and_then(VecDeque::pop_back) {
            Some((memory, _)) => {
                spare.bytes -= capacity;
                memory
            }
            None => self.allocate_anew(&mut spare, capacity, room)?,
        };
        self.in_use.store(in_use + capacity, Relaxed);
        self.peak.store(self.peak().max(in_use + capacity), Relaxed);
        self.handed_out.store(self.handed_out().wrapping_add(capacity), Relaxed);
        Ok(Buffer { memory, capacity, pool: Some(self.clone()), _keeper: None, sharers: AtomicUsize::new(0) })
    }

    fn allocate_anew(&self, spare: &mut Spare, capacity: usize, room: usize) -> Result<u64> {
        // The pool grows only here, so this bounds what it hoards without upsetting a steady loop.
        self.shrink(spare, (room - capacity).min(self.limit / 16));
        let mut outcome = self.allocator.allocate(capacity);
        if spare.bytes > 0 && outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory) {
            self.shrink(spare, 0);
            outcome = self.allocator.allocate(capacity);
        }
        outcome.map_err(|cause| match cause.kind() {
            ErrorKind::OutOfMemory => {
                let (device, in_use) = (&self.device, self.in_use());
                error!(
                    OutOfMemory,
                    "out of memory on {device}: {capacity} bytes requested with {in_use} in use: {cause}"
                )
            }
            _ => cause,
        })
    }

    /// Frees the longest-idle spare blocks until `target` bytes or fewer remain.
    fn shrink(&self, spare: &mut Spare, target: usize) {
        while spare.bytes > target {
            spare.blocks.retain(|_, blocks| !blocks.is_empty());
            let oldest = spare.blocks.iter_mut().min_by_key(|(_, blocks)| blocks[0].1);
            let Some((&capacity, blocks)) = oldest else { break };
            if let Some((memory, _)) = blocks.pop_front() {
                spare.bytes -= capacity;
                // SAFETY: a spare block came from this allocator with this capacity, and has no owner.
                unsafe { self.allocator.free(memory, capacity) };
            }
        }
    }

    /// Empties the caches and frees every spare block, and says whether that freed anything.
    pub fn trim(&self) -> bool {
        let had_cached = self.evict();
        let mut spare = self.lock();
        let had_spare = spare.bytes > 0;
        self.shrink(&mut spare, 0);
        had_cached || had_spare
    }

    /// The most bytes that it holds.
    #[inline]
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The bytes in live buffers.
    #[inline]
    pub fn in_use(&self) -> usize {
        self.in_use.load(Relaxed)
    }

    /// The most bytes that were ever in live buffers.
    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    /// The bytes of all buffers ever handed out, which wraps: a clock that runs on allocation.
    #[inline]
    pub fn handed_out(&self) -> usize {
        self.handed_out.load(Relaxed)
    }

    fn lock(&self) -> MutexGuard<'_, Spare> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.trim();
    }
}

impl Reservation {
    /// Gives back all but `bytes`.
    #[inline]
    pub fn shrink_to(&mut self, bytes: usize) {
        if let Some(pool) = self.pool.as_ref().filter(|_| bytes < self.bytes) {
            pool.reserved.fetch_sub(self.bytes - bytes, Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Reservation {
    #[inline]
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

impl Buffer {
    /// Stands for memory that belongs to someone else.
    ///
    /// # Safety
    /// That memory has `capacity` bytes, and outlives it.
    pub unsafe fn borrowed(memory: u64, capacity: usize) -> Self {
        Self { memory, capacity, pool: None, _keeper: None, sharers: AtomicUsize::new(0) }
    }

    /// Another library's memory, which it may write at any time.
    ///
    /// # Safety
    /// That memory has `capacity` bytes, and lasts until `keeper` is dropped.
    pub unsafe fn adopted(memory: u64, capacity: usize, keeper: Box<dyn Send + Sync>) -> Self {
        Self { memory, capacity, pool: None, _keeper: Some(keeper), sharers: AtomicUsize::new(1) }
    }

    /// Whether another library can write it.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.sharers.load(Acquire) > 0
    }

    /// Notes a loan to another library.
    pub fn add_borrower(&self) {
        self.sharers.fetch_add(1, Relaxed);
    }

    /// Notes the end of one.
    pub fn remove_borrower(&self) {
        self.sharers.fetch_sub(1, Release);
    }

    /// The address or handle that the allocator gave.
    #[inline]
    pub fn memory(&self) -> u64 {
        self.memory
    }

    /// Its size in bytes.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(pool) = &self.pool else { return };
        let mut spare = pool.lock();
        spare.clock += 1;
        let block = (self.memory, spare.clock);
        spare.blocks.entry(self.capacity).or_default().push_back(block);
        spare.bytes += self.capacity;
        pool.in_use.store(pool.in_use() - self.capacity, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cache;

    /// A device with `room` bytes, whose handles count the allocations made.
    struct Fake {
        room: usize,
        held: AtomicUsize,
        calls: AtomicUsize,
    }

    impl Allocator for Arc<Fake> {
        fn allocate(&self, bytes: usize) -> Result<u64> {
            if self.held.load(Relaxed) + bytes > self.room {
                bail!(OutOfMemory, "the fake device is full");
            }
            self.held.fetch_add(bytes, Relaxed);
            Ok(self.calls.fetch_add(1, Relaxed) as u64)
        }

        unsafe fn free(&self, _: u64, bytes: usize) {
            self.held.fetch_sub(bytes, Relaxed);
        }
    }

    fn pool(room: usize, limit: usize) -> (Arc<Fake>, Arc<Pool>) {
        let fake = Arc::new(Fake { room, held: 0.into(), calls: 0.into() });
        (fake.clone(), Pool::new(Box::new(fake), &DeviceInfo::made_up(), Some(limit)))
    }

    #[test]
    fn a_dropped_buffer_serves_the_next_request_of_a_near_size() {
        let (_, pool) = pool(usize::MAX, 1 << 30);
        let first = pool.allocate(100_000).unwrap().memory();
        assert_eq!(pool.allocate(100_500).unwrap().memory(), first);
        assert_eq!((pool.in_use(), pool.peak()), (0, capacity_for(100_000)));
    }

    #[test]
    fn spare_blocks_are_freed_before_the_device_is_reported_full() {
        let (_, pool) = pool(1 << 20, 1 << 30);
        drop(pool.allocate(600_000).unwrap());
        let _second = pool.allocate(700_000).unwrap();
        assert_eq!(pool.allocate(700_000).err().unwrap().kind(), ErrorKind::OutOfMemory);
    }

    #[test]
    fn a_reservation_takes_the_place_of_spare_blocks_until_it_is_dropped() {
        let (fake, pool) = pool(usize::MAX, 1 << 20);
        drop(pool.allocate(600_000).unwrap());
        let mut reservation = pool.reserve(700_000).unwrap();
        assert_eq!(fake.held.load(Relaxed), 0);
        assert!(pool.allocate(600_000).is_err() && pool.reserve(600_000).is_err());
        reservation.shrink_to(300_000);
        assert!(pool.allocate(600_000).is_ok() && pool.allocate(900_000).is_err());
        drop(reservation);
        assert!(pool.allocate(1 << 20).is_ok());
    }

    #[test]
    fn a_cache_keeps_what_was_last_used_and_gives_way_to_a_request() {
        let (fake, pool) = pool(usize::MAX, 32 << 20);
        let (cache, made) = (Cache::new(&pool), AtomicUsize::new(0));
        let make =
            || pool.allocate(300_000).map(|buffer| (buffer, 300_000)).inspect(|_| _ = made.fetch_add(1, Relaxed));
        let is_new = |key: u8| {
            let before = made.load(Relaxed);
            cache.get_or_make(key, make).unwrap();
            made.load(Relaxed) > before
        };
        // Three fit.
        assert_eq!([0, 1, 2, 0, 3, 0, 1].map(is_new), [true, true, true, false, true, false, true]);
        let in_use = cache.get_or_make(0, make).unwrap();
        let large = pool.allocate((32 << 20) - in_use.capacity()).unwrap();
        assert_eq!(fake.held.load(Relaxed), 32 << 20);
        drop(large);
        assert_eq!([0, 1].map(is_new), [false, true]);
    }

    #[test]
    fn the_limit_counts_spare_blocks_and_can_be_filled() {
        let (fake, pool) = pool(usize::MAX, 1_024_000);
        for bytes in (1..=1000).map(|step| step * 1024) {
            assert!(pool.allocate(bytes).unwrap().capacity() >= bytes);
            assert!(fake.held.load(Relaxed) <= 1_024_000);
        }
        assert!(pool.allocate(1_024_001).err().unwrap().to_string().contains("limit of 1024000"));
        drop(pool);
        assert_eq!(fake.held.load(Relaxed), 0);
    }
}
