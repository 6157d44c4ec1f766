//! A candidate that stands in for a key's profile, on one thread and for a while.

use std::cell::RefCell;

use super::{Key, Parameters, Profile};

struct Trial {
    key: Key,
    candidate: Parameters,
    was_picked: bool,
}

thread_local! {
    static TRIAL: RefCell<Option<Trial>> = const { RefCell::new(None) };
}

/// Does `work` with a valid `candidate` as this thread's profile for `key`, and tells whether any launch had that key.
/// A launch fails if its built kernel refuses the candidate.
pub fn with_candidate<T>(key: Key, candidate: &Parameters, work: impl FnOnce() -> T) -> (T, bool) {
    struct Restore(Option<Trial>);

    impl Drop for Restore {
        fn drop(&mut self) {
            TRIAL.set(self.0.take());
        }
    }

    let _restore = Restore(TRIAL.replace(Some(Trial { key, candidate: candidate.clone(), was_picked: false })));
    (work(), TRIAL.with_borrow(|trial| trial.as_ref().is_some_and(|trial| trial.was_picked)))
}

pub(super) fn candidate<P: Profile>(key: Key) -> Option<P> {
    let pick = |trial: &RefCell<Option<Trial>>| {
        let mut trial = trial.borrow_mut();
        let trial = trial.as_mut().filter(|trial| trial.key == key)?;
        trial.was_picked = true;
        Some(trial.candidate.typed())
    };
    // Arrays may be computed while a thread's other locals are dropped.
    TRIAL.try_with(pick).ok()?
}
