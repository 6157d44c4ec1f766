// Copies the lanes so that they lie one after another. A feature's cells then share cache lines, as a partition needs.

typedef struct { u64 rows, lanes; } Parameters;

KERNEL void by_lane(GLOBAL Cell* copy, GLOBAL const Cell* lanes, Parameters p) {
    if (GLOBAL_ID >= p.rows) return;
    for (u32 lane = 0; lane < p.lanes; lane++) copy[lane * p.rows + GLOBAL_ID] = lanes[cell_position(lane, GLOBAL_ID, p.rows)];
}
