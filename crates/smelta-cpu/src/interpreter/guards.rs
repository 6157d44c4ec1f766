//! The steps of accesses with guards, each of which moves the part of the tile that is within its box.

use smallvec::SmallVec;

use super::frame::Frame;
use super::plan::SlotId;
use super::tiling::Span;
use crate::loops::CHUNK;
use crate::loops::copy::Axis;

/// The part of a tile that is within a guard.
struct Clip {
    /// Its first lane, and how far the access has moved by then.
    lane: usize,
    position: isize,
    /// The axes of a copy from the access to a register.
    axes: SmallVec<[Axis; 4]>,
}

impl Frame<'_> {
    fn clip(&self, port: u16, span: Span) -> Option<Clip> {
        let (access, tile) = (self.kernel.access(port), &self.tile);
        let within = |axis: usize| {
            let (origin, length) = (tile.origin[axis], tile.lengths[axis]);
            let place = |index: usize| index.saturating_sub(origin).min(length);
            access.bound(axis).map_or(0..length, |bound| place(bound.start)..place(bound.end))
        };
        if access.guard.iter().any(|bound| within(bound.axis).is_empty()) {
            return None;
        }
        let (mut clip, mut lanes) = (Clip { lane: 0, position: 0, axes: SmallVec::new() }, 1);
        for axis in self.plan.tiling.axes_of(span).rev() {
            let (range, stride) = (within(axis), access.strides[axis]);
            clip.lane += range.start * lanes;
            clip.position += range.start as isize * stride;
            clip.axes.insert(0, Axis { length: range.len(), to: lanes as isize, from: stride });
            lanes *= tile.lengths[axis];
        }
        Some(clip)
    }

    /// Fills the lanes of a slot that are within a port's guard, and sets the others to zero. `source` gives where to
    /// copy from, and may change the strides.
    unsafe fn fill_within(&self, out: SlotId, port: u16, source: impl FnOnce(&mut Clip) -> *const u8) {
        let (slot, register) = (self.plan.slot(out), self.value(out));
        let (mover, lanes, clip) = (self.plan.mover(slot.size), self.lanes(slot.span), self.clip(port, slot.span));
        // SAFETY: the register has whole chunks for these lanes, and the caller vouches for the source.
        unsafe {
            if clip.as_ref().is_none_or(|clip| clip.axes.iter().map(|axis| axis.length).product::<usize>() < lanes) {
                register.write_bytes(0, lanes.next_multiple_of(CHUNK) * slot.size);
            }
            let Some(mut clip) = clip else { return };
            let from = source(&mut clip);
            if slot.span == Span::Flat {
                mover.splat(register, from);
            } else {
                mover.copy(register.add(clip.lane * slot.size), from, &clip.axes);
            }
        }
    }

    #[inline(never)]
    pub(super) unsafe fn guarded_load(&self, out: SlotId, port: u16, nth: u16) {
        let size = self.plan.slot(out).size;
        let first = self.address(port, nth.into(), size);
        // SAFETY: the access has the elements that are within its guard.
        unsafe { self.fill_within(out, port, |clip| first.wrapping_offset(clip.position * size as isize)) };
    }

    #[inline(never)]
    pub(super) unsafe fn within(&self, out: SlotId, port: u16) {
        static TRUE: u8 = 1;
        let repeat = |clip: &mut Clip| {
            clip.axes.iter_mut().for_each(|axis| axis.from = 0);
            &raw const TRUE
        };
        // SAFETY: every lane is copied from that one byte.
        unsafe { self.fill_within(out, port, repeat) };
    }

    pub(super) unsafe fn guarded_store(&self, value: SlotId, port: u16) {
        let size = self.plan.slot(value).size;
        let Some(mut clip) = self.clip(port, self.plan.ports[usize::from(port)].span) else { return };
        clip.axes.iter_mut().for_each(|axis| (axis.to, axis.from) = (axis.from, axis.to));
        let to = self.destination(port, size).wrapping_offset(clip.position * size as isize);
        // SAFETY: the access has the elements that are within its guard, and the value has the tile's lanes.
        unsafe { self.plan.mover(size).copy(to, self.value(value).add(clip.lane * size), &clip.axes) };
    }
}
