#include "../scope.h"

#include "comm/shortlist.h"
#include "context/context.h"

static juml_status fail_then_reduce(const juml_comm *comm, int culprit)
{
    if (comm->rank >= culprit)
        return juml_fail(comm->rank == culprit ? JUML_ERROR_DATA : JUML_ERROR_FILE, "rank %d gave up",
                         comm->rank);
    int value = 1;
    JUML_TRY(juml_comm_allreduce(comm, &value, 1, MPI_INT, MPI_SUM));
    return juml_comm_broadcast(comm, &value, sizeof value, 0);
}

JUML_TEST(the_lowest_failure_becomes_everyones)
{
    const juml_comm *comm = &context->comm;
    for (int culprit = 0; culprit < comm->size; culprit++) {
        char message[32];
        (void)snprintf(message, sizeof message, "rank %d gave up", culprit);
        juml_assert_fails(juml_context_agree(context, fail_then_reduce(comm, culprit)), JUML_ERROR_DATA,
                          message);
    }
    juml_assert_ok(juml_context_agree(context, fail_then_reduce(comm, comm->size)));
}

JUML_TEST(a_failure_agreed_in_one_context_is_agreed_again_in_another)
{
    juml_context *alone = NULL;
    juml_assert_ok(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &alone));
    const juml_status status = context->comm.rank == 0 ? juml_context_set_threads(alone, -1) : JUML_OK;
    juml_assert_fails(juml_context_agree(context, status), JUML_ERROR_ARGUMENT, "not -1");
    juml_context_destroy(alone);
}

JUML_TEST(one_rank_may_add_to_the_message_of_an_agreed_failure)
{
    const juml_comm *comm = &context->comm;
    juml_status status = fail_then_reduce(comm, comm->size - 1);
    if (comm->rank == 0)
        status = juml_fail(status, "while adding: %s", juml_last_error());
    juml_assert_fails(juml_context_agree(context, status), JUML_ERROR_DATA, "gave up");

    status = comm->rank == 0 ? juml_fail(JUML_ERROR_DATA, "something else") : JUML_OK;
    juml_assert_fails(juml_context_agree(context, status), JUML_ERROR_DATA, "something else");
}

JUML_TEST(different_values_are_noticed)
{
    const juml_comm *comm = &context->comm;
    juml_assert_ok(juml_comm_require_same(comm, 7, "nothing"));
    if (comm->size > 1)
        juml_assert_fails(
            juml_context_agree(context, juml_comm_require_same(comm, comm->rank == 1, "the colour")),
            JUML_ERROR_ARGUMENT, "disagree about the colour");
}

JUML_TEST(long_messages_go_in_pieces)
{
    juml_comm *comm = &context->comm;
    comm->message_limit = 7;
    int64_t values[100];
    for (int i = 0; i < 100; i++)
        values[i] = i + comm->rank;
    juml_assert_ok(juml_comm_allreduce(comm, values, 100, MPI_INT64_T, MPI_MAX));
    values[99] = comm->rank;
    juml_assert_ok(juml_comm_broadcast(comm, values, sizeof values, comm->size - 1));
    for (int i = 0; i < 100; i++)
        assert_int_equal(values[i], i % 99 + comm->size - 1);
}

JUML_TEST(any_ranges_can_be_fetched_from_any_partition)
{
    juml_comm *comm = &context->comm;
    comm->message_limit = 7;
    for (uint64_t seed = 0; seed < 10; seed++) {
        int64_t offsets[65];
        int64_t mine[16];
        int64_t fetched[64 * 16];
        const int64_t held = (int64_t)(juml_random_bits(seed, 0, comm->rank) % 3 * 8);
        juml_assert_ok(juml_comm_offsets(comm, held, offsets));
        for (int64_t i = 0; i < held; i++)
            mine[i] = offsets[comm->rank] + i;
        const int64_t first = (int64_t)(juml_random_bits(seed, 1, comm->rank) % (offsets[comm->size] + 1));
        const int64_t count =
            (int64_t)(juml_random_bits(seed, 2, comm->rank) % (offsets[comm->size] - first + 1));
        juml_assert_ok(juml_comm_fetch(comm, offsets, mine, sizeof *mine, first, count, fetched));
        for (int64_t i = 0; i < count; i++)
            assert_int_equal(fetched[i], first + i);
    }
}

JUML_TEST(a_shortlist_holds_the_least_keys_with_ties_by_row)
{
    const juml_comm *comm = &context->comm;
    for (int64_t places = 1; places < 70; places += 17) {
        juml_shortlist list;
        juml_assert_ok(juml_shortlist_create(places, &list));
        for (int64_t row = 59 - comm->rank; row >= 0; row -= comm->size)
            juml_shortlist_offer(&list, (double)(row % 6), row);
        int64_t found = 0;
        juml_assert_ok(juml_shortlist_allreduce(&list, comm, &found));
        assert_int_equal(found, juml_min(places, 60));
        for (int64_t i = 0; i < found; i++)
            assert_int_equal(list.entries[i].row, i % 10 * 6 + i / 10);
        free(list.entries);
    }
}
