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

static void close_reader(juml_source *source)
{
    if (source->reader)
        source->reader->close(source->state);
    source->reader = NULL;
    source->state = NULL;
}

static void drop_values(juml_source *source)
{
    juml_device *device = source->context->device;
    device->kernels->release(device, &source->values);
    if (!source->borrowed)
        free(source->values.host);
    free(source->offsets);
    source->values = (juml_array){0};
    source->offsets = NULL;
}

void juml_source_release(juml_source *source)
{
    if (!source || --source->references > 0)
        return;
    close_reader(source);
    drop_values(source);
    juml_names_clear(&source->schema.column_names);
    juml_names_clear(&source->schema.words);
    free(source->name);
    free(source);
}

juml_status juml_source_check(const juml_source *source)
{
    const juml_schema *schema = &source->schema;
    const int64_t facts[] = {schema->rows, schema->columns, schema->type, schema->has_fill,
                             source->offsets != NULL};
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
    source->values = (juml_array){.host = values, .bytes = rows * juml_source_row_size(source)};
    JUML_TRY(JUML_NEW(source->offsets, comm->size + 1));
    JUML_TRY(juml_comm_offsets(comm, rows, source->offsets));
    source->schema.rows = source->offsets[comm->size];
    return JUML_OK;
}

juml_status juml_source_allocate(juml_source *source, const int64_t *offsets)
{
    JUML_TRY(JUML_COPY(source->offsets, offsets, source->context->comm.size + 1));
    const int64_t rows = juml_source_held(source);
    const int64_t row_size = juml_source_row_size(source);
    JUML_TRY(juml_context_afford(source->context, (double)rows * (double)row_size, source->name));
    source->values = (juml_array){.host = juml_allocate(rows, (size_t)row_size), .bytes = rows * row_size};
    return source->values.host ? JUML_OK : JUML_ERROR_MEMORY;
}

juml_status juml_source_read(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    juml_context *context = source->context;
    if (juml_fault_strikes(JUML_FAULT_READ))
        return juml_fail(JUML_ERROR_FILE, "cannot read %s: a test asked for this failure", source->name);
    if (!source->reader)
        return juml_comm_fetch(&context->comm, source->offsets, source->values.host,
                               juml_source_row_size(source), first, rows, out);
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_READ);
    const juml_status status =
        juml_comm_agree(&context->comm, source->reader->read(source, first, rows, out));
    juml_context_enter(context, previous);
    return status;
}

/* A rank's memory is checked before any rank reads, and the ranks end up all resident or all not. */
static juml_status read_share(const juml_source *from, const int64_t *offsets, juml_source *to)
{
    const juml_comm *comm = &from->context->comm;
    juml_status status = juml_comm_agree(comm, juml_source_allocate(to, offsets));
    if (status == JUML_OK)
        status = juml_comm_agree(
            comm, juml_source_read(from, juml_source_first(to), juml_source_held(to), to->values.host));
    if (status != JUML_OK)
        drop_values(to);
    return status;
}

static juml_status default_partition(const juml_source *source, int64_t **offsets)
{
    JUML_TRY(JUML_NEW(*offsets, source->context->comm.size + 1));
    juml_context_partition(source->context, source->schema.rows, *offsets);
    return JUML_OK;
}

juml_status juml_source_load(juml_source *source)
{
    if (!source->reader)
        return JUML_OK;
    int64_t *offsets = NULL;
    JUML_TRY(default_partition(source, &offsets));
    const juml_status status = read_share(source, offsets, source);
    if (status == JUML_OK)
        close_reader(source);
    free(offsets);
    return status;
}

static juml_status repartition(juml_source *source, const int64_t *offsets, const int64_t *usual,
                               juml_source **result)
{
    const size_t size = (size_t)(source->context->comm.size + 1) * sizeof *offsets;
    if (memcmp(offsets, source->reader ? usual : source->offsets, size) == 0) {
        *result = juml_source_retain(source);
        return juml_source_load(source);
    }
    JUML_TRY(juml_source_create_as(source->context, source->name, &source->schema, result));
    return read_share(source, offsets, *result);
}

juml_status juml_source_partition(juml_source *source, const int64_t *offsets, juml_source **result)
{
    *result = NULL;
    int64_t *usual = NULL;
    JUML_TRY(default_partition(source, &usual));
    const juml_status status = repartition(source, offsets ? offsets : usual, usual, result);
    free(usual);
    return status;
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
