#include "data/source.h"

#include "base/hash.h"
#include "base/memory.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

juml_status juml_source_create(juml_context *context, const char *name, juml_source **source)
{
    JUML_TRY(JUML_NEW(*source, 1));
    **source = (juml_source){.references = 1, .context = context};
    const juml_status status = juml_format(&(*source)->name, "%s", name);
    if (status != JUML_OK) {
        free(*source);
        *source = NULL;
    }
    return status;
}

static juml_status copy_schema(const juml_schema *from, juml_schema *to)
{
    *to = *from;
    juml_frame_retain(to->frame);
    to->column_names = to->words = (juml_names){0};
    JUML_TRY(juml_names_add_all(&to->column_names, &from->column_names));
    return juml_names_add_all(&to->words, &from->words);
}

juml_status juml_source_create_as(juml_context *context, const char *name, const juml_schema *schema,
                                  juml_source **source)
{
    JUML_TRY(juml_source_create(context, name, source));
    const juml_status status = copy_schema(schema, &(*source)->schema);
    if (status != JUML_OK) {
        juml_source_release(*source);
        *source = NULL;
    }
    return status;
}

juml_source *juml_source_retain(juml_source *source)
{
    if (source)
        source->references++;
    return source;
}

void juml_source_close_reader(juml_source *source)
{
    if (source->reader)
        source->reader->close(source->state);
    source->reader = NULL;
    source->state = NULL;
}

void juml_source_forget_mirror(juml_source *source)
{
    juml_device *device = source->context->device;
    if (source->borrowed)
        device->kernels->release(device, &source->values);
}

void juml_source_release(juml_source *source)
{
    if (!source || --source->references > 0)
        return;
    juml_source_close_reader(source);
    juml_array_destroy(source->context, &source->values);
    free(source->offsets);
    juml_frame_release(source->schema.frame);
    juml_names_clear(&source->schema.column_names);
    juml_names_clear(&source->schema.words);
    juml_names_clear(&source->units);
    juml_names_clear(&source->other_files);
    free(source->name);
    free(source);
}

juml_status juml_source_check(const juml_source *source)
{
    const juml_schema *schema = &source->schema;
    const int64_t facts[] = {schema->rows, schema->columns, schema->type, schema->has_fill,
                             source->is_resident};
    JUML_TRY(juml_comm_require_same(&source->context->comm, juml_hash_words(JUML_HASH_START, facts, 5),
                                    "the data's type or shape"));
    if (schema->columns < 1 || schema->columns > JUML_MAX_COLUMNS)
        return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " columns; there must be 1 to %d", source->name,
                         schema->columns, JUML_MAX_COLUMNS);
    if (schema->rows > JUML_MAX_ROWS)
        return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " rows; the limit is 2^44", source->name,
                         schema->rows);
    return JUML_OK;
}

juml_status juml_source_adopt(juml_source *source, void *values, int64_t rows)
{
    const juml_comm *comm = &source->context->comm;
    const int64_t bytes = rows * juml_source_row_size(source);
    source->values = source->borrowed ? (juml_array){.host = values, .bytes = bytes}
                                      : juml_array_adopt(source->context, values, bytes);
    source->is_resident = true;
    JUML_TRY(JUML_NEW(source->offsets, comm->size + 1));
    JUML_TRY(juml_comm_offsets(comm, rows, source->offsets));
    source->schema.rows = source->offsets[comm->size];
    return JUML_OK;
}

juml_status juml_source_deal(juml_source *source)
{
    if (source->offsets)
        return JUML_OK;
    JUML_TRY(JUML_NEW(source->offsets, source->context->comm.size + 1));
    juml_context_partition(source->context, source->schema.rows, source->offsets);
    return JUML_OK;
}

juml_status juml_source_allocate(juml_source *source, const int64_t *offsets)
{
    JUML_TRY(offsets ? JUML_COPY(source->offsets, offsets, source->context->comm.size + 1)
                     : juml_source_deal(source));
    source->is_resident = true;
    return juml_array_create(source->context, juml_source_held(source), juml_source_row_size(source),
                             source->name, &source->values);
}

bool juml_source_is_fill(const juml_source *source, const void *values, int64_t index)
{
    const juml_schema *schema = &source->schema;
    if (!schema->has_fill)
        return false;
    const size_t size = juml_type_size(schema->type);
    if (!juml_type_is_float(schema->type))
        return memcmp((const char *)values + index * size, &schema->fill, size) == 0;
    const double value = juml_value_at(values, schema->type, index);
    const double fill = juml_value_at(&schema->fill, schema->type, 0);
    return value == fill || (isnan(value) && isnan(fill));
}

void juml_source_declare_fill(juml_source *source, double value)
{
    source->schema.has_fill = true;
    source->schema.fill = (juml_cell){0};
    juml_convert(&value, JUML_FLOAT64, &source->schema.fill, source->schema.type, 1);
}

void juml_source_invent_fill(juml_source *source)
{
    juml_schema *schema = &source->schema;
    const size_t size = juml_type_size(schema->type);
    if (schema->type == JUML_UINT64) { /* its least is 0 */
        schema->has_fill = true;
        memset(&schema->fill, 0xff, size);
    } else if (juml_type_is_float(schema->type)) {
        juml_source_declare_fill(source, size == 4 ? -FLT_MAX : -DBL_MAX);
    } else {
        schema->type = size == 1 ? JUML_INT16 : size == 2 ? JUML_INT32 : JUML_INT64;
        juml_source_declare_fill(source, -ldexp(1, 8 * (int)juml_type_size(schema->type) - 1));
    }
}
