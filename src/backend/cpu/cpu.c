/* Deals the spans of a tile to threads. Each thread accumulates apart; all of it is exact, so neither the
 * deal nor the order of merging shows in the result. */
#include "backend/cpu/cpu.h"

#include "base/integers.h"
#include "base/memory.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

enum { CACHE_LINE = 64, WORK_PER_THREAD = 1 << 16 };

typedef struct cpu {
    juml_device device;
    const juml_span_kernels *spans;
    char *workspace;
    int64_t workspace_size;
} cpu;

/* One kernel call. */
struct pass {
    const juml_span_kernels *spans;
    const juml_tile *tile;
    const void *job;
    int threads;
    char *memory; /* for each thread, a zeroed accumulator and then scratch */
    int64_t accumulator_size, thread_size;
};

typedef void span_function(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch);

static void *accumulator_of(const struct pass *pass, int thread)
{
    return pass->memory + thread * pass->thread_size;
}

const juml_span_kernels *juml_cpu_spans(const juml_device *device)
{
    return ((const cpu *)device)->spans;
}

juml_status juml_cpu_workspace(juml_device *device, int64_t size, char **memory)
{
    cpu *self = (cpu *)device;
    if (size + CACHE_LINE > self->workspace_size) {
        free(self->workspace);
        self->workspace_size = 0;
        JUML_TRY(JUML_NEW(self->workspace, size + CACHE_LINE));
        self->workspace_size = size + CACHE_LINE;
    }
    *memory = self->workspace + (CACHE_LINE - (uintptr_t)self->workspace % CACHE_LINE);
    return JUML_OK;
}

/* `work` is the rough number of operations on each value; a small job is not worth waking all threads for. */
static juml_status plan(juml_device *device, const juml_tile *tile, const void *job, int64_t work,
                        int64_t accumulator_size, struct pass *pass)
{
    cpu *self = (cpu *)device;
    const double worthwhile =
        ceil((double)tile->rows * (double)tile->columns * (double)work / WORK_PER_THREAD);
    const int64_t most = juml_min(device->threads, juml_divide_up(tile->rows, JUML_SEED_BLOCK));
    *pass = (struct pass){.spans = self->spans, .tile = tile, .job = job};
    pass->threads = (int)fmax(1, fmin(worthwhile, (double)most));
    pass->accumulator_size = juml_round_up(accumulator_size, CACHE_LINE);
    pass->thread_size = pass->accumulator_size + juml_round_up(juml_span_scratch(tile->columns), CACHE_LINE);
    JUML_TRY(juml_cpu_workspace(device, pass->threads * pass->thread_size, &pass->memory));
    for (int thread = 0; thread < pass->threads; thread++)
        memset(accumulator_of(pass, thread), 0, (size_t)pass->accumulator_size);
    return JUML_OK;
}

/* Rows differ in cost once some are skipped, so threads take runs of spans as they come free. */
static void run(const struct pass *pass, span_function *function)
{
    const juml_tile *tile = pass->tile;
    const int64_t fair = juml_divide_up(tile->rows, INT64_C(8) * pass->threads);
    const int64_t rows = juml_min(juml_round_up(fair, JUML_SEED_BLOCK), JUML_SPAN_ROWS);
#pragma omp parallel for num_threads(pass->threads) schedule(dynamic, juml_divide_up(fair, 8 * rows))
    for (int64_t done = 0; done < tile->rows; done += rows) {
        juml_tile span = *tile;
        span.first += done;
        span.rows = juml_min(rows, tile->rows - done);
        char *accumulator = accumulator_of(pass, omp_get_thread_num());
        function(pass, &span, accumulator, accumulator + pass->accumulator_size);
    }
}

static void merge_sums(const struct pass *pass, juml_limbs *sums)
{
    for (int thread = 0; thread < pass->threads; thread++)
        juml_limbs_merge(sums, accumulator_of(pass, thread));
}

static void extremes_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    pass->spans->extremes(span, accumulator, scratch);
}

