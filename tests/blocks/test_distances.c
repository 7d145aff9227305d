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

JUML_TEST_ALL_F(scope, spread_draws_find_every_group_beside_a_far_outlier)
{
    enum { ROWS = 601 };
    double *values = scratch(self, ROWS, sizeof *values);
    for (int row = 0; row < ROWS; row++)
        values[row] = row == 300 ? 1e30 : row % 3 + 1e-4 * juml_random_real(0, 0, row);
    double points[4];
    juml_assert_ok(
        juml_draw_rows(typed(self, JUML_FLOAT64, values, ROWS, 1), 4, JUML_DRAW_SPREAD, 1, points));
    int found = 0;
    for (int i = 0; i < 4; i++)
        found |= 1 << (int)fmin(points[i], 3);
    assert_int_equal(found, 0xf);
}
