/* The bounds of columns. */
#include <juml/blocks.h>

#include "backend/tile.h"
#include "data/scan.h"

static juml_status leave_out_weightless(juml_dataset *view)
{
    JUML_TRY(juml_dataset_make_mask(view));
    JUML_SCAN_ROWS(scan, view);
    juml_scan_to_mask(&scan);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++)
            ((uint8_t *)scan.tile.kept->host)[row] &= juml_tile_weight(&scan.tile, row) > 0;
    return JUML_OK;
}

static juml_status ready_without_weightless(juml_dataset *samples, juml_dataset **weighty,
                                            juml_dataset **ready)
{
    if (!samples->weights)
        return juml_dataset_ready(samples, ready);
    JUML_TRY(juml_dataset_derive(samples, weighty));
    JUML_TRY(leave_out_weightless(*weighty));
    JUML_TRY(juml_dataset_recount(*weighty));
    return juml_dataset_ready(*weighty, ready);
}

juml_status juml_column_bounds(juml_dataset *samples, double *minima, double *maxima)
{
    juml_dataset *weighty = NULL;
    juml_dataset *ready = NULL;
    const juml_status status = samples && minima && maxima
                                   ? ready_without_weightless(samples, &weighty, &ready)
                                   : juml_null_argument(__func__);
    juml_dataset_destroy(weighty);
    for (int64_t c = 0; status == JUML_OK && c < juml_dataset_columns(ready); c++) {
        minima[c] = ready->extremes[c].least;
        maxima[c] = ready->extremes[c].greatest;
    }
    juml_dataset_destroy(ready);
    return juml_context_agree(juml_dataset_context(samples), status);
}
