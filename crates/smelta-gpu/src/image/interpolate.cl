// Evaluates splines at a grid of points, which is seen as `rows` of `width`. Each point has `lanes` work-items for its
// `inner` interleaved splines. A work-item takes ITEMS points, or REPEATS splines at one point.
typedef struct {
    u64 offset, given_offset, outer, size, inner, lanes, batches, rows, width, tiles_across, tiles, margin, fill;
    u64 lengths[RANK], real_lengths[RANK];
#if GRID_RANK
    u64 shape[GRID_RANK], matrix[RANK * GRID_RANK], offsets[RANK], shifts[GRID_RANK];
#endif
} Parameters;

typedef struct {
    // Mesa misplaces the fields after a bool.
    u32 exists;
    // The number of its first spline among the outer and among the inner ones, and where that and its result lie.
    Index block, lane, source, target;
    Real coordinates[RANK];
} Point;

#define INNER (HAS_INNER ? (Index)p->inner : 1)

INLINE Point point_of(u32 item, GLOBAL const Given* given, const Parameters* p) {
    const Index lanes = HAS_INNER ? p->lanes : 1, rows = p->rows, width = p->width, columns = width * lanes;
#if IS_TILED
    // A tile has 32 columns. Each 32 work-items take 4 rows of 8, which are compact however the grid is turned.
    const Index group = GROUP_ID, batch = HAS_BATCHES ? group / (Index)p->tiles : 0, tile = group - batch * (Index)p->tiles;
    const Index column = tile % (Index)p->tiles_across * 32 + (LOCAL_ID / 32 % 4 * 8 + LOCAL_ID % 8);
    const Index row = (tile / (Index)p->tiles_across * ITEMS + item) * (GROUP_SIZE / 32) + (LOCAL_ID / 128 * 4 + LOCAL_ID / 8 % 4);
#else
    const Index own = ((Index)GROUP_ID * ITEMS + item) * GROUP_SIZE + LOCAL_ID;
    const Index batch = HAS_BATCHES ? own / (rows * columns) : 0, rest = own - batch * rows * columns;
    const Index row = GRID_RANK == 1 ? 0 : rest / columns, column = rest - row * columns;
#endif
    const Index x = column / lanes;
    Point point;
    point.exists = column < columns && row < rows && batch < (Index)p->batches;
    point.block = REPEATS_INNER ? batch : batch * REPEATS;
    point.lane = column % lanes;
    point.source = point.block * (Index)p->size + point.lane;
    point.target = ((point.block * rows + row) * width + x) * INNER + point.lane;
#if GRID_RANK
    Real index[GRID_RANK];
    Index outer = row;
    index[GRID_RANK - 1] = x;
    UNROLL for (int axis = GRID_RANK - 2; axis >= 0; axis--) {
        index[axis] = axis ? outer % (Index)p->shape[axis] : outer;
        outer /= (Index)p->shape[axis];
    }
#endif
    UNROLL for (int axis = 0; axis < RANK; axis++) {
#if GRID_RANK
        Real sum = REAL(p->offsets[axis]);
        UNROLL for (int nth = 0; nth < GRID_RANK; nth++)
            sum += (index[nth] + REAL(p->shifts[nth])) * REAL(p->matrix[axis * GRID_RANK + nth]);
#else
        const Real sum = point.exists ? given[(axis * rows + row) * width + x] : 0;
#endif
        point.coordinates[axis] = MODE == NEAREST || MODE == GRID_CONSTANT ? sum + REAL(p->margin) : sum;
    }
    return point;
}

// Says whether the value is the fill.
INLINE bool find_taps(Point point, bool is_interior, const Parameters* p, Taps* taps) {
    bool is_outside = false;
    Offset stride = INNER;
    UNROLL for (int axis = RANK - 1; axis >= 0; axis--) {
        const Offset length = p->lengths[axis];
        if (!is_interior) is_outside |= fold_coordinate(&point.coordinates[axis], REAL(p->real_lengths[axis]));
        const Offset first = weigh(point.coordinates[axis], taps->weights + axis * TAPS);
        UNROLL for (int tap = 0; tap < TAPS; tap++) {
            const Offset index = first + tap;
            if (is_interior || (index >= 0 && index < length)) taps->offsets[axis * TAPS + tap] = index * stride;
            else taps->offsets[axis * TAPS + tap] = MODE == GRID_CONSTANT ? -(Offset)p->size : fold_index(index, length) * stride;
        }
        stride *= length;
    }
    return is_outside;
}

KERNEL void interpolate(GLOBAL const Coefficient* coefficients, GLOBAL const Given* given, GLOBAL T* results,
                        const Parameters parameters) {
    // Mesa can't index a kernel's arguments in a loop.
    Parameters copy = parameters;
    const Parameters* p = &copy;
    const T fill = (T)REAL(p->fill);
    coefficients += p->offset;
    given += p->given_offset;
    Taps taps;
#if ITEMS > 1
    // Points whose taps are all within the array take no branch, so their loads are under way together.
    Point points[ITEMS];
    bool are_interior = true;
    UNROLL for (int item = 0; item < ITEMS; item++) {
        points[item] = point_of(item, given, p);
        are_interior &= points[item].exists;
        UNROLL for (int axis = 0; axis < RANK; axis++) {
            const Real at = points[item].coordinates[axis];
            are_interior &= (at >= ORDER / 2) & (at < REAL(p->real_lengths[axis]) - (ORDER / 2 + 1));
        }
    }
    if (are_interior) {
        T values[ITEMS];
        UNROLL for (int item = 0; item < ITEMS; item++) {
            find_taps(points[item], true, p, &taps);
            values[item] = blend(coefficients + points[item].source, &taps, false, fill);
        }
        UNROLL for (int item = 0; item < ITEMS; item++) results[points[item].target] = values[item];
        return;
    }
#endif
    DONT_UNROLL for (u32 item = 0; item < ITEMS; item++) {
        const Point point = point_of(item, given, p);
        // PoCL 7 miscompiles a return from within this loop, and writes past the results.
        if (!point.exists) continue;
        const bool is_outside = find_taps(point, false, p, &taps);
        const Index source_step = REPEATS_INNER ? p->lanes : p->size;
        const Index target_step = REPEATS_INNER ? p->lanes : p->rows * p->width * p->inner;
        T values[REPEATS];
#define EXISTS(nth) (nth == 0 || (REPEATS_INNER ? point.lane + nth * source_step < INNER : point.block + nth < (Index)p->outer))
        UNROLL for (int nth = 0; nth < REPEATS; nth++) values[nth] = fill;
        if (!is_outside) {
            UNROLL for (int nth = 0; nth < REPEATS; nth++) {
                const Index source = point.source + (EXISTS(nth) ? nth * source_step : 0);
                values[nth] = blend(coefficients + source, &taps, MODE == GRID_CONSTANT, fill);
            }
        }
        UNROLL for (int nth = 0; nth < REPEATS; nth++)
            if (EXISTS(nth)) results[point.target + nth * target_step] = values[nth];
    }
}
