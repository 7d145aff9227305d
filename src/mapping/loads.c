/* What a placement puts on the links, and where more cables would help. */
#include "base/error.h"
#include "base/integers.h"
#include "base/priority.h"
#include "mapping/pattern.h"
#include "topology/topology.h"

#include <math.h>
#include <string.h>

enum { MOST_BUDGET = 1 << 24 };

static juml_status route_flows(const juml_topology *topology, const juml_pattern *pattern,
                               const int *placement, double *loads)
{
    const juml_graph *graph = &topology->graph;
    double *of_arcs = NULL;
    JUML_TRY(JUML_NEW(of_arcs, juml_graph_arcs(graph)));
    for (int64_t i = 0; i < pattern->flows.count; i++) {
        const juml_edge flow = pattern->flows.items[i];
        juml_journey journey = juml_journey_begin(topology, placement[flow.from], placement[flow.to]);
        while (journey.left > 0)
            of_arcs[juml_journey_step(topology, &journey)] += flow.weight;
    }
    for (int64_t i = 0; i < topology->links.count; i++) {
        const juml_edge link = topology->links.items[i];
        loads[2 * i] = of_arcs[juml_graph_arc(graph, link.from, link.to)];
        loads[2 * i + 1] = of_arcs[juml_graph_arc(graph, link.to, link.from)];
    }
    free(of_arcs);
    return JUML_OK;
}

juml_status juml_map_assess(juml_topology *topology, const juml_pattern *pattern, const int *placement,
                            juml_map_cost *cost, double *loads)
{
    if (!topology || !pattern || !placement || !cost)
        return juml_null_argument(__func__);
    if (cost->size != sizeof *cost)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s needs the size of the cost set", __func__);
    for (int rank = 0; rank < pattern->ranks; rank++)
        if (placement[rank] < 0 || placement[rank] >= topology->nodes)
            return juml_fail(JUML_ERROR_ARGUMENT, "rank %d is placed on node %d, but the nodes are 0 to %d",
                             rank, placement[rank], topology->nodes - 1);
    JUML_TRY(juml_topology_bisect(topology));
    *cost = (juml_map_cost){.size = sizeof *cost};
    double crossing[2] = {0};
    for (int64_t i = 0; i < pattern->flows.count; i++) {
        const juml_edge flow = pattern->flows.items[i];
        const int from = placement[flow.from], to = placement[flow.to],
                  hops = topology->distance(topology, from, to);
        cost->bytes += flow.weight;
        cost->hop_bytes += flow.weight * hops;
        cost->dilation = (int)juml_max(cost->dilation, hops);
        if (topology->sides[from] != topology->sides[to])
            crossing[topology->sides[from]] += flow.weight;
    }
    cost->bisection_bytes = fmax(crossing[0], crossing[1]);
    return loads ? route_flows(topology, pattern, placement, loads) : JUML_OK;
}

static juml_status enqueue(const juml_topology *topology, const double *loads, const int *added, int64_t link,
                           juml_priority_queue *queue)
{
    const double bytes = fmax(loads[2 * link], loads[2 * link + 1]);
    return bytes > 0 ? juml_priority_push(queue, bytes / (topology->links.items[link].weight + added[link]),
                                          (int)link)
                     : JUML_OK;
}

/* Only a cable beside the busiest can lower the greatest load, so greed is best. */
juml_status juml_map_widen(const juml_topology *topology, const double *loads, int budget, int *added)
{
    if (!topology || !loads || !added)
        return juml_null_argument(__func__);
    if (budget < 0 || budget > MOST_BUDGET)
        return juml_fail(JUML_ERROR_ARGUMENT, "a budget is 0 to %d links, not %d", MOST_BUDGET, budget);
    memset(added, 0, (size_t)topology->links.count * sizeof *added);
    juml_priority_queue queue = {0};
    juml_status status = JUML_OK;
    for (int64_t link = 0; link < topology->links.count && status == JUML_OK; link++)
        status = enqueue(topology, loads, added, link, &queue);
    for (; budget > 0 && queue.count > 0 && status == JUML_OK; budget--) {
        const int link = juml_priority_pop(&queue);
        added[link]++;
        status = enqueue(topology, loads, added, link, &queue);
    }
    free(queue.entries);
    return status;
}
