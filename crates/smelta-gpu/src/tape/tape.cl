// Plays a tape in one group, with a barrier after each step. step.rs gives the format.

// An element of any type. Integers are widened, and only complex128 needs the high half.
typedef struct { u64 low, high; } Value;
typedef struct { uint4 lines[LINES]; } Tape;
typedef GLOBAL u8* Buffer;

INLINE Value pair(u64 low, u64 high) { const Value value = {low, high}; return value; }

#define CONVERTS(type, decoded, low, high)                   \
    INLINE type to_##type(Value value) { return decoded; }   \
    INLINE Value from_##type(type number) { return pair(low, high); }
#define CONVERTS_INTEGER(type) CONVERTS(type, (type)value.low, (u64)number, 0)
CONVERTS_INTEGER(boolean) CONVERTS_INTEGER(f16)
CONVERTS_INTEGER(i8) CONVERTS_INTEGER(i16) CONVERTS_INTEGER(i32) CONVERTS_INTEGER(i64)
CONVERTS_INTEGER(u8) CONVERTS_INTEGER(u16) CONVERTS_INTEGER(u32) CONVERTS_INTEGER(u64)
CONVERTS(f32, as_float((u32)value.low), as_uint(number), 0)
INLINE c64 single_parts(u64 bits) { const c64 z = {as_float((u32)bits), as_float((u32)(bits >> 32))}; return z; }
CONVERTS(c64, single_parts(value.low), as_uint(number.re) | (u64)as_uint(number.im) << 32, 0)
#if HAS_FLOAT64
CONVERTS(f64, as_double(value.low), as_ulong(number), 0)
INLINE c128 double_parts(Value value) { const c128 z = {as_double(value.low), as_double(value.high)}; return z; }
CONVERTS(c128, double_parts(value), as_ulong(number.re), as_ulong(number.im))
#endif

// `quick` is the size of a float, if the case is one of the quick ones on those. It is 0 for any case.
INLINE Value apply(u32 quick, u32 code, Value x, Value y, Value z) {
    if (quick == 8) { APPLY_QUICK_8 }
    else if (quick == 4) { APPLY_QUICK_4 }
    else if (code == WHERE) return x.low ? y : z;
    else { APPLY_ANY }
    return x;
}

INLINE Value combine(u32 quick, u32 code, Value x, Value y) {
    if (quick) return apply(quick, code, x, y, y);
    COMBINE_ANY
    return x;
}

// The first quick case of a size is the sum, and the next is the product.
#define QUICK_SUM(size) (FIRST_QUICK + ((size) == 4) * QUICK_OPS)
#define STEP const IN_LOCAL uint4* step, const IN_LOCAL Buffer* buffers
#define KIND(operand) (quick ? header.x >> 8 * (operand) & 31 | (quick / 4 + 1) << 5 : header.x >> 8 * (operand) & 255)

INLINE u32 size_shift(u32 kind) { return kind >= 5 << 5 ? (kind >> 5) - 5 : kind >> 5; }

// The aligned word around an element. Widening it comes apart, so that a step's loads are under way together.
INLINE Value fetch(STEP, u32 kind, u32 at) {
    if ((kind & 31) == CONSTANT) {
        const uint4 line = step[at >> 3];
        return pair(line.x | (u64)line.y << 32, line.z | (u64)line.w << 32);
    }
    GLOBAL u64* word = (GLOBAL u64*)buffers[kind & 31] + ((u64)at << size_shift(kind) >> 3);
    return pair(word[0], kind >> 5 == 4 ? word[1] : 0);
}

INLINE Value widen(Value value, u32 kind, u32 at) {
    const u32 shift = size_shift(kind);
    if (shift < 3) {
        const u32 unused = 64 - (8 << shift);
        const u64 top = value.low >> (at << shift & 7) * 8 << unused;
        value.low = kind >= 5 << 5 ? (u64)((i64)top >> unused) : top >> unused;
    }
    return value;
}

INLINE Value load(STEP, u32 kind, u32 at) { return widen(fetch(step, buffers, kind, at), kind, at); }

INLINE void store(STEP, u32 kind, u32 at, Value value) {
    const Buffer buffer = buffers[kind & 31];
    const u32 shift = size_shift(kind);
    if (shift == 3) ((GLOBAL u64*)buffer)[at] = value.low;
    else if (shift == 2) ((GLOBAL u32*)buffer)[at] = (u32)value.low;
    else if (shift == 0) buffer[at] = (u8)value.low;
    else if (shift == 1) ((GLOBAL u16*)buffer)[at] = (u16)value.low;
    else { ((GLOBAL u64*)buffer)[2 * (u64)at] = value.low; ((GLOBAL u64*)buffer)[2 * (u64)at + 1] = value.high; }
}

INLINE uint4 stepped(uint4 at, uint4 strides, u32 steps) {
    at.x += strides.x * steps; at.y += strides.y * steps; at.z += strides.z * steps; at.w += strides.w * steps;
    return at;
}

// The operands' positions at a row-major index of some axes.
INLINE uint4 moved(uint4 at, const IN_LOCAL uint4* axes, u32 rank, u32 index) {
    DONT_UNROLL for (; rank > 1; rank--, axes += 2) {
        const u32 rest = mul_hi(index, axes[1].y);
        at = stepped(at, axes[0], index - rest * axes[1].x);
        index = rest;
    }
    return rank ? stepped(at, axes[0], index) : at;
}

