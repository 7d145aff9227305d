/* What an all-to-all moves: a block of items for each rank, and one from each. */
#ifndef JUML_COMM_ALLTOALL_BLOCKS_H
#define JUML_COMM_ALLTOALL_BLOCKS_H

#include "comm/exchange.h"

/* What all ranks know of it. */
typedef struct juml_pattern {
    int64_t peers;   /* the most others for which a rank has anything */
    int64_t longest; /* block, in bytes */
    int64_t reach;   /* the most bytes of an array */
    bool is_uniform; /* all blocks are equally long, and lie end to end */
    bool has_short;  /* blocks that a grid would carry */
} juml_pattern;

struct juml_alltoall {
    const juml_comm *comm;
    const juml_span *sent, *received;
    int64_t size; /* of an item */

    /* The blocks are one count each, and those that are 0 need not travel; the receiver starts from zeros. */
    bool is_census;

    juml_pattern pattern;
    int method;
    int64_t runs, next_check;
};

static inline int64_t juml_block_bytes(const juml_alltoall *exchange, const juml_span *spans, int rank)
{
    return spans[rank].count * exchange->size;
}

static inline int64_t juml_block_start(const juml_alltoall *exchange, const juml_span *spans, int rank)
{
    return spans[rank].first * exchange->size;
}

/* What must travel. */
static inline int64_t juml_bytes_for(const juml_alltoall *exchange, const void *outgoing, int rank)
{
    return exchange->is_census && ((const int64_t *)outgoing)[rank] == 0
               ? 0
               : juml_block_bytes(exchange, exchange->sent, rank);
}

#endif
