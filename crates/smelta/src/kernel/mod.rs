//! Your own kernels, in one source for CUDA and OpenCL. `docs/kernels.md` describes the dialect.

#[macro_use]
mod examples;

mod argument;
mod primitive;

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use smelta_core::{DType, Result, bail};
use smelta_gpu::custom::{Parameter, Spec, type_name};
/// The argument of [`Primitive::algorithm`].
///
/// ```
/// # use smelta::{DType, kernel::{Algorithm, Primitive}};
/// # let Some(device) = smelta::Device::all().into_iter().nth(1) else { return Ok(()) };
/// let sort = Primitive::sort(DType::Int32); // with so few keys, merging is quicker
/// assert_eq!(sort.scratch(32, &device)?.algorithm, Some(Algorithm::Merge));
/// # Ok::<(), smelta::Error>(())
/// ```
pub use smelta_gpu::group::Algorithm;

pub use self::argument::Argument;
pub use self::primitive::{Fold, Primitive, Scope, Scratch};
use crate::Device;

const DEFAULT_GROUP_SIZE: usize = 256;

/// A kernel's source, with all that decides how it is built.
///
/// It is built for a device when first needed, and cached like Smelta's own. For a variant, clone it and change a define.
///
/// ```
/// use smelta::{Array, DType, Device, Kernel};
///
/// let source = "KERNEL void scale(GLOBAL T* x, u64 n, T factor) { if (GLOBAL_ID < n) x[GLOBAL_ID] *= factor; }";
/// let scale = Kernel::new(source, "scale").define_type("T", DType::Float32).group_size(64);
///
/// let device = Device::default();
/// let mut x = Array::arange(0, 3, 1, DType::Float32, &device)?;
/// if device != Device::cpu() {
///     // SAFETY: the kernel reaches `n` elements, and `x` has as many.
///     unsafe { scale.launch(1, [(&mut x).into(), 3.into(), 2.0.into()])? };
///     assert_eq!(x.to_vec::<f32>()?, [0.0, 2.0, 4.0]);
/// }
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel {
    spec: Arc<Spec>,
    parameters: OnceLock<Result<Vec<Parameter>>>,
}

