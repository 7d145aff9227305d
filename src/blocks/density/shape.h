/* The shape of the tree that points sorted by cell form. */
#ifndef JUML_BLOCKS_DENSITY_SHAPE_H
#define JUML_BLOCKS_DENSITY_SHAPE_H

#include "backend/tree.h"
#include "blocks/density/grid.h"

/* A branch is a subtree that one thread works on. Every leaf is in one; the other nodes are the trunk. */
typedef struct juml_shape {
    juml_node *nodes;
    int32_t *branches; /* their roots, in order */
    int64_t node_count, branch_count;
} juml_shape;

/* `items` stand for the records and are sorted by cell. A cell that is too full for a leaf gets a grid of its
 * own, which reorders its items. The caller frees the shape's arrays, also after a failure. */
juml_status juml_shape_grow(const juml_records *records, juml_keyed *items, int threads, juml_shape *shape);

#endif
