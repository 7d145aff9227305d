/* Sources with a row for each row of a dataset. */
#include "data/dataset.h"

#include "base/memory.h"
#include "data/scan.h"

#include <juml/estimator.h>

static juml_status create_like(const juml_dataset *screened, const char *name, juml_type type,
                               int64_t columns, juml_source **results)
{
    const juml_schema *like = &screened->source->schema;
    juml_schema schema = {
        .rows = like->rows, .columns = columns, .type = type, .axes = like->axes, .frame = like->frame};
    memcpy(schema.shape, like->shape, sizeof schema.shape);
    return juml_source_create_as(screened->context, name, &schema, results);
}

juml_status juml_results_create(const juml_dataset *screened, const char *name, juml_type type,
                                int64_t columns, juml_source **results)
{
    JUML_TRY(create_like(screened, name, type, columns, results));
    return juml_source_allocate(*results, screened->source->offsets);
}

juml_status juml_results_adopt(const juml_dataset *screened, const char *name, juml_type type,
                               juml_array *column, juml_source **results)
{
    JUML_TRY(create_like(screened, name, type, 1, results));
    JUML_TRY(JUML_COPY((*results)->offsets, screened->source->offsets, screened->context->comm.size + 1));
    (*results)->is_resident = true;
    (*results)->values = *column;
    *column = (juml_array){0};
    return JUML_OK;
}

juml_status juml_results_stream(const juml_dataset *screened, const juml_schema *schema,
                                const juml_reader *reader, void *state, juml_source **results)
{
    const juml_source *like = screened->source;
    const juml_status status = juml_source_create_as(like->context, like->name, schema, results);
    if (status != JUML_OK) {
        reader->close(state);
        return status;
    }
    (*results)->reader = reader;
    (*results)->state = state;
    (*results)->access = JUML_OWN_ROWS;
    return JUML_COPY((*results)->offsets, like->offsets, like->context->comm.size + 1);
}

/* --- Rows that are left out --- */

static void write_fill(const juml_schema *schema, const uint8_t *kept, int64_t rows, char *values)
{
    const size_t size = juml_type_size(schema->type);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t c = 0; !kept[row] && c < schema->columns; c++)
            memcpy(values + (row * schema->columns + c) * size, &schema->fill, size);
}

juml_status juml_results_fill(juml_dataset *screened, juml_source *results)
{
    const juml_schema *schema = &results->schema;
    if (!screened->kept.host)
        return JUML_OK;
    if (!schema->has_fill)
        juml_source_declare_fill(results, juml_type_is_float(schema->type) ? (double)NAN : JUML_LEFT_OUT);
    juml_array *out = NULL;
    JUML_SCAN_ROWS(scan, screened);
    juml_scan_with_source(&scan, &out, results, JUML_TO_WRITE);
    JUML_EACH_TILE (scan)
        write_fill(schema, juml_row_in(scan.tile.kept, scan.tile.first, 1), scan.tile.rows,
                   juml_row_in(out, scan.tile.first, juml_source_row_size(results)));
    return JUML_OK;
}

static juml_status copy_converted(const juml_source *source, int64_t row, int64_t rows, juml_type type,
                                  void *out)
{
    if (type == source->schema.type)
        return juml_source_copy(source, row, rows, out);
    char *stored = NULL;
    JUML_TRY(JUML_NEW(stored, rows * juml_source_row_size(source)));
    const juml_status status = juml_source_copy(source, row, rows, stored);
    if (status == JUML_OK)
        juml_convert(stored, source->schema.type, out, type, rows * source->schema.columns);
    free(stored);
    return status;
}

static juml_status read_flat(const juml_source *flat, int64_t first, int64_t rows, void *out)
{
    const juml_dataset *view = flat->state;
    const int64_t row = first - juml_source_first(flat);
    JUML_TRY(view->shift ? juml_dataset_copy(view, row, rows, out)
                         : copy_converted(view->source, row, rows, flat->schema.type, out));
    if (view->kept.host) {
        JUML_TRY(juml_array_page_in(&view->kept, row, rows, false));
        write_fill(&flat->schema, juml_row_in(&view->kept, row, 1), rows, out);
        juml_array_page_out(&view->kept, row, rows);
    }
    return JUML_OK;
}

static void close_flat(void *view)
{
    juml_dataset_destroy(view);
}

static juml_status stream_with_fill(juml_dataset *screened, juml_source **flat)
{
    static const juml_reader reader = {read_flat, close_flat};
    JUML_TRY(juml_results_stream(screened, &screened->source->schema, &reader, juml_dataset_retain(screened),
                                 flat));
    juml_schema *schema = &(*flat)->schema;
    schema->type = juml_dataset_type(screened);
    schema->has_fill = schema->has_fill && !screened->shift;
    if (schema->has_fill || !screened->kept.host)
        return JUML_OK;
    if (juml_type_is_float(schema->type))
        juml_source_declare_fill(*flat, NAN);
    else
        juml_source_invent_fill(*flat);
    return JUML_OK;
}

juml_status juml_dataset_flatten(juml_dataset *dataset, juml_source **flat)
{
    *flat = NULL;
    JUML_TRY(juml_source_prepare(dataset->source));
    juml_dataset *screened = NULL;
    juml_status status = juml_dataset_is_view(dataset) ? juml_dataset_screen(dataset, &screened) : JUML_OK;
    if (status == JUML_OK && screened && (screened->kept.host || screened->shift))
        status = stream_with_fill(screened, flat);
    else if (status == JUML_OK)
        *flat = juml_source_retain(dataset->source);
    juml_dataset_destroy(screened);
    return status;
}

juml_status juml_dataset_settle(juml_dataset *view, juml_dataset **plain)
{
    juml_source *flat = NULL;
    const juml_status status = view ? juml_dataset_flatten(view, &flat) : juml_null_argument(__func__);
    return juml_source_deliver(juml_dataset_context(view), status, flat, plain);
}
