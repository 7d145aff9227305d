/* Heaps and contexts, against what two-sided MPI or plain arithmetic says. test_onesided_settings.py runs
 * this again at other thread levels and on other transports, which it chooses through the environment. */
#include "../scope.h"

#include "comm/onesided/heap.h"
#include "context/context.h"

enum { LENGTH = 300, THREADS = 4, TURNS = 25, MOST_RANKS = 32 };

__attribute__((constructor)) static void start_mpi(void)
{
    const char *level = getenv("JUML_TEST_THREAD_LEVEL");
    int granted = 0;
    if (level)
        MPI_Init_thread(NULL, NULL,
                        strcmp(level, "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &granted);
}

static juml_heap_options chosen(void)
{
    return (juml_heap_options){sizeof(juml_heap_options),
                               getenv("JUML_TEST_OPENSHMEM") ? JUML_TRANSPORT_OPENSHMEM : JUML_TRANSPORT_MPI,
                               3};
}

typedef struct shared {
    const juml_comm *comm;
    int rank, ranks, next, previous;
    juml_heap *heap;
    juml_rma *rma;
    int64_t *words;
} shared;

static void open_shared(const juml_comm *comm, shared *self)
{
    *self = (shared){comm, comm->rank, comm->size, .next = (comm->rank + 1) % comm->size,
                     .previous = (comm->rank + comm->size - 1) % comm->size};
    const juml_heap_options options = chosen();
    juml_assert_ok(juml_heap_create(comm, 1 << 17, &options, &self->heap));
    juml_assert_ok(
        juml_heap_allocate(self->heap, sizeof *self->words * LENGTH * MOST_RANKS, (void **)&self->words));
    juml_assert_ok(juml_rma_create(self->heap, &self->rma));
}

static void shared_set_up(juml_context *context, shared *self)
{
    open_shared(&context->comm, self);
}

static void shared_tear_down(shared *self)
{
    juml_rma_destroy(self->rma);
    juml_heap_destroy(self->heap);
}

/* --- Puts and gets --- */

/* Some pairs of ranks have nothing for each other. */
static int count_for(int from, int to)
{
    return (from + 2 * to) % 3 * (1 + from * to * 37 % (LENGTH / 2));
}

static void check_transfers(shared *self)
{
    static int64_t out[MOST_RANKS][LENGTH], expected[MOST_RANKS][LENGTH], back[MOST_RANKS][LENGTH];
    memset(out, 0, sizeof out);
    memset(back, 0, sizeof back);
    int64_t *mine = self->words + (ptrdiff_t)self->rank * LENGTH;
    for (int to = 0; to < self->ranks; to++) {
        for (int i = 0; i < count_for(self->rank, to); i++)
            out[to][i] = (int64_t)juml_random_bits((uint64_t)self->rank, (uint64_t)to, (uint64_t)i);
        juml_assert_ok((to % 2 ? juml_rma_put : juml_rma_put_begin)(
            self->rma, mine, out[to], (int64_t)8 * count_for(self->rank, to), to));
    }
    juml_assert_ok(juml_heap_barrier(self->heap));
    MPI_Alltoall(out, LENGTH, MPI_INT64_T, expected, LENGTH, MPI_INT64_T, self->comm->mpi);
    assert_memory_equal(self->words, expected, self->ranks * sizeof *expected);

    juml_assert_ok(juml_rma_get(self->rma, back[0], mine, sizeof *back, 0));
    assert_memory_equal(back[0], out[0], sizeof *back);
    for (int from = 1; from < self->ranks; from++)
        juml_assert_ok(juml_rma_get_begin(self->rma, back[from], mine, sizeof *back, from));
    juml_assert_ok(juml_rma_quiet(self->rma));
    assert_memory_equal(back, out, sizeof back);
    juml_assert_ok(juml_heap_barrier(self->heap));
}

JUML_TEST(puts_and_gets_do_what_an_alltoall_does_on_every_size)
{
    for (int size = chosen().transport ? context->comm.size : 1; size <= context->comm.size; size++) {
        juml_comm part = {0};
        juml_assert_ok(juml_comm_split(&context->comm, context->comm.rank < size, &part));
        part.message_limit = size % 2 ? 1000 : part.message_limit;
        shared self = {0};
        if (context->comm.rank < size) {
            open_shared(&part, &self);
            check_transfers(&self);
        }
        shared_tear_down(&self);
        juml_comm_close(&part);
    }
}

JUML_TEST_F(shared, a_fence_keeps_the_flag_behind_the_data)
{
    int64_t *flag = self->words, *data = self->words + 1, out[LENGTH], seen = 0;
    for (int64_t turn = 1; turn <= 5; turn++) {
        for (int i = 0; i < LENGTH; i++)
            out[i] = turn * LENGTH + i;
        juml_assert_ok(juml_rma_put_begin(self->rma, data + turn * LENGTH, out, sizeof out, self->next));
        juml_assert_ok(juml_rma_fence(self->rma));
        juml_assert_ok(juml_rma_atomic(self->rma, JUML_ATOMIC_SWAP, flag, turn, self->next, NULL));
        juml_assert_ok(juml_rma_wait_while(self->rma, flag, turn - 1, INFINITY, &seen));
        assert_true(seen >= turn);
        assert_memory_equal(data + turn * LENGTH, out, sizeof out);
        juml_assert_ok(juml_rma_quiet(self->rma));
    }
    juml_assert_ok(juml_rma_wait_while(self->rma, flag, 5, 0.002, &seen));
    assert_int_equal(seen, 5);
}

JUML_TEST_F(shared, what_is_put_is_counted)
{
    const juml_traffic before = juml_comm_traffic(self->comm, self->next);
    juml_assert_ok(juml_rma_put(self->rma, self->words, "seven b", 7, self->next));
    const juml_traffic after = juml_comm_traffic(self->comm, self->next);
    assert_int_equal(after.bytes - before.bytes, self->ranks > 1 ? 7 : 0);
}

/* --- Atomics --- */

JUML_TEST_F(shared, atomics_do_what_an_allreduce_does)
{
    const juml_atomic atomics[] = {JUML_ATOMIC_ADD, JUML_ATOMIC_AND, JUML_ATOMIC_OR, JUML_ATOMIC_XOR};
    const MPI_Op reductions[] = {MPI_SUM, MPI_BAND, MPI_BOR, MPI_BXOR};
    self->words[1] = -1;
    juml_assert_ok(juml_heap_barrier(self->heap));
    for (int i = 0; i < JUML_LENGTH(atomics); i++) {
        int64_t value = ((int64_t)1 << (40 + self->rank % 7)) + 3 + 4 * (int64_t)self->rank, found = 0;
        juml_assert_ok(juml_rma_atomic(self->rma, atomics[i], self->words + i, value, self->ranks - 1, NULL));
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, reductions[i], self->comm->mpi);
        juml_assert_ok(
            juml_rma_atomic(self->rma, JUML_ATOMIC_FETCH, self->words + i, 9, self->ranks - 1, &found));
        assert_int_equal(found, value);
    }
    int64_t before = 0, winner = 0;
    juml_assert_ok(juml_rma_compare_swap(self->rma, self->words + 4, 0, self->rank + 1, 0, &before));
    juml_assert_ok(juml_heap_barrier(self->heap));
    juml_assert_ok(juml_rma_get(self->rma, &winner, self->words + 4, sizeof winner, 0));
    assert_int_equal(before, winner == self->rank + 1 ? 0 : winner);
    assert_in_range(winner, 1, self->ranks);
}

typedef struct worker {
    shared *all;
    pthread_t thread;
    juml_status status;
    int64_t tickets[TURNS];
} worker;

/* Marks the place of each ticket on the next rank, through a context of its own. */
static juml_status draw_tickets(worker *self, juml_rma *rma)
{
    int64_t *counter = self->all->words;
    for (int64_t *ticket = self->tickets; ticket < self->tickets + TURNS; ticket++) {
        JUML_TRY(juml_rma_atomic(rma, JUML_ATOMIC_ADD, counter, 1, 0, ticket));
        JUML_TRY(
            juml_rma_put_begin(rma, counter + 1 + *ticket, ticket, sizeof *ticket, self->all->ranks - 1));
    }
    return juml_rma_quiet(rma);
}

static void *work(void *user)
{
    worker *self = user;
    juml_rma *rma = NULL;
    self->status = juml_rma_create(self->all->heap, &rma);
    self->status = self->status == JUML_OK ? draw_tickets(self, rma) : self->status;
    juml_rma_destroy(rma);
    return NULL;
}

JUML_TEST_F(shared, threads_draw_each_ticket_once_or_are_refused)
{
    int level = 0;
    MPI_Query_thread(&level);
    worker workers[THREADS] = {{0}};
    for (int i = 0; i < THREADS; i++) {
        workers[i].all = self;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].status, level >= MPI_THREAD_SERIALIZED ? JUML_OK : JUML_ERROR_ARGUMENT);
    }
    juml_assert_ok(juml_heap_barrier(self->heap));
    const int64_t tickets = level >= MPI_THREAD_SERIALIZED ? (int64_t)self->ranks * THREADS * TURNS : 0;
    assert_int_equal(self->words[0], self->rank == 0 ? tickets : 0);
    for (int64_t i = 0; i < tickets && self->rank == self->ranks - 1; i++)
        assert_int_equal(self->words[1 + i], i);
}

