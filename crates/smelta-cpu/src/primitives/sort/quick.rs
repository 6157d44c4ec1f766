//! An unstable quicksort of 32-bit or 64-bit codes, in place, on one thread or several.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

use super::TASK;
use super::network::{Network, Rows};
use super::partition::{Partition, Split};
use super::vector::{Single, Vector};
use crate::primitives::order::Key;
use crate::primitives::team::{PIECE, Shared, Team};
use crate::simd::{Compiled, Simd};

/// The most codes whose median makes a pivot.
const MOST_SAMPLES: usize = 128;
/// The most stretches in which a selection partitions a long part.
const MOST_STRETCHES: usize = 24;

/// The loops of one SIMD level.
pub struct Quicksort<K> {
    /// The nth takes rows of more than `2^n` codes, and up to twice that.
    networks: [Option<Compiled<Rows<K>>>; 8],
    /// The most that a network takes.
    short: usize,
    partition: Compiled<Split<K>>,
}

/// Codes that are yet to be sorted among themselves.
struct Part<'a, K> {
    codes: &'a mut [K],
    /// None is less than the first, or greater than the second.
    bounds: (K, K),
    /// How often it may still be split, before its pivots count as hopeless.
    splits_left: u32,
}

impl<'a, K: Key> Part<'a, K> {
    fn whole(codes: &'a mut [K]) -> Self {
        Self { splits_left: 2 * codes.len().ilog2() + 4, codes, bounds: (K::MIN, K::MAX) }
    }

    fn is_longer_than(&self, length: usize) -> bool {
        self.codes.len() > length && self.bounds.0 < self.bounds.1 && self.splits_left > 0
    }

    /// Its two sides, once so many codes `below` a threshold have been put first.
    #[inline(always)]
    fn split(self, threshold: K, below: usize) -> [Self; 2] {
        let ((low, high), splits_left) = (self.codes.split_at_mut(below), self.splits_left - 1);
        [
            Part { codes: low, bounds: (self.bounds.0, K::truncate(threshold.into() - 1)), splits_left },
            Part { codes: high, bounds: (threshold, self.bounds.1), splits_left },
        ]
    }
}

impl<K: Key> Quicksort<K> {
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn new(simd: Simd) -> Self {
        let mut this = Self { networks: [None; 8], short: 0, partition: Simd::portable::<Partition<Single<K>>>() };
        macro_rules! networks {
            ($V:ty, $($vectors:literal)+, |$L:ident| $compile:expr) => {$({
                type $L<V> = Network<V, $vectors>;
                if let Some(network) = $compile {
                    this.short = $vectors * <$V>::LANES;
                    this.networks[this.short.ilog2() as usize - 1] = Some(network);
                }
            })+};
        }
        networks!(Single<K>, 2 4 8 16, |L| Some(Simd::portable::<L<Single<K>>>()));
        #[cfg(target_arch = "x86_64")]
        {
            use super::x86::{Avx2, Avx512};

            networks!(Avx2<K>, 2 4 8 16, |L| simd.avx2::<L<Avx2<K>>>());
            networks!(Avx512<K>, 2 4 8 16, |L| simd.avx512::<L<Avx512<K>>>());
            let in_vectors = simd.avx512::<Partition<Avx512<K>>>().or(simd.avx2::<Partition<Avx2<K>>>());
            this.partition = in_vectors.unwrap_or(this.partition);
        }
        this
    }

    /// Sorts each row of `length` codes.
    pub fn sort_rows(&self, team: Team, codes: &mut [K], length: usize) {
        if length <= self.short {
            return self.sort_short(codes, codes.len() / length, length);
        }
        for row in codes.chunks_exact_mut(length).filter(|row| !row.is_sorted()) {
            match team.at_most(length / TASK) {
                team if team.size() > 1 => self.sort_together(team, Part::whole(row)),
                _ => self.sort_alone(Part::whole(row)),
            }
        }
    }

