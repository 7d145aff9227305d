#include "blocks/trees/apply.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/sized.h"
#include "context/threads.h"
#include "data/scan.h"

enum { VOTES_AT_A_TIME = 1 << 20 };

/* Every step goes forwards and stays in its tree, so every row ends at a leaf. */
static bool is_sound_tree(const juml_trees *trees, int64_t first, int64_t end, int64_t features)
{
    bool is_sound = first >= 0 && first < end && end <= trees->nodes && end - first <= INT32_MAX;
    for (int64_t node = first; node < end && is_sound; node++) {
        const int64_t feature = trees->feature[node], right = trees->right[node];
        is_sound = feature == JUML_LEAF ? right >= 0 && right < trees->leaves
                                        : feature >= 0 && feature < features && right > node + 1 &&
                                              right < end && isfinite(trees->threshold[node]);
    }
    return is_sound;
}

juml_status juml_trees_take(const juml_trees *given, int64_t features, juml_trees *trees)
{
    *trees = (juml_trees){0};
    JUML_TRY(given ? JUML_TAKE_SIZED(juml_trees, given, trees) : JUML_OK);
    if (!trees->roots || !trees->feature || !trees->right || !trees->threshold || !trees->values)
        return juml_fail(JUML_ERROR_ARGUMENT, "the trees, or one of their arrays, are NULL");
    bool is_sound = trees->count > 0 && trees->count <= INT32_MAX && trees->roots[0] == 0 &&
                    trees->outputs > 0 && trees->outputs <= JUML_MAX_COLUMNS;
    for (int64_t tree = 0; tree < trees->count && is_sound; tree++)
        is_sound = is_sound_tree(trees, trees->roots[tree],
                                 tree + 1 < trees->count ? trees->roots[tree + 1] : trees->nodes, features);
    for (int64_t i = 0; is_sound && i < trees->leaves * trees->outputs; i++)
        is_sound = isfinite(trees->values[i]);
    return is_sound ? JUML_OK
                    : juml_fail(JUML_ERROR_DATA, "a tree's node, threshold or value is out of range");
}

juml_status juml_trees_check(const juml_trees *trees, int64_t features)
{
    return juml_trees_take(trees, features, &(juml_trees){0});
}

typedef struct application {
    juml_outcome wanted;
    juml_dataset *ready;
    juml_source *results;
    juml_fork *forks;
    double *votes;
    juml_voting job;
    juml_array *out;
    int64_t first; /* of the tile */
} application;

static juml_status count_votes(void *user, int thread, const juml_tile *part)
{
    (void)thread;
    const application *self = user;
    const int64_t outputs = self->job.outputs;
    for (int64_t row = part->first; row < part->first + part->rows; row++) {
        double *votes = self->job.out + (row - self->first) * outputs;
        int32_t best = 0;
        for (int32_t c = 0; c < outputs; c++) {
            votes[c] /= (double)self->job.trees;
            best = votes[c] > votes[best] ? c : best;
        }
        if (self->wanted == JUML_OUTCOME_GREATEST)
            ((int32_t *)self->out->host)[row] = best;
    }
    return JUML_OK;
}

static juml_status apply_to_share(application *self)
{
    juml_context *context = self->ready->context;
    JUML_SCAN(scan, self->ready);
    juml_scan_with_source(&scan, &self->out, self->results, JUML_TO_WRITE);
    if (self->wanted == JUML_OUTCOME_GREATEST) {
        scan.most_rows =
            juml_min(scan.most_rows, juml_round_up(VOTES_AT_A_TIME / self->job.outputs + 1, JUML_SEED_BLOCK));
        JUML_TRY(JUML_NEW(self->votes, juml_min(scan.most_rows, scan.end) * self->job.outputs));
    }
    JUML_EACH_TILE (scan) {
        self->first = scan.tile.first;
        self->job.out =
            self->votes ? self->votes : (double *)self->out->host + scan.tile.first * self->job.outputs;
        JUML_TRY(context->device->kernels->vote(context->device, &scan.tile, &self->job));
        JUML_TRY(juml_share_tile(context, &scan.tile, JUML_FEW_ROWS, count_votes, self));
    }
    return JUML_OK;
}

static juml_status apply(application *self, juml_dataset *samples, const juml_trees *given)
{
    juml_trees trees;
    JUML_TRY(juml_trees_take(given, juml_dataset_columns(samples), &trees));
    JUML_TRY(juml_dataset_ready(samples, &self->ready));
    JUML_TRY(JUML_NEW(self->forks, trees.nodes));
    for (int64_t node = 0; node < trees.nodes; node++)
        self->forks[node] = trees.feature[node] == JUML_LEAF
                                ? (juml_fork){-INFINITY, 0, 0}
                                : (juml_fork){trees.threshold[node], (int32_t)trees.feature[node],
                                              (int32_t)(trees.right[node] - node)};
    self->job = (juml_voting){.trees = trees.count,
                              .fork_count = trees.nodes,
                              .leaf_count = trees.leaves,
                              .outputs = trees.outputs,
                              .roots = trees.roots,
                              .forks = self->forks,
                              .leaves = trees.right,
                              .values = trees.values};
    const bool is_number = self->wanted == JUML_OUTCOME_GREATEST;
    JUML_TRY(juml_results_create(self->ready, "the predictions", is_number ? JUML_INT32 : JUML_FLOAT64,
                                 is_number ? 1 : trees.outputs, &self->results));
    JUML_TRY(apply_to_share(self));
    return juml_results_fill(self->ready, self->results);
}

juml_status juml_trees_apply(juml_dataset *samples, const juml_trees *trees, juml_outcome wanted,
                             juml_dataset **results)
{
    application self = {.wanted = wanted};
    const juml_status status = samples ? apply(&self, samples, trees) : juml_null_argument(__func__);
    juml_dataset_destroy(self.ready);
    free(self.forks);
    free(self.votes);
    return juml_source_deliver(juml_dataset_context(samples), status, self.results, results);
}
