//! Seeded inputs of any type, on the host and on a device.

use std::cmp::Ordering;

use half::f16;
use smelta_core::{Backend, Buffer, Class, DType, Elements};
use smelta_cpu::Cpu;

/// The elements before an input in its buffer, so that it isn't aligned.
pub const OFFSET: usize = 3;

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        mixed ^ mixed >> 32
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// From 0 up to 1.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

pub fn real_types() -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(|dtype| !dtype.is_complex())
}

#[derive(Clone, PartialEq)]
pub struct Data {
    pub dtype: DType,
    pub bytes: Vec<u8>,
}

/// A real element's value.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Value {
    Integer(i128),
    Float(f64),
    Nan,
}

impl Value {
    pub fn order(self, other: Self) -> Ordering {
        self.partial_cmp(&other).unwrap()
    }
}

impl Data {
    /// The low bits of each word make an element, or a part of a complex one.
    pub fn from_bits(dtype: DType, words: impl IntoIterator<Item = u64>) -> Self {
        let (mut bytes, size) = (Vec::new(), dtype.real().size());
        for word in words {
            bytes.extend_from_slice(&(if dtype == DType::Bool { word & 1 } else { word }).to_le_bytes()[..size]);
        }
        Self { dtype, bytes }
    }

    pub fn from_numbers(dtype: DType, numbers: impl IntoIterator<Item = f64>) -> Self {
        let bits = |number: f64| match dtype.real() {
            DType::Float16 => f16::from_f64(number).to_bits().into(),
            DType::Float32 => (number as f32).to_bits().into(),
            DType::Float64 => number.to_bits(),
            _ => number as i64 as u64,
        };
        Self::from_bits(dtype, numbers.into_iter().map(bits))
    }

    pub fn from_positions(positions: impl IntoIterator<Item = usize>) -> Self {
        Self::from_bits(DType::Int64, positions.into_iter().map(|position| position as u64))
    }

    pub fn random(dtype: DType, count: usize, random: &mut Random) -> Self {
        Self::from_bits(dtype, (0..count * dtype.size() / dtype.real().size()).map(|_| random.bits()))
    }

    /// Random bits among many extremes, zeros, infinities and NaNs, of both signs.
    pub fn awkward(dtype: DType, count: usize, random: &mut Random) -> Self {
        let (sign, infinity) = (1 << (8 * dtype.size() - 1), Self::from_numbers(dtype, [f64::INFINITY]).bits(0));
        let nan = Self::from_numbers(dtype, [f64::NAN]).bits(0);
        let word = |_| {
            let choices = [0, 1, infinity, infinity.wrapping_add(1), nan, sign - 1, random.bits(), random.bits()];
            choices[random.below(8)] ^ (random.bits() & sign)
        };
        Self::from_bits(dtype, (0..count).map(word))
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub fn element(&self, nth: usize) -> &[u8] {
        &self.bytes[nth * self.dtype.size()..][..self.dtype.size()]
    }

    pub fn bits(&self, nth: usize) -> u64 {
        self.element(nth).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn values(&self) -> Vec<Value> {
        let float = |x: f64| if x.is_nan() { Value::Nan } else { Value::Float(x) };
        let spare = 64 - 8 * self.dtype.size();
        let value = |bits: u64| match self.dtype {
            DType::Float16 => float(f16::from_bits(bits as u16).into()),
            DType::Float32 => float(f32::from_bits(bits as u32).into()),
            DType::Float64 => float(f64::from_bits(bits)),
            dtype if dtype.class() == Class::Signed => Value::Integer(((bits << spare) as i64 >> spare).into()),
            _ => Value::Integer(bits.into()),
        };
        (0..self.len()).map(|nth| value(self.bits(nth))).collect()
    }

    pub fn floats(&self) -> Vec<f64> {
        self.values().into_iter().map(|value| if let Value::Float(x) = value { x } else { f64::NAN }).collect()
    }

    pub fn pick(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        let mut bytes = Vec::new();
        positions.into_iter().for_each(|position| bytes.extend_from_slice(self.element(position)));
        Self { dtype: self.dtype, bytes }
    }

    /// A buffer with these elements from [`OFFSET`] on.
    pub fn upload(&self, cpu: &Cpu) -> Buffer {
        let bytes = [&vec![1; OFFSET * self.dtype.size()], &self.bytes[..]].concat();
        let mut buffer = cpu.pool().allocate(bytes.len()).unwrap();
        cpu.write(&mut buffer, &bytes).unwrap();
        buffer
    }

    pub fn within<'a>(&self, buffer: &'a Buffer) -> Elements<'a> {
        Elements { buffer, offset: OFFSET, dtype: self.dtype }
    }

    /// Reads a result, and spoils it, since the pool will hand it out for the next one.
    pub fn download(cpu: &Cpu, mut buffer: Buffer, dtype: DType, count: usize) -> Self {
        let mut bytes = vec![0; count * dtype.size()];
        cpu.read(&buffer, 0, &mut bytes).unwrap();
        cpu.write(&mut buffer, &vec![0xa5; bytes.len()]).unwrap();
        Self { dtype, bytes }
    }
}
