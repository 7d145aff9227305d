#include "trees.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"

static double *column_of(const juml_tree *tree, int64_t column)
{
    return tree->values + column * tree->stride;
}

static void swap_points(const juml_tree *tree, int32_t a, int32_t b)
{
    for (int64_t c = 0; c < tree->columns; c++) {
        const double value = column_of(tree, c)[a];
        column_of(tree, c)[a] = column_of(tree, c)[b];
        column_of(tree, c)[b] = value;
    }
}

/* Cuts the widest side in the middle, which makes lopsided trees of most patterns. Gives the points before
 * the cut. */
static int32_t split(const juml_tree *tree, const double *box, int32_t first, int32_t count)
{
    const double *least = box, *greatest = box + tree->columns;
    int64_t widest = 0;
    for (int64_t c = 1; c < tree->columns; c++)
        widest = greatest[c] - least[c] > greatest[widest] - least[widest] ? c : widest;
    const double middle = least[widest] / 2 + greatest[widest] / 2;
    int32_t before = 0;
    for (int32_t point = first; point < first + count; point++)
        if (column_of(tree, widest)[point] < middle)
            swap_points(tree, first + before++, point);
    return before > 0 && before < count ? before : count / 2;
}

static juml_status grow(juml_tree *tree, int64_t capacities[2], int32_t first, int32_t count)
{
    const int64_t node = tree->node_count++;
    JUML_TRY(juml_reserve(&tree->nodes, &capacities[0], tree->node_count, sizeof *tree->nodes));
    JUML_TRY(
        juml_reserve(&tree->boxes, &capacities[1], tree->node_count * 2 * tree->columns, sizeof(double)));
    double *least = tree->boxes + 2 * node * tree->columns, *greatest = least + tree->columns;
    for (int64_t c = 0; c < tree->columns; c++) {
        const double *values = column_of(tree, c) + first;
        least[c] = greatest[c] = values[0];
        for (int32_t i = 1; i < count; i++) {
            least[c] = values[i] < least[c] ? values[i] : least[c];
            greatest[c] = values[i] > greatest[c] ? values[i] : greatest[c];
        }
    }
    if (count > JUML_LEAF_POINTS) {
        const int32_t before = split(tree, least, first, count);
        JUML_TRY(grow(tree, capacities, first, before));
        JUML_TRY(grow(tree, capacities, first + before, count - before));
    }
    tree->nodes[node] = (juml_node){first, count, (int32_t)(tree->node_count - node)};
    return JUML_OK;
}

juml_status tree_create(const problem *input, int64_t first, int64_t step, juml_tree *tree)
{
    const juml_tile *tile = &input->tile;
    *tree = (juml_tree){.columns = tile->columns, .stride = tile->rows / step + 1 + JUML_LEAF_POINTS};
    JUML_TRY(JUML_NEW(tree->values, tree->columns * tree->stride));
    double *values = NULL;
    JUML_TRY(JUML_NEW(values, tree->columns));
    for (int64_t row = first; row < tile->rows; row += step) {
        if (!juml_tile_keeps(tile, row))
            continue;
        juml_tile_read(tile, row, 1, values);
        for (int64_t c = 0; c < tree->columns; c++)
            column_of(tree, c)[tree->points] = values[c];
        tree->points++;
    }
    free(values);
    return tree->points > 0 ? grow(tree, (int64_t[2]){0}, 0, (int32_t)tree->points) : JUML_OK;
}

void tree_destroy(juml_tree *tree)
{
    free(tree->values);
    free(tree->nodes);
    free(tree->boxes);
    free(tree->masses);
    free(tree->node_masses);
}

juml_status tree_weigh(problem *input, int64_t limit, juml_tree *tree)
{
    if (!tree->masses) {
        JUML_TRY(JUML_NEW(tree->masses, tree->points));
        JUML_TRY(JUML_NEW(tree->node_masses, tree->node_count));
    }
    for (int64_t point = 0; point < tree->points; point++)
        tree->masses[point] = point % 7 == 3 ? 0 : problem_below(input, limit);
    for (int64_t node = 0; node < tree->node_count; node++) {
        const int64_t *masses = tree->masses + tree->nodes[node].first;
        int64_t mass = 0;
        for (int32_t i = 0; i < tree->nodes[node].count; i++)
            mass = juml_min(mass + masses[i], JUML_FULL_MASS);
        tree->node_masses[node] = mass;
    }
    return JUML_OK;
}
