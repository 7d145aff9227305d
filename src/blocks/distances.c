/* From every row to a few points: all the distances, or which point is nearest. */
#include <juml/blocks.h>

#include "blocks/arguments.h"
#include "blocks/points.h"

#include <math.h>

typedef juml_status query(juml_dataset *ready, const juml_points *points, juml_source **results);

static juml_status measure_all(juml_dataset *ready, const juml_points *points, juml_source **results)
{
    juml_device *device = ready->context->device;
    JUML_TRY(juml_results_create(ready, "the distances", JUML_FLOAT64, points->count, results));
    juml_array *lane = NULL;
    JUML_SCAN(scan, ready);
    juml_scan_with_source(&scan, &lane, *results, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        double *out = (double *)lane->host + scan.tile.first * points->count;
        JUML_TRY(
            device->kernels->measure(device, &scan.tile, &(juml_measuring){.points = *points, .out = out}));
        const int64_t length = scan.tile.rows * points->count;
        const double unscale = 1 / points->scale;
        const bool squared = points->metric == JUML_EUCLIDEAN;
#pragma omp parallel for num_threads(ready->context->threads) if (length > 1 << 16)
        for (int64_t i = 0; i < length; i++)
            out[i] = (squared ? sqrt(out[i]) : out[i]) * unscale;
    }
    return JUML_OK;
}

static juml_status find_nearest(juml_dataset *ready, const juml_points *points, juml_source **results)
{
    juml_device *device = ready->context->device;
    JUML_TRY(juml_results_create(ready, "the nearest points", JUML_INT32, 1, results));
    juml_array *words = &(*results)->values;
    juml_seeking job = {.points = *points,
                        .groups = {words, UINT32_MAX}}; /* which leaves no room for margins */
    JUML_TRY(juml_points_search(ready, &job));
    JUML_TRY(device->kernels->fetch(device, words, 0, words->bytes));
    device->kernels->release(device, words);
    return JUML_OK;
}

static juml_status ask(query *function, juml_dataset *samples, int64_t count, const double *values,
                       juml_metric metric, juml_dataset **out)
{
    juml_dataset *ready = NULL;
    juml_points points = {0};
    juml_source *results = NULL;
    juml_status status = samples && values ? juml_check_count(samples->context, count, "points")
                                           : juml_null_argument("a search for distances");
    if (status == JUML_OK)
        status = juml_dataset_ready(samples, &ready);
    if (status == JUML_OK)
        status = juml_points_create(ready, count, values, metric, &points);
    if (status == JUML_OK)
        status = function(ready, &points, &results);
    if (status == JUML_OK)
        status = juml_results_fill(ready, results);
    juml_points_destroy(&points);
    juml_dataset_destroy(ready);
    return juml_source_deliver(juml_dataset_context(samples), status, results, out);
}

juml_status juml_pairwise_distances(juml_dataset *samples, int64_t count, const double *points,
                                    juml_metric metric, juml_dataset **distances)
{
    return ask(measure_all, samples, count, points, metric, distances);
}

juml_status juml_nearest_points(juml_dataset *samples, int64_t count, const double *points,
                                juml_metric metric, juml_dataset **nearest)
{
    return ask(find_nearest, samples, count, points, metric, nearest);
}
