//! How a length is divided among passes, and a pass among stages.

use std::fmt::Write;

use super::tables::root;

const PRIMES: [usize; 6] = [13, 11, 7, 5, 3, 2];

/// Whether a length has no prime factor that lacks a butterfly.
pub(super) fn is_smooth(length: usize) -> bool {
    primes(length).iter().product::<usize>() == length
}

fn primes(mut length: usize) -> Vec<usize> {
    let mut found = Vec::new();
    for prime in PRIMES {
        while length.is_multiple_of(prime) {
            found.push(prime);
            length /= prime;
        }
    }
    found
}

/// The lengths of the fewest passes, each up to `most` and about equal, whose product is a smooth length.
pub(super) fn passes(length: usize, most: usize) -> Vec<usize> {
    let shared_among = |count: usize| {
        let mut lengths = vec![1; count];
        primes(length).into_iter().for_each(|prime| *lengths.iter_mut().min().expect("there is one") *= prime);
        lengths
    };
    let fits = |lengths: &Vec<usize>| lengths.iter().all(|&each| each <= most.max(PRIMES[0]));
    (1..).map(shared_among).find(fits).expect("a pass for each prime fits")
}

/// The radices of a pass, each with the span of the transforms before it. The twos go together, up to 16.
pub(super) fn stages(length: usize) -> impl Iterator<Item = (usize, usize)> {
    let twos = 1 << length.trailing_zeros();
    let radices = passes(twos, 16).into_iter().filter(|&radix| radix > 1).chain(primes(length / twos));
    radices.scan(1, |span, radix| Some((radix, std::mem::replace(span, *span * radix))))
}

/// The source of a pass's stages, and `STAGES`, which runs them.
pub(crate) fn stages_source(length: usize, is_double: bool) -> String {
    let (mut text, mut calls) = (String::from(include_str!("common.cl")), String::new());
    let literal = |value: f64| if is_double { format!("{value:e}") } else { format!("{:e}f", value as f32) };
    for (number, (radix, span)) in stages(length).enumerate() {
        let list = |part: fn([f64; 2]) -> f64| {
            (0..radix).map(|k| literal(part(root(k, radix)))).collect::<Vec<_>>().join(", ")
        };
        text += &include_str!("stage.cl")
            .replace("$number", &number.to_string())
            .replace("$radix", &radix.to_string())
            .replace("$levels", &radix.ilog2().to_string())
            .replace("$span", &span.to_string())
            .replace("$cosines", &list(|[re, _]| re))
            .replace("$sines", &list(|[_, im]| -im));
        _ = write!(calls, " stage_{number}(memory, twiddles);");
    }
    text + "#define STAGES" + &calls + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_and_stages_make_up_their_length() {
        for length in
            (1..3000).chain([1 << 20, 1 << 33, 1_000_000, 13_usize.pow(6)]).filter(|&length| is_smooth(length))
        {
            let lengths = passes(length, 256);
            assert!(lengths.iter().product::<usize>() == length && lengths.iter().all(|&each| each <= 256));
            let joined =
                stages(lengths[0]).fold(1, |done, (radix, span)| (span == done && radix <= 16) as usize * done * radix);
            assert_eq!(joined, lengths[0]);
        }
        assert_eq!((passes(1 << 16, 256), is_smooth(17), is_smooth(2 * 13)), (vec![256; 2], false, true));
    }
}
