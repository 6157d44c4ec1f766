//! Threads that help the caller with its work.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, TryLockError};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// A pool that starts when first needed.
pub struct Threads {
    count: usize,
    /// The process that started the pool. A forked child doesn't inherit the threads, and works alone.
    owner: OnceLock<u32>,
    pool: OnceLock<Option<ThreadPool>>,
    prepared: OnceLock<()>,
}

/// Work that helpers may join while it is open. Each holds the read lock as it works.
struct Invitation {
    work: RwLock<Option<&'static (dyn Fn() + Sync)>>,
    panicked: OnceLock<()>,
}

/// Closes an invitation and waits for those who took it up, even if the caller unwinds.
struct Closing<'a>(&'a Invitation);

impl Threads {
    pub fn new(count: usize) -> Self {
        Self { count: count.max(1), owner: OnceLock::new(), pool: OnceLock::new(), prepared: OnceLock::new() }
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
            let builder = ThreadPoolBuilder::new().num_threads(self.count).thread_name(|nth| format!("smelta-{nth}"));
            builder.build().inspect_err(|cause| tracing::warn!("cpu: working on one thread: {cause}")).ok()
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

    /// Calls `work` here and on other threads, `most` times at most in all. Each call must take
    /// tasks from a common store until none is left, since a helper that comes late is sent away.
    ///
    /// Unlike a rayon scope, this never waits for a busy pool, and never runs unrelated jobs
    /// while the caller holds locks.
    pub fn share(&self, most: usize, work: &(dyn Fn() + Sync)) {
        let helpers = most.min(self.count).saturating_sub(1);
        let Some(pool) = (helpers > 0).then(|| self.pool()).flatten() else { return work() };
        // SAFETY: `Closing` takes the reference back, once no helper uses it, before this call ends.
        let lasting = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
        let invitation = Arc::new(Invitation { work: RwLock::new(Some(lasting)), panicked: OnceLock::new() });
        let closing = Closing(&invitation);
        for _ in 0..helpers {
            let invitation = invitation.clone();
            pool.spawn(move || invitation.accept());
        }
        work();
        drop(closing);
        assert!(invitation.panicked.get().is_none(), "a helper thread panicked");
    }
}

impl Invitation {
    fn accept(&self) {
        if let Ok(open) = self.work.try_read()
            && let Some(work) = *open
            && panic::catch_unwind(AssertUnwindSafe(work)).is_err()
        {
            self.panicked.get_or_init(|| ());
        }
    }
}

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        // Helpers are on their last task, which is usually shorter than a sleep and a wake-up.
        const SPINS: usize = 2000;
        for _ in 0..SPINS {
            match self.0.work.try_write() {
                Ok(mut work) => return *work = None,
                Err(TryLockError::WouldBlock) => std::hint::spin_loop(),
                Err(TryLockError::Poisoned(_)) => break,
            }
        }
        *self.0.work.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
