/* Compares count_neighbours() with brute force. */
#include "compare.h"
#include "trees.h"

#include "base/integers.h"
#include "base/memory.h"

#include <float.h>
#include <inttypes.h>

/* Where brute force would take too long, only some queries have a need. */
enum { AFFORDABLE = 1 << 19, FEWEST_QUERIES = 24 };

typedef struct poll {
    juml_device *device;
    problem *input;
    juml_tree all, few, none;
    int64_t *needs, *expected;
} poll;

static double measure_between(const juml_tree *a, int64_t i, const juml_tree *b, int64_t j, double scale)
{
    double measure = 0;
    for (int64_t c = 0; c < a->columns; c++) {
        const double t = (a->values[c * a->stride + i] - b->values[c * b->stride + j]) * scale;
        measure += t * t;
    }
    return measure;
}

static int64_t mass_around(const juml_counting *job, int64_t query)
{
    const juml_tree *targets = job->targets;
    int64_t mass = 0;
    for (int64_t point = 0; point < targets->points; point++)
        if (measure_between(job->queries, query, targets, point, job->reach.scale) <= job->reach.bound)
            mass = juml_min(mass + (targets->masses ? targets->masses[point] : 1), JUML_FULL_MASS);
    return mass;
}

/* Needs lie on either side of what is there, so that one neighbour more or less shows. */
static void draw_needs(poll *self, const juml_counting *job)
{
    const int64_t queries = job->queries->points;
    const int64_t asked =
        juml_max(AFFORDABLE / (job->targets->points * job->targets->columns + 1), FEWEST_QUERIES);
    for (int64_t query = 0; query < queries; query++) {
        self->needs[query] = self->expected[query] = 0;
        if (problem_below(self->input, queries) >= asked)
            continue;
        const int64_t mass = mass_around(job, query);
        const int64_t choices[] = {mass / 2, mass, mass + 1, JUML_FULL_MASS};
        self->needs[query] = juml_min(choices[problem_below(self->input, 4)], JUML_FULL_MASS);
        self->expected[query] = juml_max(self->needs[query] - mass, 0);
    }
}

static juml_status compare_count(poll *self, const juml_tree *queries, const juml_tree *targets,
                                 double radius)
{
    juml_counting job = {queries, targets, juml_reach_of(radius), self->needs, 0};
    draw_needs(self, &job);
    JUML_TRY(self->device->kernels->count_neighbours(self->device, &job));
    for (int64_t query = 0; query < queries->points; query++)
        if (self->needs[query] != self->expected[query])
            return juml_fail(JUML_ERROR_DATA,
                             "query %" PRId64 " of %" PRId64 " still needs %" PRId64 ", not %" PRId64
                             ", within %a of %" PRId64 " points%s",
                             query, queries->points, self->needs[query], self->expected[query], radius,
                             targets->points, targets->masses ? " with masses" : "");
    return JUML_OK;
}

/* The distance from a point to one that is `apart` in the tree's order. Rounding decides about that pair. */
static double draw_radius(poll *self, int64_t apart)
{
    const juml_tree *tree = &self->all;
    const int64_t a = problem_below(self->input, tree->points), b = (a + apart) % tree->points;
    long double measure = 0;
    for (int64_t c = 0; c < tree->columns; c++) {
        const long double t =
            (long double)tree->values[c * tree->stride + a] - tree->values[c * tree->stride + b];
        measure += t * t;
    }
    return (double)fminl(sqrtl(measure), DBL_MAX);
}

static juml_status compare_counts(poll *self)
{
    const juml_tree *all = &self->all, *few = &self->few;
    JUML_TRY(compare_count(self, all, &self->none, 1));
    JUML_TRY(compare_count(self, &self->none, all, 1));
    JUML_TRY(compare_count(self, all, all, DBL_TRUE_MIN));
    JUML_TRY(compare_count(self, all, all, draw_radius(self, 1)));
    JUML_TRY(compare_count(self, all, few, draw_radius(self, 40)));
    JUML_TRY(compare_count(self, few, few, DBL_MAX));

    JUML_TRY(tree_weigh(self->input, 1000, &self->all));
    JUML_TRY(compare_count(self, all, all, draw_radius(self, 150)));
    JUML_TRY(compare_count(self, few, all, draw_radius(self, 3)));
    JUML_TRY(tree_weigh(self->input, JUML_FULL_MASS, &self->few));
    return compare_count(self, all, few, draw_radius(self, 9));
}

static juml_status set_up(poll *self)
{
    JUML_TRY(tree_create(self->input, 0, 1, &self->all));
    JUML_TRY(tree_create(self->input, 1, 5, &self->few));
    JUML_TRY(tree_create(self->input, self->input->tile.rows, 1, &self->none));
    JUML_TRY(JUML_NEW(self->needs, self->all.points));
    return JUML_NEW(self->expected, self->all.points);
}

juml_status compare_neighbours(juml_device *device, problem *input)
{
    poll self = {.device = device, .input = input};
    juml_status status = set_up(&self);
    if (status == JUML_OK)
        status = compare_counts(&self);
    tree_destroy(&self.all);
    tree_destroy(&self.few);
    tree_destroy(&self.none);
    free(self.needs);
    free(self.expected);
    return status;
}
