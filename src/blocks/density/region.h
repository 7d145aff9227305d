/* A region is this rank's cloud, and the outlines of all other ranks' clouds. */
#ifndef JUML_BLOCKS_DENSITY_REGION_H
#define JUML_BLOCKS_DENSITY_REGION_H

#include "blocks/density/cloud.h"

typedef struct juml_region {
    juml_context *context;
    juml_searcher searcher; /* it counts all the work of this rank's searches */
    juml_cloud cloud;
    int64_t outline_boxes; /* for each rank; the first holds the others, and spare ones are inside out */
    double *outlines;
} juml_region;

/* COLLECTIVE. Checks the radius. The region has no cloud yet; the caller frees it, also after a failure. */
juml_status juml_region_begin(juml_context *context, double radius, juml_region *region);

/* COLLECTIVE. For a region that has its cloud. */
juml_status juml_region_outline(juml_region *region);

void juml_region_free(juml_region *region);

/* The halo is never held whole. Its points visit the ranks that they may have neighbours on, a bounded number
 * at a time, each with a message. */
typedef struct juml_errand {
    const juml_tree *travellers;
    bool is_mutual; /* so that it is enough for one of each two ranks to visit the other */
    void *user;

    /* What a point has to say, or a negative number if it stays at home. */
    int64_t (*message)(void *user, int64_t point);

    /* Replaces the messages with answers. All ranks call it together, some perhaps without visitors. */
    juml_status (*host)(void *user, const juml_cloud *visitors, int64_t *messages);

    /* Hears each of a point's answers; NULL if they do not matter. */
    void (*hear)(void *user, int64_t point, int64_t answer);
} juml_errand;

/* COLLECTIVE. */
juml_status juml_region_visit(juml_region *region, const juml_errand *errand);

#endif