static juml_status extremes(juml_device *device, const juml_tile *tile, juml_extremes *columns)
{
    const int64_t size = tile->columns * (int64_t)sizeof *columns;
    struct pass pass;
    JUML_TRY(plan(device, tile, NULL, 1, size, &pass));
    for (int thread = 0; thread < pass.threads; thread++)
        memcpy(accumulator_of(&pass, thread), columns, (size_t)size);
    run(&pass, extremes_span);
    for (int thread = 0; thread < pass.threads; thread++) {
        const juml_extremes *found = accumulator_of(&pass, thread);
        for (int64_t c = 0; c < tile->columns; c++)
            columns[c] = (juml_extremes){fmin(columns[c].least, found[c].least),
                                         fmax(columns[c].greatest, found[c].greatest),
                                         fmin(columns[c].finest, found[c].finest)};
    }
    return JUML_OK;
}

static void add_rows_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    juml_adding job = *(const juml_adding *)pass->job;
    juml_limbs sums = *job.sums;
    sums.words = accumulator;
    job.sums = &sums;
    pass->spans->add_rows(span, &job, scratch);
}

static juml_status add_rows(juml_device *device, const juml_tile *tile, const juml_adding *job)
{
    struct pass pass;
    JUML_TRY(plan(device, tile, job, job->sums->depth,
                  juml_limbs_length(job->sums) * (int64_t)sizeof(int64_t), &pass));
    run(&pass, add_rows_span);
    merge_sums(&pass, job->sums);
    return JUML_OK;
}

static int64_t measures_per_row(const juml_measuring *job)
{
    return job->groups.words ? 1 : job->points.count;
}

static void measure_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    (void)accumulator;
    juml_measuring job = *(const juml_measuring *)pass->job;
    job.out += (span->first - pass->tile->first) * measures_per_row(&job);
    pass->spans->measure(span, &job, scratch);
}

static juml_status measure(juml_device *device, const juml_tile *tile, const juml_measuring *job)
{
    struct pass pass;
    JUML_TRY(plan(device, tile, job, measures_per_row(job), 0, &pass));
    run(&pass, measure_span);
    return JUML_OK;
}

/* A search accumulates the words of its sums, and after them the rows that moved. */
static int64_t moved_index(const juml_seeking *job)
{
    return job->sums ? juml_limbs_length(job->sums) : 0;
}

static void nearest_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    juml_seeking job = *(const juml_seeking *)pass->job;
    juml_limbs sums;
    if (job.sums) {
        sums = *job.sums;
        sums.words = accumulator;
        job.sums = &sums;
    }
    job.moved = 0;
    pass->spans->nearest(span, &job, scratch);
    ((int64_t *)accumulator)[moved_index(&job)] += job.moved;
}

static juml_status nearest(juml_device *device, const juml_tile *tile, juml_seeking *job)
{
    struct pass pass;
    JUML_TRY(
        plan(device, tile, job, job->points.count, (moved_index(job) + 1) * (int64_t)sizeof(int64_t), &pass));
    run(&pass, nearest_span);
    if (job->sums)
        merge_sums(&pass, job->sums);
    for (int thread = 0; thread < pass.threads; thread++)
        job->moved += ((const int64_t *)accumulator_of(&pass, thread))[moved_index(job)];
    return JUML_OK;
}

static void try_seeds_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    juml_seeding job = *(const juml_seeding *)pass->job;
    job.totals = accumulator;
    pass->spans->try_seeds(span, &job, scratch);
}

static juml_status try_seeds(juml_device *device, const juml_tile *tile, const juml_seeding *job)
{
    struct pass pass;
    JUML_TRY(plan(device, tile, job, job->points.count, JUML_SEED_CANDIDATES * sizeof(double), &pass));
    run(&pass, try_seeds_span);
    for (int thread = 0; thread < pass.threads; thread++)
        for (int64_t candidate = 0; candidate < job->points.count; candidate++)
            job->totals[candidate] += ((const double *)accumulator_of(&pass, thread))[candidate];
    return JUML_OK;
}

static void take_seed_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    (void)accumulator;
    pass->spans->take_seed(span, pass->job, scratch);
}

static juml_status take_seed(juml_device *device, const juml_tile *tile, const juml_seeding *job)
{
    struct pass pass;
    JUML_TRY(plan(device, tile, job, 1, 0, &pass));
    run(&pass, take_seed_span);
    return JUML_OK;
}

