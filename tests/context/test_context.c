#include "../scope.h"

#include <sched.h>

JUML_TEST(ranks_divide_the_cores_of_their_host)
{
    if (getenv("OMP_NUM_THREADS"))
        skip();
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    int threads = juml_context_threads(context);
    assert_true(threads >= 1);
    MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    assert_true(threads <= juml_max(CPU_COUNT(&cores), juml_context_ranks(context)));

    juml_context *alone = NULL; /* it must still leave the other ranks their part */
    juml_assert_ok(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &alone));
    assert_true(juml_context_threads(alone) <= juml_context_threads(context));
    juml_context_destroy(alone);
}

JUML_TEST(bad_arguments_on_one_rank_fail_on_all)
{
    const bool last = juml_context_rank(context) == juml_context_ranks(context) - 1;
    juml_context *other = context;
    juml_assert_fails(juml_context_create(last ? (juml_backend)99 : JUML_BACKEND_CPU, MPI_COMM_WORLD, &other),
                      JUML_ERROR_ARGUMENT, "99 is not a back end");
    assert_null(other);
    juml_assert_fails(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_NULL, &other), JUML_ERROR_ARGUMENT,
                      "MPI_COMM_NULL");
    juml_assert_fails(juml_context_set_threads(context, last ? -3 : 1), JUML_ERROR_ARGUMENT, "not -3");
}

static bool stop_on_last_rank(void *user, const char *task, int64_t done, int64_t total)
{
    (void)total;
    return strcmp(task, "kmeans") != 0 || done < 2 || juml_context_rank(user) < juml_context_ranks(user) - 1;
}

JUML_TEST_F(scope, one_ranks_progress_handler_stops_a_fit)
{
    juml_dataset *samples = typed(self, JUML_FLOAT64, blobs(self, 1, 500, 2), 500, 2);
    juml_estimator *kmeans = ESTIMATOR("kmeans", "n_init", "3");
    juml_context_on_progress(context, stop_on_last_rank, context);
    juml_assert_fails(juml_fit(kmeans, samples, NULL), JUML_STOPPED, "stopped");
    assert_int_equal(juml_estimator_rows(kmeans), 0);
    assert_true(juml_context_seconds(context, JUML_PHASE_COMPUTE) > 0);
    assert_true(juml_context_seconds(context, JUML_PHASE_WRITE) == 0);
}
