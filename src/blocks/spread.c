/* Greedy k-means++ (Arthur and Vassilvitskii 2007): draws a few candidates in proportion to their squared
 * distance from the nearest seed, and keeps the one that leaves the least of those distances. They are made
 * whole numbers, masses, so that their running total is the same however the rows are divided.
 *
 * That takes a pass over the rows for each seed. So where there are many rows, it runs on a pool: a sample
 * drawn by mass and weighted to stand for all. Once seeds have taken most of the pool's mass, the rows are
 * measured again and a new pool is drawn. Small far groups therefore keep their chance, which a plain sample
 * would take from them. */
#include "blocks/spread.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/points.h"

#include <juml/random.h>

enum { LEAST_POOL = 1 << 15, POOL_PER_SEED = 64, POOL_SPENT = 4 };

/* The total mass is kept within these. Rounding each row's mass up adds less than 2^44. */
#define MOST_MASS 0x1p51
#define LEAST_MASS 0x1p46
#define FINEST_QUANTUM 0x1p1000

typedef struct spread {
    juml_dataset *samples;
    uint64_t seed;
    int64_t columns;
    juml_array words, block_masses;
    juml_seeding job;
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
    double *masses = self->block_masses.host;
    JUML_SCAN(scan, self->samples);
    juml_scan_with(&scan, &job.words, sizeof(uint32_t), JUML_TO_WRITE);
    scan.grain = JUML_SEED_BLOCK;
    JUML_EACH_TILE (scan) {
        job.totals = masses + scan.origin / JUML_SEED_BLOCK;
        JUML_TRY(context->device->kernels->take_seed(context->device, &scan.tile, &job));
    }
    double mass = 0;
    for (int64_t block = 0; block * JUML_SEED_BLOCK < scan.end; block++)
        mass += masses[block];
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

static double mass_of(const spread *self, const juml_tile *tile, const juml_array *words, int64_t row)
{
    const double measure = juml_seed_measure(((const uint32_t *)words->host)[row]);
    return juml_tile_keeps(tile, row) ? juml_seed_mass(tile, &self->job, row, measure) : 0;
}

/* Finds the row of this rank at which the running mass passes `target`. */
static juml_status locate(spread *self, double target, int64_t *row)
{
    juml_device *device = self->samples->context->device;
    const double *masses = self->block_masses.host;
    int64_t block = 0;
    for (; target >= masses[block]; block++)
        target -= masses[block];
    const int64_t size = sizeof(uint32_t);
    juml_array *words = &self->words;
    JUML_SCAN_ROWS(scan, self->samples);
    juml_scan_with(&scan, &words, size, JUML_TO_READ);
    scan.next = block * JUML_SEED_BLOCK;
    scan.end = juml_min(scan.end, scan.next + JUML_SEED_BLOCK);
    JUML_EACH_TILE (scan) {
        JUML_TRY(device->kernels->fetch(device, words, scan.tile.first * size, scan.tile.rows * size));
        for (int64_t at = scan.tile.first; at < scan.tile.first + scan.tile.rows; at++) {
            target -= mass_of(self, &scan.tile, words, at);
            if (target < 0) {
                *row = scan.first_row + at;
                return JUML_OK;
            }
        }
    }
    return juml_fail(JUML_ERROR_BACKEND, "%s weighed the rows wrongly while seeding", device->name);
}

static juml_status draw_candidates(spread *self, int64_t round, int count)
{
    const int64_t *mine = self->offsets + self->samples->context->comm.rank;
    int64_t rows[JUML_SEED_CANDIDATES];
    for (int i = 0; i < count; i++) {
        const double chance = juml_random_real(self->seed, JUML_PURPOSE_CANDIDATES,
                                               (uint64_t)(round * JUML_SEED_CANDIDATES + i));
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
    JUML_SCAN(scan, self->samples);
    juml_scan_with(&scan, &job.words, sizeof(uint32_t), JUML_TO_WRITE);
    JUML_EACH_TILE (scan)
        JUML_TRY(context->device->kernels->try_seeds(context->device, &scan.tile, &job));
    JUML_TRY(juml_comm_allreduce(&context->comm, left, count, MPI_DOUBLE, MPI_SUM));
    *best = 0;
    for (int i = 1; i < count; i++)
        *best = left[i] < left[*best] ? i : *best;
    requantise(self, left[*best]);
    return JUML_OK;
}

/* The seeds so far. */
typedef struct seeds {
    double *points;
    int64_t drawn, wanted;
} seeds;

static juml_status add_seed(spread *self, seeds *found, int *best)
{
    const int trials = (int)juml_min(2 + (int64_t)log((double)found->wanted), JUML_SEED_CANDIDATES);
    *best = 0;
    JUML_TRY(draw_candidates(self, found->drawn, found->drawn ? trials : 1));
    if (found->drawn > 0)
        JUML_TRY(choose(self, trials, best));
    memcpy(found->points + found->drawn++ * self->columns, self->candidates + *best * self->columns,
           (size_t)self->columns * sizeof *found->points);
    return juml_context_progress(self->samples->context, "seeding", found->drawn, found->wanted);
}

/* Adds seeds until there are enough, or no more than `share` of the present mass is left. */
static juml_status add_seeds(spread *self, seeds *found, double share)
{
    const long double enough = share * total_mass(self) / (long double)self->job.quantum;
    while (found->drawn < found->wanted && total_mass(self) / (long double)self->job.quantum > enough) {
        int best = 0;
        JUML_TRY(add_seed(self, found, &best));
        if (found->drawn < found->wanted)
            JUML_TRY(take_and_refine(self, best));
    }
    return JUML_OK;
}

static juml_status allocate_words(juml_dataset *samples, juml_array *words)
{
    return juml_array_create(samples->context, juml_source_held(samples->source), sizeof(uint32_t),
                             "the rows' distances from the seeds", words);
}

static juml_status allocate(spread *self)
{
    juml_context *context = self->samples->context;
    const int64_t blocks = juml_divide_up(juml_source_held(self->samples->source), JUML_SEED_BLOCK);
    JUML_TRY(
        juml_array_create(context, blocks, sizeof(double), "the masses of the rows", &self->block_masses));
    JUML_TRY(JUML_NEW(self->offsets, context->comm.size + 1));
    JUML_TRY(JUML_NEW(self->candidates, JUML_SEED_CANDIDATES * self->columns));
    JUML_TRY(JUML_NEW(self->scaled, JUML_SEED_CANDIDATES * self->columns));
    self->job.words = &self->words;
    return allocate_words(self->samples, &self->words);
}

static void clear(spread *self, juml_context *context)
{
    juml_array_destroy(context, &self->words);
    juml_array_destroy(context, &self->block_masses);
    juml_dataset_destroy(self->samples);
    free(self->offsets);
    free(self->candidates);
    free(self->scaled);
}

/* --- Pools --- */

static void keep_measures(void *lane, const juml_scan *scan, const double *measures)
{
    uint32_t *words = (*(juml_array **)lane)->host;
    for (int64_t i = 0; i < scan->tile.rows; i++)
        words[scan->tile.first + i] = juml_seed_word(measures[i]);
}

static juml_status measure_to_nearest(spread *all, const seeds *found, juml_seeking *search)
{
    JUML_TRY(allocate_words(all->samples, search->groups.words));
    JUML_TRY(juml_points_create(all->samples, found->drawn, found->points, JUML_EUCLIDEAN, &search->points));
    JUML_TRY(juml_points_search(all->samples, search));
    juml_measuring job = {.points = search->points, .groups = search->groups};
    juml_array *words = &all->words;
    JUML_SCAN(scan, all->samples);
    juml_scan_with(&scan, &words, sizeof(uint32_t), JUML_TO_WRITE);
    return juml_points_measure_own(&scan, &job, keep_measures, &words);
}

/* Writes every row's word anew, on the host, and weighs the rows. */
static juml_status measure_all(spread *all, const seeds *found)
{
    juml_context *context = all->samples->context;
    context->device->kernels->release(context->device, &all->words);
    juml_array nearest = {0};
    juml_seeking job = {.groups = {&nearest, UINT32_MAX}};
    const juml_status status = measure_to_nearest(all, found, &job);
    juml_array_destroy(context, &nearest);
    juml_points_destroy(&job.points);
    return status == JUML_OK ? take_and_refine(all, -1) : status;
}

/* This rank's part of a pool. */
typedef struct sample {
    int64_t count;
    int64_t *rows;
    double *weights;
    uint32_t *words;
} sample;

/* The mass is cut into strata of `step`, with one mark at random in each. */
static int64_t mark_of(uint64_t seed, int64_t step, int64_t stratum)
{
    return stratum * step +
           (int64_t)(juml_random_bits(seed, JUML_PURPOSE_POOL, (uint64_t)stratum) % (uint64_t)step);
}

/* Takes each row that has marks in its mass, with a weight that makes up for its chance of that. */
static juml_status take_sample(spread *all, uint64_t seed, int64_t step, sample *taken)
{
    const int64_t *mine = all->offsets + all->samples->context->comm.rank;
    JUML_TRY(JUML_NEW(taken->rows, (mine[1] - mine[0]) / step + 2));
    JUML_TRY(JUML_NEW(taken->weights, (mine[1] - mine[0]) / step + 2));
    JUML_TRY(JUML_NEW(taken->words, (mine[1] - mine[0]) / step + 2));
    int64_t passed = mine[0];
    int64_t stratum = passed / step + (mark_of(seed, step, passed / step) < passed);
    int64_t mark = mark_of(seed, step, stratum);
    juml_array *words = &all->words;
    JUML_SCAN_ROWS(scan, all->samples);
    juml_scan_with(&scan, &words, sizeof(uint32_t), JUML_TO_READ);
    JUML_EACH_TILE (scan) {
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++) {
            const double mass = mass_of(all, &scan.tile, words, row);
            int64_t marks = 0;
            for (passed += (int64_t)mass; mark < passed; marks++)
                mark = mark_of(seed, step, ++stratum);
            if (marks > 0) {
                taken->rows[taken->count] = scan.origin + row;
                taken->words[taken->count] = ((const uint32_t *)words->host)[row];
                taken->weights[taken->count++] =
                    (double)marks * (juml_tile_weight(&scan.tile, row) * all->job.weight_scale) / mass;
            }
        }
    }
    return JUML_OK;
}

static juml_status seed_from_pool(spread *all, int64_t size, seeds *found, sample *taken, spread *pool)
{
    const int64_t step = juml_divide_up((int64_t)total_mass(all), size);
    JUML_TRY(take_sample(all, juml_random_bits(all->seed, JUML_PURPOSE_POOL, (uint64_t)found->drawn), step,
                         taken));
    JUML_TRY(juml_dataset_extract(all->samples, taken->rows, taken->weights, taken->count, &pool->samples));
    JUML_TRY(allocate(pool));
    memcpy(pool->words.host, taken->words, (size_t)pool->words.bytes);
    pool->job.weight_scale = 1;
    requantise(pool, (double)size + 1); /* by those weights, each mark is a mass of 1 */
    JUML_TRY(take_and_refine(pool, -1));
    const int64_t before = found->drawn;
    JUML_TRY(add_seeds(pool, found, 1.0 / POOL_SPENT));
    int best = 0; /* a pool so light that it rounds to nothing must not stall the draw */
    return found->drawn > before ? JUML_OK : add_seed(all, found, &best);
}

static juml_status add_seeds_from_pools(spread *all, int64_t size, seeds *found)
{
    int best = 0;
    if (total_mass(all) > 0)
        JUML_TRY(add_seed(all, found, &best));
    while (found->drawn > 0 && found->drawn < found->wanted) {
        JUML_TRY(measure_all(all, found));
        if (total_mass(all) == 0)
            break;
        sample taken = {0};
        spread pool = {.seed = all->seed, .columns = all->columns, .job = all->job};
        const juml_status status = seed_from_pool(all, size, found, &taken, &pool);
        clear(&pool, all->samples->context);
        free(taken.rows);
        free(taken.weights);
        free(taken.words);
        JUML_TRY(status);
    }
    return JUML_OK;
}

/* --- The whole --- */

static juml_status set_words(spread *all, uint32_t word)
{
    juml_array *words = &all->words;
    JUML_SCAN_ROWS(scan, all->samples);
    juml_scan_with(&scan, &words, sizeof word, JUML_TO_WRITE);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first, end = row + scan.tile.rows; row < end; row++)
            ((uint32_t *)words->host)[row] = word;
    return JUML_OK;
}

