/* juml tune, and the profile that other commands follow. */
#ifndef JUML_CLI_TUNE_H
#define JUML_CLI_TUNE_H

#include "job/job.h"

#include <stdio.h>

/* Sets the environment, before MPI starts. */
void tune_prepare(int count, char *const *words);

/* COLLECTIVE. Loads the profile of --tuning or JUML_TUNING. */
juml_status tune_load(job *self);

/* From a report: the gains as rows under a heading, the summary, and the page. */
json_t *tune_gains_table(const json_t *report);
void tune_summarise(json_t *report);
void tune_write_page(FILE *out, const json_t *report, const json_t *profile);

/* Such as "64 KiB", and "ring, 128 KiB". */
json_t *json_bytes(double bytes);
json_t *json_variant(const json_t *rule);

#endif
