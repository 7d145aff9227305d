/* Decision trees that learn from all rows, by way of histograms of whole numbers. All functions skip the rows
 * that a dataset leaves out, and give the same bytes on any number of ranks and threads. Their arguments are
 * the same on all ranks. */
#ifndef JUML_TREES_H
#define JUML_TREES_H

#include <juml/blocks.h>

typedef enum juml_criterion { JUML_GINI = 0, JUML_ENTROPY = 1, JUML_SQUARED_ERROR = 2 } juml_criterion;

/* The feature of a leaf. */
#define JUML_LEAF (-1)

/* Trees, one after another. A row goes from a node to the next if its feature is at most the threshold, and
 * else to the node `right`. A leaf's `right` is its row of `values`. */
typedef struct juml_trees {
    size_t size; /* of this structure */
    int64_t count, nodes, leaves;
    int64_t outputs; /* the classes, or 1 */
    int64_t *roots, *feature, *right;
    double *threshold;
    double *values; /* [leaves][outputs]: the shares of the classes, or the mean */
} juml_trees;

/* Local. Refuses, with JUML_ERROR_DATA, trees in which a row could get lost. */
JUML_API juml_status juml_trees_check(const juml_trees *trees, int64_t features);

/* COLLECTIVE. The mean of the values of each row's leaves. */
JUML_API juml_status juml_trees_apply(juml_dataset *samples, const juml_trees *trees, juml_outcome wanted,
                                      juml_dataset **results);

/* The limits are those of scikit-learn. 0 sets none, and leaves max_bins to the size of the data. */
typedef struct juml_grove_plan {
    size_t size; /* of this structure */
    juml_criterion criterion;
    int64_t classes;             /* 0 for JUML_SQUARED_ERROR */
    const double *class_weights; /* may be NULL */
    int64_t max_depth, min_samples_split, min_samples_leaf, max_leaf_nodes, max_features, max_bins;
    double min_impurity_decrease;
    bool bootstraps; /* each tree takes each row a Poisson number of times, once on average */
    uint64_t seed;
} juml_grove_plan;

/* Where trees grow. It keeps a byte or two a value and about 20 a row; the samples may stream. */
typedef struct juml_grove juml_grove;

/* COLLECTIVE. `truths` are class numbers, or one column of values. */
JUML_API juml_status juml_grove_create(juml_dataset *samples, juml_dataset *truths,
                                       const juml_grove_plan *plan, juml_grove **grove);
JUML_API void juml_grove_destroy(juml_grove *grove);

/* COLLECTIVE. Grows as many of the trees with numbers from `first` up to `end` as keep all threads busy; they
 * last until the next call. Each adds its features' shares of its gain to `importances`. */
JUML_API juml_status juml_grove_grow(juml_grove *grove, int64_t first, int64_t end, const juml_trees **trees,
                                     double *importances);

/* COLLECTIVE. For all of a grove's trees from number 0: the accuracy or the R2 when each row is given only to
 * those that did not learn from it. NaN if there are none. */
JUML_API juml_status juml_grove_out_of_bag(juml_grove *grove, const juml_trees *trees, double *score);

#endif
