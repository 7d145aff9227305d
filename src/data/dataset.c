/* The life of a dataset, and what it says of itself. */
#include "data/dataset.h"

#include "base/memory.h"
#include "data/scan.h"

#include <juml/blocks.h>

#include <inttypes.h>
#include <math.h>

juml_status juml_dataset_from_source(juml_source *source, juml_dataset **dataset)
{
    JUML_TRY(JUML_NEW(*dataset, 1));
    **dataset =
        (juml_dataset){.references = 1, .context = source->context, .source = juml_source_retain(source)};
    return JUML_OK;
}

juml_dataset *juml_dataset_retain(juml_dataset *dataset)
{
    dataset->references++;
    return dataset;
}

static juml_status copy_mask(const juml_dataset *from, juml_dataset *to)
{
    JUML_TRY(
        juml_array_create(to->context, from->kept.bytes, 1, "the marks of the rows left out", &to->kept));
    juml_array *original = (juml_array *)&from->kept;
    JUML_SCAN_ROWS(scan, to);
    juml_scan_to_mask(&scan);
    juml_scan_with(&scan, &original, 1, JUML_TO_READ);
    JUML_EACH_TILE (scan)
        memcpy(juml_row_in(scan.tile.kept, scan.tile.first, 1), juml_row_in(original, scan.tile.first, 1),
               (size_t)scan.tile.rows);
    return JUML_OK;
}

juml_status juml_dataset_derive(const juml_dataset *dataset, juml_dataset **view)
{
    JUML_TRY(juml_dataset_from_source(dataset->source, view));
    juml_dataset *copy = *view;
    copy->skips_nonfinite = dataset->skips_nonfinite;
    copy->weights = juml_source_retain(dataset->weights);
    copy->weight_bits = dataset->weight_bits;
    copy->screened = dataset->screened;
    copy->used_rows = dataset->used_rows;
    if (dataset->kept.host)
        JUML_TRY(copy_mask(dataset, copy));
    if (dataset->shift) {
        JUML_TRY(JUML_COPY(copy->shift, dataset->shift, juml_dataset_columns(dataset)));
        JUML_TRY(JUML_COPY(copy->factor, dataset->factor, juml_dataset_columns(dataset)));
    }
    return JUML_OK;
}

bool juml_dataset_is_view(const juml_dataset *dataset)
{
    return dataset->kept.host || dataset->skips_nonfinite || dataset->weights || dataset->shift;
}

juml_status juml_require_context(const juml_context *context, const juml_dataset *dataset)
{
    if (!dataset)
        return juml_fail(JUML_ERROR_ARGUMENT, "a dataset is NULL");
    if (dataset->context != context)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s belongs to another context", juml_dataset_name(dataset));
    return JUML_OK;
}

void juml_dataset_destroy(juml_dataset *dataset)
{
    if (!dataset || --dataset->references > 0)
        return;
    juml_array_destroy(dataset->context, &dataset->kept);
    juml_source_release(dataset->source);
    juml_source_release(dataset->weights);
    free(dataset->shift);
    free(dataset->factor);
    free(dataset->extremes);
    free(dataset);
}

juml_status juml_dataset_deliver(juml_context *context, juml_status status, juml_dataset *made,
                                 juml_dataset **out)
{
    if (status == JUML_OK && !out)
        status = juml_fail(JUML_ERROR_ARGUMENT, "the place for the resulting dataset is NULL");
    status = juml_context_agree(context, status);
    JUML_HAND_OUT(status, made, juml_dataset_destroy, out);
    return status;
}

juml_status juml_source_deliver(juml_context *context, juml_status status, juml_source *made,
                                juml_dataset **out)
{
    juml_dataset *dataset = NULL;
    if (status == JUML_OK)
        status = juml_dataset_from_source(made, &dataset);
    juml_source_release(made);
    return juml_dataset_deliver(context, status, dataset, out);
}

juml_context *juml_dataset_context(const juml_dataset *dataset)
{
    return dataset ? dataset->context : NULL;
}

const char *juml_dataset_name(const juml_dataset *dataset)
{
    return dataset->source->name;
}

int64_t juml_dataset_rows(const juml_dataset *dataset)
{
    return dataset->source->schema.rows;
}

