/* How near predicted numbers are to true ones. */
#include <juml/metrics.h>

#include "base/memory.h"
#include "data/examples.h"

#include <inttypes.h>

typedef struct errors {
    juml_examples examples; /* the truth stands as their samples, to bring its weights */
    int64_t columns;
    double weight;
    double *means, *deviations, *units, *squares;
    juml_sums *sums;
} errors;

static void add_squares(void *user, const juml_example_run *run)
{
    const errors *self = user;
    for (int64_t i = 0; i < run->count; i++)
        for (int64_t c = 0, at = i * self->columns; c < self->columns; c++, at++) {
            const double error = run->values[at] / self->units[c] - run->truths[at] / self->units[c];
            juml_sums_add(self->sums, run->thread, c,
                          (run->weights ? run->weights[i] : 1) / self->weight * (error * error));
        }
}

/* A power of two near a column's largest value, in which no square overflows. */
static double unit_of(const juml_extremes *a, const juml_extremes *b)
{
    const double largest = fmax(fmax(-a->least, a->greatest), fmax(-b->least, b->greatest));
    return largest > 0 ? ldexp(1, ilogb(largest)) : 1;
}

static juml_status score(errors *self, juml_dataset *truth, juml_dataset *predicted, double *rmse, double *r2)
{
    const int64_t columns = self->columns = juml_dataset_columns(truth);
    if (juml_dataset_columns(predicted) != columns)
        return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " columns, but the predictions have %" PRId64,
                         juml_dataset_name(truth), columns, juml_dataset_columns(predicted));
    JUML_TRY(juml_examples_open(truth, predicted, 0, &self->examples));
    JUML_TRY(JUML_NEW(self->means, 4 * columns));
    self->deviations = self->means + columns;
    self->units = self->deviations + columns;
    self->squares = self->units + columns;
    JUML_TRY(
        juml_gaussian_fit(self->examples.samples, NULL, 1, &self->weight, self->means, self->deviations));
    if (!isnormal(self->weight))
        return juml_fail(JUML_ERROR_DATA, "the weights of the rows in use add up to %g", self->weight);
    for (int64_t c = 0; c < columns; c++)
        self->units[c] = unit_of(&self->examples.samples->extremes[c], &self->examples.truths->extremes[c]);
    JUML_TRY(juml_sums_create(truth->context, columns, &self->sums));
    JUML_TRY(juml_examples_visit_all(&self->examples, add_squares, self));
    JUML_TRY(juml_sums_allreduce(self->sums, self->squares));
    *rmse = 0;
    *r2 = self->examples.count > 1 ? 0 : NAN;
    for (int64_t c = 0; c < columns; c++) {
        const double error = sqrt(self->squares[c]) * self->units[c], ratio = error / self->deviations[c];
        *rmse += error / (double)columns;
        *r2 += (self->deviations[c] > 0 ? 1 - ratio * ratio : error == 0) / (double)columns;
    }
    return JUML_OK;
}

juml_status juml_regression_scores(juml_dataset *truth, juml_dataset *predicted, double *rmse, double *r2,
                                   int64_t *rows)
{
    errors self = {0};
    const juml_status status = truth && predicted && rmse && r2 ? score(&self, truth, predicted, rmse, r2)
                                                                : juml_null_argument(__func__);
    if (rows)
        *rows = self.examples.count;
    juml_examples_close(&self.examples);
    juml_sums_destroy(self.sums);
    free(self.means);
    return juml_context_agree(juml_dataset_context(truth), status);
}
