/* Each rank counts its rows of each cluster, and the rank that holds a cluster's number adds the counts up.
 */
#include "blocks/density/steps.h"

#include "base/memory.h"
#include "comm/route.h"

#include <juml/density.h>

typedef struct tally {
    int64_t cluster, rows;
} tally;

typedef struct pruner {
    juml_context *context;
    juml_keyed *rows; /* those in clusters, by cluster */
    int64_t row_count;
    tally *tallies, *received;
    int64_t *numbers, tally_count; /* of the tallies' clusters */
    int64_t *holders, *kept;       /* partitions of the old numbers and the new */
    int64_t *held; /* the size, and then the new number, of each cluster that this rank holds */
    juml_route route;
} pruner;

static juml_status count_rows(pruner *self, const int32_t *labels, int64_t count)
{
    JUML_TRY(JUML_NEW(self->rows, 2 * count));
    for (int64_t i = 0; i < count; i++)
        if (labels[i] >= 0)
            self->rows[self->row_count++] = (juml_keyed){(uint64_t)labels[i], i};
    JUML_TRY(juml_sort_keyed(self->rows, self->rows + count, self->row_count, self->context->threads));
    JUML_TRY(JUML_NEW(self->tallies, self->row_count));
    JUML_TRY(JUML_NEW(self->numbers, self->row_count));
    for (int64_t i = 0; i < self->row_count; i++) {
        const int64_t cluster = (int64_t)self->rows[i].key;
        if (i == 0 || self->rows[i - 1].key != self->rows[i].key)
            self->numbers[self->tally_count++] = cluster;
        self->tallies[self->tally_count - 1].cluster = cluster;
        self->tallies[self->tally_count - 1].rows++;
    }
    return JUML_OK;
}

/* Leaves each tally with its cluster's new number. */
static juml_status renumber(pruner *self, int64_t min_size, int64_t *clusters)
{
    const juml_comm *comm = &self->context->comm;
    JUML_TRY(JUML_NEW(self->holders, comm->size + 1));
    JUML_TRY(JUML_NEW(self->kept, comm->size + 1));
    juml_context_partition(self->context, *clusters, self->holders);
    const int64_t first = self->holders[comm->rank], count = self->holders[comm->rank + 1] - first;
    JUML_TRY(juml_route_to_holders(comm, self->holders, self->numbers, self->tally_count, &self->route));
    JUML_TRY(JUML_NEW(self->received, self->route.received));
    JUML_TRY(JUML_NEW(self->held, count));
    JUML_TRY(juml_route_send(&self->route, self->tallies, sizeof(tally), self->received));
    for (int64_t i = 0; i < self->route.received; i++)
        self->held[self->received[i].cluster - first] += self->received[i].rows;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        self->held[i] = self->held[i] >= min_size ? kept++ : JUML_NOISE;
    JUML_TRY(juml_comm_offsets(comm, kept, self->kept));
    *clusters = self->kept[comm->size];
    for (tally *item = self->received; item < self->received + self->route.received; item++) {
        const int64_t place = self->held[item->cluster - first];
        item->cluster = place == JUML_NOISE ? JUML_NOISE : self->kept[comm->rank] + place;
    }
    return juml_route_answer(&self->route, self->received, sizeof(tally), self->tallies);
}

juml_status juml_drop_small_clusters(juml_context *context, int64_t min_size, int32_t *labels, int64_t count,
                                     int64_t *clusters)
{
    pruner self = {.context = context};
    juml_status status = count_rows(&self, labels, count);
    if (status == JUML_OK)
        status = renumber(&self, min_size, clusters);
    for (int64_t i = 0, row = 0; status == JUML_OK && i < self.tally_count; i++)
        for (int64_t j = 0; j < self.tallies[i].rows; j++)
            labels[self.rows[row++].index] = (int32_t)self.tallies[i].cluster;
    juml_route_free(&self.route);
    free(self.rows);
    free(self.tallies);
    free(self.received);
    free(self.numbers);
    free(self.holders);
    free(self.kept);
    free(self.held);
    return status;
}
