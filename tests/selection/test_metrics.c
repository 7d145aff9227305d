#include "../scope.h"

JUML_TEST_F(scope, a_confusion_matrix_has_the_classes_of_both_sides)
{
    juml_dataset *truth = TEXT("crop", "crop", "soil", "soil", "water", "");
    juml_dataset *guess = TEXT("crop", "soil", "soil", "soil", "urban", "ice");
    juml_confusion *confusion = NULL;
    juml_assert_ok(juml_confusion_create(truth, guess, &confusion));
    assert_int_equal(juml_confusion_rows(confusion), 5);
    assert_int_equal(juml_confusion_classes(confusion), 4);
    assert_string_equal(juml_confusion_class_name(confusion, 2), "urban");
    assert_all(LIST(juml_confusion_at(confusion, 0, 1), juml_confusion_at(confusion, 1, 0),
                    juml_confusion_at(confusion, 3, 2)),
               1, 0, 1);
    assert_all_near(LIST(juml_confusion_accuracy(confusion), juml_confusion_kappa(confusion)), 1e-15, 0.6,
                    7.0 / 17);
    const juml_class_scores *soil = juml_confusion_class(confusion, 1);
    assert_all_near(LIST(soil->precision, soil->recall, soil->f1, soil->support), 1e-15, 2.0 / 3, 1, 0.8, 2);
    assert_null(juml_confusion_class(confusion, 4));
    juml_confusion_destroy(confusion);
    juml_assert_fails(juml_confusion_create(truth, COLUMN(1, 1, 2, 2, 3, 3), &confusion), JUML_ERROR_DATA,
                      "text cannot");
}

JUML_TEST_ALL_F(scope, accuracy_goes_by_the_weights_of_the_samples)
{
    juml_dataset *x = COLUMN(0, 1, 10, 11);
    juml_estimator *gnb = fitted(ESTIMATOR("gnb"), x, COLUMN_OF(JUML_UINT8, 3, 3, 4, 4));
    juml_dataset *truth = COLUMN(3, 4, 4, 99);
    double score = 0;
    juml_assert_ok(juml_score(gnb, x, truth, &score));
    assert_true(score == 0.5);
    juml_dataset *weights = COLUMN(5, 0.5, 2, 0.5);
    juml_assert_ok(juml_dataset_weigh(x, weights, place(self)));
    juml_assert_ok(juml_score(gnb, latest(self), truth, &score));
    assert_true(score == 0.875);
}

static void count_warning(void *count, const char *message)
{
    (void)message;
    ++*(int *)count;
}

static juml_dataset *with_names(scope *self, const double *values, const char *const *names)
{
    juml_assert_ok(juml_dataset_wrap_named(self->context, values, JUML_FLOAT64,
                                           juml_context_rank(self->context) == 0 ? 4 : 0, 2, "the rows",
                                           names, place(self)));
    return latest(self);
}

JUML_TEST_F(scope, a_silhouette_prepares_its_samples_once)
{
    const double values[] = {0, 0, 1, 0, 0, 50, 1, 50};
    juml_estimator *kmeans =
        fitted(ESTIMATOR("kmeans", "n_clusters", "2", "init", "0,0;0,50", "scale", "minmax"),
               with_names(self, values, WORDS("x", "y")), NULL);
    int warnings = 0;
    double silhouette = 0;
    juml_context_on_warning(context, count_warning, &warnings);
    juml_assert_ok(
        juml_measure(kmeans, with_names(self, values, WORDS("u", "v")), NULL, "silhouette", &silhouette));
    juml_assert_near(silhouette, 1 - 2 / (1 + sqrt(2)), 1e-15); /* of a unit square's corners */
    assert_int_equal(warnings, 1);
}

JUML_TEST_F(scope, a_call_that_is_given_null_leaves_no_stale_handle)
{
    juml_confusion *confusion = (void *)self;
    juml_classes *classes = (void *)self;
    juml_sums *sums = (void *)self;
    juml_assignment *assignment = (void *)self;
    juml_assert_fails(juml_confusion_create(COLUMN(1, 2), NULL, &confusion), JUML_ERROR_ARGUMENT, "NULL");
    juml_assert_fails(juml_classes_find(NULL, &classes), JUML_ERROR_ARGUMENT, "NULL");
    juml_assert_fails(juml_sums_create(NULL, 1, &sums), JUML_ERROR_ARGUMENT, "NULL");
    juml_assert_fails(juml_assignment_create(NULL, 1, JUML_EUCLIDEAN, &assignment), JUML_ERROR_ARGUMENT,
                      "NULL");
    assert_true(!confusion && !classes && !sums && !assignment);
}
