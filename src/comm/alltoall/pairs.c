/* Senders and receivers both go in the order of the distance between the two ranks, so the first unfinished
 * message of all is always posted at both its ends. */
#include "comm/alltoall/pairs.h"

#include "base/integers.h"

typedef struct message {
    int peer, length;
    int64_t at;
} message;

void juml_pairs_start(juml_pairs *pairs, int window, int64_t shortest)
{
    pairs->window = window;
    pairs->shortest = shortest;
    pairs->sends = pairs->receives = (juml_cursor){.distance = 1};
    for (int i = 0; i < 2 * window; i++)
        pairs->requests[i] = MPI_REQUEST_NULL;
}

static bool take(juml_pairs *pairs, const juml_alltoall *exchange, bool sends, message *next)
{
    const juml_comm *comm = exchange->comm;
    const juml_span *spans = sends ? exchange->sent : exchange->received;
    for (juml_cursor *at = sends ? &pairs->sends : &pairs->receives; at->distance < comm->size;
         at->distance++) {
        const int peer = juml_comm_ahead(comm, sends ? at->distance : comm->size - at->distance);
        const int64_t bytes = juml_block_bytes(exchange, spans, peer);
        if (bytes < pairs->shortest)
            continue;
        *next = (message){peer, (int)juml_min(bytes - at->done, comm->message_limit),
                          bytes ? juml_block_start(exchange, spans, peer) + at->done : 0};
        at->done += next->length;
        if (at->done == bytes)
            *at = (juml_cursor){.distance = at->distance + 1};
        return true;
    }
    return false;
}

static juml_status post(juml_pairs *pairs, const juml_alltoall *exchange, const char *outgoing,
                        char *incoming, bool *is_done)
{
    const juml_comm *comm = exchange->comm;
    *is_done = true;
    for (int i = 0; i < 2 * pairs->window; i++) {
        const bool sends = i >= pairs->window;
        MPI_Request *request = &pairs->requests[i];
        message next;
        if (*request == MPI_REQUEST_NULL && take(pairs, exchange, sends, &next))
            JUML_TRY(
                sends ? juml_comm_send(comm, next.length ? outgoing + next.at : NULL, next.length, next.peer,
                                       JUML_TAG_PAIRS, request)
                      : juml_mpi_check(MPI_Irecv(next.length ? incoming + next.at : NULL, next.length,
                                                 MPI_BYTE, next.peer, JUML_TAG_PAIRS, comm->mpi, request)));
        *is_done &= *request == MPI_REQUEST_NULL;
    }
    return JUML_OK;
}

juml_status juml_pairs_advance(juml_pairs *pairs, const juml_alltoall *exchange, const char *outgoing,
                               char *incoming, bool waits, bool *is_done)
{
    for (bool has_ended = true; has_ended;) {
        JUML_TRY(post(pairs, exchange, outgoing, incoming, is_done));
        has_ended = false;
        if (!*is_done)
            JUML_TRY(juml_comm_poll(pairs->requests, 2 * pairs->window, waits, &has_ended));
    }
    return JUML_OK;
}
