#include "compare.h"

#include "backend/cpu/cpu.h"
#include "backend/filter.h"
#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"

#include <float.h>
#include <inttypes.h>

/* Each result is there twice. */
enum { OURS, REFERENCE, SIDES };

typedef struct trial {
    problem problem;
    juml_device *device;
    juml_tile tiles[2]; /* the device takes the rows in two parts, and the reference at once */
    int tile_count;
    void *scratch;

    juml_array words[SIDES];
    juml_limbs sums[SIDES];
    double *out[SIDES]; /* room for any plain output */
    double *table;      /* room for a padded row of each point */
    double *reals;      /* and for one number of each */
    float *slack;
} trial;

static const juml_span_kernels *const reference = &juml_portable_kernels;

// NOLINTBEGIN(bugprone-macro-parentheses): `tile` is being declared
#define EACH_PART(tile, self) \
    for (const juml_tile *tile = (self)->tiles; tile < (self)->tiles + (self)->tile_count; tile++)
// NOLINTEND(bugprone-macro-parentheses)

static juml_status same(const char *what, int64_t index, long double ours, long double expected)
{
    if (ours == expected || (isnan(ours) && isnan(expected)))
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA, "%s %" PRId64 " is %.20Lg, not %.20Lg", what, index, ours, expected);
}

static juml_status same_out(const trial *self, const char *what, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        JUML_TRY(same(what, i, self->out[OURS][i], self->out[REFERENCE][i]));
    return JUML_OK;
}

static juml_status same_rows(const trial *self, const char *what, int64_t width)
{
    for (int64_t i = 0; i < self->problem.tile.rows * width; i++)
        if (juml_tile_keeps(&self->problem.tile, i / width))
            JUML_TRY(same(what, i, self->out[OURS][i], self->out[REFERENCE][i]));
    return JUML_OK;
}

static juml_status same_sums(trial *self, const char *what)
{
    juml_limbs_carry(&self->sums[OURS]);
    juml_limbs_carry(&self->sums[REFERENCE]);
    for (int64_t i = 0; i < juml_limbs_length(self->sums); i++)
        JUML_TRY(same(what, i, self->sums[OURS].words[i], self->sums[REFERENCE].words[i]));
    return JUML_OK;
}

static uint32_t word_of(const trial *self, int side, int64_t row)
{
    return ((const uint32_t *)self->words[side].host)[row];
}

static juml_status same_words(trial *self, const char *what, uint32_t mask)
{
    EACH_PART (tile, self)
        JUML_TRY(self->device->kernels->fetch(self->device, self->words, 4 * tile->first, 4 * tile->rows));
    for (int64_t row = 0; row < self->problem.tile.rows; row++) {
        const uint32_t bits = juml_tile_keeps(&self->problem.tile, row) ? mask : UINT32_MAX;
        JUML_TRY(same(what, row, word_of(self, OURS, row) & bits, word_of(self, REFERENCE, row) & bits));
    }
    return JUML_OK;
}

/* Gives the kept rows `bits` and a number below `count`, and the others all bits. */
static void reset_words(trial *self, uint32_t bits, int64_t count)
{
    self->device->kernels->release(self->device, self->words);
    uint32_t *words = self->words[OURS].host;
    for (int64_t row = 0; row < self->problem.tile.rows; row++)
        words[row] = juml_tile_keeps(&self->problem.tile, row)
                         ? bits | (uint32_t)problem_below(&self->problem, count)
                         : UINT32_MAX;
    memcpy(self->words[REFERENCE].host, words, (size_t)self->words->bytes);
}

static juml_status reset_sums(trial *self, bool squares)
{
    for (int side = 0; side < SIDES; side++) {
        juml_limbs_destroy(&self->sums[side]);
        JUML_TRY(problem_sums(&self->problem, squares, &self->sums[side]));
    }
    return JUML_OK;
}

static juml_groups groups_of(trial *self, int side)
{
    return (juml_groups){&self->words[side], problem_mask(&self->problem)};
}

