/* Hosts that form clusters with slow links between, and the tree along which a broadcast reaches them
 * soonest. */
#ifndef JUML_COMM_COLLECTIVES_CLUSTERS_H
#define JUML_COMM_COLLECTIVES_CLUSTERS_H

#include "comm/comm.h"

enum { JUML_MOST_CLUSTERS = 64 };

/* A message keeps its sender busy for `per_byte` seconds a byte, and arrives `latency` after that. */
typedef struct juml_link {
    double latency, per_byte;
} juml_link;

typedef struct juml_clusters {
    int count; /* 0 until they are found */
    int *of_host;
    int hosts[JUML_MOST_CLUSTERS], first_hosts[JUML_MOST_CLUSTERS];
    juml_link *links; /* [count][count]; the diagonal has the link between two hosts of a cluster */
} juml_clusters;

/* COLLECTIVE. Times messages between all hosts. The caller frees the clusters, also after a failure. */
juml_status juml_clusters_measure(const juml_comm *comm, juml_clusters *clusters);
void juml_clusters_free(juml_clusters *clusters);

/* Local. Fills in all but the links from a symmetric matrix. Clusters are numbered by their first hosts. */
juml_status juml_clusters_find(const double *latencies, int hosts, juml_clusters *clusters);

typedef struct juml_hop {
    int from, to;
} juml_hop;

/* Local. Stores count - 1 hops in the order of sending, and returns when the last cluster is done. A cluster
 * broadcasts inside itself once it has forwarded. */
double juml_clusters_plan(const juml_clusters *clusters, int root, int64_t bytes, juml_hop *hops);

#endif
