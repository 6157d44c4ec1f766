//! NVRTC, loaded at run time.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use libloading::Library;
use smelta_core::{ErrorKind, Result, bail, error};

use super::search::Search;
use super::toolkit::{Component, versions_for};
use crate::c_string;

/// Compiles CUDA source as a device of that `architecture` (90 for sm_90) would, with no GPU or driver.
///
/// Gives a cubin, or PTX if the architecture is newer than NVRTC. A mistake in the source is
/// `ErrorKind::Build`; the lack of a suitable NVRTC is `ErrorKind::Device`.
pub fn compile_cuda(source: &str, architecture: u32) -> Result<Vec<u8>> {
    let versions = versions_for(architecture, u32::MAX);
    let Some(compiler) = Compiler::find(architecture, versions) else {
        bail!(Device, "no NVRTC was found for sm_{architecture}: pip install {}", package(versions));
    };
    let options = compiler.options();
    compiler.compile(source).map_err(|log| error!(Build, "the source didn't build with options `{options}`:\n{log}"))
}

/// For tests: [`assert_compiles_for_sm`], for the oldest card that has OpenCL 1.2 and an NVRTC, and for an H100.
pub fn assert_compiles_for_cuda(source: &str) {
    assert_compiles_for_sm(source, 35);
    assert_compiles_for_sm(source, 90);
}

/// For tests. Without an NVRTC for the architecture it checks nothing, unless `SMELTA_TEST_NVRTC` says that there has to be one.
pub fn assert_compiles_for_sm(source: &str, architecture: u32) {
    match compile_cuda(source, architecture) {
        Ok(cubin) => assert!(cubin.starts_with(b"\x7fELF")),
        Err(missing) if missing.kind() == ErrorKind::Device && std::env::var_os("SMELTA_TEST_NVRTC").is_none() => {}
        Err(error) => panic!("{error}\n{source}"),
    }
}

/// The pip package with the newest of these versions of NVRTC.
pub(super) fn package(versions: &[u32]) -> String {
    match versions[0] {
        13.. => "nvidia-cuda-nvrtc".into(),
        major => format!("nvidia-cuda-nvrtc-cu{major}"),
    }
}

/// NVRTC, set up for one architecture.
#[derive(Clone)]
pub(super) struct Compiler {
    nvrtc: Arc<Nvrtc>,
    architecture: u32,
    /// Whether NVRTC knows the architecture; if not, the driver finishes the job from PTX.
    native: bool,
    options: String,
}

impl Compiler {
    /// The best NVRTC among those major `versions` that can compile for the architecture.
    pub fn find(architecture: u32, versions: &[u32]) -> Option<Self> {
        let search = Search::new();
        let copies = search.load(Component::Nvrtc, versions);
        let compiler = copies.filter_map(Nvrtc::new).find_map(|nvrtc| Self::new(nvrtc, architecture))?;
        // NVRTC opens its built-ins by bare name when it first compiles. Outside the loader's path, that
        // works only if they are loaded already.
        let (major, minor) = compiler.nvrtc.version;
        search.load(Component::NvrtcBuiltins(minor), &[major]).next();
        Some(compiler)
    }

    fn new(nvrtc: Nvrtc, architecture: u32) -> Option<Self> {
        let target = nvrtc.architectures.iter().copied().filter(|&known| known <= architecture).max()?;
        let native = target == architecture;
        let kind = if native { "sm" } else { "compute" };
        let mut options =
            format!("--gpu-architecture={kind}_{target} --fmad=false --prec-div=true --prec-sqrt=true --ftz=false");
        if nvrtc.version < (12, 0) {
            // Later versions have this default.
            options += " --std=c++17";
        }
        if nvrtc.version >= (12, 4) {
            // Leaves out built-in declarations that take time to parse.
            options += " --minimal";
        }
        if nvrtc.version >= (12, 9) {
            // Smelta has a disk cache of its own.
            options += " --no-cache";
        }
        Some(Self { nvrtc: nvrtc.into(), architecture, native, options })
    }

    pub fn options(&self) -> &str {
        &self.options
    }

    /// Gives a cubin or NUL-terminated PTX. The message of a failure is the compiler's log.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let calls = &self.nvrtc.calls;
        let program = Program::new(calls, &c_string(source, "source")?)?;
        let options = self.options.split(' ').map(|option| c_string(option, "option"));
        program.compile(&options.collect::<Result<Vec<_>>>()?)?;
        program.read(if self.native { calls.cubin } else { calls.ptx })
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = self.nvrtc.version;
        write!(f, "NVRTC {major}.{minor}, sm_{}", self.architecture)
    }
}

