//! Recording assignments.
//!
//! An assignment waits until its array is read or the next one comes. By then the program has dropped its temporaries,
//! so the base is usually dead and can be written in place. If the next one is to other elements of the same array,
//! the two become one update.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use smelta_core::{Layout, Op, Result, blocking, interrupt, overlap};

use super::domain::Domain;
use super::{Reason, Scheduler, limits};
use crate::graph::{Action, Node, Recipe, Source, View};

/// The values that read an array are stored before it is written if they take up to this fraction of it.
pub(crate) const SMALL_FRACTION: usize = 4;

thread_local! {
    /// This thread's latest update of a stored base, and the address of its scheduler.
    static LATEST: Cell<Option<(*const Scheduler, Weak<Node>)>> = const { Cell::new(None) };
}

impl Scheduler {
    /// The node that has `value` in a region of `target`, and is otherwise the same. Nothing but the caller's own
    /// `target` and `value`, and the array that the value came from, holds a node on behalf of this call.
    pub fn update(&self, target: &Arc<Node>, region: &Layout, value: Source) -> Result<Arc<Node>> {
        let (mut regions, mut recipe, value) = match joined_to(target, region, value) {
            Ok(joined) => joined,
            Err(value) => {
                self.store_updates(target)?;
                let base = Source::Array(View { node: target.clone(), view: None });
                (vec![target.layout.clone()], Recipe::new(Action::Copy, [base]), value)
            }
        };
        let base = &recipe.arrays().next().expect("an update has a base").node;
        let (value, is_in_place) = (self.storable(value, base, region), !base.is_pending());
        regions.push(region.clone());
        recipe.sources.push(value);
        recipe.action = Action::Update(regions.into());
        let node = self.record(target.dtype, target.layout.clone(), recipe);
        node.is_written.store(true, Relaxed);
        if is_in_place {
            _ = LATEST.try_with(|latest| latest.set(Some((self, Arc::downgrade(&node)))));
        }
        Ok(node)
    }

    /// Writes `value`, which doesn't read it, into a region of a node whose buffer is shared with another library.
    pub fn update_shared(&self, target: &Arc<Node>, region: &Layout, value: Source) -> Result<()> {
        let base = Source::Array(View { node: target.clone(), view: None });
        let recipe = Recipe::new(Action::Update([target.layout.clone(), region.clone()].into()), [base, value]);
        // Nothing keeps track of this node, so no other thread can store it for another reason.
        let node = Node::pending(target.dtype, target.layout.clone(), recipe, |size, recipe| {
            self.cut_sources(size, target.dtype, recipe)
        });
        interrupt::deferred(|| self.store(&[&node], Reason::Lent))
    }

    /// Stores this thread's latest update, lest its values keep `target` from being written in place, and then `target`
    /// if that is an update.
    fn store_updates(&self, target: &Arc<Node>) -> Result<()> {
        if let Ok(Some((scheduler, latest))) = LATEST.try_with(Cell::take)
            && std::ptr::eq(scheduler, self)
            && latest.as_ptr() != Arc::as_ptr(target)
            && let Some(latest) = self.gate.try_revive(&latest).filter(|latest| latest.is_pending())
        {
            self.store_early(&[&latest], Reason::Assigned);
        }
        let is_update =
            target.is_pending() && matches!(*target.recipe(), Some(Recipe { action: Action::Update(_), .. }));
        if is_update { self.store(&[target], Reason::Assigned) } else { Ok(()) }
    }

    /// Before an assignment under a mask, stores the previous one if other work has run without it. Otherwise a loop
    /// would pile up its masks until memory pressure cut the chain, at a new length each time.
    pub fn store_blend(&self, target: &Arc<Node>) {
        let is_old = target.history.plans_run != self.gauges.plans_run.load(Relaxed);
        if is_old && matches!(*target.recipe(), Some(Recipe { action: Action::Apply(Op::Where), .. })) {
            blocking(|| self.store_early(&[target], Reason::Assigned));
        }
    }

    /// A value as one that can be stored by itself, in case it overlaps its update, and that takes no more than it must.
    fn storable(&self, value: Source, base: &Arc<Node>, region: &Layout) -> Source {
        match &value {
            Source::Array(view)
                if Arc::ptr_eq(&view.node, base)
                    || view.node.is_formula() && view.node.layout.size() > region.size() =>
            {
                let (dtype, layout) = (view.node.dtype, Layout::contiguous(&view.layout().shape));
                Source::Array(View { node: self.record(dtype, layout, Recipe::new(Action::Copy, [value])), view: None })
            }
            _ => value,
        }
    }

