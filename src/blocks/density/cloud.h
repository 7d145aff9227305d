/* A cloud is one rank's points, in a tree. Functions that make one use up the records, and leave the cloud to
 * the caller to free, also after a failure. */
#ifndef JUML_BLOCKS_DENSITY_CLOUD_H
#define JUML_BLOCKS_DENSITY_CLOUD_H

#include "backend/cpu/search.h"
#include "blocks/density/grid.h"

typedef struct juml_cloud {
    juml_tree tree;
    int32_t *branches; /* as in shape.h */
    int64_t branch_count;
    int64_t *tags; /* like all that is kept for each point, in the order of the tree */
} juml_cloud;

/* `items` stand for the records and are sorted by cell. */
juml_status juml_cloud_build(const juml_context *context, juml_records *records, juml_keyed *items,
                             juml_cloud *cloud);

/* The same in a grid around the records themselves. */
juml_status juml_cloud_index(const juml_context *context, juml_records *records, juml_cloud *cloud);

/* Leaves it zeroed. */
void juml_cloud_free(juml_cloud *cloud);

/* Items for all records, in their order and with keys of 0. The caller frees them. */
juml_status juml_list_records(const juml_records *records, int threads, juml_keyed **items);

void juml_cloud_copy_point(const juml_cloud *cloud, int64_t point, const juml_records *records,
                           int64_t index);

static inline bool juml_is_leaf(const juml_tree *tree, int64_t node)
{
    return tree->nodes[node].size == 1;
}

/* --- Passes over the nodes --- */

typedef void juml_node_function(void *user, juml_searcher *searcher, int32_t node);

/* Calls `function` for every branch, on all threads, and adds their work to that of `searcher`. */
void juml_each_branch(const juml_context *context, const juml_cloud *cloud, juml_searcher *searcher,
                      juml_node_function *function, void *user);

/* The same for every node, and for a node only after its children. */
void juml_each_node(const juml_context *context, const juml_cloud *cloud, juml_searcher *searcher,
                    juml_node_function *function, void *user);

#endif
