//! Matrix products. Those with a vector or tiny matrices are fused reductions. The rest are cut in
//! tiles, or go to the vendor's library.

mod key;
mod library;
mod profile;
mod scripted;
mod source;
#[cfg(test)]
mod tests;
mod tiled;

use smallvec::SmallVec;
use smelta_core::{Access, Backend, Buffer, ErrorKind, Product, Result};
use smelta_driver::{Function, Memory};

pub(crate) use self::library::LibraryProfile;
pub(crate) use self::profile::Tiles;
pub(crate) use self::source::{ENTRY, Spec};
use self::tiled::Launch;
use crate::Gpu;
use crate::profile::Profile;
use crate::routine::Routine;

/// Whether a tile would be mostly empty, or have too few terms to repay its set-up.
fn is_reduction(product: &Product) -> bool {
    let (rows, columns, depth) = (product.rows(), product.columns(), product.depth);
    rows.min(columns) == 1
        || rows * columns <= 16
        || rows.max(columns).max(depth) <= 8
        || rows.min(columns).max(depth) <= 4
}

impl Gpu {
    /// # Safety
    /// As for [`Backend::multiply`].
    pub(crate) unsafe fn run_product(&self, product: &Product, buffers: &[Memory]) -> Result<()> {
        if is_reduction(product) {
            // SAFETY: the kernel reaches just what the product does.
            return unsafe { self.run_fused(&product.as_reduction(), buffers) };
        }
        let key = Tiles::key(product.dtype, key::layout(product), key::bucket(product));
        let mut picker = self.profiles().picker();
        let mut tiles: Tiles = picker.pick(key);
        let prefers_library = !picker.is_on_trial() && library::is_faster(product, key.bucket, &picker);
        // SAFETY: the caller's promise is passed on.
        if prefers_library && unsafe { self.multiply_in_library(product, buffers)? } {
            return Ok(());
        }
        loop {
            tiles = tiles.for_depth(product.depth);
            let (parts, scratch) = self.split_depth(product, &tiles)?;
            let size = product.epilogue.outer_size() as isize;
            let sums = Access { inner_stride: size, ..Access::in_order(buffers.len(), &product.epilogue.extents) };
            let (spec, launch) = match scratch {
                Some(_) => Launch::split(&product.storing_sums(sums.clone()), tiles, parts),
                None => Launch::whole(product, tiles),
            };
            let routine = Routine::Product(spec.into());
            let slot = self.slot(&routine);
            let function = self.built(&slot, &routine)?;
            if function.max_group_size() < launch.group_size {
                picker.refuse(launch.group_size, function.max_group_size())?;
                tiles = picker.pick(key);
                continue;
            }

            let buffers: SmallVec<[_; 8]> = buffers.iter().copied().chain(scratch.iter().map(Buffer::memory)).collect();
            // SAFETY: both kernels reach only what the product does, and scratch that holds every part's sums.
            unsafe {
                self.launch_tiles(function, &launch, &buffers)?;
                if scratch.is_some() {
                    self.run_fused(&product.finishing(sums, product.dtype.sum_type(), launch.parts), &buffers)?;
                }
            }
            return Ok(());
        }
    }

    /// The parts of the depth and, if there are several, room for their sums.
    fn split_depth(&self, product: &Product, tiles: &Tiles) -> Result<(usize, Option<Buffer>)> {
        let with_scratch = |parts: usize| {
            let bytes = parts * product.epilogue.outer_size() * product.dtype.sum_type().size();
            Ok((parts, (parts > 1).then(|| self.pool().allocate(bytes)).transpose()?))
        };
        with_scratch(tiled::best_parts(product, tiles, self.info())).or_else(|error: smelta_core::Error| {
            if error.kind() == ErrorKind::OutOfMemory { with_scratch(tiled::least_parts(product)) } else { Err(error) }
        })
    }

    /// # Safety
    /// `function` was built from the launch's own spec, and the buffers hold all that it reaches.
    unsafe fn launch_tiles(&self, function: &dyn Function, launch: &Launch, buffers: &[Memory]) -> Result<()> {
        let pointers = launch.buffers.iter().map(|&buffer| bytemuck::bytes_of(&buffers[buffer]));
        let arguments: SmallVec<[_; 12]> = pointers.chain([&launch.factors[..], &launch.parameters[..]]).collect();
        // SAFETY: the launch lays out the arguments as the function's signature has them.
        self.queue(arguments.iter().map(|bytes| bytes.len()).sum(), || unsafe {
            function.launch_with(launch.groups, launch.group_size, &arguments)
        })
    }
}
