//! Helpers that watch a board for work, and sleep when none has come for a while.
//!
//! Waking a thread takes tens of microseconds, which is as long as many kernels run. One that spins joins in under one.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::Padded;

/// How long a helper spins before it sleeps: enough for a program to get from one kernel to the next.
const HELPER_PATIENCE: Duration = Duration::from_micros(250);
/// How long a caller spins for helpers on their last tasks. It never yields, which could cost it a whole time slice.
const CALLER_PATIENCE: Duration = Duration::from_micros(100);
/// How often a spinning helper offers its core to any other thread that waits for it.
const BETWEEN_YIELDS: Duration = Duration::from_micros(10);
/// The helpers that each member wakes, so that the caller doesn't pay for them all.
const FAN_OUT: usize = 3;

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// The helpers, which serve one caller at a time. They end when this is dropped.
pub struct Crew(Arc<Board>);

struct Board {
    notice: Padded<Notice>,
    is_taken: Padded<AtomicBool>,
    /// One for each member. The first is the caller's, and stays empty.
    seats: Box<[Padded<Seat>]>,
    /// Where a caller that has lost patience sleeps, until a helper leaves.
    bell: (Mutex<()>, Condvar),
    process: u32,
}

#[derive(Default)]
struct Notice {
    /// The job's serial number, above 32 bits that hold the number of members wanted. Those are 0 once it is closed.
    job: AtomicU64,
    /// The caller's [`Work`], while the job is open.
    work: AtomicPtr<()>,
    is_caller_asleep: AtomicBool,
    has_panicked: AtomicBool,
    is_dismissed: AtomicBool,
}

#[derive(Default)]
struct Seat {
    /// The job that this helper is in, or 0.
    job: AtomicU64,
    is_asleep: AtomicBool,
    thread: OnceLock<Thread>,
}

const MEMBERS: u64 = u32::MAX as u64;

/// Closes a job and waits for those who joined it, even if the caller unwinds.
struct Closing<'a>(&'a Board, u64);

impl Crew {
    /// For `size` members, with the caller. A helper that can't be started is one that never comes.
    pub fn start(size: usize) -> Self {
        let (notice, is_taken, bell) = Default::default();
        let seats = (0..size).map(|_| Padded::default()).collect();
        let board = Arc::new(Board { notice, is_taken, seats, bell, process: std::process::id() });
        for member in 1..size {
            let shared = board.clone();
            let serve = move || shared.serve(member);
            if let Err(cause) = thread::Builder::new().name(format!("smelta-{member}")).spawn(serve) {
                tracing::warn!("cpu: working on {member} of {size} threads: {cause}");
                break;
            }
        }
        Self(board)
    }

    /// As [`Threads::share`](super::Threads::share). The caller works alone if another has the crew.
    pub fn share(&self, size: usize, work: Work) {
        let (board, notice) = (&*self.0, &self.0.notice.0);
        if board.is_taken.0.swap(true, Acquire) {
            return work(0);
        }
        let job = (notice.job.load(Relaxed) | MEMBERS).wrapping_add(1) | size as u64;
        let _closing = Closing(board, job);
        notice.work.store((&raw const work).cast_mut().cast(), Relaxed);
        notice.job.store(job, SeqCst);
        board.wake_followers(0, size);
        work(0);
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.0.notice.0.is_dismissed.store(true, SeqCst);
        self.0.seats.iter().for_each(|seat| self.0.wake(&seat.0));
    }
}

impl Board {
    fn serve(&self, member: usize) {
        let (notice, seat) = (&self.notice.0, &self.seats[member].0);
        seat.thread.get_or_init(thread::current);
        let mut last = 0;
        while let Some(job) = self.next_job(member, last) {
            last = job;
            seat.job.store(job, SeqCst);
            if notice.job.load(SeqCst) == job {
                self.wake_followers(member, (job & MEMBERS) as usize);
                // SAFETY: the job was open after this seat named it. So `Closing` sees that, and keeps the caller,
                // whose work this is, until the seat is cleared.
                let work = unsafe { *notice.work.load(Relaxed).cast::<Work>() };
                if panic::catch_unwind(AssertUnwindSafe(|| work(member))).is_err() {
                    notice.has_panicked.store(true, Relaxed);
                }
            }
            seat.job.store(0, SeqCst);
            if notice.is_caller_asleep.load(SeqCst) {
                drop(self.bell.0.lock());
                self.bell.1.notify_one();
            }
        }
    }

    /// Waits for a job after the `last` that wants this member, unless the crew is dismissed.
    fn next_job(&self, member: usize, last: u64) -> Option<u64> {
        let (notice, seat) = (&self.notice.0, &self.seats[member].0);
        let offer = || Some(notice.job.load(SeqCst)).filter(|&job| job != last && (member as u64) < job & MEMBERS);
        while !notice.is_dismissed.load(SeqCst) {
            if let Some(job) = spin(HELPER_PATIENCE, thread::yield_now, offer) {
                return Some(job);
            }
            // Whoever posts a job after the look below sees this.
            seat.is_asleep.store(true, SeqCst);
            if offer().is_none() && !notice.is_dismissed.load(SeqCst) {
                thread::park();
            }
            seat.is_asleep.store(false, Relaxed);
        }
        None
    }

    /// Wakes a member's children in a tree of the first `size`.
    fn wake_followers(&self, member: usize, size: usize) {
        self.seats[..size].iter().skip(FAN_OUT * member + 1).take(FAN_OUT).for_each(|seat| self.wake(&seat.0));
    }

    fn wake(&self, seat: &Seat) {
        // A forked child has the board but not the threads.
        if seat.is_asleep.load(SeqCst)
            && seat.is_asleep.swap(false, SeqCst)
            && std::process::id() == self.process
            && let Some(thread) = seat.thread.get()
        {
            thread.unpark();
        }
    }
}

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        let Self(board, job) = *self;
        let notice = &board.notice.0;
        notice.job.store(job & !MEMBERS, SeqCst);
        let helpers = &board.seats[1..(job & MEMBERS) as usize];
        let have_left = || helpers.iter().all(|seat| seat.0.job.load(SeqCst) != job);
        if spin(CALLER_PATIENCE, || {}, || have_left().then_some(())).is_none() {
            notice.is_caller_asleep.store(true, SeqCst);
            drop(board.bell.0.lock().map(|guard| board.bell.1.wait_while(guard, |()| !have_left())));
            notice.is_caller_asleep.store(false, Relaxed);
        }
        let has_panicked = notice.has_panicked.load(Relaxed) && notice.has_panicked.swap(false, Relaxed);
        board.is_taken.0.store(false, Release);
        assert!(!has_panicked || thread::panicking(), "a helper thread panicked");
    }
}

/// Looks until it finds something, or has lost patience. It makes way now and then.
fn spin<T>(patience: Duration, make_way: fn(), look: impl Fn() -> Option<T>) -> Option<T> {
    let (mut start, mut next_yield) = (None, BETWEEN_YIELDS);
    loop {
        for _ in 0..16 {
            if let Some(found) = look() {
                return Some(found);
            }
            std::hint::spin_loop();
        }
        match start.get_or_insert_with(Instant::now).elapsed() {
            waited if waited >= patience => return None,
            waited if waited >= next_yield => {
                make_way();
                next_yield = waited + BETWEEN_YIELDS;
            }
            _ => {}
        }
    }
}
