/* Trees of a problem's rows. They are built here, since the stand-alone tools have no blocks. */
#ifndef JUML_TESTS_BACKEND_TREES_H
#define JUML_TESTS_BACKEND_TREES_H

#include "problem.h"

/* A tree of the kept ones among every `step`-th row from `first` on. Destroy it also after a failure. */
juml_status tree_create(const problem *input, int64_t first, int64_t step, juml_tree *tree);
void tree_destroy(juml_tree *tree);

/* Gives the points random masses below `limit`, and some none. */
juml_status tree_weigh(problem *input, int64_t limit, juml_tree *tree);

#endif
