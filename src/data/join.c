/* A lazy source that reads other sources as one. */
#include "data/dataset.h"

#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <strings.h>

enum { STEP_BYTES = 16 << 20, PIECE_CELLS = 4096 };

typedef struct join {
    juml_join direction;
    int64_t count;
    bool has_warned;
    juml_source *parts[];
} join;

/* --- Whether sources fit together --- */

static int64_t find_ignoring_case(const juml_names *names, const char *name)
{
    for (int64_t i = 0; i < names->count; i++)
        if (strcasecmp(names->items[i], name) == 0)
            return i;
    return -1;
}

juml_status juml_compare_columns(juml_context *context, const juml_names *expected, const char *expected_in,
                                 const juml_names *found, const char *found_in)
{
    enum { MOST_CHECKED = 64 };
    int differing = 0;
    for (int64_t c = 0; c < expected->count && c < found->count && differing < MOST_CHECKED; c++) {
        if (strcasecmp(expected->items[c], found->items[c]) == 0)
            continue;
        differing++;
        const int64_t place = find_ignoring_case(expected, found->items[c]);
        if (place >= 0)
            return juml_fail(JUML_ERROR_DATA,
                             "'%s' is column %" PRId64 " of %s but column %" PRId64 " of %s; give the "
                             "columns in this order: %s",
                             found->items[c], c, found_in, place, expected_in,
                             juml_names_list(expected).text);
    }
    if (differing > 0 && expected->count > 1)
        juml_warn(context,
                  "the columns of %s are taken by position, but their names differ from those of %s: %s",
                  found_in, expected_in, juml_names_list(expected).text);
    return JUML_OK;
}

static bool same_grid(const juml_schema *a, const juml_schema *b, int from_axis)
{
    return a->axes == b->axes &&
           (a->axes <= from_axis || memcmp(a->shape + from_axis, b->shape + from_axis,
                                           (size_t)(a->axes - from_axis) * sizeof *a->shape) == 0);
}

/* Returns how many axes are longer than 1, and stores their lengths. */
static int squeeze(const juml_schema *schema, int64_t *shape)
{
    int axes = 0;
    for (int axis = 0; axis < schema->axes; axis++)
        if (schema->shape[axis] > 1)
            shape[axes++] = schema->shape[axis];
    return axes;
}

juml_status juml_compare_grids(const juml_source *a, const juml_source *b)
{
    int64_t first[JUML_MAX_AXES] = {0}, second[JUML_MAX_AXES] = {0};
    const int axes = squeeze(&a->schema, first);
    if (axes > 1 && axes == squeeze(&b->schema, second) && memcmp(first, second, sizeof first) != 0)
        return juml_fail(JUML_ERROR_DATA, "%s and %s have as many cells, but in grids of different shapes",
                         a->name, b->name);
    return JUML_OK;
}

/* Says so once, however many files there are. */
static void warn_of_units(juml_source *const *parts, int64_t count)
{
    const juml_names *units = &parts[0]->units;
    for (int64_t i = 1; i < count; i++)
        for (int64_t v = 0; v < units->count && units->count == parts[i]->units.count; v++) {
            const char *a = units->items[v], *b = parts[i]->units.items[v];
            if (*a && *b && strcmp(a, b) != 0) {
                juml_warn(parts[0]->context,
                          "%s is in %.60s but %s in %.60s; the numbers are joined as they are",
                          parts[0]->name, a, parts[i]->name, b);
                return;
            }
        }
}

static juml_status check_part(const juml_source *first, const juml_source *part, juml_join direction)
{
    const juml_schema *a = &first->schema;
    const juml_schema *b = &part->schema;
    if (part->context != first->context)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s and %s belong to different contexts", first->name,
                         part->name);
    if (b->is_text && direction == JUML_JOIN_COLUMNS)
        return juml_fail(JUML_ERROR_DATA, "%s holds text, which cannot stand beside other columns",
                         part->name);
    if (a->is_text != b->is_text)
        return juml_fail(JUML_ERROR_DATA, "of %s and %s, one holds text and the other numbers", first->name,
                         part->name);
    if (direction == JUML_JOIN_COLUMNS && a->rows != b->rows)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has %" PRId64 " rows and %s has %" PRId64 ", so they cannot stand side by side",
                         first->name, a->rows, part->name, b->rows);
    if (direction == JUML_JOIN_COLUMNS)
        return juml_compare_grids(first, part);
    if (a->columns != b->columns)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has %" PRId64 " columns and %s has %" PRId64
                         ", so one cannot continue the other",
                         first->name, a->columns, part->name, b->columns);
    return juml_compare_columns(first->context, &a->column_names, first->name, &b->column_names, part->name);
}

/* --- The schema of the whole --- */

static juml_status add_shape(juml_schema *whole, const juml_schema *part, juml_join direction)
{
    if (direction == JUML_JOIN_ROWS) {
        whole->rows = juml_min(whole->rows + part->rows, INT64_MAX / 2);
        whole->axes = same_grid(whole, part, 1) ? whole->axes : 0;
        whole->shape[0] = whole->axes ? whole->shape[0] + part->shape[0] : 0;
        return JUML_OK;
    }
    if (whole->axes == 0 || (!whole->frame && same_grid(whole, part, 0))) { /* any part may know the grid */
        whole->axes = whole->frame ? whole->axes : part->axes;
        memcpy(whole->shape, part->shape, sizeof whole->shape);
        whole->frame = whole->frame ? whole->frame : juml_frame_retain(part->frame);
    }
    whole->columns += part->columns;
    JUML_TRY(juml_names_add_all(&whole->column_names, &part->column_names));
    if (whole->column_names.count != whole->columns)
        juml_names_clear(&whole->column_names);
    return JUML_OK;
}

