/* Where the rows go: each rank's back end and weight. */
#ifndef JUML_CLI_PLACEMENT_H
#define JUML_CLI_PLACEMENT_H

#include "job/job.h"

/* COLLECTIVE. Follows --backend and --rank-weights, which may differ between the ranks. It may replace the
 * job's context, which is on the CPU. */
juml_status placement_choose(job *self);

/* COLLECTIVE. Reports the back ends in use, rank 0's device and any unequal shares. */
void placement_report(job *self);

/* Reports the devices of this host. */
void placement_report_devices(job *self);

#endif
