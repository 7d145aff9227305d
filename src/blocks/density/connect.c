/* Each rank links its own core points into fragments. Core points then visit other ranks to find which
 * fragments meet, and these are united across the ranks. */
#include "blocks/density/steps.h"

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/density/links.h"
#include "comm/route.h"

#include <juml/sets.h>

typedef struct connector {
    juml_region *region;
    juml_links links;
    int64_t forest_capacity;
    int32_t *fragment_of; /* each point */

    /* Of each fragment: first its lowest row, then its element of `sets`, and at last its cluster. */
    int64_t *names;
    int64_t fragments, name_capacity;

    /* A fragment's element is held by the rank that holds its lowest row. */
    juml_route route;
    juml_keyed *order; /* of the fragments received, by row */
    int64_t *received, *numbers;
    juml_sets *sets;
} connector;

/* A parent comes before its children, so one pass will do. */
static juml_status list_fragments(connector *self, const int8_t *core)
{
    const juml_cloud *cloud = &self->region->cloud;
    for (int64_t i = 0; i < cloud->tree.points; i++) {
        const int64_t parent = juml_parent_of(self->links.parents, i);
        if (!core[i]) {
            self->fragment_of[i] = JUML_NO_LABEL;
        } else if (parent == i) {
            JUML_TRY(
                juml_reserve(&self->names, &self->name_capacity, self->fragments + 1, sizeof *self->names));
            self->names[self->fragments] = cloud->tags[i];
            self->fragment_of[i] = (int32_t)self->fragments++;
        } else {
            const int32_t fragment = self->fragment_of[i] = self->fragment_of[parent];
            self->names[fragment] = juml_min(self->names[fragment], cloud->tags[i]);
        }
    }
    return JUML_OK;
}

/* Gives each fragment the entry of `numbers` for its element as its name. */
static juml_status rename_fragments(connector *self)
{
    for (int64_t i = 0; i < self->route.received; i++)
        self->received[self->order[i].index] = self->numbers[i];
    return juml_route_answer(&self->route, self->received, sizeof *self->names, self->names);
}

static juml_status make_elements(connector *self, const int64_t *offsets)
{
    juml_context *context = self->region->context;
    JUML_TRY(juml_route_to_holders(&context->comm, offsets, self->names, self->fragments, &self->route));
    const int64_t count = self->route.received;
    JUML_TRY(JUML_NEW(self->received, count));
    JUML_TRY(JUML_NEW(self->numbers, count));
    JUML_TRY(JUML_NEW(self->order, 2 * count));
    JUML_TRY(juml_route_send(&self->route, self->names, sizeof *self->names, self->received));
    for (int64_t i = 0; i < count; i++)
        self->order[i] = (juml_keyed){(uint64_t)self->received[i], i};
    JUML_TRY(juml_sort_keyed(self->order, self->order + count, count, context->threads));
    JUML_TRY(juml_sets_create(context, count, &self->sets));
    for (int64_t i = 0; i < count; i++)
        self->numbers[i] = juml_sets_first(self->sets) + i;
    return rename_fragments(self);
}

/* --- Across the borders. Visitors are extra elements of the forest, after the points. --- */

static int64_t name_of(void *user, int64_t point)
{
    const connector *self = user;
    return self->fragment_of[point] == JUML_NO_LABEL ? -1 : self->names[self->fragment_of[point]];
}

/* Unites the fragment of each of `count` elements from `first` with that of its root in the forest. Visitors
 * bring their fragments' `names`; one whose root is a visitor too has met no point here. */
static juml_status unite_with_roots(connector *self, int64_t first, const int64_t *names, int64_t count)
{
    int64_t *pairs = NULL;
    int64_t length = 0, capacity = 0;
    juml_status status = JUML_OK;
    for (int64_t i = 0; i < count && status == JUML_OK; i++) {
        const int64_t name = names ? names[i] : name_of(self, i);
        const int64_t root = name < 0 ? INT64_MAX : juml_find_root(self->links.parents, first + i);
        const int64_t other = root < self->region->cloud.tree.points ? name_of(self, root) : name;
        if (other == name || (length > 0 && pairs[length - 2] == name && pairs[length - 1] == other))
            continue;
        status = juml_reserve(&pairs, &capacity, length + 2, sizeof *pairs);
        if (status == JUML_OK) {
            pairs[length++] = name;
            pairs[length++] = other;
        }
    }
    if (status == JUML_OK)
        status = juml_sets_unite(self->sets, pairs, length / 2);
    free(pairs);
    return status;
}

// NOLINTNEXTLINE(readability-non-const-parameter): other hosts answer
static juml_status link_visitors(void *user, const juml_cloud *visitors, int64_t *names)
{
    connector *self = user;
    const int64_t points = self->region->cloud.tree.points;
    JUML_TRY(juml_reserve((void *)&self->links.parents, &self->forest_capacity,
                          points + visitors->tree.points, sizeof *self->links.parents));
    juml_links links = {.cloud = visitors, .parents = self->links.parents, .first = (int32_t)points};
    const juml_status status = juml_link_leaves(self->region, &links, NULL);
    if (status == JUML_OK)
        juml_link_between(self->region, &links, &self->links);
    juml_links_free(&links);
    JUML_TRY(status);
    return unite_with_roots(self, points, names, visitors->tree.points);
}

static juml_status unite_across_ranks(connector *self)
{
    const juml_tree *tree = &self->region->cloud.tree;
    JUML_TRY(juml_region_visit(self->region, &(juml_errand){tree, true, self, name_of, link_visitors, NULL}));
    return unite_with_roots(self, 0, NULL, tree->points); /* the fragments that visitors have joined */
}

static juml_status connect(connector *self, const int8_t *core, const int64_t *offsets, int64_t *clusters)
{
    juml_region *region = self->region;
    self->forest_capacity = region->cloud.tree.points;
    JUML_TRY(JUML_NEW(self->links.parents, self->forest_capacity));
    JUML_TRY(juml_link_leaves(region, &self->links, core));
    juml_link_within(region, &self->links);
    JUML_TRY(list_fragments(self, core));
    JUML_TRY(make_elements(self, offsets));
    if (region->context->comm.size > 1)
        JUML_TRY(unite_across_ranks(self));
    JUML_TRY(juml_sets_number(self->sets, self->numbers, clusters));
    if (*clusters >= JUML_NO_LABEL)
        return juml_fail(JUML_ERROR_DATA, "there are more clusters than the limit of 2^31 - 2");
    return rename_fragments(self);
}

juml_status juml_connect_cores(juml_region *region, const int8_t *core, const int64_t *offsets,
                               int32_t *labels, int64_t *clusters)
{
    connector self = {.region = region, .links = {.cloud = &region->cloud}, .fragment_of = labels};
    const juml_status status = connect(&self, core, offsets, clusters);
    const int64_t points = status == JUML_OK ? region->cloud.tree.points : 0;
#pragma omp parallel for num_threads(region->context->threads) if (points > JUML_FEW_ROWS)
    for (int64_t i = 0; i < points; i++)
        labels[i] = core[i] ? (int32_t)self.names[labels[i]] : JUML_NO_LABEL;
    free((void *)self.links.parents);
    juml_links_free(&self.links);
    juml_route_free(&self.route);
    juml_sets_destroy(self.sets);
    free(self.names);
    free(self.order);
    free(self.received);
    free(self.numbers);
    return status;
}
