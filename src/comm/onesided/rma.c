/* Contexts: they check their arguments, take the turns that MPI's thread level asks for, and count the
 * traffic. A context is only its place in the pool, so any number of them hold no more of the transport's
 * resources. */
#include "comm/onesided/heap.h"

#include "base/memory.h"
#include "comm/traffic.h"

#include <inttypes.h>
#include <sched.h>
#include <time.h>

struct juml_rma {
    juml_heap *heap;
    int queue;
};

/* These are the process's, since heaps share the one MPI, and may share a ledger. */
static pthread_mutex_t mpi_lock = PTHREAD_MUTEX_INITIALIZER, books_lock = PTHREAD_MUTEX_INITIALIZER;

/* --- Turns --- */

static pthread_mutex_t *lock_of(const juml_rma *self)
{
    return self->heap->segment.thread_level == MPI_THREAD_MULTIPLE ? &self->heap->pool[self->queue].lock
                                                                   : &mpi_lock;
}

static juml_status enter(const juml_rma *self)
{
    if (!self)
        return juml_fail(JUML_ERROR_ARGUMENT, "the one-sided context is NULL");
    if (self->heap->segment.thread_level < MPI_THREAD_SERIALIZED &&
        !pthread_equal(pthread_self(), self->heap->main_thread))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "only the main thread may communicate; for others, start MPI with "
                         "MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE");
    pthread_mutex_lock(lock_of(self));
    return JUML_OK;
}

static juml_status leave(const juml_rma *self, juml_status status)
{
    pthread_mutex_unlock(lock_of(self));
    return status;
}

/* --- The pool --- */

juml_status juml_rma_create(juml_heap *heap, juml_rma **rma)
{
    if (rma)
        *rma = NULL;
    if (!heap || !rma)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
    JUML_TRY(JUML_NEW(*rma, 1));
    pthread_mutex_lock(&books_lock);
    int idlest = 0;
    for (int i = 1; i < heap->segment.queues; i++)
        idlest = heap->pool[i].users < heap->pool[idlest].users ? i : idlest;
    heap->pool[idlest].users++;
    pthread_mutex_unlock(&books_lock);
    **rma = (juml_rma){heap, idlest};
    return JUML_OK;
}

void juml_rma_destroy(juml_rma *rma)
{
    if (!rma)
        return;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (!finalized)
        (void)juml_rma_quiet(rma);
    pthread_mutex_lock(&books_lock);
    rma->heap->pool[rma->queue].users--;
    pthread_mutex_unlock(&books_lock);
    free(rma);
}

/* --- Operations --- */

static juml_status locate(const juml_rma *self, const void *address, int64_t bytes, int rank, int64_t *offset)
{
    const juml_segment *segment = &self->heap->segment;
    if (rank < 0 || rank >= segment->comm->size)
        return juml_fail(JUML_ERROR_ARGUMENT, "there is no rank %d; the ranks are 0 to %d", rank,
                         segment->comm->size - 1);
    *offset = (int64_t)((uintptr_t)address - (uintptr_t)segment->base);
    if (bytes < 0 || *offset < 0 || bytes > segment->bytes - *offset)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the %" PRId64 " bytes at rank %d do not lie in the symmetric heap", bytes, rank);
    return JUML_OK;
}

/* The ledger holds what a rank sends, which for a get is only the request. */
static void count(const juml_rma *self, int rank, int64_t bytes)
{
    pthread_mutex_lock(&books_lock);
    juml_count_message(self->heap->segment.comm, rank, bytes);
    pthread_mutex_unlock(&books_lock);
}

static juml_status transfer_in_turn(juml_rma *self, const void *remote, juml_rma_transfer *what)
{
    if (what->bytes == 0)
        return JUML_OK;
    if (!what->local)
        return juml_fail(JUML_ERROR_ARGUMENT, "the local array of a %s is NULL",
                         what->is_put ? "put" : "get");
    JUML_TRY(locate(self, remote, what->bytes, what->rank, &what->offset));
    count(self, what->rank, what->is_put ? what->bytes : 0);
    return self->heap->transport->transfer(&self->heap->segment, self->queue, what);
}

static juml_status transfer(juml_rma *self, void *target, const void *source, juml_rma_transfer what)
{
    what.local = what.is_put ? (void *)source : target;
    JUML_TRY(enter(self));
    return leave(self, transfer_in_turn(self, what.is_put ? target : source, &what));
}

juml_status juml_rma_put(juml_rma *rma, void *target, const void *source, int64_t bytes, int rank)
{
    return transfer(rma, target, source,
                    (juml_rma_transfer){.is_put = true, .is_blocking = true, .rank = rank, .bytes = bytes});
}

juml_status juml_rma_get(juml_rma *rma, void *target, const void *source, int64_t bytes, int rank)
{
    return transfer(rma, target, source,
                    (juml_rma_transfer){.is_blocking = true, .rank = rank, .bytes = bytes});
}

juml_status juml_rma_put_begin(juml_rma *rma, void *target, const void *source, int64_t bytes, int rank)
{
    return transfer(rma, target, source, (juml_rma_transfer){.is_put = true, .rank = rank, .bytes = bytes});
}

juml_status juml_rma_get_begin(juml_rma *rma, void *target, const void *source, int64_t bytes, int rank)
{
    return transfer(rma, target, source, (juml_rma_transfer){.rank = rank, .bytes = bytes});
}

