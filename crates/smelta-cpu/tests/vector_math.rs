//! The vector maths against `libm`'s `f64` functions: accuracy, special values, and what may be declined.

use std::f64::consts::FRAC_PI_2;

use smelta_cpu::vector_math::{self as math, Float};

const SAMPLES: usize = 20_000;

/// A seeded linear congruential generator. Only its high bits are used.
struct Random(u64);

impl Random {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        low + (high - low) * ((self.0 >> 11) as f64 / (1u64 << 53) as f64)
    }

    /// A number of either sign, whose binary exponent is uniform.
    fn with_exponent(&mut self, low: f64, high: f64) -> f64 {
        self.between(low, high).exp2().copysign(self.between(-1.0, 1.0))
    }
}

fn pick<F: Float>(single: f64, double: f64) -> f64 {
    if F::IS_SINGLE { single } else { double }
}

fn smallest<F: Float>() -> f64 {
    F::MIN_NORMAL.widen() / F::UNIT_SPACING
}

/// Special values and the points where a method or a result's kind changes, with their neighbours and negatives.
fn edges<F: Float>() -> Vec<F> {
    let (largest, normal) = (pick::<F>(f32::MAX.into(), f64::MAX), F::MIN_NORMAL.widen());
    let formats = [smallest::<F>(), normal, largest, largest.ln(), normal.ln(), smallest::<F>().ln()];
    let methods = [0.5, 0.55, 1.0, 2f64.sqrt(), 2.0, 3.0, 4.0, 6.0, 20.0, 40.0, 88.0, 708.0, 1048576.0, 2f64.powi(40)];
    let step = F::of(smallest::<F>()).bits();
    let neighbours = |x: F| [F::with_bits(x.bits() - step), x, F::with_bits(x.bits() + step)];
    let finite = formats.into_iter().chain(methods).map(F::of).flat_map(neighbours);
    finite.chain([0.0, f64::INFINITY, f64::NAN].map(F::of)).flat_map(|x| [x, -x]).collect()
}

fn arguments<F: Float>() -> Vec<F> {
    let mut random = Random(1);
    let mut arguments = edges();
    for _ in 0..SAMPLES {
        let samples = [
            random.with_exponent(smallest::<F>().log2(), F::BIAS + 1.0),
            random.with_exponent(-60.0, 42.0),
            random.with_exponent(-54.0, 0.0) + 1.0,
            random.with_exponent(-54.0, 0.0) - 1.0,
            random.with_exponent(0.0, pick::<F>(20.0, 40.0)).round() * FRAC_PI_2,
            random.between(-2.0, 2.0),
            random.between(-20.0, 20.0),
            random.between(-1.0, 1.0) * pick::<F>(110.0, 750.0),
        ];
        arguments.extend(samples.map(F::of));
    }
    arguments
}

/// Whether `actual` is within `ulps` of `expected`, has its sign, and is infinite, NaN or zero when it is.
fn agrees<F: Float>(actual: F, expected: f64, ulps: f64) -> bool {
    let (actual, rounded) = (actual.widen(), F::of(expected).widen());
    if expected.is_nan() {
        return actual.is_nan();
    }
    if rounded.is_infinite() || expected == 0.0 {
        return actual.to_bits() == rounded.to_bits();
    }
    let ulp = libm::scalbn(1.0, libm::ilogb(expected) - F::FRACTION_BITS as i32).max(smallest::<F>());
    // For `f64` the oracle has an error of its own.
    let allowed = ulps + pick::<F>(0.0, 1.0);
    (actual - expected).abs() / ulp <= allowed && actual.is_sign_negative() == expected.is_sign_negative()
}

fn check<F: Float>(function: fn(F) -> F, oracle: fn(f64) -> f64, ulps: f64, may_decline: fn(F) -> bool) {
    for argument in arguments::<F>() {
        let (x, actual) = (argument.widen(), function(argument));
        let declined = actual.widen().is_nan() && may_decline(argument);
        let expected = oracle(x);
        assert!(
            declined || agrees(actual, expected, ulps),
            "f{} at {x:e}: {:e}, not {expected:e}",
            F::WIDTH,
            actual.widen()
        );
    }
}

fn never<F>(_: F) -> bool {
    false
}

fn near_overflow<F: Float>(x: F) -> bool {
    x.widen() > pick::<F>(88.0, 708.0)
}

fn size_near_overflow<F: Float>(x: F) -> bool {
    near_overflow(x.abs())
}

fn huge_angle<F: Float>(x: F) -> bool {
    x.abs().widen() > pick::<F>(20.0, 40.0).exp2()
}

fn huge<F: Float>(x: F) -> bool {
    x.abs() > F::of(1e18)
}

fn tiny_or_infinite<F: Float>(x: F) -> bool {
    x.abs() <= F::of(pick::<F>(1e-25, 1e-280)) || x.widen().is_infinite()
}

macro_rules! agree_with_libm {
    ($($name:ident: $ulps:literal, $may_decline:ident;)*) => {$(
        #[test]
        fn $name() {
            check::<f32>(math::$name, libm::$name, $ulps, $may_decline);
            check::<f64>(math::$name, libm::$name, $ulps, $may_decline);
        }
    )*};
}

