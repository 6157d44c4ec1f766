//! Finding pending nodes that no argument leads to.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, Weak};

use super::Node;

/// Pending nodes to come back to, if they are still alive.
#[derive(Default)]
pub(crate) struct WeakNodes(Mutex<Vec<Weak<Node>>>);

impl WeakNodes {
    pub fn push(&self, node: &Arc<Node>) {
        let mut nodes = self.lock();
        if nodes.len() == nodes.capacity() {
            nodes.retain(|node| node.upgrade().is_some_and(|node| node.is_pending()));
            // Room for as many again keeps the pruning at O(1) a push.
            let kept = nodes.len();
            nodes.reserve(kept);
        }
        nodes.push(Arc::downgrade(node));
    }

    /// At least the number that are still pending.
    pub fn len(&self) -> usize {
        self.lock().len()
    }

    /// Those that are still pending.
    pub fn revive(&self, gate: &Gate) -> Vec<Arc<Node>> {
        let _alone = gate.0.write().unwrap_or_else(PoisonError::into_inner);
        let mut nodes = self.lock();
        let mut pending = Vec::new();
        nodes.retain(|node| node.upgrade().filter(|node| node.is_pending()).map(|node| pending.push(node)).is_some());
        pending
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Weak<Node>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps a device's nodes from being revived while a kernel counts on knowing all their holders.
#[derive(Default)]
pub(crate) struct Gate(RwLock<()>);

impl Gate {
    /// Stops revival until the guard is dropped, unless one is under way.
    pub fn try_close(&self) -> Option<RwLockReadGuard<'_, ()>> {
        self.0.try_read().ok()
    }

    /// A node, unless it is dead or that would take a wait.
    pub fn try_revive(&self, node: &Weak<Node>) -> Option<Arc<Node>> {
        self.0.try_write().ok().and_then(|_alone| node.upgrade())
    }
}
