/* Swaps of whole hosts. A swap of single ranks cannot carry a group that belongs together to a better place,
 * so the groups are mapped as if each were one rank. */
#include "base/memory.h"
#include "mapping/problem.h"

typedef struct regrouper {
    int *groups; /* of each host, or -1 if it is empty */
    int *slots, *placement;
    juml_pattern traffic;
} regrouper;

static juml_status regroup(const juml_problem *problem, const juml_map_options *options, regrouper *self,
                           int *solution)
{
    JUML_TRY(juml_new_unset(&self->groups, problem->hosts));
    JUML_TRY(JUML_NEW(self->slots, problem->topology->nodes));
    JUML_TRY(JUML_NEW(self->placement, problem->hosts));
    for (int host = 0; host < problem->hosts; host++)
        self->slots[problem->nodes[host]] = 1;
    for (const int *host = solution; host < solution + problem->ranks; host++)
        if (self->groups[*host] < 0)
            self->placement[self->groups[*host] = self->traffic.ranks++] = problem->nodes[*host];
    for (int rank = 0; rank < problem->ranks; rank++)
        JUML_EACH_ARC (arc, &problem->traffic, rank) {
            const int from = self->groups[solution[rank]],
                      to = self->groups[solution[problem->traffic.ends[arc]]];
            if (from < to)
                JUML_TRY(juml_edges_add(&self->traffic.flows, from, to, problem->traffic.weights[arc]));
        }
    JUML_TRY(
        juml_improve_placement(problem->topology, self->slots, &self->traffic, options, self->placement));
    for (int *host = solution; host < solution + problem->ranks; host++)
        *host = problem->host_of_node[self->placement[self->groups[*host]]];
    return JUML_OK;
}

juml_status juml_swap_hosts(const juml_problem *problem, double effort, int *solution)
{
    for (int host = 0; host < problem->hosts; host++)
        if (problem->slots[host] == 1 || problem->slots[host] != problem->slots[0])
            return JUML_OK;
    const juml_map_options options = {sizeof options, problem->seed, effort, NULL, NULL};
    regrouper self = {0};
    const juml_status status = regroup(problem, &options, &self, solution);
    free(self.groups);
    free(self.slots);
    free(self.placement);
    free(self.traffic.flows.items);
    return status;
}
