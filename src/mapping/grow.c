/* Greedy growth. The rank that talks most to those that are placed goes next, to the free host where that
 * costs least, among those beside its partners'. */
#include "base/integers.h"
#include "base/priority.h"
#include "mapping/problem.h"

#include <math.h>

enum { MOST_PARTNERS = 16, MOST_STRANGERS = 512 };

typedef struct grower {
    const juml_problem *problem;
    int *solution;
    int *room;
    int *open, open_count; /* the hosts that may have room still */
    int *tried_for;        /* the last rank for which each host was judged */
    double *pull;          /* of each rank: its bytes to those that are placed */
    juml_priority_queue queue;
    int last_host;

    /* The rank in hand: the arcs to its heaviest partners that are placed, and its best host so far. */
    int rank, arcs[MOST_PARTNERS], partners;
    int best;
    double best_cost;
} grower;

static void list_partners(grower *self)
{
    const juml_graph *traffic = &self->problem->traffic;
    self->partners = 0;
    JUML_EACH_ARC (arc, traffic, self->rank) {
        if (self->solution[traffic->ends[arc]] < 0)
            continue;
        int at = self->partners;
        self->partners += at < MOST_PARTNERS;
        for (; at > 0 && traffic->weights[self->arcs[at - 1]] < traffic->weights[arc]; at--)
            if (at < MOST_PARTNERS)
                self->arcs[at] = self->arcs[at - 1];
        if (at < MOST_PARTNERS)
            self->arcs[at] = arc;
    }
}

/* A rank without partners stays near the last. */
static void judge(grower *self, int host)
{
    if (self->room[host] == 0 || self->tried_for[host] == self->rank)
        return;
    self->tried_for[host] = self->rank;
    const juml_graph *traffic = &self->problem->traffic;
    double cost = self->partners ? 0 : juml_hops(self->problem, host, self->last_host);
    for (int i = 0; i < self->partners && cost < self->best_cost; i++)
        cost += traffic->weights[self->arcs[i]] *
                juml_hops(self->problem, host, self->solution[traffic->ends[self->arcs[i]]]);
    if (cost < self->best_cost) {
        self->best_cost = cost;
        self->best = host;
    }
}

static void judge_around(grower *self, int host)
{
    judge(self, host);
    for (int i = self->problem->first_near[host]; i < self->problem->first_near[host + 1]; i++)
        judge(self, self->problem->near[i]);
}

/* All hosts with room if they are few, and else a sample. It drops the full ones that it meets. */
static void judge_strangers(grower *self)
{
    const int step = self->open_count / MOST_STRANGERS + 1;
    do {
        for (int i = (int)(juml_mix(0, (uint64_t)self->rank) % (uint64_t)juml_min(step, self->open_count));
             i < self->open_count; i += step) {
            while (i < self->open_count && self->room[self->open[i]] == 0)
                self->open[i] = self->open[--self->open_count];
            if (i < self->open_count)
                judge(self, self->open[i]);
        }
    } while (self->best < 0);
    for (int before = -1; before != self->best;)
        judge_around(self, before = self->best);
}

static void choose_host(grower *self)
{
    self->best = -1;
    self->best_cost = INFINITY;
    list_partners(self);
    for (int i = 0; i < self->partners; i++)
        judge_around(self, self->solution[self->problem->traffic.ends[self->arcs[i]]]);
    if (self->partners == 0)
        judge_around(self, self->last_host);
    if (self->best < 0)
        judge_strangers(self);
}

static juml_status attract_partners(grower *self, int rank)
{
    const juml_graph *traffic = &self->problem->traffic;
    JUML_EACH_ARC (arc, traffic, rank) {
        const int other = traffic->ends[arc];
        if (self->solution[other] < 0)
            JUML_TRY(juml_priority_push(&self->queue, self->pull[other] += traffic->weights[arc], other));
    }
    return JUML_OK;
}

/* Until a rank is pulled, its key is negative and puts the busiest first. */
static juml_status enqueue(grower *self, int rank)
{
    double bytes = 0;
    JUML_EACH_ARC (arc, &self->problem->traffic, rank)
        bytes += self->problem->traffic.weights[arc];
    return juml_priority_push(&self->queue, bytes > 0 ? -1 / bytes : -INFINITY, rank);
}

static juml_status grow(grower *self)
{
    const juml_problem *problem = self->problem;
    JUML_TRY(JUML_COPY(self->room, problem->slots, problem->hosts));
    JUML_TRY(JUML_NEW(self->open, problem->hosts));
    JUML_TRY(juml_new_unset(&self->tried_for, problem->hosts));
    JUML_TRY(JUML_NEW(self->pull, problem->ranks));
    for (int rank = 0; rank < problem->ranks; rank++) {
        if (self->solution[rank] >= 0)
            self->room[self->solution[rank]]--;
        JUML_TRY(self->solution[rank] >= 0 ? attract_partners(self, rank) : enqueue(self, rank));
    }
    for (int host = 0; host < problem->hosts; host++)
        if (self->room[host] > 0)
            self->open[self->open_count++] = host;
    while (self->queue.count > 0) {
        self->rank = juml_priority_pop(&self->queue);
        if (self->solution[self->rank] >= 0)
            continue;
        choose_host(self);
        self->room[self->solution[self->rank] = self->last_host = self->best]--;
        JUML_TRY(attract_partners(self, self->rank));
    }
    return JUML_OK;
}

juml_status juml_grow(const juml_problem *problem, int *solution)
{
    grower self = {.problem = problem, .solution = solution, .last_host = problem->centre};
    const juml_status status = grow(&self);
    free(self.room);
    free(self.open);
    free(self.tried_for);
    free(self.pull);
    free(self.queue.entries);
    return status;
}
