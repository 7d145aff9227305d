/* What follows from an algorithm's descriptor. */
#ifndef JUML_ESTIMATOR_ALGORITHM_H
#define JUML_ESTIMATOR_ALGORITHM_H

#include <juml/extension.h>

#include <string.h>

static inline bool juml_is_resizable(const juml_state_entry *state)
{
    return state->axes[0] && strcmp(state->axes[0], "any") == 0;
}

static inline bool juml_is_supervised(const juml_algorithm *algorithm)
{
    return algorithm->kind == JUML_CLASSIFIER || algorithm->kind == JUML_REGRESSOR;
}

bool juml_algorithm_resumes(const juml_algorithm *algorithm);

/* Refuses a descriptor that is incomplete, or whose tables do not hold together. */
juml_status juml_algorithm_check(const juml_algorithm *algorithm);

#endif
