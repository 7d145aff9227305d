/* Moves ranges of rows from the ranks that hold them to the ranks that want them. */
#include "comm/comm.h"

#include "base/integers.h"
#include "base/memory.h"

typedef struct range {
    int64_t begin, end;
} range;

static range overlap(range wanted, const int64_t *offsets, int holder)
{
    const int64_t begin = juml_max(wanted.begin, offsets[holder]);
    return (range){begin, juml_max(begin, juml_min(wanted.end, offsets[holder + 1]))};
}

/* Sends and receives side by side, so that a ring of ranks cannot block. */
static juml_status swap(const juml_comm *comm, const char *outgoing, int64_t outgoing_size, int to,
                        char *incoming, int64_t incoming_size, int from)
{
    for (int64_t done = 0; done < outgoing_size || done < incoming_size; done += comm->message_limit) {
        const int send = (int)juml_max(0, juml_min(outgoing_size - done, comm->message_limit));
        const int receive = (int)juml_max(0, juml_min(incoming_size - done, comm->message_limit));
        JUML_TRY(juml_mpi_check(MPI_Sendrecv(send ? outgoing + done : NULL, send, MPI_BYTE,
                                             send ? to : MPI_PROC_NULL, 0, receive ? incoming + done : NULL,
                                             receive, MPI_BYTE, receive ? from : MPI_PROC_NULL, 0, comm->mpi,
                                             MPI_STATUS_IGNORE)));
    }
    return JUML_OK;
}

juml_status juml_comm_fetch(const juml_comm *comm, const int64_t *offsets, const void *mine, int64_t row_size,
                            int64_t first, int64_t count, void *out)
{
    range *wanted = NULL;
    JUML_TRY(JUML_NEW(wanted, comm->size));
    const range my_wish = {first, first + count};
    juml_status status = juml_comm_allgather(comm, &my_wish, sizeof my_wish, wanted);
    for (int hop = 0; hop < comm->size && status == JUML_OK; hop++) {
        const int to = (comm->rank + hop) % comm->size;
        const int from = (comm->rank - hop + comm->size) % comm->size;
        const range give = overlap(wanted[to], offsets, comm->rank);
        const range take = overlap(my_wish, offsets, from);
        const int64_t give_size = (give.end - give.begin) * row_size;
        const int64_t take_size = (take.end - take.begin) * row_size;
        status = swap(
            comm, give_size ? (const char *)mine + (give.begin - offsets[comm->rank]) * row_size : NULL,
            give_size, to, take_size ? (char *)out + (take.begin - first) * row_size : NULL, take_size, from);
    }
    free(wanted);
    return status;
}
