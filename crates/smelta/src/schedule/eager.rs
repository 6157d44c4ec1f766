//! Small operations, which are done at the call if their operands are at hand: on the CPU at once, and on a GPU by
//! adding a step to its tape.
//!
//! Recording and planning one would take several times as long as its arithmetic, and fusion would save nothing, since
//! its operands stay in the nearest caches. It is so quick that Python keeps its lock.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::fence;

use smallvec::SmallVec;
use smelta_core::{
    Api, Buffer, Computed, Constant, DType, Eager, Elements, Layout, Lookup, Op, Result, Values, fork, lock_patiently,
};

use super::limits::{
    MAX_COUNTING_DEPTH, MAX_EAGER_BYTES, MAX_FILLED_BYTES, MAX_LONE_BYTES, MAX_LONE_COST, MAX_STEPPED_DEPTH,
};
use super::{Reason, SMALL_FRACTION, Scheduler};
use crate::graph::{Action, Node, Recipe, Source, View};

impl Scheduler {
    /// What does work on `bytes` at the call, if anything does.
    #[inline]
    pub fn eager(&self, bytes: usize) -> Option<&dyn Eager> {
        // In a forked child, the pool's lock or a recipe's may be held for good.
        (bytes <= MAX_EAGER_BYTES && fork::check(Api::Cpu).is_ok()).then_some(self.eager.as_deref())?
    }

    /// The result of a recipe that is being recorded, if it is small and its operands are at hand.
    #[inline]
    pub(super) fn try_compute(&self, dtype: DType, layout: &Layout, recipe: &Recipe) -> Option<Computed> {
        let eager = self.eager.as_ref()?;
        if self.is_remote && matches!(recipe.action, Action::Apply(_)) && eager.is_worth_fusing(layout.size()) {
            return None;
        }
        // An array of one number, or a counter, takes no memory as it is.
        let is_free = || matches!(recipe.action, Action::Copy | Action::Iota) && recipe.arrays().next().is_none();
        let is_counting =
            |array: &View| array.node.buffer.get().is_none() && array.node.history.depth < MAX_COUNTING_DEPTH;
        if is_free() { None } else { self.compute(dtype, layout, recipe, || !recipe.arrays().all(is_counting)) }
    }

    /// Stores a pending node in the same way, and says whether it did.
    pub fn try_store(&self, node: &Node) -> bool {
        let is_lone = !self.is_remote && node.history.depth == 1 && node.bytes() <= MAX_LONE_BYTES;
        let Some(eager) = self.eager(if is_lone { 0 } else { node.bytes() }).filter(|_| node.is_pending()) else {
            return false;
        };
        // Its lock can't be kept while a source's is taken, since a kernel that stores both takes them in another order.
        let Some(recipe) = node.recipe().clone() else { return true };
        let filled = |constant| {
            self.joined(eager, node.bytes(), std::slice::from_ref(&node.layout), &[Values::Repeated(constant)])
        };
        let buffer = match self
            .compute(node.dtype, &node.layout, &recipe, || true)
            .or_else(|| is_lone.then(|| apply_alone(eager, node, &recipe))?)
        {
            Some(Computed::One(constant)) => filled(constant),
            Some(Computed::Many(buffer)) => Some(buffer),
            None => None,
        };
        let Some(buffer) = buffer else { return false };
        node.remember_range_from(&recipe);
        let mut recipe = node.recipe();
        // If another thread has stored it meanwhile, that result stands.
        _ = node.buffer.set(Arc::new(buffer));
        *recipe = None;
        true
    }

