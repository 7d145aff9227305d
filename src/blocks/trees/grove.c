/* The life of a grove. */
#include "blocks/trees/grove.h"

#include "base/memory.h"
#include "base/sized.h"

#include <inttypes.h>

enum { MOST_BINS = 1 << 16, TREES_PER_THREAD = 4, SMALLEST_FEW = 1 << 15, TWIG_BYTES = 4 << 20 };

static juml_status take_plan(juml_grove *self, const juml_grove_plan *given, const juml_dataset *truths)
{
    juml_grove_plan *plan = &self->plan;
    JUML_TRY(JUML_TAKE_SIZED(juml_grove_plan, given, plan));
    if ((unsigned)plan->criterion > JUML_SQUARED_ERROR ||
        (plan->criterion == JUML_SQUARED_ERROR) != (plan->classes == 0) || plan->classes < 0 ||
        plan->classes > UINT16_MAX + 1 || (plan->class_weights && !plan->classes) || plan->max_bins < 0 ||
        plan->max_bins > MOST_BINS)
        return juml_fail(JUML_ERROR_ARGUMENT, "a field of the grove's plan is out of range");
    if (juml_dataset_columns(truths) != 1)
        return juml_fail(JUML_ERROR_DATA, "a tree predicts one number, but %s has %" PRId64 " columns",
                         juml_dataset_name(truths), juml_dataset_columns(truths));
    plan->max_leaf_nodes = plan->max_leaf_nodes > 0 ? plan->max_leaf_nodes : INT64_MAX;
    plan->max_depth = juml_min(plan->max_depth > 0 ? plan->max_depth : INT64_MAX, plan->max_leaf_nodes - 1);
    plan->min_samples_leaf = juml_max(plan->min_samples_leaf, 1);
    plan->max_features =
        plan->max_features > 0 ? juml_min(plan->max_features, self->features) : self->features;
    self->outputs = juml_max(plan->classes, 1);
    self->form.counts_rows = plan->min_samples_leaf > 1;
    self->form.channels = (int32_t)(plan->classes ? plan->classes : 2) + self->form.counts_rows;
    return JUML_OK;
}

/* Twigs grow fastest, since their records lie close together; so they are as large as a cache holds and as
 * leaves every thread several. Small data grows several trees at once, since each is then one thread's work.
 */
static juml_status hire_workers(juml_grove *self)
{
    const juml_context *context = self->context;
    JUML_TRY(JUML_NEW(self->threads, context->comm.size));
    JUML_TRY(juml_comm_allgather(&context->comm, &context->threads, sizeof(int), self->threads));
    for (int rank = 0; rank < context->comm.size; rank++)
        self->all_threads += self->threads[rank];
    const int64_t fair =
        juml_min(self->count / (TREES_PER_THREAD * self->all_threads), TWIG_BYTES / self->form.size);
    self->few = juml_min(juml_max(fair, SMALLEST_FEW), context->tile_rows);
    self->batch =
        juml_max(TREES_PER_THREAD * self->all_threads * self->few / juml_max(self->count, self->few), 1);
    const double leaves = fmin((double)self->count, exp2((double)self->plan.max_depth));
    self->batch = (int64_t)fmax(
        fmin((double)self->batch, (double)context->memory / 2 / (leaves * juml_bytes_per_leaf(self))), 1);
    JUML_TRY(juml_comm_allreduce(&context->comm, &self->batch, 1, MPI_INT64_T, MPI_MIN));
    const int64_t histograms = context->threads + (self->count > self->few ? 2 * self->plan.max_features : 0);
    JUML_TRY(juml_context_afford_whole(
        context, (double)histograms * (double)juml_histogram_size(self) * sizeof(int64_t), "the histograms"));
    JUML_TRY(JUML_NEW(self->workers, context->threads));
    self->worker_count = context->threads;
    for (int thread = 0; thread < self->worker_count; thread++)
        JUML_TRY(juml_worker_create(self, &self->workers[thread]));
    return JUML_OK;
}

static juml_status create(juml_dataset *samples, juml_dataset *truths, const juml_grove_plan *plan,
                          juml_examples *examples, juml_grove **made)
{
    JUML_TRY(JUML_NEW(*made, 1));
    juml_grove *self = *made;
    self->context = samples->context;
    self->features = juml_dataset_columns(samples);
    JUML_TRY(take_plan(self, plan, truths));
    JUML_TRY(juml_examples_open(samples, truths, self->plan.classes, examples));
    if (examples->own > UINT32_MAX)
        return juml_fail(JUML_ERROR_DATA, "trees take at most 2^32 rows on a rank; use more ranks");
    self->count = examples->count;
    self->first = examples->first;
    self->own = examples->own;
    JUML_TRY(JUML_AS_PART(self->context, JUML_PART_BINNING, juml_make_records(self, examples)));
    self->plan.class_weights = NULL;
    return hire_workers(self);
}

juml_status juml_grove_create(juml_dataset *samples, juml_dataset *truths, const juml_grove_plan *plan,
                              juml_grove **grove)
{
    juml_examples examples = {0};
    juml_grove *made = NULL;
    const juml_status status = juml_context_agree(juml_dataset_context(samples),
                                                  samples && truths && plan && grove
                                                      ? create(samples, truths, plan, &examples, &made)
                                                      : juml_null_argument(__func__));
    juml_examples_close(&examples);
    JUML_HAND_OUT(status, made, juml_grove_destroy, grove);
    return status;
}

void juml_grove_destroy(juml_grove *grove)
{
    if (!grove)
        return;
    for (int thread = 0; thread < grove->worker_count; thread++)
        juml_worker_free(&grove->workers[thread]);
    grove->context->device->kernels->release(grove->context->device, &grove->records);
    void *const blocks[] = {grove->bins.counts, grove->bins.edges,  grove->records.host,
                            grove->labels,      grove->threads,     grove->workers,
                            grove->members,     grove->joints,      grove->small,
                            grove->twigs,       grove->trees.roots, grove->trees.threshold};
    for (int i = 0; i < JUML_LENGTH(blocks); i++)
        free(blocks[i]);
    free(grove);
}

static juml_status grow(juml_grove *self, int64_t first, int64_t end, double *importances)
{
    const int64_t trees = juml_min(end - first, self->batch);
    if (first < 0 || trees < 1 || self->context->threads != self->worker_count)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a grove grows at least one tree, on the threads that it was made with");
    if (trees * self->own >= self->half) { /* one more, so that even an empty end lies inside its half */
        free(self->members);
        self->half = 0;
        JUML_TRY(JUML_NEW(self->members, 2 * (trees * self->own + 1)));
        self->half = trees * self->own + 1;
    }
    JUML_TRY(JUML_AS_PART(self->context, JUML_PART_LARGE_NODES, juml_grow_levels(self, first, trees)));
    JUML_TRY(JUML_AS_PART(self->context, JUML_PART_SMALL_NODES, juml_ship_buds(self)));
    return juml_assemble_trees(self, trees, importances);
}

juml_status juml_grove_grow(juml_grove *grove, int64_t first, int64_t end, const juml_trees **trees,
                            double *importances)
{
    if (!grove)
        return juml_null_argument(__func__);
    JUML_TRY(juml_context_agree(grove->context, trees && importances ? grow(grove, first, end, importances)
                                                                     : juml_null_argument(__func__)));
    *trees = &grove->trees;
    return JUML_OK;
}
