//! Products as steps of a factorisation's script.

use smelta_core::{Access, Product};

use super::tiled::{Launch, best_parts};
use super::{Tiles, key};
use crate::profile::Profile;
use crate::routine::Routine;
use crate::script::{self, Place, Script};

impl Script<'_> {
    /// Adds a product whose buffers are `places`. Its epilogue may load what it then overwrites at the same position.
    ///
    /// `split` is where the sums of parts of the depth may go, an inner stride apart, and how many there is room for.
    /// It returns the number of parts. If that isn't 1, only their sums are stored.
    pub fn multiply(&mut self, product: Product, places: &[Place], split: Option<(Access, usize)>) -> usize {
        let normalized = |mut product: Product| {
            product.normalize();
            product
        };
        let whole = normalized(product.clone());
        // A factorisation meets every bucket on its way down, and each would be a build.
        let is_large = matches!(key::bucket(&whole), "medium" | "large");
        let key = Tiles::key(whole.dtype, key::layout(&whole), if is_large { "medium" } else { "small" });
        let tiles: Tiles = self.picker.pick(key);
        let parts = split.as_ref().map_or(1, |&(_, room)| best_parts(&whole, &tiles, self.device).min(room));
        let (spec, launch) = match split.filter(|_| parts > 1) {
            Some((scratch, _)) => Launch::split(&normalized(product.storing_sums(scratch)), tiles, parts),
            None => Launch::whole(&whole, tiles),
        };
        self.launches.push(script::Launch {
            routine: Routine::Product(spec.into()),
            has_profile: true,
            group_size: launch.group_size,
            groups: launch.groups,
            places: launch.buffers.iter().map(|&buffer| places[buffer]).collect(),
            structs: [launch.factors.into(), launch.parameters[..].into()].into(),
        });
        launch.parts
    }
}