/* Without its mask, a float problem has NaN. */
static juml_status compare_extremes(trial *self, bool masked)
{
    juml_tile all = self->problem.tile;
    all.kept = masked ? all.kept : NULL;
    juml_extremes *ours = (juml_extremes *)self->out[OURS], *expected = (juml_extremes *)self->out[REFERENCE];
    for (int64_t c = 0; c < all.columns; c++)
        ours[c] = expected[c] = (juml_extremes){DBL_MAX, -DBL_MAX, DBL_MAX};
    reference->extremes(&all, expected, self->scratch);
    EACH_PART (tile, self) {
        juml_tile part = *tile;
        part.kept = all.kept;
        JUML_TRY(self->device->kernels->extremes(self->device, &part, ours));
    }
    if (expected->greatest < INFINITY)
        return same_out(self, "extreme", 3 * all.columns);
    for (int64_t c = 0; c < all.columns; c++)
        JUML_TRY(same("the greatest of NaN in column", c, ours[c].greatest, INFINITY));
    return JUML_OK;
}

static juml_status compare_add_rows(trial *self, bool grouped, bool squares)
{
    const problem *input = &self->problem;
    JUML_TRY(reset_sums(self, squares));
    for (int side = 0; side < SIDES && !grouped && self->sums[side].depth > 1; side++)
        juml_limbs_coarsen(&self->sums[side], self->sums[side].depth - 1); /* so that terms round */
    const int64_t columns = input->tile.columns, stride = self->sums->stride;
    for (int64_t i = 0; i < input->points.count * stride; i++) {
        const int64_t c = i % stride;
        self->table[i] = c < columns ? input->centres[i / stride * columns + c] * self->sums->scale[c] : 0;
    }
    juml_adding jobs[SIDES];
    for (int side = 0; side < SIDES; side++)
        jobs[side] = (juml_adding){grouped ? groups_of(self, side) : (juml_groups){0},
                                   squares ? self->table : NULL, &self->sums[side]};
    reference->add_rows(&input->tile, &jobs[REFERENCE], self->scratch);
    EACH_PART (tile, self)
        JUML_TRY(self->device->kernels->add_rows(self->device, tile, &jobs[OURS]));
    return same_sums(self, squares ? "limb of squares" : "limb of values");
}

static juml_status compare_measure(trial *self, bool grouped)
{
    const int64_t width = grouped ? 1 : self->problem.points.count;
    juml_measuring job = {self->problem.points, grouped ? groups_of(self, REFERENCE) : (juml_groups){0},
                          self->out[REFERENCE]};
    reference->measure(&self->problem.tile, &job, self->scratch);
    job.groups.words = grouped ? self->words : NULL;
    EACH_PART (tile, self) {
        job.out = self->out[OURS] + tile->first * width;
        JUML_TRY(self->device->kernels->measure(self->device, tile, &job));
    }
    return same_rows(self, grouped ? "measure to the own point" : "measure", width);
}

static long double distance_of(const juml_points *points, long double measure)
{
    return (points->metric == JUML_EUCLIDEAN ? sqrtl(measure) : measure) * JUML_FILTER_UNIT;
}

static juml_status check_margins(trial *self)
{
    const problem *input = &self->problem;
    const uint32_t mask = problem_mask(input);
    const juml_measuring job = {.points = input->points, .out = self->out[REFERENCE]};
    reference->measure(&input->tile, &job, self->scratch);
    for (int64_t row = 0; row < input->tile.rows; row++) {
        if (!juml_tile_keeps(&input->tile, row))
            continue;
        const double *measures = job.out + row * job.points.count;
        const uint32_t own = word_of(self, OURS, row) & mask, bits = word_of(self, OURS, row) & ~mask;
        double second = INFINITY;
        for (int64_t point = 0; point < job.points.count; point++)
            second = point == own ? second : fmin(second, measures[point]);
        float margin = 0;
        memcpy(&margin, &bits, sizeof margin);
        const long double gap = distance_of(&job.points, second) - distance_of(&job.points, measures[own]);
        if (!(margin <= gap * (1 + 1e-12L)))
            return juml_fail(JUML_ERROR_DATA, "row %" PRId64 " has the margin %.9g, but the gap %.9Lg", row,
                             margin, gap);
    }
    return JUML_OK;
}

/* Moves a point by `share` of the way to another, and gives the distance. */
static double move_point(problem *input, int64_t point, double share)
{
    const int64_t columns = input->tile.columns;
    double *values = input->scaled_centres + point * columns;
    const double *goal = input->scaled_centres + problem_below(input, input->points.count) * columns;
    long double measure = 0;
    for (int64_t c = 0; c < columns; c++) {
        const long double old = values[c];
        values[c] += share * (goal[c] - values[c]);
        const long double step = fabsl(values[c] - old);
        measure += input->points.metric == JUML_EUCLIDEAN ? step * step : step;
    }
    return (double)distance_of(&input->points, measure);
}

