/* Covariances, eigenvectors and projections. */
#include "../scope.h"

#include "context/context.h"

#include <float.h>

/* --- Covariances --- */

typedef struct moments {
    double weight, *means, *deviations, *correlations; /* the arrays follow one another */
} moments;

static moments moments_of(scope *self, juml_dataset *samples)
{
    const int64_t d = juml_dataset_columns(samples);
    double *all = scratch(self, (d + 2) * d, sizeof *all);
    moments found = {0, all, all + d, all + 2 * d};
    juml_assert_ok(
        juml_covariance(samples, &found.weight, found.means, found.deviations, found.correlations));
    return found;
}

static void assert_as_defined(moments found, const double *x, const double *weights, int64_t rows, int64_t d)
{
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++) {
            long double weight = 0, first = 0, product = 0;
            for (int64_t row = 0; row < rows; row++) {
                weight += weights[row];
                first += weights[row] * (long double)x[row * d + i];
                product += weights[row] * ((long double)x[row * d + i] - found.means[i]) *
                           (x[row * d + j] - found.means[j]);
            }
            juml_assert_near(found.weight, (double)weight, 1e-11);
            juml_assert_near(found.means[i], (double)(first / weight), 1e-14);
            juml_assert_near(found.deviations[i] * found.deviations[j] * found.correlations[i * d + j],
                             (double)(product / weight), 1e-13);
        }
}

JUML_TEST_ALL_F(scope, covariances_follow_their_definition_at_any_width)
{
    enum { ROWS = 601 };
    const int64_t widths[] = {1, 7, 8, 16, 33, 50};
    double weights[ROWS], counted[ROWS];
    for (int row = 0; row < ROWS; row++) {
        weights[row] = row % 7 ? 3 * juml_random_real(1, 0, (uint64_t)row) : 0;
        counted[row] = weights[row] < 2.5 ? weights[row] : 0;
    }
    juml_dataset *column = typed(self, JUML_FLOAT64, weights, ROWS, 1);
    for (int i = 0; i < JUML_LENGTH(widths); i++) {
        const double *x = blobs(self, 2, ROWS, widths[i]);
        juml_dataset *samples = typed(self, JUML_FLOAT64, x, ROWS, widths[i]);
        juml_assert_ok(juml_dataset_where(samples, column, "<2.5", place(self)));
        samples = latest(self);
        juml_assert_ok(juml_dataset_weigh(samples, column, place(self)));
        assert_as_defined(moments_of(self, latest(self)), x, counted, ROWS, widths[i]);
    }
}

/* Among the shares are empty ones, whole blocks, and several within one block. */
JUML_TEST_F(scope, a_covariance_has_the_same_bytes_on_any_shares)
{
    enum { ROWS = 1500, COLUMNS = 9 };
    const double *x = blobs(self, 3, ROWS, COLUMNS);
    const int64_t shares[] = {0, 1, 100, 256, 257, 700}, rank = juml_context_rank(context);
    const moments expected = moments_of(self, typed(self, JUML_FLOAT64, x, ROWS, COLUMNS));
    context->tile_rows = 512;
    for (int i = 0; i < JUML_LENGTH(shares); i++) {
        const int64_t first = juml_min(rank * shares[i], ROWS);
        const int64_t end =
            rank == juml_context_ranks(context) - 1 ? ROWS : juml_min(first + shares[i], ROWS);
        juml_assert_ok(juml_context_set_threads(context, 1 + i % 3));
        juml_assert_ok(
            juml_dataset_wrap(context, x + first * COLUMNS, JUML_FLOAT64, end - first, COLUMNS, place(self)));
        assert_memory_equal(moments_of(self, latest(self)).means, expected.means,
                            sizeof(double) * (COLUMNS + 2) * COLUMNS);
    }
}

