/* Recognises a graph that is a grid, however its vertices are numbered: a product of paths and rings. */
#ifndef JUML_MAPPING_LATTICE_H
#define JUML_MAPPING_LATTICE_H

#include "topology/topology.h"

typedef struct juml_lattice {
    juml_radix shape; /* no axes if the graph is no grid */
    bool wraps[JUML_MOST_AXES];
    int *vertices; /* at each place; the caller frees them, also after a failure */
} juml_lattice;

/* Edges that are lighter than all of the grid's own do not hide it, such as a stencil's corners and sums. */
juml_status juml_find_lattice(const juml_graph *graph, juml_lattice *lattice);

#endif
