/* Checks that sources fit together, and finds the schema of their whole. */
#include "data/join.h"

#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

/* --- Whether sources fit together --- */

static bool same_grid(const juml_schema *a, const juml_schema *b, int from_axis)
{
    return a->axes == b->axes &&
           (a->axes <= from_axis || memcmp(a->shape + from_axis, b->shape + from_axis,
                                           (size_t)(a->axes - from_axis) * sizeof *a->shape) == 0);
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
        alike = alike && juml_same_encoding(&parts[0]->schema, &parts[i]->schema);
        any_fill = any_fill || parts[i]->schema.has_fill;
        joined->schema.type = juml_type_promote(joined->schema.type, parts[i]->schema.type);
    }
    if (!alike && any_fill)
        juml_source_invent_fill(joined);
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

juml_status juml_source_join(juml_source *const *parts, int64_t count, juml_join direction,
                             juml_source **joined)
{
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
    JUML_TRY(juml_join_attach_reader(whole, parts, count, direction));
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