JUML_TEST_F(scope, correlations_survive_any_offset_and_scale)
{
    const double cases[][2] = {{1e9, 0.25}, {0x1p53, 2}, {0, 0x1p-1060}, {0, 0x1p1021}, {0x1p1000, 0x1p948}};
    for (int i = 0; i < JUML_LENGTH(cases); i++) {
        const double a = cases[i][0], b = a + cases[i][1];
        const moments got = moments_of(self, MATRIX(3, a, 0, 0.1, a, 0, 0.1, a, 1, 0.1, b, 1, 0.1));
        juml_assert_near(got.deviations[0] / cases[i][1], sqrt(3) / 4, i == 2 ? 1e-4 : 1e-15);
        assert_all(got.deviations + 1, 0.5, 0);
        assert_all_near(got.correlations, 1e-15, 1, sqrt(1.0 / 3), 0, sqrt(1.0 / 3), 1, 0, 0, 0, 0);
    }
}

JUML_TEST_F(scope, an_outlier_counts_by_its_weight_however_small)
{
    juml_dataset *samples = COLUMN(-1, 1, 1e100, DBL_MAX), *weights = COLUMN(1, 1, 6e-200, 0);
    juml_assert_ok(juml_dataset_weigh(samples, weights, place(self)));
    assert_all_near(moments_of(self, latest(self)).deviations, 1e-15, 2);
}

JUML_TEST_F(scope, a_covariance_refuses_too_many_columns)
{
    enum { COLUMNS = JUML_MAX_COVARIANCE_COLUMNS + 1 };
    double *out = scratch(self, COLUMNS, sizeof *out);
    juml_assert_fails(juml_covariance(typed(self, JUML_UINT8, out, 1, COLUMNS), out, out, out, out),
                      JUML_ERROR_DATA, "at most 4096");
}

/* --- Eigenvectors --- */

enum { DENSE, ZERO, ONES, WILKINSON, SPARSE, KINDS };

static double entry_of(int kind, int64_t size, int64_t i, int64_t j)
{
    const double random = juml_random_real(4, (uint32_t)juml_min(i, j), (uint64_t)juml_max(i, j)) - 0.5;
    if (kind == WILKINSON)
        return i == j ? (double)llabs(2 * i - size + 1) / 2 : llabs(i - j) == 1;
    return kind == DENSE || (kind == SPARSE && fabs(random) > 0.45) ? random : kind == ONES;
}

static void assert_eigenvector(int kind, int64_t size, const double *vectors, int64_t k, double value)
{
    const double *v = vectors + k * size;
    double largest = 0;
    for (int64_t i = 0; i < size; i++) {
        double image = 0, overlap = 0;
        for (int64_t j = 0; j < size; j++) {
            image += entry_of(kind, size, i, j) * v[j];
            overlap += vectors[i * size + j] * v[j];
        }
        juml_assert_near(image, value * v[i], 2e-13);
        juml_assert_near(overlap, i == k, 1e-14);
        largest = fabs(v[i]) > fabs(largest) ? v[i] : largest;
    }
    assert_true(largest > 0);
}

JUML_TEST_F(scope, eigenvectors_are_orthonormal_ordered_and_signed_at_any_scale)
{
    const int64_t sizes[] = {1, 2, 3, 21, 70};
    const double scales[] = {1, 0x1p-900, 0x1p1000};
    for (int i = juml_context_rank(context); i < KINDS * JUML_LENGTH(sizes);
         i += juml_context_ranks(context)) {
        const int64_t size = sizes[i / KINDS];
        const double scale = scales[i % JUML_LENGTH(scales)];
        double *matrix = scratch(self, size * size, sizeof *matrix),
               *values = scratch(self, size, sizeof *values);
        for (int64_t at = 0; at < size * size; at++)
            matrix[at] = scale * entry_of(i % KINDS, size, at / size, at % size);
        double *first = scratch(self, size, sizeof *first);
        juml_assert_ok(juml_symmetric_eigen(context, size, matrix, values, 1, first));
        juml_assert_ok(juml_symmetric_eigen(context, size, matrix, values, size, matrix));
        assert_memory_equal(first, matrix, (size_t)size * sizeof *first);
        for (int64_t k = 0; k < size; k++) {
            assert_true(k == 0 || values[k] <= values[k - 1]);
            assert_eigenvector(i % KINDS, size, matrix, k, values[k] / scale);
        }
    }
}

