#include "blocks/density/links.h"

#include "base/memory.h"

enum { MIXED = -1, NO_CORE = -2 };

/* A node of one of the two clouds. */
typedef struct side {
    const juml_links *links;
    int32_t node;
} side;

static const juml_tree *tree_of(side self)
{
    return &self.links->cloud->tree;
}

static const juml_node *node_of(side self)
{
    return &tree_of(self)->nodes[self.node];
}

static side first_child(side self)
{
    return (side){self.links, self.node + 1};
}

static side second_child(side self)
{
    return (side){self.links, juml_second_child(tree_of(self), self.node)};
}

static int32_t leader_of(side self)
{
    return atomic_load_explicit(&self.links->leaders[self.node], memory_order_relaxed);
}

static void set_leader(side self, int32_t leader)
{
    atomic_store_explicit(&self.links->leaders[self.node], leader, memory_order_relaxed);
}

/* The element of the lowest of some points of a leaf. */
static int32_t element_of(side leaf, uint32_t points)
{
    return leaf.links->first + node_of(leaf)->first + __builtin_ctz(points);
}

/* The points of a leaf that are known to be in one set with the lowest of `points`. */
static uint32_t group_of(side leaf, uint32_t points)
{
    return leader_of(leaf) >= 0 ? leaf.links->cores[leaf.node]
                                : leaf.links->mates[node_of(leaf)->first + __builtin_ctz(points)];
}

static bool in_one_set(juml_parent *parents, int32_t a, int32_t b)
{
    return a >= 0 && b >= 0 && juml_find_root(parents, a) == juml_find_root(parents, b);
}

/* Makes a mixed node solid if it has become so. Solid is for good, so threads cannot do each other harm. */
static void review(side self)
{
    if (leader_of(self) != MIXED)
        return;
    if (node_of(self)->size > 1) {
        const int32_t a = leader_of(first_child(self)), b = leader_of(second_child(self));
        if (a == NO_CORE || b == NO_CORE ? a != MIXED && b != MIXED : in_one_set(self.links->parents, a, b))
            set_leader(self, a == NO_CORE ? b : a);
        return;
    }
    uint32_t left = self.links->cores[self.node];
    const int32_t leader = element_of(self, left);
    while (left && in_one_set(self.links->parents, leader, element_of(self, left)))
        left &= ~group_of(self, left);
    if (!left)
        set_leader(self, leader);
}

/* --- Inside a leaf --- */

/* Those of `points` that a chain of them leads to from the lowest. */
static uint32_t flood(juml_searcher *searcher, side leaf, uint32_t points)
{
    const juml_packet packet = juml_packet_of(tree_of(leaf), leaf.node);
    uint32_t neighbours[JUML_LEAF_POINTS];
    uint32_t group = points & -points;
    for (uint32_t front = group; front && group != points;) {
        juml_compare(searcher, &packet, front, tree_of(leaf), leaf.node, neighbours);
        uint32_t reached = 0;
        JUML_EACH_BIT (i, front)
            reached |= neighbours[i];
        front = reached & points & ~group;
        group |= front;
    }
    return group;
}

typedef struct beginning {
    const juml_links *links;
    const int8_t *core;
} beginning;

static void begin_node(void *user, juml_searcher *searcher, int32_t node)
{
    const beginning *self = user;
    const juml_links *links = self->links;
    const side here = {links, node};
    const int32_t first = node_of(here)->first;
    uint32_t cores = 0;
    for (int i = 0; node_of(here)->size == 1 && i < node_of(here)->count; i++)
        cores |= (uint32_t)(!self->core || self->core[first + i]) << i;
    links->cores[node] = cores;
    for (uint32_t left = cores, group; left; left &= ~group) {
        group = flood(searcher, here, left);
        const int32_t root = element_of(here, group);
        JUML_EACH_BIT (i, group) {
            juml_set_parent(links->parents, links->first + first + i, root);
            links->mates[first + i] = group;
        }
    }
    set_leader(here, cores || node_of(here)->size > 1 ? MIXED : NO_CORE);
    review(here);
}

juml_status juml_link_leaves(juml_region *region, juml_links *links, const int8_t *core)
{
    const juml_tree *tree = &links->cloud->tree;
    JUML_TRY(JUML_NEW(links->cores, tree->node_count));
    JUML_TRY(JUML_NEW(links->mates, tree->points));
    JUML_TRY(JUML_NEW(links->leaders, tree->node_count));
    juml_each_node(region->context, links->cloud, &region->searcher, begin_node, &(beginning){links, core});
    return JUML_OK;
}