static juml_status spread_out(spread *all, seeds *found)
{
    const juml_dataset *samples = all->samples;
    JUML_TRY(juml_points_create(samples, 0, NULL, JUML_EUCLIDEAN, &all->job.points));
    JUML_TRY(allocate(all));

    /* Before the first seed, every row is as far away as a row can be, and that seed will be nearer. */
    const double farthest = ldexp(1, 2 * (JUML_SCALED_BITS + 1) + ilogb((double)all->columns) + 1);
    JUML_TRY(set_words(all, juml_seed_word(farthest) | 1));
    all->job.weight_scale = samples->weights ? juml_weight_scale(samples->weight_bits) : 1;
    all->job.quantum = 1 / farthest;
    requantise(all, (double)samples->used_rows);
    JUML_TRY(take_and_refine(all, -1));

    const int64_t pool_size = juml_max(LEAST_POOL, POOL_PER_SEED * found->wanted);
    return samples->used_rows > 2 * pool_size ? add_seeds_from_pools(all, pool_size, found)
                                              : add_seeds(all, found, 0);
}

juml_status juml_draw_spread(juml_dataset *ready, int64_t count, uint64_t seed, double *points,
                             int64_t *drawn)
{
    spread all = {
        .samples = juml_dataset_retain(ready), .seed = seed, .columns = juml_dataset_columns(ready)};
    seeds found = {.points = points, .wanted = count};
    const juml_status status = spread_out(&all, &found);
    *drawn = found.drawn;
    juml_points_destroy(&all.job.points);
    clear(&all, ready->context);
    return status;
}
