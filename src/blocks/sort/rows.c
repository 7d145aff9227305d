#include "blocks/sort/rows.h"

#include "base/integers.h"
#include "blocks/sort/kinds.h"

enum { FEW_ROWS = 1 << 14, LOOK_AHEAD = 24 };

juml_status juml_rows_of(juml_dataset *screened, juml_rows *rows)
{
    if (screened->weights)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "%s has sample weights, which sorting and quantiles do not take",
                         juml_dataset_name(screened));
    const int64_t held = juml_source_held(screened->source);
    *rows = (juml_rows){.kept = screened->kept.host, .count = held};
    for (int64_t row = 0; rows->kept && row < held; row++)
        rows->count -= !rows->kept[row];
    if (screened->shift)
        JUML_TRY(juml_dataset_flatten(screened, &rows->source));
    else
        rows->source = juml_source_retain(screened->source);
    return juml_source_load(rows->source);
}

/* The usual sizes get a copy that is one instruction. */
static inline void copy(char *to, const char *from, int64_t size)
{
    if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, (size_t)size);
}

void juml_rows_copy_column(const juml_rows *rows, int64_t column, void *values)
{
    const int64_t size = (int64_t)juml_type_size(rows->source->schema.type);
    const int64_t row_size = juml_source_row_size(rows->source);
    const char *from = rows->source->values.host;
    for (int64_t row = 0, done = 0; done < rows->count; row++) {
        copy((char *)values + done * size, from + row * row_size + column * size, size);
        done += !rows->kept || rows->kept[row];
    }
}

void juml_rows_list_keys(const juml_rows *rows, int64_t column, juml_keyed *keys)
{
    const juml_source *source = rows->source;
    const juml_kind_of_item *kind = juml_values_kind(source->schema.type);
    for (int64_t row = 0, done = 0; rows->kept && done < rows->count; done += rows->kept[row++])
        keys[done].index = row;
#pragma omp parallel for num_threads(source->context->threads) if (rows->count > FEW_ROWS)
    for (int64_t i = 0; i < rows->count; i++) {
        const int64_t row = rows->kept ? keys[i].index : i;
        keys[i] = (juml_keyed){kind->key(source->values.host, row * source->schema.columns + column), row};
    }
}

void juml_gather(const void *from, int64_t size, const juml_keyed *order, int64_t count, int threads,
                 void *to)
{
#pragma omp parallel for num_threads(threads) if (count > FEW_ROWS)
    for (int64_t i = 0; i < count; i++) {
        const char *coming = (const char *)from + order[juml_min(i + LOOK_AHEAD, count - 1)].index * size;
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + size - 1);
        copy((char *)to + i * size, (const char *)from + order[i].index * size, size);
    }
}
