/* One-sided communication in the manner of OpenSHMEM 1.4: a symmetric heap, and contexts through which
 * threads reach its copies on other ranks. It needs MPI alone.
 *
 * A place on another rank is named by the address of the same place in this rank's heap. */
#ifndef JUML_ONESIDED_H
#define JUML_ONESIDED_H

#include <juml/comm.h>

/* --- The heap --- */

typedef struct juml_heap juml_heap;

typedef enum juml_transport {
    JUML_TRANSPORT_MPI = 0,
    JUML_TRANSPORT_OPENSHMEM = 1 /* a module; only for all ranks of MPI_COMM_WORLD, in their order */
} juml_transport;

/* Zero chooses the default. All ranks pass the same. */
typedef struct juml_heap_options {
    size_t size; /* of this structure */
    juml_transport transport;
    int queues; /* in the pool, 8 by default and at most 1024; more contexts than that share them */
} juml_heap_options;

/* COLLECTIVE. `bytes` on each rank; `options` may be NULL. It fails with JUML_ERROR_MPI where the transport
 * is missing or cannot join these ranks, and the communicator then works as before. */
JUML_API juml_status juml_heap_create(const juml_comm *comm, int64_t bytes, const juml_heap_options *options,
                                      juml_heap **heap);

/* COLLECTIVE, after its contexts and before its communicator. */
JUML_API void juml_heap_destroy(juml_heap *heap);

/* COLLECTIVE, with the same size. The block is zeroed on all ranks before any returns. It is aligned to 8
 * bytes, and takes a multiple of 64. */
JUML_API juml_status juml_heap_allocate(juml_heap *heap, int64_t bytes, void **block);

/* COLLECTIVE, with the same block. It is a barrier too. */
JUML_API juml_status juml_heap_free(juml_heap *heap, void *block);

/* COLLECTIVE. Completes what all contexts of all ranks have begun. After it, a rank's own loads see what was
 * put, and gets see what it stored. */
JUML_API juml_status juml_heap_barrier(juml_heap *heap);

/* --- Contexts ---
 *
 * Each serves one thread at a time, and several may be in use at once. Under MPI_THREAD_SERIALIZED they take
 * turns, and no other MPI call or collective of juml may run meanwhile. At lower levels, any thread but the
 * main one is refused. A failure is this rank's alone. A call may have to wait until its target calls MPI. */

typedef struct juml_rma juml_rma;

JUML_API juml_status juml_rma_create(juml_heap *heap, juml_rma **rma);

/* It first completes what the context has begun. */
JUML_API void juml_rma_destroy(juml_rma *rma);

/* After a put, `source` may change, though the bytes may not have arrived. After a get, they have. */
JUML_API juml_status juml_rma_put(juml_rma *rma, void *target, const void *source, int64_t bytes, int rank);
JUML_API juml_status juml_rma_get(juml_rma *rma, void *target, const void *source, int64_t bytes, int rank);

/* The same, but the local array is in use until the next juml_rma_quiet(). */
JUML_API juml_status juml_rma_put_begin(juml_rma *rma, void *target, const void *source, int64_t bytes,
                                        int rank);
JUML_API juml_status juml_rma_get_begin(juml_rma *rma, void *target, const void *source, int64_t bytes,
                                        int rank);

/* The context's earlier puts to a rank arrive before its later puts and atomics to that rank. */
JUML_API juml_status juml_rma_fence(juml_rma *rma);

/* Completes all that the context has begun. */
JUML_API juml_status juml_rma_quiet(juml_rma *rma);

/* MPI only promises that atomics of one kind, and fetches, may meet on a word. */
typedef enum juml_atomic {
    JUML_ATOMIC_FETCH = 0,
    JUML_ATOMIC_SWAP = 1,
    JUML_ATOMIC_ADD = 2,
    JUML_ATOMIC_AND = 3,
    JUML_ATOMIC_OR = 4,
    JUML_ATOMIC_XOR = 5
} juml_atomic;

/* Both are complete when they return. `before`, which may be NULL, gets what the word held. */
JUML_API juml_status juml_rma_atomic(juml_rma *rma, juml_atomic operation, int64_t *word, int64_t value,
                                     int rank, int64_t *before);
JUML_API juml_status juml_rma_compare_swap(juml_rma *rma, int64_t *word, int64_t expected, int64_t value,
                                           int rank, int64_t *before);

/* Waits while this rank's `word` holds `value`, for at most `seconds`, and gives what it holds then. The
 * rank's loads then see all that arrived before the atomic that changed it. */
JUML_API juml_status juml_rma_wait_while(juml_rma *rma, int64_t *word, int64_t value, double seconds,
                                         int64_t *now);

#endif
