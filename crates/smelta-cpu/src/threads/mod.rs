//! Threads that help the caller with its work.
//!
//! The [`crew`] takes the back end's own tasks, which are dealt in [`stretches`]. faer has a pool of rayon's.

mod crew;
mod stretches;

use std::sync::OnceLock;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use self::crew::Crew;
pub use self::stretches::Stretches;

/// Threads that start when first needed.
pub struct Threads {
    count: usize,
    crew: OnceLock<Crew>,
    /// The process that started the pool. A forked child doesn't inherit the threads, and works alone.
    owner: OnceLock<u32>,
    pool: OnceLock<Option<ThreadPool>>,
    prepared: OnceLock<()>,
}

/// A value with its own cache line, and the one that is fetched with it.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

impl Threads {
    pub fn new(count: usize) -> Self {
        let (crew, owner, pool, prepared) = Default::default();
        Self { count: count.max(1), crew, owner, pool, prepared }
    }

    /// The most threads that work on one call.
    pub fn count(&self) -> usize {
        self.count
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let process = std::process::id();
        if *self.owner.get_or_init(|| process) != process {
            return None;
        }
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.count);
            let pool = builder.thread_name(|nth| format!("smelta-faer-{nth}")).build();
            pool.inspect_err(|cause| tracing::warn!("cpu: factorising on one thread: {cause}")).ok()
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// Calls `work` within the pool, so that rayon's calls use it, with the number of threads that it may count on.
    /// It works alone until `prepare` has succeeded on every thread of the pool.
    pub fn within<R: Send>(&self, prepare: impl Fn() -> bool + Sync, work: impl FnOnce(usize) -> R + Send) -> R {
        let is_prepared = |pool: &&ThreadPool| {
            if self.prepared.get().is_none() && !pool.broadcast(|_| prepare()).contains(&false) {
                self.prepared.get_or_init(|| ());
            }
            self.prepared.get().is_some()
        };
        match (self.count > 1).then(|| self.pool()).flatten().filter(is_prepared) {
            Some(pool) => pool.install(|| work(self.count)),
            None => work(1),
        }
    }

    /// Calls `work(0)` here, and `work` with other numbers below `most` on other threads, each of which keeps its
    /// number. Each call must take tasks from a common store until none is left, since a helper that comes late is
    /// sent away.
    ///
    /// Unlike a rayon scope, this never waits for busy threads, and never runs unrelated jobs
    /// while the caller holds locks.
    pub fn share(&self, most: usize, work: &(dyn Fn(usize) + Sync)) {
        match most.min(self.count) {
            0 | 1 => work(0),
            size => self.crew.get_or_init(|| Crew::start(self.count)).share(size, work),
        }
    }
}
