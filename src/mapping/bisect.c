/* Recursive bisection, onto just enough hosts around the centre. */
#include "base/priority.h"
#include "mapping/halves.h"
#include "topology/scotch.h"

typedef struct bisector {
    juml_priority_queue queue;
    int *room;                 /* of each host */
    int *hosts, *nodes, count; /* those that were chosen */
} bisector;

static juml_status choose_hosts(const juml_problem *problem, bisector *self)
{
    for (int host = 0; host < problem->hosts; host++)
        JUML_TRY(juml_priority_push(&self->queue, -juml_hops(problem, problem->centre, host), host));
    for (int slots = 0; slots < problem->ranks;) {
        const int host = juml_priority_pop(&self->queue);
        slots += self->room[host] = problem->slots[host];
    }
    for (int host = 0; host < problem->hosts; host++)
        if (self->room[host] > 0) {
            self->hosts[self->count] = host;
            self->nodes[self->count++] = problem->nodes[host];
        }
    return JUML_OK;
}

static bool suits_scotch(const juml_problem *problem, const bisector *self)
{
    for (int i = 1; i < self->count; i++)
        if (problem->slots[self->hosts[i]] != problem->slots[self->hosts[0]])
            return false;
    return self->count > 1 && juml_scotch_has_model(problem->topology);
}

/* It weighs balance against cost, so the ranks for which their host has no room are placed anew. */
static juml_status ask_scotch(const juml_problem *problem, bisector *self, uint64_t seed, int *solution)
{
    const juml_target target = {problem->topology, self->nodes, self->count, problem->slots[self->hosts[0]],
                                2 * problem->radius};
    JUML_TRY(juml_scotch_map(&problem->traffic, &target, seed, solution));
    for (int rank = 0; rank < problem->ranks; rank++) {
        const int host = self->hosts[solution[rank]];
        solution[rank] = self->room[host]-- > 0 ? host : -1;
    }
    return juml_grow(problem, solution);
}

static juml_status bisect(const juml_problem *problem, int attempt, bisector *self, int *solution)
{
    JUML_TRY(JUML_NEW(self->room, problem->hosts));
    JUML_TRY(JUML_NEW(self->hosts, problem->hosts));
    JUML_TRY(JUML_NEW(self->nodes, problem->hosts));
    JUML_TRY(choose_hosts(problem, self));
    const uint64_t seed = juml_mix(problem->seed, (uint64_t)attempt);
    const bool wants_variety = attempt % 4 == 3;
    if (!wants_variety && suits_scotch(problem, self))
        return ask_scotch(problem, self, seed, solution);
    return juml_map_by_halves(problem, self->hosts, self->count, seed, solution);
}

juml_status juml_bisect(const juml_problem *problem, int attempt, int *solution)
{
    bisector self = {0};
    const juml_status status = bisect(problem, attempt, &self, solution);
    free(self.queue.entries);
    free(self.room);
    free(self.hosts);
    free(self.nodes);
    return status;
}
