/* A test that is written once, and runs on every back end and on any number of ranks. */
#include <juml/test.h>

JUML_TEST_ALL(naive_bayes_tells_shrubs_from_trees)
{
    const double heights[] = {1, 2, 3, 18, 20, 22};
    const int32_t is_tree[] = {0, 0, 0, 1, 1, 1};
    juml_dataset *samples = juml_test_dataset(context, heights, JUML_FLOAT64, 6, 1);
    juml_dataset *labels = juml_test_dataset(context, is_tree, JUML_INT32, 6, 1);

    juml_estimator *gnb = NULL;
    juml_assert_ok(juml_estimator_create(context, "gnb", &gnb));
    juml_assert_ok(juml_fit(gnb, samples, labels));

    const double *means = juml_estimator_state(gnb, "theta")->values;
    juml_assert_near(means[0], 2, 1e-12);
    juml_assert_near(means[1], 20, 1e-12);

    double accuracy = 0;
    juml_assert_ok(juml_score(gnb, samples, labels, &accuracy));
    juml_assert_near(accuracy, 1, 0);

    juml_estimator_destroy(gnb);
    juml_dataset_destroy(labels);
    juml_dataset_destroy(samples);
}
