//! The trainer's kernels, and the calls that every part of it makes on a device.

use std::fmt::Write;

use bytemuck::Pod;
use smelta_core::{Backend, Buffer, Result};
use smelta_gpu::Gpu;
use smelta_gpu::guest::{Built, Source};

use crate::data::layout::Layout;

/// A kernel's source in the making. Its defines choose the variant.
pub(super) struct Draft {
    entry: &'static str,
    group_size: usize,
    defines: String,
    libraries: String,
    text: &'static str,
}

/// The [`Draft`] of the kernel with that name, which lies beside this file.
macro_rules! draft {
    ($entry:literal, $group_size:expr) => {
        $crate::gpu::kernels::Draft::new($entry, $group_size, include_str!(concat!($entry, ".cl")))
    };
}
pub(super) use draft;

impl Draft {
    pub fn new(entry: &'static str, group_size: usize, text: &'static str) -> Self {
        let libraries = [include_str!("types.cl"), include_str!("common.cl")].concat();
        Self { entry, group_size, defines: String::new(), libraries, text }
    }

    pub fn define(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        _ = writeln!(self.defines, "#define {name} {value}");
        self
    }

    pub fn flag(self, name: &str, is_set: bool) -> Self {
        self.define(name, u8::from(is_set))
    }

    /// With the means to read rows of that layout.
    pub fn reading(mut self, layout: &Layout) -> Self {
        self.libraries += include_str!("rows.cl");
        let cell = format!("u{}", 8 * layout.cell_size);
        self.define("Cell", cell)
            .define("CELL_SIZE", layout.cell_size)
            .define("WIDTH", layout.width)
            .flag("IS_PLAIN", layout.is_plain())
    }

    /// With the means to score splits.
    pub fn scoring(mut self, is_plain: bool) -> Self {
        self.libraries += include_str!("gain.cl");
        self.flag("IS_PLAIN", is_plain)
    }

    pub fn source(self) -> Source {
        Source { entry: self.entry, group_size: self.group_size, text: self.defines + &self.libraries + self.text }
    }
}

/// A device, and the kernels that one job needs there.
pub(super) struct Kernels {
    pub gpu: &'static Gpu,
    built: Vec<(&'static str, Built)>,
}

impl Kernels {
    /// Builds them side by side. Each is then known by the name that it comes with.
    pub fn new(gpu: &'static Gpu, drafts: Vec<(&'static str, Draft)>) -> Result<Self> {
        let (names, sources): (Vec<_>, _) = drafts.into_iter().map(|(name, draft)| (name, draft.source())).unzip();
        Ok(Self { gpu, built: names.into_iter().zip(gpu.build_guests(sources)?).collect() })
    }

    fn get(&self, name: &str) -> &Built {
        &self.built.iter().find(|(known, _)| *known == name).expect("it was built for this job").1
    }

    pub fn group_size(&self, name: &str) -> usize {
        self.get(name).group_size
    }

    /// `fields` are those of the kernel's `Parameters`, in words of 64 bits.
    ///
    /// # Safety
    /// They and the buffers match its signature, and it stays within the buffers.
    pub unsafe fn launch(&self, name: &str, groups: usize, buffers: &[&Buffer], fields: &[u64]) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.gpu.launch_guest(self.get(name), groups, buffers, bytemuck::cast_slice(fields)) }
    }

    /// The same, with at least `items` work-items.
    ///
    /// # Safety
    /// The same.
    pub unsafe fn launch_over(&self, name: &str, items: usize, buffers: &[&Buffer], fields: &[u64]) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launch(name, items.div_ceil(self.group_size(name)), buffers, fields) }
    }
}

/// The fields of a kernel's `Parameters`, from integers and flags.
macro_rules! fields {
    ($($field:expr),+ $(,)?) => {
        [$($field as u64),+]
    };
}
pub(super) use fields;

/// A struct of 64 bits, as a field.
pub(super) fn word(value: impl Pod) -> u64 {
    bytemuck::cast(value)
}

pub(super) fn upload<T: Pod>(gpu: &Gpu, items: &[T]) -> Result<Buffer> {
    let mut buffer = gpu.pool().allocate(size_of_val(items))?;
    gpu.write(&mut buffer, bytemuck::cast_slice(items))?;
    Ok(buffer)
}

pub(super) fn download<T: Pod>(gpu: &Gpu, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
    let mut items = bytemuck::zeroed_vec(count);
    gpu.read(buffer, 0, bytemuck::cast_slice_mut(&mut items))?;
    Ok(items)
}