    /// Puts the codes of some ascending places where a sort would, with none greater before each and none less after.
    /// The rest end up alike on any number of threads.
    ///
    /// Codes that differ only in the low bits `ties` stay together. `finish` is given each stretch that was sorted.
    pub fn select(&self, team: Team, codes: &mut [K], places: &[usize], ties: K, finish: &dyn Fn(&mut [K])) {
        let mut parts = vec![(Part::whole(codes), 0, places)];
        while let Some((part, start, places)) = parts.pop() {
            let (Some(first), Some(last)) = (places.first(), places.last()) else { continue };
            let (length, (least, most)) = (part.codes.len(), part.bounds);
            if !part.is_longer_than(self.short) || least | ties >= most {
                if least < most {
                    self.sort_rows(team, part.codes, length);
                }
                finish(part.codes);
                continue;
            }
            // If the places are all to one side, a pivot a little past them leaves the least.
            let rank = |count: usize| {
                let (margin, rank_of) = (count.isqrt(), |place: &usize| (place - start) * count / length);
                (count / 2).min(rank_of(last) + margin).max(rank_of(first).saturating_sub(margin))
            };
            let threshold = (self.sample(part.codes, rank) & !ties).max(K::truncate((least | ties).into() + 1));
            let below = match (length / PIECE).min(MOST_STRETCHES) {
                stretches @ 4.. => self.partition_together(team, stretches, part.codes, threshold),
                _ => self.partition(part.codes, threshold),
            };
            let (early, late) = places.split_at(places.partition_point(|&place| place < start + below));
            let [low, high] = part.split(threshold, below);
            parts.extend([(low, start, early), (high, start + below, late)]);
        }
    }

    fn sort_short(&self, codes: &mut [K], count: usize, length: usize) {
        if length > 1 {
            let network = self.networks[(length - 1).ilog2() as usize].expect("the rows are short");
            // SAFETY: the rows are there, and the network is the one for their length.
            unsafe { network(&Rows { start: codes[..count * length].as_mut_ptr(), count, length }) };
        }
    }

    fn sort_alone(&self, mut part: Part<K>) {
        while part.is_longer_than(self.short) {
            let [low, high] = self.split(part, |codes, threshold| self.partition(codes, threshold));
            self.sort_alone(low);
            part = high;
        }
        match part.codes.len() {
            _ if part.bounds.0 == part.bounds.1 => {}
            length if length <= self.short => self.sort_short(part.codes, 1, length),
            _ => part.codes.sort_unstable(),
        }
    }

    /// All split the first few parts together. Then each takes a part, and leaves halves of it for the others.
    fn sort_together(&self, team: Team, whole: Part<K>) {
        let long = (whole.codes.len() / team.size().min(8) * 3 / 2).max(2 * PIECE);
        let mut parts = vec![whole];
        while let Some(nth) = parts.iter().position(|part| part.is_longer_than(long)) {
            let part = parts.swap_remove(nth);
            let stretches = team.at_most(part.codes.len() / PIECE).size();
            parts.extend(
                self.split(part, |codes, threshold| self.partition_together(team, stretches, codes, threshold)),
            );
        }
        // The parts that wait, and the number of threads that may yet add to them.
        let (state, changed) = (Mutex::new((parts, 0)), Condvar::new());
        let lock = || state.lock().unwrap_or_else(PoisonError::into_inner);
        let take = || {
            let waited = changed.wait_while(lock(), |(parts, splitting)| parts.is_empty() && *splitting > 0);
            let (parts, splitting) = &mut *waited.unwrap_or_else(PoisonError::into_inner);
            let longest = (0..parts.len()).max_by_key(|&nth| parts[nth].codes.len())?;
            *splitting += 1;
            Some(parts.swap_remove(longest))
        };
        let short = (long / (8 * team.size())).max(TASK / 2);
        team.share(&|_| {
            while let Some(mut part) = take() {
                while part.is_longer_than(short) {
                    let [low, high] = self.split(part, |codes, threshold| self.partition(codes, threshold));
                    lock().0.push(high);
                    changed.notify_one();
                    part = low;
                }
                lock().1 -= 1;
                changed.notify_all();
                self.sort_alone(part);
            }
        });
    }

