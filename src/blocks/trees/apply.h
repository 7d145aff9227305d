/* Takes a dataset down some trees. */
#ifndef JUML_BLOCKS_TREES_APPLY_H
#define JUML_BLOCKS_TREES_APPLY_H

#include <juml/trees.h>

/* juml_trees_check(), which also copies the caller's structure. */
juml_status juml_trees_take(const juml_trees *given, int64_t features, juml_trees *trees);

#endif
