use smelta_core::DType::*;
use smelta_core::{IndexedAxis, Layout, Primitives, Reduction, Repeats, Scatter, Strided};
use smelta_cpu::Cpu;

use crate::data::{Data, OFFSET, Random};
use crate::{check, devices};

fn positions(layout: &Layout) -> Vec<isize> {
    layout.axes().fold(vec![layout.offset], |starts, (extent, stride)| {
        starts.iter().flat_map(|start| (0..extent as isize).map(move |i| start + i * stride)).collect()
    })
}

fn uploaded(layout: &Layout) -> Layout {
    Layout { offset: layout.offset + OFFSET as isize, ..layout.clone() }
}

/// Row-major for style 0, with every axis flipped for 1, and column-major for 2.
fn arranged(shape: &[usize], style: usize) -> Layout {
    let mut layout = Layout::contiguous(shape);
    match style {
        0 => {}
        1 => (0..shape.len()).for_each(|axis| layout.narrow(axis, shape[axis] - 1, shape[axis], -1)),
        _ => {
            layout =
                Layout::contiguous(&Vec::from_iter(shape.iter().copied().rev())).select_axes((0..shape.len()).rev())
        }
    }
    layout
}

/// The indices as int32 or int64, about half of them counted from the end.
fn written(indices: &[usize], length: usize, random: &mut Random) -> Data {
    let dtype = [Int32, Int64][random.below(2)];
    Data::from_bits(dtype, indices.iter().map(|&index| index.wrapping_sub(length * random.below(2)) as u64))
}

/// A scatter along one axis of a target.
struct Scattering {
    picks: Vec<usize>,
    indices: Data,
    axis: IndexedAxis,
    slice: Layout,
    from: Layout,
}

impl Scattering {
    fn new(shape: &[usize], nth: usize, picks: Vec<usize>, style: usize, random: &mut Random) -> Self {
        let whole = arranged(shape, style);
        let slice = whole.select_axes((0..shape.len()).filter(|&axis| axis != nth));
        let from = arranged(&[&[picks.len()], &slice.shape[..]].concat(), style);
        let axis = IndexedAxis { length: shape[nth], stride: whole.strides[nth] };
        Self { indices: written(&picks, axis.length, random), picks, axis, slice, from }
    }

    /// Each value's position in the target and among the values, in order.
    fn moves(&self) -> impl Iterator<Item = (usize, usize)> {
        let slice = positions(&self.slice);
        let to = |&pick: &usize| slice.iter().map(move |start| (start + pick as isize * self.axis.stride) as usize);
        let to: Vec<_> = self.picks.iter().flat_map(to).collect();
        to.into_iter().zip(positions(&self.from).into_iter().map(|from| from as usize))
    }

    fn run(&self, cpu: &Cpu, target: &Data, values: &Data, repeats: Repeats) -> Data {
        let [result, buffer, indices] = [target, values, &self.indices].map(|data| data.upload(cpu));
        let values = Strided { buffer: &buffer, layout: uploaded(&self.from), dtype: values.dtype };
        let (indices, slice) = (self.indices.within(&indices), uploaded(&self.slice));
        // SAFETY: the layouts lie within the buffers, and the indices are in range.
        unsafe { cpu.scatter(&Scatter { values, indices, axis: self.axis, slice, repeats }, &result) }.unwrap();
        let all = Data::download(cpu, result, target.dtype, OFFSET + target.len());
        Data { dtype: target.dtype, bytes: all.bytes[OFFSET * target.dtype.size()..].to_vec() }
    }
}

/// A target's shape, its indexed axis, and the number of indices: few or many for the target, and slices of all widths.
const SCATTERS: [(&[usize], usize, usize); 10] = [
    (&[1], 0, 1),
    (&[50], 0, 131_071),
    (&[50], 0, 200_001),
    (&[9, 2], 0, 131_072),
    (&[140_000], 0, 70_000),
    (&[140_000], 0, 3000),
    (&[40, 300], 0, 1000),
    (&[60, 300], 0, 140),
    (&[300, 40], 1, 77),
    (&[5, 400, 3], 1, 190),
];

