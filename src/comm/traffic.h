/* The count of what each rank sends to each. All of this is local. */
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

#endif
