/* Short blocks that travel together through a grid of ranks, along one dimension after another. The grid is
 * wound like a helix, so any number of ranks fills it: a block's distance is written in mixed radix, and each
 * stage moves it by one digit. A rank therefore always holds one block of each distance, which bounds the
 * buffers. */
#ifndef JUML_COMM_ALLTOALL_RELAY_H
#define JUML_COMM_ALLTOALL_RELAY_H

#include "comm/alltoall/blocks.h"
#include "comm/methods.h"

typedef struct juml_relay {
    char *held; /* a slot for each distance */
    int32_t *lengths;
    char *out, *in; /* the messages of a stage */
    MPI_Request *requests;
    MPI_Status *statuses;

    int dimensions; /* still to go */
    int64_t stride; /* of this stage */
    int side;       /* 0 until its messages are posted */
} juml_relay;

/* The longest block that goes this way; the others go straight. */
int64_t juml_relay_limit(int ranks);

/* 0 for a method that is no grid. */
int juml_relay_dimensions(juml_scheme scheme, int ranks);

/* Whether a grid sends other messages than both the direct way and the hypercube. */
bool juml_relay_is_distinct(juml_scheme scheme, int ranks);

/* The ranks along the next dimension, when those before it have covered `stride`. */
int juml_relay_side(int ranks, int64_t stride, int dimensions);

/* Local. The caller frees it, also after a failure. */
juml_status juml_relay_allocate(int ranks, juml_relay *grid);
void juml_relay_free(juml_relay *grid);

void juml_relay_start(juml_relay *grid, const juml_alltoall *exchange, const char *outgoing, int dimensions);
juml_status juml_relay_advance(juml_relay *grid, const juml_alltoall *exchange, char *incoming, bool waits,
                               bool *is_done);

#endif