agree_with_libm! {
    exp: 1.5, never;
    exp2: 1.5, never;
    expm1: 2.0, near_overflow;
    log: 2.0, never;
    log2: 2.0, never;
    log10: 2.0, never;
    log1p: 2.0, never;
    sin: 1.5, huge_angle;
    cos: 1.5, huge_angle;
    tan: 3.0, huge_angle;
    asin: 2.5, never;
    acos: 2.5, never;
    atan: 2.5, never;
    sinh: 2.0, size_near_overflow;
    cosh: 2.0, size_near_overflow;
    tanh: 1.5, never;
    erf: 1.5, never;
    asinh: 2.5, huge;
    atanh: 2.5, never;
    cbrt: 1.0, tiny_or_infinite;
}

#[test]
fn acosh() {
    // `libm` gives a number for some negative arguments.
    let oracle = |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    check::<f32>(math::acosh, oracle, 2.5, huge);
    check::<f64>(math::acosh, oracle, 2.5, huge);
}

fn check_hypot<F: Float>() {
    let check = |x: F, y: F| {
        let (actual, x, y) = (math::hypot(x, y), x.widen(), y.widen());
        let must_accept = !(x + y).is_nan() && (F::IS_SINGLE || (1.1e-140..1e150).contains(&x.abs().max(y.abs())));
        let (declined, expected) = (actual.widen().is_nan() && !must_accept, libm::hypot(x, y));
        assert!(declined || agrees(actual, expected, 1.0), "({x:e}, {y:e}): {:e}, not {expected:e}", actual.widen());
    };
    let mut random = Random(4);
    arguments::<F>().into_iter().for_each(|x| check(x, x * F::of(random.with_exponent(-30.0, 30.0))));
    for x in edges::<F>() {
        edges().into_iter().for_each(|y| check(x, y));
    }
}

#[test]
fn hypot() {
    check_hypot::<f32>();
    check_hypot::<f64>();
}

/// `libm::pow` can be hundreds of ULP out when the exponent is above 2³¹, so those go to the system's.
fn pow_oracle(x: f64, y: f64) -> f64 {
    if y.abs() > 2f64.powi(31) { x.powf(y) } else { libm::pow(x, y) }
}

fn check_pow<F: Float>() {
    let check = |x: F, y: F| {
        let (actual, x, y) = (math::pow(x, y), x.widen(), y.widen());
        let must_accept = x >= F::MIN_NORMAL.widen() && (y * x.ln()).abs() < 707.99;
        let declined = actual.widen().is_nan() && !must_accept;
        let expected = pow_oracle(x, y);
        assert!(declined || agrees(actual, expected, 1.5), "{x:e} ^ {y:e}: {:e}, not {expected:e}", actual.widen());
    };
    let mut random = Random(2);
    for x in arguments::<F>() {
        check(x, F::of(random.between(-4.0, 4.0)));
        // An exponent that takes the result anywhere in the range, and a little outside it.
        check(x.abs(), F::of(random.between(-1.0, 1.0) * pick::<F>(110.0, 750.0) / x.abs().widen().ln()));
    }
    for x in edges::<F>() {
        edges().into_iter().for_each(|y| check(x, y));
    }
}

#[test]
fn pow() {
    check_pow::<f32>();
    check_pow::<f64>();
}

fn check_atan2<F: Float>() {
    let check = |y: F, x: F| {
        let (actual, reach) = (math::atan2(y, x), (x.abs() + y.abs()).widen());
        let declined = actual.widen().is_nan() && (reach == 0.0 || reach.is_infinite());
        let (y, x) = (y.widen(), x.widen());
        let expected = libm::atan2(y, x);
        assert!(declined || agrees(actual, expected, 2.5), "({x:e}, {y:e}): {:e}, not {expected:e}", actual.widen());
    };
    let mut random = Random(3);
    for y in arguments::<F>() {
        check(y, F::of(random.between(-4.0, 4.0)));
        check(y, y * F::of(random.with_exponent(-3.0, 3.0)));
    }
    for y in edges::<F>() {
        edges().into_iter().for_each(|x| check(y, x));
    }
}

#[test]
fn atan2() {
    check_atan2::<f32>();
    check_atan2::<f64>();
}

fn check_exact_results<F: Float>() {
    let at = |function: fn(F) -> F, x: f64| function(F::of(x)).widen();
    for function in [math::exp, math::cos, math::cosh] {
        assert_eq!(at(function, 0.0), 1.0);
    }
    for function in [math::tanh, math::erf] {
        assert_eq!(at(function, f64::INFINITY), 1.0);
    }
    assert_eq!(at(math::expm1, f64::NEG_INFINITY), -1.0);
    assert_eq!(at(math::log, 1.0), 0.0);
    for k in libm::ilogb(smallest::<F>())..=F::BIAS as i32 {
        assert_eq!(at(math::log2, libm::scalbn(1.0, k)), f64::from(k));
    }
    let decades = pick::<F>(37.0, 307.0) as i32;
    for k in -decades..=decades {
        assert_eq!(at(math::log10, format!("1e{k}").parse().unwrap()), f64::from(k));
    }
    for root in (0..=250).map(f64::from) {
        assert_eq!(at(math::cbrt, -root.powi(3)), -root);
        assert_eq!(math::hypot(F::of(5.0 * root), F::of(12.0 * root)).widen(), 13.0 * root);
    }
    for base in 1..=2000u64 {
        let powers = (0..64).map_while(|k| Some((k, base.checked_pow(k)? as f64)));
        for (k, power) in powers.take_while(|&(_, power)| power < 2.0 * F::UNIT_SPACING) {
            assert_eq!(math::pow(F::of(base as f64), F::of(k.into())).widen(), power, "{base} ^ {k}");
        }
    }
}

#[test]
fn representable_results_are_exact() {
    check_exact_results::<f32>();
    check_exact_results::<f64>();
}
