/* Each step is written once, for a layout that is a constant wherever the step is inlined. */
#include "blocks/sort/kinds.h"

#include "base/integers.h"
#include "base/types.h"
#include "blocks/sort/keyed.h"

#include <float.h>
#include <string.h>

#define GENERIC static inline __attribute__((always_inline))

enum { FEW = 20, DIGIT_BITS = 10, SPARE_BITS = 4, CACHE_LINE = 64 };

typedef struct layout {
    int64_t size; /* a larger item starts with a key of 8 bytes */
    bool is_signed, is_float;
    const juml_kind_of_item *kind;
} layout;

/* --- Items --- */

#define LOAD(T, at) (*(const T *)memcpy(&(T){0}, at, sizeof(T)))

GENERIC uint64_t key_at(layout of, const char *items, int64_t index)
{
    const char *at = items + index * of.size;
    const int64_t bits = of.size == 1   ? LOAD(int8_t, at)
                         : of.size == 2 ? LOAD(int16_t, at)
                         : of.size == 4 ? LOAD(int32_t, at)
                                        : LOAD(int64_t, at);
    const uint64_t all = UINT64_MAX >> (64 - 8 * juml_min(of.size, 8));
    const uint64_t sign = all / 2 + 1;
    if (!of.is_float)
        return ((uint64_t)bits + (of.is_signed ? sign : 0)) & all;
    /* With -infinity at 0, the negative NaNs wrap round to the very end. */
    const uint64_t nans = (UINT64_C(1) << ((of.size == 4 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1)) - 1;
    return (((uint64_t)bits ^ ((uint64_t)(bits >> 63) & (sign - 1))) + sign - nans) & all;
}

GENERIC void move(layout of, char *to, int64_t place, const char *from, int64_t index)
{
    memcpy(to + place * of.size, from + index * of.size, (size_t)of.size);
}

GENERIC void read_ahead(layout of, const char *items, int64_t index)
{
    __builtin_prefetch(items + index * of.size + 2048);
}

GENERIC juml_survey survey(layout of, const char *items, int64_t count)
{
    uint64_t greatest = key_at(of, items, 0);
    uint64_t least = greatest;
    int64_t i = 1;
    for (; i < count && key_at(of, items, i) >= greatest; i++)
        greatest = key_at(of, items, i);
    const bool is_sorted = i == count;
    for (; i < count; i += 2) { /* in pairs, to halve the chains of comparisons */
        read_ahead(of, items, i);
        const uint64_t a = key_at(of, items, i - 1 + (i + 1 < count));
        const uint64_t b = key_at(of, items, i + (i + 1 < count));
        const uint64_t low = a < b ? a : b;
        const uint64_t high = a < b ? b : a;
        least = low < least ? low : least;
        greatest = high > greatest ? high : greatest;
    }
    return (juml_survey){least, greatest, is_sorted};
}

/* --- Into buckets --- */

static inline uint64_t bucket_of(const uint32_t *heights, uint64_t stretched)
{
    const uint32_t *cell = heights + (stretched >> (64 - JUML_CURVE_BITS));
    const uint64_t along = (uint32_t)(stretched >> (32 - JUML_CURVE_BITS));
    return (cell[0] + ((cell[1] - cell[0]) * along >> 32)) >> JUML_BUCKET_BITS;
}

GENERIC void tally(layout of, const char *items, int64_t count, const juml_curve *curve, int64_t *counts)
{
    const uint64_t least = curve->least;
    const int stretch = curve->stretch;
    for (int64_t i = 0; i < count; i++) {
        read_ahead(of, items, i);
        counts[bucket_of(curve->heights, (key_at(of, items, i) - least) << stretch)]++;
    }
}

GENERIC void deal(layout of, const char *restrict items, int64_t count, const juml_curve *curve,
                  int64_t *restrict next, char *restrict to)
{
    const uint64_t least = curve->least;
    const int stretch = curve->stretch;
    for (int64_t i = 0; i < count; i++) {
        read_ahead(of, items, i);
        const int64_t place = next[bucket_of(curve->heights, (key_at(of, items, i) - least) << stretch)]++;
        move(of, to, place, items, i);
        __builtin_prefetch(to + place * of.size + CACHE_LINE, 1); /* too many streams for the hardware */
    }
}

/* --- Within the cache --- */

GENERIC void insertion_sort(layout of, const char *from, char *to, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        char item[sizeof(juml_keyed)];
        move(of, item, 0, from, i);
        const uint64_t key = key_at(of, item, 0);
        int64_t place = i;
        for (; place > 0 && key_at(of, to, place - 1) > key; place--)
            move(of, to, place, to, place - 1);
        move(of, to, place, item, 0);
    }
}