int64_t juml_dataset_columns(const juml_dataset *dataset)
{
    return dataset->source->schema.columns;
}

juml_type juml_dataset_stored_type(const juml_dataset *dataset)
{
    return dataset->source->schema.type;
}

juml_type juml_dataset_type(const juml_dataset *dataset)
{
    return dataset->shift ? JUML_FLOAT64 : dataset->source->schema.type;
}

const char *juml_dataset_column_name(const juml_dataset *dataset, int64_t column)
{
    return juml_names_at(&dataset->source->schema.column_names, column);
}

int64_t juml_dataset_axis(const juml_dataset *dataset, int axis)
{
    const juml_schema *schema = &dataset->source->schema;
    return axis >= 0 && axis < schema->axes ? schema->shape[axis] : 0;
}

const char *juml_dataset_axis_name(const juml_dataset *dataset, int axis)
{
    const juml_schema *schema = &dataset->source->schema;
    return schema->frame && axis >= 0 && axis < schema->axes ? schema->frame->axis[axis].name : NULL;
}

const void *juml_dataset_fill(const juml_dataset *dataset)
{
    static const double rescaled_fill = NAN;
    const juml_schema *schema = &dataset->source->schema;
    if (dataset->shift)
        return schema->has_fill || dataset->skips_nonfinite || dataset->kept.host ? &rescaled_fill : NULL;
    return schema->has_fill ? &schema->fill : NULL;
}

const char *juml_dataset_word(const juml_dataset *dataset, int64_t code)
{
    return juml_names_at(&dataset->source->schema.words, code);
}

static juml_status count(juml_dataset *dataset, int64_t *used_rows)
{
    juml_dataset *view = NULL;
    const juml_status status = juml_type_is_float(juml_dataset_type(dataset))
                                   ? juml_dataset_ready(dataset, &view)
                                   : juml_dataset_screen(dataset, &view);
    if (status == JUML_OK)
        *used_rows = view->used_rows;
    juml_dataset_destroy(view);
    return status;
}

juml_status juml_dataset_count(juml_dataset *dataset, int64_t *used_rows)
{
    return juml_context_agree(juml_dataset_context(dataset), dataset && used_rows
                                                                 ? count(dataset, used_rows)
                                                                 : juml_null_argument(__func__));
}

static juml_status share(juml_dataset *dataset, int64_t *first_row, int64_t *rows)
{
    JUML_TRY(juml_source_prepare(dataset->source));
    *first_row = juml_source_first(dataset->source);
    *rows = juml_source_held(dataset->source);
    return JUML_OK;
}

juml_status juml_dataset_share(juml_dataset *dataset, int64_t *first_row, int64_t *rows)
{
    return juml_context_agree(juml_dataset_context(dataset), dataset && first_row && rows
                                                                 ? share(dataset, first_row, rows)
                                                                 : juml_null_argument(__func__));
}

const void *juml_dataset_values(const juml_dataset *dataset)
{
    const juml_source *source = dataset->source;
    return source->is_resident && !source->borrowed && !juml_dataset_is_view(dataset) ? source->values.host
                                                                                      : NULL;
}

static juml_status read_rows(juml_dataset *dataset, int64_t first_row, int64_t rows, void *values)
{
    if (first_row < 0 || rows < 0 || rows > juml_dataset_rows(dataset) - first_row)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "cannot read %" PRId64 " rows from row %" PRId64 ": %s has %" PRId64, rows,
                         first_row, juml_dataset_name(dataset), juml_dataset_rows(dataset));
    if (!dataset->shift)
        return juml_source_read(dataset->source, first_row, rows, values);
    juml_source *flat = NULL;
    juml_status status = juml_dataset_flatten(dataset, &flat);
    if (status == JUML_OK)
        status = juml_source_read(flat, first_row, rows, values);
    juml_source_release(flat);
    return status;
}

juml_status juml_dataset_read(juml_dataset *dataset, int64_t first_row, int64_t rows, void *values)
{
    return juml_context_agree(juml_dataset_context(dataset), dataset && (values || rows == 0)
                                                                 ? read_rows(dataset, first_row, rows, values)
                                                                 : juml_null_argument(__func__));
}
