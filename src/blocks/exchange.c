/* The public face of comm/exchange.h, which trusts its callers. */
#include <juml/parallel.h>

#include "base/memory.h"
#include "comm/exchange.h"
#include "context/context.h"

#include <inttypes.h>

static juml_status add_up(const juml_comm *comm, const int64_t *counts, size_t size, int64_t *bytes)
{
    *bytes = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        int64_t more = 0;
        if (counts[rank] < 0 || __builtin_mul_overflow(counts[rank], size, &more) ||
            __builtin_add_overflow(*bytes, more, bytes))
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "rank %d cannot exchange %" PRId64 " items of %zu bytes with rank %d",
                             comm->rank, counts[rank], size, rank);
    }
    return JUML_OK;
}

static juml_status exchange(juml_context *context, const void *outgoing, const int64_t *send_counts,
                            size_t size, void **incoming, int64_t *receive_counts)
{
    const juml_comm *comm = &context->comm;
    int64_t bytes = 0;
    JUML_TRY(add_up(comm, send_counts, size, &bytes));
    if (bytes > 0 && !outgoing)
        return juml_fail(JUML_ERROR_ARGUMENT, "rank %d has items to send, but they are at NULL", comm->rank);
    if (send_counts == receive_counts)
        return juml_fail(JUML_ERROR_ARGUMENT, "the counts to send and to receive need an array each");
    JUML_TRY(juml_comm_require_same(comm, size, "the size of an item"));
    JUML_TRY(juml_exchange_counts(comm, send_counts, receive_counts));
    JUML_TRY(add_up(comm, receive_counts, size, &bytes));
    JUML_TRY(juml_context_afford(context, (double)bytes, "the incoming items"));
    *incoming = juml_allocate(bytes, 1);
    return *incoming
               ? juml_exchange_items(comm, outgoing, send_counts, *incoming, receive_counts, (int64_t)size)
               : JUML_ERROR_MEMORY;
}

juml_status juml_exchange(juml_context *context, const void *outgoing, const int64_t *send_counts,
                          size_t size, void **incoming, int64_t *receive_counts)
{
    void *arrived = NULL;
    const juml_status status = juml_context_agree(
        context, context && send_counts && incoming && receive_counts
                     ? exchange(context, outgoing, send_counts, size, &arrived, receive_counts)
                     : juml_null_argument(__func__));
    if (incoming)
        *incoming = status == JUML_OK ? arrived : NULL;
    if (!incoming || status != JUML_OK)
        free(arrived);
    return status;
}
