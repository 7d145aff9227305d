/* A problem of mapping, and the methods that solve it. They count in hosts, which are the nodes that have
 * slots, in rising order; a solution is the host of each rank. */
#ifndef JUML_MAPPING_PROBLEM_H
#define JUML_MAPPING_PROBLEM_H

#include "base/shuffle.h"
#include "mapping/metric.h"
#include "mapping/pattern.h"

typedef struct juml_problem {
    const juml_topology *topology;
    juml_graph traffic; /* with the bytes of both directions */
    int ranks, hosts;
    int *nodes, *slots; /* of each host */
    int *host_of_node;  /* or -1 */
    uint64_t seed;

    juml_metric_tables metric;
    int *first_near, *near; /* the nearest others of host h are from first_near[h] to first_near[h + 1] */
    int centre, radius;     /* a host in the middle, and the distance of the farthest from it */
    double least_cost;      /* that any solution could have */
} juml_problem;

/* `slots` has a number for each node. The caller frees the problem, also after a failure. */
juml_status juml_problem_pose(const juml_topology *topology, const int *slots, const juml_pattern *pattern,
                              juml_problem *problem);
void juml_problem_free(juml_problem *problem);

static inline int juml_hops(const juml_problem *problem, int a, int b)
{
    const juml_address *addresses = problem->metric.addresses;
    if (addresses)
        return juml_look_up(&problem->metric, addresses[a], addresses[b]);
    return problem->topology->distance(problem->topology, problem->nodes[a], problem->nodes[b]);
}

double juml_hop_bytes(const juml_problem *problem, const int *solution);

/* map.c: improves `placement`, whose nodes have no more ranks than `slots` allows. */
juml_status juml_improve_placement(const juml_topology *topology, const int *slots,
                                   const juml_pattern *pattern, const juml_map_options *options,
                                   int *placement);

/* --- The methods --- */

/* embed.c: lays out traffic that is a grid. `solution[0]` is -1 if it is none, or if it does not fit. */
juml_status juml_embed(const juml_problem *problem, int *solution);

/* grow.c: places the ranks whose host is -1, each beside those that it talks to most. */
juml_status juml_grow(const juml_problem *problem, int *solution);

/* bisect.c: by Scotch, which must be there. Each attempt gives another solution. */
juml_status juml_bisect(const juml_problem *problem, int attempt, int *solution);

/* refine.c: swaps ranks for about `work` look-ups of a distance. With some `heat`, from 0 to about 1, it
 * takes losses at first; so it may end worse than it began. */
juml_status juml_refine(const juml_problem *problem, double heat, double work, int attempt, int *solution);

/* regroup.c: moves all ranks of a host at once, where the hosts have several slots, and equally many. */
juml_status juml_swap_hosts(const juml_problem *problem, double effort, int *solution);

#endif
