//! Each element as a word.

use smelta_core::{DType, Scalar};

use super::decimal::{Decimal, round_to};

/// Smaller magnitudes are written in scientific notation.
const LEAST_POSITIONAL: f64 = 1e-4;
/// So is an array whose magnitudes differ by more than this factor.
const MAX_POSITIONAL_RATIO: f64 = 1e3;

/// The magnitude from which a float on its own is written in scientific notation. In an array it is at most 10⁸.
fn least_scientific(dtype: DType) -> f64 {
    match dtype {
        DType::Float16 => 1e3,
        DType::Float32 => 1e6,
        _ => 1e16,
    }
}

/// The elements of an array, as words of one width whose points line up.
pub(super) fn aligned(elements: &[Scalar], dtype: DType, precision: usize) -> Vec<String> {
    let column = |part: fn((f64, f64)) -> f64, plus| {
        let values: Vec<_> = elements.iter().map(|element| part(element.parts())).collect();
        float_column(&values, dtype.real(), precision, plus)
    };
    if dtype.is_float() {
        column(|(re, _)| re, "")
    } else if dtype.is_complex() {
        let join = |(re, im): (String, String)| format!("{re}{:1$}", format!("{}j", im.trim_end()), im.len() + 1);
        column(|(re, _)| re, "").into_iter().zip(column(|(_, im)| im, "+")).map(join).collect()
    } else {
        let words: Vec<_> = elements.iter().map(|&element| alone(element, dtype, None)).collect();
        let width = if dtype == DType::Bool { "False".len() } else { widest(words.iter().map(String::len)) };
        words.iter().map(|word| format!("{word:>width$}")).collect()
    }
}

/// The element of an array without axes, which is written as Python writes a number.
pub(super) fn alone(element: Scalar, dtype: DType, precision: Option<usize>) -> String {
    let float = |value, plus, no_fraction| float_alone(value, dtype.real(), precision, plus, no_fraction);
    match element {
        Scalar::Bool(value) => if value { "True" } else { "False" }.into(),
        Scalar::Int(value) => value.to_string(),
        Scalar::Float(value) => float(value, "", ".0"),
        Scalar::Complex(re, im) if re == 0.0 && re.is_sign_positive() => float(im, "", "") + "j",
        Scalar::Complex(re, im) => format!("({}{}j)", float(re, "", ""), float(im, "+", "")),
    }
}

fn float_alone(value: f64, dtype: DType, precision: Option<usize>, plus: &str, no_fraction: &str) -> String {
    if !value.is_finite() {
        return non_finite(value, plus);
    }
    let precision = precision.unwrap_or(usize::MAX);
    let (decimal, ending) = if value == 0.0 || (LEAST_POSITIONAL..least_scientific(dtype)).contains(&value.abs()) {
        let decimal = Decimal::positional(value, dtype, precision);
        let ending = if decimal.fraction.is_empty() { no_fraction } else { "" };
        (decimal, ending.into())
    } else {
        let decimal = Decimal::scientific(value, dtype, precision);
        let ending = decimal.exponent_text(2);
        (decimal, ending)
    };
    let point = if decimal.fraction.is_empty() { "" } else { "." };
    format!("{}{}{point}{}{ending}", sign(value, plus), decimal.whole, decimal.fraction)
}

fn float_column(values: &[f64], dtype: DType, precision: usize, plus: &str) -> Vec<String> {
    let finite: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let is_scientific = needs_exponents(&finite, dtype);
    let notation = if is_scientific { Decimal::scientific } else { Decimal::positional };
    let decimals: Vec<_> = finite.iter().map(|&value| notation(value, dtype, precision)).collect();
    let places = widest(decimals.iter().map(|decimal| decimal.fraction.len()));
    let exponent_digits = if decimals.iter().any(|decimal| decimal.exponent.abs() >= 100) { 3 } else { 2 };

    let mut decimals = decimals.into_iter();
    let word = |&value: &f64| {
        let Some(mut decimal) = value.is_finite().then(|| decimals.next()).flatten() else {
            return non_finite(value, plus);
        };
        if is_scientific && decimal.fraction.len() < places {
            decimal = Decimal::rounded(value, places);
        }
        let exponent = if is_scientific { decimal.exponent_text(exponent_digits) } else { String::new() };
        format!("{}{}.{:places$}{exponent}", sign(value, plus), decimal.whole, decimal.fraction)
    };
    let words: Vec<_> = values.iter().map(word).collect();
    let width = widest(words.iter().map(String::len));
    words.iter().map(|word| format!("{word:>width$}")).collect()
}

/// NumPy makes these comparisons in the array's own type.
fn needs_exponents(finite: &[f64], dtype: DType) -> bool {
    let magnitudes = finite.iter().map(|value| value.abs()).filter(|&magnitude| magnitude > 0.0);
    let (least, greatest) = (magnitudes.clone().fold(f64::INFINITY, f64::min), magnitudes.fold(0.0, f64::max));
    greatest >= least_scientific(dtype).min(1e8)
        || least < round_to(dtype, LEAST_POSITIONAL)
        || round_to(dtype, greatest / least) > MAX_POSITIONAL_RATIO
}

fn non_finite(value: f64, plus: &str) -> String {
    if value.is_nan() { format!("{plus}nan") } else { format!("{}inf", sign(value, plus)) }
}

fn sign(value: f64, plus: &str) -> &str {
    if value.is_sign_negative() { "-" } else { plus }
}

fn widest(widths: impl Iterator<Item = usize>) -> usize {
    widths.max().unwrap_or(0)
}
