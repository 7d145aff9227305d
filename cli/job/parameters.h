/* Hands an estimator the parameters of the command line. */
#ifndef JUML_CLI_PARAMETERS_H
#define JUML_CLI_PARAMETERS_H

#include "job/job.h"

/* COLLECTIVE. Sets those that are words or numbers, and adds those that are DATA to the listed inputs. */
juml_status parameters_set(job *self);

/* COLLECTIVE. Sets the latter, once the inputs are open. */
juml_status parameters_set_data(job *self);

#endif
