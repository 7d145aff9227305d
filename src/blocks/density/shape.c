/* A node is split where the highest bit that its cells' numbers do not share changes. */
#include "blocks/density/shape.h"

#include "base/integers.h"
#include "base/memory.h"

/* The trunk and a branch each take half of the depth. Past DEEPEST_GRID they use up the last grid's bits and
 * then halve their points as these lie, which is slow to search but never wrong. */
enum {
    DEEPEST_GRID = JUML_TREE_DEPTH / 2 - JUML_GRID_BITS - 32,
    BRANCHES_PER_THREAD = 32,
    LEAST_BRANCH_POINTS = 1024
};

typedef struct growth {
    const juml_records *records;
    juml_keyed *items;
    int threads;
    int64_t leaf_points;
    juml_node *nodes;
    int64_t node_count, capacity;
} growth;

static juml_status sort_in_box(const growth *self, juml_keyed *items, int64_t count, double *box)
{
    juml_grid grid;
    juml_box_around(self->records, items, count, box);
    juml_grid_lay(&grid, box, self->records->columns);
    if (grid.axis_count == 0)
        return JUML_OK;
    juml_grid_locate(&grid, self->records, items, count, self->threads);
    juml_keyed *spare = NULL;
    JUML_TRY(JUML_NEW(spare, count));
    const juml_status status = juml_sort_keyed(items, spare, count, self->threads);
    free(spare);
    return status;
}

static juml_status lay_finer_grid(const growth *self, juml_keyed *items, int64_t count)
{
    double *box = NULL;
    JUML_TRY(JUML_NEW(box, 2 * self->records->columns));
    const juml_status status = sort_in_box(self, items, count, box);
    free(box);
    return status;
}

static int32_t size_of_first_child(const juml_keyed *items, int32_t count)
{
    const uint64_t differences = items[0].key ^ items[count - 1].key;
    if (!differences)
        return count / 2;
    const uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(differences));
    int32_t last = 0;
    for (; count > 1; count -= count / 2)
        last += items[last + count / 2].key & bit ? 0 : count / 2;
    return last + 1;
}

// NOLINTNEXTLINE(misc-no-recursion)
static juml_status grow(growth *self, int32_t first, int32_t count, int depth)
{
    JUML_TRY(juml_reserve(&self->nodes, &self->capacity, self->node_count + 1, sizeof *self->nodes));
    const int64_t node = self->node_count++;
    juml_keyed *items = self->items + first;
    if (count > self->leaf_points) {
        if (items[0].key == items[count - 1].key && depth < DEEPEST_GRID)
            JUML_TRY(lay_finer_grid(self, items, count));
        depth = items[0].key == items[count - 1].key ? DEEPEST_GRID : depth + 1;
        const int32_t cut = size_of_first_child(items, count);
        JUML_TRY(grow(self, first, cut, depth));
        JUML_TRY(grow(self, first + cut, count - cut, depth));
    }
    self->nodes[node] = (juml_node){first, count, (int32_t)(self->node_count - node)};
    return JUML_OK;
}

/* Each leaf of the trunk grows on, into the entry of `parts` with its number. */
static juml_status grow_branches(const growth *trunk, growth *parts)
{
    bool failed = false;
#pragma omp parallel for num_threads(trunk->threads) if (trunk->node_count > 1) schedule(dynamic) \
    reduction(||                                                                                  \
              : failed)
    for (int64_t i = 0; i < trunk->node_count; i++) {
        parts[i] = (growth){
            .records = trunk->records, .items = trunk->items, .threads = 1, .leaf_points = JUML_LEAF_POINTS};
        if (trunk->nodes[i].size == 1 &&
            grow(&parts[i], trunk->nodes[i].first, trunk->nodes[i].count, 0) != JUML_OK)
            failed = true;
    }
    return failed ? juml_fail(JUML_ERROR_MEMORY, "out of memory: could not index the points") : JUML_OK;
}

/* `places` gets the new number of each node of the trunk, and of its end. */
static juml_status graft(const growth *trunk, const growth *parts, int32_t *places, juml_shape *shape)
{
    for (int64_t i = 0; i < trunk->node_count; i++)
        places[i + 1] = places[i] + (int32_t)juml_max(parts[i].node_count, 1);
    JUML_TRY(JUML_NEW(shape->nodes, places[trunk->node_count]));
    JUML_TRY(JUML_NEW(shape->branches, (trunk->node_count + 1) / 2));
    shape->node_count = places[trunk->node_count];
    for (int64_t i = 0; i < trunk->node_count; i++) {
        juml_node *node = &shape->nodes[places[i]];
        *node = trunk->nodes[i];
        if (node->size == 1) {
            shape->branches[shape->branch_count++] = places[i];
            memcpy(node, parts[i].nodes, (size_t)parts[i].node_count * sizeof *node);
        } else {
            node->size = places[i + node->size] - places[i];
        }
    }
    return JUML_OK;
}

juml_status juml_shape_grow(const juml_records *records, juml_keyed *items, int threads, juml_shape *shape)
{
    const int64_t fair = records->count / ((int64_t)BRANCHES_PER_THREAD * threads);
    growth trunk = {.records = records,
                    .items = items,
                    .threads = threads,
                    .leaf_points = juml_max(fair, LEAST_BRANCH_POINTS)};
    growth *parts = NULL;
    int32_t *places = NULL;
    juml_status status = records->count ? grow(&trunk, 0, (int32_t)records->count, 0) : JUML_OK;
    if (status == JUML_OK)
        status = JUML_NEW(parts, trunk.node_count);
    if (status == JUML_OK)
        status = grow_branches(&trunk, parts);
    if (status == JUML_OK)
        status = JUML_NEW(places, trunk.node_count + 1);
    if (status == JUML_OK)
        status = graft(&trunk, parts, places, shape);
    for (int64_t i = 0; parts && i < trunk.node_count; i++)
        free(parts[i].nodes);
    free(trunk.nodes);
    free(parts);
    free(places);
    return status;
}
