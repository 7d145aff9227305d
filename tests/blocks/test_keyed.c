#include "../scope.h"

#include "blocks/sort/keyed.h"

enum { SHAPES = 9 };

static uint64_t key_of_shape(int shape, int64_t index)
{
    const uint64_t bits = juml_random_bits(1, (uint64_t)shape, (uint64_t)index);
    switch (shape) {
    case 0:
        return bits;
    case 1: /* every magnitude */
        return bits >> bits % 64;
    case 2: /* tight clumps, far apart */
        return bits % 5 << 60 | bits >> 50;
    case 3: /* one key nearly everywhere */
        return bits % 1000 ? 7 : bits;
    case 4:
        return bits % 3;
    case 5:
        return UINT64_MAX;
    case 6:
        return (uint64_t)index / 2;
    case 7:
        return ~(uint64_t)index / 2;
    default: /* periodic */
        return (uint64_t)index % 1024 << 30;
    }
}

static juml_keyed *items_of_shape(scope *self, int shape, int64_t count)
{
    juml_keyed *items = scratch(self, 2 * count, sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = (juml_keyed){key_of_shape(shape, i), i};
    return items;
}

/* Items that rise strictly and all stem from the input are the one stable order of it. */
static void assert_stably_sorted(const juml_keyed *items, int shape, int64_t count)
{
    bool right = true;
    for (int64_t i = 0; i < count; i++) {
        const juml_keyed item = items[i];
        right &= item.index >= 0 && item.index < count && item.key == key_of_shape(shape, item.index);
        right &= i == 0 || items[i - 1].key < item.key ||
                 (items[i - 1].key == item.key && items[i - 1].index < item.index);
    }
    assert_true(right);
}

JUML_TEST_F(scope, keys_of_any_shape_are_sorted_stably)
{
    const int64_t counts[] = {0, 1, 2, 21, 63, 1000, 65536, 150001};
    for (int shape = juml_context_rank(context); shape < SHAPES; shape += juml_context_ranks(context))
        for (int i = 0; i < JUML_LENGTH(counts); i++) {
            juml_keyed *items = items_of_shape(self, shape, counts[i]);
            juml_assert_ok(juml_sort_keyed(items, items + counts[i], counts[i], 1 + shape % 3));
            assert_stably_sorted(items, shape, counts[i]);
        }
}

JUML_TEST_F(scope, any_number_of_runs_is_merged_stably)
{
    const int64_t lengths[] = {20000, 15001, 0, 1, 333, 4000, 70};
    for (int shape = juml_context_rank(context); shape < SHAPES; shape += juml_context_ranks(context)) {
        int64_t count = 0;
        for (int runs = 1; runs <= JUML_LENGTH(lengths); runs++) {
            count += lengths[runs - 1];
            juml_keyed *items = items_of_shape(self, shape, count);
            for (int64_t run = 0, first = 0; run < runs; first += lengths[run++])
                juml_assert_ok(juml_sort_keyed(items + first, items + count, lengths[run], 1));
            juml_assert_ok(juml_merge_keyed(items, items + count, lengths, runs, 1 + runs % 3));
            assert_stably_sorted(items, shape, count);
        }
    }
}
