/* A random order of the numbers below a count, in which any place can be looked up alone: a Feistel network
 * on the next power of two, applied again while its result is too large. */
#ifndef JUML_BASE_SHUFFLE_H
#define JUML_BASE_SHUFFLE_H

#include "base/integers.h"

#include <juml/random.h>

typedef struct juml_shuffle {
    uint64_t key, count;
    int low_bits, high_bits;
} juml_shuffle;

/* SplitMix64 (Steele, Lea and Flood 2014), for when a key from juml_random_bits() must yield many numbers
 * quickly. Saved models hold hashes made of it, so it never changes. */
static inline uint64_t juml_mix(uint64_t key, uint64_t counter)
{
    uint64_t x = key + (counter + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Too few bits would leave some orders much likelier than others. */
static inline juml_shuffle juml_shuffle_of(uint64_t key, int64_t count)
{
    const int bits = count > 16 ? 64 - __builtin_clzll((uint64_t)count - 1) : 4;
    return (juml_shuffle){key, (uint64_t)count, bits / 2, bits - bits / 2};
}

static inline int64_t juml_shuffled(const juml_shuffle *order, int64_t place)
{
    const uint64_t low_mask = (UINT64_C(1) << order->low_bits) - 1,
                   high_mask = (UINT64_C(1) << order->high_bits) - 1;
    uint64_t x = (uint64_t)place;
    do {
        uint64_t low = x & low_mask, high = x >> order->low_bits;
        for (uint64_t round = 0; round < 4; round += 2) {
            high ^= juml_mix(order->key, 4 * low + round) & high_mask;
            low ^= juml_mix(order->key, 4 * high + round + 1) & low_mask;
        }
        x = high << order->low_bits | low;
    } while (x >= order->count);
    return (int64_t)x;
}

/* Number i of `size` that are drawn from those below `count`: one from each of as many equal stretches. */
static inline int64_t juml_sampled(uint64_t key, int64_t count, int64_t size, int64_t i)
{
    const int64_t first = juml_cut(count, size, i);
    return first + (int64_t)(juml_mix(key, (uint64_t)i) % (uint64_t)(juml_cut(count, size, i + 1) - first));
}

#endif
