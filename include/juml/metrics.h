/* How well predicted labels agree with true ones, and what clusters hold. */
#ifndef JUML_METRICS_H
#define JUML_METRICS_H

#include <juml/dataset.h>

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