/* --- The heap, and failures --- */

JUML_TEST_F(shared, blocks_are_zeroed_and_their_room_comes_back)
{
    void *blocks[3], *again = NULL;
    juml_assert_ok(juml_heap_free(self->heap, self->words));
    for (int i = 0; i < 3; i++) {
        juml_assert_ok(juml_heap_allocate(self->heap, 40001, &blocks[i]));
        memset(blocks[i], 1, 40001);
    }
    juml_assert_fails(juml_heap_allocate(self->heap, 20000, &again), JUML_ERROR_MEMORY, "no room left");
    juml_assert_ok(juml_heap_free(self->heap, blocks[1]));
    juml_assert_ok(juml_heap_free(self->heap, blocks[0]));
    juml_assert_fails(juml_heap_free(self->heap, blocks[0]), JUML_ERROR_ARGUMENT, "not that of a block");
    juml_assert_ok(juml_heap_allocate(self->heap, 80000, &again));
    assert_ptr_equal(again, blocks[0]);
    assert_null(memchr(again, 1, 80000));
    assert_null(memchr(blocks[2], 0, 40001));
    if (self->ranks > 1) {
        juml_assert_fails(juml_heap_free(self->heap, self->rank ? again : blocks[2]), JUML_ERROR_ARGUMENT,
                          "disagree");
        juml_assert_fails(juml_heap_allocate(self->heap, 1 + self->rank, &again), JUML_ERROR_ARGUMENT,
                          "disagree");
    }
}

