/* Mapping the ranks of a running job. Only rank 0 holds a topology. */
#ifndef JUML_MAPPING_REORDER_H
#define JUML_MAPPING_REORDER_H

#include "comm/comm.h"

#include <juml/mapping.h>

/* Where a job's ranks are. Zeroed, it knows nothing. */
typedef struct juml_site {
    bool is_known; /* on all ranks; the rest is rank 0's */
    const juml_topology *topology;
    juml_topology *own; /* the same, unless it is borrowed */
    int *nodes;         /* of each rank */
} juml_site;

/* COLLECTIVE. Rank 0's description, or else its JUML_TOPOLOGY, or else none. The caller frees the site, also
 * after a failure. */
juml_status juml_site_find(const juml_comm *comm, const char *description, const char *hosts,
                           juml_site *site);
void juml_site_free(juml_site *site);

/* COLLECTIVE. The flows are between as many parts of a job as there are ranks, and any rank may tell of any.
 * Gives all ranks the rank that should play each part. */
juml_status juml_cast_parts(const juml_comm *comm, const juml_site *site, const juml_flow *flows,
                            int64_t count, const juml_map_options *options, int *players);

#endif
