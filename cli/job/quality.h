/* How good predictions are. */
#ifndef JUML_CLI_QUALITY_H
#define JUML_CLI_QUALITY_H

#include "job/job.h"

/* COLLECTIVE. Compares them with the labels, and adds to `scores` a classifier's confusion matrix and what
 * follows from it, or a regressor's errors. */
juml_status quality_compare(job *self, juml_dataset *predicted, json_t *scores, int64_t *rows);

#endif
