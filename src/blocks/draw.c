/* Draws rows to start from: at random, or spread out by greedy k-means++ (Arthur and Vassilvitskii 2007).
 *
 * k-means++ draws rows in proportion to their squared distance from the nearest seed. Those weights are made
 * whole numbers, masses, so that their running total is the same however the rows are divided. */
#include <juml/blocks.h>

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/arguments.h"
#include "blocks/points.h"
#include "comm/shortlist.h"

enum { PURPOSE_RANDOM = 1, PURPOSE_SPREAD = 2 };

static void repeat_first(double *points, int64_t drawn, int64_t count, int64_t columns)
{
    for (int64_t i = drawn * columns; i < count * columns; i++)
        points[i] = points[i % columns];
}

static juml_status nothing_to_draw(const juml_dataset *ready)
{
    return juml_fail(JUML_ERROR_DATA, "%s has no row with a weight to draw", juml_dataset_name(ready));
}

/* --- At random: the rows whose exponential clocks ring first (Efraimidis and Spirakis 2006) --- */

/* Clocks are numbered by kept row, so that leaving rows out is the same as deleting them. */
static juml_status count_kept_before(juml_dataset *ready, int64_t *before)
{
    const juml_comm *comm = &ready->context->comm;
    int64_t kept = 0;
    JUML_EACH_TILE (tile, ready)
        for (int64_t row = tile.first; row < tile.first + tile.rows; row++)
            kept += juml_tile_keeps(&tile, row);
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    const juml_status status = juml_comm_offsets(comm, kept, offsets);
    *before = offsets[comm->rank];
    free(offsets);
    return status;
}

static juml_status race(juml_dataset *ready, uint64_t seed, juml_shortlist *first, int64_t *rows,
                        double *points)
{
    int64_t clock = 0;
    JUML_TRY(count_kept_before(ready, &clock));
    JUML_EACH_TILE (tile, ready) {
        for (int64_t row = tile.first; row < tile.first + tile.rows; row++) {
            if (!juml_tile_keeps(&tile, row))
                continue;
            const double chance = juml_random_real(seed, PURPOSE_RANDOM, (uint64_t)clock++);
            const double weight = juml_tile_weight(&tile, row);
            if (weight > 0)
                juml_shortlist_offer(first, tile.weights ? -log1p(-chance) / weight : chance,
                                     juml_source_first(ready->source) + row);
        }
    }
    int64_t found = 0;
    JUML_TRY(juml_shortlist_allreduce(first, &ready->context->comm, &found));
    if (found == 0)
        return nothing_to_draw(ready);
    for (int64_t i = 0; i < found; i++)
        rows[i] = first->entries[i].row;
    JUML_TRY(juml_dataset_pick(ready, rows, found, points));
    repeat_first(points, found, first->places, juml_dataset_columns(ready));
    return JUML_OK;
}

static juml_status draw_at_random(juml_dataset *ready, int64_t count, uint64_t seed, double *points)
{
    int64_t *rows = NULL;
    JUML_TRY(JUML_NEW(rows, count));
    juml_shortlist first = {0};
    juml_status status = juml_shortlist_create(count, &first);
    if (status == JUML_OK)
        status = race(ready, seed, &first, rows, points);
    free(first.entries);
    free(rows);
    return status;
}

/* --- Spread out --- */

/* The total mass is kept within these. Rounding each row's mass up adds less than 2^44. */
#define MOST_MASS 0x1p51
#define LEAST_MASS 0x1p46
#define FINEST_QUANTUM 0x1p1000

typedef struct spread {
    juml_dataset *samples;
    uint64_t seed;
    int64_t columns;
    juml_array words;
    juml_seeding job;
    double *block_masses;
    int64_t *offsets;            /* of the ranks' masses */
    double *candidates, *scaled; /* [JUML_SEED_CANDIDATES][columns] */
} spread;

static double total_mass(const spread *self)
{
    return (double)self->offsets[self->samples->context->comm.size];
}

/* Makes the quantum as fine as a total of at most `mass`, in the present one, allows. */
static void requantise(spread *self, double mass)
{
    self->job.quantum =
        fmin(ldexp(self->job.quantum, ilogb(MOST_MASS) - 1 - ilogb(fmax(mass, 1))), FINEST_QUANTUM);
}

