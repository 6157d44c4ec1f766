//! Two or three float operations in one loop, each rounded as if alone.
//!
//! A lone addition waits on its loads and its store, so a chain takes little longer than one link.

use std::marker::PhantomData;

use smelta_core::{DType, Op};

use super::map::{Formula, Lane, Map, MapArgs};
use crate::simd::{Compiled, Machine, Simd};
use crate::vector_math::Float;

/// The operation that takes `x` and `y`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Head {
    Add,
    Subtract,
    Multiply,
    SquaredDifference,
}

/// The operation that takes the head's result and `z`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    None,
    Add,
    Subtract,
    SubtractFrom,
    Multiply,
    Divide,
}

impl Head {
    pub fn of(op: Op) -> Option<Self> {
        match op {
            Op::Add => Some(Self::Add),
            Op::Subtract => Some(Self::Subtract),
            Op::Multiply => Some(Self::Multiply),
            _ => None,
        }
    }
}

impl Tail {
    /// `op` with the head's result as its `nth` operand.
    pub fn of(op: Op, nth: usize) -> Option<Self> {
        match (op, nth) {
            (Op::Add, _) => Some(Self::Add),
            (Op::Subtract, 0) => Some(Self::Subtract),
            (Op::Subtract, _) => Some(Self::SubtractFrom),
            (Op::Multiply, _) => Some(Self::Multiply),
            (Op::Divide, 0) => Some(Self::Divide),
            _ => None,
        }
    }
}

struct Chain<T, const HEAD: u8, const TAIL: u8>(PhantomData<T>);

impl<T: Float + Lane, const HEAD: u8, const TAIL: u8> Formula for Chain<T, HEAD, TAIL> {
    type X = T;
    type Y = T;
    type Z = T;
    type Result = T;

    #[inline(always)]
    fn apply<M: Machine>(x: T, y: T, z: T) -> T {
        let head = match HEAD {
            _ if HEAD == Head::Add as u8 => x + y,
            _ if HEAD == Head::Subtract as u8 => x - y,
            _ if HEAD == Head::Multiply as u8 => x * y,
            _ => (x - y) * (x - y),
        };
        match TAIL {
            _ if TAIL == Tail::Add as u8 => head + z,
            _ if TAIL == Tail::Subtract as u8 => head - z,
            _ if TAIL == Tail::SubtractFrom as u8 => z - head,
            _ if TAIL == Tail::Multiply as u8 => head * z,
            _ if TAIL == Tail::Divide as u8 => head / z,
            _ => head,
        }
    }
}

/// The loop of a chain in float32 or float64.
pub fn find(simd: Simd, head: Head, tail: Tail, dtype: DType) -> Option<Compiled<MapArgs>> {
    fn with_head<T: Float + Lane, const HEAD: u8>(simd: Simd, tail: Tail) -> Compiled<MapArgs> {
        match tail {
            Tail::None => simd.compile::<Map<Chain<T, HEAD, { Tail::None as u8 }>>>(),
            Tail::Add => simd.compile::<Map<Chain<T, HEAD, { Tail::Add as u8 }>>>(),
            Tail::Subtract => simd.compile::<Map<Chain<T, HEAD, { Tail::Subtract as u8 }>>>(),
            Tail::SubtractFrom => simd.compile::<Map<Chain<T, HEAD, { Tail::SubtractFrom as u8 }>>>(),
            Tail::Multiply => simd.compile::<Map<Chain<T, HEAD, { Tail::Multiply as u8 }>>>(),
            Tail::Divide => simd.compile::<Map<Chain<T, HEAD, { Tail::Divide as u8 }>>>(),
        }
    }
    fn with_type<T: Float + Lane>(simd: Simd, head: Head, tail: Tail) -> Compiled<MapArgs> {
        match head {
            Head::Add => with_head::<T, { Head::Add as u8 }>(simd, tail),
            Head::Subtract => with_head::<T, { Head::Subtract as u8 }>(simd, tail),
            Head::Multiply => with_head::<T, { Head::Multiply as u8 }>(simd, tail),
            Head::SquaredDifference => with_head::<T, { Head::SquaredDifference as u8 }>(simd, tail),
        }
    }
    match dtype {
        DType::Float32 => Some(with_type::<f32>(simd, head, tail)),
        DType::Float64 => Some(with_type::<f64>(simd, head, tail)),
        _ => None,
    }
}
