use smelta_core::DType::{self, *};
use smelta_core::{Backend, ErrorKind, Payload, Primitives, Result, Sort};
use smelta_cpu::{Cpu, Simd};

use crate::data::{Data, Random, real_types};
use crate::{check, devices, open};

#[derive(Clone, Copy, Debug)]
enum Carry {
    Nothing,
    Positions,
    Values(DType),
}

#[derive(Clone, Copy, Debug)]
struct Case {
    length: usize,
    descending: bool,
    wants_keys: bool,
    carry: Carry,
}

impl Case {
    fn new(length: usize, carry: Carry, random: &mut Random) -> Self {
        let wants_keys = matches!(carry, Carry::Nothing) || random.below(2) == 0;
        Self { length, descending: random.below(2) == 0, wants_keys, carry }
    }

    fn values(self, count: usize) -> Option<Data> {
        if let Carry::Values(dtype) = self.carry { Some(Data::random(dtype, count, &mut Random(0))) } else { None }
    }

    fn run(self, cpu: &Cpu, keys: &Data, values: Option<&Data>) -> Result<[Option<Data>; 2]> {
        let Self { length, descending, wants_keys, carry } = self;
        let (buffer, carried) = (keys.upload(cpu), values.map(|values| (values, values.upload(cpu))));
        let (payload, dtype) = match (&carried, carry) {
            (Some((values, buffer)), _) => (Payload::Values(values.within(buffer)), values.dtype),
            (_, Carry::Positions) => (Payload::Positions, Int64),
            _ => (Payload::None, Int64),
        };
        let sort = Sort {
            keys: keys.within(&buffer).into(),
            rows: keys.len() / length,
            length,
            descending,
            wants_keys,
            payload,
        };
        // SAFETY: the buffers hold the rows.
        let sorted = unsafe { cpu.sort(&sort) }?;
        let results = [(sorted.keys, keys.dtype), (sorted.payload, dtype)];
        Ok(results.map(|(buffer, dtype)| Some(Data::download(cpu, buffer?, dtype, keys.len()))))
    }

    fn check(self, devices: &[Cpu], keys: &Data) {
        let (ranks, values, mut order) = (keys.values(), self.values(keys.len()), Vec::from_iter(0..keys.len()));
        for row in order.chunks_mut(self.length) {
            row.sort_by(|&a, &b| if self.descending { ranks[b].order(ranks[a]) } else { ranks[a].order(ranks[b]) });
        }
        let payload = match self.carry {
            Carry::Positions => Some(Data::from_positions(order.iter().map(|position| position % self.length))),
            _ => values.as_ref().map(|values| values.pick(order.iter().copied())),
        };
        let expected = [self.wants_keys.then(|| keys.pick(order)), payload];
        let run = |cpu: &Cpu| self.run(cpu, keys, values.as_ref()).unwrap();
        check(devices, (self, keys.dtype, keys.len()), &expected, run);
    }
}

#[test]
fn every_length_up_to_past_the_networks() {
    let (devices, random) = (devices(), &mut Random(1));
    for length in 1..=400 {
        for dtype in [Int32, Float64] {
            Case::new(length, Carry::Nothing, random).check(&devices, &Data::random(dtype, 3 * length, random));
        }
    }
}

#[test]
fn every_type_with_every_payload_on_both_sides_of_each_change() {
    let (devices, random) = (devices(), &mut Random(2));
    let values = [UInt8, Float16, Float32, Int64, Complex128].map(Carry::Values);
    for dtype in real_types() {
        for carry in [Carry::Nothing, Carry::Nothing, Carry::Positions].into_iter().chain(values) {
            for length in [1, 2, 5, 8, 9, 16, 17, 64, 65, 128, 129, 255, 256, 257, 1023, 1024, 1025, 2047, 2048, 2049] {
                let keys = Data::awkward(dtype, length * (2 + 2100 / length), random);
                Case::new(length, carry, random).check(&devices, &keys);
            }
        }
    }
}

#[test]
fn rows_are_shared_among_threads_in_every_way() {
    let (devices, random) = (devices(), &mut Random(3));
    for (rows, length) in [(9001, 7), (70, 1000), (1, 32767), (1, 32768), (4, 50000), (1, 131071), (2, 131073)] {
        for (dtype, carry) in [
            (Float32, Carry::Nothing),
            (Float32, Carry::Values(Int16)),
            (Float64, Carry::Positions),
            (Float16, Carry::Positions),
            (Int8, Carry::Values(Complex128)),
        ] {
            Case::new(length, carry, random).check(&devices, &Data::awkward(dtype, rows * length, random));
        }
    }
}

