//! Connected components, by union-find on the runs of true elements in each row.

use std::ops::Range;

use smelta_core::{Backend, Buffer, Components, DType, Result};

use crate::{Cpu, Shared, Team, nth_piece};

const BITS: usize = u64::BITS as usize;
/// The words in a task.
const WORDS: usize = 1 << 11;

/// Consecutive elements of the mask, whatever rows they are in.
#[derive(Clone, Copy)]
struct Word {
    bits: u64,
    /// The elements at which a run starts.
    starts: u64,
    /// The runs that start in earlier words.
    earlier: usize,
}

/// # Safety
/// As for [`smelta_core::ImagePrimitives`].
pub(super) unsafe fn run(cpu: &Cpu, request: &Components) -> Result<(Buffer, usize)> {
    let (size, width) = (request.shape.iter().product::<usize>(), request.shape[request.shape.len() - 1]);
    let (length, team) = (size.div_ceil(BITS), Team::of(cpu));
    // A spare word lets a window start anywhere.
    let (packed, results) = (cpu.pool().allocate((length + 1) * size_of::<Word>())?, size * request.dtype.size());
    let results = cpu.pool().allocate(results)?;
    let (mask, words) = (Shared::<u8>::from(request.mask), Shared::<Word>::from(&packed));
    team.pieces(length + 1, WORDS, &|range| {
        for nth in range {
            // SAFETY: the elements are within the mask, and each task has words of its own.
            unsafe {
                *words.at(nth) = Word { bits: pack(mask.slice(nth_piece(nth, BITS, size))), starts: 0, earlier: 0 }
            }
        }
    });
    // SAFETY: all have been written, and the tasks have ended.
    let words = unsafe { words.slice_mut(0..length + 1) };
    let runs = cpu.simd.vectorize(
        #[inline(always)]
        || find_runs(words, width, request.joins_along_rows),
    );

    let forest = cpu.pool().allocate(runs.max(1) * size_of::<usize>())?;
    let (words, parents) = (&*words, Shared::<usize>::from(&forest));
    // SAFETY: there is room for each run.
    (0..runs).for_each(|run| unsafe { *parents.at(run) = run });
    let (height, parts) = (size / width, team.at_most(length / WORDS).size());
    let part = |nth| nth_piece(nth, height.div_ceil(parts), height);
    let join = |rows: Range<usize>, others: Range<usize>| {
        cpu.simd.vectorize(
            #[inline(always)]
            // SAFETY: calls that run together have rows of their own, whose trees hold no other runs until the seams are joined.
            move || unsafe { join_rows(request, words, parents, rows, others) },
        );
    };
    team.each(parts, &|nth| join(part(nth), part(nth)));
    let reach = request.neighbours.iter().map(|neighbour| neighbour.distance / width + 1).max().unwrap_or(0);
    for rows in (1..parts).map(part) {
        join(rows.start..rows.end.min(rows.start + reach), 0..rows.start);
    }

    // SAFETY: the tasks have ended.
    let (labels, mut count) = (unsafe { parents.slice_mut(0..runs) }, 0);
    for run in 0..runs {
        // A parent comes before its children, so it has its label by now.
        let parent = labels[run];
        count += usize::from(parent == run);
        labels[run] = if parent == run { count } else { labels[parent] };
    }
    team.pieces(size, WORDS * BITS, &|range| {
        let words = &words[range.start / BITS..];
        cpu.simd.vectorize(
            #[inline(always)]
            // SAFETY: the results have this type, and each task has some of its own.
            || unsafe {
                match request.dtype {
                    DType::Int32 => paint(words, labels, Shared::from(&results).slice_mut(range), |label| label as u32),
                    _ => paint(words, labels, Shared::from(&results).slice_mut(range), |label| label as u64),
                }
            },
        );
    });
    Ok((results, count))
}

