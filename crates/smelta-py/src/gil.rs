//! Letting other Python threads run while this one waits or computes.

use std::cell::{Cell, Ref, RefCell};

use pyo3::Python;
use smelta::{Array, internal};

thread_local! {
    /// Whether this thread is within [`released`]. The stable ABI has no way to ask.
    static IS_RELEASED: Cell<bool> = const { Cell::new(false) };
}

struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        IS_RELEASED.set(self.0);
    }
}

/// Takes the GIL back within [`released`], for Python code that may itself use arrays.
pub fn attached<T>(work: impl FnOnce(Python) -> T) -> T {
    let _restore = Restore(IS_RELEASED.replace(false));
    Python::attach(work)
}

/// Runs `work` without the GIL. Use it in place of `Python::detach`, so that [`release_if_held`] knows.
pub fn released<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        let _visit = crate::fork::Visit::begin();
        let _restore = Restore(IS_RELEASED.replace(true));
        work()
    })
}

/// The same, unless the work is so quick that letting go of the GIL would take about as long.
#[inline]
pub fn released_unless<T: Send>(py: Python, is_quick: bool, work: impl FnOnce() -> T + Send) -> T {
    if is_quick { work() } else { released(py, work) }
}

/// The same, unless all that the work reads is small and stored on the CPU.
#[inline]
pub fn released_for<const N: usize, T: Send>(py: Python, inputs: [&Array; N], work: impl FnOnce() -> T + Send) -> T {
    released_unless(py, inputs.into_iter().all(internal::is_quick_to_read), work)
}

/// Runs the kernels of an operation that has to cut the graph. It never takes the GIL just to release it.
pub fn release_if_held(work: &mut (dyn FnMut() + Send)) {
    // SAFETY: this may be called from any thread, with or without the GIL.
    let is_python_thread = !unsafe { pyo3::ffi::PyGILState_GetThisThreadState() }.is_null();
    if IS_RELEASED.get() || !is_python_thread || Python::try_attach(|py| released(py, &mut *work)).is_none() {
        work();
    }
}

/// A value that the GIL guards, which is much quicker than a lock.
pub struct GilCell<T>(RefCell<T>);

// SAFETY: the module asks for the GIL, and each access shows that it is held. A borrow isn't `Send`, so code that runs
// without the GIL can't take it along.
unsafe impl<T: Send + Sync> Sync for GilCell<T> {}

impl<T> GilCell<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    #[inline]
    pub fn borrow<'a>(&'a self, _: Python<'a>) -> Ref<'a, T> {
        self.0.borrow()
    }

    /// Says whether it did. It doesn't while another thread, which has let go of the GIL, is using the value.
    #[must_use]
    pub fn set(&self, _: Python, value: T) -> bool {
        self.0.try_borrow_mut().map(|mut old| std::mem::replace(&mut *old, value)).is_ok()
    }
}
