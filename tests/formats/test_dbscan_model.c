/* DBSCAN models that no fit could have made, saved with checksums that are right. */
#include "../scope.h"

#include "data/dataset.h"
#include "estimator/model.h"

/* Positions in DBSCAN's tables. */
enum { N_CLUSTERS, N_CORE };
enum { COMPONENTS, COMPONENT_LABELS, CORE_SAMPLE_INDICES };

/* Of two clusters with two core rows each. */
static juml_estimator *sound(scope *self)
{
    return fitted(ESTIMATOR("dbscan", "eps", "1", "min_samples", "2"), COLUMN(0, 1, 5, 6, 20), NULL);
}

static juml_status reload(scope *self, const juml_estimator *estimator)
{
    juml_estimator *loaded = NULL;
    juml_assert_ok(juml_estimator_save(estimator, juml_test_path("model.h5")));
    const juml_status status = juml_estimator_load(self->context, juml_test_path("model.h5"), &loaded);
    juml_estimator_destroy(loaded);
    return status;
}

static juml_status reload_with(scope *self, int index, juml_dataset *dataset)
{
    const juml_estimator *estimator = sound(self);
    juml_model_keep(estimator->model, index, juml_dataset_retain(dataset));
    juml_assert_ok(juml_model_seal_datasets(estimator->model));
    return reload(self, estimator);
}

JUML_TEST_F(scope, datasets_that_do_not_match_are_refused)
{
    juml_assert_ok(reload_with(self, COMPONENTS, COLUMN(1, 2, 3, 4)));
    juml_assert_fails(reload_with(self, COMPONENTS, COLUMN(1, 2, 3)), JUML_ERROR_FILE, "do not match");
    juml_assert_fails(reload_with(self, COMPONENTS, MATRIX(2, 1, 2, 3, 4, 5, 6, 7, 8)), JUML_ERROR_FILE,
                      "do not match");
    juml_assert_fails(reload_with(self, COMPONENT_LABELS, COLUMN(0, 0, 1, 1)), JUML_ERROR_FILE,
                      "do not match");
    juml_assert_fails(reload_with(self, CORE_SAMPLE_INDICES, COLUMN_OF(JUML_INT64, 0)), JUML_ERROR_FILE,
                      "do not match");
}

JUML_TEST_F(scope, labels_and_counts_out_of_range_are_refused)
{
    const double strays[] = {-1, 2, INT32_MAX};
    for (int i = 0; i < JUML_LENGTH(strays); i++)
        juml_assert_fails(reload_with(self, COMPONENT_LABELS, COLUMN_OF(JUML_INT32, 0, 0, 1, strays[i])),
                          JUML_ERROR_FILE, "damaged (the labels of its core rows");
    for (int state = N_CLUSTERS; state <= N_CORE; state++) {
        const juml_estimator *estimator = sound(self);
        ++*(int64_t *)juml_model_state(estimator->model, state);
        juml_assert_fails(reload(self, estimator), JUML_ERROR_FILE, "is damaged");
    }
}
