/* The loops of sorting that touch items, compiled for each kind: the values of each type, and juml_keyed.
 *
 * An item's key is the unsigned number that has its place in the order. Floats go from -infinity by -0 and +0
 * to infinity, and the NaNs follow in an order of their bits. Values with the same key have the same bits. */
#ifndef JUML_BLOCKS_SORT_KINDS_H
#define JUML_BLOCKS_SORT_KINDS_H

#include <juml/types.h>

/* Compiles a plain loop for each instruction set, of which the loader chooses one. */
#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
#define JUML_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define JUML_VECTORISED
#endif

/* A key's position in a range is its distance from the least, shifted until the range just fits 32 bits. Keys
 * outside the range count as its ends. */
typedef struct juml_range {
    uint64_t least, greatest;
} juml_range;

static inline int juml_range_bits(juml_range range)
{
    return 64 - __builtin_clzll((range.greatest - range.least) | 1);
}

static inline uint32_t juml_position(juml_range range, uint64_t key)
{
    key = key < range.least ? range.least : key;
    key = key > range.greatest ? range.greatest : key;
    return (uint32_t)((key - range.least) << (64 - juml_range_bits(range)) >> 32);
}

typedef struct juml_kind_of_item {
    int64_t size;
    uint64_t (*key)(const void *items, int64_t index);
    juml_range (*range)(const void *items, int64_t count);
    void (*locate)(const void *items, int64_t count, juml_range range, uint32_t *positions);

    /* Moves each item to the next place of its bucket. */
    void (*deal)(const void *items, int64_t count, const uint16_t *buckets, int64_t *next, void *to);

    /* Sets to[i] to from[order[i]]. */
    void (*gather)(const void *from, const uint16_t *order, int64_t count, void *to);

    /* An insertion sort that stops before the first item that belongs more than `reach` places back. It says
     * how many items it sorted. */
    int64_t (*insert)(void *items, int64_t count, int64_t reach);

    /* Among equals, those of `a` come first. */
    void (*merge)(const void *a, int64_t a_count, const void *b, int64_t b_count, void *to);
} juml_kind_of_item;

const juml_kind_of_item *juml_values_kind(juml_type type);
extern const juml_kind_of_item juml_keyed_kind;

#endif
