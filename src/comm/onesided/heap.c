#include "comm/onesided/heap.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/own_folder.h"
#include "base/text.h"
#include "comm/queue.h"

#include <inttypes.h>

enum { GRAIN = 64, USUAL_QUEUES = 8, MOST_QUEUES = 1024 };

#define SPELL(name) #name
#define NAME_OF(symbol) SPELL(symbol)

/* --- Creating --- */

/* OpenSHMEM cannot be unloaded, so the module stays. */
static juml_status load_openshmem(const juml_transport_table **table)
{
    char path[2 * PATH_MAX];
    if (juml_find_module("openshmem", path, sizeof path) != JUML_OK)
        return juml_fail(JUML_ERROR_MPI, "cannot use OpenSHMEM: %s", juml_last_error());
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *table = module ? dlsym(module, NAME_OF(JUML_TRANSPORT_SYMBOL)) : NULL;
    return *table ? JUML_OK : juml_fail(JUML_ERROR_MPI, "cannot use OpenSHMEM: %s", dlerror());
}

static juml_status check(int64_t bytes, const juml_heap_options *options)
{
    if (options->size != sizeof *options)
        return juml_fail(JUML_ERROR_ARGUMENT, "the heap's options must start with their size");
    if (bytes < 1 || bytes > INT64_MAX - GRAIN)
        return juml_fail(JUML_ERROR_ARGUMENT, "a heap cannot have %" PRId64 " bytes", bytes);
    if ((unsigned)options->transport > JUML_TRANSPORT_OPENSHMEM)
        return juml_fail(JUML_ERROR_ARGUMENT, "there is no transport %d", (int)options->transport);
    if (options->queues < 0 || options->queues > MOST_QUEUES)
        return juml_fail(JUML_ERROR_ARGUMENT, "a heap has 1 to %d queues, not %d", MOST_QUEUES,
                         options->queues);
    return JUML_OK;
}

static juml_status create(const juml_comm *comm, int64_t bytes, const juml_heap_options *options,
                          juml_heap **made)
{
    JUML_TRY(check(bytes, options));
    JUML_TRY(JUML_NEW(*made, 1));
    juml_heap *self = *made;
    const int queues = options->queues ? options->queues : USUAL_QUEUES;
    self->segment = (juml_segment){
        .comm = comm, .bytes = juml_round_up(bytes, GRAIN), .queues = queues, .fail = juml_fail};
    self->main_thread = pthread_self();
    JUML_TRY(JUML_NEW(self->pool, queues));
    for (int i = 0; i < queues; i++)
        pthread_mutex_init(&self->pool[i].lock, NULL);
    JUML_TRY(juml_mpi_check(MPI_Query_thread(&self->segment.thread_level)));
    const juml_transport_table *transport = &juml_window_transport;
    JUML_TRY(options->transport == JUML_TRANSPORT_OPENSHMEM ? load_openshmem(&transport) : JUML_OK);
    JUML_TRY(juml_comm_require_same(comm, (uint64_t)bytes << 1 | options->transport,
                                    "the heap's size or transport"));
    self->transport = transport;
    return transport->open(&self->segment);
}

juml_status juml_heap_create(const juml_comm *comm, int64_t bytes, const juml_heap_options *options,
                             juml_heap **heap)
{
    static const juml_heap_options defaults = {.size = sizeof defaults};
    juml_heap *made = NULL;
    juml_status status = comm && heap ? create(comm, bytes, options ? options : &defaults, &made)
                                      : juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
    status = comm ? juml_comm_agree(comm, status) : status;
    if (status != JUML_OK)
        juml_heap_destroy(made);
    if (heap)
        *heap = status == JUML_OK ? made : NULL;
    return status;
}

void juml_heap_destroy(juml_heap *heap)
{
    if (!heap)
        return;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (heap->transport && !finalized)
        (void)juml_queue_finish(heap->segment.comm); /* closing waits for ranks that may wait for those */
    if (heap->transport)
        heap->transport->close(&heap->segment);
    for (int i = 0; heap->pool && i < heap->segment.queues; i++)
        pthread_mutex_destroy(&heap->pool[i].lock);
    free(heap->pool);
    free(heap->blocks);
    free(heap);
}

/* --- Meeting --- */

static juml_status meet(juml_heap *heap, juml_status status)
{
    status = status == JUML_OK ? juml_heap_quiet(heap) : status;
    status = status == JUML_OK ? juml_heap_synchronise(heap) : status;
    JUML_TRY(juml_comm_agree(heap->segment.comm, status));
    return juml_heap_synchronise(heap);
}

juml_status juml_heap_barrier(juml_heap *heap)
{
    return heap ? meet(heap, JUML_OK) : juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
}

/* --- Blocks. Each rank keeps the same list, so the first gap that fits is the same on all. --- */

static juml_status take_block(juml_heap *self, int64_t bytes, void **block)
{
    if (!block || bytes < 1)
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot allocate %" PRId64 " bytes%s", bytes,
                         block ? "" : " for NULL");
    JUML_TRY(juml_reserve(&self->blocks, &self->block_room, self->block_count + 1, sizeof *self->blocks));
    JUML_TRY(juml_comm_require_same(self->segment.comm, (uint64_t)bytes, "the size of a block"));
    for (int64_t i = 0, first = 0; i <= self->block_count; i++) {
        juml_span *next = self->blocks + i;
        if ((i < self->block_count ? next->first : self->segment.bytes) - first >= bytes) {
            memmove(next + 1, next, (size_t)(self->block_count++ - i) * sizeof *next);
            *next = (juml_span){first, juml_round_up(bytes, GRAIN)};
            *block = memset(self->segment.base + first, 0, (size_t)bytes);
            return JUML_OK;
        }
        first = i < self->block_count ? next->first + next->count : first;
    }
    return juml_fail(JUML_ERROR_MEMORY, "the heap of %s has no room left for %s",
                     juml_spell_bytes((double)self->segment.bytes).text,
                     juml_spell_bytes((double)bytes).text);
}

juml_status juml_heap_allocate(juml_heap *heap, int64_t bytes, void **block)
{
    if (block)
        *block = NULL;
    return heap ? meet(heap, take_block(heap, bytes, block))
                : juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
}

static juml_status return_block(juml_heap *self, const void *block)
{
    int64_t i = 0;
    while (i < self->block_count && self->segment.base + self->blocks[i].first != block)
        i++;
    if (i == self->block_count && block)
        return juml_fail(JUML_ERROR_ARGUMENT, "the address to free is not that of a block of this heap");
    JUML_TRY(juml_comm_require_same(self->segment.comm, (uint64_t)i, "the block to free"));
    if (block)
        memmove(self->blocks + i, self->blocks + i + 1,
                (size_t)(--self->block_count - i) * sizeof *self->blocks);
    return JUML_OK;
}

juml_status juml_heap_free(juml_heap *heap, void *block)
{
    return heap ? meet(heap, return_block(heap, block))
                : juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
}
