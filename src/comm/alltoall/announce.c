/* The non-blocking consensus of Hoefler, Siebert and Lumsdaine. A rank enters a barrier once all its messages
 * have been received, and listens until the barrier ends; by then nothing is under way. The barrier is made
 * of messages here, so that one wait serves all. */
#include "comm/alltoall/pairs.h"
#include "comm/traffic.h"

enum { LISTENER, BARRIER_IN, BARRIER_OUT, FIRST_SEND, REQUESTS = FIRST_SEND + JUML_WIDEST_WINDOW };

typedef struct census {
    const juml_comm *comm;
    const int64_t *send_counts;
    int64_t heard;
    int distance;    /* of the next rank to tell */
    int64_t barrier; /* the distance of its next round */
    MPI_Request requests[REQUESTS];
} census;

static juml_status listen(census *self)
{
    return juml_mpi_check(MPI_Irecv(&self->heard, 1, MPI_INT64_T, MPI_ANY_SOURCE, JUML_TAG_COUNTS,
                                    self->comm->mpi, &self->requests[LISTENER]));
}

static juml_status tell(census *self)
{
    for (int i = FIRST_SEND; i < REQUESTS; i++)
        while (self->requests[i] == MPI_REQUEST_NULL && self->distance < self->comm->size) {
            const int peer = juml_comm_ahead(self->comm, self->distance++);
            if (self->send_counts[peer] == 0)
                continue;
            juml_count_message(self->comm, peer, sizeof(int64_t));
            JUML_TRY(juml_mpi_check(MPI_Issend(&self->send_counts[peer], 1, MPI_INT64_T, peer,
                                               JUML_TAG_COUNTS, self->comm->mpi, &self->requests[i])));
        }
    return JUML_OK;
}

static bool only_listens(const census *self)
{
    for (int i = BARRIER_IN; i < REQUESTS; i++)
        if (self->requests[i] != MPI_REQUEST_NULL)
            return false;
    return true;
}

static juml_status enter_round(census *self)
{
    const juml_comm *comm = self->comm;
    const int distance = (int)self->barrier;
    self->barrier *= 2;
    JUML_TRY(juml_mpi_check(MPI_Irecv(NULL, 0, MPI_BYTE, juml_comm_ahead(comm, comm->size - distance),
                                      JUML_TAG_BARRIER, comm->mpi, &self->requests[BARRIER_IN])));
    return juml_comm_send(comm, NULL, 0, juml_comm_ahead(comm, distance), JUML_TAG_BARRIER,
                          &self->requests[BARRIER_OUT]);
}

juml_status juml_announce_counts(const juml_comm *comm, const int64_t *send_counts, int64_t *receive_counts)
{
    census self = {.comm = comm, .send_counts = send_counts, .distance = 1, .barrier = 1};
    for (int i = 0; i < REQUESTS; i++)
        self.requests[i] = MPI_REQUEST_NULL;
    JUML_TRY(listen(&self));
    MPI_Status status;
    for (int ended = 0;;) {
        JUML_TRY(tell(&self));
        if (only_listens(&self) && self.barrier >= comm->size)
            break;
        JUML_TRY(only_listens(&self) ? enter_round(&self) : JUML_OK);
        JUML_TRY(juml_mpi_check(MPI_Waitany(REQUESTS, self.requests, &ended, &status)));
        if (ended == LISTENER) {
            receive_counts[status.MPI_SOURCE] = self.heard;
            JUML_TRY(listen(&self));
        }
    }

    /* The listener may have been matched and not yet noticed. This rank's own count ends it if not, and else
     * ends the next; that spares a cancellation, which not every MPI does well. */
    MPI_Request own = MPI_REQUEST_NULL;
    JUML_TRY(juml_mpi_check(
        MPI_Isend(&send_counts[comm->rank], 1, MPI_INT64_T, comm->rank, JUML_TAG_COUNTS, comm->mpi, &own)));
    for (;;) {
        JUML_TRY(juml_mpi_check(MPI_Wait(&self.requests[LISTENER], &status)));
        receive_counts[status.MPI_SOURCE] = self.heard;
        if (status.MPI_SOURCE == comm->rank)
            return juml_mpi_check(MPI_Wait(&own, MPI_STATUS_IGNORE));
        JUML_TRY(listen(&self));
    }
}
