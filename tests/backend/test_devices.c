/* What surrounds the device kernels: streaming, failures, and the choice of a device. */
#include "../scope.h"
#include "compare.h"
#include "trees.h"

#include "backend/gpu/gpu.h"
#include "backend/gpu/modules.h"
#include "context/context.h"

enum { ROWS = 3000, COLUMNS = 5, MOST_BUFFERS = 64 };

/* Stands between the library and the real runtime, to watch it and to fail. */
static struct spy {
    const gpu_runtime *real;
    int64_t calls, fatal_call; /* which, and all after it, find the device lost; 0 for none */
    int64_t capacity, held, most_held, uploaded, downloads, refusals;
    void *buffers[MOST_BUFFERS];
    int64_t sizes[MOST_BUFFERS];
} spy;

static juml_status count_call(void)
{
    return ++spy.calls >= spy.fatal_call && spy.fatal_call > 0 ? juml_fail(JUML_ERROR_BACKEND, "unplugged")
                                                               : JUML_OK;
}

static int place_of(const void *buffer)
{
    int i = 0;
    while (spy.buffers[i] != buffer)
        assert_true(++i < MOST_BUFFERS);
    return i;
}

static juml_status spy_allocate(gpu_queue *queue, int64_t bytes, void **buffer)
{
    JUML_TRY(count_call());
    if (spy.held + bytes > spy.capacity) {
        spy.refusals++;
        return juml_fail(JUML_ERROR_MEMORY, "full");
    }
    JUML_TRY(spy.real->allocate(queue, bytes, buffer));
    const int i = place_of(NULL);
    spy.buffers[i] = *buffer;
    spy.held += spy.sizes[i] = bytes;
    spy.most_held = juml_max(spy.most_held, spy.held);
    return JUML_OK;
}

static void spy_release(gpu_queue *queue, void *buffer)
{
    const int i = place_of(buffer);
    spy.held -= spy.sizes[i];
    spy.buffers[i] = NULL;
    spy.real->release(queue, buffer);
}

static juml_status spy_upload(gpu_queue *queue, void *buffer, int64_t offset, const void *from, int64_t bytes)
{
    JUML_TRY(count_call());
    spy.uploaded += bytes;
    return spy.real->upload(queue, buffer, offset, from, bytes);
}

static juml_status spy_download(gpu_queue *queue, void *buffer, int64_t offset, void *to, int64_t bytes)
{
    JUML_TRY(count_call());
    spy.downloads++;
    return spy.real->download(queue, buffer, offset, to, bytes);
}

static juml_status spy_launch(gpu_queue *queue, gpu_kernel kernel, int blocks, const gpu_job *job,
                              void *const buffers[GPU_BUFFERS])
{
    JUML_TRY(count_call());
    return spy.real->launch(queue, kernel, blocks, job, buffers);
}

typedef struct rig {
    scope scope; /* on OpenCL */
    juml_gpu *gpu;
    gpu_runtime runtime;
    bool last; /* of the ranks */
} rig;

static void rig_set_up(juml_context *context, rig *self)
{
    juml_context *opencl = NULL;
    if (juml_context_create(JUML_BACKEND_OPENCL, MPI_COMM_WORLD, &opencl) != JUML_OK)
        skip();
    assert_non_null(opencl);
    scope_set_up(opencl, &self->scope);
    self->last = juml_context_rank(context) == juml_context_ranks(context) - 1;
    self->gpu = (juml_gpu *)opencl->device;
    spy = (struct spy){.real = self->gpu->runtime, .capacity = INT64_MAX};
    self->runtime = (gpu_runtime){NULL,        NULL,       spy.real->close, spy_allocate,
                                  spy_release, spy_upload, spy_download,    spy_launch};
    self->gpu->runtime = &self->runtime;
}

static void rig_tear_down(rig *self)
{
    scope_tear_down(&self->scope);
    juml_context_destroy(self->scope.context);
    assert_int_equal(spy.held, 0);
}

static juml_dataset *samples(scope *self)
{
    return typed(self, JUML_FLOAT32, blobs(self, 1, ROWS, COLUMNS), ROWS, COLUMNS);
}

static juml_estimator *kmeans(scope *self)
{
    return ESTIMATOR("kmeans", "n_clusters", "5", "max_iter", "4", "n_init", "1");
}

static uint64_t digest_on(juml_context *context)
{
    scope own = {0};
    scope_set_up(context, &own);
    const uint64_t digest = juml_estimator_digest(fitted(kmeans(&own), samples(&own), NULL));
    scope_tear_down(&own);
    return digest;
}

