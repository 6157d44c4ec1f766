//! A device's one queue. Small steps wait on a tape, which is played before anything else joins the queue.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smelta_core::{Allocator, Api, Counters, DeviceInfo, Result, blocking, fork, interrupt, lock_patiently};
use smelta_driver::{Driver, Memory};

use crate::tape::{Player, Step, Tape, streak};

const MAX_QUEUED: u64 = 2048;
/// The instructions that make a wait worth polling, which costs some microseconds but hears Ctrl-C.
pub(crate) const LONG_BACKLOG: u64 = 1 << 30;
/// What a launch counts for, at the least.
const LAUNCH_WORK: u64 = 1 << 20;

pub(crate) struct Queue {
    driver: Arc<dyn Driver>,
    api: Api,
    pub counters: Counters,
    /// Roughly the instructions that were queued since the last wait.
    backlog: AtomicU64,
    tape: Mutex<Tape>,
    /// It changes under the tape's lock, and saves taking that.
    has_steps: AtomicBool,
}

impl Queue {
    pub fn new(driver: Arc<dyn Driver>) -> Self {
        let (api, tape) = (driver.info().api, Tape::new(driver.info()).into());
        Self { driver, api, counters: Counters::default(), backlog: 0.into(), tape, has_steps: false.into() }
    }

    pub fn info(&self) -> &DeviceInfo {
        self.driver.info()
    }

    /// The driver, for what doesn't join the queue.
    pub fn aside(&self) -> Result<&dyn Driver> {
        fork::check(self.api).map(|()| &*self.driver)
    }

    /// The driver, once the steps that were recorded are in the queue.
    pub fn driver(&self) -> Result<&dyn Driver> {
        let driver = self.aside()?;
        streak::end();
        if self.has_steps.load(Acquire) {
            self.play(&mut self.tape())?;
        }
        Ok(driver)
    }

    /// Adds a step to the tape, and says whether it did.
    ///
    /// # Safety
    /// The step stays within its buffers, and the player is this device's.
    #[inline]
    pub unsafe fn record(&self, step: &Step, player: &Player) -> bool {
        while fork::check(self.api).is_ok() {
            let mut tape = lock_patiently(&self.tape);
            if tape.try_append(step, player) {
                self.has_steps.store(true, Release);
                return true;
            }
            let is_too_long = tape.is_empty();
            drop(tape);
            // A failure comes up again when the step is tried as a kernel.
            if is_too_long || blocking(|| self.play(&mut self.tape()).is_err()) {
                break;
            }
        }
        false
    }

    fn tape(&self) -> MutexGuard<'_, Tape> {
        self.tape.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// After a failure the steps stay on the tape.
    fn play(&self, tape: &mut Tape) -> Result<()> {
        if !tape.is_empty() {
            tape.play(&*self.driver)?;
            self.has_steps.store(false, Release);
            self.count_launch(LAUNCH_WORK);
        }
        Ok(())
    }

    /// Hears of a launch of about so many instructions.
    pub fn count_launch(&self, work: u64) {
        self.backlog.fetch_add(work.clamp(LAUNCH_WORK, LONG_BACKLOG), Relaxed);
        // CUDA makes the host wait when its queue is full. OpenCL's queue grows without limit.
        let launches = self.counters.launches.fetch_add(1, Relaxed);
        if self.api != Api::Cuda && launches % MAX_QUEUED == MAX_QUEUED - 1 {
            // The kernel has started, so it mustn't be reported as failed. A fault will show at the next read.
            _ = self.driver.synchronize();
        }
    }

    /// Comes before a wait that nothing could interrupt.
    pub fn poll_if_busy(&self) -> Result<()> {
        if interrupt::is_possible() {
            if self.backlog.load(Relaxed) >= LONG_BACKLOG {
                self.aside()?.poll()?;
            }
            self.backlog.store(0, Relaxed);
        }
        Ok(())
    }
}

/// What a pool takes its memory from.
pub(crate) struct DeviceMemory(pub Arc<Queue>);

impl Allocator for DeviceMemory {
    fn allocate(&self, bytes: usize) -> Result<Memory> {
        self.0.aside()?.allocate(bytes)
    }

    unsafe fn free(&self, memory: Memory, _: usize) {
        let Ok(driver) = self.0.aside() else { return };
        let mut tape = self.0.tape();
        if tape.free_once_played(memory) {
            _ = self.0.play(&mut tape);
        } else {
            drop(tape);
            // SAFETY: the caller promises what the driver asks, and no step is left to use it.
            unsafe { driver.free(memory) }
        }
    }
}
