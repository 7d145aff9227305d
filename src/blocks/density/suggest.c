/* The knee of the k-distance curve (Ester, Kriegel, Sander and Xu 1996), for a sample of the rows. */
#include <juml/density.h>

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/density/cloud.h"

#include <float.h>
#include <juml/random.h>

/* A distance is found as the leading bits of a double: its exponent and 7 more. The greatest are left off the
 * curve, so that no stray point sets its scale. */
enum { MOST_SAMPLES = 512, HIGHEST_BIT = 62, LOWEST_BIT = 45, TRIMMED_ONE_IN = 64 };

typedef struct curve {
    juml_context *context;
    juml_records records;
    juml_cloud cloud;
    int64_t *offsets;
    juml_tree samples; /* a leaf for each, and no other nodes */
    juml_node leaves[MOST_SAMPLES];
    uint64_t too_short[MOST_SAMPLES];
} curve;

static double as_double(uint64_t bits)
{
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return fmin(value, DBL_MAX);
}

static juml_status draw_samples(curve *self)
{
    const juml_comm *comm = &self->context->comm;
    JUML_TRY(JUML_NEW(self->offsets, comm->size + 1));
    JUML_TRY(juml_comm_offsets(comm, self->records.count, self->offsets));
    const int64_t total = self->offsets[comm->size], count = juml_min(total, MOST_SAMPLES);
    juml_tree *tree = &self->samples;
    *tree = (juml_tree){count, self->records.columns, count, count + JUML_LEAF_POINTS, .nodes = self->leaves};
    JUML_TRY(JUML_NEW(tree->values, tree->columns * tree->stride));
    JUML_TRY(JUML_NEW(tree->boxes, 2 * tree->columns * count));
    for (int64_t i = 0; i < count; i++) {
        const int64_t first = juml_cut(total, count, i), choices = juml_cut(total, count, i + 1) - first;
        const int64_t index = first + (int64_t)(juml_random_bits(0, 0, (uint64_t)i) % (uint64_t)choices) -
                              self->offsets[comm->rank];
        for (int64_t c = 0; index >= 0 && index < self->records.count && c < tree->columns; c++)
            tree->values[c * tree->stride + i] = juml_record_at(&self->records, index)->x[c];
    }
    JUML_TRY(juml_comm_allreduce(comm, tree->values, tree->columns * tree->stride, MPI_UINT64_T, MPI_BOR));
    for (int64_t i = 0; i < count; i++) {
        self->leaves[i] = (juml_node){(int32_t)i, 1, 1};
        for (int64_t side = 0; side < 2 * tree->columns; side++)
            tree->boxes[2 * tree->columns * i + side] = tree->values[side % tree->columns * tree->stride + i];
    }
    return JUML_OK;
}

/* Each bit is kept if the distance is still too short with it. Masses are summed as doubles, which cannot
 * overflow and are exact as far as they matter. */
static juml_status bisect(curve *self, int64_t neighbours)
{
    const int64_t count = self->samples.points;
    for (int bit = HIGHEST_BIT; bit >= LOWEST_BIT; bit--) {
        double found[MOST_SAMPLES];
#pragma omp parallel for num_threads(self->context->threads) if (self->cloud.tree.points > JUML_FEW_ROWS) \
    schedule(dynamic)
        for (int32_t i = 0; i < count; i++) {
            const double radius = as_double(self->too_short[i] | UINT64_C(1) << bit);
            juml_searcher searcher = juml_searcher_create(self->context->device, juml_reach_of(radius));
            int64_t need = neighbours;
            juml_count_for_leaf(&searcher, &self->samples, i, &self->cloud.tree, &need);
            found[i] = (double)(neighbours - need);
        }
        JUML_TRY(juml_comm_allreduce(&self->context->comm, found, count, MPI_DOUBLE, MPI_SUM));
        for (int64_t i = 0; i < count; i++)
            self->too_short[i] |= (uint64_t)(found[i] < (double)neighbours) << bit;
    }
    return JUML_OK;
}

static int compare_bits(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The place farthest below the straight line between the ends. Distances of 0 say nothing about scale. */
static double find_knee(uint64_t *distances, int64_t count)
{
    qsort(distances, (size_t)count, sizeof *distances, compare_bits);
    for (; count > 0 && distances[0] == 0; count--)
        distances++;
    count -= count / TRIMMED_ONE_IN;
    if (count == 0)
        return 0;
    const double least = as_double(distances[0]), rise = as_double(distances[count - 1]) - least;
    int64_t knee = count - 1;
    double deepest = 0;
    for (int64_t i = 1; i < count - 1; i++) {
        const double depth = rise / (double)(count - 1) * (double)i - (as_double(distances[i]) - least);
        if (depth > deepest) {
            deepest = depth;
            knee = i;
        }
    }
    return as_double(distances[knee] + (UINT64_C(1) << LOWEST_BIT));
}

static juml_status suggest(curve *self, juml_dataset *ready, int64_t neighbours, double *radius)
{
    JUML_TRY(juml_comm_require_same(&self->context->comm, (uint64_t)neighbours, "min_samples"));
    JUML_TRY(juml_records_read(ready, true, &self->records));
    const int64_t need = juml_records_weigh(&self->records, juml_max(neighbours, 2));
    JUML_TRY(draw_samples(self));
    JUML_TRY(juml_cloud_index(self->context, &self->records, &self->cloud));
    const juml_tree *tree = &self->cloud.tree;
    double total = (double)(tree->masses && tree->points ? tree->node_masses[0] : tree->points);
    JUML_TRY(juml_comm_allreduce(&self->context->comm, &total, 1, MPI_DOUBLE, MPI_SUM));
    JUML_TRY(bisect(self, (int64_t)fmin((double)need, total)));
    *radius = find_knee(self->too_short, self->samples.points);
    return JUML_OK;
}

juml_status juml_suggest_radius(juml_dataset *samples, int64_t min_samples, double *radius)
{
    if (!samples)
        return juml_null_argument(__func__);
    curve self = {.context = samples->context};
    juml_dataset *ready = NULL;
    juml_status status = radius ? juml_records_admit(samples, &ready) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = suggest(&self, ready, min_samples, radius);
    juml_dataset_destroy(ready);
    juml_cloud_free(&self.cloud);
    free(self.records.bytes);
    free(self.offsets);
    free(self.samples.values);
    free(self.samples.boxes);
    return juml_context_agree(self.context, status);
}
