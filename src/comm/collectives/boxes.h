/* A window of memory that the ranks of a host share. Each rank has boxes in it: it posts values in one under
 * a ticket, and may post there again once all their readers have let go. */
#ifndef JUML_COMM_COLLECTIVES_BOXES_H
#define JUML_COMM_COLLECTIVES_BOXES_H

#include "comm/seating.h"

#include <stdatomic.h>

enum { JUML_BOX_BYTES = 256 << 10, JUML_BOXES_EACH = 8 };

/* A short vector lies in the ticket's cache line, and the readers write to another. */
typedef struct juml_mailbox {
    _Alignas(128) _Atomic int readers;
    _Alignas(128) _Atomic int64_t ticket;
    _Alignas(32) char values[JUML_BOX_BYTES];
} juml_mailbox;

typedef struct juml_boxes {
    bool is_tried, exist; /* on every host of several ranks, or on none */
    juml_mailbox *window;
    size_t bytes;
    int first_place; /* of the host, in the seating */
} juml_boxes;

/* COLLECTIVE. It is no failure if a host cannot share memory; messages then serve. */
juml_status juml_boxes_open(const juml_comm *comm, const juml_seating *seating, juml_boxes *boxes);

/* Local. */
void juml_boxes_close(juml_boxes *boxes);

static inline juml_mailbox *juml_mailbox_of(const juml_boxes *boxes, const juml_seating *seating, int rank,
                                            int box)
{
    return &boxes->window[(seating->places[rank] - boxes->first_place) * JUML_BOXES_EACH + box];
}

#endif
