/* Folds, and searches with and without teams. */
#include "../scope.h"

#include "context/context.h"

enum { ROWS = 120, COLUMNS = 3 };

static juml_dataset *cycle(scope *self, int64_t period, int64_t run)
{
    double values[ROWS];
    for (int64_t i = 0; i < ROWS; i++)
        values[i] = (double)(i / run % period);
    return typed(self, JUML_INT32, values, ROWS, 1);
}

static juml_dataset *folds_of(scope *self, juml_dataset *samples, juml_dataset *labels, juml_fold_plan plan)
{
    plan.size = sizeof plan;
    juml_assert_ok(juml_make_folds(samples, labels, &plan, place(self)));
    return latest(self);
}

JUML_TEST_F(scope, stratified_folds_share_each_class_evenly)
{
    juml_dataset *classes = cycle(self, 3, 50); /* 50, 50 and 20 rows */
    const double *folds = values_of(
        self, folds_of(self, classes, classes, (juml_fold_plan){.split = JUML_SPLIT_STRATIFIED, .folds = 4}));
    int counts[4][4] = {{0}}, changes = 0;
    for (int i = 0; i < ROWS; i++) {
        counts[(int)folds[i]][i / 50]++;
        counts[(int)folds[i]][3]++;
        changes += i >= 4 && folds[i] != folds[i - 4];
    }
    for (int fold = 0; fold < 4; fold++) {
        assert_in_range(counts[fold][0], 12, 13);
        assert_int_equal(counts[fold][2], 5);
        assert_int_equal(counts[fold][3], 30);
    }
    assert_true(changes > ROWS / 2);
}

JUML_TEST_F(scope, groups_and_blocks_stay_whole)
{
    juml_dataset *groups = cycle(self, 6, 1), *places = cycle(self, ROWS, 1);
    const double *by_group = values_of(
        self, folds_of(self, places, NULL,
                       (juml_fold_plan){.split = JUML_SPLIT_GROUPED, .folds = 3, .groups = groups}));
    const double *by_block = values_of(
        self, folds_of(self, places, NULL,
                       (juml_fold_plan){
                           .split = JUML_SPLIT_BLOCKS, .folds = 3, .groups = places, .block_size = 10}));
    int counts[2][3] = {{0}};
    for (int i = 0; i < ROWS; i++) {
        assert_true(by_group[i] == by_group[i % 6] && by_block[i] == by_block[i - i % 10]);
        counts[0][(int)by_group[i]]++;
        counts[1][(int)by_block[i]]++;
    }
    for (int i = 0; i < 6; i++)
        assert_int_equal(counts[i / 3][i % 3], ROWS / 3);
    const juml_fold_plan too_many = {sizeof too_many, JUML_SPLIT_GROUPED, 7, 0, groups, 0};
    juml_assert_fails(juml_make_folds(places, NULL, &too_many, place(self)), JUML_ERROR_DATA,
                      "6 groups, too few");
}

/* Doubles k for as long as that helps. */
static juml_status climb(juml_search *search, void *user)
{
    int64_t count = 0;
    while (juml_search_candidate(search, count))
        count++;
    ++*(int *)user;
    const char *value = juml_spell_value(&(int64_t){2 << count}, JUML_INT64, 0).text;
    return count == 0 || juml_search_best(search) == count - 1 ? juml_search_propose(search, &value)
                                                               : JUML_OK;
}

JUML_TEST_F(scope, an_optimiser_sees_the_scores_so_far)
{
    juml_estimator *kmeans = ESTIMATOR("kmeans", "max_iter", "2");
    juml_search *search = NULL;
    int calls = 0;
    juml_assert_ok(juml_search_create(kmeans, "inertia", &search));
    juml_assert_ok(juml_search_vary(search, "n_clusters", "1..1000"));
    juml_assert_ok(juml_search_run(search, climb, &calls,
                                   typed(self, JUML_FLOAT64, blobs(self, 1, 12, 2), 12, 2), NULL, NULL));
    assert_int_equal(calls, 5);
    assert_non_null(strstr(juml_search_candidate(search, 3)->failure, "cannot make 16 clusters"));
    assert_string_equal(juml_estimator_get(kmeans, "n_clusters"), "8");
    assert_int_equal(juml_estimator_state(kmeans, "cluster_centers")->shape[0], 8);
    juml_search_destroy(search);
}

typedef struct outcome {
    juml_status status;
    int teams;
    double scores[4];
    uint64_t digest;
} outcome;

