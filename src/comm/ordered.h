/* Sums of float vectors whose terms are added in a fixed order, whichever ranks hold them. A vector is cut
 * into segments, so that one can travel while the next is still being computed.
 *
 * These run in hot loops, so they do not agree on failure: all ranks must call them, come what may. */
#ifndef JUML_COMM_ORDERED_H
#define JUML_COMM_ORDERED_H

#include "comm/comm.h"
#include "comm/exchange.h"

/* A slice starts at a multiple of this in its segment. */
enum { JUML_SLICE_GRAIN = 16 };

typedef struct juml_ordered_sum {
    /* Set these, and keep the arrays alive. */
    const juml_comm *comm;
    const int64_t *holders; /* rank r holds terms holders[r] to holders[r + 1] */
    const int64_t *cuts;    /* segment s is numbers cuts[s] to cuts[s + 1], fewer than 2^31 */
    int segments;
    juml_type type;
    char *terms; /* this rank's vectors, one after another; the total replaces the first, for which there is
                    always room */

    char *received;
    int64_t *received_at;  /* for each segment */
    MPI_Request *requests; /* persistent, and as many for each segment */
    int64_t made;
    int *counts; /* and then displacements */
} juml_ordered_sum;

/* Local. The caller frees it, also after a failure. */
juml_status juml_ordered_prepare(juml_ordered_sum *sum);
void juml_ordered_free(juml_ordered_sum *sum);

/* Start the segments in any order, and reduce them in the same order on all ranks. That leaves this rank with
 * its slice of the total, which is all of a short segment. */
juml_status juml_ordered_start(const juml_ordered_sum *sum, int segment);
juml_status juml_ordered_reduce(const juml_ordered_sum *sum, int segment);
bool juml_ordered_is_sliced(const juml_ordered_sum *sum, int segment);
juml_span juml_ordered_slice(const juml_ordered_sum *sum, int segment);

/* Gives all ranks each one's slice of the total, or of another vector of its length. */
juml_status juml_ordered_gather(const juml_ordered_sum *sum, int segment, char *vector);

/* Gives all ranks a block of `size` bytes for each term, from its holder. All of them are below 2 GiB. */
juml_status juml_ordered_share(const juml_ordered_sum *sum, char *blocks, int64_t size);

/* Starts, reduces and gathers one segment. */
juml_status juml_ordered_total(const juml_ordered_sum *sum, int segment);

#endif