static void gaussians_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    (void)accumulator;
    juml_scoring job = *(const juml_scoring *)pass->job;
    const int64_t before = span->first - pass->tile->first;
    if (job.scores)
        job.scores += before * job.count;
    else
        job.likeliest += before;
    pass->spans->gaussians(span, &job, scratch);
}

static juml_status gaussians(juml_device *device, const juml_tile *tile, const juml_scoring *job)
{
    struct pass pass;
    JUML_TRY(plan(device, tile, job, job->count, 0, &pass));
    run(&pass, gaussians_span);
    return JUML_OK;
}

static void vote_span(const struct pass *pass, const juml_tile *span, void *accumulator, void *scratch)
{
    (void)scratch;
    juml_voting job = *(const juml_voting *)pass->job;
    job.out += (span->first - pass->tile->first) * job.outputs;
    juml_vote_span(span, &job, accumulator);
}

static juml_status vote(juml_device *device, const juml_tile *tile, const juml_voting *job)
{
    struct pass pass;
    JUML_TRY(plan(device, tile, job, 8 * job->trees,
                  juml_vote_block(tile->columns) * tile->columns * (int64_t)sizeof(double), &pass));
    run(&pass, vote_span);
    return JUML_OK;
}

/* The CPU works on the host's arrays themselves. */
static juml_status copy_nothing(juml_device *device, juml_array *array, int64_t offset, int64_t bytes)
{
    (void)device, (void)array, (void)offset, (void)bytes;
    return JUML_OK;
}

static void release(juml_device *device, juml_array *array)
{
    (void)device, (void)array;
}

static void close_cpu(juml_device *device)
{
    free(((cpu *)device)->workspace);
    free(device);
}

typedef struct instruction_set {
    const char *name;
    const juml_span_kernels *spans;
    bool usable;
} instruction_set;

/* The best that the processor runs, among those called `name` if that is given. Else it is all zeros. */
static instruction_set choose_instructions(const char *name)
{
    const instruction_set best_first[] = {
#ifdef JUML_X86_KERNELS
        {"avx512", &juml_avx512_kernels,
         __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
             __builtin_cpu_supports("avx512vnni")},
        {"avx2", &juml_avx2_kernels, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
#ifdef JUML_ARM_KERNELS
        {"neon", &juml_neon_kernels, true},
#endif
        {"portable", &juml_portable_kernels, true},
    };
    for (int i = 0; i < JUML_LENGTH(best_first); i++)
        if (best_first[i].usable && (!name || !*name || strcmp(name, best_first[i].name) == 0))
            return best_first[i];
    return (instruction_set){0};
}

const juml_span_kernels *juml_host_spans(const juml_device *device)
{
    return device->backend == JUML_BACKEND_CPU ? ((const cpu *)device)->spans
                                               : choose_instructions(NULL).spans;
}

juml_searcher juml_searcher_create(const juml_device *device, juml_reach reach)
{
    const juml_span_kernels *spans = juml_host_spans(device);
    return (juml_searcher){.tests = reach.scale == 1 ? &spans->packets : &juml_portable_kernels.packets,
                           .reach = reach};
}

juml_status juml_cpu_open(const char *instructions, juml_device **device)
{
    static const juml_kernels kernels = {close_cpu,
                                         copy_nothing,
                                         release,
                                         extremes,
                                         add_rows,
                                         measure,
                                         nearest,
                                         try_seeds,
                                         take_seed,
                                         gaussians,
                                         juml_cpu_count_neighbours,
                                         copy_nothing,
                                         juml_cpu_multiply,
                                         juml_cpu_judge,
                                         juml_cpu_descend,
                                         juml_cpu_add_members,
                                         vote};
    *device = NULL;
    const instruction_set chosen = choose_instructions(instructions);
    if (!chosen.usable)
        return juml_fail(
            JUML_ERROR_BACKEND,
            "JUML_CPU_KERNELS is '%s', which is not one of portable, avx2, avx512 and neon that this "
            "processor runs",
            instructions);
    cpu *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    self->device = (juml_device){.kernels = &kernels, .backend = JUML_BACKEND_CPU, .threads = 1};
    (void)snprintf(self->device.name, sizeof self->device.name, "%s", chosen.name);
    self->spans = chosen.spans;
    *device = &self->device;
    return JUML_OK;
}
