/* Prepares a dataset for the kernels and hands out its tiles. */
#include "data/dataset.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "data/scan.h"

#include <float.h>
#include <inttypes.h>

juml_tile juml_dataset_tile(juml_dataset *dataset)
{
    juml_source *source = dataset->source;
    return (juml_tile){.values = &source->values,
                       .kept = dataset->kept.host ? &dataset->kept : NULL,
                       .weights = dataset->weights ? &dataset->weights->values : NULL,
                       .type = source->schema.type,
                       .rows = juml_source_held(source),
                       .columns = source->schema.columns,
                       .shift = dataset->shift,
                       .factor = dataset->factor};
}

static juml_status refuse_value(const juml_dataset *view, const juml_scan *scan, int64_t row, int64_t column)
{
    const juml_source *source = view->source;
    const double stored =
        juml_value_at(scan->tile.values->host, source->schema.type, row * source->schema.columns + column);
    const char *name = juml_dataset_column_name(view, column);
    const juml_spelling number = juml_spell_value(&column, JUML_INT64, 0);
    const char *what = isnan(stored) ? "NaN or an empty cell" : "an infinity";
    return juml_fail(JUML_ERROR_DATA, "%s has %s in row %" PRId64 ", column %s (counting from 0)%s",
                     source->name, isfinite(stored) ? "a value too large to rescale" : what,
                     scan->first_row + row, name ? name : number.text,
                     isfinite(stored) ? "" : "; " JUML_ADVICE_ON_NAN);
}

/* Agreement takes the lowest rank's failure, so the message names the first such row of all. */
static juml_status refuse_first_nonfinite(juml_dataset *view, const juml_scan *scan)
{
    const juml_tile *tile = &scan->tile;
    double *values = NULL;
    JUML_TRY(JUML_NEW(values, tile->columns));
    juml_status status = JUML_OK;
    for (int64_t row = tile->first; row < tile->first + tile->rows && status == JUML_OK; row++) {
        juml_tile_read(tile, row, 1, values);
        for (int64_t c = 0; c < tile->columns && status == JUML_OK && juml_tile_keeps(tile, row); c++)
            if (!isfinite(values[c]))
                status = refuse_value(view, scan, row, c);
    }
    free(values);
    return status;
}

static bool all_finite(const juml_extremes *extremes, int64_t columns)
{
    for (int64_t c = 0; c < columns; c++)
        if (extremes[c].least == -INFINITY || extremes[c].greatest == INFINITY)
            return false;
    return true;
}

juml_status juml_extremes_allreduce(const juml_context *context, juml_extremes *extremes, int64_t columns)
{
    for (int64_t c = 0; c < columns; c++)
        extremes[c].greatest *= -1; /* so that one reduction serves all three */
    JUML_TRY(juml_comm_allreduce(&context->comm, extremes, 3 * columns, MPI_DOUBLE, MPI_MIN));
    for (int64_t c = 0; c < columns; c++) { /* adding 0 turns whichever zero came first into +0 */
        const bool has_values = extremes[c].least <= -extremes[c].greatest;
        extremes[c].least = has_values ? extremes[c].least + 0.0 : 0;
        extremes[c].greatest = has_values ? 0.0 - extremes[c].greatest : 0;
    }
    return JUML_OK;
}

static juml_status find_extremes(juml_dataset *view)
{
    juml_device *device = view->context->device;
    const int64_t columns = juml_dataset_columns(view);
    JUML_TRY(JUML_NEW(view->extremes, columns));
    juml_extremes *extremes = view->extremes;
    for (int64_t c = 0; c < columns; c++)
        extremes[c] = (juml_extremes){DBL_MAX, -DBL_MAX, DBL_MAX};
    JUML_SCAN(scan, view);
    JUML_EACH_TILE (scan) {
        JUML_TRY(device->kernels->extremes(device, &scan.tile, extremes));
        if (!all_finite(extremes, columns))
            JUML_TRY(refuse_first_nonfinite(view, &scan));
    }
    return juml_extremes_allreduce(view->context, extremes, columns);
}

