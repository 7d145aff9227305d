/* Each step is written once, for a layout that is a constant wherever the step is inlined. */
#include "blocks/sort/kinds.h"

#include "base/integers.h"
#include "base/types.h"
#include "blocks/sort/keyed.h"

#include <float.h>
#include <string.h>

#define GENERIC static inline __attribute__((always_inline))

enum { CACHE_LINE = 64, READ_AHEAD = 2048 };

typedef struct layout {
    int64_t size; /* a larger item starts with a key of 8 bytes */
    bool is_signed, is_float;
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

/* --- Steps --- */

GENERIC juml_range range(layout of, const char *items, int64_t count)
{
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t key = key_at(of, items, i);
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    return (juml_range){least, greatest};
}

GENERIC void locate(layout of, const char *restrict items, int64_t count, juml_range in,
                    uint32_t *restrict positions)
{
    for (int64_t i = 0; i < count; i++)
        positions[i] = juml_position(in, key_at(of, items, i));
}

GENERIC void deal(layout of, const char *restrict items, int64_t count, const uint16_t *restrict buckets,
                  int64_t *restrict next, char *restrict to)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        __builtin_prefetch(items + i * of.size + READ_AHEAD);
        const int64_t place = next[buckets[i]]++;
        move(of, to, place, items, i);
        __builtin_prefetch(to + place * of.size + CACHE_LINE, 0, 2); /* too many streams for the hardware */
    }
}

GENERIC void gather(layout of, const char *restrict from, const uint16_t *restrict order, int64_t count,
                    char *restrict to)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        move(of, to, i, from, order[i]);
}

GENERIC int64_t insert(layout of, char *items, int64_t count, int64_t reach)
{
    uint64_t greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t key = key_at(of, items, i);
        if (__builtin_expect(key >= greatest, true)) {
            greatest = key;
            continue;
        }
        if (i > reach && key_at(of, items, i - reach - 1) > key)
            return i;
        char item[sizeof(juml_keyed)];
        move(of, item, 0, items, i);
        int64_t place = i;
        do
            move(of, items, place, items, place - 1);
        while (--place > 0 && key_at(of, items, place - 1) > key);
        move(of, items, place, item, 0);
    }
    return count;
}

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

#define DEFINE_STEPS(name, of)                                                                         \
    static uint64_t key_##name(const void *items, int64_t index)                                       \
    {                                                                                                  \
        return key_at(of, items, index);                                                               \
    }                                                                                                  \
    JUML_VECTORISED static juml_range range_##name(const void *items, int64_t count)                   \
    {                                                                                                  \
        return range(of, items, count);                                                                \
    }                                                                                                  \
    JUML_VECTORISED static void locate_##name(const void *items, int64_t count, juml_range in,         \
                                              uint32_t *positions)                                     \
    {                                                                                                  \
        locate(of, items, count, in, positions);                                                       \
    }                                                                                                  \
    static void deal_##name(const void *items, int64_t count, const uint16_t *buckets, int64_t *next,  \
                            void *to)                                                                  \
    {                                                                                                  \
        deal(of, items, count, buckets, next, to);                                                     \
    }                                                                                                  \
    static void gather_##name(const void *from, const uint16_t *order, int64_t count, void *to)        \
    {                                                                                                  \
        gather(of, from, order, count, to);                                                            \
    }                                                                                                  \
    static int64_t insert_##name(void *items, int64_t count, int64_t reach)                            \
    {                                                                                                  \
        return insert(of, items, count, reach);                                                        \
    }                                                                                                  \
    static void merge_##name(const void *a, int64_t a_count, const void *b, int64_t b_count, void *to) \
    {                                                                                                  \
        merge(of, a, a_count, b, b_count, to);                                                         \
    }

#define STEPS(T)                                                                               \
    {                                                                                          \
        sizeof(T), key_##T, range_##T, locate_##T, deal_##T, gather_##T, insert_##T, merge_##T \
    }

DEFINE_STEPS(juml_keyed, ((layout){sizeof(juml_keyed), false, false}))
const juml_kind_of_item juml_keyed_kind = STEPS(juml_keyed);

#define DEFINE_VALUES(type, T) \
    DEFINE_STEPS(T, ((layout){sizeof(T), !juml_type_is_unsigned(type), juml_type_is_float(type)}))
JUML_FOR_TYPES(DEFINE_VALUES)

const juml_kind_of_item *juml_values_kind(juml_type type)
{
#define ENTRY(type, T) [type] = STEPS(T),
    static const juml_kind_of_item kinds[] = {JUML_FOR_TYPES(ENTRY)};
    return &kinds[type];
}
