/* How the ranks of one host divide it. */
#ifndef JUML_CONTEXT_HOST_H
#define JUML_CONTEXT_HOST_H

#include "comm/comm.h"

#include <juml/context.h>

typedef struct juml_host_share {
    int device_rank, device_ranks; /* among those of the host that want a device */
    int ranks;
    int threads;
    int own_cores, used_cores, idle_cores; /* that this rank may run on, that any may, and that none may */
    bool is_bound, shares_cores;
    int64_t memory;
} juml_host_share;

/* COLLECTIVE. */
juml_status juml_host_divide(const juml_comm *comm, juml_backend backend, juml_host_share *share);

#endif