/* A row's gap shrinks by no more than its own point's move and the longest of the others. */
static void move_points(trial *self, double share)
{
    const int64_t count = self->problem.points.count;
    for (int64_t point = 0; point < count; point++)
        self->reals[point] = move_point(&self->problem, point, share * problem_real(&self->problem));
    for (int64_t point = 0; point < count; point++) {
        double longest = 0;
        for (int64_t other = 0; other < count; other++)
            longest = other == point ? longest : fmax(longest, self->reals[other]);
        const double slack = self->reals[point] + longest;
        self->slack[point] = slack > 0 ? nextafterf((float)slack, INFINITY) : 0;
    }
}

static juml_status compare_search(trial *self, const juml_filter *filter, const float *slack, bool summing)
{
    juml_seeking jobs[SIDES];
    for (int side = 0; side < SIDES; side++)
        jobs[side] = (juml_seeking){self->problem.points,
                                    *filter,
                                    groups_of(self, side),
                                    slack,
                                    summing ? &self->sums[side] : NULL,
                                    5};
    reference->nearest(&self->problem.tile, &jobs[REFERENCE], self->scratch);
    EACH_PART (tile, self)
        JUML_TRY(self->device->kernels->nearest(self->device, tile, &jobs[OURS]));
    JUML_TRY(same_words(self, "the nearest point of row", jobs->groups.mask));
    JUML_TRY(same("the count of moves", 0, jobs[OURS].moved, jobs[REFERENCE].moved));
    JUML_TRY(same_sums(self, "limb after a search"));
    return check_margins(self);
}

static juml_status compare_nearest(trial *self)
{
    static const struct {
        double move;
        bool fresh, filtered, summing;
    } rounds[] = {{0, true, false, false},    {0, true, true, true},     {0, false, true, true},
                  {0.002, false, true, true}, {0.05, false, true, true}, {0.01, false, false, true},
                  {1, false, true, true},     {0.02, false, true, false}};
    JUML_TRY(reset_sums(self, false));
    for (int i = 0; i < JUML_LENGTH(rounds); i++) {
        if (rounds[i].fresh)
            reset_words(self, 0x7f000000, 1 << 20);
        move_points(self, rounds[i].move);
        juml_filter filter = {0};
        juml_status status = JUML_OK;
        if (rounds[i].filtered)
            status = juml_filter_create(&self->problem.points, self->problem.tile.columns, &filter);
        if (status == JUML_OK)
            status = compare_search(self, &filter, rounds[i].fresh ? NULL : self->slack, rounds[i].summing);
        juml_filter_destroy(&filter);
        if (status != JUML_OK)
            return juml_fail(status, "%s, in round %d", juml_last_error(), i);
    }
    return JUML_OK;
}

static juml_status compare_seed_step(trial *self, juml_seeding job, bool taking)
{
    const int64_t count =
        taking ? juml_divide_up(self->problem.tile.rows, JUML_SEED_BLOCK) : job.points.count;
    for (int64_t i = 0; i <= count; i++)
        self->out[OURS][i] = self->out[REFERENCE][i] = 7;
    job.words = &self->words[REFERENCE];
    job.totals = self->out[REFERENCE];
    (taking ? reference->take_seed : reference->try_seeds)(&self->problem.tile, &job, self->scratch);
    job.words = &self->words[OURS];
    job.totals = self->out[OURS];
    const juml_kernels *kernels = self->device->kernels;
    EACH_PART (tile, self)
        JUML_TRY((taking ? kernels->take_seed : kernels->try_seeds)(self->device, tile, &job));
    JUML_TRY(same_words(self, taking ? "after take_seed, word" : "after try_seeds, word", UINT32_MAX));
    return same_out(self, taking ? "the mass of block" : "the mass of candidate", count + 1);
}

static juml_status compare_seeding(trial *self)
{
    const problem *input = &self->problem;
    reset_words(self, 1, 1);
    juml_seeding trying = problem_seeding(input, NULL), taking = trying;
    taking.points.count = 1;
    for (int round = 0; round < 3; round++) {
        const int64_t winner = round % trying.points.count;
        taking.points.values = trying.points.values + winner * input->tile.columns;
        taking.winner = UINT32_C(1) << winner;
        JUML_TRY(compare_seed_step(self, taking, true));
        JUML_TRY(compare_seed_step(self, trying, false));
    }
    return JUML_OK;
}

