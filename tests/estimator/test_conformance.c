/* Every registered algorithm passes the conformance suite. */
#include "context/context.h"

#include <juml/test.h>

#include <string.h>

/* Short fits keep the sweep of faults quick. An algorithm without an entry runs with its defaults. */
static const char *const *short_fit(const char *algorithm)
{
    static const char *const kmeans[] = {"n_clusters", "4", "max_iter", "4", NULL};
    static const char *const dbscan[] = {"eps", "0.7", "min_samples", "3", "min_cluster_size", "4", NULL};
    return strcmp(algorithm, "kmeans") == 0 ? kmeans : strcmp(algorithm, "dbscan") == 0 ? dbscan : NULL;
}

JUML_TEST_ALL(every_algorithm_conforms)
{
    assert_non_null(juml_algorithm_at(0));
    for (int i = 0; juml_algorithm_at(i); i++) {
        const char *name = juml_algorithm_name(juml_algorithm_at(i));
        juml_test_conformance(context, name, short_fit(name));
    }
}

JUML_TEST_ALL(so_does_a_scaled_model_with_several_starts_on_small_tiles)
{
    context->tile_rows = 1024;
    juml_test_conformance(context, "kmeans",
                          (const char *const[]){"n_clusters", "3", "max_iter", "2", "n_init", "2", "init",
                                                "random", "scale", "standard", NULL});
}