void juml_links_free(juml_links *links)
{
    free(links->cores);
    free(links->mates);
    free((void *)links->leaders);
    *links = (juml_links){0};
}

/* --- Between two nodes --- */

static void link_two_leaves(juml_searcher *searcher, side a, side b)
{
    juml_parent *parents = a.links->parents;
    const juml_packet packet = juml_packet_of(tree_of(a), a.node);
    uint32_t left = juml_touch(searcher, &packet, a.links->cores[a.node], juml_box_of(tree_of(b), b.node));
    for (uint32_t group; left; left &= ~group) {
        group = left & group_of(a, left);
        if (in_one_set(parents, element_of(a, group), leader_of(b)))
            continue;
        uint32_t neighbours[JUML_LEAF_POINTS];
        juml_compare(searcher, &packet, group, tree_of(b), b.node, neighbours);
        uint32_t reached = 0;
        JUML_EACH_BIT (i, group)
            reached |= neighbours[i];
        for (reached &= b.links->cores[b.node]; reached; reached &= ~group_of(b, reached))
            juml_unite(parents, element_of(a, group), element_of(b, reached));
    }
}

static double gap_between(juml_searcher *searcher, side a, side b)
{
    searcher->work++;
    return juml_box_gap(juml_box_of(tree_of(a), a.node), juml_box_of(tree_of(b), b.node), tree_of(a)->columns,
                        searcher->reach.scale);
}

/* For nodes whose boxes are in reach of each other. */
// NOLINTNEXTLINE(misc-no-recursion)
static void link_near(juml_searcher *searcher, side a, side b)
{
    const int32_t leader = leader_of(a), other = leader_of(b);
    if (leader == NO_CORE || other == NO_CORE || in_one_set(a.links->parents, leader, other))
        return;
    if (node_of(a)->size == 1 && node_of(b)->size == 1) {
        link_two_leaves(searcher, other == MIXED ? b : a, other == MIXED ? a : b);
        review(a);
        review(b);
        return;
    }
    const bool splits_a = node_of(a)->size >= node_of(b)->size;
    const side split = splits_a ? a : b, whole = splits_a ? b : a;
    const side children[] = {first_child(split), second_child(split)};
    const double gaps[] = {gap_between(searcher, children[0], whole),
                           gap_between(searcher, children[1], whole)};
    const int nearer = gaps[1] < gaps[0];
    for (int i = 0; i < 2; i++)
        if (gaps[nearer ^ i] <= searcher->reach.bound)
            link_near(searcher, children[nearer ^ i], whole);
    review(split);
}

static void link_nodes(juml_searcher *searcher, side a, side b)
{
    if (gap_between(searcher, a, b) <= searcher->reach.bound)
        link_near(searcher, a, b);
}

/* --- Whole clouds --- */

// NOLINTNEXTLINE(misc-no-recursion)
static void link_subtree(void *links, juml_searcher *searcher, int32_t node)
{
    const side here = {links, node};
    if (node_of(here)->size == 1)
        return;
    link_subtree(links, searcher, first_child(here).node);
    link_subtree(links, searcher, second_child(here).node);
    link_nodes(searcher, first_child(here), second_child(here));
    review(here);
}

static void link_with_later_nodes(void *links, juml_searcher *searcher, int32_t branch)
{
    const side here = {links, branch};
    for (side later = {links, branch + node_of(here)->size}; later.node < tree_of(here)->node_count;
         later.node += node_of(later)->size)
        link_nodes(searcher, here, later);
}

static void review_node(void *links, juml_searcher *searcher, int32_t node)
{
    (void)searcher;
    review((side){links, node});
}

void juml_link_within(juml_region *region, const juml_links *links)
{
    void *user = (void *)links;
    juml_each_branch(region->context, links->cloud, &region->searcher, link_subtree, user);
    juml_each_branch(region->context, links->cloud, &region->searcher, link_with_later_nodes, user);
    juml_each_node(region->context, links->cloud, &region->searcher, review_node, user);
}

static void link_with_other_root(void *user, juml_searcher *searcher, int32_t branch)
{
    const juml_links *const *both = user;
    link_nodes(searcher, (side){both[0], branch}, (side){both[1], 0});
}

void juml_link_between(juml_region *region, const juml_links *links, const juml_links *others)
{
    const juml_links *both[] = {links, others};
    if (others->cloud->tree.node_count > 0)
        juml_each_branch(region->context, links->cloud, &region->searcher, link_with_other_root,
                         (void *)both);
}
