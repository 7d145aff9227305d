/* Ranks as the points of a grid, whose coordinates are their digits in base `side`. Neighbours differ in one
 * digit. The number of ranks need not fill the grid. */
#ifndef JUML_COMM_STREAM_LATTICE_H
#define JUML_COMM_STREAM_LATTICE_H

typedef struct juml_lattice {
    int ranks, side;
} juml_lattice;

/* With 0 dimensions, the fewest that give a rank at most 64 neighbours. */
juml_lattice juml_lattice_of(int ranks, int dimensions);

/* The neighbour of `from` on the way to another rank. Each hop corrects one digit, and no links wait for each
 * other in a circle, so full buffers alone cannot jam the grid. */
int juml_lattice_hop(juml_lattice lattice, int from, int to);

#endif
