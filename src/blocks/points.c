#include "blocks/points.h"

#include "backend/filter.h"
#include "base/integers.h"
#include "base/memory.h"

#include <math.h>

/* Squares of scaled differences resolve 2^-1000 of the largest value. Tiny values beside ordinary ones do not
 * matter, but ordinary ones beside a huge one would all look alike. */
static juml_status choose_scale(const juml_dataset *ready, double largest, double *scale)
{
    double finest = INFINITY;
    for (int64_t c = 0; c < juml_dataset_columns(ready); c++) {
        const juml_extremes *column = &ready->extremes[c];
        largest = fmax(largest, fmax(-column->least, column->greatest));
        finest = fmin(finest, column->finest);
    }
    if (largest > 0x1p800 && finest < largest * 0x1p-900)
        return juml_fail(
            JUML_ERROR_DATA,
            "float64 cannot compare distances between values as far apart as %s and %s in %s; is the "
            "second an undeclared fill value?",
            juml_spell_real(finest).text, juml_spell_real(largest).text, juml_dataset_name(ready));
    *scale = largest > 0 ? ldexp(1, (int)juml_min(JUML_SCALED_BITS - 1 - ilogb(largest), 1000)) : 1;
    return JUML_OK;
}

juml_status juml_points_create(const juml_dataset *ready, int64_t count, const double *values,
                               juml_metric metric, juml_points *points)
{
    *points = (juml_points){.count = count, .metric = metric};
    if (metric != JUML_EUCLIDEAN && metric != JUML_MANHATTAN)
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a juml_metric", (int)metric);
    const int64_t length = count * juml_dataset_columns(ready);
    double largest = 0;
    for (int64_t i = 0; i < length; i++) {
        if (!isfinite(values[i]))
            return juml_fail(JUML_ERROR_DATA, "a point to measure distances from is not finite");
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    }
    JUML_TRY(choose_scale(ready, largest, &points->scale));

    double *scaled = NULL;
    JUML_TRY(JUML_NEW(scaled, length));
    for (int64_t i = 0; i < length; i++)
        scaled[i] = values[i] * points->scale;
    points->values = scaled;
    return JUML_OK;
}

void juml_points_destroy(juml_points *points)
{
    free((void *)points->values);
    *points = (juml_points){0};
}

static juml_status search_tiles(juml_dataset *ready, juml_seeking *job)
{
    juml_device *device = ready->context->device;
    JUML_TRY(juml_filter_create(&job->points, juml_dataset_columns(ready), &job->filter));
    JUML_SCAN(scan, ready);
    juml_scan_with(&scan, &job->groups.words, sizeof(uint32_t), JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        JUML_TRY(device->kernels->nearest(device, &scan.tile, job));
        if (job->sums)
            juml_limbs_carry(job->sums);
    }
    return JUML_OK;
}

juml_status juml_points_search(juml_dataset *ready, juml_seeking *job)
{
    const juml_status status = search_tiles(ready, job);
    juml_filter_destroy(&job->filter);
    return status;
}

static juml_status measure_tiles(juml_scan *scan, const juml_measuring *job, juml_measure_function *function,
                                 void *user)
{
    juml_device *device = scan->source->context->device;
    JUML_EACH_TILE ((*scan)) {
        JUML_TRY(device->kernels->measure(device, &scan->tile, job));
        function(user, scan, job->out);
    }
    return JUML_OK;
}

juml_status juml_points_measure_own(juml_scan *scan, juml_measuring *job, juml_measure_function *function,
                                    void *user)
{
    enum { AT_ONCE = 1024 * JUML_SEED_BLOCK };
    scan->most_rows = juml_min(scan->most_rows, AT_ONCE);
    juml_scan_with(scan, &job->groups.words, sizeof(uint32_t), JUML_TO_READ);
    JUML_TRY(JUML_NEW(job->out, juml_min(scan->end, AT_ONCE)));
    const juml_status status = measure_tiles(scan, job, function, user);
    free(job->out);
    return status;
}
