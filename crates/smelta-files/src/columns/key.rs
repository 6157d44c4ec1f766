//! A category's value, however it is spelt: `3` and `3.0` have one key, as have `(0, 3]` and `(0.0, 3.0]`.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

use crate::text::number;

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Whole(i128),
    /// A float's bits.
    Real(u64),
    /// These three are in nanoseconds. An instant has a time zone.
    Instant(i128),
    Date(i128),
    Duration(i128),
    /// Its ends, and whether it has each.
    Interval(Box<[Key; 2]>, [bool; 2]),
    /// In small letters.
    Word(String),
}

impl Key {
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        Self::of_point(text).or_else(|| Self::of_interval(text)).unwrap_or_else(|| Self::Word(text.to_lowercase()))
    }

    pub fn of_number(number: f64) -> Self {
        let narrow = number as f32;
        match number {
            _ if number.fract() == 0.0 && number.abs() < 1e38 => Self::Whole(number as i128),
            // A float32 stands for its shortest decimal, so that 0.1 is one category in both types.
            _ if f64::from(narrow) == number => Self::Real(narrow.to_string().parse().unwrap_or(number).to_bits()),
            _ => Self::Real(number.to_bits()),
        }
    }

    fn of_point(text: &str) -> Option<Self> {
        let real = || number::grouped(text, b'.').or_else(|| number::named(text)).map(Self::of_number);
        text.parse().ok().map(Self::Whole).or_else(real).or_else(|| Self::of_time(text))
    }

    fn of_time(text: &str) -> Option<Self> {
        if !text.starts_with(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        let instant = || Some(Self::Instant(text.parse::<Timestamp>().ok()?.as_nanosecond()));
        let date = || Some(Self::Date(Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()?.as_nanosecond()));
        let duration = || {
            let span = text.contains(':').then(|| text.parse::<Span>().ok())??;
            Some(Self::Duration(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_nanos()))
        };
        instant().or_else(date).or_else(duration)
    }

    /// As pandas and Polars write one, or as Arrow holds one of pandas', which is then taken to have its right end.
    fn of_interval(text: &str) -> Option<Self> {
        let (left, right) = match text.strip_prefix("{'left':") {
            Some(fields) => fields.strip_suffix('}')?.split_once(", 'right':")?,
            None => text.strip_prefix(['(', '['])?.strip_suffix([')', ']'])?.split_once(',')?,
        };
        let ends = [Self::of_point(left.trim())?, Self::of_point(right.trim())?];
        Some(Self::Interval(ends.into(), [text.starts_with('['), !text.ends_with(')')]))
    }

    /// Where it lies among its like, if they have an order of their own.
    pub fn position(&self) -> Option<f64> {
        match self {
            Self::Whole(at) | Self::Instant(at) | Self::Date(at) | Self::Duration(at) => Some(*at as f64),
            Self::Real(bits) => Some(f64::from_bits(*bits)),
            Self::Interval(ends, _) => ends[0].position(),
            Self::Word(_) => None,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Whole(_) | Self::Real(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_value_share_a_key_and_no_others_do() {
        let values = [
            &["1", "1.0", "1.00", "true"][..],
            &["0.1", "0.10000000149011612"],
            &["9007199254740993"],
            &["9007199254740992"],
            &["inf", "Infinity"],
            &["(0, 3]", "(0.0, 3.0]", "{'left': 0, 'right': 3}"],
            &["[0, 3)"],
            &["2024-02-29", "2024-02-29 00:00:00", "2024-02-29T00:00:00.000"],
            &["2024-02-29 00:00:00+00:00", "2024-02-29 01:00:00+01:00"],
            &["1 days 02:00:00", "1 day, 2:00:00"],
            &["0 days 02:00:00", "2:00:00"],
            &["Oslo", "OSLO "],
        ];
        for (nth, spellings) in values.iter().enumerate() {
            for text in *spellings {
                let like: Vec<_> =
                    (0..values.len()).filter(|&other| Key::of(values[other][0]) == Key::of(text)).collect();
                assert_eq!(like, [nth], "{text}");
            }
        }
    }
}
