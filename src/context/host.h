/* How the ranks of one host divide it. */
#ifndef JUML_CONTEXT_HOST_H
#define JUML_CONTEXT_HOST_H

#include "comm/comm.h"

typedef struct juml_host_share {
    int rank; /* among those of the host */
    int threads;
    int idle_cores;
    int64_t memory;
} juml_host_share;

/* COLLECTIVE. */
juml_status juml_host_divide(const juml_comm *comm, juml_host_share *share);

#endif