struct Nvrtc {
    version: (u32, u32),
    architectures: Vec<u32>,
    calls: Calls,
}

impl Nvrtc {
    fn new(library: &'static Library) -> Option<Self> {
        // SAFETY: the library is NVRTC, and stays loaded.
        let calls = unsafe { Calls::resolve(library)? };
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: both calls only fill in the integers.
        if unsafe { (calls.version)(&mut major, &mut minor) != 0 || (calls.architecture_count)(&mut count) != 0 } {
            return None;
        }
        let mut architectures = vec![0; count as usize];
        // SAFETY: there is room for as many as it has counted.
        if unsafe { (calls.architectures)(architectures.as_mut_ptr()) } != 0 {
            return None;
        }
        Some(Self { version: (major, minor), architectures, calls })
    }
}

type Handle = *mut c_void;
type Texts = *const *const c_char;

/// The pair of calls that gives the size of one of a program's outputs, and then its bytes.
type Output = (unsafe extern "C" fn(Handle, *mut usize) -> c_int, unsafe extern "C" fn(Handle, *mut u8) -> c_int);

/// The part of `nvrtc.h` that is used. Its `int`s are never negative where they are `u32` here.
struct Calls {
    version: unsafe extern "C" fn(*mut u32, *mut u32) -> c_int,
    architecture_count: unsafe extern "C" fn(*mut u32) -> c_int,
    architectures: unsafe extern "C" fn(*mut u32) -> c_int,
    error_name: unsafe extern "C" fn(c_int) -> *const c_char,
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Texts, Texts) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Texts) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: Output,
    cubin: Output,
    ptx: Output,
}

impl Calls {
    /// # Safety
    /// `library` is NVRTC, and outlives the result.
    unsafe fn resolve(library: &Library) -> Option<Self> {
        macro_rules! symbol {
            ($name:literal) => {
                *library.get($name).ok()?
            };
        }
        // SAFETY: each field's type is the signature in NVRTC's header.
        Some(unsafe {
            Self {
                version: symbol!("nvrtcVersion"),
                architecture_count: symbol!("nvrtcGetNumSupportedArchs"),
                architectures: symbol!("nvrtcGetSupportedArchs"),
                error_name: symbol!("nvrtcGetErrorString"),
                create: symbol!("nvrtcCreateProgram"),
                compile: symbol!("nvrtcCompileProgram"),
                destroy: symbol!("nvrtcDestroyProgram"),
                log: (symbol!("nvrtcGetProgramLogSize"), symbol!("nvrtcGetProgramLog")),
                cubin: (symbol!("nvrtcGetCUBINSize"), symbol!("nvrtcGetCUBIN")),
                ptx: (symbol!("nvrtcGetPTXSize"), symbol!("nvrtcGetPTX")),
            }
        })
    }

    fn check(&self, code: c_int) -> Result<()> {
        if code != 0 {
            // SAFETY: NVRTC has a static string for every code, even an unknown one.
            bail!(Build, "{}", unsafe { CStr::from_ptr((self.error_name)(code)) }.to_string_lossy());
        }
        Ok(())
    }
}

struct Program<'a> {
    calls: &'a Calls,
    handle: Handle,
}

impl<'a> Program<'a> {
    fn new(calls: &'a Calls, source: &CStr) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: NVRTC copies both strings, and there are no headers.
        let code = unsafe { (calls.create)(&mut handle, source.as_ptr(), c"kernel.cu".as_ptr(), 0, null(), null()) };
        calls.check(code)?;
        Ok(Self { calls, handle })
    }

    fn compile(&self, options: &[CString]) -> Result<()> {
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is live, and the strings outlive the call.
        let code = unsafe { (self.calls.compile)(self.handle, options.len() as c_int, options.as_ptr()) };
        self.calls.check(code).map_err(|error| {
            let log = self.read(self.calls.log).unwrap_or_default();
            error!(Build, "{}\n{error}", String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']))
        })
    }

    fn read(&self, (size, content): Output) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the program is live.
        self.calls.check(unsafe { size(self.handle, &mut len) })?;
        let mut bytes = vec![0; len];
        // SAFETY: there is room for the size that it has just given.
        self.calls.check(unsafe { content(self.handle, bytes.as_mut_ptr()) })?;
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and isn't used again.
        unsafe { (self.calls.destroy)(&mut self.handle) };
    }
}
