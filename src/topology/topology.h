/* The inside of a topology. A kind of network is a function that lays its links, and one that gives
 * distances; routes, surveys and mappings follow from those. */
#ifndef JUML_TOPOLOGY_TOPOLOGY_H
#define JUML_TOPOLOGY_TOPOLOGY_H

#include "base/names.h"
#include "topology/graph.h"

#include <juml/topology.h>

enum {
    JUML_MOST_NODES = 1 << 18,
    JUML_MOST_LINKS = 1 << 22,
    JUML_MOST_CORES = 1 << 12,
    JUML_MOST_CABLES = 1 << 16, /* in one link */
    JUML_MOST_AXES = 20
};

/* A numbering by digits, of which the first runs fastest. */
typedef struct juml_radix {
    int axes;
    int sides[JUML_MOST_AXES];
} juml_radix;

typedef enum juml_family { JUML_IRREGULAR, JUML_MESH, JUML_TORUS, JUML_FAT_TREE } juml_family;

struct juml_topology {
    int nodes, switches;
    juml_edges links; /* their weights are cables */
    int (*distance)(const juml_topology *self, int vertex, int node);

    /* What a kind may tell of itself. */
    juml_family family;
    juml_radix shape;        /* nodes that differ in one digit, by one, are near; no axes if there is none */
    bool is_symmetric;       /* all nodes have the same distances to the others */
    bool is_product;         /* the distances along the axes add up */
    int64_t least_bisection; /* proven */
    juml_names labels;       /* of the vertices, from a file */
    bool has_own_labels;     /* the nodes' are not just 0, 1, 2... */
    bool has_host_names;     /* nor other numbers */

    /* What its distance function needs. */
    juml_topology *inner;
    int *numbers;
    uint16_t *table;

    juml_graph graph;

    /* The allocation. */
    int *hosts, host_count, cores;
    juml_names given_names; /* for each node, or none */

    /* The best bisection, once it has been sought. */
    int8_t *sides;
    int64_t bisection;
};

/* --- The kinds. Each fills in a zeroed topology from what follows the colon. --- */

typedef juml_status juml_topology_maker(const char *parameters, juml_topology *self);

juml_topology_maker juml_make_mesh, juml_make_torus, juml_make_hypercube, juml_make_fat_tree, juml_make_kns,
    juml_make_dragonfly, juml_make_otis, juml_make_from_file;

/* Refuses a network beyond the limits, before any of it is made. */
juml_status juml_topology_begin(juml_topology *self, double nodes, double switches, double links);

juml_status juml_topology_connect(juml_topology *self, int a, int b, int cables);

/* Makes the graph from the links, unless that is done. */
juml_status juml_topology_wire(juml_topology *self);

/* table.c: gives a connected network without a formula its distances. */
juml_status juml_topology_tabulate(juml_topology *self);

/* Reads numbers from 1 up, parted by x or by commas, and moves `*text` past them. */
bool juml_radix_read(const char **text, juml_radix *list);

/* The product of the sides. */
double juml_radix_size(const juml_radix *radix);

/* --- For the users of a topology --- */

static inline bool juml_is_grid(const juml_topology *self)
{
    return self->family == JUML_MESH || self->family == JUML_TORUS;
}

/* The vertex on which a node hangs by its only link, or else the vertex itself. */
int juml_topology_anchor(const juml_topology *self, int vertex);

/* A message on its way. */
typedef struct juml_journey {
    int at, to, left;
    int lots; /* what remains of the destination's number, to choose among equal ways */
} juml_journey;

juml_journey juml_journey_begin(const juml_topology *self, int from, int to);

/* While some way is left: takes the next arc, and returns it. */
int juml_journey_step(const juml_topology *self, juml_journey *journey);

/* bisection.c: sets `sides` and `bisection`, unless that is done. */
juml_status juml_topology_bisect(juml_topology *self);

/* grid.c */
void juml_mesh_distances(const juml_topology *self, juml_topology_facts *facts);

/* hosts.c: adds the names in a list as Slurm writes it, such as "rack[1-2]n[01-16],login". */
juml_status juml_expand_hosts(const char *list, juml_names *names);

/* hosts.c: sorts names with their numbers in order, drops repeats, and then finds one; -1 if it is absent. */
void juml_sort_hosts(juml_names *names);
int juml_search_hosts(const juml_names *sorted, const char *name);

#endif
