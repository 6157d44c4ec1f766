//! Tables of roots of unity, which are made on the host in double precision and kept on the device.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smelta_core::{Backend, Buffer, DType, Result};

use super::factors::stages;
use crate::Gpu;

/// The cache starts afresh when it has this many tables, or they take this share of the device's memory.
const MAX_TABLES: usize = 256;
const MEMORY_SHARE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Table {
    /// The twiddles of each stage of a pass of this length.
    Twiddles(usize),
    /// The first `2^root_bits` roots of this order, and then every `2^root_bits`th.
    Roots(usize),
    /// The first half of the roots of this order.
    Folding(usize),
    /// Bluestein's `exp(−πi k² / n)`.
    Chirp(usize),
    /// Its conjugate, wrapped around the padded length.
    Filter(usize),
    /// The transform of that, over the padded length.
    Spectrum(usize),
}

#[derive(Default)]
pub(crate) struct Tables(Mutex<FxHashMap<(Table, DType), Arc<Buffer>>>);

/// `exp(−2πi k / n)`. The angle is reduced in whole numbers, so the quarter turns are exact and the rest are rounded twice.
pub(super) fn root(k: usize, n: usize) -> [f64; 2] {
    let quarters = (8 * k + n) / (2 * n);
    let rest = (4 * k) as i128 - (quarters * n) as i128;
    let (sine, cosine) = (std::f64::consts::FRAC_PI_2 * (rest as f64 / n as f64)).sin_cos();
    [[cosine, -sine], [-sine, -cosine], [-cosine, sine], [sine, cosine]][quarters % 4]
}

pub(super) fn root_bits(order: usize) -> usize {
    order.ilog2().div_ceil(2) as usize
}

/// The length of Bluestein's convolution.
pub(super) fn padded(length: usize) -> usize {
    (2 * length - 1).next_power_of_two()
}

impl Table {
    fn values(self) -> Vec<[f64; 2]> {
        let chirp = |k: usize, n: usize| root(((k as u128).pow(2) % (2 * n as u128)) as usize, 2 * n);
        match self {
            Self::Twiddles(length) => stages(length)
                .flat_map(|(radix, span)| {
                    (span..radix * span).map(move |at| root(at / span * (at % span), radix * span))
                })
                .collect(),
            Self::Roots(order) => {
                let low = 1 << root_bits(order);
                (0..low).chain((0..order).step_by(low)).map(|k| root(k, order)).collect()
            }
            Self::Folding(order) => (0..=order / 2).map(|k| root(k, order)).collect(),
            Self::Chirp(length) => (0..length).map(|k| chirp(k, length)).collect(),
            Self::Filter(length) => {
                let distances = (0..padded(length)).map(|k| k.min(padded(length) - k));
                distances
                    .map(|k| if k < length { chirp(k, length) } else { [0.0; 2] })
                    .map(|[re, im]| [re, -im])
                    .collect()
            }
            Self::Spectrum(_) => unreachable!("the device makes it"),
        }
    }
}

impl Gpu {
    pub(super) fn table(&self, table: Table, dtype: DType) -> Result<Arc<Buffer>> {
        let tables = || self.tables().0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(buffer) = tables().get(&(table, dtype)) {
            return Ok(buffer.clone());
        }
        let buffer = Arc::new(match table {
            Table::Spectrum(length) => {
                self.spectrum(&self.upload_table(Table::Filter(length), dtype)?, padded(length), dtype)?
            }
            _ => self.upload_table(table, dtype)?,
        });
        let (mut tables, most_bytes) = (tables(), self.pool().limit() / MEMORY_SHARE);
        if tables.len() >= MAX_TABLES || tables.values().map(|buffer| buffer.capacity()).sum::<usize>() > most_bytes {
            tables.clear();
        }
        tables.insert((table, dtype), buffer.clone());
        Ok(buffer)
    }

    fn upload_table(&self, table: Table, dtype: DType) -> Result<Buffer> {
        let parts = table.values().into_flattened();
        let mut buffer = self.pool().allocate(parts.len() * dtype.real().size())?;
        match dtype.is_double() {
            true => self.write(&mut buffer, bytemuck::cast_slice(&parts))?,
            false => self
                .write(&mut buffer, bytemuck::cast_slice(&parts.iter().map(|&part| part as f32).collect::<Vec<_>>()))?,
        }
        Ok(buffer)
    }
}
