/* The count of what each rank sends to each, and of the time that it waits. All of this is local. */
#ifndef JUML_COMM_TRAFFIC_H
#define JUML_COMM_TRAFFIC_H

#include "comm/comm.h"

/* Every sender of a message calls this. */
void juml_count_message(const juml_comm *comm, int to, int64_t bytes);

/* For the MPI library's own collectives. `bytes` is the whole vector, or one rank's block. */
void juml_count_allreduce(const juml_comm *comm, int64_t bytes);
void juml_count_broadcast(const juml_comm *comm, int64_t bytes, int root);
void juml_count_allgather(const juml_comm *comm, int64_t block_bytes);
void juml_count_alltoall(const juml_comm *comm, int64_t block_bytes);

/* Running totals, of a communicator and its parts. */
typedef struct juml_meter {
    juml_traffic sent;
    double waited; /* seconds */
    int depth;     /* of waits within waits */
} juml_meter;

/* Makes a call that may wait for other ranks, and gives its status. Without a meter no clock is read. */
#define JUML_WAIT(comm, call) (juml_wait_begin(comm), juml_wait_end(comm, call))
void juml_wait_begin(const juml_comm *comm);
juml_status juml_wait_end(const juml_comm *comm, juml_status status);

#endif
