//! Each thread's recent launches, so that a loop's kernels are prepared once.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use smelta_core::{Access, Kernel, Recent, Result};

use super::launch::{Launch, Setting};

/// The instructions of all the kernels that a thread keeps.
const MOST_INSTRUCTIONS: usize = 1 << 14;

struct Known {
    kernel: Kernel,
    setting: Setting,
    launch: Launch,
}

thread_local! {
    /// A kernel that has come only once has no entry but its hash, so that a loop over sizes doesn't pay for copies.
    static KNOWN: RefCell<Recent<u64, Option<Rc<Known>>>> = RefCell::new(Recent::new(MOST_INSTRUCTIONS));
}

/// Calls `work` with a kernel's launch.
pub fn with_launch(kernel: &Kernel, setting: Setting, work: impl FnOnce(&Launch) -> Result<()>) -> Result<()> {
    let mut hasher = FxBuildHasher.build_hasher();
    (form(kernel), &setting).hash(&mut hasher);
    kernel.accesses.iter().for_each(|access| walk(access).hash(&mut hasher));
    let key = hasher.finish();
    // A thread that is ending has nowhere to keep them.
    let seen = KNOWN.try_with(|known| known.borrow_mut().get(&key).cloned()).ok().flatten();
    let remember = |entry, weight| _ = KNOWN.try_with(|known| drop(known.borrow_mut().insert(key, entry, weight)));
    match seen {
        Some(Some(known)) if known.serves(kernel, &setting) => work(&known.launch),
        Some(_) => {
            let known = Rc::new(Known { launch: Launch::new(kernel, &setting)?, kernel: kernel.clone(), setting });
            remember(Some(known.clone()), known.launch.kernels() * (16 + kernel.program.values.len()));
            work(&known.launch)
        }
        None => {
            remember(None, 4);
            work(&Launch::new(kernel, &setting)?)
        }
    }
}

/// What a plan depends on in a kernel, apart from its accesses.
fn form(kernel: &Kernel) -> impl Eq + Hash {
    (&kernel.program, &kernel.extents[..], kernel.row_start)
}

/// All of an access but its offset.
fn walk(Access { buffer, offset: _, strides, inner_stride, guard, table }: &Access) -> impl Eq + Hash {
    (buffer, &strides[..], inner_stride, guard, table)
}

impl Known {
    fn serves(&self, kernel: &Kernel, setting: &Setting) -> bool {
        let own = &self.kernel;
        let has_same_accesses = match self.launch {
            Launch::Whole(_) => own.accesses.iter().map(walk).eq(kernel.accesses.iter().map(walk)),
            // The kernels that were made from it have their own offsets and scalars.
            _ => own.accesses == kernel.accesses && own.scalars == kernel.scalars,
        };
        has_same_accesses && form(own) == form(kernel) && self.setting == *setting
    }
}
