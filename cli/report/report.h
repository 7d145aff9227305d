/* What a command found, as one JSON object. --json prints it, and the readable summary is made from it.
 *
 * Only the rank that prints has a report; on the others, additions are dropped. A lack of memory while it is
 * built is remembered, and is report_print()'s failure. */
#ifndef JUML_CLI_REPORT_H
#define JUML_CLI_REPORT_H

#include "job/job.h"
#include "report/values.h"

/* These take over `value`. The second adds to a list. */
void report_set(job *self, const char *key, json_t *value);
void report_append(job *self, const char *key, json_t *value);

/* The samples' shape, and how many of their rows were used. */
void report_samples(job *self, int64_t used_rows);

/* COLLECTIVE. The rows of each class that the samples leave out, if they leave out any. */
juml_status report_losses(job *self);

/* The estimator's name, classes and digest, and under "model" its scalar states. Also its curves and feature
 * importances, if it has any. */
void report_model(job *self);

/* Every parameter, as text. */
void report_parameters(job *self);

/* The names of the model's features, if they have any. */
void report_feature_names(job *self);

/* Adds where the job ran and for how long, and prints as the flags ask. */
juml_status report_print(job *self);

/* Prints what --json says of a fit that stopped at a checkpoint. */
void report_stop(job *self);

#endif
