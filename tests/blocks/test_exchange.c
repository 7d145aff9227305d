#include "../scope.h"

#include "context/context.h"

/* A third of the pairs of ranks exchange nothing. */
static int64_t items_between(uint64_t seed, int sender, int receiver)
{
    return (int64_t)(juml_random_bits(seed, (uint64_t)sender, (uint64_t)receiver) % 3 * (seed + 1) * 31);
}

JUML_TEST_F(scope, each_rank_gets_its_items_from_each_in_turn)
{
    const int rank = juml_context_rank(context);
    const int ranks = juml_context_ranks(context);
    int64_t *sent = scratch(self, ranks, sizeof *sent);
    int64_t *received = scratch(self, ranks, sizeof *received);
    for (uint64_t seed = 0; seed < 4; seed++) {
        context->comm.message_limit = seed % 2 ? 7 : 1 << 20;
        int16_t(*outgoing)[3] = scratch(self, (int64_t)ranks * 256, sizeof *outgoing);
        for (int to = 0, next = 0; to < ranks; to++)
            for (sent[to] = 0; sent[to] < items_between(seed, rank, to); sent[to]++)
                memcpy(outgoing[next++], (int16_t[]){(int16_t)rank, (int16_t)to, (int16_t)sent[to]},
                       sizeof *outgoing);
        void *incoming = NULL;
        juml_assert_ok(juml_exchange(context, outgoing, sent, sizeof *outgoing, &incoming, received));
        const int16_t *item = incoming;
        for (int from = 0; from < ranks; from++) {
            assert_int_equal(received[from], items_between(seed, from, rank));
            for (int i = 0; i < received[from]; i++, item += 3)
                assert_true(item[0] == from && item[1] == rank && item[2] == i);
        }
        free(incoming);
    }
}

JUML_TEST_F(scope, counts_are_not_cut_to_32_bits)
{
    const int ranks = juml_context_ranks(context);
    int64_t *sent = scratch(self, ranks, sizeof *sent);
    int64_t *received = scratch(self, ranks, sizeof *received);
    for (int to = 0; to < ranks; to++)
        sent[to] = (INT64_C(1) << 33) + to;
    void *incoming = NULL;
    juml_assert_ok(juml_exchange(context, NULL, sent, 0, &incoming, received));
    free(incoming);
    assert_int_equal(received[ranks - 1], (INT64_C(1) << 33) + juml_context_rank(context));
    juml_assert_ok(juml_context_set_memory(context, INT64_C(1) << 32));
    juml_assert_fails(juml_exchange(context, "", sent, 1, &incoming, received), JUML_ERROR_MEMORY,
                      "incoming");
}

JUML_TEST_F(scope, a_mistake_on_one_rank_fails_all)
{
    const int ranks = juml_context_ranks(context);
    const bool is_last = juml_context_rank(context) == ranks - 1;
    int64_t *sent = scratch(self, ranks, sizeof *sent);
    int64_t *received = scratch(self, ranks, sizeof *received);
    void *incoming = sent;
    sent[0] = is_last ? -1 : 1;
    juml_assert_fails(juml_exchange(context, "a", sent, 1, &incoming, received), JUML_ERROR_ARGUMENT,
                      "-1 items");
    assert_null(incoming);
    sent[0] = is_last ? INT64_MAX : 1;
    juml_assert_fails(juml_exchange(context, "a", sent, 2, &incoming, received), JUML_ERROR_ARGUMENT,
                      "cannot exchange");
    sent[0] = 1;
    juml_assert_fails(juml_exchange(context, is_last ? NULL : "a", sent, 1, &incoming, received),
                      JUML_ERROR_ARGUMENT, "NULL");
    if (ranks > 1)
        juml_assert_fails(juml_exchange(context, "a", sent, 1 + is_last, &incoming, received),
                          JUML_ERROR_ARGUMENT, "the size of an item");
}
