/* Streams against MPI's own all-to-all and against counts worked out by hand. Most tests run on the first 1,
 * 2, 3, ... ranks in turn, so that one launch covers every size up to its own. */
#include "../scope.h"

#include "comm/stream/lattice.h"
#include "comm/traffic.h"
#include "context/context.h"

typedef void check(const juml_comm *comm);

static void on_every_size(const juml_context *context, check *body)
{
    for (int size = 1; size <= context->comm.size; size++) {
        juml_comm part = {0};
        juml_assert_ok(juml_comm_split(&context->comm, context->comm.rank < size, &part));
        if (context->comm.rank < size)
            body(&part);
        juml_comm_close(&part);
    }
}

static juml_stream *open_stream(const juml_comm *comm, size_t size, juml_stream_handler *handler,
                                juml_stream_options options)
{
    juml_stream *stream = NULL;
    options.size = sizeof options;
    juml_assert_ok(juml_stream_create(comm, size, handler, &options, &stream));
    return stream;
}

static int64_t total_of(const juml_comm *comm, int64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, comm->mpi);
    return value;
}

/* --- The grid --- */

enum { MOST_RANKS = 70 };

/* Links that wait for no other are struck off until none is left. */
static bool has_circle(int ranks, bool waits[MOST_RANKS][MOST_RANKS][MOST_RANKS])
{
    static bool is_free[MOST_RANKS][MOST_RANKS];
    memset(is_free, 0, sizeof is_free);
    int left = ranks * ranks;
    for (int before = 0; left != before;) {
        before = left;
        for (int link = 0; link < ranks * ranks; link++) {
            const int a = link / ranks, b = link % ranks;
            bool is_held = is_free[a][b];
            for (int c = 0; c < ranks && !is_held; c++)
                is_held = waits[a][b][c] && !is_free[b][c];
            is_free[a][b] |= !is_held;
            left -= !is_held;
        }
    }
    return left > 0;
}

static void check_routes(int ranks, int dimensions)
{
    static bool waits[MOST_RANKS][MOST_RANKS][MOST_RANKS];
    memset(waits, 0, sizeof waits);
    const juml_lattice lattice = juml_lattice_of(ranks, dimensions);
    for (int pair = 0; pair < ranks * ranks; pair++)
        for (int at = pair / ranks, to = pair % ranks, last = -1, hops = 1; at != to; hops++) {
            const int next = juml_lattice_hop(lattice, at, to);
            assert_true(hops <= dimensions && next >= 0 && next < ranks);
            assert_true(juml_lattice_hop(lattice, at, next) == next &&
                        juml_lattice_hop(lattice, next, at) == at);
            if (last >= 0)
                waits[last][at][next] = true;
            last = at;
            at = next;
        }
    assert_false(has_circle(ranks, waits));
}

JUML_TEST(routes_are_short_and_never_wait_in_a_circle)
{
    for (int ranks = 1 + context->comm.rank; ranks <= MOST_RANKS; ranks += context->comm.size)
        for (int dimensions = 1; dimensions <= 5; dimensions++)
            check_routes(ranks, dimensions);
    for (int ranks = 1; ranks < 100000; ranks += 1 + ranks / 2) {
        const juml_lattice lattice = juml_lattice_of(ranks, 0);
        int neighbours = 0;
        for (int rank = 1; rank < ranks && context->comm.rank == 0; rank++)
            neighbours += juml_lattice_hop(lattice, 0, rank) == rank;
        assert_true(neighbours <= 64);
    }
}

/* --- Producers alone --- */

enum { EMPTY, EVEN, ALL_TO_ONE, ONE_TO_ALL, SKEWED, LOADS };

typedef struct post {
    const juml_comm *comm;
    int load;
    size_t size;
    uint64_t sent[MOST_RANKS], got[MOST_RANKS]; /* sums of the items' hashes */
} post;

static uint64_t hash_of(const unsigned char *item, size_t size)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < size; i++)
        hash = juml_random_bits(hash, i, item[i]);
    return hash;
}

static juml_status sum_item(juml_stream *stream, void *user, const void *item)
{
    (void)stream;
    post *self = user;
    assert_int_equal((uintptr_t)item % juml_min((int64_t)(self->size & -self->size), 8), 0);
    self->got[*(const unsigned char *)item] += hash_of(item, self->size);
    return JUML_OK;
}

