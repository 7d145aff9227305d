/* Reading stored rows into vectors: along a row, or a panel at a time with one row in each lane. */
#ifndef JUML_BACKEND_CPU_VECTOR_ROWS_H
#define JUML_BACKEND_CPU_VECTOR_ROWS_H

#include "backend/cpu/cpu.h"
#include "backend/cpu/vector/simd.h"
#include "backend/tile.h"
#include "base/integers.h"

enum { PANEL = JUML_PANEL_ROWS, LINE = 64, EIGHT = 8 / DOUBLES };

/* Rows of a span, counted from its first. A panel's worth of repeats follows, so that no panel is partly
 * empty. */
typedef struct selection {
    int count;
    uint16_t rows[JUML_SPAN_ROWS + 2 * PANEL];
} selection;

static void close_selection(selection *chosen)
{
    for (int i = 0; i < 2 * PANEL && chosen->count > 0; i++)
        chosen->rows[chosen->count + i] = chosen->rows[chosen->count - 1];
}

static void select_kept(const juml_tile *span, selection *chosen)
{
    const int rows = (int)span->rows;
    int count = 0;
    if (span->kept) {
        const uint8_t *kept = (const uint8_t *)span->kept->host + span->first;
        for (int row = 0; row < rows; row++) {
            chosen->rows[count] = (uint16_t)row;
            count += kept[row];
        }
    } else {
        for (; count < rows; count++)
            chosen->rows[count] = (uint16_t)count;
    }
    chosen->count = count;
    close_selection(chosen);
}

/* Loads are whole vectors, so they run past the end of a row. What they find there goes unused, but it must
 * exist: the last rows of the array are read from a copy. */
typedef struct reader {
    const juml_tile *span;
    int64_t columns, padded, row_size;
    const char *start, *tail; /* the span's first row, and the copy */
    int64_t tail_offset;      /* from `start`, of the first byte that was copied */
    const double *shift, *factor;
    double *spare; /* `padded` doubles for the kernel */
    void *panel;   /* [padded][PANEL] doubles */
} reader;

static double *pad(const reader *from, const double *values, double *padded)
{
    memcpy(padded, values, (size_t)from->columns * sizeof *values);
    memset(padded + from->columns, 0, (size_t)(from->padded - from->columns) * sizeof *values);
    return padded;
}

static reader open_reader(const juml_tile *span, void *scratch)
{
    reader from = {
        .span = span, .columns = span->columns, .padded = juml_round_up(span->columns, 8), .panel = scratch};
    from.row_size = span->columns * (int64_t)juml_type_size(span->type);
    from.start = (const char *)span->values->host + span->first * from.row_size;
    from.spare = (double *)scratch + PANEL * from.padded;
    if (span->shift) {
        from.shift = pad(&from, span->shift, from.spare + from.padded);
        from.factor = pad(&from, span->factor, from.spare + 2 * from.padded);
    }
    const int64_t left = span->values->bytes - span->first * from.row_size;
    from.tail_offset = juml_max(left - from.row_size - LINE, 0);
    if (span->rows * from.row_size > from.tail_offset) {
        char *tail = (char *)(from.spare + 3 * from.padded);
        memset(mempcpy(tail, from.start + from.tail_offset, (size_t)(left - from.tail_offset)), 0, LINE);
        from.tail = tail;
    }
    return from;
}

INLINE const char *address_of(const reader *from, int row)
{
    const int64_t offset = row * from->row_size;
    return __builtin_expect(offset < from->tail_offset, 1) ? from->start + offset
                                                           : from->tail + (offset - from->tail_offset);
}

/* The same for many rows. Where none can be in the copy, the loop is one of vectors. */
INLINE void find_listed(const reader *from, const uint16_t *rows, int count, bool reaches_copy,
                        const char **addresses)
{
    if (!reaches_copy)
        for (int i = 0; i < count; i++)
            addresses[i] = from->start + (uint64_t)rows[i] * (uint32_t)from->row_size;
    else
        for (int i = 0; i < count; i++)
            addresses[i] = address_of(from, rows[i]);
}

/* A panel's rows are in order: unless the last is in the copy, none is. */
INLINE void find_rows(const reader *from, const uint16_t *rows, const char *addresses[PANEL])
{
    find_listed(from, rows, PANEL, rows[PANEL - 1] * from->row_size >= from->tail_offset, addresses);
}

/* Asks the cache for rows that will be needed soon. Kernels spread these calls over their arithmetic. */
INLINE void prefetch_rows(const reader *from, const uint16_t *rows, int64_t count)
{
    enum { LONGEST = 16 * LINE }; /* the processor follows longer rows by itself */
    const int64_t size = juml_min(from->row_size, LONGEST);
    for (int64_t i = 0; i < count; i++)
        for (int64_t offset = 0; offset < size; offset += LINE)
            __builtin_prefetch(from->start + rows[i] * from->row_size + offset + (size - 1) % LINE);
}

/* Streams the rows that follow some into the second-level cache, a little at each step of the arithmetic on
 * those. */
typedef struct lookahead {
    uintptr_t next; /* no pointer, since it may pass the end of the array */
    int64_t stride;
} lookahead;

INLINE lookahead look_past(const reader *from, const uint16_t *rows, int count, int64_t steps)
{
    const bool dense = rows[count - 1] - rows[0] < 2 * count;
    return (lookahead){(uintptr_t)from->start + (uintptr_t)((rows[count - 1] + 1) * from->row_size),
                       dense ? juml_divide_up(count * from->row_size, steps) : 0};
}