static bool same_encoding(const juml_schema *a, const juml_schema *b)
{
    return a->type == b->type && a->has_fill == b->has_fill &&
           (!a->has_fill || memcmp(a->fill.bytes, b->fill.bytes, juml_type_size(a->type)) == 0);
}

static juml_status add_part(juml_source *joined, const juml_schema *part, juml_join direction)
{
    for (int64_t i = 0; i < part->words.count; i++)
        JUML_TRY(juml_source_learn_word(joined, part->words.items[i]));
    return add_shape(&joined->schema, part, direction);
}

/* One part's fill may be another's data, so parts that differ get a new one. */
static void choose_encoding(juml_source *joined, juml_source *const *parts, int64_t count)
{
    bool alike = true;
    bool any_fill = false;
    for (int64_t i = 0; i < count; i++) {
        alike = alike && same_encoding(&parts[0]->schema, &parts[i]->schema);
        any_fill = any_fill || parts[i]->schema.has_fill;
        joined->schema.type = juml_type_promote(joined->schema.type, parts[i]->schema.type);
    }
    if (!alike && any_fill)
        juml_source_invent_fill(joined);
}

/* --- Reading --- */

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
    } else if (part->schema.has_fill && !same_encoding(whole, &part->schema)) {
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
        if (self->direction == JUML_JOIN_ROWS && same_encoding(&whole->schema, &part->schema) &&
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

/* Sources whose places are known may make a grid of another shape than their shapes alone would. */
static juml_status join_frames(juml_source *const *parts, int64_t count, juml_schema *whole)
{
    juml_frame **frames = NULL;
    JUML_TRY(JUML_NEW(frames, count));
    for (int64_t i = 0; i < count; i++)
        frames[i] = parts[i]->schema.frame;
    juml_frame_release(whole->frame);
    whole->frame = NULL;
    const juml_status status = juml_frame_join(frames, count, &whole->frame);
    free(frames);
    if (whole->frame) {
        whole->axes = whole->frame->axes > 1 ? whole->frame->axes : 0;
        memcpy(whole->shape, whole->frame->shape, sizeof whole->shape);
    }
    return status;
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

juml_status juml_source_join(juml_source *const *parts, int64_t count, juml_join direction,
                             juml_source **joined)
{
    static const juml_reader reader = {read_joined, close_joined};
    juml_source *first = parts[0];
    if (count == 1) {
        *joined = juml_source_retain(first);
        return JUML_OK;
    }
    JUML_TRY(juml_source_create_as(first->context, first->name, &first->schema, joined));
    juml_source *whole = *joined;
    if (count == 2)
        JUML_TRY(juml_format(&whole->name, "%s with %s", first->name, parts[1]->name));
    else
        JUML_TRY(juml_format(&whole->name, "%s with %" PRId64 " more", first->name, count - 1));
    for (int64_t i = 1; i < count; i++) {
        if (direction == JUML_JOIN_COLUMNS)
            JUML_TRY(juml_frame_compare(whole->schema.frame, parts[i]->schema.frame));
        JUML_TRY(check_part(first, parts[i], direction));
        JUML_TRY(add_part(whole, &parts[i]->schema, direction));
    }

    for (int64_t i = 0; i < (direction == JUML_JOIN_ROWS ? 1 : count); i++)
        JUML_TRY(juml_names_add_all(&whole->units, &parts[i]->units));
    if (direction == JUML_JOIN_ROWS) {
        warn_of_units(parts, count);
        JUML_TRY(join_frames(parts, count, &whole->schema));
    }
    choose_encoding(whole, parts, count);
    choose_access(whole, parts, count);

    join *self = juml_allocate(1, sizeof *self + (size_t)count * sizeof(juml_source *));
    if (!self)
        return JUML_ERROR_MEMORY;
    self->direction = direction;
    for (; self->count < count; self->count++)
        self->parts[self->count] = juml_source_retain(parts[self->count]);
    whole->reader = &reader;
    whole->state = self;
    return juml_source_check(whole);
}

static juml_status join_datasets(juml_dataset *const *parts, int64_t count, juml_join direction,
                                 juml_source **joined)
{
    if (direction != JUML_JOIN_ROWS && direction != JUML_JOIN_COLUMNS)
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a juml_join", (int)direction);
    for (int64_t i = 0; i < count; i++)
        if (!parts[i] || juml_dataset_is_view(parts[i]))
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "part %" PRId64 " is NULL or a view; join first, then make views", i);
    juml_source **sources = NULL;
    JUML_TRY(JUML_NEW(sources, count));
    for (int64_t i = 0; i < count; i++)
        sources[i] = parts[i]->source;
    const juml_status status = juml_source_join(sources, count, direction, joined);
    free(sources);
    return status;
}

juml_status juml_dataset_join(juml_dataset *const *parts, int64_t count, juml_join direction,
                              juml_dataset **joined)
{
    juml_context *context = parts && count > 0 ? juml_dataset_context(parts[0]) : NULL;
    juml_source *source = NULL;
    const juml_status status =
        context ? join_datasets(parts, count, direction, &source) : JUML_ERROR_ARGUMENT;
    return juml_source_deliver(context, status, source, joined);
}
