/* One run of an all-to-all, by a method that has been chosen. */
#ifndef JUML_COMM_ALLTOALL_TRANSFER_H
#define JUML_COMM_ALLTOALL_TRANSFER_H

#include "comm/alltoall/pairs.h"
#include "comm/alltoall/relay.h"
#include "comm/queue.h"

typedef struct juml_transfer {
    juml_relay grid;
    juml_pairs pairs;
    int *counts; /* for MPI's own call: four lists with a number for each rank */
} juml_transfer;

void juml_transfer_free(juml_transfer *transfer);

/* COLLECTIVE. Makes what the method needs, and communicates only if something is missing. */
juml_status juml_transfer_prepare(const juml_comm *comm, juml_scheme scheme);

juml_advance juml_transfer_advance;

#endif
