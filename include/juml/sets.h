/* Union-find across threads and ranks. Elements are numbered from 0, in the order of the ranks that hold
 * them. */
#ifndef JUML_SETS_H
#define JUML_SETS_H

#include <juml/context.h>

typedef struct juml_sets juml_sets;

/* COLLECTIVE. This rank holds `count` elements, each in a set of its own, in 8 bytes an element. */
JUML_API juml_status juml_sets_create(juml_context *context, int64_t count, juml_sets **sets);

/* COLLECTIVE, and before that of the context. */
JUML_API void juml_sets_destroy(juml_sets *sets);

/* The number of this rank's first element. */
JUML_API int64_t juml_sets_first(const juml_sets *sets);

/* COLLECTIVE. Unites the sets of pairs[2 i] and pairs[2 i + 1], on all threads. Any rank may name any
 * elements. Nothing is kept of the pairs, so many can be given in bounded batches. A refused batch changes
 * nothing; after any other failure the sets can only be destroyed. */
JUML_API juml_status juml_sets_unite(juml_sets *sets, const int64_t *pairs, int64_t count);

/* COLLECTIVE. Numbers the sets from 0 in the order of their least elements, and stores the number of the set
 * of each of this rank's elements. Nothing but the sets decides the numbers. */
JUML_API juml_status juml_sets_number(juml_sets *sets, int64_t *numbers, int64_t *set_count);

#endif
