//! A device's copy bandwidth and arithmetic rate, and each family of kernels as a share of them.

use std::time::Instant;

use smelta_core::{DType, Result};
use smelta_gpu::profile::{Family, Key, Parameters, profile_used, with_candidate};

use super::workloads::form;
use super::{Case, Form, Workload, products, sample, size_for, size_within_memory};
use crate::runtime::Engine;
use crate::{Array, Device, Kernel};

/// One run takes about this many seconds at most, and runs are repeated for about `TOTAL_SECONDS`.
const RUN_SECONDS: f64 = 0.1;
const TOTAL_SECONDS: f64 = 0.15;

const MULTIPLY_ADDS: &str = include_str!("multiply_adds.cl");

/// What bounds every kernel on a device.
#[derive(Clone, Debug)]
pub struct Peaks {
    /// A copy of an array that is larger than the caches.
    pub copy: Measurement,
    /// Operations a second for each type that it has, with two to a fused multiply-add.
    pub arithmetic: Vec<(DType, f64)>,
}

/// One computation's speed.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// What was computed, and the operands' shapes.
    pub description: String,
    /// The operands' type.
    pub dtype: DType,
    /// The median time of a run.
    pub seconds: f64,
    /// The bytes in the operands and the result, which any method must move once.
    pub bytes: usize,
    /// The multiplications and additions, if it is those that bound it.
    pub operations: Option<f64>,
    shapes: Vec<Vec<usize>>,
}

impl Measurement {
    /// Operations a second if it has those, and else bytes.
    pub fn rate(&self) -> f64 {
        self.operations.unwrap_or(self.bytes as f64) / self.seconds
    }

    /// Its rate as a share of the peak that bounds it.
    pub fn share(&self, peaks: &Peaks) -> f64 {
        let arithmetic = peaks.arithmetic.iter().find(|&&(dtype, _)| dtype == self.dtype && self.operations.is_some());
        self.rate() / arithmetic.map_or(peaks.copy.rate(), |&(_, peak)| peak)
    }
}

/// Measures a device's peaks.
pub fn peaks(device: &Device) -> Result<Peaks> {
    let copy = fastest_copy(device)?;
    let arithmetic = floats(device).map(|dtype| Ok((dtype, arithmetic_rate(dtype, device)?))).collect::<Result<_>>()?;
    Ok(Peaks { copy, arithmetic })
}

/// The best of several widths, since a copy that the present profile does badly would flatter every other kernel.
fn fastest_copy(device: &Device) -> Result<Measurement> {
    let copy = form("copy", |size| vec![vec![size]], |x| Ok(x[0].copied()));
    let run = || measure(&copy, DType::Float32, streaming_sizes(device), 1.0, device);
    let key = Key { family: Family::Elementwise, dtype: DType::Float32, layout: "flat", bucket: "large" };
    let (usual, profile) = profile_used(key, run);
    let Some(profile) = profile else { return usual };
    let is_width = |other: &Parameters| other.to_json()["group_size"] == profile.to_json()["group_size"];
    let widths = profile.candidates(key, device.info()).into_iter().filter(is_width);
    let widths = widths.filter(|width| width.invalid(key, device.info()).is_none());
    let others = widths.filter_map(|width| with_candidate(key, &width, run).0.ok());
    Ok(others.fold(usual?, |best, other| if other.rate() > best.rate() { other } else { best }))
}

/// Measures a family's main layouts on large operands, one for each call of `next`.
pub fn family(family: Family, device: &Device) -> impl Iterator<Item = Result<(&'static str, Measurement)>> {
    let layouts: &[_] = match family {
        Family::Elementwise => &["flat", "transposed"],
        Family::Reduction | Family::MatrixVector => &["rows", "columns"],
        Family::Scan => &["long_rows"],
        Family::Sort => &["long_rows", "short_rows"],
        Family::Scatter | Family::Offload => &[],
        Family::VendorLibrary if !has_library(device) => &[],
        _ => &["nn"],
    };
    let dtypes = floats(device).filter(move |&dtype| dtype == DType::Float32 || layouts == ["nn"]);
    dtypes.flat_map(move |dtype| layouts.iter().map(move |&layout| (dtype, layout))).map(move |(dtype, layout)| {
        if layout == "nn" {
            return Ok((layout, measure_product(family == Family::VendorLibrary, dtype, device)?));
        }
        let is_wanted = |workload: &Workload| workload.key.layout == layout;
        let workload = Workload::all(family, dtype).into_iter().find(is_wanted).expect("each layout has a workload");
        Ok((layout, measure(&workload.forms[0], dtype, streaming_sizes(device), 1.0, device)?))
    })
}

fn has_library(device: &Device) -> bool {
    device.gpu().is_ok_and(|gpu| gpu.has_library())
}

