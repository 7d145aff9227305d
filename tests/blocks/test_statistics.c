/* Sums, column statistics and Gaussians. */
#include "../scope.h"

#include "context/context.h"

#include <float.h>

static juml_status add_values(void *sums, const juml_batch *batch)
{
    for (int64_t i = 0; i < batch->rows; i++)
        juml_sums_add(sums, batch->thread, batch->groups[i], batch->values[i]);
    return JUML_OK;
}

JUML_TEST_F(scope, sums_lose_nothing_to_cancellation)
{
    juml_dataset *terms = COLUMN(DBL_MAX, 1e100, DBL_MAX, 0.1, DBL_TRUE_MIN, -DBL_MAX, -1e100, -DBL_MAX, 0.2);
    juml_dataset *groups = COLUMN_OF(JUML_INT32, 0, 1, 0, 1, 0, 0, 1, 0, 1);
    juml_sums *sums = NULL;
    double totals[2];
    juml_assert_ok(juml_sums_create(context, 2, &sums));
    for (int round = 0; round < 2; round++) {
        juml_assert_ok(juml_dataset_walk(terms, groups, add_values, sums));
        juml_assert_ok(juml_sums_allreduce(sums, totals));
        assert_all(totals, DBL_TRUE_MIN, 0.1 + 0.2);
    }
    juml_sums_add(sums, 0, 0, juml_context_rank(context) == 0 ? NAN : 0);
    juml_assert_fails(juml_sums_allreduce(sums, totals), JUML_ERROR_DATA, "not finite");
    juml_sums_destroy(sums);
}

JUML_TEST_ALL_F(scope, one_huge_value_leaves_other_groups_exact)
{
    const double huge[] = {1e20, -DBL_MAX};
    for (int i = 0; i < JUML_LENGTH(huge); i++) {
        double weights[3];
        double means[3];
        double deviations[3];
        juml_dataset *samples = COLUMN(huge[i], 0.1, 0.2, 0.3, 1e-5, 3e-5);
        juml_assert_ok(juml_gaussian_fit(samples, COLUMN_OF(JUML_INT32, 0, 1, 1, 1, 2, 2), 3, weights, means,
                                         deviations));
        assert_all(means, huge[i], (double)(((long double)0.1 + 0.2 + 0.3) / 3), (1e-5 + 3e-5) / 2);
        if (i == 0)
            assert_all_near(deviations, 1e-16, 0, sqrt(0.02 / 3), 1e-5);
    }
}

JUML_TEST_ALL_F(scope, deviations_survive_any_offset_and_scale)
{
    const double cases[][2] = {{1.7e9, 0.25}, {0x1p53, 2}, {0, 1e-300}, {0, 1e300}, {0x1p1000, 0x1p950}};
    for (int i = 0; i < JUML_LENGTH(cases); i++) {
        const double low = cases[i][0];
        const double step = cases[i][1];
        double weight = 0;
        double mean = 0;
        double deviation = 0;
        juml_assert_ok(
            juml_gaussian_fit(COLUMN(low, low + step, low, low + step), NULL, 1, &weight, &mean, &deviation));
        juml_assert_near(deviation / step, 0.5, 1e-15);
        assert_true(mean == low + step / 2);
    }
}

JUML_TEST_ALL_F(scope, a_nearly_constant_column_has_the_same_deviation_in_every_type)
{
    enum { ROWS = 70001 };
    double *values = scratch(self, ROWS, sizeof *values);
    for (int row = 0; row < ROWS; row++)
        values[row] = row == 5 ? 201 : 200;
    const juml_type types[] = {JUML_UINT8, JUML_FLOAT32, JUML_FLOAT64};
    for (int i = 0; i < JUML_LENGTH(types); i++) {
        double found[3];
        juml_assert_ok(
            juml_gaussian_fit(typed(self, types[i], values, ROWS, 1), NULL, 1, found, found + 1, found + 2));
        juml_assert_near(found[2] / (double)(sqrtl(ROWS - 1) / ROWS), 1, DBL_EPSILON);
    }
}