/* The ranks deal these out. At the least, a chunk is less than a block; at the most, only some values stream.
 */
JUML_TEST_F(rig, rows_stream_within_any_budget)
{
    const int64_t budgets[] = {5 << 10, 12 << 10, 24 << 10, 40 << 10, 64 << 10, 90 << 10};
    for (int i = juml_context_rank(context); i < JUML_LENGTH(budgets); i += juml_context_ranks(context)) {
        self->gpu->budget = budgets[i];
        juml_assert_ok(compare_kernels(&self->gpu->device, &streaming_recipe));
        assert_in_range(spy.most_held, 1, budgets[i]);
    }
}

JUML_TEST_F(rig, an_array_above_the_largest_buffer_streams)
{
    self->gpu->facts.largest_buffer = 20 << 10;
    if (self->last)
        juml_assert_ok(compare_kernels(&self->gpu->device, &streaming_recipe));
    for (int i = 0; i < MOST_BUFFERS; i++)
        assert_true(spy.sizes[i] <= 20 << 10);
}

JUML_TEST_F(rig, rows_stream_when_other_programs_hold_the_memory)
{
    spy.capacity = 40 << 10;
    assert_int_equal(digest_on(self->scope.context), digest_on(context));
}

JUML_TEST_F(rig, mirrors_that_shrink_and_return_give_the_same_results)
{
    for (int i = juml_context_rank(context); i < 6; i += juml_context_ranks(context)) {
        spy.capacity = (24 + 11 * i) << 10;
        juml_assert_ok(compare_kernels(&self->gpu->device, &streaming_recipe));
    }
}

static void drop_workspace(juml_gpu *gpu)
{
    gpu->runtime->release(gpu->queue, gpu->work);
    gpu->work = NULL;
    gpu->used = gpu->work_bytes = 0;
}

/* The values and words take 384 KiB. They do not fit; fit with nothing to spare; or fit beside small chunks.
 */
JUML_TEST_F(rig, a_partly_held_device_keeps_the_rows_that_fit)
{
    enum { MANY = 1 << 15, VALUES = MANY * sizeof(float[2]), WHOLE = VALUES + MANY * sizeof(uint32_t) };
    const int64_t capacities[] = {WHOLE - (64 << 10), WHOLE, WHOLE + (32 << 10)};
    juml_device *device = &self->gpu->device;
    for (int i = 0; i < JUML_LENGTH(capacities); i++) {
        problem input;
        juml_array words = {0};
        juml_assert_ok(problem_create(&(recipe){BLOBS, JUML_FLOAT32, MANY, 2, 4, 0}, &input));
        juml_assert_ok(problem_array(&input, sizeof(uint32_t), &words));
        juml_seeking search = {.points = input.points, .groups = {&words, 3}};
        spy.capacity = capacities[i];
        for (int pass = 0; pass < 4; pass++) {
            spy.uploaded = spy.refusals = 0;
            juml_assert_ok(device->kernels->nearest(device, &input.tile, &search));
        }
        assert_int_equal(spy.refusals, 0);
        assert_in_range(spy.uploaded, 1, spy.capacity > WHOLE ? VALUES / 8 : VALUES - 1);
        device->kernels->release(device, &words);
        free(words.host);
        problem_destroy(&input, device);
        drop_workspace(self->gpu);
    }
}

/* The second call needs a workspace that leaves no room for the words that the first wrote. */
JUML_TEST_F(rig, an_evicted_mirror_keeps_what_kernels_wrote)
{
    enum { MANY = 4096 };
    juml_device *device = &self->gpu->device;
    uint8_t values[MANY];
    uint32_t words[MANY] = {0};
    for (int row = 0; row < MANY; row++)
        values[row] = (uint8_t)(row % 2);
    juml_array arrays[] = {{.host = values, .bytes = sizeof values}, {.host = words, .bytes = sizeof words}};
    const juml_tile tile = {.values = arrays, .type = JUML_UINT8, .rows = MANY, .columns = 1};
    double *points = scratch(&self->scope, MANY, sizeof *points), out[MANY];
    points[1] = 1;
    self->gpu->budget = 48 << 10;
    juml_seeking search = {.points = {2, points, 1, JUML_EUCLIDEAN}, .groups = {&arrays[1], 1}};
    juml_assert_ok(device->kernels->nearest(device, &tile, &search));
    assert_int_equal(words[1], 0);

    search.points.count = MANY;
    juml_assert_ok(
        device->kernels->measure(device, &tile, &(juml_measuring){search.points, search.groups, out}));
    for (int row = 0; row < MANY; row++)
        assert_true(words[row] % 2 == values[row] && out[row] == 0);
}

