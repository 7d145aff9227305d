/* The slots of a problem as a grid, in which a step along an axis is short. Its first axis is a host's cores.
 */
#ifndef JUML_MAPPING_LAYOUT_H
#define JUML_MAPPING_LAYOUT_H

#include "mapping/problem.h"

typedef struct juml_layout {
    juml_radix shape;
    int *hosts; /* in the grid's order; the caller frees them, also after a failure */
} juml_layout;

juml_status juml_lay_out(const juml_problem *problem, juml_layout *layout);

static inline int juml_host_at(const juml_layout *layout, int slot)
{
    return layout->hosts[slot / layout->shape.sides[0]];
}

#endif
