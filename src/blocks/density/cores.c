/* Points count their neighbours at home, and those that have too few go on to other ranks. */
#include "blocks/density/steps.h"

#include "base/integers.h"
#include "base/memory.h"

typedef struct census {
    juml_region *region;
    int64_t *needs;
} census;

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to it
static juml_status count(juml_region *region, const juml_tree *queries, int64_t *needs)
{
    juml_device *device = region->context->device;
    juml_counting job = {queries, &region->cloud.tree, region->searcher.reach, needs, 0};
    JUML_TRY(device->kernels->count_neighbours(device, &job));
    region->searcher.work += job.work;
    return JUML_OK;
}

static int64_t tell_need(void *user, int64_t point)
{
    const census *self = user;
    return self->needs[point] > 0 ? self->needs[point] : -1;
}

static juml_status answer_with_mass(void *user, const juml_cloud *visitors, int64_t *messages)
{
    const census *self = user;
    int64_t *needs = NULL;
    JUML_TRY(JUML_COPY(needs, messages, visitors->tree.points));
    const juml_status status = count(self->region, &visitors->tree, needs);
    for (int64_t i = 0; i < visitors->tree.points; i++)
        messages[i] -= needs[i];
    free(needs);
    return status;
}

static void hear_mass(void *user, int64_t point, int64_t mass)
{
    const census *self = user;
    self->needs[point] = juml_max(self->needs[point] - mass, 0);
}

juml_status juml_find_cores(juml_region *region, int64_t need, int8_t *core, int8_t *settled)
{
    const juml_tree *tree = &region->cloud.tree;
    int64_t *needs = NULL;
    JUML_TRY(JUML_NEW(needs, tree->points));
#pragma omp parallel for num_threads(region->context->threads) if (tree->points > JUML_FEW_ROWS)
    for (int64_t i = 0; i < tree->points; i++)
        needs[i] = need;
    const juml_errand errand = {tree,     false, &(census){region, needs}, tell_need, answer_with_mass,
                                hear_mass};
    juml_status status = count(region, tree, needs);
    if (status == JUML_OK)
        status = juml_region_visit(region, &errand);
    const int64_t need_alone = tree->masses ? 0 : need - 1; /* a neighbour may have no mass */
    for (int64_t i = 0; i < tree->points; i++) {
        core[i] = (int8_t)(needs[i] == 0);
        settled[i] = (int8_t)(needs[i] == 0 || needs[i] == need_alone);
    }
    free(needs);
    return status;
}
