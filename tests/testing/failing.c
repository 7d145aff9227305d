/* Tests that fail on the last rank while the others wait for it. test_failures.py runs them one by one. */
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
