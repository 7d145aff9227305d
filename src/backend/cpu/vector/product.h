/* The matrix product, for the type REAL in vectors REALS of LANES. layers.c includes this once for each
 * precision.
 *
 * C is made in tiles that stay in registers: a few rows by a panel of vectors. A panel of B, cut short enough
 * for the first cache, serves all the rows in turn. */

/* One stretch of the depth, for one panel. */
typedef struct NAMED(stretch) {
    const REAL *a, *b, *gate;
    REAL *c;
    int64_t a_row, a_step, b_step, c_row, depth;
    bool adds, rectifies;
} NAMED(stretch);

/* Rows past `rows` repeat the last one, and are not stored. */
INLINE void NAMED(make_tile)(const NAMED(stretch) * s, int64_t row, int64_t rows, int height, int width)
{
    REALS sums[TALL][WIDE];
    const REAL *a[TALL];
    UNROLLED for (int i = 0; i < height; i++)
    {
        const int64_t own = row + juml_min(i, rows - 1);
        a[i] = s->a + own * s->a_row;
        UNROLLED for (int v = 0; v < width; v++) sums[i][v] =
            s->adds ? ((const REALS *)(s->c + own * s->c_row))[v] : NAMED(all)(0);
    }
    const REAL *b = s->b;
    const int64_t a_step = s->a_step, b_step = s->b_step;
    for (int64_t k = 0, end = s->depth * a_step; k != end; k += a_step, b += b_step) {
        REALS panel[WIDE];
        UNROLLED for (int v = 0; v < width; v++)
        {
            panel[v] = ((const REALS *)b)[v];
            IN_REGISTER(panel[v]);
        }
        UNROLLED for (int i = 0; i < height; i++)
        {
            const REALS factor = NAMED(all)(a[i][k]);
            UNROLLED for (int v = 0; v < width; v++) sums[i][v] = NAMED(fma)(factor, panel[v], sums[i][v]);
        }
    }
    const REALS zero = NAMED(all)(0);
    const REAL *gate = s->gate;
    const bool rectifies = s->rectifies;
    REAL *c = s->c;
    const int64_t c_row = s->c_row;
    UNROLLED for (int i = 0; i < height; i++)
    {
        const int64_t at = (row + i) * c_row;
        if (i >= rows)
            break;
        UNROLLED for (int v = 0; v < width; v++)
        {
            REALS sum = sums[i][v];
            if (rectifies)
                sum = gate ? NAMED(pick)(zero, ((const REALS *)(gate + at))[v], sum, zero)
                           : NAMED(max)(zero, sum);
            ((REALS *)(c + at))[v] = sum;
        }
    }
}

INLINE void NAMED(make_tiles)(const NAMED(stretch) * s, int64_t rows, int height, int width)
{
    int64_t row = 0;
    for (; rows - row > 4; row += height)
        NAMED(make_tile)(s, row, rows - row, height, width);
    const int low = width > 2 ? 2 : 4; /* fewer sums would wait for each other */
    for (; row < rows; row += low)
        NAMED(make_tile)(s, row, rows - row, low, width);
}

static void NAMED(make_panel)(const NAMED(stretch) * s, int64_t rows, int width)
{
    if (width == WIDE)
        NAMED(make_tiles)(s, rows, 6, WIDE);
    else if (width == 2)
        NAMED(make_tiles)(s, rows, 6, 2);
    else
        NAMED(make_tiles)(s, rows, TALL, 1);
}

/* Copies a panel whose columns lie apart. */
static const REAL *NAMED(pack)(const REAL *b, const juml_product *job, int64_t columns, int64_t lanes,
                               REAL *packed)
{
    if (columns < lanes)
        memset(packed, 0, (size_t)(job->depth * lanes) * sizeof *packed);
    for (int64_t first = 0; first < job->depth; first += JUML_LAYER_LANES)
        for (int64_t j = 0, end = juml_min(first + JUML_LAYER_LANES, job->depth);
             j < juml_min(columns, lanes); j++)
            for (int64_t k = first; k < end; k++)
                packed[k * lanes + j] = b[k * job->b_step + j * job->b_column];
    return packed;
}

static void NAMED(multiply)(char *arena, const juml_product *job, void *scratch)
{
    REAL *values = (REAL *)arena;
    for (int64_t column = 0, lanes = 0; column < job->columns; column += lanes) {
        const int64_t left = juml_divide_up(job->columns - column, LANES);
        const int width = left >= WIDE ? WIDE : left >= 2 ? 2 : 1;
        lanes = (int64_t)width * LANES;
        const REAL *b = values + job->b + column * job->b_column;
        const bool is_packed = job->b_column != 1;
        NAMED(stretch)
        s = {.a = values + job->a,
             .b = is_packed ? NAMED(pack)(b, job, job->columns - column, lanes, scratch) : b,
             .gate = job->gate < 0 ? NULL : values + job->gate + column,
             .c = values + job->c + column,
             .a_row = job->a_row,
             .a_step = job->a_step,
             .b_step = is_packed ? lanes : job->b_step,
             .c_row = job->c_row,
             .adds = job->adds};
        const int64_t stretches =
            juml_max(juml_divide_up(job->depth * width * VECTOR_BYTES, STRETCH_BYTES), 1);
        for (int64_t i = 0; i < stretches; i++) {
            s.depth = juml_cut(job->depth, stretches, i + 1) - juml_cut(job->depth, stretches, i);
            s.rectifies = i == stretches - 1 && job->activation == JUML_UNIT_RELU;
            NAMED(make_panel)(&s, job->rows, width);
            s.a += s.depth * s.a_step;
            s.b += s.depth * s.b_step;
            s.adds = true;
        }
        finish_panel(arena, job, column, lanes, sizeof(REAL) > 4);
    }
}

#undef REAL
#undef REALS
#undef LANES
#undef NAMED
