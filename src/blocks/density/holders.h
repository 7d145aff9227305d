/* Chooses the rank of each stretch of the curve, so that halos have a short way on a network that is known.
 */
#ifndef JUML_BLOCKS_DENSITY_HOLDERS_H
#define JUML_BLOCKS_DENSITY_HOLDERS_H

#include "blocks/density/grid.h"

/* COLLECTIVE. `items` are this rank's records along the curve, of which so many belong to each stretch.
 * `holders` stays as it is without a topology, where ranks have weights, and where most points are on their
 * rank already. */
juml_status juml_choose_holders(juml_context *context, const juml_grid *grid, const juml_records *records,
                                const juml_keyed *items, const int64_t *lengths, double radius, int *holders);

#endif
