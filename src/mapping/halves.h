/* Recursive bisection for hosts that Scotch has no model of. The hosts are halved here, by the network's own
 * structure, and Scotch halves the ranks to match. */
#ifndef JUML_MAPPING_HALVES_H
#define JUML_MAPPING_HALVES_H

#include "mapping/problem.h"

/* Fills the `count` hosts, whose order it changes. */
juml_status juml_map_by_halves(const juml_problem *problem, int *hosts, int count, uint64_t seed,
                               int *solution);

#endif
