#include "blocks/density/cloud.h"

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/density/shape.h"

enum { PREFETCH_DISTANCE = 24, LINE_VALUES = 8 };

void juml_each_branch(const juml_context *context, const juml_cloud *cloud, juml_searcher *searcher,
                      juml_node_function *function, void *user)
{
    int64_t work = 0;
#pragma omp parallel for num_threads(context->threads) if (cloud->branch_count > 1) schedule(dynamic) reduction(+ : work)
    for (int64_t i = 0; i < cloud->branch_count; i++) {
        juml_searcher mine = {.tests = searcher->tests, .reach = searcher->reach};
        function(user, &mine, cloud->branches[i]);
        work += mine.work;
    }
    searcher->work += work;
}

typedef struct node_pass {
    const juml_tree *tree;
    juml_node_function *function;
    void *user;
} node_pass;

// NOLINTNEXTLINE(misc-no-recursion)
static void pass_subtree(void *user, juml_searcher *searcher, int32_t node)
{
    const node_pass *pass = user;
    if (!juml_is_leaf(pass->tree, node)) {
        pass_subtree(user, searcher, node + 1);
        pass_subtree(user, searcher, juml_second_child(pass->tree, node));
    }
    pass->function(pass->user, searcher, node);
}

void juml_each_node(const juml_context *context, const juml_cloud *cloud, juml_searcher *searcher,
                    juml_node_function *function, void *user)
{
    node_pass pass = {&cloud->tree, function, user};
    juml_each_branch(context, cloud, searcher, pass_subtree, &pass);
    for (int64_t i = cloud->branch_count - 1; i >= 0; i--) { /* the trunk lies in the gaps between branches */
        const int32_t gap = i ? cloud->branches[i - 1] + cloud->tree.nodes[cloud->branches[i - 1]].size : 0;
        for (int32_t node = cloud->branches[i] - 1; node >= gap; node--)
            function(user, searcher, node);
    }
}

/* --- Building --- */

typedef struct filling {
    const juml_records *records;
    const juml_keyed *items;
    juml_cloud *cloud;
} filling;

static void fill_leaf(const filling *self, int32_t leaf, double *box)
{
    const juml_tree *tree = &self->cloud->tree;
    const int64_t first = tree->nodes[leaf].first, end = first + tree->nodes[leaf].count;
    for (int64_t i = first; i < end; i++) {
        const char *ahead = (const char *)juml_record_at(
            self->records, self->items[juml_min(i + PREFETCH_DISTANCE, tree->points - 1)].index);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + juml_record_size(self->records) - 1);
        const juml_record *record = juml_record_at(self->records, self->items[i].index);
        self->cloud->tags[i] = record->tag;
        for (int64_t c = 0; c < tree->columns; c++)
            tree->values[c * tree->stride + i] = record->x[c];
        if (tree->masses)
            tree->masses[i] = (int64_t)record->x[tree->columns];
    }
    for (int64_t c = 0; c < tree->columns; c++) {
        const double *x = tree->values + c * tree->stride;
        double least = x[first], greatest = x[first];
        for (int64_t i = first; i < end; i++) {
            least = x[i] < least ? x[i] : least;
            greatest = x[i] > greatest ? x[i] : greatest;
        }
        box[c] = least;
        box[tree->columns + c] = greatest;
    }
    for (int64_t i = first; tree->masses && i < end; i++)
        tree->node_masses[leaf] = juml_min(tree->node_masses[leaf] + tree->masses[i], JUML_FULL_MASS);
}

static void fill_node(void *user, juml_searcher *searcher, int32_t node)
{
    (void)searcher;
    const filling *self = user;
    const juml_tree *tree = &self->cloud->tree;
    double *box = tree->boxes + 2 * tree->columns * node;
    if (juml_is_leaf(tree, node)) {
        fill_leaf(self, node, box);
        return;
    }
    const int32_t second = juml_second_child(tree, node);
    const double *a = juml_box_of(tree, node + 1), *b = juml_box_of(tree, second);
    for (int64_t low = 0, high = tree->columns; low < tree->columns; low++, high++) {
        box[low] = a[low] < b[low] ? a[low] : b[low];
        box[high] = a[high] > b[high] ? a[high] : b[high];
    }
    if (tree->masses)
        tree->node_masses[node] =
            juml_min(tree->node_masses[node + 1] + tree->node_masses[second], JUML_FULL_MASS);
}

static juml_status build(const juml_context *context, const juml_records *records, juml_keyed *items,
                         juml_cloud *cloud)
{
    juml_shape shape = {0};
    const juml_status status = juml_shape_grow(records, items, context->threads, &shape);
    *cloud = (juml_cloud){.branches = shape.branches, .branch_count = shape.branch_count};
    juml_tree *tree = &cloud->tree;
    *tree = (juml_tree){.points = records->count,
                        .columns = records->columns,
                        .node_count = shape.node_count,
                        .nodes = shape.nodes};
    JUML_TRY(status);

    /* An odd number of cache lines keeps the columns from competing for the same places in the cache. */
    tree->stride = (juml_divide_up(tree->points + JUML_LEAF_POINTS, LINE_VALUES) | 1) * LINE_VALUES;
    JUML_TRY(JUML_NEW(tree->values, tree->columns * tree->stride));
    JUML_TRY(JUML_NEW(tree->boxes, 2 * tree->columns * tree->node_count));
    JUML_TRY(JUML_NEW(cloud->tags, tree->points));
    if (records->weighted) {
        JUML_TRY(JUML_NEW(tree->masses, tree->points));
        JUML_TRY(JUML_NEW(tree->node_masses, tree->node_count));
    }
    juml_each_node(context, cloud, &(juml_searcher){0}, fill_node, &(filling){records, items, cloud});
    return JUML_OK;
}

juml_status juml_cloud_build(const juml_context *context, juml_records *records, juml_keyed *items,
                             juml_cloud *cloud)
{
    const juml_status status = build(context, records, items, cloud);
    free(records->bytes);
    records->bytes = NULL;
    return status;
}

juml_status juml_list_records(const juml_records *records, int threads, juml_keyed **items)
{
    JUML_TRY(JUML_NEW(*items, records->count));
#pragma omp parallel for num_threads(threads) if (records->count > JUML_FEW_ROWS)
    for (int64_t i = 0; i < records->count; i++)
        (*items)[i].index = i;
    return JUML_OK;
}

/* With all in one cell, the tree begins by laying a grid. */
juml_status juml_cloud_index(const juml_context *context, juml_records *records, juml_cloud *cloud)
{
    juml_keyed *items = NULL;
    juml_status status = juml_list_records(records, context->threads, &items);
    if (status == JUML_OK)
        status = juml_cloud_build(context, records, items, cloud);
    free(items);
    return status;
}

void juml_cloud_free(juml_cloud *cloud)
{
    free(cloud->tree.values);
    free(cloud->tree.nodes);
    free(cloud->tree.boxes);
    free(cloud->tree.masses);
    free(cloud->tree.node_masses);
    free(cloud->branches);
    free(cloud->tags);
    *cloud = (juml_cloud){0};
}

void juml_cloud_copy_point(const juml_cloud *cloud, int64_t point, const juml_records *records, int64_t index)
{
    const juml_tree *tree = &cloud->tree;
    juml_record *record = juml_record_at(records, index);
    record->tag = cloud->tags[point];
    for (int64_t c = 0; c < tree->columns; c++)
        record->x[c] = tree->values[c * tree->stride + point];
    if (records->weighted)
        record->x[tree->columns] = (double)tree->masses[point];
}
