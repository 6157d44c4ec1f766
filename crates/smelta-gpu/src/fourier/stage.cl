// One stage of Stockham's transform, in local memory. Before it each line is made of transforms of $span points, and
// it joins them $radix at a time. Its results land in order, so nothing is ever permuted.

INLINE void butterfly_$number(T* x) {
    const R cosines[] = {$cosines}, sines[] = {$sines};
    T y[$radix];
#if $radix % 2 == 0
    // Halving again and again leaves the results in the order of their reversed bits.
    UNROLL for (u32 level = 1; level <= $levels; level++) {
        UNROLL for (u32 nth = 0; nth < $radix / 2; nth++) {
            const u32 gap = $radix >> level, i = nth / gap * 2 * gap + nth % gap, turn = nth % gap << (level - 1);
            const T rest = plus(x[i], negative(x[i + gap]));
            x[i] = plus(x[i], x[i + gap]);
            x[i + gap] = turn == 0 ? rest : 4 * turn == $radix ? over_i(rest) : times(rest, number(cosines[turn], -sines[turn]));
        }
    }
    UNROLL for (u32 k = 0; k < $radix; k++) y[k] = x[((k & 1) << 3 | (k & 2) << 1 | (k & 4) >> 1 | k >> 3) >> (4 - $levels)];
#else
    // The frequencies k and −k share their sums over the points j and −j.
    UNROLL for (u32 k = 0; k <= $radix / 2; k++) {
        T even = x[0], odd = of_real(0);
        UNROLL for (u32 j = 1; j <= $radix / 2; j++) {
            even = plus_scaled(even, plus(x[j], x[$radix - j]), cosines[j * k % $radix]);
            if (k > 0) odd = plus_scaled(odd, plus(x[j], negative(x[$radix - j])), sines[j * k % $radix]);
        }
        y[k] = k > 0 ? plus(even, over_i(odd)) : even;
        if (k > 0) y[$radix - k] = plus(even, negative(over_i(odd)));
    }
#endif
    UNROLL for (u32 k = 0; k < $radix; k++) x[k] = y[k];
}

// The stage's twiddles start `$span − 1` into the table.
INLINE void stage_$number(IN_LOCAL T* memory, GLOBAL const T* twiddles) {
    enum { EACH = LENGTH / $radix, TURNS = (LINES * EACH + GROUP_SIZE - 1) / GROUP_SIZE };
    T x[TURNS][$radix];
    UNROLL for (u32 turn = 0; turn < TURNS; turn++) {
        const u32 nth = min(turn * GROUP_SIZE + ITEM, (u32)(LINES * EACH - 1)), j = nth % EACH;
        UNROLL for (u32 r = 0; r < $radix; r++) {
            x[turn][r] = POINT(nth / EACH, j + r * EACH);
            if ($span > 1 && r > 0) x[turn][r] = times(x[turn][r], twiddles[r * $span - 1 + j % $span]);
        }
        butterfly_$number(x[turn]);
    }
    BARRIER();
    UNROLL for (u32 turn = 0; turn < TURNS; turn++) {
        const u32 nth = turn * GROUP_SIZE + ITEM, j = nth % EACH;
        if (nth >= LINES * EACH) continue;
        UNROLL for (u32 r = 0; r < $radix; r++) POINT(nth / EACH, j / $span * $span * $radix + j % $span + r * $span) = x[turn][r];
    }
    BARRIER();
}

