/* The transformers that a model may apply before its own algorithm, each asked for by a shared parameter. */
#ifndef JUML_ESTIMATOR_STAGES_H
#define JUML_ESTIMATOR_STAGES_H

#include <juml/extension.h>

/* In the order in which they apply. */
enum { JUML_STAGE_SCALE, JUML_STAGE_PCA, JUML_STAGES };

typedef struct juml_stage_entry {
    juml_parameter parameter; /* follows an algorithm's own, if it offers the stage; the preset is off */
    const char *noun;         /* in messages, and its group in the model's file */
    const char *algorithm;    /* its name, or what follows the parameter's word in that */
    const char *sets;         /* the algorithm's parameter that takes the value; NULL if the word names it */
    const char *outputs;      /* the state with a row for each column that it makes; NULL if they stay */
} juml_stage_entry;

extern const juml_stage_entry juml_stages[JUML_STAGES];

/* NULL if the model's settings do not ask for the stage. */
const juml_algorithm *juml_stage_algorithm(const juml_model *model, int stage);

/* The columns that the model is given, and those that its present stages make of them. Without stages both
 * are its `features`. */
int64_t juml_model_inputs(const juml_model *model);
int64_t juml_stages_outputs(const juml_model *model);

/* Whether the settings ask for a stage that makes other columns. */
bool juml_stages_reshape(const juml_model *model);

/* Fails unless the settings ask for the stages of `previous`. */
juml_status juml_stages_require_same(const juml_model *model, const juml_model *previous);

/* The rest are COLLECTIVE, and replace `*rows`, which the caller destroys, also after a failure. */

/* Gives the model its stages, fitted to ready rows or else copied from `previous`, and applies them: to the
 * rows, which stay ready, to the parameters that are rows, and to the model's `features`. */
juml_status juml_stages_fit(juml_model *model, const juml_model *previous, juml_dataset **rows);

juml_status juml_stages_apply(const juml_model *model, juml_dataset **rows);
juml_status juml_stages_undo(const juml_model *model, juml_dataset **rows);

#endif
