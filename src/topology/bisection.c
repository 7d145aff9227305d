/* The fewest cables that part a network's nodes into halves. A few ways to halve the nodes are tried, or all
 * if they are few. For each, a maximum flow (Dinic's) finds the best side for the switches. */
#include "base/memory.h"
#include "topology/scotch.h"

#include <math.h>
#include <string.h>

enum { FEW_NODES = 16, FEW_ARCS = 512 };

typedef struct cutter {
    juml_topology *topology;
    const juml_graph *graph;
    int8_t *sides, *best; /* of the nodes; bytes flow from side 0 */
    int64_t fewest;
    double *room; /* of each arc */
    int *levels, *queue, *next_arc, *parts;
} cutter;

/* --- The flow --- */

/* Says whether a way with room leads to the other side. */
static bool find_levels(cutter *self)
{
    const juml_graph *graph = self->graph;
    const int nodes = self->topology->nodes;
    int count = 0;
    bool arrives = false;
    for (int v = 0; v < graph->vertices; v++) {
        self->next_arc[v] = graph->first[v];
        self->levels[v] = v < nodes && self->sides[v] == 0 ? 0 : -1;
        if (self->levels[v] == 0)
            self->queue[count++] = v;
    }
    for (int done = 0; done < count; done++)
        JUML_EACH_ARC (arc, graph, self->queue[done]) {
            const int end = graph->ends[arc];
            if (self->room[arc] <= 0 || self->levels[end] >= 0)
                continue;
            if (end < nodes) {
                arrives = true;
                continue;
            }
            self->levels[end] = self->levels[self->queue[done]] + 1;
            self->queue[count++] = end;
        }
    return arrives;
}

static double push(cutter *self, int vertex, double offered)
{
    const juml_graph *graph = self->graph;
    double sent = 0;
    for (int *arc = &self->next_arc[vertex]; *arc < graph->first[vertex + 1]; ++*arc) {
        const int end = graph->ends[*arc];
        const bool is_node = end < self->topology->nodes;
        if (self->room[*arc] <= 0 ||
            (is_node ? !self->sides[end] : self->levels[end] <= self->levels[vertex]))
            continue;
        const double most = fmin(offered - sent, self->room[*arc]),
                     more = is_node ? most : push(self, end, most);
        self->room[*arc] -= more;
        self->room[juml_graph_arc(graph, end, vertex)] += more;
        if ((sent += more) == offered)
            break;
    }
    return sent;
}

static void try_sides(cutter *self)
{
    const int nodes = self->topology->nodes;
    memcpy(self->room, self->graph->weights, (size_t)juml_graph_arcs(self->graph) * sizeof *self->room);
    int64_t flow = 0;
    while (flow < self->fewest && find_levels(self))
        for (int node = 0; node < nodes; node++)
            flow += self->sides[node] ? 0 : (int64_t)push(self, node, INFINITY);
    if (flow < self->fewest) {
        self->fewest = flow;
        memcpy(self->best, self->sides, (size_t)nodes);
    }
}

/* --- The halves --- */

/* By their numbers, if the digits are taken with the longest axis as the slowest. */
static void halve_by_shape(cutter *self, const juml_radix *shape)
{
    const int nodes = self->topology->nodes;
    int strides[JUML_MOST_AXES];
    for (int axis = 0; axis < shape->axes; axis++) {
        strides[axis] = 1;
        for (int other = 0; other < shape->axes; other++)
            if (shape->sides[other] < shape->sides[axis] + (other < axis))
                strides[axis] *= shape->sides[other];
    }
    for (int node = 0; node < nodes; node++) {
        int place = 0;
        for (int axis = 0, rest = node; axis < shape->axes; rest /= shape->sides[axis++])
            place += rest % shape->sides[axis] * strides[axis];
        self->sides[node] = (int8_t)(place >= nodes / 2);
    }
    try_sides(self);
}

static void halve_in_every_way(cutter *self)
{
    const int nodes = self->topology->nodes;
    for (unsigned set = 0; set < 1U << (nodes - 1 + nodes % 2); set++) {
        if (__builtin_popcount(set) != nodes / 2)
            continue;
        for (int node = 0; node < nodes; node++)
            self->sides[node] = (int8_t)(set >> node & 1);
        try_sides(self);
    }
    self->topology->least_bisection = self->fewest;
}

/* Its halves may be a few nodes off. */
static juml_status halve_with_scotch(cutter *self)
{
    const int nodes = self->topology->nodes;
    JUML_TRY(JUML_NEW(self->parts, self->graph->vertices));
    JUML_TRY(juml_scotch_split(self->graph, nodes, nodes / 2, 0, self->parts));
    for (int part = 0, place = 0; part < 2; part++)
        for (int node = 0; node < nodes; node++)
            if (self->parts[node] == part)
                self->sides[node] = (int8_t)(place++ >= nodes / 2);
    try_sides(self);
    return JUML_OK;
}

static juml_status bisect(cutter *self)
{
    juml_topology *topology = self->topology;
    JUML_TRY(JUML_NEW(self->sides, topology->nodes));
    JUML_TRY(JUML_NEW(self->best, topology->nodes));
    JUML_TRY(JUML_NEW(self->room, juml_graph_arcs(self->graph)));
    JUML_TRY(JUML_NEW(self->levels, self->graph->vertices));
    JUML_TRY(JUML_NEW(self->queue, self->graph->vertices));
    JUML_TRY(JUML_NEW(self->next_arc, self->graph->vertices));
    if (topology->least_bisection == 0 && topology->nodes > 1)
        topology->least_bisection = 1; /* it is connected */
    halve_by_shape(self, &(juml_radix){1, {topology->nodes}});
    if (topology->shape.axes > 1)
        halve_by_shape(self, &topology->shape);
    if (self->fewest == topology->least_bisection)
        return JUML_OK;
    if (topology->nodes <= FEW_NODES && juml_graph_arcs(self->graph) <= FEW_ARCS)
        halve_in_every_way(self);
    else if (juml_scotch_require() == JUML_OK)
        JUML_TRY(halve_with_scotch(self));
    return JUML_OK;
}

juml_status juml_topology_bisect(juml_topology *self)
{
    if (self->sides)
        return JUML_OK;
    cutter work = {.topology = self, .graph = &self->graph, .fewest = INT64_MAX};
    const juml_status status = bisect(&work);
    if (status == JUML_OK) {
        self->sides = work.best;
        self->bisection = work.fewest;
    } else {
        free(work.best);
    }
    free(work.sides);
    free(work.room);
    free(work.levels);
    free(work.queue);
    free(work.next_arc);
    free(work.parts);
    return status;
}
