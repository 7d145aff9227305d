/* Searching trees on the host. The points of a leaf go through a tree together, as a packet. */
#ifndef JUML_BACKEND_CPU_SEARCH_H
#define JUML_BACKEND_CPU_SEARCH_H

#include "backend/kernels.h"

/* JUML_LEAF_POINTS consecutive points of a tree. Those past the end of a leaf are tested too, and ignored. */
typedef struct juml_packet {
    const double *values;
    int64_t stride, columns;
} juml_packet;

static inline juml_packet juml_packet_of(const juml_tree *tree, int32_t leaf)
{
    return (juml_packet){tree->values + tree->nodes[leaf].first, tree->stride, tree->columns};
}

/* Without a popcount instruction, the compiler would call a function. */
static inline int64_t juml_set_size(uint32_t set)
{
    set -= set >> 1 & 0x55555555;
    set = (set & 0x33333333) + (set >> 2 & 0x33333333);
    return ((set + (set >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* Each instruction set has its own. Only the portable ones heed the scale of a reach. */
typedef struct juml_packet_tests {
    /* The points that have some of the box in reach, and those that have all of it. */
    uint32_t (*touch)(const juml_packet *packet, const double *box, const juml_reach *reach);
    uint32_t (*cover)(const juml_packet *packet, const double *box, const juml_reach *reach);

    /* For each chosen point i, neighbours[i] becomes the set of its neighbours among `others`. */
    void (*compare)(const juml_packet *packet, uint32_t chosen, const juml_packet *others,
                    const juml_reach *reach, uint32_t *neighbours);
} juml_packet_tests;

/* One thread's means of searching, and the work that it has done: 1 for each point compared with a packet. */
typedef struct juml_searcher {
    const juml_packet_tests *tests;
    juml_reach reach;
    int64_t work, vain_touches;
} juml_searcher;

/* It uses the instruction set of a CPU device, and the best one beside any other device. */
juml_searcher juml_searcher_create(const juml_device *device, juml_reach reach);

/* The work of a visit to a node, whose branches are hard to predict. */
enum { JUML_NODE_WORK = 2, JUML_PATIENCE = 16 };

/* Leaves out of `points` some or all that are out of reach of the box. With many columns, boxes may rule out
 * nothing; then only a few are tried, until one does. */
static inline uint32_t juml_touch(juml_searcher *searcher, const juml_packet *packet, uint32_t points,
                                  const double *box)
{
    if (++searcher->vain_touches > JUML_PATIENCE && searcher->vain_touches % JUML_PATIENCE != 0)
        return points;
    searcher->work += JUML_NODE_WORK;
    const uint32_t touching = points & searcher->tests->touch(packet, box, &searcher->reach);
    if (2 * juml_set_size(touching) <= juml_set_size(points))
        searcher->vain_touches = 0;
    return touching;
}

/* Some or all of `points` that have the whole box in reach. A large box is seldom covered, and is not tried.
 */
static inline uint32_t juml_cover(juml_searcher *searcher, const juml_packet *packet, uint32_t points,
                                  const double *box)
{
    double diagonal = 0;
    for (int64_t c = 0; points && c < packet->columns; c++) {
        const double side = (box[packet->columns + c] - box[c]) * searcher->reach.scale;
        diagonal += side * side;
        points = diagonal > 2 * searcher->reach.bound ? 0 : points;
    }
    if (!points)
        return 0;
    searcher->work += JUML_NODE_WORK;
    return points & searcher->tests->cover(packet, box, &searcher->reach);
}

static inline void juml_compare(juml_searcher *searcher, const juml_packet *packet, uint32_t chosen,
                                const juml_tree *tree, int32_t leaf, uint32_t *neighbours)
{
    const juml_packet others = juml_packet_of(tree, leaf);
    searcher->work += JUML_NODE_WORK + juml_set_size(chosen);
    searcher->tests->compare(packet, chosen, &others, &searcher->reach, neighbours);
}

/* --- A packet's descent: the nodes that it has yet to visit, and which of its points are to go there --- */

typedef struct juml_visit {
    int32_t node;
    uint32_t points;
} juml_visit;

typedef struct juml_descent {
    const juml_tree *queries, *targets;
    int32_t leaf;
    int pending;
    juml_visit stack[JUML_TREE_DEPTH + 1];
} juml_descent;

static inline void juml_descent_begin(juml_descent *self, const juml_tree *queries, int32_t leaf,
                                      const juml_tree *targets)
{
    self->queries = queries;
    self->targets = targets;
    self->leaf = leaf;
    self->pending = targets->node_count > 0;
    self->stack[0] = (juml_visit){0, UINT32_MAX};
}

/* Whether the packet's own leaf is under the node, which it then touches for certain. */
static inline bool juml_descent_is_home(const juml_descent *self, int32_t node)
{
    return self->queries == self->targets && node <= self->leaf &&
           self->leaf < node + self->targets->nodes[node].size;
}

/* The nearer child comes next, so that a search can end early. */
static inline void juml_descend(juml_descent *self, juml_visit visit, double scale)
{
    const juml_tree *tree = self->targets;
    const int32_t first = visit.node + 1;
    const int32_t second = juml_second_child(tree, visit.node);
    const double *box = juml_box_of(self->queries, self->leaf);
    const bool second_is_nearer = self->queries == tree
                                      ? self->leaf >= second
                                      : juml_box_gap(box, juml_box_of(tree, second), tree->columns, scale) <
                                            juml_box_gap(box, juml_box_of(tree, first), tree->columns, scale);
    self->stack[self->pending++] = (juml_visit){second_is_nearer ? first : second, visit.points};
    self->stack[self->pending++] = (juml_visit){second_is_nearer ? second : first, visit.points};
}

/* count_neighbours() for one leaf of the queries. `needs` starts at the leaf's first point. */
void juml_count_for_leaf(juml_searcher *searcher, const juml_tree *queries, int32_t leaf,
                         const juml_tree *targets, int64_t *needs);

juml_status juml_cpu_count_neighbours(juml_device *device, juml_counting *job);

#endif
