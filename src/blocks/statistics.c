/* Bounds and descriptions of columns. */
#include <juml/blocks.h>

#include "base/memory.h"
#include "data/dataset.h"

#include <math.h>

static juml_status ready_without_weightless(juml_dataset *samples, juml_dataset **weighty,
                                            juml_dataset **ready)
{
    if (!samples->weights)
        return juml_dataset_ready(samples, ready);
    JUML_TRY(juml_dataset_derive(samples, weighty));
    JUML_TRY(juml_dataset_make_mask(*weighty));
    uint8_t *kept = (*weighty)->kept.host;
    const double *weights = samples->weights->values.host;
    for (int64_t row = 0, rows = juml_source_held(samples->source); row < rows; row++)
        kept[row] &= weights[row] > 0;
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

/* Describes the kept rows, out of `rows` that were asked about. */
static juml_status describe_ready(juml_dataset *ready, int64_t rows, juml_column_statistics *statistics)
{
    const int64_t columns = juml_dataset_columns(ready);
    double *means = NULL;
    JUML_TRY(JUML_NEW(means, 2 * columns));
    double *deviations = means + columns;
    double weight = 0;
    const juml_status status = juml_gaussian_fit(ready, NULL, 1, &weight, means, deviations);
    for (int64_t c = 0; c < columns; c++) {
        const juml_extremes *extremes = &ready->extremes[c];
        const int64_t missing = rows - ready->used_rows;
        statistics[c] = ready->used_rows ? (juml_column_statistics){extremes->least, extremes->greatest,
                                                                    means[c], deviations[c], missing}
                                         : (juml_column_statistics){NAN, NAN, NAN, NAN, missing};
    }
    free(means);
    return status;
}

static juml_status describe_complete(juml_dataset *view, int64_t rows, juml_column_statistics *statistics)
{
    juml_dataset *ready = NULL;
    juml_status status = juml_dataset_ready(view, &ready);
    if (status == JUML_OK)
        status = describe_ready(ready, rows, statistics);
    juml_dataset_destroy(ready);
    return status;
}

/* Makes `view`, derived from `whole`, show a copy of one of its columns. */
static juml_status narrow_to_column(const juml_dataset *whole, int64_t column, juml_dataset *view)
{
    const juml_source *source = whole->source;
    juml_source_release(view->source);
    view->source = NULL;
    JUML_TRY(juml_results_create(whole, source->name, source->schema.type, 1, &view->source));
    view->source->schema.has_fill = source->schema.has_fill;
    view->source->schema.fill = source->schema.fill;
    const size_t size = juml_type_size(source->schema.type);
    for (int64_t row = 0, rows = juml_source_held(source); row < rows; row++)
        memcpy((char *)view->source->values.host + row * size,
               (const char *)source->values.host + (row * source->schema.columns + column) * size, size);
    if (view->shift) {
        view->shift[0] = whole->shift[column];
        view->factor[0] = whole->factor[column];
    }
    return JUML_OK;
}

static juml_status describe_column(const juml_dataset *asked, int64_t column,
                                   juml_column_statistics *statistics)
{
    juml_dataset *view = NULL;
    juml_status status = juml_dataset_derive(asked, &view);
    if (status == JUML_OK)
        status = narrow_to_column(asked, column, view);
    if (status == JUML_OK)
        status = describe_complete(view, asked->used_rows, statistics);
    juml_dataset_destroy(view);
    return status;
}

/* Masks are by row. So where a value is missing, each column is taken out and screened by itself. */
static juml_status describe(juml_dataset *samples, juml_dataset **asked, juml_dataset **screened,
                            juml_column_statistics *statistics)
{
    JUML_TRY(juml_source_load(samples->source));
    JUML_TRY(juml_dataset_derive(samples, asked));
    juml_dataset *view = *asked;
    juml_source_release(view->weights);
    view->weights = NULL;
    view->skips_nonfinite = true;
    view->screened = false;
    JUML_TRY(juml_dataset_recount(view));
    JUML_TRY(juml_dataset_screen(view, screened));
    if ((*screened)->used_rows == view->used_rows || juml_dataset_columns(view) == 1)
        return describe_complete(*screened, view->used_rows, statistics);
    for (int64_t c = 0; c < juml_dataset_columns(view); c++)
        JUML_TRY(describe_column(view, c, &statistics[c]));
    return JUML_OK;
}

juml_status juml_describe_columns(juml_dataset *samples, juml_column_statistics *columns)
{
    juml_dataset *asked = NULL;
    juml_dataset *screened = NULL;
    const juml_status status =
        samples && columns ? describe(samples, &asked, &screened, columns) : juml_null_argument(__func__);
    juml_dataset_destroy(asked);
    juml_dataset_destroy(screened);
    return juml_context_agree(juml_dataset_context(samples), status);
}
