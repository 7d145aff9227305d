/* Sources with a row for each row of a dataset. */
#include "data/dataset.h"

#include "backend/tile.h"
#include "base/memory.h"

#include <juml/estimator.h>

juml_status juml_results_create(const juml_dataset *screened, const char *name, juml_type type,
                                int64_t columns, juml_source **results)
{
    const juml_schema *like = &screened->source->schema;
    juml_schema schema = {.rows = like->rows, .columns = columns, .type = type, .axes = like->axes};
    memcpy(schema.shape, like->shape, sizeof schema.shape);
    JUML_TRY(juml_source_create_as(screened->context, name, &schema, results));
    return juml_source_allocate(*results, screened->source->offsets);
}

void juml_results_fill(const juml_dataset *screened, juml_source *results)
{
    const uint8_t *kept = screened->kept.host;
    const juml_schema *schema = &results->schema;
    if (!kept)
        return;
    if (!schema->has_fill)
        juml_source_declare_fill(results, juml_type_is_float(schema->type) ? (double)NAN : JUML_LEFT_OUT);
    const size_t size = juml_type_size(schema->type);
    for (int64_t row = 0; row < screened->kept.bytes; row++)
        for (int64_t c = 0; !kept[row] && c < schema->columns; c++)
            memcpy((char *)results->values.host + (row * schema->columns + c) * size, &schema->fill, size);
}

static juml_status copy_with_fill(juml_dataset *screened, juml_source **flat)
{
    const juml_source *source = screened->source;
    JUML_TRY(juml_source_create_as(source->context, source->name, &source->schema, flat));
    juml_schema *schema = &(*flat)->schema;
    schema->type = juml_dataset_type(screened);
    schema->has_fill = schema->has_fill && !screened->shift;
    if (!schema->has_fill && !juml_type_is_float(schema->type))
        juml_source_invent_fill(*flat);
    JUML_TRY(juml_source_allocate(*flat, source->offsets));
    const juml_tile tile = juml_dataset_tile(screened, 0);
    const int64_t rows = juml_source_held(source);
    if (screened->shift && rows > 0)
        juml_tile_read(&tile, 0, rows, (*flat)->values.host);
    else
        juml_convert(source->values.host, tile.type, (*flat)->values.host, schema->type, rows * tile.columns);
    juml_results_fill(screened, *flat);
    return JUML_OK;
}

juml_status juml_dataset_flatten(juml_dataset *dataset, juml_source **flat)
{
    *flat = NULL;
    JUML_TRY(juml_source_load(dataset->source));
    juml_dataset *screened = NULL;
    juml_status status = juml_dataset_is_view(dataset) ? juml_dataset_screen(dataset, &screened) : JUML_OK;
    if (status == JUML_OK && screened && (screened->kept.host || screened->shift))
        status = copy_with_fill(screened, flat);
    else if (status == JUML_OK)
        *flat = juml_source_retain(dataset->source);
    juml_dataset_destroy(screened);
    return status;
}

static juml_status copy_rows(const juml_source *source, const int64_t *rows, int64_t count,
                             juml_source **copy)
{
    const juml_schema schema = {.columns = source->schema.columns, .type = source->schema.type};
    const int64_t size = juml_source_row_size(source);
    JUML_TRY(juml_source_create_as(source->context, source->name, &schema, copy));
    char *values = NULL;
    JUML_TRY(JUML_NEW(values, count * size));
    for (int64_t i = 0; i < count; i++)
        memcpy(values + i * size, (const char *)source->values.host + rows[i] * size, (size_t)size);
    return juml_source_adopt(*copy, values, count);
}

juml_status juml_dataset_extract(const juml_dataset *screened, const int64_t *rows, const double *weights,
                                 int64_t count, juml_dataset **extract)
{
    juml_dataset bare = {.screened = true, .shift = screened->shift, .factor = screened->factor};
    juml_status status = copy_rows(screened->source, rows, count, &bare.source);
    if (status == JUML_OK)
        status = juml_dataset_derive(&bare, extract);
    juml_source_release(bare.source);
    JUML_TRY(status);
    (*extract)->used_rows = juml_dataset_rows(*extract);
    JUML_TRY(juml_results_create(*extract, "the weights", JUML_FLOAT64, 1, &(*extract)->weights));
    juml_convert(weights, JUML_FLOAT64, (*extract)->weights->values.host, JUML_FLOAT64, count);
    return JUML_OK;
}
