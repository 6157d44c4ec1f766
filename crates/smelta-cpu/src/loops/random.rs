//! Random words. A block of Philox holds two or four, so consecutive positions compute it once.

use std::marker::PhantomData;

use smelta_core::philox;

use super::map::MapArgs;
use super::{CHUNK, keep_turns_apart};
use crate::simd::{Loop, Machine};

pub trait Word: Copy + Default {
    const IN_BLOCK: usize = 16 / size_of::<Self>();

    fn at(position: u64, stream: u64, key: u64) -> Self;
    fn within(block: [u64; 2], nth: usize) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn at(position: u64, stream: u64, key: u64) -> Self {
        philox::word32(position, stream, key)
    }

    #[inline(always)]
    fn within(block: [u64; 2], nth: usize) -> Self {
        (block[nth / 2] >> (nth % 2 * 32)) as Self
    }
}

impl Word for u64 {
    #[inline(always)]
    fn at(position: u64, stream: u64, key: u64) -> Self {
        philox::word64(position, stream, key)
    }

    #[inline(always)]
    fn within(block: [u64; 2], nth: usize) -> Self {
        block[nth]
    }
}

/// The loop of [`Op::RandomWord`](smelta_core::Op::RandomWord).
pub struct RandomWords<W>(PhantomData<W>);

impl<W: Word> Loop for RandomWords<W> {
    type Args = MapArgs;

    #[inline(always)]
    unsafe fn run<M: Machine>(&MapArgs { operands, results, count, .. }: &MapArgs) {
        for nth in 0..count {
            keep_turns_apart();
            // SAFETY: each operand has this chunk of int64s.
            let chunk = |at: usize| unsafe { &*operands[at].start.add(nth * operands[at].step).cast::<[u64; CHUNK]>() };
            let (positions, streams, keys) = (chunk(0), chunk(1), chunk(2));
            let (first, stream, key) = (positions[0], streams[0], keys[0]);
            let (mut strays, mut others) = (first % W::IN_BLOCK as u64, 0);
            for lane in 0..CHUNK {
                strays |= positions[lane] ^ first.wrapping_add(lane as u64);
                others |= (streams[lane] ^ stream) | (keys[lane] ^ key);
            }
            let mut words = [W::default(); CHUNK];
            if others != 0 {
                from_several_streams(&mut words, positions, streams, keys);
            } else if strays != 0 {
                for lane in 0..CHUNK {
                    words[lane] = W::at(positions[lane], stream, key);
                }
            } else {
                let (mut lows, mut highs, start) = ([0; CHUNK], [0; CHUNK], first / W::IN_BLOCK as u64);
                for nth in 0..CHUNK / W::IN_BLOCK {
                    [lows[nth], highs[nth]] = philox::block([start + nth as u64, stream], key);
                }
                for (nth, words) in words.chunks_exact_mut(W::IN_BLOCK).enumerate() {
                    for (within, word) in words.iter_mut().enumerate() {
                        *word = W::within([lows[nth], highs[nth]], within);
                    }
                }
            }
            // SAFETY: the results have room for this chunk, whose operands have been read.
            unsafe { results.cast::<[W; CHUNK]>().add(nth).write(words) };
        }
    }
}

/// A draw has one stream and one key, but nothing in a program says so.
#[cold]
fn from_several_streams<W: Word>(words: &mut [W], positions: &[u64], streams: &[u64], keys: &[u64]) {
    for (lane, word) in words.iter_mut().enumerate() {
        *word = W::at(positions[lane], streams[lane], keys[lane]);
    }
}
