/* The matrix of --traffic-out: the bytes that each rank sent to each. A rank holds only its own row. */
#ifndef JUML_CLI_TRAFFIC_H
#define JUML_CLI_TRAFFIC_H

#include "job/job.h"

/* Local. This rank's row as it is now. The caller frees it. */
juml_status traffic_row(const job *self, int64_t **row);

/* COLLECTIVE. Fails now for what would make the save fail. */
juml_status traffic_check(job *self, const int64_t *row);

/* COLLECTIVE. */
juml_status traffic_save(job *self, const int64_t *row);

#endif