    /// Stores the held values that read a node, if they are small, so that it can be written in place.
    pub fn store_readers_of(&self, node: &Arc<Node>) {
        // Finding them takes a search, which is worth it if it costs less than a copy.
        if self.watched.len() * limits::BYTES_PER_NODE > node.bytes().max(limits::MIN_WATCHED_BYTES) {
            return;
        }
        blocking(|| {
            let readers = self.pinned().readers_of(node);
            if readers.iter().map(|reader| reader.bytes()).sum::<usize>() <= node.bytes() / SMALL_FRACTION {
                self.store_early(&readers.iter().collect::<Vec<_>>(), Reason::Overwritten);
            }
        });
    }
}

/// The regions and recipe of a pending update that a further assignment can join, and its value, which now reads the
/// base in place of that update. Otherwise it gives the value back.
fn joined_to(target: &Arc<Node>, region: &Layout, mut value: Source) -> Result<(Vec<Layout>, Recipe, Source), Source> {
    let regions = match &*target.recipe() {
        Some(Recipe { action: Action::Update(regions), .. }) => regions.clone(),
        _ => return Err(value),
    };
    let is_apart = |layout: &Layout| regions[1..].iter().all(|written| !overlap(written, layout));
    let all = || regions[1..].iter().chain([region]);
    let fits = regions.len() <= limits::MAX_PIECES
        && is_apart(region)
        && limits::fills_enough(
            all().map(Layout::size).sum(),
            Domain::around(all()).extents.iter().fold(1, |size, &extent| size.saturating_mul(extent)),
        );
    let Some(recipe) = fits.then(|| target.recipe().clone()).flatten() else { return Err(value) };
    let base = &recipe.arrays().next().expect("an update has a base").node;
    // The values so far would have to be stored first if they read what is now written.
    let stays_short = |source| {
        short_formula(source, base)
            .is_some_and(|formula| reads_of(base, &formula).iter().all(|read| !overlap(read, region)))
    };
    let joins = recipe.sources[1..].iter().all(stays_short);
    let Some(formula) = joins.then(|| short_formula(&value, target)).flatten() else { return Err(value) };

    let is_target = |view: &View| Arc::ptr_eq(&view.node, target);
    let mut reads = reads_of(target, &formula);
    if let Source::Array(view) = &value
        && is_target(view)
    {
        // Both the value and the array that it came from hold it.
        reads.extend([view.layout().clone(), view.layout().clone()]);
    }
    // Another holder would need the update as it is now, and so keep the base alive.
    if !reads.iter().all(is_apart) || Arc::strong_count(target) > 1 + reads.len() {
        return Err(value);
    }
    // The elements that they read are the same in the base.
    let redirect = |source: &mut Source| {
        if let Source::Array(view) = source
            && is_target(view)
        {
            *view = View { view: Some(Arc::new(view.layout().clone())), node: base.clone() };
        }
    };
    redirect(&mut value);
    for node in &formula {
        node.recipe().iter_mut().flat_map(|recipe| &mut recipe.sources).for_each(redirect);
    }
    Ok((regions.to_vec(), recipe, value))
}

/// The positions that each operand in a formula reads from a node.
fn reads_of(node: &Arc<Node>, formula: &[Arc<Node>]) -> Vec<Layout> {
    let mut reads = Vec::new();
    for user in formula {
        let recipe = user.recipe();
        let views = recipe.iter().flat_map(Recipe::arrays).filter(|view| Arc::ptr_eq(&view.node, node));
        reads.extend(views.map(|view| view.layout().clone()));
    }
    reads
}

/// The pending nodes of a value down to `end`, if they are few and element-wise.
fn short_formula(value: &Source, end: &Arc<Node>) -> Option<Vec<Arc<Node>>> {
    let mut nodes: Vec<Arc<Node>> = Vec::new();
    let add = |nodes: &mut Vec<Arc<Node>>, source: &Source| {
        if let Source::Array(View { node, .. }) = source
            && node.is_pending()
            && !nodes.iter().chain([end]).any(|seen| Arc::ptr_eq(seen, node))
        {
            nodes.push(node.clone());
        }
    };
    add(&mut nodes, value);
    let mut next = 0;
    while let Some(node) = nodes.get(next).cloned() {
        match &*node.recipe() {
            _ if nodes.len() > limits::MAX_SHARING_LENGTH => return None,
            Some(Recipe { action: Action::Apply(_) | Action::Copy | Action::Iota, sources }) => {
                sources.iter().for_each(|source| add(&mut nodes, source));
            }
            Some(_) => return None,
            None => {}
        }
        next += 1;
    }
    Some(nodes)
}
