/* Decides which rows count. Rows are never moved or copied for that; a view has a mask. */
#include "data/dataset.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>

juml_status juml_dataset_make_mask(juml_dataset *view)
{
    if (view->kept.host)
        return JUML_OK;
    const int64_t rows = juml_source_held(view->source);
    uint8_t *kept = NULL;
    JUML_TRY(JUML_NEW(kept, rows));
    memset(kept, 1, (size_t)rows);
    view->kept = (juml_array){.host = kept, .bytes = rows};
    return JUML_OK;
}

juml_status juml_dataset_recount(juml_dataset *view)
{
    const uint8_t *kept = view->kept.host;
    const int64_t rows = juml_source_held(view->source);
    int64_t used = kept ? 0 : rows;
    for (int64_t row = 0; kept && row < rows; row++)
        used += kept[row];
    JUML_TRY(juml_comm_allreduce(&view->context->comm, &used, 1, MPI_INT64_T, MPI_SUM));
    view->used_rows = used;
    if (used == juml_dataset_rows(view)) {
        free(view->kept.host);
        view->kept = (juml_array){0};
    }
    return JUML_OK;
}

#define HAS_MISSING(tag, T)                                                                                \
    case tag: {                                                                                            \
        const T *cells = row;                                                                              \
        T fill;                                                                                            \
        memcpy(&fill, &schema->fill, sizeof fill);                                                         \
        const bool nan_is_fill = schema->has_fill && isnan((double)fill);                                  \
        for (int64_t c = 0; c < schema->columns; c++)                                                      \
            missing |= (schema->has_fill & (cells[c] == fill)) | (nan_is_fill & isnan((double)cells[c])) | \
                       (skips_nonfinite & !isfinite((double)cells[c]));                                    \
        break;                                                                                             \
    }

static inline bool has_missing(const juml_schema *schema, bool skips_nonfinite, const void *row)
{
    int missing = 0;
    switch (schema->type) {
        JUML_FOR_TYPES(HAS_MISSING)
    }
    return missing;
}

static juml_status leave_out_missing(juml_dataset *view)
{
    JUML_TRY(juml_dataset_make_mask(view));
    const juml_source *source = view->source;
    const int64_t rows = juml_source_held(source);
    const int64_t row_size = juml_source_row_size(source);
    uint8_t *kept = view->kept.host;
#pragma omp parallel for num_threads(view->context->threads) if (source->values.bytes > 1 << 16)
    for (int64_t row = 0; row < rows; row++)
        kept[row] &= !has_missing(&source->schema, view->skips_nonfinite,
                                  (char *)source->values.host + row * row_size);
    return JUML_OK;
}

juml_status juml_dataset_screen(juml_dataset *dataset, juml_dataset **screened)
{
    if (dataset->screened) {
        *screened = juml_dataset_retain(dataset);
        return JUML_OK;
    }
    const juml_schema *schema = &dataset->source->schema;
    JUML_TRY(juml_source_load(dataset->source));
    JUML_TRY(juml_dataset_derive(dataset, screened));
    if (schema->has_fill || (dataset->skips_nonfinite && juml_type_is_float(schema->type)))
        JUML_TRY(leave_out_missing(*screened));
    (*screened)->screened = true;
    return juml_dataset_recount(*screened);
}

static juml_status move_mask(const juml_dataset *from, juml_dataset *to)
{
    JUML_TRY(juml_dataset_make_mask(to));
    return juml_comm_fetch(&from->context->comm, from->source->offsets, from->kept.host, 1,
                           juml_source_first(to->source), juml_source_held(to->source), to->kept.host);
}

/* The same view of a source in another partition. */
static juml_status move_view(const juml_dataset *dataset, juml_source *source, juml_dataset **moved)
{
    JUML_TRY(juml_dataset_derive(dataset, moved));
    juml_dataset *view = *moved;
    juml_source_release(view->source);
    view->source = juml_source_retain(source);
    free(view->kept.host);
    view->kept = (juml_array){0};
    if (dataset->kept.host)
        JUML_TRY(move_mask(dataset, view));
    if (!dataset->weights)
        return JUML_OK;
    juml_source_release(view->weights);
    return juml_source_partition(dataset->weights, source->offsets, &view->weights);
}

static juml_status screen_in_partition(juml_dataset *dataset, const int64_t *offsets, juml_dataset **screened)
{
    juml_source *source = NULL;
    juml_dataset *moved = NULL;
    juml_status status = juml_source_partition(dataset->source, offsets, &source);
    if (status == JUML_OK && source != dataset->source)
        status = move_view(dataset, source, &moved);
    if (status == JUML_OK)
        status = juml_dataset_screen(moved ? moved : dataset, screened);
    juml_source_release(source);
    juml_dataset_destroy(moved);
    return status;
}

/* Replaces `*dataset` with a narrower view, unless `other` leaves out nothing new: then it stays, ready or
 * not. */
static juml_status restrict_to(juml_dataset **dataset, const juml_dataset *other)
{
    if (!other->kept.host)
        return JUML_OK;
    juml_dataset *view = NULL;
    juml_status status = juml_dataset_derive(*dataset, &view);
    if (status == JUML_OK)
        status = juml_dataset_make_mask(view);
    if (status == JUML_OK) {
        uint8_t *kept = view->kept.host;
        const uint8_t *also_kept = other->kept.host;
        for (int64_t row = 0, rows = view->kept.bytes; row < rows; row++)
            kept[row] &= also_kept[row];
        status = juml_dataset_recount(view);
    }
    const bool narrower = status == JUML_OK && view->used_rows < (*dataset)->used_rows;
    juml_dataset_destroy(narrower ? *dataset : view);
    if (narrower)
        *dataset = view;
    return status;
}

juml_status juml_dataset_pair(juml_dataset *dataset, juml_dataset *others, juml_dataset **paired,
                              juml_dataset **paired_others)
{
    JUML_TRY(juml_require_context(dataset->context, others));
    if (juml_dataset_rows(others) != juml_dataset_rows(dataset))
        return juml_fail(JUML_ERROR_DATA,
                         "%s has %" PRId64 " rows, but %s has %" PRId64 "; they must match row for row",
                         juml_dataset_name(dataset), juml_dataset_rows(dataset), juml_dataset_name(others),
                         juml_dataset_rows(others));
    JUML_TRY(juml_compare_grids(dataset->source, others->source));
    JUML_TRY(juml_dataset_screen(dataset, paired));
    JUML_TRY(screen_in_partition(others, dataset->source->offsets, paired_others));
    JUML_TRY(restrict_to(paired, *paired_others));
    return restrict_to(paired_others, *paired);
}
