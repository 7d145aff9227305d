#include "blocks/density/balance.h"

#include "base/integers.h"
#include "base/memory.h"

/* No point counts for less than a sixth of the mean, so no rank gets over 7 times its share of them. */
enum { FEWEST_STRETCHES = 1024, MOST_LEAVES_IN_A_STRETCH = 32, LEAST_PART_OF_MEAN = 6 };

#define FAIR_EXCESS 1.05

/* Consecutive leaves, for which one of them stands. */
typedef struct stretch {
    int32_t leaf;
    int64_t points, work;
} stretch;

typedef struct estimate {
    const int *holders; /* the ranks in the order of the curve */
    stretch *stretches;
    int64_t count;
    int64_t *done, *due; /* running totals in that order: the work that they have, and should have */
} estimate;

static juml_status cut_stretches(const juml_tree *tree, estimate *self)
{
    const int64_t leaves = (tree->node_count + 1) / 2;
    const int64_t length = juml_min(leaves / FEWEST_STRETCHES + 1, MOST_LEAVES_IN_A_STRETCH);
    self->count = juml_divide_up(leaves, length);
    JUML_TRY(JUML_NEW(self->stretches, self->count));
    for (int32_t node = 0, leaf = 0; node < tree->node_count; node++) {
        if (!juml_is_leaf(tree, node))
            continue;
        stretch *part = &self->stretches[leaf / length];
        if (leaf % length <= leaf / length % length) /* a different place in each */
            part->leaf = node;
        part->points += tree->nodes[node].count;
        leaf++;
    }
    return JUML_OK;
}

/* Counting stands for all the searches around a leaf. */
static int64_t probe(const juml_context *context, const juml_tree *tree, const juml_task *task, int32_t leaf)
{
    juml_searcher searcher = juml_searcher_create(context->device, task->reach);
    int64_t needs[JUML_LEAF_POINTS];
    for (int i = 0; i < JUML_LEAF_POINTS; i++)
        needs[i] = task->need;
    juml_count_for_leaf(&searcher, tree, leaf, tree, needs);
    return searcher.work + (int64_t)JUML_POINT_WORK * tree->nodes[leaf].count;
}

static juml_status estimate_work(const juml_context *context, const juml_tree *tree, const juml_task *task,
                                 estimate *self)
{
    int64_t work = 0;
#pragma omp parallel for num_threads(context->threads) if (tree->points > JUML_FEW_ROWS) schedule(dynamic, 16) reduction(+ : work)
    for (int64_t i = 0; i < self->count; i++) {
        stretch *part = &self->stretches[i];
        part->work = probe(context, tree, task, part->leaf) * part->points / tree->nodes[part->leaf].count;
        work += part->work;
    }
    int64_t totals[] = {work, tree->points};
    JUML_TRY(juml_comm_allreduce(&context->comm, totals, 2, MPI_INT64_T, MPI_SUM));
    const int64_t least = totals[0] / juml_max(totals[1], 1) / LEAST_PART_OF_MEAN;
    work = 0;
    for (stretch *part = self->stretches; part < self->stretches + self->count; part++)
        work += part->work = juml_max(part->work, least * part->points);
    JUML_TRY(juml_comm_allgather(&context->comm, &work, sizeof work, self->due));
    for (int i = 0; i < context->comm.size; i++)
        self->done[i + 1] = self->done[i] + self->due[self->holders[i]];
    return JUML_OK;
}

static void cut_by_work(const juml_comm *comm, const estimate *self, int64_t *send_counts)
{
    memset(send_counts, 0, (size_t)comm->size * sizeof *send_counts);
    int own = 0;
    while (self->holders[own] != comm->rank)
        own++;
    int64_t start = self->done[own];
    int rank = 0;
    for (const stretch *part = self->stretches; part < self->stretches + self->count; part++) {
        int64_t given = 0;
        for (; self->due[rank + 1] < start + part->work; rank++) {
            const double share = (double)juml_max(self->due[rank + 1] - start, 0) / (double)part->work;
            const int64_t before = (int64_t)(share * (double)part->points);
            send_counts[rank] += before - given;
            given = before;
        }
        send_counts[rank] += part->points - given;
        start += part->work;
    }
}

static juml_status share(const juml_context *context, const juml_tree *tree, const juml_task *task,
                         estimate *self)
{
    const int ranks = context->comm.size;
    JUML_TRY(JUML_NEW(self->done, ranks + 1));
    JUML_TRY(JUML_NEW(self->due, ranks + 1));
    JUML_TRY(cut_stretches(tree, self));
    JUML_TRY(estimate_work(context, tree, task, self));
    juml_context_partition(context, self->done[ranks], self->due);
    return JUML_OK;
}

juml_status juml_share_work(const juml_context *context, const juml_cloud *cloud, const juml_task *task,
                            const int *holders, bool *is_fair, int64_t *send_counts)
{
    estimate self = {.holders = holders};
    const juml_status status = share(context, &cloud->tree, task, &self);
    *is_fair = true;
    for (int rank = 0; status == JUML_OK && rank < context->comm.size; rank++)
        if ((double)(self.done[rank + 1] - self.done[rank]) >
            FAIR_EXCESS * (double)(self.due[rank + 1] - self.due[rank]))
            *is_fair = false;
    if (!*is_fair)
        cut_by_work(&context->comm, &self, send_counts);
    free(self.stretches);
    free(self.done);
    free(self.due);
    return status;
}
