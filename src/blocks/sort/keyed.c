#include "blocks/sort/keyed.h"

#include <string.h>

static void insertion_sort(juml_keyed *items, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        const juml_keyed item = items[i];
        int64_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void radix_sort(juml_keyed *items, juml_keyed *spare, int64_t count, int threads)
{
    if (count <= 32) {
        insertion_sort(items, count);
        return;
    }
    uint64_t differing = 0;
    for (int64_t i = 0; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    if (!differing)
        return;
    const int shift = 56 - __builtin_clzll(differing | 255);
    int64_t next[257] = {0};
    for (int64_t i = 0; i < count; i++)
        next[(items[i].key >> shift & 255) + 1]++;
    for (int digit = 0; digit < 256; digit++)
        next[digit + 1] += next[digit];
    for (int64_t i = 0; i < count; i++)
        spare[next[items[i].key >> shift & 255]++] = items[i];
    memcpy(items, spare, (size_t)count * sizeof *items);
    for (int digit = 0; digit < 256; digit++) {
        const int64_t first = digit ? next[digit - 1] : 0;
        radix_sort(items + first, spare + first, next[digit] - first, threads);
    }
}

juml_status juml_sort_keyed(juml_keyed *items, juml_keyed *spare, int64_t count, int threads)
{
    radix_sort(items, spare, count, threads);
    return JUML_OK;
}

juml_status juml_merge_keyed(juml_keyed *items, juml_keyed *spare, const int64_t *lengths, int runs,
                             int threads)
{
    int64_t count = 0;
    for (int run = 0; run < runs; run++)
        count += lengths[run];
    return juml_sort_keyed(items, spare, count, threads);
}