/// Measures a square product by the vendor's library or by Smelta's own kernel, as asked.
fn measure_product(in_library: bool, dtype: DType, device: &Device) -> Result<Measurement> {
    let least = if has_library(device) { 1 << 22 } else { 1 << 14 };
    let run = || measure(&products::square("nn"), dtype, [least, 1 << 24], 1.5, device);
    let key = Key { family: Family::VendorLibrary, dtype, layout: "matmul", bucket: "large" };
    let usual = Parameters::heuristic(key, device.info());
    let mut choices = usual.candidates(key, device.info()).into_iter().chain([usual]);
    let choice = choices.find(|choice| choice.to_json()["is_faster"] == in_library).expect("it is either yes or no");
    let product = with_candidate(key, &choice, run).0?;
    let [left, right] = [0, 1].map(|nth| &product.shapes[nth]);
    Ok(Measurement { operations: Some(2.0 * (left[0] * left[1]) as f64 * right[1] as f64), ..product })
}

fn floats(device: &Device) -> impl Iterator<Item = DType> {
    [DType::Float32, DType::Float64].into_iter().filter(|&dtype| device.supports(dtype))
}

/// Up to enough elements to leave any cache far behind.
fn streaming_sizes(device: &Device) -> [usize; 2] {
    [1 << 16, if device.info().is_gpu { 1 << 28 } else { 1 << 26 }]
}

fn measure(form: &Form, dtype: DType, [least, most]: [usize; 2], growth: f64, device: &Device) -> Result<Measurement> {
    let most = most.min(size_within_memory(device, 8, dtype.size())?).max(least);
    let size = size_for(RUN_SECONDS, [least, most], growth, |size| {
        let case = Case::new(form, size);
        let operands = case.random_operands(dtype, device)?;
        case.run(&operands)?;
        sample(device, || case.run(&operands).map(drop))
    })?;
    let case = Case::new(form, size);
    let operands = case.random_operands(dtype, device)?;
    let results = case.run(&operands)?.size();
    let bytes = (results + operands.iter().map(Array::size).sum::<usize>()) * dtype.size();
    let seconds = median_time(device, || case.run(&operands).map(drop))?;
    Ok(Measurement { description: case.describe(), dtype, seconds, bytes, operations: None, shapes: case.shapes })
}

fn median_time(device: &Device, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || start.elapsed().as_secs_f64() < TOTAL_SECONDS {
        times.push(sample(device, &mut run)?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

/// The best rate of independent chains of multiply-adds. How many fill the pipelines and still fit the registers varies.
fn arithmetic_rate(dtype: DType, device: &Device) -> Result<f64> {
    let rate_of = |chains: usize| -> Result<f64> {
        let mut run = multiply_adds(dtype, chains, device)?;
        let for_each_step = run(1)?;
        let steps = size_for(0.01, [1, 1 << 24], 1.0, |steps| sample(device, || run(steps).map(drop)))?;
        Ok(2.0 * for_each_step as f64 * steps as f64 / median_time(device, || run(steps).map(drop))?)
    };
    Ok(rate_of(6)?.max(rate_of(12)?))
}

/// Starts that many steps, and gives the multiply-adds in each.
type Steps<'a> = Box<dyn FnMut(usize) -> Result<usize> + 'a>;

fn multiply_adds(dtype: DType, chains: usize, device: &Device) -> Result<Steps<'_>> {
    let info = device.info();
    if let Engine::Cpu(cpu) = &device.runtime()?.engine {
        return Ok(Box::new(move |steps| Ok(cpu.multiply_adds(dtype, chains, steps))));
    }
    // A CPU's compiler needs to be given vectors, which only OpenCL has.
    let width = if info.is_gpu { 1 } else { 64 / dtype.size() };
    let scalar = if dtype == DType::Float32 { "float" } else { "double" };
    let chain = if width == 1 { scalar.into() } else { format!("{scalar}{width}") };
    let group_size = info.largest_group().min(if info.is_gpu { 128 } else { 4 });
    let kernel = Kernel::new(MULTIPLY_ADDS, "multiply_adds").group_size(group_size).define_type("T", dtype);
    let kernel = kernel.define("Chain", chain).define("CHAINS", chains).define("REPEATS", 16);
    let groups = info.compute_units * if info.is_gpu { 128 } else { 16 };
    let mut sums = Array::zeros([groups * group_size * width], dtype, device)?;
    Ok(Box::new(move |steps| {
        // SAFETY: each work-item reads and writes one chain's width of `sums`, which has that for them all.
        unsafe { kernel.launch(groups, [(&mut sums).into(), (steps as u64).into(), 0.75.into(), 0.125.into()])? };
        Ok(sums.size() * chains * 16)
    }))
}

#[cfg(test)]
mod tests {
    use smelta_core::{Api, DeviceInfo};
    use smelta_gpu::custom::Spec;

    #[test]
    fn the_multiply_adds_compile_for_cuda() {
        let defines = [("T", "f32"), ("Chain", "float"), ("CHAINS", "6"), ("REPEATS", "16")];
        let defines = defines.map(|(name, text)| (name.into(), text.into())).into();
        let (source, entry) = (super::MULTIPLY_ADDS.into(), "multiply_adds".into());
        let spec = Spec { source, entry, group_size: 128, defines, primitives: Vec::new() };
        smelta_gpu::assert_compiles_for_cuda(&spec.source(&DeviceInfo::made_up_nvidia(Api::Cuda)).unwrap());
    }
}