static outcome search_once(juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                           juml_dataset *folds)
{
    juml_search *search = NULL;
    outcome result = {.status = juml_search_create(estimator, "kappa", &search)};
    if (result.status == JUML_OK)
        result.status = juml_search_vary(search, "scale", "none,minmax");
    if (result.status == JUML_OK)
        result.status = juml_search_run(search, juml_grid_optimiser, NULL, samples, labels, folds);
    for (int i = 0; i < 4 && result.status == JUML_OK; i++)
        result.scores[i] = juml_search_candidate(search, i / 2)->scores[i % 2];
    result.teams = search ? juml_search_teams(search) : 0;
    result.digest = juml_estimator_digest(estimator);
    juml_search_destroy(search);
    return result;
}

JUML_TEST_ALL_F(scope, the_table_is_the_same_with_teams_and_without)
{
    juml_dataset *labels = cycle(self, 3, 1),
                 *all = typed(self, JUML_FLOAT32, blobs(self, 1, ROWS, COLUMNS), ROWS, COLUMNS),
                 *weights = cycle(self, 5, 7);
    juml_assert_ok(juml_dataset_where(all, weights, "!=3", place(self)));
    juml_dataset *chosen = latest(self);
    juml_assert_ok(juml_dataset_weigh(chosen, weights, place(self)));
    juml_dataset *samples = latest(self),
                 *folds = folds_of(self, samples, labels, (juml_fold_plan){.folds = 2});
    juml_estimator *mlp = ESTIMATOR("mlp", "hidden_layer_sizes", "5", "max_iter", "2", "batch_size", "30",
                                    "learning_rate_init", "0.05");
    const outcome together = search_once(mlp, samples, labels, folds);
    juml_assert_ok(juml_context_set_memory(context, 4000));
    const outcome in_turn = search_once(mlp, samples, labels, folds);
    juml_assert_ok(together.status);
    juml_assert_ok(in_turn.status);
    assert_int_equal(together.teams, juml_min(juml_context_ranks(context), 4));
    assert_int_equal(in_turn.teams, 1);
    assert_memory_equal(together.scores, in_turn.scores, sizeof in_turn.scores);
    assert_int_equal(together.digest, in_turn.digest);
    assert_true(together.scores[0] != together.scores[2]);
}

/* A fault inside a team's fit is mended by doing it again on all ranks. */
JUML_TEST_F(scope, no_failed_allocation_hangs_a_search)
{
    if (juml_context_ranks(context) > 3)
        return;
    juml_dataset *labels = cycle(self, 3, 1),
                 *samples = typed(self, JUML_FLOAT32, blobs(self, 1, ROWS, COLUMNS), ROWS, COLUMNS);
    juml_dataset *folds = folds_of(self, samples, labels, (juml_fold_plan){.folds = 2});
    juml_estimator *gnb = ESTIMATOR("gnb");
    int failures = 0, struck = 1;
    for (int64_t n = 1; struck; n += 1 + n / 40) {
        const int last = juml_context_ranks(context) - 1;
        juml_inject_fault(JUML_FAULT_ALLOCATION, juml_context_rank(context) == last ? n : 0);
        const juml_status status = search_once(gnb, samples, labels, folds).status;
        struck = juml_inject_fault(JUML_FAULT_ALLOCATION, 0) == 0;
        MPI_Bcast(&struck, 1, MPI_INT, last, MPI_COMM_WORLD);
        assert_true(status == JUML_OK || (struck && status == JUML_ERROR_MEMORY));
        failures += status != JUML_OK;
    }
    assert_true(failures > 10);
}

/* --- Drawing tasks from the counter --- */

enum { ROUNDS = 6 };

typedef struct watch {
    int rank;
    int64_t done, total; /* as last told */
    int64_t stops_at;
    juml_rma *rma; /* with which rank 0 is held up until the others are far ahead */
    int64_t *is_released;
} watch;

static bool hear(void *user, const char *task, int64_t done, int64_t total)
{
    watch *self = user;
    if (strcmp(task, "search") != 0)
        return true;
    assert_in_range(done, self->done, total);
    self->done = done;
    self->total = total;
    int64_t is_released = 1;
    if (self->rma && self->rank == 0)
        juml_assert_ok(juml_rma_wait_while(self->rma, self->is_released, 0, 30, &is_released));
    else if (self->rma && done >= ROUNDS / 2)
        juml_assert_ok(juml_rma_atomic(self->rma, JUML_ATOMIC_SWAP, self->is_released, 1, 0, NULL));
    assert_true(is_released);
    return done < self->stops_at;
}

