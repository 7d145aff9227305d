/* Copies of the rows that a view keeps, or of some of them. */
#include "data/dataset.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "context/threads.h"
#include "data/scan.h"

#include <juml/blocks.h>

/* Stores something for `count` consecutive rows of the share. */
typedef void run_function(juml_dataset *screened, int64_t row, int64_t count, void *out);

static void copy_values(juml_dataset *screened, int64_t row, int64_t count, void *out)
{
    const int64_t size = juml_source_row_size(screened->source);
    if (screened->shift) {
        const juml_tile tile = juml_dataset_tile(screened);
        juml_tile_read(&tile, row, count, out);
    } else {
        memcpy(out, (const char *)screened->source->values.host + row * size, (size_t)(count * size));
    }
}

static void write_numbers(juml_dataset *screened, int64_t row, int64_t count, void *out)
{
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)out)[i] = juml_source_first(screened->source) + row + i;
}

static juml_status fill(juml_dataset *screened, run_function *function, const int64_t *starts,
                        juml_source *made)
{
    const int parts = screened->context->threads;
    const int64_t rows = juml_source_held(screened->source), size = juml_source_row_size(made);
    const uint8_t *kept = screened->kept.host;
    char *values = NULL;
    JUML_TRY(JUML_NEW(values, starts[parts] * size));
#pragma omp parallel for num_threads(parts) if (rows > JUML_FEW_ROWS)
    for (int part = 0; part < parts; part++) {
        const int64_t end = juml_cut(rows, parts, part + 1);
        for (int64_t row = juml_cut(rows, parts, part), done = starts[part], run; row < end; row += run + 1) {
            const uint8_t *gap = kept ? memchr(kept + row, 0, (size_t)(end - row)) : NULL;
            run = (gap ? gap - kept : end) - row;
            function(screened, row, run, values + done * size);
            done += run;
        }
    }
    return juml_source_adopt(made, values, starts[parts]);
}

static juml_status gather(juml_dataset *view, run_function *function, const juml_schema *schema,
                          juml_dataset **out)
{
    juml_dataset *screened = NULL;
    juml_source *made = NULL;
    int64_t *starts = NULL;
    juml_status status =
        juml_dataset_hold(view, juml_source_row_size(view->source), "a copy of the kept rows");
    if (status == JUML_OK)
        status = juml_dataset_screen(view, &screened);
    if (status == JUML_OK)
        status =
            juml_count_flags(view->context, screened->kept.host, juml_source_held(screened->source), &starts);
    if (status == JUML_OK)
        status = juml_source_create_as(view->context, juml_dataset_name(view), schema, &made);
    if (status == JUML_OK)
        status = fill(screened, function, starts, made);
    free(starts);
    juml_dataset_destroy(screened);
    return juml_source_deliver(view->context, status, made, out);
}

juml_status juml_dataset_compact(juml_dataset *view, juml_dataset **rows)
{
    if (!view)
        return juml_dataset_deliver(NULL, juml_null_argument(__func__), NULL, rows);
    juml_schema schema = view->source->schema;
    schema.type = juml_dataset_type(view);
    schema.axes = 0;
    schema.frame = NULL;
    schema.has_fill = schema.is_text;
    return gather(view, copy_values, &schema, rows);
}

juml_status juml_dataset_row_numbers(juml_dataset *view, juml_dataset **numbers)
{
    if (!view)
        return juml_dataset_deliver(NULL, juml_null_argument(__func__), NULL, numbers);
    return gather(view, write_numbers, &(juml_schema){.columns = 1, .type = JUML_INT64}, numbers);
}

/* --- A few rows --- */

static juml_status gather_rows(juml_source *source, const int64_t *rows, int64_t count, char *values)
{
    const int64_t size = juml_source_row_size(source);
    int64_t i = 0;
    JUML_SCAN_SOURCE(scan, source);
    JUML_EACH_TILE (scan)
        for (; i < count && rows[i] < scan.next; i++)
            memcpy(values + i * size, juml_row_in(scan.tile.values, rows[i] - scan.origin, size),
                   (size_t)size);
    return JUML_OK;
}

static juml_status copy_rows(juml_source *source, const int64_t *rows, int64_t count, juml_source **copy)
{
    const juml_schema schema = {.columns = source->schema.columns, .type = source->schema.type};
    JUML_TRY(juml_source_create_as(source->context, source->name, &schema, copy));
    char *values = NULL;
    JUML_TRY(JUML_NEW(values, count * juml_source_row_size(source)));
    JUML_TRY(juml_source_adopt(*copy, values, count));
    return gather_rows(source, rows, count, values);
}

juml_status juml_dataset_extract(juml_dataset *screened, const int64_t *rows, const double *weights,
                                 int64_t count, juml_dataset **extract)
{
    juml_dataset bare = {.screened = true, .shift = screened->shift, .factor = screened->factor};
    juml_status status = copy_rows(screened->source, rows, count, &bare.source);
    if (status == JUML_OK)
        status = juml_dataset_derive(&bare, extract);
    juml_source_release(bare.source);
    JUML_TRY(status);
    (*extract)->used_rows = juml_dataset_rows(*extract);
    if (!weights)
        return JUML_OK;
    JUML_TRY(juml_results_create(*extract, "the weights", JUML_FLOAT64, 1, &(*extract)->weights));
    juml_convert(weights, JUML_FLOAT64, (*extract)->weights->values.host, JUML_FLOAT64, count);
    return JUML_OK;
}
