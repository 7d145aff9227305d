/* The metrics that juml_measure() knows. */
#ifndef JUML_SELECTION_SCORE_H
#define JUML_SELECTION_SCORE_H

#include <juml/metrics.h>

typedef struct juml_yardstick {
    const char *name;
    juml_kind kind;
    bool needs_labels, less_is_better;
} juml_yardstick;

/* Fails with the names that suit the algorithm. */
juml_status juml_find_yardstick(const juml_algorithm *algorithm, const char *name,
                                const juml_yardstick **found);

#endif