static juml_status send_load(juml_stream *stream, void *user)
{
    post *self = user;
    const int rank = self->comm->rank, ranks = self->comm->size;
    const int counts[LOADS] = {0, 40, 40, rank == ranks / 2 ? 150 : 0, rank % 3 * rank * 4};
    for (int i = 0; i < counts[self->load]; i++) {
        const uint64_t bits = juml_random_bits(7, (uint64_t)rank, (uint64_t)i);
        const int any = (int)(bits % (uint64_t)ranks);
        const int to = self->load == ALL_TO_ONE ? ranks - 1 : self->load == SKEWED ? any * any / ranks : any;
        unsigned char item[100] = {(unsigned char)rank};
        for (size_t k = 1; k < self->size; k++)
            item[k] = (unsigned char)(bits >> k % 57);
        self->sent[to] += hash_of(item, self->size);
        JUML_TRY(juml_stream_send(stream, to, item));
    }
    return JUML_OK;
}

static void check_loads(const juml_comm *comm)
{
    static const size_t sizes[] = {1, 8, 12, 16, 99};
    for (int dimensions = 1; dimensions <= 3; dimensions++) {
        const size_t size = sizes[(comm->size + dimensions) % JUML_LENGTH(sizes)];
        const juml_stream_options options = {.buffer_items = (comm->size + dimensions) % 4 * 2 % 5,
                                             .dimensions = dimensions};
        juml_stream *stream = open_stream(comm, size, sum_item, options);
        for (int load = 0; load < LOADS; load++) {
            post self = {.comm = comm, .load = load, .size = size};
            juml_assert_ok(juml_stream_run(stream, send_load, &self));
            uint64_t expected[MOST_RANKS] = {0};
            MPI_Alltoall(self.sent, 1, MPI_UINT64_T, expected, 1, MPI_UINT64_T, comm->mpi);
            assert_memory_equal(self.got, expected, sizeof expected);
        }
        juml_stream_destroy(stream);
    }
}

JUML_TEST(each_item_arrives_once_as_through_an_alltoall)
{
    on_every_size(context, check_loads);
}

/* --- Handlers that send --- */

typedef struct relay {
    const juml_comm *comm;
    int roots, depth, branches; /* each root becomes a tree of items */
    int64_t handled, fails_at;
    int (*choose)(const struct relay *self, int depth, uint64_t name);
    uint64_t names; /* the sum of those handled */
} relay;

typedef struct token {
    uint64_t name;
    int depth;
} token;

static int anywhere(const relay *self, int depth, uint64_t name)
{
    (void)depth;
    return (int)(name % (uint64_t)self->comm->size);
}

static int next_rank(const relay *self, int depth, uint64_t name)
{
    (void)depth, (void)name;
    return (self->comm->rank + 1) % self->comm->size;
}

static int down_the_ranks(const relay *self, int depth, uint64_t name)
{
    (void)name;
    return (int)juml_max(self->comm->size - 1 - depth, 0);
}

static int to_and_fro(const relay *self, int depth, uint64_t name)
{
    (void)name;
    return depth == 0 ? 0 : (1 + depth % 2) % self->comm->size;
}

static juml_status branch(juml_stream *stream, relay *self, token parent, int count)
{
    for (int i = 0; i < count; i++) {
        const token child = {juml_random_bits(parent.name, 0, (uint64_t)i), parent.depth + 1};
        JUML_TRY(juml_stream_send(stream, self->choose(self, child.depth, child.name), &child));
    }
    return JUML_OK;
}

static juml_status pass_token(juml_stream *stream, void *user, const void *item)
{
    relay *self = user;
    const token *own = item;
    if (++self->handled == self->fails_at)
        return juml_fail(JUML_ERROR_DATA, "rank %d gives up", self->comm->rank);
    JUML_TRY(branch(stream, self, *own, own->depth < self->depth ? self->branches : 0));
    self->names += own->name; /* the item must have lasted */
    return JUML_OK;
}

static juml_status plant(juml_stream *stream, void *user)
{
    relay *self = user;
    return branch(stream, self, (token){(uint64_t)self->comm->rank, -1}, self->roots);
}

