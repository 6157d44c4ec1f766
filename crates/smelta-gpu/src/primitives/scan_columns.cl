// Scans the middle axis of [outer, length, inner]. A work-item walks down one part of a column, beside its neighbours.
// With GIVES_TOTALS it only writes the part's total. Without, the totals are running ones, if there are several parts.
typedef struct { u64 offset, items, length, inner, parts, part_length; } Parameters;

KERNEL void scan_columns(INPUT_BUFFERS GLOBAL Value* results, GLOBAL Value* totals, const Parameters p INPUT_PARAMETERS) {
    if (GLOBAL_ID >= p.items) return;
    const Index item = (Index)GLOBAL_ID, inner = (Index)p.inner, slab = item / inner, part = slab % (Index)p.parts;
    const u64 start = part * p.part_length, first = (slab / (Index)p.parts * p.length + start) * inner + item % inner;
    const u32 count = (u32)min(p.part_length, p.length - start);
    SEEK(p.offset + first);
    results += first;

    Value total = READ(0);
    const Value carry = !GIVES_TOTALS && part > 0 ? totals[item - inner] : total;
    for (u32 done = 0; done < count; done += BATCH) {
        Value batch[BATCH];
        READ_EACH(BATCH, batch[i], 0, (Index)min(done + i, count - 1) * inner)
        UNROLL for (u32 i = 0; i < BATCH; i++) {
            if (done + i < count) {
                if (done + i > 0) total = fold_combine(total, batch[i]);
                if (!GIVES_TOTALS) results[(Index)(done + i) * inner] = part > 0 ? fold_combine(carry, total) : total;
            }
        }
    }
    if (GIVES_TOTALS) totals[item] = total;
}
