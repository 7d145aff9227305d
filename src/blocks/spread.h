/* Greedy k-means++. */
#ifndef JUML_BLOCKS_SPREAD_H
#define JUML_BLOCKS_SPREAD_H

#include "data/dataset.h"

/* The uses that a draw has for its seed. */
enum { JUML_PURPOSE_CLOCKS = 1, JUML_PURPOSE_CANDIDATES = 2, JUML_PURPOSE_POOL = 3 };

/* COLLECTIVE. Draws `count` rows, or fewer if no others differ from those and have a weight. */
juml_status juml_draw_spread(juml_dataset *ready, int64_t count, uint64_t seed, double *points,
                             int64_t *drawn);

#endif
