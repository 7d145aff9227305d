/* The transport on one MPI window, which stays locked for all. A queue remembers the ranks at which it has
 * operations open, so that a context waits only for those. */
#include "comm/onesided/transport.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"

#include <sys/statvfs.h>
#include <unistd.h>

/* A fence costs nothing until the next operation at a rank that it guards. */
enum { UNLISTED, IDLE, OPEN, FENCED };

typedef struct queue {
    char *states; /* of each rank */
    int *listed;
    int count;
} queue;

typedef struct window {
    MPI_Win mpi;
    bool is_made; /* on all ranks */
    queue *queues;
} window;

/* --- Opening --- */

/* A rank that finds no room inside MPI's call would leave the others waiting there. */
static juml_status check_room(int64_t bytes, int ranks_here)
{
    double room = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct statvfs shared;
    if (ranks_here > 1 && statvfs("/dev/shm", &shared) == 0 && shared.f_blocks > 0)
        room = (double)shared.f_bavail * (double)shared.f_frsize;
    if ((double)bytes * ranks_here <= room * 0.9)
        return JUML_OK;
    return juml_fail(JUML_ERROR_MEMORY, "the heaps of a host's %d ranks take %s, but it has %s to share",
                     ranks_here, juml_spell_bytes((double)bytes * ranks_here).text,
                     juml_spell_bytes(room).text);
}

/* If only some ranks get a window, they cannot free it, which takes all. */
static juml_status allocate(juml_segment *segment)
{
    window *self = segment->state;
    const int code = (segment->is_shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        segment->bytes, 1, MPI_INFO_NULL, segment->comm->mpi, &segment->base, &self->mpi);
    if (juml_mpi_check(code) != JUML_OK)
        juml_fail(
            JUML_ERROR_MPI,
            "there is no one-sided communication between these ranks, since no window could be made (%s); "
            "across hosts, Open MPI may need --mca osc sm,pt2pt",
            juml_last_error());
    JUML_TRY(juml_comm_agree(segment->comm, code == MPI_SUCCESS ? JUML_OK : JUML_ERROR_MPI));
    self->is_made = true;
    JUML_TRY(juml_mpi_check(MPI_Win_set_errhandler(self->mpi, MPI_ERRORS_RETURN)));
    return juml_mpi_check(MPI_Win_lock_all(MPI_MODE_NOCHECK, self->mpi));
}

static juml_status open_window(juml_segment *segment)
{
    const juml_comm *comm = segment->comm;
    window *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    segment->state = self;
    JUML_TRY(JUML_NEW(self->queues, segment->queues));
    for (int i = 0; i < segment->queues; i++) {
        JUML_TRY(JUML_NEW(self->queues[i].states, comm->size));
        JUML_TRY(JUML_NEW(self->queues[i].listed, comm->size));
    }
    juml_comm host = {0};
    const juml_status status = juml_comm_open_host(comm, &host);
    const int ranks_here = host.size;
    juml_comm_close(&host);
    JUML_TRY(juml_comm_agree(comm, status == JUML_OK ? check_room(segment->bytes, ranks_here) : status));
#ifndef JUML_SIMULATED /* SimGrid's shared windows are broken */
    segment->is_shared = ranks_here == comm->size;
    if (segment->is_shared) {
        const juml_status shared = allocate(segment);
        if (shared == JUML_OK || self->is_made)
            return shared;
        segment->is_shared = false;
    }
#endif
    return allocate(segment);
}

static void close_window(juml_segment *segment)
{
    window *self = segment->state;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (self && self->is_made && !finalized) {
        MPI_Win_unlock_all(self->mpi);
        MPI_Win_free(&self->mpi);
    }
    for (int i = 0; self && self->queues && i < segment->queues; i++) {
        free(self->queues[i].states);
        free(self->queues[i].listed);
    }
    free(self ? self->queues : NULL);
    free(self);
}

/* --- Operations --- */

static juml_status begin_at(const window *self, queue *own, int rank)
{
    if (own->states[rank] == FENCED)
        JUML_TRY(juml_mpi_check(MPI_Win_flush(rank, self->mpi)));
    if (own->states[rank] == UNLISTED)
        own->listed[own->count++] = rank;
    own->states[rank] = OPEN;
    return JUML_OK;
}

static juml_status transfer(juml_segment *segment, int index, const juml_rma_transfer *what)
{
    const window *self = segment->state;
    JUML_TRY(begin_at(self, &self->queues[index], what->rank));
    for (int64_t done = 0; done < what->bytes; done += segment->comm->message_limit) {
        const int now = (int)juml_min(what->bytes - done, segment->comm->message_limit);
        char *local = (char *)what->local + done;
        const MPI_Aint at = what->offset + done;
        JUML_TRY(juml_mpi_check(
            what->is_put ? MPI_Put(local, now, MPI_BYTE, what->rank, at, now, MPI_BYTE, self->mpi)
                         : MPI_Get(local, now, MPI_BYTE, what->rank, at, now, MPI_BYTE, self->mpi)));
    }
    return what->is_blocking ? juml_mpi_check(MPI_Win_flush_local(what->rank, self->mpi)) : JUML_OK;
}

static juml_status update(juml_segment *segment, int index, const juml_word_update *what, int64_t *before)
{
    const window *self = segment->state;
    const MPI_Op operations[] = {
        [JUML_ATOMIC_FETCH] = MPI_NO_OP, [JUML_ATOMIC_SWAP] = MPI_REPLACE, [JUML_ATOMIC_ADD] = MPI_SUM,
        [JUML_ATOMIC_AND] = MPI_BAND,    [JUML_ATOMIC_OR] = MPI_BOR,       [JUML_ATOMIC_XOR] = MPI_BXOR};
    int64_t expected = what->expected;
    JUML_TRY(begin_at(self, &self->queues[index], what->rank));
    JUML_TRY(juml_mpi_check(what->operation == JUML_ATOMIC_COMPARE_SWAP
                                ? MPI_Compare_and_swap(&what->value, &expected, before, MPI_INT64_T,
                                                       what->rank, what->offset, self->mpi)
                                : MPI_Fetch_and_op(&what->value, before, MPI_INT64_T, what->rank,
                                                   what->offset, operations[what->operation], self->mpi)));
    self->queues[index].states[what->rank] = IDLE;
    return juml_mpi_check(MPI_Win_flush(what->rank, self->mpi));
}

static juml_status fence(juml_segment *segment, int index)
{
    const queue *own = &((const window *)segment->state)->queues[index];
    for (int i = 0; i < own->count; i++)
        if (own->states[own->listed[i]] == OPEN)
            own->states[own->listed[i]] = FENCED;
    return JUML_OK;
}

static juml_status quiet(juml_segment *segment, int index)
{
    const window *self = segment->state;
    for (queue *own = &self->queues[index]; own->count > 0; own->count--) {
        const int rank = own->listed[own->count - 1];
        if (own->states[rank] != IDLE)
            JUML_TRY(juml_mpi_check(MPI_Win_flush(rank, self->mpi)));
        own->states[rank] = UNLISTED;
    }
    return JUML_OK;
}

/* The probe only makes MPI attend to what has come in. */
static juml_status synchronise(juml_segment *segment)
{
    int found = 0;
    JUML_TRY(juml_mpi_check(
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, segment->comm->mpi, &found, MPI_STATUS_IGNORE)));
    return juml_mpi_check(MPI_Win_sync(((const window *)segment->state)->mpi));
}

const juml_transport_table juml_window_transport = {open_window, close_window, transfer,   update,
                                                    fence,       quiet,        synchronise};
