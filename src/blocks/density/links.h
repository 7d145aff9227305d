/* Unites the core points that are neighbours, without ever listing the pairs.
 *
 * A node is solid once all its core points are known to be in one set. Two solid nodes of one set need no
 * look inside, so a dense cloud takes little more than one test for each leaf. */
#ifndef JUML_BLOCKS_DENSITY_LINKS_H
#define JUML_BLOCKS_DENSITY_LINKS_H

#include "base/union_find.h"
#include "blocks/density/region.h"

/* A cloud's core points, as elements of a forest. */
typedef struct juml_links {
    const juml_cloud *cloud;
    juml_parent *parents;
    int32_t first;            /* the element of its first point */
    uint32_t *cores;          /* of each leaf */
    uint32_t *mates;          /* of each core point: those that it is linked with inside its leaf */
    _Atomic int32_t *leaders; /* of each node: an element of its set if it is solid, else negative */
} juml_links;

/* Given the first three fields, links the points inside each leaf. A NULL `core` means all points. The caller
 * frees the links, also after a failure. */
juml_status juml_link_leaves(juml_region *region, juml_links *links, const int8_t *core);

/* Then these link the cloud with itself, and with another in the same forest. */
void juml_link_within(juml_region *region, const juml_links *links);
void juml_link_between(juml_region *region, const juml_links *links, const juml_links *others);

/* Leaves the forest alone. */
void juml_links_free(juml_links *links);

#endif
