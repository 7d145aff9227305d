/* Reads the parts of a join, and brings them to the type, the fill and the words of the whole. */
#include "data/join.h"

#include "base/integers.h"
#include "base/memory.h"

#include <math.h>
#include <omp.h>

enum { STEP_BYTES = 16 << 20, PIECE_CELLS = 4096 };

typedef struct join {
    juml_join direction;
    int64_t count;
    bool has_warned;
    juml_source *parts[];
} join;

static void translate(const juml_source *part, const void *from, const juml_schema *whole, void *to,
                      int64_t count)
{
    const size_t size = juml_type_size(whole->type);
    juml_convert(from, part->schema.type, to, whole->type, count);
    if (whole->is_text) {
        int32_t *codes = to;
        for (int64_t i = 0; i < count; i++)
            if (codes[i] >= 0)
                codes[i] = (int32_t)juml_names_search(&whole->words, part->schema.words.items[codes[i]]);
    } else if (part->schema.has_fill && !juml_same_encoding(whole, &part->schema)) {
        for (int64_t i = 0; i < count; i++)
            if (juml_source_is_fill(part, from, i))
                memcpy((char *)to + i * size, &whole->fill, size);
    }
}

bool juml_may_be_rounded(const double *integers, int64_t count, int64_t stride)
{
    bool found = false;
    for (int64_t i = 0; i < count; i++) /* a fill value lies below all integers */
        found |= fabs(integers[i * stride]) >= 0x1p53 && integers[i * stride] >= -0x1p63;
    return found;
}

juml_status juml_warn_of_rounding(juml_context *context, const char *name, bool rounded)
{
    int anywhere = rounded;
    JUML_TRY(juml_comm_allreduce(&context->comm, &anywhere, 1, MPI_INT, MPI_MAX));
    if (anywhere)
        juml_warn(context,
                  "%s: whole numbers beyond 2^53 are rounded to float64; they keep every digit only where "
                  "int64 or uint64 holds all that is read with them",
                  name);
    return JUML_OK;
}

static bool may_round(const juml_schema *whole, const juml_schema *part)
{
    return whole->type == JUML_FLOAT64 && (part->type == JUML_INT64 || part->type == JUML_UINT64);
}

static juml_status review_widening(const juml_source *whole, const juml_source *part, const double *values,
                                   int64_t rows)
{
    join *self = whole->state;
    if (!may_round(&whole->schema, &part->schema) || self->has_warned)
        return JUML_OK;
    bool rounded = false;
    for (int64_t row = 0; row < rows; row++)
        rounded |= juml_may_be_rounded(values + row * whole->schema.columns, part->schema.columns, 1);
    JUML_TRY(juml_comm_allreduce(&whole->context->comm, &rounded, 1, MPI_C_BOOL, MPI_LOR));
    self->has_warned = rounded;
    return juml_warn_of_rounding(whole->context, part->name, rounded);
}

static juml_status read_part(const juml_source *whole, const juml_source *part, int64_t first, int64_t rows,
                             void *out)
{
    if (whole->access == JUML_ALL_TOGETHER)
        return juml_source_read(part, first, rows, out);
    return rows > 0 ? part->reader->read(part, first, rows, out) : JUML_OK;
}

/* Rows of a part go through a buffer, since those of the whole may be wider. */
static juml_status widen(const juml_source *whole, const juml_source *part, const char *buffer, int64_t rows,
                         char *out)
{
    const int64_t from_size = juml_source_row_size(part), to_size = juml_source_row_size(whole);
    const int64_t step = juml_divide_up(PIECE_CELLS, part->schema.columns);
    const int64_t width = part->schema.columns * (int64_t)juml_type_size(whole->schema.type);
    const int threads = (int)juml_max(juml_min(whole->context->threads, rows / step / 16), 1);
    char *pieces = NULL;
    JUML_TRY(JUML_NEW(pieces, threads * step * width));
#pragma omp parallel for num_threads(threads)
    for (int64_t row = 0; row < rows; row += step) {
        char *piece = pieces + omp_get_thread_num() * step * width;
        const int64_t now = juml_min(step, rows - row);
        translate(part, buffer + row * from_size, &whole->schema, piece, now * part->schema.columns);
        juml_copy_strided(piece, width, out + row * to_size, to_size, now, width);
    }
    free(pieces);
    return JUML_OK;
}

