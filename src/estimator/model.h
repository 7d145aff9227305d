/* A model is everything that a fit leaves: all that is saved, and all that prediction needs. */
#ifndef JUML_ESTIMATOR_MODEL_H
#define JUML_ESTIMATOR_MODEL_H

#include "blocks/classes/classes.h"
#include "estimator/algorithm.h"
#include "estimator/settings.h"
#include "estimator/stages.h"

#include <string.h>

typedef struct juml_fitted_dataset {
    const juml_dataset_entry *entry;
    juml_dataset *dataset; /* once sealed, resident and no view */
    uint64_t hash;         /* of a saved one, once sealed */
} juml_fitted_dataset;

struct juml_model {
    const juml_algorithm *algorithm;
    juml_settings settings;
    int64_t rows, features;          /* those that the algorithm sees, after the stages */
    juml_names feature_names;        /* empty, or one for each column before the stages */
    juml_classes *classes;           /* of a classifier */
    juml_model *stages[JUML_STAGES]; /* NULL unless asked for; they have no feature names or stages */
    juml_state *states;              /* in the order of the algorithm's table */
    int state_count;
    juml_fitted_dataset *datasets; /* likewise */
    int dataset_count;
};

/* A model is made in five steps, by a fit and by a load alike:
 *
 * 1. create it, with default settings; the caller destroys it, also after a failure;
 * 2. fill in the settings, rows, features, feature names and classes, and the stages that it asks for;
 * 3. shape the states, and allocate them as zeros;
 * 4. fill in the states, and give it its datasets;
 * 5. seal the datasets, which is COLLECTIVE. */
juml_status juml_model_create(const juml_algorithm *algorithm, juml_model **model);
juml_status juml_model_shape_states(juml_model *model);
juml_status juml_model_allocate_states(juml_model *model);
juml_status juml_model_seal_datasets(juml_model *model);
void juml_model_destroy(juml_model *model);

/* NULL for an unknown name. */
const juml_state *juml_model_find_state(const juml_model *model, const char *name);

/* Copies a stage, which has no classes or datasets. The caller destroys the copy, also after a failure. */
juml_status juml_model_copy_stage(const juml_model *stage, juml_model **copy);

/* Covers the algorithm's name, the settings that differ from their defaults, the rows, features and classes,
 * the states, the saved datasets and the stages. So a parameter added in a later release leaves the digests
 * of saved models as they are. */
uint64_t juml_model_digest(const juml_model *model);

typedef struct juml_checkpoints {
    char *path; /* NULL if there are to be none */
    double interval;
    const struct juml_checkpoint_format *format;
} juml_checkpoints;

struct juml_estimator {
    juml_context *context;
    juml_settings settings; /* for the next fit */
    juml_model *model;      /* NULL until fitted */
    juml_checkpoints checkpoints;
    const juml_classes *classes; /* borrowed: those that a fit is to have, whichever its rows lack; or NULL */
};

/* COLLECTIVE. Ends a public call that makes an estimator from a model: agrees on `status`, and then hands out
 * an estimator that owns the model and has its settings, or destroys the model. */
juml_status juml_model_deliver(juml_context *context, juml_status status, juml_model *model,
                               juml_estimator **estimator);

/* Fails unless there is a model. */
juml_status juml_estimator_require_model(const juml_estimator *estimator);

/* COLLECTIVE. Reads the samples of an algorithm that cannot stream, or refuses them. */
juml_status juml_algorithm_hold(const juml_algorithm *algorithm, juml_dataset *samples);

/* Fails unless the samples have the features of the model. */
juml_status juml_estimator_check_features(const juml_estimator *estimator, const juml_dataset *samples);

/* COLLECTIVE. Checks that samples suit the model, and makes them what its algorithm takes: staged and ready.
 * The caller destroys `input`, also after a failure. */
juml_status juml_estimator_admit(const juml_estimator *estimator, juml_dataset *samples,
                                 juml_dataset **input);

/* COLLECTIVE. juml_predict() for samples that were admitted. The caller destroys `labels` likewise. */
juml_status juml_model_predict(const juml_model *model, juml_dataset *input, juml_dataset **labels);

#endif
