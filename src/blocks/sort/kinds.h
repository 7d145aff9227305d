/* What sorting does on one thread, compiled for each kind of item: the values of each type, and juml_keyed.
 *
 * An item's key is the unsigned number that has its place in the order. Floats go from -infinity by -0 and +0
 * to infinity, and the NaNs follow in the order of their bits. Values with the same key have the same bits.
 */
#ifndef JUML_BLOCKS_SORT_KINDS_H
#define JUML_BLOCKS_SORT_KINDS_H

#include <juml/types.h>

enum {
    JUML_FINISH_ITEMS = 1 << 16, /* about as many as stay in a core's cache */
    JUML_CURVE_BITS = 12,
    JUML_BUCKET_BITS = 19
};

typedef struct juml_survey {
    uint64_t least, greatest; /* keys */
    bool is_sorted;
} juml_survey;

/* A rising line, straight within each of the equal cells of a range of keys, that gives each key's bucket. */
typedef struct juml_curve {
    uint64_t least;
    int stretch;                                  /* the shift that makes the range fill 64 bits */
    uint32_t heights[(1 << JUML_CURVE_BITS) + 1]; /* in buckets, with JUML_BUCKET_BITS behind the point */
} juml_curve;

typedef struct juml_kind_of_item {
    int64_t size;
    uint64_t (*key)(const void *items, int64_t index);
    juml_survey (*survey)(const void *items, int64_t count);

    /* Count the items of each bucket, and move each item to the next place of its bucket. */
    void (*tally)(const void *items, int64_t count, const juml_curve *curve, int64_t *counts);
    void (*deal)(const void *items, int64_t count, const juml_curve *curve, int64_t *next, void *to);

    /* Sorts up to JUML_FINISH_ITEMS. `to` may be `from`; `scratch` is neither. */
    void (*finish)(const void *from, void *to, void *scratch, int64_t count);

    /* Among equals, those of `a` come first. */
    void (*merge)(const void *a, int64_t a_count, const void *b, int64_t b_count, void *to);
} juml_kind_of_item;

const juml_kind_of_item *juml_values_kind(juml_type type);
extern const juml_kind_of_item juml_keyed_kind;

#endif