    /// `stores_sources` says whether to compute the pending ones first, if that is small work too.
    #[inline(always)]
    fn compute(
        &self,
        dtype: DType,
        layout: &Layout,
        recipe @ Recipe { action, sources }: &Recipe,
        stores_sources: impl Fn() -> bool,
    ) -> Option<Computed> {
        let size = layout.size();
        let eager = self.eager(size * dtype.size()).filter(|_| size > 0)?;
        let mut operands = SmallVec::<[Values; 3]>::new();
        for source in sources {
            let stored = || (stores_sources() && self.store_small_sources(recipe)).then(|| self.values(source))?;
            operands.push(self.values(source).or_else(stored)?);
        }
        let joined = |regions| self.joined(eager, size * dtype.size(), regions, &operands).map(Computed::Many);
        // SAFETY: a recipe's sources suit its action, and are on its node's device.
        unsafe {
            match (action, &sources[..]) {
                (&Action::Apply(op), _) => (size == 1)
                    .then(|| apply_if_known(eager, op, &operands, dtype))
                    .flatten()
                    .or_else(|| eager.apply(op, &operands, &layout.shape, dtype)),
                (Action::Copy, _) => joined(std::slice::from_ref(layout)),
                (Action::Iota, _) => eager.count(size),
                (Action::Join(regions), _) => joined(regions),
                (&Action::Reduce { op, axes }, [Source::Array(array)]) => {
                    eager.reduce(op, operands[0], &array.layout().shape, axes)
                }
                (Action::Lookup { kind: Lookup::Dot(_), .. }, _) => None,
                (&Action::Lookup { kind, table }, _) => eager.look_up(kind, operands[0], table, &operands[1..]),
                _ => None,
            }
        }
    }

    /// A new buffer of `bytes`, which the regions of one of its node's recipes fill.
    #[inline]
    fn joined(&self, eager: &dyn Eager, bytes: usize, regions: &[Layout], pieces: &[Values]) -> Option<Buffer> {
        let buffer = self.backend.pool().allocate(bytes).ok()?;
        // SAFETY: the buffer is new, the regions lie within it, and each piece broadcasts to its own.
        regions
            .iter()
            .zip(pieces)
            .all(|(region, &values)| unsafe { eager.write(&buffer, region, values) })
            .then_some(buffer)
    }

    /// Stores a recipe's pending sources if all that they rest on is small, and says whether it did.
    #[inline(never)]
    fn store_small_sources(&self, recipe: &Recipe) -> bool {
        let missing = || recipe.arrays().filter(|array| self.values_in(&array.node, array.layout()).is_none());
        matches!(
            recipe.action,
            Action::Apply(_) | Action::Copy | Action::Join(_) | Action::Reduce { .. } | Action::Lookup { .. }
        ) && missing().all(is_all_small)
            && missing().all(|array| self.try_store(&array.node))
    }

