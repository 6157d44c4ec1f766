//! Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
//!
//! A *stream* is the blocks of one key whose counters have one high half, in the order of their low halves.

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
/// What each half of the key gains after a round.
const KEY_STEPS: [u64; 2] = [0x9E37_79B9, 0xBB67_AE85];
const ROUNDS: u64 = 10;

/// The block of a counter. Both have their low half first.
///
/// Each 32-bit word sits in a 64-bit lane whose high half is ignored, which is how vector units multiply.
#[inline(always)]
pub fn block([low, high]: [u64; 2], key: u64) -> [u64; 2] {
    let word = |lane: u64| lane & 0xFFFF_FFFF;
    let ([mut a, mut b, mut c, mut d], mut keys) = ([low, low >> 32, high, high >> 32], [key, key >> 32]);
    for _ in 0..ROUNDS {
        let (p, q) = (word(a) * MULTIPLIERS[0], word(c) * MULTIPLIERS[1]);
        [a, b, c, d] = [(q >> 32) ^ b ^ keys[0], q, (p >> 32) ^ d ^ keys[1], p];
        keys = [keys[0].wrapping_add(KEY_STEPS[0]), keys[1].wrapping_add(KEY_STEPS[1])];
    }
    [word(a) | b << 32, word(c) | d << 32]
}

/// The 64-bit word at a position of a stream.
#[inline(always)]
pub fn word64(position: u64, stream: u64, key: u64) -> u64 {
    let [low, high] = block([position >> 1, stream], key);
    if position & 1 == 0 { low } else { high }
}

/// The 32-bit word at a position of a stream.
#[inline(always)]
pub fn word32(position: u64, stream: u64, key: u64) -> u32 {
    let pair = word64(position >> 1, stream, key);
    (if position & 1 == 0 { pair } else { pair >> 32 }) as u32
}

/// The body of a C function that gives the `uint4` [`block`] of a `number`, a `stream` and a `key`, all `u64`.
pub fn c_source() -> String {
    let ([m0, m1], [step0, step1]) = (MULTIPLIERS, KEY_STEPS);
    format!(
        "u32 a = number, b = number >> 32, c = stream, d = stream >> 32, key0 = key, key1 = key >> 32;
    for (int turn = 0; turn < {ROUNDS}; turn++, key0 += {step0:#x}u, key1 += {step1:#x}u) {{
        const u64 p = (u64)a * {m0:#x}u, q = (u64)c * {m1:#x}u;
        a = (u32)(q >> 32) ^ b ^ key0; b = q; c = (u32)(p >> 32) ^ d ^ key1; d = p;
    }}
    const uint4 block = {{a, b, c, d}};
    return block;"
    )
}

#[cfg(test)]
mod tests {
    /// From Random123's `kat_vectors`: the counter, the key and the block.
    #[test]
    fn gives_the_published_answers() {
        let vectors: [[u32; 10]; 3] = [
            [0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
            [!0, !0, !0, !0, !0, !0, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
            [
                0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09, 0x94fdcceb,
                0x5001e420, 0x24126ea1,
            ],
        ];
        for words in vectors {
            let pair = |nth: usize| u64::from(words[2 * nth]) | u64::from(words[2 * nth + 1]) << 32;
            assert_eq!(super::block([pair(0), pair(1)], pair(2)), [pair(3), pair(4)]);
        }
    }
}