/* Makes a candidate a seed, or with -1 none, and weighs the rows. */
static juml_status take(spread *self, int candidate)
{
    juml_context *context = self->samples->context;
    juml_seeding job = self->job;
    job.points.count = 1;
    job.points.values = self->scaled + juml_max(candidate, 0) * self->columns;
    job.winner = candidate < 0 ? 0 : 1U << candidate;
    job.totals = self->block_masses;
    JUML_EACH_TILE (tile, self->samples)
        JUML_TRY(context->device->kernels->take_seed(context->device, &tile, &job));
    double mass = 0;
    for (int64_t block = 0; block * JUML_SEED_BLOCK < juml_source_held(self->samples->source); block++)
        mass += self->block_masses[block];
    return juml_comm_offsets(&context->comm, (int64_t)mass, self->offsets);
}

/* A seed that took most of the mass away leaves the rest too coarse, and they are weighed again. */
static juml_status take_and_refine(spread *self, int candidate)
{
    JUML_TRY(take(self, candidate));
    while (total_mass(self) > 0 && total_mass(self) < LEAST_MASS && self->job.quantum < FINEST_QUANTUM) {
        requantise(self, total_mass(self));
        JUML_TRY(take(self, -1));
    }
    return JUML_OK;
}

/* Finds the row of this rank at which the running mass passes `target`. */
static juml_status locate(spread *self, double target, int64_t *row)
{
    juml_device *device = self->samples->context->device;
    int64_t block = 0;
    for (; target >= self->block_masses[block]; block++)
        target -= self->block_masses[block];
    const juml_tile tile = juml_dataset_tile(self->samples, block * JUML_SEED_BLOCK);
    const int64_t rows = juml_min(tile.rows, JUML_SEED_BLOCK);
    const uint32_t *words = self->words.host;
    const int64_t size = sizeof *words;
    JUML_TRY(device->kernels->fetch(device, &self->words, tile.first * size, rows * size));
    for (int64_t at = tile.first; at < tile.first + rows; at++) {
        target -= juml_tile_keeps(&tile, at)
                      ? juml_seed_mass(&tile, &self->job, at, juml_seed_measure(words[at]))
                      : 0;
        if (target < 0) {
            *row = juml_source_first(self->samples->source) + at;
            return JUML_OK;
        }
    }
    return juml_fail(JUML_ERROR_BACKEND, "%s weighed the rows wrongly while seeding", device->name);
}

static juml_status draw_candidates(spread *self, int64_t round, int count)
{
    const int64_t *mine = self->offsets + self->samples->context->comm.rank;
    int64_t rows[JUML_SEED_CANDIDATES];
    for (int i = 0; i < count; i++) {
        const double chance =
            juml_random_real(self->seed, PURPOSE_SPREAD, (uint64_t)(round * JUML_SEED_CANDIDATES + i));
        const int64_t target = (int64_t)fmin(chance * total_mass(self), total_mass(self) - 1);
        rows[i] = -1;
        if (target >= mine[0] && target < mine[1])
            JUML_TRY(locate(self, (double)(target - mine[0]), &rows[i]));
    }
    JUML_TRY(juml_dataset_pick(self->samples, rows, count, self->candidates));
    for (int64_t i = 0; i < count * self->columns; i++)
        self->scaled[i] = self->candidates[i] * self->job.points.scale;
    return JUML_OK;
}

/* Finds the candidate that would leave the least mass. */
static juml_status choose(spread *self, int count, int *best)
{
    juml_context *context = self->samples->context;
    double left[JUML_SEED_CANDIDATES] = {0};
    juml_seeding job = self->job;
    job.points.count = count;
    job.points.values = self->scaled;
    job.totals = left;
    JUML_EACH_TILE (tile, self->samples)
        JUML_TRY(context->device->kernels->try_seeds(context->device, &tile, &job));
    JUML_TRY(juml_comm_allreduce(&context->comm, left, count, MPI_DOUBLE, MPI_SUM));
    *best = 0;
    for (int i = 1; i < count; i++)
        *best = left[i] < left[*best] ? i : *best;
    requantise(self, left[*best]);
    return JUML_OK;
}

