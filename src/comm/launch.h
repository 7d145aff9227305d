/* Starting MPI, and what the launcher says of the job. */
#ifndef JUML_COMM_LAUNCH_H
#define JUML_COMM_LAUNCH_H

#include <juml/status.h>

/* Starts MPI unless it is running. Refuses a job that the launcher of another MPI started. */
juml_status juml_launch_mpi(void);

/* The job's ranks on this host, whatever communicator they are in; 0 if the launcher does not say. */
int juml_launch_host_ranks(void);

#endif