/* The deviations are 1, 1e-12 and 1e-6, and all correlations a half. */
JUML_TEST(small_eigenvalues_keep_their_digits)
{
    double matrix[] = {1, 5e-13, 5e-7, 5e-13, 1e-24, 5e-19, 5e-7, 5e-19, 1e-12}, values[3];
    juml_assert_ok(juml_symmetric_eigen(context, 3, matrix, values, 0, NULL));
    assert_all_near(LIST(values[0], values[1] * 1e12, values[2] * 1e24), 1e-11, 1, 0.75, 2.0 / 3);
}

JUML_TEST(a_matrix_must_be_finite_and_symmetric)
{
    double values[2];
    juml_assert_fails(juml_symmetric_eigen(context, 2, (double[]){1, 2, 3, 4}, values, 0, NULL),
                      JUML_ERROR_ARGUMENT, "row 1");
    juml_assert_fails(juml_symmetric_eigen(context, 1, (double[]){INFINITY}, values, 0, NULL),
                      JUML_ERROR_ARGUMENT, "finite");
    juml_assert_fails(juml_symmetric_eigen(context, 0, values, values, 0, NULL), JUML_ERROR_ARGUMENT,
                      "not 0");
    juml_assert_fails(juml_symmetric_eigen(context, 1, (double[]){1}, values, 2, values), JUML_ERROR_ARGUMENT,
                      "2 eigenvectors");
}

/* --- Projections --- */

JUML_TEST_ALL_F(scope, a_projection_is_an_affine_map_of_any_type)
{
    enum { ROWS = 203, COLUMNS = 11, COUNT = 19 };
    double *x = blobs(self, 5, ROWS, COLUMNS);
    const double *axes = blobs(self, 6, COUNT, COLUMNS), *origin = blobs(self, 7, 1, COLUMNS);
    const double *offset = blobs(self, 8, 1, COUNT);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        x[i] = floor(10 * x[i]);
    for (juml_type type = JUML_FLOAT64; juml_type_name(type); type++) {
        juml_dataset *samples = typed(self, type, x, ROWS, COLUMNS);
        juml_assert_ok(juml_project(samples, origin, COUNT, axes, offset, place(self)));
        const double *found = values_of(self, latest(self));
        for (int i = 0; i < ROWS * COUNT; i++) {
            double sum = 0;
            for (int c = 0; c < COLUMNS; c++)
                sum = fma(x[i / COUNT * COLUMNS + c] - origin[c], axes[i % COUNT * COLUMNS + c], sum);
            juml_assert_near(found[i], sum + offset[i % COUNT], 0);
        }
    }
}

JUML_TEST_F(scope, a_projection_keeps_the_weights_and_the_rows_left_out)
{
    juml_dataset *samples = MATRIX(2, 1, 2, NAN, 0, 3, 4, 5, 6), *weights = COLUMN(3, 1, 1, 0);
    juml_assert_ok(juml_dataset_skip_missing(samples, place(self)));
    samples = latest(self);
    juml_assert_ok(juml_dataset_weigh(samples, weights, place(self)));
    samples = latest(self);
    juml_assert_ok(juml_project(samples, NULL, 1, LIST(1, 1), NULL, place(self)));
    const double *got = values_of(self, latest(self));
    assert_true(got[0] == 3 && isnan(got[1]) && got[2] == 7 && got[3] == 11);
    assert_all(moments_of(self, latest(self)).means, 4);
    juml_assert_fails(juml_project(samples, NULL, 1, LIST(1e308, 0), NULL, place(self)), JUML_ERROR_DATA,
                      "row 2 of");
}
