// Takes each row down a tree, which is its leaves' values, then its forks, then their sets.

typedef struct { u64 rows, first_score, forks, action; } Parameters;
enum { SET_SCORE, ADD_TO_SCORE, NOTE_LEAF };

KERNEL void walk(GLOBAL f64* scores, GLOBAL u32* leaves, GLOBAL const f64* tree, ROWS_PARAMETERS, Parameters p) {
    if (GLOBAL_ID >= p.rows) return;
    GLOBAL const Fork* forks = (GLOBAL const Fork*)(tree + p.forks + 1);
    GLOBAL const u32* sets = (GLOBAL const u32*)(forks + p.forks);
    const u32 row = GLOBAL_ID;
    const f64 score = p.action == ADD_TO_SCORE ? scores[p.first_score + row] : 0.0;
    i32 place = p.forks ? 0 : ~0;
    while (place >= 0) {
        const Fork fork = forks[place];
        place = has_bit(sets + fork.set, BIN_OF(fork.feature, row, p.rows)) ? fork.children[0] : fork.children[1];
    }
    if (p.action == NOTE_LEAF) leaves[row] = ~place; else scores[p.first_score + row] = score + tree[~place];
}
