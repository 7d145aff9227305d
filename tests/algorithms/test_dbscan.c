#include "../scope.h"

#include "context/context.h"

static juml_dataset *part_of(scope *self, const juml_estimator *dbscan, const char *name)
{
    juml_assert_ok(juml_estimator_dataset(dbscan, name, place(self)));
    return latest(self);
}

static const double *labels_of(scope *self, juml_estimator *dbscan, juml_dataset *samples)
{
    return values_of(self, part_of(self, fitted(dbscan, samples, NULL), "labels"));
}

static void assert_counts(const juml_estimator *dbscan, int64_t clusters, int64_t core, int64_t noise)
{
    assert_int_equal(*(const int64_t *)juml_estimator_state(dbscan, "n_clusters")->values, clusters);
    assert_int_equal(*(const int64_t *)juml_estimator_state(dbscan, "n_core")->values, core);
    assert_int_equal(*(const int64_t *)juml_estimator_state(dbscan, "n_noise")->values, noise);
}

#define DBSCAN(eps, ...) ESTIMATOR("dbscan", "eps", eps, "min_samples", __VA_ARGS__)

JUML_TEST_ALL_F(scope, large_coordinates_cluster_as_small_ones)
{
    const double t = 1.7e9;
    assert_all(labels_of(self, DBSCAN("0.5", "2"), COLUMN(t, t + 0.25, t + 3, t + 3.25, t + 80)), 0, 0, 1, 1,
               -1);
}

JUML_TEST_ALL_F(scope, extents_whose_squares_leave_float64_cluster_too)
{
    assert_all(labels_of(self, DBSCAN("1e300", "2"), COLUMN(-1.7e308, 0, 1e300, 3e300, 1.7e308)), -1, 0, 0,
               -1, -1);
    assert_all(labels_of(self, DBSCAN("1e-300", "2"), COLUMN(0, 1e-300, 3e-300, 1e300)), 0, 0, -1, -1);
    assert_all(labels_of(self, DBSCAN("0", "2"), COLUMN(0, 5e-324, -0.0, 7, 7)), 0, -1, 0, 1, 1);
}

/* Quadratic time would be 4e10 tests, far past the timeout. */
JUML_TEST_ALL_F(scope, dense_neighbourhoods_take_linear_time)
{
    enum { ROWS = 200000 };
    double *x = scratch(self, 2 * (int64_t)ROWS, sizeof *x);
    assert_counts(fitted(DBSCAN("2", "10"), typed(self, JUML_FLOAT64, x, ROWS, 2), NULL), 1, ROWS, 0);
    for (int i = 0; i < 2 * ROWS; i++)
        x[i] = juml_random_real(1, 0, (uint64_t)i);
    juml_dataset *square = typed(self, JUML_FLOAT64, x, ROWS, 2);
    assert_counts(fitted(DBSCAN("2", "10"), square, NULL), 1, ROWS, 0);
    assert_counts(fitted(DBSCAN("2", "200001"), square, NULL), 0, 0, ROWS);
}

JUML_TEST_ALL_F(scope, many_columns_are_no_grid_too_many)
{
    enum { COLUMNS = 200 };
    double x[3 * COLUMNS] = {[COLUMNS] = 1};
    for (int c = 0; c < COLUMNS; c++)
        x[2 * COLUMNS + c] = 1;
    assert_all(labels_of(self, DBSCAN("1.3", "2"), typed(self, JUML_FLOAT64, x, 3, COLUMNS)), 0, 0, -1);
}

JUML_TEST_ALL_F(scope, clusters_do_not_grow_through_border_points)
{
    juml_estimator *dbscan = DBSCAN("4", "4");
    assert_all(labels_of(self, dbscan, COLUMN(0, 1, 2, 3, 7, 11, 12, 13, 14)), 0, 0, 0, 0, 0, 1, 1, 1, 1);
    assert_all(values_of(self, part_of(self, dbscan, "core")), 1, 1, 1, 1, 0, 1, 1, 1, 1);
    assert_all(values_of(self, part_of(self, dbscan, "core_sample_indices")), 0, 1, 2, 3, 5, 6, 7, 8);
    assert_all(values_of(self, part_of(self, dbscan, "components")), 0, 1, 2, 3, 11, 12, 13, 14);
    assert_all(labels_of(self, dbscan, COLUMN(7, 14, 0, 1, 2, 3, 11, 12, 13)), 0, 0, 1, 1, 1, 1, 0, 0, 0);
    assert_all(predicted(self, dbscan, COLUMN(7, 6.5, 18, 18.5, -4)), 0, 1, 0, -1, 1);
}

/* The first rank gets 4 or 5 of the 9 points, and the last the others. */
JUML_TEST_ALL_F(scope, a_cut_on_either_side_of_a_border_point_changes_nothing)
{
    const int rank = juml_context_rank(context), last = juml_context_ranks(context) - 1;
    for (int before = 4; before <= 5; before++) {
        juml_assert_ok(juml_context_set_weight(context, rank == 0      ? before
                                                        : rank == last ? 9 - before
                                                                       : 1e-9));
        assert_all(labels_of(self, DBSCAN("4", "4"), COLUMN(0, 1, 2, 3, 7, 11, 12, 13, 14)), 0, 0, 0, 0, 0, 1,
                   1, 1, 1);
    }
}

