/* How well predicted labels agree with true ones, and what clusters hold. */
#ifndef JUML_METRICS_H
#define JUML_METRICS_H

#include <juml/estimator.h>

typedef struct juml_confusion juml_confusion;

/* COLLECTIVE. Tallies the rows that neither dataset leaves out, by the weights of `truth` if it has any. The
 * classes are those of either, in order. */
JUML_API juml_status juml_confusion_create(juml_dataset *truth, juml_dataset *predicted,
                                           juml_confusion **confusion);
JUML_API void juml_confusion_destroy(juml_confusion *confusion);

JUML_API int64_t juml_confusion_rows(const juml_confusion *confusion);
JUML_API int64_t juml_confusion_classes(const juml_confusion *confusion);
JUML_API const char *juml_confusion_class_name(const juml_confusion *confusion, int64_t index);
JUML_API double juml_confusion_at(const juml_confusion *confusion, int64_t truth, int64_t predicted);
JUML_API double juml_confusion_accuracy(const juml_confusion *confusion);

/* Cohen's kappa; NaN where there is only one class. */
JUML_API double juml_confusion_kappa(const juml_confusion *confusion);

/* The library owns it, and may add fields at the end. */
typedef struct juml_class_scores {
    double precision, recall, f1; /* 0 where they would be 0 / 0 */
    double support;               /* the weight of the class's rows */
} juml_class_scores;

/* It lasts as long as the confusion; NULL past the end. */
JUML_API const juml_class_scores *juml_confusion_class(const juml_confusion *confusion, int64_t index);

/* COLLECTIVE, O(n). The root of the mean squared error, and R2, by the weights of `truth` if it has any. Each
 * is the mean over the columns. A constant column has an R2 of 1 if it is met exactly, and else 0; one row
 * has none. `rows` may be NULL. */
JUML_API juml_status juml_regression_scores(juml_dataset *truth, juml_dataset *predicted, double *rmse,
                                            double *r2, int64_t *rows);

/* COLLECTIVE, O(n). The adjusted Rand index of two columns of numbers or text. Noise counts as one more
 * cluster, and weights are ignored. */
JUML_API juml_status juml_adjusted_rand(juml_dataset *truth, juml_dataset *predicted, double *index);

/* COLLECTIVE, O(n + size^2 d). The mean Euclidean silhouette among `size` rows drawn at random, or all if
 * there are no more. Noise and weights are as above. NaN unless those rows have at least two clusters, and
 * fewer than one each. */
JUML_API juml_status juml_silhouette(juml_dataset *samples, juml_dataset *labels, int64_t size, uint64_t seed,
                                     double *silhouette);

/* COLLECTIVE. Applies a model and gives one of these, by the weights of the samples if they have any:
 *
 *     a classifier   accuracy, balanced_accuracy, kappa, f1_macro
 *     a regressor    r2, rmse
 *     a clusterer    adjusted_rand, silhouette, inertia
 *
 * The last two need no labels, and are taken after the model's scaler and PCA. */
JUML_API juml_status juml_measure(const juml_estimator *estimator, juml_dataset *samples,
                                  juml_dataset *labels, const char *metric, double *value);

/* COLLECTIVE, O(n d). Makes a JUML_FLOAT64 dataset with a row for each cluster, in the order of the labels,
 * spread over the ranks. For samples with columns x and y, or x0 and x1 if they have no names, it has
 *
 *     label, count, centroid_x, centroid_y, min_x, min_y, max_x, max_y
 *
 * `labels` is one column of whole numbers. A row is in no cluster if its label is negative or either dataset
 * leaves it out. A centroid is the exact mean within one unit in the last place. Weights are ignored. */
JUML_API juml_status juml_describe_clusters(juml_dataset *samples, juml_dataset *labels,
                                            juml_dataset **clusters);

#endif
