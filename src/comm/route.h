/* A route takes each item of a list to its own rank, and can bring an answer back for each. All functions but
 * the last are collective. */
#ifndef JUML_COMM_ROUTE_H
#define JUML_COMM_ROUTE_H

#include "comm/comm.h"

typedef struct juml_route {
    const juml_comm *comm;
    int64_t sent, received;                /* items, from and to this rank */
    int64_t *send_counts, *receive_counts; /* for each rank */
    int64_t *places;                       /* of each item among those sent, which go in the order of ranks */
} juml_route;

/* Local. The rank that holds `number` in the partition `offsets`. */
int juml_holder_of(const int64_t *offsets, int ranks, int64_t number);

/* Item i goes to ranks[i]. The caller frees the route, also after a failure. */
juml_status juml_route_to_ranks(const juml_comm *comm, const int *ranks, int64_t count, juml_route *route);

/* Item i goes to the rank that holds number numbers[i] in the partition `offsets`. */
juml_status juml_route_to_holders(const juml_comm *comm, const int64_t *offsets, const int64_t *numbers,
                                  int64_t count, juml_route *route);

/* Items arrive by sender, and then in the sender's order. `incoming` has room for route->received. */
juml_status juml_route_send(const juml_route *route, const void *items, int64_t size, void *incoming);

/* Returns an answer for each item received. They arrive in the order of the items. */
juml_status juml_route_answer(const juml_route *route, const void *answers, int64_t size, void *incoming);

void juml_route_free(juml_route *route);

/* Rank r holds values offsets[r] to offsets[r + 1] in `mine`. Sets found[i] to value numbers[i]; the two may
 * be one array. */
juml_status juml_comm_look_up(const juml_comm *comm, const int64_t *offsets, const int64_t *mine,
                              const int64_t *numbers, int64_t count, int64_t *found);

#endif
