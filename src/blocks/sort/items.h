/* The steps of a parallel sort, on items of any kind. All are stable. */
#ifndef JUML_BLOCKS_SORT_ITEMS_H
#define JUML_BLOCKS_SORT_ITEMS_H

#include "blocks/sort/kinds.h"
#include "comm/comm.h"

enum { JUML_SORT_BYTES = sizeof(uint16_t) };

/* Local. `from` may be `to`; otherwise it is only read, and little of `spare` is touched unless the
 * keys are very uneven. It takes JUML_SORT_BYTES more for each item. */
juml_status juml_sort_items(const juml_kind_of_item *kind, const void *from, void *to, void *spare,
                            int64_t count, int threads);

/* Local. Merges sorted runs of the given lengths, and says which of the two arrays they end up in. */
juml_status juml_merge_items(const juml_kind_of_item *kind, void *items, void *spare, const int64_t *lengths,
                             int runs, int threads, void **merged);

/* COLLECTIVE. See juml_cut_keyed(). */
juml_status juml_cut_items(const juml_comm *comm, const juml_kind_of_item *kind, const void *sorted,
                           int64_t count, const int64_t *offsets, int64_t *send_counts);

#endif
