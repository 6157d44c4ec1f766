// Copies matrices, or makes them from one triangle. If the source comes in parts, they are added.
typedef struct { View source, target; u64 count, rows, columns, below, diagonal, above, parts, part_stride; } Parameters;

// What an element of the target is, as in `Fill`.
#define ZERO 0
#define ONE 1
#define SAME 2
#define CONJUGATE 3
#define REAL_PART 4

KERNEL void arrange(GLOBAL const T* source, GLOBAL T* target, const Parameters p) {
    if (GLOBAL_ID >= p.count) return;
    const Index line = (Index)GLOBAL_ID / (Index)p.columns, matrix = line / (Index)p.rows;
    const Index row = line - matrix * (Index)p.rows, column = (Index)GLOBAL_ID - line * (Index)p.columns;
    const u32 fill = row > column ? p.below : row == column ? p.diagonal : p.above;
    T value = of_real(fill == ONE);
    if (fill >= SAME) {
        source += AT(p.source, matrix, row, column);
        value = *source;
        for (u32 part = 1; part < p.parts; part++) value = plus(value, source[part * p.part_stride]);
    }
    target[AT(p.target, matrix, row, column)] = fill == CONJUGATE ? conjugate(value) : fill == REAL_PART ? of_real(real_part(value)) : value;
}
