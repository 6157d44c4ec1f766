//! Plans in words.

use std::fmt::{self, Write};
use std::sync::Arc;

use smelta_core::{Access, Instr, Kernel, ShapeText};

use super::lower::{Step, Work};
use super::snapshot::Graph;
use super::{Reason, Scheduler, steps};
use crate::graph::{Action, Node};

impl Scheduler {
    /// Describes the kernels that would store `nodes`.
    pub fn explain(&self, nodes: &[&Arc<Node>], text: &mut String) -> fmt::Result {
        let steps = steps(nodes, &self.target());
        let items = std::mem::take(&mut Graph::snapshot(nodes).items).into_iter();
        let kept = items.filter(|item| matches!(item.action, Some(Action::Compress))).map(|item| item.node);
        writeln!(text, "{} on {}", Count(steps.len(), "kernel"), self.backend.info().id())?;
        for node in kept {
            writeln!(text, "before them, a mask picks {}", NodeText(&node))?;
        }
        for (number, step) in steps.iter().enumerate() {
            writeln!(text, "kernel {}: {}", number + 1, StepText(step))?;
            for (node, reason) in step.inputs.iter().filter_map(|node| Some((node, node.early_cut.get()?))) {
                writeln!(text, "  loads {}, cut earlier: {reason}", NodeText(node))?;
            }
            for (nth, written) in step.outputs.iter().enumerate() {
                let part = if written.is_complete && (nth > 0 || step.base.is_none()) { "" } else { "part of " };
                let cut = if written.reason == Reason::Requested { "" } else { "cut: " };
                writeln!(text, "  stores {part}{}, {cut}{}", NodeText(&written.node), written.reason)?;
            }
        }
        Ok(())
    }
}

/// One line on a kernel: its indices, its operations and the bytes that it moves.
pub(super) struct StepText<'a>(pub &'a Step);

impl fmt::Display for StepText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Step { work, inputs, outputs, .. } = self.0;
        let kernels = work.kernels();
        let kernel = kernels[kernels.len() - 1];
        let mut operations = match work {
            Work::Product(_) => vec![("matmul", 1)],
            Work::Stencil(stencil, _) if stencil.stages.len() > kernels.len() => {
                vec![("filter", stencil.stages.len() - kernels.len())]
            }
            _ => Vec::new(),
        };
        for value in kernels.iter().flat_map(|kernel| &kernel.program.values) {
            let name = match value.instr {
                Instr::Apply { op, .. } => op.name(),
                Instr::Reduce { op, .. } => op.name(),
                Instr::Lookup { kind, .. } => kind.name(),
                _ => continue,
            };
            match operations.iter_mut().find(|(seen, _)| *seen == name) {
                Some((_, count)) => *count += 1,
                None => operations.push((name, 1)),
            }
        }
        let counted = |&(name, count): &(&str, usize)| if count > 1 { format!("{count} {name}") } else { name.into() };
        let operations: Vec<_> = operations.iter().map(counted).collect();
        let operations = if operations.is_empty() { "copy".into() } else { operations.join(", ") };

        let has_sparse_product = kernel.program.values.iter().any(|value| matches!(value.instr, Instr::Table { .. }));
        let bytes = |buffer: usize, node: &Node| {
            let reached = |kernel: &Kernel, access: &Access, unrolled: usize| match access.table {
                _ if access.buffer != Some(buffer) => 0,
                Some(_) if has_sparse_product => node.layout.size(),
                Some(_) => kernel.outer_size().saturating_mul(kernel.row_size()),
                None => kernel.footprint(access) * unrolled,
            };
            let through_accesses = |kernel: &&Kernel| {
                let mut unrolled = vec![1; kernel.accesses.len()];
                for value in &kernel.program.values {
                    if let Instr::Load { access, nth } = value.instr {
                        unrolled[usize::from(access)] = unrolled[usize::from(access)].max(usize::from(nth) + 1);
                    }
                }
                kernel
                    .accesses
                    .iter()
                    .zip(unrolled)
                    .map(|(access, count)| reached(kernel, access, count))
                    .sum::<usize>()
            };
            let mut elements: usize = kernels.iter().map(through_accesses).sum();
            if let Work::Product(product) = work {
                elements +=
                    reached(kernel, &product.left, product.depth) + reached(kernel, &product.right, product.depth);
            }
            elements.min(node.layout.size()) * node.dtype.size()
        };
        let read: usize = inputs.iter().enumerate().map(|(nth, node)| bytes(nth, node)).sum();
        let written: usize = outputs.iter().enumerate().map(|(nth, w)| bytes(inputs.len() + nth, &w.node)).sum();

        write!(f, "{operations} over {}", ShapeText(&kernel.extents[..kernel.row_start]))?;
        if kernel.row_start < kernel.extents.len() {
            write!(f, " in rows of {}", ShapeText(&kernel.extents[kernel.row_start..]))?;
        }
        if let Work::Product(product) = work {
            write!(f, " with a depth of {}", product.depth)?;
        }
        if let Work::Stencil(stencil, _) = work {
            write!(f, " in tiles of {}", ShapeText(&stencil.tile))?;
        }
        if kernels.iter().any(|kernel| kernel.is_guarded()) {
            f.write_str(", with guards")?;
        }
        write!(f, "; reads {}, writes {}", Count(read, "byte"), Count(written, "byte"))
    }
}

struct NodeText<'a>(&'a Node);

impl fmt::Display for NodeText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0.dtype, ShapeText(&self.0.layout.shape))
    }
}

struct Count(usize, &'static str);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.0, self.1, if self.0 == 1 { "" } else { "s" })
    }
}
