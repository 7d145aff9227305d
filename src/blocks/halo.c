/* Shares that overlap. A source gives any range of rows to any rank, so a halo is one wider read. */
#include <juml/parallel.h>

#include "base/integers.h"
#include "base/memory.h"
#include "data/dataset.h"

#include <inttypes.h>

static juml_status lay_out(const juml_dataset *dataset, int64_t width, juml_halo *halo)
{
    const juml_comm *comm = &dataset->context->comm;
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    juml_context_partition(dataset->context, juml_dataset_rows(dataset), offsets);
    halo->first_row = offsets[comm->rank];
    halo->rows = offsets[comm->rank + 1] - halo->first_row;
    if (halo->rows > 0) {
        halo->before = juml_min(width, halo->first_row);
        halo->after = juml_min(width, juml_dataset_rows(dataset) - offsets[comm->rank + 1]);
    }
    free(offsets);
    return JUML_OK;
}

static juml_status fill(juml_dataset *dataset, juml_halo *halo)
{
    const int64_t first = halo->first_row - halo->before;
    const int64_t rows = halo->before + halo->rows + halo->after;
    const size_t row_size =
        (size_t)juml_dataset_columns(dataset) * juml_type_size(juml_dataset_type(dataset));
    JUML_TRY(juml_context_afford(dataset->context, (double)rows * (double)row_size, "a share with its halo"));
    halo->values = juml_allocate(rows, row_size);
    JUML_TRY(halo->values ? juml_dataset_read(dataset, first, rows, halo->values) : JUML_ERROR_MEMORY);
    if (!dataset->kept.host)
        return JUML_OK;
    JUML_TRY(JUML_NEW(halo->kept, rows));
    return juml_comm_fetch(&dataset->context->comm, dataset->source->offsets, dataset->kept.host, 1, first,
                           rows, halo->kept);
}

static juml_status create(juml_dataset *dataset, int64_t width, juml_dataset **screened, juml_halo **halo)
{
    if (width < 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "a halo cannot be %" PRId64 " rows wide", width);
    if (dataset->skips_nonfinite || dataset->source->schema.has_fill)
        JUML_TRY(juml_dataset_screen(dataset, screened));
    JUML_TRY(JUML_NEW(*halo, 1));
    JUML_TRY(lay_out(dataset, width, *halo));
    return fill(*screened ? *screened : dataset, *halo);
}

juml_status juml_halo_create(juml_dataset *dataset, int64_t width, juml_halo **halo)
{
    juml_dataset *screened = NULL;
    juml_halo *made = NULL;
    const juml_status status = juml_context_agree(juml_dataset_context(dataset),
                                                  dataset && halo ? create(dataset, width, &screened, &made)
                                                                  : juml_null_argument(__func__));
    juml_dataset_destroy(screened);
    JUML_HAND_OUT(status, made, juml_halo_destroy, halo);
    return status;
}

void juml_halo_destroy(juml_halo *halo)
{
    if (!halo)
        return;
    free(halo->values);
    free(halo->kept);
    free(halo);
}
