/* Covariances in two passes: exact means, and then the products of the differences from them. */
#include <juml/blocks.h>

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/grouped.h"
#include "blocks/products.h"

#include <inttypes.h>

enum { MOST_SCALE_BITS = 1000 };

typedef struct moments {
    juml_dataset *ready;
    int64_t columns;
    double *origin, *scale, *least, *greatest; /* one allocation */
    int shortfall;                             /* the bits by which a scale is less than its column needs */
    juml_limbs values, products;
} moments;

static juml_status find_means(moments *self, double *weight, double *means)
{
    JUML_TRY(juml_grouped_sum(self->ready, (juml_grouping){0}, 1, NULL, &self->values));
    const long double total = juml_limbs_weight(&self->values, 0);
    if (total == 0)
        return juml_fail(JUML_ERROR_DATA, "the weights of the rows in use add up to 0");
    *weight = (double)total;
    for (int64_t c = 0; c < self->columns; c++)
        means[c] = (double)juml_grouped_mean(&self->values, 0, c, total);
    return JUML_OK;
}

/* A power of two brings each column's greatest difference just below 1, so no product can overflow or
 * vanish. A constant column becomes zeros. */
static juml_status choose_units(moments *self, const double *means, int64_t stride)
{
    JUML_TRY(JUML_NEW(self->origin, 4 * stride));
    self->scale = self->origin + stride;
    self->least = self->scale + stride;
    self->greatest = self->least + stride;
    JUML_TRY(juml_column_bounds(self->ready, self->least, self->greatest));
    for (int64_t c = 0; c < self->columns; c++) {
        if (self->least[c] == self->greatest[c])
            continue;
        const long double mean = means[c], reach = fmaxl(self->greatest[c] - mean, mean - self->least[c]);
        const int wanted = -ilogbl(reach) - 1;
        self->scale[c] = ldexp(1, (int)juml_min(wanted, MOST_SCALE_BITS));
        self->shortfall = (int)juml_max(self->shortfall, wanted - MOST_SCALE_BITS);
        self->origin[c] = means[c] * self->scale[c];
    }
    return JUML_OK;
}

/* In the chosen units, for j <= i. The last group has the sums of the differences themselves, which the
 * rounding of the means leaves short of 0, and then the weight. */
static long double covariance_of(const moments *self, int64_t i, int64_t j)
{
    const juml_limbs *sums = &self->products;
    const int64_t last = self->columns;
    const long double weight = juml_limbs_sum(sums, last, last);
    return (juml_limbs_sum(sums, i, j) -
            juml_limbs_sum(sums, last, i) * juml_limbs_sum(sums, last, j) / weight) /
           weight;
}

static void normalise(const moments *self, double *deviations, double *correlations)
{
    const int64_t columns = self->columns;
    for (int64_t i = 0; i < columns; i++) {
        deviations[i] = (double)sqrtl(fmaxl(covariance_of(self, i, i), 0));
        correlations[i * columns + i] = deviations[i] > 0;
        for (int64_t j = 0; j < i; j++) {
            const long double both = (long double)deviations[i] * deviations[j];
            correlations[i * columns + j] = correlations[j * columns + i] =
                both > 0 ? fmax(-1, fmin((double)(covariance_of(self, i, j) / both), 1)) : 0;
        }
    }
    for (int64_t i = 0; i < columns; i++)
        deviations[i] = deviations[i] > 0 ? deviations[i] / self->scale[i] : 0;
}

static juml_status measure(moments *self, juml_dataset *samples, double *weight, double *means)
{
    self->columns = juml_dataset_columns(samples);
    if (self->columns > JUML_MAX_COVARIANCE_COLUMNS)
        return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " columns, but a covariance takes at most %d",
                         juml_dataset_name(samples), self->columns, JUML_MAX_COVARIANCE_COLUMNS);
    const int64_t stride = juml_centred_stride(self->columns);
    JUML_TRY(juml_dataset_ready(samples, &self->ready));
    JUML_TRY(find_means(self, weight, means));
    JUML_TRY(choose_units(self, means, stride));
    const juml_centring centring = {self->scale, self->origin, self->values.weight_scale, stride};
    return juml_sum_products(self->ready, &centring, self->shortfall, &self->products);
}

juml_status juml_covariance(juml_dataset *samples, double *weight, double *means, double *deviations,
                            double *correlations)
{
    moments self = {0};
    const juml_status status = samples && weight && means && deviations && correlations
                                   ? measure(&self, samples, weight, means)
                                   : juml_null_argument(__func__);
    if (status == JUML_OK)
        normalise(&self, deviations, correlations);
    juml_limbs_destroy(&self.values);
    juml_limbs_destroy(&self.products);
    juml_dataset_destroy(self.ready);
    free(self.origin);
    return juml_context_agree(juml_dataset_context(samples), status);
}