/* Gives the sum of the scores, each times its place. There are ROUNDS tasks for each rank. */
static juml_status search_watched(scope *self, const char *checkpoint, watch *watcher, double *sum)
{
    juml_dataset *labels = cycle(self, 3, 1),
                 *samples = typed(self, JUML_FLOAT32, blobs(self, 1, ROWS, COLUMNS), ROWS, COLUMNS),
                 *folds = folds_of(self, samples, labels, (juml_fold_plan){.folds = ROUNDS});
    juml_estimator *tree = ESTIMATOR("tree");
    int64_t steps = 0;
    bool is_done = false;
    if (checkpoint)
        juml_assert_ok(juml_estimator_set_checkpoint(tree, checkpoint, 1000, &steps, &is_done));
    char depths[32];
    (void)snprintf(depths, sizeof depths, "1..%d", juml_context_ranks(self->context));
    juml_search *search = NULL;
    juml_assert_ok(juml_search_create(tree, "accuracy", &search));
    juml_assert_ok(juml_search_vary(search, "max_depth", depths));
    juml_context_on_progress(self->context, watcher ? hear : NULL, watcher);
    const juml_status status = juml_search_run(search, juml_grid_optimiser, NULL, samples, labels, folds);
    juml_context_on_progress(self->context, NULL, NULL);
    *sum = 0;
    for (int i = 0; status == JUML_OK && juml_search_candidate(search, i / ROUNDS); i++)
        *sum += (i + 1) * juml_search_candidate(search, i / ROUNDS)->scores[i % ROUNDS];
    juml_search_destroy(search);
    return status;
}

JUML_TEST_F(scope, teams_go_on_while_one_is_held_up)
{
    watch watcher = {context->comm.rank, .stops_at = INT64_MAX};
    juml_heap *heap = NULL;
    juml_assert_ok(juml_heap_create(&context->comm, 8, NULL, &heap));
    juml_assert_ok(juml_heap_allocate(heap, 8, (void **)&watcher.is_released));
    if (context->comm.size > 1)
        juml_assert_ok(juml_rma_create(heap, &watcher.rma));
    double drawn = 0, unhindered = 0;
    juml_assert_ok(search_watched(self, NULL, &watcher, &drawn));
    assert_true(watcher.done == ROUNDS && watcher.total == ROUNDS);
    juml_rma_destroy(watcher.rma);
    juml_heap_destroy(heap);
    juml_assert_ok(search_watched(self, NULL, NULL, &unhindered));
    juml_assert_near(drawn, unhindered, 0);
}

JUML_TEST_F(scope, a_stop_between_two_draws_loses_no_task_and_does_none_twice)
{
    double whole = 0, resumed = 0;
    juml_assert_ok(search_watched(self, NULL, NULL, &whole));
    watch alone = {.stops_at = context->comm.rank == 0 ? 0 : INT64_MAX};
    juml_assert_fails(search_watched(self, NULL, &alone, &resumed), JUML_STOPPED, "stopped on request");
    const char *path = juml_test_path("search.h5");
    juml_assert_fails(search_watched(self, path, &(watch){.stops_at = 2}, &resumed), JUML_STOPPED,
                      "is saved in");
    watch later = {.done = 2, .stops_at = INT64_MAX};
    juml_assert_ok(search_watched(self, path, &later, &resumed));
    juml_assert_near(resumed, whole, 0);
}

JUML_TEST_F(scope, a_plan_may_be_of_an_earlier_release_but_not_of_a_later_one)
{
    juml_dataset *x = COLUMN(1, 2, 3, 4, 5, 6);
    juml_fold_plan plans[2] = {{.size = offsetof(juml_fold_plan, seed), .folds = 3, .seed = 99}};
    const double *expected = values_of(self, folds_of(self, x, NULL, (juml_fold_plan){.folds = 3}));
    juml_assert_ok(juml_make_folds(x, NULL, plans, place(self)));
    assert_memory_equal(values_of(self, latest(self)), expected, 6 * sizeof *expected);
    plans->size = sizeof plans;
    juml_assert_fails(juml_make_folds(x, NULL, plans, place(self)), JUML_ERROR_ARGUMENT, "its size");
    plans->size = 0;
    juml_assert_fails(juml_make_folds(x, NULL, plans, place(self)), JUML_ERROR_ARGUMENT, "its size");
}
