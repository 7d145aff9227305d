/* Times each call of the kernel table, as the library makes it and with its transfers, beside the least time
 * that the device's measured ceilings allow and beside the same step in PyTorch. */
#include "choose.h"

#include "backend/filter.h"
#include "backend/trees.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/order.h"
#include "base/text.h"

#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { REPEATS = 7, TABLE_ROWS = 1 << 16, MOST_POINTS = 1 << 16, NEIGHBOURS = 16 };

typedef struct bench {
    juml_device *device;
    problem input;
    juml_array words;
    juml_limbs sums;
    juml_filter filter;
    float *slack;
    double *out, *ones;
    problem cloud; /* as many rows, in three columns */
    juml_tree tree;
    int64_t *needs;
    gpu_job probe;
    void *probed;
    int probe_blocks;
    double ceilings[3]; /* bytes, and float32 and float64 operations, a second */
    char torch[4096];   /* lines of a step's name and seconds */
} bench;

typedef juml_status step_function(bench *self);

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The median, after one run to warm up. */
static juml_status time_step(bench *self, step_function *step, double *seconds)
{
    double times[REPEATS];
    JUML_TRY(step(self));
    for (int i = 0; i < REPEATS; i++) {
        const double start = now();
        JUML_TRY(step(self));
        times[i] = now() - start;
    }
    qsort(times, REPEATS, sizeof *times, juml_compare_doubles);
    *seconds = times[REPEATS / 2];
    return JUML_OK;
}

/* --- The ceilings --- */

static juml_status probe(bench *self)
{
    const juml_gpu *gpu = (juml_gpu *)self->device;
    void *const buffers[GPU_BUFFERS] = {self->probed, self->probed, self->probed, self->probed, self->probed};
    int64_t word = 0;
    JUML_TRY(gpu->runtime->launch(gpu->queue, GPU_probe, self->probe_blocks, &self->probe, buffers));
    return gpu->runtime->download(gpu->queue, self->probed, 0, &word, sizeof word);
}

static juml_status measure_ceilings(bench *self, int64_t bytes)
{
    const juml_gpu *gpu = (juml_gpu *)self->device;
    const juml_array *filling = &self->input.values;
    for (int64_t done = 0; done < bytes; done += filling->bytes)
        JUML_TRY(gpu->runtime->upload(gpu->queue, self->probed, done, filling->host,
                                      juml_min(filling->bytes, bytes - done)));
    const int rounds = gpu->facts.kind == GPU_PROCESSOR ? 1 << 5 : 1 << 11;
    for (int form = GPU_PROBE_READING; form <= GPU_PROBE_FLOAT64; form++) {
        const bool reading = form == GPU_PROBE_READING;
        self->probe = (gpu_job){.form = form, .count = rounds, .scale = 0.3};
        self->probe_blocks =
            reading ? (int)(bytes / sizeof(int64_t[THREADS][GPU_DEEP])) : 16 * gpu->facts.units;
        double seconds = 0;
        JUML_TRY(time_step(self, probe, &seconds));
        const double per_thread = reading ? sizeof(int64_t[GPU_DEEP]) : 2.0 * GPU_PROBE_FMAS * rounds;
        self->ceilings[form] = per_thread * THREADS * self->probe_blocks / seconds;
    }
    printf("%s reads %.0f GB/s and does %.1f GFLOP/s in float32, %.1f in float64\n", self->device->name,
           self->ceilings[0] / 1e9, self->ceilings[1] / 1e9, self->ceilings[2] / 1e9);
    return JUML_OK;
}

/* The buffer is far larger than any cache. */
static juml_status find_ceilings(bench *self)
{
    const juml_gpu *gpu = (juml_gpu *)self->device;
    const int64_t most = gpu->facts.kind == GPU_PROCESSOR ? 1 << 28 : 1 << 30;
    const int64_t bytes = juml_min(juml_min(gpu->facts.memory / 2, gpu->facts.largest_buffer), most);
    JUML_TRY(gpu->runtime->allocate(gpu->queue, bytes, &self->probed));
    const juml_status status = measure_ceilings(self, bytes);
    gpu->runtime->release(gpu->queue, self->probed);
    return status;
}

/* --- The steps --- */

static juml_groups groups_of(bench *self)
{
    return (juml_groups){&self->words, problem_mask(&self->input)};
}

static juml_status extremes(bench *self)
{
    return self->device->kernels->extremes(self->device, &self->input.tile, (juml_extremes *)self->out);
}

