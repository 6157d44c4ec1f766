//! Numbers as people write them. Each is correctly rounded.

/// The powers of ten that a float64 holds exactly.
const POWERS: [f64; 23] = {
    let (mut powers, mut nth) = ([1.0; 23], 1);
    while nth < 23 {
        powers[nth] = powers[nth - 1] * 10.0;
        nth += 1;
    }
    powers
};

/// Adds the digits from `at` on to a number, which wraps.
#[inline(always)]
pub(crate) fn digits(bytes: &[u8], at: &mut usize, number: &mut u64) -> usize {
    let start = *at;
    while let Some(digit @ 0..10) = bytes.get(*at).map(|byte| byte.wrapping_sub(b'0')) {
        *number = number.wrapping_mul(10).wrapping_add(digit.into());
        *at += 1;
    }
    *at - start
}

/// The number, as programs write it, that some bytes start with, and its length. Without one, NaN and 0.
#[inline(always)]
pub(crate) fn plain(bytes: &[u8], mark: Option<u8>) -> (f64, usize) {
    let first = bytes.first().copied();
    let is_negative = first == Some(b'-');
    let (mut at, mut mantissa) = (usize::from(is_negative | (first == Some(b'+'))), 0);
    let (whole, mut places) = (digits(bytes, &mut at, &mut mantissa), 0);
    if mark.is_some_and(|mark| bytes.get(at) == Some(&mark)) {
        at += 1;
        places = digits(bytes, &mut at, &mut mantissa);
    }
    if whole + places == 0 {
        return (f64::NAN, 0);
    }
    let mut power = -(places as i64);
    if let [b'e' | b'E', sign, ..] = bytes[at..] {
        let (mut end, mut exponent) = (at + 1 + usize::from(matches!(sign, b'-' | b'+')), 0);
        if let length @ 1.. = digits(bytes, &mut end, &mut exponent) {
            let exponent = if length > 9 { i32::MAX.into() } else { exponent as i64 };
            (at, power) = (end, if sign == b'-' { power - exponent } else { power + exponent });
        }
    }
    // One operation on two exact numbers rounds correctly.
    let size = match POWERS.get(power.unsigned_abs() as usize) {
        Some(scale) if whole + places < 20 && mantissa <= 1 << 53 => match power > 0 {
            true => mantissa as i64 as f64 * scale,
            false => mantissa as i64 as f64 / scale,
        },
        _ => return (long(&bytes[..at], mark), at),
    };
    (f64::from_bits(size.to_bits() | u64::from(is_negative) << 63), at)
}

fn long(bytes: &[u8], mark: Option<u8>) -> f64 {
    let text = str::from_utf8(bytes).expect("a number is ASCII");
    if mark == Some(b',') { text.replace(',', ".").parse() } else { text.parse() }.expect("it is a number")
}

/// The number that all of a text is with that decimal mark. It may have thousands set apart, and a typographer's minus.
pub(crate) fn grouped(text: &str, mark: u8) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(text);
    let sign = if text.starts_with(['-', '\u{2212}']) { -1.0 } else { 1.0 };
    let whole_of = |bytes: &[u8]| match plain(bytes, Some(mark)) {
        (number, length) if length == bytes.len() && !matches!(bytes, [] | [b'-' | b'+', ..] | [.., b',']) => {
            Some(sign * number)
        }
        _ => None,
    };
    if !unsigned.starts_with(|letter: char| letter.is_ascii_digit() || letter == mark.into()) {
        return None;
    }
    whole_of(unsigned.as_bytes()).or_else(|| {
        let (whole, fraction) = unsigned.split_at(unsigned.find(char::from(mark)).unwrap_or(unsigned.len()));
        let gap = whole.chars().find(|letter| !letter.is_ascii_digit()).filter(|&gap| ",. '\u{2019}".contains(gap))?;
        let groups: Vec<_> = whole.split(gap).collect();
        let is_led = (1..=3).contains(&groups[0].len()) && !whole.starts_with('0');
        let are_thousands =
            groups[1..].iter().all(|group| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit()));
        (is_led && are_thousands).then(|| whole_of((groups.concat() + fraction).as_bytes()))?
    })
}

/// What a text is with a decimal point, and with a decimal comma.
pub(crate) fn either_way(text: &str) -> [Option<f64>; 2] {
    [b'.', b','].map(|mark| grouped(text, mark))
}

/// Infinities, and truths as 1 and 0.
pub(crate) fn named(text: &str) -> Option<f64> {
    const NAMES: [(&str, f64); 8] = [
        ("inf", f64::INFINITY),
        ("+inf", f64::INFINITY),
        ("-inf", f64::NEG_INFINITY),
        ("infinity", f64::INFINITY),
        ("+infinity", f64::INFINITY),
        ("-infinity", f64::NEG_INFINITY),
        ("true", 1.0),
        ("false", 0.0),
    ];
    NAMES.iter().find(|(name, _)| text.eq_ignore_ascii_case(name)).map(|&(_, number)| number)
}

/// Whether a text is a number under a currency, a percentage, brackets or the like.
pub(crate) fn is_dressed(text: &str) -> bool {
    let bare = text.trim_matches(|letter| "$€£¥₹%()-\u{2212}\u{2013}+='\" ".contains(letter));
    let is_wide = |letter: char| ('０'..='９').contains(&letter);
    either_way(bare).iter().any(Option::is_some) || (bare.contains(is_wide) && !bare.contains(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_numbers_are_those_of_the_standard_library() {
        let mut state = 1u64;
        let mut draw = |limit: u64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) % limit
        };
        for _ in 0..200_000 {
            let length = 1 + draw(26);
            let text: String =
                (0..length).map(|_| char::from(b"0123456789012345678900.e-"[draw(25) as usize])).collect();
            let (number, length) = plain(text.as_bytes(), Some(b'.'));
            let found = (length == text.len()).then_some(number.to_bits());
            assert_eq!(found, text.parse::<f64>().ok().map(f64::to_bits), "{text}");
        }
    }

    #[test]
    fn each_mark_takes_only_what_it_could_have_written() {
        for (text, expected) in [
            ("1,234", [Some(1234.0), Some(1.234)]),
            ("0,234", [None, Some(0.234)]),
            ("1,23", [None, Some(1.23)]),
            ("\u{2212}1.234,5", [None, Some(-1234.5)]),
            ("1,234,567.25", [Some(1_234_567.25), None]),
            ("1 234,5", [None, Some(1234.5)]),
            ("1'234", [Some(1234.0); 2]),
            ("1.2.3", [None; 2]),
            ("1,", [None; 2]),
            ("--1", [None; 2]),
        ] {
            assert_eq!(either_way(text), expected, "{text}");
        }
    }
}
