//! Dealing tasks so that each thread meets the same part of an array each time, and finds it in its own cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::Padded;

/// How long a member that has done its own tasks leaves the others to theirs. A server's core takes about that long to
/// fetch one task's data from another's cache, which is several times what the task would take its owner.
const GRACE: Duration = Duration::from_micros(25);

/// The numbers of some tasks, as a stretch for each member of a team. A member takes its own from the front, and then
/// the others' from the back.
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

    /// The tasks that fall to a member. None is left when they end.
    pub fn tasks(&self, member: usize) -> impl Iterator<Item = usize> {
        let (mut others, mut idle_since) = ((member + 1..self.left.len()).chain(0..member).peekable(), None);
        let stolen = std::iter::from_fn(move || {
            loop {
                match self.steal(*others.peek()?, &mut idle_since) {
                    None => others.next(),
                    task => return task,
                };
            }
        });
        std::iter::from_fn(move || self.take(member)).chain(stolen).map(|task| task as usize)
    }

    fn take(&self, member: usize) -> Option<u64> {
        let advanced = |left| (left % END < left / END).then(|| left + 1);
        self.left[member].0.fetch_update(Relaxed, Relaxed, advanced).ok().map(|left| left % END)
    }

    /// An owner that hasn't begun gets no grace, since it may be asleep or never come.
    fn steal(&self, owner: usize, idle_since: &mut Option<Instant>) -> Option<u64> {
        let stretch = &self.left[owner].0;
        loop {
            let left = Some(stretch.load(Relaxed)).filter(|left| left % END < left / END)?;
            let has_begun = left % END > start_of(owner, self.count, self.left.len());
            if has_begun && idle_since.get_or_insert_with(Instant::now).elapsed() < GRACE {
                std::hint::spin_loop();
            } else if stretch.compare_exchange(left, left - END, Relaxed, Relaxed).is_ok() {
                return Some(left / END - 1);
            }
        }
    }
}

fn start_of(member: usize, count: u64, members: usize) -> u64 {
    (member as u64 * count).div_ceil(members as u64)
}