INLINE void map(STEP, uint4 header, u32 quick) {
    DONT_UNROLL for (u32 index = LOCAL_ID; index < header.z; index += GROUP_SIZE) {
        const uint4 at = moved(step[1], step + 2, header.w >> 8 & 255, index);
        Value result = fetch(step, buffers, KIND(1), at.y);
        if (quick || header.y) {
            const Value second = fetch(step, buffers, KIND(2), at.z), z = load(step, buffers, KIND(3), at.w);
            const Value x = widen(result, KIND(1), at.y), y = widen(second, KIND(2), at.z);
            if (!quick && header.y == IOTA) {
                result.low = index;
            } else if (!quick && header.y == GATHER) {
                // The table's length and stride are in z. An index out of range gives the first element.
                const u64 place = y.low + ((i64)y.low < 0 ? z.low : 0);
                result = load(step, buffers, KIND(1), at.y + (place < z.low ? (u32)place * (u32)z.high : 0));
            } else {
                result = apply(quick, header.y, x, y, z);
            }
        } else {
            result = widen(result, KIND(1), at.y);
        }
        store(step, buffers, KIND(0), at.x, result);
    }
}

// Each row has a team. If that is several work-items, then the teams of all rows fit the group together.
INLINE void fold(STEP, uint4 header, u32 quick, IN_LOCAL Value* totals) {
    const u32 code = quick ? QUICK_SUM(quick) : header.y & 0xffff, term_code = quick ? code + 1 : header.y >> 16;
    const u32 count = header.z & 0xffff, width = header.z >> 16;
    const u32 rank = header.w >> 8 & 255, shift = header.w >> 24, team = 1 << shift, member = LOCAL_ID & (team - 1);
    const IN_LOCAL uint4* row_axes = step + 2 + (rank ? 2 * rank - 1 : 0);
    const bool finds = code >= FIRST_FIND, takes_part = LOCAL_ID >> shift < count;
    Value total = pair(0, 0);
    uint4 start = step[1];
    DONT_UNROLL for (u32 row = LOCAL_ID >> shift; row < count; row += GROUP_SIZE >> shift) {
        start = moved(step[1], step + 2, rank, row);
        total = load(step, buffers, KIND(3), start.w);
        DONT_UNROLL for (u32 index = member; index < width; index += team) {
            const uint4 at = moved(start, row_axes, header.w >> 16 & 255, index);
            const Value first = fetch(step, buffers, KIND(1), at.y), second = load(step, buffers, KIND(2), at.z);
            Value term = widen(first, KIND(1), at.y);
            if (header.y >> 16) term = combine(quick, term_code, term, second);
            if (finds) term.high = index;
            total = combine(quick, code, total, term);
        }
        if (team == 1) store(step, buffers, KIND(0), start.x, finds ? pair(total.high, 0) : total);
    }
    if (takes_part) totals[LOCAL_ID] = total;
    DONT_UNROLL for (u32 distance = team >> 1; distance > 0; distance >>= 1) {
#if SHUFFLE_PTX
        if (distance < 32) SUB_GROUP_BARRIER(); else
#endif
        BARRIER();
        if (takes_part && member < distance) totals[LOCAL_ID] = total = combine(quick, code, total, totals[LOCAL_ID + distance]);
    }
    if (takes_part && team > 1 && member == 0) store(step, buffers, KIND(0), start.x, finds ? pair(total.high, 0) : total);
}

#define PARAMETER(slot) GLOBAL u8* buffer##slot,
#define NOTE(slot) buffers[slot] = buffer##slot;
#define COPY(line) lines[line] = tape.lines[line];

KERNEL void play(FOR_EACH_SLOT(PARAMETER) const Tape tape) {
    LOCAL uint4 lines[LINES];
    LOCAL Buffer buffers[SLOTS];
    LOCAL Value totals[MAX_GROUP_SIZE];
    const u32 length = tape.lines[0].x;
    if (LOCAL_ID == 0) { FOR_EACH_SLOT(NOTE) }
#if SHUFFLE_PTX
    for (u32 line = LOCAL_ID; line < length; line += GROUP_SIZE) lines[line] = tape.lines[line];
#else
    // Given a computed index into an argument, a compiler may copy all of it for each work-item. Mesa's crashes.
    if (LOCAL_ID == 0) { FOR_EACH_LINE(COPY) }
#endif
    DONT_UNROLL for (u32 line = 1; line < length;) {
        GLOBAL_BARRIER();
        const uint4 header = lines[line];
        if (header.z >> 16 == 0) {
            if (HAS_FLOAT64 && header.y - QUICK_SUM(8) < QUICK_OPS) map(lines + line, buffers, header, 8);
            else if (header.y - QUICK_SUM(4) < QUICK_OPS) map(lines + line, buffers, header, 4);
            else map(lines + line, buffers, header, 0);
        } else {
            const u32 code = header.y & 0xffff;
            if (HAS_FLOAT64 && code == QUICK_SUM(8)) fold(lines + line, buffers, header, 8, totals);
            else if (code == QUICK_SUM(4)) fold(lines + line, buffers, header, 4, totals);
            else fold(lines + line, buffers, header, 0, totals);
        }
        line += header.w & 255;
    }
}
