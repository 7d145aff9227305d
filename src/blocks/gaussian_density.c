/* Evaluates Gaussians with independent columns, in log space. */
#include <juml/blocks.h>

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/arguments.h"

typedef struct evaluation {
    juml_dataset *samples;
    juml_source *results;
    double *precisions, *offsets;
} evaluation;

static juml_status derive_terms(evaluation *self, int64_t count, const double *priors, const double *means,
                                const double *deviations)
{
    const int64_t columns = juml_dataset_columns(self->samples);
    const double log_root_two_pi = 0.5 * log(2 * M_PI);
    JUML_TRY(JUML_NEW(self->precisions, count * columns));
    JUML_TRY(JUML_NEW(self->offsets, count));
    for (int64_t g = 0; g < count; g++) {
        self->offsets[g] = priors ? log(priors[g]) : 0;
        bool valid = self->offsets[g] < INFINITY;
        for (int64_t i = g * columns; i < (g + 1) * columns; i++) {
            valid = valid && isfinite(means[i]) && isfinite(deviations[i]) && deviations[i] >= 0;
            if (deviations[i] > 0) {
                self->precisions[i] = 1 / deviations[i];
                self->offsets[g] -= log(deviations[i]) + log_root_two_pi;
            }
        }
        if (!valid)
            return juml_fail(
                JUML_ERROR_ARGUMENT,
                "Gaussian %" PRId64 " has a number that is not finite, or a negative prior or deviation", g);
    }
    return JUML_OK;
}

/* Turns log densities into probabilities, unless all are too small to compare. */
static bool normalise(double *scores, int64_t count)
{
    double greatest = -INFINITY;
    for (int64_t g = 0; g < count; g++)
        greatest = scores[g] > greatest ? scores[g] : greatest;
    double total = 0;
    for (int64_t g = 0; g < count; g++) {
        scores[g] = exp(scores[g] - greatest);
        total += scores[g];
    }
    for (int64_t g = 0; g < count; g++)
        scores[g] /= total;
    return !isnan(total);
}

static juml_status decide(const evaluation *self, const juml_scan *scan, const juml_scoring *job)
{
    const juml_tile *tile = &scan->tile;
    int64_t undecided = INT64_MAX;
#pragma omp parallel for num_threads(self->samples->context->threads) \
    reduction(min                                                     \
              : undecided) if (tile->rows > 4096)
    for (int64_t i = 0; i < tile->rows; i++)
        if (juml_tile_keeps(tile, tile->first + i) &&
            !(job->likeliest ? job->likeliest[i] >= 0 : normalise(job->scores + i * job->count, job->count)))
            undecided = juml_min(undecided, i);
    if (undecided == INT64_MAX)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA,
                     "row %" PRId64
                     " of %s lies too many deviations from every class to compare them; does it hold an "
                     "undeclared fill value?",
                     scan->first_row + tile->first + undecided, juml_dataset_name(self->samples));
}

static juml_status evaluate(evaluation *self, int64_t count, const double *priors, const double *means,
                            const double *deviations, juml_gaussian_result wanted)
{
    juml_device *device = self->samples->context->device;
    if ((unsigned)wanted > JUML_GAUSSIAN_LIKELIEST)
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a juml_gaussian_result", (int)wanted);
    JUML_TRY(juml_check_count(self->samples->context, count, "Gaussians"));
    JUML_TRY(derive_terms(self, count, priors, means, deviations));
    const bool choose = wanted == JUML_GAUSSIAN_LIKELIEST;
    JUML_TRY(juml_results_create(self->samples, "the results", choose ? JUML_INT32 : JUML_FLOAT64,
                                 choose ? 1 : count, &self->results));
    juml_array *lane = NULL;
    JUML_SCAN(scan, self->samples);
    juml_scan_with_source(&scan, &lane, self->results, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        void *out = juml_row_in(lane, scan.tile.first, juml_source_row_size(self->results));
        const juml_scoring job = {
            count, means, self->precisions, self->offsets, choose ? NULL : out, choose ? out : NULL};
        JUML_TRY(device->kernels->gaussians(device, &scan.tile, &job));
        if (wanted != JUML_GAUSSIAN_LOG_DENSITY)
            JUML_TRY(decide(self, &scan, &job));
    }
    return juml_results_fill(self->samples, self->results);
}

juml_status juml_gaussian_evaluate(juml_dataset *samples, int64_t count, const double *priors,
                                   const double *means, const double *deviations, juml_gaussian_result wanted,
                                   juml_dataset **results)
{
    evaluation self = {0};
    juml_status status = samples && means && deviations ? juml_dataset_ready(samples, &self.samples)
                                                        : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = evaluate(&self, count, priors, means, deviations, wanted);
    juml_dataset_destroy(self.samples);
    free(self.precisions);
    free(self.offsets);
    return juml_source_deliver(juml_dataset_context(samples), status, self.results, results);
}
