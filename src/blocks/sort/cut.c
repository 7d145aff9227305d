/* Exact splitting by repeated regular sampling. Rank r looks for the place where its share begins. Each rank
 * has a window of its sorted items in which that place must lie, and sends regular samples of it. They show
 * rank r how to narrow the windows, to about 3 / SAMPLES of their total, until all are empty. So no rank
 * handles more than SAMPLES keys of each other rank at a time. */
#include "blocks/sort/items.h"

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/sort/keyed.h"

enum { SAMPLES = 64 };

/* The items before `begin` lie before the cut, and those from `end` on behind it. */
typedef struct window {
    int64_t begin, end;
} window;

typedef struct survey {
    window window;
    uint64_t keys[SAMPLES]; /* the first of each segment of the window */
} survey;

typedef struct search {
    const juml_comm *comm;
    const juml_kind_of_item *kind;
    const void *sorted;
    window *mine, *narrowed; /* this rank's for each cut; each rank's for this rank's cut */
    survey *sent, *received;
    juml_keyed *samples; /* with as many to spare */
} search;

static int64_t segments(window of)
{
    return juml_min(of.end - of.begin, SAMPLES);
}

static int64_t segment_start(window of, int64_t segment)
{
    return of.begin + juml_cut(of.end - of.begin, segments(of), segment);
}

static juml_status narrow(search *self, int64_t place)
{
    int64_t count = 0;
    int64_t least = 0; /* bounds on the number of items before a sample */
    for (int rank = 0; rank < self->comm->size; rank++) {
        const survey *theirs = &self->received[rank];
        self->narrowed[rank] = theirs->window;
        least += theirs->window.begin;
        for (int64_t i = 0; i < segments(theirs->window); i++)
            self->samples[count++] = (juml_keyed){theirs->keys[i], (int64_t)rank * SAMPLES + i};
    }
    JUML_TRY(juml_sort_keyed(self->samples, self->samples + count, count, 1));

    int64_t most = least;
    for (int64_t i = 0; i < count; i++) {
        const int64_t rank = self->samples[i].index / SAMPLES;
        const int64_t segment = self->samples[i].index % SAMPLES;
        const window old = self->received[rank].window;
        const int64_t at = segment_start(old, segment);
        least += segment > 0 ? at - segment_start(old, segment - 1) - 1 : 0;
        if (most < place)
            self->narrowed[rank].begin = at + 1;
        else if (least >= place)
            self->narrowed[rank].end = juml_min(self->narrowed[rank].end, at);
        least++;
        most += segment_start(old, segment + 1) - at;
    }
    return JUML_OK;
}

static juml_status find_cuts(search *self, int64_t place)
{
    const juml_comm *comm = self->comm;
    for (;;) {
        int open = 0;
        for (int rank = 0; rank < comm->size; rank++) {
            const window mine = self->sent[rank].window = self->mine[rank];
            open |= mine.begin < mine.end;
            for (int64_t i = 0; i < segments(mine); i++)
                self->sent[rank].keys[i] = self->kind->key(self->sorted, segment_start(mine, i));
        }
        JUML_TRY(juml_comm_allreduce(comm, &open, 1, MPI_INT, MPI_LOR));
        if (!open)
            return JUML_OK;
        JUML_TRY(juml_comm_alltoall(comm, self->sent, sizeof *self->sent, self->received));
        JUML_TRY(narrow(self, place));
        JUML_TRY(juml_comm_alltoall(comm, self->narrowed, sizeof *self->narrowed, self->mine));
    }
}

static juml_status cut(search *self, int64_t count, const int64_t *offsets, int64_t *send_counts)
{
    const int ranks = self->comm->size;
    JUML_TRY(JUML_NEW(self->mine, ranks));
    JUML_TRY(JUML_NEW(self->narrowed, ranks));
    JUML_TRY(JUML_NEW(self->sent, ranks));
    JUML_TRY(JUML_NEW(self->received, ranks));
    JUML_TRY(JUML_NEW(self->samples, (int64_t)ranks * 2 * SAMPLES));
    const int64_t elsewhere = offsets[ranks] - count;
    for (int rank = 0; rank < ranks; rank++)
        self->mine[rank] = (window){juml_max(0, offsets[rank] - elsewhere), juml_min(count, offsets[rank])};
    JUML_TRY(find_cuts(self, offsets[self->comm->rank]));
    for (int rank = 0; rank < ranks; rank++)
        send_counts[rank] = (rank + 1 < ranks ? self->mine[rank + 1].begin : count) - self->mine[rank].begin;
    return JUML_OK;
}

juml_status juml_cut_items(const juml_comm *comm, const juml_kind_of_item *kind, const void *sorted,
                           int64_t count, const int64_t *offsets, int64_t *send_counts)
{
    search self = {.comm = comm, .kind = kind, .sorted = sorted};
    const juml_status status = cut(&self, count, offsets, send_counts);
    free(self.mine);
    free(self.narrowed);
    free(self.sent);
    free(self.received);
    free(self.samples);
    return status;
}
