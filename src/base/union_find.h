/* Disjoint sets that many threads find and unite at once, without locks. An element's parent is never greater
 * than itself, so a set's root is its least element whatever the order of the unions. */
#ifndef JUML_BASE_UNION_FIND_H
#define JUML_BASE_UNION_FIND_H

#include <stdatomic.h>
#include <stdint.h>

typedef _Atomic int64_t juml_parent;

static inline int64_t juml_parent_of(const juml_parent *parents, int64_t element)
{
    return atomic_load_explicit(&parents[element], memory_order_relaxed);
}

static inline void juml_set_parent(juml_parent *parents, int64_t element, int64_t parent)
{
    atomic_store_explicit(&parents[element], parent, memory_order_relaxed);
}

/* Halves the path on the way. A race can only replace one ancestor with another. */
static inline int64_t juml_find_root(juml_parent *parents, int64_t element)
{
    for (int64_t parent = juml_parent_of(parents, element); parent != element;) {
        const int64_t grandparent = juml_parent_of(parents, parent);
        if (grandparent == parent)
            return parent;
        juml_set_parent(parents, element, grandparent);
        element = grandparent;
        parent = juml_parent_of(parents, element);
    }
    return element;
}

static inline void juml_unite(juml_parent *parents, int64_t a, int64_t b)
{
    for (;;) {
        a = juml_find_root(parents, a);
        b = juml_find_root(parents, b);
        int64_t greater = a > b ? a : b;
        if (a == b || atomic_compare_exchange_weak(&parents[greater], &greater, a > b ? b : a))
            return;
    }
}

#endif
