#include "../scope.h"

static double *probabilities(scope *self, const juml_estimator *gnb, juml_dataset *samples)
{
    juml_assert_ok(juml_predict_proba(gnb, samples, place(self)));
    return values_of(self, latest(self));
}

JUML_TEST_ALL_F(scope, with_nothing_else_to_go_by_the_priors_count)
{
    juml_dataset *x = COLUMN(1, 1, 1, 1);
    juml_dataset *y = COLUMN(0, 0, 0, 1);
    assert_all_near(probabilities(self, fitted(ESTIMATOR("gnb"), x, y), COLUMN(1, 1e9)), 1e-15, 0.75, 0.25,
                    0.75, 0.25);
    assert_all_near(probabilities(self, fitted(ESTIMATOR("gnb", "priors", "0.1,0.9"), x, y), x), 1e-15, 0.1,
                    0.9);
    assert_all(predicted(self, fitted(ESTIMATOR("gnb", "priors", "0,1"), x, y), x), 1);
}

JUML_TEST_ALL_F(scope, each_feature_is_smoothed_by_its_own_scale)
{
    juml_dataset *x = MATRIX(2, 0, 0, 1e6, 0.001, 0, 0.010, 1e6, 0.011);
    juml_estimator *gnb = fitted(ESTIMATOR("gnb"), x, COLUMN(0, 0, 1, 1));
    assert_all_near(probabilities(self, gnb, MATRIX(2, 5e5, 0.0105)), 1e-12, 0, 1);
}

JUML_TEST_ALL_F(scope, a_rank_may_hold_a_single_class)
{
    juml_dataset *x = COLUMN(0, 2, 10, 12, 20, 24);
    juml_estimator *gnb = fitted(ESTIMATOR("gnb"), x, COLUMN_OF(JUML_INT16, 1, 1, 5, 5, 7, 7));
    assert_all(state_of(gnb, "theta"), 1, 11, 22);
    assert_all_near(state_of(gnb, "var"), 1e-7, 1, 1, 4);
    assert_all(predicted(self, gnb, x), 1, 1, 5, 5, 7, 7);
}

JUML_TEST_ALL_F(scope, probabilities_of_wide_data_add_up_to_one)
{
    enum { ROWS = 12, COLUMNS = 500 };
    juml_dataset *x = typed(self, JUML_FLOAT32, blobs(self, 1, ROWS, COLUMNS), ROWS, COLUMNS);
    juml_estimator *gnb = fitted(ESTIMATOR("gnb"), x, COLUMN(0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2));
    const double *p =
        probabilities(self, gnb, typed(self, JUML_FLOAT32, blobs(self, 2, ROWS, COLUMNS), ROWS, COLUMNS));
    for (int64_t row = 0; row < ROWS; row++)
        juml_assert_near(p[3 * row] + p[3 * row + 1] + p[3 * row + 2], 1, 1e-15);
}

JUML_TEST_ALL_F(scope, the_scale_of_the_data_changes_no_probability)
{
    const double scales[] = {1e-200, 1, 1e200};
    for (int i = 0; i < JUML_LENGTH(scales); i++) {
        const double s = scales[i];
        juml_estimator *gnb = fitted(ESTIMATOR("gnb", "var_smoothing", "0"), COLUMN(0, 2 * s, 2 * s, 4 * s),
                                     COLUMN(0, 0, 1, 1));
        juml_assert_near(probabilities(self, gnb, COLUMN(s))[0], 1 / (1 + exp(-2)), 1e-12);
    }
}

JUML_TEST_ALL_F(scope, rows_without_a_label_are_left_out)
{
    juml_dataset *x = COLUMN(0, 2, NAN, 10, 12);
    juml_estimator *gnb = fitted(ESTIMATOR("gnb"), x, TEXT("soil", "soil", "", "crop", "crop"));
    assert_int_equal(juml_estimator_rows(gnb), 4);
    assert_all(state_of(gnb, "theta"), 11, 1);
    assert_all(predicted(self, gnb, COLUMN(1, 11)), 1, 0);
    assert_string_equal(juml_dataset_word(latest(self), 1), "soil");
}

JUML_TEST_ALL_F(scope, what_cannot_be_decided_is_refused)
{
    juml_dataset *x = COLUMN(0, 0, 1, 3);
    juml_dataset *y = COLUMN(0, 0, 1, 1);
    juml_assert_fails(juml_fit(ESTIMATOR("gnb"), x, NULL), JUML_ERROR_ARGUMENT, "needs labels");
    juml_assert_fails(juml_fit(ESTIMATOR("gnb"), x, COLUMN(0, 1)), JUML_ERROR_DATA, "row for row");
    juml_assert_fails(juml_fit(ESTIMATOR("gnb", "var_smoothing", "0"), x, y), JUML_ERROR_DATA,
                      "raise var_smoothing");
    juml_assert_fails(juml_fit(ESTIMATOR("gnb", "priors", "0.5,0.6"), x, y), JUML_ERROR_ARGUMENT,
                      "add up to 1.1");
    juml_assert_fails(juml_fit(ESTIMATOR("gnb", "priors", "1"), x, y), JUML_ERROR_DATA,
                      "there are 2 classes");
    juml_estimator *gnb = fitted(ESTIMATOR("gnb"), x, y);
    juml_dataset *far = COLUMN(1, 1e300);
    juml_assert_fails(juml_predict(gnb, far, place(self)), JUML_ERROR_DATA, "row 1 of");
    juml_assert_fails(juml_predict_proba(gnb, far, place(self)), JUML_ERROR_DATA, "row 1 of");
}