JUML_TEST_F(shared, places_outside_the_heap_are_refused)
{
    int64_t local = 0;
    char *last = (char *)self->words + (1 << 17) - 1;
    juml_assert_ok(juml_rma_get(self->rma, &local, last, 1, 0));
    juml_assert_fails(juml_rma_get(self->rma, &local, last, 2, 0), JUML_ERROR_ARGUMENT, "symmetric heap");
    juml_assert_fails(juml_rma_put(self->rma, &local, &local, 8, 0), JUML_ERROR_ARGUMENT, "symmetric heap");
    juml_assert_fails(juml_rma_put(self->rma, self->words, &local, -8, 0), JUML_ERROR_ARGUMENT,
                      "symmetric heap");
    juml_assert_fails(juml_rma_put(self->rma, self->words, NULL, 8, 0), JUML_ERROR_ARGUMENT, "NULL");
    juml_assert_fails(juml_rma_put(self->rma, self->words, &local, 8, self->ranks), JUML_ERROR_ARGUMENT,
                      "no rank");
    juml_assert_fails(juml_rma_atomic(self->rma, JUML_ATOMIC_ADD, (void *)(last - 10), 1, 0, NULL),
                      JUML_ERROR_ARGUMENT, "aligned");
    juml_assert_ok(juml_heap_barrier(self->heap));
}

JUML_TEST(a_heap_that_cannot_be_had_is_refused_on_all_ranks)
{
    const juml_comm *comm = &context->comm;
    juml_heap_options options = chosen();
    juml_heap *heap = NULL;
    juml_assert_fails(juml_heap_create(comm, comm->rank, &options, &heap), JUML_ERROR_ARGUMENT, "0 bytes");
    juml_assert_fails(juml_heap_create(comm, (int64_t)1 << 50, &options, &heap), JUML_ERROR_MEMORY, "heap");
    if (options.transport == JUML_TRANSPORT_OPENSHMEM)
        return;
    options.transport = JUML_TRANSPORT_OPENSHMEM;
    setenv("JUML_MODULE_PATH", juml_test_path("nothing"), 1);
    juml_assert_fails(juml_heap_create(comm, 8, &options, &heap), JUML_ERROR_MPI, "cannot use OpenSHMEM");
    unsetenv("JUML_MODULE_PATH");
}

JUML_TEST(destroying_a_heap_first_ends_the_requests_that_others_wait_for)
{
    juml_comm *comm = &context->comm;
    const juml_heap_options options = chosen();
    juml_heap *heap = NULL;
    juml_request request = 0;
    int values[256] = {0};
    juml_assert_ok(juml_heap_create(comm, 64, &options, &heap));
    juml_assert_ok(juml_comm_set_method(comm, JUML_ALLREDUCE, "ring", 64));
    juml_assert_ok(juml_allreduce_begin(comm, values, 256, MPI_INT, MPI_SUM, &request));
    juml_assert_ok(comm->rank == 0 ? juml_comm_wait(comm, request) : JUML_OK);
    juml_heap_destroy(heap);
    juml_assert_ok(juml_comm_wait(comm, request));
}

JUML_TEST(any_allocation_may_fail_on_one_rank)
{
    const juml_comm *comm = &context->comm;
    const juml_heap_options options = chosen();
    for (int n = 1, struck = 1; struck; n++) {
        juml_heap *heap = NULL;
        void *block = NULL;
        juml_inject_fault(JUML_FAULT_ALLOCATION, comm->rank == 0 ? n : 0);
        juml_status status = juml_heap_create(comm, 64, &options, &heap);
        status = status == JUML_OK ? juml_heap_allocate(heap, 8, &block) : status;
        struck = juml_inject_fault(JUML_FAULT_ALLOCATION, 0) == 0;
        MPI_Bcast(&struck, 1, MPI_INT, 0, comm->mpi);
        assert_int_equal(status, struck ? JUML_ERROR_MEMORY : JUML_OK);
        juml_heap_destroy(heap);
    }
}