INLINE void look_ahead(lookahead *ahead)
{
    __builtin_prefetch((const void *)ahead->next, 0, 2); // NOLINT(performance-no-int-to-ptr)
    ahead->next += (uintptr_t)ahead->stride;
}

INLINE bool float_holds(juml_type type)
{
    return type == JUML_FLOAT32 || (type >= JUML_INT8 && type <= JUML_UINT16);
}

INLINE eight_floats load_eight_integers(juml_type type, const char *row, int64_t column)
{
    const size_t size = type <= JUML_UINT8 ? 1 : 2;
    return load_narrow(size, !juml_type_is_unsigned(type), row + column * size);
}

#define LOAD_AS(tag, T, lanes, result)                                                      \
    case tag: {                                                                             \
        typedef VECTOR(T, lanes) vector;                                                    \
        return __builtin_convertvector(*(const vector *)((const T *)row + column), result); \
    }
#define LOAD_VECTOR(tag, T) LOAD_AS(tag, T, DOUBLES, doubles)
#define LOAD_FOUR(tag, T) LOAD_AS(tag, T, 4, four_doubles)

INLINE doubles load_stored(juml_type type, const void *row, int64_t column)
{
    if (type == JUML_FLOAT32)
        return doubles_of_floats((const float *)row + column);
    if (float_holds(type)) {
        doubles wide[EIGHT];
        widen_eight(load_eight_integers(type, row, column), wide);
        return wide[0];
    }
    switch (type) {
        JUML_FOR_TYPES(LOAD_VECTOR)
    }
    __builtin_unreachable();
}

INLINE four_doubles load_four_doubles(juml_type type, const void *row, int64_t column)
{
    switch (type) {
        JUML_FOR_TYPES(LOAD_FOUR)
    }
    __builtin_unreachable();
}

INLINE four_floats load_four_floats(juml_type type, const void *row, int64_t column)
{
    if (type == JUML_FLOAT32)
        return *(const four_floats *)((const float *)row + column);
    const eight_floats x = load_eight_integers(type, row, column);
    return (four_floats){x[0], x[1], x[2], x[3]};
}

/* The values that kernels see, from `column` on. */
INLINE doubles load_vector(const reader *from, juml_type type, const void *row, int64_t column)
{
    doubles x = load_stored(type, row, column);
    if (from->shift)
        x = (x - *(const doubles *)(from->shift + column)) * *(const doubles *)(from->factor + column);
    return x;
}

/* The same for four columns of eight rows, with the rows in the lanes. Types that float holds are turned as
 * floats, which takes half the work. */
INLINE void load_block(const reader *from, juml_type type, const char *const at[8], int64_t column,
                       doubles x[4][EIGHT])
{
    if (float_holds(type)) {
        four_floats rows[8];
        eight_floats columns[4];
        UNROLLED for (int i = 0; i < 8; i++) rows[i] = load_four_floats(type, at[i], column);
        transpose_floats(rows, columns);
        UNROLLED for (int i = 0; i < 4; i++) widen_eight(columns[i], x[i]);
    } else {
        four_doubles rows[8];
        UNROLLED for (int i = 0; i < 8; i++) rows[i] = load_four_doubles(type, at[i], column);
        transpose_doubles(rows);
        transpose_doubles(rows + 4);
        UNROLLED for (int i = 0; i < 4; i++) join_fours(rows[i], rows[i + 4], x[i]);
    }
    if (!from->shift)
        return;
    UNROLLED for (int i = 0; i < 4; i++) UNROLLED for (int v = 0; v < EIGHT; v++) x[i][v] =
        (x[i][v] - from->shift[column + i]) * from->factor[column + i];
}

/* Calls the INLINE function `specialise` with the reader's type as a constant. */
#define CALL_WITH_TYPE(tag, T) \
    case tag:                  \
        specialise(tag);       \
        break;
#define FOR_TYPE_OF(from)              \
    switch ((from)->span->type) {      \
        JUML_FOR_TYPES(CALL_WITH_TYPE) \
    }

INLINE void load_panel_as(juml_type type, bool as_floats, const reader from, const uint16_t *rows,
                          double scale)
{
    const char *addresses[PANEL];
    find_rows(&from, rows, addresses);
    for (int lane = 0; lane < PANEL; lane += 8) {
        const char *at[8];
        UNROLLED for (int i = 0; i < 8; i++) at[i] = addresses[lane + i];
        for (int64_t c = 0; c < from.columns; c += 4) {
            doubles x[4][EIGHT];
            load_block(&from, type, at, c, x);
            UNROLLED for (int i = 0; i < 4; i++)
            {
                const int64_t place = (c + i) * PANEL + lane;
                UNROLLED for (int v = 0; v < EIGHT; v++)
                {
                    if (as_floats)
                        x[i][v] = fma_doubles(x[i][v], all_doubles(scale), -all_doubles(from.spare[c + i]));
                    else
                        ((doubles *)((double *)from.panel + place))[v] = x[i][v] * scale;
                }
                if (as_floats)
                    *(eight_floats *)((float *)from.panel + place) = narrow_eight(x[i]);
            }
        }
    }
}

/* Fills the panel with doubles: x * scale. */
static void load_doubles(const reader *from, const uint16_t *rows, double scale)
{
#define specialise(type) load_panel_as(type, false, *from, rows, scale)
    FOR_TYPE_OF(from)
#undef specialise
}

/* Fills the panel with floats: fma(x, scale, -spare[c]). */
static void load_floats(const reader *from, const uint16_t *rows, double scale)
{
#define specialise(type) load_panel_as(type, true, *from, rows, scale)
    FOR_TYPE_OF(from)
#undef specialise
}

#endif
