/* Blocks that go straight from their sender to their receiver, with a bounded number of messages under way.
 */
#ifndef JUML_COMM_ALLTOALL_PAIRS_H
#define JUML_COMM_ALLTOALL_PAIRS_H

#include "comm/alltoall/blocks.h"

enum { JUML_WIDEST_WINDOW = 32 };

typedef struct juml_cursor {
    int distance; /* of the peer */
    int64_t done; /* bytes of its block */
} juml_cursor;

typedef struct juml_pairs {
    int window;       /* messages under way in each direction */
    int64_t shortest; /* block that is sent; with 0 an empty one is a message too */
    juml_cursor sends, receives;
    MPI_Request requests[2 * JUML_WIDEST_WINDOW];
} juml_pairs;

void juml_pairs_start(juml_pairs *pairs, int window, int64_t shortest);
juml_status juml_pairs_advance(juml_pairs *pairs, const juml_alltoall *exchange, const char *outgoing,
                               char *incoming, bool waits, bool *is_done);

/* Tells each rank the counts that are not 0, with no message for the others. It blocks. */
juml_status juml_announce_counts(const juml_comm *comm, const int64_t *send_counts, int64_t *receive_counts);

#endif