JUML_TEST_F(rig, iterations_move_only_centres_and_sums)
{
    problem input;
    juml_array words = {0};
    juml_limbs sums = {0};
    juml_assert_ok(problem_create(&(recipe){BLOBS, JUML_FLOAT32, 4000, 3, 4, MASKED}, &input));
    juml_assert_ok(problem_array(&input, sizeof(uint32_t), &words));
    juml_assert_ok(problem_sums(&input, false, &sums));
    juml_device *device = &self->gpu->device;
    juml_seeking search = {.points = input.points, .groups = {&words, 3}, .sums = &sums};
    juml_assert_ok(device->kernels->nearest(device, &input.tile, &search));

    /* With no slack the margins hold, so even rows whose centre has gone are not looked at. */
    memset(input.scaled_centres, 0, sizeof(double[4][3]));
    search.slack = (float[4]){0};
    search.moved = spy.uploaded = spy.downloads = 0;
    juml_assert_ok(device->kernels->nearest(device, &input.tile, &search));
    assert_true(spy.uploaded < 2000 && spy.downloads == 1 && search.moved == 0);

    device->kernels->release(device, &words);
    free(words.host);
    juml_limbs_destroy(&sums);
    problem_destroy(&input, device);
}

/* Only the queries near a subtree's border go up a second time. */
JUML_TEST_F(rig, a_tree_that_streams_goes_up_little_more_than_once)
{
    enum { MANY = 1 << 15, VALUES_AND_NEEDS = MANY * sizeof(double[3]) };
    problem input;
    juml_tree tree;
    juml_assert_ok(problem_create(&(recipe){BLOBS, JUML_FLOAT64, MANY, 2, 4, 0}, &input));
    juml_assert_ok(tree_create(&input, 0, 1, &tree));
    int64_t *needs[2] = {scratch(&self->scope, MANY, sizeof(int64_t)),
                         scratch(&self->scope, MANY, sizeof(int64_t))};
    juml_device *devices[2] = {&self->gpu->device, context->device};
    self->gpu->budget = VALUES_AND_NEEDS / 2;
    for (int side = 0; side < 2; side++) {
        for (int point = 0; point < MANY; point++)
            needs[side][point] = 5;
        juml_counting job = {&tree, &tree, juml_reach_of(0.3), needs[side], 0};
        juml_assert_ok(devices[side]->kernels->count_neighbours(devices[side], &job));
    }
    assert_memory_equal(needs[0], needs[1], MANY * sizeof(int64_t));
    assert_in_range(spy.most_held, 1, self->gpu->budget);
    assert_in_range(spy.uploaded, VALUES_AND_NEEDS, 2 * VALUES_AND_NEEDS);

    spy.fatal_call = spy.calls + 20;
    juml_counting job = {&tree, &tree, juml_reach_of(0.3), needs[0], 0};
    juml_assert_fails(devices[0]->kernels->count_neighbours(devices[0], &job), JUML_ERROR_BACKEND,
                      "was lost");
    tree_destroy(&tree);
    problem_destroy(&input, devices[0]);
}

JUML_TEST_F(rig, a_lost_device_is_an_error_on_all_ranks)
{
    juml_dataset *data = samples(&self->scope);
    juml_estimator *model = fitted(kmeans(&self->scope), data, NULL);
    const uint64_t digest = juml_estimator_digest(model);
    for (int64_t call = 1; call < 60; call += 1 + call / 3) {
        spy.fatal_call = self->last ? spy.calls + call : 0;
        self->gpu->lost = false;
        juml_assert_fails(juml_fit(model, data, NULL), JUML_ERROR_BACKEND, "was lost: unplugged");
    }
    spy.fatal_call = 0;
    juml_assert_fails(juml_fit(model, data, NULL), JUML_ERROR_BACKEND, "failed earlier");
    assert_int_equal(juml_estimator_digest(model), digest);
}

