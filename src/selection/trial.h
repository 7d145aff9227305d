/* One fit to all folds but one. All functions are COLLECTIVE but those that free. */
#ifndef JUML_SELECTION_TRIAL_H
#define JUML_SELECTION_TRIAL_H

#include "data/dataset.h"
#include "estimator/model.h"

/* Paired and screened. Without folds, the one fold trains and tests on all rows. */
typedef struct juml_folded {
    juml_dataset *samples, *labels, *folds;
    int64_t count;
    juml_classes *classes; /* of all folds, so that each fit has them all */
} juml_folded;

/* The caller closes it, also after a failure. */
juml_status juml_folded_open(juml_kind kind, juml_dataset *samples, juml_dataset *labels, juml_dataset *folds,
                             juml_folded *data);
void juml_folded_close(juml_folded *data);

typedef struct juml_trial {
    juml_estimator *estimator; /* fitted */
    juml_dataset *train, *test;
} juml_trial;

/* It says nothing to the warning handler. The caller ends it, also after a failure. */
juml_status juml_trial_fit(const juml_folded *data, const juml_settings *settings, int64_t fold,
                           juml_trial *trial);
void juml_trial_end(juml_trial *trial);

#endif