static juml_status set_up(spread *self)
{
    juml_dataset *samples = self->samples;
    const int64_t rows = juml_source_held(samples->source);
    JUML_TRY(juml_points_create(samples, 0, NULL, JUML_EUCLIDEAN, &self->job.points));
    JUML_TRY(JUML_NEW(self->block_masses, juml_divide_up(rows, JUML_SEED_BLOCK)));
    JUML_TRY(JUML_NEW(self->offsets, samples->context->comm.size + 1));
    JUML_TRY(JUML_NEW(self->candidates, JUML_SEED_CANDIDATES * self->columns));
    JUML_TRY(JUML_NEW(self->scaled, JUML_SEED_CANDIDATES * self->columns));
    uint32_t *words = NULL;
    JUML_TRY(JUML_NEW(words, rows));
    self->words = (juml_array){.host = words, .bytes = rows * (int64_t)sizeof *words};

    /* Before the first seed, every row is as far away as a row can be, and that seed will be nearer. */
    const double farthest = ldexp(1, 2 * (JUML_SCALED_BITS + 1) + ilogb((double)self->columns) + 1);
    for (int64_t row = 0; row < rows; row++)
        words[row] = juml_seed_word(farthest) | 1;
    self->job.words = &self->words;
    self->job.weight_scale = samples->weights ? juml_weight_scale(samples->weight_bits) : 1;
    self->job.quantum = 1 / farthest;
    requantise(self, (double)samples->used_rows);
    return take_and_refine(self, -1);
}

static juml_status spread_out(spread *self, int64_t count, double *points)
{
    const int trials = (int)juml_min(2 + (int64_t)log((double)count), JUML_SEED_CANDIDATES);
    JUML_TRY(set_up(self));
    if (total_mass(self) == 0)
        return nothing_to_draw(self->samples);
    int64_t drawn = 0;
    for (; drawn < count && total_mass(self) > 0; drawn++) {
        int best = 0;
        JUML_TRY(draw_candidates(self, drawn, drawn ? trials : 1));
        if (drawn > 0)
            JUML_TRY(choose(self, trials, &best));
        memcpy(points + drawn * self->columns, self->candidates + best * self->columns,
               (size_t)self->columns * sizeof *points);
        if (drawn + 1 < count)
            JUML_TRY(take_and_refine(self, best));
        JUML_TRY(juml_context_progress(self->samples->context, "seeding", drawn + 1, count));
    }
    repeat_first(points, drawn, count, self->columns);
    return JUML_OK;
}

static juml_status draw_spread(juml_dataset *ready, int64_t count, uint64_t seed, double *points)
{
    spread self = {.samples = ready, .seed = seed, .columns = juml_dataset_columns(ready)};
    const juml_status status = spread_out(&self, count, points);
    ready->context->device->kernels->release(ready->context->device, &self.words);
    juml_points_destroy(&self.job.points);
    free(self.words.host);
    free(self.block_masses);
    free(self.offsets);
    free(self.candidates);
    free(self.scaled);
    return status;
}

static juml_status draw(juml_dataset *samples, int64_t count, juml_draw method, uint64_t seed, double *points,
                        juml_dataset **ready)
{
    if (method != JUML_DRAW_SPREAD && method != JUML_DRAW_RANDOM)
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a juml_draw", (int)method);
    JUML_TRY(juml_check_count(samples->context, count, "rows to draw"));
    JUML_TRY(juml_dataset_ready(samples, ready));
    return (method == JUML_DRAW_SPREAD ? draw_spread : draw_at_random)(*ready, count, seed, points);
}

juml_status juml_draw_rows(juml_dataset *samples, int64_t count, juml_draw method, uint64_t seed,
                           double *points)
{
    juml_dataset *ready = NULL;
    const juml_status status =
        samples && points ? draw(samples, count, method, seed, points, &ready) : juml_null_argument(__func__);
    juml_dataset_destroy(ready);
    return juml_context_agree(juml_dataset_context(samples), status);
}
