/* What the command line cannot reach of PCA and the scalers: the way back. */
#include "../scope.h"

#include <float.h>

static double *there_and_back(scope *self, juml_estimator *estimator, juml_dataset *samples)
{
    juml_assert_ok(juml_transform(fitted(estimator, samples, NULL), samples, place(self)));
    juml_dataset *transformed = latest(self);
    juml_assert_ok(juml_inverse_transform(estimator, transformed, place(self)));
    return values_of(self, latest(self));
}

JUML_TEST_ALL_F(scope, an_inverse_transform_restores_the_rows_at_any_scale)
{
    enum { ROWS = 40, COLUMNS = 4 };
    juml_estimator *transformers[] = {
        ESTIMATOR("pca"), ESTIMATOR("pca", "whiten", "yes"), ESTIMATOR("standard_scaler"),
        ESTIMATOR("standard_scaler", "with_mean", "no"), ESTIMATOR("minmax_scaler")};
    const double scales[] = {1, 1e-200, 1e200};
    for (int s = 0; s < JUML_LENGTH(scales); s++) {
        double *x = blobs(self, 1, ROWS, COLUMNS);
        for (int i = 0; i < ROWS * COLUMNS; i++)
            x[i] = scales[s] * (i % COLUMNS == 2 ? 7 : x[i]);
        for (int t = 0; t < JUML_LENGTH(transformers); t++) {
            const double *back =
                there_and_back(self, transformers[t], typed(self, JUML_FLOAT64, x, ROWS, COLUMNS));
            for (int i = 0; i < ROWS * COLUMNS; i++)
                juml_assert_near(back[i], x[i], 1e-13 * scales[s]);
        }
    }
}

JUML_TEST_F(scope, a_scaler_restores_a_span_that_float64_cannot_hold)
{
    juml_estimator *scaler = fitted(ESTIMATOR("minmax_scaler"), COLUMN(-1e308, 1e308), NULL);
    juml_dataset *scaled = COLUMN(0, 0.5, 1);
    juml_assert_ok(juml_inverse_transform(scaler, scaled, place(self)));
    assert_all(values_of(self, latest(self)), -1e308, 0, 1e308);
}

JUML_TEST_F(scope, what_pca_dropped_stays_lost)
{
    juml_estimator *pca = ESTIMATOR("pca", "n_components", "1");
    assert_all_near(there_and_back(self, pca, MATRIX(2, 0, 4, 0, 6, 10, 4, 10, 6)), 1e-14, 0, 5, 0, 5, 10, 5,
                    10, 5);
}

JUML_TEST_F(scope, an_inverse_transform_refuses_what_no_transform_made)
{
    juml_dataset *x = MATRIX(2, 0, 4, 0, 6, 10, 4), *one = COLUMN(1);
    juml_estimator *pca = ESTIMATOR("pca", "n_components", "1");
    assert_true(juml_algorithm_can(juml_algorithm_find("pca"), "inverse_transform"));
    assert_false(juml_algorithm_can(juml_algorithm_find("kmeans"), "inverse_transform"));
    juml_assert_fails(juml_inverse_transform(pca, x, place(self)), JUML_ERROR_ARGUMENT, "not been fitted");
    juml_assert_fails(juml_inverse_transform(fitted(pca, x, NULL), x, place(self)), JUML_ERROR_DATA,
                      "has 2 columns");
    juml_assert_fails(juml_inverse_transform(fitted(ESTIMATOR("minmax_scaler"), x, NULL), one, place(self)),
                      JUML_ERROR_DATA, "has 2 features");
    juml_assert_fails(
        juml_inverse_transform(fitted(ESTIMATOR("kmeans", "n_clusters", "2"), x, NULL), x, place(self)),
        JUML_ERROR_ARGUMENT, "cannot undo");
}
