/* Sums of float vectors whose terms are added in a fixed order, whichever ranks hold them. A vector is cut
 * into segments, so that one can travel while the next is still being computed.
 *
 * These run in hot loops, so start() and finish() do not agree on failure: all ranks must call them, come
 * what may. */
#ifndef JUML_COMM_ORDERED_H
#define JUML_COMM_ORDERED_H

#include "comm/comm.h"

typedef struct juml_ordered_sum {
    /* Set these, and keep the arrays alive. */
    const juml_comm *comm;
    const int64_t *holders; /* rank r holds terms holders[r] to holders[r + 1] */
    const int64_t
        *cuts; /* segment s is numbers cuts[s] to cuts[s + 1] of a vector; each is below 2^31 long */
    int segments;
    juml_type type;
    char *terms; /* this rank's vectors, one after another; the total replaces the first, for which there is
                    always room */

    char *received;
    int64_t *received_at; /* for each segment */
    MPI_Request *requests;
    int pending;
    int *counts; /* and then displacements */
} juml_ordered_sum;

/* Local. The caller frees it, also after a failure. */
juml_status juml_ordered_prepare(juml_ordered_sum *sum);
void juml_ordered_free(juml_ordered_sum *sum);

/* Start each segment once, in any order, and then finish. */
juml_status juml_ordered_start(juml_ordered_sum *sum, int segment);
juml_status juml_ordered_finish(juml_ordered_sum *sum);

#endif
