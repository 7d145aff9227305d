/* The network of a machine: nodes that run ranks, switches that only forward, and links between them.
 *
 * Nodes are numbered from 0, and switches after them; both are vertices. A node of a mesh, a torus or a
 * hypercube is its own router, so those have no switches. Nothing here needs MPI to be running. */
#ifndef JUML_TOPOLOGY_H
#define JUML_TOPOLOGY_H

#include <juml/types.h>

typedef struct juml_topology juml_topology;

/* `description` is one of these, or the path of Slurm's topology.conf or of a list of edges:
 *
 *     mesh:12x12   torus:4x4x4   ring:16   hypercube:4   fattree:8x8/1x2   dragonfly:9x4x2   kns:4,2,1
 *     otis:mesh:3x3
 *
 * All nodes are allocated, with one core each. */
JUML_API juml_status juml_topology_create(const char *description, juml_topology **topology);
JUML_API void juml_topology_destroy(juml_topology *topology);

/* Allocates `hosts`, in that order and with `cores` each. They are a list such as "dev[0-5],gpu1" or
 * "0-7,12", a file of such lists, or NULL for all. Nodes that have only numbers take a list of names as
 * theirs, from node 0 on or as in "a,b,c@4-6". A failure changes nothing. */
JUML_API juml_status juml_topology_allocate(juml_topology *topology, const char *hosts, int cores);

JUML_API int juml_topology_nodes(const juml_topology *topology);
JUML_API int juml_topology_switches(const juml_topology *topology);

/* The allocated nodes in their order; -1 past the last. */
JUML_API int juml_topology_host(const juml_topology *topology, int index);

/* NULL for a vertex that has only its number. In a list of edges that counts from 1, node 0 is named "1". */
JUML_API const char *juml_topology_name(const juml_topology *topology, int vertex);

/* Where nodes lie on a grid, with the last axis running fastest: an axis's length; 0 past the last. */
JUML_API int juml_topology_axis(const juml_topology *topology, int axis);

/* Each of a link's cables carries bytes both ways at once. */
typedef struct juml_link_info {
    int from, to; /* vertices; the lower is first */
    int cables;
} juml_link_info;

JUML_API int juml_topology_links(const juml_topology *topology);

/* It has no cables past the last. */
JUML_API juml_link_info juml_topology_link(const juml_topology *topology, int index);

/* The links on a shortest way between two nodes; -1 if either is no node. */
JUML_API int juml_topology_distance(const juml_topology *topology, int from, int to);

/* Returns the same, and stores the distance + 1 vertices of the way that messages take: axis by axis on a
 * grid, and elsewhere spread over the shortest ways by their destination. */
JUML_API int juml_topology_route(const juml_topology *topology, int from, int to, int *vertices);

/* Set `size` before the call. */
typedef struct juml_topology_facts {
    size_t size;
    int diameter;         /* between nodes */
    double mean_distance; /* between two different nodes */
    int64_t bisection;    /* the fewest cables found whose loss would part the nodes into halves */
    bool is_exact;        /* no fewer would; else the bisection is an upper bound */
} juml_topology_facts;

/* Of the whole network, allocated or not. */
JUML_API juml_status juml_topology_survey(juml_topology *topology, juml_topology_facts *facts);

#endif
