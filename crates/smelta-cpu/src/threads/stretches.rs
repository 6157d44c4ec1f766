//! Dealing tasks so that each thread meets the same part of an array each time, and finds it in its own cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::Padded;

/// The numbers of some tasks, as a stretch for each member of a team. A member takes its own from the front, and then
/// the others' from the back.
pub struct Stretches {
    /// What is left of each: its end, above 32 bits that hold its start.
    left: SmallVec<[Padded<AtomicU64>; 16]>,
}

const END: u64 = 1 << 32;

impl Stretches {
    pub fn new(count: u32, members: usize) -> Self {
        let start = |member: usize| (member as u64 * u64::from(count)).div_ceil(members as u64);
        let left = (0..members).map(|member| Padded(AtomicU64::new(start(member + 1) * END + start(member))));
        Self { left: left.collect() }
    }

    /// The tasks that fall to a member. None is left when they end.
    pub fn tasks(&self, member: usize) -> impl Iterator<Item = usize> {
        let others = (member + 1..self.left.len()).chain(0..member);
        let stolen = others.flat_map(move |owner| std::iter::from_fn(move || self.steal(owner)));
        std::iter::from_fn(move || self.take(member)).chain(stolen).map(|task| task as usize)
    }

    fn take(&self, member: usize) -> Option<u64> {
        let advanced = |left| (left % END < left / END).then(|| left + 1);
        self.left[member].0.fetch_update(Relaxed, Relaxed, advanced).ok().map(|left| left % END)
    }

    fn steal(&self, owner: usize) -> Option<u64> {
        let shortened = |left| (left % END < left / END).then(|| left - END);
        self.left[owner].0.fetch_update(Relaxed, Relaxed, shortened).ok().map(|left| left / END - 1)
    }
}
