/* Reading stored rows into vectors: along a row, or a panel at a time with one row in each lane. */
#ifndef JUML_BACKEND_CPU_VECTOR_ROWS_H
#define JUML_BACKEND_CPU_VECTOR_ROWS_H

#include "backend/cpu/cpu.h"
#include "backend/cpu/vector/simd.h"
#include "backend/tile.h"
#include "base/integers.h"

enum { PANEL = JUML_PANEL_ROWS, LINE = 64 };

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

/* Asks the cache for rows that will be needed soon. Kernels spread these calls over their arithmetic. */
INLINE void prefetch_rows(const reader *from, const uint16_t *rows, int64_t count)
{
    const int64_t size =
        juml_min(from->row_size, 16 * LINE); /* the processor follows longer rows by itself */
    for (int64_t i = 0; i < count; i++)
        for (int64_t offset = 0; offset < size; offset += LINE)
            __builtin_prefetch(from->start + rows[i] * from->row_size + offset + (size - 1) % LINE);
}

/* Narrow integers convert best by way of int32. */
#define LOAD_AS(tag, T, lanes, result)                                                                     \
    case tag: {                                                                                            \
        typedef VECTOR(T, lanes) vector;                                                                   \
        const vector stored = *(const vector *)((const T *)row + column);                                  \
        x = sizeof(T) < 4                                                                                  \
                ? __builtin_convertvector(__builtin_convertvector(stored, VECTOR(int32_t, lanes)), result) \
                : __builtin_convertvector(stored, result);                                                 \
        break;                                                                                             \
    }
#define LOAD_VECTOR(tag, T) LOAD_AS(tag, T, DOUBLES, doubles)
#define LOAD_FOUR(tag, T) LOAD_AS(tag, T, 4, four_doubles)

/* The values that kernels see, from `column` on. */
INLINE doubles load_vector(const reader *from, juml_type type, const void *row, int64_t column)
{
    doubles x;
    switch (type) {
        JUML_FOR_INTEGER_TYPES(LOAD_VECTOR)
    case JUML_FLOAT32:
        x = doubles_of_floats((const float *)row + column);
        break;
    default:
        x = *(const doubles *)((const double *)row + column);
    }
    if (from->shift)
        x = (x - *(const doubles *)(from->shift + column)) * *(const doubles *)(from->factor + column);
    return x;
}

INLINE four_doubles load_four(const reader *from, juml_type type, const void *row, int64_t column)
{
    four_doubles x;
    switch (type) {
        JUML_FOR_INTEGER_TYPES(LOAD_FOUR)
    case JUML_FLOAT32:
        x = four_doubles_of_floats((const float *)row + column);
        break;
    default:
        x = *(const four_doubles *)((const double *)row + column);
    }
    if (from->shift)
        x = (x - *(const four_doubles *)(from->shift + column)) *
            *(const four_doubles *)(from->factor + column);
    return x;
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

INLINE void load_doubles_as(juml_type type, const reader from, const uint16_t *rows, double scale)
{
    for (int lane = 0; lane < PANEL; lane += 4) {
        const char *at[4];
        UNROLLED for (int i = 0; i < 4; i++) at[i] = address_of(&from, rows[lane + i]);
        for (int64_t c = 0; c < from.columns; c += 4) {
            four_doubles x[4];
            UNROLLED for (int i = 0; i < 4; i++) x[i] = load_four(&from, type, at[i], c) * scale;
            transpose_doubles(x);
            UNROLLED for (int i = 0; i < 4; i++) *
                (four_doubles *)((double *)from.panel + (c + i) * PANEL + lane) = x[i];
        }
    }
}

/* Fills the panel with doubles: x * scale. */
static void load_doubles(const reader *from, const uint16_t *rows, double scale){
#define specialise(type) load_doubles_as(type, *from, rows, scale)
    FOR_TYPE_OF(from)
#undef specialise
}

INLINE void load_floats_as(juml_type type, const reader from, const uint16_t *rows, double scale)
{
    const four_doubles scales = {scale, scale, scale, scale};
    for (int lane = 0; lane < PANEL; lane += 8) {
        const char *at[8];
        UNROLLED for (int i = 0; i < 8; i++) at[i] = address_of(&from, rows[lane + i]);
        for (int64_t c = 0; c < from.columns; c += 4) {
            const four_doubles offset = -*(const four_doubles *)(from.spare + c);
            four_floats y[8];
            UNROLLED for (int i = 0; i < 8; i++) y[i] = __builtin_convertvector(
                fma_four_doubles(load_four(&from, type, at[i], c), scales, offset), four_floats);
            eight_floats columns[4];
            transpose_floats(y, columns);
            UNROLLED for (int i = 0; i < 4; i++) *
                (eight_floats *)((float *)from.panel + (c + i) * PANEL + lane) = columns[i];
        }
    }
}

/* Fills the panel with floats: fma(x, scale, -spare[c]). */
static void load_floats(const reader *from, const uint16_t *rows, double scale)
{
#define specialise(type) load_floats_as(type, *from, rows, scale)
    FOR_TYPE_OF(from)
#undef specialise
}

#endif
