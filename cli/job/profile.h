/* --profile and --traffic-out, which any command takes. */
#ifndef JUML_CLI_PROFILE_H
#define JUML_CLI_PROFILE_H

#include "job/job.h"

/* COLLECTIVE, before and after the command. */
juml_status profile_begin(job *self);
juml_status profile_end(job *self);

/* Prints the report's "profile"; nothing for NULL. */
void profile_print(const json_t *profile);

#endif
