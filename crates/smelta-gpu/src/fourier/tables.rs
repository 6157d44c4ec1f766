//! Tables of roots of unity, which are made on the host in double precision and kept on the device.

use std::sync::Arc;

use smelta_core::{Backend, Buffer, Cache, DType, Result};

use super::factors::stages;
use crate::Gpu;

/// The points that the host makes and sends at a time, so that a long table takes little of its memory.
const PIECE: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Table {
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

pub(crate) type Tables = Cache<(Table, DType), Buffer>;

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
    /// How many values it has, and the values.
    fn values(self) -> (usize, Box<dyn Iterator<Item = [f64; 2]>>) {
        let chirp = |k: usize, n: usize| root(((k as u128).pow(2) % (2 * n as u128)) as usize, 2 * n);
        match self {
            Self::Twiddles(length) => {
                let twiddles = |(radix, span): (usize, usize)| {
                    (span..radix * span).map(move |at| root(at / span * (at % span), radix * span))
                };
                // A pass is short.
                let values: Vec<_> = stages(length).flat_map(twiddles).collect();
                (values.len(), Box::new(values.into_iter()))
            }
            Self::Roots(order) => {
                let low = 1 << root_bits(order);
                let values = (0..low).chain((0..order).step_by(low)).map(move |k| root(k, order));
                (low + order.div_ceil(low), Box::new(values))
            }
            Self::Folding(order) => (order / 2 + 1, Box::new((0..=order / 2).map(move |k| root(k, order)))),
            Self::Chirp(length) => (length, Box::new((0..length).map(move |k| chirp(k, length)))),
            Self::Filter(length) => {
                let points = padded(length);
                let distances = (0..points).map(move |k| k.min(points - k));
                let values = distances.map(move |k| if k < length { chirp(k, length) } else { [0.0; 2] });
                (points, Box::new(values.map(|[re, im]| [re, -im])))
            }
            Self::Spectrum(_) => unreachable!("the device makes it"),
        }
    }
}

impl Gpu {
    pub(crate) fn table(&self, table: Table, dtype: DType) -> Result<Arc<Buffer>> {
        self.tables().get_or_make((table, dtype), || {
            let buffer = match table {
                Table::Spectrum(length) => {
                    self.spectrum(&self.upload_table(Table::Filter(length), dtype)?, padded(length), dtype)?
                }
                _ => self.upload_table(table, dtype)?,
            };
            let bytes = buffer.capacity();
            Ok((buffer, bytes))
        })
    }

    fn upload_table(&self, table: Table, dtype: DType) -> Result<Buffer> {
        let (points, mut values) = table.values();
        let (buffer, driver) = (self.pool().allocate(points * dtype.size())?, self.driver()?);
        let mut bytes = Vec::with_capacity(points.min(PIECE) * dtype.size());
        for first in (0..points).step_by(PIECE) {
            bytes.clear();
            for value in values.by_ref().take(PIECE.min(points - first)) {
                match dtype.is_double() {
                    true => bytes.extend_from_slice(bytemuck::bytes_of(&value)),
                    false => bytes.extend_from_slice(bytemuck::bytes_of(&value.map(|part| part as f32))),
                }
            }
            // SAFETY: the buffer has room for all the points.
            self.retrying(|| unsafe { driver.upload(buffer.memory(), first * dtype.size(), &bytes) })?;
        }
        Ok(buffer)
    }
}