    /// If the pivot is the least code that the part may hold, its equals are split off, and are then done.
    #[inline(always)]
    fn split<'a>(&self, part: Part<'a, K>, partition: impl Fn(&mut [K], K) -> usize) -> [Part<'a, K>; 2] {
        let threshold = self.sample(part.codes, |count| count / 2).max(K::truncate(part.bounds.0.into() + 1));
        let below = partition(part.codes, threshold);
        part.split(threshold, below)
    }

    /// Takes a code from each of several stretches, at uneven places in case the codes have a period, and gives the one
    /// of some `rank` among so many.
    fn sample(&self, codes: &[K], rank: impl Fn(usize) -> usize) -> K {
        let count = match codes.len() {
            ..0x800 => 8,
            0x800..0x8000 => 32,
            _ => MOST_SAMPLES,
        };
        let count = count.min(self.short);
        let (stretch, mut samples) = (codes.len() >> count.ilog2(), [MaybeUninit::uninit(); MOST_SAMPLES]);
        let mut fraction = codes.len() as u32;
        for (nth, sample) in samples[..count].iter_mut().enumerate() {
            fraction = fraction.wrapping_add(0x9e37_79b9);
            sample.write(codes[nth * stretch + ((u64::from(fraction) * u64::from(stretch as u32)) >> 32) as usize]);
        }
        // SAFETY: these were just written.
        let samples = unsafe { samples[..count].assume_init_mut() };
        self.sort_short(samples, 1, count);
        samples[rank(count)]
    }

    /// Puts the codes below `threshold` first, and counts them.
    fn partition(&self, codes: &mut [K], threshold: K) -> usize {
        assert!(codes.len() > self.short);
        let split = Split { start: codes.as_mut_ptr(), length: codes.len(), threshold, below: Cell::new(0) };
        // SAFETY: the longest network takes two blocks of the same vectors, or more.
        unsafe { (self.partition)(&split) };
        split.below.get()
    }

    /// Partitions each of `count` stretches on some thread, and then swaps what is on the wrong side of the whole.
    fn partition_together(&self, team: Team, count: usize, codes: &mut [K], threshold: K) -> usize {
        let (length, codes) = (codes.len(), Shared::from(codes.as_mut_ptr()));
        let stretch = |nth: usize| length * nth / count..length * (nth + 1) / count;
        // SAFETY: the stretches are apart.
        let lows = team.map(count, &|nth| self.partition(unsafe { codes.slice_mut(stretch(nth)) }, threshold));
        let below = lows.iter().sum();
        let cuts = || lows.iter().enumerate().map(|(nth, low)| (stretch(nth), stretch(nth).start + low));
        let early_highs = cuts().map(|(stretch, cut)| cut..stretch.end.min(below));
        let late_lows = cuts().map(|(stretch, cut)| stretch.start.max(below)..cut);
        let swaps = pair_up(early_highs, late_lows);
        team.each(swaps.len(), &|nth| {
            let (high, low, length) = swaps[nth];
            // SAFETY: no code is in two swaps, or on both sides of one.
            unsafe { std::ptr::swap_nonoverlapping(codes.at(high), codes.at(low), length) };
        });
        below
    }
}

/// Cuts two lists of ranges, of one length in all, into matching pieces: both starts, and the length.
fn pair_up(
    firsts: impl Iterator<Item = Range<usize>>,
    mut seconds: impl Iterator<Item = Range<usize>>,
) -> Vec<(usize, usize, usize)> {
    let (mut pairs, mut second) = (Vec::new(), 0..0);
    for mut first in firsts {
        while !first.is_empty() {
            while second.is_empty() {
                second = seconds.next().expect("the lists have one length");
            }
            let length = first.len().min(second.len()).min(PIECE);
            pairs.push((first.start, second.start, length));
            (first.start, second.start) = (first.start + length, second.start + length);
        }
    }
    pairs
}
