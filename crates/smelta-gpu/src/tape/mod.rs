//! Small operations, many to a launch.
//!
//! A launch takes some microseconds and a build some dozens of milliseconds, where a step on a few elements takes a
//! fraction of one. So [`Recorder`] writes such steps on a tape, which one group interprets in `tape.cl`. The tape is
//! that kernel's argument, so it takes no copy and no memory of the device.

mod cases;
mod player;
mod recorder;
mod step;
pub(crate) mod streak;

use smallvec::SmallVec;
use smelta_core::{DeviceInfo, Result};
use smelta_driver::{Driver, Memory};

pub(crate) use self::player::{ENTRY, Player, source};
pub use self::recorder::Recorder;
pub(crate) use self::step::Step;

/// The unit of a tape, which a kernel reads in one load.
type Line = [u32; 4];

/// The slot that stands for a constant on the tape itself. Those below it are buffers.
const CONSTANT_SLOT: usize = 31;
/// The bytes of arguments that every CUDA device takes.
const MAX_BYTES: usize = 4096;
/// The turns of a work-item's loops after which a tape is played. Mesa's llvmpipe leaves its loops after 65,535.
const MAX_TURNS: usize = 30_000;

/// How many buffers and how many lines a device's tapes have.
fn capacity(device: &DeviceInfo) -> (usize, usize) {
    let bytes = device.max_argument_bytes.min(MAX_BYTES);
    // An even number of pointers keeps the lines aligned.
    let slots = (bytes / 128 * 2).min(CONSTANT_SLOT - 1);
    (slots, (bytes - slots * size_of::<Memory>()) / size_of::<Line>())
}

/// The steps that have yet to be launched.
pub(crate) struct Tape {
    /// The first has the number that are in use.
    lines: Box<[Line]>,
    length: usize,
    turns: usize,
    buffers: Vec<Memory>,
    slots: usize,
    /// It comes with the first step.
    player: Option<Player>,
    /// Those of its buffers that the pool has given up.
    dead: Vec<Memory>,
}

impl Tape {
    pub fn new(device: &DeviceInfo) -> Self {
        let (slots, lines) = capacity(device);
        let lines = vec![Line::default(); lines].into();
        Self { lines, length: 1, turns: 0, buffers: Vec::new(), slots, player: None, dead: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.length == 1
    }

    /// Adds a step, if there is room.
    #[inline]
    pub fn try_append(&mut self, step: &Step, player: &Player) -> bool {
        let (end, turns) = (self.length + step.length(), self.turns + step.turns(player.group_size));
        if end > self.lines.len() || self.buffers.len() + step::OPERANDS > self.slots || turns > MAX_TURNS {
            return false;
        }
        let buffers = &mut self.buffers;
        let slot_of = |memory| {
            buffers.iter().position(|&known| known == memory).unwrap_or_else(|| {
                buffers.push(memory);
                buffers.len() - 1
            })
        };
        step.encode(&mut self.lines[self.length..end], slot_of);
        (self.length, self.turns) = (end, turns);
        self.player.get_or_insert_with(|| player.clone());
        true
    }

    /// Launches the steps, of which there are some. After a failure they are still here.
    pub fn play(&mut self, driver: &dyn Driver) -> Result<()> {
        let player = self.player.as_ref().expect("there is a step");
        let mut pointers = SmallVec::<[Memory; CONSTANT_SLOT]>::from_slice(&self.buffers);
        pointers.resize(self.slots, self.buffers[0]);
        self.lines[0][0] = self.length as u32;
        // SAFETY: each step was vouched for as it was recorded, and none of its buffers has been freed.
        unsafe { player.launch(&pointers, bytemuck::cast_slice(&self.lines))? };
        (self.length, self.turns) = (1, 0);
        self.buffers.clear();
        // SAFETY: the pool has given them up, and the steps that use them are now in the queue.
        self.dead.drain(..).for_each(|memory| unsafe { driver.free(memory) });
        Ok(())
    }

    /// Takes over the freeing of an allocation if a step uses it, and says whether it did.
    pub fn free_once_played(&mut self, memory: Memory) -> bool {
        let is_used = self.buffers.contains(&memory);
        self.dead.extend(is_used.then_some(memory));
        is_used
    }
}
