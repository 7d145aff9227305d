/* Every method against MPI's own call, on every number of ranks up to the job's. */
#include "../scope.h"

#include "comm/state.h"

enum { LONGEST = 70001, GUARD = 8, SHORT_BLOCK = 40, LONG_BLOCK = 900 };

typedef struct trial {
    juml_comm *comm;
    uint64_t seed, draws;
    int64_t *ours, *theirs, *outgoing;
} trial;

/* The same on all ranks. */
static int64_t draw(trial *self, int64_t end)
{
    return (int64_t)(juml_random_bits(self->seed, 0, self->draws++) % (uint64_t)end);
}

/* Hosts of uneven sizes under switches of uneven depths, with the ranks dealt at random. */
static void regroup(trial *self)
{
    const uint64_t host = juml_random_bits(self->seed, 1, (uint64_t)self->comm->rank + self->draws) %
                          (uint64_t)(1 + draw(self, 6));
    char group[32];
    (void)snprintf(group, sizeof group, host == 4 ? "hall%d" : "hall%d.rack%d", (int)host / 2, (int)host);
    juml_assert_ok(juml_comm_set_group(self->comm, group));
    self->comm->state->runner.boxes.is_tried = draw(self, 3) == 0; /* as if memory could not be shared */
}

/* Two sizes at a time, so that no rank stands idle. */
static void on_every_size(scope *self, void (*check)(trial *))
{
    const int rank = juml_context_rank(self->context), ranks = juml_context_ranks(self->context);
    trial each = {.ours = scratch(self, LONGEST + GUARD, 8),
                  .theirs = scratch(self, LONGEST + GUARD, 8),
                  .outgoing = scratch(self, LONGEST, 8)};
    for (int cut = 0; cut <= ranks / 2; cut++) {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, rank < cut, 0, &part);
        juml_assert_ok(juml_comm_create(part, &each.comm));
        each.seed = (uint64_t)each.comm->size;
        each.draws = 0;
        check(&each);
        juml_comm_destroy(each.comm);
        MPI_Comm_free(&part);
    }
}

static void fill(trial *self, int64_t count)
{
    const int64_t salt = draw(self, 1000) + self->comm->rank;
    for (int64_t i = 0; i < count + GUARD; i++)
        self->ours[i] = self->theirs[i] = (i + 1) * salt * salt - 99;
}

static void finish(trial *self, juml_request request)
{
    for (bool is_done = draw(self, 2); !is_done;)
        juml_assert_ok(juml_comm_test(self->comm, request, &is_done));
    juml_assert_ok(juml_comm_wait(self->comm, request));
}

static void compare_once(trial *self, juml_collective collective, int64_t count)
{
    const juml_comm *comm = self->comm;
    const int root = (int)draw(self, comm->size);
    juml_request request = 0;
    fill(self, count);
    if (collective == JUML_ALLREDUCE) {
        MPI_Allreduce(MPI_IN_PLACE, self->theirs, (int)count, MPI_INT64_T, MPI_SUM, comm->mpi);
        juml_assert_ok(draw(self, 2)
                           ? juml_allreduce(comm, self->ours, count, MPI_INT64_T, MPI_SUM)
                           : juml_allreduce_begin(comm, self->ours, count, MPI_INT64_T, MPI_SUM, &request));
    } else {
        const int bytes = (int)juml_max(8 * count - 3, 0);
        MPI_Bcast(self->theirs, bytes, MPI_BYTE, root, comm->mpi);
        juml_assert_ok(draw(self, 2) ? juml_broadcast(comm, self->ours, bytes, root)
                                     : juml_broadcast_begin(comm, self->ours, bytes, root, &request));
    }
    if (request)
        finish(self, request);
    assert_int_equal(memcmp(self->ours, self->theirs, (size_t)(count + GUARD) * 8), 0);
}

