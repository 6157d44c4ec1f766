// Prepares the two sorts that line the rows up by leaf, and within each by residual. First it writes each residual.
// Then it writes the leaves in the residuals' order, with the rows that aren't drawn after all the others.

typedef struct { u64 rows, is_second, has_marks; } Parameters;

KERNEL void residuals(GLOBAL f64* results, GLOBAL u32* sorted_leaves, GLOBAL const u32* leaves, GLOBAL const i64* order,
                      GLOBAL const f64* scores, GLOBAL const f32* labels, GLOBAL const u8* marks, Parameters p) {
    const u64 nth = GLOBAL_ID;
    if (nth >= p.rows) return;
    if (p.is_second) sorted_leaves[nth] = p.has_marks && !marks[order[nth]] ? NONE : leaves[order[nth]];
    else results[nth] = labels[nth] - scores[nth];
}
