// Bins a piece of a dense table, as `data/mapper.rs` does. A group takes ROWS rows of 8 features, and neighbours share
// a feature, so that their searches start on the same edges.

typedef struct { u64 all_rows, first_row, rows, first_feature, features, first_column, offset, row_step, column_step; } Parameters;
typedef struct { u32 column, first_edge, edges, nan_bin, is_categorical; } Mapper;

KERNEL void bin(GLOBAL Cell* lanes, GLOBAL const Value* values, GLOBAL const Mapper* mappers, GLOBAL const f64* edges,
                GLOBAL const u32* category_bins, Parameters p) {
    const u32 tiles = (p.features + 7) / 8;
    for (u32 nth = LOCAL_ID; nth < 8 * ROWS; nth += GROUP_SIZE) {
        const u32 row = GROUP_ID / tiles * ROWS + nth % ROWS, feature = GROUP_ID % tiles * 8 + nth / ROWS;
        if (row >= p.rows || feature >= p.features) continue;
        const Mapper mapper = mappers[p.first_feature + feature];
        const f64 value = values[p.offset + row * p.row_step + (mapper.column - p.first_column) * p.column_step];
        const f64 sought = mapper.is_categorical ? trunc(value) : value;
        u32 low = mapper.first_edge;
        for (u32 high = low + mapper.edges; low < high;) {
            const u32 middle = (low + high) / 2;
            if (edges[middle] < sought) low = middle + 1; else high = middle;
        }
        u32 bin = low - mapper.first_edge;
        if (mapper.is_categorical) bin = bin < mapper.edges && edges[low] == sought ? category_bins[low] : 0;
        lanes[cell_position(p.first_feature + feature, p.first_row + row, p.all_rows)] = value != value ? mapper.nan_bin : bin;
    }
}
