//! A node as an operand sees it.

use std::sync::Arc;

use smelta_core::{Elements, Layout};

use super::Node;

/// Some elements of a node, in some arrangement.
#[derive(Clone)]
pub(crate) struct View {
    pub node: Arc<Node>,
    /// Its elements' positions in the node, unless it is the whole node.
    pub view: Option<Arc<Layout>>,
}

impl View {
    #[inline]
    pub fn layout(&self) -> &Layout {
        self.view.as_deref().unwrap_or(&self.node.layout)
    }

    /// Its elements, if they are stored and consecutive.
    #[inline]
    pub fn elements(&self) -> Option<Elements<'_>> {
        let buffer = self.node.buffer.get().filter(|_| self.view.as_ref().is_none_or(|view| view.is_contiguous()))?;
        Some(Elements { buffer, offset: self.layout().offset as usize, dtype: self.node.dtype })
    }
}
