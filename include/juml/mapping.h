/* Placing ranks on a network so that their traffic goes the shortest way. A placement is the node of each
 * rank, and its cost is in hop-bytes: the sum of each byte's distance. */
#ifndef JUML_MAPPING_H
#define JUML_MAPPING_H

#include <juml/comm.h>
#include <juml/topology.h>

/* --- What each rank sends to each. dataset.h also makes it from a matrix. --- */

typedef struct juml_pattern juml_pattern;

typedef struct juml_flow {
    int from, to;
    double bytes;
} juml_flow;

/* Flows between the same ranks add up, and those from a rank to itself are dropped. */
JUML_API juml_status juml_pattern_create(int ranks, const juml_flow *flows, int64_t count,
                                         juml_pattern **pattern);

/* `description` is a Matrix Market file that ends in .mtx; one of Open MPI's monitoring files, or their
 * prefix; or ring:N, stencil:AxB... or all-to-all:N with one byte for each neighbour, and perhaps :periodic
 * or :shuffled after it. A name without a size fills the allocated cores of `topology`, which may be NULL. */
JUML_API juml_status juml_pattern_open(const char *description, const juml_topology *topology,
                                       juml_pattern **pattern);

JUML_API void juml_pattern_destroy(juml_pattern *pattern);
JUML_API int juml_pattern_ranks(const juml_pattern *pattern);

/* --- Finding a placement --- */

/* Hears what each method reached, in turn. One that could not run has a `problem`; else that is NULL. */
typedef void juml_method_handler(void *user, const char *method, double hop_bytes, const char *problem);

/* Start from JUML_MAP_DEFAULTS. */
typedef struct juml_map_options {
    size_t size;
    uint64_t seed;
    double effort; /* scales the steps of the search; at 1 they take a few seconds at most */
    juml_method_handler *on_method;
    void *user;
} juml_map_options;

#define JUML_MAP_DEFAULTS                          \
    {                                              \
        sizeof(juml_map_options), 0, 1, NULL, NULL \
    }

/* The launcher's own placement, which fills the allocated hosts in order. */
JUML_API juml_status juml_map_in_order(const juml_topology *topology, int ranks, int *placement);

/* The best that any method finds. It is that of juml_map_in_order() unless it costs less, and the same for
 * the same arguments. `options` may be NULL. */
JUML_API juml_status juml_map(const juml_topology *topology, const juml_pattern *pattern,
                              const juml_map_options *options, int *placement);

/* --- Judging one --- */

/* Set `size` before the call. */
typedef struct juml_map_cost {
    size_t size;
    double bytes, hop_bytes;
    int dilation;           /* the longest way of any flow */
    double bisection_bytes; /* across the cut of juml_topology_survey(), in the busier direction */
} juml_map_cost;

/* Unless it is NULL, `loads` gets two numbers for each link: the bytes that it carries forth and back. */
JUML_API juml_status juml_map_assess(juml_topology *topology, const juml_pattern *pattern,
                                     const int *placement, juml_map_cost *cost, double *loads);

/* Lays `budget` more cables beside the links so that the busiest cable carries as little as can be. `added`
 * gets their number for each link. */
JUML_API juml_status juml_map_widen(const juml_topology *topology, const double *loads, int budget,
                                    int *added);

/* --- In a running job --- */

/* COLLECTIVE. Makes a communicator, for the caller to free, whose rank r is the process best placed to send
 * what rank r of `comm` passes: bytes[i] to rank targets[i]. As with MPI_Dist_graph_create(), no data moves.
 *
 * Only rank 0's `topology` and `options` are used; both may be NULL. Without a topology it takes that of
 * JUML_TOPOLOGY and JUML_HOSTS, and without those it knows only which ranks share a host. */
JUML_API juml_status juml_comm_reorder(const juml_comm *comm, const juml_topology *topology, int count,
                                       const int *targets, const double *bytes,
                                       const juml_map_options *options, MPI_Comm *reordered);

#endif
