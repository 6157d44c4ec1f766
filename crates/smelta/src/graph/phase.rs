//! Where in the turn of a loop a node is.
//!
//! A loop that reads nothing is cut whenever its chain reaches the limit on depth. Unless that is a whole number of
//! turns, each cut falls somewhere else and gives new kernels. So once two cuts have differed, the later ones are
//! made a little early, where the last one was.

use super::{Action, Recipe, Source};

#[derive(Clone, Copy, Default)]
pub(crate) struct Phase {
    /// A hash of the last ten levels of operations, which a turn of a loop shares with the next.
    signature: u32,
    /// That of the node at which the chain was last cut.
    last_cut: u32,
    /// How often it has been cut.
    cuts: u32,
    /// Whether two cuts have fallen at different places.
    drifts: bool,
}

impl Phase {
    #[inline]
    pub fn of(Recipe { action, sources }: &Recipe) -> Self {
        let (mut phase, mut below) = (Self::default(), 0u32);
        for source in sources {
            below = below.wrapping_mul(3);
            if let Source::Array(view) = source {
                let other = view.node.history.phase;
                below = below.wrapping_add(other.signature);
                phase = if other.cuts > phase.cuts { other } else { phase };
            }
        }
        let own = if let Action::Apply(op) = action { u32::from(op.number()) + 2 } else { 1 };
        // Older operations are shifted out at the top.
        Self { signature: (below << 3).wrapping_add(own.wrapping_mul(0x9e37_79b1)), ..phase }
    }

    /// The same, for a node whose source has just been stored for its depth.
    pub fn after_cut(self, source: Self) -> Self {
        let drifts = source.drifts || source.cuts > 0 && source.last_cut != source.signature;
        Self { last_cut: source.signature, cuts: source.cuts.saturating_add(1), drifts, ..self }
    }

    /// Whether a cut here would repeat the last one, and a cut at the limit might not.
    #[inline]
    pub fn repeats_cut(self) -> bool {
        self.drifts && self.signature == self.last_cut
    }
}