static juml_status read_through(const juml_source *whole, const juml_source *part, int64_t first,
                                int64_t rows, char *out)
{
    const int64_t row_size = juml_source_row_size(part);
    const int64_t room = juml_source_step(whole); /* each step may decode some chunks again */
    int64_t step = juml_divide_up(part->is_costly ? room : juml_min(room, STEP_BYTES), row_size);
    int64_t steps = juml_divide_up(rows, step);
    if (whole->access == JUML_ALL_TOGETHER)
        JUML_TRY(juml_comm_allreduce(&whole->context->comm, &steps, 1, MPI_INT64_T, MPI_MAX));
    char *buffer = NULL;
    JUML_TRY(JUML_NEW(buffer, juml_min(step, rows) * row_size));
    juml_status status = JUML_OK;
    for (int64_t done = 0; steps > 0 && status == JUML_OK; steps--, done += step) {
        step = juml_min(step, rows - done);
        status = read_part(whole, part, first + done, step, buffer);
        if (status == JUML_OK)
            status = widen(whole, part, buffer, step, out + done * juml_source_row_size(whole));
    }
    free(buffer);
    JUML_TRY(status);
    return review_widening(whole, part, (const void *)out, rows);
}

static juml_status read_joined(const juml_source *whole, int64_t first, int64_t rows, void *out)
{
    const join *self = whole->state;
    int64_t top = 0;
    int64_t left = 0;
    for (int64_t i = 0; i < self->count; i++) {
        juml_source *part = self->parts[i];
        part->read_end = juml_min(juml_max(whole->read_end, first + rows) - top, part->schema.rows);
        const int64_t begin = juml_max(first, top);
        const int64_t count = juml_max(0, juml_min(first + rows, top + part->schema.rows) - begin);
        const int64_t cell = (begin - first) * whole->schema.columns + left;
        char *place = count ? (char *)out + cell * juml_type_size(whole->schema.type) : out;
        const int64_t from = count ? begin - top : 0;
        if (self->direction == JUML_JOIN_ROWS && juml_same_encoding(&whole->schema, &part->schema) &&
            !part->schema.is_text)
            JUML_TRY(read_part(whole, part, from, count, place));
        else
            JUML_TRY(read_through(whole, part, from, count, place));
        part->read_end = 0;
        if (self->direction == JUML_JOIN_ROWS)
            top += part->schema.rows;
        else
            left += part->schema.columns;
    }
    return JUML_OK;
}

static void close_joined(void *state)
{
    join *self = state;
    for (int64_t i = 0; i < self->count; i++)
        juml_source_release(self->parts[i]);
    free(self);
}

/* A rank reads by itself unless a part lies with other ranks, or all must hear a warning. */
static void choose_access(juml_source *whole, juml_source *const *parts, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        whole->is_costly |= parts[i]->is_costly;
        whole->chunk_bytes = juml_max(whole->chunk_bytes, parts[i]->chunk_bytes);
        if (parts[i]->is_resident || parts[i]->access != JUML_ANY_ROWS ||
            may_round(&whole->schema, &parts[i]->schema))
            whole->access = JUML_ALL_TOGETHER;
    }
    for (int64_t i = 0; i < count; i++)
        parts[i]->is_part |= whole->access == JUML_ANY_ROWS;
}

juml_status juml_join_attach_reader(juml_source *whole, juml_source *const *parts, int64_t count,
                                    juml_join direction)
{
    static const juml_reader reader = {read_joined, close_joined};
    choose_access(whole, parts, count);
    join *self = juml_allocate(1, sizeof *self + (size_t)count * sizeof(juml_source *));
    if (!self)
        return JUML_ERROR_MEMORY;
    self->direction = direction;
    for (; self->count < count; self->count++)
        self->parts[self->count] = juml_source_retain(parts[self->count]);
    whole->reader = &reader;
    whole->state = self;
    return JUML_OK;
}