/* The leading bits of a key within a range. */
typedef struct digit {
    uint64_t least, mask;
    int shift;
} digit;

GENERIC uint64_t digit_at(layout of, digit which, const char *items, int64_t index)
{
    return (key_at(of, items, index) - which.least) >> which.shift & which.mask;
}

static inline void counts_to_places(uint32_t *counts, digit which)
{
    for (uint32_t value = 0, total = 0; value <= which.mask; value++) {
        total += counts[value];
        counts[value] = total - counts[value];
    }
}

GENERIC void place_by(layout of, digit which, uint32_t *restrict next, const char *restrict from,
                      char *restrict to, int64_t count)
{
    counts_to_places(next, which);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        move(of, to, next[digit_at(of, which, from, i)]++, from, i);
}

/* A radix sort by the `bits` bits of `prefix`, in one pass or two. */
GENERIC void sort_by(layout of, digit prefix, int bits, const char *from, char *to, char *scratch,
                     int64_t count)
{
    uint32_t lows[1 << DIGIT_BITS];
    uint32_t highs[1 << DIGIT_BITS];
    if (bits <= DIGIT_BITS) {
        memset(lows, 0, sizeof *lows << bits);
        for (int64_t i = 0; i < count; i++)
            lows[digit_at(of, prefix, from, i)]++;
        place_by(of, prefix, lows, from == to ? memcpy(scratch, from, (size_t)(count * of.size)) : from, to,
                 count);
        return;
    }
    const int low_bits = bits / 2;
    const digit low = {prefix.least, (UINT64_C(1) << low_bits) - 1, prefix.shift};
    const digit high = {prefix.least, prefix.mask >> low_bits, prefix.shift + low_bits};
    memset(lows, 0, sizeof *lows << low_bits);
    memset(highs, 0, sizeof *highs << (bits - low_bits));
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i++) {
        const uint64_t both = digit_at(of, prefix, from, i);
        lows[both & low.mask]++;
        highs[both >> low_bits]++;
    }
    place_by(of, low, lows, from, scratch, count);
    place_by(of, high, highs, scratch, to, count);
}

/* Finishes the runs of one prefix that are out of order. */
GENERIC void mend(layout of, digit prefix, char *items, char *scratch, int64_t count)
{
    uint64_t previous = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t key = key_at(of, items, i);
        if (__builtin_expect(key >= previous, true)) {
            previous = key;
            continue;
        }
        const uint64_t shared = digit_at(of, prefix, items, i);
        int64_t first = i - 1;
        while (first > 0 && digit_at(of, prefix, items, first - 1) == shared)
            first--;
        while (i + 1 < count && digit_at(of, prefix, items, i + 1) == shared)
            i++;
        char *run = items + first * of.size;
        if (i - first < FEW)
            insertion_sort(of, run, run, i + 1 - first);
        else
            of.kind->finish(run, run, scratch, i + 1 - first);
    }
}

static inline int bit_length(uint64_t positive)
{
    return 64 - __builtin_clzll(positive);
}