JUML_TEST_F(rig, exhausted_memory_is_an_error_on_all_ranks_that_can_pass)
{
    juml_dataset *data = samples(&self->scope);
    juml_estimator *model = kmeans(&self->scope);
    const int64_t budget = self->gpu->budget;
    spy.capacity = self->last ? 100 : INT64_MAX;
    juml_assert_fails(juml_fit(model, data, NULL), JUML_ERROR_MEMORY, "end other programs");
    spy.capacity = INT64_MAX;
    self->gpu->budget = self->last ? 100 : budget;
    juml_assert_fails(juml_fit(model, data, NULL), JUML_ERROR_MEMORY, "this rank may have 100");
    char start[64];
    (void)snprintf(start, sizeof start, "on rank %d, this step needs at least",
                   juml_context_ranks(context) - 1);
    juml_assert_fails(juml_fit(model, data, NULL), JUML_ERROR_MEMORY, start);
    self->gpu->budget = budget;
    assert_int_equal(juml_estimator_digest(fitted(model, data, NULL)), digest_on(context));
}

JUML_TEST_F(rig, ranks_on_different_back_ends_give_the_same_model)
{
    juml_context *mixed = NULL;
    const juml_backend backend = juml_context_rank(context) % 2 ? JUML_BACKEND_CPU : JUML_BACKEND_OPENCL;
    juml_assert_ok(juml_context_create(backend, MPI_COMM_WORLD, &mixed));
    assert_int_equal(juml_context_backend(mixed), backend);
    assert_string_equal(juml_context_device(mixed),
                        juml_context_device(backend ? self->scope.context : context));
    assert_int_equal(mixed->host.device_ranks, (juml_context_ranks(context) + 1) / 2);
    assert_true(!backend || mixed->host.device_rank == juml_context_rank(context) / 2);
    assert_int_equal(digest_on(mixed), digest_on(context));
    juml_context_destroy(mixed);
}

static juml_status open_nothing(int device, gpu_queue **queue)
{
    (void)device, (void)queue;
    return JUML_OK;
}

static void assert_takes(const gpu_module *module, int turn, int turns, const char *name, int64_t budget)
{
    juml_device *device = NULL;
    juml_assert_ok(juml_gpu_open_best(module, turn, turns, &device));
    assert_string_equal(device ? device->name : "none", name);
    if (!device)
        return;
    assert_int_equal(((juml_gpu *)device)->budget, budget);
    device->kernels->close(device);
}

JUML_TEST(ranks_take_the_best_devices_in_turn_and_divide_their_memory)
{
    gpu_module module = {.runtime = &(gpu_runtime){.open = open_nothing},
                         .count = 5,
                         .devices = {{"processor", "", GPU_PROCESSOR, 1, 800, 800},
                                     {"old", "no float64", GPU_DISCRETE, 1, 800, 800},
                                     {"first", "", GPU_DISCRETE, 1, 800, 800},
                                     {"built in", "", GPU_INTEGRATED, 1, 800, 800},
                                     {"second", "", GPU_DISCRETE, 1, 800, 800}}};
    if (getenv("JUML_DEVICE") || getenv("JUML_DEVICE_MEMORY"))
        skip();
    assert_takes(&module, 0, 3, "first", 350);
    assert_takes(&module, 1, 3, "second", 700);
    assert_takes(&module, 2, 3, "first", 350);
    assert_int_equal(setenv("JUML_DEVICE_MEMORY", "1k", 1), 0);
    assert_takes(&module, 2, 3, "first", 700);
    assert_int_equal(setenv("JUML_DEVICE_MEMORY", "0.5KiB", 1), 0);
    assert_int_equal(setenv("JUML_DEVICE", "", 1), 0);
    assert_takes(&module, 2, 3, "first", 512);
    assert_int_equal(unsetenv("JUML_DEVICE"), 0);
    assert_int_equal(unsetenv("JUML_DEVICE_MEMORY"), 0);
    module.count = 2;
    assert_takes(&module, 1, 2, "processor", 350);
    assert_true(juml_gpu_offers(&module, GPU_PROCESSOR) && !juml_gpu_offers(&module, GPU_INTEGRATED));
    module.count = 0;
    assert_takes(&module, 0, 1, "none", 0);
}

JUML_TEST(the_ranks_of_one_back_end_have_consecutive_turns)
{
    const int rank = juml_context_rank(context), ranks = juml_context_ranks(context);
    juml_host_share share;
    juml_assert_ok(
        juml_host_divide(&context->comm, rank % 2 ? JUML_BACKEND_CUDA : JUML_BACKEND_OPENCL, &share));
    assert_int_equal(share.device_rank, rank / 2 + (rank % 2 ? (ranks + 1) / 2 : 0));
    assert_int_equal(share.device_ranks, ranks);
}