// NOLINTNEXTLINE(misc-no-recursion)
static uint64_t sum_names(const relay *self, uint64_t parent, int depth, int count)
{
    uint64_t sum = 0;
    for (int i = 0; i < count && depth <= self->depth; i++) {
        const uint64_t name = juml_random_bits(parent, 0, (uint64_t)i);
        sum += name + sum_names(self, name, depth + 1, self->branches);
    }
    return sum;
}

static void check_relay(juml_stream *stream, relay self)
{
    juml_assert_ok(juml_stream_run(stream, plant, &self));
    uint64_t difference = self.names - sum_names(&self, (uint64_t)self.comm->rank, 0, self.roots);
    MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, self.comm->mpi);
    assert_int_equal(difference, 0);
}

static void check_relays(const juml_comm *comm)
{
    const juml_stream_options options = {.buffer_items = 1 + comm->size % 3,
                                         .dimensions = 1 + comm->size % 4};
    juml_stream *stream = open_stream(comm, sizeof(token), pass_token, options);
    check_relay(stream,
                (relay){comm, .roots = comm->rank == 0, .depth = 40, .branches = 1, .choose = next_rank});
    check_relay(stream, (relay){comm, .roots = 1, .depth = 4, .branches = 3, .choose = anywhere});
    check_relay(stream,
                (relay){comm, .roots = 2, .depth = 1, .branches = 70, .choose = next_rank}); /* jams */
    juml_stream_destroy(stream);
}

JUML_TEST(a_run_ends_only_when_the_items_of_handlers_are_handled_too)
{
    on_every_size(context, check_relays);
}

/* The backlog has room for far fewer items than any rank sends. */
JUML_TEST(senders_are_held_back_and_not_stored_up)
{
    const juml_comm *comm = &context->comm;
    for (int dimensions = 1; dimensions <= 2; dimensions++) {
        const juml_stream_options options = {
            .buffer_items = 4, .backlog = INT64_C(8) * 24, .dimensions = dimensions};
        juml_stream *stream = open_stream(comm, sizeof(token), pass_token, options);
        check_relay(stream, (relay){comm, .roots = 200, .depth = 1, .branches = 2, .choose = anywhere});
        if (dimensions == 1) /* all to one, which passes all to the next */
            check_relay(stream,
                        (relay){comm, .roots = 200, .depth = 3, .branches = 1, .choose = down_the_ranks});
        juml_stream_destroy(stream);
    }
}

/* Rank 0 never has a reason of its own to stop feeding the two that jam. */
JUML_TEST(items_that_circle_need_no_more_room_for_being_many)
{
    const juml_comm *comm = &context->comm;
    const juml_stream_options options = {.buffer_items = 8, .backlog = (int64_t)24 * 160};
    juml_stream *stream = open_stream(comm, sizeof(token), pass_token, options);
    const int roots = comm->rank == 0 ? 1000 : 0;
    check_relay(stream, (relay){comm, .roots = roots, .depth = 12, .branches = 1, .choose = to_and_fro});
    juml_stream_destroy(stream);
}

JUML_TEST(items_travel_together_and_are_counted)
{
    const juml_comm *comm = &context->comm;
    const int next = (comm->rank + 1) % comm->size;
    juml_stream *stream = open_stream(comm, sizeof(token), pass_token, (juml_stream_options){0});
    const juml_traffic before = juml_comm_traffic(comm, next);
    juml_context_start_profile(context);
    const juml_meter start = *comm->meter;
    check_relay(stream, (relay){comm, .roots = 50000, .choose = next_rank});
    const juml_traffic after = juml_comm_traffic(comm, next);
    assert_true(comm->size == 1 || after.bytes - before.bytes >= 50000 * (int64_t)sizeof(token));
    assert_true(after.messages - before.messages < 500);
    assert_true(comm->meter->sent.bytes - start.sent.bytes >= after.bytes - before.bytes);
    juml_stream_destroy(stream);
}

/* --- Failures --- */

/* Without the failure, these runs would never end. */
static void check_failures(const juml_comm *comm)
{
    const juml_stream_options options = {.buffer_items = 3, .dimensions = 1 + comm->size % 2};
    juml_stream *stream = open_stream(comm, sizeof(token), pass_token, options);
    char message[32];
    (void)snprintf(message, sizeof message, "rank %d gives up", comm->size / 2);
    for (int depth = 0; depth <= 1; depth++) {
        relay endless = {comm,
                         .roots = depth ? 5 : INT32_MAX,
                         .depth = depth * INT32_MAX,
                         .branches = 1,
                         .fails_at = comm->rank == comm->size / 2 ? 30 : 0,
                         .choose = anywhere};
        juml_assert_fails(juml_stream_run(stream, plant, &endless), JUML_ERROR_DATA, message);
    }
    check_relay(stream, (relay){comm, .roots = 5, .depth = 1, .branches = 1, .choose = anywhere});
    juml_stream_destroy(stream);
}