JUML_TEST_ALL_F(scope, a_chain_through_all_ranks_is_one_cluster)
{
    double x[1000];
    for (int i = 0; i < JUML_LENGTH(x); i++)
        x[i] = i;
    assert_counts(fitted(DBSCAN("1", "3"), typed(self, JUML_INT16, x, JUML_LENGTH(x), 1), NULL), 1, 998, 0);
}

JUML_TEST_F(scope, small_clusters_become_noise_and_the_numbers_close_up)
{
    juml_estimator *dbscan = DBSCAN("1", "2", "min_cluster_size", "3");
    assert_all(labels_of(self, dbscan, COLUMN(0, 1, 20, 10, 11, 21, 12, 30, 22, 31, 23)), -1, -1, 0, 1, 1, 0,
               1, -1, 0, -1, 0);
    assert_counts(dbscan, 2, 7, 4);
    assert_all(predicted(self, dbscan, COLUMN(0, 10, 20)), -1, 1, 0);
}

static juml_dataset *weighed(scope *self, juml_dataset *samples, juml_dataset *weights)
{
    juml_assert_ok(juml_dataset_weigh(samples, weights, place(self)));
    return latest(self);
}

JUML_TEST_ALL_F(scope, weights_count_as_rows)
{
    juml_dataset *x = weighed(self, COLUMN(0, 1, 10, 20, 21, 30), COLUMN(1, 2, 1e300, 1.5, 1.25, 0));
    assert_all(labels_of(self, DBSCAN("1", "3"), x), 0, 0, 1, -1, -1, -1);
    x = weighed(self, COLUMN(0, 0, 0, 9), COLUMN(0.7, 0.2, 0.1, 0.5));
    assert_all(labels_of(self, DBSCAN("1", "1"), x), 0, 0, 0, -1);
}

JUML_TEST_F(scope, rows_that_are_left_out_link_nothing)
{
    juml_dataset *x = COLUMN(0, 1, 2, 3, 4);
    juml_assert_ok(juml_dataset_where(x, x, "!=2", place(self)));
    juml_dataset *view = latest(self);
    juml_estimator *dbscan = DBSCAN("1", "2");
    assert_all(labels_of(self, dbscan, view), 0, 0, JUML_LEFT_OUT, 1, 1);
    assert_counts(dbscan, 2, 4, 0);
    assert_all(values_of(self, part_of(self, dbscan, "core_sample_indices")), 0, 1, 3, 4);
    assert_all(predicted(self, dbscan, view), 0, 0, JUML_LEFT_OUT, 1, 1);
}

JUML_TEST_F(scope, an_axis_can_count_for_less)
{
    juml_dataset *x = MATRIX(2, 0, 0, 0, 4, 4, 0);
    juml_estimator *dbscan = DBSCAN("1", "2", "axis_scale", "1,0.25");
    assert_all(labels_of(self, dbscan, x), 0, 0, -1);
    assert_all(values_of(self, part_of(self, dbscan, "components")), 0, 0, 0, 4);
    assert_all(predicted(self, dbscan, MATRIX(2, 0, 8, 0, 9, 2, 0)), 0, -1, -1);
    juml_assert_fails(juml_fit(dbscan, COLUMN(1, 2), NULL), JUML_ERROR_ARGUMENT, "features: 1, not 2");
}

JUML_TEST_F(scope, a_model_of_nothing_but_noise_warns_and_works)
{
    juml_estimator *dbscan = DBSCAN("1", "2");
    assert_all(labels_of(self, dbscan, COLUMN(0, 5)), -1, -1);
    assert_non_null(strstr(self->warning, "every row is noise"));
    juml_assert_ok(juml_estimator_save(dbscan, juml_test_path("model.h5")));
    juml_estimator **loaded = &self->estimators[self->estimator_count++];
    juml_assert_ok(juml_estimator_load(context, juml_test_path("model.h5"), loaded));
    assert_all(predicted(self, *loaded, COLUMN(0)), -1);
}

/* Groups of four rows 0.25 apart, and a few rows far from all. */
JUML_TEST_ALL_F(scope, without_eps_the_error_suggests_one_that_parts_clusters_from_noise)
{
    double x[2100];
    for (int i = 0; i < JUML_LENGTH(x); i++)
        x[i] = i < 2000 ? (i - i % 4) * 10 + i % 4 * 0.25 : i * 1000.0;
    juml_dataset *samples = typed(self, JUML_FLOAT64, x, JUML_LENGTH(x), 1);
    juml_assert_fails(juml_fit(ESTIMATOR("dbscan", "min_samples", "4"), samples, NULL), JUML_ERROR_ARGUMENT,
                      "try 0.75,");
    juml_assert_fails(juml_fit(ESTIMATOR("dbscan"), COLUMN(3, 3, 3), NULL), JUML_ERROR_ARGUMENT, "needs eps");
    juml_assert_fails(juml_fit(ESTIMATOR("dbscan"), COLUMN(3), NULL), JUML_ERROR_ARGUMENT, "needs eps");
}
