/* Times a stream against one MPI message for each item, for bench/messages.py:  messages JOB ITEMS
 *
 * Each rank has ITEMS items of 16 bytes. It uses only the public headers, so that it builds for any MPI. */
#include <juml/extension.h>
#include <juml/stream.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 3, WINDOW = 8, SLOTS = 2 * WINDOW };

typedef struct item {
    int64_t value, hops;
} item;

typedef struct job {
    juml_context *context;
    juml_comm *comm;
    juml_stream *stream;
    int rank, ranks;
    int64_t items, hops;
    int *targets;
    int64_t balance; /* of the values sent and those that arrived for good */
} job;

static juml_status take(juml_stream *stream, void *user, const void *bytes)
{
    job *self = user;
    const item *own = bytes;
    if (own->hops > 0)
        return juml_stream_send(stream, self->targets[own->value - 1], &(item){own->value, own->hops - 1});
    self->balance -= own->value;
    return JUML_OK;
}

static juml_status produce(juml_stream *stream, void *user)
{
    job *self = user;
    for (int64_t i = 0; i < self->items; i++) {
        self->balance += i + 1;
        JUML_TRY(juml_stream_send(stream, self->targets[i], &(item){i + 1, self->hops}));
    }
    return JUML_OK;
}

static juml_status by_stream(job *self)
{
    return juml_stream_run(self->stream, produce, self);
}

/* The ranks first learn how many items will come. Then each keeps a window of sends and of receives open. */
static juml_status by_messages(job *self)
{
    int *counts = NULL, awaited = 0;
    JUML_TRY(JUML_NEW(counts, self->ranks));
    for (int64_t i = 0; i < self->items; i++)
        counts[self->targets[i]]++;
    MPI_Reduce_scatter_block(counts, &awaited, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    free(counts);
    item slots[SLOTS];
    MPI_Request requests[SLOTS];
    int64_t sent = 0;
    for (int64_t turn = 0, turns = SLOTS + self->items + awaited; turn < turns; turn++) {
        int slot = (int)turn;
        if (turn < SLOTS)
            requests[slot] = MPI_REQUEST_NULL;
        else if (MPI_Waitany(SLOTS, requests, &slot, MPI_STATUS_IGNORE) == MPI_SUCCESS && slot < WINDOW)
            self->balance -= slots[slot].value;
        if (slot < WINDOW && awaited-- > 0)
            MPI_Irecv(&slots[slot], sizeof(item), MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                      &requests[slot]);
        if (slot >= WINDOW && sent < self->items) {
            self->balance += slots[slot].value = sent + 1;
            MPI_Isend(&slots[slot], sizeof(item), MPI_BYTE, self->targets[sent++], 0, MPI_COMM_WORLD,
                      &requests[slot]);
        }
    }
    return JUML_OK;
}

/* DBSCAN's merge on its own: each element is joined to one of its target. */
static juml_status merge(job *self)
{
    juml_sets *sets = NULL;
    int64_t *pairs = NULL;
    JUML_TRY(juml_sets_create(self->context, self->items, &sets));
    juml_status status = juml_context_agree(self->context, JUML_NEW(pairs, 2 * self->items));
    for (int64_t i = 0; pairs && i < self->items; i++) {
        pairs[2 * i] = self->rank * self->items + i;
        pairs[2 * i + 1] =
            self->targets[i] * self->items +
            (int64_t)(juml_random_bits(1, (uint64_t)self->rank, (uint64_t)i) % (uint64_t)self->items);
    }
    status = status == JUML_OK ? juml_sets_unite(sets, pairs, self->items) : status;
    free(pairs);
    juml_sets_destroy(sets);
    return status;
}

static juml_status time_best(job *self, juml_status (*method)(job *))
{
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = -MPI_Wtime();
        JUML_TRY(method(self));
        seconds += MPI_Wtime();
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &self->balance, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
        if (self->balance != 0)
            return juml_fail(JUML_ERROR_DATA, "items were lost or repeated");
        best = seconds < best ? seconds : best;
    }
    if (self->rank == 0)
        printf("{\"seconds\": %.6g}\n", best);
    return JUML_OK;
}

static juml_status run(job *self, const char *name)
{
    if (strstr(name, "merge"))
        JUML_TRY(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &self->context));
    JUML_TRY(juml_comm_create(MPI_COMM_WORLD, &self->comm));
    self->rank = juml_comm_rank(self->comm);
    self->ranks = juml_comm_ranks(self->comm);
    self->hops = strstr(name, "relayed") ? 3 : 0;
    JUML_TRY(juml_comm_agree(self->comm, JUML_NEW(self->targets, self->items)));
    for (int64_t i = 0; i < self->items && !strstr(name, "to-one"); i++)
        self->targets[i] =
            (int)(juml_random_bits(0, (uint64_t)self->rank, (uint64_t)i) % (uint64_t)self->ranks);
    JUML_TRY(juml_stream_create(self->comm, sizeof(item), take, NULL, &self->stream));
    return time_best(self, strstr(name, "merge") ? merge : strstr(name, "single") ? by_messages : by_stream);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    job self = {.items = argc == 3 ? strtol(argv[2], NULL, 10) : 0};
    const juml_status status =
        argc == 3 ? run(&self, argv[1])
                  : juml_fail(JUML_ERROR_ARGUMENT, "usage: (stream|single|merge)[-to-one|-relayed] ITEMS");
    if (status != JUML_OK)
        (void)fprintf(stderr, "%s\n", juml_last_error());
    juml_stream_destroy(self.stream);
    juml_comm_destroy(self.comm);
    juml_context_destroy(self.context);
    free(self.targets);
    MPI_Finalize();
    return status != JUML_OK;
}
