/* The inside of a heap. heap.c makes it and deals its blocks; rma.c has the contexts. */
#ifndef JUML_COMM_ONESIDED_HEAP_H
#define JUML_COMM_ONESIDED_HEAP_H

#include "comm/exchange.h"
#include "comm/onesided/transport.h"

#include <pthread.h>

typedef struct juml_rma_queue {
    pthread_mutex_t lock;
    int users;
} juml_rma_queue;

struct juml_heap {
    juml_segment segment;
    const juml_transport_table *transport;
    pthread_t main_thread; /* the one that made it, which below MPI_THREAD_SERIALIZED no other may */
    juml_rma_queue *pool;
    juml_span *blocks; /* in the order of their places, which are the same on all ranks */
    int64_t block_count, block_room;
};

/* Local. Completes what every queue holds. */
juml_status juml_heap_quiet(juml_heap *heap);
juml_status juml_heap_synchronise(juml_heap *heap);

/* COLLECTIVE. Whether atomics at `holder` complete while that rank makes no MPI call. Unless the memory is
 * shared, it tries them on `word`, which holds zero, for up to 60 ms. A busy machine may make it say no. */
juml_status juml_rma_is_passive(juml_rma *rma, int64_t *word, int holder, bool *is_passive);

#endif