#[test]
fn scatters_that_replace() {
    let (devices, random) = (devices(), &mut Random(3));
    for (shape, nth, count) in SCATTERS {
        for (dtype, style) in [(UInt8, 0), (Int16, 1), (Float32, 0), (Int64, 2), (Complex128, 0)] {
            let repeated = (0..count).map(|_| random.below(shape[nth])).collect();
            let distinct = (0..count.min(shape[nth])).map(|index| index * 7919 % shape[nth]).collect();
            for (repeats, picks) in [(Repeats::LastWins, repeated), (Repeats::Never, distinct)] {
                let scattering = Scattering::new(shape, nth, picks, style, random);
                let target = Data::random(dtype, shape.iter().product(), random);
                let (values, mut expected) = (Data::random(dtype, scattering.from.size(), random), target.clone());
                for (to, from) in scattering.moves() {
                    expected.bytes[to * dtype.size()..][..dtype.size()].copy_from_slice(values.element(from));
                }
                let run = |cpu: &Cpu| scattering.run(cpu, &target, &values, repeats);
                check(&devices, (shape, count, dtype, style, repeats), &expected, run);
            }
        }
    }
}

#[test]
fn scatters_that_add() {
    let (devices, random) = (devices(), &mut Random(4));
    let kinds = [(Bool, 0), (Int8, 1), (UInt16, 0), (Int32, 2), (Int64, 0), (Float64, 0), (Complex128, 1)];
    for (shape, nth, count) in SCATTERS {
        for (dtype, style) in kinds.into_iter().chain([(Float32, 0), (Float32, 1), (Float32, 2), (Complex64, 0)]) {
            // With one index favoured, a sum is long though the target is large.
            let favoured = if style == 0 && dtype != Complex64 { 0 } else { count / 2 };
            let picks = (0..count).map(|place| if place < favoured { 0 } else { random.below(shape[nth]) }).collect();
            let (scattering, parts) =
                (Scattering::new(shape, nth, picks, style, random), dtype.size() / dtype.real().size());
            let most = if dtype == Bool { 2 } else { 100 };
            let mut numbers = |count: usize| Vec::from_iter((0..count * parts).map(|_| random.below(most) as f64));
            let (mut sums, addends) = (numbers(shape.iter().product()), numbers(scattering.from.size()));
            let [target, values] = [&sums, &addends].map(|numbers| Data::from_numbers(dtype, numbers.clone()));
            for (to, from) in scattering.moves() {
                (0..parts).for_each(|part| sums[to * parts + part] += addends[from * parts + part]);
            }
            let expected =
                Data::from_numbers(dtype, sums.into_iter().map(|sum| if dtype == Bool { sum.min(1.0) } else { sum }));
            let run = |cpu: &Cpu| scattering.run(cpu, &target, &values, Repeats::Fold(Reduction::Sum));
            check(&devices, (shape, count, dtype, style), &expected, run);
        }
    }
}

#[test]
fn float32_additions_do_not_stall() {
    let (devices, random, start) = (devices(), &mut Random(5), f64::from(1 << 24));
    for (length, count) in [(2, 66), (2, 1000), (2, 200_000), (100_000, 1000), (600_000, 36_000)] {
        let scattering = Scattering::new(&[length], 0, vec![1; count], 0, random);
        let with =
            |second: f64| Data::from_numbers(Float32, (0..length).map(|nth| if nth == 1 { second } else { -0.0 }));
        let (target, values) = (with(start), Data::from_numbers(Float32, vec![1.0; count]));
        let run = |cpu: &Cpu| scattering.run(cpu, &target, &values, Repeats::Fold(Reduction::Sum));
        check(&devices, (length, count), &with(start + count as f64), run);
    }
}

#[test]
fn float_additions_have_the_same_bits_everywhere() {
    let (devices, random) = (devices(), &mut Random(6));
    for (shape, nth, count) in SCATTERS {
        let scattering = Scattering::new(shape, nth, (0..count).map(|_| random.below(shape[nth])).collect(), 0, random);
        let mut numbers = |count: usize| Data::from_numbers(Float64, (0..count).map(|_| random.fraction() - 0.5));
        let (target, values) = (numbers(shape.iter().product()), numbers(scattering.from.size()));
        let run = |cpu: &Cpu| scattering.run(cpu, &target, &values, Repeats::Fold(Reduction::Sum));
        check(&devices, (shape, count), &run(&devices[0]), run);
    }
}
