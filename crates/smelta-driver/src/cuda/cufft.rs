//! cuFFT, loaded at run time if it is installed.

use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUstream;
use libloading::Library;
use smelta_core::{Result, Transform, bail};

use super::Context;
use super::search::Search;
use super::toolkit::Component;
use crate::transfer::lock;
use crate::{Fft, Memory, Signal};

type Handle = c_int;

#[derive(Clone, Copy)]
struct Plan {
    handle: Handle,
    workspace_bytes: usize,
}

/// Each plan holds tables outside the pool.
const MAX_PLANS: usize = 8;

// Values from `cufft.h`.
const ALLOCATION_FAILED: c_int = 2;
const FORWARD: c_int = -1;
const INVERSE: c_int = 1;
/// From complex and from real points, each in single and double precision.
const TYPES: [[c_int; 2]; 2] = [[0x29, 0x69], [0x2a, 0x6a]];

pub(super) struct Cufft {
    calls: Calls,
    /// The most recently used is last.
    plans: Mutex<Vec<(Signal, Plan)>>,
    context: Arc<Context>,
}

impl Cufft {
    /// The best cuFFT among those major `versions` of CUDA.
    pub fn open(context: &Arc<Context>, versions: &[u32]) -> Option<Self> {
        let calls = Search::new().load(Component::Cufft, versions).find_map(Calls::resolve)?;
        Some(Self { calls, plans: Mutex::default(), context: Arc::clone(context) })
    }

    /// Gives back the plans' tables, and says whether there was one.
    pub fn forget_plans(&self) -> bool {
        lock(&self.plans).drain(..).map(|(_, plan)| self.destroy(plan)).count() > 0
    }

    fn destroy(&self, plan: Plan) {
        // SAFETY: the plan is ours, and its work is done.
        self.context.release(|| check("cufftDestroy", unsafe { (self.calls.destroy)(plan.handle) }));
    }

    /// Calls `work` with the signal's plan, while the context is current and no other thread uses a plan.
    fn with_plan<T>(&self, signal: Signal, work: impl FnOnce(Plan) -> Result<T>) -> Result<T> {
        let (_current, mut plans) = (self.context.enter()?, lock(&self.plans));
        let plan = match plans.iter().position(|&(planned, _)| planned == signal) {
            Some(nth) => plans.remove(nth).1,
            None => {
                if plans.len() == MAX_PLANS {
                    self.destroy(plans.remove(0).1);
                }
                // SAFETY: the context is current.
                unsafe { self.plan(signal)? }
            }
        };
        plans.push((signal, plan));
        work(plan)
    }

    /// A plan with no workspace of its own, so that the pool can give it one.
    ///
    /// # Safety
    /// The context is current.
    unsafe fn plan(&self, signal: Signal) -> Result<Plan> {
        let kind = TYPES[usize::from(signal.transform == Transform::FromReal)][usize::from(signal.dtype.is_double())];
        let (length, rows, calls) = (signal.length as c_int, signal.rows as c_int, &self.calls);
        let (mut handle, mut workspace_bytes) = (0, 0);
        // SAFETY: the handle and the stream are the current context's.
        let outcome = unsafe {
            check("cufftCreate", (calls.create)(&mut handle))?;
            check("cufftSetAutoAllocation", (calls.set_auto_allocation)(handle, 0))
                .and_then(|()| check("cufftMakePlan1d", (calls.plan)(handle, length, kind, rows, &mut workspace_bytes)))
                .and_then(|()| check("cufftSetStream", (calls.set_stream)(handle, self.context.stream)))
        };
        let plan = Plan { handle, workspace_bytes };
        outcome.map(|()| plan).inspect_err(|_| self.destroy(plan))
    }
}

impl Fft for Cufft {
    fn workspace_bytes(&self, signal: Signal) -> Result<usize> {
        self.with_plan(signal, |plan| Ok(plan.workspace_bytes))
    }

    unsafe fn transform(
        &self,
        signal: Signal,
        source: Memory,
        target: Memory,
        workspace: (Memory, usize),
    ) -> Result<()> {
        let precision = usize::from(signal.dtype.is_double());
        let direction = if signal.transform == Transform::Inverse { INVERSE } else { FORWARD };
        self.with_plan(signal, |Plan { handle, workspace_bytes }| {
            // The plan may have been made again since it was asked.
            if workspace_bytes > workspace.1 {
                bail!(Driver, "cuFFT needs a workspace of {workspace_bytes} bytes, and has {}", workspace.1);
            }
            // SAFETY: the plan is the current context's, and the caller vouches for the rest.
            unsafe {
                check("cufftSetWorkArea", (self.calls.set_work_area)(handle, workspace.0))?;
                match signal.transform {
                    Transform::FromReal => check("cufftExec", self.calls.from_real[precision](handle, source, target)),
                    _ => check("cufftExec", self.calls.complex[precision](handle, source, target, direction)),
                }
            }
        })
    }
}

impl Drop for Cufft {
    fn drop(&mut self) {
        self.forget_plans();
    }
}

fn check(call: &str, status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        ALLOCATION_FAILED => bail!(OutOfMemory, "out of memory in {call}"),
        _ => bail!(Driver, "{call} failed with status {status}"),
    }
}

/// The part of `cufft.h` that is used.
struct Calls {
    create: unsafe extern "C" fn(*mut Handle) -> c_int,
    set_auto_allocation: unsafe extern "C" fn(Handle, c_int) -> c_int,
    plan: unsafe extern "C" fn(Handle, c_int, c_int, c_int, *mut usize) -> c_int,
    set_work_area: unsafe extern "C" fn(Handle, Memory) -> c_int,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
    set_stream: unsafe extern "C" fn(Handle, CUstream) -> c_int,
    complex: [unsafe extern "C" fn(Handle, Memory, Memory, c_int) -> c_int; 2],
    from_real: [unsafe extern "C" fn(Handle, Memory, Memory) -> c_int; 2],
}

impl Calls {
    fn resolve(library: &'static Library) -> Option<Self> {
        // SAFETY: the library is cuFFT, whose calls have these types, and it stays loaded.
        unsafe {
            Some(Self {
                create: *library.get(b"cufftCreate").ok()?,
                set_auto_allocation: *library.get(b"cufftSetAutoAllocation").ok()?,
                plan: *library.get(b"cufftMakePlan1d").ok()?,
                set_work_area: *library.get(b"cufftSetWorkArea").ok()?,
                destroy: *library.get(b"cufftDestroy").ok()?,
                set_stream: *library.get(b"cufftSetStream").ok()?,
                complex: [*library.get(b"cufftExecC2C").ok()?, *library.get(b"cufftExecZ2Z").ok()?],
                from_real: [*library.get(b"cufftExecR2C").ok()?, *library.get(b"cufftExecD2Z").ok()?],
            })
        }
    }
}
