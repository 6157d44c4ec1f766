use smelta_core::{Bins, DType, Edges, Histogram, Primitives};
use smelta_cpu::Cpu;

use crate::data::{Data, Random, Value};
use crate::{check, devices};

fn check_counts(devices: &[Cpu], values: &Data, bins: Bins, bin_of: impl Fn(Value) -> Option<usize>) {
    let mut counts = vec![0; bins.count()];
    values.values().into_iter().filter_map(bin_of).for_each(|bin| counts[bin] += 1);
    check(devices, (values.dtype, values.len(), bins.count()), &Data::from_positions(counts), |cpu| {
        let buffer = values.upload(cpu);
        // SAFETY: the buffer holds the values.
        let result =
            unsafe { cpu.histogram(&Histogram { values: values.within(&buffer).into(), count: values.len(), bins }) };
        Data::download(cpu, result.unwrap(), DType::Int64, bins.count())
    });
}

#[test]
fn integers_in_range_and_out_of_it() {
    let (devices, random) = (devices(), &mut Random(1));
    for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_integer()) {
        for (bins, count) in [(1, 1), (7, 1003), (1024, 140_001), (1025, 140_002), (70000, 999)] {
            let near = |bits: u64| if bits.is_multiple_of(9) { bits } else { (bits % (bins + 6)).wrapping_sub(3) };
            let values = Data::from_bits(dtype, (0..count).map(|_| near(random.bits())));
            check_counts(&devices, &values, Bins::Integers(bins as usize), |value| match value {
                Value::Integer(bin) if (0..bins.into()).contains(&bin) => Some(bin as usize),
                _ => None,
            });
        }
    }
}

#[test]
fn floats_on_and_beside_every_edge() {
    let (devices, random) = (devices(), &mut Random(2));
    let even = |first: f64, last: f64, bins: u32| {
        (0..=bins).map(move |nth| first + (last - first) * f64::from(nth) / f64::from(bins))
    };
    for dtype in [DType::Float32, DType::Float64] {
        for (edges, is_even) in [
            (even(0.0, 1.0, 1).collect(), true),
            (even(-0.3, 0.7, 256).collect(), true),
            (even(1000.0, 1001.0, 1500).collect(), true),
            (even(-3.0, 5.0, 100).map(|x| x * x * x).collect(), false),
            (vec![f64::NEG_INFINITY, -1.0, 0.0, 0.0, 2.0, f64::INFINITY], false),
            (vec![1.0, 2.0, 2.0], false),
        ] {
            let exact = Data::from_numbers(dtype, edges);
            let edges = Edges::new(exact.floats(), dtype);
            assert_eq!(edges.even.is_some(), is_even);
            let (bins, first, last) = (exact.len() - 1, edges.values[0], edges.values[exact.len() - 1]);
            let beside =
                (0..exact.len()).flat_map(|nth| [-1, 0, 1].map(|step| exact.bits(nth).wrapping_add_signed(step)));
            let within = Data::from_numbers(
                dtype,
                (0..140_000).map(|_| first + (last - first) * (random.fraction() * 1.2 - 0.1)),
            );
            let bytes =
                [Data::from_bits(dtype, beside).bytes, Data::awkward(dtype, 200, random).bytes, within.bytes].concat();
            check_counts(&devices, &Data { dtype, bytes }, Bins::Between(&edges), |value| match value {
                Value::Float(x) if (first..=last).contains(&x) => {
                    Some((edges.values.partition_point(|&edge| edge <= x) - 1).min(bins - 1))
                }
                _ => None,
            });
        }
    }
}
