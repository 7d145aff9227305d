#include "../scope.h"

#include "context/context.h"

static int64_t iterations(const juml_estimator *kmeans)
{
    return *(const int64_t *)juml_estimator_state(kmeans, "n_iter")->values;
}

JUML_TEST_ALL_F(scope, ranks_without_rows_take_part)
{
    juml_dataset *x = COLUMN(0, 1, 10);
    juml_estimator *kmeans = fitted(ESTIMATOR("kmeans", "n_clusters", "2", "init", "0;10"), x, NULL);
    assert_all(state_of(kmeans, "cluster_centers"), 0.5, 10);
    assert_all(predicted(self, kmeans, x), 0, 0, 1);
    juml_assert_ok(juml_transform(kmeans, x, place(self)));
    assert_all(values_of(self, latest(self)), 0.5, 10, 0.5, 9, 9.5, 0);
    double score = 0;
    juml_assert_ok(juml_score(kmeans, COLUMN(2, 13), NULL, &score));
    assert_true(score == -11.25);
}

JUML_TEST_ALL_F(scope, fewer_distinct_rows_than_clusters_stop_at_once)
{
    juml_estimator *kmeans = fitted(ESTIMATOR("kmeans", "n_clusters", "3"), COLUMN(0, 0, 0, 5, 5), NULL);
    assert_all(state_of(kmeans, "inertia"), 0);
    assert_int_equal(iterations(kmeans), 1);
    for (int k = 0; k < 3; k++)
        assert_true(fabs(state_of(kmeans, "cluster_centers")[k] - 2.5) == 2.5);
    assert_non_null(strstr(self->warning, "only 2 of the 3 clusters"));
    assert_all(state_of(fitted(kmeans, COLUMN(0.1, 0.1, 0.1, 0.7, 0.7, 0.7), NULL), "inertia"), 0);
}

JUML_TEST_ALL_F(scope, empty_clusters_are_refilled)
{
    juml_dataset *x = COLUMN(0, 1, 10, 11);
    juml_estimator *kmeans = fitted(ESTIMATOR("kmeans", "n_clusters", "3", "init", "0;1;100"), x, NULL);
    assert_all(state_of(kmeans, "inertia"), 0.5);
    assert_all(predicted(self, kmeans, x), 0, 1, 2, 2);
    assert_all(
        state_of(fitted(ESTIMATOR("kmeans", "n_clusters", "4", "init", "5;5;5;5"), x, NULL), "inertia"), 0);
    assert_string_equal(self->warning, "");
}

JUML_TEST_ALL_F(scope, large_coordinates_cluster_as_small_ones)
{
    const double t = 1.7e9;
    juml_dataset *x = COLUMN(t, t + 0.25, t + 3, t + 3.25, t + 80);
    juml_estimator *kmeans = fitted(ESTIMATOR("kmeans", "n_clusters", "3"), x, NULL);
    assert_all(state_of(kmeans, "inertia"), 0.0625);
    const double *labels = predicted(self, kmeans, x);
    assert_true(labels[0] == labels[1] && labels[2] == labels[3] && labels[0] + labels[2] + labels[4] == 3);
}

JUML_TEST_ALL_F(scope, the_scale_of_the_data_changes_no_label)
{
    enum { ROWS = 300, COLUMNS = 3 };
    const int exponents[] = {0, -900, 900};
    const double *labels[JUML_LENGTH(exponents)];
    for (int i = 0; i < JUML_LENGTH(exponents); i++) {
        double *values = blobs(self, 3, ROWS, COLUMNS);
        for (int j = 0; j < ROWS * COLUMNS; j++)
            values[j] = ldexp(values[j], exponents[i]);
        juml_dataset *x = typed(self, JUML_FLOAT64, values, ROWS, COLUMNS);
        labels[i] =
            predicted(self, fitted(ESTIMATOR("kmeans", "n_clusters", "5", "n_init", "3"), x, NULL), x);
        assert_memory_equal(labels[i], labels[0], ROWS * sizeof(double));
    }
}

JUML_TEST_ALL_F(scope, the_stored_type_and_the_tiles_change_no_byte)
{
    enum { ROWS = 2500, COLUMNS = 7 };
    double *values = blobs(self, 4, ROWS, COLUMNS);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = floor(10 * values[i]);
    juml_estimator *kmeans = ESTIMATOR("kmeans", "max_iter", "5");
    const uint64_t digest =
        juml_estimator_digest(fitted(kmeans, typed(self, JUML_FLOAT64, values, ROWS, COLUMNS), NULL));
    context->tile_rows = 256;
    const juml_type types[] = {JUML_FLOAT32, JUML_UINT8, JUML_INT16, JUML_INT64};
    for (int i = 0; i < JUML_LENGTH(types); i++)
        assert_int_equal(
            juml_estimator_digest(fitted(kmeans, typed(self, types[i], values, ROWS, COLUMNS), NULL)),
            digest);
}

