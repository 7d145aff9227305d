/* The buffers between a rank and its neighbours in the lattice.
 *
 * A lane has one buffer that fills, one under way and one that has arrived. The next leaves only once the
 * neighbour has emptied the last and sent a receipt. So every message has a place waiting for it, and a rank
 * can block on receives from any source instead of polling. All of this is local. */
#ifndef JUML_COMM_STREAM_LANES_H
#define JUML_COMM_STREAM_LANES_H

#include "comm/stream/waves.h"

#include <juml/stream.h>

#include <string.h>

/* Each kind has lanes of its own, so that what handlers send is never stuck behind what producers do. */
typedef enum juml_origin { JUML_FROM_HANDLER, JUML_FROM_PRODUCER, JUML_ORIGINS } juml_origin;

typedef struct juml_lane {
    int peer;
    juml_origin origin;
    char *filling, *flying, *arrived;
    int64_t filled;    /* records */
    int64_t next, end; /* those that have arrived and are still to be taken */
    bool is_awaiting;  /* a receipt */
    MPI_Request buffer, receipt;
} juml_lane;

enum { JUML_POSTED = 8 };

typedef struct juml_lanes {
    const juml_comm *comm;
    size_t item_size, stride; /* a record is an item and then, if it may be passed on, its rank */
    int64_t capacity;         /* records in a buffer */
    int *towards;             /* for each rank, the first lane to the neighbour on the way */
    juml_lane *lanes;
    int count;
    char *memory, *spare;
    char *posted[JUML_POSTED]; /* a ring of open receives, which messages fill in its order */
    MPI_Request receives[JUML_POSTED];
    int oldest;
    int64_t sent, received; /* buffers and receipts */
} juml_lanes;

/* The caller frees them, also after a failure. */
juml_status juml_lanes_prepare(juml_lanes *lanes, const juml_comm *comm, size_t item_size,
                               const juml_stream_options *options);
void juml_lanes_free(juml_lanes *lanes);

/* Sends what the lane holds, unless it must wait. */
juml_status juml_lane_launch(juml_lanes *lanes, juml_lane *lane);

/* Gives back the buffer that arrived. */
juml_status juml_lane_release(juml_lanes *lanes, juml_lane *lane);

/* Waits for any message. One whose tag is below JUML_WAVE_TAGS is left in `spare`. */
juml_status juml_lanes_receive(juml_lanes *lanes, int *tag);

/* The two ends of a run. By the second, all of its messages have been received. */
juml_status juml_lanes_listen(juml_lanes *lanes);
juml_status juml_lanes_settle(juml_lanes *lanes);

/* The size of an item with its rank behind it, and padding that keeps the next aligned. */
size_t juml_addressed_size(size_t item_size);

static inline juml_lane *juml_lane_to(const juml_lanes *lanes, int rank, juml_origin origin)
{
    return &lanes->lanes[lanes->towards[rank] + (int)origin];
}

/* The usual sizes get a copy that is one instruction. */
static inline void juml_write_record(char *record, size_t stride, const void *item, size_t size, int to)
{
    if (size == 8)
        memcpy(record, item, 8);
    else if (size == 16)
        memcpy(record, item, 16);
    else
        memcpy(record, item, size);
    if (stride > size)
        memcpy(record + size, &to, sizeof to);
}

static inline int juml_rank_in_record(const char *record, size_t size)
{
    int to = 0;
    memcpy(&to, record + size, sizeof to);
    return to;
}

/* The lane has room. */
static inline juml_status juml_lane_put(juml_lanes *lanes, juml_lane *lane, int to, const void *item)
{
    juml_write_record(lane->filling + (size_t)lane->filled++ * lanes->stride, lanes->stride, item,
                      lanes->item_size, to);
    return lane->filled == lanes->capacity ? juml_lane_launch(lanes, lane) : JUML_OK;
}

#endif
