#include "comm/alltoall/transfer.h"

#include "base/memory.h"
#include "comm/state.h"
#include "comm/traffic.h"

#include <string.h>

enum { LOCKSTEP_WINDOW = 2 };

void juml_transfer_free(juml_transfer *transfer)
{
    juml_relay_free(&transfer->grid);
    free(transfer->counts);
    transfer->counts = NULL;
}

juml_status juml_transfer_prepare(const juml_comm *comm, juml_scheme scheme)
{
    juml_transfer *transfer = &comm->state->transfer;
    juml_status status = JUML_OK;
    if (scheme == JUML_BY_MPI && !transfer->counts)
        status = juml_comm_agree(comm, JUML_NEW(transfer->counts, 4 * (int64_t)comm->size));
    if (juml_relay_dimensions(scheme, comm->size) > 0 && !transfer->grid.held)
        status = juml_comm_agree(comm, juml_relay_allocate(comm->size, &transfer->grid));
    if (status != JUML_OK)
        juml_transfer_free(transfer);
    return status;
}

/* --- MPI's own call. All bytes and offsets fit an int. --- */

static int *list_blocks(const juml_alltoall *exchange, const juml_span *spans, int *counts)
{
    const int ranks = exchange->comm->size;
    for (int rank = 0; rank < ranks; rank++) {
        counts[rank] = (int)juml_block_bytes(exchange, spans, rank);
        counts[ranks + rank] = counts[rank] ? (int)juml_block_start(exchange, spans, rank) : 0;
    }
    return counts;
}

static int call_mpi(const juml_comm *comm, const juml_operation *operation)
{
    static char nothing[2]; /* some MPIs refuse two arrays that are both NULL */
    const juml_alltoall *exchange = operation->exchange;
    const void *out = operation->outgoing ? operation->outgoing : nothing;
    void *in = operation->values ? operation->values : nothing + 1;
    const int ranks = comm->size, block = (int)exchange->pattern.longest;
    if (exchange->pattern.is_uniform) {
        juml_count_alltoall(comm, block);
        return operation->is_blocking ? MPI_Alltoall(out, block, MPI_BYTE, in, block, MPI_BYTE, comm->mpi)
                                      : MPI_Ialltoall(out, block, MPI_BYTE, in, block, MPI_BYTE, comm->mpi,
                                                      juml_queue_request(comm));
    }
    const int *sent = list_blocks(exchange, exchange->sent, comm->state->transfer.counts);
    const int *received =
        list_blocks(exchange, exchange->received, comm->state->transfer.counts + 2 * (int64_t)ranks);
    for (int rank = 0; rank < ranks; rank++)
        if (sent[rank] > 0)
            juml_count_message(comm, rank, sent[rank]);
    return operation->is_blocking
               ? MPI_Alltoallv(out, sent, sent + ranks, MPI_BYTE, in, received, received + ranks, MPI_BYTE,
                               comm->mpi)
               : MPI_Ialltoallv(out, sent, sent + ranks, MPI_BYTE, in, received, received + ranks, MPI_BYTE,
                                comm->mpi, juml_queue_request(comm));
}

/* --- Ours --- */

static void start(const juml_comm *comm, const juml_operation *operation, juml_scheme scheme)
{
    const juml_alltoall *exchange = operation->exchange;
    juml_transfer *transfer = &comm->state->transfer;
    const int64_t own = juml_block_bytes(exchange, exchange->sent, comm->rank);
    if (exchange->is_census)
        memset(operation->values, 0, (size_t)comm->size * sizeof(int64_t));
    const int dimensions = juml_relay_dimensions(scheme, comm->size);
    if (dimensions > 0)
        juml_relay_start(&transfer->grid, exchange, operation->outgoing, dimensions);
    if (scheme ==
        JUML_BY_DIRECT) /* a message for every rank keeps all in step, so that no link gets two at once */
        juml_pairs_start(&transfer->pairs, LOCKSTEP_WINDOW, 0);
    else
        juml_pairs_start(&transfer->pairs, comm->size < JUML_WIDEST_WINDOW ? comm->size : JUML_WIDEST_WINDOW,
                         dimensions > 0 ? juml_relay_limit(comm->size) + 1 : 1);
    if (own > 0)
        memcpy((char *)operation->values + juml_block_start(exchange, exchange->received, comm->rank),
               (const char *)operation->outgoing + juml_block_start(exchange, exchange->sent, comm->rank),
               (size_t)own);
}

static juml_status advance(const juml_comm *comm, juml_operation *operation, bool waits)
{
    const juml_alltoall *exchange = operation->exchange;
    juml_transfer *transfer = &comm->state->transfer;
    const juml_scheme scheme = juml_method_at(JUML_ALLTOALL, operation->variant.method)->scheme;
    if (!operation->is_started && scheme == JUML_BY_MPI)
        JUML_TRY(juml_mpi_check(call_mpi(comm, operation)));
    else if (!operation->is_started)
        start(comm, operation, scheme);
    operation->is_started = true;
    if (scheme == JUML_BY_MPI)
        return juml_queue_poll(comm, waits, &operation->is_done);
    if (scheme == JUML_BY_SPARSE && exchange->is_census)
        return juml_announce_counts(comm, operation->outgoing, operation->values);
    if (juml_relay_dimensions(scheme, comm->size) > 0) {
        JUML_TRY(
            juml_relay_advance(&transfer->grid, exchange, operation->values, waits, &operation->is_done));
        if (!operation->is_done || exchange->pattern.longest < transfer->pairs.shortest)
            return JUML_OK;
    }
    return juml_pairs_advance(&transfer->pairs, exchange, operation->outgoing, operation->values, waits,
                              &operation->is_done);
}

/* What counts is the time that the caller spends here, and not what passes while it computes. */
juml_status juml_transfer_advance(const juml_comm *comm, juml_operation *operation, bool waits)
{
    if (!operation->is_timed)
        return advance(comm, operation, waits);
    const double start_time = MPI_Wtime();
    const juml_status status = advance(comm, operation, waits);
    comm->state->habits.seconds += MPI_Wtime() - start_time;
    return status;
}