#[test]
fn skewed_rows() {
    const LENGTH: usize = 210_000;
    let (devices, random) = (devices(), &mut Random(4));
    let patterns: [fn(u64, u64) -> u64; 10] = [
        |_, _| 7,
        |_, bits| bits % 3,
        |nth, _| nth,
        |nth, _| (LENGTH as u64 - nth) / 300,
        |nth, _| !nth,
        |nth, _| nth.min(LENGTH as u64 - nth),
        |nth, _| nth % 1024,
        |_, bits| if bits % 100 == 0 { bits } else { u64::MAX / 2 },
        // These tie in their leading bits: in one long run, and in many short ones.
        |nth, bits| if nth == 5 { 1 << 63 } else { bits % 5000 },
        |_, bits| bits & 0xffff_0000_0000_0003,
    ];
    for pattern in patterns {
        for (dtype, carry) in [(Int32, Carry::Nothing), (Int64, Carry::Positions)] {
            let keys = Data::from_bits(dtype, (0..LENGTH as u64).map(|nth| pattern(nth, random.bits())));
            Case { descending: false, ..Case::new(LENGTH, carry, random) }.check(&devices, &keys);
        }
    }
}

#[test]
fn long_rows_with_few_distinct_keys() {
    let (devices, random) = (devices(), &mut Random(8));
    for (rows, length) in [(2, 8191), (4, 8192), (2, 50_001)] {
        for (dtype, carry) in
            [(Float32, Carry::Positions), (Float64, Carry::Values(UInt8)), (Int64, Carry::Values(Int64))]
        {
            for choices in
                [Data::awkward(dtype, 60, random), Data::random(dtype, 256, random), Data::random(dtype, 257, random)]
            {
                let keys = choices.pick((0..rows * length).map(|_| random.below(choices.len())));
                Case::new(length, carry, random).check(&devices, &keys);
            }
        }
    }
}

#[test]
fn one_odd_zero_or_nan_keeps_its_bits_and_its_place() {
    let (devices, random) = (devices(), &mut Random(5));
    for odd in [-0.0, -f64::NAN, f64::NAN] {
        for length in [32, 300, 140_000] {
            let mut numbers: Vec<_> = (0..length).map(|_| [0.0, f64::NAN, 1.0, -2.0][random.below(4)]).collect();
            numbers[length - 9] = odd;
            Case::new(length, Carry::Nothing, random).check(&devices, &Data::from_numbers(Float32, numbers));
        }
    }
}

#[test]
fn scratch_is_little_more_than_the_keys_and_the_payload() {
    const LENGTH: usize = 1 << 21;
    let random = &mut Random(6);
    for (dtype, value) in [(UInt8, UInt8), (Int16, UInt8), (Float32, UInt8), (Float32, Float32), (Float64, UInt8)] {
        let case = Case { length: LENGTH, descending: false, wants_keys: false, carry: Carry::Values(value) };
        let (cpu, keys, values) =
            (open(Simd::best(), 4, None), Data::random(dtype, LENGTH, random), case.values(LENGTH));
        let inputs = keys.upload(&cpu).capacity() + values.as_ref().unwrap().upload(&cpu).capacity();
        case.run(&cpu, &keys, values.as_ref()).unwrap();
        let scratch = cpu.pool().peak() - inputs - LENGTH * value.size();
        assert!(scratch * 10 <= LENGTH * (dtype.size() + value.size()) * 11, "{dtype} with {value}: {scratch}");
    }
}

#[test]
fn no_room_for_scratch_is_an_error() {
    let case = Case { length: 1 << 16, descending: false, wants_keys: false, carry: Carry::Values(Float32) };
    let (cpu, keys) = (open(Simd::best(), 2, Some(1700 << 10)), Data::random(Float32, 1 << 17, &mut Random(7)));
    assert_eq!(case.run(&cpu, &keys, Some(&keys)).err().unwrap().kind(), ErrorKind::OutOfMemory);
    assert_eq!(cpu.pool().in_use(), 0);
}