static juml_status take_seed(bench *self)
{
    juml_seeding job = problem_seeding(&self->input, &self->words);
    job.points.count = 1;
    job.winner = UINT32_MAX;
    job.totals = self->out;
    return self->device->kernels->take_seed(self->device, &self->input.tile, &job);
}

static juml_status try_seeds(bench *self)
{
    juml_seeding job = problem_seeding(&self->input, &self->words);
    job.totals = self->out;
    return self->device->kernels->try_seeds(self->device, &self->input.tile, &job);
}

static juml_status search(bench *self, const float *slack)
{
    juml_seeking job = {self->input.points, self->filter, groups_of(self), slack, &self->sums, 0};
    JUML_TRY(self->device->kernels->nearest(self->device, &self->input.tile, &job));
    juml_limbs_carry(&self->sums);
    return JUML_OK;
}

static juml_status search_with_slack(bench *self, float slack)
{
    for (int64_t point = 0; point < self->input.points.count; point++)
        self->slack[point] = slack;
    return search(self, self->slack);
}

static juml_status first_iteration(bench *self)
{
    return search(self, NULL);
}

static juml_status full_iteration(bench *self)
{
    return search_with_slack(self, INFINITY);
}

static juml_status settled_iteration(bench *self)
{
    return search_with_slack(self, 0);
}

static juml_status add_rows(bench *self)
{
    const juml_adding job = {.groups = groups_of(self), .sums = &self->sums};
    JUML_TRY(self->device->kernels->add_rows(self->device, &self->input.tile, &job));
    juml_limbs_carry(&self->sums);
    return JUML_OK;
}

static juml_status own_distance(bench *self)
{
    const juml_measuring job = {self->input.points, groups_of(self), self->out};
    return self->device->kernels->measure(self->device, &self->input.tile, &job);
}

static juml_status all_distances(bench *self)
{
    juml_tile tile = self->input.tile;
    tile.rows = juml_min(tile.rows, TABLE_ROWS);
    return self->device->kernels->measure(self->device, &tile,
                                          &(juml_measuring){.points = self->input.points, .out = self->out});
}

static juml_status likeliest(bench *self)
{
    const juml_scoring job = {self->input.points.count, self->input.centres, self->ones, self->ones, NULL,
                              (int32_t *)self->out};
    return self->device->kernels->gaussians(self->device, &self->input.tile, &job);
}

/* The cloud is one cube, and a point has about as many neighbours as it needs. */
static juml_status count_neighbours(bench *self)
{
    const juml_tree *tree = &self->tree;
    const double side = tree->boxes[3] - tree->boxes[0];
    const double radius = side * cbrt(NEIGHBOURS * 3 / (4 * M_PI * (double)tree->points));
    for (int64_t point = 0; point < tree->points; point++)
        self->needs[point] = NEIGHBOURS;
    return self->device->kernels->count_neighbours(
        self->device, &(juml_counting){tree, tree, juml_reach_of(radius), self->needs, 0});
}

typedef struct step {
    const char *name;
    step_function *function;
    double needs[3]; /* the least bytes, and float32 and float64 operations */
} step;

static juml_status report(bench *self, const step *each)
{
    double seconds = 0, least = 0;
    JUML_TRY(time_step(self, each->function, &seconds));
    for (int i = 0; i < 3; i++)
        least = fmax(least, each->needs[i] / self->ceilings[i]);
    printf("%-18s %10.3f %10.3f %7.0f%%", each->name, 1e3 * seconds, 1e3 * least, 100 * least / seconds);
    const char *line = strstr(self->torch, each->name);
    const double torch = line ? juml_read_real(line + strlen(each->name), NULL) : 0;
    if (torch > 0)
        printf(" %10.3f %8.2f", 1e3 * torch, torch / seconds);
    printf("\n");
    return JUML_OK;
}

