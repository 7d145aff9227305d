#include "../scope.h"

#include "blocks/sort/keyed.h"
#include "comm/route.h"
#include "context/context.h"

/* A third of the ranks have nothing. */
static int64_t share(uint64_t seed, int rank)
{
    return (int64_t)(juml_random_bits(seed, 0, (uint64_t)rank) % 3 * 150);
}

static int destination(uint64_t seed, int sender, int64_t item, int ranks)
{
    return (int)(juml_random_bits(seed, 1 + (uint64_t)sender, (uint64_t)item) % (seed % (uint64_t)ranks + 1));
}

JUML_TEST_F(scope, routed_items_arrive_by_sender_and_answers_find_their_way_back)
{
    juml_comm *comm = &context->comm;
    comm->message_limit = 7;
    for (uint64_t seed = 0; seed < 7; seed++) {
        const int64_t count = share(seed, comm->rank);
        int *ranks = scratch(self, count, sizeof *ranks);
        int32_t(*items)[3] = scratch(self, count, sizeof *items);
        for (int i = 0; i < count; i++) {
            ranks[i] = destination(seed, comm->rank, i, comm->size);
            memcpy(items[i], (int32_t[]){comm->rank, i, -1}, sizeof *items);
        }
        juml_route route;
        juml_assert_ok(juml_route_to_ranks(comm, ranks, count, &route));
        int32_t(*arrived)[3] = scratch(self, route.received, sizeof *arrived);
        juml_assert_ok(juml_route_send(&route, items, sizeof *items, arrived));
        int64_t next = 0;
        for (int sender = 0; sender < comm->size; sender++)
            for (int i = 0; i < share(seed, sender); i++)
                if (destination(seed, sender, i, comm->size) == comm->rank) {
                    assert_memory_equal(arrived[next], ((int32_t[]){sender, i, -1}), sizeof *arrived);
                    arrived[next++][2] = comm->rank;
                }
        assert_int_equal(next, route.received);
        juml_assert_ok(juml_route_answer(&route, arrived, sizeof *arrived, items));
        for (int i = 0; i < count; i++)
            assert_memory_equal(items[i], ((int32_t[]){comm->rank, i, ranks[i]}), sizeof *items);
        juml_route_free(&route);
    }
}

JUML_TEST_F(scope, values_are_looked_up_where_they_are_held)
{
    const juml_comm *comm = &context->comm;
    int64_t *offsets = scratch(self, comm->size + 1, sizeof *offsets);
    const int64_t held = comm->rank % 3 == 1 ? 0 : 5;
    juml_assert_ok(juml_comm_offsets(comm, held, offsets));
    int64_t mine[5];
    for (int i = 0; i < held; i++)
        mine[i] = -3 * (offsets[comm->rank] + i);
    int64_t numbers[40];
    for (int i = 0; i < 40; i++)
        numbers[i] = (i + comm->rank) % offsets[comm->size];
    juml_assert_ok(juml_comm_look_up(comm, offsets, mine, numbers, 40, numbers));
    for (int i = 0; i < 40; i++)
        assert_int_equal(numbers[i], -3 * ((i + comm->rank) % offsets[comm->size]));

    numbers[0] = comm->rank == 0 ? offsets[comm->size] : 0;
    juml_assert_fails(
        juml_context_agree(context, juml_comm_look_up(comm, offsets, mine, numbers, 1, numbers)),
        JUML_ERROR_ARGUMENT, "there is no number");
}

JUML_TEST_F(scope, sorted_items_are_cut_exactly_with_ties_by_rank)
{
    const juml_comm *comm = &context->comm;
    int64_t *offsets = scratch(self, comm->size + 1, sizeof *offsets);
    int64_t *counts = scratch(self, comm->size, sizeof *counts);
    int64_t *expected = scratch(self, comm->size, sizeof *expected);
    for (uint64_t seed = 0; seed < 8; seed++) {
        juml_keyed *all = scratch(self, (int64_t)comm->size * 12000, sizeof *all);
        int64_t total = 0;
        for (int rank = 0; rank < comm->size; rank++)
            for (int64_t i = 0; i < 20 * share(seed, rank); i++, total++)
                all[total] = (juml_keyed){juml_random_bits(seed, 1, total) >> 1 >> (63 - seed * seed), rank};
        juml_assert_ok(juml_sort_keyed(all, all + total, total, 1));
        for (int rank = 0; rank <= comm->size; rank++)
            offsets[rank] = juml_cut(total, comm->size, seed % 2 || rank == comm->size ? rank : rank / 2 * 2);

        int64_t count = 0;
        memset(expected, 0, (size_t)comm->size * sizeof *expected);
        for (int rank = 0; rank < comm->size; rank++)
            for (int64_t i = offsets[rank]; i < offsets[rank + 1]; i++)
                if (all[i].index == comm->rank) {
                    all[count++] = all[i];
                    expected[rank]++;
                }
        juml_assert_ok(juml_cut_keyed(comm, all, count, offsets, counts));
        assert_memory_equal(counts, expected, (size_t)comm->size * sizeof *counts);
    }
}
