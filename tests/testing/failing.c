/* Tests that fail on the last rank while the others wait for it. test_failures.py runs them one by one. */
#include <juml/extension.h>
#include <juml/test.h>

#include <math.h>
#include <signal.h>
#include <stdlib.h>

static bool is_last(const juml_context *context)
{
    return juml_context_rank(context) == juml_context_ranks(context) - 1;
}

JUML_TEST(assertion)
{
    assert_int_equal(is_last(context), false);
    MPI_Barrier(MPI_COMM_WORLD);
}

JUML_TEST(status)
{
    juml_assert_ok(is_last(context) ? juml_fail(JUML_ERROR_DATA, "too wet") : JUML_OK);
    MPI_Barrier(MPI_COMM_WORLD);
}

JUML_TEST(message)
{
    juml_assert_fails(juml_fail(JUML_ERROR_DATA, is_last(context) ? "too wet" : "too dry"), JUML_ERROR_DATA,
                      "dry");
    MPI_Barrier(MPI_COMM_WORLD);
}

JUML_TEST(not_a_number)
{
    juml_assert_near(is_last(context) ? NAN : 1, 1, INFINITY);
    MPI_Barrier(MPI_COMM_WORLD);
}

JUML_TEST(crash)
{
    if (is_last(context))
        (void)raise(SIGSEGV);
    MPI_Barrier(MPI_COMM_WORLD);
}

JUML_TEST(skipped)
{
    skip();
}

JUML_TEST_ALL(passing)
{
    assert_non_null(context);
}

JUML_TEST(leak)
{
    juml_estimator *forgotten = NULL;
    for (int i = 0; i < 3; i++)
        juml_assert_ok(juml_estimator_create(context, "kmeans", &forgotten));
}

static void conform(juml_context *context, juml_status (*begin)(juml_fitting *fit))
{
    static const juml_state_entry states[] = {{"number", JUML_INT64, {NULL}}, {0}};
    static juml_algorithm flawed = {.version = JUML_EXTENSION_VERSION,
                                    .name = "flawed",
                                    .summary = "Breaks a promise",
                                    .kind = JUML_TRANSFORMER,
                                    .states = states};
    flawed.begin = begin;
    juml_assert_ok(juml_algorithm_register(&flawed));
    juml_test_conformance(context, "flawed", NULL);
}

static juml_status count_ranks(juml_fitting *fit)
{
    *(int64_t *)juml_model_state(fit->model, 0) = juml_context_ranks(fit->context);
    return JUML_OK;
}

JUML_TEST(depends_on_ranks)
{
    conform(context, count_ranks);
}

static juml_status blame_the_data(juml_fitting *fit)
{
    (void)fit;
    void *block = juml_allocate(1, 1);
    const juml_status status = block ? JUML_OK : juml_fail(JUML_ERROR_DATA, "odd data");
    free(block);
    return status;
}

JUML_TEST(misreports_a_fault)
{
    conform(context, blame_the_data);
}