/* Each step leaves the words as the next needs them. */
static juml_status report_steps(bench *self)
{
    const recipe *plan = &self->input.recipe;
    const double n = (double)plan->rows, d = (double)plan->columns, k = (double)plan->points;
    const double data = 4 * n * d, table = fmin(n, TABLE_ROWS);
    const step steps[] = {
        {"extremes", extremes, {data, 0, 0}},
        {"take_seed", take_seed, {data + 8 * n, 0, 3 * n * d}},
        {"try_seeds", try_seeds, {data + 8 * n, 0, 3 * n * d * fmin(k, JUML_SEED_CANDIDATES)}},
        {"first_iteration", first_iteration, {data + 4 * n, 2 * n * d * k, 0}},
        {"full_iteration", full_iteration, {data + 8 * n, 2 * n * d * k, 0}},
        {"settled_iteration", settled_iteration, {8 * n, 0, 0}},
        {"add_rows", add_rows, {data + 4 * n, 0, 0}},
        {"own_distance", own_distance, {data + 12 * n, 0, 3 * n * d}},
        {"all_distances", all_distances, {table * (4 * d + 8 * k), 0, 3 * table * d * k}},
        {"likeliest", likeliest, {data + 4 * n, 0, 4 * n * d * k}},
        {"count_neighbours", count_neighbours, {(24 + 16) * n, 0, 9 * n * NEIGHBOURS}},
    };
    printf("%.0f rows x %.0f float32 columns, %.0f points\n\n", n, d, k);
    printf("%-18s %10s %10s %8s %10s %8s\n", "step", "ms", "roofline", "reached", "PyTorch", "speed-up");
    for (int i = 0; i < JUML_LENGTH(steps); i++)
        JUML_TRY(report(self, &steps[i]));
    puts("\nown_distance, all_distances and likeliest include the download of their large outputs");
    puts("count_neighbours is in three columns, and includes the upload of its tree");
    if (*self->torch)
        puts("of the iterations, only the first does the same work as PyTorch's");
    else
        puts("PyTorch did not run; PYTHON names the interpreter that has it");
    return JUML_OK;
}

/* --- The run --- */

/* The script lies beside this program. */
static void run_torch(bench *self, const char *program, const recipe *plan)
{
    const char *slash = strrchr(program, '/'), *python = getenv("PYTHON");
    char script[4096], shape[64];
    (void)snprintf(script, sizeof script, "%.*storch_steps.py", slash ? (int)(slash - program + 1) : 0,
                   program);
    (void)snprintf(shape, sizeof shape, "%ld,%ld,%ld,%d", (long)plan->rows, (long)plan->columns,
                   (long)plan->points, TABLE_ROWS);
    const bool on_gpu = ((juml_gpu *)self->device)->facts.kind != GPU_PROCESSOR;
    const char *words[] = {python ? python : "python3", script, on_gpu ? "cuda" : "cpu", shape, NULL};
    FILE *output = tmpfile();
    posix_spawn_file_actions_t actions;
    if (!output)
        return;
    pid_t child = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    if (posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    rewind(output);
    self->torch[fread(self->torch, 1, sizeof self->torch - 1, output)] = '\0';
    (void)fclose(output);
}

static juml_status set_up(bench *self, const recipe *plan)
{
    JUML_TRY(problem_create(plan, &self->input));
    JUML_TRY(problem_array(&self->input, sizeof(uint32_t), &self->words));
    memset(self->words.host, 1, (size_t)self->words.bytes); /* the first seed takes every row */
    JUML_TRY(problem_sums(&self->input, false, &self->sums));
    JUML_TRY(juml_filter_create(&self->input.points, plan->columns, &self->filter));
    JUML_TRY(JUML_NEW(self->slack, plan->points));
    JUML_TRY(JUML_NEW(self->out, plan->rows + 3 * plan->columns + TABLE_ROWS * plan->points));
    JUML_TRY(JUML_NEW(self->ones, plan->points * plan->columns));
    for (int64_t i = 0; i < plan->points * plan->columns; i++)
        self->ones[i] = 1;
    JUML_TRY(problem_create(&(recipe){BLOBS, JUML_FLOAT64, plan->rows, 3, 1, 0}, &self->cloud));
    JUML_TRY(tree_create(&self->cloud, 0, 1, &self->tree));
    return JUML_NEW(self->needs, plan->rows);
}

static juml_status run(bench *self, int count, char **words)
{
    recipe plan = {BLOBS, JUML_FLOAT32, 1 << 22, 32, 64, 0};
    int64_t *const sizes[] = {&plan.rows, &plan.columns, &plan.points};
    const int64_t most[] = {JUML_TILE_ROWS, JUML_TILE_ROWS, MOST_POINTS};
    bool valid = count == 2 || count == 5;
    for (int i = 0; valid && i < count - 2; i++)
        valid = juml_parse_integer(words[i + 2], sizes[i]) && *sizes[i] >= 1 && *sizes[i] <= most[i];
    if (!valid)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "usage: juml-gpu-benchmark opencl|cuda [ROWS COLUMNS POINTS], with up to %d rows",
                         JUML_TILE_ROWS);
    JUML_TRY(open_named(words[1], &self->device));
    run_torch(self, words[0], &plan);
    JUML_TRY(set_up(self, &plan));
    JUML_TRY(find_ceilings(self));
    return report_steps(self);
}

int main(int count, char **words)
{
    static bench self; /* it lasts as long as the process */
    return conclude(run(&self, count, words));
}
