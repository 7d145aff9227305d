/* The transport on Open MPI's OpenSHMEM. The heap is one block of the library's own, and a queue is a
 * context.
 */
#include "comm/onesided/transport.h"

#include <shmem.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

/* --- Starting and ending ---
 *
 * The library ends itself when the process exits. That crashes if the program has finalised MPI by then, and
 * hangs over TCP once a context has been made. Ending it earlier would finalise the program's MPI. So it is
 * told that there is nothing to end, and the system takes back what it holds. */

extern bool oshmem_shmem_initialized, oshmem_shmem_aborted;

static void abandon(void)
{
    oshmem_shmem_aborted = true;
}

static juml_status start(juml_segment *segment)
{
    if (!oshmem_shmem_initialized) {              /* else the program uses it too, and ends it */
        setenv("OMPI_MCA_memory", "^patcher", 0); /* its hooks would outlive their code */
        int granted = 0;
        if (shmem_init_thread(segment->thread_level, &granted) != 0 || atexit(abandon) != 0)
            return segment->fail(JUML_ERROR_MPI, "OpenSHMEM could not start");
    }
    int level = 0;
    shmem_query_thread(&level);
    segment->thread_level = level < segment->thread_level ? level : segment->thread_level;
    return JUML_OK;
}

static juml_status open_heap(juml_segment *segment)
{
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(segment->comm->mpi, MPI_COMM_WORLD, &likeness);
    if (likeness != MPI_CONGRUENT)
        return segment->fail(JUML_ERROR_MPI,
                             "OpenSHMEM serves only all ranks of MPI_COMM_WORLD, in their order");
    JUML_TRY(start(segment));
    segment->base = shmem_align(ALIGNMENT, (size_t)segment->bytes);
    if (!segment->base)
        return segment->fail(JUML_ERROR_MEMORY,
                             "OpenSHMEM has no room for the heap; raise SHMEM_SYMMETRIC_SIZE");
    segment->state = calloc((size_t)segment->queues, sizeof(shmem_ctx_t));
    return segment->state ? JUML_OK : segment->fail(JUML_ERROR_MEMORY, "out of memory");
}

static void close_heap(juml_segment *segment)
{
    shmem_ctx_t *contexts = segment->state;
    int finalized = 0;
    MPI_Finalized(&finalized);
    for (int i = 0; contexts && !finalized && i < segment->queues; i++)
        if (contexts[i] && contexts[i] != SHMEM_CTX_DEFAULT)
            shmem_ctx_destroy(contexts[i]);
    if (segment->base && !finalized)
        shmem_free(segment->base);
    free((void *)contexts);
}

/* --- Operations --- */

/* Made on first use. Where the library has none to spare, the default does the same, only less freely. */
static shmem_ctx_t context_of(const juml_segment *segment, int queue)
{
    shmem_ctx_t *context = (shmem_ctx_t *)segment->state + queue;
    if (!*context && (queue == 0 || shmem_ctx_create(SHMEM_CTX_SERIALIZED, context) != 0))
        *context = SHMEM_CTX_DEFAULT;
    return *context;
}

static juml_status transfer(juml_segment *segment, int queue, const juml_rma_transfer *what)
{
    shmem_ctx_t context = context_of(segment, queue);
    char *remote = segment->base + what->offset;
    const size_t bytes = (size_t)what->bytes;
    if (what->is_put)
        (what->is_blocking ? shmem_ctx_putmem : shmem_ctx_putmem_nbi)(context, remote, what->local, bytes,
                                                                      what->rank);
    else
        (what->is_blocking ? shmem_ctx_getmem : shmem_ctx_getmem_nbi)(context, what->local, remote, bytes,
                                                                      what->rank);
    return JUML_OK;
}

/* The library's own bitwise atomics lose updates (Open MPI 4.1.4 on UCX 1.13). */
static long apply_to_bits(shmem_ctx_t context, long *word, const juml_word_update *what)
{
    for (long guess = 0;;) {
        const long next = what->operation == JUML_ATOMIC_AND  ? guess & what->value
                          : what->operation == JUML_ATOMIC_OR ? guess | what->value
                                                              : guess ^ what->value;
        const long found = shmem_ctx_long_atomic_compare_swap(context, word, guess, next, what->rank);
        if (found == guess)
            return found;
        guess = found;
    }
}

static long apply(shmem_ctx_t context, long *word, const juml_word_update *what)
{
    _Static_assert(sizeof(long) == sizeof(int64_t), "the words are longs");
    switch (what->operation) {
    case JUML_ATOMIC_FETCH:
        return shmem_ctx_long_atomic_fetch(context, word, what->rank);
    case JUML_ATOMIC_SWAP:
        return shmem_ctx_long_atomic_swap(context, word, what->value, what->rank);
    case JUML_ATOMIC_ADD:
        return shmem_ctx_long_atomic_fetch_add(context, word, what->value, what->rank);
    case JUML_ATOMIC_COMPARE_SWAP:
        return shmem_ctx_long_atomic_compare_swap(context, word, what->expected, what->value, what->rank);
    default:
        return apply_to_bits(context, word, what);
    }
}

static juml_status update(juml_segment *segment, int queue, const juml_word_update *what, int64_t *before)
{
    *before = apply(context_of(segment, queue), (long *)(segment->base + what->offset), what);
    return JUML_OK;
}

static juml_status fence(juml_segment *segment, int queue)
{
    shmem_ctx_fence(context_of(segment, queue));
    return JUML_OK;
}

static juml_status quiet(juml_segment *segment, int queue)
{
    shmem_ctx_t context = ((shmem_ctx_t *)segment->state)[queue];
    if (context)
        shmem_ctx_quiet(context);
    return JUML_OK;
}

/* The two libraries have one progress engine, which the probe turns. */
static juml_status synchronise(juml_segment *segment)
{
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, segment->comm->mpi, &found, MPI_STATUS_IGNORE);
    atomic_thread_fence(memory_order_seq_cst);
    return JUML_OK;
}

JUML_API const juml_transport_table JUML_TRANSPORT_SYMBOL = {open_heap, close_heap, transfer,   update,
                                                             fence,     quiet,      synchronise};
