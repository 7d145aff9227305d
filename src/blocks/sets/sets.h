/* Union-find across ranks.
 *
 * An element's parent is never greater than itself, so it lies on the same rank or on a lower one. Each rank
 * counts from its own first element, which makes a parent on a lower rank negative. The top of an element is
 * its last ancestor on its own rank: either the root of its set, or tied to a lower rank. */
#ifndef JUML_BLOCKS_SETS_SETS_H
#define JUML_BLOCKS_SETS_SETS_H

#include "base/union_find.h"
#include "blocks/sort/keyed.h"
#include "context/context.h"

#include <juml/sets.h>
#include <juml/stream.h>

/* The elements or pairs that a thread takes at a time. */
enum { JUML_SETS_BLOCK = 2048 };

struct juml_sets {
    juml_context *context;
    int64_t *offsets;
    int64_t first, count;
    juml_parent *parents;
    juml_stream *stream; /* of pairs */
    bool is_broken;      /* pairs were lost on their way, and earlier unions with them */
};

/* The stream's handler. */
juml_stream_handler juml_sets_take_pair;

juml_status juml_sets_require_whole(const juml_sets *sets);
juml_status juml_sets_sort(const juml_sets *sets, juml_keyed *items, int64_t count);

static inline int juml_sets_threads(const juml_sets *sets, int64_t work)
{
    return work > (int64_t)4 * JUML_SETS_BLOCK ? sets->context->threads : 1;
}

/* As juml_find_root(), but it stops short of a negative parent. */
static inline int64_t juml_find_top(juml_parent *parents, int64_t element)
{
    for (int64_t parent = juml_parent_of(parents, element); parent != element && parent >= 0;) {
        const int64_t grandparent = juml_parent_of(parents, parent);
        if (grandparent == parent || grandparent < 0)
            return parent;
        juml_set_parent(parents, element, grandparent);
        element = grandparent;
        parent = juml_parent_of(parents, element);
    }
    return element;
}

#endif
