#include "comm/exchange.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/traffic.h"

#include <string.h>

enum { WINDOW = 16 }; /* messages under way in each direction */

/* The messages of one direction, in the order of the distance between the two ranks. Senders and receivers
 * keep to the same order, so the first unfinished message of all is always posted at both its ends. */
typedef struct queue {
    const juml_comm *comm;
    const juml_span *spans;
    int64_t size;
    int step;     /* 1 to send, -1 to receive */
    int distance; /* of the current peer */
    int64_t done; /* bytes of its span */
} queue;

typedef struct message {
    int peer, length;
    int64_t at;
} message;

static bool take(queue *self, message *next)
{
    const juml_comm *comm = self->comm;
    for (; self->distance < comm->size; self->distance++, self->done = 0) {
        const int peer = (comm->rank + self->step * self->distance + comm->size) % comm->size;
        const juml_span span = self->spans[peer];
        const int64_t length = juml_min(span.count * self->size - self->done, comm->message_limit);
        if (length > 0) {
            *next = (message){peer, (int)length, span.first * self->size + self->done};
            self->done += length;
            return true;
        }
    }
    return false;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Waitsome
static juml_status run(queue sends, const char *outgoing, queue receives, char *incoming)
{
    MPI_Comm mpi = sends.comm->mpi;
    MPI_Request requests[2 * WINDOW];
    for (int i = 0; i < 2 * WINDOW; i++)
        requests[i] = MPI_REQUEST_NULL;
    for (int finished = 0; finished != MPI_UNDEFINED;) {
        message next;
        for (int i = 0; i < WINDOW; i++)
            if (requests[i] == MPI_REQUEST_NULL && take(&receives, &next))
                JUML_TRY(juml_mpi_check(
                    MPI_Irecv(incoming + next.at, next.length, MPI_BYTE, next.peer, 0, mpi, &requests[i])));
        for (int i = WINDOW; i < 2 * WINDOW; i++)
            if (requests[i] == MPI_REQUEST_NULL && take(&sends, &next)) {
                juml_count_message(sends.comm, next.peer, next.length);
                JUML_TRY(juml_mpi_check(
                    MPI_Isend(outgoing + next.at, next.length, MPI_BYTE, next.peer, 0, mpi, &requests[i])));
            }
        int which[2 * WINDOW];
        MPI_Status statuses[2 * WINDOW];
        JUML_TRY(juml_mpi_check(MPI_Waitsome(2 * WINDOW, requests, &finished, which, statuses)));
    }
    return JUML_OK;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

juml_status juml_exchange_spans(const juml_comm *comm, const void *outgoing, const juml_span *sent,
                                void *incoming, const juml_span *received, int64_t size)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    const juml_span own = sent[comm->rank];
    if (own.count > 0 && size > 0)
        memcpy((char *)incoming + received[comm->rank].first * size,
               (const char *)outgoing + own.first * size, (size_t)(own.count * size));
    return run((queue){comm, sent, size, 1, 1, 0}, outgoing, (queue){comm, received, size, -1, 1, 0},
               incoming);
}

juml_status juml_exchange_counts(const juml_comm *comm, const int64_t *send_counts, int64_t *receive_counts)
{
    return juml_comm_alltoall(comm, send_counts, sizeof *send_counts, receive_counts);
}

static const juml_span *end_to_end(const int64_t *counts, int ranks, juml_span *spans)
{
    int64_t first = 0;
    for (int rank = 0; rank < ranks; first += counts[rank++])
        spans[rank] = (juml_span){first, counts[rank]};
    return spans;
}

juml_status juml_exchange_items(const juml_comm *comm, const void *outgoing, const int64_t *send_counts,
                                void *incoming, const int64_t *receive_counts, int64_t size)
{
    juml_span *spans = NULL;
    JUML_TRY(JUML_NEW(spans, 2 * (int64_t)comm->size));
    const juml_status status =
        juml_exchange_spans(comm, outgoing, end_to_end(send_counts, comm->size, spans), incoming,
                            end_to_end(receive_counts, comm->size, spans + comm->size), size);
    free(spans);
    return status;
}