/* Small tiles, so that the carries between them are needed. */
JUML_TEST_ALL_F(scope, weighted_moments_match_plain_arithmetic)
{
    enum { ROWS = 3000, COLUMNS = 11, GROUPS = 3 };
    context->tile_rows = 512;
    const double *values = blobs(self, 5, ROWS, COLUMNS);
    const double *weights = blobs(self, 6, ROWS, 1);
    double *groups = scratch(self, ROWS, sizeof *groups);
    for (int row = 0; row < ROWS; row++)
        groups[row] = row % GROUPS;
    juml_dataset *samples = typed(self, JUML_FLOAT64, values, ROWS, COLUMNS);
    juml_dataset *numbers = typed(self, JUML_INT32, groups, ROWS, 1);
    juml_dataset *weighing = typed(self, JUML_FLOAT64, weights, ROWS, 1);
    juml_assert_ok(juml_dataset_weigh(samples, weighing, place(self)));
    double totals[GROUPS];
    double means[GROUPS][COLUMNS];
    double deviations[GROUPS][COLUMNS];
    juml_assert_ok(juml_gaussian_fit(latest(self), numbers, GROUPS, totals, *means, *deviations));

    for (int group = 0; group < GROUPS; group++) {
        for (int c = 0; c < COLUMNS; c++) {
            long double powers[3] = {0};
            for (int row = group; row < ROWS; row += GROUPS)
                for (int p = 0; p < 3; p++)
                    powers[p] += weights[row] * powl(values[row * COLUMNS + c], p);
            const long double mean = powers[1] / powers[0];
            juml_assert_near(means[group][c], (double)mean, 2e-15);
            juml_assert_near(deviations[group][c], (double)sqrtl(powers[2] / powers[0] - mean * mean), 2e-15);
        }
    }
    juml_assert_fails(juml_gaussian_fit(samples, numbers, 2, totals, *means, *deviations), JUML_ERROR_DATA,
                      "holds 2");
}

JUML_TEST_ALL_F(scope, a_missing_value_does_not_hide_its_row_from_other_columns)
{
    juml_column_statistics columns[3];
    juml_assert_ok(
        juml_describe_columns(MATRIX(3, 1, NAN, NAN, 2, 10, INFINITY, 6, 30, NAN), columns, sizeof *columns));
    assert_all(LIST(columns[0].minimum, columns[0].maximum, columns[0].mean, (double)columns[0].missing), 1,
               6, 3, 0);
    assert_all(LIST(columns[1].mean, columns[1].deviation, (double)columns[1].missing), 20, 10, 1);
    assert_true(isnan(columns[2].mean) && columns[2].missing == 3);
}

JUML_TEST_ALL_F(scope, the_density_is_the_normal_one)
{
    juml_dataset *samples = MATRIX(2, 1, 7, 3, -7);
    juml_assert_ok(juml_gaussian_evaluate(samples, 1, NULL, LIST(1, 0), LIST(2, 0), JUML_GAUSSIAN_LOG_DENSITY,
                                          place(self)));
    const double peak = -log(2 * sqrt(2 * M_PI));
    assert_all_near(values_of(self, latest(self)), 1e-15, peak, peak - 0.5);
    juml_assert_fails(juml_gaussian_evaluate(samples, 1, NULL, LIST(1, 0), LIST(2, -1),
                                             JUML_GAUSSIAN_POSTERIOR, place(self)),
                      JUML_ERROR_ARGUMENT, "negative");
}

JUML_TEST_F(scope, statistics_fit_the_structure_of_an_earlier_release)
{
    double bounds[2][2];
    juml_dataset *x = MATRIX(2, 1, 30, 2, 10);
    juml_assert_ok(juml_describe_columns(x, (void *)bounds, sizeof *bounds));
    assert_all(LIST(bounds[0][0], bounds[0][1], bounds[1][0], bounds[1][1]), 1, 2, 10, 30);
    juml_column_statistics later[4];
    juml_assert_fails(juml_describe_columns(x, later, 2 * sizeof *later), JUML_ERROR_ARGUMENT, "its size");
}