JUML_TEST_ALL_F(scope, leaving_rows_out_is_the_same_as_deleting_them)
{
    enum { ROWS = 600 };
    const double *values = blobs(self, 8, ROWS, 2);
    double *holed = scratch(self, INT64_C(4) * ROWS, sizeof *holed);
    for (int i = 0; i < 4 * ROWS; i++)
        holed[i] = i % 4 < 2 ? values[i / 4 * 2 + i % 2] : NAN;
    juml_dataset *whole = typed(self, JUML_FLOAT64, values, ROWS, 2);
    juml_dataset *with_holes = typed(self, JUML_FLOAT64, holed, INT64_C(2) * ROWS, 2);
    juml_assert_ok(juml_dataset_skip_missing(with_holes, place(self)));
    juml_dataset *view = latest(self);
    for (int i = 0; i < 2; i++) {
        juml_estimator *kmeans =
            ESTIMATOR("kmeans", "init", i ? "random" : "k-means++", "n_init", "2", "scale", "standard");
        const uint64_t digest = juml_estimator_digest(fitted(kmeans, whole, NULL));
        assert_int_equal(juml_estimator_digest(fitted(kmeans, view, NULL)), digest);
        const double *expected = predicted(self, kmeans, whole);
        assert_all(predicted(self, kmeans, view), expected[0], JUML_LEFT_OUT, expected[1], JUML_LEFT_OUT);
    }
}

JUML_TEST_ALL_F(scope, whole_weights_are_the_same_as_repeated_rows)
{
    juml_estimator *repeated = fitted(ESTIMATOR("kmeans", "n_clusters", "2", "init", "0;9"),
                                      COLUMN(0.1, 0.1, 0.1, 0.7, 9.3, 9.3, 8), NULL);
    juml_dataset *x = COLUMN(0.1, 0.7, 500, 9.3, 8);
    juml_dataset *weights = COLUMN(3, 1, 0, 2, 1);
    juml_assert_ok(juml_dataset_weigh(x, weights, place(self)));
    juml_estimator *weighted =
        fitted(ESTIMATOR("kmeans", "n_clusters", "2", "init", "0;9"), latest(self), NULL);
    assert_memory_equal(state_of(weighted, "cluster_centers"), state_of(repeated, "cluster_centers"),
                        2 * sizeof(double));
    juml_assert_near(*state_of(weighted, "inertia"), *state_of(repeated, "inertia"), 1e-15);
}

JUML_TEST_ALL_F(scope, more_runs_are_never_worse)
{
    juml_dataset *x = typed(self, JUML_FLOAT32, blobs(self, 9, 400, 2), 400, 2);
    const double one =
        *state_of(fitted(ESTIMATOR("kmeans", "init", "random", "n_init", "1"), x, NULL), "inertia");
    assert_true(*state_of(fitted(ESTIMATOR("kmeans", "init", "random"), x, NULL), "inertia") < one);
}

JUML_TEST_F(scope, counts_pass_the_precision_of_float32)
{
    const int64_t ones = INT64_C(1) << 25;
    const int rank = juml_context_rank(context);
    const int ranks = juml_context_ranks(context);
    const int64_t rows = juml_cut(ones, ranks, rank + 1) - juml_cut(ones, ranks, rank);
    float *values = scratch(self, rows + 1, sizeof *values);
    for (int64_t row = 0; row < rows; row++)
        values[row] = 1;
    values[rows] = 1000;

    juml_assert_ok(juml_dataset_wrap(context, values, JUML_FLOAT32, rows, 1, place(self)));
    juml_estimator *scaler = fitted(ESTIMATOR("standard_scaler"), latest(self), NULL);
    assert_true(*state_of(scaler, "mean") == 1 && *state_of(scaler, "var") == 0);
    juml_assert_ok(
        juml_dataset_wrap(context, values, JUML_FLOAT32, rows + (rank == ranks - 1), 1, place(self)));
    assert_all(state_of(fitted(ESTIMATOR("kmeans", "n_clusters", "2", "tol", "0"), latest(self), NULL),
                        "cluster_centers"),
               1, 1000);
}

JUML_TEST_F(scope, impossible_jobs_are_refused)
{
    juml_dataset *x = COLUMN(0, 1, 10);
    juml_assert_fails(juml_fit(ESTIMATOR("kmeans"), x, NULL), JUML_ERROR_DATA, "8 clusters of the 3 rows");
    juml_assert_fails(juml_fit(ESTIMATOR("kmeans", "n_clusters", "2", "init", "0"), x, NULL),
                      JUML_ERROR_ARGUMENT, "init gives 1");
    juml_assert_fails(juml_fit(ESTIMATOR("kmeans", "n_clusters", "1", "init", "0,1"), x, NULL),
                      JUML_ERROR_DATA, "init has 2 columns");
    juml_assert_fails(juml_fit(ESTIMATOR("kmeans"), TEXT("a"), NULL), JUML_ERROR_DATA, "holds text");
}
