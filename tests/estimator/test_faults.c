/* Every registered algorithm survives each failure that the conformance suite can cause. */
#include "short_fits.h"

#include "testing/conformance.h"

JUML_TEST(every_algorithm_fails_alike_on_all_ranks)
{
    assert_non_null(juml_algorithm_at(0));
    for (int i = 0; juml_algorithm_at(i); i++) {
        const char *name = juml_algorithm_name(juml_algorithm_at(i));
        juml_conformance_faults(context, name, short_fit(name));
    }
}

/* A device adds its own allocations to the same paths, so one algorithm stands for each family of kernels. */
JUML_TEST_ALL(so_do_they_on_a_device)
{
    if (juml_context_backend(context) == JUML_BACKEND_CPU) {
        juml_conformance_faults(context, "kmeans",
                                (const char *const[]){"n_clusters", "3", "max_iter", "2", "n_init", "2",
                                                      "init", "random", "scale", "standard", "pca", "2",
                                                      NULL});
        return;
    }
    for (const char *const *name = (const char *const[]){"kmeans", "dbscan", "mlp", NULL}; *name; name++)
        juml_conformance_faults(context, *name, short_fit(*name));
}
