//! The staging logic against a device that copies only when it is waited for, so that a slot which is
//! reused or read too early gives wrong bytes.

use std::collections::VecDeque;
use std::sync::Arc;

use smelta_core::{ErrorKind, bail};

use super::*;

const POLICY: Policy = Policy { small: 8, min_chunk: 4, slot: 16, per_lane: 64, lanes: 3 };
const MEMORY: usize = 512;

enum Command {
    Send { offset: usize, bytes: Vec<u8> },
    Upload { slot: usize, offset: usize, len: usize },
    Download { slot: usize, offset: usize, len: usize },
}

#[derive(Default)]
struct Device {
    memory: Vec<u8>,
    slots: Vec<Vec<u8>>,
    queue: VecDeque<Command>,
    done: usize,
    deepest_queue: usize,
    max_slots: usize,
    fail_at: Option<usize>,
}

impl Device {
    /// Gives the number of commands to run for this one to be done.
    fn push(&mut self, command: Command) -> Result<usize> {
        let number = self.done + self.queue.len() + 1;
        if self.fail_at.take_if(|at| *at == number).is_some() {
            bail!(OutOfMemory, "no room");
        }
        self.queue.push_back(command);
        self.deepest_queue = self.deepest_queue.max(self.queue.len());
        Ok(number)
    }

    fn run_until(&mut self, number: usize) {
        while self.done < number
            && let Some(command) = self.queue.pop_front()
        {
            match command {
                Command::Send { offset, bytes } => self.memory[offset..][..bytes.len()].copy_from_slice(&bytes),
                Command::Upload { slot, offset, len } => {
                    self.memory[offset..][..len].copy_from_slice(&self.slots[slot][..len])
                }
                Command::Download { slot, offset, len } => {
                    self.slots[slot][..len].copy_from_slice(&self.memory[offset..][..len])
                }
            }
            self.done += 1;
        }
    }
}

type Mock = Arc<Mutex<Device>>;

struct MockSlot {
    device: Mock,
    index: usize,
    last_copy: usize,
    lent: Vec<u8>,
}

impl Link for Mock {
    type Slot = MockSlot;

    fn pin(&self, bytes: usize) -> Result<MockSlot> {
        let mut device = lock(self);
        let index = device.slots.len();
        if index == device.max_slots {
            bail!(OutOfMemory, "no pinned memory");
        }
        device.slots.push(vec![0; bytes]);
        Ok(MockSlot { device: Arc::clone(self), index, last_copy: 0, lent: Vec::new() })
    }

    unsafe fn send(&self, _: Memory, offset: usize, bytes: Vec<u8>) -> Result<()> {
        lock(self).push(Command::Send { offset, bytes }).map(drop)
    }

    unsafe fn write(&self, _: Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        let mut device = lock(self);
        device.run_until(usize::MAX);
        device.memory[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    unsafe fn read(&self, _: Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let mut device = lock(self);
        device.run_until(usize::MAX);
        bytes.copy_from_slice(&device.memory[offset..][..bytes.len()]);
        Ok(())
    }
}

impl Slot for MockSlot {
    fn wait(&mut self) -> Result<&mut [u8]> {
        let mut device = lock(&self.device);
        device.run_until(self.last_copy);
        self.lent.clone_from(&device.slots[self.index]);
        Ok(&mut self.lent)
    }

    unsafe fn start_upload(&mut self, _: Memory, offset: usize, len: usize) -> Result<()> {
        let mut device = lock(&self.device);
        device.slots[self.index].clone_from(&self.lent);
        self.last_copy = device.push(Command::Upload { slot: self.index, offset, len })?;
        Ok(())
    }

    unsafe fn start_download(&mut self, _: Memory, offset: usize, len: usize) -> Result<()> {
        self.last_copy = lock(&self.device).push(Command::Download { slot: self.index, offset, len })?;
        Ok(())
    }
}

fn mock(lanes: usize, max_slots: usize) -> Transfers<Mock> {
    let device = Device { memory: vec![0; MEMORY], max_slots, ..Device::default() };
    Transfers::with_policy(Arc::new(Mutex::new(device)), Policy { lanes, ..POLICY })
}

fn upload(transfers: &Transfers<Mock>, offset: usize, bytes: &[u8]) -> Result<()> {
    // SAFETY: the mock checks its bounds.
    unsafe { transfers.upload(0, offset, bytes) }
}

fn download(transfers: &Transfers<Mock>, offset: usize, len: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    // SAFETY: the mock checks its bounds.
    unsafe { transfers.download(0, offset, &mut bytes)? };
    Ok(bytes)
}

#[test]
fn every_length_arrives_however_much_can_be_pinned() {
    for (lanes, max_slots) in [(0, 6), (1, 6), (3, 6), (3, 3), (3, 0)] {
        let transfers = mock(lanes, max_slots);
        let mut expected = vec![0; MEMORY];
        for len in 1..300 {
            let offset = len * 7 % 101;
            let bytes: Vec<_> = (0..len).map(|i| (i * 31 + len) as u8).collect();
            expected[offset..][..len].copy_from_slice(&bytes);
            upload(&transfers, offset, &bytes).unwrap();
            assert_eq!(download(&transfers, offset, len).unwrap(), bytes);
            assert_eq!(lock(&transfers.link).memory, expected);
        }
        assert_eq!(lock(&transfers.link).slots.len(), max_slots.min(2 * lanes));
    }
}

#[test]
fn a_lane_keeps_two_copies_in_flight() {
    let (up, down) = (mock(1, 2), mock(1, 2));
    upload(&up, 0, &[1; 100]).unwrap();
    download(&down, 0, 100).unwrap();
    assert_eq!((lock(&up.link).deepest_queue, lock(&down.link).deepest_queue), (2, 2));
}

#[test]
fn small_uploads_neither_wait_nor_pin() {
    let transfers = mock(3, 6);
    for offset in 0..10 {
        upload(&transfers, offset, &[1; POLICY.small]).unwrap();
    }
    let device = lock(&transfers.link);
    assert_eq!((device.done, device.queue.len(), device.slots.len()), (0, 10, 0));
}

#[test]
fn a_failed_chunk_is_reported_and_the_next_transfer_works() {
    for at in 1..=2 * MEMORY / POLICY.slot {
        let transfers = mock(3, 6);
        lock(&transfers.link).fail_at = Some(at);
        let round_trip = |value| upload(&transfers, 0, &[value; MEMORY]).and_then(|()| download(&transfers, 0, MEMORY));
        assert_eq!(round_trip(1).unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(round_trip(2).unwrap(), [2; MEMORY]);
    }
}
