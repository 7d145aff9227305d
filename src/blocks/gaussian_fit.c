/* Means and deviations by group, in two exact passes. */
#include <juml/blocks.h>

#include "blocks/arguments.h"
#include "blocks/grouped.h"

typedef struct accumulator {
    juml_dataset *samples, *groups;
    juml_limbs values, squares;
} accumulator;

static juml_status accumulate(accumulator *self, int64_t count, double *weights, double *means,
                              double *deviations)
{
    const int64_t columns = juml_dataset_columns(self->samples);
    JUML_TRY(juml_check_count(self->samples->context, count, "groups"));
    if (self->groups)
        JUML_TRY(juml_check_numbers(self->groups, count));
    const juml_grouping groups = {.numbers = self->groups ? self->groups->source : NULL};

    JUML_TRY(juml_grouped_sum(self->samples, groups, count, NULL, &self->values));
    for (int64_t group = 0; group < count; group++) {
        weights[group] = (double)juml_limbs_weight(&self->values, group);
        for (int64_t c = 0; c < columns; c++)
            means[group * columns + c] =
                (double)juml_grouped_mean(&self->values, group, c, juml_limbs_weight(&self->values, group));
    }
    JUML_TRY(juml_grouped_sum(self->samples, groups, count, means, &self->squares));
    for (int64_t group = 0; group < count; group++)
        for (int64_t c = 0; c < columns; c++)
            deviations[group * columns + c] = juml_grouped_deviation(&self->values, &self->squares, group, c,
                                                                     juml_limbs_weight(&self->values, group));
    return JUML_OK;
}

juml_status juml_gaussian_fit(juml_dataset *samples, juml_dataset *groups, int64_t count, double *weights,
                              double *means, double *deviations)
{
    accumulator self = {0};
    juml_status status = samples && weights && means && deviations
                             ? juml_dataset_ready_grouped(samples, groups, &self.samples, &self.groups)
                             : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = accumulate(&self, count, weights, means, deviations);
    juml_limbs_destroy(&self.values);
    juml_limbs_destroy(&self.squares);
    juml_dataset_destroy(self.samples);
    juml_dataset_destroy(self.groups);
    return juml_context_agree(juml_dataset_context(samples), status);
}
