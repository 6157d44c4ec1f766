//! A candidate that stands in for a key's profile, on one thread and for a while.

use std::cell::RefCell;

use super::{Key, Parameters, Profile};

struct Trial {
    key: Key,
    candidate: Option<Parameters>,
    /// What the last launch with that key was given.
    picked: Option<Parameters>,
}

thread_local! {
    static TRIAL: RefCell<Option<Trial>> = const { RefCell::new(None) };
}

/// Does `work` with a valid `candidate` as this thread's profile for `key`, and tells whether any launch had that key.
/// A launch fails if its built kernel refuses the candidate.
pub fn with_candidate<T>(key: Key, candidate: &Parameters, work: impl FnOnce() -> T) -> (T, bool) {
    let (result, picked) = during(Trial { key, candidate: Some(candidate.clone()), picked: None }, work);
    (result, picked.is_some())
}

/// Does `work` as usual, and tells which profile its last launch with `key` had, if there was one.
pub fn profile_used<T>(key: Key, work: impl FnOnce() -> T) -> (T, Option<Parameters>) {
    during(Trial { key, candidate: None, picked: None }, work)
}

fn during<T>(trial: Trial, work: impl FnOnce() -> T) -> (T, Option<Parameters>) {
    struct Restore(Option<Trial>);

    impl Drop for Restore {
        fn drop(&mut self) {
            TRIAL.set(self.0.take());
        }
    }

    let _restore = Restore(TRIAL.replace(Some(trial)));
    (work(), TRIAL.take().and_then(|trial| trial.picked))
}

pub(super) fn key() -> Option<Key> {
    TRIAL.try_with(|trial| Some(trial.borrow().as_ref()?.key)).ok()?
}

/// The candidate that replaces the `usual` profile, if there is one.
pub(super) fn candidate<P: Profile>(key: Key, usual: P) -> Option<P> {
    let pick = |trial: &RefCell<Option<Trial>>| {
        let mut trial = trial.borrow_mut();
        let trial = trial.as_mut().filter(|trial| trial.key == key)?;
        trial.picked = trial.candidate.clone().or_else(|| Some(Parameters::new(usual)));
        trial.candidate.as_ref().map(Parameters::typed)
    };
    // Arrays may be computed while a thread's other locals are dropped.
    TRIAL.try_with(pick).ok()?
}
