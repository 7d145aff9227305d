#include "comm/alltoall/relay.h"

#include "base/integers.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { LONGEST_BLOCK = 4096, BUFFER_BYTES = 4 << 20 };

/* It precedes each block in a message. Empty blocks are left out. */
typedef struct label {
    int32_t distance, length;
} label;

int64_t juml_relay_limit(int ranks)
{
    return juml_max(juml_min(BUFFER_BYTES / ranks, LONGEST_BLOCK), sizeof(int64_t));
}

int juml_relay_dimensions(juml_scheme scheme, int ranks)
{
    return scheme == JUML_BY_GRID_2D     ? 2
           : scheme == JUML_BY_GRID_3D   ? 3
           : scheme == JUML_BY_HYPERCUBE ? (int)ceil(log2(ranks))
                                         : 0;
}

bool juml_relay_is_distinct(juml_scheme scheme, int ranks)
{
    return scheme == JUML_BY_HYPERCUBE ? ranks > 3 : ranks > 1 << juml_relay_dimensions(scheme, ranks);
}

int juml_relay_side(int ranks, int64_t stride, int dimensions)
{
    for (int side = 2;; side++) {
        int64_t covered = stride;
        for (int i = 0; i < dimensions && covered < ranks; i++)
            covered *= side;
        if (covered >= ranks)
            return side;
    }
}

juml_status juml_relay_allocate(int ranks, juml_relay *grid)
{
    const int64_t limit = juml_relay_limit(ranks), messages = 2 * (int64_t)juml_relay_side(ranks, 1, 2);
    JUML_TRY(JUML_NEW(grid->lengths, ranks));
    JUML_TRY(JUML_NEW(grid->out, ranks * (limit + (int64_t)sizeof(label))));
    JUML_TRY(JUML_NEW(grid->in, ranks * (limit + (int64_t)sizeof(label))));
    JUML_TRY(JUML_NEW(grid->statuses, messages));
    grid->requests = juml_allocate(messages, sizeof(MPI_Request));
    return grid->requests ? JUML_NEW(grid->held, ranks * limit) : JUML_ERROR_MEMORY;
}

void juml_relay_free(juml_relay *grid)
{
    free(grid->held);
    free(grid->lengths);
    free(grid->out);
    free(grid->in);
    free((void *)grid->requests);
    free(grid->statuses);
    *grid = (juml_relay){0};
}

/* No block here is longer than this, on any rank. */
static int64_t slot_size(const juml_alltoall *exchange)
{
    return juml_min(exchange->pattern.longest, juml_relay_limit(exchange->comm->size));
}

void juml_relay_start(juml_relay *grid, const juml_alltoall *exchange, const char *outgoing, int dimensions)
{
    const int64_t slot = slot_size(exchange);
    for (int distance = 1; distance < exchange->comm->size; distance++) {
        const int peer = juml_comm_ahead(exchange->comm, distance);
        const int64_t bytes = juml_bytes_for(exchange, outgoing, peer);
        grid->lengths[distance] = bytes <= slot ? (int32_t)bytes : 0;
        if (bytes > 0 && bytes <= slot)
            memcpy(grid->held + distance * slot, outgoing + juml_block_start(exchange, exchange->sent, peer),
                   (size_t)bytes);
    }
    grid->dimensions = dimensions;
    grid->stride = 1;
    grid->side = 0;
}

/* Room for all blocks whose distance has this digit. Each message has that, in the order of the digits. */
static int64_t room_for(const juml_relay *grid, const juml_alltoall *exchange, int digit)
{
    const int64_t period = grid->stride * grid->side, ranks = exchange->comm->size;
    const int64_t last = juml_min(juml_max(ranks % period - digit * grid->stride, 0), grid->stride);
    return (ranks / period * grid->stride + last) * (slot_size(exchange) + (int64_t)sizeof(label));
}

