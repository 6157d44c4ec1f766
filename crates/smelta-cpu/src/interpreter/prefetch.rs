//! Fetching the next tile while this one is computed.
//!
//! Only a tile's first and last loops touch memory. Left alone, they wait for it, and it idles through the rest.

use smallvec::SmallVec;
use smelta_core::{Instr, Kernel};

use super::plan::{Ahead, Plan, Step};
use super::tiling::Span;
use crate::loops::CHUNK;
use crate::loops::map::PREFETCHED_BYTES;
use crate::memory::LINE;

/// An array smaller than this is likely to be in a near cache.
const FAR_BYTES: usize = 1 << 20;

/// Shares out the next tile of each large array among the loops over whole tiles.
pub fn assign(kernel: &Kernel, plan: &mut Plan) {
    let lanes = [Span::Flat, Span::Outer, Span::Tile].map(|span| plan.tiling.lanes_of(span));
    let streams = streams(kernel, plan);
    if streams.is_empty() {
        return;
    }
    let sweeps = plan.phases.iter().any(|phase| phase.sweeps);
    // Later sweeps go over what the first one fetched.
    let Some(phase) = plan.phases.iter_mut().find(|phase| phase.sweeps == sweeps) else { return };
    let loops = phase.steps.iter_mut().filter_map(|step| match step {
        Step::Apply { span, ahead, .. } if lanes[*span as usize] == lanes[Span::Tile as usize] => Some(ahead),
        _ => None,
    });
    let loops: SmallVec<[_; 16]> = loops.collect();
    let bytes = CHUNK * streams.iter().map(|&(_, size)| size).sum::<usize>();
    // The slowest pace at which the loops get through it all.
    let paces = [LINE / 4, LINE / 2, LINE, PREFETCHED_BYTES];
    let Some(pace) = paces.into_iter().find(|pace| pace * loops.len() >= bytes) else {
        return;
    };
    let pieces = streams.iter().flat_map(|&(port, size)| {
        let count = (CHUNK * size).div_ceil(pace) as u8;
        (0..count).map(move |nth| Ahead { port, size: size as u8, step: pace.min(CHUNK * size) as u8, nth })
    });
    for (ahead, piece) in loops.into_iter().rev().zip(pieces.rev()) {
        *ahead = Some(piece);
    }
}

/// The leading port of each large array that tiles go through in order, with the size of its elements.
fn streams(kernel: &Kernel, plan: &Plan) -> SmallVec<[(u16, usize); 4]> {
    let program = &kernel.program;
    let loads = program.values.iter().filter_map(|value| match value.instr {
        Instr::Load { access, nth: 0 } => Some((access, value.dtype.size())),
        _ => None,
    });
    let stores = program.stores.iter().map(|store| (store.access, program.value(store.value).dtype.size()));
    let mut streams = SmallVec::<[(u16, usize); 4]>::new();
    for (number, size) in loads.chain(stores) {
        let (port, access) = (&plan.ports[usize::from(number)], kernel.access(number));
        let whole_tile = plan.tiling.lanes_of(port.span) == plan.tiling.lanes_of(Span::Tile);
        // Padded tiles are consecutive in a result too, though their lanes are not.
        let in_order = port.dense || (plan.tiling.padding > 0 && access.strides.last() == Some(&1));
        if !in_order || port.streams || !whole_tile || kernel.footprint(access) * size < FAR_BYTES {
            continue;
        }
        match streams.iter_mut().find(|(other, _)| kernel.access(*other).buffer == access.buffer) {
            Some(leader) if kernel.access(leader.0).offset < access.offset => *leader = (number, size),
            Some(_) => {}
            None => streams.push((number, size)),
        }
    }
    streams
}
