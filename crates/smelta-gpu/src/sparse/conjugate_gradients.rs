//! Conjugate gradients on a system so small that launches would take most of the time.

use smelta_core::{Backend, Buffer, DType, DeviceInfo, Packing, Reduction, Result, Scalar};

use crate::Gpu;
use crate::prelude::{c_type, has_warps};
use crate::primitives::clear;
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Place, Script};

/// The most rows and entries for each work-item. With more, separate launches keep more loads in flight.
const MAX_ROWS: usize = 6;
const MAX_ENTRIES: usize = 64;
const GROUP_SIZE: usize = 256;

/// A real system, with no preconditioner, part of the way to its solution.
#[allow(missing_docs)]
#[derive(Clone, Copy)]
pub struct Descent<'a> {
    pub packing: Packing,
    pub tables: &'a [&'a Buffer],
    pub height: usize,
    pub dtype: DType,
    /// The iterate, its residual and the direction, which are updated.
    pub vectors: [&'a Buffer; 3],
    /// The norm of the residual at which it stops.
    pub target: f64,
    pub most_steps: usize,
}

/// The groups that are sure to run together.
fn most_groups(device: &DeviceInfo, group_size: usize) -> usize {
    if device.groups_make_progress && has_warps(device, group_size) { device.compute_units.min(group_size) } else { 1 }
}

impl Gpu {
    /// Whether [`Gpu::descend`] is the quickest way for a matrix with so many rows and entries.
    pub fn suits_descent(&self, height: usize, entries: usize) -> bool {
        let items = most_groups(self.info(), GROUP_SIZE) * GROUP_SIZE;
        height <= MAX_ROWS * items && entries <= MAX_ENTRIES * items
    }

    /// Gives the steps that were taken and, unless those were all that it may take, whether they converged.
    ///
    /// # Safety
    /// The buffers are this device's. The tables hold a square matrix as the packing says, and nothing else uses the
    /// vectors, which have its height and type.
    pub unsafe fn descend(&self, descent: &Descent) -> Result<(usize, Option<bool>)> {
        // SAFETY: as the caller promises.
        let outcome = unsafe { self.perform_one(|script| descend(script, descent))? };
        let mut words = [0u32; 2];
        self.read(&outcome, 0, bytemuck::bytes_of_mut(&mut words))?;
        Ok((words[0] as usize, (words[1] > 0).then_some(words[1] == 1)))
    }
}

pub(super) fn descend(script: &mut Script, descent: &Descent) -> Place {
    let (Descent { packing, height, dtype, .. }, group_size) = (*descent, script.group_size);
    let most = most_groups(script.device, group_size);
    let groups = height.div_ceil(group_size).min(most);
    let [product, posts, outcome] = [height * dtype.size(), 32 * groups, 8].map(|bytes| script.allocate(bytes));
    if groups > 1 {
        clear(script, posts, 32 * groups);
    }
    let kernel = Builtin::new(kernel_file!("conjugate_gradients"), group_size)
        .define("WAITS", groups > 1)
        .typedef("T", c_type(dtype))
        .uses(Piece::Fold(Reduction::Sum, dtype))
        .uses(Piece::Dot(packing, dtype));
    let given = descent.tables.iter().chain(&descent.vectors).map(|&buffer| buffer.into());
    let places: Vec<Place> = given.chain([product, posts, outcome]).collect();
    let target = u128::from_le_bytes(Scalar::Float(descent.target).to_bits(dtype)) as usize;
    script.launch(kernel, groups, &places, &[height, descent.most_steps, target]);
    outcome
}
