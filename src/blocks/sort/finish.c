/* A radix sort by so many leading bits that few items share them, and then insertion, which thus has hardly a
 * branch to mispredict. The radix passes move 16-bit numbers, and the items follow once. */
#include "blocks/sort/finish.h"

#include "base/integers.h"

#include <string.h>

enum {
    FEW = 24,       /* items, for which insertion alone is fastest */
    REACH = 12,     /* the places that insertion may move an item among more */
    SPARE_BITS = 5, /* of two digits, beyond those that would number the items */
    MOST_DIGITS = 3,
    MOST_DIGIT_BITS = 10,
    BATCH = 512
};

/* The leading bits of the items' positions, from the most significant digit. */
typedef struct prefixes {
    juml_range range;
    int64_t count;
    int width, length; /* bits in a digit, and digits */
    uint16_t *digits[MOST_DIGITS];
} prefixes;

JUML_VECTORISED static void split(const uint32_t *restrict positions, int64_t count, int width,
                                  uint16_t *restrict high, uint16_t *restrict middle, uint16_t *restrict low)
{
    const uint32_t mask = (UINT32_C(1) << width) - 1;
    for (int64_t i = 0; i < count; i++) {
        high[i] = (uint16_t)(positions[i] >> (32 - width));
        middle[i] = (uint16_t)(positions[i] >> (32 - 2 * width) & mask);
        low[i] = (uint16_t)(positions[i] >> (32 - 3 * width) & mask);
    }
}

static void find_digits(const juml_kind_of_item *kind, const char *items, const prefixes *of)
{
    uint32_t positions[BATCH];
    for (int64_t first = 0; first < of->count; first += BATCH) {
        const int64_t count = juml_min(BATCH, of->count - first);
        kind->locate(items + first * kind->size, count, of->range, positions);
        split(positions, count, of->width, of->digits[0] + first, of->digits[1] + first,
              of->digits[2] + first);
    }
}

/* Stores where the items of each value of a digit begin, and returns the chance that two share a value. */
static double tally(const prefixes *of, int digit, uint32_t *restrict starts)
{
    const uint16_t *restrict digits = of->digits[digit];
    const int values = 1 << of->width;
    memset(starts, 0, (size_t)values * sizeof *starts);
#pragma GCC unroll 8
    for (int64_t i = 0; i < of->count; i++)
        starts[digits[i]]++;
    int64_t pairs = -of->count;
    for (uint32_t value = 0, total = 0; value < (uint32_t)values; value++) {
        const uint32_t count = starts[value];
        pairs += (int64_t)count * count;
        starts[value] = total;
        total += count;
    }
    return (double)pairs / (double)(of->count * of->count);
}

/* A NULL order is that in which the items came. */
static void reorder(const uint16_t *restrict digits, uint32_t *restrict next, const uint16_t *restrict order,
                    int64_t count, uint16_t *restrict reordered)
{
    if (!order) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            reordered[next[digits[i]]++] = (uint16_t)i;
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        reordered[next[digits[order[i]]]++] = order[i];
}

/* Chooses the length. Keys that crowd in the first digit may do so in the second, and get a third. */
static const uint16_t *order_by_prefix(prefixes *of, uint16_t *const orders[2])
{
    uint32_t first_starts[1 << MOST_DIGIT_BITS];
    uint32_t starts[1 << MOST_DIGIT_BITS];
    const double crowding = tally(of, 0, first_starts);
    const int wanted = crowding * crowding * (double)of->count < 0.5 ? 2 : MOST_DIGITS;
    of->length = (int)juml_min(wanted, juml_divide_up(juml_range_bits(of->range), of->width));
    const uint16_t *order = NULL;
    for (int digit = of->length - 1; digit >= 0; digit--) {
        if (digit > 0)
            tally(of, digit, starts);
        reorder(of->digits[digit], digit > 0 ? starts : first_starts, order, of->count, orders[digit % 2]);
        order = orders[digit % 2];
    }
    return order;
}

static uint32_t prefix_at(const juml_kind_of_item *kind, const prefixes *of, const char *items, int64_t index)
{
    return juml_position(of->range, kind->key(items, index)) >> (32 - of->length * of->width);
}

/* The first item from `low` on whose prefix is at least `prefix`. */
static int64_t find_prefix(const juml_kind_of_item *kind, const prefixes *of, const char *items, int64_t low,
                           int64_t high, uint32_t prefix)
{
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (prefix_at(kind, of, items, middle) < prefix)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where insertion meets a long run of one prefix, that run is sorted by itself. */
static void mend(const juml_finisher *self, const prefixes *of, char *items)
{
    const juml_kind_of_item *kind = self->kind;
    for (int64_t done = 0; done < of->count;) {
        const int64_t stop = done + kind->insert(items + done * kind->size, of->count - done, REACH);
        if (stop == of->count)
            return;
        const uint32_t prefix = prefix_at(kind, of, items, stop);
        const int64_t first = find_prefix(kind, of, items, done, stop, prefix);
        done = find_prefix(kind, of, items, stop, of->count, prefix + 1);
        juml_finish(self, items + first * kind->size, items + first * kind->size, done - first);
    }
}

void juml_finish(const juml_finisher *self, const void *from, void *to, int64_t count)
{
    const juml_kind_of_item *kind = self->kind;
    const juml_range range = count > FEW ? kind->range(from, count) : (juml_range){0, 0};
    if (range.least == range.greatest) { /* few, or all equal */
        if (to != from && count > 0)
            memcpy(to, from, (size_t)(count * kind->size));
        kind->insert(to, juml_min(count, FEW), FEW);
        return;
    }
    uint16_t *notes = self->notes;
    const int count_bits = 64 - __builtin_clzll((uint64_t)count);
    prefixes of = {.range = range,
                   .count = count,
                   .width = (int)juml_min((count_bits + SPARE_BITS) / 2, MOST_DIGIT_BITS),
                   .digits = {notes, notes + count, notes + 2 * count}};
    find_digits(kind, from, &of);
    if (to == from)
        from = memcpy(self->copy, from, (size_t)(count * kind->size));
    kind->gather(from, order_by_prefix(&of, (uint16_t *[]){notes + 3 * count, notes + 4 * count}), count, to);
    if (of.length * of.width < juml_range_bits(range))
        mend(self, &of, to);
}
