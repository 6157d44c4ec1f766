//! Reading an [`Input`]. A producer is computed a piece at a time, so that each is still in the cache when it is used.

use std::ops::Range;
use std::sync::OnceLock;

use smallvec::SmallVec;
use smelta_core::{Backend, Buffer, Input, Producer, Result};

use super::team::{PIECE, Shared, Team, nth_piece};
use crate::{Cpu, interpreter};

/// The number of each piece that is dealt to one member, and where its elements lie until it takes the next.
pub type Pieces<'a> = &'a mut dyn Iterator<Item = (usize, Shared<u8>)>;

/// Stores a range of a producer's elements in `to`, from the position `first` on.
///
/// # Safety
/// The producer is as a primitive's must be, and nothing else uses that part of `to` meanwhile.
pub unsafe fn produce(
    cpu: &Cpu,
    team: Team,
    producer: Producer,
    range: Range<usize>,
    (to, first): (&Buffer, usize),
) -> Result<()> {
    let buffers: SmallVec<[_; 8]> = producer.buffers.iter().copied().chain([to]).collect();
    team.try_pieces(range.len(), PIECE, &|piece| {
        let mut kernels = producer.kernels_for(range.start + piece.start..range.start + piece.end, first + piece.start);
        // SAFETY: as the caller promises, and each piece goes to one task.
        kernels.try_for_each(|kernel| unsafe { interpreter::run_alone(cpu, &kernel, &buffers) })
    })
}

/// The address of the input's element 0, from which just `range` may be read, and the scratch that this lies in, if any.
///
/// # Safety
/// The input has that range.
pub unsafe fn in_memory(
    cpu: &Cpu,
    team: Team,
    input: Input,
    range: Range<usize>,
) -> Result<(Shared<u8>, Option<Buffer>)> {
    let (producer, size) = match input {
        Input::Stored(elements) => return Ok((elements.into(), None)),
        Input::Produced(producer) => (producer, input.dtype().size()),
    };
    let scratch = cpu.pool().allocate(range.len() * size)?;
    let start = Shared::<u8>::from(&scratch).at(0).wrapping_sub(range.start * size);
    // SAFETY: as the caller promises, and the scratch is new.
    unsafe { produce(cpu, team, producer, range, (&scratch, 0))? };
    Ok((start.into(), Some(scratch)))
}

/// Deals the pieces of an input to calls of `work`, as [`Team::deal`] does.
///
/// # Safety
/// The input has `count` elements.
pub unsafe fn deal_pieces(
    cpu: &Cpu,
    team: Team,
    input: Input,
    count: usize,
    work: &(dyn Fn(Pieces) + Sync),
) -> Result<()> {
    let (size, failure) = (input.dtype().size(), OnceLock::new());
    let bytes = input.producer().map_or(0, |_| count.min(PIECE) * size);
    team.deal_with_scratch(cpu.pool(), bytes, count.div_ceil(PIECE), &|scratch, tasks| {
        let read = |nth: usize| match input {
            Input::Stored(elements) => Some((nth, Shared::from(elements).skip(nth * PIECE * size))),
            Input::Produced(_) if failure.get().is_some() => None,
            Input::Produced(producer) => {
                let (piece, scratch) = (nth_piece(nth, PIECE, count), scratch.expect("it was asked for"));
                // SAFETY: as the caller promises, and the scratch is this member's.
                let outcome = unsafe { produce(cpu, team.at_most(1), producer, piece, (scratch, 0)) };
                outcome.map_err(|error| failure.set(error)).ok().map(|()| (nth, scratch.into()))
            }
        };
        work(&mut tasks.map_while(read));
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}
