/* What carries one-sided operations: MPI's windows, or the module for OpenSHMEM. A transport checks no
 * argument, and is called by one thread at a time for each queue. Places are offsets into the heap. */
#ifndef JUML_COMM_ONESIDED_TRANSPORT_H
#define JUML_COMM_ONESIDED_TRANSPORT_H

#include "comm/comm.h"

#include <juml/onesided.h>

/* A module exports the table under this name, whose number changes with it. */
#define JUML_TRANSPORT_SYMBOL juml_transport_1

typedef struct juml_segment {
    const juml_comm *comm;
    int64_t bytes;
    int queues;
    juml_status (*fail)(juml_status status, const char *format, ...); /* a module cannot link to ours */

    int thread_level; /* MPI's, which the transport may lower */
    char *base;
    bool is_shared; /* the ranks reach each other's memory without help */
    void *state;
} juml_segment;

typedef struct juml_rma_transfer {
    bool is_put, is_blocking;
    int rank;
    int64_t offset, bytes;
    void *local;
} juml_rma_transfer;

enum { JUML_ATOMIC_COMPARE_SWAP = JUML_ATOMIC_XOR + 1 };

typedef struct juml_word_update {
    int operation, rank;
    int64_t offset, value, expected;
} juml_word_update;

typedef struct juml_transport_table {
    /* COLLECTIVE. The caller closes the segment, also after a failure. */
    juml_status (*open)(juml_segment *segment);
    void (*close)(juml_segment *segment);

    juml_status (*transfer)(juml_segment *segment, int queue, const juml_rma_transfer *transfer);
    juml_status (*update)(juml_segment *segment, int queue, const juml_word_update *update, int64_t *before);
    juml_status (*fence)(juml_segment *segment, int queue);
    juml_status (*quiet)(juml_segment *segment, int queue);

    /* Serves the other ranks, and orders this one's loads and stores with their operations. */
    juml_status (*synchronise)(juml_segment *segment);
} juml_transport_table;

extern const juml_transport_table juml_window_transport;

#endif
