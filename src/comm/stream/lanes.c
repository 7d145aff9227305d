#include "comm/stream/lanes.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/stream/lattice.h"
#include "comm/traffic.h"

#include <inttypes.h>

enum {
    ALIGNMENT = 8,
    BUFFERS_IN_LANE = 3,
    USUAL_BUFFER = 1 << 16,
    USUAL_MEMORY = 3 << 20,
    LARGEST = 1 << 30
};
enum { TAG_BUFFER = JUML_WAVE_TAGS, TAG_RECEIPT = TAG_BUFFER + JUML_ORIGINS };

size_t juml_addressed_size(size_t item_size)
{
    const int64_t alignment = juml_min((int64_t)(item_size & -item_size), ALIGNMENT);
    return (size_t)juml_round_up((int64_t)(item_size + sizeof(int)), alignment);
}

static juml_status find_neighbours(juml_lanes *self, juml_lattice lattice)
{
    const int own = self->comm->rank;
    JUML_TRY(JUML_NEW(self->towards, lattice.ranks));
    for (int rank = 0; rank < lattice.ranks; rank++)
        if (rank != own && juml_lattice_hop(lattice, own, rank) == rank) {
            self->towards[rank] = self->count;
            self->count += JUML_ORIGINS;
        }
    JUML_TRY(JUML_NEW(self->lanes, self->count));
    for (int rank = 0; rank < lattice.ranks; rank++) {
        const int hop = juml_lattice_hop(lattice, own, rank);
        self->towards[rank] = self->towards[hop];
        for (int origin = 0; origin < JUML_ORIGINS && hop == rank && rank != own; origin++)
            *juml_lane_to(self, rank, (juml_origin)origin) = (juml_lane){.peer = rank,
                                                                         .origin = (juml_origin)origin,
                                                                         .buffer = MPI_REQUEST_NULL,
                                                                         .receipt = MPI_REQUEST_NULL};
    }
    return JUML_OK;
}

/* By rank 0, which has the most neighbours, so that it is the same on all. */
static int64_t usual_capacity(const juml_lanes *self, juml_lattice lattice)
{
    int64_t buffers = 1 + JUML_POSTED;
    for (int rank = 1; rank < lattice.ranks; rank++)
        buffers += juml_lattice_hop(lattice, 0, rank) == rank ? JUML_ORIGINS * BUFFERS_IN_LANE : 0;
    const int64_t bytes = juml_min(USUAL_MEMORY / buffers / ALIGNMENT * ALIGNMENT, USUAL_BUFFER);
    return juml_max(juml_min(bytes, self->comm->message_limit) / (int64_t)self->stride, 1);
}

static int64_t buffer_size(const juml_lanes *self)
{
    return juml_round_up(juml_max(self->capacity * (int64_t)self->stride, sizeof(juml_census)), ALIGNMENT);
}

juml_status juml_lanes_prepare(juml_lanes *lanes, const juml_comm *comm, size_t item_size,
                               const juml_stream_options *options)
{
    const juml_lattice lattice = juml_lattice_of(comm->size, options->dimensions);
    *lanes = (juml_lanes){.comm = comm,
                          .item_size = item_size,
                          .stride = lattice.side < comm->size ? juml_addressed_size(item_size) : item_size};
    lanes->capacity = options->buffer_items ? options->buffer_items : usual_capacity(lanes, lattice);
    if (lanes->capacity > LARGEST / (int64_t)lanes->stride)
        return juml_fail(JUML_ERROR_ARGUMENT, "a buffer of %" PRId64 " items would pass the limit of 1 GiB",
                         lanes->capacity);
    JUML_TRY(find_neighbours(lanes, lattice));
    const int64_t size = buffer_size(lanes);
    int64_t room = 0; /* not zeroed, so that a buffer costs nothing until it is used */
    JUML_TRY(juml_reserve(&lanes->memory, &room, (int64_t)lanes->count * BUFFERS_IN_LANE + 1 + JUML_POSTED,
                          (size_t)size));
    char *next = lanes->spare = lanes->memory;
    for (int i = 0; i < JUML_POSTED; i++)
        lanes->posted[i] = next += size;
    for (int i = 0; i < lanes->count; i++) {
        lanes->lanes[i].filling = next += size;
        lanes->lanes[i].flying = next += size;
        lanes->lanes[i].arrived = next += size;
    }
    return JUML_OK;
}

