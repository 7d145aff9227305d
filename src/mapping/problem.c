#include "mapping/problem.h"

#include "base/integers.h"
#include "base/memory.h"

enum { FEWEST_NEAR = 4, MOST_NEAR = 64, LANDMARKS = 64 };

static juml_status list_hosts(const int *slots, juml_problem *self)
{
    const int nodes = self->topology->nodes;
    JUML_TRY(JUML_NEW(self->nodes, nodes));
    JUML_TRY(JUML_NEW(self->slots, nodes));
    JUML_TRY(juml_new_unset(&self->host_of_node, self->topology->graph.vertices));
    for (int node = 0; node < nodes; node++)
        if (slots[node] > 0) {
            self->nodes[self->hosts] = node;
            self->slots[self->hosts] = slots[node];
            self->host_of_node[node] = self->hosts++;
        }
    return JUML_OK;
}

/* The host that is nearest to a sample of all. Where all are alike the first is as good. */
static void find_centre(juml_problem *self)
{
    const bool are_alike = self->topology->is_symmetric && self->hosts == self->topology->nodes;
    const int landmarks = (int)juml_min(self->hosts, LANDMARKS);
    int64_t least = INT64_MAX;
    for (int host = 0; host < self->hosts && !are_alike; host++) {
        int64_t sum = 0;
        for (int i = 0; i < landmarks; i++)
            sum += juml_hops(self, host, (int)juml_sampled(0, self->hosts, landmarks, i));
        self->centre = sum < least ? host : self->centre;
        least = juml_min(least, sum);
    }
    for (int host = 0; host < self->hosts; host++)
        self->radius = (int)juml_max(self->radius, juml_hops(self, self->centre, host));
}

/* --- The nearest hosts: a few, and all others that are as near as those --- */

typedef struct searcher {
    int *order, *hops;
    int64_t capacity;
} searcher;

/* Looks among the `most` nearest vertices. */
static int find_near(const juml_problem *self, searcher *work, int host, int most, int *near)
{
    const int reached =
        juml_graph_search(&self->topology->graph, self->nodes[host], most, work->order, work->hops);
    int count = 0, farthest = 0;
    for (int i = 1; i < reached && count < MOST_NEAR; i++) {
        const int vertex = work->order[i];
        if (self->host_of_node[vertex] >= 0 && (count < FEWEST_NEAR || work->hops[vertex] == farthest)) {
            near[count++] = self->host_of_node[vertex];
            farthest = work->hops[vertex];
        }
    }
    for (int i = 0; i < reached; i++)
        work->hops[work->order[i]] = -1;
    return count;
}

static juml_status list_near(juml_problem *self, searcher *work)
{
    const int vertices = self->topology->graph.vertices, wanted = (int)juml_min(FEWEST_NEAR, self->hosts - 1);
    JUML_TRY(JUML_NEW(work->order, vertices));
    JUML_TRY(juml_new_unset(&work->hops, vertices));
    JUML_TRY(JUML_NEW(self->first_near, self->hosts + 1));
    for (int host = 0; host < self->hosts; host++) {
        const int first = self->first_near[host];
        JUML_TRY(juml_reserve(&self->near, &work->capacity, first + MOST_NEAR, sizeof *self->near));
        int count = -1;
        for (int most = 2 * MOST_NEAR; count < wanted; most *= 4)
            count = find_near(self, work, host, most, self->near + first);
        self->first_near[host + 1] = first + count;
    }
    return JUML_OK;
}

/* Ranks that cannot share a host are at least as far apart as the nearest two. */
static void bound_cost(juml_problem *self)
{
    int nearest = self->hosts > 1 ? INT32_MAX : 0;
    for (int host = 0; host < self->hosts && nearest > 0; host++)
        nearest = self->slots[host] > 1
                      ? 0
                      : (int)juml_min(nearest, juml_hops(self, host, self->near[self->first_near[host]]));
    for (int rank = 0; rank < self->ranks; rank++)
        JUML_EACH_ARC (arc, &self->traffic, rank)
            if (self->traffic.ends[arc] < rank)
                self->least_cost += self->traffic.weights[arc] * nearest;
}

juml_status juml_problem_pose(const juml_topology *topology, const int *slots, const juml_pattern *pattern,
                              juml_problem *problem)
{
    problem->topology = topology;
    problem->ranks = pattern->ranks;
    JUML_TRY(juml_graph_build(pattern->ranks, &pattern->flows, &problem->traffic));
    JUML_TRY(list_hosts(slots, problem));
    JUML_TRY(juml_tabulate_metric(topology, problem->nodes, problem->hosts, &problem->metric));
    find_centre(problem);
    searcher work = {0};
    const juml_status status = list_near(problem, &work);
    free(work.order);
    free(work.hops);
    if (status == JUML_OK)
        bound_cost(problem);
    return status;
}

void juml_problem_free(juml_problem *problem)
{
    juml_graph_free(&problem->traffic);
    free(problem->nodes);
    free(problem->slots);
    free(problem->host_of_node);
    juml_metric_free(&problem->metric);
    free(problem->first_near);
    free(problem->near);
}

double juml_hop_bytes(const juml_problem *problem, const int *solution)
{
    const juml_graph *traffic = &problem->traffic;
    double cost = 0;
    for (int rank = 0; rank < problem->ranks; rank++)
        JUML_EACH_ARC (arc, traffic, rank)
            if (traffic->ends[arc] < rank)
                cost +=
                    traffic->weights[arc] * juml_hops(problem, solution[rank], solution[traffic->ends[arc]]);
    return cost;
}
