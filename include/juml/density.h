/* Clusters by density. Two rows are neighbours if the sum of their columns' squared differences, in float64,
 * is at most the square of the radius; a row is its own neighbour. All functions skip the rows that a dataset
 * leaves out, give the same bytes on any number of ranks and threads, and need memory in proportion to a
 * rank's share of the rows whatever the radius. */
#ifndef JUML_DENSITY_H
#define JUML_DENSITY_H

#include <juml/dataset.h>

/* The label of a row that is in no cluster. */
#define JUML_NOISE (-1)

/* None of them streams. Beside a row itself, they need about this many bytes for it. */
JUML_API int64_t juml_density_bytes(int64_t columns);

/* COLLECTIVE. A core row has at least `min_samples` neighbours, counted by weight. Chains of core neighbours
 * form the clusters, which are numbered in the order of their first core rows. Any other row joins the lowest
 * cluster among its core neighbours. Then clusters of fewer than `min_size` rows become noise, and the
 * numbers close up. `labels` is one JUML_INT32 column; `core` is one JUML_INT8 column, 1 for the clusters'
 * core rows. */
JUML_API juml_status juml_density_clusters(juml_dataset *samples, double radius, int64_t min_samples,
                                           int64_t min_size, juml_dataset **labels, juml_dataset **core,
                                           int64_t *clusters);

/* COLLECTIVE. Gives each sample the least label of its neighbours among `points`, or JUML_NOISE. Labels are
 * one JUML_INT32 column; points with negative ones do not count. */
JUML_API juml_status juml_label_within(juml_dataset *samples, juml_dataset *points,
                                       juml_dataset *point_labels, double radius, juml_dataset **labels);

/* COLLECTIVE. A radius to begin with: where the sorted distances within which a sample of the rows have
 * `min_samples` neighbours, counted by weight, bend upwards. It is 0 if all those distances are. */
JUML_API juml_status juml_suggest_radius(juml_dataset *samples, int64_t min_samples, double *radius);

#endif
