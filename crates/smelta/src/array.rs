//! The array type, and starting its pending work.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use smelta_core::{Api, DType, Layout, Result, ShapeText, fork};

use crate::Device;
use crate::graph::{Action, Node, Recipe, Source, View};
use crate::runtime::Runtime;
use crate::schedule::Reason;

/// An n-dimensional array on a [`Device`], whose type and rank are known at run time.
///
/// It is a value: cloning and slicing are cheap, and writing to one array changes no other.
///
/// Operators and element-wise methods panic on a programming mistake, such as shapes that don't
/// broadcast. Each has a twin whose name starts with `try_` and which returns the error.
///
/// ```
/// # use smelta::{Array, Device, s};
/// let x = Array::from_slice(&[1.0f32, 2.0, 3.0], [3], &Device::cpu())?;
/// let mut y = x.clone();
/// y += &x * 10.0;
/// assert_eq!(y.to_vec::<f32>()?, [11.0, 22.0, 33.0]);
/// assert_eq!(x.to_vec::<f32>()?, [1.0, 2.0, 3.0]);
/// assert!(x.try_add(x.slice(s![..2])?).is_err());
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone)]
pub struct Array {
    pub(crate) node: Arc<Node>,
    /// Its elements' positions in the node, unless it is the whole node.
    pub(crate) view: Option<Arc<Layout>>,
    runtime: &'static Runtime,
}

impl Array {
    /// The length of each axis.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.shape(), [2, 3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout().shape
    }

    /// The number of axes.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3], DType::Float32, &Device::cpu())?;
    /// assert_eq!((x.ndim(), x.sum(..)?.ndim()), (2, 0));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[inline]
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.size(), 6);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[inline]
    pub fn size(&self) -> usize {
        self.layout().size()
    }

    /// The type of the elements.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3], DType::Float32, &Device::cpu())?;
    /// assert_eq!((x.dtype(), x.less(1).dtype()), (DType::Float32, DType::Bool));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[inline]
    pub fn dtype(&self) -> DType {
        self.node.dtype
    }

    /// Where it lives.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.exp().device(), &Device::cpu());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[inline]
    pub fn device(&self) -> &Device {
        &self.runtime.device
    }

    /// Starts its pending work, and doesn't wait. [`eval`] does that for several arrays at once.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::linspace(0, 1, 100_000, DType::Float32, &Device::cpu())?.exp();
    /// let before = x.device().stats().launches;
    /// x.eval()?;
    /// assert!(x.device().stats().launches > before);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn eval(&self) -> Result<()> {
        if self.node.buffer.get().is_some() && self.is_on_host() && fork::check(Api::Cpu).is_ok() {
            return Ok(());
        }
        eval([self])
    }

    #[inline]
    pub(crate) fn layout(&self) -> &Layout {
        self.view.as_deref().unwrap_or(&self.node.layout)
    }

    /// Whether its elements are consecutive in its node.
    #[inline]
    pub(crate) fn is_in_order(&self) -> bool {
        self.view.as_ref().is_none_or(|view| view.is_contiguous())
    }

    #[inline]
    pub(crate) fn runtime(&self) -> &'static Runtime {
        self.runtime
    }

    #[inline]
    pub(crate) fn new(runtime: &'static Runtime, View { node, view }: View) -> Self {
        Self { node, view, runtime }
    }

    #[inline]
    pub(crate) fn whole(runtime: &'static Runtime, node: Arc<Node>) -> Self {
        Self { node, view: None, runtime }
    }

    /// The elements at some positions of its node.
    #[inline]
    pub(crate) fn at(&self, positions: Layout) -> Self {
        Self { node: self.node.clone(), view: Some(Arc::new(positions)), runtime: self.runtime }
    }

    pub(crate) fn pending(runtime: &'static Runtime, dtype: DType, shape: &[usize], recipe: Recipe) -> Self {
        Self::whole(runtime, runtime.scheduler.record(dtype, Layout::contiguous(shape), recipe))
    }

    /// The same elements in a row-major node of their own.
    pub(crate) fn copied(&self) -> Self {
        Self::pending(self.runtime, self.dtype(), self.shape(), Recipe::new(Action::Copy, [self.into()]))
    }
}

impl From<Array> for Source {
    #[inline]
    fn from(Array { node, view, .. }: Array) -> Self {
        Self::Array(View { node, view })
    }
}

impl From<&Array> for Source {
    #[inline]
    fn from(array: &Array) -> Self {
        array.clone().into()
    }
}

/// Starts the pending work of several arrays, which share kernels where they can. It doesn't wait.
///
/// ```
/// use smelta::{Array, DType, Device};
///
/// let x = Array::arange(0, 100, 1, DType::Float32, &Device::default())?;
/// let (least, greatest) = (x.min(..)?, x.max(..)?);
/// smelta::eval([&least, &greatest])?; // one pass
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn eval(arrays: impl IntoIterator<Item = impl Borrow<Array>>) -> Result<()> {
    let arrays: SmallVec<[_; 4]> = arrays.into_iter().collect();
    if let [only] = &arrays[..]
        && let Array { node, runtime, .. } = only.borrow()
        && runtime.scheduler.try_store(node)
    {
        runtime.backend.flush();
        return Ok(());
    }
    by_device(&arrays).iter().try_for_each(|(runtime, nodes)| {
        let pending = nodes.iter().filter(|node| node.is_pending());
        runtime.make_room(pending.map(|node| node.bytes()).fold(0, usize::saturating_add));
        runtime.scheduler.store(nodes, Reason::Requested).map(|()| runtime.backend.flush())
    })
}

/// Describes the kernels that [`eval`] would run, the bytes that they would move, and why each cut
/// between them is made. The text is for people, and may change.
///
/// ```
/// # use smelta::{Array, DType, Device};
/// let x = Array::linspace(0, 1, 100_000, DType::Float32, &Device::cpu())?;
/// let plan = smelta::explain([x.exp().sum(..)?]);
/// assert!(plan.contains("1 kernel"), "{plan}");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn explain(arrays: impl IntoIterator<Item = impl Borrow<Array>>) -> String {
    let arrays: Vec<_> = arrays.into_iter().collect();
    let mut text = String::new();
    for (runtime, nodes) in by_device(&arrays) {
        runtime.scheduler.explain(&nodes, &mut text).expect("writing to a string succeeds");
    }
    text
}

type Group<'a> = (&'static Runtime, SmallVec<[&'a Arc<Node>; 4]>);

fn by_device(arrays: &[impl Borrow<Array>]) -> SmallVec<[Group<'_>; 1]> {
    let mut groups = SmallVec::<[Group; 1]>::new();
    for Array { node, runtime, .. } in arrays.iter().map(Borrow::borrow) {
        match groups.iter_mut().find(|(other, _)| std::ptr::eq(*other, *runtime)) {
            Some((_, nodes)) => nodes.push(node),
            None => groups.push((runtime, smallvec::smallvec![node])),
        }
    }
    groups
}

/// Shows the type, shape and device, and computes nothing.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({} {} on {})", self.dtype(), ShapeText(self.shape()), self.device())
    }
}