    #[inline(always)]
    fn values<'a>(&self, source: &'a Source) -> Option<Values<'a>> {
        match source {
            Source::Constant(constant) => Some(Values::Repeated(*constant)),
            Source::Array(view) => self.values_in(&view.node, view.layout()),
        }
    }

    /// The elements at some positions of a node, if they are few and at hand.
    #[inline(always)]
    pub fn values_in<'a>(&self, node: &'a Node, layout: &'a Layout) -> Option<Values<'a>> {
        self.eager(layout.size() * node.dtype.size())?;
        match node.buffer.get() {
            Some(buffer) => Some(Values::Stored(buffer, layout, node.dtype)),
            None if node.history.depth <= 1 => node.constant().map(Values::Repeated),
            None => None,
        }
    }

    /// Writes values into a small region of a node, if it is stored and nothing else holds it. It says whether it did.
    ///
    /// # Safety
    /// The region lies within the node and repeats nothing. The values have the node's type and device, and broadcast
    /// to the region.
    #[inline]
    pub unsafe fn try_write(&self, node: &mut Arc<Node>, region: &Layout, values: Values) -> bool {
        let Some(eager) = self.eager(region.size() * node.dtype.size()) else { return false };
        let is_alone = |buffer| Arc::strong_count(node) == 1 && Arc::strong_count(buffer) == 1;
        let Some(buffer) = node.buffer.get().filter(|buffer| is_alone(buffer) && !buffer.is_shared()) else {
            return false;
        };
        // What its last other holder did with it comes before the write.
        fence(Acquire);
        // SAFETY: as the caller promises. Values in this buffer would have been another holder.
        if !unsafe { eager.write(buffer, region, values) } {
            return false;
        }
        if node.known.get().is_some() {
            *node = node.reinterpreted(node.dtype, &node.layout.shape);
        } else if let Some(mirror) = node.mirror.get() {
            lock_patiently(mirror).write(region, values);
        }
        node.is_written.store(true, Relaxed);
        true
    }

    /// Assigns a small value that is at hand, if the target is small too, or is stored once its last update has run.
    /// It may wait for that, and says whether it assigned. The arguments are as for [`Scheduler::update`].
    pub fn try_update(&self, target: &mut Arc<Node>, region: &Layout, value: &Source) -> Result<bool> {
        let bytes = region.size() * target.dtype.size();
        let stored = || matches!(value, Source::Array(view) if is_all_small(view) && self.try_store(&view.node));
        let at_hand = || self.values(value).or_else(|| stored().then(|| self.values(value))?);
        let Some(values) = self.eager(bytes).and_then(|_| at_hand()) else { return Ok(false) };
        let is_small = self.eager(target.bytes()).is_some();
        // A kernel that fills an array serves every program, and one that also writes these parts would have to be built.
        let is_blank = || target.bytes() <= MAX_FILLED_BYTES && target.constant().is_some();
        if target.is_pending() && (is_small || target.awaits_write() || is_blank()) && !self.try_store(target) {
            self.store(&[target], Reason::Assigned)?;
        }
        if is_small && Arc::strong_count(target) > 1 {
            let whole = Source::Array(View { node: target.clone(), view: None });
            *target = self.record(target.dtype, target.layout.clone(), Recipe::new(Action::Copy, [whole]));
        }
        // SAFETY: an update's value suits its region, and that its target.
        Ok(unsafe { self.try_write(target, region, values) })
    }

    /// Copies the small parts of written arrays that a pending formula reads, lest the next write copy all of those.
    pub(super) fn copy_small_parts(&self, recipe: &mut Recipe) {
        let (Action::Apply(_), Some(_)) = (&recipe.action, &self.eager) else { return };
        for source in &mut recipe.sources {
            if let Source::Array(View { node, view: Some(part) }) = &*source
                && node.is_written.load(Relaxed)
                && part.size() <= node.layout.size() / SMALL_FRACTION
                && self.values_in(node, part).is_some()
            {
                let (layout, copy) = (Layout::contiguous(&part.shape), Recipe::new(Action::Copy, [source.clone()]));
                *source = Source::Array(View { node: self.record(node.dtype, layout, copy), view: None });
            }
        }
    }
}

/// Whether computing it would be a few small steps. The depth also bounds the recursion.
fn is_all_small(array @ View { node, .. }: &View) -> bool {
    let bytes = array.layout().size().max(node.layout.size()) * node.dtype.size();
    bytes.max(node.history.largest as usize) <= MAX_EAGER_BYTES && node.history.depth <= MAX_STEPPED_DEPTH
}

/// An operation on single elements, if the host has them all.
#[inline]
fn apply_if_known(eager: &dyn Eager, op: Op, operands: &[Values], dtype: DType) -> Option<Computed> {
    let known = |values: &Values| if let Values::Repeated(constant) = *values { Some(constant) } else { None };
    let constants: SmallVec<[Constant; 3]> = operands.iter().map(known).collect::<Option<_>>()?;
    eager.apply_to_constants(op, &constants, dtype).map(Computed::One)
}

/// One cheap operation on whole runs of stored elements, or the number that fills a node. With nothing to fuse and too little to share among threads,
/// a plan would only add to its time.
fn apply_alone(eager: &dyn Eager, node: &Node, Recipe { action, sources }: &Recipe) -> Option<Computed> {
    let (op, size) = match (action, &sources[..]) {
        (&Action::Apply(op), _) => (op, node.layout.size()),
        (Action::Copy, &[Source::Constant(constant)]) => return Some(Computed::One(constant)),
        _ => return None,
    };
    let mut operands = SmallVec::<[Values; 3]>::new();
    for source in sources {
        operands.push(match source {
            Source::Constant(constant) => Values::Repeated(*constant),
            Source::Array(view) => {
                let Elements { buffer, dtype, .. } = view.elements().filter(|_| view.layout().size() == size)?;
                (size * dtype.size() <= MAX_LONE_BYTES).then_some(Values::Stored(buffer, view.layout(), dtype))?
            }
        });
    }
    // SAFETY: a recipe's sources suit its action, and are on its node's device.
    (op.cost() <= MAX_LONE_COST).then(|| unsafe { eager.apply(op, &operands, &node.layout.shape, node.dtype) })?
}
