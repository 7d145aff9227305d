/* Exact sums of a ready dataset's rows, by group. The caller destroys the sums, also after a failure. */
#ifndef JUML_BLOCKS_GROUPED_H
#define JUML_BLOCKS_GROUPED_H

#include "data/dataset.h"

/* Zeroed sums that suit the dataset's values or, with `centres`, their squared differences from these. */
juml_status juml_grouped_create(const juml_dataset *ready, int64_t count, const double *centres,
                                juml_limbs *sums);

/* COLLECTIVE. Adds up the carried sums of all ranks, and carries. */
juml_status juml_grouped_allreduce(juml_context *context, juml_limbs *sums);

/* COLLECTIVE. Creates the sums and adds all rows of all ranks. */
juml_status juml_grouped_sum(juml_dataset *ready, juml_groups groups, int64_t count, const double *centres,
                             juml_limbs *sums);

#endif
