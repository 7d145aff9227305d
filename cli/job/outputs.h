/* What a command writes, and what it must never write over. */
#ifndef JUML_CLI_OUTPUTS_H
#define JUML_CLI_OUTPUTS_H

#include "job/job.h"

/* COLLECTIVE. Takes the outputs from the flags, once the inputs are listed, and fails if one could not or
 * should not be written. `result_name` is the default name of --output in an HDF5 file. */
juml_status outputs_check(job *self, const char *result_name);

/* COLLECTIVE. The same for --traffic-out, before the command begins. */
juml_status outputs_check_traffic(job *self);

/* COLLECTIVE. Once the samples are open, fails if the format of an output cannot hold a result for each. */
juml_status outputs_check_shapes(const job *self);

/* Fails if an output would replace what is read from `source`. */
juml_status outputs_spare(const job *self, const address *source);

/* COLLECTIVE. Writes the datasets that were put in the outputs, and the model. */
juml_status outputs_write(job *self);
juml_status outputs_write_traffic(job *self);

#endif