impl Kernel {
    /// The kernel that `source` declares as `KERNEL void name(…)`, in groups of 256.
    ///
    /// ```
    #[doc = scale_kernel!()]
    /// // SAFETY: the kernel reaches `n` elements, and `x` has as many.
    /// unsafe { scale.launch(1, [(&mut x).into(), 3.into(), 2.into()])? };
    /// assert_eq!(x.to_vec::<f32>()?, [2.0, 4.0, 6.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn new(source: &str, name: &str) -> Self {
        let (source, entry, defines, primitives) = (source.into(), name.into(), Vec::new(), Vec::new());
        let spec = Spec { source, entry, group_size: DEFAULT_GROUP_SIZE, defines, primitives };
        Self { spec: Arc::new(spec), parameters: OnceLock::new() }
    }

    /// Sets the number of work-items in a group, which the source sees as the constant `GROUP_SIZE`.
    ///
    /// ```no_run
    /// # use smelta::{Array, DType, Kernel};
    #[doc = with_compiler!()]
    /// let source = "KERNEL void number(GLOBAL int* x) { x[GLOBAL_ID] = LOCAL_ID; }";
    /// let mut x = Array::zeros([6], DType::Int32, &device)?;
    /// // SAFETY: two groups of three write six elements.
    /// unsafe { Kernel::new(source, "number").group_size(3).launch(2, [(&mut x).into()])? };
    /// assert_eq!(x.to_vec::<i32>()?, [0, 1, 2, 0, 1, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn group_size(self, size: usize) -> Self {
        self.changed(|spec| spec.group_size = size)
    }

    /// Defines a macro as one line of text, in place of any earlier one of that name.
    ///
    /// ```no_run
    /// # use smelta::{Array, DType, Kernel};
    #[doc = with_compiler!()]
    /// let source = "KERNEL void fill(GLOBAL T* x) { x[0] = VALUE; }";
    /// let fill = Kernel::new(source, "fill").group_size(1).define_type("T", DType::Int16).define("VALUE", "6 * 7");
    /// let mut x = Array::zeros([1], DType::Int16, &device)?;
    /// // SAFETY: it writes the one element.
    /// unsafe { fill.launch(1, [(&mut x).into()])? };
    /// assert_eq!(x.item::<i16>()?, 42);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn define(self, name: &str, text: impl Display) -> Self {
        self.changed(|spec| set(&mut spec.defines, name, text.to_string()))
    }

    /// Defines a macro as the dialect's name for a type. The kernel's parameters may use it.
    ///
    /// ```no_run
    /// # use smelta::{Array, DType, Kernel};
    #[doc = with_compiler!()]
    /// let source = "KERNEL void fill(GLOBAL T* x) { x[0] = VALUE; }";
    /// let fill = Kernel::new(source, "fill").group_size(1).define_type("T", DType::Int16).define("VALUE", "6 * 7");
    /// let mut x = Array::zeros([1], DType::Int16, &device)?;
    /// // SAFETY: it writes the one element.
    /// unsafe { fill.launch(1, [(&mut x).into()])? };
    /// assert_eq!(x.item::<i16>()?, 42);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn define_type(self, name: &str, dtype: DType) -> Self {
        self.define(name, type_name(dtype))
    }

    /// Lets the source call a group primitive as the function `name`, in place of any earlier one of that name.
    ///
    /// ```
    /// # use smelta::{DType, kernel::{Fold, Primitive}};
    /// let source = "KERNEL void demo(GLOBAL int* x) {
    ///     LOCAL_SCRATCH(scratch, f_LOCAL_BYTES);
    ///     x[LOCAL_ID] = f(x[LOCAL_ID], scratch);
    /// }";
    /// let primitive = Primitive::reduce(Fold::Sum, DType::Int32);
    #[doc = on_eight!(8)]
    /// assert_eq!(result, [31; 8]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn uses(self, name: &str, primitive: Primitive) -> Self {
        self.changed(|spec| set(&mut spec.primitives, name, primitive.0))
    }

    /// Builds kernels for a device now, side by side, so that no launch has to.
    ///
    /// ```
    #[doc = scale_kernel!()]
    /// Kernel::build_all([&scale], &device)?;
    /// let built = device.stats().compiles;
    /// // SAFETY: the kernel reaches `n` elements, and `x` has as many.
    /// unsafe { scale.launch(1, [(&mut x).into(), 3.into(), 2.into()])? };
    /// assert_eq!(device.stats().compiles, built);
    /// # device.synchronize()?;
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn build_all(kernels: impl IntoIterator<Item = impl Borrow<Self>>, device: &Device) -> Result<()> {
        let specs: Vec<_> = kernels.into_iter().map(|kernel| kernel.borrow().spec.clone()).collect();
        device.gpu()?.build_custom(&specs)
    }

    /// Queues `groups` groups on the device of the arrays among `arguments`, and doesn't wait.
    ///
    /// The arguments are checked against the kernel's parameters. The kernel sees each array's elements in row-major
    /// order. It needs `&mut` for a pointer that isn't `const`, and writing there changes no other array.
    ///
    /// # Safety
    /// The kernel stays within its arrays, writes nothing through a `const` pointer, and writes only 0 or 1 to a bool.
    ///
    /// ```
    #[doc = scale_kernel!()]
    /// let (earlier, groups) = (x.clone(), x.size().div_ceil(256));
    /// // SAFETY: the kernel reaches `n` elements, and `x` has as many.
    /// unsafe { scale.launch(groups, [(&mut x).into(), 3.into(), 10.into()])? };
    /// assert_eq!(x.to_vec::<f32>()?, [10.0, 20.0, 30.0]);
    /// assert_eq!(earlier.to_vec::<f32>()?, [1.0, 2.0, 3.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub unsafe fn launch<'a>(&self, groups: usize, arguments: impl IntoIterator<Item = Argument<'a>>) -> Result<()> {
        let (name, parameters) = (&self.spec.entry, self.parameters()?);
        let arguments: SmallVec<[_; 8]> = arguments.into_iter().collect();
        self.check_count(arguments.len())?;
        let mut devices = arguments.iter().filter_map(Argument::device);
        let Some(device) = devices.next().cloned() else {
            bail!(InvalidArgument, "kernel `{name}`: an argument must be an array, to say on which device it runs");
        };
        if let Some(other) = devices.find(|&other| *other != device) {
            bail!(Device, "kernel `{name}`: the arrays are on {device} and {other}; move one with to_device");
        }
        drop(devices);
        let gpu = device.gpu()?;
        arguments.iter().zip(parameters).try_for_each(|(argument, parameter)| argument.check(name, parameter))?;
        gpu.build_custom(std::slice::from_ref(&self.spec))?;

        let bound = arguments.into_iter().zip(parameters).map(|(argument, parameter)| argument.bind(parameter));
        let bound: SmallVec<[_; 8]> = bound.collect::<Result<_>>()?;
        let bytes: SmallVec<[_; 8]> = bound.iter().map(argument::Bound::bytes).collect();
        // SAFETY: each argument has its parameter's type, and nothing else holds an array that is written.
        // The caller vouches for the kernel.
        unsafe { gpu.launch_custom(&self.spec, groups, &bytes) }
    }

    pub(crate) fn parameters(&self) -> Result<&[Parameter]> {
        self.parameters.get_or_init(|| self.spec.parameters()).as_deref().map_err(Clone::clone)
    }

    pub(crate) fn check_count(&self, given: usize) -> Result<()> {
        let parameters = self.parameters()?;
        if given != parameters.len() {
            let names: Vec<_> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
            let (name, count, names) = (&self.spec.entry, names.len(), names.join(", "));
            bail!(DType, "kernel `{name}` takes {count} arguments ({names}), not {given}");
        }
        Ok(())
    }

    fn changed(mut self, change: impl FnOnce(&mut Spec)) -> Self {
        change(Arc::make_mut(&mut self.spec));
        Self { parameters: OnceLock::new(), ..self }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} in groups of {})", self.spec.entry, self.spec.group_size)
    }
}

/// Keeps the entries in the order of their names, so that the order of the calls doesn't make a new variant.
fn set<T>(entries: &mut Vec<(String, T)>, name: &str, value: T) {
    match entries.binary_search_by(|(known, _)| known.as_str().cmp(name)) {
        Ok(at) => entries[at].1 = value,
        Err(at) => entries.insert(at, (name.into(), value)),
    }
}
