//! Work that may block, where the caller didn't expect it.

use std::sync::{Mutex, MutexGuard, OnceLock, TryLockError};

/// Runs work that may block. The Python module uses it to let go of the interpreter's lock.
pub type BlockingHook = fn(&mut (dyn FnMut() + Send));

/// The process's hook, if it has one.
pub static BLOCKING_HOOK: OnceLock<BlockingHook> = OnceLock::new();

/// Runs `work` through the hook.
pub fn blocking<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let Some(hook) = BLOCKING_HOOK.get() else { return work() };
    let (mut work, mut outcome) = (Some(work), None);
    hook(&mut || outcome = work.take().map(|work| work()));
    outcome.expect("the hook runs its work once")
}

/// Takes a lock whose holder may be slow, or may need Python's lock to look for Ctrl-C.
#[inline]
pub fn lock_patiently<T: Send>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    loop {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => blocking(|| drop(mutex.lock())),
        }
    }
}
