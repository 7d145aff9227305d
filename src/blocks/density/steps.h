/* The steps of clustering by density. All are COLLECTIVE, and their arrays have an entry for each point of a
 * cloud unless they say otherwise. */
#ifndef JUML_BLOCKS_DENSITY_STEPS_H
#define JUML_BLOCKS_DENSITY_STEPS_H

#include "blocks/density/region.h"

/* Greater than any label. */
#define JUML_NO_LABEL INT32_MAX

/* cores.c: flags the points whose neighbours on all ranks have at least the mass `need`. Those, and points
 * known to have no neighbour, are `settled`. */
juml_status juml_find_cores(juml_region *region, int64_t need, int8_t *core, int8_t *settled);

/* connect.c: labels the connected sets of core points, in the order of their lowest tags, and gives the other
 * points JUML_NO_LABEL. Tags are row numbers in the partition `offsets`. */
juml_status juml_connect_cores(juml_region *region, const int8_t *core, const int64_t *offsets,
                               int32_t *labels, int64_t *clusters);

/* least.c: lowers `found` of each query that is not `settled` (which may be NULL) to the least label of a
 * point of any region in its reach. */
juml_status juml_find_least_labels(juml_region *region, const int32_t *labels, const juml_cloud *queries,
                                   const int8_t *settled, int32_t *found);

/* borders.c: the same for the region's own points. */
juml_status juml_label_borders(juml_region *region, const int32_t *labels, const int8_t *settled,
                               int32_t *found);

/* prune.c: makes noise of the clusters with fewer than `min_size` of the `count` rows of each rank, and
 * numbers the others again. Negative labels stay. */
juml_status juml_drop_small_clusters(juml_context *context, int64_t min_size, int32_t *labels, int64_t count,
                                     int64_t *clusters);

/* clusters.c: juml_density_clusters(), which also tells tests this rank's work. */
typedef struct juml_clustering {
    double radius;
    int64_t min_samples, min_size;
    juml_source *labels, *core; /* the caller releases them, also after a failure */
    int64_t clusters, work;
} juml_clustering;

juml_status juml_cluster_by_density(juml_dataset *ready, juml_clustering *job);

#endif