/// Up to 64 bools as bits.
fn pack(bools: &[u8]) -> u64 {
    let Ok(bools) = <&[u8; BITS]>::try_from(bools) else {
        return bools.iter().rev().fold(0, |bits, &bool| bits << 1 | u64::from(bool & 1));
    };
    // The product gathers the low bit of each byte in its top byte.
    let gather = |eight| (u64::from_le_bytes(eight) & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    bools.as_chunks().0.iter().rev().fold(0, |bits, &eight| bits << 8 | gather(eight))
}

/// Marks where the runs start, and counts them.
#[inline(always)]
fn find_runs(words: &mut [Word], width: usize, joins_along_rows: bool) -> usize {
    let (mut runs, mut carry, mut next_row) = (0, 0, 0);
    for word in words {
        let mut continued = if joins_along_rows { word.bits << 1 | carry } else { 0 };
        while next_row < BITS {
            continued &= !(1 << next_row);
            next_row += width;
        }
        (word.starts, word.earlier) = (word.bits & !continued, runs);
        (carry, next_row) = (word.bits >> (BITS - 1), next_row - BITS);
        runs += word.starts.count_ones() as usize;
    }
    runs
}

/// Joins the runs of some rows to those that they touch in the rows `others`.
///
/// # Safety
/// There is a parent for each run, and no other thread uses the trees of these runs.
#[inline(always)]
unsafe fn join_rows(
    request: &Components,
    words: &[Word],
    parents: Shared<usize>,
    rows: Range<usize>,
    others: Range<usize>,
) {
    let (&width, lengths) = request.shape.split_last().expect("there is an axis");
    let window = |at: usize| {
        let pair = u128::from(words[at / BITS + 1].bits) << BITS | u128::from(words[at / BITS].bits);
        (pair >> (at % BITS)) as u64
    };
    let run_at = |at: usize| {
        let word = &words[at / BITS];
        word.earlier + (word.starts << (BITS - 1 - at % BITS)).count_ones() as usize - 1
    };
    for row in rows {
        let (mut rest, mut at_start, mut at_end) = (row, 0, 0);
        for (bit, &length) in (1..).zip(lengths.iter().rev()) {
            at_start |= u32::from(rest % length == 0) << bit;
            at_end |= u32::from(rest % length == length - 1) << bit;
            rest /= length;
        }
        for neighbour in request.neighbours {
            let start = row * width + (neighbour.before & 1) as usize;
            let end = (row + 1) * width - (neighbour.after & 1) as usize;
            let is_outside = neighbour.before & at_start | neighbour.after & at_end != 0;
            if is_outside || !(others.start * width..others.end * width).contains(&(start - neighbour.distance)) {
                continue;
            }
            let mut carry = 0;
            for at in (start..end).step_by(BITS) {
                let both = window(at) & window(at - neighbour.distance) & u64::MAX >> BITS.saturating_sub(end - at);
                // Only the first of the elements along which two runs touch joins them.
                let mut contacts = if request.joins_along_rows { both & !(both << 1 | carry) } else { both };
                carry = both >> (BITS - 1);
                while contacts != 0 {
                    let own = at + contacts.trailing_zeros() as usize;
                    // SAFETY: both elements are true, so they are in runs.
                    unsafe {
                        let (a, b) = (root(parents, run_at(own)), root(parents, run_at(own - neighbour.distance)));
                        *parents.at(a.max(b)) = a.min(b);
                    }
                    contacts &= contacts - 1;
                }
            }
        }
    }
}

/// The first run of a tree. The path to it is halved.
///
/// # Safety
/// The run has a parent, and no other thread uses its tree.
#[inline(always)]
unsafe fn root(parents: Shared<usize>, mut run: usize) -> usize {
    // SAFETY: a parent is a run of the same tree.
    unsafe {
        loop {
            let parent = *parents.at(run);
            let grandparent = *parents.at(parent);
            if parent == grandparent {
                return parent;
            }
            *parents.at(run) = grandparent;
            run = grandparent;
        }
    }
}

/// Gives each element the label of its run.
#[inline(always)]
fn paint<T: Copy + Default>(words: &[Word], labels: &[usize], results: &mut [T], narrow: impl Fn(usize) -> T) {
    // Each run fills a whole word's width from its start, which takes no branch. Later ones overwrite the excess.
    let mut line = [T::default(); 2 * BITS];
    for (word, results) in words.iter().zip(results.chunks_mut(BITS)) {
        if word.bits & !word.starts & 1 != 0 {
            line[..BITS].fill(narrow(labels[word.earlier - 1]));
        }
        let mut starts = word.starts;
        for &label in &labels[word.earlier..][..starts.count_ones() as usize] {
            line[starts.trailing_zeros() as usize % BITS..][..BITS].fill(narrow(label));
            starts &= starts - 1;
        }
        let masked: [T; BITS] =
            std::array::from_fn(|bit| if word.bits >> bit & 1 != 0 { line[bit] } else { T::default() });
        match <&mut [T; BITS]>::try_from(&mut *results) {
            Ok(whole) => *whole = masked,
            Err(_) => results.copy_from_slice(&masked[..results.len()]),
        }
    }
}
