//! Dealing tasks so that each thread meets the same part of an array each time, and finds it in its own cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::Padded;

/// The numbers of some tasks, as a stretch for each member of a team.
///
/// A member takes its own from the front, and then the others' from the back. Whoever takes one task must ask for more
/// until there is none, unless the work is given up.
pub struct Stretches {
    count: u64,
    /// What is left of each: its end, above 32 bits that hold its start.
    left: SmallVec<[Padded<AtomicU64>; 16]>,
}

const END: u64 = 1 << 32;

impl Stretches {
    pub fn new(count: u32, members: usize) -> Self {
        let start = |member| start_of(member, count.into(), members);
        let left = (0..members).map(|member| Padded(AtomicU64::new(start(member + 1) * END + start(member))));
        Self { count: count.into(), left: left.collect() }
    }

    /// The tasks that fall to a member.
    pub fn tasks(&self, member: usize) -> impl Iterator<Item = usize> {
        let members = self.left.len();
        let others = (member + 1..members).chain(0..member);
        let stolen = others.flat_map(move |other| std::iter::from_fn(move || self.steal(other)));
        std::iter::from_fn(move || self.take(member)).chain(stolen).map(|task| task as usize)
    }

    fn take(&self, member: usize) -> Option<u64> {
        let advanced = |left| (left % END < left / END).then(|| left + 1);
        self.left[member].0.fetch_update(Relaxed, Relaxed, advanced).ok().map(|left| left % END)
    }

    /// An owner that has begun keeps its last task, which it does sooner than another could fetch the data.
    fn steal(&self, owner: usize) -> Option<u64> {
        let first = start_of(owner, self.count, self.left.len());
        let shortened = |left| (left % END + u64::from(left % END > first) < left / END).then(|| left - END);
        self.left[owner].0.fetch_update(Relaxed, Relaxed, shortened).ok().map(|left| left / END - 1)
    }
}

fn start_of(member: usize, count: u64, members: usize) -> u64 {
    (member as u64 * count).div_ceil(members as u64)
}
