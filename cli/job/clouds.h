/* Samples that are LAS and LAZ files are opened as one cloud, so that the ranks read different tiles at once
 * and a result can be written into a copy of them. */
#ifndef JUML_CLI_CLOUDS_H
#define JUML_CLI_CLOUDS_H

#include "job/job.h"

/* COLLECTIVE. Opens the job's cloud if the first `count` parts of the samples are tiles or folders of them.
 */
juml_status clouds_open(job *self, int count);

/* Whether a list is the same attributes of each of the cloud's paths. */
bool clouds_hold(const job *self, const input *list);

/* Whether an output at `path` is meant as a copy of the cloud. */
bool clouds_take(const job *self, const char *path);

/* Whether `path` is a tile that lies in `folder`. */
bool is_tile_of(const char *folder, const char *path);

#endif
