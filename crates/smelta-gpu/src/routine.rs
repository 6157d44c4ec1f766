//! Hand-written kernels. A routine decides its source, and is the key to the built kernel.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smelta_core::{DType, DeviceInfo, Packing, Reduction, Result};

use crate::fused::{ProducerSpec, dot_source, producer_source};
use crate::group::pieces::{self, Element};
use crate::prelude::dialect;
use crate::{custom, fourier, guest, product, tape};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Routine {
    Builtin(Builtin),
    Custom(Arc<custom::Spec>),
    Product(Arc<product::Spec>),
    Guest(Arc<guest::Source>),
    Tape,
}

/// One of the kernels in `primitives`, with its defines.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Builtin {
    file: File,
    pub group_size: usize,
    numbers: Vec<(&'static str, usize)>,
    types: Vec<(&'static str, &'static str)>,
    pieces: Vec<Piece>,
    producer: Option<Arc<ProducerSpec>>,
}

/// The source of a kernel, which its name stands for.
#[derive(Clone, Copy, Eq)]
pub(crate) struct File {
    pub entry: &'static str,
    pub text: &'static str,
}

/// The [`File`] of the kernel with that name, which lies beside the caller's.
macro_rules! kernel_file {
    ($entry:literal) => {
        $crate::routine::File { entry: $entry, text: include_str!(concat!($entry, ".cl")) }
    };
}
pub(crate) use kernel_file;

/// A part of the group library, and the names that it defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    /// `key_order` and `key_element`.
    Keys(Element),
    /// `network`, over the keys' elements.
    Network { items: usize },
    /// `fold_combine` and `fold_scan`.
    Fold(Reduction, DType),
    /// `ranking`.
    Ranking { items: usize, has_votes: bool },
    /// `Walk` and `walk`.
    Walk,
    /// `READ`, and the rest of `input.cl`.
    Input,
    /// Arithmetic on `T`, and `View`.
    Numbers,
    /// `DOT`, and its `TABLES` and `TABLE_PARAMETERS`.
    Dot(Packing, DType),
    /// The `STAGES` of a Fourier transform.
    Stages { length: usize, is_double: bool },
    /// What the kernels of recursive filters share.
    Delays,
}

impl Routine {
    pub fn entry(&self) -> &str {
        match self {
            Self::Builtin(builtin) => builtin.file.entry,
            Self::Custom(spec) => &spec.entry,
            Self::Product(_) => product::ENTRY,
            Self::Guest(source) => source.entry,
            Self::Tape => tape::ENTRY,
        }
    }

    pub fn source(&self, device: &DeviceInfo) -> Result<String> {
        match self {
            Self::Builtin(builtin) => Ok(builtin.source(device)),
            Self::Custom(spec) => spec.source(device),
            Self::Product(spec) => Ok(spec.source(device)),
            Self::Guest(source) => Ok(source.whole(device)),
            Self::Tape => Ok(tape::source(device)),
        }
    }
}

impl Builtin {
    pub fn new(file: File, group_size: usize) -> Self {
        Self { file, group_size, numbers: Vec::new(), types: Vec::new(), pieces: Vec::new(), producer: None }
    }

    pub fn define(mut self, name: &'static str, number: impl Into<usize>) -> Self {
        self.numbers.push((name, number.into()));
        self
    }

    pub fn typedef(mut self, name: &'static str, c_type: &'static str) -> Self {
        self.types.push((name, c_type));
        self
    }

    /// Defines `Index`: 32 bits, unless it must hold `size`.
    pub fn index_up_to(self, size: usize) -> Self {
        self.typedef("Index", if is_wide(size) { "u64" } else { "u32" })
    }

    pub fn uses(mut self, piece: Piece) -> Self {
        self.pieces.push(piece);
        self
    }

    /// Gives it an input with elements of `c_type`, which are stored unless there is a producer.
    pub fn reads(&mut self, c_type: &'static str, producer: Option<ProducerSpec>) {
        self.types.push(("Input", c_type));
        self.pieces.push(Piece::Input);
        self.producer = producer.map(Arc::new);
    }

    fn source(&self, device: &DeviceInfo) -> String {
        let mut text = String::new();
        self.numbers.iter().for_each(|(name, number)| _ = writeln!(text, "#define {name} {number}"));
        text += &dialect(device, self.group_size);
        self.types.iter().for_each(|(name, c_type)| _ = writeln!(text, "typedef {c_type} {name};"));
        for &piece in &self.pieces {
            text += &match piece {
                Piece::Keys(element) => element.source("key"),
                Piece::Network { items } => pieces::network("network", "key_element", items),
                Piece::Fold(op, dtype) => pieces::scan("fold", op, dtype),
                Piece::Ranking { items, has_votes } => pieces::rank("ranking", items, has_votes),
                Piece::Walk => include_str!("primitives/walk.cl").into(),
                Piece::Input => {
                    self.producer.as_deref().map(producer_source).unwrap_or_default()
                        + include_str!("primitives/input.cl")
                }
                Piece::Numbers => include_str!("linear/numbers.cl").into(),
                Piece::Delays => include_str!("signal/delays.cl").into(),
                Piece::Dot(packing, dtype) => dot_source(packing, dtype),
                Piece::Stages { length, is_double } => fourier::stages_source(length, is_double),
            };
        }
        text + self.file.text
    }
}

/// Whether positions up to `size`, and a tile past it, need more than 31 bits.
pub(crate) fn is_wide(size: usize) -> bool {
    size > (1 << 31) - (1 << 20)
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.entry == other.entry
    }
}

impl Hash for File {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entry.hash(state);
    }
}
