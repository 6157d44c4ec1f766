//! Nodes that read a table at computed places.

use smelta_core::{DType, IndexedAxis, Layout, Lookup};

use crate::Array;
use crate::graph::{Action, Recipe, Source};

impl Array {
    /// The same elements, in a form that is worth storing whole.
    pub(crate) fn as_table(&self) -> Self {
        if !(self.node.is_formula() && self.is_part_of_node()) {
            return self.clone();
        }
        let distinct = self.without_repeats().copied();
        distinct.at(distinct.layout().broadcast_to(self.shape()).expect("only repeats were left out"))
    }

    /// A look-up in the tables of this array's node that start at the positions `starts`, whose shape the result has.
    /// The operands broadcast to it.
    ///
    /// # Panics
    /// If a table isn't within the node.
    pub(crate) fn look_up(&self, kind: Lookup, starts: Layout, table: IndexedAxis, operands: &[&Self]) -> Self {
        let ((first, last), reach) = (starts.span(), (table.length as isize - 1) * table.stride);
        assert!(
            table.length > 0 && first + reach.min(0) >= 0 && last + reach.max(0) < self.node.layout.size() as isize
        );
        let dtype = if matches!(kind, Lookup::Search { .. }) { DType::Int64 } else { self.dtype() };
        let shape = starts.shape.clone();
        let sources = [self.at(starts).into()].into_iter().chain(operands.iter().map(|&operand| Source::from(operand)));
        Self::pending(self.runtime(), dtype, &shape, Recipe::new(Action::Lookup { kind, table }, sources))
    }
}
