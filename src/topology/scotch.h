/* Scotch, which is loaded on first use. It runs on the calling thread with random numbers of its own, so its
 * answers depend on the arguments alone. */
#ifndef JUML_TOPOLOGY_SCOTCH_H
#define JUML_TOPOLOGY_SCOTCH_H

#include "topology/topology.h"

/* The others may be called once this has succeeded. */
juml_status juml_scotch_require(void);

/* Gives each vertex part 0 or 1. Of the first `counted`, about `size` get part 0. */
juml_status juml_scotch_split(const juml_graph *graph, int counted, int size, uint64_t seed, int *parts);

/* Some nodes of a grid or a fat tree, in rising order, with room for as many ranks on each. */
typedef struct juml_target {
    const juml_topology *topology;
    const int *nodes;
    int count, cores;
    int diameter; /* or more */
} juml_target;

static inline bool juml_scotch_has_model(const juml_topology *topology)
{
    enum { MOST_AXES = 5 };
    const int axes = topology->shape.axes;
    return topology->family == JUML_FAT_TREE ||
           (juml_is_grid(topology) && (axes <= MOST_AXES || topology->nodes == 1 << axes));
}

/* Its own mapper, dual recursive bisection. Gives each rank the index of a target's node; a few nodes may get
 * more ranks than they have room for. */
juml_status juml_scotch_map(const juml_graph *traffic, const juml_target *target, uint64_t seed, int *parts);

#endif
