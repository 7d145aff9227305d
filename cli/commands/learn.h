/* The stages before and after the learning itself, which fit and search share. Both are COLLECTIVE. */
#ifndef JUML_CLI_LEARN_H
#define JUML_CLI_LEARN_H

#include "job/clusters.h"
#include "job/resume.h"

#define LEARNING_FLAGS                                                                             \
    FLAG_LABELS, FLAG_IGNORE_LABEL, FLAG_WEIGHTS, FLAG_MODEL, FLAG_OUTPUT, FLAG_CORE, FLAG_REPORT, \
        CLUSTER_FLAGS, RESUME_FLAGS

/* Gives the job's estimator its parameters and checkpoint, checks the outputs and opens the inputs. */
juml_status learn_prepare(job *self);

/* Applies the fitted model as far as the outputs need, reports on it, and writes them. */
juml_status learn_conclude(job *self);

#endif
