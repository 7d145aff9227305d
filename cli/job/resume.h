/* Stopping a fit before its batch job ends, and going on in the next. */
#ifndef JUML_CLI_RESUME_H
#define JUML_CLI_RESUME_H

#include "job/job.h"

#define RESUME_FLAGS FLAG_CHECKPOINT, FLAG_CHECKPOINT_EVERY, FLAG_TIME_LIMIT

/* Starts the clock and, if the words ask for a checkpoint, listens for signals. It comes before MPI starts,
 * so that no signal is too early. */
void resume_listen(int count, char *const *words);

/* COLLECTIVE. Gives the estimator its checkpoint, if there is to be one. */
juml_status resume_prepare(job *self);

/* Notes the outputs beside the checkpoint, if there is one, before they are written. */
void resume_note_outputs(const job *self);

/* Whether an earlier run of this job wrote the output, and was ended before it had written all. */
bool resume_left(const job *self, const output *target);

/* What follows the fit has no checkpoint, so a stop there would gain nothing. */
void resume_stop_listening(const job *self);

/* Removes the checkpoint, once all is written. */
void resume_finish(const job *self);

#endif
