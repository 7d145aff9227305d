/* Distances, assignments and draws, against brute force. */
#include "../scope.h"

#include "context/context.h"

static long double distance(const double *a, const double *b, int64_t columns, juml_metric metric)
{
    long double sum = 0;
    for (int64_t c = 0; c < columns; c++)
        sum += metric == JUML_EUCLIDEAN ? powl((long double)a[c] - b[c], 2) : fabsl((long double)a[c] - b[c]);
    return metric == JUML_EUCLIDEAN ? sqrtl(sum) : sum;
}

static int64_t nearest(const double *row, const double *points, int64_t count, int64_t columns,
                       juml_metric metric)
{
    int64_t best = 0;
    for (int64_t p = 1; p < count; p++)
        if (distance(row, points + p * columns, columns, metric) <
            distance(row, points + best * columns, columns, metric))
            best = p;
    return best;
}

JUML_TEST_ALL_F(scope, distances_hold_at_any_offset_and_scale)
{
    enum { ROWS = 90, COLUMNS = 5, POINTS = 9 };
    const double cases[][2] = {{0, 1}, {1.7e9, 1e-3}, {0, 1e-250}, {-1e250, 1e245}};
    for (int i = 0; i < 2 * JUML_LENGTH(cases); i++) {
        const juml_metric metric = (juml_metric)(i % 2);
        double *values = blobs(self, i, ROWS, COLUMNS);
        for (int j = 0; j < ROWS * COLUMNS; j++)
            values[j] = cases[i / 2][0] + cases[i / 2][1] * values[j];
        juml_dataset *samples = typed(self, JUML_FLOAT64, values, ROWS, COLUMNS);
        juml_assert_ok(juml_pairwise_distances(samples, POINTS, values, metric, place(self)));
        const double *distances = values_of(self, latest(self));
        juml_assert_ok(juml_nearest_points(samples, POINTS, values, metric, place(self)));
        const double *found = values_of(self, latest(self));
        for (int64_t row = 0; row < ROWS; row++) {
            assert_true(found[row] == nearest(values + row * COLUMNS, values, POINTS, COLUMNS, metric));
            for (int64_t p = 0; p < POINTS; p++) {
                const double expected =
                    (double)distance(values + row * COLUMNS, values + p * COLUMNS, COLUMNS, metric);
                juml_assert_near(distances[row * POINTS + p], expected, 1e-15 * expected);
            }
        }
    }
}

JUML_TEST_F(scope, values_too_far_apart_to_compare_are_refused)
{
    juml_dataset *samples = COLUMN(1, 2, -1.7e308);
    juml_assert_fails(juml_nearest_points(samples, 2, LIST(1, 2), JUML_EUCLIDEAN, place(self)),
                      JUML_ERROR_DATA, "undeclared fill value");
}

/* Rows near the middle between two points, from well within the error of each filter to well outside it. */
JUML_TEST_ALL_F(scope, near_ties_are_decided_as_in_float64)
{
    enum { ROWS = 700, COLUMNS = 17, POINTS = 27 };
    const double *points = blobs(self, 2, POINTS, COLUMNS);
    double *values = scratch(self, (int64_t)ROWS * COLUMNS, sizeof *values);
    for (int64_t row = 0; row < ROWS; row++) {
        const double *a = points + row % POINTS * COLUMNS;
        const double *b = points + (row % POINTS + 1 + row / POINTS) % POINTS * COLUMNS;
        const double along = 0.5 + ldexp(juml_random_real(0, 0, row) - 0.5, -(int)(row % 32));
        for (int64_t c = 0; c < COLUMNS; c++)
            values[row * COLUMNS + c] = a[c] + along * (b[c] - a[c]);
    }
    juml_dataset *samples = typed(self, JUML_FLOAT64, values, ROWS, COLUMNS);
    juml_assert_ok(juml_nearest_points(samples, POINTS, points, JUML_EUCLIDEAN, place(self)));
    const double *found = values_of(self, latest(self));
    for (int64_t row = 0; row < ROWS; row++)
        assert_true(found[row] == nearest(values + row * COLUMNS, points, POINTS, COLUMNS, JUML_EUCLIDEAN));
}

/* Centres creep, so that margins skip rows, and now and then one jumps. */
static void move_centres(double *centres, int64_t length, uint64_t round)
{
    for (int64_t i = 0; i < length; i++)
        centres[i] += (juml_random_real(round, 0, i) - 0.5) * 0.05;
    if (round % 4 == 3)
        centres[juml_random_bits(round, 1, 0) % length] += round == 7 ? 1000 : 2;
}

