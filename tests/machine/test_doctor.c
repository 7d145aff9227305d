/* The doctor as a library. tests/cli/test_cli_doctor.py checks what it finds. */
#include <juml/doctor.h>
#include <juml/memory.h>
#include <juml/test.h>

static void count_finding(void *user, const juml_finding *finding)
{
    assert_string_equal(finding->facts[0].name, "value");
    ++*(int *)user;
}

JUML_TEST(only_rank_0_hears_and_the_callers_receives_stay_unmatched)
{
    static const char *const names[] = {"cancel", "any_source_fairness", "eager_limit", "cancel"};
    int findings = 0, word = 0, is_matched = 0;
    MPI_Request any = MPI_REQUEST_NULL;
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &any);
    juml_assert_ok(juml_doctor(context, names, 4, count_finding, &findings));
    assert_int_equal(findings, juml_context_rank(context) == 0 ? 3 : 0);
    MPI_Test(&any, &is_matched, MPI_STATUS_IGNORE);
    assert_false(is_matched);
    MPI_Cancel(&any);
    MPI_Wait(&any, MPI_STATUS_IGNORE);
}

JUML_TEST(one_ranks_mistake_is_everyones_failure)
{
    const bool is_last = juml_context_rank(context) == juml_context_ranks(context) - 1;
    const char *name = is_last ? "pulse" : "binding";
    juml_assert_fails(juml_doctor(context, &name, 1, NULL, NULL), JUML_ERROR_ARGUMENT, "no probe 'pulse'");
    name = is_last ? "wtime" : "binding";
    if (juml_context_ranks(context) > 1)
        juml_assert_fails(juml_doctor(context, &name, 1, NULL, NULL), JUML_ERROR_ARGUMENT, "disagree");
}

JUML_TEST(a_large_count_keeps_to_the_memory_limit)
{
    const char *name = "large_count";
    juml_assert_ok(juml_context_set_memory(context, 1 << 30));
    juml_assert_fails(juml_doctor(context, &name, 1, NULL, NULL), JUML_ERROR_MEMORY, "large_count");
}

JUML_TEST(each_allocation_may_fail)
{
    const char *name = "tag_bound";
    juml_status status = JUML_ERROR_MEMORY;
    int failures = -1;
    for (; status == JUML_ERROR_MEMORY; failures++) {
        juml_inject_fault(JUML_FAULT_ALLOCATION, juml_context_rank(context) == 0 ? failures + 2 : 0);
        status = juml_doctor(context, &name, 1, NULL, NULL);
    }
    juml_assert_ok(status);
    assert_true(failures >= 2);
}
