//! The short cut for one small operation on the CPU, which needs no plan: an element-wise one, or a whole reduction.

use std::sync::Arc;

use smallvec::SmallVec;
use smelta_core::{Api, Bits, Buffer, Lanes, Op, Result};
use tracing::Level;

use super::Scheduler;
use crate::graph::{Action, Node, Recipe, Source};

/// Below the size at which a kernel would reuse a buffer or call on other threads.
pub(crate) const MAX_BYTES: usize = 16 << 10;

impl Scheduler {
    /// Stores a node if it is one such operation on stored operands, and says whether it did. If memory is short, it
    /// leaves the node to the planner.
    pub fn store_directly(&self, node: &Node) -> Result<bool> {
        if node.history.depth != 1 || node.bytes() > MAX_BYTES || self.backend.info().api != Api::Cpu {
            return Ok(false);
        }
        smelta_core::fork::check(Api::Cpu)?;
        let mut recipe = node.recipe();
        let Some(Recipe { action, sources }) = recipe.as_ref() else { return Ok(false) };
        let buffer = match (action, &sources[..]) {
            _ if tracing::enabled!(target: "smelta::timings", Level::TRACE) => None,
            (&Action::Apply(op), _) => self.apply(node, op, sources),
            (&Action::Reduce { op, .. }, [Source::Array(array)])
                if node.layout.size() == 1
                    && let (Some(elements), count) = (array.elements(), array.layout().size())
                    && count * elements.dtype.size() <= MAX_BYTES =>
            {
                // SAFETY: the source is stored in order on this device, and no source is empty.
                unsafe { self.backend.fold_at_once(op, elements, count) }.ok().flatten()
            }
            _ => None,
        };
        let Some(buffer) = buffer else { return Ok(false) };
        _ = node.buffer.set(Arc::new(buffer));
        *recipe = None;
        Ok(true)
    }

    fn apply(&self, node: &Node, op: Op, sources: &[Source]) -> Option<Buffer> {
        let (count, mut operands) = (node.layout.size(), SmallVec::<[Lanes; 3]>::new());
        for source in sources {
            operands.push(match source {
                Source::Constant(constant) => Lanes::Repeated(constant.bits, constant.dtype),
                Source::Array(array) if array.layout().footprint() == 1 && count > 1 => {
                    let (mut bits, size) = (Bits::default(), array.node.dtype.size());
                    let start = array.layout().offset as usize * size;
                    self.backend.read(array.node.buffer.get()?, start, &mut bits[..size]).ok()?;
                    Lanes::Repeated(bits, array.node.dtype)
                }
                Source::Array(array) => Lanes::Run(array.elements().filter(|_| array.layout().size() == count)?),
            });
        }
        // SAFETY: a recipe's sources suit its operation, and are on its node's device.
        unsafe { self.backend.apply_at_once(op, &operands, node.dtype, count) }.ok()?
    }
}
