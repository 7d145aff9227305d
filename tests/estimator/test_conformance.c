/* Every registered algorithm passes the conformance suite. */
#include "short_fits.h"

#include "context/context.h"
#include "testing/conformance.h"

#include <juml/test.h>

#include <string.h>

JUML_TEST_ALL(every_algorithm_gives_the_same_answers)
{
    assert_non_null(juml_algorithm_at(0));
    for (int i = 0; juml_algorithm_at(i); i++) {
        const char *name = juml_algorithm_name(juml_algorithm_at(i));
        context->tile_rows =
            strstr(name, "forest") ? 4096 : JUML_TILE_ROWS; /* so that its nodes span the ranks */
        juml_conformance_answers(context, name, short_fit(name));
    }
}

static int64_t count_in(const juml_estimator *estimator, const char *state)
{
    return *(const int64_t *)juml_estimator_state(estimator, state)->values;
}

/* All noise, or one cluster, would be the same on any ranks whatever the code did. */
JUML_TEST(dbscan_meets_several_clusters_borders_and_noise_in_the_suite)
{
    const int64_t sizes[] = {JUML_ROWS_FOR_ANSWERS, JUML_ROWS_FOR_FAULTS};
    for (int i = 0; i < 2; i++) {
        juml_subject subject = juml_subject_make("dbscan", short_fit("dbscan"), JUML_FLOAT32, sizes[i]);
        juml_inputs inputs = {0};
        juml_estimator *dbscan = NULL;
        juml_assert_ok(juml_subject_wrap_equally(&subject, context, &inputs));
        juml_assert_ok(juml_subject_create(&subject, context, &dbscan));
        juml_assert_ok(juml_fit(dbscan, inputs.samples, NULL));
        assert_in_range(count_in(dbscan, "n_clusters"), 2, sizes[i]);
        assert_in_range(count_in(dbscan, "n_noise"), 1, sizes[i] - count_in(dbscan, "n_core") - 1);
        juml_estimator_destroy(dbscan);
        juml_inputs_destroy(&inputs);
        juml_subject_free(&subject);
    }
}

JUML_TEST_ALL(so_does_a_scaled_model_with_several_starts_on_small_tiles)
{
    context->tile_rows = 1024;
    juml_conformance_answers(context, "kmeans",
                             (const char *const[]){"n_clusters", "3", "max_iter", "2", "n_init", "2", "init",
                                                   "random", "scale", "standard", NULL});
}

JUML_TEST(so_does_a_model_that_scales_and_projects_its_rows_and_its_start)
{
    juml_conformance_answers(context, "kmeans",
                             (const char *const[]){"n_clusters", "2", "max_iter", "2", "init",
                                                   "1,2,3,4,5;4,3,2,1,0", "scale", "minmax", "pca", "3",
                                                   NULL});
}
