/* Parameters, the registry, scalers in models, and scores. */
#include "../scope.h"

JUML_TEST_F(scope, parameters_have_one_spelling_and_are_checked)
{
    juml_estimator *kmeans = ESTIMATOR("kmeans", "tol", "1e-4", "init", " 1.50, 2;3,4e0");
    assert_string_equal(juml_estimator_get(kmeans, "tol"), "0.0001");
    assert_string_equal(juml_estimator_get(kmeans, "init"), "1.5,2;3,4");
    juml_assert_ok(juml_estimator_set_real(kmeans, "n_clusters", 3));
    const char *const refused[][3] = {{"n_clusters", "0", "from 1 to"},
                                      {"n_clusters", "2.5", "whole number"},
                                      {"tol", "nan", "from 0 up"},
                                      {"init", "1,2;3", "equally long"},
                                      {"init", "kmeans++", "mean 'k-means++'"},
                                      {"metric", "manhatan", "mean 'manhattan'"},
                                      {"n_cluster", "2", "mean 'n_clusters'"},
                                      {"init", "", "rows of numbers"}};
    for (int i = 0; i < JUML_LENGTH(refused); i++)
        juml_assert_fails(juml_estimator_set(kmeans, refused[i][0], refused[i][1]), JUML_ERROR_ARGUMENT,
                          refused[i][2]);
    if (juml_context_ranks(context) > 1)
        juml_assert_fails(juml_estimator_set_int(kmeans, "n_clusters", 1 + juml_context_rank(context)),
                          JUML_ERROR_ARGUMENT, "disagree about n_clusters");
    assert_string_equal(juml_estimator_get(kmeans, "n_clusters"), "3");

    juml_estimator *gnb = ESTIMATOR("gnb");
    juml_assert_ok(juml_estimator_set_data(gnb, "priors", COLUMN(0.25, 0.75)));
    assert_string_equal(juml_estimator_get(gnb, "priors"), "0.25,0.75");
}

JUML_TEST_F(scope, a_model_keeps_the_parameters_that_it_was_fitted_with)
{
    juml_dataset *x = COLUMN(0, 1, 10);
    juml_estimator *kmeans = ESTIMATOR("kmeans", "n_clusters", "2", "init", "0;10");
    juml_assert_fails(juml_predict(kmeans, x, place(self)), JUML_ERROR_ARGUMENT, "not been fitted");
    const uint64_t digest = juml_estimator_digest(fitted(kmeans, x, NULL));
    juml_assert_ok(juml_estimator_set_int(kmeans, "n_clusters", 1000));
    assert_int_equal(juml_estimator_digest(kmeans), digest);
    assert_all(predicted(self, kmeans, x), 0, 0, 1);
    juml_assert_fails(juml_predict_proba(kmeans, x, place(self)), JUML_ERROR_ARGUMENT,
                      "cannot give probabilities");
    juml_dataset *wide = MATRIX(2, 0, 1);
    juml_assert_fails(juml_predict(kmeans, wide, place(self)), JUML_ERROR_DATA, "the model has 1 features");
}

JUML_TEST_ALL_F(scope, a_scaler_in_the_model_replays_on_new_data_and_on_given_starts)
{
    juml_dataset *x = MATRIX(2, 0, 0, 400, 0, 600, 1, 1000, 1);
    juml_estimator *kmeans =
        fitted(ESTIMATOR("kmeans", "n_clusters", "2", "init", "1000,1;0,0", "scale", "minmax"), x, NULL);
    assert_all_near(state_of(kmeans, "cluster_centers"), 1e-15, 0.8, 1, 0.2, 0);
    assert_all(juml_estimator_stage_state_at(kmeans, "scale", 1)->values, 1000, 1);
    assert_null(juml_estimator_stage_state_at(kmeans, "scale", 2));
    assert_all(predicted(self, kmeans, MATRIX(2, 900, 0, 100, 1)), 1, 0);
}

JUML_TEST_ALL_F(scope, scalers_leave_constant_features_finite)
{
    juml_dataset *x = MATRIX(2, 1, 7, 5, 7);
    juml_estimator *scalers[] = {ESTIMATOR("standard_scaler"),
                                 ESTIMATOR("standard_scaler", "with_mean", "false"),
                                 ESTIMATOR("minmax_scaler")};
    const double expected[][4] = {{-1, 0, 1, 0}, {0.5, 7, 2.5, 7}, {0, 0, 1, 0}};
    for (int i = 0; i < JUML_LENGTH(scalers); i++) {
        juml_assert_ok(juml_transform(fitted(scalers[i], x, NULL), x, place(self)));
        assert_memory_equal(values_of(self, latest(self)), expected[i], sizeof expected[i]);
    }
}

