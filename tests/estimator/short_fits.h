/* Settings that keep the conformance suite quick. */
#ifndef JUML_TESTS_ESTIMATOR_SHORT_FITS_H
#define JUML_TESTS_ESTIMATOR_SHORT_FITS_H

#include <string.h>

/* An algorithm without an entry runs with its defaults. */
static inline const char *const *short_fit(const char *algorithm)
{
    static const char *const fits[][16] = {
        {"kmeans", "n_clusters", "4", "max_iter", "4"},
        {"dbscan", "eps", "0.47", "min_samples", "4", "min_cluster_size", "4"},
        {"mlp", "hidden_layer_sizes", "4", "max_iter", "2", "batch_size", "5000", "shards", "3",
         "early_stopping", "true"},
        {"mlp_regressor", "hidden_layer_sizes", "3", "max_iter", "1", "batch_size", "5000", "shards", "2",
         "sync", "2"},
        {"tree", "max_depth", "4", "max_bins", "300", "class_weight", "balanced"},
        {"forest", "n_estimators", "2", "max_depth", "4", "max_bins", "32", "oob_score", "true"},
        {"tree_regressor", "max_leaf_nodes", "5", "max_bins", "32"},
        {"forest_regressor", "n_estimators", "1", "max_depth", "3", "max_bins", "32"},
    };
    for (size_t i = 0; i < sizeof fits / sizeof *fits; i++)
        if (strcmp(fits[i][0], algorithm) == 0)
            return fits[i] + 1;
    return NULL;
}

#endif