JUML_TEST_ALL_F(scope, an_assignment_follows_any_moves_exactly)
{
    enum { ROWS = 1500, COLUMNS = 3, CENTRES = 6 };
    context->tile_rows = 256;
    for (int metric = JUML_EUCLIDEAN; metric <= JUML_MANHATTAN; metric++) {
        const double *values = blobs(self, 11, ROWS, COLUMNS);
        double *centres = blobs(self, 11, CENTRES, COLUMNS);
        int64_t *before = scratch(self, ROWS, sizeof *before);
        juml_assignment *assignment = NULL;
        juml_assert_ok(juml_assignment_create(typed(self, JUML_FLOAT64, values, ROWS, COLUMNS), CENTRES,
                                              metric, &assignment));
        for (uint64_t round = 0; round < 10; round++) {
            move_centres(centres, (int64_t)CENTRES * COLUMNS, round);
            int64_t expected_moves = 0;
            long double expected_inertia = 0;
            long double sums[CENTRES][2] = {{0}};
            for (int64_t row = 0; row < ROWS; row++) {
                const int64_t own = nearest(values + row * COLUMNS, centres, CENTRES, COLUMNS, metric);
                expected_moves += round == 0 || own != before[row];
                expected_inertia += powl(
                    distance(values + row * COLUMNS, centres + own * COLUMNS, COLUMNS, JUML_EUCLIDEAN), 2);
                sums[own][0] += 1;
                sums[own][1] += values[row * COLUMNS];
                before[row] = own;
            }
            int64_t moves = 0;
            long double inertia = 0;
            double means[CENTRES][COLUMNS];
            juml_assert_ok(juml_assignment_update(assignment, centres, &moves));
            juml_assert_ok(juml_assignment_inertia(assignment, &inertia));
            juml_assignment_means(assignment, *means);
            assert_int_equal(moves, expected_moves);
            juml_assert_near((double)(inertia / expected_inertia), 1, 1e-15);
            for (int64_t k = 0; k < CENTRES; k++)
                juml_assert_near(means[k][0],
                                 sums[k][0] ? (double)(sums[k][1] / sums[k][0]) : centres[k * COLUMNS],
                                 2e-15);
        }
        juml_assignment_destroy(assignment);
    }
}

JUML_TEST_ALL_F(scope, draws_follow_the_weights)
{
    enum { DRAWS = 60 };
    juml_dataset *samples = COLUMN(0, 1, 2, 3);
    juml_dataset *weights = COLUMN(0, 9, 1, 0);
    juml_assert_ok(juml_dataset_weigh(samples, weights, place(self)));
    for (int method = JUML_DRAW_SPREAD; method <= JUML_DRAW_RANDOM; method++) {
        int heavy_first = 0;
        for (uint64_t seed = 0; seed < DRAWS; seed++) {
            double points[3];
            juml_assert_ok(juml_draw_rows(latest(self), 3, method, seed, points));
            assert_true(points[0] * points[1] == 2 && points[2] == points[0]);
            heavy_first += points[0] == 1;
        }
        assert_in_range(heavy_first, 47, DRAWS - 1);
    }
}

/* Three large groups, one of three rows, and one far outlier. */
static double *uneven_groups(scope *self, int64_t rows)
{
    double *values = scratch(self, rows, sizeof *values);
    for (int64_t row = 0; row < rows; row++)
        values[row] = (row >= rows - 3 ? 3 : (double)(row % 3)) + 1e-5 * juml_random_real(0, 0, row);
    values[rows / 2] = 1e30;
    return values;
}

/* The larger size draws from pools. */
JUML_TEST_ALL_F(scope, spread_draws_find_every_group_however_small)
{
    for (int64_t rows = 700; rows <= 70000; rows *= 100) {
        double points[5];
        juml_assert_ok(juml_draw_rows(typed(self, JUML_FLOAT64, uneven_groups(self, rows), rows, 1), 5,
                                      JUML_DRAW_SPREAD, 1, points));
        int found = 0;
        for (int i = 0; i < 5; i++)
            found |= 1 << (int)fmin(points[i], 4);
        assert_int_equal(found, 0x1f);
    }
}

static void draw_weighted(juml_context *context, const double *values, const double *weights, int64_t rows,
                          double *points)
{
    juml_dataset *all[4] = {juml_test_dataset(context, values, JUML_FLOAT64, rows, 2),
                            juml_test_dataset(context, weights, JUML_FLOAT64, rows, 1)};
    juml_assert_ok(juml_dataset_skip_missing(all[0], &all[2]));
    juml_assert_ok(juml_dataset_weigh(all[2], all[1], &all[3]));
    juml_assert_ok(juml_draw_rows(all[3], 12, JUML_DRAW_SPREAD, 7, points));
    for (int i = 0; i < JUML_LENGTH(all); i++)
        juml_dataset_destroy(all[i]);
}

JUML_TEST_ALL_F(scope, draws_from_pools_are_those_of_one_rank)
{
    enum { ROWS = 70000 };
    double *values = blobs(self, 3, ROWS, 2);
    const double *weights = blobs(self, 4, ROWS, 1);
    for (int64_t row = 0; row < ROWS; row += 50)
        values[2 * row] = NAN;
    double together[24];
    context->tile_rows = 8192;
    draw_weighted(context, values, weights, ROWS, together);

    double alone[24];
    juml_context *own = NULL;
    juml_assert_ok(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &own));
    draw_weighted(own, values, weights, ROWS, alone);
    juml_context_destroy(own);
    assert_memory_equal(together, alone, sizeof alone);
}
