/* Datasets of the caller's own rows. */
#include "data/dataset.h"

#include "base/hash.h"

#include <inttypes.h>

static juml_status check_buffer(const void *values, int64_t rows)
{
    if (rows < 0 || rows > JUML_MAX_ROWS || (rows > 0 && !values))
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot wrap %" PRId64 " rows%s", rows,
                         values ? "" : " at NULL");
    return JUML_OK;
}

static juml_status describe_buffer(juml_source *source, juml_type type, int64_t columns,
                                   const char *const *column_names)
{
    if (!juml_type_name(type))
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a juml_type", (int)type);
    source->schema.columns = columns;
    source->schema.type = type;
    source->borrowed = true;
    JUML_TRY(juml_source_check(source));
    juml_names *names = &source->schema.column_names;
    for (int64_t c = 0; column_names && c < columns; c++)
        JUML_TRY(column_names[c] ? juml_names_add(names, column_names[c]) : juml_null_argument("wrapping"));
    return juml_comm_require_same(&source->context->comm, juml_names_hash(JUML_HASH_START, names),
                                  "the columns' names");
}

juml_status juml_dataset_wrap_named(juml_context *context, const void *values, juml_type type, int64_t rows,
                                    int64_t columns, const char *name, const char *const *column_names,
                                    juml_dataset **dataset)
{
    juml_source *source = NULL;
    juml_status status = context && name ? check_buffer(values, rows) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = juml_source_create(context, name, &source);
    if (status == JUML_OK)
        status = describe_buffer(source, type, columns, column_names);
    if (status == JUML_OK)
        status = juml_source_adopt(source, (void *)values, rows);
    return juml_source_deliver(context, status, source, dataset);
}

juml_status juml_dataset_wrap(juml_context *context, const void *values, juml_type type, int64_t rows,
                              int64_t columns, juml_dataset **dataset)
{
    return juml_dataset_wrap_named(context, values, type, rows, columns, "the data", NULL, dataset);
}

static juml_status wrap_text(juml_context *context, const char *const *texts, int64_t rows,
                             juml_source **source)
{
    JUML_TRY(check_buffer(texts, rows));
    JUML_TRY(juml_source_create(context, "the text", source));
    return juml_source_adopt_text(*source, texts, rows);
}

juml_status juml_dataset_wrap_text(juml_context *context, const char *const *texts, int64_t rows,
                                   juml_dataset **dataset)
{
    juml_source *source = NULL;
    const juml_status status = context ? wrap_text(context, texts, rows, &source) : JUML_ERROR_ARGUMENT;
    return juml_source_deliver(context, status, source, dataset);
}
