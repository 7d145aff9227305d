/* The steps of a parallel sort, on unsigned keys that stand for larger things. All are stable. */
#ifndef JUML_BLOCKS_SORT_KEYED_H
#define JUML_BLOCKS_SORT_KEYED_H

#include "comm/comm.h"

typedef struct juml_keyed {
    uint64_t key;
    int64_t index; /* of the thing that it stands for */
} juml_keyed;

/* Local. `spare` has room for as many items, and is overwritten. With 1 thread it may be called from inside a
 * parallel region. */
juml_status juml_sort_keyed(juml_keyed *items, juml_keyed *spare, int64_t count, int threads);

/* Local. The same for items that are `runs` sorted runs of the given lengths. */
juml_status juml_merge_keyed(juml_keyed *items, juml_keyed *spare, const int64_t *lengths, int runs,
                             int threads);

/* COLLECTIVE. Given each rank's sorted items, says how many of this rank's go to each rank so that rank r
 * gets exactly those at places offsets[r] to offsets[r + 1] of the whole order. Equal keys go by rank. */
juml_status juml_cut_keyed(const juml_comm *comm, const juml_keyed *sorted, int64_t count,
                           const int64_t *offsets, int64_t *send_counts);

#endif