static void compare_vectors(trial *self)
{
    for (int round = 0; round < 3; round++) {
        if (round > 0)
            regroup(self);
        for (juml_collective collective = JUML_ALLREDUCE; collective <= JUML_BROADCAST; collective++)
            for (int method = 0; juml_method_name(collective, method); method++) {
                const char *name = juml_method_name(collective, method);
                juml_assert_ok(juml_comm_set_method(self->comm, collective, name,
                                                    draw(self, 2) * (100 + draw(self, 200))));
                compare_once(self, collective, round == 0 ? 0 : draw(self, self->comm->size + 1));
                compare_once(self, collective, 100 + draw(self, 50));
                if (draw(self, 9) > 0)
                    continue;
                juml_assert_ok(juml_comm_set_method(self->comm, collective, name, 0));
                compare_once(self, collective, LONGEST);
            }
    }
}

JUML_TEST_F(scope, allreduces_and_broadcasts_equal_those_of_mpi)
{
    on_every_size(self, compare_vectors);
}

typedef enum pattern { EMPTY, UNIFORM, RARE, SKEWED, ALL_TO_ONE, PATTERNS } pattern;

static int64_t count_of(const trial *self, pattern kind, int to)
{
    const int64_t bits =
        (int64_t)(juml_random_bits(self->seed, 2 + (uint64_t)self->comm->rank, (uint64_t)to) >> 1);
    const int64_t counts[] = {[EMPTY] = 0,
                              [UNIFORM] = 3,
                              [RARE] = bits % 7 == 0 ? 2 : 0,
                              [SKEWED] = bits % 5 == 0 ? LONG_BLOCK : bits % SHORT_BLOCK,
                              [ALL_TO_ONE] = to == 1 ? bits % LONG_BLOCK : 0};
    return counts[kind];
}

static void compare_exchange(trial *self, pattern kind, int runs)
{
    enum { MOST_RANKS = 64 };
    const juml_comm *comm = self->comm;
    assert_true(comm->size <= MOST_RANKS);
    int64_t sent[MOST_RANKS], received[MOST_RANKS];
    int out[MOST_RANKS], in[MOST_RANKS], out_at[MOST_RANKS + 1] = {0}, in_at[MOST_RANKS + 1] = {0};
    for (int rank = 0; rank < comm->size; rank++)
        out[rank] = (int)(sent[rank] = count_of(self, kind, rank));
    juml_alltoall *exchange = NULL;
    juml_assert_ok(juml_alltoall_create(comm, sent, 8, received, &exchange));
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, comm->mpi);
    for (int rank = 0; rank < comm->size; rank++) {
        assert_int_equal(received[rank], in[rank]);
        out_at[rank + 1] = out_at[rank] + out[rank];
        in_at[rank + 1] = in_at[rank] + in[rank];
    }
    for (int i = 0; i < out_at[comm->size]; i++)
        self->outgoing[i] = (int64_t)comm->rank << 32 | i;
    fill(self, in_at[comm->size]);
    MPI_Alltoallv(self->outgoing, out, out_at, MPI_INT64_T, self->theirs, in, in_at, MPI_INT64_T, comm->mpi);
    for (int run = 0; run < runs; run++) {
        juml_request request = 0;
        memset(self->ours, 0xff, (size_t)in_at[comm->size] * 8);
        juml_assert_ok(run % 2 ? juml_alltoall_begin(exchange, self->outgoing, self->ours, &request)
                               : juml_alltoall_run(exchange, self->outgoing, self->ours));
        if (request)
            finish(self, request);
        assert_int_equal(memcmp(self->ours, self->theirs, (size_t)(in_at[comm->size] + GUARD) * 8), 0);
    }
    juml_alltoall_destroy(exchange);
}

static void compare_exchanges(trial *self)
{
    compare_exchange(self, SKEWED, 14); /* it switches as it goes */
    for (int method = 0; juml_method_name(JUML_ALLTOALL, method); method++) {
        for (juml_collective collective = JUML_ALLTOALL; collective <= JUML_SPARSE_ALLTOALL; collective++)
            juml_assert_ok(
                juml_comm_set_method(self->comm, collective, juml_method_name(collective, method), 0));
        self->comm->message_limit = draw(self, 3) ? 1 << 20 : 3000;
        for (pattern kind = EMPTY; kind < PATTERNS; kind++)
            compare_exchange(self, kind, 2);
    }
}

JUML_TEST_F(scope, exchanges_equal_those_of_mpi)
{
    on_every_size(self, compare_exchanges);
}
