/* Turns each call of the kernel table into a pass. */
#include "backend/gpu/pass.h"

#include "base/integers.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>

_Static_assert((int)THREADS == JUML_SEED_BLOCK && (int)GPU_DEEP == JUML_SEED_CANDIDATES &&
                   (int)GPU_DEEP == JUML_FILTER_GROUP && (int)GPU_LIMB_BITS == JUML_LIMB_BITS &&
                   (int)GPU_EUCLIDEAN == JUML_EUCLIDEAN && (int)GPU_MANHATTAN == JUML_MANHATTAN,
               "the device kernels rely on these");

/* Narrower strips would read too little of a row at a time. */
enum { NARROWEST_STRIP = 8, WIDEST_STRIP = 64 };

static juml_status launch_on_batches(gpu_pass *pass, gpu_kernel kernel, int lanes)
{
    const int64_t batches = juml_divide_up(pass->job.rows, THREADS / lanes);
    return juml_gpu_launch(pass, kernel, juml_gpu_blocks(pass, batches));
}

static void use_strips(gpu_job *job, int64_t columns, int64_t widest)
{
    job->strips = (int32_t)juml_divide_up(columns, widest);
    job->strip = (int32_t)juml_divide_up(columns, job->strips);
}

static juml_status launch_on_strips(gpu_pass *pass, gpu_kernel kernel)
{
    const gpu_job *job = &pass->job;
    const int64_t pieces = juml_divide_up(job->rows, (int64_t)THREADS / job->strip * GPU_DEEP) * job->strips;
    return juml_gpu_launch(pass, kernel, (int)juml_round_up(juml_gpu_blocks(pass, pieces), job->strips));
}

static void use_groups(gpu_pass *pass, juml_groups groups)
{
    pass->arrays[GPU_WORDS] = groups.words;
    pass->job.mask = groups.mask;
}

static void use_points(gpu_pass *pass, const juml_points *points)
{
    gpu_job *job = &pass->job;
    job->points = juml_gpu_constant(pass, points->values, points->count * job->columns, sizeof(double));
    job->count = (int32_t)points->count;
    job->scale = points->scale;
    job->form = points->metric;
    while (job->lanes < GPU_MAX_LANES && job->lanes * GPU_DEEP < job->count)
        job->lanes *= 2;
}

/* --- Extremes --- */

static juml_status launch_extremes(gpu_pass *pass)
{
    return launch_on_strips(pass, GPU_find_extremes);
}