JUML_TEST_ALL_F(scope, rows_without_weight_do_not_stretch_a_scaler)
{
    juml_dataset *x = COLUMN(1, 1e6, 5);
    juml_dataset *weights = COLUMN(2, 0, 1);
    juml_assert_ok(juml_dataset_weigh(x, weights, place(self)));
    assert_all(state_of(fitted(ESTIMATOR("minmax_scaler"), latest(self), NULL), "data_max"), 5);
}

/* A whole algorithm from outside: it predicts the commonest class. */

static juml_status count_classes(void *sums, const juml_batch *batch)
{
    for (int64_t i = 0; i < batch->rows; i++)
        juml_sums_add(sums, batch->thread, batch->groups[i], batch->weights ? batch->weights[i] : 1);
    return JUML_OK;
}

static juml_status majority_fit(juml_fitting *fit)
{
    juml_sums *sums = NULL;
    JUML_TRY(juml_sums_create(fit->context, juml_model_classes(fit->model), &sums));
    juml_status status = juml_dataset_walk(fit->samples, fit->classes, count_classes, sums);
    if (status == JUML_OK)
        status = juml_sums_allreduce(sums, juml_model_state(fit->model, 0));
    juml_sums_destroy(sums);
    return status;
}

static juml_status write_class(void *number, const juml_batch *batch)
{
    for (int64_t i = 0; i < batch->rows; i++)
        ((int32_t *)batch->results)[i] = *(int32_t *)number;
    return JUML_OK;
}

static juml_status majority_predict(const juml_model *model, juml_dataset *samples, juml_dataset **numbers)
{
    const double *counts = juml_model_state(model, 0);
    int32_t best = 0;
    for (int32_t k = 1; k < juml_model_classes(model); k++)
        best = counts[k] > counts[best] ? k : best;
    return juml_dataset_map(samples, JUML_INT32, 1, write_class, &best, numbers);
}

static const juml_algorithm majority = {
    .version = JUML_EXTENSION_VERSION,
    .name = "majority",
    .summary = "The commonest class",
    .kind = JUML_CLASSIFIER,
    .states = (const juml_state_entry[]){{"class_count", JUML_FLOAT64, {"classes"}}, {0}},
    .begin = majority_fit,
    .predict = majority_predict,
};

JUML_TEST_F(scope, a_registered_algorithm_works_like_a_built_in_one)
{
    juml_assert_ok(juml_algorithm_register(&majority));
    juml_dataset *x = COLUMN(1, 2, 3);
    assert_all(predicted(self, fitted(ESTIMATOR("majority", "scale", "standard"), x, COLUMN(4, 9, 9)), x), 9,
               9, 9);
    juml_test_conformance(context, "majority", NULL);

    juml_algorithm broken = majority;
    juml_assert_fails(juml_algorithm_register(&broken), JUML_ERROR_ARGUMENT, "another has that name");
    broken.name = "broken";
    broken.states = (const juml_state_entry[]){{"weights", JUML_FLOAT64, {"layers"}}, {0}};
    juml_assert_fails(juml_algorithm_register(&broken), JUML_ERROR_ARGUMENT, "wrong type or axis");
}

JUML_TEST_F(scope, an_algorithm_keeps_the_names_that_a_stage_would_take)
{
    static const juml_parameter parameters[] = {{"scale", JUML_PARAMETER_REAL, NULL, "1", 0, 9, "Its own"},
                                                {0}};
    static const juml_state_entry states[] = {{"pca", JUML_FLOAT64, {"classes"}}, {0}};
    static juml_algorithm older;
    older = majority;
    older.name = "older";
    older.parameters = parameters;
    older.states = states;
    juml_assert_ok(juml_algorithm_register(&older));
    assert_null(juml_algorithm_parameter(&older, 1));

    juml_dataset *x = COLUMN(1, 2, 3);
    const char *path = juml_test_path("older.h5");
    juml_assert_ok(juml_estimator_save(fitted(ESTIMATOR("older", "scale", "2.5"), x, COLUMN(4, 9, 9)), path));
    juml_estimator *loaded = NULL;
    juml_assert_ok(juml_estimator_load(context, path, &loaded));
    assert_string_equal(juml_estimator_get(loaded, "scale"), "2.5");
    assert_null(juml_estimator_stage_state_at(loaded, "scale", 0));
    assert_all(state_of(loaded, "pca"), 1, 2);
    assert_all(predicted(self, loaded, x), 9, 9, 9);
    juml_estimator_destroy(loaded);
}