static int pack(juml_relay *grid, const juml_alltoall *exchange, int digit, char *message)
{
    const int64_t slot = slot_size(exchange), ranks = exchange->comm->size;
    char *end = message;
    for (int64_t first = digit * grid->stride; first < ranks; first += grid->stride * grid->side)
        for (int64_t distance = first; distance < juml_min(first + grid->stride, ranks); distance++) {
            const label head = {(int32_t)distance, grid->lengths[distance]};
            if (head.length == 0)
                continue;
            memcpy(end, &head, sizeof head);
            memcpy(end + sizeof head, grid->held + distance * slot, (size_t)head.length);
            end += sizeof head + (size_t)head.length;
            grid->lengths[distance] = 0;
        }
    return (int)(end - message);
}

static void unpack(juml_relay *grid, int64_t slot, const char *message, int length)
{
    label head;
    for (const char *end = message + length; message < end; message += sizeof head + (size_t)head.length) {
        memcpy(&head, message, sizeof head);
        memcpy(grid->held + head.distance * slot, message + sizeof head, (size_t)head.length);
        grid->lengths[head.distance] = head.length;
    }
}

/* The digits from 1 that some distance has. */
static int count_moves(const juml_relay *grid, int ranks)
{
    return (int)juml_min(grid->side - 1, (ranks - 1) / grid->stride);
}

static juml_status post_stage(juml_relay *grid, const juml_alltoall *exchange)
{
    const juml_comm *comm = exchange->comm;
    grid->side = juml_relay_side(comm->size, grid->stride, grid->dimensions);
    const int moves = count_moves(grid, comm->size);
    int64_t at = 0;
    for (int digit = 1; digit <= moves; at += room_for(grid, exchange, digit++))
        JUML_TRY(juml_mpi_check(MPI_Irecv(grid->in + at, (int)room_for(grid, exchange, digit), MPI_BYTE,
                                          juml_comm_ahead(comm, comm->size - digit * grid->stride),
                                          JUML_TAG_GRID, comm->mpi, &grid->requests[digit - 1])));
    at = 0;
    for (int digit = 1; digit <= moves; at += room_for(grid, exchange, digit++))
        JUML_TRY(juml_comm_send(comm, grid->out + at, pack(grid, exchange, digit, grid->out + at),
                                juml_comm_ahead(comm, digit * grid->stride), JUML_TAG_GRID,
                                &grid->requests[moves + digit - 1]));
    return JUML_OK;
}

static juml_status end_stage(juml_relay *grid, const juml_alltoall *exchange, bool waits, int *is_over)
{
    const int moves = count_moves(grid, exchange->comm->size);
    JUML_TRY(juml_mpi_check(waits ? MPI_Waitall(2 * moves, grid->requests, grid->statuses)
                                  : MPI_Testall(2 * moves, grid->requests, is_over, grid->statuses)));
    if (!*is_over)
        return JUML_OK;
    int64_t at = 0;
    for (int digit = 1, length = 0; digit <= moves; at += room_for(grid, exchange, digit++)) {
        JUML_TRY(juml_mpi_check(MPI_Get_count(&grid->statuses[digit - 1], MPI_BYTE, &length)));
        unpack(grid, slot_size(exchange), grid->in + at, length);
    }
    grid->stride *= grid->side;
    grid->dimensions--;
    grid->side = 0;
    return JUML_OK;
}

static void deliver(const juml_relay *grid, const juml_alltoall *exchange, char *incoming)
{
    const int64_t slot = slot_size(exchange);
    for (int distance = 1; distance < exchange->comm->size; distance++) {
        const int sender = juml_comm_ahead(exchange->comm, exchange->comm->size - distance);
        if (grid->lengths[distance] > 0)
            memcpy(incoming + juml_block_start(exchange, exchange->received, sender),
                   grid->held + distance * slot, (size_t)grid->lengths[distance]);
    }
}

juml_status juml_relay_advance(juml_relay *grid, const juml_alltoall *exchange, char *incoming, bool waits,
                               bool *is_done)
{
    int is_over = 1;
    while (is_over && grid->stride < exchange->comm->size) {
        JUML_TRY(grid->side == 0 ? post_stage(grid, exchange) : JUML_OK);
        JUML_TRY(end_stage(grid, exchange, waits, &is_over));
        if (grid->stride >= exchange->comm->size)
            deliver(grid, exchange, incoming);
    }
    *is_done = is_over;
    return JUML_OK;
}
