//! Matrix products.
//!
//! A [`plan`] cuts a product into tasks. Each goes down its part of the depth, copies a [`panel`] of a factor if it
//! must, and hands the [`block`] to faer ([`dense`]) or to one of the [`loops`]. The interpreter then runs the
//! epilogue on the task's tile, while that is in the cache.

mod block;
mod dense;
mod loops;
mod panel;
mod plan;
mod task;
mod unplanned;

use std::borrow::Cow;
use std::sync::OnceLock;

use smelta_core::{Access, Backend, Buffer, DType, Layout, Product, Result, interrupt};

use self::plan::{Method, Plan};
use self::task::{Job, Target};
pub use self::unplanned::Unplanned;
use crate::packing;
use crate::primitives::team::Team;
use crate::{Cpu, interpreter};

/// # Safety
/// As for [`Backend::multiply`].
pub unsafe fn run(cpu: &Cpu, product: &Product, buffers: &[&Buffer]) -> Result<()> {
    let mut product = Cow::Borrowed(product);
    if plan::prefers_transpose(&product) {
        product.to_mut().transpose();
    }
    let is_side_by_side = |store: &&Access| product.columns() == 1 || store.strides[product.row_axis() + 1] == 1;
    let store = product.plain_store().filter(is_side_by_side).filter(|_| product.dtype != DType::Float16);
    // Without a plain store the sums need scratch memory, which shouldn't dwarf the factor.
    let has_room = store.is_some() || product.rows() <= 2 * product.depth;
    let plan = Plan::new(&product, has_room && is_symmetric(&product, buffers));
    let parts = plan.depth.pieces;
    if parts == 1 && (store.is_some() || !plan.is_mirrored) {
        // SAFETY: as the caller promises.
        return unsafe { share(Job::new(cpu, &product, &plan, buffers, store.map_or(Target::Tile, Target::Buffer))) };
    }

    let Layout { strides, .. } = Layout::contiguous(&product.epilogue.extents);
    let size = product.epilogue.outer_size();
    let scratch = cpu.pool().allocate(parts * size * plan.dtype.size())?;
    let sums = Access { buffer: Some(buffers.len()), strides, inner_stride: size as isize, ..Access::default() };
    let buffers: Vec<_> = buffers.iter().copied().chain([&scratch]).collect();
    // Bools are counted, and there are too few parts for a byte to wrap.
    let dtype = if plan.dtype == DType::Bool { DType::UInt8 } else { plan.dtype };
    // SAFETY: as the caller promises, and the scratch buffer has room for the sums of every part.
    unsafe {
        share(Job::new(cpu, &product, &plan, &buffers, Target::Buffer(&sums)))?;
        interpreter::run(cpu, &product.finishing(sums, dtype, parts), &buffers)
    }
}

/// Whether it is one matrix times its own transpose.
fn is_symmetric(product: &Product, buffers: &[&Buffer]) -> bool {
    let walk = |factor: &Access, axis: usize| {
        (factor.buffer.map(|nth| buffers[nth].memory()), factor.offset, factor.strides[axis], factor.inner_stride)
    };
    product.batch().is_empty()
        && product.rows() == product.columns()
        && walk(&product.left, 0) == walk(&product.right, 1)
}

/// Does a job's tasks on as many threads as there is scratch memory for.
unsafe fn share(job: Job) -> Result<()> {
    let (cpu, failure) = (job.cpu, OnceLock::new());
    let prepare_thread = || if job.plan.method == Method::Dense { packing::claim(cpu.pool()) } else { Ok(()) };
    prepare_thread()?;
    let team = Team::of(cpu).at_most(job.plan.threads());
    team.deal_with_scratch(cpu.pool(), job.scratch_bytes(), job.plan.tasks(), &|scratch, tasks| {
        if prepare_thread().is_err() {
            return;
        }
        for task in tasks.take_while(|_| failure.get().is_none()) {
            // SAFETY: the caller vouches for the job, each task is dealt once, and each member has its own scratch.
            if let Err(error) = unsafe { job.run(task, scratch) }.and_then(|()| interrupt::check()) {
                failure.get_or_init(|| error);
            }
        }
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}
