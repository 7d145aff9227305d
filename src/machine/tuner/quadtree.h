/* The decision function, as a quadtree over the sizes of communicators and messages (Pjesivac-Grbovic et al.
 * 2007). A leaf takes the candidate that loses least over its area, so wins that are only noise do not split
 * it. */
#ifndef JUML_MACHINE_TUNER_QUADTREE_H
#define JUML_MACHINE_TUNER_QUADTREE_H

#include <juml/types.h>

typedef struct juml_quadtree {
    /* Set these. */
    const double *losses; /* [rows][columns][candidates]; candidate 0's are finite */
    int rows, columns, candidates;
    double tolerance; /* an area is split while its choice loses more than this in any cell */
    int most_levels;
    int *choices; /* room for [rows][columns] */

    int levels, leaves;
    double mean_loss;
} juml_quadtree;

void juml_quadtree_learn(juml_quadtree *tree);

#endif
