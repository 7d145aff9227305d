/* Decides which rows count. Rows are never moved or copied for that; a view has a mask. */
#include "data/dataset.h"

#include "data/scan.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

juml_status juml_dataset_make_mask(juml_dataset *view)
{
    if (view->kept.host)
        return JUML_OK;
    JUML_TRY(juml_array_create(view->context, juml_source_held(view->source), 1,
                               "the marks of the rows left out", &view->kept));
    JUML_SCAN_ROWS(scan, view);
    juml_scan_to_mask(&scan);
    JUML_EACH_TILE (scan)
        memset(juml_row_in(scan.tile.kept, scan.tile.first, 1), 1, (size_t)scan.tile.rows);
    return JUML_OK;
}

juml_status juml_dataset_count_own(juml_dataset *dataset, int64_t *rows)
{
    *rows = dataset->kept.host ? 0 : juml_source_held(dataset->source);
    if (!dataset->kept.host)
        return JUML_OK;
    JUML_SCAN_ROWS(scan, dataset);
    JUML_EACH_TILE (scan) {
        const uint8_t *kept = juml_row_in(scan.tile.kept, scan.tile.first, 1);
        int32_t count = 0;
        for (int64_t i = 0; i < scan.tile.rows; i++)
            count += kept[i];
        *rows += count;
    }
    return JUML_OK;
}

juml_status juml_dataset_recount(juml_dataset *view)
{
    int64_t used = 0;
    JUML_TRY(juml_dataset_count_own(view, &used));
    JUML_TRY(juml_comm_allreduce(&view->context->comm, &used, 1, MPI_INT64_T, MPI_SUM));
    view->used_rows = used;
    if (used == juml_dataset_rows(view))
        juml_array_destroy(view->context, &view->kept);
    return JUML_OK;
}

/* Refuses if the share alone, or `surely_per_row` alone, is too much. */
static juml_status afford_share(const juml_dataset *dataset, int64_t more_per_row, int64_t surely_per_row,
                                const char *work)
{
    const juml_source *source = dataset->source;
    const juml_context *context = dataset->context;
    const double rows =
        source->offsets ? (double)juml_source_held(source)
                        : ceil((double)source->schema.rows * juml_context_share(context, context->comm.rank));
    const double row_size = (double)juml_source_row_size(source);
    if (rows * fmax(source->borrowed ? 0 : row_size, (double)surely_per_row) <= (double)context->memory)
        return JUML_OK;
    char what[256];
    (void)snprintf(what, sizeof what, "%s cannot stream, and with %s it", work, source->name);
    return juml_context_afford(context, rows * (row_size + (double)more_per_row), what);
}

/* Whether the rest fits depends on the rows left out, so the work itself will find that out. */
juml_status juml_dataset_hold(juml_dataset *dataset, int64_t more_per_row, const char *work)
{
    JUML_TRY(afford_share(dataset, more_per_row, 0, work));
    return juml_source_load(dataset->source);
}

juml_status juml_dataset_check_memory(juml_dataset *dataset, int64_t more_per_row, const char *work)
{
    return juml_context_agree(juml_dataset_context(dataset),
                              dataset && work ? afford_share(dataset, more_per_row, more_per_row, work)
                                              : juml_null_argument(__func__));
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
    const int64_t row_size = juml_source_row_size(source);
    JUML_SCAN(scan, view);
    juml_scan_to_mask(&scan);
    JUML_EACH_TILE (scan) {
        uint8_t *kept = juml_row_in(scan.tile.kept, scan.tile.first, 1);
        const char *values = juml_row_in(scan.tile.values, scan.tile.first, row_size);
        const int64_t rows = scan.tile.rows;
#pragma omp parallel for num_threads(view->context->threads) if (rows * row_size > 1 << 16)
        for (int64_t row = 0; row < rows; row++)
            kept[row] &= !has_missing(&source->schema, view->skips_nonfinite, values + row * row_size);
    }
    return JUML_OK;
}

juml_status juml_dataset_screen(juml_dataset *dataset, juml_dataset **screened)
{
    if (dataset->screened) {
        *screened = juml_dataset_retain(dataset);
        return JUML_OK;
    }
    const juml_schema *schema = &dataset->source->schema;
    JUML_TRY(juml_source_prepare(dataset->source));
    JUML_TRY(juml_dataset_derive(dataset, screened));
    if (schema->has_fill || (dataset->skips_nonfinite && juml_type_is_float(schema->type)))
        JUML_TRY(leave_out_missing(*screened));
    (*screened)->screened = true;
    return juml_dataset_recount(*screened);
}

static juml_status move_mask(const juml_dataset *from, juml_dataset *to)
{
    JUML_TRY(juml_dataset_make_mask(to));
    const juml_status status =
        juml_comm_fetch(&from->context->comm, from->source->offsets, from->kept.host, 1,
                        juml_source_first(to->source), juml_source_held(to->source), to->kept.host);
    juml_array_page_out(&from->kept, 0, from->kept.bytes);
    juml_array_page_out(&to->kept, 0, to->kept.bytes);
    return status;
}

/* The same view of a source in another partition. */
static juml_status move_view(const juml_dataset *dataset, juml_source *source, juml_dataset **moved)
{
    JUML_TRY(juml_dataset_derive(dataset, moved));
    juml_dataset *view = *moved;
    juml_source_release(view->source);
    view->source = juml_source_retain(source);
    juml_array_destroy(view->context, &view->kept);
    if (dataset->weights) {
        juml_source_release(view->weights);
        JUML_TRY(juml_source_partition(dataset->weights, source->offsets, &view->weights));
    }
    return dataset->kept.host ? move_mask(dataset, view) : JUML_OK;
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

static juml_status leave_out_more(juml_dataset *view, juml_array *mask)
{
    JUML_TRY(juml_dataset_make_mask(view));
    JUML_SCAN_ROWS(scan, view);
    juml_scan_to_mask(&scan);
    juml_scan_with(&scan, &mask, 1, JUML_TO_READ);
    JUML_EACH_TILE (scan) {
        uint8_t *restrict kept = juml_row_in(scan.tile.kept, scan.tile.first, 1);
        const uint8_t *also_kept = juml_row_in(mask, scan.tile.first, 1);
        for (int64_t i = 0; i < scan.tile.rows; i++)
            kept[i] &= also_kept[i];
    }
    return JUML_OK;
}

/* Replaces `*dataset` with a narrower view, unless `other` leaves out nothing new: then it stays, ready or
 * not. */
static juml_status restrict_to(juml_dataset **dataset, juml_dataset *other)
{
    if (!other->kept.host)
        return JUML_OK;
    juml_dataset *view = NULL;
    juml_status status = juml_dataset_derive(*dataset, &view);
    if (status == JUML_OK)
        status = leave_out_more(view, &other->kept);
    if (status == JUML_OK)
        status = juml_dataset_recount(view);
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
    JUML_TRY(juml_frame_compare(dataset->source->schema.frame, others->source->schema.frame));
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
