//! Timing ordinary array code, for the tuner and the benchmark.

pub mod bench;
mod products;
mod routes;
mod workloads;

use std::time::Instant;

use smelta_core::{Class, DType, Result, ShapeText};

pub(crate) use self::workloads::{Form, Workload};
use crate::random::Generator;
use crate::{Array, Device};

/// Runs are repeated for about this many seconds, so that one wait for the device is a small part of the time.
const SAMPLE_SECONDS: f64 = 2e-3;

/// One form of a workload, at one size.
#[derive(Clone)]
pub(crate) struct Case {
    pub form: Form,
    pub size: usize,
    pub shapes: Vec<Vec<usize>>,
}

impl Case {
    pub fn new(form: &Form, size: usize) -> Self {
        Self { form: form.clone(), size, shapes: (form.shapes)(size) }
    }

    /// The same with odd lengths, which fill no vector or tile. Equal lengths stay equal.
    pub fn awkward(mut self, nudge: fn(usize) -> usize) -> Self {
        self.shapes.iter_mut().flatten().for_each(|length| *length = nudge(*length));
        self
    }

    /// Stored operands, whose elements are drawn by `draw`.
    pub fn operands(&self, mut draw: impl FnMut(usize) -> Result<Array>) -> Result<Vec<Array>> {
        let operand = |shape: &Vec<usize>| Ok(draw(shape.iter().product())?.stored_in_order()?.reshaped(shape));
        self.shapes.iter().map(operand).collect()
    }

    /// Stored operands whose bits vary as much as real data's.
    pub fn random_operands(&self, dtype: DType, device: &Device) -> Result<Vec<Array>> {
        let mut generator = Generator::new(0, device);
        self.operands(|count| random(&mut generator, count, dtype))
    }

    /// Starts its kernels.
    pub fn run(&self, operands: &[Array]) -> Result<Array> {
        let result = (self.form.compute)(operands)?;
        result.eval()?;
        Ok(result)
    }

    pub fn describe(&self) -> String {
        let shapes: Vec<_> = self.shapes.iter().map(|shape| ShapeText(shape).to_string()).collect();
        format!("{} of {}", self.form.name, shapes.join(" and "))
    }
}

/// Integers over their whole range, or floats of both signs.
pub(crate) fn random(generator: &mut Generator, count: usize, dtype: DType) -> Result<Array> {
    match dtype.class() >= Class::Float {
        true => (generator.random([count], dtype.real().promote(DType::Float32))? - 0.5).astype(dtype),
        false => generator.integers::<i64>(.., [count], dtype),
    }
}

/// The seconds that `run` takes on a device, once its kernels are built.
pub(crate) fn sample(device: &Device, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut mean_of = |runs: usize| -> Result<f64> {
        let start = Instant::now();
        (0..runs).try_for_each(|_| run())?;
        device.synchronize()?;
        Ok(start.elapsed().as_secs_f64() / runs as f64)
    };
    device.synchronize()?;
    let once = mean_of(1)?;
    if once >= SAMPLE_SECONDS { Ok(once) } else { mean_of((SAMPLE_SECONDS / once).ceil().min(100.0) as usize) }
}

/// The largest size, from `least` to `most` by doubling, that takes no more than about `seconds`.
/// The time of a size grows by the power `growth`.
pub(crate) fn size_for(
    seconds: f64,
    [least, most]: [usize; 2],
    growth: f64,
    mut time: impl FnMut(usize) -> Result<f64>,
) -> Result<usize> {
    let mut size = least;
    while size < most {
        let doublings = ((seconds / time(size)?).log2() / growth).clamp(0.0, 30.0) as u32;
        if doublings == 0 {
            break;
        }
        size = size.saturating_mul(1 << doublings).min(most);
    }
    Ok(size)
}

/// The most elements, as a power of two, with which `arrays` arrays of `element_size` fit the room left on a device.
pub(crate) fn size_within_memory(device: &Device, arrays: usize, element_size: usize) -> Result<usize> {
    let pool = device.runtime()?.backend.pool();
    let bytes = (pool.limit().saturating_sub(pool.in_use()) / arrays).min(device.info().max_buffer / 2);
    Ok(1 << (bytes / element_size).max(1).ilog2())
}

/// A time to three figures or so, with its unit.
pub fn time_text(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms")];
    let (scale, unit) = units.into_iter().find(|&(scale, _)| seconds >= scale).unwrap_or((1e-6, "µs"));
    let value = seconds / scale;
    format!("{value:.*} {unit}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_follow_the_devices_speed() {
        let size = |each: f64, growth: f64| {
            let time = |size: usize| Ok(1e-5 + each * (size as f64).powf(growth));
            super::size_for(0.01, [1 << 10, 1 << 26], growth, time).unwrap().ilog2()
        };
        assert_eq!([1e-12, 1e-9, 1e-3].map(|each| size(each, 1.0)), [26, 23, 10]);
        assert_eq!(size(1e-11, 1.5), 19);
    }
}
