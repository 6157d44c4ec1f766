// `result[m] = Σ filter[first + m × down − i × up] × row[i]`. Results that are `period` apart meet the same taps, at samples
// that are `stride` apart. A team of work-items makes REPEATS such results, and each member takes every TEAMth tap.
typedef struct { u64 offset, length, filter_offset, taps, up, down, first, count, period, stride, width, per_row, rows; } Parameters;

#define EACH_REPEAT UNROLL for (u32 k = 0; k < REPEATS; k++)

KERNEL void polyphase(GLOBAL const T* samples, GLOBAL const T* filter, GLOBAL T* results, const Parameters p) {
    const Index id = GLOBAL_ID / TEAM, up = p.up, stride = p.stride, length = p.length, taps = p.taps;
    const Index wanted = id / (Index)p.per_row, row = min(wanted, (Index)p.rows - 1), nth = id - wanted * (Index)p.per_row;
    const Index block = nth / (Index)p.width, within = nth - block * (Index)p.width, member = LOCAL_ID % TEAM;
    const Index place = (Index)p.first + within * (Index)p.down, whole = place / up;
    // A sample before the row wraps around to one past it.
    Index tap = place - whole * up + member * up, latest = block * REPEATS * stride + whole - member;
    samples += p.offset + row * p.length;
    filter += p.filter_offset;

    T sums[REPEATS];
    EACH_REPEAT sums[k] = 0;
    const Index terms = tap < taps ? (taps - 1 - tap) / (up * TEAM) + 1 : 0;
    if (latest < length && latest >= terms * TEAM && latest + (REPEATS - 1) * stride < length) {
        GLOBAL const T* sample[REPEATS];
        EACH_REPEAT sample[k] = samples + (latest + k * stride);
        UNROLL_BY_8 for (Index term = 0; term < terms; term++, tap += up * TEAM) {
            const T factor = filter[tap];
            EACH_REPEAT {
                sums[k] = fma(factor, *sample[k], sums[k]);
                sample[k] -= TEAM;
            }
        }
    } else {
        DONT_UNROLL for (; tap < taps; tap += up * TEAM, latest -= TEAM) {
            const T factor = filter[tap];
            EACH_REPEAT {
                const Index i = latest + k * stride;
                if (i < length) sums[k] = fma(factor, samples[i], sums[k]);
            }
        }
    }

#if TEAM > 1
    LOCAL T shares[REPEATS][GROUP_SIZE + 1];
    EACH_REPEAT shares[k][LOCAL_ID] = sums[k];
    BARRIER();
#endif
    UNROLL for (u32 turn = 0; turn < (REPEATS + TEAM - 1) / TEAM; turn++) {
        const u32 k = turn * TEAM + member;
        const Index made = (block * REPEATS + k) * (Index)p.period + within;
        if (k >= REPEATS || wanted != row || made >= (Index)p.count) continue;
#if TEAM > 1
        T sum = 0;
        UNROLL for (u32 other = 0; other < TEAM; other++) sum += shares[k][LOCAL_ID - member + other];
#else
        const T sum = sums[turn];
#endif
        results[row * p.count + made] = sum;
    }
}