juml_status juml_require_numbers(const juml_dataset *dataset)
{
    const juml_source *source = dataset->source;
    if (source->schema.is_text)
        return juml_fail(JUML_ERROR_DATA, "%s holds text, such as '%s', where numbers are needed",
                         source->name, source->schema.words.count ? source->schema.words.items[0] : "");
    return JUML_OK;
}

juml_status juml_dataset_ready(juml_dataset *dataset, juml_dataset **ready)
{
    juml_source *source = dataset->source;
    if (dataset->extremes) {
        *ready = juml_dataset_retain(dataset);
        return JUML_OK;
    }
    JUML_TRY(juml_require_numbers(dataset));
    JUML_TRY(dataset->screened ? juml_dataset_derive(dataset, ready) : juml_dataset_screen(dataset, ready));
    juml_source_forget_mirror(source);
    return find_extremes(*ready);
}

juml_status juml_dataset_make_ready(juml_dataset **dataset)
{
    juml_dataset *ready = NULL;
    const juml_status status = juml_dataset_ready(*dataset, &ready);
    juml_dataset_destroy(*dataset);
    *dataset = ready;
    return status;
}

juml_status juml_dataset_ready_grouped(juml_dataset *dataset, juml_dataset *groups, juml_dataset **ready,
                                       juml_dataset **paired_groups)
{
    if (!groups)
        return juml_dataset_ready(dataset, ready);
    if (juml_dataset_type(groups) != JUML_INT32 || juml_dataset_columns(groups) != 1)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "groups must be one column of int32, as juml_classes_encode() makes");
    juml_dataset *paired = NULL;
    juml_status status = juml_dataset_pair(dataset, groups, &paired, paired_groups);
    if (status == JUML_OK) {
        juml_source_forget_mirror((*paired_groups)->source);
        status = juml_dataset_ready(paired, ready);
    }
    juml_dataset_destroy(paired);
    return status;
}

juml_bits juml_dataset_bits(const juml_dataset *ready, int64_t column)
{
    const juml_extremes *extremes = &ready->extremes[column];
    const double largest = fmax(-extremes->least, extremes->greatest);
    if (largest == 0)
        return (juml_bits){0, 0};
    const juml_type type = juml_dataset_type(ready);
    const int digits = type == JUML_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    const int lowest = juml_type_is_float(type) ? DBL_MIN_EXP - DBL_MANT_DIG : 0;
    return (juml_bits){(int)juml_max(ilogb(extremes->finest) + 1 - digits, lowest), ilogb(largest) + 1};
}

juml_status juml_dataset_copy(const juml_dataset *dataset, int64_t row, int64_t rows, double *values)
{
    juml_array stored = {.host = juml_allocate(rows, (size_t)juml_source_row_size(dataset->source))};
    const juml_status status =
        stored.host ? juml_source_copy(dataset->source, row, rows, stored.host) : JUML_ERROR_MEMORY;
    juml_tile tile = juml_dataset_tile((juml_dataset *)dataset);
    tile.values = &stored;
    if (status == JUML_OK)
        juml_tile_read(&tile, 0, rows, values);
    free(stored.host);
    return status;
}

juml_status juml_dataset_pick(juml_dataset *dataset, const int64_t *rows, int64_t count, double *values)
{
    const int64_t columns = juml_dataset_columns(dataset);
    memset(values, 0, (size_t)(count * columns) * sizeof *values);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows[i] - juml_source_first(dataset->source);
        if (row >= 0 && row < juml_source_held(dataset->source))
            JUML_TRY(juml_dataset_copy(dataset, row, 1, values + i * columns));
    }
    return juml_comm_allreduce(&dataset->context->comm, values, count * columns, MPI_UINT64_T, MPI_BOR);
}
