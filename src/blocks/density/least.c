/* The least label in reach. A search skips the nodes whose least label would be no better. */
#include "blocks/density/steps.h"

#include "base/memory.h"

typedef struct search {
    juml_region *region;
    const int32_t *labels;
    int32_t *least; /* of each node */

    const juml_tree *queries;
    const int8_t *settled;
    int32_t *found;
} search;

static int32_t lesser(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static void find_least_of_node(void *user, juml_searcher *searcher, int32_t node)
{
    (void)searcher;
    const search *self = user;
    const juml_tree *tree = &self->region->cloud.tree;
    int32_t least = JUML_NO_LABEL;
    if (juml_is_leaf(tree, node))
        for (int i = 0; i < tree->nodes[node].count; i++)
            least = lesser(least, self->labels[tree->nodes[node].first + i]);
    else
        least = lesser(self->least[node + 1], self->least[juml_second_child(tree, node)]);
    self->least[node] = least;
}

static void look_at_each(const search *self, juml_searcher *searcher, const juml_packet *packet,
                         juml_visit visit, int32_t *found)
{
    const juml_tree *tree = &self->region->cloud.tree;
    const juml_node *leaf = &tree->nodes[visit.node];
    uint32_t neighbours[JUML_LEAF_POINTS];
    juml_compare(searcher, packet, visit.points, tree, visit.node, neighbours);
    JUML_EACH_BIT (i, visit.points)
        for (uint32_t left = neighbours[i] & juml_all_of(leaf); left && found[i] > self->least[visit.node];
             left &= left - 1)
            found[i] = lesser(found[i], self->labels[leaf->first + __builtin_ctz(left)]);
}

static void search_for_leaf(void *user, juml_searcher *searcher, int32_t leaf)
{
    const search *self = user;
    const juml_tree *tree = &self->region->cloud.tree;
    const juml_node *node = &self->queries->nodes[leaf];
    uint32_t wanted = 0;
    for (int i = 0; node->size == 1 && i < node->count; i++)
        wanted |= (uint32_t)(!self->settled || !self->settled[node->first + i]) << i;
    if (!wanted)
        return;

    int32_t *found = self->found + node->first;
    const juml_packet packet = juml_packet_of(self->queries, leaf);
    juml_descent descent;
    juml_descent_begin(&descent, self->queries, leaf, tree);
    while (descent.pending) {
        juml_visit visit = descent.stack[--descent.pending];
        const int32_t least = self->least[visit.node];
        const double *box = juml_box_of(tree, visit.node);
        visit.points &= least == JUML_NO_LABEL ? 0 : wanted;
        if (visit.points && !juml_descent_is_home(&descent, visit.node)) {
            visit.points = juml_touch(searcher, &packet, visit.points, box);
            JUML_EACH_BIT (i, visit.points)
                visit.points ^= (uint32_t)(found[i] <= least) << i;
        }
        const uint32_t covering = juml_cover(searcher, &packet, visit.points, box);
        JUML_EACH_BIT (i, covering)
            found[i] = lesser(found[i], least);
        visit.points &= ~covering;
        if (visit.points && juml_is_leaf(tree, visit.node))
            look_at_each(self, searcher, &packet, visit, found);
        else if (visit.points)
            juml_descend(&descent, visit, searcher->reach.scale);
    }
}

static int64_t tell_label(void *user, int64_t point)
{
    const search *self = user;
    return self->settled && self->settled[point] ? -1 : self->found[point];
}

static juml_status answer_with_label(void *user, const juml_cloud *visitors, int64_t *messages)
{
    search self = *(const search *)user;
    self.queries = &visitors->tree;
    self.settled = NULL;
    JUML_TRY(JUML_NEW(self.found, visitors->tree.points));
    juml_convert(messages, JUML_INT64, self.found, JUML_INT32, visitors->tree.points);
    juml_each_node(self.region->context, visitors, &self.region->searcher, search_for_leaf, &self);
    juml_convert(self.found, JUML_INT32, messages, JUML_INT64, visitors->tree.points);
    free(self.found);
    return JUML_OK;
}

static void hear_label(void *user, int64_t point, int64_t label)
{
    const search *self = user;
    self->found[point] = lesser(self->found[point], (int32_t)label);
}

// NOLINTBEGIN(readability-non-const-parameter): the search writes to `found`
juml_status juml_find_least_labels(juml_region *region, const int32_t *labels, const juml_cloud *queries,
                                   const int8_t *settled, int32_t *found)
// NOLINTEND(readability-non-const-parameter)
{
    search self = {region, labels, NULL, &queries->tree, settled, found};
    JUML_TRY(JUML_NEW(self.least, region->cloud.tree.node_count));
    juml_each_node(region->context, &region->cloud, &region->searcher, find_least_of_node, &self);
    juml_each_node(region->context, queries, &region->searcher, search_for_leaf, &self);
    const juml_errand errand = {&queries->tree, false, &self, tell_label, answer_with_label, hear_label};
    const juml_status status = juml_region_visit(region, &errand);
    free(self.least);
    return status;
}
