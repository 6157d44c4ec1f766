//! Loops on complex numbers, for which the compiler's own would be scalar or mostly shuffles.

use std::marker::PhantomData;

use num_complex::Complex;
use smelta_core::{DType, Op};

use super::CHUNK;
use super::map::{Chunks, Map, MapArgs, Select, formula};
use crate::simd::{Compiled, Loop, Machine, Simd};
use crate::vector_math::Float;

/// The loop of `op` from a first operand of the type `from` to a result of the type `to`, if it is one of these.
pub fn find(simd: Simd, op: Op, from: DType, to: DType) -> Option<Compiled<MapArgs>> {
    macro_rules! of_parts {
        ($T:ty) => {
            match op {
                Op::Real => Some(simd.compile::<Part<$T, 0>>()),
                Op::Imag => Some(simd.compile::<Part<$T, 1>>()),
                Op::Complex => Some(formula!(simd, |re: $T, im: $T, _: ()| -> Complex<$T> { Complex { re, im } })),
                Op::ComplexDivide => Some(formula!(simd, |z: Complex<$T>, w: Complex<$T>, _: ()| -> Complex<$T> {
                    divide(z, w, <$T>::EPSILON, <$T>::MAX)
                })),
                #[cfg(target_arch = "x86_64")]
                Op::Multiply => simd.avx2::<x86::Multiply<$T, 1>>(),
                #[cfg(target_arch = "x86_64")]
                Op::Square => simd.avx2::<x86::Multiply<$T, 0>>(),
                _ => None,
            }
        };
    }
    match (from, to) {
        (DType::Bool, DType::Complex128) if op == Op::Where => Some(simd.compile::<SelectPairs>()),
        (DType::Complex64, _) | (DType::Float32, DType::Complex64) => of_parts!(f32),
        (DType::Complex128, _) | (DType::Float64, DType::Complex128) => of_parts!(f64),
        _ => None,
    }
}

/// The real parts, or with `NTH` as 1 the imaginary ones.
struct Part<T, const NTH: usize>(PhantomData<T>);

impl<T: Copy, const NTH: usize> Loop for Part<T, NTH> {
    type Args = MapArgs;

    #[inline(always)]
    unsafe fn run<M: Machine>(&MapArgs { operands: [z, ..], results, count, .. }: &MapArgs) {
        // Only a loop of unknown length is given shuffles.
        let (repeats, length) = if z.step == 0 { (count, CHUNK) } else { (1, count * CHUNK) };
        for first in (0..repeats).map(|nth| nth * length) {
            for lane in 0..length {
                // SAFETY: the operand has so many consecutive lanes, and the results have them for each repeat.
                unsafe { *results.cast::<T>().add(first + lane) = *z.start.cast::<T>().add(2 * lane + NTH) };
            }
        }
    }
}

/// Picks among elements of 16 bytes as twice as many of 8.
struct SelectPairs;

impl Loop for SelectPairs {
    type Args = MapArgs;

    #[inline(always)]
    unsafe fn run<M: Machine>(&MapArgs { operands: [tests, x, y], results, count, ahead }: &MapArgs) {
        const HALF: usize = CHUNK * size_of::<u64>();
        for nth in 0..count {
            let at = |chunks: Chunks, step| Chunks { start: chunks.start.wrapping_add(nth * chunks.step), step };
            // SAFETY: each operand has this chunk, which is two chunks of halves, and the results have room for it.
            unsafe {
                let (given, mut doubled) = (at(tests, 0).start.cast::<[u8; CHUNK]>().read(), [0u16; CHUNK]);
                for lane in 0..CHUNK {
                    doubled[lane] = u16::from(given[lane]) * 0x101;
                }
                let tests = Chunks { start: std::hint::black_box(&mut doubled).as_mut_ptr().cast(), step: CHUNK };
                Map::<Select<u64>>::run::<M>(&MapArgs {
                    operands: [tests, at(x, HALF), at(y, HALF)],
                    results: results.add(2 * nth * HALF),
                    count: 2,
                    ahead: at(ahead, ahead.step / 2),
                });
            }
        }
    }
}

