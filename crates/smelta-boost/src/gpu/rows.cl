// Reading binned rows, as `data/cells.rs` does. WIDTH lanes of type Cell are side by side.

#define ROWS_PARAMETERS GLOBAL const Cell* lanes, GLOBAL const u64* loose_starts, GLOBAL const u32* loose, GLOBAL const Place* places
#define BIN_OF(feature, row, rows) bin_of(lanes, loose_starts, loose, places, feature, row, rows)

INLINE u64 cell_position(u32 lane, u32 row, u64 rows) { return (lane / WIDTH * rows + row) * WIDTH + lane % WIDTH; }

INLINE u32 bin_of(ROWS_PARAMETERS, u32 feature, u32 row, u64 rows) {
#if IS_PLAIN
    return lanes[cell_position(feature, row, rows)];
#else
    const Place place = places[feature];
    if (place.lane != NONE) {
        const u32 bin = lanes[cell_position(place.lane, row, rows)] - place.shift;
        if (bin < place.bins) return bin;
    }
    for (u64 low = loose_starts[row], high = loose_starts[row + 1]; low < high;) {
        const u64 middle = (low + high) / 2;
        if (loose[middle] - place.offset < place.bins) return loose[middle] - place.offset;
        if (loose[middle] < place.offset) low = middle + 1; else high = middle;
    }
    return place.zero_bin;
#endif
}

INLINE bool has_bit(GLOBAL const u32* set, u32 bin) { return set[bin / 32] >> bin % 32 & 1; }

// The order of rows has two areas, which a leaf's rows swap between as it is split. The root's are in neither.
#define IN_BAG 2
#define ALL_ROWS 3
#define ROW_AT(area, position) ((area) == ALL_ROWS ? (position) : (area) == IN_BAG ? bag[position] : order[(area) * p.rows + (position)])

// Declares `task` as the last of `count` whose field `first` is at most `number`.
#define FIND_TASK(first, number, count)                                    \
    u32 nth_task = 0;                                                      \
    for (u32 end = (count); end - nth_task > 1;) {                         \
        const u32 middle = (nth_task + end) / 2;                           \
        if (tasks[middle].first <= (number)) nth_task = middle;            \
        else end = middle;                                                 \
    }                                                                      \
    GLOBAL Task* task = tasks + nth_task

#if defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

INLINE void add_atomically(GLOBAL i64* total, u64 term) {
    if (term == 0) return;
#if defined(__CUDACC_RTC__)
    atomicAdd((u64*)total, term);
#elif defined(cl_khr_int64_base_atomics)
    atom_add((GLOBAL u64*)total, term);
#else
    const u32 low = (u32)term, carry = atomic_add((GLOBAL u32*)total, low) + low < low;
    atomic_add((GLOBAL u32*)total + 1, (u32)(term >> 32) + carry);
#endif
}
