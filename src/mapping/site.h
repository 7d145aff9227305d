/* Where the ranks of a running job are on the network. Only rank 0 holds a topology. */
#ifndef JUML_MAPPING_SITE_H
#define JUML_MAPPING_SITE_H

#include "comm/comm.h"

#include <juml/topology.h>

/* Zeroed, it knows nothing. Its owner frees it, also after a failure. */
typedef struct juml_site {
    bool is_known; /* on all ranks; the rest is rank 0's */
    const juml_topology *topology;
    juml_topology *own; /* the same, unless it is borrowed */
    int *nodes;         /* of each rank */
} juml_site;

/* COLLECTIVE. Rank 0's description, or else its JUML_TOPOLOGY, or else none. */
juml_status juml_site_find(const juml_comm *comm, const char *description, const char *hosts,
                           juml_site *site);

/* COLLECTIVE. Rank 0's topology, or else its JUML_TOPOLOGY, or else one switch over the job's hosts. */
juml_status juml_site_assume(const juml_comm *comm, const juml_topology *topology, juml_site *site);

void juml_site_free(juml_site *site);

#endif
