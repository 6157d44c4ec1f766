// Householder's QR of a column-major panel of up to WIDTH columns, with one group for each matrix. R stays in the panel.
// The reflections' product is I − V T Vᴴ, and it writes V on and below its diagonal, and T on and above. Signs are LAPACK's.
typedef struct { View panel, vectors, triangle; u64 rows, width; } Parameters;

// The work-items that share a column.
#define LANES (GROUP_SIZE / WIDTH)

// Gives every work-item the fold of `value` over the group.
#define FOLD(value, combine)                                                                              \
    partial[LOCAL_ID] = value;                                                                            \
    BARRIER();                                                                                            \
    if (LOCAL_ID < WIDTH) {                                                                               \
        for (u32 nth = WIDTH; nth < GROUP_SIZE; nth += WIDTH) value = combine(value, partial[nth + LOCAL_ID]); \
        partial[GROUP_SIZE + LOCAL_ID] = value;                                                           \
    }                                                                                                     \
    BARRIER();                                                                                            \
    value = partial[GROUP_SIZE];                                                                          \
    for (u32 nth = 1; nth < WIDTH; nth++) value = combine(value, partial[GROUP_SIZE + nth])
#define ADD(x, y) ((x) + (y))

KERNEL void qr_panel(GLOBAL T* panel, GLOBAL T* vectors, GLOBAL T* triangles, const Parameters p) {
    LOCAL R partial[GROUP_SIZE + WIDTH];
    LOCAL T dot_parts[GROUP_SIZE], dots[WIDTH], triangle[WIDTH][WIDTH];
    panel += AT(p.panel, GROUP_ID, 0, 0);
    vectors += AT(p.vectors, GROUP_ID, 0, 0);
    const u32 rows = p.rows, width = p.width, column = LOCAL_ID / LANES, lane = LOCAL_ID % LANES;

    for (u32 j = 0; j < width; j++) {
        GLOBAL T* x = panel + j * p.panel.column;
        GLOBAL T* v = vectors + j * p.vectors.column;
        // The column is measured in units of its largest part, so that no square overflows or vanishes.
        R unit = 0, tail = 0;
        for (u32 row = j + LOCAL_ID; row < rows; row += GROUP_SIZE) unit = fmax(unit, largest_part(x[row]));
        FOLD(unit, fmax);
        unit = unit > 0 ? unit : 1;
        for (u32 row = j + 1 + LOCAL_ID; row < rows; row += GROUP_SIZE) tail += squared_magnitude(over_real(x[row], unit));
        FOLD(tail, ADD);

        const T head = over_real(x[j], unit);
        const bool reflects = tail != 0 || imaginary_part(head) != 0;
        const R beta = -copysign(sqrt(squared_magnitude(head) + tail), real_part(head));
        const T gap = plus(head, of_real(-beta));
        const T tau = reflects ? over_real(gap, -beta) : of_real(0), factor = reflects ? over(of_real(1), gap) : of_real(0);
        for (u32 row = j + LOCAL_ID; row < rows; row += GROUP_SIZE)
            v[row] = row == j ? of_real(1) : times(over_real(x[row], unit), factor);
        GLOBAL_BARRIER();

        // Its products with the later columns reflect those, and its products with the earlier vectors extend T.
        GLOBAL T* other = column < j ? vectors + column * p.vectors.column : panel + column * p.panel.column;
        const u32 end = column != j && column < width ? rows : 0;
        T dot = of_real(0);
        UNROLL_BY_8 for (u32 row = j + lane; row < end; row += LANES) dot = plus_product(dot, conjugate(v[row]), other[row]);
        dot_parts[lane * WIDTH + column] = dot;
        BARRIER();
        if (LOCAL_ID < WIDTH) {
            T sum = dot_parts[LOCAL_ID];
            for (u32 nth = 1; nth < LANES; nth++) sum = plus(sum, dot_parts[nth * WIDTH + LOCAL_ID]);
            dots[LOCAL_ID] = sum;
        }
        BARRIER();
        if (column > j && reflects) {
            const T step = times(conjugate(tau), dots[column]);
            for (u32 top = j + lane; top < end; top += 8 * LANES) {
                T values[8];
                UNROLL for (u32 nth = 0, row = top; nth < 8; nth++, row += LANES)
                    values[nth] = row < end ? less_product(other[row], v[row], step) : step;
                UNROLL for (u32 nth = 0, row = top; nth < 8; nth++, row += LANES) {
                    if (row < end) other[row] = values[nth];
                }
            }
        }
        if (LOCAL_ID <= j) {
            T sum = of_real(LOCAL_ID == j);
            for (u32 c = LOCAL_ID; c < j; c++) sum = less_product(sum, triangle[LOCAL_ID][c], conjugate(dots[c]));
            triangles[AT(p.triangle, GROUP_ID, LOCAL_ID, j)] = triangle[LOCAL_ID][j] = times(tau, sum);
            if (LOCAL_ID == j && reflects) x[j] = of_real(beta * unit);
        }
        GLOBAL_BARRIER();
    }
}
