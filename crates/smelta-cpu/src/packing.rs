//! The buffer in which faer packs the factors of its products.
//!
//! Each thread gets one at its first product, and keeps it. Little of it is ever touched, so it doesn't count against
//! the pool's limit. But faer aborts the process if the system refuses it.

use std::cell::Cell;
use std::sync::{LazyLock, Mutex, PoisonError};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use smelta_core::{Pool, Result};

/// The side of a product that is too large for faer to do without the buffer.
const SIDE: usize = 24;
/// What faer takes for the last-level cache where it is small or unknown, at most.
const MIN_CACHE_BYTES: usize = 8 << 20;

/// Has faer allocate this thread's buffer, unless it has one or the system would refuse.
pub fn claim(pool: &Pool) -> Result<()> {
    thread_local!(static HAS_BUFFER: Cell<bool> = const { Cell::new(false) });
    static BYTES: LazyLock<usize> = LazyLock::new(|| 2 * last_level_cache().unwrap_or(0).max(MIN_CACHE_BYTES));
    // Two threads mustn't count on the same room.
    static TURN: Mutex<()> = Mutex::new(());

    if !HAS_BUFFER.get() {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let (factor, mut sums) = (Mat::<f64>::zeros(SIDE, SIDE), Mat::<f64>::zeros(SIDE, SIDE));
        // A little more, for the heap's own records.
        pool.check_heap(*BYTES + (1 << 20))?;
        matmul(&mut sums, Accum::Replace, &factor, &factor, 1.0, Par::Seq);
        HAS_BUFFER.set(true);
    }
    Ok(())
}

/// Its bytes as faer counts them on Linux: one processor's share, for each core.
fn last_level_cache() -> Option<usize> {
    let read = |name| std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index3/{name}")).ok();
    let kibibytes: usize = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
    let sharers: u32 =
        read("shared_cpu_map")?.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
    Some((kibibytes << 10).checked_div(sharers as usize)? * sysinfo::System::physical_core_count()?)
}
