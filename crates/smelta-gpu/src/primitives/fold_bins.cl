// Folds a span of the values into one range of the bins, with the walk of scatter.cl, and writes the totals to
// partial[span][bin]. Few bins have several copies, so that work-items seldom meet at one.
//
// The group takes a value each at a time. Those that meet at a cell are *peers*, and find one another by the bits that
// they set there. The last of them folds all their values in order, so timing changes no bit.
typedef struct {
    u64 nothing[2], offset, value_stride, length, width, span, ranges, range, log_copies;
    Walk walk;
} Parameters;

// Past the end it loads the last value again, which costs less than a branch.
#define LOAD_BATCH(first)                                                                     \
    UNROLL for (u32 i = 0; i < BATCH; i++) {                                                  \
        const Index number = start + min((first) + i * GROUP_SIZE + LOCAL_ID, count - 1);     \
        WALK(p.walk, number, positions, nth)                                                  \
        keys[i] = indices[nth];                                                               \
        columns[i] = RANK == 1 ? 0 : (u32)(number - nth * (Index)p.width);                    \
        loaded[i] = values[positions[1] + nth * (Index)p.value_stride];                       \
    }

KERNEL void fold_bins(GLOBAL const Value* values, GLOBAL const Key* indices, GLOBAL Value* partial, const Parameters p) {
    LOCAL Value totals[CELLS], posted[GROUP_SIZE];
    LOCAL u32 visitors[CELLS];
    const u32 nth_span = (u32)GROUP_ID / (u32)p.ranges, first_bin = (u32)GROUP_ID % (u32)p.ranges * (u32)p.range;
    const u32 length = (u32)p.length, width = RANK == 1 ? 1 : (u32)p.width;
    const u32 bins = min((u32)p.range, length * width - first_bin), copies = 1u << (u32)p.log_copies;
    const Index start = (Index)(nth_span * p.span);
    const u32 count = (u32)min(p.span, p.walk.size - start), own_bit = 1u << LOCAL_ID;
    ADVANCE(indices, p.offset);

    Key keys[BATCH];
    u32 columns[BATCH];
    Value loaded[BATCH];
    LOAD_BATCH(0)
    const union { u64 words[2]; Value whole; } nothing = {{p.nothing[0], p.nothing[1]}};
    for (u32 cell = LOCAL_ID; cell < bins * copies; cell += GROUP_SIZE) totals[cell] = nothing.whole, visitors[cell] = 0;
    SUB_GROUP_BARRIER();

    DONT_UNROLL for (u32 first = 0; first < count; first += BATCH * GROUP_SIZE) {
        u32 cells[BATCH], peers[BATCH];
        Value own[BATCH];
        UNROLL for (u32 i = 0; i < BATCH; i++) {
            const u32 bin = ((u32)keys[i] + ((i32)keys[i] < 0 ? length : 0)) * width + columns[i] - first_bin;
            const bool is_taken = (bin < bins) & (first + i * GROUP_SIZE + LOCAL_ID < count);
            cells[i] = is_taken ? bin * copies + (LOCAL_ID & (copies - 1)) : CELLS;
            own[i] = loaded[i];
        }
        // Large tables leave room for few groups, so each must hide the wait for its own loads.
        LOAD_BATCH(first + BATCH * GROUP_SIZE)

        UNROLL for (u32 i = 0; i < BATCH; i++) {
            if (cells[i] < CELLS) atomic_add(visitors + cells[i], own_bit);
            SUB_GROUP_BARRIER();
            peers[i] = cells[i] < CELLS ? visitors[cells[i]] : 0;
            SUB_GROUP_BARRIER();
            if (cells[i] < CELLS) atomic_add(visitors + cells[i], 0 - own_bit);
        }
        UNROLL for (u32 i = 0; i < BATCH; i++) {
            posted[LOCAL_ID] = own[i];
            SUB_GROUP_BARRIER();
            if (peers[i] >> LOCAL_ID == 1) {
                const Value before = totals[cells[i]];
                Value total = own[i];
                for (u32 rest = peers[i] - own_bit; rest != 0; rest -= 1u << LOG2(rest)) {
                    total = fold_combine(posted[LOG2(rest)], total);
                }
                totals[cells[i]] = fold_combine(before, total);
            }
            SUB_GROUP_BARRIER();
        }
    }

    partial += (u64)nth_span * length * width + first_bin;
    for (u32 bin = LOCAL_ID; bin < bins; bin += GROUP_SIZE) {
        // Neighbours start at different copies, which are in different banks.
        Value total = totals[bin * copies + (bin & (copies - 1))];
        for (u32 nth = 1; nth < copies; nth++) {
            total = fold_combine(total, totals[bin * copies + ((bin + nth) & (copies - 1))]);
        }
        partial[bin] = total;
    }
}