static juml_status compare_likeliest(trial *self, juml_scoring job)
{
    int32_t *ours = (int32_t *)self->out[OURS], *expected = (int32_t *)self->out[REFERENCE];
    job.likeliest = expected;
    reference->gaussians(&self->problem.tile, &job, self->scratch);
    EACH_PART (tile, self) {
        job.likeliest = ours + tile->first;
        JUML_TRY(self->device->kernels->gaussians(self->device, tile, &job));
    }
    for (int64_t row = 0; row < self->problem.tile.rows; row++)
        if (juml_tile_keeps(&self->problem.tile, row))
            JUML_TRY(same("the likeliest of row", row, ours[row], expected[row]));
    return JUML_OK;
}

/* The second Gaussian is impossible, and on a lattice many scores tie. */
static juml_status compare_gaussians(trial *self)
{
    problem *input = &self->problem;
    const bool plain = input->recipe.pattern == LATTICE;
    for (int64_t i = 0; i < input->points.count * input->tile.columns; i++)
        self->table[i] = plain ? 1 : 0.1 + problem_real(input);
    for (int64_t g = 0; g < input->points.count; g++)
        self->reals[g] = g == 1 ? -INFINITY : plain ? 0 : -problem_real(input);
    juml_scoring job = {input->points.count, input->centres, self->table, self->reals, NULL, NULL};
    JUML_TRY(compare_likeliest(self, job));
    job.scores = self->out[REFERENCE];
    reference->gaussians(&input->tile, &job, self->scratch);
    EACH_PART (tile, self) {
        job.scores = self->out[OURS] + tile->first * job.count;
        JUML_TRY(self->device->kernels->gaussians(self->device, tile, &job));
    }
    return same_rows(self, "score", job.count);
}

static juml_status set_up(trial *self, const recipe *plan)
{
    JUML_TRY(problem_create(plan, &self->problem));
    const int64_t cut = juml_round_up(plan->rows / 3, JUML_SEED_BLOCK);
    self->tile_count = cut > 0 && cut < plan->rows ? 2 : 1;
    self->tiles[0] = self->tiles[1] = self->problem.tile;
    self->tiles[0].rows = self->tiles[1].first = self->tile_count == 2 ? cut : plan->rows;
    self->tiles[1].rows = plan->rows - cut;
    for (int side = 0; side < SIDES; side++) {
        JUML_TRY(problem_array(&self->problem, sizeof(uint32_t), &self->words[side]));
        JUML_TRY(JUML_NEW(self->out[side], (plan->rows + 1) * plan->points + 3 * plan->columns));
    }
    JUML_TRY(JUML_NEW(self->table, plan->points * (plan->columns + 8)));
    JUML_TRY(JUML_NEW(self->reals, plan->points));
    JUML_TRY(JUML_NEW(self->slack, plan->points));
    self->scratch = juml_allocate(plan->columns, sizeof(double));
    return self->scratch ? JUML_OK : JUML_ERROR_MEMORY;
}

static void tear_down(trial *self)
{
    self->device->kernels->release(self->device, self->words);
    problem_destroy(&self->problem, self->device);
    for (int side = 0; side < SIDES; side++) {
        free(self->words[side].host);
        free(self->out[side]);
        juml_limbs_destroy(&self->sums[side]);
    }
    free(self->table);
    free(self->reals);
    free(self->slack);
    free(self->scratch);
}

static juml_status compare_all(trial *self)
{
    reset_words(self, ~problem_mask(&self->problem), self->problem.points.count);
    for (int variant = 0; variant < 2; variant++) {
        JUML_TRY(compare_extremes(self, variant));
        JUML_TRY(compare_add_rows(self, variant, false));
        JUML_TRY(compare_add_rows(self, variant, true));
        JUML_TRY(compare_measure(self, variant));
    }
    JUML_TRY(compare_gaussians(self));
    JUML_TRY(compare_seeding(self));
    JUML_TRY(compare_nearest(self));
    JUML_TRY(compare_neighbours(self->device, &self->problem));
    return compare_learners(self->device, &self->problem);
}

juml_status compare_kernels(juml_device *device, const recipe *plan)
{
    trial self = {.device = device};
    juml_status status = set_up(&self, plan);
    if (status == JUML_OK)
        status = compare_all(&self);
    tear_down(&self);
    if (status != JUML_ERROR_DATA)
        return status;
    return juml_fail(status, "%s on %" PRId64 " x %" PRId64 " %s with %" PRId64 " points: %s", device->name,
                     plan->rows, plan->columns, juml_type_name(plan->type), plan->points, juml_last_error());
}
