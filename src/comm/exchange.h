/* The personalised all-to-all exchange, through which all redistribution goes. Counts are 64-bit, and
 * the method is chosen as for juml_alltoall. */
#ifndef JUML_COMM_EXCHANGE_H
#define JUML_COMM_EXCHANGE_H

#include "comm/comm.h"

/* From how many items this rank has for each rank, finds how many each has for this one. */
juml_status juml_exchange_counts(const juml_comm *comm, const int64_t *send_counts, int64_t *receive_counts);

/* Both arrays hold items of `size` bytes, in the order of the ranks. They do not overlap. */
juml_status juml_exchange_items(const juml_comm *comm, const void *outgoing, const int64_t *send_counts,
                                void *incoming, const int64_t *receive_counts, int64_t size);

/* On all ranks alike: partners were placed by the network, so their numbers are any. MPI's exchange takes
 * them in rounds by number, which then wait for each other; without a profile, the sparse method now goes
 * first. */
void juml_comm_expect_placed(const juml_comm *comm);

typedef struct juml_span {
    int64_t first, count;
} juml_span;

/* The same for items that lie anywhere: a span of each array for each rank. Those sent may overlap. */
juml_status juml_exchange_spans(const juml_comm *comm, const void *outgoing, const juml_span *sent,
                                void *incoming, const juml_span *received, int64_t size);

/* The spans of juml_comm_fetch(): one for each rank of this one's rows, and then one for each of its result.
 * The caller frees them, also after a failure. */
juml_status juml_plan_fetch(const juml_comm *comm, const int64_t *offsets, int64_t first, int64_t count,
                            juml_span **spans);

#endif
