/* Ordered sums against a loop over the terms. */
#include "../scope.h"

#include "comm/ordered.h"
#include "context/context.h"

/* Of very unlike sizes, so that another order would give another sum. */
static float term_of(int64_t term, int64_t i)
{
    return ldexpf((float)juml_random_real(1, (uint64_t)term, (uint64_t)i) - 0.5F, (int)((term + i) % 20));
}

static juml_traffic all_sent(const juml_comm *comm)
{
    juml_traffic all = {0};
    for (int to = 0; to < comm->size; to++) {
        all.bytes += juml_comm_traffic(comm, to).bytes;
        all.messages += juml_comm_traffic(comm, to).messages;
    }
    return all;
}

JUML_TEST_F(scope, terms_are_added_in_their_order_whoever_holds_them)
{
    static const int64_t cuts[] = {0, 3, 3, 9000}; /* short, empty, and long enough to be sliced */
    const juml_comm *comm = &context->comm;
    int64_t *holders = scratch(self, comm->size + 1, sizeof *holders);
    for (int64_t terms = 1; terms < 12; terms += terms < 3 ? 1 : 8) {
        for (int rank = 0; rank <= comm->size; rank++)
            holders[rank] = terms * rank * rank / comm->size / comm->size;
        const int64_t own = holders[comm->rank + 1] - holders[comm->rank];
        float *values = scratch(self, (own + 1) * cuts[3], sizeof *values);
        for (int64_t i = 0; i < own * cuts[3]; i++)
            values[i] = term_of(holders[comm->rank] + i / cuts[3], i % cuts[3]);
        juml_ordered_sum sum = {.comm = comm,
                                .holders = holders,
                                .cuts = cuts,
                                .segments = 3,
                                .type = JUML_FLOAT32,
                                .terms = (char *)values};
        juml_assert_ok(juml_ordered_prepare(&sum));
        const juml_traffic before = all_sent(comm);
        for (int i = 0; i < 3; i++)
            juml_assert_ok(juml_ordered_start(&sum, (i + comm->rank) % 3));
        const juml_traffic after = all_sent(comm);
        const int64_t others = comm->size - 1, long_one = cuts[3] - cuts[2];
        const int64_t of_long_one = juml_ordered_is_sliced(&sum, 2)
                                        ? long_one - juml_ordered_slice(&sum, 2).count
                                        : others * long_one;
        assert_int_equal(after.messages - before.messages, own ? 3 * others : 0);
        assert_int_equal(after.bytes - before.bytes, own * (others * cuts[2] + of_long_one) * sizeof(float));
        for (int i = 0; i < 3; i++) {
            juml_assert_ok(juml_ordered_reduce(&sum, i));
            juml_assert_ok(juml_ordered_gather(&sum, i, sum.terms));
        }
        juml_ordered_free(&sum);
        for (int64_t i = 0; i < cuts[3]; i++) {
            float expected = term_of(0, i);
            for (int64_t term = 1; term < terms; term++)
                expected += term_of(term, i);
            juml_assert_near(values[i], expected, 0);
        }
    }
}
