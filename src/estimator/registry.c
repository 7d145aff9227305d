/* The algorithms that this process knows. */
#include "estimator/algorithm.h"

#include "base/integers.h"

#include <string.h>

enum { MAX_ADDED = 256 };

extern const juml_algorithm juml_kmeans, juml_dbscan, juml_gnb, juml_mlp, juml_mlp_regressor,
    juml_tree_classifier, juml_tree_regressor, juml_forest_classifier, juml_forest_regressor,
    juml_standard_scaler, juml_minmax_scaler, juml_pca;

static const juml_algorithm *const built_in[] = {&juml_kmeans,
                                                 &juml_dbscan,
                                                 &juml_gnb,
                                                 &juml_mlp,
                                                 &juml_tree_classifier,
                                                 &juml_forest_classifier,
                                                 &juml_mlp_regressor,
                                                 &juml_tree_regressor,
                                                 &juml_forest_regressor,
                                                 &juml_standard_scaler,
                                                 &juml_minmax_scaler,
                                                 &juml_pca};

static const juml_algorithm *added[MAX_ADDED];
static int added_count;

const juml_algorithm *juml_algorithm_at(int index)
{
    if (index < 0 || index >= JUML_LENGTH(built_in) + added_count)
        return NULL;
    return index < JUML_LENGTH(built_in) ? built_in[index] : added[index - JUML_LENGTH(built_in)];
}

const juml_algorithm *juml_algorithm_find(const char *name)
{
    for (int i = 0; name && juml_algorithm_at(i); i++)
        if (strcmp(juml_algorithm_at(i)->name, name) == 0)
            return juml_algorithm_at(i);
    return NULL;
}

juml_status juml_algorithm_register(const juml_algorithm *algorithm)
{
    JUML_TRY(juml_algorithm_check(algorithm));
    const juml_algorithm *known = juml_algorithm_find(algorithm->name);
    if (known == algorithm)
        return JUML_OK;
    if (known || added_count == MAX_ADDED)
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot add the algorithm %s: %s", algorithm->name,
                         known ? "another has that name" : "there are too many");
    added[added_count++] = algorithm;
    return JUML_OK;
}