JUML_TEST(a_failing_handler_ends_the_run_on_all_and_the_stream_runs_again)
{
    on_every_size(context, check_failures);
}

JUML_TEST(items_that_multiply_without_end_meet_the_limit)
{
    const juml_stream_options options = {.buffer_items = 8, .backlog = 1 << 14};
    juml_stream *stream = open_stream(&context->comm, sizeof(token), pass_token, options);
    relay self = {&context->comm, .roots = 1, .depth = INT32_MAX, .branches = 3, .choose = anywhere};
    juml_assert_fails(juml_stream_run(stream, plant, &self), JUML_ERROR_MEMORY, "outgrew the backlog");
    juml_stream_destroy(stream);
}

JUML_TEST(any_allocation_may_fail_on_one_rank)
{
    const juml_comm *comm = &context->comm;
    int failed_runs = 0;
    for (int64_t n = 1, struck = 1; struck; n++) {
        const juml_stream_options options = {.size = sizeof options, .buffer_items = 2};
        relay self = {comm, .roots = 1, .depth = 1, .branches = 20, .choose = next_rank};
        juml_stream *stream = NULL;
        juml_inject_fault(JUML_FAULT_ALLOCATION, comm->rank == comm->size / 2 ? n : 0);
        juml_status status = juml_stream_create(comm, sizeof(token), pass_token, &options, &stream);
        status = status == JUML_OK ? juml_stream_run(stream, plant, &self) : status;
        struck = total_of(comm, juml_inject_fault(JUML_FAULT_ALLOCATION, 0)) == 0;
        assert_int_equal(status, struck ? JUML_ERROR_MEMORY : JUML_OK);
        failed_runs += struck && stream;
        juml_stream_destroy(stream);
    }
    assert_true(failed_runs > 0);
}

static juml_status send_astray(juml_stream *stream, void *user)
{
    const juml_comm *comm = user;
    (void)juml_stream_send(stream, comm->size, &(token){0});
    return JUML_OK;
}

static juml_status sum_alone(juml_stream *stream, void *comm)
{
    (void)stream;
    return juml_allreduce(comm, &(int){0}, 1, MPI_INT, MPI_SUM);
}

JUML_TEST(wrong_calls_are_refused_on_all_ranks)
{
    juml_comm *comm = &context->comm;
    const bool is_last = comm->rank == comm->size - 1;
    juml_stream *stream = NULL;
    juml_assert_fails(juml_stream_create(comm, !is_last, pass_token, NULL, &stream), JUML_ERROR_ARGUMENT,
                      "not 0");
    juml_assert_fails(juml_stream_create(comm, 8, is_last ? NULL : pass_token, NULL, &stream),
                      JUML_ERROR_ARGUMENT, "needs a handler");
    const juml_stream_options huge = {.size = sizeof huge, .buffer_items = INT64_MAX};
    juml_assert_fails(juml_stream_create(comm, 8, pass_token, &huge, &stream), JUML_ERROR_ARGUMENT, "1 GiB");
    if (comm->size > 1)
        juml_assert_fails(juml_stream_create(comm, 8 + is_last, pass_token, NULL, &stream),
                          JUML_ERROR_ARGUMENT, "disagree");
    juml_assert_ok(juml_stream_create(comm, sizeof(token), pass_token, NULL, &stream));
    juml_assert_fails(juml_stream_send(stream, 0, &(token){0}), JUML_ERROR_ARGUMENT, "a running stream");
    juml_assert_fails(juml_stream_run(stream, is_last ? send_astray : NULL, comm), JUML_ERROR_ARGUMENT,
                      "an item is for rank");
    juml_assert_fails(juml_stream_run(stream, is_last ? sum_alone : NULL, comm), JUML_ERROR_ARGUMENT,
                      "collective call");
    juml_assert_ok(sum_alone(stream, comm));
    juml_stream_destroy(stream);
}