void juml_lanes_free(juml_lanes *lanes)
{
    free(lanes->towards);
    free(lanes->lanes);
    free(lanes->memory);
}

static void swap(char **one, char **other)
{
    char *kept = *one;
    *one = *other;
    *other = kept;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a request is waited for in a later call */

/* The message before has been answered, so the wait for it is short. */
static juml_status post(juml_lanes *self, const juml_lane *lane, int tag, int64_t bytes, MPI_Request *request)
{
    JUML_TRY(juml_mpi_check(MPI_Wait(request, MPI_STATUS_IGNORE)));
    self->sent++;
    juml_count_message(self->comm, lane->peer, bytes);
    return juml_mpi_check(MPI_Isend(lane->flying, (int)bytes, MPI_BYTE, lane->peer, tag + (int)lane->origin,
                                    self->comm->mpi, request));
}

static juml_status listen_at(juml_lanes *self, int place)
{
    return juml_mpi_check(MPI_Irecv(self->posted[place], (int)buffer_size(self), MPI_BYTE, MPI_ANY_SOURCE,
                                    MPI_ANY_TAG, self->comm->mpi, &self->receives[place]));
}

juml_status juml_lanes_listen(juml_lanes *lanes)
{
    lanes->sent = lanes->received = lanes->oldest = 0;
    for (int i = 0; i < JUML_POSTED; i++)
        JUML_TRY(listen_at(lanes, i));
    return JUML_OK;
}

static juml_status take_oldest(juml_lanes *self, MPI_Status *envelope)
{
    const int place = self->oldest;
    self->oldest = (place + 1) % JUML_POSTED;
    JUML_TRY(JUML_WAIT(self->comm, juml_mpi_check(MPI_Wait(&self->receives[place], envelope))));
    swap(&self->spare, &self->posted[place]);
    return listen_at(self, place);
}

juml_status juml_lanes_settle(juml_lanes *lanes)
{
    for (int i = 0; i < JUML_POSTED; i++) {
        JUML_TRY(juml_mpi_check(MPI_Cancel(&lanes->receives[i])));
        JUML_TRY(juml_mpi_check(MPI_Wait(&lanes->receives[i], MPI_STATUS_IGNORE)));
    }
    for (int i = 0; i < lanes->count; i++) {
        JUML_TRY(juml_mpi_check(MPI_Wait(&lanes->lanes[i].buffer, MPI_STATUS_IGNORE)));
        JUML_TRY(juml_mpi_check(MPI_Wait(&lanes->lanes[i].receipt, MPI_STATUS_IGNORE)));
    }
    return JUML_OK;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

juml_status juml_lane_launch(juml_lanes *lanes, juml_lane *lane)
{
    if (lane->is_awaiting || lane->filled == 0)
        return JUML_OK;
    const int64_t bytes = lane->filled * (int64_t)lanes->stride;
    swap(&lane->filling, &lane->flying);
    lane->filled = 0;
    lane->is_awaiting = true;
    return post(lanes, lane, TAG_BUFFER, bytes, &lane->buffer);
}

juml_status juml_lane_release(juml_lanes *lanes, juml_lane *lane)
{
    lane->next = lane->end = 0;
    return post(lanes, lane, TAG_RECEIPT, 0, &lane->receipt);
}

juml_status juml_lanes_receive(juml_lanes *lanes, int *tag)
{
    MPI_Status envelope;
    JUML_TRY(take_oldest(lanes, &envelope));
    *tag = envelope.MPI_TAG;
    if (*tag < JUML_WAVE_TAGS)
        return JUML_OK;
    lanes->received++;
    juml_lane *lane =
        juml_lane_to(lanes, envelope.MPI_SOURCE, (juml_origin)((*tag - TAG_BUFFER) % JUML_ORIGINS));
    if (*tag >= TAG_RECEIPT) {
        lane->is_awaiting = false;
        return lane->filled == lanes->capacity ? juml_lane_launch(lanes, lane) : JUML_OK;
    }
    int bytes = 0;
    JUML_TRY(juml_mpi_check(MPI_Get_count(&envelope, MPI_BYTE, &bytes)));
    swap(&lanes->spare, &lane->arrived);
    lane->end = bytes / (int64_t)lanes->stride;
    return JUML_OK;
}