/// Smith's method, which never squares the divisor, on operands scaled to a safe range.
#[inline(always)]
fn divide<F: Float>(z: Complex<F>, w: Complex<F>, epsilon: F, greatest: F) -> Complex<F> {
    let pick = |test: bool, x: F, y: F| if test { x } else { y };
    // A power of four that moves a number away from overflow and from the subnormals, and its inverse.
    let scales = |z: Complex<F>| {
        let (re, im, tiny, huge) = (z.re.abs(), z.im.abs(), F::MIN_NORMAL / epsilon, greatest * F::of(0.25));
        let (is_tiny, is_huge, small) = ((re < tiny) & (im < tiny), (re > huge) | (im > huge), epsilon * epsilon);
        let scale = |if_huge, if_tiny| pick(is_huge, F::of(if_huge), pick(is_tiny, if_tiny, F::of(1.0)));
        (scale(0.25, F::of(1.0) / small), scale(4.0, small))
    };
    let ((z_scale, z_inverse), (w_scale, _)) = (scales(z), scales(w));
    let (a, b, c, d) = (z.re * z_scale, z.im * z_scale, w.re * w_scale, w.im * w_scale);
    // Multiplying both by i, where need be, makes the divisor's real part the larger.
    let is_steep = d.abs() > c.abs();
    let (a, b, c, d) = (pick(is_steep, -b, a), pick(is_steep, a, b), pick(is_steep, -d, c), pick(is_steep, c, d));
    // Dividing by zero divides each part by +0.
    let slope = d / pick(c == F::of(0.0), F::of(1.0), c);
    let (divisor, scale) = (c + d * slope, w_scale * z_inverse);
    Complex { re: (a + b * slope) / divisor * scale, im: (b - a * slope) / divisor * scale }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::marker::PhantomData;

    use crate::loops::map::{MapArgs, PREFETCHED_BYTES};
    use crate::loops::{CHUNK, prefetch};
    use crate::simd::{Loop, Machine};
    use crate::vector_math::Float;

    /// The table's product of the first operand and the `NTH`, with each number's parts left side by side.
    pub struct Multiply<F, const NTH: usize>(PhantomData<F>);

    impl<F: Float, const NTH: usize> Loop for Multiply<F, NTH> {
        type Args = MapArgs;

        #[inline(always)]
        unsafe fn run<M: Machine>(&MapArgs { operands, results, count, ahead }: &MapArgs) {
            let (bytes, x, y) = (2 * CHUNK * size_of::<F>(), operands[0], operands[NTH]);
            for nth in 0..count {
                if ahead.step != 0 {
                    prefetch(ahead.start.wrapping_add(nth * ahead.step), PREFETCHED_BYTES);
                }
                for at in (0..bytes / size_of::<__m256>()).map(|vector| vector * size_of::<__m256>()) {
                    // SAFETY: the machine has AVX, and both operands and the results have this chunk.
                    unsafe {
                        let (x, y) = (x.start.add(nth * x.step + at), y.start.add(nth * y.step + at));
                        let result = results.add(nth * bytes + at);
                        if F::IS_SINGLE {
                            let (x, y) = (_mm256_loadu_ps(x.cast()), _mm256_loadu_ps(y.cast()));
                            let by_real = _mm256_mul_ps(x, _mm256_moveldup_ps(y));
                            let crossed = _mm256_mul_ps(_mm256_permute_ps::<0xb1>(x), _mm256_movehdup_ps(y));
                            _mm256_storeu_ps(result.cast(), _mm256_addsub_ps(by_real, crossed));
                        } else {
                            let (x, y) = (_mm256_loadu_pd(x.cast()), _mm256_loadu_pd(y.cast()));
                            let by_real = _mm256_mul_pd(x, _mm256_movedup_pd(y));
                            let crossed = _mm256_mul_pd(_mm256_permute_pd::<0x5>(x), _mm256_permute_pd::<0xf>(y));
                            _mm256_storeu_pd(result.cast(), _mm256_addsub_pd(by_real, crossed));
                        }
                    }
                }
            }
        }
    }
}
