/* Building blocks for algorithms. Each skips the rows that a dataset leaves out and gives the same bytes on
 * any number of ranks and threads. Array arguments are the same on all ranks. Below, n is the number of rows
 * and d that of the columns. */
#ifndef JUML_BLOCKS_H
#define JUML_BLOCKS_H

#include <juml/dataset.h>
#include <juml/random.h>

/* --- Walking the rows on the host --- */

/* Consecutive rows of this rank's share. The library owns it, and may add fields at the end. */
typedef struct juml_batch {
    int64_t first_row; /* its number over all ranks */
    int64_t rows, columns;
    const double *values;
    const double *weights; /* NULL if all are 1 */
    const int32_t *groups; /* NULL unless the walk was given groups */
    void *results;         /* where juml_dataset_map() wants the results of these rows */
    int thread;            /* below juml_context_threads() */
} juml_batch;

/* Runs on several threads at once, and must not call collective functions. */
typedef juml_status juml_batch_function(void *user, const juml_batch *batch);

/* COLLECTIVE. Shows every row to `function`, in no fixed order. `groups` is NULL or one JUML_INT32 column. */
JUML_API juml_status juml_dataset_walk(juml_dataset *samples, juml_dataset *groups,
                                       juml_batch_function *function, void *user);

/* COLLECTIVE. Makes a dataset from what `function` writes for each row: JUML_INT32, JUML_FLOAT32 or
 * JUML_FLOAT64. */
JUML_API juml_status juml_dataset_map(juml_dataset *samples, juml_type type, int64_t columns,
                                      juml_batch_function *function, void *user, juml_dataset **results);

/* COLLECTIVE. A JUML_FLOAT64 view of (x - shift) * factor, by column, computed whenever it is used. */
JUML_API juml_status juml_dataset_rescale(juml_dataset *samples, const double *shift, const double *factor,
                                          juml_dataset **view);

/* The type of the values behind a view, before any rescaling. */
JUML_API juml_type juml_dataset_stored_type(const juml_dataset *dataset);

/* COLLECTIVE. A copy of just the rows that a view keeps, and one JUML_INT64 column of their numbers. Each row
 * stays on its rank. */
JUML_API juml_status juml_dataset_compact(juml_dataset *view, juml_dataset **rows);
JUML_API juml_status juml_dataset_row_numbers(juml_dataset *view, juml_dataset **numbers);

/* --- Memory --- */

/* Refuses to hold more than this rank's memory limit for `what`, of which every rank has a copy. */
JUML_API juml_status juml_context_afford_whole(const juml_context *context, double bytes, const char *what);

/* --- Reproducible sums --- */

/* Sums of finite doubles with no rounding until they are read, so that the order of the terms cannot matter.
 * Each sum takes about 430 bytes on each thread. */
typedef struct juml_sums juml_sums;

/* COLLECTIVE. */
JUML_API juml_status juml_sums_create(juml_context *context, int64_t count, juml_sums **sums);
JUML_API void juml_sums_destroy(juml_sums *sums);

/* Threads may add at once, each under its own juml_batch.thread. */
JUML_API void juml_sums_add(juml_sums *sums, int thread, int64_t index, double term);

/* COLLECTIVE. Stores each total over all ranks, within one unit in the last place, and starts again from
 * zero. Fails if a term was not finite or an index was out of range. */
JUML_API juml_status juml_sums_allreduce(juml_sums *sums, double *totals);

/* --- Statistics --- */

/* COLLECTIVE, O(n d). The least and the greatest value of each column, in the rows whose weight is not 0. */
JUML_API juml_status juml_column_bounds(juml_dataset *samples, double *minima, double *maxima);

typedef struct juml_column_statistics {
    double minimum, maximum, mean, deviation; /* NaN if every value is missing */
    int64_t missing;
} juml_column_statistics;

/* COLLECTIVE, O(n d). Describes each column by itself: a missing value, declared or not finite, is counted,
 * and does not hide the rest of its row. Weights are ignored. `size` is sizeof *columns. */
JUML_API juml_status juml_describe_columns(juml_dataset *samples, juml_column_statistics *columns,
                                           size_t size);

/* --- Linear algebra, on the host whatever the back end --- */

#define JUML_MAX_COVARIANCE_COLUMNS 4096

/* COLLECTIVE, O(n d^2). The total weight, and by column the mean and the standard deviation (divided by the
 * weight). The covariance of two columns, which float64 may not hold, is the product of their deviations and
 * of their entry in the d x d `correlations`. A constant column's entries are all 0. */
JUML_API juml_status juml_covariance(juml_dataset *samples, double *weight, double *means, double *deviations,
                                     double *correlations);

/* O(size^3), on this rank's threads. Stores all eigenvalues of a symmetric matrix, greatest first, and the
 * unit eigenvectors of the first `count` as the rows of `vectors`, which may be `matrix`. The entry of
 * greatest magnitude in each is positive. It takes about three times the matrix's memory. */
JUML_API juml_status juml_symmetric_eigen(const juml_context *context, int64_t size, const double *matrix,
                                          double *values, int64_t count, double *vectors);

/* COLLECTIVE, O(n d count). Makes `count` JUML_FLOAT64 columns: the dot product of x - origin with each row
 * of `axes`, plus its `offset`. A NULL origin or offset is zeros. Rows keep their weights, and stay left out
 * if they were. Fails if a result is not finite. */
JUML_API juml_status juml_project(juml_dataset *samples, const double *origin, int64_t count,
                                  const double *axes, const double *offset, juml_dataset **projected);

/* --- Gaussians with independent columns --- */

