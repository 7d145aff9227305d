/* Runs the methods and keeps the best. All of it is fixed by the problem and the seed. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "mapping/problem.h"
#include "topology/scotch.h"

#include <math.h>
#include <string.h>

enum { MOST_SLOTS = 1 << 24, MOST_ATTEMPTS = 8 };

/* At an effort of 1, in look-ups of a distance. */
#define WORK_FOR_AN_ARC 4e4
#define MOST_WORK 1.8e8

#define EFFORT_FOR_HOSTS 0.3

/* Bisection is repeated while its attempts have handled fewer arcs than this. */
#define BISECTED_ARCS 4e4

typedef struct contest {
    juml_problem problem;
    juml_map_options options;
    int *best, *entry;
    double best_cost;
} contest;

static void tell(const contest *self, const char *method, double cost, const char *problem)
{
    if (self->options.on_method)
        self->options.on_method(self->options.user, method, cost, problem);
}

/* Rounding must not make an equal entry win. */
static double judge_entry(contest *self)
{
    const double cost = juml_hop_bytes(&self->problem, self->entry);
    if (cost < self->best_cost * (1 - 1e-9)) {
        self->best_cost = cost;
        memcpy(self->best, self->entry, (size_t)self->problem.ranks * sizeof *self->best);
    }
    return cost;
}

static juml_status try_embedding(contest *self)
{
    JUML_TRY(juml_embed(&self->problem, self->entry));
    if (self->entry[0] >= 0)
        tell(self, "embedding", judge_entry(self), NULL);
    return JUML_OK;
}

static juml_status try_growth(contest *self)
{
    memset(self->entry, -1, (size_t)self->problem.ranks * sizeof *self->entry);
    JUML_TRY(juml_grow(&self->problem, self->entry));
    tell(self, "greedy growth", judge_entry(self), NULL);
    return JUML_OK;
}

static juml_status try_bisection(contest *self)
{
    if (juml_scotch_require() != JUML_OK) {
        tell(self, "recursive bisection", NAN, juml_last_error());
        return JUML_OK;
    }
    const double size = juml_graph_arcs(&self->problem.traffic) + self->problem.ranks;
    const double attempts = fmin(self->options.effort * BISECTED_ARCS / size, MOST_ATTEMPTS);
    double least = INFINITY;
    for (int attempt = 0; attempt == 0 || attempt + 1 <= attempts; attempt++) {
        JUML_TRY(juml_bisect(&self->problem, attempt, self->entry));
        least = fmin(least, judge_entry(self));
    }
    tell(self, "recursive bisection", least, NULL);
    return JUML_OK;
}

/* Each round begins with the best so far. A hot one can undo a twist, but may lose what was good; a cooler
 * one then has that to work on. */
static juml_status try_refinement(contest *self)
{
    static const struct {
        double heat, share;
    } rounds[] = {{0, 0.02}, {0.4, 0.55}, {0.15, 0.28}, {0.05, 0.15}};
    const double effort = self->options.effort,
                 work = effort * fmin(WORK_FOR_AN_ARC * juml_graph_arcs(&self->problem.traffic), MOST_WORK);
    for (int i = 0; i < JUML_LENGTH(rounds) && self->best_cost > self->problem.least_cost; i++) {
        memcpy(self->entry, self->best, (size_t)self->problem.ranks * sizeof *self->entry);
        JUML_TRY(juml_refine(&self->problem, rounds[i].heat, rounds[i].share * work, i, self->entry));
        if (i == 0)
            JUML_TRY(juml_swap_hosts(&self->problem, effort * EFFORT_FOR_HOSTS, self->entry));
        judge_entry(self);
    }
    tell(self, "swap refinement", self->best_cost, NULL);
    return JUML_OK;
}

static juml_status compete(contest *self, int *placement)
{
    static juml_status (*const methods[])(contest *) = {try_embedding, try_growth, try_bisection,
                                                        try_refinement};
    const juml_problem *problem = &self->problem;
    JUML_TRY(JUML_NEW(self->best, problem->ranks));
    JUML_TRY(JUML_NEW(self->entry, problem->ranks));
    for (int rank = 0; rank < problem->ranks; rank++)
        self->best[rank] = problem->host_of_node[placement[rank]];
    self->best_cost = juml_hop_bytes(problem, self->best);
    tell(self, "given order", self->best_cost, NULL);
    for (int i = 0; i < JUML_LENGTH(methods) && self->best_cost > problem->least_cost; i++)
        JUML_TRY(methods[i](self));
    for (int rank = 0; rank < problem->ranks; rank++)
        placement[rank] = problem->nodes[self->best[rank]];
    return JUML_OK;
}

static juml_status complete_options(const juml_map_options *options, juml_map_options *complete)
{
    *complete = (juml_map_options)JUML_MAP_DEFAULTS;
    if (options && (options->size < sizeof options->size || options->size > sizeof *complete))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the options have an unknown size; start from this library's JUML_MAP_DEFAULTS");
    if (options)
        memcpy(complete, options, options->size);
    if (!(complete->effort >= 0 && complete->effort <= 1e4))
        return juml_fail(JUML_ERROR_ARGUMENT, "the effort must be from 0 to 10000, not %g", complete->effort);
    return JUML_OK;
}

juml_status juml_improve_placement(const juml_topology *topology, const int *slots,
                                   const juml_pattern *pattern, const juml_map_options *options,
                                   int *placement)
{
    contest self = {0};
    JUML_TRY(complete_options(options, &self.options));
    self.problem.seed = self.options.seed;
    juml_status status = juml_problem_pose(topology, slots, pattern, &self.problem);
    if (status == JUML_OK)
        status = compete(&self, placement);
    juml_problem_free(&self.problem);
    free(self.best);
    free(self.entry);
    return status;
}

juml_status juml_map_in_order(const juml_topology *topology, int ranks, int *placement)
{
    if (!topology || !placement)
        return juml_null_argument(__func__);
    const int hosts = topology->host_count, cores = topology->cores;
    if (ranks > hosts * cores)
        return juml_fail(JUML_ERROR_DATA,
                         "there are more ranks than slots: %d ranks, and %d slots on %d host%s of %d core%s",
                         ranks, hosts * cores, hosts, hosts == 1 ? "" : "s", cores, cores == 1 ? "" : "s");
    for (int rank = 0; rank < ranks; rank++)
        placement[rank] = topology->hosts[rank / cores];
    return JUML_OK;
}

juml_status juml_map(const juml_topology *topology, const juml_pattern *pattern,
                     const juml_map_options *options, int *placement)
{
    if (!topology || !pattern || !placement)
        return juml_null_argument(__func__);
    JUML_TRY(juml_map_in_order(topology, pattern->ranks, placement));
    if (topology->host_count * topology->cores > MOST_SLOTS)
        return juml_fail(JUML_ERROR_ARGUMENT, "ranks can be mapped to %d slots, not %d; allocate fewer hosts",
                         MOST_SLOTS, topology->host_count * topology->cores);
    int *slots = NULL;
    JUML_TRY(JUML_NEW(slots, topology->nodes));
    for (int i = 0; i < topology->host_count; i++)
        slots[topology->hosts[i]] = topology->cores;
    const juml_status status = juml_improve_placement(topology, slots, pattern, options, placement);
    free(slots);
    return status;
}
