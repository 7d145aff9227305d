/* Exact sums of a ready dataset's rows, by group. The caller destroys the sums, also after a failure. */
#ifndef JUML_BLOCKS_GROUPED_H
#define JUML_BLOCKS_GROUPED_H

#include "data/dataset.h"

/* Zeroed sums that suit the dataset's values or, with `centres`, their squared differences from these. */
juml_status juml_grouped_create(const juml_dataset *ready, int64_t count, const double *centres,
                                juml_limbs *sums);

/* COLLECTIVE. Adds up the carried sums of all ranks, and carries. */
juml_status juml_grouped_allreduce(juml_context *context, juml_limbs *sums);

/* Where the rows' groups are: in the values of a source, or else in an array of the caller's. */
typedef struct juml_grouping {
    juml_source *numbers;
    juml_groups own;
} juml_grouping;

/* COLLECTIVE. Creates the sums and adds all rows of all ranks. */
juml_status juml_grouped_sum(juml_dataset *ready, juml_grouping groups, int64_t count, const double *centres,
                             juml_limbs *sums);

/* Of rows that weigh `weight` in all; 0 if that is. The squares are those about the mean as a double. */
long double juml_grouped_mean(const juml_limbs *values, int64_t group, int64_t column, long double weight);
double juml_grouped_deviation(const juml_limbs *values, const juml_limbs *squares, int64_t group,
                              int64_t column, long double weight);

#endif
