//! Stores that bypass the caches, which spares reading the lines that they replace.

/// Whether this architecture has such stores.
pub const CAN_STREAM: bool = cfg!(target_arch = "x86_64");

/// Copies `bytes` bytes.
///
/// # Safety
/// Both sides are there and apart, and this thread calls [`fence`] before the copy is read.
pub unsafe fn copy(to: *mut u8, from: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the head, the whole lines and the tail make up the bytes, and every x86-64 has SSE2.
    unsafe {
        use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_stream_si128};

        use crate::memory::LINE;

        let head = to.align_offset(LINE).min(bytes);
        let tail = bytes - (bytes - head) % LINE;
        to.copy_from_nonoverlapping(from, head);
        for line in (head..tail).step_by(LINE) {
            for at in (0..LINE / size_of::<__m128i>()).map(|nth| line + nth * size_of::<__m128i>()) {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
        }
        to.add(tail).copy_from_nonoverlapping(from.add(tail), bytes - tail);
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: as the caller promises.
    unsafe {
        to.copy_from_nonoverlapping(from, bytes);
    }
}

/// Waits for this thread's copies.
pub fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
