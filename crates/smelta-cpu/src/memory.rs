//! Host memory: zeroed, aligned to cache lines, and in huge pages where that pays.

use std::alloc::{self, Layout};

use smelta_core::{Allocator, Result, error};

use crate::{Shared, Team};

/// The bytes in a cache line.
pub const LINE: usize = 64;

/// Hands out zeroed blocks, so that the spare lanes that a loop reads past an array's end are initialised.
pub struct HostAllocator;

impl Allocator for HostAllocator {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        let address = match bytes {
            #[cfg(target_os = "linux")]
            pages::WORTHWHILE.. => pages::map(bytes),
            _ => allocate_on_heap(bytes),
        };
        address.map(|address| address as u64).ok_or_else(|| error!(OutOfMemory, "the operating system refused"))
    }

    unsafe fn free(&self, memory: u64, bytes: usize) {
        // SAFETY: the size tells which of the two functions made the block.
        unsafe {
            match bytes {
                #[cfg(target_os = "linux")]
                pages::WORTHWHILE.. => pages::unmap(memory as usize, bytes),
                _ => free_on_heap(memory as usize, bytes),
            }
        }
    }
}

/// Aligns by hand, since only a plainly aligned request gets fresh pages without a pass to clear them.
fn heap_layout(bytes: usize) -> Option<Layout> {
    Layout::array::<u8>(bytes.checked_add(LINE)?).ok()
}

fn allocate_on_heap(bytes: usize) -> Option<usize> {
    // SAFETY: the layout isn't empty.
    let start = unsafe { alloc::alloc_zeroed(heap_layout(bytes)?) };
    let padding = LINE - start as usize % LINE;
    (!start.is_null()).then(|| {
        // SAFETY: the padding is part of the block. Its last byte records its length.
        unsafe { start.add(padding - 1).write(padding as u8) };
        start as usize + padding
    })
}

/// # Safety
/// `address` came from `allocate_on_heap(bytes)`.
unsafe fn free_on_heap(address: usize, bytes: usize) {
    let aligned = address as *mut u8;
    let layout = heap_layout(bytes).expect("the block was allocated with this layout");
    // SAFETY: the byte before the aligned address says how far back the block starts.
    unsafe { alloc::dealloc(aligned.sub(aligned.sub(1).read().into()), layout) };
}

#[cfg(target_os = "linux")]
mod pages {
    /// The least size that surely contains a whole huge page.
    pub const WORTHWHILE: usize = 4 << 20;

    pub fn map(bytes: usize) -> Option<usize> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches nothing that exists.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, kind, -1, 0) };
        (start != libc::MAP_FAILED).then(|| {
            // SAFETY: the range was just mapped. If the advice is refused, small pages serve.
            unsafe { libc::madvise(start, bytes, libc::MADV_HUGEPAGE) };
            start as usize
        })
    }

    /// # Safety
    /// `address` came from `map(bytes)`, and is not used again.
    pub unsafe fn unmap(address: usize, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { libc::munmap(address as *mut _, bytes) };
    }
}

/// Copies between slices of one length, on all threads if they are long.
pub fn copy(team: Team, to: &mut [u8], from: &[u8]) {
    const PIECE: usize = 128 << 10;
    let team = team.at_most(from.len() / (4 * PIECE));
    if team.size() == 1 {
        return to.copy_from_slice(from);
    }
    let start = Shared::from(to.as_mut_ptr());
    // SAFETY: the pieces make up `to`, and each goes to one task.
    team.pieces(to.len(), PIECE, &|piece| unsafe { start.slice_mut(piece.clone()) }.copy_from_slice(&from[piece]));
}