static double value_of_key(int64_t key)
{
    const int64_t bits = key < 0 ? key & INT64_MAX : ~key;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void collect_extremes(const gpu_pass *pass, const int64_t *keys)
{
    juml_extremes *columns = pass->results;
    for (int64_t c = 0; c < pass->job.columns; c++, keys += 3)
        columns[c] = (juml_extremes){fmin(columns[c].least, -value_of_key(keys[0])),
                                     fmax(columns[c].greatest, value_of_key(keys[1])),
                                     fmin(columns[c].finest, -value_of_key(keys[2]))};
}

static juml_status extremes(juml_device *device, const juml_tile *tile, juml_extremes *columns)
{
    gpu_pass pass;
    juml_gpu_begin(&pass, device, tile);
    use_strips(&pass.job, tile->columns, WIDEST_STRIP);
    pass.total_count = 3 * tile->columns;
    pass.launch = launch_extremes;
    pass.collect = collect_extremes;
    pass.results = columns;
    return juml_gpu_run(&pass);
}

/* --- Sums --- */

/* Strips narrow until their sums fit in local memory. Sums that never do are many, so adding to them in
 * global memory seldom collides. */
static void use_sums(gpu_pass *pass, const juml_limbs *sums)
{
    gpu_job *job = &pass->job;
    job->groups = (int32_t)sums->groups;
    job->depth = sums->depth;
    job->stride = (int32_t)sums->stride;
    job->weighted = sums->weighted;
    job->terms = job->columns + (sums->weighted && !sums->squares) + 1;
    job->weight_scale = sums->weight_scale;
    job->unit = ldexp(1, sums->unit);
    job->rounder = ldexp(0x1.8p52, sums->unit + (sums->depth - 1) * JUML_LIMB_BITS);
    job->scales = juml_gpu_constant(pass, sums->scale, sums->stride, sizeof(double));
    pass->arrays[GPU_WEIGHTS] = sums->weighted ? pass->tile->weights : NULL;
    pass->total_count = GPU_LISTS + sums->groups * sums->depth * job->terms;

    const int64_t fitting = GPU_TABLE_CELLS / (sums->groups * sums->depth);
    const bool local = fitting >= juml_min(job->terms, NARROWEST_STRIP);
    use_strips(job, job->terms, local ? juml_min(fitting, WIDEST_STRIP) : WIDEST_STRIP);
    job->copies = local ? (int32_t)(juml_min(fitting, THREADS) / job->strip) : 0;
}

static void merge_sums(const gpu_job *job, const int64_t *totals, juml_limbs *sums)
{
    const int64_t *limbs = totals + GPU_LISTS;
    for (int64_t group = 0; group < job->groups; group++) {
        int64_t *words = juml_limbs_group(sums, group);
        juml_limbs_counts(sums)[group] += limbs[job->terms - 1];
        for (int limb = 0; limb < job->depth; limb++, limbs += job->terms, words += sums->stride)
            for (int64_t c = 0; c < job->terms - 1; c++)
                words[c] += limbs[c];
    }
}

static juml_status launch_adding(gpu_pass *pass)
{
    return launch_on_strips(pass, GPU_add_terms);
}

static void collect_sums(const gpu_pass *pass, const int64_t *totals)
{
    merge_sums(&pass->job, totals, pass->results);
}

static juml_status add_rows(juml_device *device, const juml_tile *tile, const juml_adding *job)
{
    gpu_pass pass;
    juml_gpu_begin(&pass, device, tile);
    use_groups(&pass, job->groups);
    use_sums(&pass, job->sums);
    if (job->sums->squares)
        pass.job.centres = juml_gpu_constant(&pass, job->scaled_centres,
                                             job->sums->groups * job->sums->stride, sizeof(double));
    pass.launch = launch_adding;
    pass.collect = collect_sums;
    pass.results = job->sums;
    return juml_gpu_run(&pass);
}

/* --- Measures and scores --- */

static juml_status launch_table(gpu_pass *pass)
{
    const gpu_job *job = &pass->job;
    const int64_t pieces = juml_divide_up(job->rows, THREADS / job->lanes) *
                           juml_divide_up(job->count, (int64_t)GPU_DEEP * job->lanes);
    return juml_gpu_launch(pass, GPU_tabulate, juml_gpu_blocks(pass, pieces));
}

static juml_status launch_own(gpu_pass *pass)
{
    return launch_on_batches(pass, GPU_measure_own, 1);
}

static juml_status measure(juml_device *device, const juml_tile *tile, const juml_measuring *job)
{
    gpu_pass pass;
    juml_gpu_begin(&pass, device, tile);
    use_points(&pass, &job->points);
    use_groups(&pass, job->groups);
    pass.out = job->out;
    pass.out_size = (job->groups.words ? 1 : job->points.count) * (int64_t)sizeof(double);
    pass.launch = job->groups.words ? launch_own : launch_table;
    return juml_gpu_run(&pass);
}

static juml_status launch_likeliest(gpu_pass *pass)
{
    return launch_on_batches(pass, GPU_find_likeliest, pass->job.lanes);
}

static juml_status gaussians(juml_device *device, const juml_tile *tile, const juml_scoring *job)
{
    gpu_pass pass;
    juml_gpu_begin(&pass, device, tile);
    use_points(&pass, &(juml_points){.count = job->count, .values = job->means, .scale = 1});
    pass.job.form = GPU_GAUSSIAN;
    pass.job.precisions =
        juml_gpu_constant(&pass, job->precisions, job->count * tile->columns, sizeof(double));
    pass.job.offsets = juml_gpu_constant(&pass, job->offsets, job->count, sizeof(double));
    pass.out = job->scores ? (void *)job->scores : job->likeliest;
    pass.out_size = job->scores ? job->count * (int64_t)sizeof(double) : (int64_t)sizeof(int32_t);
    pass.launch = job->scores ? launch_table : launch_likeliest;
    return juml_gpu_run(&pass);
}

/* --- The nearest point --- */

static void use_filter(gpu_pass *pass, const juml_filter *filter)
{
    gpu_job *job = &pass->job;
    const int64_t padded = juml_round_up(job->count, JUML_FILTER_GROUP);
    job->origin = juml_gpu_constant(pass, filter->origin, job->columns, sizeof(double));
    job->factors = juml_gpu_constant(pass, filter->factors, padded * job->columns, sizeof(float));
    job->norms = juml_gpu_constant(pass, filter->norms, padded, sizeof(float));
    job->error = filter->error;
}

static juml_status launch_search(gpu_pass *pass)
{
    const bool few = pass->job.count <= 2 * GPU_FEW_LANES * GPU_DEEP;
    JUML_TRY(launch_on_batches(pass, GPU_sift, 1));
    if (pass->job.factors >= 0)
        JUML_TRY(launch_on_batches(pass, few ? GPU_filter_few : GPU_filter_many, 1));
    JUML_TRY(launch_on_batches(pass, GPU_settle, pass->job.lanes));
    return pass->job.listed ? launch_adding(pass) : JUML_OK;
}

static void collect_search(const gpu_pass *pass, const int64_t *totals)
{
    juml_seeking *job = pass->results;
    job->moved += totals[GPU_MOVED];
    if (job->sums)
        merge_sums(&pass->job, totals, job->sums);
}

static juml_status nearest(juml_device *device, const juml_tile *tile, juml_seeking *job)
{
    gpu_pass pass;
    juml_gpu_begin(&pass, device, tile);
    use_points(&pass, &job->points);
    use_groups(&pass, job->groups);
    if (job->filter.factors)
        use_filter(&pass, &job->filter);
    pass.job.slack = juml_gpu_constant(&pass, job->slack, job->points.count, sizeof(float));
    pass.job.listed = job->sums != NULL;
    pass.total_count = GPU_LISTS;
    if (job->sums)
        use_sums(&pass, job->sums);
    pass.writes_words = true;
    pass.out_size = GPU_LISTS * sizeof(int32_t);
    pass.launch = launch_search;
    pass.collect = collect_search;
    pass.results = job;
    return juml_gpu_run(&pass);
}

/* --- Seeding --- */

static void begin_seeding(gpu_pass *pass, juml_device *device, const juml_tile *tile, const juml_seeding *job)
{
    juml_gpu_begin(pass, device, tile);
    use_points(pass, &job->points);
    pass->arrays[GPU_WEIGHTS] = tile->weights;
    pass->arrays[GPU_WORDS] = job->words;
    pass->writes_words = true;
    pass->job.winner = job->winner;
    pass->job.weight_scale = job->weight_scale;
    pass->job.quantum = job->quantum;
    pass->results = job->totals;
}

static juml_status launch_trying(gpu_pass *pass)
{
    return launch_on_batches(pass, GPU_try_candidates, 1);
}

static void collect_candidates(const gpu_pass *pass, const int64_t *masses)
{
    double *totals = pass->results;
    for (int candidate = 0; candidate < pass->job.count; candidate++)
        totals[candidate] += (double)masses[candidate];
}

static juml_status try_seeds(juml_device *device, const juml_tile *tile, const juml_seeding *job)
{
    gpu_pass pass;
    begin_seeding(&pass, device, tile, job);
    pass.total_count = JUML_SEED_CANDIDATES;
    pass.launch = launch_trying;
    pass.collect = collect_candidates;
    return juml_gpu_run(&pass);
}

static juml_status launch_taking(gpu_pass *pass)
{
    return launch_on_batches(pass, GPU_take_winner, 1);
}

/* A chunk may be only part of a block. */
static void collect_blocks(const gpu_pass *pass, const int64_t *masses)
{
    double *totals = (double *)pass->results + pass->first / JUML_SEED_BLOCK;
    const bool begun = pass->first % JUML_SEED_BLOCK != 0;
    for (int64_t block = 0; block < juml_divide_up(pass->job.rows, JUML_SEED_BLOCK); block++)
        totals[block] = (begun ? totals[block] : 0) + (double)masses[block];
}

static juml_status take_seed(juml_device *device, const juml_tile *tile, const juml_seeding *job)
{
    gpu_pass pass;
    begin_seeding(&pass, device, tile, job);
    pass.total_count = juml_divide_up(tile->rows, JUML_SEED_BLOCK);
    pass.launch = launch_taking;
    pass.collect = collect_blocks;
    return juml_gpu_run(&pass);
}

/* --- Trees --- */

static juml_status launch_voting(gpu_pass *pass)
{
    return launch_on_batches(pass, GPU_vote, 1);
}

static juml_status vote(juml_device *device, const juml_tile *tile, const juml_voting *job)
{
    gpu_pass pass;
    juml_gpu_begin(&pass, device, tile);
    pass.job.count = (int32_t)job->trees;
    pass.job.of.voting.outputs = job->outputs;
    pass.job.of.voting.roots = juml_gpu_constant(&pass, job->roots, job->trees, sizeof *job->roots);
    pass.job.of.voting.forks = juml_gpu_constant(&pass, job->forks, job->fork_count, sizeof *job->forks);
    pass.job.of.voting.leaves = juml_gpu_constant(&pass, job->leaves, job->fork_count, sizeof *job->leaves);
    pass.job.of.voting.values =
        juml_gpu_constant(&pass, job->values, job->leaf_count * job->outputs, sizeof *job->values);
    pass.out = job->out;
    pass.out_size = job->outputs * (int64_t)sizeof(double);
    pass.launch = launch_voting;
    return juml_gpu_run(&pass);
}

juml_status juml_gpu_open(juml_backend backend, const gpu_runtime *runtime, int index, const gpu_facts *facts,
                          int64_t budget, juml_device **device)
{
    static const juml_kernels kernels = {juml_gpu_close,
                                         juml_gpu_fetch,
                                         juml_gpu_release,
                                         extremes,
                                         add_rows,
                                         measure,
                                         nearest,
                                         try_seeds,
                                         take_seed,
                                         gaussians,
                                         juml_gpu_count_neighbours,
                                         juml_gpu_send,
                                         juml_gpu_multiply,
                                         juml_gpu_judge,
                                         juml_gpu_descend,
                                         juml_gpu_add_members,
                                         vote};
    juml_gpu *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    *self = (juml_gpu){.device = {.kernels = &kernels, .backend = backend, .threads = 1},
                       .runtime = runtime,
                       .facts = *facts,
                       .budget = budget,
                       .ceiling = INT64_MAX};
    (void)snprintf(self->device.name, sizeof self->device.name, "%s", facts->name);
    const juml_status status = runtime->open(index, &self->queue);
    if (status != JUML_OK) {
        juml_gpu_close(&self->device);
        return juml_fail(status, "cannot open the device %s: %s", facts->name, juml_last_error());
    }
    *device = &self->device;
    return JUML_OK;
}
