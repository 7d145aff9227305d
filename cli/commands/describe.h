/* What info says of data. */
#ifndef JUML_CLI_DESCRIBE_H
#define JUML_CLI_DESCRIBE_H

#include "job/job.h"

/* COLLECTIVE. Opens the listed inputs and reports each column. Of a single file that was given without names
 * it also lists the contents; and if several of those could be meant, it describes each in turn. */
juml_status describe_data(job *self);

#endif
