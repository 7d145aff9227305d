/* The few rows with the least keys, out of all rows on all ranks. */
#ifndef JUML_COMM_SHORTLIST_H
#define JUML_COMM_SHORTLIST_H

#include "comm/comm.h"

/* Ordered by key and then by row. An unused place has an infinite key and the row INT64_MAX. */
typedef struct juml_entry {
    double key;
    int64_t row;
} juml_entry;

typedef struct juml_shortlist {
    juml_entry *entries; /* the caller frees it */
    int64_t places;
} juml_shortlist;

juml_status juml_shortlist_create(int64_t places, juml_shortlist *list);

/* O(1) if the row is not good enough, else O(log places). */
void juml_shortlist_offer(juml_shortlist *list, double key, int64_t row);

/* COLLECTIVE. Leaves the best of all ranks in `entries`, in order, and says how many there are. No offer may
 * follow. */
juml_status juml_shortlist_allreduce(juml_shortlist *list, const juml_comm *comm, int64_t *found);

#endif