static juml_status update_in_turn(juml_rma *self, const int64_t *word, juml_word_update *what,
                                  int64_t *before)
{
    JUML_TRY(locate(self, word, sizeof *word, what->rank, &what->offset));
    if (what->offset % (int64_t)sizeof *word)
        return juml_fail(JUML_ERROR_ARGUMENT, "the word of an atomic must be aligned to 8 bytes");
    count(self, what->rank, sizeof *word);
    return self->heap->transport->update(&self->heap->segment, self->queue, what, before);
}

static juml_status update(juml_rma *self, const int64_t *word, juml_word_update what, int64_t *before)
{
    int64_t held = 0;
    JUML_TRY(enter(self));
    JUML_TRY(leave(self, update_in_turn(self, word, &what, &held)));
    if (before)
        *before = held;
    return JUML_OK;
}

juml_status juml_rma_atomic(juml_rma *rma, juml_atomic operation, int64_t *word, int64_t value, int rank,
                            int64_t *before)
{
    if ((unsigned)operation > JUML_ATOMIC_XOR)
        return juml_fail(JUML_ERROR_ARGUMENT, "there is no atomic operation %d", (int)operation);
    return update(rma, word, (juml_word_update){.operation = (int)operation, .rank = rank, .value = value},
                  before);
}

juml_status juml_rma_compare_swap(juml_rma *rma, int64_t *word, int64_t expected, int64_t value, int rank,
                                  int64_t *before)
{
    const juml_word_update what = {
        .operation = JUML_ATOMIC_COMPARE_SWAP, .rank = rank, .value = value, .expected = expected};
    return update(rma, word, what, before);
}

/* --- Order and completion --- */

juml_status juml_rma_fence(juml_rma *rma)
{
    JUML_TRY(enter(rma));
    return leave(rma, rma->heap->transport->fence(&rma->heap->segment, rma->queue));
}

juml_status juml_rma_quiet(juml_rma *rma)
{
    JUML_TRY(enter(rma));
    return leave(rma, rma->heap->transport->quiet(&rma->heap->segment, rma->queue));
}

juml_status juml_heap_quiet(juml_heap *heap)
{
    for (int i = 0; i < heap->segment.queues; i++)
        JUML_TRY(juml_rma_quiet(&(juml_rma){heap, i}));
    return JUML_OK;
}

static juml_status synchronise(const juml_rma *self)
{
    JUML_TRY(enter(self));
    return leave(self, self->heap->transport->synchronise(&self->heap->segment));
}

juml_status juml_heap_synchronise(juml_heap *heap)
{
    return synchronise(&(juml_rma){heap, 0});
}

/* MPI_Wtime() would be an MPI call out of turn. */
static double read_clock(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Between two looks the lock is free, since another thread may be the one that is waited for. */
juml_status juml_rma_wait_while(juml_rma *rma, int64_t *word, int64_t value, double seconds, int64_t *now)
{
    if (!rma || !now || !(seconds >= 0))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL or a negative time", __func__);
    for (const double start = read_clock();; sched_yield()) {
        JUML_TRY(juml_rma_atomic(rma, JUML_ATOMIC_FETCH, word, 0, rma->heap->segment.comm->rank, now));
        JUML_TRY(synchronise(rma));
        if (*now != value || read_clock() - start >= seconds)
            return JUML_OK;
    }
}

/* --- Progress --- */

enum { NAPS_BEFORE_ASKING = 10, MOST_NAPS = 60 };

static void nap(int milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000L}, NULL);
}

/* A few ranks, near and far, since a whole job would queue up. */
static bool asks(const juml_comm *comm, int rank, int holder)
{
    const int distance = abs(rank - holder);
    return distance > 0 &&
           (distance == 1 || distance == comm->size / 2 || rank == 0 || rank == comm->size - 1);
}

/* It makes no MPI call, and counts only what it sees arrive. */
static bool watch_arrivals(const juml_comm *comm, const volatile int64_t *word)
{
    if (*word != 0)
        return false;
    int64_t awaited = 0;
    for (int rank = 0; rank < comm->size; rank++)
        awaited += asks(comm, rank, comm->rank);
    for (int naps = 0; naps < MOST_NAPS && *word < awaited; naps++)
        nap(1);
    return *word == awaited;
}

juml_status juml_rma_is_passive(juml_rma *rma, int64_t *word, int holder, bool *is_passive)
{
    const juml_comm *comm = rma->heap->segment.comm;
    *is_passive = true;
    if (rma->heap->segment.is_shared)
        return JUML_OK;
    const bool is_asking = asks(comm, comm->rank, holder);
    JUML_TRY(is_asking ? juml_rma_atomic(rma, JUML_ATOMIC_FETCH, word, 0, holder, NULL)
                       : JUML_OK); /* connects */
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    if (comm->rank == holder)
        *is_passive = watch_arrivals(comm, word);
    if (is_asking) {
        nap(NAPS_BEFORE_ASKING);
        JUML_TRY(juml_rma_atomic(rma, JUML_ATOMIC_ADD, word, 1, holder, NULL));
    }
    return juml_comm_allreduce(comm, is_passive, 1, MPI_C_BOOL, MPI_LAND);
}