/* Sorts by so many leading bits that few items share them, which leaves hardly a branch to mispredict. */
GENERIC void finish(layout of, const char *from, char *to, char *scratch, int64_t count)
{
    if (count <= FEW) {
        insertion_sort(of, from, to, count);
        return;
    }
    const juml_survey keys = survey(of, from, count);
    if (keys.is_sorted) {
        if (to != from)
            memcpy(to, from, (size_t)(count * of.size));
        return;
    }
    const int differing = bit_length(keys.greatest - keys.least);
    const int wanted = bit_length((uint64_t)count) + (count < 64 ? 1 : SPARE_BITS);
    const int bits = (int)juml_min(juml_min(differing, wanted), INT64_C(2) * DIGIT_BITS);
    const digit prefix = {keys.least, (UINT64_C(1) << bits) - 1, differing - bits};
    sort_by(of, prefix, bits, from, to, scratch, count);
    if (prefix.shift > 0)
        mend(of, prefix, to, scratch, count);
}

/* --- Merging --- */

/* Works from both ends, since each step must wait for the one before, and without branches. */
GENERIC void merge(layout of, const char *a, int64_t a_count, const char *b, int64_t b_count, char *to)
{
    int64_t i = 0;
    int64_t j = 0;
    for (int64_t steps; (steps = juml_min(a_count - i, b_count - j) / 2) > 0;)
        for (; steps > 0; steps--) {
            const bool b_is_first = key_at(of, b, j) < key_at(of, a, i);
            move(of, to, i + j, b_is_first ? b + j * of.size : a + i * of.size, 0);
            j += b_is_first;
            i += !b_is_first;
            const bool a_is_last = key_at(of, b, b_count - 1) < key_at(of, a, a_count - 1);
            move(of, to, a_count + b_count - 1, a_is_last ? a + a_count * of.size : b + b_count * of.size,
                 -1);
            a_count -= a_is_last;
            b_count -= !a_is_last;
        }
    for (int64_t place = i + j; place < a_count + b_count; place++)
        if (i == a_count || (j < b_count && key_at(of, b, j) < key_at(of, a, i)))
            move(of, to, place, b, j++);
        else
            move(of, to, place, a, i++);
}

/* --- The kinds --- */

#define DEFINE_STEPS(name, of)                                                                           \
    static uint64_t key_##name(const void *items, int64_t index)                                         \
    {                                                                                                    \
        return key_at(of, items, index);                                                                 \
    }                                                                                                    \
    static juml_survey survey_##name(const void *items, int64_t count)                                   \
    {                                                                                                    \
        return survey(of, items, count);                                                                 \
    }                                                                                                    \
    static void tally_##name(const void *items, int64_t count, const juml_curve *curve, int64_t *counts) \
    {                                                                                                    \
        tally(of, items, count, curve, counts);                                                          \
    }                                                                                                    \
    static void deal_##name(const void *items, int64_t count, const juml_curve *curve, int64_t *next,    \
                            void *to)                                                                    \
    {                                                                                                    \
        deal(of, items, count, curve, next, to);                                                         \
    }                                                                                                    \
    static void finish_##name(const void *from, void *to, void *scratch, int64_t count)                  \
    {                                                                                                    \
        finish(of, from, to, scratch, count);                                                            \
    }                                                                                                    \
    static void merge_##name(const void *a, int64_t a_count, const void *b, int64_t b_count, void *to)   \
    {                                                                                                    \
        merge(of, a, a_count, b, b_count, to);                                                           \
    }

#define STEPS(T)                                                                   \
    {                                                                              \
        sizeof(T), key_##T, survey_##T, tally_##T, deal_##T, finish_##T, merge_##T \
    }

DEFINE_STEPS(juml_keyed, ((layout){sizeof(juml_keyed), false, false, &juml_keyed_kind}))
const juml_kind_of_item juml_keyed_kind = STEPS(juml_keyed);

#define DEFINE_VALUES(type, T)                                                                   \
    DEFINE_STEPS(T, ((layout){sizeof(T), !juml_type_is_unsigned(type), juml_type_is_float(type), \
                              juml_values_kind(type)}))
JUML_FOR_TYPES(DEFINE_VALUES)

const juml_kind_of_item *juml_values_kind(juml_type type)
{
#define ENTRY(type, T) [type] = STEPS(T),
    static const juml_kind_of_item kinds[] = {JUML_FOR_TYPES(ENTRY)};
    return &kinds[type];
}
