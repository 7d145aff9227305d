/* The network's kernels, as backend/formulas.h defines them. The arena is `words`. */

/* A block takes SLAB steps of the depth at a time, and each thread makes PATCH by PATCH numbers of its tile.
 */
enum { SLAB = 16, PATCH = 4, SIDE = GPU_TILE / PATCH, SLAB_ROW = GPU_TILE + 1 };

/* Neighbouring threads read neighbouring places, whichever way the matrix lies. */
#define DEFINE_MULTIPLY(T)                                                                                   \
    FUNCTION void read_slab_##T(GLOBAL const T *from, int64_t across, int64_t step, int count, int depth,    \
                                LOCAL T *slab)                                                               \
    {                                                                                                        \
        for (int cell = THREAD; cell < SLAB * GPU_TILE; cell += THREADS) {                                   \
            const int i = step == 1 ? cell / SLAB : cell % GPU_TILE,                                         \
                      k = step == 1 ? cell % SLAB : cell / GPU_TILE;                                         \
            slab[k * SLAB_ROW + i] = i < count && k < depth ? from[i * across + k * step] : 0;               \
        }                                                                                                    \
    }                                                                                                        \
                                                                                                             \
    KERNEL(8 / sizeof(T)) multiply_##T##s(ARGUMENTS)                                                         \
    {                                                                                                        \
        SHARED T a[SLAB * SLAB_ROW];                                                                         \
        SHARED T b[SLAB * SLAB_ROW];                                                                         \
        const juml_product m = job.of.product;                                                               \
        GLOBAL T *arena = (GLOBAL T *)words;                                                                 \
        const int across = (int)((m.columns + GPU_TILE - 1) / GPU_TILE), x = THREAD % SIDE,                  \
                  y = THREAD / SIDE;                                                                         \
        const int top = BLOCK / across * GPU_TILE, left = BLOCK % across * GPU_TILE;                         \
        const int rows = (int)m.rows - top, columns = (int)m.columns - left;                                 \
        const int64_t corner = m.c + top * m.c_row + left;                                                   \
        T sums[PATCH * PATCH];                                                                               \
        EACH (n, PATCH * PATCH) {                                                                            \
            const int i = y + n / PATCH * SIDE, j = x + n % PATCH * SIDE;                                    \
            sums[n] = m.adds && i < rows && j < columns ? arena[corner + i * m.c_row + j] : 0;               \
        }                                                                                                    \
        for (int first = 0; first < m.depth; first += SLAB) {                                                \
            const int depth = min((int)SLAB, (int)m.depth - first);                                          \
            read_slab_##T(arena + m.a + top * m.a_row + first * m.a_step, m.a_row, m.a_step, rows, depth,    \
                          a);                                                                                \
            read_slab_##T(arena + m.b + left * m.b_column + first * m.b_step, m.b_column, m.b_step, columns, \
                          depth, b);                                                                         \
            BARRIER;                                                                                         \
            for (int k = 0; k < depth && y < rows && x < columns; k++)                                       \
                EACH (n, PATCH * PATCH)                                                                      \
                    sums[n] = fma(a[k * SLAB_ROW + y + n / PATCH * SIDE],                                    \
                                  b[k * SLAB_ROW + x + n % PATCH * SIDE], sums[n]);                          \
            BARRIER;                                                                                         \
        }                                                                                                    \
        EACH (n, PATCH * PATCH) {                                                                            \
            const int i = y + n / PATCH * SIDE, j = x + n % PATCH * SIDE;                                    \
            const int64_t at = corner + i * m.c_row + j;                                                     \
            if (i < rows && j < columns)                                                                     \
                juml_finish(words, at, at - m.c + m.gate, m.gate >= 0, m.activation, sizeof(T) == 8,         \
                            sums[n]);                                                                        \
        }                                                                                                    \
    }

DEFINE_MULTIPLY(float)
DEFINE_MULTIPLY(double)

KERNEL(2) judge_rows(ARGUMENTS)
{
    const juml_judging judging = job.of.judging;
    const int64_t row = (int64_t)BLOCK * THREADS + THREAD;
    if (row < judging.rows)
        juml_judge_row(&judging, words, row);
}

KERNEL(4) descend_layer(ARGUMENTS)
{
    const juml_update descent = job.of.descent;
    const int i = BLOCK * THREADS + THREAD, row = i / (int)descent.stride;
    if (row < descent.rows && i % (int)descent.stride < descent.columns)
        juml_update_weight(&descent, words, i, juml_decay_of(&descent, row), descent.is_adam, descent.wide);
}
