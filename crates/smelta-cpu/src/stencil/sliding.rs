//! Ranks in large windows.
//!
//! A tile's cells are sorted once. A window is then a set of bits, one for each cell's place in that order. As it
//! slides, only the ends of its strips change, and the search for the rank starts from the last result.

use smelta_core::Shape;
use smelta_core::stencil::Window;

use super::runs::{Pass, for_keys, positions};

/// Roughly the cycles for each result.
pub fn cycles(window: &Window) -> usize {
    160 + 8 * window.strips.len()
}

/// `read` has the lengths of the box that the windows cover.
///
/// # Safety
/// The pass is as its type says, for this window.
pub unsafe fn run(pass: &Pass, window: &Window, rank: usize, read: &[usize]) {
    // SAFETY: as the caller promises.
    unsafe { for_keys!(pass.dtype, run_as(pass, window, rank, read)) }
}

unsafe fn run_as<T: Ord + Copy, const N: usize>(pass: &Pass, window: &Window, rank: usize, read: &[usize]) {
    let cells = positions(read, pass.strides);
    // SAFETY: the box lies in the slot.
    let mut sorted: Vec<_> =
        cells.iter().map(|&cell| (unsafe { *pass.from.cast::<T>().add(cell) }, cell as u32)).collect();
    sorted.sort_unstable_by_key(|&(key, _)| key);
    let mut places = vec![0; cells[cells.len() - 1] + 1];
    (0u32..).zip(&sorted).for_each(|(place, &(_, cell))| places[cell as usize] = place);

    let (axis, mut lines) = (window.axis(), Shape::from_slice(pass.lengths));
    let (length, step) = (std::mem::replace(&mut lines[axis], 1), pass.strides[axis]);
    let firsts = window.strips.iter().map(|strip| (window.distance(strip.first, pass.strides), strip.length));
    let ends: Vec<_> = firsts.map(|(first, length)| [first, first + length * step]).collect();
    let taps: Vec<_> = window.taps().map(|tap| window.distance(tap, pass.strides)).collect();
    let (mut set, to) = (Set { words: vec![0; sorted.len().div_ceil(64)], word: 0, below: 0 }, pass.to.cast::<T>());
    let lines = positions(&lines, pass.strides);
    pass.simd.vectorize(
        #[inline(always)]
        move || {
            for first in lines {
                let last = first + (length - 1) * step;
                taps.iter().for_each(|tap| set.insert(places[first + tap]));
                for at in (first..=last).step_by(step) {
                    // SAFETY: it is one of the box's results.
                    unsafe { *to.add(at) = sorted[set.nth(rank)].0 };
                    for &[leaving, entering] in ends.iter().filter(|_| at < last) {
                        set.remove(places[at + leaving]);
                        set.insert(places[at + entering]);
                    }
                }
                taps.iter().for_each(|tap| set.remove(places[last + tap]));
            }
        },
    );
}

struct Set {
    words: Vec<u64>,
    /// Where the last search ended, and the members in the words before that.
    word: usize,
    below: usize,
}

impl Set {
    /// Gives 1 if the member counts in `below`.
    #[inline(always)]
    fn flip(&mut self, member: u32) -> usize {
        let word = member as usize / 64;
        self.words[word] ^= 1 << (member % 64);
        usize::from(word < self.word)
    }

    #[inline(always)]
    fn insert(&mut self, member: u32) {
        self.below += self.flip(member);
    }

    #[inline(always)]
    fn remove(&mut self, member: u32) {
        self.below -= self.flip(member);
    }

    #[inline(always)]
    fn nth(&mut self, rank: usize) -> usize {
        while self.below > rank {
            self.word -= 1;
            self.below -= self.words[self.word].count_ones() as usize;
        }
        while self.below + self.words[self.word].count_ones() as usize <= rank {
            self.below += self.words[self.word].count_ones() as usize;
            self.word += 1;
        }
        let bits = (self.below..rank).fold(self.words[self.word], |bits, _| bits & (bits - 1));
        64 * self.word + bits.trailing_zeros() as usize
    }
}