/* COLLECTIVE, O(n d). Accumulates a Gaussian for each of `count` groups: its total weight, and by column its
 * mean and standard deviation (divided by the weight). `groups` is one JUML_INT32 column of numbers below
 * `count`, or NULL for one group. An empty group gets zeros. */
JUML_API juml_status juml_gaussian_fit(juml_dataset *samples, juml_dataset *groups, int64_t count,
                                       double *weights, double *means, double *deviations);

typedef enum juml_gaussian_result {
    JUML_GAUSSIAN_LOG_DENSITY = 0, /* for each Gaussian, the log of prior times density */
    JUML_GAUSSIAN_POSTERIOR = 1,   /* for each Gaussian, the probability that the row came from it */
    JUML_GAUSSIAN_LIKELIEST = 2    /* the number of the likeliest, the lowest among equals */
} juml_gaussian_result;

/* COLLECTIVE, O(n d count). NULL `priors` are all 1. A deviation of 0 leaves that column out of that
 * Gaussian. */
JUML_API juml_status juml_gaussian_evaluate(juml_dataset *samples, int64_t count, const double *priors,
                                            const double *means, const double *deviations,
                                            juml_gaussian_result wanted, juml_dataset **results);

/* --- Distances, all as if computed from float64 differences --- */

/* COLLECTIVE, O(n d count). The distance from each row to each point. */
JUML_API juml_status juml_pairwise_distances(juml_dataset *samples, int64_t count, const double *points,
                                             juml_metric metric, juml_dataset **distances);

/* COLLECTIVE, O(n d count). The number of each row's nearest point, the lowest among equals. */
JUML_API juml_status juml_nearest_points(juml_dataset *samples, int64_t count, const double *points,
                                         juml_metric metric, juml_dataset **nearest);

typedef enum juml_draw {
    JUML_DRAW_SPREAD = 0, /* greedy k-means++, about O(n d count) */
    JUML_DRAW_RANDOM = 1  /* by weight, without replacement, O(n log count) */
} juml_draw;

/* COLLECTIVE. Draws `count` rows into `points`. They repeat if the data has too few different ones. */
JUML_API juml_status juml_draw_rows(juml_dataset *samples, int64_t count, juml_draw method, uint64_t seed,
                                    double *points);

/* --- Rows that follow moving centres --- */

/* Keeps each row with its nearest centre, and the exact sum of each centre's rows, in 4 bytes a row. */
typedef struct juml_assignment juml_assignment;

/* COLLECTIVE. The values of `samples` must not change while the assignment lives. */
JUML_API juml_status juml_assignment_create(juml_dataset *samples, int64_t count, juml_metric metric,
                                            juml_assignment **assignment);
JUML_API void juml_assignment_destroy(juml_assignment *assignment);

/* COLLECTIVE, O(n d count) at first. Later calls skip the rows that the centres' moves cannot affect. */
JUML_API juml_status juml_assignment_update(juml_assignment *assignment, const double *centres,
                                            int64_t *moved_rows);

/* The centres that the last update left without weight. */
JUML_API int64_t juml_assignment_empty(const juml_assignment *assignment);

/* COLLECTIVE. Until the next update, lends each empty centre one of the rows farthest from their own. A row
 * that lies on its centre is not lent. */
JUML_API juml_status juml_assignment_refill(juml_assignment *assignment, int64_t *refilled);

/* Stores the weighted mean of each centre's rows; an empty one keeps its place. */
JUML_API void juml_assignment_means(const juml_assignment *assignment, double *means);

/* COLLECTIVE, O(n d). The weighted sum of squared Euclidean distances from the rows to the centres of the
 * last update. The wider type keeps it comparable for any float64 data. */
JUML_API juml_status juml_assignment_inertia(juml_assignment *assignment, long double *inertia);

/* COLLECTIVE, O(n). Gives up its memory as one JUML_INT32 column of each row's centre at the last update.
 * Nothing is then left to do but to destroy the assignment. */
JUML_API juml_status juml_assignment_yield(juml_assignment *assignment, juml_dataset **labels);

/* --- What a network or a forest is asked for --- */

typedef enum juml_outcome {
    JUML_OUTCOME_VALUES = 0,  /* a JUML_FLOAT64 column for each class or value */
    JUML_OUTCOME_GREATEST = 1 /* the JUML_INT32 number of the greatest of those, the lowest among equals */
} juml_outcome;

/* --- Class labels --- */

/* The different labels of a dataset, in order: whole numbers, text, or the columns of one-hot rows. */
typedef struct juml_classes juml_classes;

/* COLLECTIVE, O(n). */
JUML_API juml_status juml_classes_find(juml_dataset *labels, juml_classes **classes);
JUML_API void juml_classes_destroy(juml_classes *classes);
JUML_API int64_t juml_classes_count(const juml_classes *classes);
JUML_API const char *juml_classes_name(const juml_classes *classes, int64_t index);

/* COLLECTIVE, O(n). From labels to one JUML_INT32 column of class numbers, and back to the same labels. */
JUML_API juml_status juml_classes_encode(const juml_classes *classes, juml_dataset *labels,
                                         juml_dataset **numbers);
JUML_API juml_status juml_classes_decode(const juml_classes *classes, juml_dataset *numbers,
                                         juml_dataset **labels);

/* COLLECTIVE, O(n). If `samples` leaves out rows that have a label, tells `handler` of each class in turn:
 * how many rows it has, and how many of them are lost. It says nothing if some of those labels could not be
 * classes. */
typedef void juml_lost_rows_handler(void *user, const char *name, int64_t rows, int64_t lost);
JUML_API juml_status juml_describe_lost_rows(juml_dataset *samples, juml_dataset *labels,
                                             juml_lost_rows_handler *handler, void *user);

#endif
